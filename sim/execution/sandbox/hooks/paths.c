// Opens and examines files by their paths, through the calling machine's layer.
#include "sandbox/hooks/files.h"

#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#define DISK_BLOCKS (64 * GIB / PAGE_BYTES)

int open_for_caller(int folder, const char *path, int flags, mode_t mode, const void *caller) {
    if (is_memory_map(path)) {
        return open_memory_map();
    }
    int file = overlay_open(calling_layer(), path_at(folder, path, 0), flags, mode);
    if (overlay_kind_of(calling_layer(), file) == OVERLAY_RANDOM && caller) {
        record_use(SANDBOX_SOURCE_RANDOM, "/dev/urandom", caller);
    }
    return (int)finish_hook(file);
}

int hook_openat(int folder, const char *path, int flags, mode_t mode) {
    return open_for_caller(folder, path, flags, mode, NULL);
}

static int hook_open(const char *path, int flags, mode_t mode) {
    return hook_openat(AT_FDCWD, path, flags, mode);
}

static int hook_creat(const char *path, mode_t mode) {
    return hook_open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}

// ---- Status

int hook_fstatat(int folder, const char *path, struct stat *status, int flags) {
    bool is_descriptor = flags & AT_EMPTY_PATH && (!path || !*path) && folder != AT_FDCWD;
    overlay_path at = is_descriptor ? path_of_descriptor(folder) : path_at(folder, path, flags);
    return (int)finish_hook(status ? overlay_stat(calling_layer(), at, status) : -EFAULT);
}

static int hook_stat(const char *path, struct stat *status) {
    return hook_fstatat(AT_FDCWD, path, status, 0);
}

static int hook_lstat(const char *path, struct stat *status) {
    return hook_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

static int hook_fstat(int file, struct stat *status) {
    return file < 0 ? fail_with(EBADF) : hook_fstatat(file, "", status, AT_EMPTY_PATH);
}

// Games that were built for glibc before 2.33 call these four.
static int hook_xstat(int version, const char *path, struct stat *status) {
    (void)version;
    return hook_stat(path, status);
}

static int hook_lxstat(int version, const char *path, struct stat *status) {
    (void)version;
    return hook_lstat(path, status);
}

static int hook_fxstat(int version, int file, struct stat *status) {
    (void)version;
    return hook_fstat(file, status);
}

static int hook_fxstatat(int version, int folder, const char *path, struct stat *status,
                         int flags) {
    (void)version;
    return hook_fstatat(folder, path, status, flags);
}

static struct statx_timestamp to_timestamp(struct timespec time) {
    return (struct statx_timestamp){.tv_sec = time.tv_sec, .tv_nsec = (uint32_t)time.tv_nsec};
}

static int hook_statx(int folder, const char *path, int flags, unsigned mask,
                      struct statx *result) {
    (void)mask;
    struct stat status;
    if (!result || hook_fstatat(folder, path, &status, flags) != 0) {
        return result ? -1 : fail_with(EFAULT);
    }
    *result = (struct statx){.stx_mask = STATX_BASIC_STATS,
                             .stx_blksize = (uint32_t)status.st_blksize,
                             .stx_nlink = (uint32_t)status.st_nlink,
                             .stx_uid = status.st_uid,
                             .stx_gid = status.st_gid,
                             .stx_mode = (uint16_t)status.st_mode,
                             .stx_ino = status.st_ino,
                             .stx_size = (uint64_t)status.st_size,
                             .stx_blocks = (uint64_t)status.st_blocks,
                             .stx_atime = to_timestamp(status.st_atim),
                             .stx_ctime = to_timestamp(status.st_ctim),
                             .stx_mtime = to_timestamp(status.st_mtim),
                             .stx_rdev_major = major(status.st_rdev),
                             .stx_rdev_minor = minor(status.st_rdev),
                             .stx_dev_major = major(status.st_dev),
                             .stx_dev_minor = minor(status.st_dev)};
    return 0;
}

static int hook_faccessat(int folder, const char *path, int wanted, int flags) {
    struct stat status;
    if (hook_fstatat(folder, path, &status, flags) != 0) {
        return -1;
    }
    bool can_run = S_ISDIR(status.st_mode) || status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH);
    return wanted & X_OK && !can_run ? fail_with(EACCES) : 0;
}

static int hook_access(const char *path, int wanted) {
    return hook_faccessat(AT_FDCWD, path, wanted, 0);
}

// ---- The file system, which is the same on all computers

static int describe_statfs(int status, struct statfs *result) {
    if (status == 0) {
        *result = (struct statfs){.f_type = EXT4_SUPER_MAGIC,
                                  .f_bsize = PAGE_BYTES,
                                  .f_frsize = PAGE_BYTES,
                                  .f_blocks = 2 * DISK_BLOCKS,
                                  .f_bfree = DISK_BLOCKS,
                                  .f_bavail = DISK_BLOCKS,
                                  .f_namelen = NAME_MAX};
    }
    return status;
}

static int describe_statvfs(int status, struct statvfs *result) {
    if (status == 0) {
        *result = (struct statvfs){.f_bsize = PAGE_BYTES,
                                   .f_frsize = PAGE_BYTES,
                                   .f_blocks = 2 * DISK_BLOCKS,
                                   .f_bfree = DISK_BLOCKS,
                                   .f_bavail = DISK_BLOCKS,
                                   .f_namemax = NAME_MAX};
    }
    return status;
}

static int hook_statfs(const char *path, struct statfs *result) {
    return describe_statfs(hook_access(path, F_OK), result);
}

