// Hidden entities, private events, and roles that widen audiences.
#include "rig/network.h"

#include "match/ecs.h"
#include "world/secrets.h"
#include "world/walk.h"

#include <string.h>

TestSuite(fog, .fini = close_rig);

typedef struct {
    float at;
} Spot, Eye;
RTK_COMPONENT(Spot, RTK_FIELD(at, .flags = RTK_POSITION));
RTK_COMPONENT(Eye, RTK_FIELD(at, .flags = RTK_POSITION));

typedef struct {
    rtk_entity target;
    RTK_MAP(rtk_entity, int32_t, 8) grudges;
    RTK_DYN_MAP(rtk_entity, rtk_entity) rivals;
    RTK_DYN_LIST(rtk_entity) queue;
} Aim, Helm, Board;
#define AIM_FIELDS                                                                                 \
    RTK_FIELD(target), RTK_MAP_FIELD(grudges), RTK_DYN_MAP_FIELD(rivals), RTK_DYN_LIST_FIELD(queue)
RTK_COMPONENT(Aim, AIM_FIELDS);
RTK_COMPONENT(Helm, AIM_FIELDS);
RTK_SINGLETON(Board, AIM_FIELDS);

typedef struct {
    int32_t gold;
} Purse, Vault, Burning, Healing;
RTK_COMPONENT(Burning, RTK_FIELD(gold));
RTK_COMPONENT(Healing, RTK_FIELD(gold));
RTK_COMPONENT(Purse, RTK_FIELD(gold));
RTK_COMPONENT(Vault, RTK_FIELD(gold));

typedef struct {
    rtk_entity target;
} Attack, Point, Shot;
RTK_COMMAND(Attack, RTK_FIELD(target));
RTK_COMMAND(Point, RTK_FIELD(target));
RTK_EVENT(Shot, RTK_FIELD(target));
RTK_EMPTY_COMMAND(Knock);

enum {
    FAR = 500,
    TEAM = 1,
    REFEREE = 2,
    CLERK = 4,
};

static Node *one, *two;
static rtk_entity tower, spies[2];
static uint32_t unseen;

RTK_QUERY(marks, RTK_READ(Mark));

static int32_t mark_of(rtk_frame *frame) {
    return rtk_read(frame, Mark)->id;
}

static void shown(rtk_frame *frame) {
    say("%u:shown%d", frame->player.number, mark_of(frame));
}

static void hidden(rtk_frame *frame) {
    say("%u:hidden%d", frame->player.number, mark_of(frame));
}

static void spawned(rtk_frame *frame) {
    say("%u:spawned%d", frame->player.number, mark_of(frame));
}

static void destroyed(rtk_frame *frame) {
    say("%u:destroyed%d", frame->player.number, mark_of(frame));
}

static void hit(rtk_frame *frame) {
    say("%u:hit%d%s", frame->player.number, rtk_read(frame, Hit)->amount,
        frame->entity.generation ? "" : "-");
}

static void attack(rtk_tick *tick) {
    const Mark *mark = rtk_get(tick, rtk_read(tick, Attack)->target, Mark);
    say("attack%d", mark ? mark->id : 0);
}

static void knock(rtk_tick *tick) {
    rtk_announce_to(tick, rtk_to_player(tick->sender), RTK_VALUE(Hit, 1));
    rtk_announce_to(tick, rtk_to_player((rtk_player){2}), RTK_VALUE(Hit, 2));
}

// If shared code saw a hidden entity, the machines would disagree on the score.
static void count_marks(rtk_tick *tick) {
    Score *score = rtk_write(tick, Score);
    score->points = rtk_alive(tick, spies[0]) + rtk_has(tick, spies[0], Mark) +
                    (rtk_snap(tick, spies[0]) == RTK_OK);
    for (rtk_rows rows = rtk_each(tick, &marks); rtk_next(&rows);) {
        score->points += (int32_t)rows.count;
    }
}

