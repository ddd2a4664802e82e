// Joins libFuzzer's loop to the cluster: it chooses what to change, plays it and scores it.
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
    CHEAP_COST = 500, // libFuzzer's choice is passed over in proportion as it costs more
    MOST_TRIMS = 12,  // of a new lead, before it is built on
};

// libFuzzer's callbacks take no context.
static struct {
    const fuzz_desc *desc;
    worker_slot *own;
    sandbox_image *image;
    input_grammar game;
    coverage seen;
    favoured_corpus best;
    move_list moves, donor;
    uint32_t first_seed;
    char *error;
} self;

static void drop_favoured(size_t counter) {
    favoured_drop(&self.best, counter);
}

static void await_triage(const finding *found, uint64_t symptom) {
    self.own->symptom = symptom;
    self.own->kind = found->kind;
    snprintf(self.own->message, sizeof self.own->message, "%s", found->message);
    for (self.own->awaits_triage = true; self.own->awaits_triage; usleep(TRIAGE_POLL_US)) {
        heartbeat();
    }
}

// A run that fails sets no counter, or the search would dwell on a fault that is known.
static void score(const outcome *result, const uint8_t *bytes, size_t size) {
    fuzz_shared *shared = self.desc->shared;
    worker_slot_add_run(self.own, result);
    coverage_mark_edges(shared->edges);
    shared->runs++;
    if (result->findings.count == 0) {
        coverage_count(result, drop_favoured);
        comparisons_learn(&self.game, &self.moves);
        favoured_offer(&self.best, self.seen.counters, bytes, size,
                       cost_of_moves(&self.moves, &result->figures));
        return;
    }
    shared->failed_runs++;
    uint64_t symptom = failure_signature(result->findings.items, SAME_LOCATION);
    if (!hash_ring_has(&shared->known, symptom)) {
        await_triage(result->findings.items, symptom);
    }
}

static void play(const uint8_t *bytes, size_t size) {
    run_options options = self.desc->options;
    if (self.desc->shared->uses_short_timeout && options.timeout_us > SHORT_TIMEOUT_US) {
        options.timeout_us = SHORT_TIMEOUT_US;
    }
    self.own->size = size;
    memcpy(self.own->bytes, bytes, size);
    move_list_read(&self.moves, bytes, size);
    bool has_effect = false;
    const move_run_desc asked = {
        self.image,       &self.game,
        &self.moves,      coverage_on_start,
        coverage_on_tick, self.desc->shared->has_input_effect ? NULL : &has_effect};
    outcome result = {0};
    self.own->is_running = true;
    bool is_valid = run_moves(&asked, &options, &result, &self.error);
    self.own->is_running = false;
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
    // libFuzzer tries no bytes at all before it reads its corpus, and ignores what they do.
    if (size > 0 && !hash_ring_has(&shared->blocked, digest_bytes(0, bytes, size))) {
        if (shared->runs_started++ >= self.desc->most_runs) {
            return false;
        }
        play(bytes, size);
    }
    self.seen.counters[0] = 1; // it gives up if nothing at all is covered
    return !self.error;
}

static size_t mutate(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
    rtk_random random = rtk_random_seeded(seed);
    move_list_read(&self.moves, bytes, size);
    self.donor.count = self.moves.count;
    memcpy(self.donor.moves, self.moves.moves, self.moves.count * sizeof(move));
    uint32_t cost = (uint32_t)cost_of_moves(&self.moves, &(run_figures){0});
    bool is_taken =
        one_in(&random, LIBFUZZER_CHOOSES_ONE_IN) && rtk_random_below(&random, cost) < CHEAP_COST;
    const favoured_entry *parent = is_taken ? NULL : favoured_sample(&self.best, &random);
    if (parent) {
        move_list_read(&self.moves, parent->bytes, parent->size);
    }
    if (self.moves.count == 0) {
        self.moves.seed = self.first_seed;
    }
    if (parent && parent->tries < self.moves.count && parent->tries <= MOST_TRIMS) {
        trim_moves(&self.moves, &random);
    } else {
        mutate_moves(&self.game, &self.moves, &self.donor, &random);
    }
    return move_list_write(&self.moves, bytes, capacity);
}

char *fuzz_worker_run(const fuzz_desc *desc, size_t place, uint64_t seed) {
    self.desc = desc;
    self.own = &desc->shared->slots[place];
    self.first_seed = (uint32_t)desc->options.seed;
    self.image = coverage_open(desc->game_path, &self.seen, &self.error);
    if (self.image) {
        const game_source source = {self.image, &desc->options, desc->options.seed};
        self.error = grammar_build(&source, &desc->limits, &self.game);
    }
    if (!self.error) {
        desc->shared->edge_count = self.seen.edge_count;
        desc->shared->is_adapter = self.game.is_adapter;
        self.best = favoured_create(self.seen.count);
        libfuzzer_search(&(libfuzzer_desc){
            desc->corpus, desc->workers > 1, (uint32_t)digest_number(seed, place),
            MOST_MOVE_LIST_BYTES, self.seen.counters, self.seen.count, test, mutate});
    }
    return self.error;
}
