// When a block of owner state is written, what it holds, and how a damaged one is rejected.
#include "rig/replicas.h"
#include "world/codec.h"

#include <stdio.h>

TestSuite(owner_blocks, .fini = close_rig);

typedef struct {
    int32_t health, goal;
} Vitals;
RTK_COMPONENT(Vitals, RTK_FIELD(health, .group = "body"), RTK_FIELD(goal, .group = "mission"));
RTK_TAG(Badge);

static const rtk_player ONE = {1};
static rtk_match *server;
static Follower *follower;
static rtk_entity drone;

static void declare(rtk_game *game) {
    declare_blank_match(game);
    rtk_set_audience(game, RTK_TYPE(Vitals), RTK_AUDIENCE_CONTROLLER);
    rtk_set_audience(game, RTK_TYPE(Badge), RTK_AUDIENCE_CONTROLLER);
}

static void say_block(void *context, const rtk_note *note) {
    (void)context;
    say("%u:%s[%s]%u", note->player.number, rtk_same_entity(note->entity, drone) ? "drone" : "none",
        note->text, (unsigned)note->number);
}

static void spawn_drone(rtk_tick *tick) {
    drone = rtk_spawn(tick, RTK_VALUE(Vitals, 1, 2));
}

static void give_drone(rtk_tick *tick) {
    rtk_give_control(tick, ONE, drone);
}

#define expect_block(function, expected)                                                           \
    do {                                                                                           \
        follow(follower, serve_tick(server, NULL, function));                                      \
        cr_expect_eq(follower->has_block, sizeof(expected) > 1);                                   \
        cr_expect_eq(follower->update.size > 0, follower->has_block);                              \
        expect_said(expected);                                                                     \
    } while (0)

static void start(declare_fn *with) {
    server = start_match(with);
    follower = add_follower(server, 1);
    observe_match(follower->replica, say_block, RTK_NOTE_BIT(RTK_NOTE_SELF));
    expect_block(spawn_drone, "1:none[]0");
}

static void start_in_control(void) {
    start(declare);
    expect_block(give_drone, "");
    expect_block(NULL, "1:drone[Badge body mission]0");
}

static void wound(rtk_tick *tick) {
    rtk_add(tick, drone, RTK_VALUE(Vitals, 0, 2));
}

static void add_badge(rtk_tick *tick) {
    rtk_add(tick, drone, RTK_DEFAULT(Badge));
}

static void remove_vitals(rtk_tick *tick) {
    rtk_remove(tick, drone, Vitals);
}

static void promote(rtk_tick *tick) {
    rtk_set_roles(tick, ONE, 1);
}

Test(owner_blocks, self_block_follows_values_components_and_the_last_command) {
    start_in_control();
    expect_block(wound, "1:drone[body]0");
    expect_block(wound, "");
    expect_block(add_badge, "1:drone[Badge]0");
    expect_block(remove_vitals, "1:drone[body mission]0");
    follower->request.last_command = 65535;
    expect_block(NULL, "1:drone[]65535");
    expect_block(NULL, "");
}

Test(owner_blocks, self_skips_union_never_delays_control_roles_or_a_change_of_player) {
    start(declare);
    follower->request.lagging = true;
    follower->request.player.number = 2;
    expect_block(NULL, "2:none[]0");
    follower->request.player = ONE;
    expect_block(give_drone, "1:none[]0");
    expect_block(NULL, "1:drone[Badge body mission]0");
    follower->request.last_command = 1;
    expect_block(wound, "");
    expect_block(promote, "1:drone[body]1");
    expect_block(give_drone, "");
    expect_block(NULL, "1:drone[Badge body mission]1");
}

static void give_and_destroy(rtk_tick *tick) {
    give_drone(tick);
    rtk_destroy(tick, drone);
}

Test(owner_blocks, self_none_once_whatever_commands_and_void_grants_follow) {
    start(declare);
    follower->request.last_command = 1;
    expect_block(give_and_destroy, "");
    expect_block(NULL, "");
}

