// Checks and cuts UTF-8.
#include "world/utf8.h"

static bool continues(uint8_t byte) {
    return (byte & 0xC0) == 0x80;
}

// Zero for a byte that starts no character.
static size_t character_size(uint8_t lead) {
    if (lead < 0x80) {
        return 1;
    }
    if (lead < 0xC2 || lead > 0xF4) {
        return 0;
    }
    return lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
}

bool rt_valid_utf8(const char *text, size_t size) {
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    for (size_t at = 0; at < size;) {
        size_t length = character_size(bytes[at]);
        if (length == 0 || length > size - at) {
            return false;
        }
        uint32_t point = bytes[at] & (0xFFu >> length);
        for (size_t i = 1; i < length; i++) {
            if (!continues(bytes[at + i])) {
                return false;
            }
            point = point << 6 | (bytes[at + i] & 0x3Fu);
        }
        if (point < lowest[length] || point > 0x10FFFF || (point >= 0xD800 && point <= 0xDFFF)) {
            return false;
        }
        at += length;
    }
    return true;
}

size_t rt_utf8_prefix(const char *text, size_t size) {
    const uint8_t *bytes = (const uint8_t *)text;
    for (size_t present = 1; present <= 3 && present <= size; present++) {
        uint8_t byte = bytes[size - present];
        if (!continues(byte)) {
            return character_size(byte) > present ? size - present : size;
        }
    }
    return size;
}
