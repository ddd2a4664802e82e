// A world's state: a tree from root to columns to branches to pages of rows. Worlds share whatever
// they have in common, and a write copies only its own path, so a snapshot is one more reference
// to the root. Every part caches its hash.
//
// In a match that hides entities, every second branch of each column belongs to those, and is no
// part of public state.
#ifndef RETICK_WORLD_STORE_H
#define RETICK_WORLD_STORE_H

#include "world/dyn_values.h"
#include "world/mask.h"
#include "world/pool.h"
#include "world/schema.h"

enum {
    RT_BRANCH_PAGES = 32,
    RT_MAX_PAGES = RTK_MAX_ENTITIES / RT_PAGE_ROWS
};

// What match/write_check.h knows of a page.
typedef enum rt_watch {
    RT_UNWATCHED,
    RT_BEING_WRITTEN,
    RT_WATCHED
} rt_watch;

typedef struct rt_shared {
    uint32_t references;
    uint16_t capacity; // rows in a page, children in a node
    bool hashed;
    uint8_t watch; // an rt_watch
    uint64_t hash;
} rt_shared;

// A page is never empty, and only its present rows hold anything.
typedef struct rt_page {
    rt_shared shared;
    rt_mask present;
    uint64_t checksum; // this and the next two are set while it is watched
    uint32_t checked_bytes, checked_round;
    _Alignas(RT_LINE_BYTES) uint8_t rows[];
} rt_page;

typedef struct rt_node {
    rt_shared shared;
    uint32_t full; // in a branch, the pages that have every row: no need to fetch their masks
    rt_shared *children[];
} rt_node;

// What all the worlds of one match have in common.
typedef struct rt_storage {
    rt_pool pool;
    rtk_heap heap;
    const rt_schema *schema;
    rt_space space;
    const rt_columns *columns;
    rt_buffer scratch;
    // rt_free_list: one for each column or, with a write check, for each of its page sizes.
    rt_buffer free_lists;
    // May be NULL. With one, a page's memory is only reused for its own column, so that a stale
    // pointer into it keeps its type.
    struct rt_write_check *write_check;
} rt_storage;

// A NULL root is an empty world.
typedef struct rt_store {
    rt_storage *storage;
    rt_node *root;
} rt_store;

void rt_storage_init(rt_storage *storage, rt_memory *memory, const rt_schema *schema,
                     rt_space space);
void rt_storage_free(rt_storage *storage);

rt_store rt_store_share(const rt_store *store);
void rt_store_release(rt_store *store);
void rt_page_release(rt_storage *storage, rt_page *page, uint32_t column);

static inline void *rt_child(const rt_node *node, uint32_t index) {
    return node && index < node->shared.capacity ? node->children[index] : NULL;
}

static inline const rt_node *rt_branch_of(const rt_store *store, uint32_t column, uint32_t page) {
    return rt_child(rt_child(store->root, column), page / RT_BRANCH_PAGES);
}

static inline bool rt_is_full(const rt_node *branch, uint32_t page) {
    return branch && branch->full >> (page % RT_BRANCH_PAGES) & 1;
}

static inline const rt_page *rt_page_at(const rt_store *store, uint32_t column, uint32_t page) {
    return rt_child(rt_branch_of(store, column, page), page % RT_BRANCH_PAGES);
}

// No page of the column has this number or a higher one.
static inline uint32_t rt_page_limit(const rt_store *store, uint32_t column) {
    const rt_node *branches = rt_child(store->root, column);
    uint32_t last = branches ? branches->shared.capacity - 1U : 0;
    const rt_node *branch = rt_child(branches, last);
    return last * RT_BRANCH_PAGES + (branch ? branch->shared.capacity : 0U);
}

static inline const rt_mask *rt_present(const rt_page *page) {
    static const rt_mask none = {{0}};
    return page ? &page->present : &none;
}

static inline size_t rt_row_size(const rt_store *store, uint32_t column) {
    return store->storage->columns->types[column]->size;
}

