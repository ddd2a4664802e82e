// Confines to one machine what would act on the whole process: exits and their handlers.
#include "hooks.h"

#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void hook_exit(int status) {
    fault_raise(SANDBOX_FAULT_EXIT, status, "the game called exit(%d)", status);
}

// The message is left to fault_describe, which can tell an uncaught exception.
static void hook_abort(void) {
    fault_raise(SANDBOX_FAULT_ABORT, SIGABRT, "%s", "");
}

static void hook_assert_fail(const char *condition, const char *file, unsigned line) {
    calling_box()->stop.assertion = condition;
    fault_raise(SANDBOX_FAULT_ASSERT, SIGABRT, "assertion failed: %s (%s:%u)", condition, file,
                line);
}

__attribute__((format(printf, 2, 3))) static void hook_err(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (format) {
        vfprintf(calling_box()->output.streams[STDERR_FILENO], format, arguments);
    }
    va_end(arguments);
    hook_exit(status);
}

static void hook_stack_chk_fail(void) {
    fault_raise(SANDBOX_FAULT_ABORT, SIGABRT, "the game overran a buffer on its stack");
}

// A machine is only ever switched off, and its code is gone by the time the process exits.
static int hook_ignore_handler(void) {
    return 0;
}

static char *hook_strtok(char *text, const char *separators) {
    return strtok_r(text, separators, &calling_box()->next_token);
}

// These take their arguments in the same registers as the system call does.
static long hook_syscall(long number, long a, long b, long c, long d, long e, long f) {
    typedef long narrow(long, long, long);
    switch (number) {
    case SYS_getrandom:
        random_fill(USE(RANDOM, "getrandom"), as_pointer((uintptr_t)a), (size_t)b);
        return b;
    case SYS_getpid: return identity_process_id(USE(IDENTITY, "getpid"));
    case SYS_gettid: return (int)((narrow *)find_hook("gettid"))(a, b, c);
    case SYS_clock_gettime: return (int)((narrow *)find_hook("clock_gettime"))(a, b, c);
    case SYS_write: return ((narrow *)find_hook("write"))(a, b, c);
    case SYS_kill: return (int)((narrow *)find_hook("kill"))(a, b, c);
    case SYS_tkill: return (int)((narrow *)find_hook("pthread_kill"))(a, b, c);
    case SYS_tgkill: return (int)((narrow *)find_hook("tgkill"))(a, b, c);
    case SYS_exit_group: hook_exit((int)a); return 0;
    default: return syscall(number, a, b, c, d, e, f);
    }
}

const hook process_hooks[] = {
    HOOK("exit", hook_exit),
    HOOK("_exit", hook_exit),
    HOOK("_Exit", hook_exit),
    HOOK("quick_exit", hook_exit),
    HOOK("err", hook_err),
    HOOK("errx", hook_err),
    HOOK("abort", hook_abort),
    HOOK("__assert_fail", hook_assert_fail),
    HOOK("__stack_chk_fail", hook_stack_chk_fail),
    HOOK("atexit", hook_ignore_handler),
    HOOK("on_exit", hook_ignore_handler),
    HOOK("__cxa_atexit", hook_ignore_handler),
    HOOK("__cxa_at_quick_exit", hook_ignore_handler),
    HOOK("__cxa_thread_atexit_impl", hook_ignore_handler),
    HOOK("__register_atfork", hook_ignore_handler),
    HOOK("sigaltstack", hook_ignore_handler),
    HOOK("strtok", hook_strtok),
    HOOK("syscall", hook_syscall),
    {0},
};
