// Exactly what is blended between two given worlds, field by field and row by row.
#include "rig/local_side.h"

#include <math.h>

TestSuite(blend_rules, .fini = close_rig);

typedef struct {
    float x;
} Part;
RTK_STRUCT(Part, RTK_FIELD(x));

// Its own function blends `t`, and leaves `x` alone.
typedef struct {
    float t, x;
} Eased, Custom;
RTK_STRUCT(Eased, RTK_FIELD(t), RTK_FIELD(x, .flags = RTK_POSITION));
RTK_COMPONENT(Custom, RTK_FIELD(t), RTK_FIELD(x));

typedef struct {
    double precise, endless_double;
    rtk_vec4 v4;
    float held;
    rtk_vec3 v3;
    int32_t count;
    float array[2], held_position, endless;
    Part part, held_part;
    Eased eased, held_eased;
    RTK_LIST(float, 2) list;
} Mixed;
RTK_COMPONENT(Mixed, RTK_FIELD(precise), RTK_FIELD(endless_double), RTK_FIELD(v4),
              RTK_FIELD(held, .flags = RTK_NO_BLEND), RTK_FIELD(v3), RTK_FIELD(count),
              RTK_ARRAY_FIELD(array),
              RTK_FIELD(held_position, .flags = RTK_NO_BLEND | RTK_POSITION), RTK_FIELD(endless),
              RTK_FIELD(part, .type = RTK_TYPE(Part)),
              RTK_FIELD(held_part, .type = RTK_TYPE(Part), .flags = RTK_NO_BLEND),
              RTK_FIELD(eased, .type = RTK_TYPE(Eased)),
              RTK_FIELD(held_eased, .type = RTK_TYPE(Eased), .flags = RTK_NO_BLEND),
              RTK_LIST_FIELD(list));

// These hold only floats, but can't be blended as one array of them.
typedef struct {
    float x, y;
} Aim, Spin, Stairs, Place, Wind;
RTK_COMPONENT(Aim, RTK_FIELD(x, .flags = RTK_ROTATION), RTK_FIELD(y));
RTK_COMPONENT(Spin, RTK_FIELD(x, .flags = RTK_ROTATION), RTK_FIELD(y, .flags = RTK_ROTATION));
RTK_COMPONENT(Stairs, RTK_FIELD(x), RTK_FIELD(y, .flags = RTK_NO_BLEND | RTK_POSITION));

RTK_COMPONENT(Place, RTK_FIELD(x, .teleport = 8), RTK_FIELD(y));
RTK_SINGLETON(Wind, RTK_FIELD(x, .teleport = 8), RTK_FIELD(y));

typedef struct {
    rtk_vec2 at;
} Portal;
RTK_COMPONENT(Portal, RTK_FIELD(at, .flags = RTK_NO_BLEND, .teleport = 5));

static unsigned custom_blends;

static void blend_eased(void *out, const void *from, const void *to, float t) {
    (void)from, (void)to;
    ((Eased *)out)->t = t;
    custom_blends++;
}

static Wind wind;

static void blow(rtk_tick *tick) {
    *rtk_write(tick, Wind) = wind;
}

static rtk_entity cast[300]; // more than a page

static void spawn_cast(rtk_tick *tick) {
    for (size_t i = 0; i < COUNT(cast); i++) {
        cast[i] = rtk_spawn(tick, RTK_DEFAULT(Place), RTK_DEFAULT(Custom), RTK_DEFAULT(Portal));
    }
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    rtk_set_blend(game, RTK_TYPE(Eased), blend_eased);
    rtk_set_blend(game, RTK_TYPE(Custom), blend_eased);
    const rtk_type *types[] = {RTK_TYPE(Mixed), RTK_TYPE(Aim),    RTK_TYPE(Stairs),
                               RTK_TYPE(Place), RTK_TYPE(Portal), RTK_TYPE(Custom),
                               RTK_TYPE(Spin)};
    for (size_t i = 0; i < COUNT(types); i++) {
        rtk_add_type(game, types[i]);
    }
    RTK_SYSTEM(game, blow, RTK_WRITE(Wind));
    RTK_ON(game, rtk_started, spawn_cast);
}

static const rtk_world *start(void) {
    const rtk_world *first = start_side(declare);
    side.next.blend = 0.25f;
    return first;
}

static rtk_value given;

static void give(rtk_tick *tick) {
    rtk_add(tick, cast[0], given);
}

static const rtk_world *tick_to(rtk_value value) {
    given = value;
    return predict_tick(give);
}

static bool say_field(void *context, const rtk_difference *difference) {
    (void)context;
    say("%s", difference->field);
    return true;
}

