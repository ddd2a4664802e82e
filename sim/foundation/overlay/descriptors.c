// Opens an overlay's files, and keeps track of its descriptors.
#include "overlay/internal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

int overlay_adopt(overlay *layer, int descriptor, int original) {
    overlay_forget(layer, descriptor);
    if (layer->descriptor_count == OVERLAY_MAX_DESCRIPTORS) {
        close(descriptor);
        return -EMFILE;
    }
    while (layer->table.count <= (size_t)descriptor) {
        *ARRAY_PUSH(&layer->table) = NULL;
    }
    open_file *opened = open_file_of(layer, original);
    opened = opened ? opened : must_allocate(1, sizeof *opened);
    *ARRAY_PUSH(&opened->descriptors) = descriptor;
    layer->table.items[descriptor] = opened;
    layer->descriptor_count++;
    return descriptor;
}

void overlay_forget(overlay *layer, int descriptor) {
    open_file *opened = open_file_of(layer, descriptor);
    if (!opened) {
        return;
    }
    layer->table.items[descriptor] = NULL;
    layer->descriptor_count--;
    int *slot = opened->descriptors.items;
    while (*slot != descriptor) {
        slot++;
    }
    *slot = opened->descriptors.items[--opened->descriptors.count];
    if (opened->descriptors.count > 0) {
        return;
    }
    if (node_is_private_file(opened->file)) {
        contents_measure(layer, opened->file);
    }
    if (opened->file) {
        opened->file->open_count--;
        contents_release(layer, opened->file);
    }
    listing_clear(opened);
    free(opened->listing.items);
    free(opened->descriptors.items);
    free(opened);
}

int overlay_next_descriptor(const overlay *layer, int from) {
    for (size_t i = (size_t)from; i < layer->table.count; i++) {
        if (layer->table.items[i]) {
            return (int)i;
        }
    }
    return -1;
}

static bool is_random_device(const node *file) {
    return file->type == S_IFCHR &&
           (strcmp(file->real, "/dev/urandom") == 0 || strcmp(file->real, "/dev/random") == 0);
}

overlay_kind overlay_kind_of(const overlay *layer, int descriptor) {
    const open_file *opened = open_file_of(layer, descriptor);
    if (!opened || !opened->file) {
        return opened ? OVERLAY_OTHER : OVERLAY_FOREIGN;
    }
    const node *file = opened->file;
    switch (file->type) {
    case S_IFDIR: return OVERLAY_FOLDER;
    case S_IFREG: return file->real ? OVERLAY_REAL_FILE : OVERLAY_PRIVATE_FILE;
    default:
        return file == layer->console   ? OVERLAY_CONSOLE
               : is_random_device(file) ? OVERLAY_RANDOM
                                        : OVERLAY_OTHER;
    }
}

// ---- Opening

static bool is_for_writing(int flags) {
    return (flags & O_ACCMODE) != O_RDONLY || flags & O_TRUNC;
}

static int check_type(const node *file, int flags) {
    if (flags & O_DIRECTORY && file->type != S_IFDIR) {
        return -ENOTDIR;
    }
    switch (file->type) {
    case S_IFDIR: return is_for_writing(flags) || flags & O_CREAT ? -EISDIR : 0;
    case S_IFLNK: return flags & O_PATH ? 0 : -ELOOP;
    case S_IFBLK: return is_for_writing(flags) ? -EACCES : 0;
    default: return 0;
    }
}

static int find_or_make(overlay *layer, overlay_path path, int flags, mode_t mode, place *at) {
    bool must_be_new = flags & O_CREAT && flags & O_EXCL;
    path.flags = flags & O_NOFOLLOW || must_be_new ? AT_SYMLINK_NOFOLLOW : 0;
    mode = S_IFREG | (mode & ALLPERMS);
    int status = path_resolve(layer, path, at);
    if (status != 0) {
        return status;
    }
    if (must_be_new || (!at->file && flags & O_CREAT)) {
        return place_fill(layer, at, mode);
    }
    if (!at->file) {
        observe_place(layer, OVERLAY_READ, at);
        return -ENOENT;
    }
    if ((flags & O_TMPFILE) != O_TMPFILE || at->file->type != S_IFDIR) {
        return check_type(at->file, flags);
    }
    *at = (place){.file = node_make(layer, mode & ~layer->umask)};
    return 0;
}

