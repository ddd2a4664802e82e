// Runs a machine's main loop as a shipped game would, but with the game in a sandbox. A crash is
// then a finding, and a replay can give the game the same clock, heap and random numbers.
#include "play/play.h"

#include "base/byte_buffer.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/wall_clock.h"
#include "cluster/recording.h"
#include "cluster/run_metadata.h"
#include "game/slots.h"
#include "generate/bot.h"
#include "generate/faults.h"
#include "play/session.h"
#include "values/players.h"

#include <errno.h>
#include <retick/containers.h>
#include <retick/saved_match.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_SLEEP_US = 4000,
    FRAME_US = 16667,
    FLUSH_US = 1000000,
    DISCONNECT_US = 150000,
    BOT_HOLD_MS = 100,
    BOT_COMMAND_MS = 800,
    // The trace then shows the recovery, and a bug that depends on chance gets more than one try.
    TICKS_AFTER_DESYNC = 60,
};

// ---- Calls into the machine

static bool is_headless(const play_session *self) {
    return !self->desc->server && (self->desc->dedicated || self->copy->adapter);
}

static void start_machine(void *argument) {
    play_session *self = argument;
    const play_desc *given = self->desc;
    rtk_machine_desc desc = {.struct_size = sizeof desc,
                             .game = self->copy->game,
                             .allocator = self->copy->allocator,
                             .observer = {play_handle_note, self, UINT64_MAX},
                             .entropy = self->entropy,
                             .now_us = self->now_us,
                             .send = rtk_udp_send,
                             .context = given->udp,
                             .headless = is_headless(self)};
    rtk_trace_add_machine(self->writer, given->name, &desc);
    self->status = rtk_machine_create(&desc, &self->machine);
    const char *payload =
        given->payload ? given->payload : valid_payload_of(rtk_game_get_info(desc.game));
    if (self->status == RTK_OK && given->server) {
        rtk_join_desc join = {sizeof join, *given->server, given->spectator,
                              .timeout_us = given->peer_timeout_us};
        join.payload = payload;
        join.token = given->token;
        self->status = rtk_machine_join(self->machine, &join);
    } else if (self->status == RTK_OK) {
        rtk_hosting_desc host = {sizeof host, given->source.seed, desc.headless,
                                 .timeout_us = given->peer_timeout_us};
        host.payload = payload;
        host.token = given->token;
        host.saved = given->saved.data;
        host.saved_size = given->saved.size;
        host.return_timeout_us = given->peer_timeout_us;
        self->status = rtk_machine_host(self->machine, &host);
    }
}

// The player's number is part of the bot's seed, so that clients with one seed play differently.
static void run_bot(play_session *self) {
    const rtk_machine_info *info = rtk_machine_get_info(self->machine);
    if (!is_active_player(info)) {
        return;
    }
    if (self->bot_player != info->player.number) {
        self->bot_player = info->player.number;
        uint64_t seed = digest_number(self->desc->source.seed, self->bot_player);
        bot_clear(&self->bot);
        self->bot = bot_make(&self->bot_config, rtk_random_seeded(seed));
    }
    self->is_bot_acting = true;
    rtk_value input = bot_next_input(&self->bot, self->machine, self->now_us);
    if (input.type) {
        rtk_machine_set_input(self->machine, input.data);
    }
    rtk_value command = bot_next_command(&self->bot, self->machine, self->now_us);
    if (command.type) {
        rtk_machine_send(self->machine, command);
    }
    self->is_bot_acting = false;
}

static void update_machine(void *argument) {
    play_session *self = argument;
    rtk_udp_pump(self->desc->udp, self->machine, self->now_us);
    // There is no backend to ask about the joins that the game defers.
    for (const rtk_join_request_info *request;
         (request = rtk_machine_waiting_join(self->machine, 0));) {
        rtk_machine_answer_join(self->machine, request->number, true, NULL);
    }
    self->status = rtk_machine_update(self->machine, self->now_us);
    if (self->status != RTK_OK || is_headless(self)) {
        return;
    }
    run_bot(self);
    if (self->now_us >= self->frame_due_us) {
        self->frame_due_us = (self->now_us / FRAME_US + 1) * FRAME_US;
        if (rtk_machine_frame(self->machine, self->now_us) == RTK_NO_MEMORY) {
            self->status = RTK_NO_MEMORY; // other errors came as notes
        }
    }
}

static void save(void *argument) {
    play_session *self = argument;
    self->status = rtk_machine_save_match(self->machine, byte_buffer_keep, &self->saved);
}

static void leave(void *argument) {
    rtk_machine_leave(((play_session *)argument)->machine);
}

