// Ties the threads that a game starts to its machine.
#include "sandbox/hooks/hooks.h"

#include <threads.h>

static int hook_thrd_create(thrd_t *id, void *(*function)(void *), void *argument) {
    return threads_create(id, NULL, function, argument) == 0 ? thrd_success : thrd_error;
}

// Like all of a machine's destructors, a key's never runs.
static int hook_pthread_key_create(pthread_key_t *key) {
    return pthread_key_create(key, NULL);
}

const hook pthread_hooks[] = {
    HOOK("pthread_create", threads_create),
    HOOK("thrd_create", hook_thrd_create),
    HOOK("pthread_key_create", hook_pthread_key_create),
    {0},
};
