// Keeps track of a match's participants, and applies the faults that the caller asks for.
#include "generate/match_driver.h"

#include "generate/run_profile.h"
#include "generate/saving.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_STARTS = 32,
    MOST_HOSTS_LOST = 2,
    MOST_SAVES = 3,
    LEAST_FRAME_RATE = 30,
    RECOVERY_MS = 500, // so that outages in a row don't add up to a timeout
    WRAP_AFTER_MS = 500,
    WRAP_AFTER_TICKS = 30,
};

static bool apply(const match_driver *self, const char *machine, action step) {
    step.machine = machine;
    return try_action(self->run->sim, &step);
}

static bool is_server(const participant *who) {
    return strcmp(who->name, SERVER_NAME) == 0;
}

// ---- Starting

// One steady frame for each tick is the least work, and gives each input exactly the ticks that it
// is meant to have.
static action start_action(const match_driver *self) {
    action step = {.kind = ACTION_START};
    if (!self->setup.uneven_frames) {
        uint32_t rate = self->game->tick_rate;
        rate = rate < LEAST_FRAME_RATE ? LEAST_FRAME_RATE : rate;
        step.start.pace =
            (action_pace){rate < PLAN_MAX_FRAME_RATE ? rate : PLAN_MAX_FRAME_RATE, true};
    }
    step.start.has_clock = self->setup.wraps_counters;
    step.start.clock_us = step.start.has_clock ? 0 - WRAP_AFTER_MS * MILLISECOND_US : 0;
    return step;
}

static participant *add_participant(match_driver *self, const char *name) {
    participant *added = &self->participants[self->participant_count++];
    snprintf(added->name, sizeof added->name, "%s", name);
    return added;
}

static void add_client(match_driver *self, const char *name, bool is_spectator) {
    static const uint32_t delays_ms[] = {20, 0, 10, 5, 35, 50, 80, 150};
    const uint32_t short_delays = 4; // the first ones, which don't count as a fault
    add_participant(self, name)->is_spectator = is_spectator;
    self->starts += apply(self, name, start_action(self));
    uint32_t choices =
        has_fault(self->setup.allowed_faults, FAULT_DELAY) ? RTK_COUNT_(delays_ms) : short_delays;
    action link = {.kind = ACTION_LINK, .link.struct_size = sizeof link.link};
    link.link.delay_us = delays_ms[self->setup.delay_choice % choices] * MILLISECOND_US;
    apply(self, name, link);
    apply(self, name,
          (action){
              .kind = ACTION_JOIN, .peer = self->run->successor, .join.spectator = is_spectator});
}

static void add_player(match_driver *self) {
    char name[MACHINE_NAME_BYTES];
    name_player_machine(self->players++, name);
    add_client(self, name, false);
}

static char *start_server(match_driver *self) {
    action start = start_action(self);
    start.machine = SERVER_NAME;
    start.start.headless = !self->setup.server_plays;
    action host = {.kind = ACTION_HOST, .machine = SERVER_NAME};
    host.host.timeout_us = self->setup.short_timeout ? SHORT_TIMEOUT_MS * MILLISECOND_US : 0;
    if (self->setup.wraps_counters) {
        host.host.first_command = UINT16_MAX - 1;
        host.host.first_tick = self->game->adapter ? 0 : 0U - WRAP_AFTER_TICKS;
    }
    char *error = NULL;
    if (cluster_apply(self->run->sim, &start, &error)) {
        cluster_apply(self->run->sim, &host, &error);
    }
    return error;
}

char *match_driver_start(match_driver *self, generated_run *run, match_setup setup) {
    const rtk_game_info *game = rtk_game_get_info(cluster_game(run->sim));
    setup.server_plays &= !game->adapter && setup.first_players > 1;
    setup.short_timeout &= has_fault(setup.allowed_faults, FAULT_RECONNECT) ||
                           has_fault(setup.allowed_faults, FAULT_SPLIT);
    setup.wraps_counters &= has_fault(setup.allowed_faults, FAULT_WRAP);
    *self = (match_driver){.run = run,
                           .setup = setup,
                           .game = game,
                           .pauses.random = random_stream(run->seed, "pauses")};
    char *error = start_server(self);
    if (error) {
        return error;
    }
    if (setup.server_plays) {
        add_participant(self, SERVER_NAME);
        self->players++;
    }
    while (self->players < setup.first_players) {
        add_player(self);
    }
    cluster_wait_until_playing(run->sim, JOIN_LIMIT_US);
    return NULL;
}

