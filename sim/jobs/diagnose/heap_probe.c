// Fills chosen parts of a guarded heap, and describes the access to the last byte that it filled.
#include "diagnose/memory_runner.h"
#include "sandbox/heap_guard.h"
#include "sandbox/modules.h"

#include <string.h>

enum {
    ZONE = SANDBOX_RED_ZONE_BYTES,
    TRIED_HOLDERS = 16,
};

static struct {
    const runner *run;
    const memory_probe *probe;
    sandbox_block newest, block; // the second holds the watched byte
    uintptr_t byte;              // 0 unless it is being watched
    uint8_t plain_value;         // what it would hold without the fill
    uint64_t reads;
    bool is_being_moved; // by realloc
} heap;

static sandbox_block block_at(const sandbox *box, uintptr_t address) {
    sandbox_blocks blocks = sandbox_get_blocks(box);
    return *sandbox_block_at(&blocks, address);
}

static void *pointer_to(uintptr_t address) {
    return (void *)address; // NOLINT(performance-no-int-to-ptr): it lies in the machine
}

// ---- Names

typedef struct holder_search {
    const graph *state;
    sandbox_span block;
    size_t tries;
    char *name;
} holder_search;

static void find_holder_in(holder_search *self, sandbox_span memory) {
    uintptr_t word, end = memory.start + memory.size;
    for (uintptr_t at = memory.start + -memory.start % sizeof word;
         at + sizeof word <= end && !*self->name && self->tries < TRIED_HOLDERS;
         at += sizeof word) {
        sandbox_copy_memory(&word, pointer_to(at), sizeof word);
        if (word - self->block.start >= self->block.size) {
            continue;
        }
        self->tries++;
        graph_name name = graph_name_of(self->state, at);
        if (*name.type && name.field.size >= sizeof word) {
            memcpy(self->name, name.path, sizeof name.path);
        }
    }
}

static void name_from_roots(const sandbox_map *map, const sandbox_block *block, uintptr_t address) {
    const runner *run = heap.run;
    memory_findings *found = &run->result->memory;
    const adapter_copy *adapter = replay_copy(run->play)->adapter;
    graph_types *types = graph_types_open();
    graph_memory *memory = graph_memory_open(types, run->box);
    graph *state =
        graph_walk(memory, &(graph_roots){.instance = adapter ? adapter_instance(adapter) : NULL});
    graph_name name = graph_name_of(state, address);
    if (block->is_live && address - block->start < block->size && *name.type && !name.is_inferred) {
        FORMAT_INTO(found->path, "%s%s", name.is_internal ? "the spare room of " : "", name.path);
    }
    holder_search search = {state, {block->start, block->size}, .name = found->holder};
    for (size_t i = 0; i < map->sections.count; i++) {
        find_holder_in(&search, map->sections.items[i].memory);
    }
    sandbox_blocks blocks = sandbox_get_blocks(run->box);
    for (const sandbox_block *each = blocks.heap; each < blocks.heap + blocks.heap_count; each++) {
        if (each->is_live && each->start != block->start && !map->may_be_protected) {
            find_holder_in(&search, (sandbox_span){each->start, each->size});
        }
    }
    graph_free(state);
    graph_memory_close(memory);
    graph_types_close(types);
}

static void describe_block(uintptr_t address) {
    memory_findings *found = &heap.run->result->memory;
    sandbox_block block = block_at(heap.run->box, heap.block.start);
    sandbox_map map = sandbox_get_map(heap.run->box);
    found->offset = (int64_t)(address - block.start);
    found->block_bytes = block.size;
    sandbox_describe_site(&map, block.site, found->allocated_in, sizeof found->allocated_in);
    if (!block.is_live) {
        sandbox_describe_site(&map, block.free_site, found->freed_in, sizeof found->freed_in);
    }
    name_from_roots(&map, &block, address);
    sandbox_map_free(&map);
}

// ---- The watched byte

static void stop_watching(void) {
    sandbox_unwatch();
    heap.byte = 0;
}

// A narrow access is named by its start, as long as that lies on the same side of the block's ends.
static void describe_access(const sandbox_access *access, char *place) {
    sandbox_span block = {heap.block.start, heap.block.size};
    bool is_inside = heap.byte - block.start < block.size;
    bool is_narrow = heap.probe->kind == PROBE_HEAP_MISUSE && access->size <= sizeof(uint64_t) &&
                     is_inside == (access->address - block.start < block.size);
    uintptr_t address = is_narrow ? access->address : heap.byte;
    place_of_access(heap.run, place);
    sandbox_name_pointer(block, address, &heap.run->result->memory.local);
    describe_block(address);
}

static bool is_copied_by_realloc(const sandbox_access *access) {
    uint32_t calls[SANDBOX_SITE_CALLS];
    return heap.probe->kind == PROBE_HEAP_UNSET && !access->is_in_game &&
           heap.newest.serial > heap.block.serial && sandbox_site_calls(heap.newest.site, calls) &&
           calls[0] == sandbox_access_backtrace()->offsets[0];
}

