// The memory that the searching processes share with the one that started them. A game may have
// damaged it, so the parent bounds all that it reads there.
#ifndef RETICK_FUZZ_SHARED_STATE_H
#define RETICK_FUZZ_SHARED_STATE_H

#include "fuzz/coverage.h"
#include "fuzz/moves.h"

#include <stdatomic.h>

enum {
    HASH_RING_CAPACITY = 1024,
    WORKER_SLOT_STATES = 4096 + 64,
    WORKER_SLOT_WARNINGS = 16,
    WORKER_SLOT_TEXT_BYTES = 512,
    WORKER_SLOT_NAME_BYTES = 120,
};

// Only the parent adds to one. When it is full, the oldest go.
typedef struct hash_ring {
    atomic_size_t count;
    uint64_t hashes[HASH_RING_CAPACITY];
} hash_ring;

// One worker's, and its successors'.
typedef struct worker_slot {
    size_t size;
    uint8_t bytes[MOST_MOVE_LIST_BYTES]; // of its latest run
    atomic_bool is_running;
    // That run has a finding that isn't known, and the worker waits for the parent to clear this.
    atomic_bool awaits_triage;
    uint64_t symptom;
    finding_kind kind;
    char message[WORKER_SLOT_TEXT_BYTES];

    // Sums over its runs.
    uint64_t digest;
    run_figures figures;
    size_t state_count, warning_count;
    struct {
        char name[WORKER_SLOT_NAME_BYTES];
        uint64_t count;
    } states[WORKER_SLOT_STATES];
    char warnings[WORKER_SLOT_WARNINGS][WORKER_SLOT_TEXT_BYTES];
} worker_slot;

typedef struct fuzz_shared {
    atomic_uint_fast64_t runs_started, runs, failed_runs;
    atomic_bool uses_short_timeout; // a hang is known, and meeting it again shouldn't take the
                                    // whole timeout
    hash_ring known;                // symptoms that have been dealt with
    hash_ring blocked;              // hashes of bytes that must not be played again
    atomic_bool has_input_effect;   // in any run so far
    bool is_adapter;
    size_t edge_count;
    uint8_t edges[MOST_EDGES];
    worker_slot slots[];
} fuzz_shared;

// All zero. It lasts through forks.
fuzz_shared *fuzz_shared_create(size_t slot_count);
void fuzz_shared_destroy(fuzz_shared *shared, size_t slot_count);

bool hash_ring_has(const hash_ring *set, uint64_t hash);
void hash_ring_add(hash_ring *set, uint64_t hash);

void worker_slot_add_run(worker_slot *own, const outcome *result);
// Adds the desks' sums to the outcome.
void fuzz_shared_add_totals(const fuzz_shared *shared, size_t slot_count, outcome *total);
// How many of the game's edges some run took, of how many.
size_t fuzz_shared_count_edges(const fuzz_shared *shared, size_t *all);

#endif
