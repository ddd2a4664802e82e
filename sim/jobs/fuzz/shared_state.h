// The memory that the fuzz workers share with their parent process. A game may have corrupted it,
// so the parent bounds everything that it reads there.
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

// A set of hashes that forgets its oldest when it is full. Only the parent adds to it.
typedef struct hash_ring {
    atomic_size_t count;
    uint64_t hashes[HASH_RING_CAPACITY];
} hash_ring;

// The state of one worker. A replacement for the worker takes the slot over.
typedef struct worker_slot {
    size_t size;
    uint8_t bytes[MOST_MOVE_LIST_BYTES]; // the input of the latest run
    atomic_bool is_running;
    // Set when that run has a new finding. The worker waits until the parent clears it.
    atomic_bool awaits_triage;
    uint64_t signature;
    finding_kind kind;
    char message[WORKER_SLOT_TEXT_BYTES];

    // Totals over the slot's runs.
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
    atomic_bool uses_short_timeout; // set once a hang is known, so that repeats cost little
    hash_ring known;                // failure signatures that have been triaged
    hash_ring blocked;              // hashes of inputs that must not be run again
    atomic_bool has_input_effect;   // in any run so far
    bool is_adapter;
    size_t edge_count;
    uint8_t edges[MOST_EDGES];
    worker_slot slots[];
} fuzz_shared;

// The memory starts as all zero, and stays shared across forks.
fuzz_shared *fuzz_shared_create(size_t slot_count);
void fuzz_shared_destroy(fuzz_shared *shared, size_t slot_count);

bool hash_ring_has(const hash_ring *set, uint64_t hash);
void hash_ring_add(hash_ring *set, uint64_t hash);

void worker_slot_add_run(worker_slot *slot, const outcome *result);
// Adds the totals of all slots to the outcome.
void fuzz_shared_add_totals(const fuzz_shared *shared, size_t slot_count, outcome *total);
// Returns how many of the game's edges some run has taken, and sets *all to how many it has.
size_t fuzz_shared_count_edges(const fuzz_shared *shared, size_t *all);

#endif
