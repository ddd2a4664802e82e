// Keeps the tree of files that an overlay has looked up, made or removed.
#include "overlay/internal.h"

#include <dirent.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SECOND_NS 1000000000u

static char *join(const char *folder, const char *name) {
    return must_format("%s/%s", strcmp(folder, "/") == 0 ? "" : folder, name);
}

node *node_show_real(overlay *layer, mode_t type, char *real) {
    node *file = must_allocate(1, sizeof *file);
    *file =
        (node){.type = type & S_IFMT, .real = real, .index = layer->nodes.count, .contents = -1};
    return *ARRAY_PUSH(&layer->nodes) = file;
}

node *node_make(overlay *layer, mode_t mode) {
    node *file = node_show_real(layer, mode, NULL);
    file->has_own_status = true;
    file->status = (struct stat){.st_mode = mode, .st_uid = geteuid(), .st_gid = getegid()};
    node_touch(layer, file, true);
    file->status.st_atim = file->status.st_mtim;
    return file;
}

static void free_entry(void *item) {
    free(((entry *)item)->name);
    free(item);
}

void node_free(overlay *layer, node *file) {
    node *last = layer->nodes.items[--layer->nodes.count];
    layer->nodes.items[last->index = file->index] = last;
    if (file->contents >= 0) {
        close(file->contents);
    }
    for (size_t i = 0; i < file->attributes.count; i++) {
        layer->used_bytes -= file->attributes.items[i].size;
        free(file->attributes.items[i].name);
        free(file->attributes.items[i].value);
    }
    layer->used_bytes -= node_is_private_file(file) ? (size_t)file->status.st_size : 0;
    tdestroy(file->entries, free_entry);
    free(file->attributes.items);
    free(file->real);
    free(file->name);
    free(file->stored);
    free(file);
}

// ---- Entries

static int compare_entries(const void *first, const void *second) {
    return strcmp(((const entry *)first)->name, ((const entry *)second)->name);
}

static entry *find_entry(const node *folder, const char *name) {
    entry **found = tfind(&(entry){.name = (char *)name}, &folder->entries, compare_entries);
    return found ? *found : NULL;
}

static entry *put_entry(node *folder, const char *name, node *file) {
    entry *slot = find_entry(folder, name);
    if (!slot) {
        slot = must_allocate(1, sizeof *slot);
        slot->name = must_copy(name);
        must_have(tsearch(slot, &folder->entries, compare_entries));
    }
    if (slot->file) {
        slot->file->link_count--;
    }
    slot->file = file;
    if (file) {
        free(file->name);
        file->name = must_copy(slot->name);
        file->parent = folder;
        file->link_count++;
    }
    return slot;
}

// Returns 0, with errno set, if there is no such file.
static mode_t real_type(const node *folder, const char *name) {
    if (!folder->real) {
        errno = ENOENT;
        return 0;
    }
    struct stat status;
    char *path = join(folder->real, name);
    mode_t type = lstat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
    free(path);
    return type;
}

static node *add_real_entry(overlay *layer, node *folder, const char *name, mode_t type) {
    return put_entry(folder, name, node_show_real(layer, type, join(folder->real, name)))->file;
}

int node_find(overlay *layer, node *folder, const char *name, node **found) {
    const entry *known = find_entry(folder, name);
    if (known) {
        *found = known->file;
        return 0;
    }
    mode_t type = real_type(folder, name);
    *found = type ? add_real_entry(layer, folder, name, type) : NULL;
    return type || errno == ENOENT ? 0 : -errno;
}

static int add_real_entries(overlay *layer, node *folder) {
    DIR *stream = opendir(folder->real);
    if (!stream) {
        return -errno;
    }
    for (const struct dirent *each; (each = readdir(stream));) {
        const char *name = each->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || find_entry(folder, name)) {
            continue;
        }
        mode_t type = each->d_type ? (mode_t)DTTOIF(each->d_type) : real_type(folder, name);
        if (type) {
            add_real_entry(layer, folder, name, type);
        }
    }
    closedir(stream);
    return 0;
}

static void collect_entry(const void *item, VISIT visit, void *list) {
    const entry *each = *(const entry *const *)item;
    if ((visit == postorder || visit == leaf) && each->file) {
        *ARRAY_PUSH((entry_list *)list) = each;
    }
}

int node_list(overlay *layer, node *folder, entry_list *entries) {
    int status = folder->real ? add_real_entries(layer, folder) : 0;
    twalk_r(folder->entries, collect_entry, entries);
    return status;
}

void node_set_entry(overlay *layer, node *folder, const char *name, node *file) {
    entry *slot = put_entry(folder, name, file);
    layer->used_bytes -= slot->is_charged ? OVERLAY_NAME_BYTES : 0;
    slot->is_charged = file != NULL;
    layer->used_bytes += slot->is_charged ? OVERLAY_NAME_BYTES : 0;
    if (!file && !real_type(folder, name)) {
        tdelete(slot, &folder->entries, compare_entries);
        free_entry(slot);
    }
    node_touch(layer, folder, true);
}

// ---- Status

int node_status(const node *file, struct stat *status) {
    if (file->has_own_status) {
        *status = file->status;
        return 0;
    }
    if ((file->type == S_IFLNK ? lstat : stat)(file->real, status) != 0) {
        return -errno;
    }
    status->st_atim = status->st_mtim; // reading the file would change it
    return 0;
}

void node_touch(overlay *layer, node *file, bool is_modified) {
    if (node_status(file, &file->status) != 0) {
        file->status = (struct stat){.st_mode = file->type};
    }
    file->has_own_status = true;
    uint64_t now_ns = layer->desc.now_ns(layer->desc.context);
    file->status.st_ctim =
        (struct timespec){(time_t)(now_ns / SECOND_NS), (long)(now_ns % SECOND_NS)};
    if (is_modified) {
        file->status.st_mtim = file->status.st_ctim;
    }
}

ino_t node_inode(overlay *layer, node *file) {
    if (!file->inode) {
        file->inode = ++layer->last_inode;
    }
    return file->inode;
}

char *node_link_target(const node *link) {
    if (!link->real) {
        return must_copy(link->stored);
    }
    char *target = must_allocate(PATH_MAX + 1, 1);
    if (readlink(link->real, target, PATH_MAX) < 0) {
        free(target);
        return NULL;
    }
    return target;
}

char *node_path(const node *file) {
    if (!file->parent) {
        return must_copy(file->real ? file->real : "/");
    }
    char *folder = node_path(file->parent), *path = join(folder, file->name);
    free(folder);
    return path;
}

void observe_node(const overlay *layer, overlay_access access, const node *file) {
    if (layer->desc.observe && file && file->link_count > 0) {
        char *path = node_path(file);
        layer->desc.observe(layer->desc.context, access, path);
        free(path);
    }
}

void observe_place(const overlay *layer, overlay_access access, const place *at) {
    node named = {.parent = at->folder, .name = (char *)at->name, .link_count = 1};
    observe_node(layer, access, *at->name ? &named : at->file);
}
