// Maps each stored value into its field's range. A value that is already in range is unchanged.
#include "fuzz/field_values.h"

#include "values/fields.h"
#include "values/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

uint64_t field_integer(const field_desc *field, uint64_t value) {
    return field->span == UINT64_MAX ? value
                                     : field->least + (value - field->least) % (field->span + 1);
}

double field_real(const field_desc *field, uint64_t value) {
    double real;
    memcpy(&real, &value, sizeof real);
    return fmin(fmax(isnan(real) ? 0 : real, field->low), field->high);
}

static void set_real(const field_desc *field, uint64_t value, uint8_t *at) {
    double real = field_real(field, value);
    float rounded = field->size == sizeof(float) ? (float)real : 0;
    if (rounded < field->low || rounded > field->high) {
        rounded = nextafterf(rounded, rounded < field->low ? INFINITY : -INFINITY);
    }
    memcpy(at, field->size == sizeof(float) ? (void *)&rounded : (void *)&real, field->size);
}

// A byte that isn't ASCII stands for a character of two, three or four bytes.
static void add_text(const field_desc *field, uint64_t value, char *text) {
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

static bool is_first_for(const move *step, const type_layout *layout, size_t index) {
    const field_desc *field = layout_field(layout, step->values[index].key);
    while (index > 0 && layout_field(layout, step->values[index - 1].key) != field) {
        index--;
    }
    return index == 0;
}

static void sample_whole_field(const type_layout *layout, const field_desc *field,
                               const value_sender *sender, uint64_t seed, uint8_t *value) {
    const rtk_type *type = rtk_game_find_type(sender->game, layout->name)->type;
    uint8_t *sampled = memcpy(must_allocate(layout->size, 1), layout->defaults, layout->size);
    rtk_random random = rtk_random_seeded(seed);
    sample_value(sender->game, type, sender->world, &random, sampled);
    memcpy(value + field->offset, sampled + field->offset, field->size);
    free(sampled);
}

void field_values_apply(const move *step, const type_layout *layout, const value_sender *sender,
                        uint8_t *value) {
    for (size_t i = 0; i < step->value_count && layout->fields.count; i++) {
        const field_desc *field = layout_field(layout, step->values[i].key);
        uint64_t wanted = step->values[i].value;
        uint8_t *at = value + field->offset;
        switch (field->kind) {
        case FIELD_INTEGER: store_integer(at, field->size, field_integer(field, wanted)); break;
        case FIELD_REAL: set_real(field, wanted, at); break;
        case FIELD_SAMPLED: sample_whole_field(layout, field, sender, wanted, value); break;
        case FIELD_ENTITY: {
            rtk_entity entity =
                entity_pool_choose(sender->entities, sender->world, sender->player, wanted);
            if (rtk_game_hides(sender->game, entity) &&
                !rtk_game_find_type(sender->game, layout->name)->server_handled) {
                entity = (rtk_entity){0};
            }
            memcpy(at, &entity, sizeof entity);
            break;
        }
        case FIELD_TEXT:
            memset(at, 0, is_first_for(step, layout, i) ? field->size : 0);
            add_text(field, wanted, (char *)at);
            break;
        }
    }
}
