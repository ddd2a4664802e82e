// Masks and selections, against loops that go through one row at a time.
#include "rig/bare_world.h"
#include "world/select.h"

TestSuite(selections, .fini = close_rig);

static rt_mask sample_mask(rtk_random *random) {
    rt_mask mask;
    for (size_t i = 0; i < RT_MASK_WORDS; i++) {
        uint64_t bits = rtk_random_bits(random);
        const uint64_t words[] = {0, UINT64_MAX, UINT64_MAX, bits, UINT64_C(1) << bits % 64};
        mask.words[i] = words[rtk_random_below(random, COUNT(words))];
    }
    return mask;
}

Test(selections, masks_give_their_rows_in_order_alone_or_in_the_longest_runs) {
    rtk_random random = rtk_random_seeded(1);
    for (int round = 0; round < 1000; round++) {
        const rt_mask mask = round ? sample_mask(&random) : (rt_mask){{0}};
        const rt_mask other = sample_mask(&random);
        rt_mask rows = mask, runs = mask, kept = mask, dropped = mask, merged = mask, upper = mask;
        uint32_t lowest = rtk_random_below(&random, RT_PAGE_ROWS), end = 0, total = 0;
        rt_mask_keep(&kept, &other);
        rt_mask_drop(&dropped, &other);
        rt_mask_merge(&merged, &other);
        rt_mask_drop_below(&upper, lowest);
        uint32_t taken = 0, first = 0, count = 0;
        bool agree = true;
        for (uint32_t row = 0; row < RT_PAGE_ROWS; row++) {
            bool here = mask.words[row / 64] >> row % 64 & 1, there = rt_mask_has(&other, row);
            agree &= rt_mask_has(&kept, row) == (here && there) &&
                     rt_mask_has(&dropped, row) == (here && !there) &&
                     rt_mask_has(&merged, row) == (here || there) &&
                     rt_mask_has(&upper, row) == (here && row >= lowest);
            if (here && (row == 0 || end != row)) {
                agree &= rt_mask_take_run(&runs, &first, &count) && first == row;
            }
            agree &= here == (row < first + count);
            agree &= !here || (rt_mask_take(&rows, &taken) && taken == row);
            end = here ? row + 1 : end;
            total += here;
        }
        cr_assert(agree && first + count == end && rt_mask_end(&mask) == end, "round %d", round);
        cr_assert_not(rt_mask_take(&rows, &taken) || rt_mask_take_run(&runs, &first, &count));
        cr_assert(rt_mask_any(&mask) == (total > 0) &&
                  rt_mask_all(&mask) == (total == RT_PAGE_ROWS));
    }
}

enum {
    PAGES = 2 * RT_BRANCH_PAGES + 4,
    COLUMNS = 3 // the entity table and two tags
};

static const uint16_t COLUMN_NUMBERS[COLUMNS] = {RT_COLUMN_ENTITIES, RT_FIRST_GAME_COLUMN,
                                                 RT_FIRST_GAME_COLUMN + 1};

typedef struct World {
    rt_store *store;
    rt_mask rows[PAGES][COLUMNS];
} World;

// Each column has its own length, and stretches of pages that are absent, whole or sparse.
static void sample_world(World *world, Bare *bare, rtk_random *random) {
    *world = (World){.store = empty_store(bare)};
    for (uint32_t column = 0; column < COLUMNS; column++) {
        const uint32_t lengths[] = {PAGES, PAGES, RT_BRANCH_PAGES + 1, RT_BRANCH_PAGES, 3, 0};
        uint32_t length = lengths[rtk_random_below(random, column ? COUNT(lengths) : 3)];
        for (uint32_t page = 0, style = 0; page < length; page++) {
            style = rtk_random_below(random, 4) ? style : rtk_random_below(random, 3);
            rt_mask rows = style == 1 ? sample_mask(random) : (rt_mask){{0}};
            if (style == 0) {
                memset(&rows, 0xFF, sizeof rows);
            }
            world->rows[page][column] = rows;
            for (uint32_t row; rt_mask_take(&rows, &row);) {
                void *stored =
                    rt_put_row(world->store, COLUMN_NUMBERS[column], page * RT_PAGE_ROWS + row);
                if (column == 0) {
                    *(rtk_entity *)stored = (rtk_entity){page * RT_PAGE_ROWS + row, 1, 0, 0};
                }
            }
        }
    }
}

typedef enum Term {
    IGNORED,
    REQUIRED,
    EXCLUDED
} Term;

static rt_mask expected_in(const World *world, const Term terms[COLUMNS], uint32_t page) {
    rt_mask rows = page < PAGES ? world->rows[page][0] : (rt_mask){{0}};
    for (uint32_t column = 1; page < PAGES && column < COLUMNS; column++) {
        if (terms[column] != IGNORED) {
            (terms[column] == REQUIRED ? rt_mask_keep : rt_mask_drop)(&rows,
                                                                      &world->rows[page][column]);
        }
    }
    return rows;
}

