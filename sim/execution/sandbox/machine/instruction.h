// Decodes just enough of an x86-64 instruction to find stores and loops.
#ifndef RETICK_SANDBOX_MACHINE_INSTRUCTION_H
#define RETICK_SANDBOX_MACHINE_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

typedef struct instruction_store {
    uintptr_t address; // 0 if the instruction isn't one of the common stores
    // Not 0 if it reads these bytes, changes them and writes them back, and isn't atomic.
    size_t updated_bytes;
} instruction_store;

// For the instruction that runs next.
instruction_store instruction_find_store(const greg_t *registers);

// The length of a conditional jump, or 0 for any other instruction.
static inline size_t instruction_branch_bytes(const uint8_t *code) {
    return code[0] >> 4 == 7 ? 2 : code[0] == 0x0f && code[1] >> 4 == 8 ? 6 : 0;
}

// The same, or that of a direct jump.
static inline size_t instruction_jump_bytes(const uint8_t *code) {
    return code[0] == 0xeb ? 2 : code[0] == 0xe9 ? 5 : instruction_branch_bytes(code);
}

static inline bool instruction_is_system_call(const uint8_t *code) {
    return code[0] == 0x0f && code[1] == 0x05;
}

#endif