static void apply_to_link(void *sim, const action *step) {
    try_action(sim, step);
}

static void apply_split(const match_driver *self, action_kind kind) {
    const char *machines[MOST_PARTICIPANTS + 1] = {SERVER_NAME};
    size_t count = 1;
    for (size_t i = self->setup.server_plays; i < self->participant_count; i++) {
        machines[count++] = self->participants[i].name;
    }
    split_each_link(&self->split, machines, count, kind, apply_to_link, self->run->sim);
}

void match_driver_update(match_driver *self) {
    cluster *sim = self->run->sim;
    if (self->split_end_us && self->split_end_us <= cluster_now_us(sim)) {
        self->split_end_us = 0;
        apply_split(self, ACTION_REPAIR);
    }
    participant *end = self->participants + self->participant_count;
    for (participant *who = self->participants; who < end; who++) {
        if (who->partition_end_us && who->partition_end_us <= cluster_now_us(sim)) {
            who->partition_end_us = 0;
            apply(self, who->name, who->partition_end);
        }
    }
    for (participant *who = self->participants; who < end; who++) {
        devices_release_keys(&who->devices, sim, who->name);
    }
    pause_ender_act(&self->pauses, sim);
    if (self->hosts_lost || self->has_split) {
        generated_run_track_host(self->run);
    }
}

// ---- Joining and leaving

static void bring_back(match_driver *self, participant *who, rtk_random *random) {
    const cluster_machine *machine = cluster_find(self->run->sim, who->name, NULL);
    if (machine && !machine->runtime && self->starts < MOST_STARTS) {
        self->starts += apply(self, who->name, start_action(self));
    }
    action join = sample_return(random, who->is_spectator);
    join.peer = self->run->successor;
    who->is_away = !apply(self, who->name, join);
}

void match_driver_join(match_driver *self, rtk_random *random) {
    for (size_t i = 0; i < self->participant_count; i++) {
        participant *who = &self->participants[i];
        if (who->is_away && (who->is_spectator || !self->game->fixed_roster)) {
            bring_back(self, who, random);
            return;
        }
    }
    if (self->players < self->setup.most_players) {
        add_player(self);
    }
}

void match_driver_add_spectator(match_driver *self) {
    if (!self->has_spectator) {
        self->has_spectator = true;
        add_client(self, SPECTATOR_NAME, true);
    }
}

// The game's minimum number of players always stays, and so does the host.
static bool may_go(const match_driver *self, const participant *who) {
    const cluster_machine *host = cluster_host(self->run->sim);
    size_t staying = game_least_players(self->game) + self->setup.server_plays;
    return (who->is_spectator || (size_t)(who - self->participants) >= staying) && !who->is_away &&
           host && strcmp(host->name, who->name) != 0;
}

void match_driver_remove(match_driver *self, participant *who, action_kind how) {
    if (may_go(self, who)) {
        who->is_away = apply(self, who->name, (action){.kind = how});
    }
}

void match_driver_kick(match_driver *self, participant *who, rtk_random *random) {
    if (may_go(self, who)) {
        who->is_away =
            apply(self, cluster_host(self->run->sim)->name, sample_kick(random, who->name));
    }
}

void match_driver_add_newcomer(match_driver *self, rtk_random *random) {
    if (!cluster_find(self->run->sim, NEWCOMER_NAME, NULL)) {
        if (!apply(self, NEWCOMER_NAME, start_action(self))) {
            return;
        }
        add_participant(self, NEWCOMER_NAME);
    }
    char payload[RTK_MAX_PAYLOAD_BYTES + 1];
    action join = sample_newcomer(random, valid_payload_of(self->game), payload);
    join.peer = self->run->successor;
    const cluster_machine *host = cluster_host(self->run->sim);
    if (host && strcmp(host->name, NEWCOMER_NAME) != 0) {
        apply(self, NEWCOMER_NAME, join);
    }
}

void match_driver_lose_host(match_driver *self, rtk_random *random) {
    const cluster_machine *host = cluster_host(self->run->sim);
    if (!host || self->hosts_lost == MOST_HOSTS_LOST) {
        return;
    }
    self->hosts_lost++;
    for (size_t i = 0; i < self->participant_count; i++) {
        self->participants[i].is_away |= strcmp(self->participants[i].name, host->name) == 0;
    }
    apply(self, host->name, (action){.kind = sample_host_loss_kind(random, false)});
}

