// Selects a machine's steps from a trace, takes them in a sandbox, and records the first failure.
#include "replay/replay.h"

#include "base/heartbeat.h"
#include "checks/error_note.h"
#include "replay/rebuilds.h"
#include "replay/tick_runs.h"
#include "sandbox/schedule.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    REMEMBERED_TICKS = 512
};

struct replay {
    replay_desc desc;
    const char *name;
    game_source source;
    game_copy *copy;
    rebuilds *rebuilds;
    rtk_playback *playback;
    // For a reference run: the launch and the reloads so far, and whether a match has ended.
    ARRAY_OF(rtk_step) setup_steps;
    bool has_left;

    rtk_trace_cursor *cursor;
    tick_runs runs;
    bool has_next;
    rtk_step next;
    rtk_record next_record;
    const settled_match *followed;

    const rtk_step *current;
    rtk_status status;
    uint64_t time_us;
    rtk_side latest_side;
    uint32_t latest_tick;
    uint64_t made_by[2][REMEMBERED_TICKS]; // step indices, for the server and for the client

    const char *running_code;
    bool in_tick;
    uint32_t running_tick;
    outcome result;
    char *error, *missing_build;
    bool lacks_version; // a tick needs match code from a build that is missing
};

// ---- Selecting steps

bool replay_is_undone(const replay *play, const rtk_step *step) {
    return tick_runs_is_undone(&play->runs, step);
}

static bool is_selected(const replay *play, const rtk_step *step) {
    const replay_desc *desc = &play->desc;
    if (step->machine != desc->machine ||
        (desc->is_reference && play->runs.has_server && step->side == RTK_SIDE_CLIENT)) {
        return false;
    }
    switch (step->kind) {
    case RTK_STEP_FRAME:
    case RTK_STEP_WIND_UP: return !desc->no_frames;
    case RTK_STEP_TICK: return !desc->no_rollbacks || !replay_is_undone(play, step);
    case RTK_STEP_RESTORE: return !desc->no_rollbacks;
    case RTK_STEP_DESYNC: return !desc->no_rollbacks || replay_world(play, step->side, step->tick);
    default: return true;
    }
}

// If a changed game made the server diverge from the recording, its clients need the replayed
// server's worlds and patches instead of the recorded ones. The same goes for every adapter game,
// because its saves may contain addresses from another build. Recorded restricted rows fit only the
// recorded worlds, so these clients see what a spectator would.
static void apply_history(replay *play) {
    rtk_step *step = &play->next;
    const settled_tick *settled = history_at(play->followed, step->tick);
    if (!settled || (!play->followed->has_changed && !play->copy->adapter)) {
        return;
    }
    if (step->world.size && settled->saved.data) {
        step->world = settled->saved;
    } else if (step->kind == RTK_STEP_TICK &&
               rtk_game_get_info(play->copy->game)->has_server_phase &&
               (!step->predicted || tick_runs_is_settled(&play->runs, step))) {
        play->next_record = *step->record;
        play->next_record.patch = settled->patch;
        play->next_record.restricted = (rtk_bytes){0};
        step->record = &play->next_record;
        step->predicted = false; // a predicted tick would ignore the patch
    }
}

static bool has_failed(const replay *play) {
    return play->error || play->lacks_version || sandbox_last_fault(play->copy->box);
}

static void restart(replay *play);

const rtk_step *replay_peek(replay *play) {
    if (!play->playback || has_failed(play)) {
        return NULL;
    }
    for (const rtk_step *step; !play->has_next && (step = rtk_trace_next(play->cursor));) {
        // A reference run needs this too, because its server may take over the client's match.
        if (step->machine == play->desc.machine && step->side == RTK_SIDE_CLIENT &&
            (step->kind == RTK_STEP_WORLD || step->kind == RTK_STEP_SETTLE)) {
            play->followed = history_find(play->desc.history, play->followed, step);
        }
        if (is_selected(play, step)) {
            play->has_next = true;
            play->next = *step;
            play->next.headless |= play->desc.no_frames;
            if (step->side == RTK_SIDE_CLIENT || step->world.size) {
                apply_history(play);
            } else if (step->kind == RTK_STEP_LEAVE) {
                play->followed = NULL;
            }
        }
    }
    if (play->has_next && play->has_left && play->next.kind == RTK_STEP_START) {
        restart(play);
    }
    return play->has_next && play->playback && !has_failed(play) ? &play->next : NULL;
}

