// Keeps each settled tick's hash and patch, and the few worlds that clients ask for.
#include "replay/history.h"

#include "base/files.h"
#include "cluster/recording.h"
#include "game/ignored.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct replay_history {
    const run_options *options;
    ARRAY_OF(uint32_t) sent_ticks; // sorted
    ARRAY_OF(settled_match *) matches;
};

static int compare_ticks(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

replay_history *history_create(const saved_run *run) {
    replay_history *past = must_allocate(1, sizeof *past);
    past->options = &run->options;
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(run->trace));
    for (const rtk_step *step; (step = rtk_trace_next(cursor));) {
        if (step->world.size) {
            *ARRAY_PUSH(&past->sent_ticks) = step->tick;
        }
    }
    rtk_trace_cursor_destroy(cursor);
    if (past->sent_ticks.count) {
        qsort(past->sent_ticks.items, past->sent_ticks.count, sizeof(uint32_t), compare_ticks);
    }
    return past;
}

void history_destroy(replay_history *past) {
    if (!past) {
        return;
    }
    for (size_t i = 0; i < past->matches.count; i++) {
        settled_match *match = past->matches.items[i];
        for (size_t tick = 0; tick < match->ticks.count; tick++) {
            free((void *)match->ticks.items[tick].patch.data);
            free((void *)match->ticks.items[tick].saved.data);
        }
        free(match->ticks.items);
        free(match);
    }
    free(past->matches.items);
    free(past->sent_ticks.items);
    free(past);
}

void history_begin_match(replay_history *past, const rtk_step *start) {
    settled_match *match = must_allocate(1, sizeof *match);
    *match = (settled_match){
        .machine = start->machine, .first_tick = start->tick, .start_step = start->index};
    *ARRAY_PUSH(&past->matches) = match;
}

static void append(void *stream, rtk_bytes bytes) {
    write_to_stream(stream, bytes);
}

static rtk_bytes save(const rtk_world *world) {
    char *bytes;
    size_t size;
    FILE *stream = must_have(open_memstream(&bytes, &size));
    rtk_world_save(world, append, stream);
    fclose(stream);
    return (rtk_bytes){(uint8_t *)bytes, size};
}

void history_add(replay_history *past, const rtk_step *settle, uint64_t made_by,
                 const rtk_world *world, rtk_bytes patch) {
    settled_match *match =
        past->matches.count ? past->matches.items[past->matches.count - 1] : NULL;
    if (!match || settle->tick - match->first_tick != match->ticks.count) {
        return;
    }
    settled_tick *tick = ARRAY_PUSH(&match->ticks);
    *tick =
        (settled_tick){made_by, ignored_hash(past->options, world), settle->check, .patch = {0}};
    match->has_changed |= settle->check != (uint32_t)rtk_world_hash(world);
    if (patch.size) {
        tick->patch.data = memcpy(must_allocate(1, patch.size), patch.data, patch.size);
        tick->patch.size = patch.size;
    }
    if (past->sent_ticks.count &&
        bsearch(&settle->tick, past->sent_ticks.items, past->sent_ticks.count, sizeof(uint32_t),
                compare_ticks)) {
        tick->saved = save(world);
    }
}

const settled_tick *history_at(const settled_match *match, uint32_t tick) {
    return match && tick - match->first_tick < match->ticks.count
               ? &match->ticks.items[tick - match->first_tick]
               : NULL;
}

static bool had(const settled_match *match, const rtk_step *step) {
    const settled_tick *tick = history_at(match, step->tick);
    return tick && tick->recorded_check == step->check && tick->step < step->index;
}

const settled_match *history_find(const replay_history *past, const settled_match *likely,
                                  const rtk_step *step) {
    if (!past || (step->kind != RTK_STEP_WORLD && had(likely, step))) {
        return likely;
    }
    // A host that was given up may have run on through the same ticks as its successor.
    const settled_match *newest = NULL;
    for (size_t i = 0; i < past->matches.count; i++) {
        const settled_match *match = past->matches.items[i];
        if (had(match, step) && (!newest || match->start_step > newest->start_step)) {
            newest = match;
        }
    }
    return newest ? newest : likely;
}
