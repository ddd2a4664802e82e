// One forked process of the pool, as its parent sees it.
#ifndef RETICK_BASE_WORKER_H
#define RETICK_BASE_WORKER_H

#include "base/pool.h"
#include "base/silence.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/types.h>

// Lies in memory that the worker shares with its parent.
typedef struct worker_flags {
    heartbeat_flags heartbeat;
    atomic_bool replied;
} worker_flags;

typedef struct worker {
    pid_t pid; // 0 when idle
    uint64_t job;
    worker_flags *flags;
    int reply_file;
    int output_pipe; // -1 once it is closed
    uint64_t started_us;
    silence silent;
    stall stalled;
    size_t output_size;
    char output[2 * JOB_OUTPUT_BYTES];
} worker;

uint64_t wall_clock_us(void);
// "exited with status 1", from what waitpid gave. The caller frees it.
char *worker_word_death(int status);
// Whether that status is of a signal that only the system or another program sends.
bool worker_was_killed_from_outside(int status);

// The job runs with `signal_mask`. Returns false, with errno set, if the system refuses.
bool worker_start(worker *idle, const pool_desc *desc, uint64_t job, const sigset_t *signal_mask);
// Takes some of what the worker has printed, without waiting. False if there was nothing.
bool worker_read_output(worker *busy);
bool worker_has_exited(const worker *busy);
// Kills what is left of the worker and of any processes it started, and makes it idle.
job_result worker_collect(worker *busy);
void job_result_clear(job_result *result);

#endif
