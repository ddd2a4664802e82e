// Starts, joins and cancels a game's threads, and keeps their keys.
//
// A thread's id is made from its number. The C library can't use such an id, so every function that
// takes one has a hook.
#include "sandbox/hooks/threading.h"
#include "sandbox/machine/thread_start.h"

#include <stdio.h>
#include <string.h>

// Some libraries take an id for an aligned address, and use its low bits for flags.
#define ID_STEP 4096

static pthread_t id_of(const game_thread *thread) {
    return (pthread_t)thread->scheduled.number * ID_STEP;
}

game_thread *thread_with_id(const sandbox *box, pthread_t id) {
    pthread_t index = id / ID_STEP - 1;
    bool exists = index < box->threads->count && box->threads->all[index].is_in_use;
    return exists ? &box->threads->all[index] : NULL;
}

static pthread_t hook_self(void) {
    return id_of(running_thread(calling_box()));
}

// The C library's default follows the host's limit, so it counts as no wish at all.
static size_t wanted_stack_bytes(const pthread_attr_t *attributes) {
    pthread_attr_t usual;
    size_t size = 0, usual_size = 0;
    pthread_attr_init(&usual);
    pthread_attr_getstacksize(&usual, &usual_size);
    pthread_attr_destroy(&usual);
    pthread_attr_getstacksize(attributes, &size);
    return size == usual_size ? 0 : size;
}

static int hook_create(pthread_t *id, const pthread_attr_t *attributes, void *(*function)(void *),
                       void *argument) {
    sandbox *box = calling_box();
    int state = PTHREAD_CREATE_JOINABLE;
    if (attributes) {
        pthread_attr_getdetachstate(attributes, &state);
    }
    game_thread *thread =
        thread_start(box, attributes ? wanted_stack_bytes(attributes) : 0, function, argument);
    thread->is_detached = state == PTHREAD_CREATE_DETACHED;
    *id = id_of(thread);
    threads_point(SYNCHRONIZING_BOX(), SCHEDULE_POINT);
    return 0;
}

static int hook_thrd_create(pthread_t *id, void *(*function)(void *), void *argument) {
    return c11_status(hook_create(id, NULL, function, argument));
}

static int join(sandbox *box, pthread_t id, void **result, wait_limit limit) {
    game_thread *thread = thread_with_id(box, id);
    if (!thread || thread->is_detached || thread == running_thread(box)) {
        return !thread ? ESRCH : thread->is_detached ? EINVAL : EDEADLK;
    }
    while (!thread->has_ended) {
        thread_wait wait = {"the end of", thread, .is_cancellable = true};
        int error = wait_within(box, wait, limit);
        if (error) {
            return error;
        }
    }
    if (result) {
        *result = thread->result;
    }
    thread->is_in_use = false;
    return 0;
}

static int hook_join(pthread_t id, void **result) {
    return join(SYNCHRONIZING_BOX(), id, result, NO_LIMIT);
}

static int hook_tryjoin(pthread_t id, void **result) {
    return join(SYNCHRONIZING_BOX(), id, result, ONLY_TRY);
}

static int hook_timedjoin(pthread_t id, void **result, const struct timespec *deadline) {
    return join(SYNCHRONIZING_BOX(), id, result, UNTIL(CLOCK_REALTIME, deadline));
}

static int hook_clockjoin(pthread_t id, void **result, clockid_t clock,
                          const struct timespec *deadline) {
    return join(SYNCHRONIZING_BOX(), id, result, UNTIL(clock, deadline));
}

static int hook_thrd_join(pthread_t id, int *status) {
    void *result = NULL;
    int error = join(SYNCHRONIZING_BOX(), id, &result, NO_LIMIT);
    if (status && !error) {
        *status = (int)(intptr_t)result;
    }
    return c11_status(error);
}

static int hook_detach(pthread_t id) {
    game_thread *thread = thread_with_id(calling_box(), id);
    if (!thread || thread->is_detached) {
        return thread ? EINVAL : ESRCH;
    }
    thread->is_detached = true;
    thread->is_in_use = !thread->has_ended;
    return 0;
}

