// Names machines, finds their worlds and applies actions to them.
#include "generate/machines.h"

#include <retick/authority.h>
#include <stdio.h>
#include <stdlib.h>

void name_player_machine(uint32_t index, char name[MACHINE_NAME_BYTES]) {
    static const char *const colours[] = {"red",  "blue", "green", "gold",
                                          "pink", "teal", "gray",  "plum"};
    if (index < RTK_COUNT_(colours)) {
        snprintf(name, MACHINE_NAME_BYTES, "%s", colours[index]);
    } else {
        snprintf(name, MACHINE_NAME_BYTES, "p%u", index + 1);
    }
}

bool try_action(cluster *sim, const action *step) {
    char *error = NULL;
    bool applied = cluster_apply(sim, step, &error);
    free(error);
    return applied;
}

void send_input(cluster *sim, const char *machine, const void *input, size_t size) {
    try_action(
        sim, &(action){.kind = ACTION_INPUT, .machine = machine, .data = input, .data_size = size});
}

void use_sampler(cluster *sim, const char *machine) {
    send_input(sim, machine, NULL, 0);
}

void send_command(cluster *sim, const char *machine, const char *type, const void *data,
                  size_t size) {
    try_action(sim, &(action){.kind = ACTION_COMMAND,
                              .machine = machine,
                              .text = type,
                              .data = data,
                              .data_size = size});
}

const rtk_world *predicted_world(const cluster_machine *machine) {
    return machine && machine->runtime ? rtk_machine_world(machine->runtime, RTK_WORLD_PREDICTED)
                                       : NULL;
}

const rtk_world *host_world(const cluster *sim) {
    const cluster_machine *host = cluster_host(sim);
    return host ? rtk_machine_world(host->runtime, RTK_WORLD_SERVER) : NULL;
}

void give_control(cluster *sim, rtk_player player, rtk_entity entity) {
    try_action(sim, &(action){.kind = ACTION_GIVE_CONTROL,
                              .machine = cluster_host(sim)->name,
                              .seat = {.player = player, .entity = entity}});
}

static uint32_t widening_roles(const rtk_game *game) {
    uint32_t roles = 0;
    const rtk_type_info *info;
    for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
        roles |= info->restriction ? info->restriction->open_to | info->restriction->shared_by : 0;
    }
    return roles;
}

// Makes the lowest bits stand for the roles of the mask, as far as it has any.
static uint32_t role_among(uint32_t role, uint32_t mask) {
    for (uint32_t bit = 1; bit < role && mask; bit <<= 1) {
        mask &= mask - 1;
    }
    return mask ? mask & (0 - mask) : role;
}

void toggle_role(cluster *sim, rtk_player player, uint32_t role) {
    const char *host = cluster_host(sim)->name;
    uint32_t widening = widening_roles(rtk_world_game(host_world(sim)));
    uint32_t roles = rtk_world_seat(host_world(sim), player).roles ^ role_among(role, widening);
    try_action(sim, &(action){.kind = ACTION_SET_ROLES,
                              .machine = host,
                              .seat = {.player = player, .roles = roles}});
    if (widening && player.number % 2) {
        try_action(sim, &(action){.kind = ACTION_SET_SPECTATOR_ROLES,
                                  .machine = host,
                                  .peer = SPECTATOR_NAME,
                                  .seat.roles = roles});
    }
}