static int hook_fstatfs(int file, struct statfs *result) {
    return describe_statfs(own_descriptor(file) < 0 ? -1 : 0, result);
}

static int hook_statvfs(const char *path, struct statvfs *result) {
    return describe_statvfs(hook_access(path, F_OK), result);
}

static int hook_fstatvfs(int file, struct statvfs *result) {
    return describe_statvfs(own_descriptor(file) < 0 ? -1 : 0, result);
}

static long hook_pathconf(const char *path, int name) {
    return hook_access(path, F_OK) == 0 ? pathconf("/", name) : -1;
}

// ---- Links and the working directory

static ssize_t hook_readlinkat(int folder, const char *path, char *buffer, size_t capacity) {
    char *target;
    int status = overlay_read_link(calling_layer(), path_at(folder, path, AT_EMPTY_PATH), &target);
    if (status != 0) {
        return finish_hook(status);
    }
    size_t length = strnlen(target, capacity);
    memcpy(buffer, target, length);
    free(target);
    return finish_hook((long)length);
}

static ssize_t hook_readlink(const char *path, char *buffer, size_t capacity) {
    return hook_readlinkat(AT_FDCWD, path, buffer, capacity);
}

// Without a buffer, it allocates one of at least that capacity.
static char *give_full_path(const char *path, uint64_t seed, char *buffer, size_t capacity) {
    char *full;
    int status = overlay_full_path(calling_layer(), path_of(path), &full);
    if (status != 0) {
        finish_hook(status);
        return NULL;
    }
    char *shown = files_show_path(calling_box(), seed, full);
    size_t size = strlen(shown) + 1;
    if ((buffer || capacity) && size > capacity) {
        buffer = NULL;
        errno = ERANGE;
    } else if (buffer) {
        memcpy(buffer, shown, size);
    } else {
        size = size < capacity ? capacity : size;
        shown = must_have(realloc(shown, size));
        memset(shown + strlen(shown), 0, size - strlen(shown));
        buffer = copy_for_game(shown, size);
    }
    free(shown);
    free(full);
    finish_hook(0);
    return buffer;
}

static char *hook_realpath(const char *path, char *buffer) {
    return give_full_path(path, SEED_FOR(PATHS, "realpath", path), buffer, buffer ? PATH_MAX : 0);
}

static char *hook_canonicalize_file_name(const char *path) {
    return give_full_path(path, SEED_FOR(PATHS, "canonicalize_file_name", path), NULL, 0);
}

static char *hook_getcwd(char *buffer, size_t capacity) {
    return give_full_path(".", SEED_FOR(PATHS, "getcwd", NULL), buffer, capacity);
}

static char *hook_getwd(char *buffer) {
    return give_full_path(".", SEED_FOR(PATHS, "getwd", NULL), buffer, PATH_MAX);
}

static char *hook_get_current_dir_name(void) {
    return give_full_path(".", SEED_FOR(PATHS, "get_current_dir_name", NULL), NULL, 0);
}

static int hook_chdir(const char *path) {
    return (int)finish_hook(overlay_change_folder(calling_layer(), path_of(path)));
}

static int hook_fchdir(int folder) {
    return (int)finish_hook(overlay_change_folder(calling_layer(), path_of_descriptor(folder)));
}

static mode_t hook_umask(mode_t mask) {
    return overlay_set_umask(calling_layer(), mask);
}

const hook path_hooks[] = {
    HOOK_64("open", hook_open),
    HOOK_64("__open", hook_open),
    HOOK("__open_2", hook_open),
    HOOK("__open64_2", hook_open),
    HOOK_64("openat", hook_openat),
    HOOK("__openat_2", hook_openat),
    HOOK("__openat64_2", hook_openat),
    HOOK_64("creat", hook_creat),
    HOOK_64("stat", hook_stat),
    HOOK_64("lstat", hook_lstat),
    HOOK_64("fstat", hook_fstat),
    HOOK_64("fstatat", hook_fstatat),
    HOOK_64("__xstat", hook_xstat),
    HOOK_64("__lxstat", hook_lxstat),
    HOOK_64("__fxstat", hook_fxstat),
    HOOK_64("__fxstatat", hook_fxstatat),
    HOOK("statx", hook_statx),
    HOOK("access", hook_access),
    HOOK("eaccess", hook_access),
    HOOK("euidaccess", hook_access),
    HOOK("faccessat", hook_faccessat),
    HOOK_64("statfs", hook_statfs),
    HOOK_64("fstatfs", hook_fstatfs),
    HOOK_64("statvfs", hook_statvfs),
    HOOK_64("fstatvfs", hook_fstatvfs),
    HOOK("pathconf", hook_pathconf),
    HOOK("readlink", hook_readlink),
    HOOK("__readlink_chk", hook_readlink),
    HOOK("readlinkat", hook_readlinkat),
    HOOK("__readlinkat_chk", hook_readlinkat),
    HOOK("realpath", hook_realpath),
    HOOK("__realpath_chk", hook_realpath),
    HOOK("canonicalize_file_name", hook_canonicalize_file_name),
    HOOK("getcwd", hook_getcwd),
    HOOK("__getcwd_chk", hook_getcwd),
    HOOK("getwd", hook_getwd),
    HOOK("__getwd_chk", hook_getwd),
    HOOK("get_current_dir_name", hook_get_current_dir_name),
    HOOK("chdir", hook_chdir),
    HOOK("fchdir", hook_fchdir),
    HOOK("umask", hook_umask),
    {0},
};
