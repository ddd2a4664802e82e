// Divides a region into blocks of fixed size classes, in a chosen order, and reuses freed ones.
#include "sandbox/memory/heap.h"

#include "sandbox/memory/address_space.h"
#include "sandbox/memory/fill.h"
#include "sandbox/memory/sanitizer.h"

#include <string.h>
#include <sys/mman.h>

enum {
    TAG_LIVE = 0x6b697452,
    TAG_FREE = 0x65657246,
    SHUFFLE_BLOCKS = 16,
    HOST_FILL_BYTES = 256, // of a freed block of the runtime, which frees whole pages all the time
    QUARANTINE_BYTES = 256 << 20,
    MIRROR_BYTES = 124 << 20, // both places then lie where pointers in saves are looked for
};

static const sandbox_heap_guard *next_guard;
static const sandbox_heap_mirror *next_mirror;

// Lies just before the memory that the caller gets, or before its red zone.
typedef struct header {
    uint32_t tag;
    uint32_t padding : 31; // from the block's start to here, for alignment
    uint32_t is_marked : 1;
    uint64_t word; // the class in the low byte; above it the size, or the next free block
} header;

// Classes step by 16 bytes up to 128, then by a quarter of each power of two.
static size_t class_of(size_t size) {
    if (size <= 128) {
        return size ? (size - 1) / 16 : 0;
    }
    size_t power = 63 - (size_t)__builtin_clzll(size - 1);
    return 8 + (power - 7) * 4 + (((size - 1) >> (power - 2)) & 3);
}

static size_t class_bytes(size_t class) {
    return class < 8 ? (class + 1) * 16 : (5 + class % 4) << (5 + (class - 8) / 4);
}

static size_t zone_bytes(const heap *self) {
    return self->guard ? SANDBOX_RED_ZONE_BYTES : 0;
}

static header *header_of(const heap *self, const void *memory) {
    return as_pointer((uintptr_t)memory - zone_bytes(self) - sizeof(header));
}

void sandbox_guard_heaps(const sandbox_heap_guard *guard) {
    next_guard = guard;
}

void sandbox_mirror_heaps(const sandbox_heap_mirror *mirror) {
    next_mirror = mirror;
}

void sandbox_fill(sandbox_span memory, uint8_t byte) {
    fill_memory(as_pointer(memory.start), memory.size, byte);
}

bool heap_map(heap *self, uintptr_t start, const sandbox_environment *environment) {
    // Freed blocks serve only their own class, so the region is larger than the limit.
    size_t size = align_up(8 * environment->heap_limit_bytes + 16 * MIB, PAGE_BYTES);
    size = size < HEAP_REGION_BYTES ? size : HEAP_REGION_BYTES;
    bool ascends = next_mirror && (next_mirror->moves || start % SLOT_BYTES != GAME_HEAP_AT);
    sandbox_heap_order order = ascends ? SANDBOX_HEAP_ASCENDING : environment->heap_order;
    *self = (heap){.start = start,
                   .end = start + size,
                   .descends = order == SANDBOX_HEAP_DESCENDING,
                   .shuffles = order == SANDBOX_HEAP_SHUFFLED,
                   .random = environment->address_seed ^ (start % SLOT_BYTES),
                   .limit_bytes = environment->heap_limit_bytes};
    size_t shift = PAGE_BYTES + align_down(next_random(&self->random) % (4 * MIB), 16);
    self->low = self->high = self->descends ? self->end - shift : start + shift;
    if (!fill_map(start, size, 0)) {
        return false;
    }
    madvise(as_pointer(start), size, MADV_NOHUGEPAGE);
    return true;
}

static void start_mirror(heap *self) {
    uint64_t random = next_mirror->seed;
    self->mirror = next_mirror;
    self->low = self->high = self->middle = self->mirrored_end = self->low + MIRROR_BYTES;
    self->mirror_sum = 2 * self->middle - align_down(next_random(&random) % (4 * MIB), 16);
    block_table_start_at(&self->table, self->middle);
}

