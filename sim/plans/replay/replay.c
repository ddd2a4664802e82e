// One machine's steps in a sandbox: which of them to take, and what comes of each.
#include "replay/replay.h"

#include "base/heartbeat.h"
#include "replay/rebuilds.h"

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
    rebuilds *later;
    rtk_playback *playback;

    rtk_trace_cursor *cursor;
    uint8_t *undone, *stood; // a bit for each step of the trace
    bool serves;
    bool has_next;
    rtk_step next;
    rtk_record next_record;
    const settled_match *followed;

    const rtk_step *taking;
    rtk_status status;
    uint64_t time_us;
    rtk_side latest_side;
    uint32_t latest_tick;
    uint64_t made_by[2][REMEMBERED_TICKS];

    const char *running_code;
    bool in_tick;
    uint32_t running_tick;
    outcome result;
    char *problem, *missing_build;
    bool lacks_version;
};

// ---- Which steps

typedef struct open_run {
    uint64_t step;
    uint32_t tick;
    bool stands; // it had the settled inputs
} open_run;

typedef ARRAY_OF(open_run) open_runs;

static void undo_last(replay *play, open_runs *runs) {
    uint64_t step = runs->items[--runs->count].step;
    play->undone[step / 8] |= (uint8_t)(1u << step % 8);
}

static void follow_runs(replay *play, open_runs *runs, const rtk_step *step) {
    switch (step->kind) {
    case RTK_STEP_TICK:
        *ARRAY_PUSH(runs) = (open_run){step->index, step->tick, !step->predicted};
        break;
    case RTK_STEP_RESTORE:
        while (runs->count && rtk_ticks_after(runs->items[runs->count - 1].tick, step->tick) > 0) {
            undo_last(play, runs);
        }
        break;
    case RTK_STEP_SETTLE:
    case RTK_STEP_DESYNC:
        if (runs->count && step->tick - runs->items[0].tick < runs->count) {
            open_run *run = &runs->items[step->tick - runs->items[0].tick];
            run->stands = true;
            play->stood[run->step / 8] |= (uint8_t)(1u << run->step % 8);
        }
        break;
    case RTK_STEP_WORLD:
        while (runs->count && !runs->items[runs->count - 1].stands) {
            undo_last(play, runs);
        }
        runs->count = 0;
        break;
    case RTK_STEP_START:
    case RTK_STEP_LEAVE: runs->count = 0; break;
    default: break;
    }
}

static void survey(replay *play) {
    const rtk_trace *trace = play->desc.run->trace;
    play->undone = must_allocate(rtk_trace_get_info(trace)->step_count / 8 + 1, 1);
    play->stood = must_allocate(rtk_trace_get_info(trace)->step_count / 8 + 1, 1);
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(trace));
    open_runs runs = {0};
    for (const rtk_step *step; (step = rtk_trace_next(cursor));) {
        if (step->machine == play->desc.machine && step->side == RTK_SIDE_SERVER) {
            play->serves = true;
        } else if (step->machine == play->desc.machine) {
            follow_runs(play, &runs, step);
        }
    }
    free(runs.items);
    rtk_trace_cursor_destroy(cursor);
}

bool replay_is_undone(const replay *play, const rtk_step *step) {
    return play->undone[step->index / 8] >> step->index % 8 & 1;
}

