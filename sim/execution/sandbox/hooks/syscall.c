// Sends the system calls that a game makes through `syscall` to the same hooks as their wrappers.
#include "sandbox/hooks/threading.h"
#include "sandbox/machine/futex.h"

#include <sys/syscall.h>
#include <unistd.h>

static long with_errno(long result) {
    if (result >= 0) {
        return result;
    }
    errno = (int)-result;
    return -1;
}

static long hook_syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (is_file_syscall(number)) {
        return file_syscall(number, a, b, c, d, e, f);
    }
    switch (number) {
    case SYS_getrandom:
        random_fill(USE(RANDOM, "getrandom"), as_pointer((uintptr_t)a), (size_t)b);
        return b;
    case SYS_getpid: return identity_process_id(USE(IDENTITY, "getpid"));
    case SYS_gettid: return hook_gettid();
    case SYS_clock_gettime: return hook_clock_gettime((clockid_t)a, as_pointer((uintptr_t)b));
    case SYS_futex: return with_errno(futex_call(SYNCHRONIZING_BOX(), (long[]){a, b, c, d, e, f}));
    case SYS_sched_yield: threads_point(SYNCHRONIZING_BOX(), SCHEDULE_YIELD); return 0;
    case SYS_sched_getaffinity:
        return with_errno(processors_get_affinity(__builtin_return_address(0), (size_t)b,
                                                  as_pointer((uintptr_t)c)));
    case SYS_sched_setaffinity: return 0;
    case SYS_kill: return hook_kill((pid_t)a, (int)b);
    case SYS_tkill: return hook_signal_self(a, (int)b);
    case SYS_tgkill: return hook_tgkill((pid_t)a, (pid_t)b, (int)c);
    case SYS_exit_group: hook_exit((int)a); return 0;
    default: return syscall(number, a, b, c, d, e, f);
    }
}

const hook syscall_hooks[] = {
    HOOK("syscall", hook_syscall),
    {0},
};
