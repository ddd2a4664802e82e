// Random histories of the chaos game, compared with the checks' models.
#include "cluster/tests/rig.h"

#include <stdlib.h>

TestSuite(histories, .fini = rig_clear);

static const char *const names[] = {"ann", "bob", "cy"};
static rtk_random generator;

static uint32_t below(uint32_t limit) {
    return rtk_random_below(&generator, limit);
}

static rtk_netsim_link sample_link(void) {
    rtk_netsim_link link = {.struct_size = sizeof link, .delay_us = (5 + below(70)) * MS};
    if (below(2)) {
        link.jitter_us = link.delay_us / 2;
        link.loss.chance_ppb = below(25) * (RTK_NETSIM_CERTAIN_PPB / 100);
        link.duplicate.chance_ppb = below(10) * (RTK_NETSIM_CERTAIN_PPB / 100);
    }
    return link;
}

static action_pace sample_pace(void) {
    static const uint32_t rates[] = {5, 12, 25, 30, 45, 60, 90};
    return (action_pace){.frame_rate = rates[below(RTK_COUNT_(rates))]};
}

// An action may come at a time when it is invalid, such as a command outside a match.
static void try_to(action step) {
    char *error = NULL;
    cluster_apply(sim, &step, &error);
    free(error);
}

static action sample_fault(const char *name) {
    action step = {.machine = name};
    switch (below(12)) {
    case 0:
    case 1:
    case 2: step.kind = ACTION_CORRUPT; break;
    case 3:
    case 4:
    case 5:
        step.kind = ACTION_STALL;
        step.stall.duration_us = below(600) * MS;
        step.stall.frames_only = below(2);
        break;
    case 6:
        step.kind = ACTION_FRAME_RATE;
        step.pace = sample_pace();
        break;
    case 7: step.kind = below(2) ? ACTION_HOLD : ACTION_PARTITION; break;
    case 8: step.kind = below(2) ? ACTION_RELEASE : ACTION_REPAIR; break;
    case 9: step.kind = below(2) ? ACTION_LEAVE : ACTION_CRASH; break;
    default:
        try_to((action){.kind = ACTION_START, .machine = name});
        step.kind = ACTION_JOIN;
        step.join.rejoin = below(2);
        step.join.spectator = !below(4);
    }
    return step;
}

static void start_history(uint32_t players) {
    bool dedicated = below(4);
    uint32_t first_tick = below(4) ? 0 : UINT32_MAX - below(60);
    uint64_t timeout_us =
        below(3) ? 0 : 300 * MS; // short enough for a stall to lose the player slot
    ACT(START, "server", .start = {.headless = dedicated, .pace.frame_rate = 60});
    ACT(HOST, "server", .host = {.first_tick = first_tick, .timeout_us = timeout_us});
    for (uint32_t i = 0; i < players; i++) {
        ACT(START, names[i], .start.pace.frame_rate = 60);
        ACT(JOIN, names[i], .join.window_ticks = below(4) ? 0 : 4 + below(12));
    }
    cluster_wait_until_playing(sim, SECOND_US);
    for (uint32_t i = 0; i < players; i++) {
        ACT(LINK, names[i], .link = sample_link());
        ACT(FRAME_RATE, names[i], .pace = sample_pace());
    }
}

static void play_turn(uint32_t players) {
    const char *name = names[below(players)];
    Order order = {{(uint8_t)below(CHAOS_MOVE_COUNT), (uint8_t)below(4), (uint8_t)below(3)}};
    action step = {
        .kind = ACTION_INPUT, .machine = name, .data = &order, .data_size = sizeof order};
    if (below(5) == 0) {
        step.kind = ACTION_COMMAND;
        step.text = "Order";
    } else if (below(10) == 0) {
        step = sample_fault(name);
    } else if (below(6) == 0 && !rig_machine("server")->headless) {
        step.machine = "server";
    }
    if (step.kind == ACTION_CORRUPT) {
        cluster_expect(sim, &(expected_finding){FINDING_DESYNC, "hashes", name, 0});
    }
    try_to(step);
    rig_wait(below(50) * MS);
}

static void play_history(uint64_t seed, outcome *totals) {
    generator = rtk_random_seeded(seed);
    rig_open(seed, "server_code", below(3) ? "0" : "1");
    uint32_t players = 2 + !below(4);
    start_history(players);
    for (int turn = 0; turn < 24; turn++) {
        play_turn(players);
    }
    if (below(10) == 0) {
        rig_wait(below(3) * SECOND_US); // time for the faults to have an effect
    }
    cluster_finish(sim);
    rig_close();
    // A desync that was injected just before the faults stopped may never occur.
    if (result.findings.count && !strstr(result.findings.items[0].message, "expected desync")) {
        cr_assert_fail("%s", rig_finding_text());
    }
    for (size_t i = 0; i < result.reached.count; i++) {
        outcome_reach(totals, result.reached.items[i].name, result.reached.items[i].count > 0);
    }
}

// RETICK_HISTORIES=N plays N of them in each of the two tests, which can run side by side.
static void play_histories(uint64_t first_seed) {
    const char *asked = getenv("RETICK_HISTORIES");
    uint64_t count = asked ? strtoull(asked, NULL, 10) : HISTORIES;
    outcome totals = {0};
    for (uint64_t i = 0; i < count; i++) {
        play_history(first_seed + 2 * i, &totals);
    }
    static const char *const provoked[] = {
        "handle-reused",
        "same-spawn-replayed",
        "spawn-undone",
        "destroy-undone",
        "event-replayed",
        "event-retracted",
        "event-heard-late",
        "event-unknown",
        "fields-forgotten",
        "repair",
        "gap",
        "window-full",
        "command-run",
        "reconnect",
    };
    for (size_t i = 0; i < RTK_COUNT_(provoked); i++) {
        uint64_t histories = outcome_reach_count(&totals, provoked[i]);
        cr_log_info("%s: %d of %d", provoked[i], (int)histories, (int)count);
        cr_expect_geq(histories * 50, count, "few histories reach %s", provoked[i]);
    }
    outcome_clear(&totals);
}

Test(histories, of_odd_seeds_match_the_model_and_leak_nothing) {
    play_histories(1);
}

Test(histories, of_even_seeds_match_the_model_and_leak_nothing) {
    play_histories(2);
}
