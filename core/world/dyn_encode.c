// Encodes and hashes values that have dynamic containers.
//
// A container starts with twice its count, or a grid's width, plus one if what follows is a change.
// A grid's height comes next. In full, each item then follows its key. A change to a list, a grid
// or text is runs of items, each after its gap plus one and a byte with its length. A change to a
// set or a map is keys, each after 1 to remove it, or 2 to give it the value that follows. A zero
// ends a change, and its items are changes in turn.
#include "world/dyn_codec.h"

#include "world/dyn_drafts.h"
#include "world/hash.h"
#include "world/items.h"
#include "world/keys.h"

// The items of one field, and where they go.
typedef struct encoder {
    const rtk_field *field;
    const rt_type *nested;
    rt_buffer *out;
    bool hashes;
} encoder;

static void put_container(const encoder *self, const uint8_t *base, const uint8_t *at);
static void put_value(const rt_type *type, const uint8_t *base, const uint8_t *value,
                      rt_buffer *out, bool hashes);

static bool has_plain_items(const encoder *self) {
    return self->nested ? !self->nested->has_dynamic
                        : self->field->values.kind != RTK_KIND_DYN_TEXT;
}

static void put_item(const encoder *self, const uint8_t *base, const uint8_t *item) {
    if (has_plain_items(self)) {
        rt_encode_items(self->field, self->nested, item, 1, self->out);
    } else if (self->nested) {
        put_value(self->nested, base, item, self->out, self->hashes);
    } else {
        put_container(&(encoder){rt_text_field(), NULL, self->out, self->hashes}, base, item);
    }
}

static void put_key(const encoder *self, const uint8_t *key) {
    const rtk_field *field = self->field;
    rt_encode_items(field->form == RTK_FORM_MAP ? &(rtk_field){.values = field->keys} : field, NULL,
                    key, 1, self->out);
}

static void put_span(const encoder *self, rt_span span) {
    if (self->field->form != RTK_FORM_MAP && has_plain_items(self)) {
        rt_encode_items(self->field, self->nested, span.values, span.count, self->out);
        return;
    }
    for (size_t i = 0; i < span.count; i++) {
        if (self->field->form == RTK_FORM_MAP) {
            put_key(self, span.keys + i * span.key_stride);
        }
        put_item(self, NULL, span.values + i * span.value_stride);
    }
}

// ---- Hashes. The end of the output is their scratch space.

static uint64_t hash_of(const encoder *self, const rt_head *head, rt_block *block) {
    if (block->hashed) {
        return block->hash;
    }
    if (block->capacity) {
        size_t start = self->out->size;
        put_span(self, (rt_span){block->entries, block->entries + head->item_offset, head->stride,
                                 head->stride, block->count});
        size_t size = self->out->size - start;
        block->hash = rt_hash(size ? self->out->data + start : NULL, size);
        self->out->size = start;
    } else {
        uint64_t hashes[RT_FANOUT];
        size_t count = 0;
        for (uint32_t i = 0; i < RT_FANOUT; i++) {
            if (rt_children(block)[i]) {
                hashes[count++] = hash_of(self, head, rt_children(block)[i]);
            }
        }
        block->hash = rt_hash_words(hashes, count);
    }
    block->hashed = block->source && !self->out->failed;
    return block->hash;
}

// Whether the bytes from `start` on are the same twice. It removes them.
static bool repeats(rt_buffer *out, size_t start, size_t middle) {
    size_t size = middle - start;
    bool same = !out->failed && out->size - middle == size &&
                (size == 0 || memcmp(out->data + start, out->data + middle, size) == 0);
    out->size = start;
    return same;
}

static bool same_item(const encoder *self, const uint8_t *a, const uint8_t *b) {
    if (memcmp(a, b, self->field->values.size) == 0) {
        return true;
    }
    const encoder hasher = {self->field, self->nested, self->out, true};
    size_t start = self->out->size;
    put_item(&hasher, NULL, a);
    size_t middle = self->out->size;
    put_item(&hasher, NULL, b);
    return repeats(self->out, start, middle);
}

// ---- Changes

typedef struct scan {
    rt_contents contents;
    uint32_t index, left_in_leaf;
    const uint8_t *entry;
} scan;

// NULL past the last.
static const uint8_t *entry_of(scan *self) {
    if (self->index >= self->contents.count) {
        return NULL;
    }
    if (self->left_in_leaf == 0) {
        uint32_t place = self->index;
        const rt_block *leaf = rt_leaf_at(self->contents.head, &place);
        self->entry = leaf->entries + (size_t)place * self->contents.head->stride;
        self->left_in_leaf = leaf->count - place;
    }
    return self->entry;
}

static void advance(scan *self) {
    if (self->index < self->contents.count) {
        self->index++;
        self->left_in_leaf--;
        self->entry += self->contents.head->stride;
    }
}

static void skip_shared(scan *a, scan *b) {
    for (uint32_t shared = 1; shared && !a->left_in_leaf && !b->left_in_leaf &&
                              a->index < a->contents.count && b->index < b->contents.count;) {
        shared = rt_shared_entries(a->contents.head, a->index, b->contents.head, b->index);
        a->index += shared;
        b->index += shared;
    }
}