static void check_selection(const World *world, const Term terms[COLUMNS]) {
    rt_selection selection = {0};
    uint32_t count = 1;
    for (uint32_t column = COLUMNS; column-- > 0;) {
        if (terms[column] != IGNORED) {
            rt_selection_add(&selection, COLUMN_NUMBERS[column], terms[column] == REQUIRED);
            count += column > 0;
        }
    }
    cr_assert_eq(selection.count, count);
    uint32_t next = UINT32_MAX, whole = 0;
    for (uint32_t page = PAGES + 1; page-- > 0;) {
        rt_mask expected = expected_in(world, terms, page), selected = {{1}};
        cr_assert_eq(rt_select_in_page(world->store, &selection, page, &selected),
                     rt_mask_any(&expected));
        cr_assert_eq(memcmp(&selected, &expected, sizeof selected), 0, "page %u", page);

        rtk_entity entity = {page * RT_PAGE_ROWS + page * 3, 1, 0, 0};
        cr_assert_eq(rt_selects(world->store, &selection, entity),
                     rt_mask_has(&expected, page * 3));
        entity.born++;
        cr_assert_not(rt_selects(world->store, &selection, entity));

        whole = !rt_mask_all(&expected) ? 0 : (page + 1) % RT_BRANCH_PAGES ? whole + 1 : 1;
        cr_assert_eq(rt_whole_pages(world->store, &selection, page), whole, "page %u", page);

        next = rt_mask_any(&expected) ? page : next;
        uint32_t found = page;
        bool any = rt_select_from_page(world->store, &selection, &found, &selected);
        cr_assert_eq(any ? found : UINT32_MAX, next, "from page %u", page);
        expected = expected_in(world, terms, next);
        cr_assert(!any || memcmp(&selected, &expected, sizeof selected) == 0);
    }
}

Test(selections, query_filters_select_what_a_loop_over_every_page_would) {
    static World world;
    Bare *bare = bare_match(TYPES(RTK_TYPE(Blue), RTK_TYPE(Red)), NULL);
    rtk_random random = rtk_random_seeded(2);
    for (int round = 0; round < 16; round++) {
        sample_world(&world, bare, &random);
        for (int i = 0; i < 9; i++) {
            const Term terms[] = {i == 0 || round % 2 ? REQUIRED : IGNORED, (Term)(i % 3),
                                  (Term)(i / 3)};
            check_selection(&world, terms);
        }
        uint32_t page = 0;
        rt_mask selected;
        cr_assert_not(rt_select_from_page(world.store, &(rt_selection){0}, &page, &selected));
        cr_assert_eq(page, 0, "an empty selection searches nothing");
        rt_store_release(world.store);
    }
}

static void say_entity(void *context, rtk_entity entity) {
    (void)context;
    say("%u.%u", entity.slot, entity.generation);
}

Test(selections, an_entity_is_only_in_one_world_if_the_other_lacks_it_or_does_not_select_it) {
    Bare *bare = bare_match(TYPES(RTK_TYPE(Red)), NULL);
    rt_store *a = empty_store(bare);
    const uint16_t red = RT_FIRST_GAME_COLUMN;
    const uint32_t slots[] = {0, 1, 2, 3, 256, 257, 9000};
    for (size_t i = 0; i < COUNT(slots); i++) {
        put_entity(a, (rtk_entity){slots[i], 1, 0, 0});
        rt_put_row(a, red, slots[i]);
    }
    rt_store *b = share_store(a);
    put_entity(b, (rtk_entity){1, 2, 0, 0});
    rt_erase_row(b, RT_COLUMN_ENTITIES, 2);
    rt_erase_row(b, red, 257);
    rt_erase_row(b, RT_COLUMN_ENTITIES, 9000);
    rt_selection selection = {0};
    rt_selection_add(&selection, red, true);
    rt_each_only_in(a, b, &selection, say_entity, NULL);
    rt_each_only_in(b, a, &selection, say_entity, NULL);
    expect_said("1.1 2.1 257.1 9000.1 1.2");

    for (int swapped = 0; swapped < 2; swapped++) {
        rt_mask first = {{UINT64_MAX ^ 8}}, last = {{UINT64_MAX}};
        rt_keep_same_entities(swapped ? b : a, swapped ? a : b, 0, &first);
        rt_keep_same_entities(swapped ? b : a, swapped ? a : b, 9000 / RT_PAGE_ROWS, &last);
        cr_expect(first.words[0] == 1 && last.words[0] == 0);
    }
}
