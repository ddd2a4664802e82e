// What each action does to a cluster's machines, and what their journals then say.
#include "cluster/tests/rig.h"

#include <stdlib.h>

static void open_match(void) {
    rig_open(5, NULL, NULL);
    rig_start_match();
}

TestSuite(actions, .init = open_match, .fini = rig_clear);

static void settle(void) {
    bool settled = cluster_settle(sim, 15 * SECOND_US);
    cr_assert(settled, "%s; %s", cluster_waiting_for(sim), rig_finding_text());
}

static void finish(void) {
    cluster_finish(sim);
    ASSERT_PASSED();
}

static void expect_refusal(action step, const char *words) {
    size_t recorded = cluster_plan(sim)->actions.count;
    char *error = NULL;
    cr_assert_not(cluster_apply(sim, &step, &error), "wanted: %s", words);
    cr_expect(strstr(error, words), "%s", error);
    cr_expect_eq(cluster_plan(sim)->actions.count, recorded);
    free(error);
}

Test(actions, that_are_invalid_are_refused_and_not_recorded) {
    ACT(START, "idle");
    ACT(QUIT, "fast");
    expect_refusal((action){.kind = ACTION_LEAVE, .machine = "slwo"}, "did you mean \"slow\"");
    expect_refusal((action){.kind = ACTION_START, .machine = "slow"}, "already running");
    expect_refusal((action){.kind = ACTION_START, .machine = ""}, "1 to 64 bytes");
    expect_refusal((action){.kind = ACTION_LEAVE, .machine = "fast"}, "isn't running");
    expect_refusal((action){.kind = ACTION_JOIN, .machine = "idle", .join.rejoin = true},
                   "never had");
    expect_refusal((action){.kind = ACTION_COMMAND, .machine = "idle", .text = "Order"}, "match");
    expect_refusal((action){.kind = ACTION_COMMAND, .machine = "slow", .text = "Odrer"},
                   "\"Order\"");
    expect_refusal((action){.kind = ACTION_CORRUPT, .machine = "slow", .text = "Bod"}, "\"Body\"");
    expect_refusal((action){.kind = ACTION_INPUT, .machine = "slow", .data = "", .data_size = 1},
                   "3 bytes in size, but the action has 1");
    expect_refusal((action){.kind = ACTION_KEY, .machine = "slow", .key.code = 999}, "up to 255");
    expect_refusal((action){.kind = ACTION_HOLD, .machine = "slow", .peer = "slow"}, "itself");
    expect_refusal((action){.kind = ACTION_DROP, .machine = "slow"}, "at least one");
    expect_refusal((action){.kind = ACTION_DRIFT, .machine = "slow", .drift_ppm = INT32_MIN},
                   "50%");
    expect_refusal((action){.kind = ACTION_FRAME_RATE, .machine = "slow", .pace.frame_rate = 1001},
                   "1000");
    finish();
    expect_refusal((action){.kind = ACTION_START, .machine = "later"}, "finished");
}

static int count_entities(const char *name, rtk_which_world which) {
    int count = 0;
    const rtk_world *world = rtk_machine_world(rig_machine(name)->runtime, which);
    for (rtk_entity entity = {0}; rtk_world_next(world, NULL, &entity);) {
        count++;
    }
    return count;
}

Test(actions, once_settled_all_have_confirmed_what_was_done_even_over_a_bad_link) {
    ACT(LINK, "slow", .link = rig_link("delay 100ms loss 60%"), .ways = ACTION_OUTGOING);
    for (int spawned = 1; spawned <= 5; spawned++) {
        rig_order("slow", CHAOS_SPAWN, 0, spawned);
        settle();
        cr_assert_eq(count_entities("fast", RTK_WORLD_CONFIRMED), 2 + spawned);
        cr_assert_eq(count_entities("slow", RTK_WORLD_PRESENTED), 2 + spawned);
    }
    rig_input("slow", CHAOS_DESTROY, 0, 0);
    settle();
    cr_expect_lt(count_entities("fast", RTK_WORLD_CONFIRMED), 7);
    ACT(LEAVE, "slow");
    settle();
    const rtk_world *world = rtk_machine_world(rig_machine("fast")->runtime, RTK_WORLD_CONFIRMED);
    cr_expect_eq(__builtin_popcountll(rtk_world_players(world)), 1);
}

