// What the hooks of threads, locks and waits share.
#ifndef RETICK_SANDBOX_HOOKS_THREADING_H
#define RETICK_SANDBOX_HOOKS_THREADING_H

#include "sandbox/hooks/hooks.h"
#include "sandbox/machine/clock.h"
#include "sandbox/machine/thread_exit.h"

#include <errno.h>
#include <threads.h>

static inline sandbox *note_caller(const void *caller) {
    sandbox *box = calling_box();
    if (box->has_threads && is_in_own_image(box, (uintptr_t)caller)) {
        running_thread(box)->caller = (uintptr_t)caller;
    }
    return box;
}

// Yields the machine, for a hook that may switch threads.
#define SYNCHRONIZING_BOX() note_caller(__builtin_return_address(0))

// How long a call may wait.
typedef struct wait_limit {
    bool only_tries;
    clockid_t clock;
    const struct timespec *deadline; // NULL: for ever
} wait_limit;

#define NO_LIMIT ((wait_limit){0})
#define ONLY_TRY ((wait_limit){.only_tries = true})
#define UNTIL(clock_id, time) ((wait_limit){.clock = (clock_id), .deadline = (time)})

// Returns 0 if the caller should look again, and otherwise EBUSY or ETIMEDOUT.
static inline int wait_within(sandbox *box, thread_wait wait, wait_limit limit) {
    if (limit.only_tries) {
        threads_point(box, SCHEDULE_YIELD);
        return EBUSY;
    }
    uint64_t timeout_ns = clock_ns_until(box, limit.clock, limit.deadline);
    wait_result result = wait.is_cancellable ? thread_wait_or_cancel(box, wait, timeout_ns)
                                             : threads_wait(box, wait, timeout_ns);
    return result == WAIT_TIMED_OUT ? ETIMEDOUT : 0;
}

// Lets all that wait for the object compete for it.
static inline int hand_over(sandbox *box, const void *object) {
    threads_point(box, threads_wake(box, object, ANY_WAITER) ? SCHEDULE_HANDOVER : SCHEDULE_POINT);
    return 0;
}

// The result that a function of <threads.h> gives for an errno.
static inline int c11_status(int error) {
    return error == 0           ? thrd_success
           : error == EBUSY     ? thrd_busy
           : error == ETIMEDOUT ? thrd_timedout
                                : thrd_error;
}

// mutex.c
int mutex_lock(sandbox *box, pthread_mutex_t *mutex, wait_limit limit);
// Wakes no thread.
int mutex_release(const sandbox *box, pthread_mutex_t *mutex);

// pthread.c: NULL if no thread has this id.
game_thread *thread_with_id(const sandbox *box, pthread_t id);

// processors.c: like the system call, it returns the bytes that it wrote, or an errno below zero.
long processors_get_affinity(const void *caller, size_t size, void *set);

// descriptors.c: like read and write, but other threads run while they wait.
ssize_t descriptor_read(int file, void *bytes, size_t size);
ssize_t descriptor_write(int file, const void *bytes, size_t size);
// Call after closing one, for which a thread at the other end may wait.
void descriptor_notify(void);

#endif
