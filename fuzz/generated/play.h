// Plays one generated game under all faults and checks, and then replays it.
#ifndef RETICK_GENERATED_PLAY_H
#define RETICK_GENERATED_PLAY_H

#include "model/outcome.h"

typedef struct generated_game {
    const char *path; // of the generator's shared object
    uint64_t seed, run_seed;
    const char *variations; // or NULL; game/generated.c describes these two
    const char *only;       // or NULL
    uint64_t ticks;
} generated_game;

// A failing run leaves its trace in out_dir/traces. A game that is refused, or whose trace can't be
// replayed, is a finding too.
void play_generated_game(const generated_game *game, const char *out_dir, outcome *result);

#endif
