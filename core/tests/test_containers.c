// Text, lists, sets, maps and grids as plain values, outside any world.
#include "rig/rig.h"
#include "world/keys.h"

#include <string.h>

typedef char Word[4];

Test(text, is_cut_between_characters_and_zero_after_its_end) {
    char text[6] = "xxxxx";
    cr_expect(rtk_text_set(text, "%d", 42));
    cr_expect_arr_eq(text, "42\0\0\0", 6);
    cr_expect(rtk_text_set(text, "ab\u20AC"));
    cr_expect_not(rtk_text_set(text, "abc\u20AC"));
    cr_expect_arr_eq(text, "abc\0\0", 6);
    cr_expect_not(rtk_text_set(text, "ab\U0001F600"));
    cr_expect_str_eq(text, "ab");
    cr_expect_not(rtk_text_set(text, "a\U0001F600b"));
    cr_expect_str_eq(text, "a\U0001F600");
}

Test(text, can_be_appended_to_itself) {
    char text[16] = "ab";
    cr_expect(rtk_text_set(text, "<%s%s>", text, text));
    cr_expect_str_eq(text, "<abab>");
}

Test(text, of_any_size_is_filled_to_its_last_byte_and_no_further) {
    static char text[5001];
    const size_t sizes[] = {1, 2, 4096, 4097, 5000};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        size_t size = sizes[i];
        memset(text, 'x', sizeof text);
        cr_expect(rtk_text_format(text, size, "%*s", (int)size - 1, ""));
        cr_expect_not(rtk_text_format(text, size, "%*s", (int)size, ""));
        cr_expect(strspn(text, " ") == size - 1 && !text[size - 1] && text[size] == 'x');
    }
    cr_expect(rtk_text_format(text, 4096, "ab") && rtk_text_format(text, 4096, "<%s>", text));
    cr_expect_not(rtk_text_format(text, 0, "x"));
    cr_expect_str_eq(text, "<ab>");
    cr_expect(rtk_text_format(text, 4, "%s", "") && !text[0]);
    cr_expect_not(rtk_text_format(text, 4, "a%ls", (wchar_t[]){0xD800, 0}), "no such character");
    cr_expect_arr_eq(text, "\0\0\0", 4);
}

Test(lists, keep_order_and_change_nothing_when_they_refuse) {
    RTK_LIST(int32_t, 3) list = {0};
    cr_expect(rtk_list_push(&list, 1) && rtk_list_insert(&list, 0, 2));
    cr_expect_not(rtk_list_insert(&list, 3, 9));
    cr_expect_arr_eq(&list, ((int32_t[]){2, 2, 1, 0}), sizeof list);
    cr_expect(rtk_list_insert(&list, 1, 3));
    cr_expect_not(rtk_list_push(&list, 9));
    cr_expect_not(rtk_list_remove(&list, 3));
    cr_expect_arr_eq(&list, ((int32_t[]){3, 2, 3, 1}), sizeof list);
    cr_expect(rtk_list_remove(&list, 0));
    cr_expect_arr_eq(&list, ((int32_t[]){2, 3, 1, 0}), sizeof list);
}

Test(lists, insert_nothing_without_both_room_and_an_item) {
    uint32_t count = 1;
    int32_t items[] = {1, 2};
    cr_expect_not(rtk_list_insert_(&count, items, 2, sizeof *items, 0, false));
    cr_expect_not(rtk_list_insert_(&count, items, 1, sizeof *items, 0, true));
    cr_expect(count == 1 && items[0] == 1 && items[1] == 2);
}

Test(lists, move_large_items_whole) {
    typedef struct {
        uint8_t bytes[700];
    } Large;
    Large items[3];
    RTK_LIST(Large, 3) list = {0};
    for (size_t i = 0; i < sizeof items; i++) {
        ((uint8_t *)items)[i] = (uint8_t)(i % 251);
    }
    for (int i = 2; i >= 0; i--) {
        cr_assert(rtk_list_insert(&list, 0, items[i]));
    }
    cr_expect_arr_eq(list.items, items, sizeof items);
}

