// The moves that are faults, or that change who takes part. They keep within what `retick check`
// does, so that a healthy game converges after any list of them.
#include "fuzz/stage.h"
#include "generate/bots.h"
#include "generate/schedule.h"

#include <string.h>

enum {
    MOST_STARTS = 32,
    MOST_HOSTS_LOST = 2,
    RECOVERY_MS = 500, // so that troubles in a row don't add up to a timeout
    PERCENT_PPB = 10000000,
};

static uint32_t draw_chance_ppb(const move_run *run, rtk_random *random, injected_fault fault,
                                uint32_t most_percent) {
    uint32_t percent = random_between(random, 1, most_percent);
    return one_in(random, 3) && grammar_has_fault(run->game, fault) ? percent * PERCENT_PPB : 0;
}

static void change_link(const move_run *run, const participant *who, rtk_random *random) {
    static const uint32_t most_delays_ms[] = {20, 60, 120, 250};
    action step = {.kind = ACTION_LINK, .machine = who->name, .link.struct_size = sizeof step.link};
    uint32_t most_ms = PICK(random, most_delays_ms);
    most_ms = grammar_has_fault(run->game, FAULT_DELAY) ? most_ms : most_delays_ms[0];
    step.link.delay_us = random_between(random, 0, most_ms / 5) * MILLISECOND_US * 5;
    uint32_t jitter_ms = random_between(random, 1, 45);
    if (one_in(random, 3) && grammar_has_fault(run->game, FAULT_JITTER)) {
        step.link.jitter_us = jitter_ms * MILLISECOND_US;
        step.link.delay_us += step.link.jitter_us;
    }
    step.link.loss.chance_ppb = draw_chance_ppb(run, random, FAULT_LOSS, 20);
    step.link.duplicate.chance_ppb = draw_chance_ppb(run, random, FAULT_DUPLICATE, 15);
    step.link.corrupt.chance_ppb = draw_chance_ppb(run, random, FAULT_CORRUPT, 6);
    try_action(run->sim, &step);
}

// Returns how long it lasts, or 0 if the machine has yet to recover from its last.
static uint64_t begin_trouble(const move_run *run, participant *who, rtk_random *random) {
    static const uint32_t most_ms[] = {100, 200, 600, 2000};
    uint64_t now_us = cluster_now_us(run->sim);
    uint32_t most = PICK(random, most_ms);
    uint64_t duration_us = random_between(random, 2, most / 10) * MILLISECOND_US * 10;
    if (now_us < who->troubled_until_us || now_us < run->server.troubled_until_us) {
        return 0;
    }
    who->troubled_until_us = now_us + duration_us + RECOVERY_MS * MILLISECOND_US;
    return duration_us;
}

static void partition(const move_run *run, participant *who, rtk_random *random) {
    uint64_t duration_us = begin_trouble(run, who, random);
    bool holds = one_in(random, 3);
    action step = {.kind = holds ? ACTION_HOLD : ACTION_PARTITION, .machine = who->name};
    step.ways = (action_ways)random_between(random, 0, ACTION_INCOMING);
    if (duration_us && try_action(run->sim, &step)) {
        who->heals_us = cluster_now_us(run->sim) + duration_us;
        who->healing = step;
        who->healing.kind = holds ? ACTION_RELEASE : ACTION_REPAIR;
    }
}

void stage_heal(move_run *run) {
    for (participant *who = run->participants; who < run->participants + run->participant_count;
         who++) {
        if (who->heals_us && who->heals_us <= cluster_now_us(run->sim)) {
            who->heals_us = 0;
            try_action(run->sim, &who->healing);
        }
    }
}

static void stall(move_run *run, participant *who, rtk_random *random) {
    bool of_server = one_in(random, 4);
    action step = {.kind = ACTION_STALL, .machine = of_server ? SERVER_NAME : who->name};
    step.stall.duration_us = begin_trouble(run, of_server ? &run->server : who, random);
    step.stall.frames_only = one_in(random, 3);
    if (step.stall.duration_us) {
        try_action(run->sim, &step);
    }
}

static void change_pace(const move_run *run, const participant *who, rtk_random *random) {
    static const uint32_t frame_rates[] = {10, 20, 24, 59, 60, 61, 90, 240};
    action step = {.kind = ACTION_DRIFT, .machine = who->name};
    if (one_in(random, 3)) {
        step.drift_ppm = ((int32_t)random_between(random, 0, 10) - 5) * 10000;
    } else {
        step.kind = ACTION_FRAME_RATE;
        step.pace.frame_rate = PICK(random, frame_rates);
        step.pace.steady = one_in(random, 2);
    }
    try_action(run->sim, &step);
}