// ---- Taking steps

static void report(void *context, const finding *found) {
    replay *play = context;
    if (!play->result.findings.count && !saved_run_expects(play->desc.run, found, play->time_us)) {
        outcome_add_finding(&play->result, found);
    }
}

static void report_fault(replay *play) {
    finding found = {.machine = play->name,
                     .system = play->running_code,
                     .has_tick = play->running_code && play->in_tick,
                     .tick = play->running_tick};
    game_copy_report_fault(play->copy, found, report, play);
}

static void report_error_note(replay *play, const rtk_note *note) {
    // A misprediction may break a rule that the real tick keeps. A peer has no server, so its
    // predicted ticks are real unless they are rolled back.
    if (note->side != RTK_SIDE_LOCAL && note->predicted &&
        (play->followed || !play->current || replay_is_undone(play, play->current))) {
        return;
    }
    error_note_report(note, play->name, replay_latest_world(play), report, play);
}

static void handle_note(void *context, const rtk_note *note) {
    replay *play = context;
    bool begins = note->kind == RTK_NOTE_CALL_BEGIN || note->kind == RTK_NOTE_VIEW_BEGIN;
    if (begins) {
        play->running_code = note->code->name;
        play->in_tick = note->side != RTK_SIDE_LOCAL;
        play->running_tick = note->tick;
    } else if (note->kind == RTK_NOTE_CALL_END || note->kind == RTK_NOTE_VIEW_END) {
        play->running_code = NULL;
    } else if (note->kind == RTK_NOTE_ERROR || note->kind == RTK_NOTE_INVARIANT) {
        report_error_note(play, note);
    }
    if (play->desc.observer.note) {
        play->desc.observer.note(play->desc.observer.context, note);
    }
    if (begins) {
        sandbox_refill_stack();
    } else if (note->kind == RTK_NOTE_TICK_BEGIN) {
        sandbox_begin_tick(play->copy->box, note->tick);
    }
}

static const rtk_game *find_rebuilt(void *context, const rtk_step *reload) {
    replay *play = context;
    const rtk_game *game = rebuilds_take(play->rebuilds, reload->version);
    if (!game && !play->missing_build) {
        play->missing_build =
            must_format("\"%s\" hot reloaded version %u of the game after tick %u. Its local code "
                        "can't be replayed past that point without that build",
                        play->name, reload->version, play->latest_tick);
    }
    return game;
}

static void take_step(void *argument) {
    replay *play = argument;
    play->status = rtk_playback_step(play->playback, play->current);
}

bool replay_take(replay *play, const rtk_step *step) {
    heartbeat();
    if (step->time_us != play->time_us) {
        play->time_us = step->time_us;
        sandbox_set_time(play->copy->box, step->time_us);
    }
    play->current = step;
    if (sandbox_call(play->copy->box, take_step, play)) {
        report_fault(play);
        return false;
    }
    if (play->status == RTK_NOT_FOUND) {
        play->lacks_version = true;
        free(play->missing_build);
        play->missing_build = must_format("\"%s\" was replayed only up to tick %u: %s", play->name,
                                          step->tick - 1, rtk_playback_error(play->playback));
        return false;
    }
    if (play->status != RTK_OK) {
        play->error = must_format("replaying \"%s\" failed at step %" PRIu64 " of the trace: %s",
                                  play->name, step->index, rtk_playback_error(play->playback));
        return false;
    }
    if (step->side) {
        play->latest_side = step->side;
        play->latest_tick = step->tick;
    }
    if (step_makes_world(step)) {
        play->made_by[step->side == RTK_SIDE_CLIENT][step->tick % REMEMBERED_TICKS] = step->index;
    }
    return true;
}

bool replay_step(replay *play) {
    const rtk_step *step = replay_peek(play);
    if (!step) {
        return false;
    }
    play->has_next = false;
    if (play->desc.is_reference && play->runs.has_server) {
        play->has_left |= step->kind == RTK_STEP_LEAVE;
        if (step->kind == RTK_STEP_LAUNCH || step->kind == RTK_STEP_RELOAD) {
            rtk_step kept = *step;
            kept.name = NULL;
            *ARRAY_PUSH(&play->setup_steps) = kept;
        }
    }
    return replay_take(play, step);
}

