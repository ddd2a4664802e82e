// Implements mutexes, read-write locks and spin locks on the machine's scheduler.
//
// They use the C library's own fields, so its initializers and its functions that set up and
// destroy a lock still apply. A lock that nobody holds has nothing in it but its kind.
#include "sandbox/hooks/threading.h"

enum {
    KIND_BITS = 3
};

int mutex_lock(sandbox *box, pthread_mutex_t *mutex, wait_limit limit) {
    struct __pthread_mutex_s *state = &mutex->__data;
    int kind = state->__kind & KIND_BITS, own = running_thread_number(box);
    if (state->__owner == own && kind == PTHREAD_MUTEX_RECURSIVE) {
        state->__count++;
        return 0;
    }
    if (state->__owner == own && kind == PTHREAD_MUTEX_ERRORCHECK && !limit.only_tries) {
        return EDEADLK;
    }
    threads_point(box, SCHEDULE_POINT);
    while (state->__lock) {
        int error =
            wait_within(box, (thread_wait){"the mutex", mutex, .holder = &state->__owner}, limit);
        if (error) {
            return error;
        }
    }
    state->__lock = 1;
    state->__count = 1;
    state->__owner = own;
    return 0;
}

int mutex_release(const sandbox *box, pthread_mutex_t *mutex) {
    struct __pthread_mutex_s *state = &mutex->__data;
    int kind = state->__kind & KIND_BITS;
    bool is_checked = kind == PTHREAD_MUTEX_RECURSIVE || kind == PTHREAD_MUTEX_ERRORCHECK;
    if (is_checked && state->__owner != running_thread_number(box)) {
        return EPERM;
    }
    state->__count = is_checked ? state->__count - 1 : 0;
    if (state->__count == 0) {
        state->__lock = state->__owner = 0;
    }
    return 0;
}

static int hook_mutex_lock(pthread_mutex_t *mutex) {
    return mutex_lock(SYNCHRONIZING_BOX(), mutex, NO_LIMIT);
}

static int hook_mutex_trylock(pthread_mutex_t *mutex) {
    return mutex_lock(SYNCHRONIZING_BOX(), mutex, ONLY_TRY);
}

static int hook_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline) {
    return mutex_lock(SYNCHRONIZING_BOX(), mutex, UNTIL(CLOCK_REALTIME, deadline));
}

static int hook_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                const struct timespec *deadline) {
    return mutex_lock(SYNCHRONIZING_BOX(), mutex, UNTIL(clock, deadline));
}

static int hook_mutex_unlock(pthread_mutex_t *mutex) {
    sandbox *box = SYNCHRONIZING_BOX();
    int error = mutex_release(box, mutex);
    return error || mutex->__data.__lock ? error : hand_over(box, mutex);
}

static int hook_mtx_lock(pthread_mutex_t *mutex) {
    return c11_status(mutex_lock(SYNCHRONIZING_BOX(), mutex, NO_LIMIT));
}

static int hook_mtx_trylock(pthread_mutex_t *mutex) {
    return c11_status(mutex_lock(SYNCHRONIZING_BOX(), mutex, ONLY_TRY));
}

static int hook_mtx_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline) {
    return c11_status(mutex_lock(SYNCHRONIZING_BOX(), mutex, UNTIL(CLOCK_REALTIME, deadline)));
}

static int hook_mtx_unlock(pthread_mutex_t *mutex) {
    SYNCHRONIZING_BOX();
    return c11_status(hook_mutex_unlock(mutex));
}

// ---- Read-write locks

static int rwlock_lock(sandbox *box, pthread_rwlock_t *lock, bool writes, wait_limit limit) {
    struct __pthread_rwlock_arch_t *state = &lock->__data;
    if (state->__cur_writer == running_thread_number(box) && !limit.only_tries) {
        return EDEADLK;
    }
    threads_point(box, SCHEDULE_POINT);
    while (state->__cur_writer || (writes && state->__readers)) {
        thread_wait wait = {"the read-write lock", lock, .holder = &state->__cur_writer};
        int error = wait_within(box, wait, limit);
        if (error) {
            return error;
        }
    }
    state->__cur_writer = writes ? running_thread_number(box) : 0;
    state->__readers += !writes;
    return 0;
}

