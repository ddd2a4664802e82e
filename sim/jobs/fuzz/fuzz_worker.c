// Connects libFuzzer's loop to the cluster: chooses an input, mutates it, runs it and scores it.
#include "fuzz/fuzz_worker.h"

#include "base/digest.h"
#include "base/heartbeat.h"
#include "base/wall_clock.h"
#include "fuzz/comparisons.h"
#include "fuzz/favoured.h"
#include "fuzz/libfuzzer.h"
#include "fuzz/mutate.h"
#include "fuzz/run_moves.h"
#include "model/failure_signature.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    SHORT_TIMEOUT_US = 100000,
    TRIAGE_POLL_US = 5000,
    LIBFUZZER_CHOOSES_ONE_IN = 5,
    CHEAP_COST = 500, // above this cost, libFuzzer's choice is less and less likely to be used
    MOST_TRIMS = 12,  // how often a new favoured entry is trimmed before it is mutated
};

// libFuzzer's callbacks take no context.
static struct {
    const fuzz_desc *desc;
    worker_slot *slot;
    sandbox_image *image;
    input_grammar grammar;
    coverage coverage;
    favoured_corpus favoured;
    move_list moves, donor;
    uint32_t first_seed;
    char *error;
} self;

static void drop_favoured(size_t counter) {
    favoured_drop(&self.favoured, counter);
}

static void await_triage(const finding *found, uint64_t signature) {
    self.slot->signature = signature;
    self.slot->kind = found->kind;
    snprintf(self.slot->message, sizeof self.slot->message, "%s", found->message);
    for (self.slot->awaits_triage = true; self.slot->awaits_triage; usleep(TRIAGE_POLL_US)) {
        heartbeat();
    }
}

// A run that fails sets no counter, so that the search doesn't dwell on a known bug.
static void score(const outcome *result, const uint8_t *bytes, size_t size) {
    fuzz_shared *shared = self.desc->shared;
    worker_slot_add_run(self.slot, result);
    coverage_mark_edges(shared->edges);
    shared->runs++;
    if (result->findings.count == 0) {
        coverage_count(result, drop_favoured);
        comparisons_learn(&self.grammar, &self.moves);
        favoured_offer(&self.favoured, self.coverage.counters, bytes, size,
                       cost_of_moves(&self.moves, &result->figures));
        return;
    }
    shared->failed_runs++;
    uint64_t signature = failure_signature(result->findings.items, SAME_LOCATION);
    if (!hash_ring_has(&shared->known, signature)) {
        await_triage(result->findings.items, signature);
    }
}

static void play(const uint8_t *bytes, size_t size) {
    run_options options = self.desc->options;
    if (self.desc->shared->uses_short_timeout && options.timeout_us > SHORT_TIMEOUT_US) {
        options.timeout_us = SHORT_TIMEOUT_US;
    }
    self.slot->size = size;
    memcpy(self.slot->bytes, bytes, size);
    move_list_read(&self.moves, bytes, size);
    bool has_effect = false;
    const move_run_desc run_desc = {
        self.image,       &self.grammar,
        &self.moves,      coverage_on_start,
        coverage_on_tick, self.desc->shared->has_input_effect ? NULL : &has_effect};
    outcome result = {0};
    self.slot->is_running = true;
    bool is_valid = run_moves(&run_desc, &options, &result, &self.error);
    self.slot->is_running = false;
    if (has_effect) {
        self.desc->shared->has_input_effect = true;
    }
    if (is_valid) {
        score(&result, bytes, size);
    }
    outcome_clear(&result);
}

static bool test(const uint8_t *bytes, size_t size) {
    fuzz_shared *shared = self.desc->shared;
    heartbeat();
    if (shared->runs > 0 && wall_clock_us() >= self.desc->deadline_us) {
        return false;
    }
    size = size < MOST_MOVE_LIST_BYTES ? size : MOST_MOVE_LIST_BYTES;
    // libFuzzer tries an empty input before it reads its corpus, and ignores its coverage.
    if (size > 0 && !hash_ring_has(&shared->blocked, digest_bytes(0, bytes, size))) {
        if (shared->runs_started++ >= self.desc->most_runs) {
            return false;
        }
        play(bytes, size);
    }
    self.coverage.counters[0] = 1; // libFuzzer gives up if nothing at all is covered
    return !self.error;
}

static size_t mutate(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
    rtk_random random = rtk_random_seeded(seed);
    move_list_read(&self.moves, bytes, size);
    self.donor.count = self.moves.count;
    memcpy(self.donor.moves, self.moves.moves, self.moves.count * sizeof(move));
    uint32_t cost = (uint32_t)cost_of_moves(&self.moves, &(run_figures){0});
    bool uses_libfuzzer_choice =
        one_in(&random, LIBFUZZER_CHOOSES_ONE_IN) && rtk_random_below(&random, cost) < CHEAP_COST;
    const favoured_entry *parent =
        uses_libfuzzer_choice ? NULL : favoured_sample(&self.favoured, &random);
    if (parent) {
        move_list_read(&self.moves, parent->bytes, parent->size);
    }
    if (self.moves.count == 0) {
        self.moves.seed = self.first_seed;
    }
    if (parent && parent->tries < self.moves.count && parent->tries <= MOST_TRIMS) {
        trim_moves(&self.moves, &random);
    } else {
        mutate_moves(&self.grammar, &self.moves, &self.donor, &random);
    }
    return move_list_write(&self.moves, bytes, capacity);
}

char *fuzz_worker_run(const fuzz_desc *desc, size_t slot_index, uint64_t seed) {
    self.desc = desc;
    self.slot = &desc->shared->slots[slot_index];
    self.first_seed = (uint32_t)desc->options.seed;
    self.image = coverage_open(desc->game_path, &self.coverage, &self.error);
    if (self.image) {
        const game_source source = {self.image, &desc->options, desc->options.seed};
        self.error = grammar_build(&source, &desc->limits, &self.grammar);
    }
    if (!self.error) {
        desc->shared->edge_count = self.coverage.edge_count;
        desc->shared->is_adapter = self.grammar.is_adapter;
        self.favoured = favoured_create(self.coverage.count);
        libfuzzer_search(&(libfuzzer_desc){
            desc->corpus, desc->workers > 1, (uint32_t)digest_number(seed, slot_index),
            MOST_MOVE_LIST_BYTES, self.coverage.counters, self.coverage.count, test, mutate});
    }
    return self.error;
}
