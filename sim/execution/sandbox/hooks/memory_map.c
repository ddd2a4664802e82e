// Writes the /proc/self/maps of one machine, in which a garbage collector may look for its roots.
#include "sandbox/hooks/files.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

static void write_range(int file, uintptr_t start, uintptr_t end, uint32_t flags, uint64_t offset,
                        const char *name) {
    dprintf(file, "%08" PRIxPTR "-%08" PRIxPTR " %c%c%cp %08" PRIx64 " 00:00 %-26d %s\n",
            align_down(start, PAGE_BYTES), align_up(end, PAGE_BYTES), flags & PF_R ? 'r' : '-',
            flags & PF_W ? 'w' : '-', flags & PF_X ? 'x' : '-', align_down(offset, PAGE_BYTES),
            *name == '/', name);
}

static const module *next_by_address(const sandbox_image *image, const module *last) {
    const module *next = NULL;
    for (const module *each = image->modules; each < image->modules + image->module_count; each++) {
        next = each->offset > last->offset && (!next || each->offset < next->offset) ? each : next;
    }
    return next;
}

static void write_modules(int file, const sandbox *box) {
    for (const module *each = box->image->modules; each; each = next_by_address(box->image, each)) {
        for (size_t i = 0; i < each->segment_count; i++) {
            const Elf64_Phdr *segment = &each->segments[i];
            uintptr_t start = box->base + each->offset + segment->p_vaddr;
            if (segment->p_type == PT_LOAD) {
                write_range(file, start, start + segment->p_memsz, segment->p_flags,
                            segment->p_offset, each->path);
            }
        }
    }
}

// Only the kernel knows how the game has protected these.
static void write_own_mappings(int file, const sandbox *box) {
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    for (size_t capacity = 0; maps && getline(&line, &capacity, maps) > 0;) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        uintptr_t annex = FIRST_ANNEX + box->environment.slot * ANNEX_BYTES;
        if ((start >= box->mappings.start && start < box->slot_start + SLOT_BYTES) ||
            start - annex < ANNEX_BYTES) {
            uint32_t flags = (rest[1] == 'r' ? PF_R : 0) | (rest[2] == 'w' ? PF_W : 0) |
                             (rest[3] == 'x' ? PF_X : 0);
            write_range(file, start, end, flags, 0, "");
        }
    }
    free(line);
    if (maps) {
        fclose(maps);
    }
}

bool is_memory_map(const char *path) {
    if (!path || strncmp(path, "/proc/", strlen("/proc/")) != 0) {
        return false;
    }
    char *rest;
    return strcmp(path, "/proc/self/maps") == 0 || strcmp(path, "/proc/thread-self/maps") == 0 ||
           (strtol(path + strlen("/proc/"), &rest, 10) == identity_process_id(calling_box()) &&
            strcmp(rest, "/maps") == 0);
}

int open_memory_map(void) {
    const sandbox *box = calling_box();
    int file = memfd_create("retick-maps", MFD_CLOEXEC);
    write_modules(file, box);
    for (uint32_t i = 0; i < box->threads->count; i++) {
        const game_thread *each = &box->threads->all[i];
        write_range(file, each->stack_low, each->stack_high, PF_R | PF_W, 0, i ? "" : "[stack]");
    }
    if (box->game_heap.low < box->game_heap.high) {
        write_range(file, box->game_heap.low, box->game_heap.high, PF_R | PF_W, 0, "[heap]");
    }
    write_own_mappings(file, box);
    lseek(file, 0, SEEK_SET);
    return adopt_descriptor(file);
}
