// A world's tree of pages against a plain table, and the work that sharing saves.
#include "rig/bare_world.h"

TestSuite(stores, .fini = close_rig);

enum {
    HEALTH_COLUMN = RT_FIRST_GAME_COLUMN,
    MARK_COLUMN,
    SECRET_COLUMN,
    BRANCH_ROWS = RT_BRANCH_PAGES * RT_PAGE_ROWS
};

typedef Mark Secret;
RTK_COMPONENT(Secret, RTK_FIELD(id));

static Bare *open_stores(void) {
    return bare_match(TYPES(RTK_TYPE(Health), RTK_TYPE(Mark)), TYPES(RTK_TYPE(Secret)));
}

static const uint32_t PAGES[] = {0, 1, 31, 32, 5 * RT_BRANCH_PAGES + 1, 5 * RT_BRANCH_PAGES + 2};

// Zero stands for an absent row.
typedef struct Version {
    rt_store store;
    int32_t rows[2][COUNT(PAGES)][RT_PAGE_ROWS];
} Version;

// An operation that runs out of memory has to leave the store as it was.
static void change_row(Version *version, uint32_t choice, uint32_t column, uint32_t page,
                       uint32_t row, int32_t value) {
    rt_store *store = &version->store;
    int32_t *expected = &version->rows[column][page][row];
    uint32_t slot = PAGES[page] * RT_PAGE_ROWS + row;
    bool *exhausted = &store->storage->pool.memory->exhausted;
    *exhausted = false;
    if (choice == 0) {
        rt_erase_row(store, HEALTH_COLUMN + column, slot);
        *expected = *exhausted ? *expected : 0;
        return;
    }
    int32_t *stored = (choice == 1 ? rt_edit_row : rt_put_row)(store, HEALTH_COLUMN + column, slot);
    cr_assert_eq(stored != NULL, choice == 1 ? *expected != 0 : !*exhausted);
    cr_assert(!stored || *stored == *expected);
    if (stored && !*exhausted) {
        *stored = *expected = value;
    }
}

static void change_some(Version *version, rtk_random *random) {
    uint32_t choice = rtk_random_below(random, 4);
    uint32_t column = rtk_random_below(random, 2);
    uint32_t page = rtk_random_below(random, COUNT(PAGES));
    bool is_whole = rtk_random_below(random, 4) == 0;
    uint32_t first = is_whole ? 0 : rtk_random_below(random, 2u << rtk_random_below(random, 8));
    for (uint32_t row = first; row < (is_whole ? RT_PAGE_ROWS : first + 1); row++) {
        change_row(version, choice, column, page, row, 1 + (int32_t)rtk_random_below(random, 99));
    }
}

static void check_rows(const Version *version) {
    const rt_store *store = &version->store;
    rt_store rebuilt = {.storage = store->storage};
    for (uint32_t i = 0; i < 2 * COUNT(PAGES); i++) {
        uint32_t column = HEALTH_COLUMN + i % 2, page = PAGES[i / 2], count = 0, wrong = 0;
        for (uint32_t row = 0; row < RT_PAGE_ROWS; row++) {
            int32_t expected = version->rows[i % 2][i / 2][row];
            const int32_t *stored = rt_row(store, column, page * RT_PAGE_ROWS + row);
            wrong += expected ? !stored || *stored != expected : stored != NULL;
            if (expected) {
                *(int32_t *)rt_put_row(&rebuilt, column, page * RT_PAGE_ROWS + row) = expected;
                count++;
            }
        }
        cr_assert_eq(wrong, 0, "page %u", page);
        cr_assert_eq(rt_page_at(store, column, page) != NULL, count > 0);
        cr_assert_eq(rt_is_full(rt_branch_of(store, column, page), page), count == RT_PAGE_ROWS);
        cr_assert(count == 0 || page < rt_page_limit(store, column));
    }
    cr_assert_eq(rt_store_hash(store), rt_store_hash(&rebuilt));
    rt_store_release(&rebuilt);
}

// Once both are hashed, no page that is equal is visited.
static void check_changed_pages(const Version *a, const Version *b) {
    const uint16_t columns[] = {HEALTH_COLUMN, MARK_COLUMN};
    rt_changed_pages changed = {0};
    for (size_t i = 0; i < COUNT(PAGES); i++) {
        if (memcmp(a->rows[0][i], b->rows[0][i], sizeof a->rows[0][i]) != 0 ||
            memcmp(a->rows[1][i], b->rows[1][i], sizeof a->rows[1][i]) != 0) {
            cr_assert(rt_next_changed_page(&a->store, &b->store, columns, 2, &changed));
            cr_assert_eq(changed.page, PAGES[i]);
        }
    }
    cr_assert_not(rt_next_changed_page(&a->store, &b->store, columns, 2, &changed));
}

