// Confines to one machine what would act on the whole process: exits and their handlers.
#include "sandbox/hooks/files.h"
#include "sandbox/machine/fault.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void hook_exit(int status) {
    if (files_in_games_child()) {
        _exit(status);
    }
    fault_raise(SANDBOX_FAULT_EXIT, status, "the game called exit(%d)", status);
}

// The message is left to fault_describe, which recognizes an uncaught exception.
static void hook_abort(void) {
    fault_raise(SANDBOX_FAULT_ABORT, SIGABRT, "%s", "");
}

static void hook_assert_fail(const char *condition, const char *file, unsigned line) {
    calling_box()->fault_context.assertion = condition;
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

// A machine never exits normally, and its code is unmapped by the time the process does.
static int hook_ignore_handler(void) {
    return 0;
}

static char *hook_strtok(char *text, const char *separators) {
    return strtok_r(text, separators, &calling_box()->next_token);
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
    HOOK("__cxa_at_quick_exit", hook_ignore_handler),
    HOOK("__register_atfork", hook_ignore_handler),
    HOOK("sigaltstack", hook_ignore_handler),
    HOOK("strtok", hook_strtok),
    {0},
};
