// Saves the server's match, stops the server, and brings it and its clients back.
#include "generate/saving.h"

#include "generate/machines.h"
#include "generate/random.h"
#include "generate/run_profile.h"

#include <string.h>

#define SAVE_NAME "save"

enum {
    SHORT_WAIT_MS = 1000,
    LONG_WAIT_MS = 10000, // no partition or stall lasts as long
};

// A copy of the machine's latest action of this kind, which borrows from the cluster's plan.
static action latest_action(const cluster *sim, const char *machine, action_kind kind) {
    const plan *steps = cluster_plan(sim);
    for (size_t i = steps->actions.count; i-- > 0;) {
        const action *step = &steps->actions.items[i];
        if (step->kind == kind && strcmp(step->machine, machine) == 0) {
            return *step;
        }
    }
    return (action){.kind = kind, .machine = machine};
}

// NULL unless the machine is in a match, or is joining one.
static const rtk_machine_info *member_info(const cluster_machine *machine) {
    const rtk_machine_info *info = machine->runtime ? rtk_machine_get_info(machine->runtime) : NULL;
    return info && info->state != RTK_IDLE ? info : NULL;
}

// A long wait for a player who has crashed would only cost time.
static uint64_t choose_wait_us(const cluster *sim) {
    const rtk_game_info *game = rtk_game_get_info(cluster_game(sim));
    uint64_t missing = rtk_world_players(host_world(sim));
    const cluster_machine *machine;
    for (uint32_t node = 0; (machine = cluster_machine_at(sim, node)); node++) {
        const rtk_machine_info *info = member_info(machine);
        missing &=
            info && info->player.number ? ~(UINT64_C(1) << (info->player.number - 1)) : UINT64_MAX;
    }
    bool may_lose_players = !game->fixed_roster && game_least_players(game) == 1;
    return (missing && may_lose_players ? SHORT_WAIT_MS : LONG_WAIT_MS) * MILLISECOND_US;
}

static void stop_server(cluster *sim, rtk_random *random) {
    static const action_kind stops[] = {ACTION_CRASH, ACTION_QUIT, ACTION_QUIT, ACTION_LEAVE};
    action start = latest_action(sim, SERVER_NAME, ACTION_START);
    action_kind stop = PICK(random, stops);
    try_action(sim, &(action){.kind = stop, .machine = SERVER_NAME});
    if (stop != ACTION_LEAVE) {
        try_action(sim, &start);
    }
}

bool save_and_host_again(cluster *sim, rtk_random *random) {
    const cluster_machine *host = cluster_host(sim);
    if (cluster_failed(sim) || !host || host->node != 0 ||
        rtk_machine_get_info(host->runtime)->epoch > 0) {
        return false;
    }
    action hosting = {.kind = ACTION_HOST, .machine = SERVER_NAME, .text = SAVE_NAME};
    action before = latest_action(sim, SERVER_NAME, ACTION_HOST);
    hosting.host.timeout_us = before.host.timeout_us;
    hosting.host.first_command = before.host.first_command;
    hosting.host.return_timeout_us = choose_wait_us(sim);
    try_action(sim, &(action){.kind = ACTION_SAVE, .machine = SERVER_NAME, .text = SAVE_NAME});
    stop_server(sim, random);
    try_action(sim, &hosting);
    const cluster_machine *machine;
    for (uint32_t node = 1; (machine = cluster_machine_at(sim, node)); node++) {
        if (member_info(machine)) {
            action join = latest_action(sim, machine->name, ACTION_JOIN);
            join.join.rejoin = true;
            join.peer = NULL;
            try_action(sim, &join);
        }
    }
    return true;
}
