// For each counter, the cheapest list of moves that sets it.
//
// libFuzzer spreads its effort almost evenly over a corpus, which suits a million runs a minute.
// With some thousands, most must go to what has only just been reached.
#ifndef RETICK_FUZZ_FAVOURED_H
#define RETICK_FUZZ_FAVOURED_H

#include "base/memory.h"

#include <retick/math.h>

typedef struct favoured_entry {
    size_t holders; // the counters whose lead it is
    uint64_t cost;
    uint32_t tries; // how often it was drawn
    size_t size;
    uint8_t bytes[];
} favoured_entry;

typedef struct favoured_corpus {
    struct goal *goals; // one for each counter
    size_t goal_count;
    ARRAY_OF(size_t) reached; // those that have, or had, a lead
} favoured_corpus;

favoured_corpus favoured_create(size_t counter_count);
void favoured_clear(favoured_corpus *all);

// Takes note of a run that passed.
void favoured_offer(favoured_corpus *all, const uint8_t *counters, const uint8_t *bytes,
                    size_t size, uint64_t cost);
void favoured_drop(favoured_corpus *all, size_t counter);
// Favours cheap leads to counters that few runs have set. It is good until the next offer or drop,
// and NULL if there is none.
const favoured_entry *favoured_sample(favoured_corpus *all, rtk_random *random);

#endif
