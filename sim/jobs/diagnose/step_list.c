// Copies a machine's steps out of a trace, and sorts them by the factor that each belongs to.
#include "diagnose/step_list.h"

#include <stdlib.h>
#include <string.h>

static const void *keep(step_list *owner, const void *data, size_t size) {
    if (!data) {
        return NULL;
    }
    void *copy = memcpy(must_allocate(size + 1, 1), data, size);
    *ARRAY_PUSH(&owner->owned) = copy;
    return copy;
}

static const rtk_record *keep_record(step_list *owner, const rtk_record *given,
                                     size_t input_bytes) {
    rtk_record record = *given;
    record.inputs = keep(owner, record.inputs, input_bytes);
    record.patch.data = keep(owner, record.patch.data, record.patch.size);
    record.restricted.data = keep(owner, record.restricted.data, record.restricted.size);
    rtk_command *commands =
        (rtk_command *)keep(owner, record.commands, record.command_count * sizeof *commands);
    for (uint32_t i = 0; commands && i < record.command_count; i++) {
        rtk_bytes *encoded = &commands[i].encoded;
        encoded->data = keep(owner, encoded->data, encoded->size);
    }
    record.commands = commands;
    return keep(owner, &record, sizeof record);
}

static void copy_steps(step_list *self, const rtk_trace *trace, uint64_t last) {
    const rtk_trace_info *info = rtk_trace_get_info(trace);
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(trace));
    const rtk_devices *devices = NULL;
    for (const rtk_step *next; (next = rtk_trace_next(cursor)) && next->index <= last;) {
        if (next->machine != self->machine) {
            continue;
        }
        rtk_step step = *next;
        step.name = step.name ? keep(self, step.name, strlen(step.name)) : NULL;
        step.world.data = keep(self, step.world.data, step.world.size);
        if (step.record) {
            step.record =
                keep_record(self, step.record, (size_t)info->max_players * info->input_size);
        }
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): unequal padding only costs a copy
        if (step.devices && (!devices || memcmp(devices, step.devices, sizeof *devices) != 0)) {
            devices = keep(self, step.devices, sizeof *devices);
        }
        step.devices = step.devices ? devices : NULL;
        ARRAY_PUSH(&self->steps)->step = step;
    }
    rtk_trace_cursor_destroy(cursor);
}

static bool has_side(const rtk_step *step) {
    return step->kind >= RTK_STEP_START && step->kind <= RTK_STEP_DESYNC;
}

static bool begins_match(const rtk_step *step) {
    return step->kind == RTK_STEP_START || step->kind == RTK_STEP_WORLD;
}

// The position of the present match's first step, or the count of steps if there is no match.
static size_t find_beginning(const step_list *self) {
    size_t beginning = self->steps.count;
    for (size_t i = self->steps.count; i-- > 0;) {
        const rtk_step *step = &self->steps.items[i].step;
        if (step->kind == RTK_STEP_LEAVE && i + 1 < self->steps.count) {
            break;
        }
        beginning = begins_match(step) ? i : beginning;
    }
    return beginning;
}

// Goes backwards, as only later steps show whether a tick was rolled back.
static void mark_undone(step_list *self, size_t beginning) {
    bool is_bounded = false, awaits_settling = false;
    uint32_t bound = 0;
    for (size_t i = self->steps.count; i-- > beginning;) {
        listed_step *each = &self->steps.items[i];
        rtk_step_kind kind = each->step.kind;
        if (each->needs == FACTOR_OTHER_SIDE) {
            continue;
        }
        if (kind == RTK_STEP_WORLD) {
            awaits_settling = true;
        } else if (awaits_settling ? kind == RTK_STEP_SETTLE : kind == RTK_STEP_RESTORE) {
            bool is_lower = rtk_ticks_after(each->step.tick, bound) < 0;
            bound = !is_bounded || awaits_settling || is_lower ? each->step.tick : bound;
            is_bounded = true;
            awaits_settling = false;
        } else if (kind == RTK_STEP_TICK &&
                   (awaits_settling ||
                    (is_bounded && rtk_ticks_after(each->step.tick, bound) > 0))) {
            each->needs = FACTOR_ROLLBACKS;
        }
    }
}

