// Joins libFuzzer's loop to the cluster: it chooses what to change, plays it and scores it.
#include "fuzz/searcher.h"

#include "base/digest.h"
#include "base/heartbeat.h"
#include "base/worker.h"
#include "fuzz/comparisons.h"
#include "fuzz/leads.h"
#include "fuzz/libfuzzer.h"
#include "fuzz/mutate.h"
#include "fuzz/perform.h"
#include "model/symptom.h"

#include <string.h>
#include <unistd.h>

enum {
    HASTY_TIMEOUT_US = 100000,
    ASK_AGAIN_US = 5000,
    LIBFUZZER_CHOOSES_ONE_IN = 5,
    CHEAP_COST = 500, // libFuzzer's choice is passed over in proportion as it costs more
    MOST_TRIMS = 12,  // of a new lead, before it is built on
};

// libFuzzer's callbacks take no context.
static struct {
    const search_desc *desc;
    desk *own;
    sandbox_image *image;
    repertoire game;
    coverage seen;
    leads best;
    move_list moves, donor;
    uint32_t first_seed;
    char *error;
} self;

static void drop_lead(size_t counter) {
    leads_drop(&self.best, counter);
}

static void ask_about(const finding *found, uint64_t symptom) {
    self.own->symptom = symptom;
    self.own->kind = found->kind;
    snprintf(self.own->message, sizeof self.own->message, "%s", found->message);
    for (self.own->is_asking = true; self.own->is_asking; usleep(ASK_AGAIN_US)) {
        heartbeat();
    }
}

// A run that fails sets no counter, or the search would dwell on a fault that is known.
static void score(const outcome *result, const uint8_t *bytes, size_t size) {
    board *shared = self.desc->shared;
    desk_add_run(self.own, result);
    coverage_mark_edges(shared->edges);
    shared->runs++;
    if (result->findings.count == 0) {
        coverage_count(result, drop_lead);
        comparisons_learn(&self.game, &self.moves);
        leads_offer(&self.best, self.seen.counters, bytes, size,
                    cost_of_moves(&self.moves, &result->figures));
        return;
    }
    shared->failed_runs++;
    uint64_t symptom = symptom_of(result->findings.items);
    if (!mark_set_has(&shared->known, symptom)) {
        ask_about(result->findings.items, symptom);
    }
}

static void play(const uint8_t *bytes, size_t size) {
    run_options options = self.desc->options;
    if (self.desc->shared->is_hasty && options.timeout_us > HASTY_TIMEOUT_US) {
        options.timeout_us = HASTY_TIMEOUT_US;
    }
    self.own->size = size;
    memcpy(self.own->bytes, bytes, size);
    move_list_read(&self.moves, bytes, size);
    bool has_effect = false;
    const performance asked = {
        self.image,     &self.game,      &self.moves,
        coverage_began, coverage_ticked, self.desc->shared->has_input_effect ? NULL : &has_effect};
    outcome result = {0};
    self.own->is_playing = true;
    bool is_valid = perform(&asked, &options, &result, &self.error);
    self.own->is_playing = false;
    if (has_effect) {
        self.desc->shared->has_input_effect = true;
    }
    if (is_valid) {
        score(&result, bytes, size);
    }
    outcome_clear(&result);
}

static bool test(const uint8_t *bytes, size_t size) {
    board *shared = self.desc->shared;
    heartbeat();
    if (shared->runs > 0 && wall_clock_us() >= self.desc->deadline_us) {
        return false;
    }
    size = size < MOST_MOVE_LIST_BYTES ? size : MOST_MOVE_LIST_BYTES;
    // libFuzzer tries no bytes at all before it reads its corpus, and ignores what they do.
    if (size > 0 && !mark_set_has(&shared->barred, digest_bytes(0, bytes, size))) {
        if (shared->runs_begun++ >= self.desc->most_runs) {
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
    const lead *parent = is_taken ? NULL : leads_draw(&self.best, &random);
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

char *searcher_run(const search_desc *desc, size_t place, uint64_t seed) {
    self.desc = desc;
    self.own = &desc->shared->desks[place];
    self.first_seed = (uint32_t)desc->options.seed;
    self.image = coverage_open(desc->game_path, &self.seen, &self.error);
    if (self.image) {
        const game_source source = {self.image, &desc->options, desc->options.seed};
        self.error = repertoire_learn(&source, &desc->limits, &self.game);
    }
    if (!self.error) {
        desc->shared->edge_count = self.seen.edge_count;
        desc->shared->is_adapter = self.game.is_adapter;
        self.best = leads_create(self.seen.count);
        libfuzzer_search(&(libfuzzer_desc){
            desc->corpus, desc->workers > 1, (uint32_t)digest_number(seed, place),
            MOST_MOVE_LIST_BYTES, self.seen.counters, self.seen.count, test, mutate});
    }
    return self.error;
}
