// Assigns the sandbox slots. A slot holds one copy of a game at a time.
//
// A slot's number also determines its environment (see sandbox_environment_from_seed), so changing
// a number here changes what a seed does.
#ifndef RETICK_GAME_SLOTS_H
#define RETICK_GAME_SLOTS_H

#include "sandbox/sandbox.h"

enum {
    // A run gives its machines the slots from 0 to 191, in the order that they start. Generated
    // runs never start that many machines, so their generator borrows the last two.
    SLOT_INPUT_EFFECT = 190, // replays a match to see whether its inputs affect it
    SLOT_BOT_MATCH = 191,    // follows the match, for the game's own `bot` to look at

    // Reference runs take free slots from here upward.
    SLOT_FIRST_REFERENCE = 192,
    // In a replay, hot-reloaded builds take free slots from here downward.
    SLOT_LAST_RELOADED_BUILD = 240,
    SLOT_START_CHECK = 254, // checks that an adapter game starts with the run's settings
    // Inspects the game's declarations before a run, and then holds the first reference run.
    SLOT_SPARE = 255,

    // Outside a run, work that needs a copy or two of the game counts up from here.
    SLOT_STANDALONE = 0,
};

_Static_assert(SLOT_SPARE == SANDBOX_SLOTS - 1, "the spare copy has the last slot");

// For savediff's replicas, which run alone. These are far apart, so that their addresses differ.
#define SLOTS_OF_REPLICAS                                                                          \
    { 0, 37, 143, 250 }

#endif
