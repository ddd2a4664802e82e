// The state of a machine's threads. It lies in the machine's slot, so its addresses repeat.
#ifndef RETICK_SANDBOX_MACHINE_THREAD_TABLE_H
#define RETICK_SANDBOX_MACHINE_THREAD_TABLE_H

#include "sandbox/machine/machine.h"
#include "sandbox/memory/context.h"
#include "scheduler/scheduler.h"

#include <pthread.h>
#include <unwind.h>

enum {
    MAX_THREADS = 512,
    MAX_THREAD_KEYS = 256,
    MAX_THREAD_FIXUPS = 4096,
    MAX_SPIN_LOOPS = 16,
    WRITABLE_CODE_PAGES = 64,
    MAIN_THREAD = 1, // the number of the thread that makes the machine's calls
};

// What a thread waits for.
typedef struct thread_wait {
    const char *what; // such as "the mutex"
    const void *object;
    const int *holder; // the number of the thread that has it, if that is kept
    uint32_t mask;     // 0 for any wake
    bool is_cancellable;
} thread_wait;

typedef struct game_thread {
    scheduled_thread scheduled;
    bool is_in_use, has_ended, is_detached;
    bool is_cancelled, ignores_cancel, cancels_at_once, is_exiting;
    void *(*function)(void *);
    void *argument, *result;

    suspended_frame *frame;
    uintptr_t stack_low, stack_high, stack_top; // its thread-locals lie above the top
    uintptr_t tls_shift;
    uintptr_t caller; // where the game carries on after its latest call to synchronize
    thread_wait wait;

    struct running_once *once;
    struct thread_destructor *destructors;
    __pthread_unwind_buf_t *cleanup;
    struct _Unwind_Exception exception;
    char name[16];
    void *values[MAX_THREAD_KEYS];
} game_thread;

typedef struct breakpoint {
    uintptr_t address; // 0 if it isn't set
    uint8_t original;
} breakpoint;

// A loop in which a thread was found spinning.
typedef struct spin_loop {
    breakpoint head;
    bool counts; // it changes something as it spins
    unsigned misses, yields;
    uint64_t last_state, last_epoch; // when the head was last reached
} spin_loop;

// The way to the instruction at which the running thread will be preempted.
typedef struct preemption_plan {
    breakpoint next; // where single-stepping carries on
    uint64_t random;
    unsigned steps, stores, call_skips;
    uintptr_t previous;
} preemption_plan;

typedef struct machine_threads {
    scheduler scheduler;
    uint64_t epoch;       // counts the scheduling points
    uint64_t plain_epoch; // the last before a decision departed from the plain schedule
    uint64_t observed_epoch;
    void (*observe)(void *context); // is called once, at that epoch
    void *observer_context;
    bool is_observed;
    const void *processors_asked_at;
    preemption_plan plan;
    uint64_t lost_updates;
    uintptr_t next_stack;
    uint32_t count, key_count, fixup_count;
    uint64_t fixups_generation; // one more than the image's, when they were listed

    spin_loop loops[MAX_SPIN_LOOPS];
    uintptr_t writable_pages[WRITABLE_CODE_PAGES];
    game_thread all[MAX_THREADS]; // each at its number less 1
    struct {
        bool is_in_use;
        void (*destructor)(void *);
    } keys[MAX_THREAD_KEYS];
    uintptr_t *fixups[MAX_THREAD_FIXUPS]; // the words that hold a distance from the thread pointer
} machine_threads;

static inline game_thread *running_thread(const sandbox *box) {
    return (game_thread *)box->threads->scheduler.running;
}

static inline game_thread *main_thread(const sandbox *box) {
    return &box->threads->all[0];
}

static inline int running_thread_number(const sandbox *box) {
    return (int)box->threads->scheduler.running->number;
}

// The bounds of the running thread's stack.
static inline void threads_stack_bounds(const sandbox *box, uintptr_t *low, uintptr_t *high) {
    *low = running_thread(box)->stack_low;
    *high = running_thread(box)->stack_high;
}

// Sets the registers that a suspended thread keeps.
static inline void thread_read_registers(const suspended_frame *frame, greg_t *registers) {
    static const int order[] = {REG_R15, REG_R14, REG_R13, REG_R12,
                                REG_RBX, REG_RBP, REG_RIP, REG_RSP};
    const uintptr_t values[] = {frame->r15, frame->r14, frame->r13, frame->r12,
                                frame->rbx, frame->rbp, frame->rip, (uintptr_t)(frame + 1)};
    for (size_t i = 0; i < sizeof order / sizeof *order; i++) {
        registers[order[i]] = (greg_t)values[i];
    }
}

// NULL is allowed.
static inline bool call_is_overdue(const call *running) {
    return running && running->box->timeout_ns && running->spent_ns >= running->box->timeout_ns &&
           !call_is_harness_work(running);
}

static inline bool is_in_own_image(const sandbox *box, uintptr_t address) {
    return address - box->slot_start < STACK_GUARD_AT;
}

#endif
