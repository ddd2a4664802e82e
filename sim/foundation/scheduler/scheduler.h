// Decides which of a program's threads runs next, from a seed, and keeps their waits in virtual
// time. It allocates nothing, and the caller does the switching.
//
// The plain schedule lets a thread run until it waits, and then runs the one that has been ready
// for longest. A seed other than 0 makes decisions that depart from it. Each depends only on the
// seed, the round, the thread and how many decisions that thread has met in the round. So a round
// that is run again gets the same schedule, and a search can leave out some decisions and keep
// the others.
#ifndef RETICK_SCHEDULER_SCHEDULER_H
#define RETICK_SCHEDULER_SCHEDULER_H

#include <stdbool.h>
#include <stdint.h>

#define WAIT_FOREVER UINT64_MAX
#define ANY_WAITER UINT32_MAX // as a mask, or as a count

enum {
    DECISION_GROUPS = 256
};

// Each decision belongs to one group, by its hash.
typedef struct decision_groups {
    uint64_t bits[DECISION_GROUPS / 64];
} decision_groups;

static inline bool decision_groups_has(const decision_groups *set, unsigned group) {
    return set->bits[group / 64] >> group % 64 & 1;
}

static inline void decision_groups_add(decision_groups *set, unsigned group) {
    set->bits[group / 64] |= UINT64_C(1) << group % 64;
}

// The decisions that may depart from the plain schedule.
typedef struct decision_filter {
    bool before_first_round;
    uint32_t first_round, round_count;
    decision_groups groups;
} decision_filter;

// The decisions that did.
typedef struct decision_tally {
    uint64_t count;
    decision_groups groups;
} decision_tally;

// Why the running thread asks who is next.
typedef enum schedule_reason {
    SCHEDULE_POINT,     // it is about to synchronize, or just has
    SCHEDULE_CLOCK,     // it reads a clock, perhaps in a loop
    SCHEDULE_HANDOVER,  // it has released something that another thread waits for
    SCHEDULE_WAIT,      // it has begun to wait, or has been removed
    SCHEDULE_PREEMPTED, // as scheduler_plan_preemption asked
    SCHEDULE_YIELD,
    SCHEDULE_SPIN,
    SCHEDULE_OVERRUN, // it computes on and on, and was interrupted
} schedule_reason;

typedef enum wait_result {
    WAIT_WOKEN,
    WAIT_TIMED_OUT,
    WAIT_INTERRUPTED,
} wait_result;

typedef struct scheduled_thread {
    struct scheduled_thread *next;
    uint32_t number; // the caller sets this, to one that no other live thread has
    bool is_waiting;
    bool has_yielded, has_overrun; // until it runs again
    bool is_demoted;               // it has lost its priority for this round
    bool may_be_preempted;         // once in this round
    wait_result result;            // of its latest wait
    uintptr_t key;
    uint32_t mask;
    uint64_t deadline_ns, queued_at;
    uint64_t random;
} scheduled_thread;

typedef struct scheduler {
    scheduled_thread *first, *running;
    uint64_t seed;
    uint64_t now_ns, next_deadline_ns; // no wait ends before the latter
    uint64_t queue_count;
    unsigned run_length; // since the thread that was ready for longest last got its turn
    unsigned turn_count; // how often that has happened in this round

    bool is_held; // the caller sets this to get the plain schedule, and to use up no decisions
    bool has_round;
    uint32_t round, added_count;
    uint64_t round_seed;
    unsigned switch_odds; // one decision in so many picks a thread at random; 0 for priorities
    unsigned preemption_odds, preemptions_left;

    scheduled_thread *paused;
    unsigned pause_points_left;

    decision_filter filter;
    decision_tally tally;
} scheduler;

// `first` is the running thread.
void scheduler_start(scheduler *self, uint64_t seed, scheduled_thread *first);
// Chooses a new strategy. A round is any stretch of the program that has a number, such as a tick.
void scheduler_begin_round(scheduler *self, uint32_t round);
void scheduler_add(scheduler *self, scheduled_thread *added);

// Call scheduler_choose after each of these three, which act on the running thread.
void scheduler_remove(scheduler *self);
// It waits for a wake with this key and one of the mask's bits. No wake has the key 0.
void scheduler_wait(scheduler *self, uintptr_t key, uint32_t mask, uint64_t timeout_ns);
// It gives the others this much time to work in the background, or less if they never wait. Begin
// the round again afterwards, so that its decisions don't depend on how much work that was.
void scheduler_pause(scheduler *self, uint64_t duration_ns);

// Sets `running` to the next thread, which may be the same, and returns it. Time passes by a few
// nanoseconds, or by more if no thread has work to do. NULL if all threads wait for ever.
scheduled_thread *scheduler_choose(scheduler *self, schedule_reason reason);
// Wakes up to `count` threads, and returns how many.
uint32_t scheduler_wake(scheduler *self, uintptr_t key, uint32_t mask, uint32_t count);
// Ends the thread's wait, if it is in one.
void scheduler_interrupt(scheduler *self, scheduled_thread *waiter);
// Whether a thread besides the running one is ready, or will be once time has passed.
bool scheduler_has_others(const scheduler *self);
// Now and then, returns a seed from which to choose an instruction, before the running thread's
// next wait, at which to preempt it. Otherwise 0.
uint64_t scheduler_plan_preemption(scheduler *self);

// How many processors a program with this seed should see.
unsigned scheduler_processor_count(uint64_t seed);
// Another seed, which gives the same number.
uint64_t scheduler_seed_with_same_processors(uint64_t seed);

#endif