Test(maps, a_new_key_has_a_zero_value_whatever_its_unused_items_held) {
    RTK_MAP(Word, int32_t, 3) map;
    memset(&map, 'x', sizeof map);
    map.count = 0;
    cr_expect(rtk_map_add(&map, "b") == 0 && rtk_map_add(&map, "a") == 0);
    cr_expect_arr_eq(map.keys, "a\0\0\0b\0\0\0xxxx", sizeof map.keys);
    cr_expect(map.values[0] == 0 && map.values[1] == 0);
}

Test(maps, agree_with_a_table_under_random_changes) {
    enum {
        CAPACITY = 12,
        LOWEST = -10,
        KEYS = 24
    };
    typedef RTK_MAP(int16_t, int16_t, CAPACITY) Map;
    Map map = {0};
    int16_t table[KEYS] = {0};
    rtk_random random = rtk_random_seeded(1);
    for (int16_t round = 1; round < 3000; round++) {
        uint32_t at = rtk_random_below(&random, KEYS);
        int key = (int)at + LOWEST;
        cr_assert_eq(rtk_map_find(&map, key) >= 0, table[at] != 0);
        if (rtk_random_below(&random, 2)) {
            bool room = table[at] || map.count < CAPACITY;
            int32_t index = rtk_map_add(&map, key);
            cr_assert_eq(index >= 0, room);
            if (room) {
                cr_assert_eq(map.values[index], table[at]);
                map.values[index] = table[at] = round;
            }
        } else {
            cr_assert_eq(rtk_map_remove(&map, key), table[at] != 0);
            table[at] = 0;
        }
        Map expected = {0};
        for (int i = 0; i < KEYS; i++) {
            if (table[i]) {
                expected.keys[expected.count] = (int16_t)(i + LOWEST);
                expected.values[expected.count++] = table[i];
            }
        }
        cr_assert_eq(memcmp(&map, &expected, sizeof map), 0, "round %d", round);
    }
}

Test(sets, refuse_keys_that_do_not_fit) {
    RTK_SET(int8_t, 4) small = {0};
    cr_expect(rtk_set_add(&small, 127) && rtk_set_add(&small, -128) && rtk_set_add(&small, 0));
    cr_expect_not(rtk_set_add(&small, 128) || rtk_set_add(&small, -129));
    cr_expect_not(rtk_set_has(&small, 256) || rtk_set_add(&small, UINT64_MAX));
    cr_expect_not(rtk_set_add(&small, "a") || rtk_set_add(&small, (rtk_player){1}));

    RTK_SET(uint64_t, 4) large = {0};
    cr_expect(rtk_set_add(&large, UINT64_MAX) && rtk_set_add(&large, 1));
    cr_expect_not(rtk_set_has(&large, -1));
    cr_expect(large.keys[0] == 1 && large.keys[1] == UINT64_MAX);
}

Test(sets, hold_the_whole_range_of_each_size_of_integer_in_order) {
    for (size_t i = 0; i < 8; i++) {
        size_t size = (size_t)1 << i / 2;
        rtk_kind kind = i % 2 ? RTK_KIND_INT : RTK_KIND_UINT;
        uint64_t highest = UINT64_MAX >> (64 - 8 * size + i % 2);
        int64_t lowest = i % 2 ? -(int64_t)highest - 1 : 0;
        const rtk_key_ rising[] = {rtk_int_key_(lowest), rtk_uint_key_(1), rtk_uint_key_(highest)};
        uint8_t keys[4 * 8] = {0};
        uint32_t count = 0;
        for (size_t at = 3; at-- > 0;) {
            cr_expect_eq(rtk_keys_add_(&count, keys, 3, size, kind, NULL, 0, rising[at]), 0);
        }
        for (int at = 0; at < 9; at++) {
            int order = rt_compare_keys(kind, size, keys + at / 3 * size, keys + at % 3 * size);
            cr_expect_eq(order, (at / 3 > at % 3) - (at / 3 < at % 3));
        }
        cr_expect(highest == UINT64_MAX || !rt_key_fits(rtk_uint_key_(highest + 1), kind, size));
        cr_expect(lowest == INT64_MIN || !rt_key_fits(rtk_int_key_(lowest - 1), kind, size));
        cr_expect(rtk_keys_remove_(&count, keys, 3, size, kind, NULL, 0, rising[1]));
        cr_expect_eq(rtk_keys_find_(count, keys, 3, size, kind, rising[2]), 1);
        cr_expect_eq(keys[3 * size], 0);
    }
}

