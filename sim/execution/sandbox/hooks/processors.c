// Shows each machine its own number of processors, and never the host's.
#include "sandbox/hooks/threading.h"

#include <string.h>
#include <unistd.h>

static int count_for(const void *caller) {
    sandbox *box = calling_box();
    box->threads->processors_asked_at = caller;
    return (int)scheduler_processor_count(box->environment.schedule_seed);
}

static int hook_get_nprocs(void) {
    return count_for(__builtin_return_address(0));
}

static long hook_sysconf(int name) {
    bool is_count = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
    return is_count ? count_for(__builtin_return_address(0)) : sysconf(name);
}

long processors_get_affinity(const void *caller, size_t size, void *set) {
    uint64_t bits = (UINT64_C(1) << count_for(caller)) - 1;
    if (size < sizeof bits) {
        return -EINVAL;
    }
    memset(set, 0, size);
    memcpy(set, &bits, sizeof bits);
    return sizeof bits;
}

static int hook_sched_getaffinity(pid_t process, size_t size, void *set) {
    (void)process;
    if (processors_get_affinity(__builtin_return_address(0), size, set) < 0) {
        errno = EINVAL;
        return -1;
    }
    return 0;
}

static int hook_pthread_getaffinity(pthread_t id, size_t size, void *set) {
    (void)id;
    return processors_get_affinity(__builtin_return_address(0), size, set) < 0 ? EINVAL : 0;
}

static int hook_sched_getcpu(void) {
    const sandbox *box = calling_box();
    return (running_thread_number(box) - MAIN_THREAD) %
           (int)scheduler_processor_count(box->environment.schedule_seed);
}

static int hook_getloadavg(double *loads, int count) {
    for (int i = 0; i < count; i++) {
        loads[i] = 0;
    }
    return count;
}

const hook processor_hooks[] = {
    HOOK("get_nprocs", hook_get_nprocs),
    HOOK("get_nprocs_conf", hook_get_nprocs),
    HOOK("_ZNSt6thread20hardware_concurrencyEv", hook_get_nprocs),
    HOOK("sysconf", hook_sysconf),
    HOOK("__sysconf", hook_sysconf),
    HOOK("sched_getaffinity", hook_sched_getaffinity),
    HOOK("pthread_getaffinity_np", hook_pthread_getaffinity),
    HOOK("sched_getcpu", hook_sched_getcpu),
    HOOK("getloadavg", hook_getloadavg),
    {0},
};
