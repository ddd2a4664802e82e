// The write check by itself: what it checksums and when, and the bounds on its time and memory.
#include "rig/replicas.h"

TestSuite(write_check, .fini = close_rig);

typedef struct {
    uint8_t bytes[256];
} Small;
RTK_COMPONENT(Small, RTK_ARRAY_FIELD(bytes));

typedef struct {
    uint8_t bytes[1024];
} Large;
RTK_COMPONENT(Large, RTK_ARRAY_FIELD(bytes));

typedef struct {
    uint8_t bytes[1 << 16];
} Huge;
RTK_COMPONENT(Huge, RTK_ARRAY_FIELD(bytes));

static const rtk_declaration CODE = {.name = "code"};
static rtk_match *match;
static rt_write_check *check;
static uint16_t mark, red, small, large, huge; // columns
static int reports;
static char message[512];

static void declare(rtk_game *game) {
    const rtk_type *types[] = {RTK_TYPE(Mark), RTK_TYPE(Red), RTK_TYPE(Small), RTK_TYPE(Large),
                               RTK_TYPE(Huge)};
    for (size_t i = 0; i < COUNT(types); i++) {
        rtk_add_type(game, types[i]);
    }
}

static void count_report(void *context, const rtk_note *note) {
    (void)context;
    reports++;
    rtk_text_set(message, "%s", note->text);
}

static void start_with_budget(size_t budget_bytes) {
    uint64_t kinds = RTK_NOTE_BIT(RTK_NOTE_ERROR) | RTK_NOTE_BIT(RTK_NOTE_CHECK_WRITES);
    match = create_match((rtk_match_desc){.game = match ? match->game : build_game(declare),
                                          .observer = {count_report, NULL, kinds}});
    match->running = &CODE;
    check = &((rt_ecs *)match)->writes;
    check->budget_bytes = budget_bytes;
    check->round = 100;
    mark = column_in(match, RTK_TYPE(Mark));
    red = column_in(match, RTK_TYPE(Red));
    small = column_in(match, RTK_TYPE(Small));
    large = column_in(match, RTK_TYPE(Large));
    huge = column_in(match, RTK_TYPE(Huge));
}

// Counts them since the last call, and lets the check report again.
static int take_reports(void) {
    int count = reports;
    reports = 0;
    check->has_reported = false;
    return count;
}

static rt_page *page_at(uint32_t column, uint32_t page) {
    return (rt_page *)rt_page_at(check->live, column, page);
}

static rt_page *fill(uint32_t column, uint32_t page, uint32_t rows) {
    for (uint32_t row = rows; row-- > 0;) {
        rt_put_row(check->live, column, page * RT_PAGE_ROWS + row);
    }
    return page_at(column, page);
}

static rt_page *fill_and_watch(uint32_t column, uint32_t page, uint32_t rows) {
    fill(column, page, rows);
    rt_watch_row(check->live, column, page * RT_PAGE_ROWS);
    return page_at(column, page);
}

// ---- Watched pages

Test(write_check, a_page_is_watched_once_and_only_if_the_code_was_given_a_row_of_it) {
    start_with_budget(0);
    fill(mark, 0, 2);
    rt_check_rows(check, mark, 2, 1, false);
    rt_check_rows(check, mark, RT_PAGE_ROWS, 1, true);
    rt_watch_row(check->live, mark, RT_PAGE_ROWS);
    cr_expect_eq(check->watched.size + check->read_only.size + check->writable.size, 0);
    rt_check_rows(check, mark, 1, 1, false);
    rt_watch_row(check->live, mark, 0);
    cr_expect_eq(check->watched_bytes, 2 * sizeof(Mark));

    fill_and_watch(red, 0, 1);
    check->round++;
    rt_check_rows(check, red, 0, 1, false);
    cr_expect_eq(take_reports(), 0);

    const rt_store *unchecked = rt_store_of(world_of(start_match(declare)));
    rt_watch_row(unchecked, RT_COLUMN_MATCH, 0);
    cr_expect_eq(rt_page_at(unchecked, RT_COLUMN_MATCH, 0)->shared.watch, RT_UNWATCHED);
}

