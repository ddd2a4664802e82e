// Changes a list of moves, by whole moves and fields.
#ifndef RETICK_FUZZ_MUTATE_H
#define RETICK_FUZZ_MUTATE_H

#include "fuzz/grammar.h"

// `donor` is another list, from which moves may be copied.
void mutate_moves(const input_grammar *game, move_list *list, const move_list *donor,
                  rtk_random *random);
// Takes out some moves, or shortens a wait.
void trim_moves(move_list *list, rtk_random *random);

// In proportion to the time that a run of them takes, roughly, and higher for any more of them.
// The figures are those of that run, or all zero.
uint64_t cost_of_moves(const move_list *list, const run_figures *figures);

#endif
