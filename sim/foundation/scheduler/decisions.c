// Departs from the plain schedule, by a strategy that changes with each round.
//
// Some rounds pick threads at random, more or less often. The others give each thread a priority,
// and now and then take it away, as in PCT (Burckhardt and others, 2010). That finds the races in
// which one thread has to get far ahead of another.
#include "scheduler/decisions.h"

#include <stddef.h>

enum {
    DEMOTION_ODDS = 16,
    // Preemption is slow, so few rounds have any.
    PREEMPTING_ROUND_ODDS = 8,
    PREEMPTED_THREAD_ODDS = 2,
    PREEMPTIONS_IN_A_ROUND = 6,
    SHORT_PAUSE_POINTS = 16,
    MOST_PROCESSORS = 8,
};

// SplitMix64's output for the state `left`, after `right` more steps.
static uint64_t mix(uint64_t left, uint64_t right) {
    uint64_t bits = left + (right + 1) * 0x9e3779b97f4a7c15u;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return bits ^ (bits >> 31);
}

unsigned scheduler_processor_count(uint64_t seed) {
    return 2 + (unsigned)(seed % (MOST_PROCESSORS - 1));
}

uint64_t scheduler_seed_with_same_processors(uint64_t seed) {
    return seed % (MOST_PROCESSORS - 1) + (MOST_PROCESSORS - 1);
}

void decisions_choose_strategy(scheduler *self) {
    static const unsigned switch_odds[] = {0, 0, 0, 1, 1, 4, 16, 64};
    uint64_t bits = self->round_seed = mix(self->seed, self->round + (uint64_t)self->has_round);
    self->switch_odds = switch_odds[bits % 8];
    self->preemption_odds = 1u << (bits >> 8) % 6;
    self->preemptions_left = (bits >> 32) % PREEMPTING_ROUND_ODDS ? 0 : PREEMPTIONS_IN_A_ROUND;
}

void decisions_seed_thread(const scheduler *self, scheduled_thread *thread, uint32_t order) {
    thread->random = mix(self->round_seed, (uint64_t)order << 32 | thread->number);
    thread->is_demoted = false;
    thread->may_be_preempted = thread->random % PREEMPTED_THREAD_ODDS == 0;
}

static bool is_varied(const scheduler *self) {
    return self->seed != 0 && !self->is_held;
}

static uint64_t sample(scheduler *self) {
    return mix(self->running->random++, 0);
}

// Whether the filter lets this decision depart from the plain schedule. If so, it is counted.
static bool take(scheduler *self, uint64_t bits) {
    const decision_filter *filter = &self->filter;
    unsigned group = (unsigned)(bits >> 56);
    bool is_in_time = self->has_round ? self->round - filter->first_round < filter->round_count
                                      : filter->before_first_round;
    if (!is_in_time || !decision_groups_has(&filter->groups, group)) {
        return false;
    }
    self->tally.count++;
    decision_groups_add(&self->tally.groups, group);
    return true;
}

// A rank doesn't depend on the order of a queue, which earlier rounds have shaped.
static uint64_t rank(const scheduled_thread *thread, uint64_t bits) {
    return mix(bits, thread->number);
}

scheduled_thread *decide_next(scheduler *self, scheduled_thread *plain) {
    if (!is_varied(self)) {
        return plain;
    }
    uint64_t bits = sample(self);
    bool has_priorities = self->switch_odds == 0;
    if (has_priorities) {
        self->running->is_demoted |= bits % DEMOTION_ODDS == 0;
    } else if (plain == self->running && bits % self->switch_odds != 0) {
        return plain;
    }
    uint64_t ranking = has_priorities ? ~self->round_seed : bits;
    scheduled_thread *best = NULL;
    for (scheduled_thread *each = self->first; each; each = each->next) {
        if (is_busy(each) && !(has_priorities && each->is_demoted) &&
            (!best || rank(each, ranking) > rank(best, ranking))) {
            best = each;
        }
    }
    return best && best != plain && take(self, bits) ? best : plain;
}

scheduled_thread *decide_woken(scheduler *self, scheduled_thread *plain, uint32_t mask) {
    if (!is_varied(self)) {
        return plain;
    }
    uint64_t bits = sample(self);
    scheduled_thread *best = plain;
    for (scheduled_thread *each = self->first; each; each = each->next) {
        if (waits_for(each, plain->key, mask) && rank(each, bits) > rank(best, bits)) {
            best = each;
        }
    }
    return best != plain && take(self, bits) ? best : plain;
}

// Work in the background sometimes isn't finished, or even begun, when the pause ends.
unsigned decide_pause_points(scheduler *self, unsigned plain) {
    if (!is_varied(self)) {
        return plain;
    }
    uint64_t bits = sample(self);
    if (bits % 8 > 2 || !take(self, bits)) {
        return plain;
    }
    return bits % 8 ? 0 : (unsigned)(bits >> 8) % SHORT_PAUSE_POINTS;
}

uint64_t scheduler_plan_preemption(scheduler *self) {
    if (!self->preemptions_left || !self->running->may_be_preempted || !is_varied(self)) {
        return 0;
    }
    uint64_t bits = sample(self);
    bool has_rival = false;
    for (const scheduled_thread *each = self->first; each; each = each->next) {
        has_rival |= each != self->running && !each->is_waiting;
    }
    if (!has_rival || bits % self->preemption_odds != 0) {
        return 0;
    }
    self->preemptions_left--; // also if it is filtered out, so that no other takes its place
    self->running->may_be_preempted = false;
    return take(self, bits) ? bits | 1 : 0;
}
