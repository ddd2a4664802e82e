// Decodes the prefixes, opcode and ModRM byte of an instruction, and looks up its memory operand.
#include "sandbox/memory/instruction.h"

#include "sandbox/memory/address_space.h"

#include <string.h>

// The size of the ModRM operand of each opcode in the first two maps, 16 to a line:
//   -  no ModRM byte      n  no access         u  unknown       c  see special_bytes
//   b, w, d, q, o, t  1, 2, 4, 8, 16 and 32 bytes               f  x87
//   v  the operand size   y  4, or 8 with W    s  4, or 8 with the prefix 66
//   x  a vector           h, k, e  a half, quarter and eighth of one
//   p  a vector, or a scalar with f2 or f3     i  a vector, or an MMX register with no prefix
// clang-format off
static const char sizes[2][16][17] = {
    {"bvbv----bvbv----", "bvbv----bvbv----", "bvbv----bvbv----", "bvbv----bvbv----",
     "----------------", "----------------", "---d-----v-v----", "----------------",
     "bv-vbvbvbvbvwnwq", "----------------", "----------------", "----------------",
     "bv----bv--------", "bvbv----ffffffff", "----------------", "------bv------bc"},
    {"wuww---------n--", "ppcqxxcqnnnnnnnn", "nnnn----xxyxppss", "----------------",
     "vvvvvvvvvvvvvvvv", "xpppxxxxppcxpppp", "iiiiiiiiiiiiiiyi", "iiiiiii-ppxyxxci",
     "----------------", "bbbbbbbbbbbbbbbb", "---vvv-----vvvcv", "bvvvvvbwvnvvvvbw",
     "bvpywnxc--------", "xoooiiqniiiiiiii", "iooiiiciiiiiiiii", "xoooiiiniiiiiiin"},
};
// clang-format on

// In the other maps every opcode has a ModRM byte, and most operands are vectors.
static int size_in_0f38(uint8_t opcode) {
    if (opcode >= 0xf0) {
        return opcode <= 0xf1 ? 'c' : 'y';
    }
    if ((opcode & 0xe8) == 0x20 && opcode % 8 < 6) {
        return "hkehkh"[opcode % 8];
    }
    if (opcode >= 0x90 && opcode < 0xc0) { // gathers, scatters and fused multiply-adds
        return opcode < 0xb0 && opcode % 16 < 4 ? 'u' : (opcode & 9) == 9 ? 'y' : 'x';
    }
    switch (opcode) {
    case 0x13: return 'h';
    case 0x78: return 'b';
    case 0x79: return 'w';
    case 0x18:
    case 0x58: return 'd';
    case 0x19:
    case 0x59: return 'q';
    case 0x1a:
    case 0x5a: return 'o';
    default: return 'i';
    }
}

static int size_in_0f3a(uint8_t opcode) {
    static const char from_0a[] = "dqxxxixxxxbwydoottxhxxbdy", from_38[] = "oott";
    return opcode >= 0x0a && opcode <= 0x22   ? from_0a[opcode - 0x0a]
           : opcode >= 0x38 && opcode <= 0x3b ? from_38[opcode - 0x38]
           : opcode == 0xf0                   ? 'y'
                                              : 'x';
}

static int size_letter(const instruction *self) {
    return self->map < 2    ? sizes[self->map][self->opcode / 16][self->opcode % 16]
           : self->map == 2 ? size_in_0f38(self->opcode)
           : self->map == 3 ? size_in_0f3a(self->opcode)
                            : 'u';
}

static size_t integer_bytes(const instruction *self) {
    return instruction_is_wide(self) ? 8 : self->has_size_prefix ? 2 : 4;
}

static size_t special_bytes(const instruction *self) {
    size_t vector = self->vector_bytes, group = self->reg % 8;
    size_t word = instruction_is_wide(self) ? 8 : 4;
    bool f2 = self->repeat == 0xf2, f3 = self->repeat == 0xf3;
    switch (self->opcode) {
    case 0xff: return group < 2 ? integer_bytes(self) : 8;
    case 0x12: return f3 || (f2 && vector > 16) ? vector : 8;
    case 0x16: return f3 ? vector : 8;
    case 0x5a: return f3 ? 4 : f2 ? 8 : self->has_size_prefix ? vector : vector / 2;
    case 0x7e: return f3 ? 8 : word;
    case 0xae: return group == 2 || group == 3 ? 4 : 0;
    case 0xc7: return group == 1 ? 2 * word : 0;
    case 0xe6: return f3 ? vector / 2 : vector;
    default: return self->opcode == 0xf0 && f2 ? 1 : integer_bytes(self);
    }
}

