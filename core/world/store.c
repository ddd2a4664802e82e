// Sharing, copying and releasing the parts of a world's tree.
#include "world/store.h"

#include <string.h>

typedef enum level {
    PAGE,
    BRANCH,
    COLUMN,
    ROOT
} level;

void rt_storage_init(rt_storage *storage, rt_memory *memory, const rt_schema *schema,
                     rt_space space) {
    *storage = (rt_storage){.pool = {.memory = memory},
                            .schema = schema,
                            .space = space,
                            .columns = &schema->columns[space],
                            .scratch = rt_growing(memory),
                            .free_lists = rt_growing(memory)};
    rt_heap_init_for(&storage->heap, memory, schema);
}

void rt_storage_free(rt_storage *storage) {
    rt_buffer_free(&storage->scratch);
    rt_buffer_free(&storage->free_lists);
    rt_pool_free(&storage->pool);
    rt_heap_free(&storage->heap);
}

static size_t node_bytes(uint32_t capacity) {
    return sizeof(rt_node) + capacity * sizeof(rt_shared *);
}

static size_t page_bytes(uint32_t capacity, size_t row_size) {
    return sizeof(rt_page) + capacity * row_size;
}

// A system goes through several columns at once. With the large pages of each kept together, the
// processor sees a plain stream for each, and fetches ahead. NULL if memory ran out.
static inline rt_free_list *free_list_for(rt_storage *storage, uint32_t column, uint32_t capacity,
                                          size_t size) {
    uint32_t index = column;
    if (storage->write_check) {
        index = column * (rt_highest_bit(RT_PAGE_ROWS) + 1) + rt_highest_bit(capacity);
    } else if (capacity < RT_PAGE_ROWS || column < RT_FIRST_GAME_COLUMN) {
        return &storage->pool.free_lists[rt_pool_class(size)];
    }
    return index < RT_COUNT(storage->free_lists, rt_free_list) ||
                   rt_buffer_reach(&storage->free_lists, (index + 1) * sizeof(rt_free_list))
               ? &RT_ITEMS(storage->free_lists, rt_free_list)[index]
               : NULL;
}

static void release(rt_storage *storage, rt_shared *shared, level at, uint32_t column) {
    if (--shared->references > 0) {
        return;
    }
    if (at == PAGE) {
        const rt_type *type = storage->columns->types[column];
        rt_page *page = (rt_page *)shared;
        for (uint32_t row; type->has_dynamic && rt_mask_take(&page->present, &row);) {
            rt_release_value(&storage->heap, type, page->rows + (size_t)row * type->size);
        }
        size_t size = page_bytes(shared->capacity, type->size);
        rt_free_list_give(&storage->pool, free_list_for(storage, column, shared->capacity, size),
                          shared, size);
        return;
    }
    rt_node *node = (rt_node *)shared;
    for (uint32_t i = 0; i < shared->capacity; i++) {
        rt_shared *child = node->children[i];
        if (child && child->references > 1) {
            child->references--;
        } else if (child) {
            release(storage, child, at - 1, at == ROOT ? i : column);
        }
    }
    rt_pool_give(&storage->pool, node, node_bytes(shared->capacity));
}

rt_store rt_store_share(const rt_store *store) {
    if (store->root) {
        store->root->shared.references++;
    }
    return *store;
}

void rt_store_release(rt_store *store) {
    if (store->root) {
        release(store->storage, &store->root->shared, ROOT, 0);
        store->root = NULL;
    }
}

void rt_page_release(rt_storage *storage, rt_page *page, uint32_t column) {
    release(storage, &page->shared, PAGE, column);
}

static rt_node *copy_node(rt_storage *storage, rt_node *old, uint32_t capacity) {
    uint32_t old_capacity = old ? old->shared.capacity : 0;
    bool shared = old && old->shared.references > 1;
    capacity = capacity > old_capacity ? capacity : old_capacity;
    rt_node *node = rt_pool_take(&storage->pool, node_bytes(capacity));
    if (!node) {
        return NULL;
    }
    node->shared = (rt_shared){.references = 1, .capacity = (uint16_t)capacity};
    node->full = old ? old->full : 0;
    for (uint32_t i = 0; i < capacity; i++) {
        rt_shared *child = i < old_capacity ? old->children[i] : NULL;
        node->children[i] = child;
        if (shared && child) {
            child->references++;
        }
    }
    if (shared) {
        old->shared.references--;
    } else if (old) {
        rt_pool_give(&storage->pool, old, node_bytes(old_capacity));
    }
    return node;
}

