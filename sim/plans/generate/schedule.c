// Turns a profile into timed actions.
#include "generate/schedule.h"

#include "generate/faults.h"
#include "generate/machines.h"
#include "generate/pacing.h"

#include <stdio.h>
#include <stdlib.h>

#define OTHER_SERVER_NAME "other server"

enum {
    FRESH_LOADS = 2,
    MOST_NEWCOMERS = 12,
    NEWCOMER_STAY_MS = 250,
};

typedef struct scheduler {
    const run_profile *profile;
    schedule *made;
    uint32_t length_ms;
    uint64_t seed;
    // The machine whose actions are being added.
    char name[MACHINE_NAME_BYTES];
    bool spectator;
    rtk_random random;
} scheduler;

// Switches to the machine's random stream for this fault, and returns the fault's severity.
static uint32_t begin_fault(scheduler *self, injected_fault fault) {
    self->random = random_stream(self->seed + fault, self->name);
    return self->profile->severity[fault];
}

// Keeps the plan in order of time.
static void add(scheduler *self, plan *steps, uint32_t at_ms, const action *step) {
    action timed = *step;
    timed.at_us = at_ms * MILLISECOND_US;
    timed.machine = step->machine ? step->machine : self->name;
    plan_add(steps, &timed);
    action *items = steps->actions.items;
    timed = items[steps->actions.count - 1];
    size_t index = steps->actions.count - 1;
    for (; index > 0 && items[index - 1].at_us > timed.at_us; index--) {
        items[index] = items[index - 1];
    }
    items[index] = timed;
}

#define ADD(self, part, at_ms, ...)                                                                \
    add(self, &(self)->made->part, at_ms, &(action){.kind = __VA_ARGS__})

static uint32_t sample_time_ms(scheduler *self, uint32_t from_percent, uint32_t to_percent) {
    return random_between(&self->random, self->length_ms / 100 * from_percent,
                          self->length_ms / 100 * to_percent);
}

static action sample_start(scheduler *self) {
    action step = {.kind = ACTION_START};
    step.start.has_clock = begin_fault(self, FAULT_WRAP) > 0;
    step.start.clock_us =
        step.start.has_clock ? 0 - sample_time_ms(self, 1, 50) * MILLISECOND_US : 0;
    return step;
}

static void add_start(scheduler *self, plan *steps, uint32_t at_ms) {
    action start = sample_start(self);
    add(self, steps, at_ms, &start);
    rtk_netsim_link link = sample_link_by_severity(self->profile->severity, self->seed, self->name);
    add(self, steps, at_ms, &(action){.kind = ACTION_LINK, .link = link});
}

// Returns how many times a temporary fault hits the machine.
static uint32_t sample_count(scheduler *self, injected_fault fault) {
    uint32_t severity = begin_fault(self, fault);
    uint32_t lengths =
        (self->profile->ticks + RANDOM_RUN_DEFAULT_TICKS - 1) / RANDOM_RUN_DEFAULT_TICKS;
    return random_between(&self->random, 0, severity * lengths);
}

static void add_partition(scheduler *self, uint32_t at_ms, uint32_t end_ms, action partition) {
    action end = partition_end(&partition);
    add(self, &self->made->faults, at_ms, &partition);
    add(self, &self->made->faults, end_ms, &end);
}

static void add_partitions(scheduler *self) {
    uint32_t severity = self->profile->severity[FAULT_PARTITION];
    for (uint32_t count = sample_count(self, FAULT_PARTITION); count > 0; count--) {
        uint32_t at_ms = sample_time_ms(self, 0, 90);
        uint32_t end_ms = at_ms + sample_outage_ms(&self->random, severity);
        action partition = {.ways = sample_directions(&self->random)};
        partition.kind = sample_partition_kind(&self->random);
        add_partition(self, at_ms, end_ms, partition);
    }
}

// A reconnect is forced by one partition that lasts longer than the server's timeout.
static void add_reconnect(scheduler *self) {
    uint32_t severity = begin_fault(self, FAULT_RECONNECT);
    if (random_between(&self->random, 1, FAULT_MAX_SEVERITY) <= severity) {
        uint32_t at_ms = sample_time_ms(self, 5, 60);
        uint32_t end_ms = at_ms + SHORT_TIMEOUT_MS + 100 * random_between(&self->random, 1, 10);
        add_partition(self, at_ms, end_ms,
                      (action){.kind = ACTION_PARTITION, .ways = sample_directions(&self->random)});
    }
}

static void add_stalls(scheduler *self) {
    for (uint32_t count = sample_count(self, FAULT_STALL); count > 0; count--) {
        action step = sample_stall(&self->random, self->profile->severity[FAULT_STALL]);
        add(self, &self->made->faults, sample_time_ms(self, 0, 95), &step);
    }
}

