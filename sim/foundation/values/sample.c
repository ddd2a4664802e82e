// Samples random inputs and commands from their field tables.
#include "values/sample.h"

#include "base/memory.h"
#include "values/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ITEMS = 4, // in a container, so that a command stays well within its size
    MOST_LETTERS = 12,
    MOST_GRID_SIDE = 2,
};

typedef struct sampler {
    const rtk_game *game;
    const rtk_world *world;
    rtk_random *random;
    const rtk_world *confirmed; // or NULL; its entities are left out
    bool may_name_hidden;       // only a command that stays with the server may
} sampler;

static uint32_t up_to(const sampler *self, uint32_t most) {
    return rtk_random_below(self->random, most + 1);
}

static uint32_t smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static double sample_between(const sampler *self, double low, double high) {
    uint32_t choice = up_to(self, 7);
    double share = (double)(rtk_random_bits(self->random) >> 11) * 0x1p-53;
    double value = choice == 0   ? low
                   : choice == 1 ? high
                   : choice == 2 ? 0
                                 : low * (1 - share) + high * share;
    return value < low ? low : value > high ? high : value;
}

static bool has_range(const rtk_field *field) {
    return field && field->min < field->max;
}

static uint64_t sample_integer(const sampler *self, const rtk_field *field, rtk_items items) {
    uint64_t names = value_name_count(field);
    bool is_signed = items.kind == RTK_KIND_INT;
    if (!has_range(field)) {
        return names > 0        ? up_to(self, (uint32_t)names - 1)
               : up_to(self, 1) ? rtk_random_bits(self->random)
                                : (uint64_t)up_to(self, 2) - is_signed;
    }
    // Doubles hold whole numbers exactly up to 2^53.
    double span = ldexp(1, (int)smaller(items.size * 8 - is_signed, 53));
    double low = fmax(ceil(field->min), is_signed ? -span : 0);
    double high = fmin(floor(field->max), names > 0 ? (double)names - 1 : span - 1);
    return (uint64_t)rtk_to_int64(floor(sample_between(self, low, high) + 0.5));
}

static double sample_real(const sampler *self, const rtk_field *field) {
    return has_range(field) ? sample_between(self, field->min, field->max)
                            : sample_between(self, -1, 1);
}

static void sample_floats(const sampler *self, const rtk_field *field, uint32_t count,
                          uint8_t *at) {
    for (uint32_t i = 0; i < count; i++) {
        float value = (float)sample_real(self, field);
        if (has_range(field) && (value < field->min || value > field->max)) {
            value = nextafterf(value, value < field->min ? INFINITY : -INFINITY);
        }
        memcpy(at + i * sizeof value, &value, sizeof value);
    }
}

static rtk_entity sample_entity(const sampler *self) {
    rtk_entity chosen = {0}, entity = {0};
    for (uint32_t seen = 0; self->world && rtk_world_next(self->world, NULL, &entity);) {
        if (!self->may_name_hidden && rtk_game_hides(self->game, entity)) {
            continue;
        }
        if (!self->confirmed) {
            chosen = up_to(self, ++seen) == 0 ? entity : chosen;
        } else if (!rtk_same_entity(rtk_world_at(self->confirmed, entity.slot), entity)) {
            chosen = up_to(self, seen++) == 0 ? entity : chosen;
        }
    }
    return chosen;
}

static void sample_fields(const sampler *self, const rtk_type *type, void *value);

