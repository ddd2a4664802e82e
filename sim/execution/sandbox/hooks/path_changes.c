// Makes, removes, renames and changes files in the calling machine's layer.
#include "sandbox/hooks/files.h"

#include <sys/time.h>
#include <utime.h>

static int make(int folder, const char *path, mode_t mode, const char *target) {
    return (int)finish_hook(overlay_make(calling_layer(), path_at(folder, path, 0), mode, target));
}

static int hook_mkdirat(int folder, const char *path, mode_t mode) {
    return make(folder, path, S_IFDIR | (mode & ALLPERMS), NULL);
}

static int hook_mkdir(const char *path, mode_t mode) {
    return hook_mkdirat(AT_FDCWD, path, mode);
}

static int hook_mkfifoat(int folder, const char *path, mode_t mode) {
    return make(folder, path, S_IFIFO | (mode & ALLPERMS), NULL);
}

static int hook_mkfifo(const char *path, mode_t mode) {
    return hook_mkfifoat(AT_FDCWD, path, mode);
}

static int hook_mknodat(int folder, const char *path, mode_t mode) {
    return make(folder, path, mode & S_IFMT ? mode : mode | S_IFREG, NULL);
}

static int hook_mknod(const char *path, mode_t mode) {
    return hook_mknodat(AT_FDCWD, path, mode);
}

static int hook_symlinkat(const char *target, int folder, const char *path) {
    return make(folder, path, S_IFLNK | ACCESSPERMS, target);
}

static int hook_symlink(const char *target, const char *path) {
    return hook_symlinkat(target, AT_FDCWD, path);
}

static int hook_linkat(int from_folder, const char *from, int to_folder, const char *to,
                       int flags) {
    flags |= flags & AT_SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW;
    return (int)finish_hook(overlay_link(calling_layer(), path_at(from_folder, from, flags),
                                         path_at(to_folder, to, 0)));
}

static int hook_link(const char *from, const char *to) {
    return hook_linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

static int hook_unlinkat(int folder, const char *path, int flags) {
    return (int)finish_hook(
        overlay_remove(calling_layer(), path_at(folder, path, 0), flags & AT_REMOVEDIR));
}

static int hook_unlink(const char *path) {
    return hook_unlinkat(AT_FDCWD, path, 0);
}

static int hook_rmdir(const char *path) {
    return hook_unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
}

static int hook_remove(const char *path) {
    return hook_unlink(path) == 0 ? 0 : errno == EISDIR ? hook_rmdir(path) : -1;
}

static int hook_renameat2(int from_folder, const char *from, int to_folder, const char *to,
                          unsigned flags) {
    return (int)finish_hook(overlay_rename(calling_layer(), path_at(from_folder, from, 0),
                                           path_at(to_folder, to, 0), flags));
}

static int hook_renameat(int from_folder, const char *from, int to_folder, const char *to) {
    return hook_renameat2(from_folder, from, to_folder, to, 0);
}

static int hook_rename(const char *from, const char *to) {
    return hook_renameat(AT_FDCWD, from, AT_FDCWD, to);
}

static int hook_truncate(const char *path, off_t size) {
    int file = hook_openat(AT_FDCWD, path, O_WRONLY | O_NONBLOCK | (size == 0 ? O_TRUNC : 0), 0);
    if (file < 0) {
        return -1;
    }
    int error = hook_ftruncate(file, size) == 0 ? 0 : errno;
    hook_close(file);
    return (int)finish_hook(-error);
}

// ---- Modes and owners

static int hook_fchmodat(int folder, const char *path, mode_t mode, int flags) {
    return (int)finish_hook(overlay_set_mode(calling_layer(), path_at(folder, path, flags), mode));
}

static int hook_chmod(const char *path, mode_t mode) {
    return hook_fchmodat(AT_FDCWD, path, mode, 0);
}

static int hook_lchmod(const char *path, mode_t mode) {
    return hook_fchmodat(AT_FDCWD, path, mode, AT_SYMLINK_NOFOLLOW);
}

static int hook_fchmod(int file, mode_t mode) {
    return hook_fchmodat(own_descriptor(file), "", mode, AT_EMPTY_PATH);
}

static int hook_fchownat(int folder, const char *path, uid_t user, gid_t group, int flags) {
    return (int)finish_hook(
        overlay_set_owner(calling_layer(), path_at(folder, path, flags), user, group));
}

static int hook_chown(const char *path, uid_t user, gid_t group) {
    return hook_fchownat(AT_FDCWD, path, user, group, 0);
}

static int hook_lchown(const char *path, uid_t user, gid_t group) {
    return hook_fchownat(AT_FDCWD, path, user, group, AT_SYMLINK_NOFOLLOW);
}

static int hook_fchown(int file, uid_t user, gid_t group) {
    return hook_fchownat(own_descriptor(file), "", user, group, AT_EMPTY_PATH);
}

// ---- Times

// Without a path, these mean the descriptor itself.
static int hook_utimensat(int folder, const char *path, const struct timespec times[2], int flags) {
    overlay_path at = path ? path_at(folder, path, flags) : path_of_descriptor(folder);
    return (int)finish_hook(overlay_set_times(calling_layer(), at, times));
}

static int set_timevals(int folder, const char *path, const struct timeval times[2], int flags) {
    struct timespec exact[2];
    for (size_t i = 0; times && i < 2; i++) {
        TIMEVAL_TO_TIMESPEC(&times[i], &exact[i])
    }
    return hook_utimensat(folder, path, times ? exact : NULL, flags);
}

static int hook_futimens(int file, const struct timespec times[2]) {
    return hook_utimensat(file, NULL, times, 0);
}

static int hook_futimesat(int folder, const char *path, const struct timeval times[2]) {
    return set_timevals(folder, path, times, 0);
}

static int hook_utimes(const char *path, const struct timeval times[2]) {
    return set_timevals(AT_FDCWD, path, times, 0);
}

static int hook_lutimes(const char *path, const struct timeval times[2]) {
    return set_timevals(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
}

static int hook_futimes(int file, const struct timeval times[2]) {
    return set_timevals(file, NULL, times, 0);
}

static int hook_utime(const char *path, const struct utimbuf *times) {
    if (!times) {
        return hook_utimes(path, NULL);
    }
    return hook_utimes(path, (struct timeval[]){{times->actime, 0}, {times->modtime, 0}});
}

// ---- Extended attributes

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type, and `locate` a function
#define ATTRIBUTE_HOOKS(prefix, type, locate)                                                      \
    static long hook_##prefix##getxattr(type file, const char *name, void *value, size_t size) {   \
        return finish_hook(                                                                        \
            overlay_get_attribute(calling_layer(), locate(file), name, value, size));              \
    }                                                                                              \
    static long hook_##prefix##listxattr(type file, char *names, size_t size) {                    \
        return finish_hook(overlay_list_attributes(calling_layer(), locate(file), names, size));   \
    }                                                                                              \
    static long hook_##prefix##setxattr(type file, const char *name, const void *value,            \
                                        size_t size, int flags) {                                  \
        return finish_hook(overlay_set_attribute(calling_layer(), locate(file), name,              \
                                                 size ? value : "", size, flags));                 \
    }                                                                                              \
    static long hook_##prefix##removexattr(type file, const char *name) {                          \
        return finish_hook(                                                                        \
            overlay_set_attribute(calling_layer(), locate(file), name, NULL, 0, 0));               \
    }