static inline bool rt_is_hidden_page(const rt_columns *columns, uint32_t page) {
    return columns->hidden_scenes && page / RT_BRANCH_PAGES % 2;
}

static inline bool rt_is_hidden(const rt_columns *columns, rtk_entity entity) {
    return rt_is_hidden_page(columns, entity.slot / RT_PAGE_ROWS);
}

// In such a match: the page that is number `index` among the hidden or the public ones, and back.
static inline uint32_t rt_page_among(bool hidden, uint32_t index) {
    return (index / RT_BRANCH_PAGES * 2 + hidden) * RT_BRANCH_PAGES + index % RT_BRANCH_PAGES;
}

static inline uint32_t rt_index_of_page(uint32_t page) {
    return page / RT_BRANCH_PAGES / 2 * RT_BRANCH_PAGES + page % RT_BRANCH_PAGES;
}

// NULL if the row is absent.
static inline const void *rt_row(const rt_store *store, uint32_t column, uint32_t slot) {
    uint32_t index = slot / RT_PAGE_ROWS;
    const rt_node *branch = rt_branch_of(store, column, index);
    const rt_page *page = rt_child(branch, index % RT_BRANCH_PAGES);
    if (!page || !(rt_is_full(branch, index) || rt_mask_has(&page->present, slot % RT_PAGE_ROWS))) {
        return NULL;
    }
    return page->rows + slot % RT_PAGE_ROWS * rt_row_size(store, column);
}

// A row to change, or NULL if it is absent. The whole page is then unshared. When memory has run
// out the match is over anyway, so the shared row is returned for game code to finish on.
void *rt_edit_row(rt_store *store, uint32_t column, uint32_t slot);
// Call it on what rt_edit_row returned, before game code gets that row and those after it.
void rt_lend_rows(rt_store *store, const rt_type *type, void *row, uint32_t slot, uint32_t count);
// A shortcut to the rows of a page, by its link in a branch that rt_edit_row has unshared since the
// world was last shared or hashed.
void *rt_edit_shared_page_at(rt_store *store, rt_shared **link, uint32_t column);
static inline void *rt_edit_page_at(rt_store *store, rt_shared **link, uint32_t column) {
    rt_page *page = (rt_page *)*link;
    if (page->shared.references > 1) {
        return rt_edit_shared_page_at(store, link, column);
    }
    page->shared.hashed = false;
    return page->rows;
}

// As rt_edit_row, but adding the row with zeroes if need be, which may move the page. NULL if
// memory ran out.
void *rt_put_row(rt_store *store, uint32_t column, uint32_t slot);
// Makes a row a copy of a value whose containers are frozen, and returns it, or NULL.
void *rt_set_row(rt_store *store, uint32_t column, uint32_t slot, const void *value);
void rt_erase_row(rt_store *store, uint32_t column, uint32_t slot);

// Of public state.
uint64_t rt_store_hash(const rt_store *store);

// Goes through the pages in which two worlds may differ in any of some columns. Start it at zero.
typedef struct rt_changed_pages {
    uint32_t page;
    uint32_t next_branch, left;
    bool skips_branches; // it keeps to every second one
} rt_changed_pages;

static inline rt_changed_pages rt_public_pages(const rt_store *store) {
    return (rt_changed_pages){.skips_branches = store->storage->columns->hidden_scenes != 0};
}

// Only for a match that hides entities.
static inline rt_changed_pages rt_hidden_pages(void) {
    return (rt_changed_pages){.next_branch = 1, .skips_branches = true};
}

bool rt_next_changed_page(const rt_store *a, const rt_store *b, const uint16_t *columns,
                          uint32_t column_count, rt_changed_pages *cursor);

static inline bool rt_next_changed_in(const rt_store *a, const rt_store *b, uint32_t column,
                                      rt_changed_pages *cursor) {
    return rt_next_changed_page(a, b, &(uint16_t){(uint16_t)column}, 1, cursor);
}

#endif
