// The memory that the searching processes share with the one that started them. A game may have
// damaged it, so the parent bounds all that it reads there.
#ifndef RETICK_FUZZ_BOARD_H
#define RETICK_FUZZ_BOARD_H

#include "fuzz/coverage.h"
#include "fuzz/moves.h"

#include <stdatomic.h>

enum {
    MOST_MARKS = 1024,
    DESK_STATES = 4096 + 64,
    DESK_WARNINGS = 16,
    DESK_TEXT_BYTES = 512,
    DESK_NAME_BYTES = 120,
};

// Only the parent adds to one. When it is full, the oldest go.
typedef struct mark_set {
    atomic_size_t count;
    uint64_t marks[MOST_MARKS];
} mark_set;

// One worker's, and its successors'.
typedef struct desk {
    size_t size;
    uint8_t bytes[MOST_MOVE_LIST_BYTES]; // of its latest run
    atomic_bool is_playing;
    // That run has a finding that isn't known, and the worker waits for the parent to clear this.
    atomic_bool is_asking;
    uint64_t symptom;
    finding_kind kind;
    char message[DESK_TEXT_BYTES];

    // Sums over its runs.
    uint64_t digest;
    run_figures figures;
    size_t state_count, warning_count;
    struct {
        char name[DESK_NAME_BYTES];
        uint64_t count;
    } states[DESK_STATES];
    char warnings[DESK_WARNINGS][DESK_TEXT_BYTES];
} desk;

typedef struct board {
    atomic_uint_fast64_t runs_begun, runs, failed_runs;
    atomic_bool is_hasty; // a hang is known, and meeting it again shouldn't take the whole timeout
    mark_set known;       // symptoms that have been dealt with
    mark_set barred;      // hashes of bytes that must not be played again
    atomic_bool has_input_effect; // in any run so far
    bool is_adapter;
    size_t edge_count;
    uint8_t edges[MOST_EDGES];
    desk desks[];
} board;

// All zero. It lasts through forks.
board *board_create(size_t desk_count);
void board_destroy(board *shared, size_t desk_count);

bool mark_set_has(const mark_set *set, uint64_t mark);
void mark_set_add(mark_set *set, uint64_t mark);

void desk_add_run(desk *own, const outcome *result);
// Adds the desks' sums to the outcome.
void board_sum_up(const board *shared, size_t desk_count, outcome *total);
// How many of the game's edges some run took, of how many.
size_t board_count_edges(const board *shared, size_t *all);

#endif
