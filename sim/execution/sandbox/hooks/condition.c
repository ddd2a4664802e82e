// Implements condition variables, semaphores, barriers and one-time initialization on the machine's
// scheduler.
#include "sandbox/hooks/threading.h"

#include <limits.h>
#include <semaphore.h>
#include <string.h>

// ---- Condition variables, which hold only the id of their clock

static int hook_cond_init(pthread_cond_t *condition, const pthread_condattr_t *attributes) {
    memset(condition, 0, sizeof(pthread_cond_t));
    return attributes ? pthread_condattr_getclock(attributes, (clockid_t *)condition) : 0;
}

static int hook_destroy(void) {
    return 0;
}

// A thread that is cancelled here must have the mutex again before it unwinds.
static int condition_wait(sandbox *box, const void *condition, pthread_mutex_t *mutex,
                          wait_limit limit) {
    threads_point(box, SCHEDULE_POINT);
    thread_test_cancel(box);
    int error = mutex_release(box, mutex);
    if (error) {
        return error;
    }
    threads_wake(box, mutex, ANY_WAITER);
    wait_result result = threads_wait(
        box, (thread_wait){"the condition variable", condition, .is_cancellable = true},
        clock_ns_until(box, limit.clock, limit.deadline));
    mutex_lock(box, mutex, NO_LIMIT);
    if (result == WAIT_INTERRUPTED) {
        thread_test_cancel(box);
    }
    return result == WAIT_TIMED_OUT ? ETIMEDOUT : 0;
}

static int hook_cond_wait(const void *condition, pthread_mutex_t *mutex) {
    return condition_wait(SYNCHRONIZING_BOX(), condition, mutex, NO_LIMIT);
}

static int hook_cond_timedwait(const clockid_t *condition, pthread_mutex_t *mutex,
                               const struct timespec *deadline) {
    return condition_wait(SYNCHRONIZING_BOX(), condition, mutex, UNTIL(*condition, deadline));
}

static int hook_cond_clockwait(const void *condition, pthread_mutex_t *mutex, clockid_t clock,
                               const struct timespec *deadline) {
    return condition_wait(SYNCHRONIZING_BOX(), condition, mutex, UNTIL(clock, deadline));
}

static int hook_cnd_timedwait(const void *condition, pthread_mutex_t *mutex,
                              const struct timespec *deadline) {
    return c11_status(
        condition_wait(SYNCHRONIZING_BOX(), condition, mutex, UNTIL(CLOCK_REALTIME, deadline)));
}

static int notify(sandbox *box, const void *object, uint32_t count) {
    threads_wake(box, object, count);
    threads_point(box, SCHEDULE_POINT);
    return 0;
}

static int hook_cond_signal(const void *condition) {
    return notify(SYNCHRONIZING_BOX(), condition, 1);
}

static int hook_cond_broadcast(const void *condition) {
    return notify(SYNCHRONIZING_BOX(), condition, ANY_WAITER);
}

// ---- Semaphores, whose value is their first word, as in the C library

static int semaphore_wait(sandbox *box, unsigned *value, wait_limit limit) {
    threads_point(box, SCHEDULE_POINT);
    if (!limit.only_tries) {
        thread_test_cancel(box);
    }
    while (*value == 0) {
        int error =
            wait_within(box, (thread_wait){"the semaphore", value, .is_cancellable = true}, limit);
        if (error) {
            errno = error == EBUSY ? EAGAIN : error;
            return -1;
        }
    }
    --*value;
    return 0;
}

static int hook_sem_wait(unsigned *value) {
    return semaphore_wait(SYNCHRONIZING_BOX(), value, NO_LIMIT);
}

static int hook_sem_trywait(unsigned *value) {
    return semaphore_wait(SYNCHRONIZING_BOX(), value, ONLY_TRY);
}

static int hook_sem_timedwait(unsigned *value, const struct timespec *deadline) {
    return semaphore_wait(SYNCHRONIZING_BOX(), value, UNTIL(CLOCK_REALTIME, deadline));
}