void match_driver_save(match_driver *self, rtk_random *random) {
    self->saves += self->saves < MOST_SAVES && save_and_host_again(self->run->sim, random);
}

// ---- Links, stalls and pace

// A link belongs to a client. If the server plays, the next participant is always one.
static participant *as_client(participant *who) {
    return is_server(who) ? who + 1 : who;
}

// False if the machine or the server has yet to recover from its last partition or stall.
static bool begin_outage(const match_driver *self, uint64_t *recovered_us, uint64_t duration_us) {
    uint64_t now_us = cluster_now_us(self->run->sim);
    if (now_us < *recovered_us || now_us < self->server_recovered_us) {
        return false;
    }
    *recovered_us = now_us + duration_us + RECOVERY_MS * MILLISECOND_US;
    return true;
}

void match_driver_change_link(match_driver *self, participant *who, rtk_random *random) {
    rtk_netsim_link link = sample_any_link(random, self->setup.allowed_faults);
    apply(self, as_client(who)->name, (action){.kind = ACTION_LINK, .link = link});
}

void match_driver_partition(match_driver *self, participant *who, rtk_random *random) {
    who = as_client(who);
    uint32_t severity = random_between(random, 0, FAULT_MAX_SEVERITY);
    uint64_t duration_us = sample_outage_ms(random, severity) * MILLISECOND_US;
    action partition = {.kind = sample_partition_kind(random)};
    partition.ways = sample_directions(random);
    if (begin_outage(self, &who->recovered_us, duration_us) && apply(self, who->name, partition)) {
        who->partition_end_us = cluster_now_us(self->run->sim) + duration_us;
        who->partition_end = partition_end(&partition);
    }
}

void match_driver_split(match_driver *self, rtk_random *random) {
    network_split split = sample_split(random, random_between(random, 1, FAULT_MAX_SEVERITY));
    uint64_t duration_us = split.duration_ms * MILLISECOND_US;
    if (self->setup.short_timeout && begin_outage(self, &self->server_recovered_us, duration_us)) {
        self->split = split;
        self->split_end_us = cluster_now_us(self->run->sim) + duration_us;
        self->has_split = true;
        apply_split(self, ACTION_PARTITION);
    }
}

void match_driver_stall(match_driver *self, participant *who, rtk_random *random) {
    bool stalls_server = one_in(random, 4);
    uint32_t severity = random_between(random, 0, FAULT_MAX_SEVERITY);
    action stall = sample_stall(random, severity);
    uint64_t *recovered_us = stalls_server ? &self->server_recovered_us : &who->recovered_us;
    if (begin_outage(self, recovered_us, stall.stall.duration_us)) {
        apply(self, stalls_server ? SERVER_NAME : who->name, stall);
    }
}

void match_driver_change_pace(match_driver *self, const participant *who, rtk_random *random) {
    apply(self, who->name, sample_pace_change(random));
}

void match_driver_delay_input(match_driver *self, const participant *who, rtk_random *random) {
    apply(self, who->name, sample_input_delay(random));
}

void match_driver_pause(match_driver *self, const participant *who, rtk_random *random) {
    const cluster_machine *host = cluster_host(self->run->sim);
    action step = sample_pause(random);
    if ((one_in(random, 2) || !apply(self, who->name, step)) && host) {
        apply(self, host->name, step);
    }
}

// ---- Loads, devices and rollbacks

void match_driver_fetch_world(match_driver *self, const participant *who) {
    apply(self, who->name, (action){.kind = ACTION_FETCH_WORLD});
}

void match_driver_make_gesture(match_driver *self, participant *who, rtk_random *random) {
    cluster *sim = self->run->sim;
    const cluster_machine *machine = cluster_find(sim, who->name, NULL);
    if (devices_are_usable(sim, machine)) {
        devices_make_gesture(&who->devices, sim, machine, random);
        devices_release_keys(&who->devices, sim, who->name);
    }
}

void match_driver_force_rollback(match_driver *self, const participant *who, rtk_random *random,
                                 void *input, size_t input_size) {
    action step = {.kind = ACTION_ROLL_BACK, .data = input, .data_size = input_size};
    step.roll_back.ticks = sample_rollback_ticks(random, false);
    uint32_t player = one_in(random, 2) ? random_between(random, 1, self->players) : 0;
    step.roll_back.player = player;
    if (self->run->follower && input) {
        follower_generate_input(self->run->follower, player ? player : 1, rtk_random_bits(random),
                                input);
    }
    apply(self, who->name, step);
}
