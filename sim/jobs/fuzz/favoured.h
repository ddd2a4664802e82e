// The favoured corpus: for each coverage counter, the cheapest list of moves that sets it.
//
// libFuzzer spreads its effort almost evenly over a corpus, which suits a million runs a minute.
// With only a few thousand, most of them must go to coverage that has just been reached.
#ifndef RETICK_FUZZ_FAVOURED_H
#define RETICK_FUZZ_FAVOURED_H

#include "base/memory.h"

#include <retick/math.h>

typedef struct favoured_entry {
    size_t references; // the number of counters for which it is the favourite
    uint64_t cost;
    uint32_t tries; // how often it has been sampled
    size_t size;
    uint8_t bytes[];
} favoured_entry;

typedef struct favoured_corpus {
    struct counter_state *by_counter; // one for each counter
    size_t counter_count;
    ARRAY_OF(size_t) reached; // the counters that have, or had, an entry
} favoured_corpus;

// It is never freed, as it lasts as long as its worker process.
favoured_corpus favoured_create(size_t counter_count);

// Offers the input of a run that passed.
void favoured_offer(favoured_corpus *corpus, const uint8_t *counters, const uint8_t *bytes,
                    size_t size, uint64_t cost);
void favoured_drop(favoured_corpus *corpus, size_t counter);
// Prefers cheap entries for counters that few runs have set. The entry is valid until the next
// offer or drop. NULL if there is none.
const favoured_entry *favoured_sample(favoured_corpus *corpus, rtk_random *random);

#endif
