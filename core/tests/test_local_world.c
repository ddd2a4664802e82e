// Local singletons and entities, their changes and events, and scenes.
#include "rig/network.h"

TestSuite(local, .fini = close_rig);

static rtk_local_entity first, second;

static void on_spawned(rtk_frame *frame) {
    say("spawned%d", rtk_read(frame, Mark)->id);
}

static void on_destroyed(rtk_frame *frame) {
    say("destroyed%d", rtk_read(frame, Mark)->id);
}

static void on_ping(rtk_frame *frame) {
    int32_t value = rtk_read(frame, Ping)->value;
    const Health *health = rtk_local_get(frame, frame->local_entity, Health);
    say("ping%d:%d", value, health ? health->points : -1);
    if (value == 9) {
        rtk_local_destroy(frame, frame->local_entity);
    }
}

static void show_red(rtk_frame *frame) {
    say("saw%d", rtk_read(frame, Mark)->id);
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    RTK_LOCAL_ON(game, rtk_spawned, on_spawned, RTK_READ(Mark, RTK_LOCAL));
    RTK_LOCAL_ON(game, rtk_destroyed, on_destroyed, RTK_READ(Mark, RTK_LOCAL));
    RTK_LOCAL_ON(game, Ping, on_ping, RTK_WITH(Mark, RTK_LOCAL));
    RTK_VIEW(game, show_red, RTK_READ(Mark, RTK_LOCAL), RTK_WITH(Red, RTK_LOCAL));
}

static void turn_up_volume(rtk_frame *frame) {
    say("volume%d", rtk_write(frame, Settings)->volume++);
}

Test(local, local_world_singletons_last_through_matches) {
    Node *node = launch(declare);
    in_frame(node, turn_up_volume);
    for (int i = 0; i < 2; i++) {
        rtk_machine_host(node->machine, NULL);
        settle();
        in_frame(node, turn_up_volume);
    }
    rtk_machine_leave(node->machine);
    settle();
    in_frame(node, turn_up_volume);
    expect_said("volume5 volume6 volume7 volume8");
    cr_expect_eq(get(world_on(node, RTK_WORLD_LOCAL), NO_ENTITY, Settings)->volume, 9);
}

static void spawn_first(rtk_frame *frame) {
    first = rtk_local_spawn(frame, MARK(1), RTK_DEFAULT(Health));
}

static void spawn_in_match(rtk_tick *tick) {
    rtk_spawn(tick, MARK(50), HEALTH(1), RTK_DEFAULT(Red));
}

static void read_first(rtk_frame *frame) {
    say("health%d", rtk_local_get(frame, first, Health)->points--);
}

Test(local, local_world_entities_share_definitions_with_the_match_and_nothing_else) {
    play_together(declare);
    in_frame(client, spawn_first);
    run_on_server_only(spawn_in_match);
    settle();
    in_frame(client, read_first);
    const rtk_world *match = world_on(client, RTK_WORLD_PREDICTED);
    cr_expect(count_with(match, NULL) == 1 && has(match, marked(match, 50), Red));
    cr_expect_eq(count_with(world_on(client, RTK_WORLD_LOCAL), NULL), 1);
    cr_expect_eq(count_with(world_on(host, RTK_WORLD_LOCAL), NULL), 0);

    rtk_machine_leave(client->machine);
    settle();
    in_frame(client, read_first);
    expect_said("spawned1 health100 health99");
}

static void ping(rtk_frame *frame, rtk_local_entity target, int32_t value) {
    rtk_local_emit(frame, target, RTK_VALUE(Ping, value));
}

static void change_everything(rtk_frame *frame) {
    second = rtk_local_spawn(frame, MARK(2), RTK_DEFAULT(Red));
    ping(frame, first, 1);
    rtk_local_remove(frame, first, Health);
    ping(frame, first, 2);
    rtk_local_add(frame, second, HEALTH(20));
    ping(frame, second, 3);
    rtk_local_add(frame, first, RTK_DEFAULT(Red));
    cr_expect_not(rtk_local_alive(frame, second));
    cr_expect_not_null(rtk_local_get(frame, first, Health));
    say("made");
}

static void destroy_both(rtk_frame *frame) {
    rtk_local_destroy(frame, first);
    ping(frame, first, 4);
    ping(frame, second, 9);
    cr_expect(rtk_local_alive(frame, first));
}

Test(local, local_deferred_changes_apply_in_order_at_the_frames_end) {
    Node *node = launch(declare);
    in_frame(node, spawn_first);
    in_frame(node, change_everything);
    expect_said("spawned1 made spawned2 ping1:100 ping2:-1 ping3:20");
    in_frame(node, destroy_both);
    expect_said("saw1 saw2 destroyed1 ping9:20 destroyed2");
    cr_expect_eq(count_with(world_on(node, RTK_WORLD_LOCAL), NULL), 0);
}

static void destroy_first(rtk_frame *frame) {
    rtk_local_destroy(frame, first);
}

static void use_second(rtk_frame *frame) {
    cr_expect_not(rtk_local_alive(frame, second) || rtk_local_get(frame, second, Mark));
    cr_expect_eq(rtk_local_add(frame, second, HEALTH(1)), RTK_NOT_FOUND);
    cr_expect_eq(rtk_local_remove(frame, second, Health), RTK_NOT_FOUND);
    cr_expect_eq(rtk_local_emit(frame, second, RTK_DEFAULT(Ping)), RTK_NOT_FOUND);
    cr_expect_eq(rtk_local_destroy(frame, second), RTK_NOT_FOUND);
}

