// Opens a game's streams on its own descriptors, and keeps it from changing the standard ones.
#include "sandbox/hooks/files.h"

#include <stdio_ext.h>
#include <string.h>
#include <wchar.h>

// The descriptor that one of the machine's standard streams stands for, or -1.
static int standard_number(const FILE *stream) {
    for (int i = 0; i < 3; i++) {
        if (stream == calling_box()->output.streams[i]) {
            return i;
        }
    }
    return -1;
}

static open_stream **find_slot(const FILE *stream) {
    machine_files *files = calling_box()->files;
    for (size_t i = 0; files && i < files->streams.count; i++) {
        if (files->streams.items[i]->stream == stream) {
            return &files->streams.items[i];
        }
    }
    return NULL;
}

open_stream *find_stream(const FILE *stream) {
    open_stream **slot = find_slot(stream);
    return slot ? *slot : NULL;
}

// ---- Opening

static ssize_t read_cookie(void *cookie, char *bytes, size_t size) {
    const open_stream *self = cookie;
    return files_read(self->box, self->descriptor, bytes, size);
}

static ssize_t write_cookie(void *cookie, const char *bytes, size_t size) {
    const open_stream *self = cookie;
    ssize_t written = files_write(self->box, self->descriptor, bytes, size);
    return written < 0 ? 0 : written;
}

static int seek_cookie(void *cookie, off_t *offset, int whence) {
    *offset = lseek(((const open_stream *)cookie)->descriptor, *offset, whence);
    return *offset < 0 ? -1 : 0;
}

// Returns -1 for an invalid mode.
static int flags_of(const char *mode) {
    size_t length = strcspn(mode, ",");
    int flags = memchr(mode, '+', length) ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    flags |= memchr(mode, 'x', length) ? O_EXCL : 0;
    flags |= memchr(mode, 'e', length) ? O_CLOEXEC : 0;
    switch (*mode) {
    case 'r': return flags;
    case 'w': return flags | O_CREAT | O_TRUNC;
    case 'a': return flags | O_CREAT | O_APPEND;
    default: return fail_with(EINVAL);
    }
}

// The C library's own streams make system calls directly, which suits only what needs no hook.
FILE *hook_fdopen(int file, const char *mode) {
    sandbox *box = calling_box();
    if (is_standard(file)) {
        return box->output.streams[file];
    }
    int flags = flags_of(mode);
    if (flags < 0 || own_descriptor(file) < 0) {
        return NULL;
    }
    overlay_kind kind = overlay_kind_of(calling_layer(), file);
    open_stream *self = must_allocate(1, sizeof *self);
    *self = (open_stream){.box = box, .descriptor = file};
    self->is_cookie = kind == OVERLAY_RANDOM || kind == OVERLAY_CONSOLE ||
                      (kind == OVERLAY_PRIVATE_FILE && (flags & O_ACCMODE) != O_RDONLY);
    if (self->is_cookie && flags & O_APPEND) {
        fcntl(file, F_SETFL, fcntl(file, F_GETFL) | O_APPEND);
        lseek(file, 0, (flags & O_ACCMODE) == O_WRONLY ? SEEK_END : SEEK_CUR);
    }
    // freopen may change the direction later, and the descriptor enforces it anyway.
    cookie_io_functions_t functions = {read_cookie, write_cookie, seek_cookie, NULL};
    FILE *stream = self->is_cookie ? fopencookie(self, flags & O_APPEND ? "a+" : "r+", functions)
                                   : fdopen(file, mode);
    if (!stream) {
        free(self);
        return NULL;
    }
    self->stream = stream;
    *ARRAY_PUSH(&box->files->streams) = self;
    finish_hook(0);
    return stream;
}

static FILE *hook_fopen(const char *path, const char *mode) {
    int flags = flags_of(mode);
    const void *caller = __builtin_return_address(0);
    int file = flags < 0 ? -1 : open_for_caller(AT_FDCWD, path, flags, DEFFILEMODE, caller);
    FILE *stream = file < 0 ? NULL : hook_fdopen(file, mode);
    if (file >= 0 && !stream) {
        hook_close(file);
    }
    return stream;
}

// The stream keeps its descriptor's number, which now refers to `file`.
static bool move_stream(open_stream *self, int file, const char *mode) {
    if (self->is_cookie) {
        __fpurge(self->stream);
        clearerr(self->stream);
    } else {
        char plain_mode[] = {*mode, strchr(mode, '+') ? '+' : '\0', '\0'};
        if (!freopen("/dev/null", plain_mode, self->stream)) {
            overlay_forget(calling_layer(), self->descriptor);
            self->descriptor = -1;
            return false;
        }
    }
    if (hook_dup3(file, self->descriptor, flags_of(mode) & O_CLOEXEC) < 0) {
        return false;
    }
    fseek(self->stream, 0, *mode == 'a' ? SEEK_END : SEEK_SET);
    return true;
}

