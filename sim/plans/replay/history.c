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
    replay_history *history = must_allocate(1, sizeof *history);
    history->options = &run->options;
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(run->trace));
    for (const rtk_step *step; (step = rtk_trace_next(cursor));) {
        if (step->world.size) {
            *ARRAY_PUSH(&history->sent_ticks) = step->tick;
        }
    }
    rtk_trace_cursor_destroy(cursor);
    if (history->sent_ticks.count) {
        qsort(history->sent_ticks.items, history->sent_ticks.count, sizeof(uint32_t),
              compare_ticks);
    }
    return history;
}

void history_destroy(replay_history *history) {
    if (!history) {
        return;
    }
    for (size_t i = 0; i < history->matches.count; i++) {
        settled_match *match = history->matches.items[i];
        for (size_t tick = 0; tick < match->ticks.count; tick++) {
            free((void *)match->ticks.items[tick].patch.data);
            free((void *)match->ticks.items[tick].saved.data);
        }
        free(match->ticks.items);
        free(match);
    }
    free(history->matches.items);
    free(history->sent_ticks.items);
    free(history);
}

void history_begin_match(replay_history *history, const rtk_step *start) {
    settled_match *match = must_allocate(1, sizeof *match);
    *match = (settled_match){
        .machine = start->machine, .first_tick = start->tick, .start_step = start->index};
    *ARRAY_PUSH(&history->matches) = match;
}

static void append(void *stream, rtk_bytes bytes) {
    write_to_stream(stream, bytes);
}

static rtk_bytes save_world(const rtk_world *world) {
    char *bytes;
    size_t size;
    FILE *stream = must_have(open_memstream(&bytes, &size));
    rtk_world_save(world, append, stream);
    fclose(stream);
    return (rtk_bytes){(uint8_t *)bytes, size};
}

void history_add(replay_history *history, const rtk_step *settle, uint64_t made_by,
                 const rtk_world *world, rtk_bytes patch) {
    settled_match *match =
        history->matches.count ? history->matches.items[history->matches.count - 1] : NULL;
    if (!match || settle->tick - match->first_tick != match->ticks.count) {
        return;
    }
    settled_tick *tick = ARRAY_PUSH(&match->ticks);
    *tick =
        (settled_tick){made_by, ignored_hash(history->options, world), settle->check, .patch = {0}};
    match->has_changed |= settle->check != (uint32_t)rtk_world_hash(world);
    if (patch.size) {
        tick->patch.data = memcpy(must_allocate(1, patch.size), patch.data, patch.size);
        tick->patch.size = patch.size;
    }
    if (history->sent_ticks.count &&
        bsearch(&settle->tick, history->sent_ticks.items, history->sent_ticks.count,
                sizeof(uint32_t), compare_ticks)) {
        tick->saved = save_world(world);
    }
}

const settled_tick *history_at(const settled_match *match, uint32_t tick) {
    return match && tick - match->first_tick < match->ticks.count
               ? &match->ticks.items[tick - match->first_tick]
               : NULL;
}

static bool contains_step(const settled_match *match, const rtk_step *step) {
    const settled_tick *tick = history_at(match, step->tick);
    return tick && tick->recorded_check == step->check && tick->step < step->index;
}

const settled_match *history_find(const replay_history *history, const settled_match *current,
                                  const rtk_step *step) {
    if (!history || (step->kind != RTK_STEP_WORLD && contains_step(current, step))) {
        return current;
    }
    // A host that its clients abandoned may have kept running the same ticks as its successor.
    const settled_match *newest = NULL;
    for (size_t i = 0; i < history->matches.count; i++) {
        const settled_match *match = history->matches.items[i];
        if (contains_step(match, step) && (!newest || match->start_step > newest->start_step)) {
            newest = match;
        }
    }
    return newest ? newest : current;
}