static void sample_item(const sampler *self, const rtk_field *field, rtk_items items, uint8_t *at) {
    switch (items.kind) {
    case RTK_KIND_BOOL: *at = (uint8_t)up_to(self, 1); break;
    case RTK_KIND_INT:
    case RTK_KIND_UINT: store_integer(at, items.size, sample_integer(self, field, items)); break;
    case RTK_KIND_PLAYER:
        store_integer(at, items.size, up_to(self, rtk_game_get_info(self->game)->max_players));
        break;
    case RTK_KIND_FLOAT: sample_floats(self, field, 1, at); break;
    case RTK_KIND_VEC2:
    case RTK_KIND_VEC3:
    case RTK_KIND_VEC4: sample_floats(self, field, kind_floats(items.kind), at); break;
    case RTK_KIND_DOUBLE: memcpy(at, &(double){sample_real(self, field)}, sizeof(double)); break;
    case RTK_KIND_QUAT: {
        float radians = rtk_random_between(self->random, -RTK_PI, RTK_PI);
        rtk_quat turn = rtk_quat_around(rtk_v3(0, 0, 1), radians);
        memcpy(at, &turn, sizeof turn);
        break;
    }
    case RTK_KIND_ENTITY: {
        rtk_entity entity = sample_entity(self);
        memcpy(at, &entity, sizeof entity);
        break;
    }
    case RTK_KIND_TEXT:
        memset(at, 0, items.size);
        for (uint32_t i = up_to(self, smaller(items.size - 1, MOST_LETTERS)); i > 0; i--) {
            at[i - 1] = (uint8_t)('a' + up_to(self, 'z' - 'a'));
        }
        break;
    case RTK_KIND_STRUCT:
        if (field) {
            sample_fields(self, field->type, at);
        }
        break;
    default: break;
    }
}

static void sample_elements(const sampler *self, const rtk_field *field, uint8_t *at,
                            uint32_t count) {
    for (size_t i = 0; i < count; i++) {
        sample_item(self, field, field->values, at + field->values.offset + i * field->values.size);
    }
}

// Returns how many different keys came up.
static uint32_t sample_keys(const sampler *self, const rtk_field *field, uint8_t *at,
                            uint32_t count) {
    bool is_map = field->form == RTK_FORM_MAP;
    rtk_items keys = is_map ? field->keys : field->values;
    uint8_t *key = must_allocate(1, keys.size);
    memset(at, 0, field->size);
    for (uint32_t i = 0; i < count; i++) {
        sample_item(self, is_map ? NULL : field, keys, key);
        add_key(field, at, key);
    }
    free(key);
    memcpy(&count, at, sizeof count);
    return count;
}

static void sample_field(const sampler *self, const rtk_field *field, uint8_t *at) {
    uint32_t count = up_to(self, smaller(field->capacity, MOST_ITEMS));
    switch (field->form) {
    case RTK_FORM_SINGLE:
    case RTK_FORM_ARRAY: sample_elements(self, field, at, field->capacity); break;
    case RTK_FORM_LIST:
        memcpy(at, &count, sizeof count);
        sample_elements(self, field, at, count);
        break;
    case RTK_FORM_SET: sample_keys(self, field, at, count); break;
    case RTK_FORM_MAP: sample_elements(self, field, at, sample_keys(self, field, at, count)); break;
    case RTK_FORM_GRID: {
        uint32_t width = smaller(count, MOST_GRID_SIDE);
        uint32_t size[2] = {width, width > 0 ? count / width : 0};
        memcpy(at, size, sizeof size);
        sample_elements(self, field, at, size[0] * size[1]);
        break;
    }
    }
}

static void sample_fields(const sampler *self, const rtk_type *type, void *value) {
    const rtk_type_info *info = type_info(self->game, type);
    for (uint32_t i = 0; i < info->field_count; i++) {
        sample_field(self, &info->fields[i], (uint8_t *)value + info->fields[i].offset);
    }
}

void sample_value(const rtk_game *game, const rtk_type *type, const rtk_world *world,
                  rtk_random *random, void *value) {
    sample_fields(&(sampler){game, world, random, NULL, type_info(game, type)->server_handled},
                  type, value);
}

void sample_order(const rtk_type *type, const rtk_world *predicted, const rtk_world *confirmed,
                  rtk_random *random, void *value) {
    sample_fields(&(sampler){rtk_world_game(predicted), predicted, random, confirmed, false}, type,
                  value);
}
