// Plays a list of moves on a cluster, which records the plan that they come to.
#ifndef RETICK_FUZZ_RUN_MOVES_H
#define RETICK_FUZZ_RUN_MOVES_H

#include "cluster/cluster.h"
#include "fuzz/grammar.h"

enum {
    FUZZ_DEFAULT_TICKS = 3600, // the most that a run's moves wait in all
};

typedef struct move_run_desc {
    sandbox_image *image;
    const input_grammar *game;
    const move_list *moves;
    // Optional. Called with a fresh cluster, which may come to replace an earlier one's run.
    void (*began)(cluster *sim);
    void (*ticked)(cluster *sim); // optional
    bool *has_input_effect;       // optional; set to whether the moves made a lasting difference
} move_run_desc;

// The seed and the number of players come from the moves. Fails as cluster_create does, or if the
// game can't start.
bool run_moves(const move_run_desc *asked, const run_options *options, outcome *result,
               char **error);

#endif
