// Replays all the machines of a trace, and finds the earliest failure on any of them.
#ifndef RETICK_REPLAY_COMPARE_H
#define RETICK_REPLAY_COMPARE_H

#include "replay/replay.h"

// Where a machine's world first differs from the one that it should equal.
typedef struct replay_divergence {
    uint32_t tick;
    uint32_t machine;
    rtk_side side;
    uint64_t step; // the index of the step that made the world, usually the tick's last run
    // The other world belongs to a server, or to the reference run of a server or of this machine.
    uint32_t other_machine;
    rtk_side other_side;
    uint64_t other_step;
    bool other_is_reference;
} replay_divergence;

typedef struct replay_verdict {
    outcome result; // holds the earliest finding, if there is one
    // A desync fills in all of this. Other findings fill in the machine and its step, and set
    // other_is_reference if they occurred in a reference run.
    replay_divergence at;
    replay_history *history;
    bool as_recorded;    // every hash matched the trace, which a changed game needn't do
    char *missing_build; // the first replay_missing_build of any machine, or NULL
    bool is_adapter;
    ARRAY_OF(char *) ignored; // the fields that judge_trace left out of comparisons
} replay_verdict;

// Compares each client with its server, and each server with its reference run. The recorded hashes
// affect only `as_recorded`. Returns false if the trace can't be replayed. The caller clears the
// verdict in either case.
bool replay_compare(const saved_run *run, sandbox_image *image, replay_verdict *verdict,
                    char **error);
void replay_verdict_clear(replay_verdict *verdict);

#endif
