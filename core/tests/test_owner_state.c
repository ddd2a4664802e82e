// Control, and the blocks of controller-only fields that follow it.
#include "rig/network.h"

TestSuite(owner_state, .fini = close_rig);

typedef struct {
    int32_t health, maximum;
    float goal;
} Vitals;
RTK_COMPONENT(Vitals, RTK_FIELD(health, .flags = RTK_VARINT, .group = "body"),
              RTK_FIELD(maximum, .group = "body"), RTK_FIELD(goal, .group = "mission"));

typedef struct {
    uint8_t fill;
} Bar;
RTK_COMPONENT(Bar, RTK_FIELD(fill));

RTK_EMPTY_COMMAND(Heal);

static rtk_entity drone, spare;
static Node *other;

static void heal(rtk_tick *tick) {
    Vitals *vitals = rtk_edit(tick, rtk_controlled_by(tick, tick->sender), Vitals);
    if (vitals) {
        vitals->health++;
    }
}

static void on_control(rtk_frame *frame) {
    say("control%u:%u", frame->player.number, rtk_read(frame, rtk_control)->entity.generation);
}

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "drones", .tick_rate = TICK_RATE);
    rtk_set_audience(game, RTK_TYPE(Vitals), RTK_AUDIENCE_CONTROLLER);
    RTK_SUMMARY(game, .from = RTK_TYPE(Vitals), .value = "health", .maximum = "maximum",
                .to = RTK_TYPE(Bar), .field = "fill");
    RTK_SYSTEM(game, run_server_hooks, RTK_ON_SERVER, RTK_WRITE(Vitals, RTK_BY_HANDLE));
    RTK_ON(game, Heal, heal, RTK_ON_SERVER, RTK_PREDICTED, RTK_WRITE(Vitals, RTK_BY_HANDLE));
}

static void with_listener(rtk_game *game) {
    declare(game);
    RTK_LOCAL_ON(game, rtk_control, on_control);
}

static uint32_t block_tick, given_tick;
static uint64_t block_number;

static void watch_blocks(Node *node, const rtk_note *note) {
    if (note->kind == RTK_NOTE_SELF) {
        say("%u[%s]", info(node)->player.number, note->text);
        block_tick = note->tick;
        block_number = note->number;
    }
}

static void give_drone(rtk_tick *tick) {
    drone = rtk_spawn(tick, RTK_VALUE(Vitals, 100, 200, 1));
    spare = rtk_spawn(tick, RTK_VALUE(Vitals, 1, 2, 3));
    rtk_give_control(tick, (rtk_player){1}, drone);
    given_tick = tick->number;
    cr_expect_eq(rtk_controlled_by(tick, (rtk_player){1}).generation, 0);
}

static void on_server(tick_fn *function) {
    run_on_server_only(function);
    settle();
}

static void start(declare_fn *with, rtk_hosting_desc desc) {
    serve(with, desc);
    client = add_player(with);
    other = add_player(with);
    client->watch = other->watch = watch_blocks;
    on_server(give_drone);
}

#define vitals_on(node, which) get(world_on(node, RTK_WORLD_##which), drone, Vitals)

Test(owner_state, control_next_tick_and_for_several_connections) {
    start(declare, (rtk_hosting_desc){0});
    cr_expect_eq(block_tick, given_tick + 1);
    cr_expect(vitals_on(client, CONFIRMED) && !vitals_on(other, CONFIRMED));
    rtk_machine_give_control(host->machine, (rtk_player){2}, drone);
    settle();
    cr_expect(vitals_on(client, CONFIRMED) && vitals_on(other, CONFIRMED));
}

static void move_goal(rtk_tick *tick) {
    rtk_edit(tick, drone, Vitals)->goal += 1;
    rtk_edit(tick, spare, Vitals)->health += 1;
}

static void wound(rtk_tick *tick) {
    rtk_edit(tick, drone, Vitals)->health -= 50;
}

Test(owner_state, self_block_has_the_changed_groups_and_goes_to_the_controller_alone) {
    start(declare, (rtk_hosting_desc){0});
    take_said();
    on_server(move_goal);
    expect_said("1[mission]");
    rtk_machine_send(client->machine, RTK_DEFAULT(Heal));
    settle();
    expect_said("1[body]");
    cr_expect_eq(block_number, 1);
    cr_expect(vitals_on(client, CONFIRMED)->health == 101 &&
              vitals_on(client, CONFIRMED)->goal == 2);
}

