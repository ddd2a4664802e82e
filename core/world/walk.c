// Visiting each scalar of one value, or of two side by side, with the path that leads to it.
#include "world/walk.h"

#include "world/bytes.h"
#include "world/dyn_drafts.h"
#include "world/hash.h"
#include "world/items.h"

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

// `whole` is the field, and with `bookkeeping` stands for a map's keys.
static bool visit_range(rt_walk *walk, rt_leaf whole, const rt_type *nested, uint32_t index,
                        uint32_t end) {
    const rtk_field *field = whole.field;
    rtk_items items = whole.bookkeeping ? field->keys : field->values;
    bool skips = walk->dynamic == RT_UNSHARED_ITEMS && rtk_is_dynamic(field);
    bool go_on = true;
    while (go_on && index < end) {
        uint32_t shared = skips ? rt_shared_entries(rt_contents_of(whole.left).head, index,
                                                    rt_contents_of(whole.right).head, index)
                                : 0;
        if (shared) {
            index += shared;
            continue;
        }
        rt_span left = rt_span_at(field, whole.left, index);
        rt_span right = rt_span_at(field, whole.right, index);
        for (size_t i = 0; go_on && i < left.count && i < right.count && index < end;
             i++, index++) {
            rt_leaf item = {field,
                            items.kind,
                            items.size,
                            whole.bookkeeping,
                            left.values + i * left.value_stride,
                            right.values + i * right.value_stride};
            if (whole.bookkeeping) {
                item.left = left.keys + i * left.key_stride;
                item.right = right.keys + i * right.key_stride;
            }
            walk->path[walk->depth - 1].index =
                field->form == RTK_FORM_SINGLE ? -1 : (int64_t)index;
            go_on = visit_item(walk, item, nested);
        }
    }
    return go_on;
}

// A frozen block remembers that it has no NaN, so that a search costs only what has changed.
static bool visit_suspects(rt_walk *walk, rt_leaf whole, const rt_type *nested, rt_block *block,
                           uint32_t first) {
    if (block->lacks_nan) {
        return true;
    }
    uint32_t nans = walk->nans;
    bool go_on = !block->capacity || visit_range(walk, whole, nested, first, first + block->count);
    for (uint32_t i = 0; go_on && !block->capacity && i < RT_FANOUT; i++) {
        rt_block *child = rt_children(block)[i];
        go_on = !child || visit_suspects(walk, whole, nested, child, first);
        first += child ? child->count : 0;
    }
    block->lacks_nan = go_on && walk->nans == nans;
    return go_on;
}

// An index in the path follows `name` or, without one, the field's name.
static bool visit_items(rt_walk *walk, rt_leaf whole, const rt_type *nested, const char *name) {
    uint32_t left_count = rt_item_count(whole.field, whole.left);
    uint32_t right_count = rt_item_count(whole.field, whole.right);
    uint32_t count = left_count < right_count ? left_count : right_count;
    const rt_head *head = count && walk->dynamic == RT_SUSPECT_ITEMS && rtk_is_dynamic(whole.field)
                              ? rt_contents_of(whole.left).head
                              : NULL;
    if (name) {
        enter(walk, name, -1);
    }
    bool go_on = head && !head->draft && head->count == count
                     ? whole.bookkeeping || visit_suspects(walk, whole, nested, head->root, 0)
                     : visit_range(walk, whole, nested, 0, count);
    walk->depth -= name != NULL;
    return go_on;
}

static bool visit_field(rt_walk *walk, const rtk_field *field, const rt_type *nested,
                        const uint8_t *left, const uint8_t *right) {
    rt_leaf whole = {field, RTK_KIND_UINT, field->size, true, left, right};
    if (field->form > RTK_FORM_ARRAY) {
        if (walk->dynamic == RT_NO_ITEMS && rtk_is_dynamic(field)) {
            return true;
        }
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
    if (is_map && !visit_items(walk, whole, NULL, "keys")) {
        return false;
    }
    whole.bookkeeping = false;
    return visit_items(walk, whole, nested, is_map ? "values" : NULL);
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
    if (leaf->kind == RTK_KIND_TEXT || leaf->kind == RTK_KIND_DYN_TEXT) {
        rtk_bytes text = rtk_item_text((rtk_items){leaf->kind, 0, leaf->size}, side);
        scalar = (rtk_scalar){RTK_KIND_TEXT, .text = (const char *)text.data, text.size};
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
