// The search for a misuse of memory behind a failure, and what its files share.
#ifndef RETICK_DIAGNOSE_MEMORY_SEARCH_H
#define RETICK_DIAGNOSE_MEMORY_SEARCH_H

#include "diagnose/diagnosis.h"

enum {
    // For the failing step. A search that only rules a cause out gets fewer.
    CHECKED_INSTRUCTIONS = 100 * 1000,
    SEARCHED_INSTRUCTIONS = 1000 * 1000,
};

// For a search that has no machine's fill to go by. They differ in their sign and their lowest bit.
enum {
    SEARCH_FILLS = 2
};
extern const uint8_t memory_search_fills[SEARCH_FILLS];

typedef struct memory_search {
    diagnosis *diagnosis;
    experiment setup;           // its probe's window has the failing step
    experiment_result baseline; // with nothing filled
    experiment_result latest;
} memory_search;

static inline bool memory_search_is_desync(const memory_search *self) {
    return self->diagnosis->common.failure_kind == FINDING_DESYNC;
}

// Runs the setup with a probe of this kind, and nothing filled. False if that gave no result.
bool memory_search_begin(memory_search *self, memory_probe_kind kind);
// Runs the setup, and returns whether the suspect's outcome differs from the baseline's.
bool memory_search_differs(memory_search *self);
// The same with all items filled, for the first of the fills that makes a difference.
bool memory_search_try_fills(memory_search *self, const uint8_t *fills, size_t count);
// Lowers a number in the setup's probe from `most`, at which the outcome differs, to the least at
// which it does. `latest` is then the result for that. False if the search was cut short.
bool memory_search_bisect(memory_search *self, uint64_t *number, uint64_t most);
// Whether a result lacks the failure. A desync may come back in a tick after the window.
bool memory_search_is_mended(const memory_search *self, const experiment_result *result);
// Drops what the diagnosis has said so far, in favour of this cause.
void memory_search_replace_cause(memory_search *self, const char *cause);

// Writes such as "4 bytes before the start", for an offset outside an object of that size.
void format_distance(char text[NAME_TEXT_BYTES], int64_t offset, size_t size);

// Each returns whether it found the cause.
// causes_heap.c
bool blame_heap_misuse(memory_search search);
bool blame_unset_heap(memory_search search, const uint8_t *fills, size_t fill_count);
// causes_stack.c
// Sets *reads_unset if the failing step reads any uninitialized stack memory.
bool blame_bounds(memory_search search, bool *reads_unset);
bool blame_stack_fill(memory_search search, const uint8_t *fills, size_t fill_count);
bool blame_stale_stack(memory_search search);
bool blame_any_unset_read(memory_search search);

#endif