Test(actions, a_wait_that_runs_out_says_what_for) {
    ACT(START, "cut off");
    ACT(PARTITION, "cut off");
    ACT(JOIN, "cut off");
    uint64_t start_us = cluster_now_us(sim);
    cr_expect_not(cluster_wait_until_playing(sim, SECOND_US));
    cr_expect_eq(cluster_now_us(sim), start_us + SECOND_US);
    cr_expect_str_eq(cluster_waiting_for(sim), "\"cut off\" is still connecting");
    ACT(REPAIR, "cut off");
    cr_expect(cluster_wait_until_playing(sim, 2 * SECOND_US));
    cr_expect_eq(cluster_reached(sim, "late-join"), 1);
}

Test(actions, a_machine_joins_and_leaves_from_its_local_scene) {
    ACT(START, "own");
    rig_wait(200 * MS);
    cr_expect(rig_machine("own")->frames > 3 && rig_info("own")->state == RTK_IDLE);
    ACT(KEY, "own", .key = {'j', true});
    settle();
    cr_expect_eq(rig_info("own")->player.number, 3);
    ACT(TYPE, "own", .text = "quit");
    settle();
    cr_expect_eq(rig_info("own")->state, RTK_IDLE);
    finish();
}

Test(actions, a_player_can_host_a_second_match_that_is_checked_like_the_first) {
    ACT(KEY, "fast", .key = {'h', true});
    settle();
    ACT(JOIN, "slow", .peer = "fast");
    ACT(START, "watcher", .peer = "fast");
    ACT(JOIN, "watcher", .join.spectator = true);
    settle();
    cr_expect(rig_info("fast")->hosting && rig_info("watcher")->player.number == 0);
    rig_play_all_moves();
    ACT(CORRUPT, "watcher");
    rig_wait(SECOND_US);
    rig_expect_failure(FINDING_DESYNC, "hashes", "\"watcher\" differs from \"fast\"");
}

Test(actions, a_machine_that_crashed_can_start_again_and_get_its_player_slot_back) {
    uint32_t slot = rig_info("slow")->player.number;
    rig_order("slow", CHAOS_SPAWN, 0, 0);
    ACT(CRASH, "slow");
    cr_expect_null(rig_machine("slow")->runtime);
    rig_wait(SECOND_US);
    ACT(START, "slow");
    ACT(JOIN, "slow", .join.rejoin = true);
    settle();
    cr_expect_eq(rig_info("slow")->player.number, slot);
    finish();
}

Test(actions, a_run_can_finish_after_its_server_crashed) {
    rig_order("slow", CHAOS_SPAWN, 0, 0);
    ACT(CRASH, "server");
    finish();
}

Test(actions, a_stall_stops_frames_and_by_default_updates_too) {
    ACT(STALL, "slow", .stall.duration_us = SECOND_US);
    ACT(STALL, "fast", .stall = {SECOND_US, .frames_only = true});
    uint64_t frames = rig_machine("slow")->frames + rig_machine("fast")->frames;
    uint32_t slow_tick = rig_info("slow")->confirmed_tick;
    uint32_t fast_tick = rig_info("fast")->confirmed_tick;
    rig_wait(SECOND_US - 1);
    cr_expect_eq(rig_machine("slow")->frames + rig_machine("fast")->frames, frames);
    cr_expect_eq(rig_info("slow")->confirmed_tick, slow_tick);
    cr_expect_gt(rig_info("fast")->confirmed_tick, fast_tick + 50);
    settle();
}

Test(actions, frames_come_at_the_given_rate_and_ticks_by_the_servers_clock) {
    ACT(FRAME_RATE, "slow", .pace = {25, .steady = true});
    ACT(FRAME_RATE, "fast", .pace.frame_rate = 200);
    ACT(DRIFT, "server", .drift_ppm = -100000);
    uint64_t slow = rig_machine("slow")->frames;
    uint64_t fast = rig_machine("fast")->frames;
    uint32_t tick = rig_info("server")->confirmed_tick;
    rig_wait(2 * SECOND_US);
    cr_expect_eq(rig_machine("slow")->frames - slow, 50);
    cr_expect_leq(labs((long)(rig_machine("fast")->frames - fast) - 400), 12);
    cr_expect_leq(labs((long)(rig_info("server")->confirmed_tick - tick) - 108), 1);
}

