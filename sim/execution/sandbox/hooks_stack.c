// Cleans the stack after the C library's most used deep functions, so that garbage repeats.
#include "hooks.h"

#include <stdarg.h>

PRINTS(3, 0)
static int hook_vsnprintf(char *text, size_t size, const char *format, va_list arguments) {
    return without_leftovers(vsnprintf(text, size, format, arguments));
}

PRINTS(3, 4) static int hook_snprintf(char *text, size_t size, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(hook_vsnprintf(text, size, format, arguments));
}

PRINTS(2, 3) static int hook_sprintf(char *text, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(without_leftovers(vsprintf(text, format, arguments)));
}

PRINTS(2, 3) static int hook_fprintf(FILE *stream, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(without_leftovers(vfprintf(stream, format, arguments)));
}

static size_t hook_fwrite(const void *items, size_t size, size_t count, FILE *stream) {
    size_t written = fwrite(items, size, count, stream);
    without_leftovers(0);
    return written;
}

static void hook_qsort(void *items, size_t count, size_t size,
                       int (*compare)(const void *, const void *)) {
    if (count > 1) {
        qsort(items, count, size, compare);
        without_leftovers(0);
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
