// Makes temporary files, shared memory and named semaphores in the calling machine's layer.
#include "sandbox/hooks/files.h"

#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>

#define PLACEHOLDER "XXXXXX"
#define PRIVATE_MODE (S_IRUSR | S_IWUSR)

// Replaces the placeholder so that the path names no file.
static bool choose_name(sandbox *box, char *path, int suffix_length) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    size_t length = strlen(path), tail = strlen(PLACEHOLDER) + (size_t)suffix_length;
    if (suffix_length < 0 || length < tail ||
        strncmp(path + length - tail, PLACEHOLDER, strlen(PLACEHOLDER)) != 0) {
        errno = EINVAL;
        return false;
    }
    do {
        uint8_t bytes[sizeof PLACEHOLDER - 1];
        random_fill(box, bytes, sizeof bytes);
        for (size_t i = 0; i < sizeof bytes; i++) {
            path[length - tail + i] = letters[bytes[i] % (sizeof letters - 1)];
        }
    } while (overlay_stat(calling_layer(), link_at(path), &(struct stat){0}) == 0);
    return true;
}

static int make_temporary(sandbox *box, char *path, int suffix_length, int flags) {
    flags = (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL;
    return choose_name(box, path, suffix_length) ? hook_openat(AT_FDCWD, path, flags, PRIVATE_MODE)
                                                 : -1;
}

static int hook_mkstemp(char *path) {
    return make_temporary(USE(RANDOM, "mkstemp"), path, 0, 0);
}

static int hook_mkostemp(char *path, int flags) {
    return make_temporary(USE(RANDOM, "mkostemp"), path, 0, flags);
}

static int hook_mkstemps(char *path, int suffix_length) {
    return make_temporary(USE(RANDOM, "mkstemps"), path, suffix_length, 0);
}

static int hook_mkostemps(char *path, int suffix_length, int flags) {
    return make_temporary(USE(RANDOM, "mkostemps"), path, suffix_length, flags);
}

static char *hook_mkdtemp(char *path) {
    bool is_made =
        choose_name(USE(RANDOM, "mkdtemp"), path, 0) &&
        finish_hook(overlay_make(calling_layer(), path_of(path), S_IFDIR | S_IRWXU, NULL)) == 0;
    return is_made ? path : NULL;
}

static char *hook_mktemp(char *path) {
    if (!choose_name(USE(RANDOM, "mktemp"), path, 0)) {
        *path = '\0';
    }
    return path;
}

static char *hook_tmpnam(char *buffer) {
    char path[] = P_tmpdir "/file" PLACEHOLDER;
    choose_name(USE(RANDOM, "tmpnam"), path, 0);
    buffer = buffer ? buffer : sandbox_alloc(calling_box(), sizeof path, 0);
    return buffer ? memcpy(buffer, path, sizeof path) : NULL;
}

static char *hook_tempnam(const char *folder, const char *prefix) {
    char *path =
        must_format("%s/%.5s" PLACEHOLDER, folder ? folder : P_tmpdir, prefix ? prefix : "");
    choose_name(USE(RANDOM, "tempnam"), path, 0);
    char *copy = copy_for_game(path, strlen(path) + 1);
    free(path);
    return copy;
}

static FILE *hook_tmpfile(void) {
    int file = hook_openat(AT_FDCWD, "/", O_RDWR | O_TMPFILE, PRIVATE_MODE);
    return file < 0 ? NULL : hook_fdopen(file, "w+");
}

// ---- Shared memory, which Linux keeps in files

static char *shared_path(const char *prefix, const char *name) {
    return must_format("/dev/shm/%s%s", prefix, name + strspn(name, "/"));
}

static int open_shared(const char *prefix, const char *name, int flags, mode_t mode) {
    char *path = shared_path(prefix, name);
    int file = hook_openat(AT_FDCWD, path, flags | O_NOFOLLOW | O_CLOEXEC, mode);
    free(path);
    return file;
}

static int remove_shared(const char *prefix, const char *name) {
    char *path = shared_path(prefix, name);
    int status = overlay_remove(calling_layer(), path_of(path), false);
    free(path);
    return (int)finish_hook(status);
}

static int hook_shm_open(const char *name, int flags, mode_t mode) {
    return open_shared("", name, flags, mode);
}

static int hook_shm_unlink(const char *name) {
    return remove_shared("", name);
}

// The semaphore itself lies in the machine's memory, and its file holds the address.
static sem_t *hook_sem_open(const char *name, int flags, mode_t mode, unsigned value) {
    sandbox *box = calling_box();
    int file = open_shared("semaphore.", name, (flags & (O_CREAT | O_EXCL)) | O_RDWR, mode);
    if (file < 0) {
        return SEM_FAILED;
    }
    sem_t *semaphore = SEM_FAILED;
    if (files_read(box, file, &semaphore, sizeof semaphore) <= 0) {
        semaphore = must_have(sandbox_alloc(box, sizeof *semaphore, 0));
        uintptr_t hooked = box->image->overrides.find_hook("sem_init");
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it is a hook's address
        (hooked ? (int (*)(sem_t *, int, unsigned))hooked : sem_init)(semaphore, 0, value);
        files_write(box, file, &semaphore, sizeof semaphore);
    }
    hook_close(file);
    return semaphore;
}

static int hook_sem_close(void) {
    return 0;
}

static int hook_sem_unlink(const char *name) {
    return remove_shared("semaphore.", name);
}

const hook temporary_hooks[] = {
    HOOK_64("mkstemp", hook_mkstemp),    HOOK_64("mkostemp", hook_mkostemp),
    HOOK_64("mkstemps", hook_mkstemps),  HOOK_64("mkostemps", hook_mkostemps),
    HOOK("mkdtemp", hook_mkdtemp),       HOOK("mktemp", hook_mktemp),
    HOOK("tmpnam", hook_tmpnam),         HOOK("tmpnam_r", hook_tmpnam),
    HOOK("tempnam", hook_tempnam),       HOOK_64("tmpfile", hook_tmpfile),
    HOOK("shm_open", hook_shm_open),     HOOK("shm_unlink", hook_shm_unlink),
    HOOK("sem_open", hook_sem_open),     HOOK("sem_close", hook_sem_close),
    HOOK("sem_unlink", hook_sem_unlink), {0},
};