static void sort_steps(step_list *self) {
    size_t beginning = find_beginning(self);
    for (size_t i = self->steps.count; !self->side && i-- > beginning;) {
        self->side = has_side(&self->steps.items[i].step) ? self->steps.items[i].step.side : 0;
    }
    for (size_t i = 0; i < self->steps.count; i++) {
        listed_step *each = &self->steps.items[i];
        rtk_step_kind kind = each->step.kind;
        if (i < beginning) {
            each->needs =
                kind == RTK_STEP_LAUNCH || kind == RTK_STEP_RELOAD ? 0 : FACTOR_BEFORE_MATCH;
        } else if (has_side(&each->step) && each->step.side != self->side) {
            each->needs = FACTOR_OTHER_SIDE;
        } else if (kind == RTK_STEP_RESTORE || kind == RTK_STEP_DESYNC) {
            each->needs = FACTOR_ROLLBACKS;
        } else if (kind == RTK_STEP_FRAME || kind == RTK_STEP_WIND_UP ||
                   kind == RTK_STEP_PIPELINE) {
            each->needs = FACTOR_FRAMES;
        } else if (begins_match(&each->step) || kind == RTK_STEP_SETTLE) {
            self->settled_tick = each->step.tick;
        }
    }
    mark_undone(self, beginning);
}

step_list step_list_of_machine(const saved_run *run, uint32_t machine, rtk_side side,
                               uint64_t last) {
    step_list self = {.machine = machine, .side = side};
    copy_steps(&self, run->trace, last);
    sort_steps(&self);
    return self;
}

// The suspect's latest step that gave it a whole world, or NULL.
static const rtk_step *latest_beginning(const step_list *suspect) {
    for (size_t i = suspect->steps.count; i-- > 0;) {
        const listed_step *each = &suspect->steps.items[i];
        if (!each->needs && begins_match(&each->step)) {
            return &each->step;
        }
    }
    return NULL;
}

// Finds the step at which a server last settled this world's tick, preferring one whose hash
// matches.
static bool find_source(const saved_run *run, const rtk_step *world, rtk_step *source) {
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(run->trace));
    int best = 0;
    for (const rtk_step *step; (step = rtk_trace_next(cursor)) && step->index < world->index;) {
        int fit = step->has_check && step->check == world->check ? 2 : 1;
        if (has_side(step) && step->side == RTK_SIDE_SERVER && step->tick == world->tick &&
            fit >= best) {
            best = fit;
            *source = *step;
        }
    }
    rtk_trace_cursor_destroy(cursor);
    return best > 0;
}

// The step with which a server last ran a tick up to this one, in the match that it had at `from`.
static uint64_t find_later_run(const saved_run *run, const rtk_step *from, uint32_t tick) {
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(run->trace));
    uint64_t last = from->index;
    for (const rtk_step *step; (step = rtk_trace_next(cursor));) {
        if (step->index <= from->index || step->machine != from->machine) {
            continue;
        }
        if (step->kind == RTK_STEP_LEAVE ||
            (step->side == RTK_SIDE_SERVER && rtk_ticks_after(step->tick, tick) > 0)) {
            break;
        }
        last = step->side == RTK_SIDE_SERVER ? step->index : last;
    }
    rtk_trace_cursor_destroy(cursor);
    return last;
}

// Appends the ticks that weren't rolled back, and the match's start if the list has none yet.
static void append_straight(step_list *reference, const step_list *from, uint32_t *tick) {
    for (size_t i = 0; i < from->steps.count; i++) {
        rtk_step step = from->steps.items[i].step;
        bool is_next = reference->steps.count ? step.kind == RTK_STEP_TICK && step.tick == *tick + 1
                                              : step.kind == RTK_STEP_START;
        bool is_stale =
            reference->side == RTK_SIDE_CLIENT && step.index < reference->steps.items->step.index;
        if (is_next && !is_stale && !from->steps.items[i].needs) {
            step.side = reference->side;
            step.predicted = false;
            ARRAY_PUSH(&reference->steps)->step = step;
            *tick = step.tick;
        }
    }
}

