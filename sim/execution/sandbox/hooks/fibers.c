// Serves a game that makes stacks of its own, or asks where its stack lies.
#include "sandbox/hooks/hooks.h"
#include "sandbox/machine/stacks.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/resource.h>

enum {
    MAX_FIBER_ARGUMENTS = 16
};

static void hook_makecontext(ucontext_t *context, void (*function)(void), int count, ...) {
    long given[MAX_FIBER_ARGUMENTS] = {0};
    va_list arguments;
    va_start(arguments, count);
    for (int i = 0; i < count && i < MAX_FIBER_ARGUMENTS; i++) {
        given[i] = va_arg(arguments, long);
    }
    va_end(arguments);
    makecontext(context, function, count, given[0], given[1], given[2], given[3], given[4],
                given[5], given[6], given[7], given[8], given[9], given[10], given[11], given[12],
                given[13], given[14], given[15]);
    stacks_note_fiber(calling_box(), (uintptr_t)context->uc_stack.ss_sp);
    // A backtrace must end here, and the signals that report faults and timeouts must arrive.
    context->uc_mcontext.gregs[REG_RBP] = 0;
    sigemptyset(&context->uc_sigmask);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): only _FORTIFY_SOURCE declares it
_Noreturn void __longjmp_chk(sigjmp_buf target, int value);
// This name reaches the plain function even if Retick itself is built with _FORTIFY_SOURCE.
_Noreturn void jump_unchecked(sigjmp_buf target, int value) __asm__("siglongjmp");

// The check refuses a jump to a lower address. A real program's main stack lies above its fibers'
// stacks, so it allows a jump back from any of them.
static void hook_longjmp_chk(sigjmp_buf target, int value) {
    if (stacks_is_plain(calling_box(), (uintptr_t)__builtin_frame_address(0))) {
        __longjmp_chk(target, value);
    }
    jump_unchecked(target, value);
}

// A machine's stack has one size, whatever the limit of this process is.
static int hook_prlimit(pid_t process, __rlimit_resource_t resource, const struct rlimit *wanted,
                        struct rlimit *earlier) {
    if (process != 0 || resource != RLIMIT_STACK) {
        return prlimit(process, resource, wanted, earlier);
    }
    if (earlier) {
        *earlier = (struct rlimit){.rlim_cur = STACK_BYTES, .rlim_max = RLIM_INFINITY};
    }
    return 0;
}

static int hook_getrlimit(__rlimit_resource_t resource, struct rlimit *limit) {
    return hook_prlimit(0, resource, NULL, limit);
}

static int hook_setrlimit(__rlimit_resource_t resource, const struct rlimit *limit) {
    return hook_prlimit(0, resource, limit, NULL);
}

const hook fiber_hooks[] = {
    HOOK("makecontext", hook_makecontext),
    HOOK("__longjmp_chk", hook_longjmp_chk),
    HOOK("getrlimit", hook_getrlimit),
    HOOK("getrlimit64", hook_getrlimit),
    HOOK("setrlimit", hook_setrlimit),
    HOOK("setrlimit64", hook_setrlimit),
    HOOK("prlimit", hook_prlimit),
    HOOK("prlimit64", hook_prlimit),
    {0},
};