static void count_spawns(rtk_tick *tick) {
    rtk_write(tick, Score)->points += 100;
}

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "fog", .max_players = 3, .tick_rate = TICK_RATE);
    RTK_AUDIENCE(game, Spot, .audience = RTK_AUDIENCE_NEAR, .cell_size = 10,
                 .viewer = RTK_TYPE(Eye), .shared_by = TEAM, .hides_entity = true);
    rtk_set_audience(game, RTK_TYPE(Purse), RTK_AUDIENCE_OWNER);
    rtk_set_audience(game, RTK_TYPE(Helm), RTK_AUDIENCE_CONTROLLER);
    RTK_AUDIENCE(game, Vault, .audience = RTK_AUDIENCE_SERVER, .open_to = CLERK);
    rtk_open_all_to(game, REFEREE);
    rtk_publish_event(game, RTK_TYPE(Hit));
    rtk_publish_event(game, RTK_TYPE(Shot));
    rtk_add_type(game, RTK_TYPE(Aim));
    rtk_add_type(game, RTK_TYPE(Point));
    RTK_SYSTEM(game, run_hooks);
    RTK_SYSTEM(game, count_marks, RTK_USES(marks), RTK_WRITE(Score));
    RTK_ON(game, rtk_spawned, count_spawns, RTK_WRITE(Score));
    RTK_SYSTEM(game, run_server_hooks, RTK_ON_SERVER, RTK_WRITE(Spot, RTK_BY_HANDLE),
               RTK_WRITE(Board));
    RTK_ON(game, Attack, attack, RTK_ON_SERVER);
    RTK_ON(game, Knock, knock, RTK_ON_SERVER, RTK_PREDICTED);
    RTK_LOCAL_ON(game, rtk_shown, shown, RTK_READ(Mark));
    RTK_LOCAL_ON(game, rtk_hidden, hidden, RTK_READ(Mark));
    RTK_LOCAL_ON(game, rtk_spawned, spawned, RTK_READ(Mark));
    RTK_LOCAL_ON(game, rtk_destroyed, destroyed, RTK_READ(Mark));
    RTK_LOCAL_ON(game, Hit, hit);
}

static void on_server(tick_fn *function) {
    run_on_server_only(function);
    settle();
}

static void build_tower(rtk_tick *tick) {
    tower = rtk_spawn(tick, RTK_VALUE(rtk_owner, {1}), RTK_DEFAULT(Eye), RTK_VALUE(Purse, 7));
}

static void spawn_spies(rtk_tick *tick) {
    spies[0] = rtk_spawn_in(tick, &tower, MARK(1), RTK_VALUE(Spot, 5), RTK_DEFAULT(Vault));
    spies[1] = rtk_spawn(tick, MARK(2), RTK_VALUE(Spot, FAR));
}

// Player 1 sees the first spy, and player 2 sees nothing.
static void start_with(declare_fn *game) {
    serve(game, (rtk_hosting_desc){0});
    one = add_player(game);
    two = add_player(game);
    on_server(build_tower);
    on_server(spawn_spies);
    expect_said("1:spawned1 1:shown1");
}

static void start(void) {
    start_with(declare);
}

static const rtk_world *confirmed(Node *node) {
    return world_on(node, RTK_WORLD_CONFIRMED);
}

static void swap_spies(rtk_tick *tick) {
    float first = rtk_get(tick, spies[0], Spot)->at;
    rtk_edit(tick, spies[0], Spot)->at = rtk_get(tick, spies[1], Spot)->at;
    rtk_edit(tick, spies[1], Spot)->at = first;
}

static void destroy_spies(rtk_tick *tick) {
    rtk_destroy(tick, spies[0]);
    rtk_destroy(tick, spies[1]);
}

Test(fog, hidden_entities_come_and_go_only_for_those_who_see_them) {
    start();
    cr_expect_eq(count_with(confirmed(one), NULL), 2);
    cr_expect_eq(count_with(confirmed(two), NULL), 1);
    cr_expect_not(has(confirmed(one), marked(confirmed(one), 1), Vault));
    cr_expect_eq(get(confirmed(one), NO_ENTITY, Score)->points, 0);
    on_server(swap_spies);
    expect_said("1:hidden1 1:shown2");
    on_server(destroy_spies);
    expect_said("1:destroyed2 1:hidden2");
}

static uint8_t saved[8192];
static size_t saved_size;

static void keep_saved(void *context, rtk_bytes bytes) {
    (void)context;
    cr_assert_leq(bytes.size, sizeof saved);
    memcpy(saved, bytes.data, saved_size = bytes.size);
}

static void destroy_tower(rtk_tick *tick) {
    rtk_destroy(tick, tower);
}