Test(sets, take_only_keys_of_their_own_kind) {
    const rtk_key_ keys[] = {rtk_int_key_(0),
                             rtk_player_key_((rtk_player){1}),
                             rtk_entity_key_((rtk_entity){0, 1, 0, 0}),
                             rtk_local_entity_key_((rtk_local_entity){0, 1}),
                             rtk_text_key_("a"),
                             rtk_text_key_(NULL)};
    for (size_t i = 0; i < COUNT(keys); i++) {
        for (size_t j = 0; j < COUNT(keys); j++) {
            cr_expect_eq(rt_key_fits(keys[i], keys[j].kind, 8), i == j && i < 5, "%zu, %zu", i, j);
        }
    }
    RTK_SET(Word, 2) words = {1, {""}};
    cr_expect_not(rtk_set_has(&words, 0) || rtk_set_remove(&words, 0));
}

Test(sets, order_text_by_unsigned_bytes) {
    RTK_SET(Word, 5) set = {0};
    cr_expect(rtk_set_add(&set, "\u00E9") && rtk_set_add(&set, "abc") && rtk_set_add(&set, "ab"));
    cr_expect_not(rtk_set_add(&set, "abcd") || rtk_set_has(&set, "abcd"));
    cr_expect(rtk_set_add(&set, "ab") && set.count == 3);
    cr_expect_arr_eq(set.keys, "ab\0\0abc\0\u00E9\0\0\0\0\0", 16);
}

Test(sets, take_only_valid_utf8) {
    typedef char Name[8];
    RTK_SET(Name, 8) set = {0};
    const char *invalid[] = {"\x80",
                             "\xC0\xAF",
                             "\xE0\x9F\xBF",
                             "\xE2\x82",
                             "\xED\xA0\x80",
                             "\xF0\x8F\xBF\xBF",
                             "\xF4\x90\x80\x80",
                             "\xC3(",
                             NULL};
    const char *valid[] = {"\x7F",         "\xC2\x80",         "\xE0\xA0\x80",
                           "\xED\x9F\xBF", "\xF0\x90\x80\x80", "\xF4\x8F\xBF\xBF"};
    for (size_t i = 0; i < COUNT(invalid); i++) {
        cr_expect_not(rtk_set_add(&set, invalid[i]), "invalid %zu", i);
    }
    for (size_t i = 0; i < COUNT(valid); i++) {
        cr_expect(rtk_set_add(&set, valid[i]), "valid %zu", i);
    }
}

Test(sets, order_ids_by_their_members_and_not_their_bytes) {
    const rtk_entity rising[] = {
        {1, 9, 9, 9}, {256, 1, 9, 9}, {256, 2, 1, 9}, {256, 2, 2, 1}, {256, 2, 2, 256}};
    RTK_SET(rtk_entity, 5) entities = {0};
    for (size_t i = 0; i < 5; i++) {
        cr_assert(rtk_set_add(&entities, rising[i * 3 % 5]));
    }
    cr_expect_arr_eq(entities.keys, rising, sizeof rising);

    const rtk_local_entity local[] = {{1, 256}, {2, 1}};
    RTK_SET(rtk_local_entity, 2) locals = {0};
    cr_assert(rtk_set_add(&locals, local[1]) && rtk_set_add(&locals, local[0]));
    cr_expect_arr_eq(locals.keys, local, sizeof local);

    RTK_SET(rtk_player, 2) players = {0};
    cr_assert(rtk_set_add(&players, (rtk_player){7}) && rtk_set_add(&players, (rtk_player){2}));
    cr_expect(players.keys[0].number == 2 && players.keys[1].number == 7);
}

