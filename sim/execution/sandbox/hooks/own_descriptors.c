// Lets a game use only its own descriptors, and serves its console and its random devices.
#include "sandbox/hooks/files.h"
#include "sandbox/hooks/threading.h"
#include "sandbox/machine/output.h"

#include <limits.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

// ---- Reading and writing

// An offset of -1 is the descriptor's own.
static ssize_t read_pieces(sandbox *box, int file, const struct iovec *pieces, int count,
                           off_t offset) {
    ssize_t total = 0;
    switch (descriptor_kind(box, file)) {
    case OVERLAY_FOREIGN: return fail_with(EBADF);
    case OVERLAY_CONSOLE: return 0;
    case OVERLAY_RANDOM:
        for (int i = 0; i < count; i++) {
            random_fill(box, pieces[i].iov_base, pieces[i].iov_len);
            total += (ssize_t)pieces[i].iov_len;
        }
        return total;
    case OVERLAY_PRIVATE_FILE: overlay_note_read(box->files->layer, file); break;
    case OVERLAY_OTHER:
        if (count == 1 && offset == -1) {
            return descriptor_read(file, pieces->iov_base, pieces->iov_len);
        }
        break;
    default: break;
    }
    return offset == -1 ? readv(file, pieces, count) : preadv(file, pieces, count, offset);
}

static ssize_t write_pieces(sandbox *box, int file, const struct iovec *pieces, int count,
                            off_t offset) {
    overlay_kind kind = descriptor_kind(box, file);
    size_t total = 0;
    for (int i = 0; i < count; i++) {
        total += pieces[i].iov_len;
        if (kind == OVERLAY_CONSOLE && pieces[i].iov_len) {
            output_write(box, pieces[i].iov_base, pieces[i].iov_len);
        }
    }
    if (kind == OVERLAY_CONSOLE || kind == OVERLAY_FOREIGN) {
        return kind == OVERLAY_CONSOLE ? (ssize_t)total : fail_with(EBADF);
    }
    if (kind == OVERLAY_OTHER && count == 1 && offset == -1) {
        return descriptor_write(file, pieces->iov_base, pieces->iov_len);
    }
    if (kind == OVERLAY_PRIVATE_FILE && overlay_reserve(box->files->layer, file, offset, total)) {
        return fail_with(ENOSPC);
    }
    ssize_t size =
        offset == -1 ? writev(file, pieces, count) : pwritev(file, pieces, count, offset);
    if (kind == OVERLAY_PRIVATE_FILE && size > 0) {
        overlay_note_write(box->files->layer, file);
    } else if (kind == OVERLAY_OTHER) {
        descriptor_notify();
    }
    return size;
}

ssize_t files_read(sandbox *box, int file, void *bytes, size_t size) {
    return read_pieces(box, file, &(struct iovec){bytes, size}, 1, -1);
}

ssize_t files_write(sandbox *box, int file, const void *bytes, size_t size) {
    return write_pieces(box, file, &(struct iovec){(void *)bytes, size}, 1, -1);
}

static sandbox *reader_of(int file, const void *caller) {
    bool is_random = descriptor_kind(calling_box(), file) == OVERLAY_RANDOM;
    return is_random ? record_use(SANDBOX_SOURCE_RANDOM, "/dev/urandom", caller) : calling_box();
}

#define READER_OF(file) reader_of(file, __builtin_return_address(0))

static ssize_t hook_read(int file, void *bytes, size_t size) {
    return files_read(READER_OF(file), file, bytes, size);
}

static ssize_t hook_pread(int file, void *bytes, size_t size, off_t offset) {
    return offset < 0 ? fail_with(EINVAL)
                      : read_pieces(READER_OF(file), file, &(struct iovec){bytes, size}, 1, offset);
}

static ssize_t hook_readv(int file, const struct iovec *pieces, int count) {
    return read_pieces(READER_OF(file), file, pieces, count, -1);
}

static ssize_t hook_preadv(int file, const struct iovec *pieces, int count, off_t offset) {
    return read_pieces(READER_OF(file), file, pieces, count, offset);
}

_Noreturn void __chk_fail(void);

static ssize_t hook_read_chk(int file, void *bytes, size_t size, size_t capacity) {
    if (size > capacity) {
        __chk_fail();
    }
    return files_read(READER_OF(file), file, bytes, size);
}

static ssize_t hook_pread_chk(int file, void *bytes, size_t size, off_t offset, size_t capacity) {
    if (size > capacity) {
        __chk_fail();
    }
    return read_pieces(READER_OF(file), file, &(struct iovec){bytes, size}, 1, offset);
}