Test(fog, hidden_entities_are_saved_and_end_with_a_scene_that_shared_code_destroys) {
    start();
    rtk_machine_save_match(host->machine, keep_saved, NULL);
    rtk_join_desc again = {.token = info(one)->token};
    reset_network();
    serve(declare, (rtk_hosting_desc){
                       .saved = saved, .saved_size = saved_size, .return_timeout_us = 500000});
    join(one = launch(declare), again);
    run_ticks(TICK_RATE);
    take_said();
    predict(destroy_tower);
    settle();
    expect_said("1:destroyed1 1:hidden1");
    cr_expect_eq(count_with(world_on(host, RTK_WORLD_SERVER), NULL), 1);
}

static uint32_t burn(rtk_tick *tick, void *state) {
    (void)state;
    rtk_emit(tick, tick->entities[0], RTK_VALUE(Hit, 9));
    return 0;
}

static void declare_with_tasks(rtk_game *game) {
    declare(game);
    RTK_TASK(game, Burning, burn, RTK_ON_SERVER, RTK_READ(Spot));
    RTK_TASK(game, Healing, burn);
}

static void give_gear(rtk_tick *tick) {
    rtk_entity bag = rtk_spawn_in(tick, &spies[1], MARK(3));
    rtk_spawn_in(tick, &bag, MARK(4), RTK_DEFAULT(Purse));
    rtk_spawn_in(tick, &spies[0], MARK(5), RTK_VALUE(Spot, FAR));
    rtk_spawn_task_in(tick, &spies[0], 2, RTK_DEFAULT(Burning));
}

Test(fog, hidden_entities_hide_the_members_of_their_scenes_and_show_them_with_themselves) {
    start_with(declare_with_tasks);
    on_server(give_gear);
    expect_said("1:hit9");
    cr_expect_eq(count_with(confirmed(two), NULL), 1);
    on_server(swap_spies);
    take_said();
    cr_expect(marked(confirmed(one), 3).generation && marked(confirmed(one), 4).generation);
    cr_expect_eq(count_with(confirmed(one), NULL), 4);
    on_server(swap_spies);
    cr_expect_eq(count_with(confirmed(one), NULL), 2);
}

Test(fog, client_handles_name_an_entity_in_a_command_only_while_it_is_seen) {
    start();
    rtk_entity first = marked(confirmed(one), 1);
    rtk_machine_send(one->machine, RTK_VALUE(Attack, first));
    rtk_machine_send(one->machine, RTK_VALUE(Attack, spies[0]));
    settle();
    rtk_machine_send(two->machine, RTK_VALUE(Attack, first));
    settle();
    expect_said("attack1 attack0 attack0");
    on_server(swap_spies);
    take_said();
    rtk_entity second = marked(confirmed(one), 2);
    cr_expect_eq(second.slot, first.slot);
    rtk_machine_send(one->machine, RTK_VALUE(Attack, first));
    rtk_machine_send(one->machine, RTK_VALUE(Attack, second));
    settle();
    expect_said("attack0 attack2");
    cr_expect_eq(rtk_machine_send(one->machine, RTK_VALUE(Point, second)), RTK_BAD_DATA);
    expect_words(rtk_machine_error(one->machine), WORDS("Point.target", "RTK_ON_SERVER"));
}

Test(fog, client_handles_outlast_a_whole_world_and_a_new_connection) {
    start();
    rtk_entity handle = marked(confirmed(one), 1);
    rtk_machine_fetch_world(one->machine);
    settle();
    expect_said("");
    cr_expect(rtk_same_entity(marked(confirmed(one), 1), handle));

    Node *referee = launch(declare);
    join(referee, (rtk_join_desc){.spectator = true});
    rtk_machine_set_spectator_roles(host->machine, info(referee)->identity, REFEREE);
    settle();
    handle = marked(confirmed(referee), 2);
    join(referee, (rtk_join_desc){.spectator = true, .token = info(referee)->token});
    cr_expect(handle.generation && rtk_same_entity(marked(confirmed(referee), 2), handle));
}

