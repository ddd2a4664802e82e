// Gives out and takes back the heads and blocks of dynamic containers.
#include "world/dyn_heap.h"

enum {
    SLAB_HEADS = 64,
    KEPT_ARENA_BYTES = 1 << 24, // more is given back after the call that needed it
};

// Heads stay in their slab when they are spare, so it is always safe to look at one's version.
typedef struct rt_head_slab {
    struct rt_head_slab *next;
    rt_head heads[SLAB_HEADS];
} rt_head_slab;

void rt_heap_init(rtk_heap *heap, rt_memory *memory) {
    *heap = (rtk_heap){.memory = memory,
                       .adopted = rt_growing(memory),
                       .arena = {.memory = memory},
                       .lent = rt_idmap_of(memory, sizeof(rt_lent)),
                       .restored = rt_idmap_of(memory, sizeof(rt_restored)),
                       .last_changes = rt_idmap_of(memory, sizeof(rt_last_change)),
                       .owned = rt_growing(memory),
                       .spare_item = rt_growing(memory)};
}

bool rt_heap_prepare(rtk_heap *heap) {
    if (!heap->own && (heap->own = rt_alloc(heap->memory, sizeof *heap->own))) {
        heap->own->pool.memory = heap->memory;
        heap->own->heaps = 1;
        heap->own->user = heap->depth ? heap : NULL;
    }
    return heap->own != NULL;
}

// ---- Heads and blocks

// The largest power of two that a value of this size could be aligned to.
static uint32_t alignment_for(uint32_t size) {
    return size % 16 ? size & (0 - size) : 16;
}

