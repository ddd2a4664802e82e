// Keeps the run queue, the waits and virtual time, and makes the plain schedule's choices.
#include "scheduler/decisions.h"

#include <stddef.h>
#include <string.h>

enum {
    // After about this many points, the thread that has been ready for longest gets its turn.
    FAIR_RUN_LENGTH = 1000,
    CLOCK_RUN_LENGTH = 16,
    PAUSE_POINTS = 2000,
    POINT_NS = 50,
    CLOCK_NS = 1000,
    IDLE_PAUSE_NS = 4 * 1000 * 1000, // threads that only poll use up a pause in a few turns
};

void scheduler_start(scheduler *self, uint64_t seed, scheduled_thread *first) {
    *self = (scheduler){.first = first,
                        .running = first,
                        .seed = seed,
                        .next_deadline_ns = WAIT_FOREVER,
                        .filter = {.before_first_round = true, .round_count = UINT32_MAX}};
    memset(&self->filter.groups, 0xff, sizeof self->filter.groups);
    decisions_choose_strategy(self);
    decisions_seed_thread(self, first, 0);
}

void scheduler_begin_round(scheduler *self, uint32_t round) {
    self->has_round = true;
    self->round = round;
    self->added_count = self->run_length = self->turn_count = 0;
    decisions_choose_strategy(self);
    for (scheduled_thread *each = self->first; each; each = each->next) {
        decisions_seed_thread(self, each, 0);
        each->queued_at = ++self->queue_count;
    }
}

void scheduler_add(scheduler *self, scheduled_thread *added) {
    scheduled_thread **link = &self->first;
    while (*link && (*link)->number < added->number) {
        link = &(*link)->next;
    }
    *added = (scheduled_thread){*link, added->number, .queued_at = ++self->queue_count};
    *link = added;
    self->added_count += !self->is_held;
    decisions_seed_thread(self, added, self->added_count);
}

void scheduler_remove(scheduler *self) {
    scheduled_thread **link = &self->first;
    while (*link != self->running) {
        link = &(*link)->next;
    }
    *link = self->running->next;
}

// ---- Waits

void scheduler_wait(scheduler *self, uintptr_t key, uint32_t mask, uint64_t timeout_ns) {
    scheduled_thread *own = self->running;
    own->is_waiting = true;
    own->key = key;
    own->mask = mask;
    if (__builtin_add_overflow(self->now_ns, timeout_ns, &own->deadline_ns)) {
        own->deadline_ns = WAIT_FOREVER;
    }
    if (own->deadline_ns < self->next_deadline_ns) {
        self->next_deadline_ns = own->deadline_ns;
    }
}

void scheduler_pause(scheduler *self, uint64_t duration_ns) {
    for (scheduled_thread *each = self->first; each; each = each->next) {
        decisions_seed_thread(self, each, UINT32_MAX);
    }
    scheduler_wait(self, 0, 0, duration_ns);
    self->paused = self->running;
    self->pause_points_left = decide_pause_points(self, PAUSE_POINTS);
}

static void end_wait(scheduler *self, scheduled_thread *waiter, wait_result result) {
    waiter->is_waiting = false;
    waiter->result = result;
    waiter->queued_at = ++self->queue_count;
    self->paused = self->paused == waiter ? NULL : self->paused;
}

void scheduler_interrupt(scheduler *self, scheduled_thread *waiter) {
    if (waiter->is_waiting) {
        end_wait(self, waiter, WAIT_INTERRUPTED);
    }
}

uint32_t scheduler_wake(scheduler *self, uintptr_t key, uint32_t mask, uint32_t count) {
    uint32_t woken = 0;
    for (; woken < count; woken++) {
        scheduled_thread *longest = NULL;
        uint32_t waiting = 0;
        for (scheduled_thread *each = self->first; each; each = each->next) {
            if (waits_for(each, key, mask)) {
                waiting++;
                longest = !longest || each->queued_at < longest->queued_at ? each : longest;
            }
        }
        if (!longest) {
            break;
        }
        bool has_choice = waiting > count - woken;
        end_wait(self, has_choice ? decide_woken(self, longest, mask) : longest, WAIT_WOKEN);
    }
    return woken;
}

