// Finds where one x86-64 instruction ends.
#ifndef RETICK_SANDBOX_LOADER_ENCODING_H
#define RETICK_SANDBOX_LOADER_ENCODING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct encoding {
    size_t length;       // 0 if the bytes are no instruction that is known
    size_t prefix_count; // the opcode follows these
    uint8_t rex;         // or 0
    bool has_short_operand, has_short_address, has_repeat;
} encoding;

encoding encoding_read(const uint8_t *code, size_t size);

#endif
