// Parses durations as people type them, and describes errors in text.
#ifndef RETICK_NETSIM_TEXT_H
#define RETICK_NETSIM_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rtk_netsim_error {
    size_t offset;     // of the error in the text, in bytes
    char message[256]; // such as: unknown setting "dealy"; did you mean "delay"?
} rtk_netsim_error;

// Reads a duration such as "100ms", "100 MS", "0.1s" or "2 minutes", to the nearest microsecond.
// It needs a unit unless it is zero, and must come to between a microsecond and a century. On
// failure *duration_us is unchanged and *error, unless NULL, says why.
bool rtk_netsim_parse_duration(const char *text, uint64_t *duration_us, rtk_netsim_error *error);

// How many letters must be added, dropped, changed or swapped with a neighbour to turn one name
// into the other, ignoring ASCII case. Only the first 64 bytes of each count.
size_t rtk_netsim_name_distance(const char *a, const char *b);

// The first of `names` that is nearest to `name`, however far that is. NULL if count is 0.
const char *rtk_netsim_nearest_name(const char *name, const char *const *names, size_t count);

#ifdef __cplusplus
}
#endif

#endif