static size_t x87_bytes(const instruction *self) {
    static const uint8_t bytes[8][8] = {{4, 4, 4, 4, 4, 4, 4, 4}, {4, 0, 4, 4, 28, 2, 28, 2},
                                        {4, 4, 4, 4, 4, 4, 4, 4}, {4, 4, 4, 4, 0, 10, 0, 10},
                                        {8, 8, 8, 8, 8, 8, 8, 8}, {8, 8, 8, 8, 108, 0, 108, 2},
                                        {2, 2, 2, 2, 2, 2, 2, 2}, {2, 2, 2, 2, 10, 8, 10, 8}};
    return bytes[self->opcode % 8][self->reg % 8];
}

static size_t operand_bytes(const instruction *self) {
    size_t vector = self->vector_bytes, word = instruction_is_wide(self) ? 8 : 4;
    switch (self->broadcasts ? 'y' : size_letter(self)) {
    case 'b': return 1;
    case 'w': return 2;
    case 'd': return 4;
    case 'q': return 8;
    case 'o': return 16;
    case 't': return 32;
    case 'v': return integer_bytes(self);
    case 'y': return word;
    case 's': return self->has_size_prefix ? 8 : 4;
    case 'x': return vector;
    case 'h': return vector / 2;
    case 'k': return vector / 4;
    case 'e': return vector / 8;
    case 'p': return self->repeat == 0xf3 ? 4 : self->repeat ? 8 : vector;
    case 'i': return self->has_size_prefix || self->repeat ? vector : 8;
    case 'f': return x87_bytes(self);
    case 'c': return special_bytes(self);
    default: return 0;
    }
}

static bool is_among(const instruction *self, const char *opcodes) {
    return self->opcode && strchr(opcodes, self->opcode);
}

static bool only_writes(const instruction *self) {
    unsigned opcode = self->opcode, group = self->reg % 8;
    switch (self->map) {
    case 0:
        if (opcode >= 0xd8 && opcode <= 0xdf) {
            return opcode % 2 && group != 0 && group != 4 && group != 5;
        }
        return is_among(self, "\x88\x89\x8c\x8f\xc6\xc7");
    case 1:
        return is_among(self, "\x11\x13\x17\x29\x2b\x7f\xc3\xd6\xe7") ||
               (opcode == 0x7e && self->repeat != 0xf3) ||
               (opcode / 16 == 9 && (!self->is_vex || opcode == 0x91)) ||
               (opcode == 0xae && (group == 3 || (group % 2 == 0 && group != 2))) ||
               (opcode == 0xc7 && group >= 4);
    case 2:
        return is_among(self, "\x2e\x2f\x63\x8a\x8b\x8e\xa0\xa1\xa2\xa3") ||
               (opcode == 0xf1 && self->repeat != 0xf2) ||
               (self->is_evex && self->repeat == 0xf3 && opcode < 0x36 && opcode % 16 < 6);
    default: return is_among(self, "\x14\x15\x16\x17\x19\x1b\x1d\x39\x3b");
    }
}

static bool modifies(const instruction *self) {
    unsigned opcode = self->opcode, group = self->reg % 8;
    if (self->map != 0) {
        return self->map == 1 && (is_among(self, "\xa4\xa5\xab\xac\xad\xb0\xb1\xb3\xbb\xc0\xc1") ||
                                  (opcode == 0xba && group > 4) || (opcode == 0xc7 && group == 1));
    }
    return opcode < 0x38                    ? !(opcode & 2)
           : is_among(self, "\x80\x81\x83") ? group != 7
           : is_among(self, "\xf6\xf7")     ? group == 2 || group == 3
           : is_among(self, "\xfe\xff")     ? group < 2
                                            : is_among(self, "\x86\x87\xc0\xc1\xd0\xd1\xd2\xd3");
}

// ---- Decoding

