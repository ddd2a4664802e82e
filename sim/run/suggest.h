// The harness's one way to say that a name is unknown.
#ifndef RETICK_RUN_SUGGEST_H
#define RETICK_RUN_SUGGEST_H

#include <stddef.h>

// Returns, for the caller to free, a message such as
//     unknown tag "slwo"; did you mean "slow"?
char *suggest_name(const char *what, const char *name, const char *const *valid, size_t count);

#endif
