// Fills a timeline's lanes from the trace alone: ticks and rollbacks from its steps, and faults
// from its plan.
#include "report/lanes.h"

#include "base/json.h"

#include <stdlib.h>
#include <string.h>

enum {
    SECOND_US = 1000000,
    SHORTEST_COLUMN_US = 10000,
    MAX_ACTIONS = 400,
};

static void measure_span(timeline *self) {
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(self->run->trace));
    uint64_t first_us = 0;
    for (const rtk_step *step; (step = rtk_trace_next(cursor));) {
        first_us = step->index && first_us < step->time_us ? first_us : step->time_us;
        self->end_us = step->time_us > self->end_us ? step->time_us : self->end_us;
        if (step->kind == RTK_STEP_SETTLE && step->side == RTK_SIDE_SERVER && step->has_check &&
            step->machine == 0) {
            self->has_settled = true;
            self->last_tick = step->tick;
            self->last_check = step->check;
            self->last_settled_us = step->time_us;
        }
    }
    rtk_trace_cursor_destroy(cursor);
    uint64_t span_us = self->end_us - first_us;
    if (span_us > TIMELINE_MAX_SECONDS * SECOND_US) {
        timeline_note(self, "The run took %.0f s, and these are its last %d",
                      (double)span_us / SECOND_US, TIMELINE_MAX_SECONDS);
        span_us = TIMELINE_MAX_SECONDS * SECOND_US;
    }
    self->start_us = self->end_us - span_us;
    self->column_us = span_us / TIMELINE_MAX_COLUMNS + 1;
    self->column_us = self->column_us < SHORTEST_COLUMN_US ? SHORTEST_COLUMN_US : self->column_us;
    self->column_count = span_us / self->column_us + 1;
}

// The machine of the finding has a lane, however many came before it.
static void choose_lanes(timeline *self) {
    const saved_run *run = self->run;
    const char *wanted = run->metadata.has_finding ? run->metadata.found.machine : NULL;
    wanted = wanted && saved_run_find_machine(run, wanted) >= 0 ? wanted : NULL;
    int left_out = 0;
    const char *name;
    for (uint32_t i = 0; (name = rtk_trace_machine_name(run->trace, i)); i++) {
        if (timeline_lane(self, name)) {
            continue;
        }
        wanted = wanted && strcmp(wanted, name) == 0 ? NULL : wanted;
        if (self->lane_count + (wanted != NULL) < TIMELINE_MAX_LANES) {
            self->lanes[self->lane_count].name = name;
            self->lanes[self->lane_count++].lifecycle_events = json_array();
        } else {
            left_out += saved_run_find_machine(run, name) == (int)i;
        }
    }
    if (left_out) {
        timeline_note(self, "%zu of the run's %zu machines have a lane", self->lane_count,
                      self->lane_count + (size_t)left_out);
    }
}

// ---- Steps

typedef struct progress {
    size_t column;   // the cells up to this column are filled in
    bool has_client; // a host that plays shows the ticks of its client
} progress;

static lane_cell *advance_to(lane *shown, progress *done, size_t column) {
    for (; done->column < column; done->column++) {
        const lane_cell *last = &shown->cells[done->column];
        shown->cells[done->column + 1] = (lane_cell){.confirmed_tick = last->confirmed_tick,
                                                     .predicted_tick = last->predicted_tick,
                                                     .state = last->state};
    }
    return &shown->cells[done->column];
}

static void take_step(lane_cell *now, progress *done, const rtk_step *step, bool is_shown) {
    if (step->kind == RTK_STEP_LAUNCH || step->kind == RTK_STEP_LEAVE ||
        step->kind == RTK_STEP_QUIT) {
        now->state = 0;
        done->has_client = false;
    }
    if (step->kind == RTK_STEP_LAUNCH || step->kind > RTK_STEP_SETTLE) {
        return;
    }
    now->state |= LANE_IN_MATCH | (step->side == RTK_SIDE_SERVER ? LANE_SERVING : 0);
    done->has_client |= step->side == RTK_SIDE_CLIENT;
    if (done->has_client && step->side == RTK_SIDE_SERVER) {
        return;
    }
    if (step->kind == RTK_STEP_RESTORE && is_shown) {
        int32_t depth = rtk_ticks_after(now->predicted_tick, step->tick);
        now->rollbacks++;
        now->rollback_depth =
            depth > (int32_t)now->rollback_depth ? (uint32_t)depth : now->rollback_depth;
    }
    if (step->kind != RTK_STEP_SETTLE || rtk_ticks_after(step->tick, now->predicted_tick) > 0) {
        now->predicted_tick = step->tick;
    }
    if (step->kind != RTK_STEP_TICK && step->kind != RTK_STEP_RESTORE) {
        now->confirmed_tick = step->tick;
    }
}

