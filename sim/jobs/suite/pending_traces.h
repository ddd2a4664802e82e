// Holds the traces of speculative runs until it is known whether those runs count.
#ifndef RETICK_SUITE_PENDING_TRACES_H
#define RETICK_SUITE_PENDING_TRACES_H

#include "model/outcome.h"

// Makes a hidden folder in `out`, for runs to take as their out_dir. Returns its path, or NULL with
// *error set for the caller to free.
char *pending_traces_open(const char *out, char **error);
// Moves the traces that an outcome names to their place in `out`, and changes the outcome to match.
// One that can't be moved is dropped with a warning.
void pending_traces_keep(const char *out, outcome *result);
// Removes the folder with the traces that weren't kept, and frees its path. Accepts NULL.
void pending_traces_close(char *folder);

#endif
