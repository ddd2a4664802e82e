// Reads what dyn_encode.c writes. Each item that it adds takes at least a byte, and a change can't
// repeat or move the items of its base, so time and memory grow only with the bytes.
#include "world/dyn_codec.h"

#include "world/dyn_drafts.h"
#include "world/dyn_values.h"
#include "world/items.h"
#include "world/keys.h"

// The items of one field, and where they come from.
typedef struct decoder {
    const rtk_field *field;
    const rt_type *nested;
    rtk_heap *heap;
    rt_reader *in;
} decoder;

static void get_container(const decoder *self, const uint8_t *base, uint8_t *at);
static void get_field(rtk_heap *heap, const rt_type *type, uint32_t index, rt_reader *in,
                      const uint8_t *base, uint8_t *value);

// `item` is NULL if memory ran out.
static void get_item(const decoder *self, const uint8_t *base, uint8_t *item) {
    const rt_type *nested = self->nested;
    if (!item) {
        self->in->failed = true;
        return;
    }
    memset(item, 0, self->field->values.size);
    if (nested && nested->has_dynamic) {
        for (uint32_t i = 0; i < nested->info.field_count; i++) {
            get_field(self->heap, nested, i, self->in,
                      base ? base + nested->info.fields[i].offset : NULL, item);
        }
    } else if (self->field->values.kind == RTK_KIND_DYN_TEXT) {
        get_container(&(decoder){rt_text_field(), NULL, self->heap, self->in}, base, item);
    } else {
        rt_decode_items(self->field, nested, item, 1, self->in);
        self->in->failed |= self->field == rt_text_field() && *item == 0;
    }
}

// ---- Lists, grids and text

static void get_run(const decoder *self, rt_contents base, rt_head *draft, uint32_t first,
                    uint32_t count) {
    for (uint32_t index = first; index < first + count && !self->in->failed; index++) {
        const uint8_t *old = index < base.count
                                 ? rt_list_leaf(base.head->root, index)->entries +
                                       (size_t)(index % RT_LEAF_ITEMS) * draft->stride
                                 : NULL;
        get_item(self, old,
                 index < draft->count ? rt_list_edit(draft, index)
                                      : rt_list_grow(draft, &(uint32_t){1}));
    }
}

static void get_list_change(const decoder *self, rt_contents base, rt_head *draft, uint32_t count) {
    rt_reader *in = self->in;
    for (uint32_t end = 0, gap; !in->failed && (gap = rt_get_below(in, count - end + 1)) != 0;) {
        uint32_t first = end + gap - 1;
        end = first + (uint32_t)rt_get_uint(in, 1);
        in->failed |= end == first || end > count;
        get_run(self, base, draft, first, end - first);
    }
}

// ---- Sets and maps

static void get_entry(const decoder *self, rt_contents base, rt_head *draft, bool removes) {
    const rtk_field *field = self->field;
    rtk_items keys = rt_keys_of(draft->layout);
    _Alignas(8) uint8_t stored[RTK_MAX_DYN_KEY_BYTES];
    rt_decode_items(field->form == RTK_FORM_MAP ? &(rtk_field){.values = keys} : field, NULL,
                    memset(stored, 0, keys.size), 1, self->in);
    rtk_key_ key = rt_load_key(keys.kind, keys.size, stored);
    bool is_there = rt_map_find(draft, key) != NULL;
    self->in->failed |= !removes && !is_there && draft->count == RTK_MAX_DYN_ITEMS;
    if (self->in->failed || removes) {
        self->in->failed = self->in->failed || (is_there && !rt_map_remove(draft, key));
        return;
    }
    uint8_t *entry = is_there ? rt_map_edit(draft, key) : rt_map_insert(draft, key);
    if (field->form == RTK_FORM_MAP || !entry) {
        const uint8_t *old = base.count ? rt_map_find(base.head, key) : NULL;
        get_item(self, old ? old + draft->item_offset : NULL,
                 entry ? entry + draft->item_offset : NULL);
    }
}

static void get_map_change(const decoder *self, rt_contents base, rt_head *draft) {
    for (uint32_t kind; !self->in->failed && (kind = rt_get_below(self->in, RT_PUT_KEY + 1));) {
        get_entry(self, base, draft, kind == RT_REMOVE_KEY);
    }
}

// ---- Values

