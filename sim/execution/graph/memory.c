// Lists the readable parts of a machine, copies them for a snapshot, and finds addresses in them.
#include "graph/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    COPY_BYTES = 4096,
    ADDRESS_BITS = 47,
};

static void add_span(graph_memory *self, uintptr_t start, uintptr_t end) {
    if (start < end) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the machine lies in this process
        *ARRAY_PUSH(&self->spans) = (memory_span){start, end - start, (const uint8_t *)start};
    }
}

static int by_start(const void *left, const void *right) {
    uintptr_t first = ((const memory_span *)left)->start,
              second = ((const memory_span *)right)->start;
    return (first > second) - (first < second);
}

// A game may map pages over a part of its own heap.
static void sort_spans(graph_memory *self) {
    memory_span *spans = self->spans.items;
    if (!spans) {
        return;
    }
    qsort(spans, self->spans.count, sizeof *spans, by_start);
    size_t kept = 1;
    for (size_t i = 1; i < self->spans.count; i++) {
        if (spans[i].start >= spans[kept - 1].start + spans[kept - 1].size) {
            spans[kept++] = spans[i];
        }
    }
    self->spans.count = kept;
}

// Such as the guard page of a fiber's stack. The kernel lists mappings in the order of addresses.
static void leave_out_protected(graph_memory *self) {
    FILE *list = fopen("/proc/self/maps", "re");
    graph_memory all = *self;
    self->spans.items = NULL;
    self->spans.count = self->spans.capacity = 0;
    char *line = NULL, *rest;
    uintptr_t from = 0;
    for (size_t capacity = 0, at = 0; at < all.spans.count;) {
        bool has_line = list && getline(&line, &capacity, list) > 0;
        uintptr_t start = has_line ? strtoull(line, &rest, 16) : UINTPTR_MAX;
        uintptr_t end = has_line ? strtoull(rest + 1, &rest, 16) : UINTPTR_MAX;
        if (has_line && rest[1] == 'r') {
            continue;
        }
        for (; at < all.spans.count; at++) {
            memory_span span = all.spans.items[at];
            uintptr_t span_end = span.start + span.size;
            add_span(self, span.start > from ? span.start : from,
                     span_end < start ? span_end : start);
            if (span_end > end) {
                break;
            }
        }
        from = end;
    }
    free(line);
    free(all.spans.items);
    if (list) {
        fclose(list);
    }
}

static void list_spans(graph_memory *self) {
    for (size_t i = 0; i < self->map.segments.count; i++) {
        sandbox_span each = self->map.segments.items[i];
        add_span(self, each.start, each.start + each.size);
    }
    const sandbox_blocks *blocks = &self->blocks;
    if (blocks->heap_count) {
        const sandbox_block *last = &blocks->heap[blocks->heap_count - 1];
        add_span(self, blocks->heap[0].start, last->start + last->size);
    }
    for (size_t i = 0; i < blocks->mapping_count; i++) {
        add_span(self, blocks->mappings[i].start,
                 blocks->mappings[i].start + blocks->mappings[i].size);
    }
    sort_spans(self);
    if (self->map.may_be_protected) {
        leave_out_protected(self);
    }
}

graph_memory *graph_memory_open(graph_types *types, sandbox *box) {
    graph_memory *self = must_allocate(1, sizeof *self);
    *self = (graph_memory){types, sandbox_get_map(box), sandbox_get_blocks(box),
                           .environment = *sandbox_get_environment(box)};
    if (sandbox_is_hidden(box)) {
        self->hidden_box = box;
        sandbox_set_hidden(box, false);
    }
    for (size_t i = 0; i < self->map.modules.count; i++) {
        type_index_add(&types->reader.index, self->map.modules.items[i].debug);
    }
    list_spans(self);
    return self;
}

static void hide_again(graph_memory *self) {
    if (self->hidden_box) {
        sandbox_set_hidden(self->hidden_box, true);
        self->hidden_box = NULL;
    }
}

// Pages of zeros aren't written, so what the game has only reserved costs the copy no memory.
static const uint8_t *copy_of(memory_span span) {
    static const uint8_t zeros[COPY_BYTES];
    uint8_t *copy = must_allocate(span.size, 1), page[COPY_BYTES] = {0};
    for (size_t at = 0; at < span.size; at += COPY_BYTES) {
        size_t size = span.size - at < COPY_BYTES ? span.size - at : COPY_BYTES;
        sandbox_copy_memory(page, span.bytes + at, size);
        if (memcmp(page, zeros, size) != 0) {
            memcpy(copy + at, page, size);
        }
    }
    return copy;
}

graph_memory *graph_memory_snapshot(graph_types *types, sandbox *box) {
    graph_memory *self = graph_memory_open(types, box);
    for (size_t i = 0; i < self->spans.count; i++) {
        self->spans.items[i].bytes = copy_of(self->spans.items[i]);
    }
    self->blocks = sandbox_blocks_copy(&self->blocks);
    self->is_snapshot = true;
    hide_again(self);
    return self;
}

