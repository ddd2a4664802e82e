// Draws random inputs and commands from their field tables.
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

typedef struct drawer {
    const rtk_game *game;
    const rtk_world *world;
    rtk_random *random;
} drawer;

static uint32_t up_to(const drawer *d, uint32_t most) {
    return rtk_random_below(d->random, most + 1);
}

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static double draw_between(const drawer *d, double low, double high) {
    uint32_t choice = up_to(d, 7);
    double share = (double)(rtk_random_bits(d->random) >> 11) * 0x1p-53;
    double value = choice == 0   ? low
                   : choice == 1 ? high
                   : choice == 2 ? 0
                                 : low * (1 - share) + high * share;
    return value < low ? low : value > high ? high : value;
}

static bool has_range(const rtk_field *field) {
    return field && field->min < field->max;
}

static uint64_t draw_integer(const drawer *d, const rtk_field *field, rtk_items items) {
    uint64_t names = value_name_count(field);
    bool is_signed = items.kind == RTK_KIND_INT;
    if (!has_range(field)) {
        return names > 0     ? up_to(d, (uint32_t)names - 1)
               : up_to(d, 1) ? rtk_random_bits(d->random)
                             : (uint64_t)up_to(d, 2) - is_signed;
    }
    // Doubles hold whole numbers exactly up to 2^53.
    double span = ldexp(1, (int)least(items.size * 8 - is_signed, 53));
    double low = fmax(ceil(field->min), is_signed ? -span : 0);
    double high = fmin(floor(field->max), names > 0 ? (double)names - 1 : span - 1);
    return (uint64_t)rtk_to_int64(floor(draw_between(d, low, high) + 0.5));
}

static double draw_real(const drawer *d, const rtk_field *field) {
    return has_range(field) ? draw_between(d, field->min, field->max) : draw_between(d, -1, 1);
}

static void draw_floats(const drawer *d, const rtk_field *field, uint32_t count, uint8_t *at) {
    for (uint32_t i = 0; i < count; i++) {
        float value = (float)draw_real(d, field);
        if (has_range(field) && (value < field->min || value > field->max)) {
            value = nextafterf(value, value < field->min ? INFINITY : -INFINITY);
        }
        memcpy(at + i * sizeof value, &value, sizeof value);
    }
}

static rtk_entity draw_entity(const drawer *d) {
    rtk_entity chosen = {0}, entity = {0};
    for (uint32_t seen = 1; d->world && rtk_world_next(d->world, NULL, &entity); seen++) {
        if (up_to(d, seen) == 0) {
            chosen = entity;
        }
    }
    return chosen;
}

static void draw_item(const drawer *d, const rtk_field *field, rtk_items items, uint8_t *at) {
    switch (items.kind) {
    case RTK_KIND_BOOL: *at = (uint8_t)up_to(d, 1); break;
    case RTK_KIND_INT:
    case RTK_KIND_UINT: store_integer(at, items.size, draw_integer(d, field, items)); break;
    case RTK_KIND_PLAYER:
        store_integer(at, items.size, up_to(d, rtk_game_get_info(d->game)->max_players));
        break;
    case RTK_KIND_FLOAT: draw_floats(d, field, 1, at); break;
    case RTK_KIND_VEC2:
    case RTK_KIND_VEC3:
    case RTK_KIND_VEC4: draw_floats(d, field, kind_floats(items.kind), at); break;
    case RTK_KIND_DOUBLE: memcpy(at, &(double){draw_real(d, field)}, sizeof(double)); break;
    case RTK_KIND_QUAT: {
        float radians = rtk_random_between(d->random, -RTK_PI, RTK_PI);
        rtk_quat turn = rtk_quat_around(rtk_v3(0, 0, 1), radians);
        memcpy(at, &turn, sizeof turn);
        break;
    }
    case RTK_KIND_ENTITY: {
        rtk_entity entity = draw_entity(d);
        memcpy(at, &entity, sizeof entity);
        break;
    }
    case RTK_KIND_TEXT:
        memset(at, 0, items.size);
        for (uint32_t i = up_to(d, least(items.size - 1, MOST_LETTERS)); i > 0; i--) {
            at[i - 1] = (uint8_t)('a' + up_to(d, 'z' - 'a'));
        }
        break;
    case RTK_KIND_STRUCT:
        if (field) {
            sample_value(d->game, field->type, d->world, d->random, at);
        }
        break;
    default: break;
    }
}

static void draw_elements(const drawer *d, const rtk_field *field, uint8_t *at, uint32_t count) {
    for (size_t i = 0; i < count; i++) {
        draw_item(d, field, field->values, at + field->values.offset + i * field->values.size);
    }
}

// Returns how many different keys came up.
static uint32_t draw_keys(const drawer *d, const rtk_field *field, uint8_t *at, uint32_t count) {
    bool is_map = field->form == RTK_FORM_MAP;
    rtk_items keys = is_map ? field->keys : field->values;
    uint8_t *key = must_allocate(1, keys.size);
    memset(at, 0, field->size);
    for (uint32_t i = 0; i < count; i++) {
        draw_item(d, is_map ? NULL : field, keys, key);
        add_key(field, at, key);
    }
    free(key);
    memcpy(&count, at, sizeof count);
    return count;
}

static void draw_field(const drawer *d, const rtk_field *field, uint8_t *at) {
    uint32_t count = up_to(d, least(field->capacity, MOST_ITEMS));
    switch (field->form) {
    case RTK_FORM_SINGLE:
    case RTK_FORM_ARRAY: draw_elements(d, field, at, field->capacity); break;
    case RTK_FORM_LIST:
        memcpy(at, &count, sizeof count);
        draw_elements(d, field, at, count);
        break;
    case RTK_FORM_SET: draw_keys(d, field, at, count); break;
    case RTK_FORM_MAP: draw_elements(d, field, at, draw_keys(d, field, at, count)); break;
    case RTK_FORM_GRID: {
        uint32_t width = least(count, MOST_GRID_SIDE);
        uint32_t size[2] = {width, width > 0 ? count / width : 0};
        memcpy(at, size, sizeof size);
        draw_elements(d, field, at, size[0] * size[1]);
        break;
    }
    }
}

void sample_value(const rtk_game *game, const rtk_type *type, const rtk_world *world,
                  rtk_random *random, void *value) {
    const rtk_type_info *info = type_info(game, type);
    const drawer d = {game, world, random};
    for (uint32_t i = 0; i < info->field_count; i++) {
        draw_field(&d, &info->fields[i], (uint8_t *)value + info->fields[i].offset);
    }
}
