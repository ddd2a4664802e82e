// Follows a client's steps with a stack of the ticks that it has run.
#include "replay/tick_runs.h"

#include "base/memory.h"

#include <stdlib.h>

typedef struct tick_run {
    uint64_t step;
    uint32_t tick;
    bool had_settled_inputs;
} tick_run;

typedef ARRAY_OF(tick_run) run_stack;

static void set_bit(uint8_t *bits, uint64_t index) {
    bits[index / 8] |= (uint8_t)(1u << index % 8);
}

static bool get_bit(const uint8_t *bits, uint64_t index) {
    return bits[index / 8] >> index % 8 & 1;
}

static void undo_top(tick_runs *runs, run_stack *stack) {
    set_bit(runs->undone, stack->items[--stack->count].step);
}

static void scan_step(tick_runs *runs, run_stack *stack, const rtk_step *step) {
    switch (step->kind) {
    case RTK_STEP_TICK:
        *ARRAY_PUSH(stack) = (tick_run){step->index, step->tick, !step->predicted};
        break;
    case RTK_STEP_RESTORE:
        while (stack->count &&
               rtk_ticks_after(stack->items[stack->count - 1].tick, step->tick) > 0) {
            undo_top(runs, stack);
        }
        break;
    case RTK_STEP_SETTLE:
    case RTK_STEP_DESYNC:
        if (stack->count && step->tick - stack->items[0].tick < stack->count) {
            tick_run *run = &stack->items[step->tick - stack->items[0].tick];
            run->had_settled_inputs = true;
            set_bit(runs->settled, run->step);
        }
        break;
    case RTK_STEP_WORLD:
        while (stack->count && !stack->items[stack->count - 1].had_settled_inputs) {
            undo_top(runs, stack);
        }
        stack->count = 0;
        break;
    case RTK_STEP_START:
    case RTK_STEP_LEAVE: stack->count = 0; break;
    default: break;
    }
}

tick_runs tick_runs_scan(const rtk_trace *trace, uint32_t machine) {
    size_t size = rtk_trace_get_info(trace)->step_count / 8 + 1;
    tick_runs runs = {.undone = must_allocate(size, 1), .settled = must_allocate(size, 1)};
    run_stack stack = {0};
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(trace));
    for (const rtk_step *step; (step = rtk_trace_next(cursor));) {
        if (step->machine == machine && step->side == RTK_SIDE_SERVER) {
            runs.has_server = true;
        } else if (step->machine == machine) {
            scan_step(&runs, &stack, step);
        }
    }
    rtk_trace_cursor_destroy(cursor);
    free(stack.items);
    return runs;
}

void tick_runs_clear(tick_runs *runs) {
    free(runs->undone);
    free(runs->settled);
    *runs = (tick_runs){0};
}

bool tick_runs_is_undone(const tick_runs *runs, const rtk_step *step) {
    return get_bit(runs->undone, step->index);
}

bool tick_runs_is_settled(const tick_runs *runs, const rtk_step *step) {
    return get_bit(runs->settled, step->index);
}