static void take_aim(rtk_tick *tick) {
    Aim aim = {.target = spies[1]};
    for (int i = 0; i < 2; i++) {
        int32_t index = rtk_map_add(&aim.grudges, spies[i]);
        aim.grudges.values[index] = 10 + i;
        *rtk_dyn_map_add(tick, &aim.rivals, spies[i]) = spies[1 - i];
        rtk_dyn_list_push(tick, &aim.queue, spies[i]);
    }
    rtk_entity scout = rtk_spawn(tick, MARK(3), RTK_VALUE(Spot, 1), RTK_COPY(Aim, &aim));
    rtk_add(tick, spies[0], RTK_COPY(Helm, &aim));
    rtk_give_control(tick, (rtk_player){2}, spies[0]);
    rtk_emit(tick, scout, RTK_VALUE(Shot, spies[1]));
}

static void bring_both_near(rtk_tick *tick) {
    rtk_edit(tick, spies[1], Spot)->at = 5;
}

Test(fog, client_handles_in_rows_and_owner_state_follow_what_the_client_sees) {
    start();
    on_server(take_aim);
    const Aim *aim = get(confirmed(one), marked(confirmed(one), 3), Aim);
    cr_expect(!aim->target.generation && aim->grudges.count == 1 && aim->grudges.values[0] == 10);
    cr_expect(aim->rivals.count == 1 && !rtk_dyn_list_at(&aim->queue, 1)->generation);
    rtk_entity driven = get(confirmed(two), NO_ENTITY, rtk_self)->entity;
    cr_expect(rtk_same_entity(driven, marked(confirmed(two), 1)));
    cr_expect(rtk_same_entity(get(confirmed(two), driven, Helm)->grudges.keys[0], driven));

    on_server(swap_spies);
    on_server(swap_spies);
    on_server(bring_both_near);
    aim = get(confirmed(one), marked(confirmed(one), 3), Aim);
    cr_expect(rtk_same_entity(aim->target, marked(confirmed(one), 2)));
    for (int32_t i = 0; i < 2; i++) {
        int32_t index = rtk_map_find(&aim->grudges, marked(confirmed(one), i + 1));
        cr_expect(index >= 0 && aim->grudges.values[index] == 10 + i);
        const rtk_entity *rival = rtk_dyn_map_get(&aim->rivals, *rtk_dyn_list_at(&aim->queue, i));
        cr_expect(rival && rtk_same_entity(*rival, marked(confirmed(one), 2 - i)));
    }
}

static void take_wide_aim(rtk_tick *tick) {
    Aim aim = {0};
    for (uint32_t i = 0; i < 2000; i++) {
        rtk_dyn_list_push(tick, &aim.queue, i == 1500 ? spies[0] : tower);
        *rtk_dyn_map_add(tick, &aim.rivals, ((rtk_entity){0, 1, i, 0})) =
            i == 1500 ? spies[0] : tower;
    }
    spies[1] = rtk_spawn(tick, MARK(3), RTK_VALUE(Spot, 1), RTK_COPY(Aim, &aim));
}

Test(fog, client_handles_in_a_large_container_cost_only_the_blocks_that_have_them) {
    start();
    on_server(take_wide_aim);
    run_ticks(20);
    const Aim *seen = get(confirmed(one), marked(confirmed(one), 3), Aim);
    rtk_entity spy = marked(confirmed(one), 1);
    cr_expect(rtk_same_entity(*rtk_dyn_list_at(&seen->queue, 1500), spy));
    cr_expect(rtk_same_entity(*rtk_dyn_map_value_at(&seen->rivals, 1500), spy));

    const rtk_world *world = world_on(host, RTK_WORLD_SERVER);
    rt_ecs *ecs = (rt_ecs *)world->match;
    const Aim *aim = get(world, spies[1], Aim);
    const Aim *cleared =
        rt_translated(ecs, rt_schema_find(ecs->storage.schema, RTK_TYPE(Aim)), aim, NULL, NULL);
    cr_expect_not(rtk_dyn_list_at(&cleared->queue, 1500)->generation);
    cr_expect_eq(rtk_dyn_list_at(&cleared->queue, 0), rtk_dyn_list_at(&aim->queue, 0));
    cr_expect_eq(rtk_dyn_map_key_at(&cleared->rivals, 0), rtk_dyn_map_key_at(&aim->rivals, 0));
}

// ---- Two runs that differ only in hidden entities

static uint64_t received_digest;
static rtk_entity crowd[600];

static void tap(Node *node, const rtk_address *from, rtk_bytes datagram) {
    (void)node, (void)from;
    for (size_t i = 0; i < datagram.size; i++) {
        received_digest = received_digest * 1000003 + datagram.data[i] + 1;
    }
}