Test(grids, keep_the_cells_that_both_sizes_have) {
    RTK_GRID(int32_t, 30) grid = {0};
    rtk_random random = rtk_random_seeded(2);
    for (int round = 0; round < 500; round++) {
        uint32_t old_width = grid.width;
        uint32_t old_height = grid.height;
        for (uint32_t i = 0; i < old_width * old_height; i++) {
            *rtk_grid_at(&grid, i % old_width, i / old_width) =
                (int32_t)(1 + i % old_width + i / old_width * 10);
        }
        uint32_t width = rtk_random_below(&random, 8);
        uint32_t height = rtk_random_below(&random, 8);
        cr_assert_eq(rtk_grid_resize(&grid, width, height), width * height <= 30);
        cr_assert_eq(grid.width, width * height <= 30 ? width : old_width);
        cr_assert_eq(grid.height, width * height <= 30 ? height : old_height);
        for (uint32_t i = 0; i < 30; i++) {
            uint32_t x = grid.width ? i % grid.width : 99;
            uint32_t y = grid.width ? i / grid.width : 99;
            bool kept = x < old_width && y < old_height && y < grid.height;
            cr_assert_eq(grid.cells[i], kept ? (int32_t)(1 + x + y * 10) : 0);
        }
        cr_assert(!rtk_grid_at(&grid, -1, 0) && !rtk_grid_at(&grid, 0, grid.height));
    }
    cr_expect_not(rtk_grid_resize(&grid, 1u << 16, 1u << 16));
}

Test(capacity, is_never_overrun_by_a_count_past_it) {
    struct {
        RTK_LIST(int32_t, 2) list;
        int32_t after_list;
        RTK_MAP(int32_t, int32_t, 2) map;
        int32_t after_map;
        RTK_GRID(int32_t, 4) grid;
        int32_t after_grid;
    } all = {{99, {1, 2}}, 7, {99, {1, 2}, {3, 4}}, 7, {3, 99, {1, 2, 3, 4}}, 7};
    cr_expect_not(rtk_list_push(&all.list, 5) || rtk_list_remove(&all.list, 2));
    cr_expect(rtk_list_remove(&all.list, 0) && all.list.count == 1);
    cr_expect(rtk_map_find(&all.map, 3) < 0 && rtk_map_add(&all.map, 3) < 0);
    cr_expect(rtk_map_remove(&all.map, 1) && all.map.count == 1);
    cr_expect(rtk_grid_resize(&all.grid, 1, 4));
    cr_expect_arr_eq(all.grid.cells, ((int32_t[]){1, 0, 0, 0}), sizeof all.grid.cells);
    cr_expect(all.after_list == 7 && all.after_map == 7 && all.after_grid == 7);
}

Test(containers, a_shuffle_gives_each_order_as_often_and_leaves_the_rest) {
    rtk_random random = rtk_random_seeded(1);
    int seen[1000] = {0};
    for (int i = 0; i < 6000; i++) {
        RTK_LIST(int32_t, 4) list = {3, {1, 2, 3, 9}};
        rtk_list_shuffle(&list, &random);
        cr_assert_eq(list.items[3], 9);
        seen[list.items[0] * 100 + list.items[1] * 10 + list.items[2]]++;
    }
    static const int orders[] = {123, 132, 213, 231, 312, 321};
    for (size_t i = 0; i < 6; i++) {
        int count = seen[orders[i]];
        cr_expect(count > 910 && count < 1090, "%d came %d times", orders[i], count);
    }
}
