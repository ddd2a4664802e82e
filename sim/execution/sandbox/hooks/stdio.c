// Redirects a game's standard streams to its machine.
#include "sandbox/hooks/files.h"
#include "sandbox/machine/output.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static FILE *game_stdout(void) {
    return calling_box()->output.streams[STDOUT_FILENO];
}

PRINTF_LIKE(1, 0) static int hook_vprintf(const char *format, va_list arguments) {
    return refill_stack_after(vfprintf(game_stdout(), format, arguments));
}

PRINTF_LIKE(2, 0) static int hook_vprintf_chk(int level, const char *format, va_list arguments) {
    (void)level;
    return hook_vprintf(format, arguments);
}

PRINTF_LIKE(2, 0) static int hook_vdprintf(int file, const char *format, va_list arguments) {
    char *text;
    int length = vasprintf(&text, format, arguments);
    if (length >= 0) {
        length = (int)files_write(calling_box(), file, text, (size_t)length);
        free(text);
    }
    return refill_stack_after(length);
}

PRINTF_LIKE(3, 0)
static int hook_vdprintf_chk(int file, int level, const char *format, va_list arguments) {
    (void)level;
    return hook_vdprintf(file, format, arguments);
}

PRINTF_LIKE(1, 2) static int hook_printf(const char *format, ...) {
    RETURN_WITH_ARGUMENTS(hook_vprintf(format, arguments));
}

PRINTF_LIKE(2, 3) static int hook_printf_chk(int level, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(hook_vprintf_chk(level, format, arguments));
}

PRINTF_LIKE(2, 3) static int hook_dprintf(int file, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(hook_vdprintf(file, format, arguments));
}

PRINTF_LIKE(3, 4) static int hook_dprintf_chk(int file, int level, const char *format, ...) {
    (void)level;
    RETURN_WITH_ARGUMENTS(hook_vdprintf(file, format, arguments));
}

static int hook_puts(const char *text) {
    output_write(calling_box(), text, strlen(text));
    return (int)output_write(calling_box(), "\n", 1);
}

static int hook_putchar(int character) {
    output_write(calling_box(), &(char){(char)character}, 1);
    return (unsigned char)character;
}

static void hook_perror(const char *label) {
    bool has_label = label && *label;
    hook_printf("%s%s%s\n", has_label ? label : "", has_label ? ": " : "", strerror(errno));
}

static int hook_end_of_input(void) {
    return EOF;
}

const hook stdio_hooks[] = {
    HOOK("printf", hook_printf),
    HOOK("__printf_chk", hook_printf_chk),
    HOOK("vprintf", hook_vprintf),
    HOOK("__vprintf_chk", hook_vprintf_chk),
    HOOK("dprintf", hook_dprintf),
    HOOK("__dprintf_chk", hook_dprintf_chk),
    HOOK("vdprintf", hook_vdprintf),
    HOOK("__vdprintf_chk", hook_vdprintf_chk),
    HOOK("puts", hook_puts),
    HOOK("putchar", hook_putchar),
    HOOK("putchar_unlocked", hook_putchar),
    HOOK("perror", hook_perror),
    HOOK("getchar", hook_end_of_input),
    HOOK("scanf", hook_end_of_input),
    HOOK("__isoc99_scanf", hook_end_of_input),
    HOOK("__isoc23_scanf", hook_end_of_input),
    {0},
};