static void spawn_crowd(rtk_tick *tick) {
    for (uint32_t i = 0; i < unseen; i++) {
        crowd[i] =
            rtk_spawn_in(tick, &tower, MARK(1), RTK_VALUE(Spot, FAR), RTK_VALUE(rtk_owner, {2}));
        rtk_emit(tick, crowd[i], RTK_VALUE(Hit, 1));
    }
}

// The first spy takes a later slot than the second, or an earlier one.
static void replace_crowd(rtk_tick *tick) {
    spies[unseen % 2] = rtk_spawn(tick, MARK(1 + (int32_t)unseen % 2), RTK_VALUE(Spot, FAR));
    spies[1 - unseen % 2] = rtk_spawn(tick, MARK(2 - (int32_t)unseen % 2), RTK_VALUE(Spot, FAR));
    for (uint32_t i = 1; i < unseen; i++) {
        rtk_destroy(tick, crowd[i]);
        rtk_snap(tick, spies[0]);
    }
}

static void reveal_spies(rtk_tick *tick) {
    rtk_entity stranger = unseen ? crowd[0] : NO_ENTITY;
    for (int i = 0; i < 2; i++) {
        rtk_edit(tick, spies[i], Spot)->at = 5;
        rtk_add(tick, spies[i], RTK_VALUE(Aim, .target = stranger));
    }
    rtk_announce(tick, RTK_VALUE(Shot, stranger));
    rtk_spawn(tick, RTK_DEFAULT(Eye));
}

static void change_aim(rtk_tick *tick) {
    rtk_add(tick, spies[0], RTK_DEFAULT(Aim));
    rtk_snap(tick, spies[0]);
}

// Even two spies then change more than the budget can carry.
static void fidget(rtk_tick *tick) {
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_random random =
            rtk_random_seeded(tick->number * 8 + (uint32_t)rtk_read(tick, Mark)[i].id);
        float *at = &rtk_write(tick, Spot)[i].at;
        *at = (*at < FAR ? 0.0f : (float)FAR) + rtk_random_between(&random, 1, 9);
    }
}

static void declare_with_budget(rtk_game *game) {
    declare(game);
    rtk_set_send_budget(game, RTK_MIN_SEND_BUDGET);
    RTK_SYSTEM(game, fidget, RTK_ON_SERVER, RTK_WRITE(Spot), RTK_READ(Mark));
}

static uint32_t ticks_over_budget;

static void watch_budget(Node *node, const rtk_note *note) {
    (void)node;
    ticks_over_budget += note->kind == RTK_NOTE_OVER_BUDGET && note->player.number == 1;
}

static uint64_t what_player_one_gets(uint32_t with_unseen, tick_fn *last) {
    reset_network();
    unseen = with_unseen;
    received_digest = 0;
    serve(declare_with_budget, (rtk_hosting_desc){.secret_seed = 1 + unseen})->watch = watch_budget;
    one = launch(declare_with_budget);
    one->tap = tap;
    join(one, (rtk_join_desc){0});
    two = add_player(declare_with_budget);
    tick_fn *const steps[] = {build_tower,  spawn_crowd, replace_crowd,
                              reveal_spies, change_aim,  last};
    for (size_t i = 0; i < COUNT(steps); i++) {
        on_server(steps[i]);
    }
    // The crowd's owner goes, and others take the remaining slots.
    rtk_machine_leave(two->machine);
    add_player(declare_with_budget);
    add_player(declare_with_budget);
    rtk_machine_fetch_world(one->machine);
    settle();
    return received_digest;
}

Test(fog, no_leak_of_hidden_entities_even_through_the_budget_or_the_handles_of_those_in_sight) {
    uint64_t alone = what_player_one_gets(0, swap_spies);
    cr_expect_eq(count_with(confirmed(one), RTK_TYPE(Mark)), 2);
    cr_expect_gt(ticks_over_budget, 0);
    cr_expect_eq(what_player_one_gets(1, swap_spies), alone);
    cr_expect_eq(what_player_one_gets(COUNT(crowd), swap_spies), alone);
    cr_expect_neq(what_player_one_gets(0, destroy_spies), alone);
}

typedef struct {
    rtk_random random;
} Luck;
RTK_COMPONENT(Luck, RTK_FIELD(random));

static void declare_with_luck(rtk_game *game) {
    declare(game);
    rtk_add_type(game, RTK_TYPE(Luck));
}

