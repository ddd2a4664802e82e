// Reports an unknown name, and suggests the nearest valid one.
#ifndef RETICK_BASE_SUGGEST_H
#define RETICK_BASE_SUGGEST_H

#include <stdbool.h>
#include <stddef.h>

// NULL only if count is 0.
const char *suggest_nearest(const char *name, const char *const *valid, size_t count);
// Whether the two differ by more than a likely typo.
bool suggest_is_far(const char *name, const char *nearest);

// Returns, for the caller to free, a message such as
//     unknown tag "slwo"; did you mean "slow"?
char *suggest_name(const char *what, const char *name, const char *const *valid, size_t count);

#endif