static FILE *hook_freopen(const char *path, const char *mode, FILE *stream) {
    open_stream *self = find_stream(stream);
    if (!self || self->descriptor < 0) {
        errno = EBADF;
        return standard_number(stream) >= 0 ? stream : NULL;
    }
    fflush(stream);
    char own_path[32];
    snprintf(own_path, sizeof own_path, "/proc/self/fd/%d", self->descriptor);
    int flags = flags_of(mode);
    int file = flags < 0 ? -1 : hook_openat(AT_FDCWD, path ? path : own_path, flags, DEFFILEMODE);
    if (file < 0) {
        return NULL;
    }
    bool is_moved = move_stream(self, file, mode);
    hook_close(file);
    return is_moved ? stream : NULL;
}

// ---- Closing and flushing

int hook_fclose(FILE *stream) {
    open_stream **slot = find_slot(stream);
    if (!slot) {
        return standard_number(stream) >= 0 ? 0 : fclose(stream);
    }
    machine_files *files = calling_box()->files;
    open_stream *self = *slot;
    *slot = files->streams.items[--files->streams.count];
    int error = fclose(stream) == 0 ? 0 : errno;
    if (self->is_cookie && self->descriptor >= 0) {
        close(self->descriptor);
    }
    overlay_forget(files->layer, self->descriptor);
    free(self);
    return (int)finish_hook(-error);
}

// The C library would flush the streams of all machines.
static int hook_flush_all(void) {
    const machine_files *files = calling_box()->files;
    int status = 0;
    for (size_t i = 0; files && i < files->streams.count; i++) {
        FILE *stream = files->streams.items[i]->stream;
        status |= __fpending(stream) ? fflush(stream) : 0;
    }
    return status;
}

static int hook_fflush(FILE *stream) {
    return stream ? fflush(stream) : hook_flush_all();
}

static int hook_fileno(FILE *stream) {
    const open_stream *self = find_stream(stream);
    int number = self ? self->descriptor : standard_number(stream);
    return number >= 0 ? number : fileno(stream);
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

// ---- Wide characters, which the C library can't write to a stream with a cookie

static bool takes_only_bytes(const FILE *stream) {
    const open_stream *self = find_stream(stream);
    return self ? self->is_cookie : standard_number(stream) >= 0;
}

static wint_t hook_fputwc(wchar_t character, FILE *stream) {
    if (!takes_only_bytes(stream)) {
        return fputwc(character, stream);
    }
    bool is_written = fprintf(stream, "%lc", (wint_t)character) >= 0 || fputc('?', stream) != EOF;
    return is_written ? (wint_t)character : WEOF;
}

static int hook_fputws(const wchar_t *text, FILE *stream) {
    for (; *text; text++) {
        if (hook_fputwc(*text, stream) == WEOF) {
            return -1;
        }
    }
    return 1;
}

static int hook_vfwprintf(FILE *stream, const wchar_t *format, va_list arguments) {
    wchar_t *text;
    size_t size;
    FILE *memory = must_have(open_wmemstream(&text, &size));
    int length = vfwprintf(memory, format, arguments);
    fclose(memory);
    length = hook_fputws(text, stream) < 0 ? -1 : length;
    free(text);
    return length;
}

static int hook_vfwprintf_chk(FILE *stream, int level, const wchar_t *format, va_list arguments) {
    (void)level;
    return hook_vfwprintf(stream, format, arguments);
}

static int hook_fwprintf(FILE *stream, const wchar_t *format, ...) {
    RETURN_WITH_ARGUMENTS(hook_vfwprintf(stream, format, arguments));
}

static int hook_fwprintf_chk(FILE *stream, int level, const wchar_t *format, ...) {
    RETURN_WITH_ARGUMENTS(hook_vfwprintf_chk(stream, level, format, arguments));
}

static int hook_vwprintf(const wchar_t *format, va_list arguments) {
    return hook_vfwprintf(calling_box()->output.streams[STDOUT_FILENO], format, arguments);
}

static int hook_wprintf(const wchar_t *format, ...) {
    RETURN_WITH_ARGUMENTS(hook_vwprintf(format, arguments));
}

const hook stream_hooks[] = {
    HOOK_64("fopen", hook_fopen),
    HOOK("_IO_fopen", hook_fopen),
    HOOK("setmntent", hook_fopen),
    HOOK("fdopen", hook_fdopen),
    HOOK_64("freopen", hook_freopen),
    HOOK("fclose", hook_fclose),
    HOOK("endmntent", hook_fclose),
    HOOK("fflush", hook_fflush),
    HOOK("fflush_unlocked", hook_fflush),
    HOOK("fcloseall", hook_flush_all),
    HOOK("_flushlbf", hook_flush_all),
    HOOK("fileno", hook_fileno),
    HOOK("fileno_unlocked", hook_fileno),
    HOOK("setvbuf", hook_setvbuf),
    HOOK("setbuf", hook_setbuf),
    HOOK("setbuffer", hook_setbuf),
    HOOK("setlinebuf", hook_setlinebuf),
    HOOK("putwc", hook_fputwc),
    HOOK("fputwc", hook_fputwc),
    HOOK("fputws", hook_fputws),
    HOOK("fwprintf", hook_fwprintf),
    HOOK("__fwprintf_chk", hook_fwprintf_chk),
    HOOK("vfwprintf", hook_vfwprintf),
    HOOK("__vfwprintf_chk", hook_vfwprintf_chk),
    HOOK("wprintf", hook_wprintf),
    HOOK("vwprintf", hook_vwprintf),
    {0},
};
