// One machine's steps in a sandbox: which of them to take, and what comes of each.
#include "replay/replay.h"

#include "replay/history.h"
#include "run/heartbeat.h"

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
    rtk_playback *playback;

    rtk_trace_cursor *cursor;
    uint8_t *undone; // a bit for each step of the trace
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
    char *problem;
};

// ---- Which steps

typedef struct open_run {
    uint64_t step;
    uint32_t tick;
    bool stands; // it had the settled inputs
} open_run;

typedef ARRAY_OF(open_run) open_runs;

static void undo_last(replay *self, open_runs *runs) {
    uint64_t step = runs->items[--runs->count].step;
    self->undone[step / 8] |= (uint8_t)(1u << step % 8);
}

static void follow_runs(replay *self, open_runs *runs, const rtk_step *step) {
    switch (step->kind) {
    case RTK_STEP_TICK:
        *ARRAY_PUSH(runs) = (open_run){step->index, step->tick, !step->predicted};
        break;
    case RTK_STEP_RESTORE:
        while (runs->count && rtk_ticks_after(runs->items[runs->count - 1].tick, step->tick) > 0) {
            undo_last(self, runs);
        }
        break;
    case RTK_STEP_SETTLE:
    case RTK_STEP_DESYNC:
        if (runs->count && step->tick - runs->items[0].tick < runs->count) {
            runs->items[step->tick - runs->items[0].tick].stands = true;
        }
        break;
    case RTK_STEP_WORLD:
        while (runs->count && !runs->items[runs->count - 1].stands) {
            undo_last(self, runs);
        }
        runs->count = 0;
        break;
    case RTK_STEP_START:
    case RTK_STEP_LEAVE: runs->count = 0; break;
    default: break;
    }
}

static void survey(replay *self) {
    const rtk_trace *trace = self->desc.run->trace;
    self->undone = must_allocate(rtk_trace_get_info(trace)->step_count / 8 + 1, 1);
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(trace));
    open_runs runs = {0};
    for (const rtk_step *step; (step = rtk_trace_next(cursor));) {
        if (step->machine == self->desc.machine && step->side == RTK_SIDE_SERVER) {
            self->serves = true;
        } else if (step->machine == self->desc.machine) {
            follow_runs(self, &runs, step);
        }
    }
    free(runs.items);
    rtk_trace_cursor_destroy(cursor);
}

bool replay_is_undone(const replay *self, const rtk_step *step) {
    return self->undone[step->index / 8] >> step->index % 8 & 1;
}

static bool is_wanted(const replay *self, const rtk_step *step) {
    const replay_desc *desc = &self->desc;
    if (step->machine != desc->machine ||
        (desc->plain && self->serves && step->side == RTK_SIDE_CLIENT)) {
        return false;
    }
    switch (step->kind) {
    case RTK_STEP_FRAME:
    case RTK_STEP_WIND_UP: return !desc->no_frames;
    case RTK_STEP_TICK: return !desc->no_rollbacks || !replay_is_undone(self, step);
    case RTK_STEP_RESTORE: return !desc->no_rollbacks;
    case RTK_STEP_DESYNC: return !desc->no_rollbacks || replay_world(self, step->side, step->tick);
    default: return true;
    }
}

// Where the replayed server has another world than the recorded one, a client gets that. So it does
// with any adapter's save, which may hold the addresses of another build.
static void follow_history(replay *self) {
    rtk_step *step = &self->next;
    if (step->kind == RTK_STEP_WORLD || step->kind == RTK_STEP_SETTLE) {
        self->followed = history_find(self->desc.history, self->followed, step);
    }
    const settled_tick *settled = history_at(self->followed, step->tick);
    if (!settled || (settled->as_recorded && !self->copy->adapter)) {
        return;
    }
    if (step->world.size && settled->saved.data) {
        step->world = settled->saved;
    } else if (step->kind == RTK_STEP_TICK && (!step->predicted || !replay_is_undone(self, step))) {
        self->next_record = *step->record;
        self->next_record.patch = settled->patch;
        step->record = &self->next_record;
        step->predicted &= !settled->patch.size; // a guess takes no patch
    }
}

