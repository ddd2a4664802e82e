// A world's hash, from the cached hashes of all that hasn't changed. It depends on content alone:
// absent rows, spare capacity and empty nodes leave no mark.
#include "world/codec.h"
#include "world/hash.h"
#include "world/store.h"

static uint64_t hash_rows(rt_storage *storage, const rt_type *type, const rt_page *page) {
    rt_buffer *encoded = &storage->scratch;
    encoded->size = 0;
    rt_mask left = page->present;
    uint32_t first;
    uint32_t count;
    while (rt_mask_take_run(&left, &first, &count)) {
        const uint8_t *rows = page->rows + (size_t)first * type->size;
        if (encoded->size == 0 && !rt_mask_any(&left) && rt_encoded_in_place(type, rows, count)) {
            return rt_hash(rows, (size_t)count * type->size);
        }
        rt_encode(type, rows, count, encoded);
    }
    return rt_hash(encoded->data, encoded->size);
}

static uint64_t hash_page(rt_storage *storage, const rt_type *type, const rt_page *page) {
    uint8_t bytes[sizeof(rt_mask) + 8];
    rt_buffer summary = rt_fixed(bytes, sizeof bytes);
    for (uint32_t i = 0; i < RT_MASK_WORDS; i++) {
        rt_put_uint(&summary, page->present.words[i], 8);
    }
    rt_put_uint(&summary, hash_rows(storage, type, page), 8);
    return rt_hash(bytes, sizeof bytes);
}

// Brings the hashes at and below `part` up to date. Depth 0 is the root, and 3 a page.
static void refresh(rt_storage *storage, const rt_type *type, rt_shared *part, uint32_t depth) {
    part->hashed = true;
    if (depth == 3) {
        part->hash = hash_page(storage, type, (const rt_page *)part);
        return;
    }
    rt_shared **children = ((rt_node *)part)->children;
    uint32_t count = depth == 0 ? storage->columns->public_count : part->capacity;
    for (uint32_t i = 0; i < count; i++) {
        if (children[i] && !children[i]->hashed) {
            refresh(storage, depth == 0 ? storage->columns->types[i] : type, children[i],
                    depth + 1);
        }
    }
    while (count > 0 && !(children[count - 1] && children[count - 1]->hash)) {
        count--;
    }
    rt_buffer *hashes = &storage->scratch;
    hashes->size = 0;
    for (uint32_t i = 0; i < count; i++) {
        rt_put_uint(hashes, children[i] ? children[i]->hash : 0, 8);
    }
    part->hash = count ? rt_hash(hashes->data, hashes->size) : 0;
}

uint64_t rt_store_hash(const rt_store *store) {
    if (store->root && !store->root->shared.hashed) {
        refresh(store->storage, NULL, &store->root->shared, 0);
    }
    return store->root ? store->root->shared.hash : 0;
}
