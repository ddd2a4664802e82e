// Finds the address that an instruction stores to, from its prefixes, opcode and ModRM byte.
#include "sandbox/machine/instruction.h"

#include "sandbox/memory/address_space.h"

#include <string.h>

enum {
    REX_BASE = 1,
    REX_INDEX = 2,
    REX_WIDE = 8,
};

typedef struct decoding {
    const uint8_t *next;
    uint8_t rex;
    bool is_locked, is_short, has_f3, is_escaped; // the last: the opcode follows 0x0f
    size_t immediate_bytes;
} decoding;

// Returns false for an opcode from one of the tables that hold no common store.
static bool read_prefixes(decoding *self) {
    for (; *self->next == 0xf0 || *self->next == 0x66 || *self->next >> 1 == 0xf2 >> 1;
         self->next++) {
        self->is_locked |= *self->next == 0xf0;
        self->is_short |= *self->next == 0x66;
        self->has_f3 |= *self->next == 0xf3;
    }
    self->rex = *self->next >> 4 == 4 ? *self->next++ : 0;
    const uint8_t *code = self->next;
    size_t length = code[0] == 0x0f ? 1 : code[0] == 0xc5 ? 2 : code[0] == 0xc4 ? 3 : 0;
    self->is_escaped = length > 0;
    self->next += length;
    self->has_f3 |= length > 1 && (code[length - 1] & 3) == 2;
    if (length == 3) {
        self->rex = (uint8_t)(~code[1] >> 5 & (REX_BASE | REX_INDEX));
    }
    return length < 3 || (code[1] & 0x1f) == 1;
}

static bool is_update(uint8_t opcode, const uint8_t *operand) {
    if (opcode < 0x38) {
        return (opcode & 7) < 2;
    }
    switch (opcode & ~1) {
    case 0x80:
    case 0x82: return (*operand >> 3 & 7) != 7; // which only compares
    case 0xc0:
    case 0xd0:
    case 0xd2: return true;
    case 0xf6: return (*operand >> 4 & 3) == 1; // not and neg
    case 0xfe: return (*operand >> 4 & 3) == 0; // inc and dec
    default: return false;
    }
}

static bool is_other_store(const decoding *self, uint8_t opcode) {
    static const uint8_t plain[] = {0x86, 0x87, 0x88, 0x89, 0xc6, 0xc7};
    static const uint8_t escaped[] = {0x11, 0x13, 0x17, 0x29, 0x2b, 0x7f, 0xd6, 0xe7};
    if (!self->is_escaped) {
        return memchr(plain, opcode, sizeof plain);
    }
    return self->is_locked || opcode >> 4 == 9 || (opcode == 0x7e && !self->has_f3) ||
           memchr(escaped, opcode, sizeof escaped);
}

static size_t immediate_bytes(const decoding *self, uint8_t opcode) {
    static const uint8_t with_byte[] = {0x80, 0x83, 0xc0, 0xc1, 0xc6};
    if (self->is_escaped) {
        return opcode == 0xba;
    }
    if (opcode == 0x81 || opcode == 0xc7) {
        return self->is_short && !(self->rex & REX_WIDE) ? 2 : 4;
    }
    return memchr(with_byte, opcode, sizeof with_byte) != NULL;
}

static uintptr_t register_value(const greg_t *registers, unsigned low_bits, bool is_extended) {
    static const int order[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15};
    return (uintptr_t)registers[order[(low_bits & 7) + (is_extended ? 8 : 0)]];
}

static uintptr_t operand_address(const decoding *self, const greg_t *registers) {
    const uint8_t *code = self->next;
    unsigned mode = *code >> 6, base = *code & 7;
    bool has_index_byte = base == 4;
    uintptr_t address = 0;
    code++;
    if (has_index_byte) {
        if ((*code >> 3 & 7) != 4 || self->rex & REX_INDEX) {
            address = register_value(registers, *code >> 3, self->rex & REX_INDEX) << (*code >> 6);
        }
        base = *code++ & 7;
    }
    bool has_base = mode != 0 || base != 5;
    int32_t displacement = mode == 1 ? (int32_t)(*code ^ 0x80) - 0x80 : 0;
    if (mode == 2 || !has_base) {
        memcpy(&displacement, code, sizeof displacement);
    }
    if (has_base) {
        address += register_value(registers, base, self->rex & REX_BASE);
    } else if (!has_index_byte) {
        address = (uintptr_t)code + sizeof displacement + self->immediate_bytes;
    }
    return address + (uintptr_t)(intptr_t)displacement;
}

instruction_store instruction_find_store(const greg_t *registers) {
    decoding self = {.next = as_pointer((uintptr_t)registers[REG_RIP])};
    if (!read_prefixes(&self)) {
        return (instruction_store){0};
    }
    uint8_t opcode = *self.next++;
    bool updates = !self.is_escaped && is_update(opcode, self.next);
    if (!(updates || is_other_store(&self, opcode)) || *self.next >> 6 == 3) {
        return (instruction_store){0};
    }
    self.immediate_bytes = immediate_bytes(&self, opcode);
    size_t size = !(opcode & 1) ? 1 : self.rex & REX_WIDE ? 8 : self.is_short ? 2 : 4;
    return (instruction_store){operand_address(&self, registers),
                               updates && !self.is_locked ? size : 0};
}