static void quit(void *argument) {
    play_session *self = argument;
    rtk_trace_quit(self->writer, 0);
    rtk_machine_destroy(self->machine);
}

// Returns false once the machine has faulted or failed.
static bool call(play_session *self, void (*function)(void *)) {
    self->now_us = wall_clock_us() - self->start_us;
    sandbox_set_time(self->copy->box, self->now_us);
    rtk_trace_set_time(self->writer, self->now_us);
    if (sandbox_call(self->copy->box, function, self)) {
        play_report_fault(self);
        return false;
    }
    if (self->status != RTK_OK) {
        self->error = must_copy(self->machine ? rtk_machine_error(self->machine) : "out of memory");
    }
    return self->status == RTK_OK;
}

// ---- The loop

static void update_report(play_session *self) {
    play_report *summary = self->report;
    const rtk_machine_info *info = rtk_machine_get_info(self->machine);
    if (info->state != summary->info.state && self->desc->server && info->state != RTK_IDLE) {
        play_report_status(
            self, info->state == RTK_PLAYING && info->player.number ? "%s as player %u" : "%s",
            rtk_state_name(info->state), info->player.number);
    }
    rtk_player player = info->player.number ? info->player : summary->info.player;
    summary->info = *info;
    rtk_text_set(summary->reason, "%s", info->reason);
    summary->info.reason = summary->reason;
    summary->info.player = player;
    if (info->state == RTK_PLAYING && !self->has_played) {
        self->has_played = true;
        self->first_tick = info->confirmed_tick;
    }
    const rtk_world *world = rtk_machine_world(self->machine, RTK_WORLD_CONFIRMED);
    summary->hash = world ? rtk_world_hash(world) : summary->hash;
    summary->ticks = self->has_played ? info->confirmed_tick - self->first_tick : 0;
}

static bool is_over(const play_session *self) {
    const play_desc *desc = self->desc;
    const rtk_machine_info *info = &self->report->info;
    const finding *found = first_finding(self);
    if (found &&
        (found->kind != FINDING_DESYNC ||
         rtk_ticks_after(info->confirmed_tick, (uint32_t)found->tick) >= TICKS_AFTER_DESYNC)) {
        return true;
    }
    return *desc->stop || info->state == RTK_IDLE ||
           (desc->most_ticks && self->report->ticks >= desc->most_ticks) ||
           (desc->most_time_us && self->now_us >= desc->most_time_us);
}

static void flush_if_due(play_session *self) {
    if (self->now_us >= self->flush_due_us) {
        self->flush_due_us = self->now_us + FLUSH_US;
        rtk_trace_flush(self->writer);
        fflush(self->desc->trace);
    }
}

// Returns why a client never played or lost its match, or NULL if it did neither or was stopped.
static char *describe_connection_failure(const play_session *self) {
    const play_desc *desc = self->desc;
    const rtk_machine_info *info = &self->report->info;
    bool ended_well = info->ending == RTK_NOT_ENDED || info->ending == RTK_ENDED_LEFT ||
                      info->ending == RTK_ENDED_CLOSED;
    if (!desc->server || *desc->stop || first_finding(self) || (self->has_played && ended_well)) {
        return NULL;
    }
    char address[RTK_UDP_ADDRESS_BYTES];
    const char *why = info->ending ? rtk_ending_text(info->ending)
                      : info->state == RTK_CONNECTING
                          ? rtk_ending_text(RTK_ENDED_TIMEOUT)
                          : "the time limit was reached before the match began";
    const char *hint = info->ending == RTK_ENDED_OTHER_SCHEMA
                           ? "Give the server and the client the same game, --set and --players"
                       : *self->report->reason ? self->report->reason
                                               : rtk_udp_get_info(desc->udp)->error;
    return must_format("%s %s: %s%s%s", self->has_played ? "lost the match at" : "can't join",
                       rtk_udp_format_address(desc->server, address), why,
                       *self->report->reason ? ": "
                       : *hint               ? ". "
                                             : "",
                       hint);
}

// The file is for its owner alone, as it holds the match's secrets. A match with a finding isn't
// saved, so that it can't replace a sound one.
static char *save_match(play_session *self) {
    const char *path = self->desc->save_path;
    if (!path || first_finding(self) || !call(self, save)) {
        return NULL;
    }
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    char *error = save_whole_file(path, bytes_of(self->saved));
    umask(mask);
    free(self->saved.data);
    if (!error) {
        const rtk_world *world = rtk_machine_world(self->machine, RTK_WORLD_SERVER);
        play_report_status(self, "saved tick %u to %s", rtk_world_tick(world), path);
    }
    return error;
}

