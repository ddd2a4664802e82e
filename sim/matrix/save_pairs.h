// Lines up the fields of an adapter's save as two platforms lay it out.
#ifndef RETICK_MATRIX_SAVE_PAIRS_H
#define RETICK_MATRIX_SAVE_PAIRS_H

#include "adapter/layout.h"
#include "matrix/replayer/format.h"
#include "run/outcome.h"

// A number, or an array of them, on both sides.
typedef struct save_pair {
    char *path;
    shape_member places[2]; // of the number, or the array's first
    size_t count;           // 0 if it is no array
} save_pair;

typedef ARRAY_OF(save_pair) save_pair_list;

typedef struct save_pairing {
    const shape *roots[3]; // the two sides, and the build that the terms' left-out bytes are of
    bool same_order;       // of bytes
    const replayer_terms *terms;
} save_pairing;

// Warns of each field that can't be compared, unless `warnings` is NULL.
save_pair_list save_pairs_make(const save_pairing *pairing, outcome *warnings);
void save_pairs_clear(save_pair_list *pairs);

#endif
