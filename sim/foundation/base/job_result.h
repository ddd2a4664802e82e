// How one job of a pool ended, and whether the game is to blame.
#ifndef RETICK_BASE_JOB_RESULT_H
#define RETICK_BASE_JOB_RESULT_H

#include "base/subprocess.h"

typedef enum job_end {
    JOB_RETURNED,
    JOB_DIED,    // by a crash or by exit()
    JOB_STALLED, // killed for lack of a heartbeat, in a call into the game
    JOB_LOST,    // it died or stalled for a reason outside the game's code
} job_end;

// The pool owns all this, and lends it for the length of a callback.
typedef struct job_result {
    uint64_t job;
    job_end end;
    char *reason; // unless it returned: "was killed by SIGSEGV (Segmentation fault)"
    char *error;  // if it was lost: a whole sentence on what happened
    char *reply;  // if it returned: what it wrote to its reply stream
    size_t reply_size;
    char *output; // the last JOB_OUTPUT_BYTES of its standard output and error
    uint64_t wall_time_us;
} job_result;

// Takes over the text in `ended`.
job_result job_result_from(uint64_t job, subprocess_result ended);
void job_result_clear(job_result *result);

#endif
