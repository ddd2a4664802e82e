// Sorts opcodes by which of their operands they read.
#include "sandbox/machine/instruction_inputs.h"

#include <string.h>

enum {
    RAX = 1 << REGISTER_RAX,
    RCX = 1 << 1,
    RDX = 1 << 2,
    CONDITION_CARRY = 2,
};

static uint16_t bit_of(unsigned number) {
    return (uint16_t)(number < REGISTER_COUNT ? 1U << number : 0);
}

static bool is_among(const instruction *self, unsigned map, const char *opcodes) {
    return self->map == map && self->opcode && strchr(opcodes, self->opcode);
}

// ---- Flags

// The lowest bit of a condition negates it.
static bool is_true(unsigned condition, greg_t flags) {
    bool carry = flags & 1, parity = flags & 4, zero = flags & 0x40, sign = flags & 0x80,
         overflow = flags & 0x800;
    const bool results[] = {overflow,
                            carry,
                            zero,
                            carry || zero,
                            sign,
                            parity,
                            sign != overflow,
                            zero || sign != overflow};
    return results[condition / 2] != (condition % 2 == 1);
}

static void find_condition(const instruction *self, greg_t flags, instruction_inputs *inputs) {
    unsigned row = self->opcode / 16, group = self->reg % 8;
    bool is_coded = (self->map == 0 && row == 7) ||
                    (self->map == 1 && !self->is_vex && (row == 4 || row == 8 || row == 9));
    bool adds_carry = (self->map == 0 && row == 1) ||
                      (is_among(self, 0, "\x80\x81\x83") && (group == 2 || group == 3));
    inputs->has_condition = is_coded || adds_carry;
    inputs->is_condition_true = is_true(is_coded ? self->opcode % 16 : CONDITION_CARRY, flags);
}

// A comparator often returns the difference of its operands, so a subtraction counts.
static bool compares(const instruction *self) {
    return is_among(self, 0, "\x29\x2b\x38\x39\x3a\x3b\x3c\x3d\x84\x85\xa8\xa9") ||
           (is_among(self, 0, "\x80\x81\x83") && self->reg % 8 == 7) ||
           (is_among(self, 0, "\xf6\xf7") && self->reg % 8 == 0) || is_among(self, 1, "\x2e\x2f");
}

// ---- Vectors

static bool is_vector(const instruction *self) {
    unsigned opcode = self->opcode;
    if (self->map != 1) {
        return self->map > 1 && opcode < 0xf0;
    }
    return opcode / 8 == 0x10 / 8 || opcode / 8 == 0x28 / 8 || (opcode >= 0x50 && opcode < 0x80) ||
           opcode >= 0xd0 || is_among(self, 1, "\xc2\xc4\xc5\xc6");
}

static void find_vectors(const instruction *self, instruction_inputs *inputs) {
    uint16_t reg = bit_of(self->reg), rm = bit_of(self->rm);
    uint16_t first = self->is_vex ? bit_of(self->vex_register) : reg;
    bool extracts = is_among(self, 3, "\x14\x15\x16\x17") ||
                    (is_among(self, 1, "\x7e") && self->repeat != 0xf3);
    if (extracts || is_among(self, 1, "\x11\x13\x17\x29\x2b\x7f\xd6\xe7") ||
        is_among(self, 3, "\x19\x39")) {
        inputs->vectors = reg;
        inputs->written_vectors = extracts ? 0 : rm;
    } else if (is_among(self, 1, "\x2c\x2d\x2e\x2f\x50\xc5\xd7")) {
        inputs->vectors = inputs->compares ? reg | rm : rm;
    } else if (is_among(self, 1, "\x2a\x6e\xc4") || is_among(self, 3, "\x20\x22")) {
        inputs->registers = rm;
        inputs->vectors = is_among(self, 1, "\x2a\x6e") ? 0 : first;
        inputs->written_vectors = reg;
    } else {
        bool replaces = is_among(self, 1, "\x10\x28\x51\x5a\x5b\x6f\x70\x7e\xe6");
        bool clears = is_among(self, 1, "\x57\xef") && first == rm;
        inputs->vectors = clears ? 0 : replaces ? rm : first | rm;
        inputs->written_vectors = reg;
    }
}

// ---- General registers

static uint16_t implied_registers(const instruction *self) {
    unsigned opcode = self->opcode;
    if ((self->map == 0 && opcode / 8 == 0x50 / 8) || (self->map == 1 && opcode / 8 == 0xc8 / 8)) {
        return bit_of(opcode % 8 + (self->extensions & 1 ? 8 : 0));
    }
    bool reads_rax = (self->map == 0 && opcode < 0x40) || is_among(self, 0, "\x98\x99\xa8\xa9");
    return reads_rax || is_among(self, 0, "\xaa\xab") ? RAX : 0;
}

static uint16_t named_registers(const instruction *self) {
    unsigned group = self->reg % 8;
    bool sets_byte = self->map == 1 && self->opcode / 16 == 9;
    // In the first opcodes, that field is a part of the opcode. The others only write the register.
    bool ignores_reg =
        sets_byte || is_among(self, 1, "\xba") ||
        is_among(self, 0, "\x80\x81\x83\x8f\xc0\xc1\xc6\xc7\xd0\xd1\xd2\xd3\xf6\xf7\xfe\xff") ||
        is_among(self, 0, "\x63\x69\x6b\x8a\x8b\x8d") ||
        is_among(self, 1, "\xb6\xb7\xb8\xbc\xbd\xbe\xbf") || self->is_vex;
    bool ignores_rm = sets_byte || is_among(self, 0, "\x88\x89\x8f\xc6\xc7");
    unsigned found = (ignores_reg ? 0 : bit_of(self->reg)) | (ignores_rm ? 0 : bit_of(self->rm));
    found |= self->is_vex && self->map == 2 ? bit_of(self->vex_register) : 0;
    found |= is_among(self, 0, "\x8d") ? bit_of(self->base) | bit_of(self->index) : 0;
    found |= self->is_vex && is_among(self, 2, "\xf6") ? RDX : 0;
    found |= is_among(self, 0, "\xd2\xd3") ? RCX : 0;
    if (is_among(self, 0, "\xf6\xf7") && group >= 4) {
        found |= group >= 6 ? RAX | RDX : RAX;
    }
    return (uint16_t)found;
}

instruction_inputs instruction_inputs_of(const instruction *self, const greg_t *registers) {
    instruction_inputs inputs = {.address_registers = bit_of(self->base) | bit_of(self->index),
                                 .compares = compares(self)};
    find_condition(self, registers[REG_EFL], &inputs);
    if (is_among(self, 0, "\xa4\xa5\xaa\xab")) {
        inputs.address_registers = bit_of(REGISTER_RSI) | bit_of(REGISTER_RDI) | RCX;
    }
    if (!self->has_modrm) {
        inputs.registers = implied_registers(self);
    } else if (is_vector(self)) {
        find_vectors(self, &inputs);
    } else {
        inputs.registers = named_registers(self);
    }
    return inputs;
}
