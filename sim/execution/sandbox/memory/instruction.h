// Decodes an x86-64 instruction far enough to tell its length and the memory that it uses.
#ifndef RETICK_SANDBOX_MEMORY_INSTRUCTION_H
#define RETICK_SANDBOX_MEMORY_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

// Registers are numbered as instructions encode them.
enum {
    REGISTER_RAX = 0,
    REGISTER_RSP = 4,
    REGISTER_RBP = 5,
    REGISTER_RSI = 6,
    REGISTER_RDI = 7,
    REGISTER_COUNT = 16,
    REGISTER_NONE = REGISTER_COUNT,
};

enum {
    INSTRUCTION_MAX_BYTES = 15,
    INSTRUCTION_MAX_OPERANDS = 2,
    TRAP_FLAG_BIT = 0x100,
};

typedef struct instruction {
    uint8_t length;
    uint8_t map; // 0 for one-byte opcodes, then 1, 2 and 3 for those after 0f, 0f38 and 0f3a
    uint8_t opcode;
    uint8_t repeat;       // the prefix f2 or f3, or 0
    uint8_t vector_bytes; // 16, 32 or 64
    uint8_t extensions;   // the bits W, R, X and B of REX
    bool has_size_prefix, has_short_address, is_locked, is_thread_relative;
    bool is_vex, is_evex, broadcasts;
    uint8_t vex_register; // the operand that only those prefixes can name

    bool has_modrm, has_memory, is_relative; // the last: to the next instruction
    uint8_t reg, rm;                         // rm is REGISTER_NONE if it has memory
    uint8_t base, index, scale;
    int32_t displacement;
} instruction;

typedef struct memory_operand {
    uintptr_t address;
    size_t size; // 0 if it is unknown, as for a gather or a save of the processor's state
    bool reads, writes;
    bool is_implied; // by the opcode, as for a push or a string instruction
} memory_operand;

// Reads no further than the instruction's last byte.
instruction instruction_decode(const uint8_t *code);
uintptr_t register_value(const greg_t *registers, unsigned number);
// What the ModRM byte gives, for an instruction that is about to run with these registers.
uintptr_t instruction_address(const instruction *self, const greg_t *registers);
// Writes the memory that it is about to use, and returns how many operands that is.
size_t instruction_operands(const instruction *self, const greg_t *registers,
                            memory_operand operands[INSTRUCTION_MAX_OPERANDS]);
// If it is a forward `rep movs` or `rep stos`, does its work and moves the registers past it.
// Single-stepping one would cost a trap for each byte.
bool instruction_emulate_repeat(const instruction *self, greg_t *registers);

static inline bool instruction_is_wide(const instruction *self) {
    return self->extensions & 8;
}

static inline bool instruction_is(const instruction *self, uint8_t opcode) {
    return self->map == 0 && self->opcode == opcode;
}

static inline bool instruction_is_call(const instruction *self) {
    return instruction_is(self, 0xe8) || (instruction_is(self, 0xff) && self->reg % 8 == 2);
}

static inline bool instruction_is_return(const instruction *self) {
    return instruction_is(self, 0xc3) || instruction_is(self, 0xc2);
}

#endif
