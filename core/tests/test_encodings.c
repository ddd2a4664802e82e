// Fields that choose their encoding: variable-length integers and quantized floats.
#include "rig/bare_world.h"
#include "world/quantize.h"

#include <math.h>

TestSuite(encodings, .fini = close_rig);

typedef struct {
    int8_t small;
    int64_t wide;
    uint32_t count;
    rtk_vec2 lean;
    float level;
} Packed, Post;
#define PACKED_FIELDS                                                                              \
    RTK_FIELD(small, .flags = RTK_VARINT), RTK_FIELD(wide, .flags = RTK_VARINT),                   \
        RTK_FIELD(count, .flags = RTK_VARINT), RTK_FIELD(lean, .min = -1, .max = 1, .bits = 8),    \
        RTK_FIELD(level, .min = 0, .max = 3, .bits = 2)
RTK_COMPONENT(Packed, PACKED_FIELDS);
RTK_COMMAND(Post, PACKED_FIELDS);

static rtk_entity thing;
static Packed wanted;

static void see_level(rtk_tick *tick) {
    say("%g", (double)rtk_read(tick, Packed)->level);
}

static void declare(rtk_game *game) {
    rtk_add_type(game, RTK_TYPE(Post));
    RTK_SYSTEM(game, run_hooks, RTK_WRITE(Packed, RTK_BY_HANDLE));
    RTK_SYSTEM(game, see_level, RTK_READ(Packed));
}

static void spawn(rtk_tick *tick) {
    thing = rtk_spawn(tick, RTK_VALUE(Packed, .level = 1.4f));
}

static void overwrite(rtk_tick *tick) {
    *rtk_edit(tick, thing, Packed) = wanted;
}

Test(encodings, public_summary_floats_are_quantized_as_they_are_stored) {
    rtk_match *match = start_match(declare);
    in_tick(match, spawn);
    step(match);
    wanted.level = 1.6f;
    in_tick(match, overwrite);
    wanted.level = 99;
    in_tick(match, overwrite);
    expect_said("1 2 3");
    cr_expect_eq(get(world_of(match), thing, Packed)->lean.x, 0);
}

Test(encodings, a_replica_holds_the_very_values_of_the_server) {
    rtk_match *match = start_match(declare);
    rtk_match *replica = create_replica(match);
    in_tick(match, spawn);
    rtk_random random = rtk_random_seeded(1);
    for (int i = 0; i < 200; i++) {
        uint64_t bits =
            i < 2 ? (uint64_t)INT64_MAX + (uint64_t)i : rtk_random_bits(&random) >> i % 64;
        wanted = (Packed){(int8_t)bits,
                          (int64_t)(i % 3 ? bits : 0 - bits),
                          (uint32_t)bits,
                          {rtk_random_between(&random, -2, 2), 0.5f},
                          0};
        in_tick(match, overwrite);
        load_into(replica, save(world_of(match)));
        const Packed *ours = get(world_of(match), thing, Packed);
        const Packed *theirs = get(world_of(replica), thing, Packed);
        cr_assert(theirs->small == wanted.small && theirs->wide == wanted.wide &&
                  theirs->count == wanted.count);
        cr_assert(theirs->lean.x == ours->lean.x && theirs->lean.y == ours->lean.y);
        cr_assert_leq(rtk_abs(ours->lean.x - rtk_clamp(wanted.lean.x, -1, 1)), 1.001f / 254);
        take_said();
    }
}

Test(encodings, small_values_take_a_byte_each) {
    uint8_t encoded[RTK_MAX_COMMAND_BYTES];
    size_t size;
    char problem[RTK_PROBLEM_BYTES];
    cr_assert_eq(rtk_encode_command(build_game(declare), RTK_VALUE(Post, -3, -60, 100, {0, 1}, 2),
                                    encoded, &size, problem),
                 RTK_OK);
    cr_expect_eq(size, 1 + 6);
}

Test(encodings, public_summary_steps_span_the_range_and_include_a_zero_in_its_middle) {
    static const struct {
        double min, max;
        uint32_t bits;
        float value;
        uint32_t step;
        float rounded;
    } cases[] = {{0, 3, 2, 1.49f, 1, 1},   {0, 3, 2, 1.5f, 2, 2},     {0, 3, 2, 99, 3, 3},
                 {0, 3, 2, -99, 0, 0},     {1, 4, 2, NAN, 0, 1},      {-1, 2, 2, 1, 2, 1},
                 {-1, 1, 2, 0.1f, 1, 0},   {-1, 1, 8, 1, 254, 1},     {-1, 1, 1, 0.1f, 1, 1},
                 {-1, 1, 1, -0.1f, 0, -1}, {0, 1, 24, 1, 0xffffff, 1}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        rtk_field field = {.min = cases[i].min, .max = cases[i].max, .bits = cases[i].bits};
        cr_expect_eq(rt_quantize(&field, cases[i].value), cases[i].step, "case %zu", i);
        cr_expect_eq(rt_dequantize(&field, cases[i].step), cases[i].rounded, "case %zu", i);
        cr_expect_eq(rt_dequantize(&field, UINT32_MAX), (float)field.max, "case %zu", i);
    }
}

typedef struct {
    float exact, rounded;
    RTK_MAP(uint32_t, float, 2) levels;
} Gauges;
RTK_STRUCT(Gauges, RTK_FIELD(exact), RTK_FIELD(rounded, .initial = 1.75, .max = 1, .bits = 1),
           RTK_MAP_FIELD(levels, .max = 3, .bits = 2));
ONE_FIELD(Panel, Gauges gauges, RTK_FIELD(gauges, .type = RTK_TYPE(Gauges)));

Test(encodings, public_summary_rounding_reaches_defaults_and_nested_values_but_no_count_or_key) {
    const rt_type *type = analysed(RTK_TYPE(Panel));
    cr_expect_eq(((const Panel *)type->info.defaults)->gauges.rounded, 1);
    Panel panel = {{0.75f, 0.75f, {1, {5, 6}, {1.25f, 1.25f}}}};
    rt_round_value(type, &panel);
    cr_expect_arr_eq(&panel, (&(Panel){{0.75f, 1, {1, {5, 6}, {1, 1.25f}}}}), sizeof panel);
}