static void spawn_gambler(rtk_tick *tick) {
    spies[0] = rtk_spawn(tick, MARK(1), RTK_VALUE(Spot, 5), RTK_DEFAULT(Luck));
}

// No test can show that a hash can't be inverted, so this one pins the keyed hash that is used.
Test(fog, no_leak_of_a_hidden_entitys_slot_through_the_seed_of_its_generator) {
    serve(declare_with_luck, (rtk_hosting_desc){.secret_seed = 77});
    one = add_player(declare_with_luck);
    on_server(build_tower);
    on_server(spawn_gambler);
    uint64_t handle = (uint64_t)spies[0].generation << 32 | spies[0].slot;
    Luck expected = {0};
    rt_seed_generators(rt_schema_find(&confirmed(one)->match->game->schema, RTK_TYPE(Luck)),
                       &expected,
                       rt_derive(rt_derive(77, "tick", spies[0].born), "entity", handle));
    cr_expect_eq(get(confirmed(one), marked(confirmed(one), 1), Luck)->random.state,
                 expected.random.state);
}

// ---- Private events

static void hit_in_all_ways(rtk_tick *tick) {
    rtk_announce_to(tick, rtk_to_player((rtk_player){2}), RTK_VALUE(Hit, 1));
    rtk_announce(tick, RTK_VALUE(Hit, 2));
    rtk_emit_to(tick, rtk_to_owner(), tower, RTK_VALUE(Hit, 3));
    rtk_announce_to(tick, rtk_to_roles(CLERK), RTK_VALUE(Hit, 4));
    rtk_emit_to(tick, rtk_to_viewers_of(RTK_TYPE(Purse)), tower, RTK_VALUE(Hit, 5));
    rtk_emit(tick, spies[0], RTK_VALUE(Hit, 6));
    rtk_emit(tick, spies[1], RTK_VALUE(Hit, 7));
    rtk_recipients all = {{2}, CLERK, .viewers_of = RTK_TYPE(Mark)};
    rtk_emit_to(tick, all, spies[0], RTK_VALUE(Hit, 8));
}

Test(fog, private_events_reach_their_recipients_once_and_in_order) {
    start();
    rtk_machine_set_roles(host->machine, (rtk_player){2}, CLERK);
    on_server(hit_in_all_ways);
    expect_said("1:hit2- 1:hit3 1:hit5 1:hit6 1:hit8 2:hit1- 2:hit2- 2:hit4- 2:hit8-");
}

Test(fog, private_events_of_predicted_code_come_early_and_only_to_their_recipient) {
    start();
    rtk_machine_send(one->machine, RTK_DEFAULT(Knock));
    run_ticks(2);
    expect_said("1:hit1-");
    settle();
    expect_said("2:hit2-");
}

static void whisper(rtk_tick *tick) {
    rtk_announce_to(tick, rtk_to_roles(TEAM), RTK_DEFAULT(Hit));
}

static void announce_to_owner(rtk_tick *tick) {
    rtk_announce_to(tick, rtk_to_owner(), RTK_DEFAULT(Hit));
}

static void post_spy(rtk_tick *tick) {
    rtk_write(tick, Board)->target = rtk_spawn(tick, RTK_DEFAULT(Spot));
}

static void hide_late(rtk_tick *tick) {
    rtk_add(tick, rtk_spawn(tick, MARK(1)), RTK_DEFAULT(Spot));
}

static void heal_spy(rtk_tick *tick) {
    rtk_entity spy = rtk_spawn(tick, RTK_DEFAULT(Spot));
    rtk_spawn_task_in(tick, &spy, 1, RTK_DEFAULT(Healing));
}

static void expect_misuse(tick_fn *function, bool on_server, const char *const *words) {
    rtk_match *match = start_match(declare_with_tasks);
    clear_hooks();
    (on_server ? hook_on_server_at : hook_at)(next_record(match).tick, function);
    cr_expect_eq(try_step(match), RTK_MISUSE, "%s", words[0]);
    expect_words(rtk_match_error(match), words);
    cr_expect_not(get(world_of(match), NO_ENTITY, Board)->target.generation);
}

static void hide_singleton(rtk_game *game) {
    RTK_AUDIENCE(game, Board, .audience = RTK_AUDIENCE_SERVER, .hides_entity = true);
}

