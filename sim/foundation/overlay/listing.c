// Lists an overlay's folders, in an order that the real file system has no part in.
#include "base/digest.h"
#include "overlay/internal.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void listing_clear(open_file *opened) {
    for (size_t i = 0; i < opened->listing.count; i++) {
        free(opened->listing.items[i].name);
    }
    opened->listing.count = opened->position = 0;
}

// As in a real file system, a name keeps its place among the others when files are added.
static int compare_by_seed(const void *first, const void *second, void *context) {
    const char *a = (*(const entry *const *)first)->name,
               *b = (*(const entry *const *)second)->name;
    uint64_t seed = *(const uint64_t *)context;
    if (seed % 4 >= 2) {
        uint64_t a_key = digest_text(seed, a), b_key = digest_text(seed, b);
        if (a_key != b_key) {
            return a_key < b_key ? -1 : 1;
        }
    }
    return seed % 4 == 1 ? strcmp(b, a) : strcmp(a, b);
}

static int start_listing(overlay *layer, open_file *opened, uint64_t seed) {
    static char self_name[] = ".", parent_name[] = "..";
    node *folder = opened->file;
    entry self = {.name = self_name, .file = folder};
    entry parent = {.name = parent_name, .file = folder->parent ? folder->parent : folder};
    entry_list entries = {0};
    *ARRAY_PUSH(&entries) = &self;
    *ARRAY_PUSH(&entries) = &parent;
    observe_node(layer, OVERLAY_READ, folder);
    int status = node_list(layer, folder, &entries);
    qsort_r(entries.items, entries.count, sizeof *entries.items, compare_by_seed, &seed);
    for (size_t i = 0; status == 0 && i < entries.count; i++) {
        const entry *each = entries.items[i];
        *ARRAY_PUSH(&opened->listing) =
            (listed_name){must_copy(each->name), each->file->type, node_inode(layer, each->file)};
    }
    free(entries.items);
    return status;
}

bool overlay_starts_listing(const overlay *layer, int descriptor) {
    const open_file *opened = open_file_of(layer, descriptor);
    return opened && opened->file && opened->file->type == S_IFDIR && opened->listing.count == 0;
}

ssize_t overlay_list(overlay *layer, int descriptor, uint64_t seed, void *entries,
                     size_t capacity) {
    open_file *opened = open_file_of(layer, descriptor);
    if (!opened || !opened->file || opened->file->type != S_IFDIR) {
        return opened ? -ENOTDIR : -EBADF;
    }
    int status = opened->listing.count == 0 ? start_listing(layer, opened, seed) : 0;
    size_t used = 0;
    for (; opened->position < opened->listing.count; opened->position++) {
        const listed_name *next = &opened->listing.items[opened->position];
        size_t length = strlen(next->name),
               size = (offsetof(struct dirent, d_name) + length + 8) & ~7u;
        if (size > capacity - used) {
            return used ? (ssize_t)used : -EINVAL;
        }
        struct dirent record = {.d_ino = next->inode,
                                .d_off = (off_t)opened->position + 1,
                                .d_reclen = (unsigned short)size,
                                .d_type = (unsigned char)IFTODT(next->type)};
        memcpy(record.d_name, next->name, length);
        memcpy((char *)entries + used, &record, size);
        used += size;
    }
    return status ? status : (ssize_t)used;
}

off_t overlay_seek_folder(overlay *layer, int descriptor, off_t offset, int whence) {
    open_file *opened = open_file_of(layer, descriptor);
    if (!opened) {
        return -EBADF;
    }
    offset += whence == SEEK_CUR ? (off_t)opened->position : 0;
    if (offset < 0 || (whence != SEEK_SET && whence != SEEK_CUR)) {
        return -EINVAL;
    }
    if (offset == 0) {
        listing_clear(opened);
    }
    opened->position = (size_t)offset;
    return offset;
}
