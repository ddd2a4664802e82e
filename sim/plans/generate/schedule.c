// Turns a setting into timed actions. Times and links are round numbers, as people will read them.
#include "generate/schedule.h"

#include <stdio.h>
#include <stdlib.h>

#define OTHER_SERVER_NAME "other server"
#define PERCENT_PPB 10000000U

enum {
    SHORT_TIMEOUT_MS = 1000,
    NAME_BYTES = 16,
    FRESH_LOADS = 2,
};

typedef struct drawer {
    const run_profile *setting;
    schedule *made;
    uint32_t length_ms;
    // Of the machine in hand.
    uint64_t seed;
    char name[NAME_BYTES];
    bool spectator;
    rtk_random random;
} drawer;

// Gives the machine's stream for this fault, and how hard that is.
static uint32_t begin_fault(drawer *d, injected_fault fault) {
    d->random = random_stream(d->seed + fault, d->name);
    return d->setting->severity[fault];
}

static void add(drawer *d, plan *steps, uint32_t at_ms, const action *step) {
    action timed = *step;
    timed.at_us = at_ms * MILLISECOND_US;
    timed.machine = step->machine ? step->machine : d->name;
    plan_add(steps, &timed);
    action *items = steps->actions.items;
    timed = items[steps->actions.count - 1];
    size_t place = steps->actions.count - 1;
    for (; place > 0 && items[place - 1].at_us > timed.at_us; place--) {
        items[place] = items[place - 1];
    }
    items[place] = timed;
}

#define ADD(d, part, at_ms, ...) add(d, &(d)->made->part, at_ms, &(action){.kind = __VA_ARGS__})

static uint32_t draw_time_ms(drawer *d, uint32_t from_percent, uint32_t to_percent) {
    return random_between(&d->random, d->length_ms / 100 * from_percent,
                          d->length_ms / 100 * to_percent);
}

static uint32_t draw_chance_ppb(drawer *d, injected_fault fault, uint32_t percent) {
    uint32_t severity = begin_fault(d, fault);
    return severity ? random_between(&d->random, 1, percent * severity) * PERCENT_PPB : 0;
}

static rtk_netsim_link draw_link(drawer *d) {
    static const uint32_t most_delay_ms[] = {20, 60, 120, 250};
    rtk_netsim_link link = {.struct_size = sizeof link};
    uint32_t severity = begin_fault(d, FAULT_DELAY);
    link.delay_us = random_between(&d->random, 0, most_delay_ms[severity] / 5) * MILLISECOND_US * 5;
    if ((severity = begin_fault(d, FAULT_JITTER))) {
        link.jitter_us = random_between(&d->random, 1, 15 * severity) * MILLISECOND_US;
        link.delay_us += link.jitter_us;
    }
    link.duplicate.chance_ppb = draw_chance_ppb(d, FAULT_DUPLICATE, 5);
    link.corrupt.chance_ppb = draw_chance_ppb(d, FAULT_CORRUPT, 2);
    link.loss.chance_ppb = draw_chance_ppb(d, FAULT_LOSS, 7);
    if (link.loss.chance_ppb && one_in(&d->random, 2)) {
        link.loss_model = RTK_NETSIM_MODEL_GEMODEL;
        link.gemodel = (rtk_netsim_gemodel){.to_bad_ppb = link.loss.chance_ppb / 4,
                                            .to_good_ppb = 25 * PERCENT_PPB,
                                            .bad_loss_ppb = RTK_NETSIM_CERTAIN_PPB};
        link.loss.chance_ppb = 0;
    }
    return link;
}

static action draw_start(drawer *d) {
    action step = {.kind = ACTION_START};
    step.start.has_clock = begin_fault(d, FAULT_WRAP) > 0;
    step.start.clock_us = step.start.has_clock ? 0 - draw_time_ms(d, 1, 50) * MILLISECOND_US : 0;
    return step;
}

static void add_start(drawer *d, plan *steps, uint32_t at_ms) {
    action start = draw_start(d);
    add(d, steps, at_ms, &start);
    add(d, steps, at_ms, &(action){.kind = ACTION_LINK, .link = draw_link(d)});
}

