// Counts the references that values hold to dynamic containers, and freezes the drafts in them.
#include "world/dyn_values.h"

#include "world/bytes.h"
#include "world/dyn_drafts.h"
#include "world/hash.h"
#include "world/items.h"
#include "world/quantize.h"

void rt_heap_init_for(rtk_heap *heap, rt_memory *memory, const rt_schema *schema) {
    rt_heap_init(heap, memory);
    for (uint32_t i = 0; i < rt_schema_count(schema); i++) {
        const rt_type *type = rt_schema_at(schema, i);
        for (uint32_t f = 0; type->has_dynamic && f < type->info.field_count; f++) {
            const rtk_field *field = &type->info.fields[f];
            uint32_t size = rtk_is_dynamic(field) ? field->values.size : 0;
            rt_heap_prepare(heap);
            rt_buffer_reach(&heap->spare_item, size + RTK_MAX_DYN_KEY_BYTES);
        }
    }
}

// ---- The containers of a value, but not those within their items

typedef struct visitor {
    void (*visit)(const struct visitor *self, const rtk_field *field, const rt_type *nested,
                  void *container);
    rtk_heap *heap;
    rt_buffer *held; // or NULL
    bool is_final;   // no more game code will run before the heap is closed
} visitor;

static void visit_value(const visitor *self, const rt_type *type, uint8_t *value);

static void visit_item(const visitor *self, const rt_type *nested, uint8_t *item) {
    if (nested) {
        visit_value(self, nested, item);
    } else {
        self->visit(self, rt_text_field(), NULL, item);
    }
}

static void visit_value(const visitor *self, const rt_type *type, uint8_t *value) {
    for (uint32_t i = 0; type->has_dynamic && i < type->info.field_count; i++) {
        const rtk_field *field = &type->info.fields[i];
        uint8_t *at = value + field->offset;
        if (rtk_is_dynamic(field)) {
            self->visit(self, field, type->nested[i], at);
        } else if (rt_holds_dynamic(field, type->nested[i])) {
            for (uint32_t item = 0; item < rt_item_count(field, at); item++) {
                visit_item(self, type->nested[i], (uint8_t *)rt_span_at(field, at, item).values);
            }
        }
    }
}

// ---- References

// A value has anything else only if a game wrote where it may not, or memory ran out.
static rt_head *frozen_head(const void *container) {
    rtk_contents_ contents = rt_load_handle(container).contents;
    rt_head *head = rt_head_of(contents);
    return head && head->version == contents.version && !head->draft ? head : NULL;
}

static void retain(const visitor *self, const rtk_field *field, const rt_type *nested,
                   void *container) {
    (void)field, (void)nested;
    rt_head *head = frozen_head(container);
    if (head) {
        head->references++;
        if (self->held) {
            rt_put_bytes(self->held, &head, sizeof head);
        }
    }
}

static void release(const visitor *self, const rtk_field *field, const rt_type *nested,
                    void *container) {
    (void)field, (void)nested;
    rt_head *head = frozen_head(container);
    if (head) {
        rt_head_release(head);
    } else if (rt_load_handle(container).contents.head) {
        self->heap->has_lost_references = true;
    }
}

void rt_retain_value(const rt_type *type, const void *value) {
    visit_value(&(visitor){.visit = retain}, type, (uint8_t *)value);
}

void rt_hold_value(rt_buffer *held, const rt_type *type, const void *value) {
    visit_value(&(visitor){retain, .held = held}, type, (uint8_t *)value);
}

// Once memory has run out the counts can't be trusted, and the heap is freed as a whole.
void rt_release_value(rtk_heap *heap, const rt_type *type, const void *value) {
    if (type->has_dynamic && !heap->memory->exhausted) {
        visit_value(&(visitor){release, .heap = heap}, type, (uint8_t *)value);
    }
}

void rt_release_held(rtk_heap *heap, rt_buffer *held) {
    for (uint32_t i = 0; i < RT_COUNT(*held, rt_head *) && !heap->memory->exhausted; i++) {
        rt_head_release(RT_ITEMS(*held, rt_head *)[i]);
    }
    held->size = 0;
}

// ---- Freezing

typedef struct freezer {
    visitor items;
    const rtk_field *field;
    const rt_type *nested;
    const rt_head *head;
    bool shares; // the blocks that are frozen already
} freezer;

// All that decides how a field's items are rounded and hashed. Never 0.
static uint64_t format_of(const rtk_field *field, const rt_type *nested) {
    uint64_t format =
        nested ? nested->digest : (field->flags & RTK_VARINT) << 8 | field->values.kind;
    if (field->bits) {
        format = rt_hash_fold(format, field->bits);
        format = rt_hash_fold(format, rt_load_uint(&field->min, sizeof field->min));
        format = rt_hash_fold(format, rt_load_uint(&field->max, sizeof field->max));
    }
    return format << 1 | 1;
}

static rt_block *take_block(rt_blocks *source, size_t entry_bytes) {
    size_t size = sizeof(rt_block) + entry_bytes;
    rt_block *block = rt_pool_take(&source->pool, size);
    if (block) {
        *block = (rt_block){.source = source, .references = 1, .bytes = (uint32_t)size};
    }
    return block;
}

