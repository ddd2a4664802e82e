// What retick replay does with a trace, beside comparing its machines.
#include "replay/judge.h"

#include "cluster/cluster.h"
#include "replay/history.h"

#include <stdlib.h>
#include <string.h>

// A game's image, with its libraries, is smaller than this, and far from any other code.
#define IMAGE_REACH_BYTES ((uintptr_t)1 << 30)

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

// Which check sees a desync or a crash first is a matter of chance.
bool judge_is_recorded(const saved_run *run, const finding *found) {
    const finding *recorded = &run->facts.found;
    return run->facts.has_finding && found->kind == recorded->kind &&
           (found->kind < FINDING_INVARIANT || same_text(found->check, recorded->check));
}

bool judge_trace(const saved_run *run, sandbox_image *image, replay_verdict *verdict, bool *by_plan,
                 char **error) {
    const run_facts *facts = &run->facts;
    *by_plan = false;
    if (!replay_compare(run, image, verdict, error)) {
        return false;
    }
    if (verdict->result.findings.count || !facts->has_finding || !facts->has_plan) {
        return true;
    }
    outcome again = {0};
    bool valid = cluster_run_plan(image, &run->options, &facts->steps, &again, error);
    const finding *found = again.findings.items;
    if (again.findings.count && judge_is_recorded(run, found)) {
        outcome_add_finding(&verdict->result, found);
        *by_plan = true;
    }
    outcome_clear(&again);
    return valid;
}

// ---- The state at a tick

char *judge_state(const replay_desc *desc, uint32_t tick,
                  bool (*each)(void *context, const rtk_difference *field), void *context) {
    char *error = NULL;
    replay *play = replay_open(desc, &error);
    bool is_there = false;
    bool has_worlds = false;
    uint32_t first = 0;
    uint32_t last = 0;
    for (const rtk_step *next; play && !is_there && (next = replay_peek(play));) {
        rtk_step step = *next;
        if (replay_step(play) && step.side && step.kind <= RTK_STEP_TICK &&
            !replay_is_undone(play, &step)) {
            first = has_worlds ? first : step.tick;
            last = step.tick;
            has_worlds = true;
            is_there = step.tick == tick;
        }
    }
    const char *name = rtk_trace_machine_name(desc->run->trace, desc->machine);
    if (is_there) {
        rtk_world_each_field(replay_latest_world(play), each, context);
        rtk_world_each_restricted_field(replay_latest_world(play), each, context);
    } else if (play) {
        error = has_worlds ? must_format("\"%s\" has no world at tick %u: its first is at %u, and "
                                         "its last at %u",
                                         name, tick, first, last)
                           : must_format("\"%s\" never had a world", name);
    }
    replay_close(play);
    return error;
}

// ---- Stopping for a debugger

typedef struct breakpoint {
    const char *system;
    bool armed;
    uintptr_t code;
} breakpoint;

// The arguments are used, so that no optimizer drops them or the call.
__attribute__((noinline)) void retick_stop_here(uintptr_t code_start, uintptr_t code_end) {
    __asm__ volatile("" : : "r"(code_start), "r"(code_end));
}

static void stop(breakpoint *point) {
    point->armed = false;
    retick_stop_here(point->code - IMAGE_REACH_BYTES, point->code + IMAGE_REACH_BYTES);
}

static void stop_before_system(void *context, const rtk_note *note) {
    breakpoint *point = context;
    if (point->armed && (note->kind == RTK_NOTE_CALL_BEGIN || note->kind == RTK_NOTE_VIEW_BEGIN) &&
        same_text(note->code->name, point->system)) {
        stop(point);
    }
}

char *judge_stop_at(const replay_desc *desc, uint64_t step, const char *system) {
    breakpoint point = {.system = system};
    replay_desc watched = *desc;
    watched.observer = (rtk_observer){stop_before_system, &point, UINT64_MAX};
    char *error = NULL;
    replay *play = replay_open(&watched, &error);
    if (!play) {
        return error;
    }
    const sandbox *box = replay_copy(play)->box;
    void *entry = sandbox_symbol(box, "retick_game");
    point.code = (uintptr_t)(entry ? entry : sandbox_symbol(box, "retick_adapter"));
    replay_run_to(play, step);
    point.armed = true;
    if (!system) {
        stop(&point);
    }
    replay_step(play);
    replay_close(play);
    return point.armed ? must_format("the step never got to %s", system) : NULL;
}
