// Visiting each scalar of one value, or of two side by side, with the path that leads to it.
#include "world/walk.h"

#include "world/bytes.h"
#include "world/hash.h"

#include <inttypes.h>
#include <stdio.h>

static void enter(rt_walk *walk, const char *name, int64_t index) {
    walk->path[walk->depth].name = name;
    walk->path[walk->depth++].index = index;
}

// Visits word number `index` of the item, under a name of its own.
static bool visit_part(rt_walk *walk, rt_leaf item, const char *name, uint32_t index) {
    item.size = 4;
    item.left += 4 * index;
    item.right += 4 * index;
    enter(walk, name, -1);
    bool go_on = walk->leaf(walk, &item);
    walk->depth--;
    return go_on;
}

static bool visit_fields(rt_walk *walk, const rt_type *type, const uint8_t *left,
                         const uint8_t *right);

static bool visit_item(rt_walk *walk, rt_leaf item, const rt_type *nested) {
    static const char *const axes[] = {"x", "y", "z", "w"};
    if (nested) {
        return visit_fields(walk, nested, item.left, item.right);
    }
    uint32_t floats = rt_float_count(item.kind);
    if (floats < 2) {
        return item.kind == RTK_KIND_OPAQUE || walk->leaf(walk, &item);
    }
    item.kind = RTK_KIND_FLOAT;
    bool go_on = true;
    for (uint32_t i = 0; go_on && i < floats; i++) {
        go_on = visit_part(walk, item, axes[i], i);
    }
    return go_on;
}

// `whole` is the field. An index in the path follows `name` or, without one, the field's name.
static bool visit_items(rt_walk *walk, rt_leaf whole, rtk_items items, const rt_type *nested,
                        const char *name) {
    uint32_t left_count = rt_item_count(whole.field, whole.left);
    uint32_t right_count = rt_item_count(whole.field, whole.right);
    if (name) {
        enter(walk, name, -1);
    }
    bool go_on = true;
    for (uint32_t i = 0; go_on && i < left_count && i < right_count; i++) {
        size_t offset = items.offset + (size_t)i * items.size;
        rt_leaf item = {whole.field,       items.kind,          items.size,
                        whole.bookkeeping, whole.left + offset, whole.right + offset};
        walk->path[walk->depth - 1].index = whole.field->form == RTK_FORM_SINGLE ? -1 : (int64_t)i;
        go_on = visit_item(walk, item, nested);
    }
    walk->depth -= name != NULL;
    return go_on;
}

static bool visit_field(rt_walk *walk, const rtk_field *field, const rt_type *nested,
                        const uint8_t *left, const uint8_t *right) {
    rt_leaf whole = {field, RTK_KIND_UINT, field->size, true, left, right};
    if (field->form > RTK_FORM_ARRAY) {
        bool go_on = !walk->container || walk->container(walk, field, left);
        if (field->form == RTK_FORM_GRID) {
            go_on = go_on && visit_part(walk, whole, "width", 0);
            go_on = go_on && visit_part(walk, whole, "height", 1);
        } else {
            go_on = go_on && visit_part(walk, whole, "count", 0);
        }
        if (!go_on) {
            return false;
        }
    }
    bool is_map = field->form == RTK_FORM_MAP;
    if (is_map && !visit_items(walk, whole, field->keys, NULL, "keys")) {
        return false;
    }
    whole.bookkeeping = false;
    return visit_items(walk, whole, field->values, nested, is_map ? "values" : NULL);
}

static bool visit_fields(rt_walk *walk, const rt_type *type, const uint8_t *left,
                         const uint8_t *right) {
    bool go_on = true;
    for (uint32_t i = 0; go_on && i < type->info.field_count; i++) {
        const rtk_field *field = &type->info.fields[i];
        enter(walk, field->name, -1);
        go_on =
            visit_field(walk, field, type->nested[i], left + field->offset, right + field->offset);
        walk->depth--;
    }
    return go_on;
}

bool rt_walk_values(rt_walk *walk, const rt_type *type, const void *left, const void *right) {
    walk->depth = 0;
    enter(walk, type->name, -1);
    return visit_fields(walk, type, left, right);
}

void rt_walk_path(const rt_walk *walk, char path[RT_PATH_BYTES]) {
    size_t used = 0;
    path[0] = '\0';
    for (uint32_t i = 0; i < walk->depth; i++) {
        snprintf(path + used, RT_PATH_BYTES - used, "%s%s", i ? "." : "", walk->path[i].name);
        used += strlen(path + used);
        if (walk->path[i].index >= 0) {
            snprintf(path + used, RT_PATH_BYTES - used, "[%" PRId64 "]", walk->path[i].index);
            used += strlen(path + used);
        }
    }
}

rtk_scalar rt_leaf_scalar(const rt_leaf *leaf, const uint8_t *side) {
    rtk_scalar scalar = {.kind = leaf->kind};
    if (leaf->kind == RTK_KIND_TEXT) {
        scalar.text = (const char *)side;
        scalar.text_size = rt_text_length(side, leaf->size);
    } else if (leaf->kind == RTK_KIND_ENTITY || leaf->kind == RTK_KIND_REF) {
        memcpy(&scalar.entity, side, sizeof(rtk_entity));
    } else if (leaf->kind == RTK_KIND_LOCAL_ENTITY) {
        memcpy(&scalar.entity, side, sizeof(rtk_local_entity));
    } else {
        scalar.bits = rt_load_uint(side, leaf->size);
    }
    if (leaf->kind == RTK_KIND_FLOAT) {
        float real;
        memcpy(&real, side, sizeof real);
        scalar.real = real;
    } else if (leaf->kind == RTK_KIND_DOUBLE) {
        memcpy(&scalar.real, side, sizeof scalar.real);
    } else if (leaf->kind == RTK_KIND_BOOL) {
        scalar.bits = scalar.bits != 0;
    } else if (leaf->kind == RTK_KIND_INT) {
        uint64_t sign = UINT64_C(1) << (8 * leaf->size - 1);
        scalar.bits = (scalar.bits ^ sign) - sign;
    }
    if (leaf->field->names && !leaf->bookkeeping) {
        rt_value_name(leaf->field->names, scalar.bits, &scalar.text, &scalar.text_size);
    }
    return scalar;
}

static bool seed_leaf(rt_walk *walk, const rt_leaf *leaf) {
    uint64_t *seed = walk->context;
    if (leaf->kind == RTK_KIND_RANDOM) {
        *seed = rt_hash_fold(*seed, 0);
        if (rt_load_uint(leaf->left, leaf->size) == 0) {
            // The walk is over the caller's own writable value.
            rt_store_uint((uint8_t *)leaf->left, rtk_random_seeded(*seed).state, leaf->size);
        }
    }
    return true;
}

void rt_seed_generators(const rt_type *type, void *value, uint64_t seed) {
    seed = rt_hash_text(seed, type->name);
    rt_walk walk = {.leaf = seed_leaf, .context = &seed};
    rt_walk_values(&walk, type, value, value);
}
