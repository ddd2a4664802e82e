// Keeps a sorted record of each block, and finds the one at an address.
//
// A heap grows at one end and never merges blocks, so adding to one end keeps the records sorted.
// The table lies at a fixed address, because malloc leaves its pointers on the game's stack.
#include "sandbox/memory/block_table.h"

#include "base/memory.h"
#include "sandbox/memory/address_space.h"
#include "sandbox/memory/fill.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// Each slot's table lies this far above its heap, past the last slot.
#define TABLE_DISTANCE (SANDBOX_SLOTS * SLOT_BYTES)

enum {
    SMALLEST_STRIDE = 32,
    HINT_BYTES = 256,
    MAX_MAPPINGS = 1 << 20,
};

bool block_table_map(block_table *self, sandbox_span region, bool descends) {
    size_t capacity = region.size / SMALLEST_STRIDE;
    size_t record_bytes = (capacity + MAX_MAPPINGS) * sizeof(sandbox_block);
    size_t hint_bytes = (region.size / HINT_BYTES + 1) * sizeof(uint32_t);
    sandbox_span memory = {region.start + TABLE_DISTANCE,
                           align_up(record_bytes + hint_bytes, PAGE_BYTES)};
    if (!fill_map(memory.start, memory.size, 0)) {
        return false;
    }
    madvise(as_pointer(memory.start), memory.size, MADV_NOHUGEPAGE);
    *self = (block_table){.memory = memory,
                          .records = as_pointer(memory.start),
                          .hints = as_pointer(memory.start + record_bytes),
                          .start = region.start,
                          .descends = descends};
    self->mappings = self->records + capacity;
    self->first = self->end = descends ? capacity : 0;
    return true;
}

void block_table_unmap(block_table *self) {
    if (self->records) {
        munmap(self->records, self->memory.size);
    }
}

sandbox_blocks block_table_view(const block_table *self) {
    sandbox_blocks view = {.mappings = self->mappings, .mapping_count = self->mapping_count};
    if (self->first < self->end) {
        view.heap = self->records + self->first;
        view.heap_count = self->end - self->first;
        size_t first_hint = (view.heap[0].start - self->start) / HINT_BYTES;
        size_t last_hint = (view.heap[view.heap_count - 1].start - self->start) / HINT_BYTES;
        view.hints = self->hints + first_hint;
        view.hints_start = self->start + first_hint * HINT_BYTES;
        view.hint_count = last_hint - first_hint + 1;
        view.first_number = self->first + 1;
    }
    return view;
}

// ---- Searching

