// Runs numbered jobs in parallel, each in a forked process of its own, so that none can affect
// another or bring the program down.
#ifndef RETICK_BASE_POOL_H
#define RETICK_BASE_POOL_H

#include "base/job_result.h"

enum {
    JOB_OUTPUT_BYTES = 16384,
    // No job starts this far ahead of the oldest unfinished one, which bounds the results held.
    POOL_WINDOW_JOBS = 2048,
};

typedef struct pool_desc {
    uint64_t job_count;
    size_t workers;            // at least 1
    uint64_t silence_limit_us; // between heartbeats, as base/silence.h counts; 0 for no limit
    void *context;
    // Called in the worker, which has a copy of the caller's memory but none of its open files.
    void (*work)(void *context, uint64_t job, FILE *reply);
    // Optional. Called as soon as a job ends, to save its result. False stops the pool.
    bool (*finished)(void *context, const job_result *result);
    // Called later for the same jobs, in order of their numbers, to print their results.
    void (*in_order)(void *context, const job_result *result);
    // Optional. Called about twenty times a second while jobs run. It may be slow, and may run a
    // pool of its own. False stops the pool.
    bool (*meanwhile)(void *context);
} pool_desc;

typedef struct pool_end {
    int signal;  // SIGINT, SIGTERM or SIGHUP if one stopped the pool; the caller should raise it
    char *error; // if no worker could be started; the caller frees it
} pool_end;

// However it ends, every job that finished has reached both callbacks and no worker is left.
// Workers also die if the calling process is killed.
pool_end pool_run(const pool_desc *desc);

#endif