static bool is_wanted(const replay *play, const rtk_step *step) {
    const replay_desc *desc = &play->desc;
    if (step->machine != desc->machine ||
        (desc->is_reference && play->serves && step->side == RTK_SIDE_CLIENT)) {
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

// Once a changed game takes a server elsewhere, its clients get its worlds and patches. So they do
// any adapter's saves, which may hold the addresses of another build. Restricted rows fit only the
// worlds that they were cut from, so those clients see what a spectator would.
static void follow_history(replay *play) {
    rtk_step *step = &play->next;
    const settled_tick *settled = history_at(play->followed, step->tick);
    if (!settled || (!play->followed->has_changed && !play->copy->adapter)) {
        return;
    }
    if (step->world.size && settled->saved.data) {
        step->world = settled->saved;
    } else if (step->kind == RTK_STEP_TICK &&
               rtk_game_get_info(play->copy->game)->has_server_phase &&
               (!step->predicted || play->stood[step->index / 8] >> step->index % 8 & 1)) {
        play->next_record = *step->record;
        play->next_record.patch = settled->patch;
        play->next_record.restricted = (rtk_bytes){0};
        step->record = &play->next_record;
        step->predicted = false; // a guess takes no patch
    }
}

const rtk_step *replay_peek(replay *play) {
    if (!play->playback || play->problem || play->lacks_version ||
        sandbox_last_fault(play->copy->box)) {
        return NULL;
    }
    for (const rtk_step *step; !play->has_next && (step = rtk_trace_next(play->cursor));) {
        // Also in a plain run, whose server may inherit what the machine's client had followed.
        if (step->machine == play->desc.machine && step->side == RTK_SIDE_CLIENT &&
            (step->kind == RTK_STEP_WORLD || step->kind == RTK_STEP_SETTLE)) {
            play->followed = history_find(play->desc.history, play->followed, step);
        }
        if (is_wanted(play, step)) {
            play->has_next = true;
            play->next = *step;
            play->next.headless |= play->desc.no_frames;
            if (step->side == RTK_SIDE_CLIENT || step->world.size) {
                follow_history(play);
            } else if (step->kind == RTK_STEP_LEAVE) {
                play->followed = NULL;
            }
        }
    }
    return play->has_next ? &play->next : NULL;
}

// ---- Taking them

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

static void report_complaint(replay *play, const rtk_note *note) {
    bool is_local = note->side == RTK_SIDE_LOCAL;
    // A guess may break a rule that the real tick keeps. A peer's ticks that stand are real.
    if (!is_local && note->predicted &&
        (play->followed || !play->taking || replay_is_undone(play, play->taking))) {
        return;
    }
    finding found = {.kind = FINDING_INVARIANT,
                     .check = note->kind == RTK_NOTE_ERROR ? "runtime" : "game",
                     .has_tick = !is_local || replay_latest_world(play),
                     .tick = note->tick,
                     .machine = play->name,
                     .system = note->code ? note->code->name : NULL,
                     .code = note->kind == RTK_NOTE_ERROR ? "runtime-error" : "game-invariant",
                     .subject = note->text};
    found.location = found.system;
    char *message = note->kind == RTK_NOTE_INVARIANT && found.system
                        ? must_format("\"%s\" in %s: %s", play->name, found.system, note->text)
                        : must_format("\"%s\": %s", play->name, note->text);
    found.message = message;
    report(play, &found);
    free(message);
}

static void take_note(void *context, const rtk_note *note) {
    replay *play = context;
    bool begins = note->kind == RTK_NOTE_CALL_BEGIN || note->kind == RTK_NOTE_VIEW_BEGIN;
    if (begins) {
        play->running_code = note->code->name;
        play->in_tick = note->side != RTK_SIDE_LOCAL;
        play->running_tick = note->tick;
    } else if (note->kind == RTK_NOTE_CALL_END || note->kind == RTK_NOTE_VIEW_END) {
        play->running_code = NULL;
    } else if (note->kind == RTK_NOTE_ERROR || note->kind == RTK_NOTE_INVARIANT) {
        report_complaint(play, note);
    }
    if (play->desc.observer.note) {
        play->desc.observer.note(play->desc.observer.context, note);
    }
    if (begins) {
        sandbox_refill_stack();
    }
}

static const rtk_game *find_rebuilt(void *context, const rtk_step *reload) {
    replay *play = context;
    const rtk_game *game = rebuilds_take(play->later, reload->version);
    if (!game && !play->missing_build) {
        play->missing_build =
            must_format("\"%s\" was hot reloaded after tick %u, with version %u. Without "
                        "that build, none of its local code was played from there on",
                        play->name, play->latest_tick, reload->version);
    }
    return game;
}

static void take_step(void *argument) {
    replay *play = argument;
    play->status = rtk_playback_step(play->playback, play->taking);
}

bool replay_take(replay *play, const rtk_step *step) {
    heartbeat();
    if (step->time_us != play->time_us) {
        play->time_us = step->time_us;
        sandbox_set_time(play->copy->box, step->time_us);
    }
    play->taking = step;
    if (sandbox_call(play->copy->box, take_step, play)) {
        report_fault(play);
        return false;
    }
    if (play->status == RTK_NOT_FOUND) {
        play->lacks_version = true;
        free(play->missing_build);
        play->missing_build = must_format("\"%s\" was played up to tick %u: %s", play->name,
                                          step->tick - 1, rtk_playback_error(play->playback));
        return false;
    }
    if (play->status != RTK_OK) {
        play->problem = must_format("\"%s\" can't take step %" PRIu64 ": %s", play->name,
                                    step->index, rtk_playback_error(play->playback));
        return false;
    }
    if (step->side) {
        play->latest_side = step->side;
        play->latest_tick = step->tick;
    }
    if (step->side && step->kind <= RTK_STEP_TICK) {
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
    return replay_take(play, step);
}

bool replay_run_to(replay *play, uint64_t index) {
    for (const rtk_step *step; (step = replay_peek(play)) && step->index < index;) {
        replay_step(play);
    }
    return !play->problem && !play->lacks_version && !sandbox_last_fault(play->copy->box);
}

// ---- Lifetime and questions

replay *replay_open(const replay_desc *desc, char **error) {
    const saved_run *run = desc->run;
    const char *name = rtk_trace_machine_name(run->trace, desc->machine);
    if (!name) {
        *error = must_format("%s: it has no machine number %u", run->path, desc->machine);
        return NULL;
    }
    replay *play = must_allocate(1, sizeof *play);
    play->desc = *desc;
    play->desc.no_frames |= desc->is_reference;
    play->desc.no_rollbacks |= desc->is_reference;
    play->name = desc->is_reference ? "reference" : name;
    play->source = (game_source){desc->image, &run->options, run->facts.seed};
    const sandbox_environment *own = desc->is_reference
                                         ? &run->facts.reference_environment
                                         : &run->facts.environment.items[desc->machine];
    play->copy =
        game_copy_open_as(&play->source, desc->environment ? desc->environment : own, error);
    if (!play->copy) {
        replay_close(play);
        return NULL;
    }
    if (!play->copy->game) {
        report_fault(play);
        return play;
    }
    play->later = rebuilds_open(run, play->copy);
    rtk_playback_desc playback = {.struct_size = sizeof playback,
                                  .game = play->copy->game,
                                  .allocator = play->copy->allocator,
                                  .observer = {take_note, play, UINT64_MAX},
                                  .rebuilt = find_rebuilt,
                                  .context = play};
    rtk_playback_create(&playback, &play->playback);
    must_have(play->playback);
    play->cursor = must_have(rtk_trace_cursor_create(run->trace));
    survey(play);
    return play;
}

// The playback goes with its sandbox.
void replay_close(replay *play) {
    if (play) {
        game_copy_close(play->copy);
        rebuilds_close(play->later);
        rtk_trace_cursor_destroy(play->cursor);
        outcome_clear(&play->result);
        free(play->undone);
        free(play->stood);
        free(play->missing_build);
        free(play->problem);
        free(play);
    }
}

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
    return play->problem;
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