Test(local, a_destroyed_local_entity_never_resolves_again) {
    Node *node = launch(declare);
    in_frame(node, spawn_first);
    in_frame(node, destroy_first);
    second = first;
    in_frame(node, spawn_first);
    cr_assert_eq(first.slot, second.slot);
    in_frame(node, use_second);
    expect_said("spawned1 destroyed1 spawned1");
    reset_network();
    expect_said("destroyed1");
}

static void load_menu(rtk_frame *frame) {
    cr_expect(frame->number == 0 && frame->dt == 0 && frame->state == RTK_IDLE);
    first = rtk_local_spawn(frame, MARK(1));
    second = rtk_local_spawn_in(frame, &first, MARK(2), RTK_DEFAULT(Red));
    rtk_local_spawn_in(frame, &second, MARK(3));
    rtk_local_spawn(frame, MARK(4));
}

static void declare_menu(rtk_game *game) {
    declare(game);
    RTK_LOCAL_ON(game, rtk_launched, load_menu);
}

Test(local, local_scenes_run_with_no_match_and_take_their_entities_with_them) {
    Node *node = launch(declare_menu);
    run_frame(node);
    expect_said("spawned1 spawned2 spawned3 spawned4 saw2");
    in_frame(node, destroy_first);
    expect_words(take_said(), WORDS("destroyed1", "destroyed2", "destroyed3"));
    cr_expect_eq(count_with(world_on(node, RTK_WORLD_LOCAL), NULL), 1);
}

typedef struct {
    rtk_random random;
} Dice, Luck;
RTK_COMPONENT(Dice, RTK_FIELD(random));
RTK_LOCAL_SINGLETON(Luck, RTK_FIELD(random));

static void spawn_dice(rtk_frame *frame) {
    first = rtk_local_spawn(frame, RTK_DEFAULT(Dice));
}

static void declare_dice(rtk_game *game) {
    declare_blank_game(game);
    rtk_add_local_type(game, RTK_TYPE(Dice));
    rtk_add_type(game, RTK_TYPE(Luck));
    RTK_LOCAL_ON(game, rtk_launched, spawn_dice);
}

static uint64_t rolls[2];

static void roll(rtk_frame *frame) {
    rolls[0] = rtk_random_bits(&rtk_local_get(frame, first, Dice)->random);
    rolls[1] = rtk_random_bits(&rtk_write(frame, Luck)->random);
}

Test(local, local_world_generators_are_seeded_differently_on_each_machine) {
    in_frame(launch(declare_dice), roll);
    const uint64_t earlier[] = {rolls[0], rolls[1]};
    in_frame(launch(declare_dice), roll);
    cr_expect(rolls[0] != earlier[0] && rolls[1] != earlier[1]);
}

static void spawn_unmarked(rtk_frame *frame) {
    spawn_first(frame);
    ping(frame, rtk_local_spawn(frame, HEALTH(1)), 1);
    rtk_local_announce(frame, RTK_VALUE(Ping, 2));
}

static void get_singleton(rtk_frame *frame) {
    cr_expect_null(rtk_local_get(frame, first, Settings));
}

Test(local, local_world_handlers_and_reads_need_the_entity_to_have_the_component) {
    Node *node = launch(declare);
    in_frame(node, spawn_unmarked);
    expect_said("spawned1");
    cr_expect_eq(try_in_frame(node, get_singleton), RTK_MISUSE);
    expect_words(rtk_machine_error(node->machine), WORDS("Settings", "takes a component"));
}

static void destroy_self(rtk_frame *frame) {
    say("sweep%d", rtk_read(frame, Mark)->id);
    rtk_local_destroy(frame, frame->local_entity);
}

static void declare_sweep(rtk_game *game) {
    declare_menu(game);
    RTK_VIEW(game, destroy_self, RTK_READ(Mark, RTK_LOCAL), RTK_WITH(Red, RTK_LOCAL),
             RTK_IN_PIPELINE("sweep"));
}

Test(local, local_deferred_changes_of_a_pipeline_apply_as_it_ends_whatever_the_last_frame_did) {
    Node *node = launch(declare_sweep);
    cr_expect_eq(try_in_frame(node, get_singleton), RTK_MISUSE);
    expect_said("spawned1 spawned2 spawned3 spawned4 saw2");
    cr_expect_eq(rtk_machine_run_pipeline(node->machine, "sweep"), RTK_OK);
    expect_said("sweep2 destroyed2 destroyed3");
}

static void start(rtk_frame *frame) {
    cr_expect_eq(rtk_host_match(frame, NULL), RTK_OK);
    cr_expect_eq(frame->state, RTK_IDLE);
}

static void join_default(rtk_frame *frame) {
    cr_expect_eq(rtk_join_match(frame, NULL), RTK_OK);
}

static void leave(rtk_frame *frame) {
    cr_expect_eq(rtk_leave_match(frame), RTK_OK);
}

static void say_state(rtk_frame *frame) {
    say("%s:%u:%d", rtk_state_name(frame->state), frame->player.number,
        frame->ending == RTK_ENDED_LEFT);
}

static void act_and_settle(Node *node, frame_fn *action) {
    in_frame(node, action);
    run_ticks(100);
    in_frame(node, say_state);
}

Test(local, local_scenes_start_join_and_leave_matches) {
    Node *one = launch(declare_blank_game);
    Node *other = launch(declare_blank_game);
    act_and_settle(one, start);
    act_and_settle(other, join_default);
    cr_expect_eq(rtk_world_players(world_on(one, RTK_WORLD_SERVER)), 3);
    act_and_settle(other, leave);
    cr_expect_eq(rtk_world_players(world_on(one, RTK_WORLD_SERVER)), 1);
    act_and_settle(other, start);
    expect_said("playing:1:0 playing:2:0 idle:0:1 playing:1:0");
}
