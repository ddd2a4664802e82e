// Sends the system calls that a game makes through `syscall`, or by itself, to the hooks.
#include "sandbox/hooks/files.h"
#include "sandbox/hooks/threading.h"
#include "sandbox/machine/futex.h"
#include "sandbox/memory/context.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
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

// ---- Calls that bypass the C library

static bool is_trapped(long number) {
    return is_file_syscall(number) || number == SYS_getrandom || number == SYS_getpid ||
           number == SYS_clock_gettime;
}

static void install_filter(void) {
    struct sock_filter steps[BPF_MAXINSNS / 4] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, instruction_pointer) + 4),
        BPF_STMT(BPF_ALU | BPF_RSH | BPF_K, 43 - 32),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FIRST_SLOT >> 43, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    };
    unsigned short count = 5;
    for (uint32_t number = 0; number <= LAST_KNOWN_SYSCALL; number++) {
        uint16_t test = number < LAST_KNOWN_SYSCALL ? BPF_JEQ : BPF_JGT;
        if (is_trapped(number) || test == BPF_JGT) {
            steps[count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | test | BPF_K, number, 0, 1);
            steps[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP);
        }
    }
    steps[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
            &(struct sock_fprog){count, steps});
}

// A filter slows every system call of the process, so other games do without it.
void syscall_trap_own(const sandbox *box) {
    static bool is_installed;
    for (size_t i = 0; !is_installed && i < box->image->module_count; i++) {
        if (box->image->modules[i].makes_system_calls) {
            is_installed = true;
            install_filter();
        }
    }
}

static void make_trapped_call(diverted_frame *frame) {
    int saved_errno = errno;
    long result = hook_syscall(frame->rax, frame->rdi, frame->rsi, frame->rdx, frame->r10,
                               frame->r8, frame->r9);
    frame->rax = result == -1 ? -errno : result;
    errno = saved_errno;
}

bool syscall_handle_trap(ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    if (!sandbox_is_machine_address((uintptr_t)registers[REG_RIP]) ||
        !is_trapped(registers[REG_RAX])) {
        return false;
    }
    context_divert(context, make_trapped_call);
    return true;
}

const hook syscall_hooks[] = {
    HOOK("syscall", hook_syscall),
    {0},
};
