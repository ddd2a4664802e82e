// Compares the saves that an adapter made on two platforms, by value where their types are known.
#ifndef RETICK_MATRIX_SAVES_H
#define RETICK_MATRIX_SAVES_H

#include "matrix/replayer/format.h"
#include "model/outcome.h"

typedef struct save_judge save_judge;

typedef struct save_judge_desc {
    replayer_head heads[2];
    const char *programs[2]; // for their debug information; the second may be NULL
    const char *module;      // the build that recorded the match
    const replayer_terms *terms;
} save_judge_desc;

typedef enum save_verdict {
    SAVES_EQUAL,
    SAVES_DIFFER,
    SAVES_UNCLEAR, // only in bytes that may just be laid out differently
} save_verdict;

// Borrows all that `desc` points to.
save_judge *save_judge_create(const save_judge_desc *desc);
// Warns of what was left out, unless `warnings` is NULL. A NULL judge is allowed.
void save_judge_destroy(save_judge *self, outcome *warnings);
// Says which moment the saves that follow are of. Moments must come in their order.
void save_judge_move_to(save_judge *self, const replayer_moment *moment);
// Calls back for each difference, unless `each` is NULL.
save_verdict save_judge_compare(save_judge *judge, const rtk_bytes saves[2],
                                bool (*each)(void *context, const rtk_difference *difference),
                                void *context);
// Whether any comparison so far had a value to look at.
bool save_judge_has_compared(const save_judge *self);
// What would settle an unclear verdict. The judge owns it.
const char *save_judge_advice(const save_judge *self);

#endif