Test(stores, snapshot_restore_every_version_agrees_with_a_table_even_when_memory_runs_out) {
    static Version versions[3];
    for (uint64_t seed = 0; seed < 24; seed++) {
        Bare *bare = open_stores();
        rtk_random random = rtk_random_seeded(seed);
        for (size_t i = 0; i < COUNT(versions); i++) {
            versions[i] = (Version){.store = {.storage = &bare->storage}};
        }
        for (int round = 0; round < 12; round++) {
            Version *version = &versions[rtk_random_below(&random, 3)];
            Version *other = &versions[rtk_random_below(&random, 3)];
            if (other != version && rtk_random_below(&random, 2)) {
                rt_store_release(&version->store);
                *version = *other;
                version->store = rt_store_share(&other->store);
            }
            for (uint32_t i = 1 + rtk_random_below(&random, 12); i > 0; i--) {
                heap.fail_at = seed % 2 ? heap.allocations + rtk_random_below(&random, 4) : 0;
                change_some(version, &random);
            }
            heap.fail_at = 0;
            check_rows(version);
            check_rows(other);
            check_changed_pages(version, other);
        }
        for (size_t i = 0; i < COUNT(versions); i++) {
            rt_store_release(&versions[i].store);
        }
        cr_assert_eq(bare->storage.pool.taken, 0);
    }
}

Test(stores, a_write_to_a_shared_page_that_runs_out_of_memory_changes_neither_world) {
    static Version version, snapshot;
    for (uint32_t choice = 0; choice < 3; choice++) {
        for (size_t failing = 1; failing <= 4; failing++) {
            Bare *bare = open_stores();
            version = (Version){.store = {.storage = &bare->storage}};
            change_row(&version, 2, 0, 0, 0, 1);
            change_row(&version, 2, 0, 0, 200, 2);
            snapshot = version;
            snapshot.store = *share_store(&version.store);
            // With no spare blocks, the path to the page has to be allocated.
            memset(bare->storage.pool.free_lists, 0, sizeof bare->storage.pool.free_lists);
            heap.fail_at = heap.allocations + failing;
            change_row(&version, choice, 0, 0, 0, 3);
            heap.fail_at = 0;
            check_rows(&version);
            check_rows(&snapshot);
            rt_store_release(&version.store);
        }
    }
}

Test(stores, a_write_copies_only_its_own_path_and_only_once) {
    Bare *bare = open_stores();
    const size_t *blocks = &bare->storage.pool.taken;
    rt_store *store = empty_store(bare);
    for (uint32_t slot = 0; slot < RT_PAGE_ROWS; slot++) {
        const rt_page *before = rt_page_at(store, MARK_COLUMN, 0);
        PUT(store, Mark, slot)->id = 1;
        const rt_page *page = rt_page_at(store, MARK_COLUMN, 0);
        cr_assert(page->shared.capacity > slot && page->shared.capacity <= (slot ? 2 * slot : 1));
        cr_assert_eq(page != before, (slot & (slot - 1)) == 0, "a page moves only to grow");
    }
    PUT(store, Health, 0)->points = 1;
    PUT(store, Mark, BRANCH_ROWS + 2 * RT_PAGE_ROWS)->id = 1;
    cr_expect_eq(*blocks, 9);
    cr_expect_eq(rt_page_limit(store, MARK_COLUMN), RT_BRANCH_PAGES + 3);
    cr_expect_eq(rt_page_limit(store, SECRET_COLUMN), 0);

    share_store(store);
    rt_erase_row(store, HEALTH_COLUMN, 1);
    cr_expect(!rt_edit_row(store, HEALTH_COLUMN, 1) && *blocks == 9);
    Mark *mark = rt_edit_row(store, MARK_COLUMN, 7);
    const rt_node *root = store->root, *branch = rt_branch_of(store, MARK_COLUMN, 0);
    cr_expect(mark == rt_edit_row(store, MARK_COLUMN, 7) && mark == PUT(store, Mark, 7));
    cr_expect(store->root == root && rt_branch_of(store, MARK_COLUMN, 0) == branch);
    cr_expect_eq(*blocks, 9 + 4);
    rt_erase_row(store, HEALTH_COLUMN, 0);
    cr_expect_eq(*blocks, 9 + 4 + 2, "a page that is emptied isn't copied");
    rt_store_release(store);
    cr_expect(*blocks == 9 && !store->root);
}

