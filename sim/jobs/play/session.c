// Turns a machine's notes and its socket's counters into findings and lines of status.
#include "play/session.h"

#include "sandbox/schedule.h"

#include <stdarg.h>
#include <stdlib.h>

enum {
    STATUS_BYTES = 256
};

void play_report_status(const play_session *self, const char *format, ...) {
    char line[STATUS_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    self->desc->on_status(self->desc->context, line);
}

static void report(void *context, const finding *given) {
    play_session *self = context;
    finding found = *given;
    found.trace = self->desc->trace_path;
    outcome_add_finding(&self->report->result, &found);
}

static void report_note(play_session *self, const rtk_note *note) {
    const char *name = self->desc->name;
    bool is_desync = note->kind == RTK_NOTE_DESYNC;
    char *message = is_desync ? must_format("\"%s\" differs from its server", name)
                              : must_format("\"%s\": %s", name, note->text);
    char *detail = is_desync
                       ? must_format("its state hash ends in %08x, and the server's in %08x",
                                     (uint32_t)rtk_world_hash(note->world), note->record->check)
                       : NULL;
    report(self, &(finding){.kind = is_desync ? FINDING_DESYNC : FINDING_INVARIANT,
                            .check = is_desync                      ? "hashes"
                                     : note->kind == RTK_NOTE_ERROR ? "runtime"
                                                                    : "game",
                            .code = is_desync                      ? "worlds-differ"
                                    : note->kind == RTK_NOTE_ERROR ? "runtime-error"
                                                                   : "game-invariant",
                            .subject = is_desync ? "its server" : note->text,
                            .has_tick = true,
                            .tick = note->tick,
                            .machine = name,
                            .system = note->code ? note->code->name : NULL,
                            .message = message,
                            .detail = detail});
    free(message);
    free(detail);
}

static void report_roster_changes(play_session *self, const rtk_note *note) {
    for (uint64_t left = self->players ^ note->record->players; left; left &= left - 1) {
        int index = __builtin_ctzll(left);
        play_report_status(self, "player %d %s at tick %u", index + 1,
                           self->players >> index & 1 ? "left" : "joined", note->tick);
    }
    self->players = note->record->players;
}

static void report_admission(const play_session *self, const rtk_client_info *client) {
    char address[RTK_UDP_ADDRESS_BYTES];
    if (client->ending) {
        play_report_status(self, "%s %s%s%s",
                           client->ending == RTK_ENDED_REFUSED  ? "refused"
                           : client->ending == RTK_ENDED_KICKED ? "kicked"
                                                                : "banned",
                           rtk_udp_format_address(&client->address, address),
                           *client->reason ? ": " : "", client->reason);
    }
}

void play_handle_note(void *context, const rtk_note *note) {
    play_session *self = context;
    rtk_trace_note(self->writer, 0, note);
    if (self->follower) {
        follower_handle_note(self->follower, note, self->now_us);
    }
    // A predicted tick may break a rule that the confirmed tick keeps.
    bool is_error = (note->kind == RTK_NOTE_ERROR || note->kind == RTK_NOTE_INVARIANT) &&
                    !note->predicted && !self->is_bot_acting;
    if ((is_error || note->kind == RTK_NOTE_DESYNC) && !first_finding(self)) {
        report_note(self, note);
    } else if (note->kind == RTK_NOTE_CONFIRMED && note->side == RTK_SIDE_SERVER) {
        report_roster_changes(self, note);
    } else if (note->kind == RTK_NOTE_WORLD && note->side == RTK_SIDE_SERVER && note->data) {
        self->players = rtk_world_players(note->world);
        play_report_status(self, "continuing from tick %u; players to wait for: %d", note->tick,
                           __builtin_popcountll(self->players));
    } else if (note->kind == RTK_NOTE_WARNING && note->side == RTK_SIDE_SERVER &&
               !note->player.number) {
        outcome_warn(&self->report->result, "%s", note->text);
    } else if (note->kind == RTK_NOTE_ADMISSION) {
        report_admission(self, note->data);
    } else if (note->kind == RTK_NOTE_TICK_BEGIN) {
        sandbox_begin_tick(self->copy->box, note->tick);
    } else if (note->kind == RTK_NOTE_CALL_END || note->kind == RTK_NOTE_VIEW_END) {
        self->running = NULL;
    } else if (note->kind == RTK_NOTE_CALL_BEGIN || note->kind == RTK_NOTE_VIEW_BEGIN) {
        self->running = note->code;
        self->running_tick = note->tick;
        sandbox_refill_stack();
    }
}

void play_report_fault(play_session *self) {
    finding found = {.machine = self->desc->name,
                     .system = self->running ? self->running->name : NULL,
                     .has_tick = self->running && !self->running->local,
                     .tick = self->running_tick};
    game_copy_report_fault(self->copy, found, report, self);
}

void play_report_peers(play_session *self) {
    const rtk_udp_info *socket = rtk_udp_get_info(self->desc->udp);
    char address[RTK_UDP_ADDRESS_BYTES];
    if (socket->refusals != self->reported_refusals) {
        self->reported_refusals = socket->refusals;
        play_report_status(self, "no connection with %s: %s",
                           rtk_udp_format_address(&socket->refused_peer, address), socket->refusal);
    }
    uint32_t count = socket->most_per_address;
    if (count > self->reported_per_address && count > 1 &&
        2 * count > rtk_game_get_info(self->copy->game)->max_players) {
        self->reported_per_address = count;
        play_report_status(self, "%u peers share the IP address of %s; --per-address limits that",
                           count, rtk_udp_format_address(&socket->busiest_address, address));
    }
}