const rtk_step *replay_peek(replay *self) {
    if (!self->playback || self->problem || sandbox_last_fault(self->copy->box)) {
        return NULL;
    }
    for (const rtk_step *step; !self->has_next && (step = rtk_trace_next(self->cursor));) {
        if (is_wanted(self, step)) {
            self->has_next = true;
            self->next = *step;
            self->next.headless |= self->desc.no_frames;
            if (step->side == RTK_SIDE_CLIENT || step->world.size) {
                follow_history(self);
            } else if (step->kind == RTK_STEP_LEAVE) {
                self->followed = NULL;
            }
        }
    }
    return self->has_next ? &self->next : NULL;
}

// ---- Taking them

static void report(void *context, const finding *found) {
    replay *self = context;
    if (!self->result.findings.count && !saved_run_expects(self->desc.run, found, self->time_us)) {
        outcome_add_finding(&self->result, found);
    }
}

static void report_fault(replay *self) {
    finding found = {.machine = self->name,
                     .system = self->running_code,
                     .has_tick = self->running_code && self->in_tick,
                     .tick = self->running_tick};
    game_copy_report_fault(self->copy, found, report, self);
}

static void report_complaint(replay *self, const rtk_note *note) {
    bool is_local = note->side == RTK_SIDE_LOCAL;
    // A guess may break a rule that the real tick keeps. A peer's ticks that stand are real.
    if (!is_local && note->predicted &&
        (self->followed || !self->taking || replay_is_undone(self, self->taking))) {
        return;
    }
    finding found = {.kind = FINDING_INVARIANT,
                     .check = note->kind == RTK_NOTE_ERROR ? "runtime" : "game",
                     .has_tick = !is_local || replay_latest_world(self),
                     .tick = note->tick,
                     .machine = self->name,
                     .system = note->code ? note->code->name : NULL};
    char *message = note->kind == RTK_NOTE_INVARIANT && found.system
                        ? must_format("\"%s\" in %s: %s", self->name, found.system, note->text)
                        : must_format("\"%s\": %s", self->name, note->text);
    found.message = message;
    report(self, &found);
    free(message);
}

static void take_note(void *context, const rtk_note *note) {
    replay *self = context;
    bool begins = note->kind == RTK_NOTE_CALL_BEGIN || note->kind == RTK_NOTE_VIEW_BEGIN;
    if (begins) {
        self->running_code = note->code->name;
        self->in_tick = note->side != RTK_SIDE_LOCAL;
        self->running_tick = note->tick;
    } else if (note->kind == RTK_NOTE_CALL_END || note->kind == RTK_NOTE_VIEW_END) {
        self->running_code = NULL;
    } else if (note->kind == RTK_NOTE_ERROR || note->kind == RTK_NOTE_INVARIANT) {
        report_complaint(self, note);
    }
    if (self->desc.observer.note) {
        self->desc.observer.note(self->desc.observer.context, note);
    }
    if (begins) {
        sandbox_refill_stack();
    }
}

static void take_step(void *argument) {
    replay *self = argument;
    self->status = rtk_playback_step(self->playback, self->taking);
}

bool replay_step_as(replay *self, const rtk_step *step) {
    if (!replay_peek(self)) {
        return false;
    }
    self->has_next = false;
    return !step || replay_take(self, step);
}