static void expect_blend(rtk_value from, rtk_value to, rtk_value expected) {
    tick_to(from);
    tick_to(to);
    side_frame(NULL);
    rtk_value_diff(side.local->game, to.type, blended_by(&side.local->predicted, cast[0], to.type),
                   expected.data, say_field, NULL);
    expect_said("");
}

static Mixed mixed(float moving, float held, float t) {
    return (Mixed){.precise = moving,
                   .endless_double = INFINITY,
                   .v4 = {moving, moving, moving, moving},
                   .held = held,
                   .v3 = {moving, moving, moving},
                   .count = (int32_t)held,
                   .array = {moving, moving},
                   .held_position = held,
                   .endless = INFINITY,
                   .part = {moving},
                   .held_part = {held},
                   .eased = {t, held},
                   .held_eased = {0, held},
                   .list = {.count = 2, .items = {held, held}}};
}

Test(blend_rules, view_blend_moves_only_the_fields_that_ask_for_it) {
    start();
    Mixed from = mixed(4, 4, 0), to = mixed(8, 8, 0), expected = mixed(5, 8, 0.25f);
    from.precise = 1 + 0x1p-40;
    to.precise = 1 + 0x5p-40;
    expected.precise = 1 + 0x2p-40;
    expect_blend(RTK_COPY(Mixed, &from), RTK_COPY(Mixed, &to), RTK_COPY(Mixed, &expected));
    expect_blend(RTK_VALUE(Stairs, 4, 4), RTK_VALUE(Stairs, 8, 8), RTK_VALUE(Stairs, 5, 8));
    expect_blend(RTK_VALUE(Custom, 0, 4), RTK_VALUE(Custom, 0, 8), RTK_VALUE(Custom, 0.25f, 8));
    expect_blend(RTK_VALUE(Aim, 3, 4), RTK_VALUE(Aim, -3, 8),
                 RTK_VALUE(Aim, 3 + rtk_angle_between(3, -3) / 4, 5));
    expect_blend(RTK_VALUE(Spin, 3, 0), RTK_VALUE(Spin, -3, 0),
                 RTK_VALUE(Spin, 3 + rtk_angle_between(3, -3) / 4, 0));
}

static size_t odd_one;
static tick_fn *oddity;

static void move_all(rtk_tick *tick) {
    for (size_t i = 0; i < COUNT(cast); i++) {
        rtk_add(tick, cast[i], RTK_VALUE(Place, 4, 400));
        rtk_add(tick, cast[i], RTK_VALUE(Custom, 0, 4));
    }
    oddity(tick);
}

static void snap(rtk_tick *tick) {
    rtk_snap(tick, cast[odd_one]);
}

static void go_to_the_limit(rtk_tick *tick) {
    rtk_add(tick, cast[odd_one], RTK_VALUE(Portal, {3, 4}));
}

static void go_past_the_limit(rtk_tick *tick) {
    rtk_add(tick, cast[odd_one], RTK_VALUE(Portal, {3, 4.01f}));
}

static void lose_portal(rtk_tick *tick) {
    rtk_remove(tick, cast[odd_one], Portal);
}

static void gain_aim(rtk_tick *tick) {
    rtk_add(tick, cast[odd_one], RTK_VALUE(Aim, 1, 4));
}

Test(blend_rules, view_blend_skips_all_of_an_entity_that_jumps_and_none_of_its_neighbours) {
    static const struct {
        tick_fn *oddity;
        size_t odd_one;
        bool jumps;
    } cases[] = {
        {snap, 0, true},
        {snap, 4, true},
        {snap, 261, true},
        {go_past_the_limit, 7, true},
        {go_past_the_limit, 299, true},
        {go_to_the_limit, 7, false},
        {lose_portal, 7, false},
        {gain_aim, 7, false},
    };
    const rtk_world *first = start();
    for (size_t i = 0; i < COUNT(cases); i++) {
        odd_one = cases[i].odd_one;
        oddity = cases[i].oddity;
        roll_back_to(first);
        side_frame(NULL);
        predict_tick(move_all);
        side_frame(NULL);
        for (size_t j = 0; j < COUNT(cast); j++) {
            bool jumped = cases[i].jumps && j == odd_one;
            const Place *place = as_viewed(cast[j], Place);
            cr_assert(place->x == (jumped ? 4 : 1) && place->y == (jumped ? 400 : 100) &&
                          as_viewed(cast[j], Custom)->t == (jumped ? 0 : 0.25f),
                      "case %zu, entity %zu", i, j);
        }
    }
}