bool scheduler_has_others(const scheduler *self) {
    for (const scheduled_thread *each = self->first; each; each = each->next) {
        if (each != self->running && (!each->is_waiting || each->deadline_ns != WAIT_FOREVER)) {
            return true;
        }
    }
    return false;
}

// ---- Time

static void end_overdue_waits(scheduler *self) {
    self->next_deadline_ns = WAIT_FOREVER;
    for (scheduled_thread *each = self->first; each; each = each->next) {
        if (each->is_waiting && each->deadline_ns <= self->now_ns) {
            end_wait(self, each, WAIT_TIMED_OUT);
        } else if (each->is_waiting && each->deadline_ns < self->next_deadline_ns) {
            self->next_deadline_ns = each->deadline_ns;
        }
    }
}

// It stops at the next deadline, so that waits end in order.
static void pass_time(scheduler *self, uint64_t duration_ns) {
    if (duration_ns < self->next_deadline_ns - self->now_ns) {
        self->now_ns += duration_ns;
    } else {
        self->now_ns = self->next_deadline_ns;
        end_overdue_waits(self);
    }
}

// What a turn costs when all the threads that are ready have yielded.
static uint64_t idle_ns(const scheduler *self, schedule_reason reason) {
    static const uint64_t costs_ns[] = {
        [SCHEDULE_YIELD] = 5000, [SCHEDULE_SPIN] = 50000, [SCHEDULE_OVERRUN] = 1000000};
    return self->paused && costs_ns[reason] ? IDLE_PAUSE_NS : costs_ns[reason];
}

// ---- Choosing

static scheduled_thread *ready_for_longest(const scheduler *self, bool must_be_busy) {
    scheduled_thread *longest = NULL;
    for (scheduled_thread *each = self->first; each; each = each->next) {
        bool is_ready = must_be_busy ? is_busy(each) : !each->is_waiting;
        if (is_ready && (!longest || each->queued_at < longest->queued_at)) {
            longest = each;
        }
    }
    return longest;
}

// Time moves on by more than a moment only here, where no thread is busy. So no wait runs out
// because the thread that would have ended it wasn't chosen.
static scheduled_thread *next_in_queue(scheduler *self, schedule_reason reason) {
    scheduled_thread *next = ready_for_longest(self, true);
    if (next) {
        return next;
    }
    pass_time(self, idle_ns(self, reason));
    while (!(next = ready_for_longest(self, false)) && self->next_deadline_ns != WAIT_FOREVER) {
        pass_time(self, WAIT_FOREVER);
    }
    return next;
}

static scheduled_thread *choose(scheduler *self, schedule_reason reason) {
    scheduled_thread *own = self->running;
    self->run_length += reason == SCHEDULE_CLOCK ? CLOCK_RUN_LENGTH : 1;
    // The limit varies, or a loop might hold the same lock whenever its turn ended.
    bool has_run_long = self->run_length > FAIR_RUN_LENGTH + self->turn_count % 61;
    if (!has_run_long && reason <= SCHEDULE_CLOCK) {
        return decide_next(self, own);
    }
    own->queued_at = ++self->queue_count;
    own->has_yielded = reason >= SCHEDULE_PREEMPTED;
    own->has_overrun = reason == SCHEDULE_OVERRUN;
    own->is_demoted |= has_run_long || own->has_yielded;
    scheduled_thread *next = next_in_queue(self, reason);
    if (!has_run_long || !next) {
        return next ? decide_next(self, next) : NULL;
    }
    self->run_length = 0;
    self->turn_count++;
    pass_time(self, self->is_held ? FAIR_RUN_LENGTH * POINT_NS : 0);
    return ready_for_longest(self, false);
}

scheduled_thread *scheduler_choose(scheduler *self, schedule_reason reason) {
    if (!self->is_held) {
        pass_time(self, reason == SCHEDULE_CLOCK ? CLOCK_NS : POINT_NS);
    }
    if (self->paused && self->pause_points_left-- == 0) {
        self->running = self->paused;
        end_wait(self, self->paused, WAIT_INTERRUPTED);
        return self->running;
    }
    scheduled_thread *next = choose(self, reason);
    // A thread that never waits would take real time from every pause.
    if (next && next->has_overrun && self->paused) {
        next = self->paused;
        end_wait(self, next, WAIT_INTERRUPTED);
    }
    if (next) {
        next->has_yielded = next->has_overrun = false;
        self->running = next;
    }
    return next;
}
