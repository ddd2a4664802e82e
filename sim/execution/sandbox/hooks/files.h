// What the hooks of files, folders and settings share.
#ifndef RETICK_SANDBOX_HOOKS_FILES_H
#define RETICK_SANDBOX_HOOKS_FILES_H

#include "sandbox/hooks/hooks.h"
#include "sandbox/surroundings.h"

#include <dirent.h>
#include <errno.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

#define PRIVATE_FILES_BYTES GIB
// futex_waitv. Some later system calls change files, and all have older forms.
#define LAST_KNOWN_SYSCALL 449

typedef struct open_stream {
    sandbox *box;
    FILE *stream;
    int descriptor; // -1 once the game has closed it behind the stream's back
    bool is_cookie; // its reads and writes come back to the hooks
    pid_t process;  // from popen
} open_stream;

typedef struct machine_files {
    overlay *layer;
    ARRAY_OF(open_stream *) streams;
    int console; // stands in for the standard descriptors, or -1 until it is needed
    bool is_unobserved;
} machine_files;

// files.c
// These make the machine's layer when it is first needed.
machine_files *files_of(sandbox *box);
overlay *calling_layer(void);
void files_destroy(sandbox *box);
// Like fork, but the child shares the machine's open files, as a game expects.
pid_t files_fork_shared(void);
// Whether this process is one that a game has forked.
bool files_in_games_child(void);
// Ends a hook: turns minus an errno value into -1 and errno.
long finish_hook(long result);
// Counts a use by the hook's caller, and gives the seed that decides its result.
uint64_t seed_for_use(sandbox_aspect aspect, const char *function, const char *subject,
                      const void *caller);
#define SEED_FOR(aspect, function, subject)                                                        \
    seed_for_use(SANDBOX_ASPECT_##aspect, function, subject, __builtin_return_address(0))
// An absolute path as a machine with this settings seed sees it. The caller frees it.
char *files_show_path(sandbox *box, uint64_t seed, const char *path);
// Where the system finds the file that the calling machine has at this path, or NULL. The caller
// frees it.
char *files_real_path(const char *path);
overlay_kind descriptor_kind(const sandbox *box, int file);
// The calling machine's descriptor that this number stands for, or -1 with errno set.
int own_descriptor(int number);
// Gives the calling machine the result of a call that makes a descriptor.
int adopt_descriptor(int descriptor);

// own_descriptors.c
ssize_t files_read(sandbox *box, int file, void *bytes, size_t size);
ssize_t files_write(sandbox *box, int file, const void *bytes, size_t size);
int hook_close(int file);
int hook_dup3(int from, int to, int flags);
int hook_ftruncate(int file, off_t size);

// paths.c
// The mode is passed in a register, so it can be read whether it was given or not.
int hook_openat(int folder, const char *path, int flags, mode_t mode);
int open_for_caller(int folder, const char *path, int flags, mode_t mode, const void *caller);
int hook_fstatat(int folder, const char *path, struct stat *status, int flags);

// memory_map.c
bool is_memory_map(const char *path);
int open_memory_map(void);

// streams.c
FILE *hook_fdopen(int file, const char *mode);
int hook_fclose(FILE *stream);
open_stream *find_stream(const FILE *stream);

// folders.c
DIR *open_folder(int parent, const char *path);
struct dirent *read_folder(DIR *folder, const char *function, const void *caller);
int hook_closedir(DIR *folder);

// variables.c
// Prepares the variables that a new machine can read without a call.
void variables_start(sandbox *box);
// The machine's `environ`.
char **variables_of(sandbox *box);
// The value for a machine with this settings seed, unless the game has set one. NULL if unset.
char *variable_for_seed(sandbox *box, const char *name, uint64_t seed);
void variables_destroy(sandbox *box);

// locale.c
// Whether the locale sorts text as a dictionary does. LC_GLOBAL_LOCALE is the calling thread's.
bool locale_has_dictionary_order(locale_t locale);

// confinement.c
// Keeps the calling thread, and all that it starts, from changing any file. False if the kernel
// can't.
bool confine_thread(void);
bool can_confine(void);

static inline overlay_path path_at(int folder, const char *text, int flags) {
    return (overlay_path){folder, text, flags};
}

static inline overlay_path path_of(const char *text) {
    return path_at(AT_FDCWD, text, 0);
}

static inline overlay_path link_at(const char *text) {
    return path_at(AT_FDCWD, text, AT_SYMLINK_NOFOLLOW);
}

static inline overlay_path path_of_descriptor(int file) {
    return path_at(own_descriptor(file), "", AT_EMPTY_PATH);
}

static inline libc_globals *libc_globals_of(const sandbox *box) {
    return as_pointer(box->base + box->image->libc_globals_offset);
}

static inline bool is_cxx_library(const void *address) {
    const sandbox *box = calling_box();
    const module *owner = image_module_at(box->image, (uintptr_t)address - box->base);
    uint64_t offset = (uintptr_t)address - box->base;
    return owner &&
           (owner->is_runtime || module_has_runtime_code_at(owner, offset - owner->offset));
}

// Copies into memory that the game frees. NULL if its heap is full.
static inline void *copy_for_game(const void *bytes, size_t size) {
    void *copy = malloc_for_game(size, 0);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static inline bool is_standard(int file) {
    return file >= 0 && file <= STDERR_FILENO;
}

static inline int fail_with(int error) {
    errno = error;
    return -1;
}

// On x86-64, the functions whose names end in 64 are the same as the plain ones.
#define HOOK_64(name, function) HOOK(name, function), HOOK(name "64", function)

#endif