static size_t immediate_bytes(const instruction *self) {
    unsigned opcode = self->opcode;
    size_t full = integer_bytes(self) == 2 ? 2 : 4;
    if (self->map != 0) {
        bool has_byte =
            self->map == 1 && is_among(self, "\x70\x71\x72\x73\xa4\xac\xba\xc2\xc4\xc5\xc6");
        return self->map == 1 && opcode / 16 == 8 ? 4 : self->map == 3 || has_byte;
    }
    if (opcode < 0x40) {
        return opcode % 8 == 4 ? 1 : opcode % 8 == 5 ? full : 0;
    }
    if (opcode / 16 == 7 || opcode / 8 == 0xb0 / 8 || opcode / 8 == 0xe0 / 8 ||
        is_among(self, "\x6a\x6b\x80\x83\xa8\xc0\xc1\xc6\xcd\xeb")) {
        return 1;
    }
    if (is_among(self, "\xf6\xf7")) {
        return self->reg % 8 >= 2 ? 0 : opcode == 0xf6 ? 1 : full;
    }
    return opcode / 8 == 0xb8 / 8                   ? integer_bytes(self)
           : opcode / 4 == 0xa0 / 4                 ? 8
           : is_among(self, "\x68\x69\x81\xa9\xc7") ? full
           : is_among(self, "\xe8\xe9")             ? 4
           : is_among(self, "\xc2\xca")             ? 2
           : opcode == 0xc8                         ? 3
                                                    : 0;
}

static const uint8_t *decode_prefixes(instruction *self, const uint8_t *at) {
    for (const uint8_t *last = at + INSTRUCTION_MAX_BYTES - 1; at < last; at++) {
        if (*at / 16 != 4 &&
            !(*at && strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", *at))) {
            break;
        }
        self->extensions = *at / 16 == 4 ? *at % 16 : 0;
        self->has_size_prefix |= *at == 0x66;
        self->has_short_address |= *at == 0x67;
        self->is_thread_relative |= *at == 0x64;
        self->is_locked |= *at == 0xf0;
        self->repeat = *at >= 0xf2 ? *at : self->repeat;
    }
    return at;
}

static const uint8_t *decode_vex(instruction *self, const uint8_t *at) {
    bool is_short = at[0] == 0xc5;
    uint8_t last = at[is_short ? 1 : 2];
    self->is_vex = true;
    self->is_evex = at[0] == 0x62;
    self->map = is_short ? 1 : at[1] % 8;
    self->extensions = (uint8_t)(is_short ? ~at[1] >> 5 & 4 : (~at[1] >> 5 & 7) | (last >> 4 & 8));
    self->vex_register = (uint8_t)(~last >> 3 & 15);
    self->has_size_prefix = last % 4 == 1;
    self->repeat = last % 4 == 2 ? 0xf3 : last % 4 == 3 ? 0xf2 : 0;
    self->vector_bytes = (uint8_t)(16 << (self->is_evex ? at[3] >> 5 & 3 : last >> 2 & 1));
    self->broadcasts = self->is_evex && at[3] & 0x10;
    return at + (is_short ? 2 : self->is_evex ? 4 : 3);
}

static uint8_t extend(const instruction *self, unsigned field, unsigned bit) {
    return (uint8_t)(field % 8 + (self->extensions & bit ? 8 : 0));
}

static const uint8_t *decode_modrm(instruction *self, const uint8_t *at) {
    unsigned mode = *at >> 6, base = *at % 8;
    self->reg = extend(self, *at++ >> 3, 4);
    self->has_memory = mode != 3;
    if (!self->has_memory) {
        self->rm = extend(self, base, 1);
        return at;
    }
    self->is_relative = mode == 0 && base == REGISTER_RBP;
    if (base == REGISTER_RSP) {
        uint8_t index = extend(self, *at >> 3, 2);
        self->index = index == REGISTER_RSP ? REGISTER_NONE : index;
        self->scale = (uint8_t)(1 << (*at >> 6));
        base = *at++ % 8;
    }
    bool has_base = mode != 0 || base != REGISTER_RBP;
    self->base = has_base ? extend(self, base, 1) : REGISTER_NONE;
    if (mode == 1) {
        self->displacement = (int8_t)*at++ * (self->is_evex ? (int32_t)operand_bytes(self) : 1);
    } else if (mode == 2 || !has_base) {
        memcpy(&self->displacement, at, sizeof self->displacement);
        at += sizeof self->displacement;
    }
    return at;
}

instruction instruction_decode(const uint8_t *code) {
    instruction self = {
        .vector_bytes = 16, .rm = REGISTER_NONE, .base = REGISTER_NONE, .index = REGISTER_NONE};
    const uint8_t *at = decode_prefixes(&self, code);
    if (*at == 0xc4 || *at == 0xc5 || *at == 0x62) {
        at = decode_vex(&self, at);
    } else if (*at == 0x0f) {
        self.map = at[1] == 0x38 ? 2 : at[1] == 0x3a ? 3 : 1;
        at += self.map == 1 ? 1 : 2;
    }
    self.opcode = *at++;
    self.has_modrm = size_letter(&self) != '-';
    at = self.has_modrm ? decode_modrm(&self, at) : at;
    self.length = (uint8_t)((size_t)(at - code) + immediate_bytes(&self));
    self.is_locked |= self.map == 0 && self.has_memory && is_among(&self, "\x86\x87");
    return self;
}

// ---- Operands

uintptr_t register_value(const greg_t *registers, unsigned number) {
    static const int places[REGISTER_COUNT] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                               REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                               REG_R12, REG_R13, REG_R14, REG_R15};
    return number < REGISTER_COUNT ? (uintptr_t)registers[places[number]] : 0;
}

