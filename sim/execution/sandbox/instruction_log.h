// Logs each instruction that a game runs, with its registers and memory, so that two runs can be
// compared although their addresses differ. Call sandbox_mirror_heaps first.
#ifndef RETICK_SANDBOX_INSTRUCTION_LOG_H
#define RETICK_SANDBOX_INSTRUCTION_LOG_H

#include "sandbox/sandbox.h"

enum {
    LOGGED_REGISTERS = 16,
    LOGGED_VECTORS = 16,
};

// A position stands for an address, and is the same in two runs that have allocated the same
// blocks. Any value that isn't one of the machine's addresses is its own position.
typedef enum position_kind {
    POSITION_NONE,
    POSITION_IMAGE,
    POSITION_STACK,
    POSITION_BLOCK,   // on the game's heap; bits 32 to 55 number the block
    POSITION_RUNTIME, // in memory from sandbox_alloc, which holds components
    POSITION_MAPPING,
} position_kind;

enum {
    POSITION_KIND_SHIFT = 56,
    POSITION_MARK = 0xa0,
};

static inline position_kind kind_of_position(uint64_t position) {
    uint64_t kind = (position >> POSITION_KIND_SHIFT) - POSITION_MARK;
    return kind <= POSITION_MAPPING ? (position_kind)kind : POSITION_NONE;
}

uint64_t sandbox_position_of(const sandbox *box, uint64_t value);

// What the results of an instruction can depend on, apart from memory. Masks have a bit for each
// register.
typedef struct instruction_inputs {
    uint16_t registers, address_registers, vectors;
    uint16_t written_vectors;
    bool has_condition, is_condition_true;
    bool compares;
} instruction_inputs;

// In its bytes, each whole word that is an address is replaced by its position.
typedef struct logged_operand {
    uintptr_t address;
    uint64_t position;
    uint64_t word;          // the aligned one in which it begins, as a position
    uint32_t size;          // 0 if there is no such operand
    uint32_t before, after; // offsets in the log's bytes; `after` only if it is written
    bool reads, writes;
} logged_operand;

// The registers and flags are as the instruction finds them.
typedef struct logged_instruction {
    uint64_t code;                        // its position
    uint32_t registers[LOGGED_REGISTERS]; // a digest of each one's position
    uint16_t addresses;                   // the registers that hold one
    uint16_t flags;
    uint32_t depth;  // of calls
    uint32_t number; // how many instructions of the game and its libraries have run before it
    bool is_harness;
    instruction_inputs inputs;
    logged_operand operands[2];
} logged_instruction;

// It lasts as long as the process.
typedef struct instruction_log {
    logged_instruction *items;
    size_t count;
    uint8_t *bytes;
    bool is_complete;
} instruction_log;

// It is called before each instruction of the game and its libraries, and may do what a
// sandbox_access_watcher may.
typedef void instruction_watcher(void *context, uint32_t number);

// As sandbox_start_stepping. With a watcher, the log stays empty.
void sandbox_start_log(sandbox *box, size_t max_instructions, instruction_watcher *watcher,
                       void *context);
instruction_log sandbox_stop_log(void);

#endif
