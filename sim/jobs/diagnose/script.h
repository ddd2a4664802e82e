// The steps that experiments choose from: those of the suspect machine, and of a plain run.
#ifndef RETICK_DIAGNOSE_SCRIPT_H
#define RETICK_DIAGNOSE_SCRIPT_H

#include "replay/replay.h"

// All that can set the suspect apart from a plain run: first its traits, and then its history.
typedef enum factor {
    FACTOR_HEAP_FILL = 1 << 0,
    FACTOR_STACK_FILL = 1 << 1,
    FACTOR_CLOCK = 1 << 2,
    FACTOR_IDENTITY = 1 << 3,
    FACTOR_RANDOM = 1 << 4,
    FACTOR_HEAP_ORDER = 1 << 5,
    FACTOR_PLACE = 1 << 6, // where its code, globals, heap and stack lie

    FACTOR_LOADS = 1 << 7, // of a server's worlds; any other history brings these with it
    FACTOR_ROLLBACKS = 1 << 8,
    FACTOR_OTHER_SIDE = 1 << 9, // of a machine that both hosts and plays
    FACTOR_FRAMES = 1 << 10,
    FACTOR_PAST = 1 << 11, // all that it did before this match

    FACTORS_ADDRESS = FACTOR_HEAP_ORDER | FACTOR_PLACE,
    FACTORS_ENVIRONMENT = FACTOR_LOADS - 1,
    FACTORS_ALL = 2 * FACTOR_PAST - 1,
    FACTORS_HISTORY = FACTORS_ALL - FACTORS_ENVIRONMENT,
} factor;

typedef struct script_step {
    rtk_step step;
    unsigned needs; // the factor that it belongs to, or 0 if it leads straight to the last step
} script_step;

typedef struct script {
    uint32_t machine;
    rtk_side side;
    ARRAY_OF(script_step) steps;
    ARRAY_OF(void *) owned; // what the steps point to
    uint32_t settled_tick;  // the last that is known to be no guess
} script;

// A machine's steps, up to and with the one of that index. A side of 0 means that step's own.
script script_of_machine(const saved_run *run, uint32_t machine, rtk_side side, uint64_t last);
// The ticks that lead to the suspect's last step, from the start of the match and each run once.
// It has no steps if the suspect is in no match, and it borrows from the suspect.
script script_of_plain_run(const saved_run *run, const script *suspect);
void script_clear(script *steps);

#endif