bool replay_take(replay *self, const rtk_step *step) {
    heartbeat();
    if (step->time_us != self->time_us) {
        self->time_us = step->time_us;
        sandbox_set_time(self->copy->box, step->time_us);
    }
    self->taking = step;
    if (sandbox_call(self->copy->box, take_step, self)) {
        report_fault(self);
        return false;
    }
    if (self->status != RTK_OK) {
        self->problem = must_format("\"%s\" can't take step %" PRIu64 ": %s", self->name,
                                    step->index, rtk_playback_error(self->playback));
        return false;
    }
    if (step->side) {
        self->latest_side = step->side;
        self->latest_tick = step->tick;
    }
    if (step->side && step->kind <= RTK_STEP_TICK) {
        self->made_by[step->side == RTK_SIDE_CLIENT][step->tick % REMEMBERED_TICKS] = step->index;
    }
    return true;
}

bool replay_step(replay *self) {
    return replay_step_as(self, replay_peek(self));
}

bool replay_run_to(replay *self, uint64_t index) {
    for (const rtk_step *step; (step = replay_peek(self)) && step->index < index;) {
        replay_step(self);
    }
    return !self->problem && !sandbox_last_fault(self->copy->box);
}

bool replay_run_to_tick(replay *self, uint32_t tick) {
    const rtk_step *step;
    while ((step = replay_peek(self)) && (step->kind != RTK_STEP_TICK || step->tick != tick)) {
        replay_step(self);
    }
    return step != NULL;
}

// ---- Lifetime and questions

replay *replay_open(const replay_desc *desc, char **error) {
    const saved_run *run = desc->run;
    const char *name = rtk_trace_machine_name(run->trace, desc->machine);
    if (!name) {
        *error = must_format("%s: it has no machine number %u", run->path, desc->machine);
        return NULL;
    }
    replay *self = must_allocate(1, sizeof *self);
    self->desc = *desc;
    self->desc.no_frames |= desc->plain;
    self->desc.no_rollbacks |= desc->plain;
    self->name = desc->plain ? "reference" : name;
    self->source = (game_source){desc->image, &run->options, run->facts.seed};
    const sandbox_traits *own =
        desc->plain ? &run->facts.reference_traits : &run->facts.traits.items[desc->machine];
    self->copy = game_copy_open_as(&self->source, desc->traits ? desc->traits : own, error);
    if (!self->copy) {
        replay_close(self);
        return NULL;
    }
    if (!self->copy->game) {
        report_fault(self);
        return self;
    }
    rtk_playback_desc playback = {
        sizeof playback, self->copy->game, self->copy->allocator, {take_note, self, UINT64_MAX}};
    rtk_playback_create(&playback, &self->playback);
    must_have(self->playback);
    self->cursor = must_have(rtk_trace_cursor_create(run->trace));
    survey(self);
    return self;
}

// The playback goes with its sandbox.
void replay_close(replay *self) {
    if (self) {
        game_copy_close(self->copy);
        rtk_trace_cursor_destroy(self->cursor);
        outcome_clear(&self->result);
        free(self->undone);
        free(self->problem);
        free(self);
    }
}

game_copy *replay_copy(const replay *self) {
    return self->copy;
}

const rtk_world *replay_world(const replay *self, rtk_side side, uint32_t tick) {
    return self->playback ? rtk_playback_world(self->playback, side, tick) : NULL;
}

const rtk_world *replay_latest_world(const replay *self) {
    return replay_world(self, self->latest_side, self->latest_tick);
}

const char *replay_problem(const replay *self) {
    return self->problem;
}

const finding *replay_finding(const replay *self) {
    return self->result.findings.count ? self->result.findings.items : NULL;
}

const settled_match *replay_followed(const replay *self) {
    return self->followed;
}

uint64_t replay_made_by(const replay *self, rtk_side side, uint32_t tick) {
    return self->made_by[side == RTK_SIDE_CLIENT][tick % REMEMBERED_TICKS];
}

rtk_bytes replay_patch(const replay *self) {
    const rtk_match *match = rtk_playback_match(self->playback, RTK_SIDE_SERVER);
    return match ? rtk_match_patch(match) : (rtk_bytes){0};
}