static void put_list_change(const encoder *self, scan base, scan now) {
    rt_buffer *out = self->out;
    size_t length_at = 0;
    uint32_t end = 0, length = 0; // of the latest run
    for (skip_shared(&base, &now); entry_of(&now); skip_shared(&base, &now)) {
        const uint8_t *old = entry_of(&base);
        if (!old || !same_item(self, old, now.entry)) {
            if (length == 0 || length == UINT8_MAX || now.index > end) {
                rt_put_varint(out, now.index - end + 1);
                length_at = out->size;
                rt_put_uint(out, length = 0, 1);
            }
            put_item(self, old, now.entry);
            end = now.index + 1;
            length++;
            if (!out->failed) {
                out->data[length_at] = (uint8_t)length;
            }
        }
        advance(&base);
        advance(&now);
    }
}

static void put_map_change(const encoder *self, scan base, scan now) {
    rtk_items keys = rt_keys_of(now.contents.head->layout);
    uint32_t offset = now.contents.head->item_offset;
    bool is_map = self->field->form == RTK_FORM_MAP;
    for (skip_shared(&base, &now);; skip_shared(&base, &now)) {
        const uint8_t *old = entry_of(&base), *entry = entry_of(&now);
        if (!old && !entry) {
            return;
        }
        int order = !old ? 1 : !entry ? -1 : rt_compare_keys(keys.kind, keys.size, old, entry);
        if (order < 0) {
            rt_put_uint(self->out, RT_REMOVE_KEY, 1);
            put_key(self, old);
        } else if (order > 0 || (is_map && !same_item(self, old + offset, entry + offset))) {
            rt_put_uint(self->out, RT_PUT_KEY, 1);
            put_key(self, entry);
            if (is_map) {
                put_item(self, order == 0 ? old + offset : NULL, entry + offset);
            }
        }
        if (order <= 0) {
            advance(&base);
        }
        if (order >= 0) {
            advance(&now);
        }
    }
}

// ---- Values

static void put_container(const encoder *self, const uint8_t *base, const uint8_t *at) {
    const rtk_field *field = self->field;
    rtk_extent extent = rtk_field_extent(field, at);
    bool is_change = base && extent.count && rt_item_count(field, base);
    uint64_t first = field->form == RTK_FORM_GRID ? extent.width : extent.count;
    rt_put_varint(self->out, 2 * first + is_change);
    if (field->form == RTK_FORM_GRID) {
        rt_put_varint(self->out, extent.height);
    }
    scan now = {.contents = rt_contents_of(at)};
    if (self->hashes && extent.count && now.contents.head) {
        rt_put_uint(self->out, hash_of(self, now.contents.head, now.contents.head->root), 8);
    } else if (is_change) {
        (rt_is_keyed(field->form) ? put_map_change : put_list_change)(
            self, (scan){.contents = rt_contents_of(base)}, now);
        rt_put_uint(self->out, 0, 1);
    } else {
        for (rt_span span; now.index < extent.count && !self->out->failed;
             now.index += span.count) {
            span = rt_span_at(field, at, now.index);
            put_span(self, span);
        }
    }
}

static void put_field(const rt_type *type, uint32_t index, const uint8_t *base,
                      const uint8_t *value, rt_buffer *out, bool hashes) {
    const rtk_field *field = &type->info.fields[index];
    const encoder self = {field, type->nested[index], out, hashes};
    const uint8_t *at = value + field->offset;
    base = base ? base + field->offset : NULL;
    if (!rt_holds_dynamic(field, self.nested)) {
        rt_encode_field(type, index, value, out);
    } else if (rtk_is_dynamic(field)) {
        put_container(&self, base, at);
    } else {
        for (uint32_t i = 0, count = rt_encode_extent(field, at, out); i < count; i++) {
            put_item(&self, base ? rtk_field_item(field, base, i) : NULL,
                     rt_span_at(field, at, i).values);
        }
    }
}

static void put_value(const rt_type *type, const uint8_t *base, const uint8_t *value,
                      rt_buffer *out, bool hashes) {
    if (!type->has_dynamic) {
        rt_encode(type, value, 1, out);
    }
    for (uint32_t i = 0; type->has_dynamic && i < type->info.field_count; i++) {
        put_field(type, i, base, value, out, hashes);
    }
}

void rt_encode_change(const rt_type *type, const void *base, const void *value, rt_buffer *out) {
    put_value(type, base, value, out, false);
}

void rt_encode_field_change(const rt_type *type, uint32_t index, const void *base,
                            const void *value, rt_buffer *out) {
    put_field(type, index, base, value, out, false);
}

void rt_encode_hashed(const rt_type *type, const void *values, size_t count, rt_buffer *out) {
    if (!type->has_dynamic) {
        rt_encode(type, values, count, out);
    }
    for (size_t i = 0; type->has_dynamic && i < count; i++) {
        put_value(type, NULL, (const uint8_t *)values + i * type->size, out, true);
    }
}

// Values can differ in memory and be equal all the same: in padding, unused items or a NaN's bits.
bool rt_same_value(const rt_type *type, const void *a, const void *b, rt_buffer *scratch) {
    const rtk_field whole = {.values = {RTK_KIND_STRUCT, 0, type->size}};
    return same_item(&(encoder){&whole, type, scratch, true}, a, b);
}

bool rt_same_field(const rt_type *type, uint32_t index, const void *a, const void *b,
                   rt_buffer *scratch) {
    size_t start = scratch->size;
    put_field(type, index, NULL, a, scratch, true);
    size_t middle = scratch->size;
    put_field(type, index, NULL, b, scratch, true);
    return repeats(scratch, start, middle);
}
