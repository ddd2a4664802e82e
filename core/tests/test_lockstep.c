// An adapter with no save and load, on the runtime's server and clients.
#include "rig/network.h"

#include <retick/adapter.h>

#include <stdlib.h>
#include <string.h>

TestSuite(lockstep, .fini = close_rig);

typedef struct {
    int64_t sum;
    uint32_t ticks;
} Instance;

static int created;

static void *create(const rtk_setup *setup) {
    (void)setup;
    created++;
    return calloc(1, sizeof(Instance));
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    (void)present;
    Instance *game = instance;
    game->ticks++;
    game->sum += ((const uint8_t *)inputs)[0] + ((const uint8_t *)inputs)[1];
}

static uint64_t hash(void *instance) {
    return (uint64_t)((Instance *)instance)->sum;
}

static void destroy_game(void *game) {
    rtk_game_destroy(game);
}

static const rtk_game *build(void) {
    rtk_adapter adapter = {sizeof adapter,         "sums",           .input_size = 1,
                           .tick_rate = TICK_RATE, .create = create, .destroy = free,
                           .advance = advance,     .hash = hash};
    rtk_game *game;
    cr_assert_eq(
        rtk_game_build(&(rtk_build_desc){sizeof(rtk_build_desc), .adapter = &adapter}, &game),
        RTK_OK);
    on_close(destroy_game, game);
    return game;
}

static const rtk_game *serve_one_player(void) {
    const rtk_game *game = build();
    host = add_node(game);
    rtk_machine_host(host->machine,
                     &(rtk_hosting_desc){sizeof(rtk_hosting_desc), .dedicated = true});
    join(client = add_node(game), (rtk_join_desc){0});
    return game;
}

static Instance *instance_on(Node *node) {
    return rtk_world_adapter_instance(world_on(node, RTK_WORLD_CONFIRMED));
}

static void press_for_ten_ticks(Node *node) {
    rtk_machine_set_input(node->machine, &(uint8_t){3});
    run_ticks(10);
    rtk_machine_set_input(node->machine, NULL);
    settle();
}

Test(lockstep, lockstep_waits_a_client_runs_each_tick_once_and_no_input_is_lost) {
    serve_one_player();
    press_for_ten_ticks(client);
    cr_expect_eq(instance_on(host)->sum, 30);
    cr_expect_eq(instance_on(client)->sum, 30);
    cr_expect_eq(instance_on(client)->ticks, info(client)->confirmed_tick);
    cr_expect_eq(info(client)->predicted_tick, info(client)->confirmed_tick);
    cr_expect_eq(info(client)->rollbacks, 0);
}

Test(lockstep, lockstep_waits_a_rollback_is_misuse) {
    serve_one_player();
    cr_expect_eq(rtk_machine_roll_back(client->machine, 2, (rtk_player){0}, NULL), RTK_MISUSE);
    cr_expect(strstr(rtk_machine_error(client->machine), "rule lockstep-waits"));
    cr_expect_eq(rtk_machine_sync_test(client->machine, 2), RTK_MISUSE);
    cr_expect(strstr(rtk_machine_error(client->machine), "rule lockstep-waits"));
    rtk_match *match = create_match((rtk_match_desc){.game = build()});
    cr_expect_eq(rtk_match_restore(match, world_of(match)), RTK_MISUSE);
}

Test(lockstep, lockstep_catch_up_a_joiner_runs_the_match_from_its_start) {
    const rtk_game *game = serve_one_player();
    press_for_ten_ticks(client);
    Node *late = add_node(game);
    join(late, (rtk_join_desc){0});
    press_for_ten_ticks(late);
    cr_expect_eq(instance_on(late)->sum, 60);
    cr_expect_eq(instance_on(late)->ticks, info(late)->confirmed_tick);
}

Test(lockstep, lockstep_catch_up_a_client_that_missed_ticks_keeps_its_instance) {
    serve_one_player();
    press_for_ten_ticks(client);
    rtk_machine_fetch_world(client->machine);
    press_for_ten_ticks(client);
    cr_expect(info(client)->worlds_received == 2 && created == 2);
    cr_expect_eq(instance_on(client)->sum, instance_on(host)->sum);
    cr_expect_eq(instance_on(client)->ticks, info(client)->confirmed_tick);
}

Test(lockstep, lockstep_catch_up_a_client_that_desynced_starts_again) {
    serve_one_player();
    client->may_desync = true;
    instance_on(client)->sum++;
    settle();
    settle();
    cr_expect(info(client)->desyncs == 1 && created == 3);
    cr_expect_eq(instance_on(client)->sum, 0);
}

static uint8_t saved[256];
static size_t saved_size;

static void keep_saved(void *context, rtk_bytes bytes) {
    (void)context;
    memcpy(saved, bytes.data, saved_size = bytes.size);
}

static rtk_match *play(const rtk_game *game, const char *inputs) {
    rtk_match *match = create_match((rtk_match_desc){.game = game});
    for (uint32_t i = 0; inputs[i]; i++) {
        const uint8_t both[] = {(uint8_t)(inputs[i] - '0'), 0};
        step_with(match, &(rtk_record){sizeof(rtk_record), i + 1, 1, .inputs = both});
    }
    return match;
}

Test(lockstep, lockstep_catch_up_a_new_host_runs_the_match_that_it_inherits) {
    const rtk_game *game = build();
    rtk_world_save(world_of(play(game, "1122")), keep_saved, NULL);
    rtk_match *heir =
        create_match((rtk_match_desc){.game = game, .inherited = {saved, saved_size}});
    cr_expect_eq(((Instance *)rtk_world_adapter_instance(world_of(heir)))->sum, 6);
}

Test(lockstep, lockstep_catch_up_continues_only_the_same_inputs) {
    const rtk_game *game = build();
    rtk_world_save(world_of(play(game, "11222")), keep_saved, NULL);
    const char *const earlier[] = {"112", "11222", "12", "111", "112222"};
    for (size_t i = 0; i < COUNT(earlier); i++) {
        rtk_match *match = play(game, earlier[i]);
        const rtk_world *world;
        created = 0;
        cr_assert_eq(rtk_match_load(match, (rtk_bytes){saved, saved_size}, &world), RTK_OK);
        cr_expect_eq(rtk_match_restore(match, world), RTK_OK);
        cr_expect_eq(created, i >= 2, "%s", earlier[i]);
        cr_expect_eq(((Instance *)rtk_world_adapter_instance(world))->sum, 8, "%s", earlier[i]);
        rtk_world_release(world);
    }
}