// NOLINTEND(bugprone-macro-parentheses)

ATTRIBUTE_HOOKS(, const char *, path_of)
ATTRIBUTE_HOOKS(l, const char *, link_at)
ATTRIBUTE_HOOKS(f, int, path_of_descriptor)

// For what would change the computer, or open a file, in a way that the layer can't take.
static long hook_refuse(void) {
    return fail_with(EPERM);
}

const hook path_change_hooks[] = {
    HOOK("mkdir", hook_mkdir),
    HOOK("mkdirat", hook_mkdirat),
    HOOK("mkfifo", hook_mkfifo),
    HOOK("mkfifoat", hook_mkfifoat),
    HOOK("mknod", hook_mknod),
    HOOK("mknodat", hook_mknodat),
    HOOK("symlink", hook_symlink),
    HOOK("symlinkat", hook_symlinkat),
    HOOK("link", hook_link),
    HOOK("linkat", hook_linkat),
    HOOK("unlink", hook_unlink),
    HOOK("unlinkat", hook_unlinkat),
    HOOK("rmdir", hook_rmdir),
    HOOK("remove", hook_remove),
    HOOK("rename", hook_rename),
    HOOK("renameat", hook_renameat),
    HOOK("renameat2", hook_renameat2),
    HOOK_64("truncate", hook_truncate),
    HOOK("chmod", hook_chmod),
    HOOK("lchmod", hook_lchmod),
    HOOK("fchmod", hook_fchmod),
    HOOK("fchmodat", hook_fchmodat),
    HOOK("chown", hook_chown),
    HOOK("lchown", hook_lchown),
    HOOK("fchown", hook_fchown),
    HOOK("fchownat", hook_fchownat),
    HOOK("utime", hook_utime),
    HOOK("utimes", hook_utimes),
    HOOK("lutimes", hook_lutimes),
    HOOK("futimes", hook_futimes),
    HOOK("futimesat", hook_futimesat),
    HOOK("futimens", hook_futimens),
    HOOK("utimensat", hook_utimensat),
    HOOK("getxattr", hook_getxattr),
    HOOK("lgetxattr", hook_lgetxattr),
    HOOK("fgetxattr", hook_fgetxattr),
    HOOK("listxattr", hook_listxattr),
    HOOK("llistxattr", hook_llistxattr),
    HOOK("flistxattr", hook_flistxattr),
    HOOK("setxattr", hook_setxattr),
    HOOK("lsetxattr", hook_lsetxattr),
    HOOK("fsetxattr", hook_fsetxattr),
    HOOK("removexattr", hook_removexattr),
    HOOK("lremovexattr", hook_lremovexattr),
    HOOK("fremovexattr", hook_fremovexattr),
    HOOK("__xmknod", hook_refuse),
    HOOK("__xmknodat", hook_refuse),
    HOOK("open_by_handle_at", hook_refuse),
    HOOK("chroot", hook_refuse),
    HOOK("pivot_root", hook_refuse),
    HOOK("mount", hook_refuse),
    HOOK("umount", hook_refuse),
    HOOK("umount2", hook_refuse),
    HOOK("acct", hook_refuse),
    HOOK("swapon", hook_refuse),
    HOOK("sethostid", hook_refuse),
    HOOK("lckpwdf", hook_refuse),
    HOOK("updwtmp", hook_refuse),
    HOOK("updwtmpx", hook_refuse),
    HOOK("logwtmp", hook_refuse),
    HOOK("mq_open", hook_refuse),
    HOOK("__mq_open_2", hook_refuse),
    HOOK("mq_unlink", hook_refuse),
    {0},
};