static ssize_t hook_write(int file, const void *bytes, size_t size) {
    return files_write(calling_box(), file, bytes, size);
}

static ssize_t hook_pwrite(int file, const void *bytes, size_t size, off_t offset) {
    struct iovec piece = {(void *)bytes, size};
    return offset < 0 ? fail_with(EINVAL) : write_pieces(calling_box(), file, &piece, 1, offset);
}

static ssize_t hook_writev(int file, const struct iovec *pieces, int count) {
    return write_pieces(calling_box(), file, pieces, count, -1);
}

static ssize_t hook_pwritev(int file, const struct iovec *pieces, int count, off_t offset) {
    return write_pieces(calling_box(), file, pieces, count, offset);
}

// Serves sendfile, splice and copy_file_range, through the hooks of reading and writing.
static ssize_t hook_splice(int from, off_t *from_at, int to, off_t *to_at, size_t size) {
    sandbox *box = calling_box();
    char *buffer = must_have(malloc(MIB));
    size_t done = 0;
    ssize_t moved;
    do {
        struct iovec piece = {buffer, size - done < MIB ? size - done : MIB};
        moved = read_pieces(box, from, &piece, 1, from_at ? *from_at + (off_t)done : -1);
        piece.iov_len = (size_t)moved;
        if (moved > 0) {
            moved = write_pieces(box, to, &piece, 1, to_at ? *to_at + (off_t)done : -1);
        }
        done += moved > 0 ? (size_t)moved : 0;
    } while (moved == (ssize_t)MIB);
    free(buffer);
    if (from_at) {
        *from_at += (off_t)done;
    }
    if (to_at) {
        *to_at += (off_t)done;
    }
    return moved < 0 ? -1 : (ssize_t)done;
}

static ssize_t hook_sendfile(int to, int from, off_t *from_at, size_t size) {
    return hook_splice(from, from_at, to, NULL, size);
}

static off_t hook_lseek(int file, off_t offset, int whence) {
    if (descriptor_kind(calling_box(), file) == OVERLAY_FOLDER) {
        return finish_hook(overlay_seek_folder(calling_layer(), file, offset, whence));
    }
    return lseek(own_descriptor(file), offset, whence);
}

static int finish_resizing(int file, int status) {
    if (status == 0) {
        overlay_note_write(calling_layer(), file);
    }
    return status;
}

int hook_ftruncate(int file, off_t size) {
    file = own_descriptor(file);
    int status = size < 0 ? -EINVAL : overlay_reserve(calling_layer(), file, size, 0);
    return status ? fail_with(-status) : finish_resizing(file, ftruncate(file, size));
}

static int hook_fallocate(int file, int mode, off_t offset, off_t size) {
    file = own_descriptor(file);
    int status = offset < 0 || size <= 0 || size > INT64_MAX - offset
                     ? -EINVAL
                     : overlay_reserve(calling_layer(), file, offset + size, 0);
    return status ? fail_with(-status) : finish_resizing(file, fallocate(file, mode, offset, size));
}

static int hook_posix_fallocate(int file, off_t offset, off_t size) {
    return hook_fallocate(file, 0, offset, size) == 0 ? 0 : errno;
}

// Private files are in memory, and a game has nothing in real ones to wait for.
static int hook_fsync(int file) {
    return own_descriptor(file) < 0 ? -1 : 0;
}

// ---- Closing and duplicating

// The standard descriptors can't be closed or replaced.
int hook_close(int file) {
    if (is_standard(file)) {
        return files_in_games_child() ? close(file) : 0;
    }
    if (own_descriptor(file) < 0) {
        return -1;
    }
    // The number may soon be another machine's, so no stream may go on using it.
    machine_files *files = calling_box()->files;
    for (size_t i = 0; i < files->streams.count; i++) {
        open_stream *each = files->streams.items[i];
        if (each->descriptor == file) {
            each->descriptor = -1;
            each->stream->_fileno = each->is_cookie ? each->stream->_fileno : -1;
        }
    }
    close(file);
    overlay_forget(files->layer, file);
    descriptor_notify();
    return 0;
}

static int hook_close_range(unsigned first, unsigned last, int flags) {
    int each = first > INT_MAX ? INT_MAX : (int)first;
    for (; (each = overlay_next_descriptor(calling_layer(), each)) >= 0 && (unsigned)each <= last;
         each++) {
        if ((unsigned)flags & CLOSE_RANGE_CLOEXEC) {
            fcntl(each, F_SETFD, FD_CLOEXEC);
        } else {
            hook_close(each);
        }
    }
    return 0;
}