// How often a passing fault strikes one machine.
static uint32_t draw_count(drawer *d, injected_fault fault) {
    uint32_t severity = begin_fault(d, fault);
    uint32_t lengths =
        (d->setting->ticks + RANDOM_RUN_DEFAULT_TICKS - 1) / RANDOM_RUN_DEFAULT_TICKS;
    return random_between(&d->random, 0, severity * lengths);
}

static uint32_t draw_duration_ms(drawer *d, injected_fault fault) {
    static const uint32_t most_ms[] = {0, 200, 600, 2000};
    return 10 * random_between(&d->random, 2, most_ms[d->setting->severity[fault]] / 10);
}

static void add_partitions(drawer *d) {
    for (uint32_t count = draw_count(d, FAULT_PARTITION); count > 0; count--) {
        uint32_t at_ms = draw_time_ms(d, 0, 90);
        uint32_t end_ms = at_ms + draw_duration_ms(d, FAULT_PARTITION);
        action_ways ways = (action_ways)random_between(&d->random, 0, ACTION_INCOMING);
        bool holds = one_in(&d->random, 3);
        ADD(d, faults, at_ms, holds ? ACTION_HOLD : ACTION_PARTITION, .ways = ways);
        ADD(d, faults, end_ms, holds ? ACTION_RELEASE : ACTION_REPAIR, .ways = ways);
    }
}

// One partition that outlasts the server's patience.
static void add_reconnect(drawer *d) {
    uint32_t severity = begin_fault(d, FAULT_RECONNECT);
    if (random_between(&d->random, 1, FAULT_MAX_SEVERITY) <= severity) {
        uint32_t at_ms = draw_time_ms(d, 5, 60);
        uint32_t end_ms = at_ms + SHORT_TIMEOUT_MS + 100 * random_between(&d->random, 1, 10);
        action_ways ways = (action_ways)random_between(&d->random, 0, ACTION_INCOMING);
        ADD(d, faults, at_ms, ACTION_PARTITION, .ways = ways);
        ADD(d, faults, end_ms, ACTION_REPAIR, .ways = ways);
    }
}

static void add_stalls(drawer *d) {
    for (uint32_t count = draw_count(d, FAULT_STALL); count > 0; count--) {
        action step = {.kind = ACTION_STALL};
        step.stall.duration_us = draw_duration_ms(d, FAULT_STALL) * MILLISECOND_US;
        step.stall.frames_only = one_in(&d->random, 3);
        add(d, &d->made->faults, draw_time_ms(d, 0, 95), &step);
    }
}

static void add_paces(drawer *d) {
    static const uint32_t frame_rates[] = {10, 20, 24, 59, 60, 61, 90, 240};
    for (uint32_t count = draw_count(d, FAULT_PACE); count > 0; count--) {
        uint32_t at_ms = draw_time_ms(d, 0, 80);
        if (one_in(&d->random, 3)) {
            int32_t percent = (int32_t)random_between(&d->random, 0, 10) - 5;
            ADD(d, faults, at_ms, ACTION_DRIFT, .drift_ppm = percent * 10000);
        } else {
            uint32_t frame_rate = PICK(&d->random, frame_rates);
            ADD(d, faults, at_ms, ACTION_FRAME_RATE, .pace = {frame_rate, one_in(&d->random, 2)});
        }
    }
}

// Loads come in the first part of a run, as what they spoil may take long to show.
static void add_fetches(drawer *d) {
    for (uint32_t count = draw_count(d, FAULT_FETCH_WORLD); count > 0; count--) {
        ADD(d, faults, draw_time_ms(d, 5, 60), ACTION_FETCH_WORLD);
    }
}