// How many of the blocks start at or before the address.
static size_t count_up_to(const sandbox_block *blocks, size_t count, uintptr_t address) {
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (blocks[middle].start <= address) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

// The last block of the heap that starts at or before the address, or NULL.
static const sandbox_block *block_before(const sandbox_blocks *blocks, uintptr_t address) {
    size_t part = (address - blocks->hints_start) / HINT_BYTES;
    size_t count = part < blocks->hint_count && blocks->hints[part]
                       ? blocks->hints[part] - blocks->first_number
                       : count_up_to(blocks->heap, blocks->heap_count, address);
    while (count < blocks->heap_count && blocks->heap[count].start <= address) {
        count++;
    }
    // An aligned block may start in a later part than the one that it was counted in.
    while (count > 0 && blocks->heap[count - 1].start > address) {
        count--;
    }
    return count ? &blocks->heap[count - 1] : NULL;
}

static bool holds(const sandbox_block *block, uintptr_t address) {
    return block && block->serial &&
           (address - block->start < block->size || address == block->start);
}

const sandbox_block *sandbox_block_at(const sandbox_blocks *blocks, uintptr_t address) {
    const sandbox_block *block = block_before(blocks, address);
    if (!holds(block, address)) {
        size_t count = count_up_to(blocks->mappings, blocks->mapping_count, address);
        block = count ? &blocks->mappings[count - 1] : NULL;
    }
    return holds(block, address) ? block : NULL;
}

static void *copy_of(const void *items, size_t count, size_t size) {
    return count ? memcpy(must_have(reallocarray(NULL, count, size)), items, count * size) : NULL;
}

sandbox_blocks sandbox_blocks_copy(const sandbox_blocks *blocks) {
    sandbox_blocks copy = *blocks;
    copy.heap = copy_of(blocks->heap, blocks->heap_count, sizeof *blocks->heap);
    copy.mappings = copy_of(blocks->mappings, blocks->mapping_count, sizeof *blocks->mappings);
    copy.hints = copy_of(blocks->hints, blocks->hint_count, sizeof *blocks->hints);
    return copy;
}

void sandbox_blocks_free(sandbox_blocks *copy) {
    free((void *)copy->heap);
    free((void *)copy->mappings);
    free((void *)copy->hints);
}

// ---- The heap

static uint32_t *hint_for(const block_table *self, uintptr_t address) {
    return &self->hints[(address - self->start) / HINT_BYTES];
}

void block_table_add(block_table *self, uintptr_t first, size_t stride, size_t count) {
    if (!self->records) {
        return;
    }
    size_t at = self->descends ? (self->first -= count) : (self->end += count) - count;
    for (uintptr_t start = first; count--; start += stride) {
        self->records[at++].start = start;
        uint32_t *hint = hint_for(self, start);
        *hint = *hint && *hint < at ? *hint : (uint32_t)at;
    }
}

void block_table_start_at(block_table *self, uintptr_t middle) {
    self->first = self->end = self->middle = (middle - self->start) / SMALLEST_STRIDE;
}

void block_table_add_below(block_table *self, uintptr_t lowest) {
    self->records[--self->first].start = lowest;
    *hint_for(self, lowest) = (uint32_t)self->first + 1;
}

// The first record that starts at or after the address. Only an aligned block can lack a hint.
static sandbox_block *record_from(const block_table *self, uintptr_t address) {
    uint32_t hint = *hint_for(self, address);
    sandbox_block *first = self->records + self->first, *last = self->records + self->end - 1;
    sandbox_block *record = hint ? self->records + hint - 1
                                 : first + count_up_to(first, (size_t)(last - first), address - 1);
    while (record < last && record->start < address) {
        record++;
    }
    while (record > first && record[-1].start >= address) {
        record--;
    }
    return record;
}

void block_table_allocated(block_table *self, uintptr_t lowest, uintptr_t start, size_t size,
                           sandbox_site site) {
    if (self->records) {
        sandbox_block *record = record_from(self, lowest);
        *record = (sandbox_block){start, size, .is_live = true, .site = site};
        record->serial = ++self->serial & (UINT64_MAX >> 2);
    }
}

void block_table_resized(block_table *self, uintptr_t start, size_t size) {
    if (self->records) {
        record_from(self, start)->size = size;
    }
}

void block_table_freed(block_table *self, uintptr_t start, sandbox_site site) {
    if (self->records) {
        sandbox_block *record = record_from(self, start);
        record->is_live = false;
        record->free_site = site;
    }
}

// ---- Mappings

static void insert_mapping(block_table *self, sandbox_block added) {
    if (added.size && self->mapping_count < MAX_MAPPINGS) {
        size_t at = count_up_to(self->mappings, self->mapping_count, added.start);
        memmove(self->mappings + at + 1, self->mappings + at,
                (self->mapping_count++ - at) * sizeof added);
        self->mappings[at] = added;
    }
}

// What lies on either side of the pages remains, as a block of its own.
void block_table_unmapped(block_table *self, sandbox_span pages) {
    uintptr_t end = pages.start + align_up(pages.size, PAGE_BYTES);
    for (size_t count; (count = count_up_to(self->mappings, self->mapping_count, end - 1));) {
        sandbox_block before = self->mappings[count - 1], after = before;
        uintptr_t old_end = before.start + before.size;
        if (old_end <= pages.start) {
            return;
        }
        memmove(self->mappings + count - 1, self->mappings + count,
                (self->mapping_count-- - count) * sizeof before);
        before.size = before.start < pages.start ? pages.start - before.start : 0;
        after.start = end;
        after.size = old_end > end ? old_end - end : 0;
        insert_mapping(self, before);
        insert_mapping(self, after);
    }
}

void block_table_mapped(block_table *self, sandbox_span pages, sandbox_site site) {
    sandbox_block added = {pages.start, pages.size, .is_live = true, .is_mapping = true,
                           .site = site};
    added.serial = ++self->serial & (UINT64_MAX >> 2);
    insert_mapping(self, added);
}
