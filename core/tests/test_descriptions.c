// The fields that an adapter's `describe` gives, and the differences between two descriptions.
#include "rig/rig.h"

#include "match/adapter.h"

#include <stdio.h>
#include <stdlib.h>

TestSuite(descriptions, .fini = close_rig);

// A script has words such as ships{2 and } to enter and leave, x=1 for an integer, y~0.5 for a
// real, and ram:abc for bytes. An empty name is passed as NULL.
static void follow_script(void *script, rtk_visitor *visitor) {
    char word[400];
    int length;
    for (const char *at = script; sscanf(at, "%399s%n", word, &length) == 1; at += length) {
        char *sign = word + strcspn(word, "{}=~:"), kind = *sign, *value = sign + 1;
        const char *name = sign == word ? NULL : word;
        *sign = '\0';
        switch (kind) {
        case '{': rtk_visit_enter(visitor, name, *value ? (int)strtol(value, NULL, 10) : -1); break;
        case '}': rtk_visit_leave(visitor); break;
        case '=': rtk_visit_int(visitor, name, strtoll(value, NULL, 10)); break;
        case '~': rtk_visit_float(visitor, name, strtod(value, NULL)); break;
        default: rtk_visit_bytes(visitor, name, value, strlen(value)); break;
        }
    }
}

static rt_described described(const char *script, const char *saved) {
    uint8_t *storage = malloc(2048);
    on_close(free, storage);
    rt_buffer out = rt_fixed(storage, 2048);
    rt_record_description(&(rtk_adapter){.describe = follow_script}, (void *)script, &out);
    cr_assert_not(out.failed);
    return (rt_described){{storage, out.size}, {(const uint8_t *)saved, strlen(saved)}};
}

static const char *format(rtk_scalar value, char text[40]) {
    rtk_scalar_format(value, text, 40);
    return text;
}

// With a context, it stops after as many fields as that says.
static bool say_field(void *context, const rtk_difference *field) {
    char left[40], right[40];
    say("%s=%s/%s", field->field, format(field->left, left), format(field->right, right));
    return !context || --*(int *)context > 0;
}

static char last_path[300];
static rtk_difference last;

static bool keep_field(void *context, const rtk_difference *field) {
    (void)context;
    snprintf(last_path, sizeof last_path, "%s", field->field);
    last = *field;
    return true;
}

static const char *last_path_in(const char *script) {
    rt_each_described_field(described(script, ""), keep_field, NULL);
    return last_path;
}