#define RWLOCK_HOOKS(name, writes)                                                                 \
    static int hook_##name(pthread_rwlock_t *lock) {                                               \
        return rwlock_lock(SYNCHRONIZING_BOX(), lock, writes, NO_LIMIT);                           \
    }                                                                                              \
    static int hook_try##name(pthread_rwlock_t *lock) {                                            \
        return rwlock_lock(SYNCHRONIZING_BOX(), lock, writes, ONLY_TRY);                           \
    }                                                                                              \
    static int hook_timed##name(pthread_rwlock_t *lock, const struct timespec *deadline) {         \
        return rwlock_lock(SYNCHRONIZING_BOX(), lock, writes, UNTIL(CLOCK_REALTIME, deadline));    \
    }                                                                                              \
    static int hook_clock##name(pthread_rwlock_t *lock, clockid_t clock,                           \
                                const struct timespec *deadline) {                                 \
        return rwlock_lock(SYNCHRONIZING_BOX(), lock, writes, UNTIL(clock, deadline));             \
    }

RWLOCK_HOOKS(rdlock, false)
RWLOCK_HOOKS(wrlock, true)

static int hook_rwlock_unlock(pthread_rwlock_t *lock) {
    lock->__data.__cur_writer = 0;
    lock->__data.__readers -= lock->__data.__readers > 0;
    return hand_over(SYNCHRONIZING_BOX(), lock);
}

// ---- Spin locks, which hold their owner's number

static int hook_spin_init(int *lock) {
    *lock = 0;
    return 0;
}

static int spin_lock(sandbox *box, int *lock, wait_limit limit) {
    threads_point(box, SCHEDULE_POINT);
    while (*lock) {
        int error = wait_within(box, (thread_wait){"the spin lock", lock, .holder = lock}, limit);
        if (error) {
            return error;
        }
    }
    *lock = running_thread_number(box);
    return 0;
}

static int hook_spin_lock(int *lock) {
    return spin_lock(SYNCHRONIZING_BOX(), lock, NO_LIMIT);
}

static int hook_spin_trylock(int *lock) {
    return spin_lock(SYNCHRONIZING_BOX(), lock, ONLY_TRY);
}

static int hook_spin_unlock(int *lock) {
    *lock = 0;
    return hand_over(SYNCHRONIZING_BOX(), lock);
}

const hook mutex_hooks[] = {
    HOOK("pthread_mutex_lock", hook_mutex_lock),
    HOOK("pthread_mutex_trylock", hook_mutex_trylock),
    HOOK("pthread_mutex_timedlock", hook_mutex_timedlock),
    HOOK("pthread_mutex_clocklock", hook_mutex_clocklock),
    HOOK("pthread_mutex_unlock", hook_mutex_unlock),
    HOOK("mtx_lock", hook_mtx_lock),
    HOOK("mtx_trylock", hook_mtx_trylock),
    HOOK("mtx_timedlock", hook_mtx_timedlock),
    HOOK("mtx_unlock", hook_mtx_unlock),
    HOOK("pthread_rwlock_rdlock", hook_rdlock),
    HOOK("pthread_rwlock_tryrdlock", hook_tryrdlock),
    HOOK("pthread_rwlock_timedrdlock", hook_timedrdlock),
    HOOK("pthread_rwlock_clockrdlock", hook_clockrdlock),
    HOOK("pthread_rwlock_wrlock", hook_wrlock),
    HOOK("pthread_rwlock_trywrlock", hook_trywrlock),
    HOOK("pthread_rwlock_timedwrlock", hook_timedwrlock),
    HOOK("pthread_rwlock_clockwrlock", hook_clockwrlock),
    HOOK("pthread_rwlock_unlock", hook_rwlock_unlock),
    HOOK("pthread_spin_init", hook_spin_init),
    HOOK("pthread_spin_lock", hook_spin_lock),
    HOOK("pthread_spin_trylock", hook_spin_trylock),
    HOOK("pthread_spin_unlock", hook_spin_unlock),
    {0},
};
