// Goes through a trace's steps, and keeps the last run of each tick.
#include "matrix/timeline.h"

#include <stdlib.h>
#include <string.h>

enum {
    // Each may take two machines in a match for the replayer.
    MOST_TIMELINES = RTK_TRACE_MAX_MACHINES / 2
};

static rtk_bytes copy_of(rtk_bytes bytes) {
    uint8_t *copy = must_allocate(bytes.size + 1, 1);
    return (rtk_bytes){bytes.size ? memcpy(copy, bytes.data, bytes.size) : copy, bytes.size};
}

static void cut_to(timeline *line, size_t count) {
    while (line->ticks.count > count) {
        rtk_record *record = &line->ticks.items[--line->ticks.count];
        for (uint32_t i = 0; i < record->command_count; i++) {
            free((void *)record->commands[i].encoded.data);
        }
        free((void *)record->commands);
        free((void *)record->inputs);
        free((void *)record->patch.data);
        free((void *)record->restricted.data);
    }
}

static void clear_timeline(timeline *line) {
    cut_to(line, 0);
    free(line->ticks.items);
    free((void *)line->first.world.data);
}

void timelines_clear(timeline_list *lines) {
    for (size_t i = 0; i < lines->count; i++) {
        clear_timeline(&lines->items[i]);
    }
    free(lines->items);
    *lines = (timeline_list){0};
}

static void add_tick(timeline *line, const rtk_trace_info *info, rtk_record record) {
    rtk_command *commands = must_allocate(record.command_count + 1, sizeof *commands);
    for (uint32_t i = 0; i < record.command_count; i++) {
        commands[i] = (rtk_command){record.commands[i].player, copy_of(record.commands[i].encoded)};
    }
    record.commands = commands;
    record.inputs =
        copy_of((rtk_bytes){record.inputs, (size_t)info->max_players * info->input_size}).data;
    record.patch = copy_of(record.patch);
    record.restricted = copy_of(record.restricted);
    *ARRAY_PUSH(&line->ticks) = record;
}

// False once the timeline can't go on.
static bool extend(timeline *line, const saved_run *run, const rtk_step *step, outcome *warnings) {
    size_t count = step->tick - line->first.tick;
    if (step->kind == RTK_STEP_TICK && count > 0 && count <= line->ticks.count + 1) {
        cut_to(line, count - 1);
        if (count > 1 && step->record->version != line->ticks.items[0].version) {
            outcome_warn(warnings, "%s is played up to its hot reload, at tick %u", run->path,
                         step->tick);
            return false;
        }
        add_tick(line, rtk_trace_get_info(run->trace), *step->record);
        // A server guesses nothing, so even a tick that it never finished is one of the match.
        line->settled_count = step->side == RTK_SIDE_SERVER ? count : line->settled_count;
    } else if (step->kind == RTK_STEP_SETTLE || step->kind == RTK_STEP_DESYNC) {
        line->settled_count =
            count > line->settled_count && count <= line->ticks.count ? count : line->settled_count;
    }
    return true;
}

static void keep_settled(timeline_list *lines) {
    size_t kept = 0;
    for (size_t i = 0; i < lines->count; i++) {
        timeline *line = &lines->items[i];
        cut_to(line, line->settled_count);
        if (line->ticks.count) {
            lines->items[kept++] = *line;
        } else {
            clear_timeline(line);
        }
    }
    lines->count = kept;
}

static timeline_list read_from(const saved_run *run, rtk_step_kind opening, outcome *warnings) {
    timeline_list lines = {0};
    size_t open[RTK_TRACE_MAX_MACHINES][2] = {{0}}; // from 1
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(run->trace));
    for (const rtk_step *step; (step = rtk_trace_next(cursor));) {
        size_t *number = &open[step->machine][step->side == RTK_SIDE_CLIENT];
        if (step->kind == opening && lines.count == MOST_TIMELINES) {
            outcome_warn(warnings, "only the first %d matches of %s are played", MOST_TIMELINES,
                         run->path);
            *number = 0;
        } else if (step->kind == opening) {
            timeline *line = ARRAY_PUSH(&lines);
            *line = (timeline){rtk_trace_machine_name(run->trace, step->machine), .first = *step};
            line->first.world = copy_of(step->world);
            *number = lines.count;
        } else if (step->kind == RTK_STEP_LEAVE) {
            open[step->machine][0] = open[step->machine][1] = 0;
        } else if (step->kind == RTK_STEP_START || step->kind == RTK_STEP_WORLD ||
                   (step->side && *number &&
                    !extend(&lines.items[*number - 1], run, step, warnings))) {
            *number = 0;
        }
    }
    rtk_trace_cursor_destroy(cursor);
    keep_settled(&lines);
    return lines;
}

timeline_list timelines_read(const saved_run *run, outcome *warnings) {
    timeline_list lines = read_from(run, RTK_STEP_START, warnings);
    if (lines.count == 0) {
        timelines_clear(&lines);
        lines = read_from(run, RTK_STEP_WORLD, warnings);
    }
    return lines;
}