static void add_absence(drawer *d, injected_fault fault, uint32_t after_ms) {
    uint32_t severity = begin_fault(d, fault);
    if (random_between(&d->random, 1, FAULT_MAX_SEVERITY + 1) > severity) {
        return;
    }
    uint32_t at_ms = after_ms + draw_time_ms(d, 5, 40);
    uint32_t back_ms = at_ms + draw_time_ms(d, 0, 15);
    bool stops = fault == FAULT_CRASH;
    ADD(d, faults, at_ms,
        !stops                  ? ACTION_LEAVE
        : one_in(&d->random, 3) ? ACTION_QUIT
                                : ACTION_CRASH);
    if ((d->setting->fixed_roster && !d->spectator) || one_in(&d->random, 5)) {
        return;
    }
    if (stops) {
        ADD(d, faults, back_ms, ACTION_START);
    }
    ADD(d, faults, back_ms, ACTION_JOIN,
        .join = {.spectator = d->spectator, .rejoin = one_in(&d->random, 2)});
}

// Returns when it joins.
static uint32_t add_arrival(drawer *d, bool stays) {
    const run_profile *setting = d->setting;
    bool may_be_late = d->spectator || (!stays && !setting->fixed_roster);
    uint32_t severity = begin_fault(d, FAULT_JOIN);
    if (may_be_late && random_between(&d->random, 0, FAULT_MAX_SEVERITY) <= severity && severity) {
        uint32_t at_ms = draw_time_ms(d, 2, 50);
        add_start(d, &d->made->faults, at_ms);
        ADD(d, faults, at_ms, ACTION_JOIN, .join.spectator = d->spectator);
        return at_ms;
    }
    if (setting->severity[FAULT_REMATCH] && !d->spectator && !may_be_late) {
        add_start(d, &d->made->earlier_match, 0);
        ADD(d, earlier_match, 0, ACTION_JOIN, .peer = OTHER_SERVER_NAME);
    } else {
        add_start(d, &d->made->opening, 0);
    }
    ADD(d, opening, 0, ACTION_JOIN, .join.spectator = d->spectator);
    return 0;
}

static void add_client(drawer *d, bool stays) {
    uint32_t joins_ms = add_arrival(d, stays);
    add_partitions(d);
    add_reconnect(d);
    add_stalls(d);
    add_paces(d);
    add_fetches(d);
    if (!stays) {
        add_absence(d, FAULT_LEAVE, joins_ms);
        add_absence(d, FAULT_CRASH, joins_ms);
    }
}

// The server goes, or is only cut off and goes on alone. At the hardest its successor goes too.
static void add_host_loss(drawer *d) {
    static const action_kind ends[] = {ACTION_CRASH, ACTION_CRASH, ACTION_QUIT, ACTION_LEAVE,
                                       ACTION_PARTITION};
    uint32_t severity = begin_fault(d, FAULT_HOST_LOSS);
    if (!severity) {
        return;
    }
    uint32_t at_ms = draw_time_ms(d, 10, 40);
    uint32_t over_ms = at_ms + SHORT_TIMEOUT_MS + 100 * random_between(&d->random, 1, 30);
    action_kind end = PICK(&d->random, ends);
    ADD(d, faults, at_ms, end);
    if (end == ACTION_PARTITION) {
        ADD(d, faults, over_ms, ACTION_REPAIR);
    } else if (d->setting->server_plays && one_in(&d->random, 2)) {
        if (end != ACTION_LEAVE) {
            ADD(d, faults, over_ms, ACTION_START);
        }
        ADD(d, faults, over_ms, ACTION_JOIN);
    }
    if (severity == FAULT_MAX_SEVERITY) {
        ADD(d, faults, over_ms + draw_time_ms(d, 0, 20), ACTION_CRASH, .machine = ANY_HOST_NAME);
    }
}

static action draw_hosting(drawer *d) {
    const run_profile *setting = d->setting;
    // The longest partitions then cost a player its connection, and only some games allow that.
    bool impatient = setting->severity[FAULT_PARTITION] == FAULT_MAX_SEVERITY ||
                     setting->severity[FAULT_RECONNECT] || setting->severity[FAULT_HOST_LOSS];
    action step = {.kind = ACTION_HOST};
    step.host.timeout_us =
        impatient && setting->may_lose_players ? SHORT_TIMEOUT_MS * MILLISECOND_US : 0;
    if (begin_fault(d, FAULT_WRAP)) {
        step.host.first_command = (uint16_t)(UINT16_MAX - random_between(&d->random, 0, 4));
        uint32_t ticks_left = random_between(&d->random, 1, setting->ticks);
        step.host.first_tick = setting->counts_from_zero ? 0 : 0 - ticks_left;
    }
    return step;
}

