// Finding and replacing the handles of entities within a value.
#include "world/handles.h"

#include "world/bytes.h"
#include "world/dyn_drafts.h"
#include "world/items.h"
#include "world/keys.h"

typedef struct search {
    const rt_columns *columns;
    char *path;
} search;

static bool is_not_hidden(rt_walk *walk, const rt_leaf *leaf) {
    const search *self = walk->context;
    bool is_hidden = leaf->kind == RTK_KIND_ENTITY &&
                     rt_is_hidden(self->columns, rt_leaf_scalar(leaf, leaf->left).entity);
    if (is_hidden) {
        rt_walk_path(walk, self->path);
    }
    return !is_hidden;
}

bool rt_names_hidden(const rt_columns *columns, const rt_type *type, const void *value,
                     char path[RT_PATH_BYTES]) {
    if (!columns->hidden_scenes || !type->has_entity) {
        return false;
    }
    rt_walk walk = {.leaf = is_not_hidden, .context = &(search){columns, path}, RT_ALL_ITEMS};
    return !rt_walk_values(&walk, type, value, value);
}

typedef struct translation {
    rt_storage *storage;
    rt_translate_fn *translate;
    const void *context;
} translation;

// False if it was cleared.
static bool translate_handle(const translation *self, uint8_t *at) {
    rtk_entity entity;
    memcpy(&entity, at, sizeof entity);
    if (!rt_is_hidden(self->storage->columns, entity)) {
        return true;
    }
    entity = self->translate ? self->translate(self->context, entity) : (rtk_entity){0};
    memcpy(at, &entity, sizeof entity);
    return entity.generation != 0;
}

// The keys of a set or a map, and a map's values.
typedef struct entries {
    uint8_t *keys, *values;
    size_t value_size;
} entries;

static void swap_entries(entries all, size_t a, size_t b) {
    size_t size = sizeof(rtk_entity);
    rt_swap_bytes(all.keys + a * size, all.keys + b * size, size);
    if (all.value_size) {
        rt_swap_bytes(all.values + a * all.value_size, all.values + b * all.value_size,
                      all.value_size);
    }
}

static bool is_before(entries all, size_t a, size_t b) {
    size_t size = sizeof(rtk_entity);
    return rt_compare_keys(RTK_KIND_ENTITY, size, all.keys + a * size, all.keys + b * size) < 0;
}

static void sift_down(entries all, size_t parent, size_t count) {
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && is_before(all, child, child + 1);
        if (!is_before(all, parent, child)) {
            return;
        }
        swap_entries(all, parent, child);
    }
}

// Returns how many are left. Heapsort needs no memory, and moves the values along.
static uint32_t translate_keys(const translation *self, entries all, uint32_t count) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (translate_handle(self, all.keys + (size_t)i * sizeof(rtk_entity))) {
            swap_entries(all, kept++, i);
        }
    }
    for (size_t i = kept / 2; i-- > 0;) {
        sift_down(all, i, kept);
    }
    for (size_t end = kept; end-- > 1;) {
        swap_entries(all, 0, end);
        sift_down(all, 0, end);
    }
    return kept;
}

static void translate_value(const translation *self, const rt_type *type, uint8_t *value);

static void translate_item(const translation *self, const rtk_field *field, const rt_type *nested,
                           uint8_t *item) {
    if (field->values.kind == RTK_KIND_ENTITY) {
        translate_handle(self, item);
    } else if (nested && nested->has_entity) {
        translate_value(self, nested, item);
    }
}

static bool has_entity_keys(const rtk_field *field) {
    return (field->form == RTK_FORM_SET ? field->values : field->keys).kind == RTK_KIND_ENTITY;
}

// Makes a new container, whose items the caller freezes.
static void translate_dynamic(const translation *self, const rtk_field *field,
                              const rt_type *nested, uint8_t *at) {
    uint32_t count = rt_item_count(field, at);
    rt_head *draft =
        count ? rt_draft_from(&self->storage->heap, (rt_contents){0}, rt_layout_of(field)) : NULL;
    for (uint32_t i = 0; draft && i < count; i++) {
        rt_span old = rt_span_at(field, at, i);
        uint8_t *entry;
        if (rt_is_keyed(field->form)) {
            rtk_items keys = rt_keys_of(draft->layout);
            _Alignas(8) uint8_t key[RTK_MAX_DYN_KEY_BYTES];
            memcpy(key, old.keys, keys.size);
            bool stays = !has_entity_keys(field) || translate_handle(self, key);
            entry = stays ? rt_map_insert(draft, rt_load_key(keys.kind, keys.size, key)) : NULL;
        } else {
            entry = rt_list_grow(draft, &(uint32_t){1});
        }
        if (entry && field->form != RTK_FORM_SET) {
            translate_item(self, field, nested,
                           memcpy(entry + draft->item_offset, old.values, field->values.size));
        }
    }
    if (count) {
        rt_store_head(at, draft && draft->count ? draft : NULL);
    }
}

static void translate_fixed(const translation *self, const rtk_field *field, const rt_type *nested,
                            uint8_t *at) {
    uint32_t count = rt_item_count(field, at);
    uint8_t *values = at + field->values.offset;
    bool is_set = field->form == RTK_FORM_SET;
    if (has_entity_keys(field)) {
        count =
            translate_keys(self,
                           is_set ? (entries){values, NULL, 0}
                                  : (entries){at + field->keys.offset, values, field->values.size},
                           count);
        rt_store_uint(at, count, 4);
    }
    for (size_t i = 0; !is_set && i < count; i++) {
        translate_item(self, field, nested, values + i * field->values.size);
    }
}

static void translate_value(const translation *self, const rt_type *type, uint8_t *value) {
    for (uint32_t i = 0; i < type->info.field_count; i++) {
        const rtk_field *field = &type->info.fields[i];
        const rt_type *nested = type->nested[i];
        if (has_entity_keys(field) ||
            (nested ? nested->has_entity : field->values.kind == RTK_KIND_ENTITY)) {
            (rtk_is_dynamic(field) ? translate_dynamic : translate_fixed)(self, field, nested,
                                                                          value + field->offset);
        }
    }
}

const void *rt_translate_handles(rt_storage *storage, rt_translated_value *room,
                                 const rt_type *type, const void *value, rt_translate_fn *translate,
                                 const void *context) {
    if (!type->has_entity || !storage->columns->hidden_scenes) {
        return value;
    }
    rt_release_held(&storage->heap, &room->held);
    if (!rt_buffer_reach(&room->value, type->size)) {
        return type->info.defaults;
    }
    rt_heap_open(&storage->heap);
    translate_value(&(translation){storage, translate, context}, type,
                    memcpy(room->value.data, value, type->size));
    rt_freeze_value(&storage->heap, &room->held, type, room->value.data);
    rt_heap_close(&storage->heap);
    return room->value.data;
}

void rt_translated_value_free(rt_storage *storage, rt_translated_value *room) {
    rt_release_held(&storage->heap, &room->held);
    rt_buffer_free(&room->held);
    rt_buffer_free(&room->value);
}