// The reference run represents the server, so a game that reads the clock must see the server's
// times.
static void take_servers_times(step_list *reference, const saved_run *run, const rtk_step *source) {
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(run->trace));
    size_t done = 0;
    for (const rtk_step *step; done < reference->steps.count && (step = rtk_trace_next(cursor));) {
        if (step->machine != source->machine || step->index <= source->index) {
            continue;
        }
        if (step->kind == RTK_STEP_LEAVE) {
            break;
        }
        size_t at = (uint32_t)(step->tick - reference->steps.items[0].step.tick);
        if (step->kind == RTK_STEP_TICK && step->side == RTK_SIDE_SERVER &&
            at < reference->steps.count) {
            reference->steps.items[at].step.time_us = step->time_us;
            done = at + 1;
        }
    }
    rtk_trace_cursor_destroy(cursor);
}

step_list step_list_of_reference(const saved_run *run, const step_list *suspect) {
    step_list reference = {.machine = suspect->machine, .side = RTK_SIDE_SERVER};
    const rtk_step *beginning = latest_beginning(suspect);
    rtk_step source;
    uint32_t tick = 0;
    bool has_server =
        beginning && beginning->kind == RTK_STEP_WORLD && find_source(run, beginning, &source);
    if (has_server) {
        // A client's records lack the commands that the server phase takes.
        uint64_t last = rtk_trace_get_info(run->trace)->has_server_phase
                            ? find_later_run(run, &source, suspect->settled_tick)
                            : source.index;
        step_list server = step_list_of_machine(run, source.machine, RTK_SIDE_SERVER, last);
        append_straight(&reference, &server, &tick);
        reference.machine = source.machine;
        reference.owned = server.owned;
        free(server.steps.items);
    } else if (beginning && beginning->kind == RTK_STEP_WORLD) {
        // A client's own trace has no server, so its match starts with the world that it got.
        reference.side = RTK_SIDE_CLIENT;
        ARRAY_PUSH(&reference.steps)->step = *beginning;
        tick = beginning->tick;
    }
    append_straight(&reference, suspect, &tick);
    if (has_server) {
        take_servers_times(&reference, run, &source);
    }
    return reference;
}

step_list step_list_with_missed_ticks(const step_list *suspect, const step_list *reference) {
    step_list expanded = {suspect->machine, suspect->side, .settled_tick = suspect->settled_tick};
    size_t done = 0; // of the reference's steps
    for (size_t i = 0; i < suspect->steps.count; i++) {
        const listed_step *each = &suspect->steps.items[i];
        size_t age = (uint32_t)(each->step.tick - reference->steps.items[0].step.tick);
        if (each->needs || each->step.kind != RTK_STEP_WORLD || age >= reference->steps.count) {
            *ARRAY_PUSH(&expanded.steps) = *each;
            done = !each->needs && each->step.kind == RTK_STEP_TICK ? age + 1 : done;
            continue;
        }
        for (; done <= age; done++) {
            rtk_step missed = reference->steps.items[done].step;
            missed.index = each->step.index;
            missed.time_us = each->step.time_us;
            missed.side = suspect->side;
            ARRAY_PUSH(&expanded.steps)->step = missed;
            missed.kind = RTK_STEP_SETTLE;
            ARRAY_PUSH(&expanded.steps)->step = missed;
        }
    }
    return expanded;
}

void step_list_clear(step_list *steps) {
    for (size_t i = 0; i < steps->owned.count; i++) {
        free(steps->owned.items[i]);
    }
    free(steps->owned.items);
    free(steps->steps.items);
    *steps = (step_list){0};
}