Test(owner_blocks, an_update_that_does_not_fit_leaves_the_message_as_it_was) {
    start(declare);
    send_whole_world(follower);
    uint8_t bytes[8];
    rt_buffer message = rt_fixed(bytes, sizeof bytes);
    rt_put_uint(&message, 0, 3);
    follower->request.before = follower->request.after;
    cr_expect_not(rt_write_restricted(follower->viewer, &follower->request, &message));
    cr_expect_eq(message.size, 3);
}

Test(owner_blocks, a_damaged_block_is_rejected_and_never_noted) {
    start_in_control();
    rtk_entity gone = drone;
    gone.generation++;
    const struct {
        rtk_entity entity;
        uint64_t groups;
        size_t missing_bytes;
        uint32_t roles_after;
        const char *said;
    } cases[] = {
        {drone, 1, 0, 9, "1:drone[Badge]7"},
        {drone, 1, 1, 9, ""}, // it ends within the groups
        {drone, 1, 2, 0, ""}, // it ends before them
        {drone, 1 | 8, 0, 0, ""},
        {gone, 1, 0, 0, ""},
        {NO_ENTITY, 1, 0, 0, ""},
    };
    const rtk_world *before = world_of(follower->replica);
    for (size_t i = 0; i < COUNT(cases); i++) {
        uint8_t bytes[64];
        rt_buffer update = rt_fixed(bytes, sizeof bytes);
        rt_put_uint(&update, true, 1);
        rt_encode(server->game->builtins.self, &(rtk_self){cases[i].entity, 9, ONE}, 1, &update);
        rt_put_uint(&update, 7, 2);
        rt_put_varint(&update, cases[i].groups);
        rt_put_uint(&update, true, 1);

        rtk_match_restore(follower->replica, before);
        rtk_record record = next_record(follower->replica);
        record.restricted = (rtk_bytes){bytes, update.size - cases[i].missing_bytes};
        cr_expect_eq(rtk_match_step(follower->replica, &record),
                     *cases[i].said ? RTK_OK : RTK_BAD_DATA, "case %zu", i);
        expect_said(cases[i].said);
        cr_expect_eq(get(live_world(follower->replica), NO_ENTITY, rtk_self)->roles,
                     cases[i].roles_after, "case %zu", i);
    }
}

static const rtk_field *a_group_for_each_byte(const rtk_type *type) {
    static rtk_field fields[RTK_MAX_GROUPS + 1];
    static char names[RTK_MAX_GROUPS][12];
    for (uint32_t i = 0; i < type->size; i++) {
        snprintf(names[i], sizeof names[i], "%c%c", 'a' + (int)i / 8, 'a' + (int)i % 8);
        fields[i] = (rtk_field){sizeof(rtk_field),
                                names[i],
                                i,
                                1,
                                RTK_FORM_SINGLE,
                                1,
                                .values = {RTK_KIND_UINT, 0, 1},
                                .initial = i,
                                .group = names[i]};
    }
    return fields;
}

static const rtk_type WIDE = {sizeof WIDE,    "Wide", RTK_ROLE_COMPONENT,
                              RTK_MAX_GROUPS, 1,      .fields = a_group_for_each_byte};

static void declare_wide(rtk_game *game) {
    declare_blank_match(game);
    rtk_set_audience(game, &WIDE, RTK_AUDIENCE_CONTROLLER);
}

static void give_wide(rtk_tick *tick) {
    drone = rtk_spawn(tick, (rtk_value){&WIDE, NULL});
    give_drone(tick);
}

Test(owner_blocks, self_block_can_hold_the_most_groups_that_a_game_may_have) {
    server = start_match(declare_wide);
    follower = add_follower(server, 1);
    follow(follower, serve_tick(server, NULL, give_wide));
    follow(follower, serve_tick(server, NULL, NULL));
    const uint8_t *held = rtk_world_get(live_world(follower->replica), drone, &WIDE);
    cr_assert_not_null(held);
    cr_expect_arr_eq(held, type_in(server, &WIDE)->info.defaults, RTK_MAX_GROUPS);
}
