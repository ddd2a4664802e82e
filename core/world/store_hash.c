// A world's hash, from the cached hashes of all that hasn't changed. It depends on content alone:
// absent rows, spare capacity and empty nodes don't affect it.
#include "world/dyn_codec.h"
#include "world/hash.h"
#include "world/store.h"

enum {
    PREFETCHED_BYTES = 2048,
    CACHED_BRANCHES = 4, // a column of no more is likely to be in the cache still
};

static uint64_t hash_rows(rt_storage *storage, const rt_type *type, const rt_page *page) {
    rt_buffer *encoded = &storage->scratch;
    encoded->size = 0;
    rt_mask left = page->present;
    uint32_t first;
    uint32_t count;
    while (rt_mask_take_run(&left, &first, &count)) {
        const uint8_t *rows = page->rows + (size_t)first * type->size;
        if (encoded->size == 0 && !rt_mask_any(&left) && type->flat) {
            // Hashing hides the wait for the bytes, which a search for NaNs alone would not.
            uint64_t hash = rt_hash(rows, (size_t)count * type->size);
            if (rt_encoded_in_place(type, rows, count)) {
                return hash;
            }
        }
        rt_encode_hashed(type, rows, count, encoded);
    }
    return rt_hash(encoded->data, encoded->size);
}

static void refresh_page(rt_storage *storage, const rt_type *type, rt_page *page) {
    uint64_t summary[RT_MASK_WORDS + 1];
    memcpy(summary, &page->present, sizeof page->present);
    summary[RT_MASK_WORDS] = hash_rows(storage, type, page);
    page->shared.hash = rt_hash_words(summary, RT_MASK_WORDS + 1);
    page->shared.hashed = true;
}

// In a large world, a changed page has left the cache by the time it is hashed.
static void prefetch_unhashed(const rt_page *page, size_t row_size) {
    size_t size = page && !page->shared.hashed ? page->shared.capacity * row_size : 0;
    for (size_t at = 0; at < size && at < PREFETCHED_BYTES; at += RT_LINE_BYTES) {
        rt_prefetch(page->rows + at);
    }
}

static rt_shared *public_child(const rt_storage *storage, const rt_node *node, uint32_t depth,
                               uint32_t index) {
    return depth == 1 && rt_is_hidden_page(storage->columns, index * RT_BRANCH_PAGES)
               ? NULL
               : node->children[index];
}

// Brings the hashes at and below `node` up to date. Depth 0 is the root, and 2 a branch.
static void refresh(rt_storage *storage, const rt_type *type, rt_node *node, uint32_t depth,
                    bool is_large) {
    uint32_t count = depth == 0 ? storage->columns->public_count : node->shared.capacity;
    uint32_t used = 0;
    for (uint32_t i = 0; i < count; i++) {
        rt_shared *child = public_child(storage, node, depth, i);
        if (child && !child->hashed && depth == 2) {
            prefetch_unhashed(is_large ? rt_child(node, i + 1) : NULL, type->size);
            refresh_page(storage, type, (rt_page *)child);
        } else if (child && !child->hashed) {
            refresh(storage, depth == 0 ? storage->columns->types[i] : type, (rt_node *)child,
                    depth + 1, count > CACHED_BRANCHES);
        }
        used = child && child->hash ? i + 1 : used;
    }
    storage->scratch.size = 0;
    uint64_t *hashes = used ? rt_buffer_add(&storage->scratch, used * sizeof *hashes) : NULL;
    for (uint32_t i = 0; hashes && i < used; i++) {
        const rt_shared *child = public_child(storage, node, depth, i);
        hashes[i] = child ? child->hash : 0;
    }
    node->shared.hash = hashes ? rt_hash_words(hashes, used) : 0;
    node->shared.hashed = true;
}

uint64_t rt_store_hash(const rt_store *store) {
    if (store->root && !store->root->shared.hashed) {
        refresh(store->storage, NULL, store->root, 0, false);
    }
    return store->root ? store->root->shared.hash : 0;
}
