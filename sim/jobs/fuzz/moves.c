// Turns bytes into moves and back.
#include "fuzz/moves.h"

enum {
    OPENING_BYTES = 8,
    MOVE_BYTES = 8,
    FIELD_VALUE_BYTES = 10,
    KIND_NUMBERS = 32,
};

typedef struct reader {
    const uint8_t *bytes;
    size_t at, size;
} reader;

static uint64_t take(reader *in, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size && in->at < in->size; i++) {
        value |= (uint64_t)in->bytes[in->at++] << 8 * i;
    }
    return value;
}

static uint8_t take_byte(reader *in) {
    return (uint8_t)take(in, 1);
}

void move_list_read(move_list *list, const uint8_t *bytes, size_t size) {
    reader in = {bytes, 0, size};
    list->seed = (uint32_t)take(&in, 4);
    list->players = take_byte(&in);
    list->latecomers = take_byte(&in);
    list->delay = take_byte(&in);
    list->flags = take_byte(&in);
    for (list->count = 0; list->count < MOST_MOVES && in.at < size; list->count++) {
        move *step = &list->moves[list->count];
        step->kind = take_byte(&in) % KIND_NUMBERS;
        step->kind = step->kind < MOVE_KIND_COUNT ? step->kind : MOVE_WAIT;
        step->machine = take_byte(&in);
        step->wait_ticks = take_byte(&in);
        step->value_count = take_byte(&in) % (MOST_FIELD_VALUES + 1);
        step->subject = (uint32_t)take(&in, 4);
        for (size_t i = 0; i < step->value_count; i++) {
            step->values[i].key = (uint16_t)take(&in, 2);
            step->values[i].value = take(&in, 8);
        }
    }
}

static void put(uint8_t **out, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++) {
        *(*out)++ = (uint8_t)(value >> 8 * i);
    }
}

size_t move_list_write(const move_list *list, uint8_t *bytes, size_t capacity) {
    if (capacity < OPENING_BYTES) {
        return 0;
    }
    uint8_t *out = bytes;
    put(&out, list->seed, 4);
    put(&out, list->players, 1);
    put(&out, list->latecomers, 1);
    put(&out, list->delay, 1);
    put(&out, list->flags, 1);
    for (const move *step = list->moves; step < list->moves + list->count; step++) {
        if ((size_t)(out - bytes) + MOVE_BYTES + (size_t)step->value_count * FIELD_VALUE_BYTES >
            capacity) {
            break;
        }
        put(&out, step->kind, 1);
        put(&out, step->machine, 1);
        put(&out, step->wait_ticks, 1);
        put(&out, step->value_count, 1);
        put(&out, step->subject, 4);
        for (size_t i = 0; i < step->value_count; i++) {
            put(&out, step->values[i].key, 2);
            put(&out, step->values[i].value, 8);
        }
    }
    return (size_t)(out - bytes);
}
