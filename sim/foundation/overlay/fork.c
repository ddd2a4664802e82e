// Separates a forked child's overlay from its parent's.
#include "overlay/internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct mapping {
    char *start, *end;
    int access;
    off_t offset;
    ino_t inode;
} mapping;

typedef ARRAY_OF(mapping) mapping_list;

bool overlay_has_shared_state(const overlay *layer) {
    return layer->resident.count > 0 || layer->descriptor_count > 0;
}

// The kernel's list also follows munmap, mremap and mprotect. Its lines read
// "START-END rw-s OFFSET DEVICE INODE NAME".
static mapping_list find_shared_mappings(void) {
    mapping_list found = {0};
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL, modes[5];
    size_t capacity = 0;
    while (maps && getline(&line, &capacity, maps) > 0) {
        mapping each;
        unsigned long offset;
        if (strstr(line, "/memfd:retick-file") &&
            sscanf(line, "%p-%p %4s %lx %*s %lu", (void **)&each.start, (void **)&each.end, modes,
                   &offset, &each.inode) == 5 &&
            modes[3] == 's') {
            each.offset = (off_t)offset;
            each.access = (modes[0] == 'r' ? PROT_READ : 0) | (modes[1] == 'w' ? PROT_WRITE : 0) |
                          (modes[2] == 'x' ? PROT_EXEC : 0);
            *ARRAY_PUSH(&found) = each;
        }
    }
    free(line);
    if (maps) {
        fclose(maps);
    }
    return found;
}

static void unshare_contents(node *file, const mapping_list *mappings) {
    int copy = contents_copy(file->contents);
    must_have(copy < 0 ? NULL : file);
    for (size_t i = 0; i < mappings->count; i++) {
        const mapping *each = &mappings->items[i];
        if (each->inode == file->contents_inode) {
            void *mapped = mmap(each->start, (size_t)(each->end - each->start), each->access,
                                MAP_SHARED | MAP_FIXED, copy, each->offset);
            must_have(mapped == MAP_FAILED ? NULL : mapped);
        }
    }
    dup3(copy, file->contents, O_CLOEXEC);
    close(copy);
    file->contents_inode = real_inode_of(file->contents);
}

// An earlier child may have closed all that it inherited, so each number is checked before use.
void overlay_unshare(overlay *layer) {
    mapping_list mappings = layer->resident.count ? find_shared_mappings() : (mapping_list){0};
    for (size_t i = 0; i < layer->resident.count; i++) {
        node *file = layer->resident.items[i];
        if (real_inode_of(file->contents) == file->contents_inode) {
            unshare_contents(file, &mappings);
        }
    }
    free(mappings.items);
    for (size_t i = 0; i < layer->table.count; i++) {
        open_file *opened = layer->table.items[i];
        if (opened && opened->file && opened->file->type == S_IFREG &&
            opened->descriptors.items[0] == (int)i && real_inode_of((int)i) == opened->real_inode) {
            contents_reopen(layer, opened);
        }
    }
}