Test(write_check, a_written_page_is_watched_after_its_call_or_if_it_is_large_after_its_tick) {
    start_with_budget(0);
    fill_and_watch(large, 0, 16);
    fill_and_watch(large, 1, 17);
    rt_check_rows(check, large, 0, 1, true);
    size_t listed = check->writable.size;
    rt_check_rows(check, large, 1, 1, true);
    cr_expect_eq(check->writable.size, listed);
    rt_check_rows(check, large, RT_PAGE_ROWS, 1, true);

    // Reading a page that is being written neither watches it nor trusts an old checksum.
    page_at(large, 0)->checked_bytes = sizeof(Large);
    rt_check_rows(check, large, 2, 1, false);
    page_at(large, 0)->rows[0]++;
    rt_check_after_call(check, &CODE);
    cr_expect_eq(page_at(large, 0)->shared.watch, RT_WATCHED);
    cr_expect_eq(page_at(large, 1)->shared.watch, RT_BEING_WRITTEN);
    page_at(large, 1)->rows[0]++;
    rt_check_after_tick(check);
    cr_expect_eq(page_at(large, 1)->shared.watch, RT_WATCHED);
    cr_expect_eq(check->writable.size + check->large_writable.size + check->read_only.size, 0);
    rt_check_watched_pages(check);
    cr_expect_eq(take_reports(), 0);
}

Test(write_check, a_large_page_that_a_tick_replaced_is_checked_as_that_tick_ends) {
    start_with_budget(0);
    rt_page *old = fill_and_watch(large, 0, 17);
    fill(large, 1, 17);
    rt_check_rows(check, large, RT_PAGE_ROWS, 1, true);
    rt_check_rows(check, large, 0, 1, true);
    old->rows[17 * sizeof(Large) - 1]++;
    rt_check_after_tick(check);
    cr_expect_eq(take_reports(), 1);
}

Test(write_check, a_read_only_pointer_is_suspected_only_where_reads_are_sampled) {
    start_with_budget(0);
    const struct {
        uint32_t column, rows;
        bool is_suspected;
    } cases[] = {{small, 65, false}, {large, 16, false}, {large, 17, true}};
    for (uint32_t i = 0; i < COUNT(cases); i++) {
        rt_page *page = fill_and_watch(cases[i].column, i, cases[i].rows);
        page->rows[0]++;
        rt_check_watched_pages(check);
        page->rows[0]--;
        cr_expect_eq(take_reports(), 1);
        cr_expect_eq(strstr(message, "read-only") != NULL, cases[i].is_suspected, "%s", message);
    }
}

Test(write_check, only_the_first_write_is_reported_and_none_once_memory_has_run_out) {
    start_with_budget(0);
    fill_and_watch(mark, 0, 1)->rows[0]++;
    fill_and_watch(mark, 1, 1)->rows[0]++;
    rt_check_watched_pages(check);
    cr_expect_eq(take_reports(), 1);
    match->memory.exhausted = true;
    rt_check_watched_pages(check);
    cr_expect_eq(take_reports(), 0);
}

// ---- Time

Test(write_check, all_pages_are_checked_after_each_call_until_the_budget_is_spent) {
    const size_t cost_bytes = 2 * (sizeof(Mark) + 64);
    start_with_budget(2 * cost_bytes + 1);
    fill_and_watch(mark, 0, 1)->rows[0]++;
    fill_and_watch(mark, 1, 1);
    const size_t left[] = {cost_bytes + 1, 1, 0};
    for (size_t i = 0; i < COUNT(left); i++) {
        rt_check_after_call(check, &CODE);
        cr_expect_eq(take_reports(), 1);
        cr_expect_eq(check->budget_bytes, left[i]);
    }
    rt_check_after_call(check, &CODE);
    cr_expect_eq(take_reports(), 0);
}

Test(write_check, each_tick_starts_by_checking_all_pages_or_with_no_budget_the_next_one) {
    for (size_t budget = 0; budget <= 1000; budget += 1000) {
        start_with_budget(budget);
        rt_check_before_tick(check);
        fill_and_watch(mark, 0, 1);
        fill_and_watch(mark, 1, 1)->rows[0]++;
        fill_and_watch(mark, 2, 1);
        for (int tick = 0; tick < 3; tick++) {
            rt_check_before_tick(check);
            say("%d", take_reports());
        }
        expect_said(budget ? "1 1 1" : "0 1 0");
    }
}

static int reports_when_given(uint32_t column) {
    rt_check_rows(check, column, 0, 1, false);
    check->read_only.size = 0;
    return take_reports();
}

Test(write_check, a_page_is_checked_once_in_a_tick_before_code_is_given_it) {
    for (size_t budget = 0; budget <= 1; budget++) {
        start_with_budget(budget);
        fill_and_watch(mark, 0, 2)->rows[0]++;
        cr_expect_eq(reports_when_given(mark), 0);
        check->round++;
        cr_expect_eq(reports_when_given(mark), 1);
        expect_words(message, WORDS(budget ? "code: it wrote to Mark" : "Mark was written"));
        cr_expect_eq(reports_when_given(mark), 0);
        check->round++;
        rt_check_watched_pages(check);
        take_reports();
        cr_expect_eq(reports_when_given(mark), 0);
    }
}

