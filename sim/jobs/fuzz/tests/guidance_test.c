// What the search counts as progress, and where it spends its effort.
#include "fuzz/comparisons.h"
#include "fuzz/favoured.h"

#include <criterion/criterion.h>
#include <string.h>

static int superseded_count;

static void count_superseded(uint8_t *counter) {
    (void)counter;
    superseded_count++;
}

static bool counts(uint32_t slot, uint64_t value) {
    static uint8_t counters[DISTANCE_COUNTERS];
    memset(counters, 0, sizeof counters);
    comparisons_begin_run();
    comparisons_record(slot, 0x1234, 10, value, true);
    comparisons_end_run(counters, count_superseded);
    return memchr(counters, 1, sizeof counters);
}

Test(comparisons, count_only_on_the_server_and_when_as_near_as_ever) {
    cr_assert(counts(0, 5) && counts(0, 15) && !counts(0, 4) && !counts(0, (uint64_t)-3));
    cr_assert(!counts(1, 10) && superseded_count == 0);
    cr_assert(counts(0, 9) && superseded_count == 1 && !counts(0, 5));
}

Test(comparisons, suggest_what_a_field_was_compared_with) {
    field_desc field = {.key = 7, .kind = FIELD_INTEGER, .size = 2, .span = UINT16_MAX};
    const input_grammar grammar = {.input = {.size = 2, .fields = {&field, 1, 1}}};
    static move_list played = {.count = 1, .moves = {{MOVE_INPUT, .value_count = 1}}};
    for (uint64_t value = 100; value < 200; value++) {
        played.moves[0].values[0] = (field_value){7, value};
        comparisons_begin_run();
        comparisons_record(0, 1, value, 4711, false);
        for (uint64_t location = 2; location < 50; location++) {
            comparisons_record(0, location, location, value + 1000, true);
        }
        comparisons_learn(&grammar, &played);
    }
    rtk_random random = rtk_random_seeded(1);
    int hits = 0;
    for (uint64_t i = 0, number; i < 100; i++) {
        hits += comparisons_suggest_number(&field, &random, &number) && number == 4711;
    }
    cr_assert_gt(hits, 80);
}

Test(favoured_corpus, samples_the_cheapest_entry_for_the_rarest_counter_most) {
    static favoured_corpus all; // static, so that it doesn't count as a leak
    all = favoured_create(20);
    uint8_t counters[20] = {[3] = 1};
    for (int i = 0; i < 1000; i++) {
        favoured_offer(&all, counters, (const uint8_t *)"c", 1, 10);
    }
    counters[17] = 1;
    favoured_offer(&all, counters, (const uint8_t *)"x", 1, 30);
    favoured_offer(&all, counters, (const uint8_t *)"r", 1, 20);
    favoured_offer(&all, counters, (const uint8_t *)"y", 1, 40);
    rtk_random random = rtk_random_seeded(1);
    int rare = 0;
    for (int i = 0; i < 50; i++) {
        rare += favoured_sample(&all, &random)->bytes[0] == 'r';
    }
    cr_assert_gt(rare, 45);
    favoured_drop(&all, 17);
    cr_assert_eq(favoured_sample(&all, &random)->bytes[0], 'c');
}
