// Compares each of a machine's saves with the one before, and keeps the one from before each tick.
#include "game/save_tracker.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    WORD_BYTES = 4,
    // A second save in a row shows what `save` itself changes. Some ticks are enough for that.
    FIRST_SAVED_TWICE = 8,
    SAVED_TWICE_EVERY = 16,
};

typedef struct tick_start {
    const void *result_address;
    bool is_valid;
    byte_buffer save;
} tick_start;

struct save_tracker {
    byte_buffer *changers;
    tracked_call since_save;
    size_t tick_count;
    byte_buffer latest, loaded, not_loaded;
    ARRAY_OF(tick_start) starts; // about one for each world that the runtime holds
};

save_tracker *tracker_create(byte_buffer *changers) {
    save_tracker *tracker = must_allocate(1, sizeof *tracker);
    tracker->changers = changers;
    return tracker;
}

void tracker_destroy(save_tracker *tracker) {
    if (!tracker) {
        return;
    }
    for (size_t i = 0; i < tracker->starts.count; i++) {
        free(tracker->starts.items[i].save.data);
    }
    free(tracker->starts.items);
    free(tracker->latest.data);
    free(tracker->loaded.data);
    free(tracker->not_loaded.data);
    free(tracker);
}

bool tracker_needs_save(const save_tracker *tracker, tracked_call next) {
    if (tracker->since_save != TRACKED_NOTHING) {
        return next != TRACKED_FRAME || tracker->since_save != TRACKED_FRAME;
    }
    return next == TRACKED_ADVANCE && (tracker->tick_count < FIRST_SAVED_TWICE ||
                                       tracker->tick_count % SAVED_TWICE_EVERY == 0);
}

void tracker_note_call(save_tracker *tracker, tracked_call call, byte_buffer loaded) {
    tracker->since_save = call;
    tracker->tick_count += call == TRACKED_ADVANCE;
    if (call == TRACKED_LOAD) {
        byte_buffer_set(&tracker->loaded, bytes_of(loaded));
    }
}

static tick_start *start_at(const save_tracker *tracker, const void *address) {
    for (size_t i = 0; i < tracker->starts.count; i++) {
        if (tracker->starts.items[i].result_address == address) {
            return &tracker->starts.items[i];
        }
    }
    return NULL;
}

static void keep_start(save_tracker *tracker, const void *address) {
    tick_start *start = start_at(tracker, address);
    if (tracker->since_save == TRACKED_ADVANCE) {
        start = start ? start : ARRAY_PUSH(&tracker->starts);
        byte_buffer spare = start->save;
        *start = (tick_start){address, true, tracker->latest};
        tracker->latest = spare;
    } else if (start) {
        start->is_valid = false;
    }
}

static void note_load(save_tracker *tracker, byte_buffer save) {
    tracker->not_loaded.size = 0;
    if (save.size == tracker->loaded.size) {
        EACH_DIFFERENCE(at, save, tracker->loaded) {
            byte_buffer_mark(&tracker->not_loaded, at,
                             save.data[at] == byte_at(tracker->latest, at));
        }
    }
}

// A counter's higher bytes change too seldom to be seen doing so.
static void note_change_by_save(save_tracker *tracker, size_t at) {
    do {
        byte_buffer_mark(tracker->changers, at++, CHANGED_BY_SAVE);
    } while (at % WORD_BYTES != 0);
}

void tracker_note_save(save_tracker *tracker, byte_buffer save, const void *address) {
    tracked_call call = tracker->since_save;
    if (call == TRACKED_LOAD) {
        note_load(tracker, save);
    } else if ((call == TRACKED_FRAME || call == TRACKED_NOTHING) &&
               save.size == tracker->latest.size) {
        EACH_DIFFERENCE(at, save, tracker->latest) {
            if (call == TRACKED_FRAME) {
                byte_buffer_mark(tracker->changers, at, CHANGED_BY_FRAME);
            } else {
                note_change_by_save(tracker, at);
            }
        }
    }
    keep_start(tracker, address);
    byte_buffer_set(&tracker->latest, bytes_of(save));
    tracker->since_save = TRACKED_NOTHING;
}

const byte_buffer *tracker_tick_start(const save_tracker *tracker, const void *address) {
    const tick_start *start = start_at(tracker, address);
    return start && start->is_valid ? &start->save : NULL;
}

bool tracker_was_not_loaded(const save_tracker *tracker, size_t offset) {
    return byte_at(tracker->not_loaded, offset);
}