static void read_steps(timeline *self) {
    lane *lanes[RTK_TRACE_MAX_MACHINES];
    for (uint32_t i = 0; i < RTK_TRACE_MAX_MACHINES; i++) {
        lanes[i] = timeline_lane(self, rtk_trace_machine_name(self->run->trace, i));
    }
    progress done[TIMELINE_MAX_LANES] = {0};
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(self->run->trace));
    for (const rtk_step *step; (step = rtk_trace_next(cursor));) {
        lane *shown = lanes[step->machine];
        if (shown) {
            progress *own = &done[shown - self->lanes];
            take_step(advance_to(shown, own, timeline_column(self, step->time_us)), own, step,
                      step->time_us >= self->start_us);
        }
    }
    rtk_trace_cursor_destroy(cursor);
    for (size_t i = 0; i < self->lane_count; i++) {
        advance_to(&self->lanes[i], &done[i], self->column_count - 1);
    }
}

// ---- The plan

// A fault between the first machine and one other shows on the other's lane.
static lane *lane_of(timeline *self, const action *step) {
    lane *shown = timeline_lane(self, step->machine);
    bool is_link = step->kind >= ACTION_LINK && step->kind <= ACTION_DROP;
    return shown == self->lanes && is_link && step->peer ? timeline_lane(self, step->peer) : shown;
}

static bool is_or_any(const char *name, const char *other) {
    return !name || !other || strcmp(name, other) == 0;
}

// The directions of a link action that a later one undoes: 1 outgoing, 2 incoming.
static unsigned ways_undone(const action *first, const action *later) {
    unsigned ways = later->ways == ACTION_BOTH_WAYS ? 3 : (unsigned)later->ways;
    if (is_or_any(first->machine, later->machine) && is_or_any(first->peer, later->peer)) {
        return ways;
    }
    bool is_reverse =
        is_or_any(first->machine, later->peer) && is_or_any(first->peer, later->machine);
    // Repairing one client's link doesn't affect another client that was cut off from everyone.
    bool is_apt = first->peer || later->peer;
    return is_reverse && is_apt ? (ways & 1) << 1 | ways >> 1 : 0;
}

static uint64_t end_of(const plan *steps, const action *step) {
    uint64_t end_us = steps->end_us;
    if (step->kind == ACTION_STALL && step->stall.duration_us < end_us - step->at_us) {
        end_us = step->at_us + step->stall.duration_us;
    }
    unsigned ways = step->ways == ACTION_BOTH_WAYS ? 3 : (unsigned)step->ways;
    const action *end = steps->actions.items + steps->actions.count;
    for (const action *later = step + 1; later < end && later->at_us < end_us; later++) {
        bool is_own = is_or_any(step->machine, later->machine);
        if ((step->kind == ACTION_PARTITION && later->kind == ACTION_REPAIR) ||
            (step->kind == ACTION_HOLD && later->kind == ACTION_RELEASE)) {
            ways &= ~ways_undone(step, later);
        }
        if (!ways || (is_own && step->kind == ACTION_CRASH && later->kind == ACTION_START) ||
            (is_own && step->kind == ACTION_STALL && later->kind == ACTION_STALL &&
             step->stall.frames_only == later->stall.frames_only)) {
            return later->at_us;
        }
    }
    return step->kind == ACTION_CRASH ? UINT64_MAX : end_us;
}

static void mark_fault(timeline *self, lane *shown, const action *step) {
    uint32_t bit = step->kind == ACTION_PARTITION ? LANE_PARTITIONED
                   : step->kind == ACTION_HOLD    ? LANE_HELD
                   : step->kind == ACTION_STALL   ? LANE_STALLED
                                                  : 0;
    uint64_t end_us =
        bit || step->kind == ACTION_CRASH ? end_of(&self->run->metadata.steps, step) : 0;
    if (end_us <= self->start_us || end_us <= step->at_us) {
        return;
    }
    for (size_t i = timeline_column(self, step->at_us); i <= timeline_column(self, end_us); i++) {
        shown->cells[i].state = bit ? shown->cells[i].state | bit : 0;
    }
}

static void read_plan(timeline *self) {
    const plan *steps = &self->run->metadata.steps;
    size_t left_out = 0;
    for (size_t i = steps->actions.count; i-- > 0;) {
        const action *step = &steps->actions.items[i];
        lane *shown = step->at_us <= self->end_us ? lane_of(self, step) : NULL;
        if (!shown) {
            continue;
        }
        mark_fault(self, shown, step);
        bool is_play = step->kind >= ACTION_INPUT && step->kind <= ACTION_TYPE;
        if (is_play || step->at_us < self->start_us) {
            continue;
        }
        if (json_array_size(self->actions) == MAX_ACTIONS) {
            left_out++;
            continue;
        }
        json_array_insert_new(self->actions, 0,
                              json_pack("[iis]", (int)timeline_column(self, step->at_us),
                                        (int)(shown - self->lanes), action_kind_name(step->kind)));
    }
    if (left_out) {
        timeline_note(self, "The first %zu actions aren't marked", left_out);
    }
}

void lanes_read(timeline *self) {
    measure_span(self);
    choose_lanes(self);
    read_steps(self);
    read_plan(self);
    if (!rtk_trace_get_info(self->run->trace)->whole) {
        timeline_note(self, "The trace is cut off, and is shown as far as it goes");
    }
}
