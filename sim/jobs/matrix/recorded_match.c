// Goes through a trace's steps, and keeps the last run of each tick.
#include "matrix/recorded_match.h"

#include <stdlib.h>
#include <string.h>

enum {
    // Each may take two machines in a match for the replayer.
    MAX_MATCHES = RTK_TRACE_MAX_MACHINES / 2
};

static rtk_bytes copy_of(rtk_bytes bytes) {
    uint8_t *copy = must_allocate(bytes.size + 1, 1);
    return (rtk_bytes){bytes.size ? memcpy(copy, bytes.data, bytes.size) : copy, bytes.size};
}

static void cut_to(recorded_match *recorded, size_t count) {
    while (recorded->ticks.count > count) {
        rtk_record *record = &recorded->ticks.items[--recorded->ticks.count];
        for (uint32_t i = 0; i < record->command_count; i++) {
            free((void *)record->commands[i].encoded.data);
        }
        free((void *)record->commands);
        free((void *)record->inputs);
        free((void *)record->patch.data);
        free((void *)record->restricted.data);
    }
}

static void clear_match(recorded_match *recorded) {
    cut_to(recorded, 0);
    free(recorded->ticks.items);
    free((void *)recorded->first.world.data);
}

void recorded_matches_clear(recorded_match_list *matches) {
    for (size_t i = 0; i < matches->count; i++) {
        clear_match(&matches->items[i]);
    }
    free(matches->items);
    *matches = (recorded_match_list){0};
}

static void add_tick(recorded_match *recorded, const rtk_trace_info *info, rtk_record record) {
    rtk_command *commands = must_allocate(record.command_count + 1, sizeof *commands);
    for (uint32_t i = 0; i < record.command_count; i++) {
        commands[i] = (rtk_command){record.commands[i].player, copy_of(record.commands[i].encoded)};
    }
    record.commands = commands;
    record.inputs =
        copy_of((rtk_bytes){record.inputs, (size_t)info->max_players * info->input_size}).data;
    record.patch = copy_of(record.patch);
    record.restricted = copy_of(record.restricted);
    *ARRAY_PUSH(&recorded->ticks) = record;
}

// Returns false once the match can't be extended.
static bool extend(recorded_match *recorded, const saved_run *run, const rtk_step *step,
                   outcome *warnings) {
    size_t count = step->tick - recorded->first.tick;
    if (step->kind == RTK_STEP_TICK && count > 0 && count <= recorded->ticks.count + 1) {
        cut_to(recorded, count - 1);
        if (count > 1 && step->record->version != recorded->ticks.items[0].version) {
            outcome_warn(warnings, "%s is played up to its hot reload, at tick %u", run->path,
                         step->tick);
            return false;
        }
        add_tick(recorded, rtk_trace_get_info(run->trace), *step->record);
        // A server predicts nothing, so even a tick that it never finished belongs to the match.
        recorded->settled_count = step->side == RTK_SIDE_SERVER ? count : recorded->settled_count;
    } else if (step->kind == RTK_STEP_SETTLE || step->kind == RTK_STEP_DESYNC) {
        recorded->settled_count = count > recorded->settled_count && count <= recorded->ticks.count
                                      ? count
                                      : recorded->settled_count;
    }
    return true;
}

static void keep_settled(recorded_match_list *matches) {
    size_t kept = 0;
    for (size_t i = 0; i < matches->count; i++) {
        recorded_match *recorded = &matches->items[i];
        cut_to(recorded, recorded->settled_count);
        if (recorded->ticks.count) {
            matches->items[kept++] = *recorded;
        } else {
            clear_match(recorded);
        }
    }
    matches->count = kept;
}

static recorded_match_list read_from(const saved_run *run, rtk_step_kind opening,
                                     outcome *warnings) {
    recorded_match_list matches = {0};
    size_t open[RTK_TRACE_MAX_MACHINES][2] = {{0}}; // from 1
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(run->trace));
    for (const rtk_step *step; (step = rtk_trace_next(cursor));) {
        size_t *number = &open[step->machine][step->side == RTK_SIDE_CLIENT];
        if (step->kind == opening && matches.count == MAX_MATCHES) {
            outcome_warn(warnings, "only the first %d matches of %s are played", MAX_MATCHES,
                         run->path);
            *number = 0;
        } else if (step->kind == opening) {
            recorded_match *recorded = ARRAY_PUSH(&matches);
            *recorded =
                (recorded_match){rtk_trace_machine_name(run->trace, step->machine), .first = *step};
            recorded->first.world = copy_of(step->world);
            *number = matches.count;
        } else if (step->kind == RTK_STEP_LEAVE) {
            open[step->machine][0] = open[step->machine][1] = 0;
        } else if (step->kind == RTK_STEP_START || step->kind == RTK_STEP_WORLD ||
                   (step->side && *number &&
                    !extend(&matches.items[*number - 1], run, step, warnings))) {
            *number = 0;
        }
    }
    rtk_trace_cursor_destroy(cursor);
    keep_settled(&matches);
    return matches;
}

recorded_match_list recorded_matches_read(const saved_run *run, outcome *warnings) {
    recorded_match_list matches = read_from(run, RTK_STEP_START, warnings);
    if (matches.count == 0) {
        recorded_matches_clear(&matches);
        matches = read_from(run, RTK_STEP_WORLD, warnings);
    }
    return matches;
}
