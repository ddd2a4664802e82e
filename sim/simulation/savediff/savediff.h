// Decides whether an adapter game's saves agree, whatever its own `hash` or `describe` says.
//
// A run in which saves differ is repeated, with all saves counting as equal and their differences
// recorded. Experiments on that recording show whether any difference affects play. A last attempt
// ignores those that don't, and gives the run's result. docs/built-in-checks.md has the rules.
//
// A lockstep game's memory is held to the same standard, by the files whose names begin with live_.
#ifndef RETICK_SAVEDIFF_SAVEDIFF_H
#define RETICK_SAVEDIFF_SAVEDIFF_H

#include "model/options.h"
#include "model/outcome.h"

// One whole run, which must go the same way each time. It starts from an empty outcome. Its image
// must last until the next attempt, or the end of savediff_run.
typedef bool run_attempt(void *context, const run_options *options, outcome *result, char **error);

// Makes as many attempts as it needs, which is one for most runs. *result must be empty. No
// sandbox may be alive. Bytes that an earlier run found harmless are judged afresh. It fails as an
// attempt does, and also if the experiments can't decide.
bool savediff_run(run_attempt *attempt, void *context, const run_options *options, outcome *result,
                  char **error);

// The code of a finding that makes savediff_run fail: the runtime had no room for the saves that it
// keeps, which is no fault of the game.
#define SAVES_OUT_OF_MEMORY "saves-out-of-memory"

// The code of the finding that the players' inputs had no effect.
#define UNTESTED_CODE "state-never-changed"

// Empties the outcome of an attempt that doesn't count, and removes its trace.
void savediff_discard(outcome *result);

#endif