bool heap_keep_table(heap *self) {
    sandbox_span region = {self->start, self->end - self->start};
    self->guard = next_guard;
    if (!block_table_map(&self->table, region, self->descends)) {
        return false;
    }
    if (next_mirror && next_mirror->moves && region.size > 2 * (size_t)MIRROR_BYTES) {
        start_mirror(self);
    }
    return true;
}

void heap_close(heap *self) {
    block_table_unmap(&self->table);
    UNPOISON(as_pointer(self->low), self->high - self->low);
}

READS_POISON static void push_free(heap *self, uintptr_t block, size_t class) {
    header *head = as_pointer(block);
    head->tag = TAG_FREE;
    head->padding = head->is_marked = 0;
    head->word = self->free_blocks[class] << 8 | class;
    self->free_blocks[class] = block;
}

static uintptr_t other_place(const heap *self, uintptr_t block, size_t class) {
    return self->mirror_sum - block - sizeof(header) - class_bytes(class);
}

// Once a block has no room for a second place, no later one gets any.
static void carve_second_place(heap *self, uintptr_t block, size_t class) {
    size_t stride = sizeof(header) + class_bytes(class);
    if (block == self->mirrored_end && self->high <= self->mirror_sum - self->start - PAGE_BYTES) {
        self->mirrored_end = self->high;
        self->low = other_place(self, block, class);
        POISON(as_pointer(self->low), stride);
        block_table_add_below(&self->table, self->low + sizeof(header));
    }
}

