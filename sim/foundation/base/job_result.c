// Distinguishes a worker that the game brought down from one that was lost for another reason.
#include "base/job_result.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

// The harness prints a line that starts with "retick: " before it gives up. What a game prints
// stays in its sandbox.
static const char *find_harness_error(const char *output) {
    static const char prefix[] = "retick: ";
    const char *line = output;
    for (const char *end; (end = strchr(line, '\n')) && end[1];) {
        line = end + 1;
    }
    return strncmp(line, prefix, strlen(prefix)) == 0 ? line + strlen(prefix) : NULL;
}

// Why the worker's end isn't the game's fault, or NULL if it is.
static char *explain_loss(const subprocess_result *ended, const char *reason) {
    switch (ended->stalled) {
    case STALL_IN_GAME: return NULL;
    case STALL_IN_HARNESS: return must_copy("stopped making progress in Retick's own code");
    case STALL_SUSPENDED: return must_copy("was suspended by another program, and not resumed");
    case STALL_NONE: break;
    }
    if (subprocess_was_killed_from_outside(ended)) {
        bool is_sigkill = WTERMSIG(ended->status) == SIGKILL;
        return must_format("%s from outside%s", reason,
                           is_sigkill ? ", as happens when the computer runs out of memory" : "");
    }
    const char *own_error = find_harness_error(ended->output);
    return own_error ? must_format("hit an error in Retick's own code: %.*s",
                                   (int)strcspn(own_error, "\n"), own_error)
                     : NULL;
}

job_result job_result_from(uint64_t job, subprocess_result ended) {
    job_result result = {.job = job,
                         .reply = ended.reply,
                         .reply_size = ended.reply_size,
                         .output = ended.output,
                         .wall_time_us = ended.wall_time_us};
    if (ended.reply) {
        return result;
    }
    result.end = ended.stalled ? JOB_STALLED : JOB_DIED;
    result.reason = subprocess_describe_end(&ended);
    char *loss = explain_loss(&ended, result.reason);
    if (loss) {
        result.end = JOB_LOST;
        result.error = must_format("the run has no verdict, because its worker process %s", loss);
        free(loss);
    }
    return result;
}

void job_result_clear(job_result *result) {
    free(result->reason);
    free(result->error);
    free(result->reply);
    free(result->output);
    *result = (job_result){0};
}