Test(stores, a_page_that_is_written_by_its_link_is_unshared_and_hashed_again) {
    rt_store *store = empty_store(open_stores());
    PUT(store, Mark, 0)->id = 1;
    PUT(store, Mark, RT_PAGE_ROWS)->id = 1;
    const rt_store *snapshot = share_store(store);
    uint64_t hash = rt_store_hash(store);
    for (int32_t id = 2; id >= 1; id--) {
        rt_edit_row(store, MARK_COLUMN, 0);
        rt_node *branch = rt_child(rt_child(store->root, MARK_COLUMN), 0);
        const void *before = ROW(store, Mark, RT_PAGE_ROWS);
        Mark *rows = rt_edit_page_at(store, &branch->children[1], MARK_COLUMN);
        rows->id = id;
        cr_expect_eq(rows == before, id == 1);
        cr_expect_eq(ROW(snapshot, Mark, RT_PAGE_ROWS)->id, 1);
        cr_expect_eq(rt_store_hash(store) == hash, id == 1);
    }
}

Test(stores, canonical_hash_reads_only_public_pages_that_were_written) {
    rt_store *store = empty_store(open_stores());
    cr_expect_eq(rt_store_hash(store), 0);
    PUT(store, Secret, 0)->id = 1;
    PUT(store, Mark, BRANCH_ROWS)->id = 1;
    rt_erase_row(store, MARK_COLUMN, BRANCH_ROWS);
    cr_expect_eq(rt_store_hash(store), 0);

    PUT(store, Mark, 0)->id = 1;
    Mark *unannounced = PUT(store, Mark, RT_PAGE_ROWS);
    uint64_t hash = rt_store_hash(store);
    unannounced->id = 2;
    rt_edit_row(store, MARK_COLUMN, 0);
    cr_expect_eq(rt_store_hash(store), hash);
    rt_edit_row(store, MARK_COLUMN, RT_PAGE_ROWS);
    cr_expect_neq(rt_store_hash(store), hash);
}

static uint32_t changed_pages(const rt_store *a, const rt_store *b) {
    uint32_t count = 0;
    for (rt_changed_pages changed = {0}; rt_next_changed_in(a, b, MARK_COLUMN, &changed);) {
        count++;
    }
    return count;
}

Test(stores, a_page_is_skipped_if_it_is_shared_or_both_hashes_are_fresh_and_equal) {
    rt_store *a = empty_store(open_stores());
    PUT(a, Mark, 0)->id = 1;
    PUT(a, Mark, RT_PAGE_ROWS)->id = 1;
    rt_store *b = share_store(a);
    rt_edit_row(b, MARK_COLUMN, 0);
    cr_expect_eq(changed_pages(a, b), 1);
    rt_store_hash(a);
    rt_store_hash(b);
    rt_changed_pages changed = {0};
    cr_expect_not(rt_next_changed_in(a, b, MARK_COLUMN, &changed));
    cr_expect_eq(changed.next_branch, 1, "equal columns aren't entered");
    rt_edit_row(b, MARK_COLUMN, 0);
    cr_expect(changed_pages(a, b) == 1 && changed_pages(b, a) == 1);
}

// Whether a page that one column gives up goes to the next page of the same size in another.
static bool is_reused(bool is_checked, uint32_t column, uint32_t other, uint32_t row) {
    Bare *bare = open_stores();
    bare->storage.write_check = is_checked ? zeroes(1) : NULL;
    rt_store *store = empty_store(bare);
    const void *first = rt_put_row(store, column, row);
    rt_erase_row(store, column, row);
    return rt_put_row(store, other, row) == first;
}

Test(stores, pointer_access_large_or_checked_pages_are_reused_only_in_their_own_column) {
    cr_expect(is_reused(false, HEALTH_COLUMN, MARK_COLUMN, 127));
    cr_expect(is_reused(false, RT_COLUMN_VACANT, RT_COLUMN_SNAPS, 255));
    cr_expect(is_reused(false, MARK_COLUMN, MARK_COLUMN, 255));
    cr_expect_not(is_reused(false, HEALTH_COLUMN, MARK_COLUMN, 255));
    cr_expect_not(is_reused(false, HEALTH_COLUMN, RT_COLUMN_SNAPS, 255));
    cr_expect(is_reused(true, MARK_COLUMN, MARK_COLUMN, 0));
    cr_expect_not(is_reused(true, HEALTH_COLUMN, MARK_COLUMN, 0));

    Bare *bare = open_stores();
    bare->storage.write_check = zeroes(1);
    rt_store *store = empty_store(bare);
    const void *largest = rt_put_row(store, HEALTH_COLUMN, 255);
    const void *page = rt_page_at(store, HEALTH_COLUMN, 0);
    rt_erase_row(store, HEALTH_COLUMN, 255);
    rt_put_row(store, MARK_COLUMN, 0);
    rt_put_row(store, HEALTH_COLUMN, RT_PAGE_ROWS);
    cr_expect(rt_page_at(store, MARK_COLUMN, 0) != page &&
              rt_page_at(store, HEALTH_COLUMN, 1) != page);
    cr_expect_eq(rt_put_row(store, HEALTH_COLUMN, 255), largest);
}