static bool carve_blocks(heap *self, size_t class) {
    size_t stride = sizeof(header) + class_bytes(class);
    size_t count = !self->shuffles || stride > 256 * KIB ? 1 : SHUFFLE_BLOCKS;
    size_t size = count * stride;
    if (size > (self->descends ? self->low - self->start : self->end - self->high)) {
        return false;
    }
    uintptr_t first = self->descends ? self->low - size : self->high;
    if (self->descends) {
        self->low -= size;
    } else {
        self->high += size;
    }
    size_t order[SHUFFLE_BLOCKS] = {0};
    for (size_t i = 1; i < count; i++) {
        size_t other = next_random(&self->random) % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    POISON(as_pointer(first), size);
    block_table_add(&self->table, first + sizeof(header), stride, count);
    if (self->mirror) {
        carve_second_place(self, first, class);
    }
    for (size_t i = 0; i < count; i++) {
        push_free(self, first + order[i] * stride, class);
    }
    return true;
}

static void guard_block(const heap *self, char *memory, size_t size, uint8_t fill) {
    UNPOISON(memory - zone_bytes(self), size + 2 * zone_bytes(self));
    memset(memory - zone_bytes(self), 0, zone_bytes(self));
    memset(memory + size, 0, zone_bytes(self));
    self->guard->allocated((sandbox_span){(uintptr_t)memory, size}, fill);
}

READS_POISON void *heap_allocate(heap *self, size_t size, size_t alignment, uint8_t fill,
                                 sandbox_site site) {
    if (size > self->limit_bytes - self->live_bytes || alignment > GIB) {
        return NULL;
    }
    alignment = alignment > 16 ? alignment : 16;
    size_t class = class_of(size + alignment - 16 + 2 * zone_bytes(self));
    if (!self->free_blocks[class] && !carve_blocks(self, class)) {
        return NULL;
    }
    uintptr_t block = self->free_blocks[class];
    header *head = as_pointer(block);
    if (head->tag != TAG_FREE || (head->word & 0xff) != class) {
        self->is_damaged = true;
        return NULL;
    }
    self->free_blocks[class] = head->word >> 8;
    if (self->mirror && self->mirror->moves(site) && block < self->mirrored_end) {
        block = other_place(self, block, class);
    }
    void *memory = as_pointer(align_up(block + sizeof(header) + zone_bytes(self), alignment));
    head = header_of(self, memory);
    head->tag = TAG_LIVE;
    head->padding = ((uintptr_t)head - block) & INT32_MAX;
    head->is_marked = false;
    head->word = size << 8 | class;
    self->live_bytes += size;
    block_table_allocated(&self->table, block + sizeof(header), (uintptr_t)memory, size, site);
    UNPOISON(memory, size);
    fill_memory(memory, size, fill);
    if (self->guard) {
        guard_block(self, memory, size, fill);
    }
    return memory;
}

READS_POISON heap_status heap_check(const heap *self, const void *memory) {
    uintptr_t address = (uintptr_t)memory;
    if (address % 16 != 0 || address <= self->low || address > self->high) {
        return HEAP_UNKNOWN;
    }
    const header *head = header_of(self, memory);
    if (head->tag == TAG_LIVE && (head->word & 0xff) < HEAP_CLASSES) {
        return HEAP_LIVE;
    }
    return head->tag == TAG_FREE ? HEAP_FREED : HEAP_UNKNOWN;
}

READS_POISON size_t heap_size_of(const heap *self, const void *memory) {
    return header_of(self, memory)->word >> 8;
}

READS_POISON void heap_mark(const heap *self, void *memory) {
    header_of(self, memory)->is_marked = true;
}

READS_POISON bool heap_is_marked(const heap *self, const void *memory) {
    return header_of(self, memory)->is_marked;
}

READS_POISON bool heap_resize_in_place(heap *self, void *memory, size_t size, uint8_t fill) {
    header *head = header_of(self, memory);
    size_t class = head->word & 0xff, old_size = head->word >> 8;
    if (self->guard || head->padding != 0 ||
        size > self->limit_bytes - (self->live_bytes - old_size) || class_of(size) != class) {
        return false;
    }
    head->word = size << 8 | class;
    self->live_bytes += size - old_size;
    block_table_resized(&self->table, (uintptr_t)memory, size);
    POISON(memory, align_up(old_size, 16));
    UNPOISON(memory, size);
    if (size > old_size) {
        fill_memory((char *)memory + old_size, size - old_size, fill);
    }
    return true;
}

// The blocks in quarantine are linked as free ones are, but from the oldest to the newest.
READS_POISON static void quarantine(heap *self, header *head) {
    head->word &= 0xff;
    if (self->oldest_freed) {
        ((header *)as_pointer(self->newest_freed))->word |= (uintptr_t)head << 8;
    } else {
        self->oldest_freed = (uintptr_t)head;
    }
    self->newest_freed = (uintptr_t)head;
    self->quarantined_bytes += class_bytes(head->word);
    while (self->quarantined_bytes > QUARANTINE_BYTES && self->oldest_freed != self->newest_freed) {
        header *oldest = as_pointer(self->oldest_freed);
        self->oldest_freed = oldest->word >> 8;
        self->quarantined_bytes -= class_bytes(oldest->word & 0xff);
        push_free(self, (uintptr_t)oldest - oldest->padding, oldest->word & 0xff);
    }
}

READS_POISON void heap_free(heap *self, void *memory, uint8_t fill, sandbox_site site) {
    header *head = header_of(self, memory);
    size_t size = head->word >> 8;
    self->live_bytes -= size;
    block_table_freed(&self->table, (uintptr_t)memory, site);
    head->tag = TAG_FREE;
    if (self->guard) {
        self->guard->freed((sandbox_span){(uintptr_t)memory, size});
        quarantine(self, head);
        return;
    }
    // A use after free then reads something else on each machine. A huge block gives its pages
    // back.
    bool is_filled_whole = self->table.records || size >= FILL_BY_MAPPING_BYTES;
    fill_memory(memory, is_filled_whole || size < HOST_FILL_BYTES ? size : HOST_FILL_BYTES, fill);
    POISON(memory, align_up(size, 16));
    uintptr_t block = (uintptr_t)head - head->padding;
    size_t class = head->word & 0xff;
    push_free(self, block < self->middle ? other_place(self, block, class) : block, class);
}
