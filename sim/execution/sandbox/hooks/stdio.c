// Redirects a game's standard streams to its machine.
#include "sandbox/hooks/threading.h"
#include "sandbox/machine/output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>
#include <wchar.h>

static FILE *game_stdout(void) {
    return calling_box()->output.streams[STDOUT_FILENO];
}

static bool is_console(int file) {
    return file == STDOUT_FILENO || file == STDERR_FILENO;
}

// The descriptor that one of the machine's standard streams stands for, or -1.
static int standard_number(const FILE *stream) {
    for (int i = 0; i < 3; i++) {
        if (stream == calling_box()->output.streams[i]) {
            return i;
        }
    }
    return -1;
}

PRINTF_LIKE(1, 0) static int hook_vprintf(const char *format, va_list arguments) {
    return refill_stack_after(vfprintf(game_stdout(), format, arguments));
}

PRINTF_LIKE(2, 0) static int hook_vprintf_chk(int level, const char *format, va_list arguments) {
    (void)level;
    return hook_vprintf(format, arguments);
}

PRINTF_LIKE(2, 0) static int hook_vdprintf(int file, const char *format, va_list arguments) {
    return is_console(file) ? hook_vprintf(format, arguments) : vdprintf(file, format, arguments);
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

static int hook_vwprintf(const wchar_t *format, va_list arguments) {
    wchar_t text[1024] = {0};
    int length = vswprintf(text, sizeof text / sizeof *text - 1, format, arguments);
    fprintf(game_stdout(), "%ls", text);
    return length;
}

static int hook_wprintf(const wchar_t *format, ...) {
    RETURN_WITH_ARGUMENTS(hook_vwprintf(format, arguments));
}

static wint_t hook_putwc(wchar_t character, FILE *stream) {
    if (standard_number(stream) < 0) {
        return putwc(character, stream);
    }
    fputc(character > 0 && character < 0x80 ? character : '?', stream);
    return (wint_t)character;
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

ssize_t hook_write(int file, const void *bytes, size_t size) {
    return is_console(file) ? output_write(calling_box(), bytes, size)
                            : descriptor_write(file, bytes, size);
}

static ssize_t hook_writev(int file, const struct iovec *pieces, int count) {
    if (!is_console(file)) {
        return writev(file, pieces, count);
    }
    ssize_t total = 0;
    for (int i = 0; i < count; i++) {
        total += pieces[i].iov_len
                     ? output_write(calling_box(), pieces[i].iov_base, pieces[i].iov_len)
                     : 0;
    }
    return total;
}

static ssize_t hook_read(int file, void *bytes, size_t size) {
    return file == STDIN_FILENO ? 0 : descriptor_read(file, bytes, size);
}

static int hook_end_of_input(void) {
    return EOF;
}

static int hook_fileno(FILE *stream) {
    int number = standard_number(stream);
    return number >= 0 ? number : fileno(stream);
}

static int hook_isatty(int file) {
    return file > STDERR_FILENO && isatty(file);
}

// The rest output_write a game from closing, buffering or redirecting the standard streams.
static int hook_fclose(FILE *stream) {
    return standard_number(stream) >= 0 ? 0 : fclose(stream);
}

static int hook_close(int file) {
    int status = file >= 0 && file <= STDERR_FILENO ? 0 : close(file);
    descriptor_notify();
    return status;
}

static int hook_dup2(int from, int to) {
    return to >= 0 && to <= STDERR_FILENO ? to : dup2(from, to);
}

static FILE *hook_fdopen(int file, const char *mode) {
    return is_console(file) ? calling_box()->output.streams[file] : fdopen(file, mode);
}

static FILE *hook_freopen(const char *path, const char *mode, FILE *stream) {
    return standard_number(stream) >= 0 ? stream : freopen(path, mode, stream);
}

// A stream that outlived its machine would flush from a buffer that is gone, so the game's buffer
// is never used.
static int hook_setvbuf(FILE *stream, char *buffer, int mode, size_t size) {
    (void)buffer;
    return standard_number(stream) >= 0 ? 0 : setvbuf(stream, NULL, mode, size);
}

static void hook_setbuf(FILE *stream, char *buffer) {
    hook_setvbuf(stream, buffer, buffer ? _IOFBF : _IONBF, BUFSIZ);
}

static void hook_setlinebuf(FILE *stream) {
    hook_setvbuf(stream, NULL, _IOLBF, 0);
}

const hook stdio_hooks[] = {
    HOOK("printf", hook_printf),
    HOOK("__printf_chk", hook_printf_chk),
    HOOK("vprintf", hook_vprintf),
    HOOK("__vprintf_chk", hook_vprintf_chk),
    HOOK("dprintf", hook_dprintf),
    HOOK("__dprintf_chk", hook_dprintf_chk),
    HOOK("vdprintf", hook_vdprintf),
    HOOK("wprintf", hook_wprintf),
    HOOK("vwprintf", hook_vwprintf),
    HOOK("putwc", hook_putwc),
    HOOK("fputwc", hook_putwc),
    HOOK("puts", hook_puts),
    HOOK("putchar", hook_putchar),
    HOOK("putchar_unlocked", hook_putchar),
    HOOK("perror", hook_perror),
    HOOK("write", hook_write),
    HOOK("writev", hook_writev),
    HOOK("read", hook_read),
    HOOK("getchar", hook_end_of_input),
    HOOK("scanf", hook_end_of_input),
    HOOK("__isoc99_scanf", hook_end_of_input),
    HOOK("__isoc23_scanf", hook_end_of_input),
    HOOK("fileno", hook_fileno),
    HOOK("isatty", hook_isatty),
    HOOK("fclose", hook_fclose),
    HOOK("close", hook_close),
    HOOK("dup2", hook_dup2),
    HOOK("fdopen", hook_fdopen),
    HOOK("freopen", hook_freopen),
    HOOK("freopen64", hook_freopen),
    HOOK("setvbuf", hook_setvbuf),
    HOOK("setbuf", hook_setbuf),
    HOOK("setlinebuf", hook_setlinebuf),
    {0},
};
