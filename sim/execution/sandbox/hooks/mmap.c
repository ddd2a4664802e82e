// Places the memory that a game maps, or takes with sbrk, at repeatable addresses of its machine.
#include "sandbox/hooks/files.h"
#include "sandbox/machine/call_site.h"
#include "sandbox/memory/fill.h"
#include "sandbox/memory/protection.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>

// Addresses are given out from the slot first, and then from the annex.
static void areas_of(const sandbox *box, sandbox_span areas[2]) {
    areas[0] =
        (sandbox_span){box->mappings.start, box->slot_start + BREAK_AT - box->mappings.start};
    areas[1] = (sandbox_span){FIRST_ANNEX + box->environment.slot * ANNEX_BYTES, ANNEX_BYTES};
}

static void release(sandbox *box, uintptr_t start, size_t size) {
    sandbox_span areas[2];
    areas_of(box, areas);
    for (const sandbox_span *area = areas; area < areas + 2; area++) {
        uintptr_t from = start > area->start ? start : area->start;
        uintptr_t end = start + align_up(size, PAGE_BYTES), area_end = area->start + area->size;
        end = end < area_end ? end : area_end;
        if (from < end) {
            free_ranges_add(&box->mappings.free, (sandbox_span){from, end - from});
        }
    }
}

static free_ranges *free_ranges_of(sandbox *box) {
    if (!box->mappings.free.items) {
        release(box, FIRST_SLOT, FIRST_ANNEX + SANDBOX_SLOTS * ANNEX_BYTES - FIRST_SLOT);
    }
    return &box->mappings.free;
}

// Reading a file's mapping past the end of the file faults.
static size_t readable_size(size_t size, int flags, int file, off_t offset) {
    static struct stat status; // not on the game's stack, where it would leave the file's times
    if (flags & MAP_ANONYMOUS || fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        return size;
    }
    size_t rest = status.st_size > offset ? (size_t)(status.st_size - offset) : 0;
    return size < rest ? size : rest;
}

static void note_mapped(sandbox *box, void *memory, size_t size, size_t readable,
                        sandbox_site site) {
    uintptr_t start = (uintptr_t)memory;
    free_ranges_remove(free_ranges_of(box), (sandbox_span){start, align_up(size, PAGE_BYTES)});
    box->mappings.has_any_outside |= !mappings_may_hold(box, start);
    block_table_unmapped(&box->game_heap.table, (sandbox_span){start, size});
    block_table_mapped(&box->game_heap.table, (sandbox_span){start, readable}, site);
}

static void note_unmapped(sandbox *box, void *memory, size_t size) {
    free_ranges_of(box);
    release(box, (uintptr_t)memory, size);
    protection_note_mapping((sandbox_span){(uintptr_t)memory, size}, PROT_NONE);
    block_table_unmapped(&box->game_heap.table, (sandbox_span){(uintptr_t)memory, size});
}

void mappings_free(sandbox *box) {
    if (box->mappings.free.items) {
        sandbox_span areas[2];
        areas_of(box, areas);
        munmap(as_pointer(areas[1].start), areas[1].size);
        free(box->mappings.free.items);
    }
}

// Only one machine could have an address outside its own, so such a hint is ignored, as it may be.
static uintptr_t choose_address(sandbox *box, uintptr_t hint, size_t size) {
    const free_ranges *ranges = free_ranges_of(box);
    sandbox_span wanted = {align_down(hint, PAGE_BYTES), align_up(size, PAGE_BYTES)};
    return free_ranges_hold(ranges, wanted) ? wanted.start : free_ranges_find(ranges, wanted.size);
}

static void *hook_mmap(void *hint, size_t size, int access, int flags, int file, off_t offset) {
    sandbox *box = calling_box();
    file = flags & MAP_ANONYMOUS ? -1 : own_descriptor(file);
    bool is_placed = flags & (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT);
    uintptr_t address = is_placed ? 0 : choose_address(box, (uintptr_t)hint, size);
    void *memory =
        address ? mmap(as_pointer(address), size, access, flags | MAP_FIXED_NOREPLACE, file, offset)
                : MAP_FAILED;
    if (memory == MAP_FAILED) {
        memory = mmap(hint, size, access, flags, file, offset);
    }
    if (memory != MAP_FAILED) {
        note_mapped(box, memory, size, readable_size(size, flags, file, offset), CALL_SITE);
        protection_note_mapping((sandbox_span){(uintptr_t)memory, size}, access);
        box->game_heap.table.has_protected |= !(access & PROT_READ);
    }
    return memory;
}

