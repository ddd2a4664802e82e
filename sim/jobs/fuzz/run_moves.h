// Plays a list of moves on a cluster, which records the resulting plan.
#ifndef RETICK_FUZZ_RUN_MOVES_H
#define RETICK_FUZZ_RUN_MOVES_H

#include "cluster/cluster.h"
#include "fuzz/grammar.h"

enum {
    FUZZ_DEFAULT_TICKS = 3600, // the limit on the sum of a run's waits
};

typedef struct move_run_desc {
    sandbox_image *image;
    const input_grammar *grammar;
    const move_list *moves;
    // The rest is optional.
    void (*on_start)(cluster *sim); // called again if the run is repeated on a fresh cluster
    void (*on_tick)(cluster *sim);
    bool *has_input_effect; // set to whether the moves had a lasting effect on the game
} move_run_desc;

// The seed and the number of players come from the moves. Fails as generated_run_execute does.
bool run_moves(const move_run_desc *desc, const run_options *options, outcome *result,
               char **error);

#endif