static void note_access(void *context, const sandbox_access *access) {
    (void)context;
    memory_findings *found = &heap.run->result->memory;
    if (is_copied_by_realloc(access)) {
        heap.is_being_moved = true;
    } else if (heap.probe->finds_write) {
        describe_access(access, found->written_at);
    } else if (access->reads && ++heap.reads == heap.probe->reads) {
        describe_access(access, found->read_at);
    } else if (heap.reads > heap.probe->reads) {
        sandbox_copy_memory(pointer_to(heap.byte), &heap.plain_value, 1);
    }
    if (access->writes || heap.reads > heap.probe->reads) {
        stop_watching();
    }
}

static void watch_byte(sandbox *box, uintptr_t byte) {
    heap.byte = byte;
    sandbox_watch(box, &(sandbox_watch_desc){&(sandbox_span){byte, 1}, 1, heap.probe->finds_write,
                                             true, MAX_WATCH_FAULTS, .watcher = note_access});
}

// ---- Fills

// Fills a part of a block, as far as the probe has it. `origin` is where its bytes are counted
// from.
static void fill_part(const sandbox_block *block, uintptr_t origin, sandbox_span part) {
    const memory_probe *probe = heap.probe;
    uint64_t wanted = block->serial < probe->count ? PROBE_ALL : probe->bytes;
    size_t before = part.start - origin;
    if (block->serial > probe->count || wanted <= before) {
        return;
    }
    bool has_last = wanted - before <= part.size && (probe->reads || probe->finds_write);
    part.size = wanted - before < part.size ? wanted - before : part.size;
    if (has_last) {
        heap.block = *block;
        sandbox_copy_memory(&heap.plain_value, pointer_to(origin + wanted - 1), 1);
    }
    sandbox_fill(part, probe->fill);
    if (has_last) {
        watch_byte(sandbox_current(), origin + wanted - 1);
    }
}

static void note_allocated(sandbox_span memory, uint8_t fill) {
    memory_findings *found = &heap.run->result->memory;
    sandbox_block block = heap.newest = block_at(sandbox_current(), memory.start);
    bool has_zones = heap.probe->kind == PROBE_HEAP_MISUSE;
    if (!heap.run->control) {
        return;
    }
    found->count = block.serial;
    if (block.serial == heap.probe->count) {
        found->bytes = block.size + (has_zones ? 2 * ZONE : 0);
    }
    if (has_zones) {
        fill_part(&block, block.start - ZONE, (sandbox_span){block.start - ZONE, ZONE});
        fill_part(&block, block.start - ZONE, (sandbox_span){block.start + block.size, ZONE});
    } else if (fill) {
        sandbox_fill(memory, 0);
        fill_part(&block, block.start, memory);
    }
}

static void note_freed(sandbox_span memory) {
    sandbox_block block = block_at(sandbox_current(), memory.start);
    if (heap.run->control && heap.probe->kind == PROBE_HEAP_MISUSE) {
        fill_part(&block, block.start - ZONE, memory);
    } else if (heap.byte && block.serial == heap.block.serial) {
        size_t offset = heap.byte - block.start;
        stop_watching();
        if (heap.is_being_moved && offset < heap.newest.size) {
            heap.block = heap.newest;
            watch_byte(sandbox_current(), heap.block.start + offset);
        }
        heap.is_being_moved = false;
    }
}

void heap_probe_open(runner *run) {
    static const sandbox_heap_guard guard = {note_allocated, note_freed};
    heap.run = run;
    heap.probe = &run->setup->memory;
    sandbox_trace_allocations(true);
    sandbox_guard_heaps(&guard);
}

// The watch may have used up its faults on other data in the same page.
void heap_probe_before_step(const runner *run) {
    if (heap.byte && run->step_number == heap.probe->window.last) {
        watch_byte(run->box, heap.byte);
    }
}

// ---- Writes to memory that was filled

// Returns the offset of the first byte that lacks the fill, or the size.
static size_t find_change(sandbox_span memory) {
    const uint8_t *bytes = pointer_to(memory.start);
    size_t at = 0;
    while (at < memory.size && bytes[at] == heap.probe->fill) {
        at++;
    }
    return at;
}

// A long overrun reaches the next block from below, so the zones after blocks are tried first.
static void find_damage(const sandbox *box, memory_findings *found) {
    sandbox_blocks blocks = sandbox_get_blocks(box);
    for (size_t kind = 0; kind < 3; kind++) {
        for (const sandbox_block *each = blocks.heap; each < blocks.heap + blocks.heap_count;
             each++) {
            const sandbox_span parts[] = {{each->start + each->size, ZONE},
                                          {each->start, each->is_live ? 0 : each->size},
                                          {each->start - ZONE, ZONE}};
            sandbox_span part = parts[kind];
            size_t at = each->serial ? find_change(part) : part.size;
            if (at < part.size) {
                sandbox_span outermost = {kind == 0 ? part.start + ZONE - 1 : part.start, 1};
                found->damaged_block = each->serial;
                found->damaged_byte = part.start + at - (each->start - ZONE) + 1;
                found->is_zone_exceeded = kind != 1 && find_change(outermost) == 0;
                return;
            }
        }
    }
}

void heap_probe_close(const runner *run) {
    memory_findings *found = &run->result->memory;
    uintptr_t byte = heap.byte;
    stop_watching();
    if (byte && !*found->allocated_in) {
        describe_block(byte);
    }
    if (run->control && heap.probe->kind == PROBE_HEAP_MISUSE && heap.probe->count == PROBE_ALL) {
        find_damage(run->box, found);
    }
}
