// A copy of an adapter's game that follows the server, for its `bot` to look at. To ask a machine
// of the run could change that machine, in a way that no plan or trace records.
#ifndef RETICK_GENERATE_FOLLOWER_H
#define RETICK_GENERATE_FOLLOWER_H

#include "cluster/cluster.h"
#include "game/game_copy.h"

typedef struct follower follower;

// Call it before the first machine hosts. Borrows the source, and must outlast the run. NULL, with
// *error set for the caller to free, as for game_copy_open.
follower *follower_create(cluster *sim, const game_source *source, char **error);
// NULL is allowed.
void follower_destroy(follower *copy);

// Lets the game's `bot` make an input for a player, from 1 on. False once the copy has faulted.
bool follower_ask_bot(follower *copy, uint32_t player, uint64_t random, void *input);
// How the game's `bot` crashed or hung, or NULL.
const char *follower_bot_fault(const follower *copy);

#endif
