// Suggestions for misspelt names. The harness uses them too, but they are no part of the API.
#ifndef NETSIM_NAMES_H
#define NETSIM_NAMES_H

#include <stddef.h>

// How many letters must be added, dropped, changed or swapped with a neighbour to turn one name
// into the other, ignoring ASCII case. Only the first 64 bytes of each count.
size_t rtk_netsim_name_distance(const char *a, const char *b);

// The one of names that is nearest to name, however far; the first of equals. NULL if count is 0.
const char *rtk_netsim_nearest_name(const char *name, const char *const *names, size_t count);

#endif