static void add_servers(drawer *d) {
    const run_profile *setting = d->setting;
    snprintf(d->name, sizeof d->name, SERVER_NAME);
    action start = draw_start(d);
    start.start.headless = !setting->server_plays;
    add(d, &d->made->earlier_match, 0, &start);
    action hosting = draw_hosting(d);
    add(d, &d->made->earlier_match, 0, &hosting);
    add_host_loss(d);
    add_stalls(d);
    if (setting->severity[FAULT_REMATCH]) {
        ADD(d, earlier_match, 0, ACTION_START, .machine = OTHER_SERVER_NAME,
            .start.headless = true);
        ADD(d, earlier_match, 0, ACTION_HOST, .machine = OTHER_SERVER_NAME);
        d->made->earlier_match.end_us = setting->severity[FAULT_REMATCH] * MILLISECOND_US * 500;
    }
}

// It has a perfect link and no faults, so that it misses no tick.
static void add_sync_test(drawer *d) {
    snprintf(d->name, sizeof d->name, "sync-test");
    ADD(d, opening, 0, ACTION_START, .start.headless = true);
    ADD(d, opening, 0, ACTION_JOIN,
        .join = {.spectator = true, .sync_test_ticks = d->setting->sync_test_ticks});
}

// It starts anew from time to time, and so loads a save into an instance that has run no tick.
static void add_fresh_loads(drawer *d) {
    snprintf(d->name, sizeof d->name, "fresh-load");
    d->random = random_stream(d->seed, d->name);
    for (uint32_t i = 0; i < FRESH_LOADS; i++) {
        uint32_t at_ms = draw_time_ms(d, 5 + i * 80 / FRESH_LOADS, (i + 1) * 80 / FRESH_LOADS);
        if (i > 0) {
            ADD(d, faults, at_ms, ACTION_QUIT);
        }
        ADD(d, faults, at_ms, ACTION_START, .start.headless = true);
        ADD(d, faults, at_ms, ACTION_JOIN, .join = {.spectator = true, .window_ticks = 1});
    }
}

void schedule_name_player(uint32_t index, char *name, size_t capacity) {
    static const char *const colours[] = {"red",  "blue", "green", "gold",
                                          "pink", "teal", "gray",  "plum"};
    if (index < RTK_COUNT_(colours)) {
        snprintf(name, capacity, "%s", colours[index]);
    } else {
        snprintf(name, capacity, "p%u", index + 1);
    }
}

schedule schedule_sample(uint64_t seed, const run_profile *setting) {
    schedule made = {0};
    rtk_random random = random_stream(seed, "schedule");
    drawer d = {setting, &made, (uint32_t)(setting->ticks * UINT64_C(1000) / setting->tick_rate),
                .seed = rtk_random_bits(&random)};
    made.faults.end_us = d.length_ms * MILLISECOND_US;
    add_servers(&d);
    for (uint32_t i = 0; i < setting->players - setting->server_plays; i++) {
        schedule_name_player(i, d.name, sizeof d.name);
        add_client(&d, i < setting->least_players);
    }
    if (setting->severity[FAULT_SPECTATOR]) {
        snprintf(d.name, sizeof d.name, "spectator");
        d.spectator = true;
        add_client(&d, false);
    }
    if (setting->sync_test_ticks) {
        add_sync_test(&d);
        add_fresh_loads(&d);
    }
    if (setting->severity[FAULT_REMATCH]) {
        ADD(&d, opening, 0, ACTION_QUIT, .machine = OTHER_SERVER_NAME);
    }
    return made;
}

void schedule_clear(schedule *drawn) {
    plan_clear(&drawn->earlier_match);
    plan_clear(&drawn->opening);
    plan_clear(&drawn->faults);
}