// Returns a replacement for `old` that isn't shared with other worlds and has room for `capacity`.
static inline rt_node *own_node(rt_storage *storage, rt_node *old, uint32_t capacity) {
    if (!old || old->shared.references > 1 || old->shared.capacity < capacity) {
        return copy_node(storage, old, capacity);
    }
    old->shared.hashed = false;
    return old;
}

static inline rt_node *own_child(rt_storage *storage, rt_node *parent, uint32_t index,
                                 uint32_t capacity) {
    rt_node *child =
        parent ? own_node(storage, (rt_node *)parent->children[index], capacity) : NULL;
    if (child) {
        parent->children[index] = &child->shared;
    }
    return child;
}

// Unshares and returns the branch that holds a slot's page. NULL if memory ran out.
static inline rt_node *own_branch(rt_store *store, uint32_t column, uint32_t slot) {
    rt_storage *storage = store->storage;
    uint32_t page = slot / RT_PAGE_ROWS;
    rt_node *root = own_node(storage, store->root, storage->columns->count);
    if (root) {
        store->root = root;
    }
    rt_node *branches = own_child(storage, root, column, page / RT_BRANCH_PAGES + 1);
    return own_child(storage, branches, page / RT_BRANCH_PAGES, page % RT_BRANCH_PAGES + 1);
}

static uint32_t index_in_branch(uint32_t slot) {
    return slot / RT_PAGE_ROWS % RT_BRANCH_PAGES;
}

// A page that is about to go hands its references over.
static void share_containers(const rt_type *type, rt_page *page) {
    if (page->shared.references == 1) {
        page->present = (rt_mask){{0}};
    }
    rt_mask rows = page->present;
    for (uint32_t row; rt_mask_take(&rows, &row);) {
        rt_retain_value(type, page->rows + (size_t)row * type->size);
    }
}

// Pages grow by doubling, so a small world or a singleton copies and holds only what it uses.
static rt_page *copy_page(rt_storage *storage, rt_shared **link, uint32_t column, uint32_t row) {
    rt_page *old = (rt_page *)*link;
    uint32_t capacity = old ? old->shared.capacity : 1;
    while (capacity <= row) {
        capacity *= 2;
    }
    size_t row_size = storage->columns->types[column]->size;
    size_t size = page_bytes(capacity, row_size);
    rt_free_list *free_list = free_list_for(storage, column, capacity, size);
    rt_page *page = free_list ? rt_free_list_take(&storage->pool, free_list, size) : NULL;
    if (!page) {
        return NULL;
    }
    page->shared = (rt_shared){.references = 1, .capacity = (uint16_t)capacity};
    page->present = *rt_present(old);
    if (old) {
        memcpy(page->rows, old->rows, rt_mask_end(&old->present) * row_size);
        if (storage->columns->types[column]->has_dynamic) {
            share_containers(storage->columns->types[column], old);
        }
        release(storage, &old->shared, PAGE, column);
    }
    *link = &page->shared;
    return page;
}

static inline rt_page *own_page(rt_store *store, rt_node *branch, uint32_t column, uint32_t slot) {
    if (!branch) {
        return NULL;
    }
    rt_shared **link = &branch->children[index_in_branch(slot)];
    rt_page *old = (rt_page *)*link;
    uint32_t row = slot % RT_PAGE_ROWS;
    if (!old || old->shared.references > 1 || row >= old->shared.capacity) {
        return copy_page(store->storage, link, column, row);
    }
    old->shared.hashed = false;
    return old;
}

static void *edit_shared_row(rt_store *store, uint32_t column, uint32_t slot) {
    const void *shared_row = rt_row(store, column, slot);
    rt_page *page =
        shared_row ? own_page(store, own_branch(store, column, slot), column, slot) : NULL;
    return page ? page->rows + slot % RT_PAGE_ROWS * rt_row_size(store, column)
                : (void *)shared_row;
}

void *rt_edit_row(rt_store *store, uint32_t column, uint32_t slot) {
    uint32_t index = slot / RT_PAGE_ROWS;
    rt_node *branches = rt_child(store->root, column);
    rt_node *branch = rt_child(branches, index / RT_BRANCH_PAGES);
    rt_page *page = rt_child(branch, index % RT_BRANCH_PAGES);
    if (!page || !(rt_is_full(branch, index) || rt_mask_has(&page->present, slot % RT_PAGE_ROWS))) {
        return NULL;
    }

    if ((store->root->shared.references | branches->shared.references | branch->shared.references |
         page->shared.references) != 1) {
        return edit_shared_row(store, column, slot);
    }
    store->root->shared.hashed = branches->shared.hashed = false;
    branch->shared.hashed = page->shared.hashed = false;
    return page->rows + slot % RT_PAGE_ROWS * rt_row_size(store, column);
}

