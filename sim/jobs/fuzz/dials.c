// Brings any value of a dial into its field's range, and leaves alone one that is in it.
#include "fuzz/dials.h"

#include "values/fields.h"
#include "values/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

uint64_t knob_integer(const knob *field, uint64_t value) {
    return field->span == UINT64_MAX ? value
                                     : field->least + (value - field->least) % (field->span + 1);
}

double knob_real(const knob *field, uint64_t value) {
    double real;
    memcpy(&real, &value, sizeof real);
    return fmin(fmax(isnan(real) ? 0 : real, field->low), field->high);
}

static void set_real(const knob *field, uint64_t value, uint8_t *at) {
    double real = knob_real(field, value);
    float rounded = field->size == sizeof(float) ? (float)real : 0;
    if (rounded < field->low || rounded > field->high) {
        rounded = nextafterf(rounded, rounded < field->low ? INFINITY : -INFINITY);
    }
    memcpy(at, field->size == sizeof(float) ? (void *)&rounded : (void *)&real, field->size);
}

// A byte that isn't ASCII stands for a character of two, three or four bytes.
static void add_text(const knob *field, uint64_t value, char *text) {
    static const char *const wide[] = {"\xc3\xa9", "\xe2\x82\xac", "\xf0\x9f\x8e\xae"};
    for (; value; value >>= 8) {
        const char plain[] = {(char)(value & 0x7f), '\0'};
        const char *added = value & 0x80 ? wide[(value & 0x7f) % RTK_COUNT_(wide)] : plain;
        size_t length = strlen(text), more = strlen(added);
        if (length + more < field->size) {
            memcpy(text + length, added, more + 1);
        }
    }
}

static bool is_first_for(const move *step, const panel *board, size_t index) {
    const knob *field = panel_knob(board, step->dials[index].key);
    while (index > 0 && panel_knob(board, step->dials[index - 1].key) != field) {
        index--;
    }
    return index == 0;
}

static void draw_part(const panel *board, const knob *field, const dial_setting *sender,
                      uint64_t seed, uint8_t *value) {
    const rtk_type *type = rtk_game_find_type(sender->game, board->name)->type;
    uint8_t *drawn = memcpy(must_allocate(board->size, 1), board->defaults, board->size);
    rtk_random random = rtk_random_seeded(seed);
    sample_value(sender->game, type, sender->world, &random, drawn);
    memcpy(value + field->offset, drawn + field->offset, field->size);
    free(drawn);
}

void dials_apply(const move *step, const panel *board, const dial_setting *sender, uint8_t *value) {
    for (size_t i = 0; i < step->dial_count && board->knobs.count; i++) {
        const knob *field = panel_knob(board, step->dials[i].key);
        uint64_t wanted = step->dials[i].value;
        uint8_t *at = value + field->offset;
        switch (field->kind) {
        case KNOB_INTEGER: store_integer(at, field->size, knob_integer(field, wanted)); break;
        case KNOB_REAL: set_real(field, wanted, at); break;
        case KNOB_DRAWN: draw_part(board, field, sender, wanted, value); break;
        case KNOB_ENTITY: {
            rtk_entity entity =
                census_choose(sender->entities, sender->world, sender->player, wanted);
            memcpy(at, &entity, sizeof entity);
            break;
        }
        case KNOB_TEXT:
            memset(at, 0, is_first_for(step, board, i) ? field->size : 0);
            add_text(field, wanted, (char *)at);
            break;
        }
    }
}
