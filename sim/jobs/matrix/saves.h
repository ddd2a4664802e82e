// Compares the saves that an adapter made on two platforms, by value where their types are known.
#ifndef RETICK_MATRIX_SAVES_H
#define RETICK_MATRIX_SAVES_H

#include "model/outcome.h"

#include <retick/replayer_format.h>

typedef struct save_comparer save_comparer;

typedef struct save_comparer_desc {
    rtk_replayer_header headers[2];
    const char *programs[2]; // for their debug information; the second may be NULL
    const char *module;      // the build that recorded the match
    const rtk_replayer_config *config;
} save_comparer_desc;

typedef enum save_verdict {
    SAVES_EQUAL,
    SAVES_DIFFER,
    SAVES_UNCLEAR, // only in bytes that may just be laid out differently
} save_verdict;

// Borrows all that `desc` points to.
save_comparer *save_comparer_create(const save_comparer_desc *desc);
// Warns of what was left out, unless `warnings` is NULL. It accepts a NULL comparer.
void save_comparer_destroy(save_comparer *self, outcome *warnings);
// Sets the checkpoint that the following saves belong to. Checkpoints must come in order.
void save_comparer_move_to(save_comparer *self, const rtk_replayer_checkpoint *checkpoint);
// Calls back for each difference, unless `each` is NULL.
save_verdict save_comparer_compare(save_comparer *comparer, const rtk_bytes saves[2],
                                   bool (*each)(void *context, const rtk_difference *difference),
                                   void *context);
// Whether any comparison so far had a value to look at.
bool save_comparer_has_compared(const save_comparer *self);
// Returns advice on how to resolve an unclear verdict. The comparer owns it.
const char *save_comparer_advice(const save_comparer *self);

#endif