static void add_pace_changes(scheduler *self) {
    for (uint32_t count = sample_count(self, FAULT_PACE); count > 0; count--) {
        uint32_t at_ms = sample_time_ms(self, 0, 80);
        action step = sample_pace_change(&self->random);
        add(self, &self->made->faults, at_ms, &step);
    }
}

// Loads come early in a run, because the damage of a bad load may take long to show.
static void add_fetches(scheduler *self) {
    for (uint32_t count = sample_count(self, FAULT_FETCH_WORLD); count > 0; count--) {
        ADD(self, faults, sample_time_ms(self, 5, 60), ACTION_FETCH_WORLD);
    }
}

// One comes at the very start.
static void add_input_delays(scheduler *self) {
    for (uint32_t count = sample_count(self, FAULT_INPUT_DELAY); count > 0; count--) {
        uint32_t at_ms = count == 1 ? 0 : sample_time_ms(self, 0, 80);
        action step = sample_input_delay(&self->random);
        add(self, &self->made->faults, at_ms, &step);
    }
}

// A player's is refused unless the game allows it. The bots end all pauses.
static void add_pauses(scheduler *self, const char *machine) {
    for (uint32_t count = sample_count(self, FAULT_PAUSE); count > 0; count--) {
        uint32_t at_ms = sample_time_ms(self, 0, 90);
        action step = sample_pause(&self->random);
        step.machine = machine;
        add(self, &self->made->faults, at_ms, &step);
    }
}

static void add_absence(scheduler *self, injected_fault fault, uint32_t after_ms) {
    uint32_t severity = begin_fault(self, fault);
    if (random_between(&self->random, 1, FAULT_MAX_SEVERITY + 1) > severity) {
        return;
    }
    uint32_t at_ms = after_ms + sample_time_ms(self, 5, 40);
    uint32_t back_ms = at_ms + sample_time_ms(self, 0, 15);
    bool stops = fault == FAULT_CRASH;
    ADD(self, faults, at_ms, stops ? sample_stop_kind(&self->random) : ACTION_LEAVE);
    if ((self->profile->fixed_roster && !self->spectator) || one_in(&self->random, 5)) {
        return;
    }
    if (stops) {
        ADD(self, faults, back_ms, ACTION_START);
    }
    action join = sample_return(&self->random, self->spectator);
    add(self, &self->made->faults, back_ms, &join);
}

static void add_kick(scheduler *self, uint32_t after_ms) {
    uint32_t severity = begin_fault(self, FAULT_KICK);
    if (random_between(&self->random, 1, FAULT_MAX_SEVERITY + 1) > severity) {
        return;
    }
    uint32_t at_ms = after_ms + sample_time_ms(self, 10, 45);
    action kick = sample_kick(&self->random, self->name);
    kick.machine = CURRENT_HOST_NAME;
    add(self, &self->made->faults, at_ms, &kick);
    if (!self->profile->fixed_roster || self->spectator) {
        action join = sample_return(&self->random, self->spectator);
        add(self, &self->made->faults, at_ms + sample_time_ms(self, 0, 15), &join);
    }
}

// One player leaves, and strangers come and go until one of them must have had its slot. Then the
// player returns, sometimes while the last stranger is still there.
static void add_newcomers(scheduler *self, uint32_t leaver_index) {
    const run_profile *profile = self->profile;
    char leaver[MACHINE_NAME_BYTES];
    char payload[RTK_MAX_PAYLOAD_BYTES + 1];
    name_player_machine(leaver_index, leaver);
    snprintf(self->name, sizeof self->name, NEWCOMER_NAME);
    if (!begin_fault(self, FAULT_NEWCOMER)) {
        return;
    }
    uint32_t at_ms = sample_time_ms(self, 10, 50);
    ADD(self, faults, at_ms, ACTION_LEAVE, .machine = leaver);
    ADD(self, faults, at_ms, ACTION_START);
    for (uint32_t i = 0; i < profile->slots - profile->players + 2 && i < MOST_NEWCOMERS; i++) {
        action join = sample_newcomer(
            &self->random, profile->has_approver ? profile->valid_payload : NULL, payload);
        add(self, &self->made->faults, at_ms, &join);
        at_ms += NEWCOMER_STAY_MS;
    }
    bool stays = one_in(&self->random, 2) && profile->slots > profile->players;
    ADD(self, faults, at_ms + (stays ? 4 * NEWCOMER_STAY_MS : 0), ACTION_LEAVE);
    ADD(self, faults, at_ms + NEWCOMER_STAY_MS, ACTION_JOIN, .machine = leaver,
        .join.rejoin = true);
}