static void give_aims(rtk_tick *tick) {
    rtk_add(tick, cast[0], RTK_VALUE(Aim, 0, 8));
    rtk_add(tick, cast[1], RTK_VALUE(Aim, 0, 8));
}

static void drop_portal(rtk_tick *tick) {
    rtk_remove(tick, cast[0], Portal);
    rtk_add(tick, cast[0], RTK_VALUE(Place, 4, 0));
}

static void regain_portal(rtk_tick *tick) {
    rtk_add(tick, cast[0], RTK_VALUE(Portal, {-100, 0}));
    rtk_add(tick, cast[0], RTK_VALUE(Place, 8, 0));
}

Test(blend_rules, view_blend_skips_a_component_that_is_new_and_takes_it_for_no_jump) {
    start();
    tick_to(RTK_VALUE(Aim, 0, 4));
    side_frame(NULL);
    cr_expect(as_viewed(cast[0], Aim)->y == 4 && !as_viewed(cast[1], Aim));
    cr_expect_null(as_viewed(cast[299], Aim));
    predict_tick(give_aims);
    side_frame(NULL);
    cr_expect(as_viewed(cast[0], Aim)->y == 5 && as_viewed(cast[1], Aim)->y == 8);

    tick_to(RTK_VALUE(Portal, {100, 0}));
    predict_tick(drop_portal);
    side_frame(NULL);
    cr_expect_eq(as_viewed(cast[0], Place)->x, 1);
    predict_tick(regain_portal);
    side_frame(NULL);
    cr_expect_eq(as_viewed(cast[0], Place)->x, 5);
}

Test(blend_rules, view_blend_keeps_a_singletons_jumps_apart_from_those_of_entities) {
    start();
    cr_assert_eq(cast[0].slot, 0, "a singleton's row has this number too");
    wind.x = 40;
    tick_to(RTK_VALUE(Place, 4, 0));
    side_frame(NULL);
    cr_expect(as_viewed(NO_ENTITY, Wind)->x == 40 && as_viewed(cast[0], Place)->x == 1);
    wind.x = 44;
    tick_to(RTK_VALUE(Place, 40, 0));
    side_frame(NULL);
    cr_expect(as_viewed(NO_ENTITY, Wind)->x == 41 && as_viewed(cast[0], Place)->x == 40);
}

#define is_copied(entity, T) (as_viewed(entity, T) != get(side.next.presented, entity, T))

Test(blend_rules, view_blend_copies_and_blends_only_what_moved) {
    start();
    tick_to(RTK_VALUE(Custom, 0, 4));
    side_frame(NULL);
    cr_expect(is_copied(cast[0], Custom) && is_copied(cast[1], Custom));
    cr_expect_eq(custom_blends, 1);
    cr_expect_not(is_copied(cast[299], Custom), "its page is unchanged");

    side.next.blend = 1;
    side_frame(NULL);
    cr_expect_not(is_copied(cast[0], Custom), "the frame is at the later tick");

    side.next.blend = 0.25f;
    tick_to(RTK_VALUE(Portal, {1, 1}));
    side_frame(NULL);
    cr_expect_not(is_copied(cast[0], Portal), "it has no field that blends");
    tick_to(RTK_VALUE(Aim, 1, 1));
    side_frame(NULL);
    cr_expect_not(is_copied(cast[0], Aim), "its page is new");
}

static void expect_verified_after(uint64_t wait_us, float y) {
    side.now_us += wait_us;
    side_frame(NULL);
    cr_expect_float_eq(as_verified(cast[0], Place)->y, y, 1e-3, "%g, and not %g",
                       as_verified(cast[0], Place)->y, y);
}

Test(blend_rules, verified_interpolation_covers_the_confirmed_ticks_at_the_tick_rate) {
    const rtk_world *first = start();
    expect_verified_after(0, 0);
    tick_to(RTK_VALUE(Place, 0, 1));
    confirm_world(tick_to(RTK_VALUE(Place, 0, 8)));
    expect_verified_after(TICK_US / 2, 2);
    expect_verified_after(TICK_US, 6);
    expect_verified_after(TICK_US, 8);
    confirm_world(tick_to(RTK_VALUE(Place, 0, 12)));
    expect_verified_after(TICK_US / 4, 9);

    // A repair can bring another world for the same tick, and nothing lasts into the next match.
    roll_back_to(side.next.previous);
    receive_world(tick_to(RTK_VALUE(Place, 0, 20)));
    expect_verified_after(0, 20);
    end_match();
    side_frame(NULL);
    receive_world(first);
    expect_verified_after(0, 0);
}
