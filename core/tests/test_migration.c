// Players continuing without their host.
#include "rig/network.h"

TestSuite(migration, .fini = close_rig);

RTK_EMPTY_COMMAND(Count);

enum {
    TIMEOUT_US = 1000000,
    ELECTION_TICKS = 5 * TICK_RATE
};
static Node *players[3];

static void count(rtk_tick *tick) {
    rtk_write(tick, Score)->points++;
}

static void light(rtk_frame *frame) {
    rtk_write(frame, Glow)->level++;
}

static void forget(rtk_frame *frame) {
    (void)frame;
    say("forgotten");
}

static void spawn_lamp(rtk_tick *tick) {
    rtk_spawn(tick, MARK(1), HEALTH(1));
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    RTK_GAME(game, .input = RTK_TYPE(Controls), .host_migration = true);
    RTK_ON(game, rtk_started, spawn_lamp);
    RTK_ON(game, Count, count, RTK_WRITE(Score));
    RTK_LOCAL_ON(game, rtk_shown, light, RTK_WRITE(Glow));
    RTK_LOCAL_ON(game, rtk_forgotten, forget, RTK_READ(Glow));
}

static void start(void) {
    host = add_node(build_game(declare));
    rtk_machine_host(host->machine,
                     &(rtk_hosting_desc){sizeof(rtk_hosting_desc), .timeout_us = TIMEOUT_US});
    for (size_t i = 0; i < COUNT(players); i++) {
        players[i] = add_player(declare);
    }
}

static uint32_t hosts(void) {
    return info(players[0])->hosting + info(players[1])->hosting + info(players[2])->hosting;
}

static void expect_playing(Node *node, uint32_t epoch, uint64_t roster, int32_t score) {
    cr_expect_eq(info(node)->state, RTK_PLAYING);
    cr_expect_eq(info(node)->epoch, epoch);
    const rtk_world *world = world_on(node, RTK_WORLD_CONFIRMED);
    cr_expect_eq(rtk_world_players(world), roster);
    cr_expect_eq(get(world, NO_ENTITY, Score)->points, score);
    const Glow *glow = rtk_machine_local_fields(node->machine, marked(world, 1), RTK_TYPE(Glow));
    cr_expect_eq(glow->level, 8);
}

Test(migration, host_migration_runs_pending_commands_once_and_keeps_local_fields) {
    start();
    // Some are confirmed, some only settled, some in transit and some sent with no host at all.
    for (int i = 0; i < 20; i++) {
        host->frozen |= i == 15;
        players[0]->dropping = i >= 8 && i < 19;
        for (size_t p = 0; p < COUNT(players); p++) {
            rtk_machine_send(players[p]->machine, RTK_DEFAULT(Count));
        }
        run_ticks(1);
    }
    run_ticks(ELECTION_TICKS);
    cr_expect_eq(hosts(), 1);
    cr_expect(!info(players[0])->hosting, "it had confirmed the least");
    for (size_t p = 0; p < COUNT(players); p++) {
        expect_playing(players[p], 1, 0xe, 60);
    }
    expect_said("");
}

Test(migration, a_host_that_leaves_is_replaced_at_once_and_so_is_its_successor) {
    start();
    rtk_machine_leave(host->machine);
    run_ticks(TICK_RATE);
    cr_assert(info(players[0])->hosting);
    expect_playing(players[2], 1, 0xe, 0);
    players[0]->frozen = true;
    run_ticks(ELECTION_TICKS);
    expect_playing(players[1], 2, 0xc, 0);
    expect_playing(players[2], 2, 0xc, 0);
}

Test(migration, a_minority_ends_its_match) {
    start();
    host->frozen = players[0]->frozen = players[1]->frozen = true;
    run_ticks(35 * TICK_RATE);
    cr_expect_eq(hosts(), 0);
    cr_expect_eq(info(players[2])->ending, RTK_ENDED_TIMEOUT);
}

Test(migration, half_of_the_players_are_no_majority) {
    start();
    rtk_machine_leave(players[2]->machine);
    settle();
    host->frozen = players[0]->frozen = true;
    run_ticks(35 * TICK_RATE);
    cr_expect_eq(hosts(), 0);
    cr_expect_eq(info(players[1])->ending, RTK_ENDED_TIMEOUT);
}

Test(migration, one_who_lost_only_its_own_link_elects_nobody_and_returns) {
    start();
    players[1]->dropping = true;
    run_ticks(ELECTION_TICKS);
    players[1]->dropping = false;
    run_ticks(ELECTION_TICKS + 2 * TICK_RATE);
    cr_expect_eq(hosts(), 0);
    expect_playing(players[1], 0, 0xf, 0);
}

Test(migration, one_who_had_confirmed_more_than_the_majority_ends_and_may_rejoin) {
    start();
    players[0]->dropping = players[1]->dropping = true;
    run_ticks(20);
    host->frozen = players[2]->frozen = true;
    players[0]->dropping = players[1]->dropping = false;
    run_ticks(ELECTION_TICKS);
    players[2]->frozen = false;
    run_ticks(ELECTION_TICKS);
    cr_expect_eq(hosts(), 1);
    cr_assert_eq(info(players[2])->ending, RTK_ENDED_LEFT_BEHIND);
    join(players[2],
         (rtk_join_desc){.server = info(players[2])->server, .token = info(players[2])->token});
    expect_playing(players[2], 1, 0xe, 0);
}

static void with_secrets(rtk_game *game) {
    declare(game);
    rtk_set_audience(game, RTK_TYPE(Blue), RTK_AUDIENCE_OWNER);
}

Test(migration, host_migration_is_refused_for_a_game_with_restricted_state) {
    expect_refused(with_secrets, "Blue", "host-migration", ".host_migration");
}
