// Measures rates in rounds, and takes their medians.
#include "bench/timing.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    MAX_ROUNDS = 31
};

void bench_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "retick-bench: %s\n", must_vformat(format, arguments));
    va_end(arguments);
    _Exit(EXIT_FAILURE);
}

static double now_s(bool wall_clock) {
    struct timespec now;
    clock_gettime(wall_clock ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// Reading the clock is a system call, so the batches between readings grow.
static double steps_a_second(contender side, double round_s, bool wall_clock) {
    double start_s = now_s(wall_clock), passed_s;
    long steps = 0;
    do {
        for (long end = steps + 1 + steps / 4; steps < end; steps++) {
            side.step(side.context);
        }
        passed_s = now_s(wall_clock) - start_s;
    } while (passed_s < round_s);
    return (double)steps / passed_s;
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *numbers, int count) {
    qsort(numbers, (size_t)count, sizeof *numbers, compare_numbers);
    return (numbers[count / 2] + numbers[(count - 1) / 2]) / 2;
}

race_result race(const race_desc *desc) {
    double ours[MAX_ROUNDS], theirs[MAX_ROUNDS], ratios[MAX_ROUNDS];
    int rounds = desc->rounds < MAX_ROUNDS ? desc->rounds : MAX_ROUNDS;
    for (int i = 0; i < rounds; i++) {
        ours[i] = steps_a_second(desc->ours, desc->round_s, desc->wall_clock);
        theirs[i] =
            desc->theirs.step ? steps_a_second(desc->theirs, desc->round_s, desc->wall_clock) : 1;
        ratios[i] = ours[i] / theirs[i];
    }
    return (race_result){median(ours, rounds), median(theirs, rounds), median(ratios, rounds)};
}