Test(owner_state, self_full_after_change_of_control_a_reset_and_a_whole_world) {
    start(declare, (rtk_hosting_desc){0});
    expect_said("1[body mission]");
    rtk_machine_give_control(host->machine, (rtk_player){1}, drone);
    settle();
    expect_said("1[body mission]");
    rtk_machine_fetch_world(client->machine);
    settle();
    expect_said("1[body mission]");
    rtk_machine_give_control(host->machine, (rtk_player){1}, spare);
    settle();
    expect_said("1[body mission]");
    cr_expect_null(vitals_on(client, CONFIRMED));
    cr_expect_eq(get(world_on(client, RTK_WORLD_CONFIRMED), spare, Vitals)->goal, 3);
}

static void destroy_drone(rtk_tick *tick) {
    rtk_destroy(tick, drone);
}

Test(owner_state, self_none_once_for_a_spectator_and_after_the_entity_is_destroyed) {
    start(with_listener, (rtk_hosting_desc){0});
    expect_said("1[body mission] control1:1");
    on_server(destroy_drone);
    settle();
    expect_said("1[] control1:0");
    Node *spectator = launch(with_listener);
    rtk_machine_join(spectator->machine,
                     &(rtk_join_desc){sizeof(rtk_join_desc), .spectator = true});
    run_ticks(100);
    expect_said("control0:0");
}

Test(owner_state, self_skips_union_the_groups_that_changed_while_a_connection_lagged) {
    start(declare, (rtk_hosting_desc){0});
    client->dropping = true;
    on_server(move_goal);
    run_ticks(TICK_RATE);
    for (int i = 0; i < 3; i++) {
        hook_on_server_at(info(host)->confirmed_tick + 2, i == 1 ? wound : move_goal);
        run_ticks(5);
    }
    take_said();
    client->dropping = false;
    run_ticks(TICK_RATE);
    expect_said("1[mission] 1[body mission]");
    cr_expect(vitals_on(client, CONFIRMED)->health == 50 &&
              vitals_on(client, CONFIRMED)->goal == 4);
}

Test(owner_state, reconcile_last_seq_keeps_a_prediction_steady_across_the_numbers_wrap) {
    start(declare, (rtk_hosting_desc){.first_command = 65530});
    for (int32_t sent = 1; sent <= 20; sent++) {
        rtk_machine_send(client->machine, RTK_DEFAULT(Heal));
        run_ticks(2);
        cr_expect_eq(vitals_on(client, PREDICTED)->health, 100 + sent);
        cr_expect_lt(vitals_on(client, CONFIRMED)->health, 100 + sent);
    }
    settle();
    cr_expect_eq(vitals_on(client, PREDICTED)->health, 120);
    cr_expect_eq(block_number, 14);
}

Test(owner_state, public_summary_gives_everyone_health_in_eight_bits) {
    start(declare, (rtk_hosting_desc){0});
    cr_expect_eq(get(world_on(other, RTK_WORLD_CONFIRMED), drone, Bar)->fill, 128);
    on_server(wound);
    cr_expect_eq(get(world_on(other, RTK_WORLD_CONFIRMED), drone, Bar)->fill, 64);
    on_server(wound);
    on_server(wound);
    cr_expect_eq(get(world_on(other, RTK_WORLD_CONFIRMED), drone, Bar)->fill, 0);
}

static void public_with_groups(rtk_game *game) {
    rtk_add_type(game, RTK_TYPE(Vitals));
}

static void static_and_controlled(rtk_game *game) {
    rtk_set_static(game, RTK_TYPE(Vitals));
    rtk_set_audience(game, RTK_TYPE(Vitals), RTK_AUDIENCE_CONTROLLER);
}

static void static_and_written(rtk_game *game) {
    rtk_set_static(game, RTK_TYPE(Bar));
    RTK_SYSTEM(game, heal, RTK_WRITE(Bar));
}

Test(owner_state, owner_field_refusals) {
    expect_refused(public_with_groups, "Vitals.health", "owner-field-refusals", "CONTROLLER");
    expect_refused(static_and_controlled, "Vitals", "owner-field-refusals", "rtk_set_static");
    expect_refused(static_and_written, "heal", "Bar", "RTK_READ");
}
