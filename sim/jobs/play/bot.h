// Plays for a machine: it holds random inputs for a while, and now and then sends a command.
#ifndef RETICK_PLAY_BOT_H
#define RETICK_PLAY_BOT_H

#include "game/game_copy.h"

#include <retick/machine.h>

typedef struct play_bot play_bot;

// Borrows the machine's copy of the game. An adapter's own `bot` looks at one more copy, which
// follows the confirmed ticks: asking the machine could change it in a way that no trace records.
// NULL, with *error set for the caller to free, as for game_copy_open.
play_bot *play_bot_create(const game_copy *copy, char **error);
// NULL is allowed here and in the next two.
void play_bot_destroy(play_bot *bot);
// Takes the machine's notes.
void play_bot_note(play_bot *bot, const rtk_note *note);
// How the copy that it looks at crashed or hung, or NULL. The inputs then stay as they are.
const sandbox_fault *play_bot_fault(const play_bot *bot);
// Call it after each update.
void play_bot_act(play_bot *bot, rtk_machine *machine);

#endif
