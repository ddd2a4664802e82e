// Shrinks a failing generated game to the declarations that its failure needs.
#ifndef RETICK_GENERATED_SHRINK_GAME_H
#define RETICK_GENERATED_SHRINK_GAME_H

#include "play.h"

// Returns the value for the option "only", for the caller to free. *result starts as the whole
// game's outcome, and becomes that of the shrunk game, with its trace.
char *shrink_game(generated_game game, const char *out_dir, outcome *result);

#endif
