// Makes random changes to dynamic containers, and checks them against an array of their items. The
// macros of <retick/dynamic.h> need C types, so this calls what they call.
#include "values.h"

#include <retick/inspect.h>

#include <string.h>

enum {
    USUAL_ITEMS = 6,
    MOST_ITEMS = 70, // more than fit in one block
};

// The digests of a container's items and keys.
typedef struct item_digests {
    uint32_t count;
    uint64_t items[MOST_ITEMS + 1];
} item_digests;

static item_digests digests_of(const rtk_field *field, const void *at) {
    item_digests all = {.count = rtk_field_extent(field, at).count};
    for (uint32_t i = 0; i < all.count; i++) {
        all.items[i] = value_digest_entry(field, at, i);
    }
    return all;
}

static bool holds(const rtk_field *field, const void *at, const item_digests *expected) {
    item_digests found = digests_of(field, at);
    return found.count == expected->count &&
           memcmp(found.items, expected->items, found.count * sizeof *found.items) == 0;
}

static void expect_removal(item_digests *expected, uint32_t index) {
    memmove(&expected->items[index], &expected->items[index + 1],
            (--expected->count - index) * sizeof *expected->items);
}

static void expect_insertion(item_digests *expected, uint32_t index) {
    memmove(&expected->items[index + 1], &expected->items[index],
            (expected->count++ - index) * sizeof *expected->items);
}

static uint64_t layout_of(const rtk_field *field) {
    rtk_items keys = field->form == RTK_FORM_SET ? field->values : field->keys;
    return RTK_DYN_LAYOUT_(field->form, keys.kind, keys.size, field->values.size);
}

static bool change_keys(const rtk_field *field, void *at, item_digests *expected,
                        const value_source *source) {
    rtk_items keys = field->form == RTK_FORM_MAP ? field->keys : field->values;
    uint32_t index = rtk_random_below(source->random, expected->count + 1);
    if (index < expected->count && (expected->count > USUAL_ITEMS || one_in(source->random, 3))) {
        expect_removal(expected, index);
        return rtk_dyn_erase_(source->heap, at, layout_of(field),
                              value_key(keys, rtk_field_key(field, at, index)));
    }
    _Alignas(8) uint8_t key[sizeof(rtk_entity)] = {0};
    value_sample_item(&(rtk_field){0}, keys, key, source);
    bool is_new = !rtk_dyn_get_(at, field->values.size, value_key(keys, key));
    uint8_t *item = rtk_dyn_add_(source->heap, at, layout_of(field), value_key(keys, key));
    if (field->form == RTK_FORM_MAP) {
        value_sample_item(field, field->values, item, source);
    }
    for (index = 0; index < expected->count + is_new; index++) {
        if (memcmp(rtk_field_key(field, at, index), key, keys.size) == 0) {
            if (is_new) {
                expect_insertion(expected, index);
            }
            expected->items[index] = value_digest_entry(field, at, index);
            return true;
        }
    }
    return false;
}

static void resize(const rtk_field *field, void *at, const value_source *source) {
    rtk_random *random = source->random;
    bool is_large = field->values.kind != RTK_KIND_STRUCT && one_in(random, 6);
    uint32_t width = is_large ? MOST_ITEMS / 2 : rtk_random_below(random, 4);
    uint32_t height = is_large ? 2 : rtk_random_below(random, 3);
    if (field->form == RTK_FORM_GRID) {
        rtk_dyn_grid_resize_(source->heap, at, layout_of(field), width, height);
    } else {
        rtk_dyn_resize_(source->heap, at, layout_of(field), width * height);
    }
}

static bool change_items(const rtk_field *field, void *at, item_digests *expected,
                         const value_source *source) {
    uint32_t index = rtk_random_below(source->random, expected->count + 1);
    uint32_t kind = rtk_random_below(source->random, field->form == RTK_FORM_GRID ? 3 : 6);
    uint64_t layout = layout_of(field);
    if (kind == 0 || (kind < 4 && index == expected->count)) {
        resize(field, at, source);
        *expected = digests_of(field, at);
        return true;
    }
    if (kind == 3 || (kind > 3 && expected->count > USUAL_ITEMS)) {
        index = index < expected->count ? index : 0;
        expect_removal(expected, index);
        return rtk_dyn_remove_(source->heap, at, layout, index);
    }
    if (kind > 3) {
        static const value_buffer zeroes;
        rtk_dyn_insert_(source->heap, at, layout, index, zeroes.bytes);
        expect_insertion(expected, index);
    }
    uint32_t width = rtk_field_extent(field, at).width;
    value_sample_item(
        field, field->values,
        width ? rtk_dyn_edit_cell_(source->heap, at, layout, index % width, index / width)
              : rtk_dyn_edit_(source->heap, at, layout, index),
        source);
    expected->items[index] = value_digest_entry(field, at, index);
    return true;
}

bool value_change_dynamic(const rtk_field *field, void *at, const value_source *source) {
    rtk_handle_ copy;
    memcpy(&copy, at, sizeof copy);
    const item_digests before = digests_of(field, at);
    item_digests expected = before;
    bool is_keyed = field->form == RTK_FORM_SET || field->form == RTK_FORM_MAP;
    return (is_keyed ? change_keys : change_items)(field, at, &expected, source) &&
           holds(field, at, &expected) && holds(field, &copy, &before);
}
