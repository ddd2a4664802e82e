// An extra copy of an adapter game that follows the confirmed ticks, for the adapter's `bot` to
// look at. Calling `bot` on a real machine could change that machine in a way that no trace
// records.
#ifndef RETICK_GENERATE_FOLLOWER_H
#define RETICK_GENERATE_FOLLOWER_H

#include "game/game_copy.h"

typedef struct follower follower;

// Whether the game needs a follower, because its adapter has a `bot`.
bool game_has_own_bot(const rtk_game *game);

// Borrows the source. Fails as game_copy_open does.
follower *follower_create(const game_source *source, char **error);
// NULL is allowed.
void follower_destroy(follower *self);

// Pass it all the notes of one server or of one client, from before the match starts.
void follower_handle_note(follower *self, const rtk_note *note, uint64_t now_us);

// Lets the adapter's `bot` generate an input for a player, counted from 1. Once the copy has
// faulted, this leaves the input as it is.
void follower_generate_input(follower *self, uint32_t player, uint64_t random, void *input);

// How the copy crashed or hung, or NULL.
const sandbox_fault *follower_fault(const follower *self);
// Whether that happened in `bot`, which no other machine calls.
bool follower_faulted_in_bot(const follower *self);

#endif
