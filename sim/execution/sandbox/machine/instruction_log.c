// Records the instructions that are being stepped, and replaces addresses by positions.
#include "sandbox/instruction_log.h"

#include "base/digest.h"
#include "sandbox/machine/frames.h"
#include "sandbox/machine/instruction_inputs.h"
#include "sandbox/machine/stepping.h"

#include <string.h>
#include <sys/mman.h>

#define MAX_LOGGED_BYTES (256 * MIB)

enum {
    MAX_DEPTH = 4096,
    ARITHMETIC_FLAGS = 0x8c5,
};

static struct {
    const sandbox *box;
    instruction_log log;
    size_t used_bytes;
    bool has_overflowed;
    instruction_watcher *watcher;
    void *context;
    uint32_t number, depth;
    uintptr_t callers_sp[MAX_DEPTH];
    sandbox_blocks blocks; // as the game's code last saw them, since malloc may be changing them
} logger;

// ---- Positions

static uint64_t make_position(position_kind kind, uint64_t offset) {
    const uint64_t mask = ((uint64_t)1 << POSITION_KIND_SHIFT) - 1;
    return (uint64_t)(POSITION_MARK + kind) << POSITION_KIND_SHIFT | (offset & mask);
}

// In a mirrored heap, both places of a block are equally many records away from the start. Unlike a
// serial number, that stays the same if only one run makes some other allocation.
static uint64_t block_position(const sandbox *box, const sandbox_blocks *blocks,
                               uintptr_t address) {
    size_t low = 0, high = blocks->heap_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (blocks->heap[middle].start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == 0) {
        return address;
    }
    const sandbox_block *block = &blocks->heap[low - 1];
    const block_table *table = &box->game_heap.table;
    ptrdiff_t distance = block - (table->records + table->middle);
    uint64_t number = box->game_heap.mirror ? (uint64_t)(distance < 0 ? -distance - 1 : distance)
                                            : (uint64_t)block->serial;
    return make_position(POSITION_BLOCK, (number << 32) + (address - block->start));
}

static uint64_t position_in(const sandbox *box, const sandbox_blocks *blocks, uint64_t value) {
    sandbox_owner owner = sandbox_owner_of(value);
    const heap *game_heap = &box->game_heap, *host_heap = &box->host_heap;
    if (owner.box != box) {
        return value;
    }
    if (owner.region == SANDBOX_REGION_IMAGE) {
        return make_position(POSITION_IMAGE, owner.offset);
    }
    if (owner.region == SANDBOX_REGION_STACK) {
        return make_position(POSITION_STACK, value - box->stack_top);
    }
    if (value >= game_heap->start && value < game_heap->end) {
        return block_position(box, blocks, value);
    }
    return value >= host_heap->start && value < host_heap->end
               ? make_position(POSITION_RUNTIME, value - host_heap->low)
               : make_position(POSITION_MAPPING, value - box->mappings.start);
}

uint64_t sandbox_position_of(const sandbox *box, uint64_t value) {
    sandbox_blocks blocks = block_table_view(&box->game_heap.table);
    return position_in(box, &blocks, value);
}

static uint64_t position_of(uint64_t value) {
    return position_in(logger.box, &logger.blocks, value);
}

// ---- Memory

// Returns where they are in the log.
static uint32_t log_bytes(uintptr_t address, size_t size) {
    uint8_t *bytes = logger.log.bytes + logger.used_bytes;
    copy_unchecked(bytes, as_pointer(address), size);
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, bytes + at, sizeof word);
        word = position_of(word);
        memcpy(bytes + at, &word, sizeof word);
    }
    logger.used_bytes += size;
    return (uint32_t)(logger.used_bytes - size);
}

static logged_operand log_operand(const instruction *next, const memory_operand *used) {
    // A masked vector may reach into a page that doesn't exist.
    size_t in_page = PAGE_BYTES - used->address % PAGE_BYTES;
    size_t size = next->is_evex && in_page < used->size ? in_page : used->size;
    logger.has_overflowed |= logger.used_bytes + 4 * size > MAX_LOGGED_BYTES;
    if (!size || logger.has_overflowed) {
        return (logged_operand){0};
    }
    uint64_t word = 0;
    copy_unchecked(&word, as_pointer(align_down(used->address, sizeof word)), sizeof word);
    return (logged_operand){
        used->address,         position_of(used->address),     position_of(word),
        (uint32_t)size,        log_bytes(used->address, size), .reads = used->reads,
        .writes = used->writes};
}

static void finish_writes(logged_instruction *done) {
    for (logged_operand *each = done->operands; each < done->operands + 2; each++) {
        each->after = each->writes ? log_bytes(each->address, each->size) : 0;
    }
}

// ---- Instructions

// Going by the stack pointer also covers longjmp and exceptions.
static uint32_t follow_calls(const instruction *next, uintptr_t top) {
    while (logger.depth && top >= logger.callers_sp[logger.depth - 1]) {
        logger.depth--;
    }
    uint32_t depth = logger.depth;
    if (instruction_is_call(next) && depth < MAX_DEPTH) {
        logger.callers_sp[logger.depth++] = top;
    }
    return depth;
}

static void log_instruction(const instruction *next, const memory_operand *operands, size_t count,
                            const greg_t *registers) {
    uintptr_t at = (uintptr_t)registers[REG_RIP];
    bool is_in_game = machine_is_image_address(at);
    if (is_in_game) {
        logger.blocks = block_table_view(&logger.box->game_heap.table);
    }
    logged_instruction *added = &logger.log.items[logger.log.count];
    if (logger.log.count++) {
        finish_writes(added - 1);
    }
    *added = (logged_instruction){position_of(at),
                                  .flags = (uint16_t)(registers[REG_EFL] & ARITHMETIC_FLAGS),
                                  .depth = follow_calls(next, (uintptr_t)registers[REG_RSP]),
                                  .number = logger.number,
                                  .is_harness = !is_in_game && frames_is_harness_code(at),
                                  .inputs = instruction_inputs_of(next, registers)};
    logger.number += is_in_game;
    for (unsigned i = 0; i < LOGGED_REGISTERS; i++) {
        uint64_t value = register_value(registers, i), position = position_of(value);
        added->registers[i] = (uint32_t)digest_number(0, position);
        added->addresses |= (uint16_t)((unsigned)(position != value) << i);
    }
    for (size_t i = 0; i < count; i++) {
        added->operands[i] = log_operand(next, &operands[i]);
    }
}

static void call_watcher(const instruction *next, const memory_operand *operands, size_t count,
                         const greg_t *registers) {
    (void)next, (void)operands, (void)count;
    if (machine_is_image_address((uintptr_t)registers[REG_RIP])) {
        logger.watcher(logger.context, logger.number++);
    }
}

// The system gives it pages only as they are used.
static void *reserve(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return must_have(memory == MAP_FAILED ? NULL : memory);
}

void sandbox_start_log(sandbox *box, size_t max_instructions, instruction_watcher *watcher,
                       void *context) {
    memset(&logger, 0, sizeof logger);
    logger.box = box;
    logger.watcher = watcher;
    logger.context = context;
    if (!watcher) {
        logger.log.items = reserve(max_instructions * sizeof(logged_instruction));
        logger.log.bytes = reserve(MAX_LOGGED_BYTES);
    }
    stepping_start(box, &(sandbox_step_desc){.max_instructions = max_instructions},
                   watcher ? call_watcher : log_instruction);
}

instruction_log sandbox_stop_log(void) {
    logger.log.is_complete = sandbox_stop_stepping() > 0 && !logger.has_overflowed;
    return logger.log;
}
