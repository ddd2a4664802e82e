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

PRINTF_LIKE(2, 3) static int hook_sprintf(char *text, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(refill_stack_after(vsprintf(text, format, arguments)));
}

PRINTF_LIKE(2, 3) static int hook_fprintf(FILE *stream, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(refill_stack_after(vfprintf(stream, format, arguments)));
}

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
    HOOK("fwrite", hook_fwrite),
    HOOK("qsort", hook_qsort),
    {0},
};