static void play(play_session *self) {
    bool is_usable = call(self, start_machine);
    if (is_usable && !self->desc->server) {
        const rtk_udp_info *socket = rtk_udp_get_info(self->desc->udp);
        char text[RTK_UDP_ADDRESS_BYTES];
        play_report_status(self, "server key: %s", rtk_udp_format_key(socket->key.bytes, text));
        play_report_status(self, "listening on %s", rtk_udp_format_address(&socket->local, text));
    }
    while (is_usable && (is_usable = call(self, update_machine))) {
        update_report(self);
        play_report_peers(self);
        if (is_over(self)) {
            break;
        }
        flush_if_due(self);
        rtk_udp_wait(self->desc->udp, LONGEST_SLEEP_US);
    }
    char *save_error = is_usable ? save_match(self) : NULL;
    is_usable = is_usable && self->status == RTK_OK && !sandbox_last_fault(self->copy->box) &&
                call(self, leave);
    for (uint64_t end_us = self->now_us + DISCONNECT_US; is_usable && self->now_us < end_us;) {
        rtk_udp_wait(self->desc->udp, LONGEST_SLEEP_US);
        is_usable = call(self, update_machine);
    }
    if (is_usable && call(self, quit)) {
        self->error = save_error ? must_copy(save_error) : describe_connection_failure(self);
    }
    free(save_error);
}

// ---- Setup and recording

// The metadata comes first, so that a truncated trace still names its game.
static void record_and_play(play_session *self, uint64_t environment_seed) {
    const play_desc *desc = self->desc;
    self->writer = recording_make_writer(self->copy, desc->trace);
    self->metadata = run_metadata_collect(self->copy);
    self->metadata.reference_environment =
        sandbox_environment_from_seed(environment_seed, SLOT_SPARE);
    *ARRAY_PUSH(&self->metadata.environment) = *sandbox_get_environment(self->copy->box);
    run_metadata_write(self->writer, &self->metadata);
    self->start_us = wall_clock_us();
    if (self->copy->game) {
        play(self);
    } else {
        play_report_fault(self);
    }
    if (first_finding(self)) {
        self->metadata.has_finding = true;
        self->metadata.found = *first_finding(self);
        run_metadata_write(self->writer, &self->metadata);
    }
    run_metadata_clear(&self->metadata);
    rtk_status status = rtk_trace_writer_close(self->writer);
    if ((fflush(desc->trace) != 0 || ferror(desc->trace) || status != RTK_OK) && !self->error) {
        self->error = must_format("can't write all of %s: %s", desc->trace_path,
                                  ferror(desc->trace) ? strerror(errno) : rtk_status_name(status));
    }
}

static void add_warnings(const play_session *self) {
    outcome *result = &self->report->result;
    const rtk_udp_info *socket = rtk_udp_get_info(self->desc->udp);
    if (socket->failures && !self->error) {
        outcome_warn(result, "%s", socket->error);
    }
    const sandbox_fault *fault = self->follower ? follower_fault(self->follower) : NULL;
    if (fault) {
        outcome_warn(result,
                     "the input stopped changing, because the copy of the game that runs the "
                     "adapter's `bot` failed: %s",
                     fault->message);
    }
}

char *play_match(const play_desc *desc, play_report *report) {
    *report = (play_report){.ticks = 0};
    uint64_t entropy[3];
    if (getentropy(entropy, sizeof entropy) != 0) {
        return must_format("can't get random numbers: %s", strerror(errno));
    }
    play_session self = {desc, report, .entropy = entropy[0]};
    // Each process gets its own environment, as simulated machines do. Slot 0 is the server's.
    sandbox_environment environment = sandbox_environment_from_seed(
        entropy[1], desc->server ? 1 + (uint32_t)(entropy[2] % (SLOT_BOT_MATCH - 1)) : 0);
    self.copy = game_copy_open_as(&desc->source, &environment, &self.error);
    if (self.copy && self.copy->game && game_copy_check_settings(self.copy, &self.error) &&
        !is_headless(&self)) {
        const rtk_game *game = self.copy->game;
        self.follower = game_has_own_bot(game) ? follower_create(&desc->source, &self.error) : NULL;
        self.bot_config = bot_config_make(game, self.follower, BOT_HOLD_MS, BOT_COMMAND_MS);
    }
    if (self.copy && !self.error) {
        record_and_play(&self, entropy[1]);
        add_warnings(&self);
    }
    bot_clear(&self.bot);
    bot_config_clear(&self.bot_config);
    follower_destroy(self.follower);
    game_copy_close(self.copy);
    return self.error;
}