Test(fog, private_events_and_hidden_entities_refuse_what_would_leak) {
    expect_misuse(whisper, false, WORDS("private-events", "RTK_ON_SERVER", "rtk_announce"));
    expect_misuse(announce_to_owner, true, WORDS("no target", "rtk_emit_to"));
    expect_misuse(post_spy, true, WORDS("Board.target", "hidden-entities", "audience"));
    expect_misuse(hide_late, true, WORDS("Spot", "hidden-entities", "spawn"));
    expect_misuse(heal_spy, true, WORDS("burn", "hidden-entities", "RTK_ON_SERVER"));
    expect_refused(hide_singleton, "Board", "hides_entity");
}

// ---- Roles

static void give_roles(uint32_t first, uint32_t second) {
    rtk_machine_set_roles(host->machine, (rtk_player){1}, first);
    rtk_machine_set_roles(host->machine, (rtk_player){2}, second);
    settle();
}

Test(fog, roles_widen_only_the_audiences_that_say_so) {
    start();
    give_roles(0, TEAM);
    expect_said("");
    give_roles(TEAM, TEAM);
    expect_said("2:shown1");
    cr_expect_not(has(confirmed(two), tower, Purse));
    give_roles(TEAM, REFEREE);
    expect_said("2:shown2");
    cr_expect(has(confirmed(two), tower, Purse));
    cr_expect_not(has(confirmed(two), marked(confirmed(two), 1), Vault));
    give_roles(0, REFEREE | CLERK);
    cr_expect(has(confirmed(two), marked(confirmed(two), 1), Vault));
    give_roles(0, 0);
    cr_expect_eq(count_with(confirmed(two), NULL), 1);
}

Test(fog, roles_widen_owner_state_as_control_comes_and_goes) {
    start();
    on_server(take_aim);
    give_roles(0, REFEREE);
    rtk_entity driven = marked(confirmed(two), 1);
    const rtk_entity controlled[] = {NO_ENTITY, spies[0], spies[1]};
    for (size_t i = 0; i < COUNT(controlled); i++) {
        rtk_machine_give_control(host->machine, (rtk_player){2}, controlled[i]);
        settle();
        cr_assert(has(confirmed(two), driven, Helm), "step %zu", i);
        cr_expect_eq(get(confirmed(two), driven, Helm)->grudges.count, 2);
    }
}

static rtk_identity watcher;

static void make_referee(rtk_tick *tick) {
    rtk_set_spectator_roles(tick, watcher, REFEREE);
}

static rtk_join_decision let_watch_team(const rtk_join_request_info *request,
                                        rtk_join_answer *answer) {
    answer->roles = strcmp(request->payload, "coach") == 0 ? TEAM : 0;
    return RTK_JOIN_APPROVED;
}

Test(fog, spectator_roles_survive_a_reconnect_and_never_pass_to_another) {
    start();
    give_roles(TEAM, 0);
    rtk_machine_set_approver(host->machine, let_watch_team, NULL);
    Node *coach = launch(declare), *stranger = launch(declare);
    join(coach, (rtk_join_desc){.spectator = true, .payload = "coach"});
    cr_expect_eq(count_with(confirmed(coach), RTK_TYPE(Mark)), 1);
    watcher = info(coach)->identity;
    on_server(make_referee);
    cr_expect_eq(get(confirmed(coach), NO_ENTITY, rtk_self)->roles, REFEREE);

    rtk_join_desc again = {.spectator = true, .token = info(coach)->token};
    rtk_machine_leave(coach->machine);
    join(stranger, (rtk_join_desc){.spectator = true});
    cr_expect_eq(count_with(confirmed(stranger), RTK_TYPE(Mark)), 0);
    join(coach, again);
    cr_expect_eq(count_with(confirmed(coach), RTK_TYPE(Mark)), 2);

    cr_expect_eq(rtk_machine_set_spectator_roles(host->machine, watcher, TEAM), RTK_OK);
    cr_expect_eq(rtk_machine_set_spectator_roles(one->machine, watcher, REFEREE), RTK_MISUSE);
    settle();
    cr_expect_eq(count_with(confirmed(coach), RTK_TYPE(Mark)), 1);
    rtk_machine_kick(host->machine, watcher, NULL);
    settle();
    join(coach, again);
    cr_expect_eq(count_with(confirmed(coach), RTK_TYPE(Mark)), 0);
}