// Returns the time at which the machine joins.
static uint32_t add_arrival(scheduler *self, bool stays) {
    const run_profile *profile = self->profile;
    bool may_be_late = self->spectator || (!stays && !profile->fixed_roster);
    uint32_t severity = begin_fault(self, FAULT_JOIN);
    if (may_be_late && random_between(&self->random, 0, FAULT_MAX_SEVERITY) <= severity &&
        severity) {
        uint32_t at_ms = sample_time_ms(self, 2, 50);
        add_start(self, &self->made->faults, at_ms);
        ADD(self, faults, at_ms, ACTION_JOIN, .join.spectator = self->spectator);
        return at_ms;
    }
    if (profile->severity[FAULT_REMATCH] && !self->spectator && !may_be_late) {
        add_start(self, &self->made->earlier_match, 0);
        ADD(self, earlier_match, 0, ACTION_JOIN, .peer = OTHER_SERVER_NAME);
    } else {
        add_start(self, &self->made->opening, 0);
    }
    ADD(self, opening, 0, ACTION_JOIN, .join.spectator = self->spectator);
    return 0;
}

static void add_client(scheduler *self, bool stays) {
    uint32_t joins_ms = add_arrival(self, stays);
    add_partitions(self);
    add_reconnect(self);
    add_stalls(self);
    add_pace_changes(self);
    add_fetches(self);
    add_input_delays(self);
    add_pauses(self, NULL);
    if (!stays) {
        add_absence(self, FAULT_LEAVE, joins_ms);
        add_absence(self, FAULT_CRASH, joins_ms);
        add_kick(self, joins_ms);
    }
}

// The server stops, or is partitioned and continues alone. At the highest severity its successor
// crashes too.
static void add_host_loss(scheduler *self) {
    uint32_t severity = begin_fault(self, FAULT_HOST_LOSS);
    if (!severity) {
        return;
    }
    uint32_t at_ms = sample_time_ms(self, 10, 40);
    uint32_t over_ms = at_ms + SHORT_TIMEOUT_MS + 100 * random_between(&self->random, 1, 30);
    action_kind end = sample_host_loss_kind(&self->random, true);
    ADD(self, faults, at_ms, end);
    if (end == ACTION_PARTITION) {
        ADD(self, faults, over_ms, ACTION_REPAIR);
    } else if (self->profile->server_plays && one_in(&self->random, 2)) {
        if (end != ACTION_LEAVE) {
            ADD(self, faults, over_ms, ACTION_START);
        }
        ADD(self, faults, over_ms, ACTION_JOIN);
    }
    if (severity == FAULT_MAX_SEVERITY) {
        ADD(self, faults, over_ms + sample_time_ms(self, 0, 20), ACTION_CRASH,
            .machine = CURRENT_HOST_NAME);
    }
}

typedef struct timed_split {
    scheduler *self;
    uint32_t at_ms;
} timed_split;

static void add_split_link(void *context, const action *step) {
    const timed_split *when = context;
    add(when->self, &when->self->made->faults, when->at_ms, step);
}

// At the highest severity a second split follows, which may cut the forks of the first again.
static void add_splits(scheduler *self) {
    const run_profile *profile = self->profile;
    char players[RTK_MAX_PLAYERS][MACHINE_NAME_BYTES];
    const char *machines[RTK_MAX_PLAYERS + 2] = {SERVER_NAME};
    size_t count = 1;
    for (uint32_t i = 0; i < profile->players - profile->server_plays; i++) {
        name_player_machine(i, players[i]);
        machines[count++] = players[i];
    }
    machines[count] = SPECTATOR_NAME;
    count += profile->severity[FAULT_SPECTATOR] > 0;
    snprintf(self->name, sizeof self->name, SERVER_NAME);
    uint32_t severity = begin_fault(self, FAULT_SPLIT);
    for (uint32_t i = 0; i < (severity + 1) / 2; i++) {
        network_split split = sample_split(&self->random, severity);
        timed_split when = {self, sample_time_ms(self, 5 + 25 * i, 30 + 25 * i)};
        split_each_link(&split, machines, count, ACTION_PARTITION, add_split_link, &when);
        when.at_ms += split.duration_ms;
        split_each_link(&split, machines, count, ACTION_REPAIR, add_split_link, &when);
    }
}

// The action stands for all of save_and_host_again.
static void add_saves(scheduler *self) {
    uint32_t severity = begin_fault(self, FAULT_SAVE);
    for (uint32_t count = (severity + 1) / 2; count > 0; count--) {
        ADD(self, faults, sample_time_ms(self, 5, 80), ACTION_SAVE);
    }
}

