// Makes, links, removes and renames files in an overlay, and changes their status.
#include "overlay/internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The last part of the path is the name to act on, even if it is a link.
static int resolve_name(overlay *layer, overlay_path path, place *found) {
    path.flags = AT_SYMLINK_NOFOLLOW;
    return path_resolve(layer, path, found);
}

static int check_free(const overlay *layer, const place *at) {
    if (at->file) {
        observe_place(layer, OVERLAY_READ, at);
        return -EEXIST;
    }
    if (at->folder->link_count == 0) {
        return -ENOENT;
    }
    return has_room(layer, OVERLAY_NAME_BYTES) ? 0 : -ENOSPC;
}

static void set_entry(overlay *layer, const place *at, node *file) {
    observe_place(layer, OVERLAY_CHANGE, at);
    node_set_entry(layer, at->folder, at->name, file);
}

int place_fill(overlay *layer, place *at, mode_t mode) {
    int status = check_free(layer, at), ends[2] = {-1, -1};
    if (status != 0 || (S_ISFIFO(mode) && pipe2(ends, O_CLOEXEC) != 0)) {
        return status ? status : -errno;
    }
    at->file = node_make(layer, S_ISLNK(mode) ? mode : mode & ~layer->umask);
    if (S_ISFIFO(mode)) {
        at->file->contents = ends[0];
        close(ends[1]);
    }
    set_entry(layer, at, at->file);
    return 0;
}

int overlay_make(overlay *layer, overlay_path path, mode_t mode, const char *target) {
    if (!S_ISREG(mode) && !S_ISDIR(mode) && !S_ISFIFO(mode) && !S_ISLNK(mode)) {
        return -EPERM;
    }
    if (S_ISLNK(mode) && (!target || !*target || strlen(target) >= PATH_MAX)) {
        return !target ? -EFAULT : *target ? -ENAMETOOLONG : -ENOENT;
    }
    place at;
    int status = resolve_name(layer, path, &at);
    status = status ? status : place_fill(layer, &at, mode);
    if (status == 0 && S_ISLNK(mode)) {
        at.file->stored = must_copy(target);
        at.file->status.st_size = (off_t)strlen(target);
    }
    return status;
}

int overlay_link(overlay *layer, overlay_path from, overlay_path to) {
    node *file;
    place at;
    int status = path_find(layer, from, OVERLAY_READ, &file);
    status = status ? status : resolve_name(layer, to, &at);
    status = status ? status : check_free(layer, &at);
    if (status != 0 || file->type == S_IFDIR) {
        return status ? status : -EPERM;
    }
    set_entry(layer, &at, file);
    return 0;
}

static int check_removable(overlay *layer, const place *at, bool is_folder) {
    if (!at->file) {
        observe_place(layer, OVERLAY_READ, at);
        return -ENOENT;
    }
    if ((at->file->type == S_IFDIR) != is_folder) {
        return is_folder ? -ENOTDIR : -EISDIR;
    }
    if (!*at->name) {
        return -EINVAL;
    }
    entry_list entries = {0};
    int status = is_folder ? node_list(layer, at->file, &entries) : 0;
    free(entries.items);
    return entries.count > 0 ? -ENOTEMPTY : status;
}

int overlay_remove(overlay *layer, overlay_path path, bool is_folder) {
    place at;
    int status = resolve_name(layer, path, &at);
    status = status ? status : check_removable(layer, &at, is_folder);
    if (status == 0) {
        set_entry(layer, &at, NULL);
        contents_release(layer, at.file);
    }
    return status;
}

static bool lies_within(const node *folder, const node *outer) {
    while (folder && folder != outer) {
        folder = folder->parent;
    }
    return folder != NULL;
}

static int check_rename(overlay *layer, const place *from, const place *to, unsigned flags) {
    bool exchanges = flags & RENAME_EXCHANGE;
    if (!from->file || (exchanges && !to->file) || to->folder->link_count == 0) {
        return -ENOENT;
    }
    if (!*from->name || !*to->name) {
        return -EBUSY;
    }
    if (to->file && flags & RENAME_NOREPLACE) {
        return -EEXIST;
    }
    if (lies_within(to->folder, from->file) || (exchanges && lies_within(from->folder, to->file))) {
        return -EINVAL;
    }
    bool replaces = to->file && to->file != from->file && !exchanges;
    return replaces ? check_removable(layer, to, from->file->type == S_IFDIR) : 0;
}

int overlay_rename(overlay *layer, overlay_path from, overlay_path to, unsigned flags) {
    place source, target;
    int status = flags > RENAME_EXCHANGE ? -EINVAL : resolve_name(layer, from, &source);
    status = status ? status : resolve_name(layer, to, &target);
    status = status ? status : check_rename(layer, &source, &target, flags);
    if (status != 0 || source.file == target.file) {
        return status;
    }
    set_entry(layer, &source, flags & RENAME_EXCHANGE ? target.file : NULL);
    set_entry(layer, &target, source.file);
    contents_release(layer, target.file);
    return 0;
}

// ---- Status

static int find_status(overlay *layer, overlay_path path, struct stat **status) {
    node *file;
    int result = path_find(layer, path, OVERLAY_CHANGE, &file);
    if (result == 0) {
        node_touch(layer, file, false);
        *status = &file->status;
    }
    return result;
}

int overlay_set_mode(overlay *layer, overlay_path path, mode_t mode) {
    struct stat *status;
    int result = find_status(layer, path, &status);
    if (result == 0) {
        status->st_mode = (status->st_mode & S_IFMT) | (mode & ALLPERMS);
    }
    return result;
}

int overlay_set_owner(overlay *layer, overlay_path path, uid_t user, gid_t group) {
    struct stat *status;
    int result = find_status(layer, path, &status);
    if (result == 0) {
        status->st_uid = user == (uid_t)-1 ? status->st_uid : user;
        status->st_gid = group == (gid_t)-1 ? status->st_gid : group;
    }
    return result;
}

int overlay_set_times(overlay *layer, overlay_path path, const struct timespec times[2]) {
    struct stat *status;
    int result = find_status(layer, path, &status);
    for (size_t i = 0; result == 0 && i < 2; i++) {
        struct timespec *time = i == 0 ? &status->st_atim : &status->st_mtim;
        if (!times || times[i].tv_nsec != UTIME_OMIT) {
            *time = !times || times[i].tv_nsec == UTIME_NOW ? status->st_ctim : times[i];
        }
    }
    return result;
}