static int hook_sem_clockwait(unsigned *value, clockid_t clock, const struct timespec *deadline) {
    return semaphore_wait(SYNCHRONIZING_BOX(), value, UNTIL(clock, deadline));
}

static int hook_sem_post(unsigned *value) {
    if (*value == SEM_VALUE_MAX) {
        errno = EOVERFLOW;
        return -1;
    }
    ++*value;
    return hand_over(SYNCHRONIZING_BOX(), value);
}

// ---- Barriers

typedef struct barrier {
    unsigned count, arrived, round;
} barrier;

static int hook_barrier_init(barrier *self, const void *attributes, unsigned count) {
    (void)attributes;
    *self = (barrier){.count = count};
    return count ? 0 : EINVAL;
}

static int hook_barrier_wait(barrier *self) {
    sandbox *box = SYNCHRONIZING_BOX();
    threads_point(box, SCHEDULE_POINT);
    if (++self->arrived < self->count) {
        thread_wait wait = {.what = "the barrier", .object = self};
        unsigned round = self->round;
        while (threads_wait(box, wait, WAIT_FOREVER) == WAIT_INTERRUPTED && self->round == round) {
        }
        return 0;
    }
    self->arrived = 0;
    self->round++;
    notify(box, self, ANY_WAITER);
    return PTHREAD_BARRIER_SERIAL_THREAD;
}

// ---- One-time initialization. The flag holds 0, the initializing thread's number or ONCE_DONE.

enum {
    ONCE_DONE = -1
};

typedef struct running_once {
    struct running_once *outer;
    int *flag;
} running_once;

static void end_once(int state) {
    sandbox *box = calling_box();
    game_thread *own = running_thread(box);
    *own->once->flag = state;
    threads_wake(box, own->once->flag, ANY_WAITER);
    own->once = own->once->outer;
}

static void abandon_once(void) {
    end_once(0);
}

static int hook_once(int *flag, void (*initialize)(void)) {
    if (*flag == ONCE_DONE) {
        return 0;
    }
    sandbox *box = SYNCHRONIZING_BOX();
    threads_point(box, SCHEDULE_POINT);
    while (*flag > 0) {
        threads_wait(box, (thread_wait){"the once flag", flag, .holder = flag}, WAIT_FOREVER);
    }
    if (*flag != ONCE_DONE) {
        running_once self = {running_thread(box)->once, flag};
        running_thread(box)->once = &self;
        *flag = running_thread_number(box);
        context_call_guarded(initialize, abandon_once);
        end_once(ONCE_DONE);
    }
    return 0;
}

const hook condition_hooks[] = {
    HOOK("pthread_cond_init", hook_cond_init),
    HOOK("pthread_cond_destroy", hook_destroy),
    HOOK("pthread_cond_wait", hook_cond_wait),
    HOOK("pthread_cond_timedwait", hook_cond_timedwait),
    HOOK("pthread_cond_clockwait", hook_cond_clockwait),
    HOOK("pthread_cond_signal", hook_cond_signal),
    HOOK("pthread_cond_broadcast", hook_cond_broadcast),
    HOOK("cnd_wait", hook_cond_wait),
    HOOK("cnd_timedwait", hook_cnd_timedwait),
    HOOK("cnd_signal", hook_cond_signal),
    HOOK("cnd_broadcast", hook_cond_broadcast),
    HOOK("sem_wait", hook_sem_wait),
    HOOK("sem_trywait", hook_sem_trywait),
    HOOK("sem_timedwait", hook_sem_timedwait),
    HOOK("sem_clockwait", hook_sem_clockwait),
    HOOK("sem_post", hook_sem_post),
    HOOK("pthread_barrier_init", hook_barrier_init),
    HOOK("pthread_barrier_destroy", hook_destroy),
    HOOK("pthread_barrier_wait", hook_barrier_wait),
    HOOK("pthread_once", hook_once),
    HOOK("call_once", hook_once),
    {0},
};