static action sample_hosting(scheduler *self) {
    const run_profile *profile = self->profile;
    // The longest partitions then cost a player its connection, and only some games allow that.
    bool has_short_timeout = profile->severity[FAULT_PARTITION] == FAULT_MAX_SEVERITY ||
                             profile->severity[FAULT_RECONNECT] ||
                             profile->severity[FAULT_HOST_LOSS] || profile->severity[FAULT_SPLIT];
    action step = {.kind = ACTION_HOST};
    step.host.timeout_us =
        has_short_timeout && profile->may_lose_players ? SHORT_TIMEOUT_MS * MILLISECOND_US : 0;
    if (begin_fault(self, FAULT_WRAP)) {
        step.host.first_command = (uint16_t)(UINT16_MAX - random_between(&self->random, 0, 4));
        uint32_t ticks_left = random_between(&self->random, 1, profile->ticks);
        step.host.first_tick = profile->counts_from_zero ? 0 : 0 - ticks_left;
    }
    return step;
}

static void add_servers(scheduler *self) {
    const run_profile *profile = self->profile;
    snprintf(self->name, sizeof self->name, SERVER_NAME);
    action start = sample_start(self);
    start.start.headless = !profile->server_plays;
    add(self, &self->made->earlier_match, 0, &start);
    action hosting = sample_hosting(self);
    add(self, &self->made->earlier_match, 0, &hosting);
    add_host_loss(self);
    add_stalls(self);
    add_pauses(self, CURRENT_HOST_NAME);
    add_saves(self);
    if (profile->server_plays) {
        add_input_delays(self);
    }
    if (profile->severity[FAULT_REMATCH]) {
        ADD(self, earlier_match, 0, ACTION_START, .machine = OTHER_SERVER_NAME,
            .start.headless = true);
        ADD(self, earlier_match, 0, ACTION_HOST, .machine = OTHER_SERVER_NAME);
        self->made->earlier_match.end_us = profile->severity[FAULT_REMATCH] * MILLISECOND_US * 500;
    }
}

// This machine has a perfect link and no faults, so that it misses no tick.
static void add_sync_test(scheduler *self) {
    snprintf(self->name, sizeof self->name, "sync-test");
    ADD(self, opening, 0, ACTION_START, .start.headless = true);
    ADD(self, opening, 0, ACTION_JOIN,
        .join = {.spectator = true, .sync_test_ticks = self->profile->sync_test_ticks});
}

// This machine restarts from time to time, and so loads a save into an instance that has run no
// tick.
static void add_fresh_loads(scheduler *self) {
    snprintf(self->name, sizeof self->name, "fresh-load");
    self->random = random_stream(self->seed, self->name);
    for (uint32_t i = 0; i < FRESH_LOADS; i++) {
        uint32_t at_ms = sample_time_ms(self, 5 + i * 80 / FRESH_LOADS, (i + 1) * 80 / FRESH_LOADS);
        if (i > 0) {
            ADD(self, faults, at_ms, ACTION_QUIT);
        }
        ADD(self, faults, at_ms, ACTION_START, .start.headless = true);
        ADD(self, faults, at_ms, ACTION_JOIN, .join = {.spectator = true, .window_ticks = 1});
    }
}

// In a lockstep game, this machine runs most of the match at once, and with no frames.
static void add_late_joiner(scheduler *self) {
    snprintf(self->name, sizeof self->name, "late-joiner");
    self->random = random_stream(self->seed, self->name);
    uint32_t at_ms = sample_time_ms(self, 50, 90);
    ADD(self, faults, at_ms, ACTION_START, .start.headless = true);
    ADD(self, faults, at_ms, ACTION_JOIN, .join.spectator = true);
}

schedule schedule_sample(uint64_t seed, const run_profile *profile) {
    schedule made = {0};
    rtk_random random = random_stream(seed, "schedule");
    scheduler self = {profile, &made,
                      (uint32_t)(profile->ticks * UINT64_C(1000) / profile->tick_rate),
                      .seed = rtk_random_bits(&random)};
    made.faults.end_us = self.length_ms * MILLISECOND_US;
    add_servers(&self);
    for (uint32_t i = 0; i < profile->players - profile->server_plays; i++) {
        name_player_machine(i, self.name);
        add_client(&self, i < profile->least_players);
    }
    if (profile->players - profile->server_plays > profile->least_players) {
        add_newcomers(&self, profile->players - profile->server_plays - 1);
    }
    if (profile->severity[FAULT_SPECTATOR]) {
        snprintf(self.name, sizeof self.name, SPECTATOR_NAME);
        self.spectator = true;
        add_client(&self, false);
    }
    add_splits(&self);
    if (profile->lockstep) {
        add_late_joiner(&self);
    } else if (profile->sync_test_ticks) {
        add_sync_test(&self);
        add_fresh_loads(&self);
    }
    if (profile->severity[FAULT_REMATCH]) {
        ADD(&self, opening, 0, ACTION_QUIT, .machine = OTHER_SERVER_NAME);
    }
    return made;
}

void schedule_clear(schedule *sampled) {
    plan_clear(&sampled->earlier_match);
    plan_clear(&sampled->opening);
    plan_clear(&sampled->faults);
}
