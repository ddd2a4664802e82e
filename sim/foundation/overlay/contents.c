// Keeps the contents of private files, in in-memory files while they are in use.
#include "overlay/internal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 64 * 1024,
    // Descriptors are scarcer than memory, so beyond this many, small files give theirs up.
    RESIDENT_FILES = 8,
    MAX_STORED_BYTES = 1024 * 1024,
};

ino_t real_inode_of(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

// Pieces that are all zeros are left as holes, which take no memory.
static bool copy_pieces(int from, int to) {
    char *piece = must_allocate(PIECE_BYTES, 1);
    off_t at = 0;
    ssize_t size;
    while ((size = pread(from, piece, PIECE_BYTES, at)) > 0) {
        bool is_zero = piece[0] == 0 && memcmp(piece, piece + 1, (size_t)size - 1) == 0;
        if (!is_zero && pwrite(to, piece, (size_t)size, at) != size) {
            break;
        }
        at += size;
    }
    free(piece);
    return size == 0 && ftruncate(to, at) == 0;
}

int contents_copy(int from) {
    int copy = memfd_create("retick-file", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (copy < 0) {
        return -errno;
    }
    if (from >= 0 && !copy_pieces(from, copy)) {
        close(copy);
        return -EIO;
    }
    return copy;
}

static void make_resident(overlay *layer, node *file, int contents) {
    file->contents = contents;
    file->contents_inode = real_inode_of(contents);
    *ARRAY_PUSH(&layer->resident) = file;
}

static int restore(overlay *layer, node *file) {
    int contents = contents_copy(-1);
    if (contents < 0) {
        return contents;
    }
    off_t size = file->status.st_size;
    if (size > 0 && pwrite(contents, file->stored, (size_t)size, 0) != size) {
        close(contents);
        return -EIO;
    }
    free(file->stored);
    file->stored = NULL;
    make_resident(layer, file, contents);
    return 0;
}

int contents_path(overlay *layer, node *file, char **path) {
    int status = node_is_private_file(file) && file->contents < 0 ? restore(layer, file) : 0;
    if (status == 0) {
        // Opening it by this name gives a descriptor with its own offset and access mode.
        *path = file->contents >= 0 ? must_format("/proc/self/fd/%d", file->contents)
                                    : must_copy(file->real ? file->real : "/");
    }
    return status;
}

void contents_measure(overlay *layer, node *file) {
    struct stat status;
    if (fstat(file->contents, &status) == 0) {
        layer->used_bytes += (size_t)(status.st_size - file->status.st_size);
        file->status.st_size = status.st_size;
    }
}

void contents_reopen(overlay *layer, open_file *opened) {
    int first = opened->descriptors.items[0];
    char *path;
    if (contents_path(layer, opened->file, &path) != 0) {
        return;
    }
    int fresh = open(path, fcntl(first, F_GETFL) | O_CLOEXEC);
    free(path);
    if (fresh < 0) {
        return;
    }
    lseek(fresh, lseek(first, 0, SEEK_CUR), SEEK_SET);
    for (size_t i = 0; i < opened->descriptors.count; i++) {
        int each = opened->descriptors.items[i];
        dup3(fresh, each, fcntl(each, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
    }
    opened->real_inode = real_inode_of(fresh);
    close(fresh);
}

static int copy_real_file(const overlay *layer, const node *file) {
    struct stat status;
    int real = open(file->real, O_RDONLY | O_CLOEXEC);
    if (real < 0) {
        return -errno;
    }
    bool fits = fstat(real, &status) == 0 && has_room(layer, (size_t)status.st_size);
    int copy = fits ? contents_copy(real) : -ENOSPC;
    close(real);
    return copy;
}

int contents_make_private(overlay *layer, node *file, bool is_emptied) {
    if (!file->real) {
        return 0;
    }
    int contents = is_emptied ? contents_copy(-1) : copy_real_file(layer, file);
    if (contents < 0) {
        return contents;
    }
    node_touch(layer, file, false);
    free(file->real);
    file->real = NULL;
    file->status.st_size = 0;
    make_resident(layer, file, contents);
    contents_measure(layer, file);
    // Those who already read the real file must see what is written from now on.
    for (size_t i = 0; file->open_count > 0 && i < layer->table.count; i++) {
        open_file *opened = layer->table.items[i];
        if (opened && opened->file == file && opened->descriptors.items[0] == (int)i) {
            contents_reopen(layer, opened);
        }
    }
    return 0;
}

// The system refuses this seal while a mapping could write to the file.
static bool seal_unless_mapped(const node *file) {
    return fcntl(file->contents, F_ADD_SEALS, F_SEAL_WRITE) == 0;
}

// Returns whether the file gave up its descriptor.
static bool evict(overlay *layer, node *file) {
    size_t size = (size_t)file->status.st_size;
    bool is_wanted = layer->resident.count <= RESIDENT_FILES || size > MAX_STORED_BYTES;
    if (file->open_count > 0 || (file->link_count > 0 && is_wanted) || !seal_unless_mapped(file)) {
        return false;
    }
    if (file->link_count == 0) {
        node_free(layer, file);
        return true;
    }
    file->stored = must_allocate(size + 1, 1);
    must_have(pread(file->contents, file->stored, size, 0) < 0 ? NULL : file->stored);
    close(file->contents);
    file->contents = -1;
    return true;
}

void contents_release(overlay *layer, node *file) {
    if (file && file->type == S_IFREG && file->contents < 0 && file->link_count == 0 &&
        file->open_count == 0) {
        node_free(layer, file);
    }
    for (size_t i = layer->resident.count; i-- > 0;) {
        if (evict(layer, layer->resident.items[i])) {
            layer->resident.items[i] = layer->resident.items[--layer->resident.count];
        }
    }
}