void graph_memory_close(graph_memory *memory) {
    if (!memory) {
        return;
    }
    hide_again(memory);
    if (memory->is_snapshot) {
        for (size_t i = 0; i < memory->spans.count; i++) {
            free((void *)memory->spans.items[i].bytes);
        }
        sandbox_blocks_free(&memory->blocks);
    }
    free(memory->spans.items);
    sandbox_map_free(&memory->map);
    free(memory);
}

// ---- Reading

// The first span that ends after the address, or NULL.
static const memory_span *span_from(const graph_memory *self, uintptr_t address) {
    size_t low = 0, high = self->spans.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (self->spans.items[middle].start + self->spans.items[middle].size > address) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low < self->spans.count ? &self->spans.items[low] : NULL;
}

const uint8_t *graph_read(const graph_memory *memory, uintptr_t address, size_t size) {
    const memory_span *span = span_from(memory, address);
    bool fits = span && span->start <= address && size <= span->start + span->size - address;
    return fits ? span->bytes + (address - span->start) : NULL;
}

uint64_t graph_read_number(const graph_memory *memory, uintptr_t address, size_t size) {
    const uint8_t *bytes = size <= sizeof(uint64_t) ? graph_read(memory, address, size) : NULL;
    uint64_t number = 0;
    if (bytes && size == sizeof number) {
        return load_word(bytes);
    }
    for (size_t i = 0; bytes && i < size; i++) {
        number |= (uint64_t)load_byte(bytes + i) << 8 * i;
    }
    return number;
}

sandbox_span graph_readable_part(const graph_memory *memory, sandbox_span range) {
    const memory_span *span = span_from(memory, range.start);
    uintptr_t end = range.start + range.size;
    if (!span || span->start >= end) {
        return (sandbox_span){end, 0};
    }
    uintptr_t start = span->start > range.start ? span->start : range.start;
    end = span->start + span->size < end ? span->start + span->size : end;
    return (sandbox_span){start, end - start};
}

bool graph_is_live(const graph_memory *memory, uintptr_t address, size_t size) {
    if (!graph_read(memory, address, size)) {
        return false;
    }
    const sandbox_block *block = sandbox_block_at(&memory->blocks, address);
    return block ? block->is_live && size <= block->start + block->size - address
                 : graph_is_in_image(memory, address);
}

uintptr_t graph_address_in(const graph_memory *memory, uint64_t word) {
    bool is_nan = (word >> 51 & 0xfff) == 0xfff;
    uintptr_t address = is_nan ? word & (((uint64_t)1 << ADDRESS_BITS) - 1) : word;
    if (address - memory->map.slot.start < memory->map.slot.size) {
        return address;
    }
    // The kernel places a mapping that mremap moves, or that doesn't fit in the slot.
    const sandbox_blocks *blocks = &memory->blocks;
    bool may_be_mapped = blocks->mapping_count && address >= blocks->mappings[0].start &&
                         address >> ADDRESS_BITS == 0;
    return may_be_mapped && span_from(memory, address) && sandbox_block_at(blocks, address)
               ? address
               : 0;
}

bool graph_is_in_image(const graph_memory *memory, uintptr_t address) {
    return address - memory->map.slot.start < memory->map.slot.size &&
           sandbox_owner_of(address).region == SANDBOX_REGION_IMAGE;
}

const sandbox_module *graph_module_at(const graph_memory *memory, uintptr_t address,
                                      uint64_t *in_file) {
    for (size_t i = 0; i < memory->map.modules.count; i++) {
        const sandbox_module *each = &memory->map.modules.items[i];
        *in_file = address - memory->map.image_start - each->offset;
        if (*in_file < each->size) {
            return each;
        }
    }
    return NULL;
}

graph_variable graph_variable_at(const graph_memory *memory, uintptr_t address) {
    for (size_t i = 0; i < memory->map.sections.count; i++) {
        const sandbox_section *in = &memory->map.sections.items[i];
        size_t offset = address - in->memory.start;
        if (offset >= in->memory.size) {
            continue;
        }
        static_variable listed = variables_find_whole(debug_module_variables(in->debug),
                                                      in->address + offset, in->is_thread_local);
        uint64_t start = listed.start > in->address ? listed.start - in->address : 0;
        uint64_t end = listed.start + listed.size - in->address;
        end = end < in->memory.size ? end : in->memory.size;
        return (graph_variable){{in->memory.start + start, end - start}, in, listed};
    }
    return (graph_variable){.section = NULL};
}

declaration graph_variable_declaration(const graph_memory *memory, const graph_variable *variable) {
    declaration found =
        declaration_of_variable(variable->section->debug, variable->listed, &memory->types->reader);
    found.type = found.type && found.type->size <= variable->extent.size ? found.type : NULL;
    return found;
}