void rt_lend_rows(rt_store *store, const rt_type *type, void *row, uint32_t slot, uint32_t count) {
    if (row && type->has_dynamic) {
        uint32_t first = slot % RT_PAGE_ROWS;
        rt_lend(&store->storage->heap, type, (uint8_t *)row - (size_t)first * type->size, first,
                count);
    }
}

void *rt_edit_shared_page_at(rt_store *store, rt_shared **link, uint32_t column) {
    copy_page(store->storage, link, column, 0);
    return ((rt_page *)*link)->rows;
}

void *rt_put_row(rt_store *store, uint32_t column, uint32_t slot) {
    rt_node *branch = own_branch(store, column, slot);
    rt_page *page = own_page(store, branch, column, slot);
    if (!page) {
        return NULL;
    }
    size_t row_size = rt_row_size(store, column);
    uint8_t *row = page->rows + slot % RT_PAGE_ROWS * row_size;
    if (!rt_mask_has(&page->present, slot % RT_PAGE_ROWS)) {
        rt_mask_set(&page->present, slot % RT_PAGE_ROWS);
        branch->full |= (uint32_t)rt_mask_all(&page->present) << index_in_branch(slot);
        memset(row, 0, row_size);
    }
    return row;
}

void *rt_set_row(rt_store *store, uint32_t column, uint32_t slot, const void *value) {
    const rt_type *type = store->storage->columns->types[column];
    void *row = rt_put_row(store, column, slot);
    if (row && type->has_dynamic) {
        rt_retain_value(type, value);
        rt_release_value(&store->storage->heap, type, row);
    }
    return row ? memcpy(row, value, type->size) : NULL;
}

void rt_erase_row(rt_store *store, uint32_t column, uint32_t slot) {
    rt_node *branch = rt_row(store, column, slot) ? own_branch(store, column, slot) : NULL;
    if (!branch) {
        return;
    }
    rt_shared **link = &branch->children[index_in_branch(slot)];
    rt_mask rest = ((rt_page *)*link)->present;
    rt_mask_clear(&rest, slot % RT_PAGE_ROWS);
    if (!rt_mask_any(&rest)) {
        release(store->storage, *link, PAGE, column);
        *link = NULL;
        return;
    }
    rt_page *page = own_page(store, branch, column, slot);
    if (page) {
        const rt_type *type = store->storage->columns->types[column];
        rt_release_value(&store->storage->heap, type,
                         page->rows + (size_t)(slot % RT_PAGE_ROWS) * type->size);
        page->present = rest;
        branch->full &= ~(UINT32_C(1) << index_in_branch(slot));
    }
}

static bool surely_equal(const void *left, const void *right) {
    const rt_shared *a = left;
    const rt_shared *b = right;
    return a == b || (a && b && a->hashed && b->hashed && a->hash == b->hash);
}

static uint32_t most_children(const rt_node *a, const rt_node *b) {
    uint32_t left = a ? a->shared.capacity : 0;
    uint32_t right = b ? b->shared.capacity : 0;
    return left > right ? left : right;
}

static uint32_t changed_in_branch(const rt_node *a, const rt_node *b) {
    uint32_t changed = 0;
    for (uint32_t i = surely_equal(a, b) ? 0 : most_children(a, b); i-- > 0;) {
        changed |= (uint32_t)!surely_equal(rt_child(a, i), rt_child(b, i)) << i;
    }
    return changed;
}

bool rt_next_changed_page(const rt_store *a, const rt_store *b, const uint16_t *columns,
                          uint32_t column_count, rt_changed_pages *cursor) {
    uint32_t step = 1U + cursor->skips_branches;
    // A column's hash says nothing of its hidden branches.
    bool trusts_hashes = a->storage && !a->storage->columns->hidden_scenes;
    while (!cursor->left) {
        uint32_t branch = cursor->next_branch;
        cursor->next_branch += step;
        bool any_reach_here = false;
        for (uint32_t i = 0; i < column_count; i++) {
            const rt_node *left = rt_child(a->root, columns[i]);
            const rt_node *right = rt_child(b->root, columns[i]);
            bool may_differ = trusts_hashes ? !surely_equal(left, right) : left != right;
            if (may_differ && branch < most_children(left, right)) {
                any_reach_here = true;
                cursor->left |= changed_in_branch(rt_child(left, branch), rt_child(right, branch));
            }
        }
        if (!any_reach_here) {
            return false;
        }
    }
    cursor->page = (cursor->next_branch - step) * RT_BRANCH_PAGES + rt_lowest_bit(cursor->left);
    cursor->left &= cursor->left - 1;
    return true;
}
