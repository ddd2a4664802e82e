// The scheduler's seeded decisions.
#ifndef RETICK_SCHEDULER_DECISIONS_H
#define RETICK_SCHEDULER_DECISIONS_H

#include "scheduler/scheduler.h"

void decisions_choose_strategy(scheduler *self);
// `order` tells apart the threads that have had the same number in this round.
void decisions_seed_thread(const scheduler *self, scheduled_thread *thread, uint32_t order);

// Each of these takes the plain schedule's choice, and returns that or another.
scheduled_thread *decide_next(scheduler *self, scheduled_thread *plain);
scheduled_thread *decide_woken(scheduler *self, scheduled_thread *plain, uint32_t mask);
unsigned decide_pause_points(scheduler *self, unsigned plain);

static inline bool is_busy(const scheduled_thread *thread) {
    return !thread->is_waiting && !thread->has_yielded;
}

static inline bool waits_for(const scheduled_thread *thread, uintptr_t key, uint32_t mask) {
    return thread->is_waiting && thread->key == key && thread->mask & mask;
}

#endif
