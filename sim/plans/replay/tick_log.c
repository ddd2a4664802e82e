// Builds logs of settled ticks from a trace's steps, and compares their inputs and hashes.
#include "replay/tick_log.h"

#include "base/digest.h"
#include "replay/replay.h"

#include <stdlib.h>
#include <string.h>

static uint64_t digest_record(const rtk_trace_info *info, const rtk_record *record) {
    uint64_t digest =
        digest_bytes(record->players, record->inputs, (size_t)info->max_players * info->input_size);
    // A server runs commands that it never relays, and only the game knows which those are.
    for (uint32_t i = 0; !info->has_server_phase && i < record->command_count; i++) {
        const rtk_command *command = &record->commands[i];
        digest = digest_bytes(digest + command->player.number, command->encoded.data,
                              command->encoded.size);
    }
    return digest;
}

// Returns the index of the first entry at or after this tick.
static size_t lower_bound(const tick_log *log, uint32_t tick) {
    size_t low = 0;
    for (size_t high = log->ticks.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (rtk_ticks_after(log->ticks.items[middle].tick, tick) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static logged_tick *find_tick(const tick_log *log, uint32_t tick, size_t count) {
    size_t index = lower_bound(log, tick);
    return index < count && log->ticks.items[index].tick == tick ? &log->ticks.items[index] : NULL;
}

static void add_step(tick_log *log, const rtk_step *step) {
    if (step_makes_world(step)) {
        log->ticks.count = lower_bound(log, step->tick);
        logged_tick *made = ARRAY_PUSH(&log->ticks);
        *made =
            (logged_tick){step->tick, .was_run = step->kind == RTK_STEP_TICK, .step = step->index};
        if (made->was_run) {
            made->inputs_digest = digest_record(rtk_trace_get_info(log->run->trace), step->record);
        }
        log->settled_count =
            log->settled_count < log->ticks.count ? log->settled_count : log->ticks.count;
    }
    logged_tick *settled = step->kind == RTK_STEP_WORLD || step->kind >= RTK_STEP_SETTLE
                               ? find_tick(log, step->tick, log->ticks.count)
                               : NULL;
    if (settled) {
        settled->has_check = step->has_check;
        settled->check = step->check;
        log->settled_count = (size_t)(settled - log->ticks.items) + 1;
        log->has_desynced = step->kind == RTK_STEP_DESYNC;
    }
}

tick_log_list tick_logs_read(const saved_run *run) {
    tick_log_list logs = {0};
    tick_log *open[RTK_TRACE_MAX_MACHINES][2] = {{0}};
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(run->trace));
    for (const rtk_step *step; (step = rtk_trace_next(cursor));) {
        tick_log **log = &open[step->machine][step->side == RTK_SIDE_CLIENT];
        if (step->kind == RTK_STEP_START || step->kind == RTK_STEP_WORLD) {
            *log = *ARRAY_PUSH(&logs) = must_allocate(1, sizeof **log);
            **log = (tick_log){run, rtk_trace_machine_name(run->trace, step->machine),
                               .serves = step->side == RTK_SIDE_SERVER};
        }
        if (step->kind == RTK_STEP_LEAVE) {
            open[step->machine][0] = open[step->machine][1] = NULL;
        } else if (step->side && *log && !(*log)->has_desynced) {
            add_step(*log, step);
        }
    }
    rtk_trace_cursor_destroy(cursor);
    return logs;
}

void tick_logs_clear(tick_log_list *logs) {
    for (size_t i = 0; i < logs->count; i++) {
        free(logs->items[i]->ticks.items);
        free(logs->items[i]);
    }
    free(logs->items);
}

// ---- Comparing

enum {
    RANK_CLIENT,
    RANK_SERVER,
    RANK_SAME_MACHINE,
};

static log_comparison compare_logs(const tick_log *left, const tick_log *right) {
    bool same_hash = strcmp(rtk_trace_get_info(left->run->trace)->hash,
                            rtk_trace_get_info(right->run->trace)->hash) == 0;
    log_comparison found = {left, right, .compared_ticks = 0};
    for (size_t i = 0; i < right->settled_count && !found.at_right; i++) {
        const logged_tick *b = &right->ticks.items[i];
        const logged_tick *a = find_tick(left, b->tick, left->settled_count);
        found.compared_ticks += a != NULL;
        if (a && (have_different_inputs(a, b) ||
                  (same_hash && a->has_check && b->has_check && a->check != b->check))) {
            found.at_left = a;
            found.at_right = b;
        }
    }
    return found;
}

log_comparison tick_logs_compare(const tick_log_list *others, const tick_log *log) {
    log_comparison best = {0};
    int best_rank = -1;
    for (size_t i = 0; i < others->count; i++) {
        const tick_log *other = others->items[i];
        bool is_same_machine = other->run != log->run && other->serves == log->serves &&
                               strcmp(other->name, log->name) == 0;
        int rank = is_same_machine ? RANK_SAME_MACHINE : other->serves ? RANK_SERVER : RANK_CLIENT;
        if (other == log || rank < best_rank ||
            (other->run == log->run && (log->serves || (rank == RANK_CLIENT && i > 0)))) {
            continue;
        }
        log_comparison found = compare_logs(other, log);
        if (rank > best_rank || found.compared_ticks > best.compared_ticks ||
            (found.compared_ticks == best.compared_ticks && !found.at_right)) {
            best = found;
            best.is_same_machine = is_same_machine;
            best_rank = rank;
        }
    }
    if (!best.at_right && log->has_desynced && best_rank != RANK_SAME_MACHINE) {
        best = (log_comparison){.right = log,
                                .at_right = &log->ticks.items[log->settled_count - 1],
                                .compared_ticks = best.compared_ticks};
    }
    return best;
}