static int hook_yield(void) {
    threads_point(SYNCHRONIZING_BOX(), SCHEDULE_YIELD);
    return 0;
}

// ---- Exits and cancellation

static void hook_thread_exit(void *result) {
    thread_exit(calling_box(), result);
}

static int hook_thread_atexit(void (*destructor)(void *), void *object) {
    thread_add_destructor(calling_box(), destructor, object);
    return 0;
}

static int hook_cancel(pthread_t id) {
    sandbox *box = SYNCHRONIZING_BOX();
    game_thread *thread = thread_with_id(box, id);
    if (!thread) {
        return ESRCH;
    }
    thread->is_cancelled = true;
    if (thread->wait.is_cancellable && !thread->ignores_cancel && !thread->is_exiting) {
        scheduler_interrupt(&box->threads->scheduler, &thread->scheduled);
    }
    threads_point(box, SCHEDULE_POINT);
    return 0;
}

static void hook_testcancel(void) {
    threads_point(SYNCHRONIZING_BOX(), SCHEDULE_POINT);
    thread_test_cancel(calling_box());
}

static int exchange_setting(bool *setting, int value, int *earlier) {
    if (value != 0 && value != 1) {
        return EINVAL;
    }
    if (earlier) {
        *earlier = *setting;
    }
    *setting = value;
    return 0;
}

static int hook_setcancelstate(int state, int *earlier) {
    _Static_assert(PTHREAD_CANCEL_DISABLE == 1 && PTHREAD_CANCEL_ASYNCHRONOUS == 1, "as booleans");
    return exchange_setting(&running_thread(calling_box())->ignores_cancel, state, earlier);
}

static int hook_setcanceltype(int type, int *earlier) {
    return exchange_setting(&running_thread(calling_box())->cancels_at_once, type, earlier);
}

// In C, pthread_cleanup_push and pthread_cleanup_pop call these three.
static void hook_register_cancel(__pthread_unwind_buf_t *cleanup) {
    game_thread *own = running_thread(calling_box());
    cleanup->__pad[0] = own->cleanup;
    own->cleanup = cleanup;
}

static void hook_unregister_cancel(const __pthread_unwind_buf_t *cleanup) {
    running_thread(calling_box())->cleanup = cleanup->__pad[0];
}

static void hook_unwind_next(void) {
    thread_exit(calling_box(), running_thread(calling_box())->result);
}

// ---- Keys

static int hook_key_create(pthread_key_t *key, void (*destructor)(void *)) {
    machine_threads *threads = calling_box()->threads;
    for (uint32_t i = 0; i < MAX_THREAD_KEYS; i++) {
        if (!threads->keys[i].is_in_use) {
            threads->keys[i].is_in_use = true;
            threads->keys[i].destructor = destructor;
            threads->key_count += i == threads->key_count;
            *key = i;
            return 0;
        }
    }
    return EAGAIN;
}

static int hook_key_delete(pthread_key_t key) {
    machine_threads *threads = calling_box()->threads;
    if (key >= threads->key_count) {
        return EINVAL;
    }
    threads->keys[key].is_in_use = false;
    for (uint32_t i = 0; i < threads->count; i++) {
        threads->all[i].values[key] = NULL;
    }
    return 0;
}

static void *hook_getspecific(pthread_key_t key) {
    return key < MAX_THREAD_KEYS ? running_thread(calling_box())->values[key] : NULL;
}

static int hook_setspecific(pthread_key_t key, void *value) {
    const sandbox *box = calling_box();
    if (key >= box->threads->key_count || !box->threads->keys[key].is_in_use) {
        return EINVAL;
    }
    running_thread(box)->values[key] = value;
    return 0;
}

// ---- Properties

static int hook_setname(pthread_t id, const char *name) {
    game_thread *thread = thread_with_id(calling_box(), id);
    if (!thread || strlen(name) >= sizeof thread->name) {
        return thread ? ERANGE : ESRCH;
    }
    memcpy(thread->name, name, strlen(name) + 1);
    return 0;
}

