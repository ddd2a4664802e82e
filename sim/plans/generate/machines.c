// Names machines, finds their worlds and applies actions to them.
#include "generate/machines.h"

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

void toggle_role(cluster *sim, rtk_player player, uint32_t role) {
    uint32_t roles = rtk_world_seat(host_world(sim), player).roles ^ role;
    try_action(sim, &(action){.kind = ACTION_SET_ROLES,
                              .machine = cluster_host(sim)->name,
                              .seat = {.player = player, .roles = roles}});
}
