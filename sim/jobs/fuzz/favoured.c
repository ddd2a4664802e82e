// Keeps the cheapest input for each counter, and divides the search's effort among them.
#include "fuzz/favoured.h"

#include <stdlib.h>
#include <string.h>

typedef struct counter_state {
    favoured_entry *best;
    uint32_t visits; // how often a run set the counter, or its entry was sampled
    bool is_listed;
} counter_state;

favoured_corpus favoured_create(size_t counter_count) {
    return (favoured_corpus){must_allocate(counter_count, sizeof(counter_state)),
                             .counter_count = counter_count};
}

void favoured_drop(favoured_corpus *corpus, size_t counter) {
    favoured_entry *held = corpus->by_counter[counter].best;
    corpus->by_counter[counter].best = NULL;
    if (held && --held->references == 0) {
        free(held);
    }
}

// Most counters are zero, so this skips them a word at a time.
static size_t next_set(const uint8_t *counters, size_t count, size_t at) {
    for (uint64_t word; at + sizeof word <= count; at += sizeof word) {
        memcpy(&word, counters + at, sizeof word);
        if (word) {
            break;
        }
    }
    while (at < count && !counters[at]) {
        at++;
    }
    return at;
}

void favoured_offer(favoured_corpus *corpus, const uint8_t *counters, const uint8_t *bytes,
                    size_t size, uint64_t cost) {
    favoured_entry *offered = NULL;
    for (size_t i = 0; (i = next_set(counters, corpus->counter_count, i)) < corpus->counter_count;
         i++) {
        counter_state *state = &corpus->by_counter[i];
        state->visits += state->visits < UINT32_MAX;
        if (state->best && state->best->cost <= cost) {
            continue;
        }
        if (!offered) {
            offered = must_allocate(1, sizeof *offered + size);
            offered->cost = cost;
            offered->size = size;
            memcpy(offered->bytes, bytes, size);
        }
        if (!state->is_listed) {
            state->is_listed = true;
            *ARRAY_PUSH(&corpus->reached) = i;
        }
        favoured_drop(corpus, i);
        state->best = offered;
        offered->references++;
    }
}

// Visits are weighted by their cost, so a new counter gets nearly all of the time until it has had
// about as much as the other rare ones.
static double weight_of(const counter_state *state) {
    double cost = state->best ? (double)state->best->cost : 0;
    double spent = state->visits * cost;
    return state->best ? 1 / (spent * spent * cost) : 0;
}

const favoured_entry *favoured_sample(favoured_corpus *corpus, rtk_random *random) {
    double total = 0;
    for (size_t i = 0; i < corpus->reached.count; i++) {
        total += weight_of(&corpus->by_counter[corpus->reached.items[i]]);
    }
    double left = total * rtk_random_between(random, 0, 1);
    counter_state *chosen = NULL;
    for (size_t i = 0; i < corpus->reached.count && (!chosen || left > 0); i++) {
        counter_state *state = &corpus->by_counter[corpus->reached.items[i]];
        chosen = state->best ? state : chosen;
        left -= weight_of(state);
    }
    if (!chosen) {
        return NULL;
    }
    chosen->visits += chosen->visits < UINT32_MAX;
    chosen->best->tries++;
    return chosen->best;
}