Test(descriptions, name_each_field_by_its_path) {
    const char *const cases[][2] = {
        {"x=-3 y~0.5", "x=-3/absent y=0.5/absent"},
        {"ships{0 x=1 } ships{12 gun{ heat=2 } y=3 } z=4",
         "ships[0].x=1/absent ships[12].gun.heat=2/absent ships[12].y=3/absent z=4/absent"},
        {"grid{1 {2 =5 } }", "grid[1][2]=5/absent"},
        {"a{-7 b=1 } } } c{ d=2", "a.b=1/absent c.d=2/absent"},
        {"cpu{ ram:ab none: rom:c pc=1 } end:",
         "cpu.ram[0]=97/absent cpu.ram[1]=98/absent cpu.rom[0]=99/absent cpu.pc=1/absent"},
        {"big=4611686018427387905 x=1", "big=4611686018427387905/absent x=1/absent"},
        {"", "bytes[0]=83/absent bytes[1]=84/absent"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        rt_each_described_field(described(cases[i][0], "ST"), say_field, NULL);
        expect_said(cases[i][1]);
    }
    rt_each_described_field(described("a=1 b=2 c=3", ""), say_field, &(int){2});
    expect_said("a=1/absent b=2/absent");
}

static void repeat(char *text, const char *piece, int times) {
    for (text += strlen(text); times > 0; times--, text += strlen(piece)) {
        memcpy(text, piece, strlen(piece) + 1);
    }
}

Test(descriptions, cut_a_path_at_64_levels_or_255_bytes) {
    const int cases[][3] = {{63, 0, 63}, {64, 0, 64}, {65, 0, 64}, {70, 6, 64}, {70, 7, 63}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        char script[400] = "", expected[200] = "";
        repeat(script, "a{ ", cases[i][0]);
        repeat(script, "} ", cases[i][1]);
        repeat(script, "x=1", 1);
        repeat(expected, "a.", cases[i][2]);
        repeat(expected, "x", 1);
        cr_expect_str_eq(last_path_in(script), expected);
    }
    const char *const endings[] = {"=1", "{5 x=1", ":b"};
    for (size_t i = 0; i < COUNT(endings); i++) {
        char script[400] = "";
        repeat(script, "n", 300);
        repeat(script, endings[i], 1);
        cr_expect(strspn(last_path_in(script), "n") == 255 && last_path[255] == '\0');
    }
}

Test(descriptions, give_reals_as_floats_if_both_sides_fit_one) {
    const struct {
        const char *left, *right;
        rtk_kind kind;
        uint64_t bits;
    } cases[] = {
        {"x~0.5", "x~2", RTK_KIND_FLOAT, 0x3f000000},
        {"x~0.5", "x~0.1", RTK_KIND_DOUBLE, 0x3fe0000000000000},
        {"x~0.1", "x~0.5", RTK_KIND_DOUBLE, 0x3fb999999999999a},
        {"x~0x1.fffffep127", "x~-0x1.fffffep127", RTK_KIND_FLOAT, 0x7f7fffff},
        {"x~0x1p128", "x~0", RTK_KIND_DOUBLE, 0x47f0000000000000},
        {"x~-0x1p128", "x~0", RTK_KIND_DOUBLE, 0xc7f0000000000000},
        {"x~-inf", "x~nan", RTK_KIND_FLOAT, 0xff800000},
        {"x~-0", "x~0", RTK_KIND_FLOAT, 0x80000000},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        cr_assert(rt_diff_described(described(cases[i].left, ""), described(cases[i].right, ""),
                                    keep_field, NULL));
        cr_expect(last.left.kind == cases[i].kind && last.right.kind == cases[i].kind, "%zu", i);
        cr_expect_eq(last.left.bits, cases[i].bits, "%s", cases[i].left);
        cr_expect_eq(last.left.real, strtod(cases[i].left + 2, NULL), "%s", cases[i].left);
    }
    last_path_in("x=4607182418800017408");
    cr_expect(last.left.kind == RTK_KIND_INT && last.left.real == 0);
}

Test(descriptions, are_the_same_bytes_for_any_nan_and_any_negative_index) {
    const uint8_t expected[] = {4,   'a', 255, 255, 255, 255, 255, 255, 255,  255, 7,
                                'x', 0,   0,   0,   0,   0,   0,   248, 0x7f, 1};
    const char *const scripts[] = {"a{-1 x~nan }", "a{-9 x~-nan(0x55) }"};
    for (size_t i = 0; i < COUNT(scripts); i++) {
        cr_expect(same_bytes(described(scripts[i], "").description,
                             (rtk_bytes){expected, sizeof expected}));
    }
}

Test(descriptions, differ_field_by_field_until_one_side_lacks_a_field) {
    const char *const cases[][3] = {
        {"a=1 m:xy", "a=1 m:xy", ""},
        {"a=1 b=2 c=3", "a=4 b=2 c=5", "a=1/4 c=3/5"},
        {"a=0", "a~0", "a=0/0"},
        {"a=1 b=2 c=3", "a=1", "b=2/absent"},
        {"a=1", "a=1 b=2 c=3", "b=absent/2"},
        {"a=1 a=1", "a=1", "a=1/absent"},
        {"a=1", "a=1 a=1", "a=absent/1"},
        {"a=1 b=2 c=3 d=4", "a=1 c=3 d=5", "b=2/absent"},
        {"a=1 d=4 e=5", "a=1 b=2 c=3 d=4 e=6", "b=absent/2"},
        {"m:aaaaaaa z=1", "m:aaabaac z=2", "m[3]=97/98 m[6]=97/99 z=1/2"},
        {"m:aaaa z=1", "m:aaaa z=2", "z=1/2"},
        {"m:aaaa z=1", "m:aaa z=1", "m[3]=97/absent"},
        {"m:aaa z=1", "m:aaaa z=1", "m[3]=absent/97"},
        {"m:aa", "n:aa", "m[0]=97/absent"},
        {"a=1", "", "bytes[1]=84/85 bytes[3]=absent/33"},
        {"", "a=1", "bytes[1]=84/85 bytes[3]=absent/33"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        rt_described left = described(cases[i][0], "STS"), right = described(cases[i][1], "SUS!");
        cr_expect_eq(rt_diff_described(left, right, NULL, NULL), *cases[i][2] != '\0');
        cr_expect_eq(rt_diff_described(left, right, say_field, NULL), *cases[i][2] != '\0');
        expect_said(cases[i][2]);
    }
    cr_expect(rt_diff_described(described("a=1 b=1", ""), described("a=2 b=2", ""), say_field,
                                &(int){1}));
    expect_said("a=1/2");
}
