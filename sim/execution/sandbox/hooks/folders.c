// Lists folders in the calling machine's own order.
#include "sandbox/hooks/files.h"

#include <glob.h>
#include <string.h>

// Like the C library's, so that earlier entries of a small folder stay valid.
#define BUFFER_BYTES (32 * KIB)

struct __dirstream {
    int descriptor;
    size_t next, end; // in the buffer
    off_t position;
    _Alignas(struct dirent) char buffer[BUFFER_BYTES + sizeof(struct dirent)];
};

static ssize_t list(int folder, void *entries, size_t capacity, const char *function,
                    const void *caller) {
    overlay *layer = calling_layer();
    uint64_t seed = 0;
    char *path;
    if (overlay_starts_listing(layer, folder) &&
        overlay_full_path(layer, path_of_descriptor(folder), &path) == 0) {
        seed = seed_for_use(SANDBOX_ASPECT_LISTING, function, path, caller);
        free(path);
    }
    return finish_hook(overlay_list(layer, folder, seed, entries, capacity));
}

static ssize_t hook_getdents64(int folder, void *entries, size_t capacity) {
    return list(folder, entries, capacity, "getdents64", __builtin_return_address(0));
}

static DIR *hook_fdopendir(int descriptor) {
    overlay_kind kind = overlay_kind_of(calling_layer(), descriptor);
    DIR *folder = kind == OVERLAY_FOLDER ? sandbox_alloc(calling_box(), sizeof *folder, 0) : NULL;
    if (!folder) {
        errno = kind == OVERLAY_FOLDER ? ENOMEM : kind == OVERLAY_FOREIGN ? EBADF : ENOTDIR;
        return NULL;
    }
    folder->descriptor = descriptor;
    folder->next = folder->end = 0;
    folder->position = 0;
    return folder;
}

DIR *open_folder(int parent, const char *path) {
    int descriptor = hook_openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
    return descriptor < 0 ? NULL : hook_fdopendir(descriptor);
}

static DIR *hook_opendir(const char *path) {
    return open_folder(AT_FDCWD, path);
}

int hook_closedir(DIR *folder) {
    if (!folder) {
        return fail_with(EINVAL);
    }
    int descriptor = folder->descriptor;
    sandbox_free(calling_box(), folder);
    return hook_close(descriptor);
}

// The end of a folder must leave errno as it was.
struct dirent *read_folder(DIR *folder, const char *function, const void *caller) {
    if (folder->next == folder->end) {
        int saved_errno = errno;
        ssize_t size = list(folder->descriptor, folder->buffer, BUFFER_BYTES, function, caller);
        errno = size < 0 ? errno : saved_errno;
        if (size <= 0) {
            return NULL;
        }
        folder->next = 0;
        folder->end = (size_t)size;
    }
    struct dirent *entry = (void *)(folder->buffer + folder->next);
    folder->next += entry->d_reclen;
    folder->position = entry->d_off;
    return entry;
}

static struct dirent *hook_readdir(DIR *folder) {
    return read_folder(folder, "readdir", __builtin_return_address(0));
}

static int hook_readdir_r(DIR *folder, struct dirent *copy, struct dirent **result) {
    const struct dirent *entry = read_folder(folder, "readdir_r", __builtin_return_address(0));
    size_t size = entry ? offsetof(struct dirent, d_name) + strlen(entry->d_name) + 1 : 0;
    *result = entry ? memcpy(copy, entry, size) : NULL;
    return 0;
}

static void hook_seekdir(DIR *folder, long position) {
    overlay_seek_folder(calling_layer(), folder->descriptor, position, SEEK_SET);
    folder->next = folder->end = 0;
    folder->position = position;
}

static void hook_rewinddir(DIR *folder) {
    hook_seekdir(folder, 0);
}

static long hook_telldir(const DIR *folder) {
    return folder->position;
}

static int hook_dirfd(const DIR *folder) {
    return folder->descriptor;
}

// ---- Whole listings

typedef int entry_filter(const struct dirent *entry);
typedef int entry_order(const void *first, const void *second);

static int scan(DIR *folder, struct dirent ***result, entry_filter *keeps, entry_order *compare,
                const void *caller) {
    if (!folder) {
        return -1;
    }
    ARRAY_OF(struct dirent *) kept = {0};
    bool is_complete = true;
    for (const struct dirent *each;
         is_complete && (each = read_folder(folder, "scandir", caller));) {
        if (!keeps || keeps(each)) {
            struct dirent *copy = copy_for_game(each, each->d_reclen);
            *ARRAY_PUSH(&kept) = copy;
            is_complete = copy != NULL;
        }
    }
    hook_closedir(folder);
    if (is_complete && compare && kept.count > 1) {
        qsort(kept.items, kept.count, sizeof *kept.items, compare);
    }
    *result = kept.count ? copy_for_game(kept.items, kept.count * sizeof *kept.items) : NULL;
    free(kept.items);
    return (int)finish_hook(is_complete && (*result || !kept.count) ? (long)kept.count : -ENOMEM);
}

static int hook_scandir(const char *path, struct dirent ***result, entry_filter *keeps,
                        entry_order *compare) {
    return scan(hook_opendir(path), result, keeps, compare, __builtin_return_address(0));
}

static int hook_scandirat(int parent, const char *path, struct dirent ***result,
                          entry_filter *keeps, entry_order *compare) {
    return scan(open_folder(parent, path), result, keeps, compare, __builtin_return_address(0));
}

static void *glob_open(const char *path) {
    return hook_opendir(path);
}

static struct dirent *glob_read(void *folder) {
    return read_folder(folder, "glob", NULL);
}

static void glob_close(void *folder) {
    hook_closedir(folder);
}

static int glob_stat(const char *path, struct stat *status) {
    return hook_fstatat(AT_FDCWD, path, status, 0);
}

static int glob_lstat(const char *path, struct stat *status) {
    return hook_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

static int hook_glob(const char *pattern, int flags, int (*on_error)(const char *, int),
                     glob_t *found) {
    if (!(flags & GLOB_ALTDIRFUNC)) {
        found->gl_opendir = glob_open;
        found->gl_readdir = glob_read;
        found->gl_closedir = glob_close;
        found->gl_stat = glob_stat;
        found->gl_lstat = glob_lstat;
    }
    return refill_stack_after(glob(pattern, flags | GLOB_ALTDIRFUNC, on_error, found));
}

const hook folder_hooks[] = {
    HOOK("getdents64", hook_getdents64), HOOK_64("getdirentries", hook_getdents64),
    HOOK("opendir", hook_opendir),       HOOK("fdopendir", hook_fdopendir),
    HOOK("closedir", hook_closedir),     HOOK_64("readdir", hook_readdir),
    HOOK("readdir_r", hook_readdir_r),   HOOK("readdir64_r", hook_readdir_r),
    HOOK("seekdir", hook_seekdir),       HOOK("rewinddir", hook_rewinddir),
    HOOK("telldir", hook_telldir),       HOOK("dirfd", hook_dirfd),
    HOOK_64("scandir", hook_scandir),    HOOK_64("scandirat", hook_scandirat),
    HOOK_64("glob", hook_glob),          {0},
};