uintptr_t instruction_address(const instruction *self, const greg_t *registers) {
    uintptr_t address = self->is_relative ? (uintptr_t)registers[REG_RIP] + self->length
                                          : register_value(registers, self->base);
    address += register_value(registers, self->index) * self->scale;
    address += (uintptr_t)(intptr_t)self->displacement;
    address = self->has_short_address ? (uint32_t)address : address;
    return address + (self->is_thread_relative ? (uintptr_t)__builtin_thread_pointer() : 0);
}

static bool is_bulk(const instruction *self, const greg_t *registers) {
    const greg_t direction_flag = 0x400;
    return self->map == 0 && self->repeat && is_among(self, "\xa4\xa5\xaa\xab") &&
           !(registers[REG_EFL] & direction_flag);
}

static size_t string_item_bytes(const instruction *self) {
    return self->opcode % 2 ? integer_bytes(self) : 1;
}

static size_t string_operands(const instruction *self, const greg_t *registers,
                              memory_operand *operands) {
    size_t items = is_bulk(self, registers) ? (size_t)registers[REG_RCX] : 1, count = 0;
    size_t size = items * string_item_bytes(self);
    bool writes = is_among(self, "\xa4\xa5\xaa\xab");
    if (size && is_among(self, "\xa4\xa5\xa6\xa7\xac\xad")) {
        operands[count++] =
            (memory_operand){(uintptr_t)registers[REG_RSI], size, true, false, true};
    }
    if (size && !is_among(self, "\xac\xad")) {
        operands[count++] =
            (memory_operand){(uintptr_t)registers[REG_RDI], size, !writes, writes, true};
    }
    return count;
}

static bool stack_operand(const instruction *self, const greg_t *registers,
                          memory_operand *operand) {
    uintptr_t top = (uintptr_t)registers[self->opcode == 0xc9 ? REG_RBP : REG_RSP];
    bool pushes = self->opcode / 8 == 0x50 / 8 || is_among(self, "\x68\x6a\x9c") ||
                  instruction_is_call(self) || (self->opcode == 0xff && self->reg % 8 == 6);
    bool pops = self->opcode / 8 == 0x58 / 8 || is_among(self, "\x8f\x9d\xc2\xc3\xc9");
    *operand = (memory_operand){pushes ? top - 8 : top, 8, pops, pushes, true};
    return pushes || pops;
}

size_t instruction_operands(const instruction *self, const greg_t *registers,
                            memory_operand operands[INSTRUCTION_MAX_OPERANDS]) {
    if (self->map == 0 && is_among(self, "\xa4\xa5\xa6\xa7\xaa\xab\xac\xad\xae\xaf")) {
        return string_operands(self, registers, operands);
    }
    size_t count = 0;
    if (self->has_memory && size_letter(self) != 'n') {
        bool stores = only_writes(self);
        operands[count++] =
            (memory_operand){instruction_address(self, registers), operand_bytes(self), !stores,
                             .writes = stores || modifies(self)};
    }
    return count + (self->map == 0 && stack_operand(self, registers, &operands[count]));
}

bool instruction_emulate_repeat(const instruction *self, greg_t *registers) {
    if (!is_bulk(self, registers)) {
        return false;
    }
    size_t item = string_item_bytes(self), size = (size_t)registers[REG_RCX] * item;
    uint8_t *to = as_pointer((uintptr_t)registers[REG_RDI]);
    if (self->opcode <= 0xa5) {
        copy_unchecked(to, as_pointer((uintptr_t)registers[REG_RSI]), size);
        registers[REG_RSI] += (greg_t)size;
    } else if (size) {
        // The copy goes byte by byte, so it repeats the first item.
        copy_unchecked(to, &registers[REG_RAX], item);
        copy_unchecked(to + item, to, size - item);
    }
    registers[REG_RDI] += (greg_t)size;
    registers[REG_RCX] = 0;
    registers[REG_RIP] += self->length;
    return true;
}