Test(actions, network_faults_touch_only_the_direction_that_they_name) {
    const rtk_netsim *net = cluster_network(sim);
    ACT(DROP, "slow", .ways = ACTION_OUTGOING, .drop = {.skip = 1, .count = 3});
    ACT(PARTITION, "server", .peer = "fast", .ways = ACTION_INCOMING);
    ACT(HOLD, "slow", .ways = ACTION_INCOMING);
    uint64_t delivered = rtk_netsim_get_stats(net, 0, 1)->delivered;
    rig_wait(500 * MS);
    cr_expect_eq(rtk_netsim_get_stats(net, 1, 0)->lost, 3);
    cr_expect_eq(rtk_netsim_get_stats(net, 0, 1)->lost, 0);
    cr_expect_eq(rtk_netsim_get_stats(net, 0, 1)->delivered, delivered);
    cr_expect_gt(rtk_netsim_get_stats(net, 2, 0)->lost_partition, 0);
    cr_expect_eq(rtk_netsim_get_stats(net, 0, 2)->lost_partition, 0);
    ACT(RELEASE, "slow");
    cr_expect_gt(rtk_netsim_get_stats(net, 0, 1)->delivered, delivered);
}

Test(actions, finishing_ends_every_fault) {
    ACT(DROP, "slow", .drop = {5, UINT32_MAX});
    ACT(HOLD, "fast");
    ACT(STALL, "server", .stall.duration_us = 3600 * SECOND_US);
    rig_order("slow", CHAOS_SPAWN, 0, 0);
    rig_wait(SECOND_US);
    cluster_require(sim, "ordered");
    finish();
}

static const journal_entry *last_entry(const char *name, journal_kind kind, const char *handler) {
    const journal *log = rig_machine(name)->log;
    for (uint64_t i = journal_end(log); i-- > journal_first(log);) {
        const journal_entry *entry = journal_at(log, i);
        if (entry->kind == kind && (!handler || strcmp(entry->handler, handler) == 0)) {
            return entry;
        }
    }
    cr_assert_fail("no %s in the journal", journal_kind_name(kind));
    return NULL;
}

Test(actions, the_journal_has_copies_of_events_and_of_forgotten_fields) {
    rig_order("fast", CHAOS_PING, 1, 42);
    settle();
    rig_order("fast", CHAOS_DESTROY, 1, 0);
    settle();
    const journal_entry *ping = last_entry("slow", JOURNAL_EVENT, "marked_ping");
    const journal_entry *hidden = last_entry("slow", JOURNAL_HIDDEN, "body_hidden");
    const journal_entry *forgotten = last_entry("slow", JOURNAL_FORGOTTEN, "undress");
    cr_expect(ping->fate == RTK_CONFIRMED && *(const uint32_t *)ping->data == 42);
    cr_expect(rtk_same_entity(ping->entity, forgotten->entity));
    cr_expect(ping->frame < hidden->frame && hidden->frame <= forgotten->frame);
    cr_expect_str_eq(forgotten->type->name, "Look");
    cr_expect_eq(((const uint32_t *)forgotten->data)[1], 6, "5 touches by default, and one more");
    cr_expect(last_entry("slow", JOURNAL_EVENT, "verified_ping")->verified);
    cr_expect_gt(last_entry("slow", JOURNAL_ROLLBACK, NULL)->number, 5);
    cr_expect_eq(last_entry("slow", JOURNAL_STATE, NULL)->number, RTK_PLAYING);
}

Test(actions, a_journal_keeps_only_its_latest_entries) {
    journal *log = journal_create();
    for (uint32_t i = 0; i < JOURNAL_KEPT_ENTRIES + 3; i++) {
        journal_note(log, 0, 0, &(rtk_note){.kind = RTK_NOTE_ROLLBACK, .tick = i});
    }
    cr_expect(journal_first(log) == 3 && !journal_at(log, 2) && !journal_at(log, journal_end(log)));
    cr_expect_eq(journal_at(log, 3)->tick, 3);
    cr_expect_eq(journal_at(log, JOURNAL_KEPT_ENTRIES)->tick, JOURNAL_KEPT_ENTRIES);
    journal_destroy(log);
}