static int hook_munmap(void *memory, size_t size) {
    int status = munmap(memory, size);
    if (status == 0) {
        note_unmapped(calling_box(), memory, size);
    }
    return status;
}

// The last argument is passed in a register, so it can be read whether it was given or not.
static void *hook_mremap(void *memory, size_t old_size, size_t size, int flags, void *target) {
    sandbox *box = calling_box();
    uintptr_t old_end = (uintptr_t)memory + align_up(old_size, PAGE_BYTES);
    sandbox_span growth = {old_end, (uintptr_t)memory + align_up(size, PAGE_BYTES) - old_end};
    if (flags == MREMAP_MAYMOVE && size > old_size && growth.size > 0 &&
        !free_ranges_hold(free_ranges_of(box), growth)) {
        target = as_pointer(choose_address(box, 0, size));
        flags |= target ? MREMAP_FIXED : 0;
    }
    // Pages keep their protection as they move.
    bool is_plain = !(protection_flags((uintptr_t)memory) & PAGE_LEFT_ALONE);
    protection_change((sandbox_span){(uintptr_t)memory, old_size}, 0, PAGE_CLEAN | PAGE_WATCHED);
    void *moved = mremap(memory, old_size, size, flags, flags & MREMAP_FIXED ? target : NULL);
    if (moved != MAP_FAILED && !(flags & MREMAP_DONTUNMAP)) {
        note_unmapped(box, memory, old_size);
    }
    if (moved != MAP_FAILED) {
        note_mapped(box, moved, size, size, CALL_SITE);
        protection_note_mapping((sandbox_span){(uintptr_t)moved, size},
                                PROT_WRITE | (is_plain ? PROT_READ : 0));
    }
    return moved;
}

static int hook_mprotect(void *memory, size_t size, int access) {
    calling_box()->game_heap.table.has_protected |= !(access & PROT_READ);
    int status = mprotect(memory, size, access);
    if (status == 0) {
        protection_note_mapping((sandbox_span){(uintptr_t)memory, size}, access);
    }
    return status;
}

// Some advice zeroes the pages.
static int hook_madvise(void *memory, size_t size, int advice) {
    int status = madvise(memory, size, advice);
    if (status == 0) {
        protection_change((sandbox_span){(uintptr_t)memory, size}, 0, PAGE_CLEAN);
    }
    return status;
}

// ---- The program break

static uintptr_t first_break(const sandbox *box) {
    return box->mappings.start + (BREAK_AT - MAPPINGS_AT);
}

static int hook_brk(void *end) {
    sandbox *box = calling_box();
    uintptr_t start = first_break(box), wanted = (uintptr_t)end;
    uintptr_t mapped = align_up(start + box->mappings.break_bytes, PAGE_BYTES);
    uintptr_t needed = align_up(wanted, PAGE_BYTES);
    if (wanted < start || wanted > box->slot_start + SLOT_BYTES ||
        (needed > mapped && !fill_map(mapped, needed - mapped, 0))) {
        errno = ENOMEM;
        return -1;
    }
    if (needed < mapped) {
        munmap(as_pointer(needed), mapped - needed);
        protection_note_mapping((sandbox_span){needed, mapped - needed}, PROT_NONE);
    } else {
        protection_note_mapping((sandbox_span){mapped, needed - mapped}, PROT_READ | PROT_WRITE);
    }
    block_table *table = &box->game_heap.table;
    block_table_unmapped(table, (sandbox_span){start, mapped - start});
    if (wanted > start) {
        block_table_mapped(table, (sandbox_span){start, wanted - start}, 0);
    }
    box->mappings.break_bytes = wanted - start;
    return 0;
}

static void *hook_sbrk(intptr_t increment) {
    const sandbox *box = calling_box();
    uintptr_t earlier = first_break(box) + box->mappings.break_bytes;
    return as_pointer(hook_brk(as_pointer(earlier + (uintptr_t)increment)) == 0 ? earlier
                                                                                : UINTPTR_MAX);
}

const hook mmap_hooks[] = {
    HOOK("mmap", hook_mmap),         HOOK("mmap64", hook_mmap),
    HOOK("munmap", hook_munmap),     HOOK("mremap", hook_mremap),
    HOOK("mprotect", hook_mprotect), HOOK("brk", hook_brk),
    HOOK("sbrk", hook_sbrk),         HOOK("__sbrk", hook_sbrk),
    HOOK("madvise", hook_madvise),   {0},
};