static void hook_closefrom(int first) {
    hook_close_range((unsigned)first, UINT_MAX, 0);
}

static int adopt_duplicate(int copy, int original) {
    return copy < 0 ? -1 : (int)finish_hook(overlay_adopt(calling_layer(), copy, original));
}

static int hook_dup(int file) {
    file = own_descriptor(file);
    return adopt_duplicate(dup(file), file);
}

int hook_dup3(int from, int to, int flags) {
    from = own_descriptor(from);
    if (from < 0 || is_standard(to)) {
        return from < 0 ? -1 : files_in_games_child() ? dup3(from, to, flags) : to;
    }
    bool is_anothers =
        descriptor_kind(calling_box(), to) == OVERLAY_FOREIGN && fcntl(to, F_GETFD) >= 0;
    if (is_anothers && !files_in_games_child()) {
        return fail_with(EBUSY);
    }
    return adopt_duplicate(dup3(from, to, flags), from);
}

static int hook_dup2(int from, int to) {
    return from != to ? hook_dup3(from, to, 0) : own_descriptor(from) < 0 ? -1 : to;
}

// ---- Control

// A process never contends with itself for record locks, and no other process sees its files.
static int hook_fcntl(int file, int command, void *argument) {
    file = own_descriptor(file);
    if (file < 0) {
        return -1;
    }
    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC: return adopt_duplicate(fcntl(file, command, argument), file);
    case F_GETLK:
    case F_OFD_GETLK: ((struct flock *)argument)->l_type = F_UNLCK; return 0;
    case F_SETLK:
    case F_SETLKW:
    case F_OFD_SETLK:
    case F_OFD_SETLKW:
    case F_SETLEASE: return 0;
    default: return fcntl(file, command, argument);
    }
}

static int hook_flock(int file, int operation) {
    return (int)finish_hook(overlay_lock(calling_layer(), own_descriptor(file), operation));
}

// Some requests change a file even through a descriptor that is only for reading.
static int hook_ioctl(int file, unsigned long request, void *argument) {
    bool is_harmless =
        request == FIONREAD || request == FIONBIO || request == FIOCLEX || request == FIONCLEX;
    file = own_descriptor(file);
    if (file >= 0 && !is_harmless && descriptor_kind(calling_box(), file) != OVERLAY_OTHER) {
        return fail_with(ENOTTY);
    }
    return ioctl(file, request, argument);
}

static int hook_isatty(int file) {
    return isatty(own_descriptor(file));
}

const hook own_descriptor_hooks[] = {
    HOOK("read", hook_read),
    HOOK("__read", hook_read),
    HOOK("__read_chk", hook_read_chk),
    HOOK_64("pread", hook_pread),
    HOOK("__pread_chk", hook_pread_chk),
    HOOK("__pread64_chk", hook_pread_chk),
    HOOK("readv", hook_readv),
    HOOK_64("preadv", hook_preadv),
    HOOK("preadv2", hook_preadv),
    HOOK("preadv64v2", hook_preadv),
    HOOK("write", hook_write),
    HOOK("__write", hook_write),
    HOOK_64("pwrite", hook_pwrite),
    HOOK("writev", hook_writev),
    HOOK_64("pwritev", hook_pwritev),
    HOOK("pwritev2", hook_pwritev),
    HOOK("pwritev64v2", hook_pwritev),
    HOOK("splice", hook_splice),
    HOOK("copy_file_range", hook_splice),
    HOOK_64("sendfile", hook_sendfile),
    HOOK_64("lseek", hook_lseek),
    HOOK_64("ftruncate", hook_ftruncate),
    HOOK_64("fallocate", hook_fallocate),
    HOOK_64("posix_fallocate", hook_posix_fallocate),
    HOOK("fsync", hook_fsync),
    HOOK("fdatasync", hook_fsync),
    HOOK("syncfs", hook_fsync),
    HOOK_64("lockf", hook_fsync),
    HOOK("close", hook_close),
    HOOK("__close", hook_close),
    HOOK("close_range", hook_close_range),
    HOOK("closefrom", hook_closefrom),
    HOOK("dup", hook_dup),
    HOOK("dup2", hook_dup2),
    HOOK("dup3", hook_dup3),
    HOOK_64("fcntl", hook_fcntl),
    HOOK("flock", hook_flock),
    HOOK("ioctl", hook_ioctl),
    HOOK("isatty", hook_isatty),
    {0},
};