bool replay_run_to(replay *play, uint64_t index) {
    for (const rtk_step *step; (step = replay_peek(play)) && step->index < index;) {
        replay_step(play);
    }
    return !has_failed(play);
}

// ---- Lifetime

// False if the game faulted while it was being declared.
static bool start_playback(replay *play) {
    if (!play->copy->game) {
        report_fault(play);
        return false;
    }
    play->rebuilds = rebuilds_open(play->desc.run, play->copy);
    rtk_playback_desc playback = {.struct_size = sizeof playback,
                                  .game = play->copy->game,
                                  .allocator = play->copy->allocator,
                                  .observer = {handle_note, play, UINT64_MAX},
                                  .rebuilt = find_rebuilt,
                                  .context = play};
    rtk_playback_create(&playback, &play->playback);
    must_have(play->playback);
    return true;
}

// As in a run, each match gets a fresh reference, which nothing from an earlier match can affect.
static void restart(replay *play) {
    sandbox_environment environment = *sandbox_get_environment(play->copy->box);
    game_copy_close(play->copy);
    rebuilds_close(play->rebuilds);
    play->rebuilds = NULL;
    play->playback = NULL;
    play->has_left = false;
    play->time_us = 0;
    play->copy = must_have(game_copy_open_as(&play->source, &environment, &play->error));
    bool is_running = start_playback(play);
    for (size_t i = 0; is_running && i < play->setup_steps.count; i++) {
        is_running = replay_take(play, &play->setup_steps.items[i]);
    }
}

replay *replay_open(const replay_desc *desc, char **error) {
    const saved_run *run = desc->run;
    const char *name = rtk_trace_machine_name(run->trace, desc->machine);
    if (!name) {
        *error = must_format("%s: the trace has no machine number %u", run->path, desc->machine);
        return NULL;
    }
    replay *play = must_allocate(1, sizeof *play);
    play->desc = *desc;
    play->desc.no_frames |= desc->is_reference;
    play->desc.no_rollbacks |= desc->is_reference;
    play->name = desc->is_reference ? "reference" : name;
    play->source = (game_source){desc->image, &run->options, run->metadata.seed};
    const sandbox_environment *original = desc->is_reference
                                              ? &run->metadata.reference_environment
                                              : &run->metadata.environment.items[desc->machine];
    play->copy =
        game_copy_open_as(&play->source, desc->environment ? desc->environment : original, error);
    if (!play->copy) {
        replay_close(play);
        return NULL;
    }
    if (!start_playback(play)) {
        return play;
    }
    play->cursor = must_have(rtk_trace_cursor_create(run->trace));
    play->runs = tick_runs_scan(run->trace, desc->machine);
    return play;
}

// The playback lives in the sandbox's memory, so it needs no separate destruction.
void replay_close(replay *play) {
    if (play) {
        game_copy_close(play->copy);
        rebuilds_close(play->rebuilds);
        rtk_trace_cursor_destroy(play->cursor);
        outcome_clear(&play->result);
        tick_runs_clear(&play->runs);
        free(play->setup_steps.items);
        free(play->missing_build);
        free(play->error);
        free(play);
    }
}

// ---- Inspecting

game_copy *replay_copy(const replay *play) {
    return play->copy;
}

const rtk_world *replay_world(const replay *play, rtk_side side, uint32_t tick) {
    return play->playback ? rtk_playback_world(play->playback, side, tick) : NULL;
}

const rtk_world *replay_latest_world(const replay *play) {
    return replay_world(play, play->latest_side, play->latest_tick);
}

const char *replay_error(const replay *play) {
    return play->error;
}

const char *replay_missing_build(const replay *play) {
    return play->missing_build;
}

const finding *replay_finding(const replay *play) {
    return play->result.findings.count ? play->result.findings.items : NULL;
}

const settled_match *replay_followed(const replay *play) {
    return play->followed;
}

uint64_t replay_made_by(const replay *play, rtk_side side, uint32_t tick) {
    return play->made_by[side == RTK_SIDE_CLIENT][tick % REMEMBERED_TICKS];
}

rtk_bytes replay_patch(const replay *play) {
    const rtk_match *match = rtk_playback_match(play->playback, RTK_SIDE_SERVER);
    return match ? rtk_match_patch(match) : (rtk_bytes){0};
}