// This is the only place where a real file is opened for a user of the overlay. By now, a regular
// file that is to be written has contents of its own.
static int open_contents(overlay *layer, node *file, int flags) {
    int kept = O_ACCMODE | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_PATH;
    char *path;
    int status = contents_path(layer, file, &path);
    if (status != 0) {
        return status;
    }
    kept |= node_is_private_file(file) ? O_TRUNC : 0;
    int descriptor = open(is_random_device(file) ? "/dev/zero" : path, flags & kept);
    free(path);
    return descriptor < 0 ? -errno : overlay_adopt(layer, descriptor, -1);
}

int overlay_open(overlay *layer, overlay_path path, int flags, mode_t mode) {
    flags &= flags & O_PATH ? O_PATH | O_CLOEXEC | O_DIRECTORY | O_NOFOLLOW : ~0;
    place at;
    int status = find_or_make(layer, path, flags, mode, &at);
    bool is_written = status == 0 && at.file->type == S_IFREG && is_for_writing(flags);
    status = is_written ? contents_make_private(layer, at.file, flags & O_TRUNC) : status;
    int descriptor = status ? status : open_contents(layer, at.file, flags);
    if (descriptor < 0) {
        return descriptor;
    }
    open_file *opened = open_file_of(layer, descriptor);
    opened->file = at.file;
    opened->real_inode = real_inode_of(descriptor);
    at.file->open_count++;
    if ((flags & O_ACCMODE) != O_WRONLY) {
        observe_place(layer, OVERLAY_READ, &at);
    }
    if (is_written) {
        observe_place(layer, OVERLAY_OPEN_FOR_WRITING, &at);
    }
    if (flags & O_TRUNC) {
        overlay_note_write(layer, descriptor);
    }
    return descriptor;
}

// ---- Using

static node *private_file_of(const overlay *layer, int descriptor) {
    const open_file *opened = open_file_of(layer, descriptor);
    return opened && node_is_private_file(opened->file) ? opened->file : NULL;
}

int overlay_reserve(overlay *layer, int descriptor, off_t offset, size_t size) {
    const node *file = private_file_of(layer, descriptor);
    if (!file) {
        return open_file_of(layer, descriptor) ? 0 : -EBADF;
    }
    size_t length = (size_t)file->status.st_size, end;
    if (size > 0 && fcntl(descriptor, F_GETFL) & O_APPEND) {
        offset = (off_t)length;
    } else if (offset < 0) {
        offset = lseek(descriptor, 0, SEEK_CUR);
    }
    bool overflows = __builtin_add_overflow((size_t)offset, size, &end);
    return !overflows && (end <= length || has_room(layer, end - length)) ? 0 : -ENOSPC;
}

void overlay_note_write(overlay *layer, int descriptor) {
    node *file = private_file_of(layer, descriptor);
    if (file) {
        contents_measure(layer, file);
        node_touch(layer, file, true);
        observe_node(layer, OVERLAY_CHANGE, file);
    }
}

void overlay_note_read(overlay *layer, int descriptor) {
    observe_node(layer, OVERLAY_READ, private_file_of(layer, descriptor));
}

int overlay_lock(overlay *layer, int descriptor, int operation) {
    open_file *opened = open_file_of(layer, descriptor);
    int wanted = operation & ~LOCK_NB;
    if (!opened || (wanted != LOCK_SH && wanted != LOCK_EX && wanted != LOCK_UN)) {
        return opened ? -EINVAL : -EBADF;
    }
    opened->lock = 0;
    for (size_t i = 0; operation & LOCK_NB && wanted != LOCK_UN && i < layer->table.count; i++) {
        const open_file *other = layer->table.items[i];
        if (other && other->file == opened->file && other->lock &&
            (other->lock == LOCK_EX || wanted == LOCK_EX)) {
            return -EWOULDBLOCK;
        }
    }
    opened->lock = wanted == LOCK_UN ? 0 : wanted;
    return 0;
}
