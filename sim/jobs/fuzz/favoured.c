// Keeps the cheapest way to each counter, and shares the search's effort among them.
#include "fuzz/favoured.h"

#include <stdlib.h>
#include <string.h>

typedef struct goal {
    favoured_entry *best;
    uint32_t visits; // runs that set its counter, and draws for it
    bool is_listed;
} goal;

favoured_corpus favoured_create(size_t counter_count) {
    return (favoured_corpus){must_allocate(counter_count, sizeof(goal)),
                             .goal_count = counter_count};
}

void favoured_drop(favoured_corpus *all, size_t counter) {
    favoured_entry *held = all->goals[counter].best;
    all->goals[counter].best = NULL;
    if (held && --held->holders == 0) {
        free(held);
    }
}

void favoured_clear(favoured_corpus *all) {
    for (size_t i = 0; i < all->reached.count; i++) {
        favoured_drop(all, all->reached.items[i]);
    }
    free(all->reached.items);
    free(all->goals);
    *all = (favoured_corpus){0};
}

// Most are zero, and this skips them a word at a time.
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

void favoured_offer(favoured_corpus *all, const uint8_t *counters, const uint8_t *bytes,
                    size_t size, uint64_t cost) {
    favoured_entry *offered = NULL;
    for (size_t i = 0; (i = next_set(counters, all->goal_count, i)) < all->goal_count; i++) {
        goal *aim = &all->goals[i];
        aim->visits += aim->visits < UINT32_MAX;
        if (aim->best && aim->best->cost <= cost) {
            continue;
        }
        if (!offered) {
            offered = must_allocate(1, sizeof *offered + size);
            offered->cost = cost;
            offered->size = size;
            memcpy(offered->bytes, bytes, size);
        }
        if (!aim->is_listed) {
            aim->is_listed = true;
            *ARRAY_PUSH(&all->reached) = i;
        }
        favoured_drop(all, i);
        aim->best = offered;
        offered->holders++;
    }
}

// Visits count by the time that they take, so a new goal gets nearly all of it until it has had
// about as much as the other rare ones.
static double weight_of(const goal *aim) {
    double cost = aim->best ? (double)aim->best->cost : 0;
    double spent = aim->visits * cost;
    return aim->best ? 1 / (spent * spent * cost) : 0;
}

const favoured_entry *favoured_sample(favoured_corpus *all, rtk_random *random) {
    double total = 0;
    for (size_t i = 0; i < all->reached.count; i++) {
        total += weight_of(&all->goals[all->reached.items[i]]);
    }
    double left = total * rtk_random_between(random, 0, 1);
    goal *chosen = NULL;
    for (size_t i = 0; i < all->reached.count && (!chosen || left > 0); i++) {
        goal *aim = &all->goals[all->reached.items[i]];
        chosen = aim->best ? aim : chosen;
        left -= weight_of(aim);
    }
    if (!chosen) {
        return NULL;
    }
    chosen->visits += chosen->visits < UINT32_MAX;
    chosen->best->tries++;
    return chosen->best;
}