static void get_items(const decoder *self, rt_contents base, rt_head *draft, uint32_t count,
                      bool is_change) {
    bool is_keyed = rt_is_keyed(self->field->form);
    if (is_change && is_keyed) {
        get_map_change(self, base, draft);
    } else if (is_change) {
        get_list_change(self, base, draft, count);
    } else if (is_keyed) {
        for (uint32_t i = 0; i < count && !self->in->failed; i++) {
            get_entry(self, base, draft, false);
        }
        self->in->failed |= draft->count != count;
    } else {
        get_run(self, base, draft, 0, count);
    }
}

static void get_container(const decoder *self, const uint8_t *base, uint8_t *at) {
    rt_reader *in = self->in;
    bool is_grid = self->field->form == RTK_FORM_GRID;
    uint64_t first = rt_get_varint(in);
    bool is_change = first % 2;
    uint32_t size[2] = {(uint32_t)(first / 2),
                        is_grid ? rt_get_below(in, (uint64_t)UINT32_MAX + 1) : 1};
    uint64_t count = (uint64_t)size[0] * size[1];
    in->failed |= first / 2 > UINT32_MAX || count > RTK_MAX_DYN_ITEMS ||
                  (is_change ? count == 0 : count > in->left);
    uint64_t layout = rt_layout_of(self->field);
    rt_contents old = {0};
    if (is_change && base) {
        old = rt_usable_contents(self->heap, base, layout);
    }
    rt_contents kept = old;
    if (!rt_is_keyed(self->field->form) && count < old.count) {
        kept.count = (uint32_t)count;
    }
    rt_head *draft = count && !in->failed ? rt_draft_from(self->heap, kept, layout) : NULL;
    in->failed |= count && !draft;
    if (draft) {
        get_items(self, old, draft, (uint32_t)count, is_change);
    }
    // A container that didn't change goes on being shared.
    bool is_same = draft && old.count && draft->root == old.head->root && draft->count == old.count;
    rt_store_head(at, in->failed ? NULL : is_same ? old.head : draft);
    if (is_grid && !in->failed) {
        memcpy(at, size, sizeof size);
    }
}

// `base` is the field's earlier bytes, or NULL.
static void get_field(rtk_heap *heap, const rt_type *type, uint32_t index, rt_reader *in,
                      const uint8_t *base, uint8_t *value) {
    const rtk_field *field = &type->info.fields[index];
    const decoder self = {field, type->nested[index], heap, in};
    if (!rt_holds_dynamic(field, self.nested)) {
        rt_decode_field(type, index, in, value);
        return;
    }
    uint8_t *at = memset(value + field->offset, 0, field->size);
    if (rtk_is_dynamic(field)) {
        get_container(&self, base, at);
        return;
    }
    for (uint32_t i = 0, count = rt_decode_extent(field, in, at); i < count && !in->failed; i++) {
        get_item(&self, base ? rtk_field_item(field, base, i) : NULL,
                 (uint8_t *)rt_span_at(field, at, i).values);
    }
}

static void get_fields(rtk_heap *heap, const rt_type *type, uint32_t first, uint32_t end,
                       rt_reader *in, uint8_t *value) {
    rt_heap_open(heap);
    rt_lend(heap, type, value, 0, 1);
    for (uint32_t i = first; i < end; i++) {
        const rtk_field *field = &type->info.fields[i];
        const uint8_t *base = rt_holds_dynamic(field, type->nested[i])
                                  ? rt_arena_copy(&heap->arena, value + field->offset, field->size)
                                  : NULL;
        get_field(heap, type, i, in, base, value);
    }
    rt_settle_lent(heap);
    rt_heap_close(heap);
    in->failed |= heap->memory->exhausted;
}

void rt_decode_change(rtk_heap *heap, const rt_type *type, rt_reader *in, void *value) {
    if (type->has_dynamic) {
        get_fields(heap, type, 0, type->info.field_count, in, value);
    } else {
        rt_decode(type, in, value);
    }
}

void rt_decode_field_change(rtk_heap *heap, const rt_type *type, uint32_t index, rt_reader *in,
                            void *value) {
    if (rt_holds_dynamic(&type->info.fields[index], type->nested[index])) {
        get_fields(heap, type, index, index + 1, in, value);
    } else {
        rt_decode_field(type, index, in, value);
    }
}
