// The replayer's chunks: what is written is read back, and no bytes can break the readers.
#include "matrix/replayer/format.h"

#include <criterion/criterion.h>
#include <retick/retick.h>

enum {
    ROUNDS = 2000,
    MOST_BYTES = 64
};

static void scramble(rtk_random *random, uint8_t *bytes, uint32_t changes) {
    for (uint32_t i = 0; i < changes; i++) {
        bytes[rtk_random_below(random, MOST_BYTES)] = (uint8_t)rtk_random_below(random, 8);
    }
}

Test(matrix_format, deltas_rebuild_each_save_as_it_grows_and_shrinks) {
    rt_memory memory = {0};
    rt_buffer written = rt_growing(&memory), read = written, delta = written;
    rtk_random random = rtk_random_seeded(1);
    uint8_t save[MOST_BYTES] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        scramble(&random, save, rtk_random_below(&random, 12));
        rtk_bytes next = {save, rtk_random_below(&random, MOST_BYTES + 1)};
        delta.size = 0;
        replayer_put_delta(&delta, &written, next);
        cr_assert(replayer_apply_delta(&read, replayer_bytes_of(&delta)));
        cr_assert_eq(read.size, next.size);
        cr_assert(next.size == 0 || memcmp(read.data, save, next.size) == 0);
        delta.size = 0;
        replayer_put_delta(&delta, &written, next);
        cr_assert_eq(delta.size, 0);
    }
    rt_buffer_free(&written);
    rt_buffer_free(&read);
    rt_buffer_free(&delta);
}

Test(matrix_format, a_delta_that_reaches_past_its_save_is_refused) {
    rt_memory memory = {0};
    rt_buffer save = rt_growing(&memory);
    cr_assert(replayer_apply_delta(&save, (rtk_bytes){(const uint8_t[]){4, 2, 2, 7, 7}, 5}));
    cr_assert_not(replayer_apply_delta(&save, (rtk_bytes){(const uint8_t[]){4, 3, 2, 7, 7}, 5}));
    cr_assert_not(replayer_apply_delta(&save, (rtk_bytes){(const uint8_t[]){4, 9, 1, 7}, 4}));
    cr_assert_not(replayer_apply_delta(&save, (rtk_bytes){(const uint8_t[]){4, 0, 2, 7}, 4}));
    rt_buffer_free(&save);
}

static bool ignores(const char *entry, const char *field) {
    replayer_terms terms = {.ignored = {(const uint8_t *)entry, strlen(entry) + 1}};
    return replayer_ignores(&terms, field);
}

Test(matrix_format, an_ignored_name_covers_what_lies_within_it_and_no_more) {
    static const char *const covering[] = {"ships",     "ships[2]",   "ships.x",
                                           "ships[].x", "ships[*].x", " ships[2] .x "};
    static const char *const others[] = {"ship", "ships[1]", "ships[22]", "ships.y", "ships.x.y"};
    for (size_t i = 0; i < RTK_COUNT_(covering); i++) {
        cr_assert(ignores(covering[i], "ships[2].x"), "%s", covering[i]);
    }
    for (size_t i = 0; i < RTK_COUNT_(others); i++) {
        cr_assert_not(ignores(others[i], "ships[2].x"), "%s", others[i]);
    }
}
