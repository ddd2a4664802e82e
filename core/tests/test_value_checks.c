// What an input or a command may hold, and how a problem is described.
#include "rig/bare_world.h"
#include "world/utf8.h"
#include "world/walk.h"

#include <math.h>

TestSuite(value_checks, .fini = close_rig);

typedef struct {
    int8_t step;
    uint64_t large;
    float share;
    double precise;
    rtk_vec3 free;
    uint8_t tool;
    rtk_player ally;
    char word[4];
    RTK_LIST(uint8_t, 2) tools;
    RTK_SET(int16_t, 3) seats;
    RTK_MAP(Label, int8_t, 2) votes;
    RTK_MAP(uint8_t, uint8_t, 2) ranks;
    RTK_GRID(int8_t, 6) grid;
} Form;
RTK_COMMAND(Form, RTK_FIELD(step, .min = -2, .max = 3), RTK_FIELD(large, .max = 1e19),
            RTK_FIELD(share, .min = -0.1, .max = 0.1), RTK_FIELD(precise, .min = -0.1, .max = 0.1),
            RTK_FIELD(free), RTK_FIELD(tool, .names = " bow,axe\n\tpick "), RTK_FIELD(ally),
            RTK_FIELD(word), RTK_LIST_FIELD(tools, .names = "bow axe"), RTK_SET_FIELD(seats),
            RTK_MAP_FIELD(votes), RTK_MAP_FIELD(ranks, .min = 0, .max = 1),
            RTK_GRID_FIELD(grid, .min = -1, .max = 1));

Test(value_checks, commands_once_each_limit_is_allowed_and_the_first_value_past_one_is_named) {
    static const struct {
        Form form;
        const char *problem;
    } cases[] = {
        {{.step = -2, .share = -0.1f, .precise = -0.1, .free = {-3e38f, 0, 3e38f}}, ""},
        {{.step = 3, .large = UINT64_C(1) << 63, .share = 0.1f, .precise = 0.1}, ""},
        {{.tool = 2, .ally = {4}, .word = "a\u00E9", .tools = {2, {1, 0}}}, ""},
        {{.seats = {3, {-1, 0, 256}}, .votes = {2, {"a", "b"}, {2, 1}}}, ""},
        {{.tools = {1, {0, 9}}, .ranks = {2, {8, 9}, {1, 1}}, .grid = {2, 3, {0}}}, ""},
        {{.step = -3}, "Form.step is -3, outside its range of -2 to 3"},
        {{.step = 4, .tool = 9}, "Form.step is 4, outside its range of -2 to 3"},
        {{.large = UINT64_MAX}, "Form.large is 1.84467e+19, outside its range of 0 to 1e+19"},
        {{.share = 0.10000001f}, "Form.share is 0.1, outside its range of -0.1 to 0.1"},
        {{.precise = 0.1000000001}, "Form.precise is 0.1, outside its range of -0.1 to 0.1"},
        {{.precise = -0.1000000001}, "Form.precise is -0.1, outside its range of -0.1 to 0.1"},
        {{.precise = NAN}, "Form.precise is not finite"},
        {{.free = {0, INFINITY, NAN}}, "Form.free.y is not finite"},
        {{.tool = 3}, "Form.tool is 3, which is none of:  bow,axe\n\tpick "},
        {{.ally = {5}}, "Form.ally is player 5, but the game has fewer"},
        {{.word = {'a', 'b', 'c', 'd'}}, "Form.word is longer than its 3 bytes"},
        {{.word = "a\xC3"}, "Form.word is not valid UTF-8"},
        {{.tools = {2, {2, 3}}}, "Form.tools[0] is 2, which is none of: bow axe"},
        {{.tools = {3, {0}}}, "Form.tools holds more than its 2 items"},
        {{.seats = {3, {1, 2, 2}}}, "Form.seats has keys that are repeated or out of order"},
        {{.seats = {3, {2, 1, 3}}}, "Form.seats has keys that are repeated or out of order"},
        {{.votes = {2, {"b", "a"}, {1, 2}}},
         "Form.votes has keys that are repeated or out of order"},
        {{.votes = {1, {"\xFF"}, {0}}}, "Form.votes.keys[0] is not valid UTF-8"},
        {{.ranks = {2, {8, 9}, {1, 2}}}, "Form.ranks.values[1] is 2, outside its range of 0 to 1"},
        {{.grid = {1, 2, {0, 2}}}, "Form.grid[1] is 2, outside its range of -1 to 1"},
        {{.grid = {2, 4, {0}}}, "Form.grid holds more than its 6 items"},
        {{.grid = {6, 1, {0}}}, ""},
        {{.grid = {1 << 16, 1 << 16, {0}}}, "Form.grid holds more than its 6 items"},
    };
    const rt_type *type = analysed(RTK_TYPE(Form));
    for (size_t i = 0; i < COUNT(cases); i++) {
        char problem[RTK_PROBLEM_BYTES] = "stale";
        cr_expect_eq(rt_check_value(type, &cases[i].form, 4, problem), !cases[i].problem[0]);
        cr_expect_str_eq(problem, cases[i].problem, "case %zu: \"%s\"", i, problem);
    }
}

static void put_utf8(uint32_t point, size_t size, char *text) {
    for (size_t i = size - 1; i > 0; i--, point >>= 6) {
        text[i] = (char)(0x80 | (point & 0x3F));
    }
    text[0] = (char)(size == 1 ? point : 0xFF00u >> size | point);
}

Test(value_checks, utf8_is_the_shortest_form_of_a_code_point_that_is_no_surrogate) {
    static const uint32_t edges[] = {1, 0x80, 0x800, 0xD800, 0xE000, 0x10000, 0x110000, 0x1FFFFF};
    for (size_t i = 0; i < 2 * COUNT(edges); i++) {
        uint32_t point = edges[i / 2] - (uint32_t)(i % 2);
        size_t shortest = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
        bool exists = point < 0xD800 || (point >= 0xE000 && point < 0x110000);
        for (size_t size = shortest; size <= 4; size++) {
            char text[] = "aaaaaa";
            put_utf8(point, size, text + 1);
            cr_expect_eq(rt_valid_utf8(text, 6), exists && size == shortest, "%x", point);
            for (size_t cut = 1; exists && size == shortest && cut <= size; cut++) {
                cr_expect_eq(rt_valid_utf8(text, 1 + cut), cut == size, "%x", point);
                cr_expect_eq(rt_utf8_prefix(text, 1 + cut), cut == size ? 1 + cut : 1);
                cr_expect_eq(rt_utf8_prefix(text + 1, cut), cut == size ? cut : 0);
            }
        }
    }
    cr_expect_not(rt_valid_utf8("\x82\x80", 2) || rt_valid_utf8("\xE2\x82(", 3));

    // Bytes that start no character can't be the start of one that was cut.
    const char *strays = "\xF0\x80\x80\xC1\xF5";
    cr_expect(rt_utf8_prefix(strays, 4) == 4 && rt_utf8_prefix(strays, 5) == 5);
    cr_expect(rt_utf8_prefix(strays + 1, 2) == 2 && rt_utf8_prefix(strays + 1, 0) == 0);
}
