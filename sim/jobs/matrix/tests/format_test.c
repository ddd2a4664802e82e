// The replayer's chunks: what is written is read back, and no bytes can break the readers.

#include "matrix/chunk_buffers.h"

#include <criterion/criterion.h>
#include <retick/retick.h>
#include <stdlib.h>
#include <string.h>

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
    byte_buffer written = {0}, read = {0}, delta = {0};
    rtk_random random = rtk_random_seeded(1);
    uint8_t save[MOST_BYTES] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        scramble(&random, save, rtk_random_below(&random, 12));
        rtk_bytes next = {save, rtk_random_below(&random, MOST_BYTES + 1)};
        delta.size = 0;
        rtk_replayer_write_delta(buffer_sink(&delta), bytes_of(written), next);
        byte_buffer_set(&written, next);
        cr_assert(buffer_apply_delta(&read, bytes_of(delta)));
        cr_assert_eq(read.size, next.size);
        cr_assert(next.size == 0 || memcmp(read.data, save, next.size) == 0);
        delta.size = 0;
        rtk_replayer_write_delta(buffer_sink(&delta), bytes_of(read), next);
        cr_assert_eq(delta.size, 0);
    }
    free(written.data);
    free(read.data);
    free(delta.data);
}

Test(matrix_format, a_delta_that_reaches_past_its_save_is_refused) {
    byte_buffer save = {0};
    cr_assert(buffer_apply_delta(&save, (rtk_bytes){(const uint8_t[]){4, 2, 2, 7, 7}, 5}));
    cr_assert_not(buffer_apply_delta(&save, (rtk_bytes){(const uint8_t[]){4, 3, 2, 7, 7}, 5}));
    cr_assert_not(buffer_apply_delta(&save, (rtk_bytes){(const uint8_t[]){4, 9, 1, 7}, 4}));
    cr_assert_not(buffer_apply_delta(&save, (rtk_bytes){(const uint8_t[]){4, 0, 2, 7}, 4}));
    free(save.data);
}

// Exported matches and results from devices outlive a version of Retick.
Test(matrix_format, a_checkpoint_and_its_delta_keep_their_encoding) {
    static const uint8_t before[] = {1, 2, 3}, after[] = {1, 9, 3, 0, 0, 0, 0, 0, 5};
    static const uint8_t expected[] = {2, 0xac, 2, 'f', 0, 7, 1, 0, 0, 0, 0,
                                       0, 0,    0, 7,   9, 1, 1, 9, 6, 1, 5};
    byte_buffer delta = {0}, out = {0};
    rtk_replayer_write_delta(buffer_sink(&delta), (rtk_bytes){before, sizeof before},
                             (rtk_bytes){after, sizeof after});
    rtk_replayer_write_checkpoint(
        buffer_sink(&out), &(rtk_replayer_checkpoint){2, 300, "f", 0x107, NULL, bytes_of(delta)});
    cr_assert_eq(out.size, sizeof expected);
    cr_assert_arr_eq(out.data, expected, sizeof expected);

    rtk_replayer_reader reader = {.rest = bytes_of(out)};
    cr_assert_eq(rtk_replayer_read_checkpoint(&reader).tick, 300);
    cr_assert(!reader.failed && reader.rest.size == 0);
    rtk_replayer_read_checkpoint(&reader);
    cr_assert(reader.failed);
    free(delta.data);
    free(out.data);
}

static bool ignores(const char *entry, const char *field) {
    rtk_replayer_config config = {.ignored = {(const uint8_t *)entry, strlen(entry) + 1}};
    return rtk_replayer_ignores(&config, field);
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
