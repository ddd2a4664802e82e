// What inputs and commands may hold: sizes, ranges, UTF-8 and finite floats.
#include "world/bytes.h"
#include "world/keys.h"
#include "world/utf8.h"
#include "world/walk.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct check {
    uint32_t max_players;
    char *problem;
} check;

RTK_PRINTF(2, 3) static bool reject(rt_walk *walk, const char *format, ...) {
    char *problem = ((check *)walk->context)->problem;
    char path[RT_PATH_BYTES];
    rt_walk_path(walk, path);
    int used = snprintf(problem, RTK_PROBLEM_BYTES, "%.120s ", path);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem + used, RTK_PROBLEM_BYTES - (size_t)used, format, arguments);
    va_end(arguments);
    return false;
}

static bool check_range(rt_walk *walk, const rtk_field *field, rtk_kind kind, double number) {
    // A float can't hold most decimal limits exactly, and its nearest value must pass.
    double min = kind == RTK_KIND_FLOAT ? (double)(float)field->min : field->min;
    double max = kind == RTK_KIND_FLOAT ? (double)(float)field->max : field->max;
    if (min < max && (number < min || number > max)) {
        return reject(walk, "is %g, outside its range of %g to %g", number, min, max);
    }
    return true;
}

static bool check_leaf(rt_walk *walk, const rt_leaf *leaf) {
    rtk_scalar value = rt_leaf_scalar(leaf, leaf->left);
    switch (leaf->kind) {
    case RTK_KIND_TEXT:
        if (value.text[value.text_size] != '\0') {
            return reject(walk, "is longer than its %u bytes", (unsigned)leaf->size - 1);
        }
        return rt_valid_utf8(value.text, value.text_size) || reject(walk, "is not valid UTF-8");
    case RTK_KIND_PLAYER:
        return value.bits <= ((check *)walk->context)->max_players ||
               reject(walk, "is player %u, but the game has fewer", (unsigned)value.bits);
    case RTK_KIND_FLOAT:
    case RTK_KIND_DOUBLE:
        return isfinite(value.real) ? check_range(walk, leaf->field, leaf->kind, value.real)
                                    : reject(walk, "is not finite");
    case RTK_KIND_INT:
    case RTK_KIND_UINT: {
        if (leaf->bookkeeping) {
            return true;
        }
        double number =
            leaf->kind == RTK_KIND_INT ? (double)(int64_t)value.bits : (double)value.bits;
        if (leaf->field->names && !value.text) {
            return reject(walk, "is %g, which is none of: %s", number, leaf->field->names);
        }
        return check_range(walk, leaf->field, leaf->kind, number);
    }
    default: return true;
    }
}

static bool check_container(rt_walk *walk, const rtk_field *field, const uint8_t *at) {
    uint64_t claimed = rt_load_uint(at, 4);
    if (field->form == RTK_FORM_GRID) {
        // Neither side of an empty grid may be longer than the capacity either.
        uint64_t height = rt_load_uint(at + 4, 4);
        claimed = claimed && height ? claimed * height : claimed + height;
    }
    if (claimed > field->capacity) {
        return reject(walk, "holds more than its %u items", (unsigned)field->capacity);
    }
    if (field->form != RTK_FORM_SET && field->form != RTK_FORM_MAP) {
        return true;
    }
    rtk_items keys = field->form == RTK_FORM_MAP ? field->keys : field->values;
    for (size_t i = 1; i < claimed; i++) {
        const uint8_t *key = at + keys.offset + i * keys.size;
        if (rt_compare_keys(keys.kind, keys.size, key - keys.size, key) >= 0) {
            return reject(walk, "has keys that are repeated or out of order");
        }
    }
    return true;
}

bool rt_check_value(const rt_type *type, const void *value, uint32_t max_players,
                    char problem[RTK_PROBLEM_BYTES]) {
    check context = {max_players, problem};
    rt_walk walk = {.leaf = check_leaf, .container = check_container, .context = &context};
    problem[0] = '\0';
    return rt_walk_values(&walk, type, value, value);
}
