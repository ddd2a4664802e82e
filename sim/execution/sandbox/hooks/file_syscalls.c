// Sends the system calls on files, which a game makes through `syscall`, to their wrappers' hooks.
#include "sandbox/hooks/files.h"

#include <string.h>
#include <sys/syscall.h>

typedef struct wrapper {
    const char *name; // "" for a call that is refused
    bool returns_long;
    unsigned char argument_count; // if the wrapper takes more than the call
} wrapper;

#define INT(call) [SYS_##call] = {#call, false, 0}
#define LONG(call) [SYS_##call] = {#call, true, 0}
#define AS(call, function) [SYS_##call] = {#function, false, 0}
#define REFUSED(call) [SYS_##call] = {"", false, 0}

// clang-format off
static const wrapper wrappers[LAST_KNOWN_SYSCALL + 1] = {
    INT(open), INT(openat), INT(creat), INT(close), INT(close_range), INT(dup), INT(dup2), INT(dup3),
    INT(fcntl), INT(flock), INT(ioctl), INT(fsync), INT(fdatasync), INT(syncfs), LONG(lseek),
    LONG(read), LONG(pread64), LONG(readv), LONG(preadv), LONG(preadv2),
    LONG(write), LONG(pwrite64), LONG(writev), LONG(pwritev), LONG(pwritev2),
    LONG(sendfile), LONG(splice), LONG(copy_file_range), LONG(getdents64),
    INT(truncate), INT(ftruncate), INT(fallocate),
    INT(stat), INT(lstat), INT(fstat), AS(newfstatat, fstatat), INT(statx), INT(statfs), INT(fstatfs),
    INT(access), [SYS_faccessat] = {"faccessat", false, 3}, AS(faccessat2, faccessat),
    LONG(readlink), LONG(readlinkat), LONG(getcwd), INT(chdir), INT(fchdir), INT(umask),
    INT(mkdir), INT(mkdirat), INT(mknod), INT(mknodat), INT(symlink), INT(symlinkat), INT(link),
    INT(linkat), INT(unlink), INT(unlinkat), INT(rmdir), INT(rename), INT(renameat), INT(renameat2),
    INT(chmod), INT(fchmod), [SYS_fchmodat] = {"fchmodat", false, 3},
    INT(chown), INT(lchown), INT(fchown), INT(fchownat),
    INT(utime), INT(utimes), INT(futimesat), INT(utimensat),
    LONG(getxattr), LONG(lgetxattr), LONG(fgetxattr), LONG(listxattr), LONG(llistxattr),
    LONG(flistxattr), INT(setxattr), INT(lsetxattr), INT(fsetxattr), INT(removexattr),
    INT(lremovexattr), INT(fremovexattr),
    INT(pipe), INT(pipe2), INT(socket), INT(socketpair), INT(accept), INT(accept4), INT(bind),
    AS(eventfd2, eventfd), INT(epoll_create), INT(epoll_create1), INT(timerfd_create),
    INT(inotify_init), INT(inotify_init1), INT(inotify_add_watch), INT(memfd_create),
    INT(fork), INT(vfork), INT(execve), INT(execveat), INT(clone), INT(open_by_handle_at),
    INT(chroot), INT(pivot_root), INT(mount), INT(umount2), INT(acct), INT(swapon), INT(mq_open),
    INT(mq_unlink),
    REFUSED(openat2), REFUSED(getdents), REFUSED(clone3), REFUSED(io_uring_setup),
};
// clang-format on

bool is_file_syscall(long number) {
    return number > LAST_KNOWN_SYSCALL || (number >= 0 && wrappers[number].name);
}

// All these hooks take their arguments in the same registers, whatever their types.
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
long file_syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (number > LAST_KNOWN_SYSCALL || !*wrappers[number].name) {
        return fail_with(ENOSYS);
    }
    const wrapper *used = &wrappers[number];
    uintptr_t address = calling_box()->image->overrides.find_hook(used->name);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is a hook's address
    long (*function)(long, long, long, long, long, long) = (__typeof__(function))address;
    long result = function(a, b, c, used->argument_count == 3 ? 0 : d, e, f);
    if (number == SYS_getcwd) {
        return result ? (long)strlen(as_pointer((uintptr_t)result)) + 1 : -1;
    }
    return used->returns_long ? result : (int)result;
}
