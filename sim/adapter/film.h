// A series of saves, each kept as its changes from the one before.
#ifndef RETICK_ADAPTER_FILM_H
#define RETICK_ADAPTER_FILM_H

#include "adapter/internal.h"

typedef struct film_frame {
    size_t age;   // in ticks, since the match began
    size_t order; // among all frames of a run
    size_t size, changes_end;
} film_frame;

// All zero is empty.
typedef struct film {
    ARRAY_OF(film_frame) frames;
    byte_buffer changes, latest;
} film;

// Ages must rise.
void film_add(film *self, size_t age, size_t order, rtk_bytes save);
void film_clear(film *self);

// Plays a film forwards. Start it with its film and all else zero.
typedef struct projector {
    const film *source;
    size_t shown; // frames
    byte_buffer now, before;
} projector;

// Moves on to the frame of that age, and returns it. NULL if there is none.
const film_frame *projector_seek(projector *self, size_t age);
void projector_close(projector *self);

// The first offset from `at` on at which two saves differ, or SIZE_MAX if none does in both.
size_t next_difference(byte_buffer left, byte_buffer right, size_t at);

#define EACH_DIFFERENCE(at, left, right)                                                           \
    for (size_t at = next_difference(left, right, 0); (at) != SIZE_MAX;                            \
         (at) = next_difference(left, right, (at) + 1))

// Zero past the end.
static inline uint8_t byte_at(byte_buffer save, size_t at) {
    return at < save.size ? save.data[at] : 0;
}

#endif