Test(write_check, large_pages_and_values_are_checked_in_proportion_to_their_size) {
    start_with_budget(0);
    fill_and_watch(small, 0, RT_PAGE_ROWS)->rows[0]++;
    fill_and_watch(large, 0, RT_PAGE_ROWS)->rows[0]++;
    rt_page *value = fill_and_watch(huge, 0, 1);
    int small_pages = 0, large_pages = 0, values = 0;
    for (int tick = 0; tick < 100; tick++) {
        check->round++;
        small_pages += reports_when_given(small);
        large_pages += reports_when_given(large) + reports_when_given(large);
        rt_check_rows(check, huge, 0, 1, false);
        value->rows[sizeof(Huge) - 1]++;
        rt_check_after_call(check, &CODE);
        value->rows[sizeof(Huge) - 1]--;
        values += take_reports();
    }
    cr_expect_eq(small_pages, 100);
    cr_expect(large_pages > 12 && large_pages < 38, "%d and not a quarter", large_pages);
    cr_expect(values > 12 && values < 38, "%d and not a quarter", values);
}

// ---- Read-only values

Test(write_check, only_the_rows_that_a_call_was_given_count_as_read_only) {
    start_with_budget(0);
    rt_page *page = fill(mark, 0, 4);
    for (uint32_t row = 0; row < 4; row++) {
        rt_check_rows(check, mark, 1, 2, false);
        page->rows[row * sizeof(Mark)]++;
        rt_check_after_call(check, &CODE);
        page->rows[row * sizeof(Mark)]--;
        say("%d", take_reports());
    }
    expect_said("0 1 1 0");
    rt_check_read_only(check, type_in(match, RTK_TYPE(Mark)), NULL, 1);
    rt_check_read_only(check, type_in(match, RTK_TYPE(Red)), page->rows, 1);
    cr_expect_eq(check->read_only.size, 0);
}

Test(write_check, a_call_with_many_reads_has_the_later_half_checked_early) {
    enum {
        KEPT = 4096
    };
    static Mark values[KEPT + 1];
    start_with_budget(0);
    const rt_type *type = type_in(match, RTK_TYPE(Mark));
    for (size_t changed = KEPT / 2 - 1; changed <= KEPT / 2; changed++) {
        for (size_t i = 0; i < KEPT; i++) {
            rt_check_read_only(check, type, &values[i], 1);
        }
        values[changed].id++;
        rt_check_read_only(check, type, &values[KEPT], 1);
        say("%d", take_reports());
        rt_check_after_call(check, &CODE);
        say("%d", take_reports());
    }
    expect_said("0 1 1 0");
}

// ---- Memory

// Watches a page that no world has.
static rt_page *retire(uint32_t column) {
    rt_page *page = fill_and_watch(column, 0, 1);
    rt_erase_row(check->live, column, 0);
    return page;
}

static size_t watched_after_tick(size_t page_bytes) {
    rt_check_after_tick(check);
    return check->watched_bytes / page_bytes;
}

Test(write_check, unused_pages_are_checked_and_released_beyond_64_or_a_quarter_of_a_mebibyte) {
    start_with_budget(0);
    retire(mark)->rows[0]++;
    for (size_t pages = 2; pages <= 200; pages++) {
        retire(mark);
        cr_assert_eq(watched_after_tick(sizeof(Mark)), pages < 64 ? pages : 64);
        cr_assert_eq(take_reports(), pages == 65);
    }
    start_with_budget(0);
    for (size_t pages = 1; pages <= 8; pages++) {
        retire(huge);
        cr_expect_eq(watched_after_tick(sizeof(Huge)), pages < 4 ? pages : 4);
    }
}

Test(write_check, pages_in_use_stay_watched_and_two_are_looked_at_for_each_new_one) {
    start_with_budget(0);
    for (uint32_t page = 1; page <= 100; page++) {
        fill_and_watch(mark, page, 1);
    }
    cr_expect_eq(watched_after_tick(sizeof(Mark)), 100);
    for (uint32_t page = 2; page <= 100; page++) {
        rt_erase_row(check->live, mark, page * RT_PAGE_ROWS);
    }
    cr_expect_eq(watched_after_tick(sizeof(Mark)), 100);
    retire(mark);
    cr_expect_eq(watched_after_tick(sizeof(Mark)), 100, "the first is still in use");
    retire(mark);
    cr_expect_eq(watched_after_tick(sizeof(Mark)), 99);
}
