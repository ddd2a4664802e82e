// What an experiment changes and measures in the order of a game's threads.
#ifndef RETICK_DIAGNOSE_SCHEDULES_H
#define RETICK_DIAGNOSE_SCHEDULES_H

#include "diagnose/conflicts.h"
#include "sandbox/schedule.h"

enum {
    SCHEDULE_TEXT_BYTES = 160
};

// Both runs get the seed, and so the same number of processors. The control gets none of its
// decisions, and the suspect those that the filter keeps.
typedef struct schedule_setup {
    uint64_t seed;
    decision_filter filter;
    bool control_has_no_seed;

    // The suspect's accesses, from that scheduling point to the end of the experiment's tick.
    access_log *log; // it must be shared with the subprocess
    uint64_t first_point;
    bool logs_main_stack;    // in place of the globals and the heap
    const conflict *located; // describe these two of them
} schedule_setup;

typedef struct located_access {
    unsigned thread;
    bool reads, writes;
    char function[SCHEDULE_TEXT_BYTES]; // the one that the thread runs
    char place[SCHEDULE_TEXT_BYTES];
} located_access;

typedef struct schedule_result {
    sandbox_schedule seen; // of the suspect; its address is only a flag here
    char processors_place[SCHEDULE_TEXT_BYTES];
    located_access accesses[2];
    char variable[SCHEDULE_TEXT_BYTES], declared_at[SCHEDULE_TEXT_BYTES];
} schedule_result;

#endif
