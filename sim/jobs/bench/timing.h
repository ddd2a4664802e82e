// Times two contenders in interleaved rounds, so that a busy or throttled machine slows them alike.
#ifndef RETICK_BENCH_TIMING_H
#define RETICK_BENCH_TIMING_H

#include <stdbool.h>

typedef struct contender {
    void (*step)(void *context);
    void *context;
} contender;

typedef struct race_desc {
    contender ours, theirs; // theirs may be empty
    int rounds;
    double round_s;  // each side takes steps for this long in a round, and at least one
    bool wall_clock; // instead of this process's processor time
} race_desc;

// Medians over the rounds, in steps a second. The ratio is of ours to theirs, within each round.
typedef struct race_result {
    double ours, theirs, ratio;
} race_result;

race_result race(const race_desc *desc);

// Ends the program: a figure from a run that went wrong would mean nothing.
__attribute__((format(printf, 1, 2))) _Noreturn void bench_fail(const char *format, ...);

#endif