// ---- Coming and going

static bool is_server(const participant *who) {
    return strcmp(who->name, SERVER_NAME) == 0;
}

// The least number of players always stays, and a host goes only by MOVE_HOST_LOSS.
static void leave(move_run *run, participant *who, action_kind way) {
    const cluster_machine *host = cluster_host(run->sim);
    size_t stayers = run->game->least_players + is_server(run->participants);
    bool may_go = who->is_spectator || (size_t)(who - run->participants) >= stayers;
    if (may_go && !who->is_away && host && strcmp(host->name, who->name) != 0) {
        who->is_away = try_action(run->sim, &(action){.kind = way, .machine = who->name});
    }
}

static void come_back(move_run *run, participant *who, rtk_random *random) {
    const cluster_machine *machine = cluster_find(run->sim, who->name, NULL);
    if (machine && !machine->runtime && run->starts < MOST_STARTS) {
        stage_start(run, who);
    }
    action step = {.kind = ACTION_JOIN, .machine = who->name, .peer = run->successor};
    step.join.spectator = who->is_spectator;
    step.join.rejoin = one_in(random, 2);
    who->is_away = !try_action(run->sim, &step);
}

static void join(move_run *run, rtk_random *random) {
    for (participant *who = run->participants; who < run->participants + run->participant_count;
         who++) {
        if (who->is_away && (who->is_spectator || !run->game->fixed_roster)) {
            come_back(run, who, random);
            return;
        }
    }
    if (run->players < run->places) {
        stage_add_actor(run, false);
    }
}

static void lose_host(move_run *run, rtk_random *random) {
    static const action_kind ends[] = {ACTION_CRASH, ACTION_CRASH, ACTION_QUIT, ACTION_LEAVE};
    const cluster_machine *host = cluster_host(run->sim);
    if (!host || run->hosts_lost == MOST_HOSTS_LOST) {
        return;
    }
    run->hosts_lost++;
    for (participant *who = run->participants; who < run->participants + run->participant_count;
         who++) {
        who->is_away |= strcmp(who->name, host->name) == 0;
    }
    try_action(run->sim, &(action){.kind = PICK(random, ends), .machine = host->name});
}

static void change_seat(move_run *run, const move *step, rtk_random *random) {
    const cluster_machine *host = cluster_host(run->sim);
    const rtk_world *world = host ? rtk_machine_world(host->runtime, RTK_WORLD_SERVER) : NULL;
    if (!world) {
        return;
    }
    action change = {.kind = ACTION_GIVE_CONTROL, .machine = host->name};
    change.seat.player.number = step->machine % run->players + 1;
    if (step->kind == MOVE_SET_ROLES) {
        // Games name their roles from the lowest bit up.
        uint32_t role = 1U << rtk_random_below(random, one_in(random, 8) ? 32 : 3);
        change.kind = ACTION_SET_ROLES;
        change.seat.roles = rtk_world_seat(world, change.seat.player).roles ^ role;
    } else {
        uint64_t way = (rtk_random_bits(random) & ~UINT64_C(0xff)) | step->subject % TARGET_NAMED;
        change.seat.entity = entity_pool_choose(&run->entities, world, change.seat.player, way);
    }
    try_action(run->sim, &change);
}

void stage_disturb(move_run *run, const move *step, participant *who) {
    rtk_random random = rtk_random_seeded(step->subject);
    if (is_server(who) && (step->kind == MOVE_LINK || step->kind == MOVE_PARTITION)) {
        who++; // the server plays only beside another player
    }
    switch (step->kind) {
    case MOVE_LINK: change_link(run, who, &random); break;
    case MOVE_PARTITION: partition(run, who, &random); break;
    case MOVE_STALL: stall(run, who, &random); break;
    case MOVE_PACE: change_pace(run, who, &random); break;
    case MOVE_FETCH_WORLD:
        try_action(run->sim, &(action){.kind = ACTION_FETCH_WORLD, .machine = who->name});
        break;
    case MOVE_JOIN: join(run, &random); break;
    case MOVE_SPECTATE:
        if (!run->has_spectator) {
            stage_add_actor(run, true);
        }
        break;
    case MOVE_LEAVE: leave(run, who, ACTION_LEAVE); break;
    case MOVE_CRASH: leave(run, who, one_in(&random, 3) ? ACTION_QUIT : ACTION_CRASH); break;
    case MOVE_HOST_LOSS: lose_host(run, &random); break;
    default: change_seat(run, step, &random); break;
    }
}
