// The steps that experiments choose from: those of the suspect machine, and those of a reference
// run.
#ifndef RETICK_DIAGNOSE_STEP_LIST_H
#define RETICK_DIAGNOSE_STEP_LIST_H

#include "replay/replay.h"

// The ways in which the suspect can differ from a reference run: its environment, then its history.
typedef enum factor {
    FACTOR_HEAP_FILL = 1 << 0,
    FACTOR_STACK_FILL = 1 << 1,
    FACTOR_CLOCK = 1 << 2,
    FACTOR_IDENTITY = 1 << 3,
    FACTOR_RANDOM = 1 << 4,
    FACTOR_HEAP_ORDER = 1 << 5,
    FACTOR_ADDRESSES = 1 << 6, // where its code, globals, heap and stack lie
    FACTOR_SCHEDULE = 1 << 7,  // of its threads
    FACTOR_LISTING = 1 << 8,   // the order of a folder's entries
    FACTOR_SETTINGS = 1 << 9,  // home folder, working directory, environment variables and locale

    FACTOR_LOADS = 1 << 10, // of a server's worlds; all other history includes these
    FACTOR_ROLLBACKS = 1 << 11,
    FACTOR_OTHER_SIDE = 1 << 12, // of a machine that both hosts and plays
    FACTOR_FRAMES = 1 << 13,
    FACTOR_BEFORE_MATCH = 1 << 14, // all that it did before this match

    FACTORS_MEMORY_LAYOUT = FACTOR_HEAP_ORDER | FACTOR_ADDRESSES,
    FACTORS_ENVIRONMENT = FACTOR_LOADS - 1,
    FACTORS_ALL = 2 * FACTOR_BEFORE_MATCH - 1,
    FACTORS_HISTORY = FACTORS_ALL - FACTORS_ENVIRONMENT,
} factor;

typedef struct listed_step {
    rtk_step step;
    unsigned needs; // the factor that it belongs to, or 0 if the last step always needs it
} listed_step;

typedef struct step_list {
    uint32_t machine;
    rtk_side side;
    ARRAY_OF(listed_step) steps;
    ARRAY_OF(void *) owned; // what the steps point to
    uint32_t settled_tick;  // the last tick that is known not to be predicted
} step_list;

// A machine's steps, up to and including the one with that index. A side of 0 means that step's
// side.
step_list step_list_of_machine(const saved_run *run, uint32_t machine, rtk_side side,
                               uint64_t last);
// The ticks that lead from the start of the match to the suspect's last step, each run once. The
// list is empty if the suspect is in no match, and it borrows from the suspect's list.
step_list step_list_of_reference(const saved_run *run, const step_list *suspect);
// A lockstep game's machine is given a world by running the ticks that it lacks. This returns the
// suspect's steps with those ticks as steps of their own. The list borrows from both others.
step_list step_list_with_missed_ticks(const step_list *suspect, const step_list *reference);
void step_list_clear(step_list *steps);

#endif
