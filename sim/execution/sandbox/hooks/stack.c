// Refills the stack after common C library calls, so that uninitialized variables repeat.
#include "sandbox/hooks/hooks.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

PRINTF_LIKE(3, 0)
static int hook_vsnprintf(char *text, size_t size, const char *format, va_list arguments) {
    return refill_stack_after(vsnprintf(text, size, format, arguments));
}

PRINTF_LIKE(3, 4) static int hook_snprintf(char *text, size_t size, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(hook_vsnprintf(text, size, format, arguments));
}

PRINTF_LIKE(2, 0) static int hook_vsprintf(char *text, const char *format, va_list arguments) {
    return refill_stack_after(vsprintf(text, format, arguments));
}

PRINTF_LIKE(2, 3) static int hook_sprintf(char *text, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(hook_vsprintf(text, format, arguments));
}

PRINTF_LIKE(2, 0) static int hook_vfprintf(FILE *stream, const char *format, va_list arguments) {
    return refill_stack_after(vfprintf(stream, format, arguments));
}

PRINTF_LIKE(2, 3) static int hook_fprintf(FILE *stream, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(hook_vfprintf(stream, format, arguments));
}

// ---- The forms that _FORTIFY_SOURCE calls, which keep their checks

int checked_vsnprintf(char *, size_t, int, size_t, const char *,
                      va_list) __asm__("__vsnprintf_chk");
int checked_vsprintf(char *, int, size_t, const char *, va_list) __asm__("__vsprintf_chk");
int checked_vfprintf(FILE *, int, const char *, va_list) __asm__("__vfprintf_chk");

static int hook_vsnprintf_chk(char *text, size_t size, int level, size_t room, const char *format,
                              va_list arguments) {
    return refill_stack_after(checked_vsnprintf(text, size, level, room, format, arguments));
}

static int hook_snprintf_chk(char *text, size_t size, int level, size_t room, const char *format,
                             ...) {
    RETURN_WITH_ARGUMENTS(hook_vsnprintf_chk(text, size, level, room, format, arguments));
}

static int hook_vsprintf_chk(char *text, int level, size_t room, const char *format,
                             va_list arguments) {
    return refill_stack_after(checked_vsprintf(text, level, room, format, arguments));
}

static int hook_sprintf_chk(char *text, int level, size_t room, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(hook_vsprintf_chk(text, level, room, format, arguments));
}

static int hook_vfprintf_chk(FILE *stream, int level, const char *format, va_list arguments) {
    return refill_stack_after(checked_vfprintf(stream, level, format, arguments));
}

static int hook_fprintf_chk(FILE *stream, int level, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(hook_vfprintf_chk(stream, level, format, arguments));
}

// ---- Others

static size_t hook_fwrite(const void *items, size_t size, size_t count, FILE *stream) {
    size_t written = fwrite(items, size, count, stream);
    refill_stack_after(0);
    return written;
}

static void hook_qsort(void *items, size_t count, size_t size,
                       int (*compare)(const void *, const void *)) {
    if (count > 1) {
        qsort(items, count, size, compare);
        refill_stack_after(0);
    }
}

const hook stack_hooks[] = {
    HOOK("vsnprintf", hook_vsnprintf),
    HOOK("snprintf", hook_snprintf),
    HOOK("sprintf", hook_sprintf),
    HOOK("fprintf", hook_fprintf),
    HOOK("vsprintf", hook_vsprintf),
    HOOK("vfprintf", hook_vfprintf),
    HOOK("__vsnprintf_chk", hook_vsnprintf_chk),
    HOOK("__snprintf_chk", hook_snprintf_chk),
    HOOK("__vsprintf_chk", hook_vsprintf_chk),
    HOOK("__sprintf_chk", hook_sprintf_chk),
    HOOK("__vfprintf_chk", hook_vfprintf_chk),
    HOOK("__fprintf_chk", hook_fprintf_chk),
    HOOK("fwrite", hook_fwrite),
    HOOK("qsort", hook_qsort),
    {0},
};