static int hook_getname(pthread_t id, char *name, size_t capacity) {
    const game_thread *thread = thread_with_id(calling_box(), id);
    snprintf(name, capacity, "%s", thread ? thread->name : "");
    return thread ? 0 : ESRCH;
}

static int hook_getattr(pthread_t id, pthread_attr_t *attributes) {
    const game_thread *thread = thread_with_id(calling_box(), id);
    if (!thread) {
        return ESRCH;
    }
    pthread_attr_init(attributes);
    pthread_attr_setguardsize(attributes, 0);
    pthread_attr_setdetachstate(attributes, thread->is_detached);
    return pthread_attr_setstack(attributes, as_pointer(thread->stack_low),
                                 thread->stack_high - thread->stack_low);
}

static int hook_getschedparam(pthread_t id, int *policy, struct sched_param *parameters) {
    (void)id;
    *policy = SCHED_OTHER;
    *parameters = (struct sched_param){0};
    return 0;
}

static int hook_getcpuclockid(pthread_t id, clockid_t *clock) {
    (void)id;
    *clock = CLOCK_THREAD_CPUTIME_ID;
    return 0;
}

static int hook_ignore(void) {
    return 0;
}

const hook pthread_hooks[] = {
    HOOK("pthread_self", hook_self),
    HOOK("thrd_current", hook_self),
    HOOK("pthread_create", hook_create),
    HOOK("thrd_create", hook_thrd_create),
    HOOK("pthread_join", hook_join),
    HOOK("pthread_tryjoin_np", hook_tryjoin),
    HOOK("pthread_timedjoin_np", hook_timedjoin),
    HOOK("pthread_clockjoin_np", hook_clockjoin),
    HOOK("thrd_join", hook_thrd_join),
    HOOK("pthread_detach", hook_detach),
    HOOK("thrd_detach", hook_detach),
    HOOK("sched_yield", hook_yield),
    HOOK("pthread_yield", hook_yield),
    HOOK("thrd_yield", hook_yield),
    HOOK("pthread_exit", hook_thread_exit),
    HOOK("thrd_exit", hook_thread_exit),
    HOOK("__cxa_thread_atexit_impl", hook_thread_atexit),
    HOOK("pthread_cancel", hook_cancel),
    HOOK("pthread_testcancel", hook_testcancel),
    HOOK("pthread_setcancelstate", hook_setcancelstate),
    HOOK("pthread_setcanceltype", hook_setcanceltype),
    HOOK("__pthread_register_cancel", hook_register_cancel),
    HOOK("__pthread_register_cancel_defer", hook_register_cancel),
    HOOK("__pthread_unregister_cancel", hook_unregister_cancel),
    HOOK("__pthread_unregister_cancel_restore", hook_unregister_cancel),
    HOOK("__pthread_unwind_next", hook_unwind_next),
    HOOK("pthread_key_create", hook_key_create),
    HOOK("__pthread_key_create", hook_key_create),
    HOOK("tss_create", hook_key_create),
    HOOK("pthread_key_delete", hook_key_delete),
    HOOK("tss_delete", hook_key_delete),
    HOOK("pthread_getspecific", hook_getspecific),
    HOOK("tss_get", hook_getspecific),
    HOOK("pthread_setspecific", hook_setspecific),
    HOOK("tss_set", hook_setspecific),
    HOOK("pthread_setname_np", hook_setname),
    HOOK("pthread_getname_np", hook_getname),
    HOOK("pthread_getattr_np", hook_getattr),
    HOOK("pthread_getschedparam", hook_getschedparam),
    HOOK("pthread_getcpuclockid", hook_getcpuclockid),
    HOOK("pthread_setschedparam", hook_ignore),
    HOOK("pthread_setschedprio", hook_ignore),
    HOOK("pthread_setaffinity_np", hook_ignore),
    HOOK("sched_setaffinity", hook_ignore),
    {0},
};
