// Describes how two worlds differ: the first few fields, with both values side by side.
#ifndef RETICK_GAME_MISMATCH_H
#define RETICK_GAME_MISMATCH_H

#include "model/options.h"

#include <retick/inspect.h>

typedef struct mismatch_text mismatch_text;

// What follows the machine's name in the finding's message. The caller frees it.
char *mismatch_message(const run_options *options, const char *expected_name, const char *name);
// The code of such a finding, whose subject is `expected_name`.
const char *mismatch_code(const char *expected_name, const char *name);

// Borrows the names of the two machines. A host that plays can be both.
mismatch_text *mismatch_text_begin(const char *left, const char *right);
// For rtk_world_diff, with the mismatch_text as context.
bool mismatch_text_add(void *context, const rtk_difference *difference);
// Frees it. The caller frees the lines and the first field, which are NULL if nothing differed.
char *mismatch_text_end(mismatch_text *self, char **first_field);

#endif
