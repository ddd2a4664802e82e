// Turns futex calls into waits and wakes, also those that bypass the C library, as libgomp's do.
#include "sandbox/machine/futex.h"

#include "sandbox/machine/clock.h"
#include "sandbox/machine/threads.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static long wait_on(sandbox *box, const uint32_t *word, uint32_t expected, uint32_t mask,
                    uint64_t timeout_ns) {
    threads_point(box, SCHEDULE_POINT);
    if (*word != expected) {
        return -EAGAIN;
    }
    thread_wait wait = {"the futex", word, .mask = mask};
    return threads_wait(box, wait, timeout_ns) == WAIT_TIMED_OUT ? -ETIMEDOUT : 0;
}

static long wake(sandbox *box, const uint32_t *word, uint32_t mask, uint32_t count) {
    uint32_t woken = scheduler_wake(&box->threads->scheduler, (uintptr_t)word, mask, count);
    threads_point(box, SCHEDULE_POINT);
    return woken;
}

long futex_call(sandbox *box, const long arguments[6]) {
    const uint32_t *word = as_pointer((uintptr_t)arguments[0]);
    const struct timespec *time = as_pointer((uintptr_t)arguments[3]);
    uint32_t value = (uint32_t)arguments[2], last = (uint32_t)arguments[5];
    clockid_t clock = arguments[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    switch ((int)arguments[1] & FUTEX_CMD_MASK) {
    case FUTEX_WAIT: return wait_on(box, word, value, ANY_WAITER, clock_duration_ns(time));
    case FUTEX_WAIT_BITSET:
        return wait_on(box, word, value, last, clock_ns_until(box, clock, time));
    case FUTEX_WAKE: return wake(box, word, ANY_WAITER, value);
    case FUTEX_WAKE_BITSET: return wake(box, word, last, value);
    // A futex may wake its waiters at any time, so none has to be moved.
    case FUTEX_REQUEUE: return wake(box, word, ANY_WAITER, ANY_WAITER);
    case FUTEX_CMP_REQUEUE:
        return *word == last ? wake(box, word, ANY_WAITER, ANY_WAITER) : -EAGAIN;
    default: return -ENOSYS;
    }
}

// The filter outlasts a fork and an exec, but no other program has code at these addresses.
void futex_trap_system_calls(void) {
    static bool is_installed;
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, instruction_pointer) + 4),
        BPF_STMT(BPF_ALU | BPF_RSH | BPF_K, 43 - 32),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FIRST_SLOT >> 43, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
    if (!is_installed) {
        is_installed = true;
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
    }
}

static void make_trapped_call(diverted_frame *frame) {
    const long arguments[] = {frame->rdi, frame->rsi, frame->rdx, frame->r10, frame->r8, frame->r9};
    frame->rax = futex_call(calling_box(), arguments);
}

bool futex_handle_signal(const siginfo_t *info, ucontext_t *context) {
    if (info->si_signo != SIGSYS || info->si_syscall != SYS_futex || !running_box ||
        !is_in_own_image(running_box, (uintptr_t)info->si_call_addr)) {
        return false;
    }
    running_thread(running_box)->caller = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
    context_divert(context, make_trapped_call);
    return true;
}
