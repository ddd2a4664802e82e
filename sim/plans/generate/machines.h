// The names of the machines in a generated run, and helpers for acting on them.
#ifndef RETICK_GENERATE_MACHINES_H
#define RETICK_GENERATE_MACHINES_H

#include "cluster/cluster.h"

#define SERVER_NAME "server"
#define SPECTATOR_NAME "spectator"
#define NEWCOMER_NAME "newcomer"

enum {
    MACHINE_NAME_BYTES = 16,
};

// Writes the name of a player's machine: "red" for index 0.
void name_player_machine(uint32_t index, char name[MACHINE_NAME_BYTES]);

// Applies an action unless it is impossible now, and returns whether it did.
bool try_action(cluster *sim, const action *step);
void send_input(cluster *sim, const char *machine, const void *input, size_t size);
// Lets the game's sampler make the machine's input, until the next send_input.
void use_sampler(cluster *sim, const char *machine);
void send_command(cluster *sim, const char *machine, const char *type, const void *data,
                  size_t size);

// NULL if the machine is NULL, isn't running or has no world yet.
const rtk_world *predicted_world(const cluster_machine *machine);
// The server's world on the machine that hosts now, or NULL if none does.
const rtk_world *host_world(const cluster *sim);

// These two act on the machine that hosts now. There must be one.
void give_control(cluster *sim, rtk_player player, rtk_entity entity);
// In a game whose audiences are widened by roles, it prefers those roles, and often gives the
// spectator the same ones.
void toggle_role(cluster *sim, rtk_player player, uint32_t role);

#endif
