// A private view of the computer's files. It shows the real ones, and keeps all changes in memory.
//
// Nothing is ever written to disk, so nothing is left behind. Its descriptors are real ones, for a
// real file that is open for reading only, or for an in-memory file. It knows which descriptors
// are its own, and refuses all others. It ignores permissions, as if its user were root, so that
// results don't depend on who runs it.
//
// Functions that return a number work like the system call of a similar name, and return minus an
// errno value on failure. Use each overlay from one thread at a time.
#ifndef RETICK_OVERLAY_OVERLAY_H
#define RETICK_OVERLAY_OVERLAY_H

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

typedef struct overlay overlay;

enum {
    OVERLAY_MAX_DESCRIPTORS = 1024,
    OVERLAY_NAME_BYTES = 4096, // what each new name counts toward the limit
};

typedef enum overlay_access {
    OVERLAY_READ, // of its contents, its status, its entries, or that it is missing
    OVERLAY_OPEN_FOR_WRITING,
    OVERLAY_CHANGE,
} overlay_access;

typedef struct overlay_desc {
    size_t limit_bytes;                // beyond this, writes fail with ENOSPC
    uint64_t (*now_ns)(void *context); // for the times of files
    // May be NULL. Paths are absolute and have no links.
    void (*observe)(void *context, overlay_access access, const char *path);
    void *context;
} overlay_desc;

// Starts in the process's working directory. Raises the process's soft limit on descriptors.
overlay *overlay_create(const overlay_desc *desc);
// Closes all its descriptors. NULL is allowed.
void overlay_destroy(overlay *layer);
// Makes "/NAME" another path to "/", which no listing shows.
void overlay_add_root_alias(overlay *layer, const char *name);
// Returns the previous mask.
mode_t overlay_set_umask(overlay *layer, mode_t mask);

// Whether a fork would share any of its contents or file offsets with the child.
bool overlay_has_shared_state(const overlay *layer);
// In a forked child, gives the overlay its own contents, offsets and shared mappings. The parent
// must leave its overlay alone meanwhile. Pipes and sockets stay shared.
void overlay_unshare(overlay *layer);

// ---- Paths

typedef struct overlay_path {
    int folder; // a descriptor, or AT_FDCWD
    const char *text;
    int flags; // AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH count
} overlay_path;

// Inode numbers count up in the order in which files are first examined.
int overlay_stat(overlay *layer, overlay_path path, struct stat *status);
int overlay_change_folder(overlay *layer, overlay_path path);
// On success, the caller frees the text that each of these three gives.
int overlay_read_link(overlay *layer, overlay_path path, char **target);
// The absolute path without links.
int overlay_full_path(overlay *layer, overlay_path path, char **full);
// Where code that bypasses the overlay can read the file, until the overlay is next used.
int overlay_real_path(overlay *layer, overlay_path path, char **real);

// `mode` includes the type. `target` is for a symbolic link.
int overlay_make(overlay *layer, overlay_path path, mode_t mode, const char *target);
int overlay_link(overlay *layer, overlay_path from, overlay_path to);
int overlay_remove(overlay *layer, overlay_path path, bool is_folder);
int overlay_rename(overlay *layer, overlay_path from, overlay_path to, unsigned flags);
int overlay_set_mode(overlay *layer, overlay_path path, mode_t mode);
int overlay_set_owner(overlay *layer, overlay_path path, uid_t user, gid_t group);
int overlay_set_times(overlay *layer, overlay_path path, const struct timespec times[2]);

// Extended attributes. Setting a NULL value removes one.
ssize_t overlay_get_attribute(overlay *layer, overlay_path path, const char *name, void *value,
                              size_t capacity);
ssize_t overlay_list_attributes(overlay *layer, overlay_path path, char *names, size_t capacity);
int overlay_set_attribute(overlay *layer, overlay_path path, const char *name, const void *value,
                          size_t size, int flags);

// ---- Descriptors

typedef enum overlay_kind {
    OVERLAY_FOREIGN, // not one of its descriptors
    OVERLAY_OTHER,   // a pipe, a socket or a device
    OVERLAY_FOLDER,
    OVERLAY_REAL_FILE,
    OVERLAY_PRIVATE_FILE,
    // The overlay's user must serve these two. The descriptors themselves act like /dev/zero and
    // /dev/null.
    OVERLAY_RANDOM,  // /dev/random or /dev/urandom
    OVERLAY_CONSOLE, // /dev/stdout, or another name of a standard stream
} overlay_kind;

int overlay_open(overlay *layer, overlay_path path, int flags, mode_t mode);
overlay_kind overlay_kind_of(const overlay *layer, int descriptor);
// Takes over a new descriptor and returns it, or closes it if there are too many. `original` is
// the one that it duplicates, or -1.
int overlay_adopt(overlay *layer, int descriptor, int original);
// Call this once a descriptor has been closed or replaced.
void overlay_forget(overlay *layer, int descriptor);
// The lowest of its descriptors that is at least this one, or -1.
int overlay_next_descriptor(const overlay *layer, int from);

// Call this before writing to a descriptor. An offset of -1 is the descriptor's own.
int overlay_reserve(overlay *layer, int descriptor, off_t offset, size_t size);
// Call these after writing to it or resizing it, and after reading from it.
void overlay_note_write(overlay *layer, int descriptor);
void overlay_note_read(overlay *layer, int descriptor);
// Like flock, among this overlay's descriptors. A request that would wait is granted at once.
int overlay_lock(overlay *layer, int descriptor, int operation);

// Whether the next reading of this folder starts a listing, and so needs a seed.
bool overlay_starts_listing(const overlay *layer, int descriptor);
// Like getdents64. The order depends only on the names and the seed. A seed that leaves 0 when
// divided by 4 sorts the names, one that leaves 1 reverses that, and the others shuffle them.
ssize_t overlay_list(overlay *layer, int descriptor, uint64_t seed, void *entries, size_t capacity);
// Like lseek. Going back to 0 ends the listing.
off_t overlay_seek_folder(overlay *layer, int descriptor, off_t offset, int whence);

#endif
