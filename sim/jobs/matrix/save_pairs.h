// Lines up the fields of an adapter's save as two platforms lay it out.
#ifndef RETICK_MATRIX_SAVE_PAIRS_H
#define RETICK_MATRIX_SAVE_PAIRS_H

#include "debuginfo/layout.h"
#include "model/outcome.h"

#include <retick/replayer_format.h>

// The two platforms, and then the build that recorded the match.
enum {
    RECORDER = 2,
    SIDES = 3,
};

// A number, or an array of them.
typedef struct save_pair {
    char *path;
    data_member members[SIDES]; // of the number, or the array's first
    size_t count;               // 0 if it is no array
} save_pair;

typedef ARRAY_OF(save_pair) save_pair_list;

typedef enum omission {
    OMITTED_POINTER,
    OMITTED_GARBAGE,
    OMITTED_UNION,
    OMITTED_WIDE,
    OMITTED_UNMATCHED,
    OMISSION_COUNT
} omission;

// The first few fields that weren't compared, for each reason. All zero is empty.
typedef struct omissions {
    outcome names[OMISSION_COUNT]; // as warnings, which never repeat
} omissions;

void omissions_add(omissions *omitted, omission why, const char *path);
// Empties it into warnings, unless `warnings` is NULL.
void omissions_end(omissions *omitted, outcome *warnings);

typedef struct save_pairing {
    const data_type *roots[SIDES];
    bool same_order; // of bytes
    const rtk_replayer_config *config;
    omissions *omitted;
} save_pairing;

save_pair_list save_pairs_make(const save_pairing *pairing);
void save_pairs_clear(save_pair_list *pairs);

#endif
