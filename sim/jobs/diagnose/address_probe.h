// The experiments that find which addresses a match depends on, and where in the game it does.
// Both runs have the same steps. If their heaps are mirrored, only the suspect's blocks move.
#ifndef RETICK_DIAGNOSE_ADDRESS_PROBE_H
#define RETICK_DIAGNOSE_ADDRESS_PROBE_H

#include "diagnose/flow.h"
#include "diagnose/runner.h"

enum {
    MAX_MOVED_ALLOCATIONS = 1 << 28,
    MAX_CHAIN_ENDS = 24, // of a long chain, only so many links at each end are described
    MAX_POINTS = 4 * MAX_CHAIN_ENDS,
    MAX_REORDERED = 8,
};

// An instruction on the way from an address to the state. Each text is empty if it is unknown.
typedef struct traced_point {
    flow_kind kind;
    uint32_t number; // as in the suspect's log
    uintptr_t address;
    bool holds_address;
    bool is_holder;  // it only reads a pointer that leads to the memory of another point
    uint64_t serial; // of the block at `address`
    char place[NAME_TEXT_BYTES];
    char path[GRAPH_PATH_BYTES], container[GRAPH_PATH_BYTES], declared_at[NAME_TEXT_BYTES];
} traced_point;

// The chain of one step, from its origin on.
typedef struct traced_step {
    uint64_t number; // of the step
    uint64_t target; // the position of the byte that the chain must lead to; 0 for the state
    bool is_too_long;
    traced_point points[MAX_POINTS];
    size_t count;

    // If the chain begins with memory that differed before, and the step that made it differ.
    flow_link earlier;
    uint64_t earlier_step;

    char reordered[MAX_REORDERED][GRAPH_PATH_BYTES]; // maps and sets, if the step is too long
} traced_step;

typedef struct address_probe {
    uint64_t seed;      // from 2 on, only half of the chosen blocks move
    bool keeps_layouts; // no heap is mirrored
    // For site_instrument. Sites are numbered from 1, in the order in which the control uses them.
    uint32_t first_site, last_site, site_count;
    char site[GRAPH_SITE_BYTES]; // describes the last of those

    traced_step *step; // for the other two; it is shared as well
    uint8_t moved[MAX_MOVED_ALLOCATIONS / 8];
} address_probe;

// moved_blocks.c
// Moves the blocks of the probe's sites, and notes which of the suspect's allocations those were.
extern const instrument site_instrument;
// Moves the same allocations again, with no need for their sites.
void moved_blocks_repeat(const runner *run);

// address_chain.c: finds the points of the probe's step, or without its number, of the failing
// tick.
extern const instrument chain_instrument;
// address_names.c: describes those points.
extern const instrument naming_instrument;

graph_roots roots_of_run(const runner *run);

#endif
