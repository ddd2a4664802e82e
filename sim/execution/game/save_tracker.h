// Follows one machine's saves while a run is recorded, to see which callback changed which byte.
#ifndef RETICK_GAME_SAVE_TRACKER_H
#define RETICK_GAME_SAVE_TRACKER_H

#include "base/byte_buffer.h"

typedef struct save_tracker save_tracker;

typedef enum tracked_call {
    TRACKED_NOTHING,
    TRACKED_CREATE,
    TRACKED_ADVANCE,
    TRACKED_LOAD,
    TRACKED_FRAME,
} tracked_call;

// What has been seen to change a byte outside a tick, on any machine.
enum {
    CHANGED_BY_FRAME = 1 << 0,
    CHANGED_BY_SAVE = 1 << 1,
};

// Marks those bits in `changers`, which it borrows.
save_tracker *tracker_create(byte_buffer *changers);
// NULL is allowed.
void tracker_destroy(save_tracker *tracker);

// Whether it needs a save before the game makes this call.
bool tracker_needs_save(const save_tracker *tracker, tracked_call next);
// After the call. `loaded` is the save that a load was given.
void tracker_note_call(save_tracker *tracker, tracked_call call, byte_buffer loaded);
// After each save, with tokens for its pointers. `address` is where its own bytes are kept.
void tracker_note_save(save_tracker *tracker, byte_buffer save, const void *address);

// The save from which a tick made the one at that address, or NULL if no tick made it. A client
// runs a tick many times, and learns only later which run is the confirmed one.
const byte_buffer *tracker_tick_start(const save_tracker *tracker, const void *address);
// Whether the last load that should have changed this byte left it as it was.
bool tracker_was_not_loaded(const save_tracker *tracker, size_t offset);

#endif
