// Keeps the extended attributes of an overlay's files.
#include "overlay/internal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>

static void add(overlay *layer, node *file, const char *name, const void *value, size_t size) {
    *ARRAY_PUSH(&file->attributes) =
        (attribute){must_copy(name), memcpy(must_allocate(size + 1, 1), value, size), size};
    layer->used_bytes += size;
}

// Those of the system, such as security labels, differ between computers and are left out.
static void copy_real_attributes(overlay *layer, node *file) {
    char *names = must_allocate(XATTR_LIST_MAX, 1), *value = must_allocate(XATTR_SIZE_MAX, 1);
    ssize_t length = llistxattr(file->real, names, XATTR_LIST_MAX);
    for (const char *name = names; name - names < length; name += strlen(name) + 1) {
        ssize_t size = lgetxattr(file->real, name, value, XATTR_SIZE_MAX);
        if (size >= 0 && strncmp(name, "user.", strlen("user.")) == 0) {
            add(layer, file, name, value, (size_t)size);
        }
    }
    free(names);
    free(value);
}

static int find_file(overlay *layer, overlay_path path, overlay_access access, node **file) {
    int status = path_find(layer, path, access, file);
    if (status == 0 && (*file)->real && !(*file)->has_own_attributes) {
        (*file)->has_own_attributes = true;
        copy_real_attributes(layer, *file);
    }
    return status;
}

static attribute *find_attribute(const node *file, const char *name) {
    for (size_t i = 0; i < file->attributes.count; i++) {
        if (strcmp(file->attributes.items[i].name, name) == 0) {
            return &file->attributes.items[i];
        }
    }
    return NULL;
}

ssize_t overlay_get_attribute(overlay *layer, overlay_path path, const char *name, void *value,
                              size_t capacity) {
    node *file;
    int status = find_file(layer, path, OVERLAY_READ, &file);
    const attribute *found = status == 0 ? find_attribute(file, name) : NULL;
    if (!found || (capacity > 0 && capacity < found->size)) {
        return status ? status : found ? -ERANGE : -ENODATA;
    }
    if (capacity > 0) {
        memcpy(value, found->value, found->size);
    }
    return (ssize_t)found->size;
}

ssize_t overlay_list_attributes(overlay *layer, overlay_path path, char *names, size_t capacity) {
    node *file;
    int status = find_file(layer, path, OVERLAY_READ, &file);
    size_t used = 0;
    for (size_t i = 0; status == 0 && i < file->attributes.count; i++) {
        const char *name = file->attributes.items[i].name;
        size_t size = strlen(name) + 1;
        if (capacity > 0 && size > capacity - used) {
            return -ERANGE;
        }
        if (capacity > 0) {
            memcpy(names + used, name, size);
        }
        used += size;
    }
    return status ? status : (ssize_t)used;
}

int overlay_set_attribute(overlay *layer, overlay_path path, const char *name, const void *value,
                          size_t size, int flags) {
    node *file;
    int status = find_file(layer, path, OVERLAY_CHANGE, &file);
    if (status != 0 || size > XATTR_SIZE_MAX || !has_room(layer, size)) {
        return status ? status : size > XATTR_SIZE_MAX ? -E2BIG : -ENOSPC;
    }
    attribute *old = find_attribute(file, name);
    if (old ? flags & XATTR_CREATE : flags & XATTR_REPLACE || !value) {
        return old ? -EEXIST : -ENODATA;
    }
    if (old) {
        layer->used_bytes -= old->size;
        free(old->name);
        free(old->value);
        *old = file->attributes.items[--file->attributes.count];
    }
    if (value) {
        add(layer, file, name, value, size);
    }
    node_touch(layer, file, false);
    return 0;
}
