// Follows paths through an overlay, and says what is known about the files that they lead to.
#include "overlay/internal.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40,
    BLOCK_BYTES = 4096,
    DEVICE_NUMBER = 0x801,
};

// The real entries of /proc/self/fd would lead past the overlay, and to descriptors of others.
static node *find_descriptor(overlay *layer, const char *name, bool follows) {
    char *end;
    long number = strtol(name, &end, 10);
    if (*end || number < 0 || number > INT_MAX) {
        return NULL;
    }
    if (number <= STDERR_FILENO) {
        return layer->console;
    }
    const open_file *opened = open_file_of(layer, (int)number);
    struct stat status;
    if (!opened || fstat((int)number, &status) != 0) {
        return NULL;
    }
    if (!opened->file) {
        return node_show_real(layer, follows ? status.st_mode : S_IFLNK,
                              must_format("/proc/self/fd/%ld", number));
    }
    if (follows) {
        return opened->file;
    }
    node *link = node_make(layer, S_IFLNK | ACCESSPERMS);
    link->stored = node_path(opened->file);
    return link;
}

// Moves from the folder `at->file` to its entry `at->name`.
static int enter(overlay *layer, place *at, bool follows) {
    node *folder = at->folder = at->file;
    if (strcmp(at->name, "..") == 0) {
        at->file = folder->parent ? folder->parent : folder;
    } else if (folder->real && fnmatch("/proc/[0-9]*/fd", folder->real, 0) == 0) {
        at->file = strcmp(at->name, ".") == 0 ? folder : find_descriptor(layer, at->name, follows);
    } else if (strcmp(at->name, ".") != 0 &&
               !(folder == layer->root && string_list_has(&layer->root_aliases, at->name))) {
        return node_find(layer, folder, at->name, &at->file);
    }
    *at->name = '\0';
    return at->file ? 0 : -ENOENT;
}

static int walk(overlay *layer, node *from, const char *text, bool follows, unsigned *links,
                place *at);

static int follow_link(overlay *layer, unsigned *links, place *at) {
    if (++*links > MAX_LINKS) {
        return -ELOOP;
    }
    char *target = node_link_target(at->file);
    int status = target ? walk(layer, at->folder, target, true, links, at) : -errno;
    free(target);
    return status;
}

static int walk(overlay *layer, node *from, const char *text, bool follows, unsigned *links,
                place *at) {
    at->folder = at->file = *text == '/' ? layer->root : from;
    *at->name = '\0';
    while (*text) {
        if (at->file && at->file->type != S_IFDIR) {
            return -ENOTDIR;
        }
        text += strspn(text, "/");
        size_t length = strcspn(text, "/");
        if (length == 0) {
            break;
        }
        if (!at->file || length > NAME_MAX) {
            return at->file ? -ENAMETOOLONG : -ENOENT;
        }
        *(char *)mempcpy(at->name, text, length) = '\0';
        text += length;
        int status = enter(layer, at, follows || *text);
        if (status == 0 && at->file && at->file->type == S_IFLNK && (follows || *text)) {
            status = follow_link(layer, links, at);
        }
        if (status != 0) {
            return status;
        }
    }
    return 0;
}

int path_resolve(overlay *layer, overlay_path path, place *found) {
    if (!path.text || (!*path.text && !(path.flags & AT_EMPTY_PATH))) {
        return path.text ? -ENOENT : -EFAULT;
    }
    if (strnlen(path.text, PATH_MAX) == PATH_MAX) {
        return -ENAMETOOLONG;
    }
    node *from = layer->working_folder;
    if (*path.text != '/' && path.folder != AT_FDCWD) {
        const open_file *opened = open_file_of(layer, path.folder);
        if (!opened || !opened->file) {
            return !opened ? -EBADF : *path.text ? -ENOTDIR : -EINVAL;
        }
        from = opened->file;
    }
    unsigned links = 0;
    int status = walk(layer, from, path.text, !(path.flags & AT_SYMLINK_NOFOLLOW), &links, found);
    if (status == -ENOENT) {
        observe_place(layer, OVERLAY_READ, found);
    }
    return status;
}

int path_find(overlay *layer, overlay_path path, overlay_access access, node **found) {
    place at;
    int status = path_resolve(layer, path, &at);
    if (status != 0) {
        return status;
    }
    observe_place(layer, at.file ? access : OVERLAY_READ, &at);
    *found = at.file;
    return at.file ? 0 : -ENOENT;
}

// What depends on the kind of file system is replaced, so that it is the same on all computers.
int overlay_stat(overlay *layer, overlay_path path, struct stat *status) {
    const open_file *opened = open_file_of(layer, path.folder);
    if (opened && !opened->file && path.text && !*path.text && path.flags & AT_EMPTY_PATH) {
        return fstat(path.folder, status) == 0 ? 0 : -errno;
    }
    node *file;
    int result = path_find(layer, path, OVERLAY_READ, &file);
    if (result != 0) {
        return result;
    }
    if (node_is_private_file(file) && file->contents >= 0) {
        contents_measure(layer, file);
    }
    result = node_status(file, status);
    if (result == 0) {
        status->st_dev = DEVICE_NUMBER;
        status->st_ino = node_inode(layer, file);
        status->st_nlink = file->parent || file->real ? file->link_count : 0;
        status->st_size = file->type == S_IFDIR ? BLOCK_BYTES : status->st_size;
        status->st_blksize = BLOCK_BYTES;
        status->st_blocks = (status->st_size + BLOCK_BYTES - 1) / BLOCK_BYTES * (BLOCK_BYTES / 512);
    }
    return result;
}

int overlay_change_folder(overlay *layer, overlay_path path) {
    node *file;
    int status = path_find(layer, path, OVERLAY_READ, &file);
    if (status != 0 || file->type != S_IFDIR) {
        return status ? status : -ENOTDIR;
    }
    layer->working_folder = file;
    return 0;
}

int overlay_read_link(overlay *layer, overlay_path path, char **target) {
    node *file;
    path.flags |= AT_SYMLINK_NOFOLLOW;
    int status = path_find(layer, path, OVERLAY_READ, &file);
    if (status != 0 || file->type != S_IFLNK) {
        return status ? status : -EINVAL;
    }
    *target = node_link_target(file);
    return *target ? 0 : -errno;
}

int overlay_full_path(overlay *layer, overlay_path path, char **full) {
    place at;
    int status = path_resolve(layer, path, &at);
    if (status != 0 || !at.file) {
        return status ? status : -ENOENT;
    }
    node named = {.parent = at.folder, .name = at.name}; // a file may have several names
    *full = node_path(*at.name ? &named : at.file);
    return 0;
}

int overlay_real_path(overlay *layer, overlay_path path, char **real) {
    node *file;
    int status = path_find(layer, path, OVERLAY_READ, &file);
    if (status != 0 || (!file->real && file->type != S_IFREG)) {
        return status ? status : -ENOENT;
    }
    return contents_path(layer, file, real);
}
