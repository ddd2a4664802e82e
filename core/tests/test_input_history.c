// The inputs of a whole match, which a joiner replays if the game's saves can't be sent to it.
#include "rig/rig.h"

#include "match/adapter.h"

TestSuite(input_history, .fini = close_rig);

enum {
    MOST_TICKS = 40
};

typedef struct Ticks {
    uint8_t items[MOST_TICKS][3]; // the players, and two bytes of input
    uint32_t count;
} Ticks;

static void collect(void *context, uint64_t players, const uint8_t *inputs) {
    Ticks *ticks = context;
    cr_assert_lt(ticks->count, MOST_TICKS);
    memcpy(ticks->items[ticks->count++], (uint8_t[]){(uint8_t)players, inputs[0], inputs[1]}, 3);
}

static void expect_prefix(const rt_history *history, const Ticks *model, uint32_t elapsed) {
    uint8_t storage[4 * MOST_TICKS];
    rt_buffer out = rt_fixed(storage, sizeof storage);
    rt_history_write(history, elapsed, &out);
    size_t runs = 0;
    for (uint32_t i = 0; i < elapsed; i++) {
        runs += i == 0 || memcmp(model->items[i], model->items[i - 1], 3) != 0;
    }
    cr_assert_eq(out.size, 4 * runs);
    Ticks read = {0};
    cr_assert(rt_history_read(rt_reading(storage, out.size), 2, elapsed, collect, &read));
    cr_assert(read.count == elapsed && memcmp(read.items, model->items, 3 * (size_t)elapsed) == 0);
}

Test(input_history, has_the_latest_run_of_each_tick_and_stores_equal_ticks_once) {
    rt_memory memory = {.allocator = counted_allocator()};
    rt_history history = {rt_growing(&memory), 2};
    Ticks model = {0};
    rtk_random random = rtk_random_seeded(1);
    uint8_t tick[3] = {0};
    for (int round = 0; round < 400; round++) {
        if (model.count == MOST_TICKS || rtk_random_below(&random, 8) == 0) {
            model.count = rtk_random_below(&random, model.count);
        }
        tick[rtk_random_below(&random, 3)] = (uint8_t)rtk_random_below(&random, 2);
        rt_history_add(&history, model.count, tick[0], tick + 1);
        collect(&model, tick[0], tick + 1);
        expect_prefix(&history, &model, model.count);
        expect_prefix(&history, &model, rtk_random_below(&random, model.count));
    }
    rt_buffer_free(&history.runs);
}

Test(input_history, is_rejected_unless_its_runs_are_whole_and_add_up) {
    const struct {
        uint64_t elapsed;
        uint8_t bytes[8], size;
        bool is_valid;
        uint32_t replayed;
    } cases[] = {
        {0, {0}, 0, true, 0},
        {1, {0}, 0, false, 0},
        {5, {2, 1, 7, 7, 3, 1, 8, 8}, 8, true, 5},
        {6, {2, 1, 7, 7, 3, 1, 8, 8}, 8, false, 5},
        {4, {2, 1, 7, 7, 3, 1, 8, 8}, 8, false, 2},
        {5, {2, 1, 7, 7, 3, 1, 8, 8}, 7, false, 2},
        {1, {2, 1, 7, 7, 1, 1, 8, 8}, 8, false, 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        rt_reader in = rt_reading(cases[i].bytes, cases[i].size);
        Ticks read = {0};
        cr_expect_eq(rt_history_read(in, 2, cases[i].elapsed, NULL, NULL), cases[i].is_valid);
        cr_expect_eq(rt_history_read(in, 2, cases[i].elapsed, collect, &read), cases[i].is_valid);
        cr_expect_eq(read.count, cases[i].replayed, "case %zu", i);
    }
}

Test(input_history, has_at_most_2_to_the_26_ticks) {
    for (uint64_t beyond = 0; beyond < 2; beyond++) {
        uint8_t storage[16];
        rt_buffer out = rt_fixed(storage, sizeof storage);
        rt_put_varint(&out, (1 << 26) + beyond);
        rt_put_varint(&out, 1);
        cr_expect_eq(
            rt_history_read(rt_reading(storage, out.size), 0, (1 << 26) + beyond, NULL, NULL),
            !beyond);
    }
}

Test(input_history, stays_empty_if_memory_runs_out) {
    rt_memory memory = {.allocator = counted_allocator()};
    rt_history history = {rt_growing(&memory), 1};
    heap.fail_at = 1;
    rt_history_add(&history, 0, 1, &(uint8_t){7});
    cr_expect(memory.exhausted && history.runs.size == 0);
}
