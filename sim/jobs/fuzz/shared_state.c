// Keeps a search's totals in shared memory, where they survive the death of a worker.
#include "fuzz/shared_state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static size_t bounded(size_t count, size_t most) {
    return count < most ? count : most;
}

fuzz_shared *fuzz_shared_create(size_t slot_count) {
    void *shared = mmap(NULL, sizeof(fuzz_shared) + slot_count * sizeof(worker_slot),
                        PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return must_have(shared == MAP_FAILED ? NULL : shared);
}

void fuzz_shared_destroy(fuzz_shared *shared, size_t slot_count) {
    munmap(shared, sizeof(fuzz_shared) + slot_count * sizeof(worker_slot));
}

bool hash_ring_has(const hash_ring *set, uint64_t hash) {
    for (size_t i = bounded(set->count, HASH_RING_CAPACITY); i-- > 0;) {
        if (set->hashes[i] == hash) {
            return true;
        }
    }
    return false;
}

void hash_ring_add(hash_ring *set, uint64_t hash) {
    set->hashes[set->count % HASH_RING_CAPACITY] = hash;
    set->count++;
}

// Most runs name the same states in the same order, so the search starts at `likely`.
static void add_state(worker_slot *slot, const reach_count *state, size_t likely) {
    size_t count = bounded(slot->state_count, WORKER_SLOT_STATES);
    for (size_t i = 0; i < count; i++) {
        size_t at = (likely + i) % count;
        if (strncmp(slot->states[at].name, state->name, WORKER_SLOT_NAME_BYTES - 1) == 0) {
            slot->states[at].count += state->count;
            return;
        }
    }
    if (count < WORKER_SLOT_STATES) {
        snprintf(slot->states[count].name, WORKER_SLOT_NAME_BYTES, "%s", state->name);
        slot->states[count].count = state->count;
        slot->state_count++;
    }
}

static void add_warning(worker_slot *slot, const char *warning) {
    size_t count = bounded(slot->warning_count, WORKER_SLOT_WARNINGS);
    for (size_t i = 0; i < count; i++) {
        if (strncmp(slot->warnings[i], warning, WORKER_SLOT_TEXT_BYTES - 1) == 0) {
            return;
        }
    }
    if (count < WORKER_SLOT_WARNINGS) {
        snprintf(slot->warnings[count], WORKER_SLOT_TEXT_BYTES, "%s", warning);
        slot->warning_count++;
    }
}

static void add_figures(run_figures *sum, const run_figures *more) {
    uint64_t deepest = sum->rollback_depth_max > more->rollback_depth_max
                           ? sum->rollback_depth_max
                           : more->rollback_depth_max;
#define X(name) sum->name += more->name;
    RUN_FIGURES(X)
#undef X
    sum->rollback_depth_max = deepest;
}

void worker_slot_add_run(worker_slot *slot, const outcome *result) {
    slot->digest += result->digest;
    add_figures(&slot->figures, &result->figures);
    for (size_t i = 0; i < result->reached.count; i++) {
        add_state(slot, &result->reached.items[i], i);
    }
    for (size_t i = 0; i < result->warnings.count; i++) {
        add_warning(slot, result->warnings.items[i]);
    }
}

void fuzz_shared_add_totals(const fuzz_shared *shared, size_t slot_count, outcome *total) {
    for (const worker_slot *each = shared->slots; each < shared->slots + slot_count; each++) {
        total->digest += each->digest;
        add_figures(&total->figures, &each->figures);
        for (size_t i = 0; i < bounded(each->state_count, WORKER_SLOT_STATES); i++) {
            char *name = must_have(strndup(each->states[i].name, WORKER_SLOT_NAME_BYTES));
            outcome_reach(total, name, each->states[i].count);
            free(name);
        }
        for (size_t i = 0; i < bounded(each->warning_count, WORKER_SLOT_WARNINGS); i++) {
            outcome_warn(total, "%.*s", WORKER_SLOT_TEXT_BYTES, each->warnings[i]);
        }
    }
}

size_t fuzz_shared_count_edges(const fuzz_shared *shared, size_t *all) {
    size_t taken = 0;
    *all = bounded(shared->edge_count, MOST_EDGES);
    for (size_t i = 0; i < *all; i++) {
        taken += shared->edges[i] != 0;
    }
    return taken;
}