static uint32_t rounded_up(uint32_t size, uint32_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static void lay_out_entries(rt_head *head) {
    head->stride = rt_item_size_of(head->layout);
    if (rt_form_of(head->layout) == RTK_FORM_MAP) {
        rtk_items keys = rt_keys_of(head->layout);
        uint32_t key_alignment = keys.kind == RTK_KIND_TEXT ? 1 : keys.size == 8 ? 8 : 4;
        uint32_t alignment = alignment_for(head->stride);
        head->item_offset = rounded_up(keys.size, alignment);
        head->stride = rounded_up(head->item_offset + head->stride,
                                  alignment > key_alignment ? alignment : key_alignment);
    }
}

static bool add_slab(rt_blocks *blocks) {
    rt_head_slab *slab = rt_alloc(blocks->pool.memory, sizeof *slab);
    if (!slab) {
        return false;
    }
    slab->next = blocks->slabs;
    blocks->slabs = slab;
    for (uint32_t i = SLAB_HEADS; i-- > 0;) {
        slab->heads[i].source = blocks;
        slab->heads[i].next = blocks->spare;
        blocks->spare = &slab->heads[i];
    }
    return true;
}

rt_head *rt_new_head(rtk_heap *heap, uint64_t layout, uint64_t format) {
    if (!rt_heap_prepare(heap) || (!heap->own->spare && !add_slab(heap->own))) {
        return NULL;
    }
    rt_head *head = heap->own->spare;
    heap->own->spare = head->next;
    heap->own->live_heads++;
    head->layout = layout;
    head->format = format;
    lay_out_entries(head);
    return head;
}

rt_head *rt_new_draft(rtk_heap *heap, uint64_t layout, uint64_t format) {
    rt_draft *draft = rt_arena_alloc(&heap->arena, sizeof *draft);
    rt_head *head = draft ? rt_new_head(heap, layout, format) : NULL;
    if (head) {
        *draft = (rt_draft){.arena = &heap->arena};
        head->draft = draft;
        head->next = heap->drafts;
        heap->drafts = head;
    }
    return head;
}

static void free_flat(rt_head *head) {
    if (head->flat) {
        rt_free(head->source->pool.memory, head->flat, (size_t)head->count * head->stride + 1);
    }
}

static void free_head(rt_head *head) {
    rt_blocks *source = head->source;
    free_flat(head);
    *head = (rt_head){.version = head->version + 1, .source = source, .next = source->spare};
    source->spare = head;
    source->live_heads--;
}

static void release_block(rt_block *block) {
    if (!block || --block->references > 0) {
        return;
    }
    for (uint32_t i = 0; !block->capacity && i < RT_FANOUT; i++) {
        release_block(rt_children(block)[i]);
    }
    for (uint32_t i = 0; i < block->owned_heads; i++) {
        rt_head_release(rt_owned_heads(block)[i]);
    }
    rt_pool_give(&block->source->pool, block, block->bytes);
}

// A head may have got a reference again since it was listed.
static void collect(rt_blocks *blocks) {
    blocks->is_collecting = true;
    while (blocks->unreferenced) {
        rt_head *head = blocks->unreferenced;
        blocks->unreferenced = head->next;
        head->is_listed = false;
        if (head->references == 0) {
            release_block(head->root);
            free_head(head);
        }
    }
    blocks->is_collecting = false;
}

void rt_head_release(rt_head *head) {
    rt_blocks *source = head->source;
    if (head->references == 0 || --head->references > 0 || head->is_listed) {
        return;
    }
    head->is_listed = true;
    head->next = source->unreferenced;
    source->unreferenced = head;
    if (!source->user && !source->is_collecting) {
        collect(source);
    }
}

// ---- Calls

// Its own blocks, and then those that it adopted. NULL past the last.
static rt_blocks *blocks_at(const rtk_heap *heap, uint32_t index) {
    return index == 0 ? heap->own
           : index <= RT_COUNT(heap->adopted, rt_blocks *)
               ? RT_ITEMS(heap->adopted, rt_blocks *)[index - 1]
               : NULL;
}

void rt_heap_set_user(rtk_heap *heap, rtk_heap *user) {
    rt_blocks *blocks;
    for (uint32_t i = 0; (blocks = blocks_at(heap, i)); i++) {
        blocks->user = user;
        if (!user && blocks->unreferenced) {
            collect(blocks);
        }
    }
}

void rt_heap_end_drafts(rtk_heap *heap) {
    while (heap->drafts) {
        rt_head *draft = heap->drafts;
        heap->drafts = draft->next;
        free_head(draft);
    }
    if (rt_arena_used(&heap->arena) > KEPT_ARENA_BYTES) {
        rt_arena_free(&heap->arena);
    }
    rt_arena_reset(&heap->arena);
    if (heap->restored.count || heap->last_changes.count) {
        rt_idmap_free(&heap->restored);
        rt_idmap_free(&heap->last_changes);
    }
    heap->last_checked = NULL;
    rt_heap_set_user(heap, NULL);
}

// ---- Sharing between heaps

static void adopt(rtk_heap *heap, rt_blocks *blocks) {
    const rt_blocks *known;
    for (uint32_t i = 0; (known = blocks_at(heap, i)); i++) {
        if (known == blocks) {
            return;
        }
    }
    rt_blocks **added = rt_heap_prepare(heap) ? RT_PUSH(heap->adopted, rt_blocks *) : NULL;
    if (added) {
        *added = blocks;
        blocks->heaps++;
    }
}

void rt_heap_adopt(rtk_heap *heap, const rtk_heap *other) {
    if (other->own) {
        adopt(heap, other->own);
    }
}

void rt_heap_inherit(rtk_heap *heap, const rtk_heap *old) {
    rt_blocks *blocks;
    for (uint32_t i = 0; (blocks = blocks_at(old, i)); i++) {
        adopt(heap, blocks);
    }
    heap->last_revision = old->last_revision;
}

static void release_blocks(rt_blocks *blocks) {
    if (--blocks->heaps > 0) {
        return;
    }
    while (blocks->slabs) {
        rt_head_slab *slab = blocks->slabs;
        blocks->slabs = slab->next;
        for (uint32_t i = 0; i < SLAB_HEADS; i++) {
            free_flat(&slab->heads[i]);
        }
        rt_free(blocks->pool.memory, slab, sizeof *slab);
    }
    if (blocks->has_lost_references) {
        blocks->pool.taken = 0;
    }
    rt_pool_free(&blocks->pool);
    rt_free(blocks->pool.memory, blocks, sizeof *blocks);
}

void rt_heap_trim(rtk_heap *heap, bool keeps_heads) {
    for (uint32_t i = RT_COUNT(heap->adopted, rt_blocks *); i > 0; i--) {
        rt_blocks *blocks = blocks_at(heap, i);
        if (!blocks->is_orphan || blocks->live_heads > 0 || blocks->pool.taken > 0) {
            continue;
        }
        rt_pool_free(&blocks->pool);
        if (!keeps_heads) {
            rt_buffer_cut(&heap->adopted, (i - 1) * sizeof blocks, sizeof blocks);
            release_blocks(blocks);
        }
    }
}

void rt_heap_free(rtk_heap *heap) {
    if (!heap->memory) {
        return;
    }
    if (heap->own) {
        heap->own->is_orphan = true;
        heap->own->orphan_memory = *heap->memory;
        heap->own->pool.memory = &heap->own->orphan_memory;
    }
    rt_blocks *blocks;
    for (uint32_t i = 0; (blocks = blocks_at(heap, i)); i++) {
        blocks->has_lost_references |= heap->has_lost_references || heap->memory->exhausted;
        release_blocks(blocks);
    }
    rt_buffer_free(&heap->adopted);
    rt_buffer_free(&heap->owned);
    rt_buffer_free(&heap->spare_item);
    rt_arena_free(&heap->arena);
    rt_idmap_free(&heap->lent);
    rt_idmap_free(&heap->restored);
    rt_idmap_free(&heap->last_changes);
}
