// Finding and replacing the handles of entities within a value.
#include "world/handles.h"

#include "world/bytes.h"
#include "world/dyn_drafts.h"
#include "world/items.h"
#include "world/keys.h"

static bool has_entity_keys(const rtk_field *field) {
    return (field->form == RTK_FORM_SET ? field->values : field->keys).kind == RTK_KIND_ENTITY;
}

static bool holds_entities(const rtk_field *field, const rt_type *nested) {
    return has_entity_keys(field) ||
           (nested ? nested->has_entity : field->values.kind == RTK_KIND_ENTITY);
}

// ---- Finding

// One field of a value whose dynamic containers are frozen.
typedef struct searched_field {
    const rt_columns *columns;
    const rtk_field *field;
    const rt_type *nested;
} searched_field;

static bool has_hidden(const rt_columns *columns, const rt_type *type, const uint8_t *value);

static bool is_hidden_at(const rt_columns *columns, const uint8_t *at) {
    rtk_entity entity;
    memcpy(&entity, at, sizeof entity);
    return rt_is_hidden(columns, entity);
}

static bool has_hidden_key(const searched_field *self, const uint8_t *key) {
    return has_entity_keys(self->field) && is_hidden_at(self->columns, key);
}

static bool has_hidden_item(const searched_field *self, const uint8_t *item) {
    return self->nested
               ? has_hidden(self->columns, self->nested, item)
               : self->field->values.kind == RTK_KIND_ENTITY && is_hidden_at(self->columns, item);
}

// A block remembers that it has none, so that a search costs only what has changed.
static bool block_has_hidden(const searched_field *self, const rt_head *head, rt_block *block) {
    if (!block || block->lacks_hidden) {
        return false;
    }
    bool found = false;
    for (uint32_t i = 0; !found && block->capacity && i < block->count; i++) {
        const uint8_t *entry = block->entries + (size_t)i * head->stride;
        found = has_hidden_key(self, entry) || has_hidden_item(self, entry + head->item_offset);
    }
    for (uint32_t i = 0; !found && !block->capacity && i < RT_FANOUT; i++) {
        found = block_has_hidden(self, head, rt_children(block)[i]);
    }
    block->lacks_hidden = !found && block->source;
    return found;
}

static bool field_has_hidden(const searched_field *self, const uint8_t *at) {
    if (rtk_is_dynamic(self->field)) {
        rt_contents contents = rt_contents_of(at);
        return contents.count && block_has_hidden(self, contents.head, contents.head->root);
    }
    bool found = false;
    for (uint32_t i = 0, count = rt_item_count(self->field, at); !found && i < count; i++) {
        rt_span item = rt_span_at(self->field, at, i);
        found = has_hidden_key(self, item.keys) || has_hidden_item(self, item.values);
    }
    return found;
}

static bool has_hidden(const rt_columns *columns, const rt_type *type, const uint8_t *value) {
    bool found = false;
    for (uint32_t i = 0; !found && type->has_entity && i < type->info.field_count; i++) {
        searched_field next = {columns, &type->info.fields[i], type->nested[i]};
        found = holds_entities(next.field, next.nested) &&
                field_has_hidden(&next, value + next.field->offset);
    }
    return found;
}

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
    if (!columns->hidden_scenes || !has_hidden(columns, type, value)) {
        return false;
    }
    rt_walk walk = {.leaf = is_not_hidden, .context = &(search){columns, path}, RT_ALL_ITEMS};
    return !rt_walk_values(&walk, type, value, value);
}

// ---- Replacing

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

// A dynamic container, and the draft that takes its place.
typedef struct rewrite {
    const translation *translation;
    searched_field items;
    const rt_head *old;
    rt_head *draft;
} rewrite;

static rtk_key_ key_at(const rt_head *head, const uint8_t *entry) {
    rtk_items keys = rt_keys_of(head->layout);
    return rt_load_key(keys.kind, keys.size, entry);
}

static void remove_hidden_key(const rewrite *self, const uint8_t *entry, uint32_t index) {
    (void)index;
    if (has_hidden_key(&self->items, entry)) {
        rt_map_remove(self->draft, key_at(self->old, entry));
    }
}

static void translate_entry(const rewrite *self, const uint8_t *entry, uint32_t index) {
    const rtk_field *field = self->items.field;
    const uint8_t *item = entry + self->old->item_offset;
    uint8_t *place = NULL;
    if (has_hidden_key(&self->items, entry)) {
        _Alignas(8) uint8_t key[sizeof(rtk_entity)];
        if (translate_handle(self->translation, memcpy(key, entry, sizeof key))) {
            place = rt_map_insert(self->draft, key_at(self->old, key));
        }
    } else if (has_hidden_item(&self->items, item)) {
        place = rt_is_keyed(field->form) ? rt_map_edit(self->draft, key_at(self->old, entry))
                                         : rt_list_edit(self->draft, index);
    }
    if (place && field->form != RTK_FORM_SET) {
        translate_item(self->translation, field, self->items.nested,
                       memcpy(place + self->old->item_offset, item, field->values.size));
    }
}

// Visits the entries of the leaves that have a hidden entity. `first` is the block's first index.
static void rewrite_block(const rewrite *self, rt_block *block, uint32_t first,
                          void (*visit)(const rewrite *, const uint8_t *, uint32_t)) {
    if (!block_has_hidden(&self->items, self->old, block)) {
        return;
    }
    const rt_memory *memory = self->translation->storage->heap.memory;
    for (uint32_t i = 0; block->capacity && i < block->count && !memory->exhausted; i++) {
        visit(self, block->entries + (size_t)i * self->old->stride, first + i);
    }
    for (uint32_t i = 0; !block->capacity && i < RT_FANOUT; i++) {
        rt_block *child = rt_children(block)[i];
        rewrite_block(self, child, first, visit);
        first += child ? child->count : 0;
    }
}

// Makes a draft that shares the blocks without hidden entities. The caller freezes it.
static void translate_dynamic(const translation *self, const rtk_field *field,
                              const rt_type *nested, uint8_t *at) {
    searched_field items = {self->storage->columns, field, nested};
    if (!field_has_hidden(&items, at)) {
        return;
    }
    rt_contents old = rt_contents_of(at);
    rt_head *draft = rt_draft_from(&self->storage->heap, old, old.head->layout);
    rewrite change = {self, items, old.head, draft};
    // A new key may equal an old one, so all the old ones go first.
    if (draft && has_entity_keys(field)) {
        rewrite_block(&change, old.head->root, 0, remove_hidden_key);
    }
    if (draft) {
        rewrite_block(&change, old.head->root, 0, translate_entry);
    }
    rt_store_head(at, draft && draft->count ? draft : NULL);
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
        if (holds_entities(field, nested)) {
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