// The draft must stay as it is, as game code may go on using it.
static const uint8_t *frozen_entries(const freezer *self, const rt_block *leaf) {
    const rt_type *nested = self->nested;
    bool owns = nested ? nested->has_dynamic : self->field->values.kind == RTK_KIND_DYN_TEXT;
    bool rounds = nested ? nested->has_quantized : self->field->bits > 0;
    if (!owns && !rounds) {
        return leaf->entries;
    }
    size_t stride = self->head->stride;
    uint8_t *entries = rt_arena_copy(&self->items.heap->arena, leaf->entries, leaf->count * stride);
    for (uint32_t i = 0; entries && i < leaf->count; i++) {
        uint8_t *item = entries + i * stride + self->head->item_offset;
        if (rounds) {
            rt_round_item(self->field, nested, item);
        }
        if (owns) {
            visit_item(&self->items, nested, item);
        }
    }
    return entries;
}

static rt_block *freeze_leaf(const freezer *self, const rt_block *leaf) {
    rtk_heap *heap = self->items.heap;
    size_t start = heap->owned.size;
    const uint8_t *entries = frozen_entries(self, leaf);
    size_t size = (size_t)leaf->count * self->head->stride, owned = heap->owned.size - start;
    rt_block *block = entries ? take_block(heap->own, rt_aligned(size + 1) + owned) : NULL;
    if (block) {
        block->count = leaf->count;
        block->capacity = (uint8_t)leaf->count;
        block->owned_heads = (uint32_t)(owned / sizeof(rt_head *));
        memcpy(block->entries, entries, size);
        block->entries[size] = 0;
        if (owned) {
            memcpy(rt_owned_heads(block), heap->owned.data + start, owned);
        }
    }
    heap->owned.size = start;
    return block;
}

static rt_block *freeze_block(const freezer *self, rt_block *block) {
    if (block->source && self->shares) {
        block->references++;
        return block;
    }
    if (block->capacity) {
        return freeze_leaf(self, block);
    }
    rt_block *branch = take_block(self->items.heap->own, RT_FANOUT * sizeof(rt_block *));
    for (uint32_t i = 0; branch && i < RT_FANOUT; i++) {
        rt_block *child = rt_children(block)[i];
        child = rt_children(branch)[i] = child ? freeze_block(self, child) : NULL;
        branch->count += child ? child->count : 0;
        branch->digit = block->digit;
    }
    return branch;
}

// NULL if memory ran out.
static rt_head *frozen_copy(const visitor *self, const rtk_field *field, const rt_type *nested,
                            rt_contents contents, uint64_t format) {
    rtk_heap *heap = self->heap;
    const rt_head *head = contents.head;
    if (contents.count < head->count) {
        head = rt_draft_from(heap, contents, head->layout);
    }
    rt_head *frozen = head ? rt_new_head(heap, head->layout, format) : NULL;
    if (frozen) {
        freezer blocks = {*self, field, nested, head, head->format == format};
        blocks.items.held = &heap->owned;
        frozen->count = head->count;
        frozen->root = freeze_block(&blocks, head->root);
    }
    return heap->memory->exhausted ? NULL : frozen;
}

// A draft that went into many values is frozen once.
static rt_head *frozen_form(const visitor *self, const rtk_field *field, const rt_type *nested,
                            rt_contents contents) {
    uint64_t format = format_of(field, nested);
    rt_head *head = contents.head;
    rt_draft *draft = head->draft;
    rt_head *known = !draft ? head : draft->frozen_version == head->version ? draft->frozen : NULL;
    if (known && known->format == format && known->count == contents.count) {
        return known;
    }
    rt_head *frozen = frozen_copy(self, field, nested, contents, format);
    if (draft && (self->is_final || !draft->gave_pointer)) {
        draft->frozen = frozen;
        draft->frozen_version = head->version;
    }
    return frozen;
}

static void settle(const visitor *self, const rtk_field *field, const rt_type *nested,
                   void *container) {
    rtk_handle_ given = rt_load_handle(container);
    rt_contents contents = rt_usable_contents(self->heap, container, rt_layout_of(field));
    rt_store_head(container, contents.count ? frozen_form(self, field, nested, contents) : NULL);
    if (field->form == RTK_FORM_GRID && (given.count == 0 || given.height == 0)) {
        memcpy(container, &given, 2 * sizeof(uint32_t));
    }
    retain(self, field, nested, container);
}

void rt_freeze_value(rtk_heap *heap, rt_buffer *held, const rt_type *type, void *value) {
    if (type->has_dynamic) {
        rt_heap_open(heap);
        visit_value(&(visitor){settle, heap, held, false}, type, value);
        rt_heap_close(heap);
    }
}

// ---- Lending

void rt_lend(rtk_heap *heap, const rt_type *type, void *values, uint32_t first, uint32_t count) {
    uint64_t address = (uintptr_t)values;
    rtk_entity key = {(uint32_t)address, (uint32_t)(address >> 32), 0, 0};
    rt_lent *lent = values && type->has_dynamic ? rt_idmap_add(&heap->lent, key) : NULL;
    for (uint32_t row = first; lent && row < first + count; row++) {
        lent->type = type;
        lent->values = values;
        if (!rt_mask_has(&lent->rows, row)) {
            rt_mask_set(&lent->rows, row);
            rt_release_value(heap, type, lent->values + (size_t)row * type->size);
        }
    }
}

// Entries are removed one by one, as clearing the map would cost as much as its largest use.
void rt_settle_all(rtk_heap *heap) {
    const visitor settler = {settle, heap, NULL, true};
    while (heap->lent.count) {
        rt_lent lent = *(rt_lent *)rt_idmap_at(&heap->lent, heap->lent.count - 1);
        rt_idmap_remove(&heap->lent, lent.key);
        for (uint32_t row; rt_mask_take(&lent.rows, &row);) {
            visit_value(&settler, lent.type, lent.values + (size_t)row * lent.type->size);
        }
    }
}
