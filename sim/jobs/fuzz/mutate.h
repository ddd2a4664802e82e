// Mutates lists of moves, by whole moves and whole fields.
#ifndef RETICK_FUZZ_MUTATE_H
#define RETICK_FUZZ_MUTATE_H

#include "fuzz/grammar.h"

// `donor` is another list, from which moves may be copied.
void mutate_moves(const input_grammar *grammar, move_list *list, const move_list *donor,
                  rtk_random *random);
// Removes some moves, or shortens their waits.
void trim_moves(move_list *list, rtk_random *random);

// Estimates how long a run of the moves takes, in arbitrary units. Every added move raises it. The
// figures are those of that run, or all zero.
uint64_t cost_of_moves(const move_list *list, const run_figures *figures);

#endif
