// References that local code keeps to match entities.
#include "rig/network.h"

TestSuite(refs, .fini = close_rig);

static rtk_entity subject, usurper;
static rtk_ref ref;

static void spawn_subject(rtk_tick *tick) {
    subject = rtk_spawn(tick, MARK(1), HEALTH(10));
}

static void take_ref(rtk_frame *frame) {
    ref = rtk_ref_to(frame, subject);
}

static void follow_ref(rtk_frame *frame) {
    bool alive = rtk_ref_alive(frame, ref);
    cr_expect(rtk_same_entity(rtk_ref_entity(frame, ref), alive ? subject : NO_ENTITY));
    say(alive ? "alive" : "dead");
}

#define expect_ref(node, state)                                                                    \
    do {                                                                                           \
        in_frame(node, follow_ref);                                                                \
        expect_said(state);                                                                        \
    } while (0)

static void start_with_ref(void) {
    play_together(declare_blank_game);
    predict(spawn_subject);
    settle();
    in_frame(client, take_ref);
    expect_ref(client, "alive");
}

static void remove_mark(rtk_tick *tick) {
    rtk_remove(tick, subject, Mark);
}

static void remove_health(rtk_tick *tick) {
    rtk_remove(tick, subject, Health);
}

static void add_health(rtk_tick *tick) {
    rtk_add(tick, subject, HEALTH(5));
}

Test(refs, local_refs_stay_valid_while_the_entity_has_any_component) {
    start_with_ref();
    predict(remove_mark);
    settle();
    expect_ref(client, "alive");

    client->framed = false;
    predict(remove_health);
    predict(add_health);
    settle();
    expect_ref(client, "alive");

    predict(remove_health);
    settle();
    expect_ref(client, "dead");
    predict(add_health);
    settle();
    expect_ref(client, "dead");
    in_frame(client, take_ref);
    expect_ref(client, "alive");
}

Test(refs, local_refs_stay_valid_through_a_reconnect) {
    start_with_ref();
    host->dropping = client->dropping = true;
    run_ticks(12 * TICK_RATE);
    expect_ref(client, "alive");
    host->dropping = client->dropping = false;
    run_ticks(4 * TICK_RATE);
    cr_assert(info(client)->state == RTK_PLAYING && info(client)->reconnects == 1);
    expect_ref(client, "alive");
}

static void cheat(rtk_tick *tick) {
    static int32_t unsaved;
    rtk_write(tick, Score)->points = ++unsaved;
}

Test(refs, local_refs_stay_valid_through_a_repair) {
    start_with_ref();
    host->may_desync = client->may_desync = true;
    uint64_t worlds = info(client)->worlds_received;
    predict(cheat);
    run_ticks(2 * TICK_RATE);
    cr_assert(info(client)->desyncs > 0 && info(client)->worlds_received > worlds);
    expect_ref(client, "alive");
}

static bool host_objects(rtk_tick *tick) {
    return rtk_input(tick, (rtk_player){1}, Controls)->move != 0;
}

// The client doesn't receive the host's input, and so mispredicts whatever depends on it.
static void mispredict(tick_fn *function) {
    client->holding = true;
    rtk_machine_set_input(host->machine, &(Controls){.move = 1});
    predict(function);
}

static void destroy_unless_host_objects(rtk_tick *tick) {
    if (!host_objects(tick)) {
        rtk_destroy(tick, subject);
    }
}

Test(refs, local_refs_outlast_a_destroy_that_is_undone) {
    start_with_ref();
    mispredict(destroy_unless_host_objects);
    cr_assert_not(has(world_on(client, RTK_WORLD_PRESENTED), subject, Mark));
    client->holding = false;
    settle();
    expect_ref(client, "alive");
}

Test(refs, local_refs_stay_dead_when_their_entity_returns) {
    play_together(declare_blank_game);
    mispredict(spawn_subject);
    in_frame(client, take_ref);
    predict(destroy_unless_host_objects);
    client->holding = false;
    settle();
    cr_assert(has(world_on(client, RTK_WORLD_PRESENTED), subject, Mark));
    expect_ref(client, "dead");
    rtk_ref dead = ref;
    in_frame(client, take_ref);
    expect_ref(client, "alive");
    ref = dead;
    expect_ref(client, "dead");
}

static void spawn_either(rtk_tick *tick) {
    if (host_objects(tick)) {
        usurper = rtk_spawn(tick, MARK(2), HEALTH(10));
    } else {
        spawn_subject(tick);
    }
}

Test(refs, local_refs_never_turn_into_the_handles_other_holder) {
    play_together(declare_blank_game);
    mispredict(spawn_either);
    in_frame(client, take_ref);
    expect_ref(client, "alive");
    client->holding = false;
    settle();
    cr_assert(usurper.slot == subject.slot && usurper.generation == subject.generation);
    expect_ref(client, "dead");
}

static void declare_with_subject(rtk_game *game) {
    declare_blank_game(game);
    RTK_ON(game, rtk_started, spawn_subject);
}

Test(refs, local_refs_never_turn_into_an_entity_of_another_match) {
    Node *node = play_alone(declare_with_subject);
    in_frame(node, take_ref);
    rtk_entity in_first_match = subject;
    node->framed = false;
    rtk_machine_host(node->machine, NULL);
    settle();
    cr_assert(rtk_same_entity(subject, in_first_match));
    expect_ref(node, "dead");
    ref = (rtk_ref){0};
    expect_ref(node, "dead");
}

static void compare_refs(rtk_frame *frame) {
    rtk_ref again = rtk_ref_to(frame, subject);
    cr_expect(rtk_ref_alive(frame, again) && again.serial == ref.serial);
    rtk_entity stranger = subject;
    stranger.born++;
    rtk_ref none = rtk_ref_to(frame, stranger);
    cr_expect(none.serial == 0 && rtk_same_entity(none.entity, NO_ENTITY));
}

Test(refs, local_refs_to_one_entity_are_equal_and_one_to_an_unseen_entity_is_none) {
    Node *node = play_alone(declare_with_subject);
    in_frame(node, take_ref);
    in_frame(node, compare_refs);
    expect_ref(node, "alive");
}
