// Works out the length of an x86-64 instruction from its prefixes, opcode and operands.
#include "sandbox/loader/encoding.h"

#include <string.h>

enum {
    MAX_LENGTH = 15,
    REX_WIDE = 8,
};

// What follows each opcode:
//   .  nothing             m  a ModRM operand          g  the same, and for `test` an immediate
//   b  1 byte              B  a ModRM operand and b    w  2 bytes     e  3 bytes     d  4 bytes
//   z  2 or 4 bytes        Z  a ModRM operand and z    v  2, 4 or 8   o  an address
//   x  more of the opcode  p  it is a prefix           r  it is REX   !  it is invalid
static const char one_byte[] = "mmmmbz!!mmmmbz!x"
                               "mmmmbz!!mmmmbz!!"
                               "mmmmbzp!mmmmbzp!"
                               "mmmmbzp!mmmmbzp!"
                               "rrrrrrrrrrrrrrrr"
                               "................"
                               "!!xmppppzZbB...."
                               "bbbbbbbbbbbbbbbb"
                               "BZ!Bmmmmmmmmmmmm"
                               "..........!....."
                               "oooo....bz......"
                               "bbbbbbbbvvvvvvvv"
                               "BBw.xxBZe.w..b!."
                               "mmmm!!!.mmmmmmmm"
                               "bbbbbbbbdd!b...."
                               "p.pp..gg......mm";
static const char after_0f[] = "mmmm!.....!.!m.B"
                               "mmmmmmmmmmmmmmmm"
                               "mmmm!!!!mmmmmmmm"
                               "......!.x!x!!!!!"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm"
                               "BBBBmmm.mmmmmmmm"
                               "dddddddddddddddd"
                               "mmmmmmmmmmmmmmmm"
                               "...mBmmm...mBmmm"
                               "mmmmmmmmmmBmmmmm"
                               "mmBmBBBm........"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm";

static void read_prefixes(encoding *self, const uint8_t *code) {
    for (; self->prefix_count < MAX_LENGTH; self->prefix_count++) {
        uint8_t byte = code[self->prefix_count];
        if (one_byte[byte] != 'p' && one_byte[byte] != 'r') {
            return;
        }
        self->rex = one_byte[byte] == 'r' ? byte : 0;
        self->has_short_operand |= byte == 0x66;
        self->has_short_address |= byte == 0x67;
        self->has_repeat |= byte == 0xf2 || byte == 0xf3;
    }
}

typedef struct opcode {
    int form; // a letter of the tables
    size_t length;
} opcode;

static opcode in_map(unsigned map, const uint8_t *code, size_t length) {
    switch (map) {
    case 1: return (opcode){after_0f[code[length - 1]], length};
    case 2:
    case 5:
    case 6: return (opcode){'m', length};
    case 3: return (opcode){'B', length};
    default: return (opcode){'!', length};
    }
}

static opcode read_opcode(const uint8_t *code) {
    switch (code[0]) {
    case 0x0f:
        return after_0f[code[1]] == 'x' ? in_map(code[1] == 0x38 ? 2 : 3, code, 3)
                                        : in_map(1, code, 2);
    case 0xc5: return in_map(1, code, 3);                      // VEX
    case 0xc4: return in_map(code[1] & 0x1f, code, 4);         // VEX
    case 0x62: return in_map(code[1] & 7, code, 5);            // EVEX
    case 0x8f: return (opcode){code[1] & 0x38 ? '!' : 'm', 1}; // XOP, or pop
    default: return (opcode){one_byte[code[0]], 1};
    }
}

static size_t operand_bytes(const uint8_t *modrm) {
    static const size_t displacements[] = {0, 1, 4, 0};
    unsigned mode = modrm[0] >> 6;
    bool has_index = mode != 3 && (modrm[0] & 7) == 4;
    bool lacks_base = mode == 0 && (modrm[has_index] & 7) == 5;
    return 1 + has_index + (lacks_base ? 4 : displacements[mode]);
}

static size_t immediate_bytes(const encoding *self, int form, const uint8_t *code) {
    size_t operand = self->has_short_operand && !(self->rex & REX_WIDE) ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B': return 1;
    case 'w': return 2;
    case 'e': return 3;
    case 'd': return 4;
    case 'z':
    case 'Z': return operand;
    case 'v': return self->rex & REX_WIDE ? 8 : operand;
    case 'o': return self->has_short_address ? 4 : 8;
    case 'g': return code[1] & 0x30 ? 0 : code[0] == 0xf6 ? 1 : operand;
    default: return 0;
    }
}

encoding encoding_read(const uint8_t *code, size_t size) {
    uint8_t padded[2 * MAX_LENGTH] = {0};
    size = size < MAX_LENGTH ? size : MAX_LENGTH;
    memcpy(padded, code, size);
    encoding self = {0};
    read_prefixes(&self, padded);
    const uint8_t *start = padded + self.prefix_count;
    opcode found = read_opcode(start);
    size_t length = self.prefix_count + found.length + immediate_bytes(&self, found.form, start) +
                    (strchr("mgBZ", found.form) ? operand_bytes(start + found.length) : 0);
    self.length = found.form != '!' && found.form != 'x' && length <= size ? length : 0;
    return self;
}
