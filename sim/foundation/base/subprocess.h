// The one supervisor of subprocesses: it forks, captures output, kills a child that stalls, and
// reports how the child ended. A child never outlives its parent.
#ifndef RETICK_BASE_SUBPROCESS_H
#define RETICK_BASE_SUBPROCESS_H

#include "base/silence.h"

#include <signal.h>
#include <stdio.h>

typedef struct subprocess subprocess;

typedef struct subprocess_desc {
    // Called in the child, which has a copy of the caller's memory. It may exec another program.
    void (*run)(void *context, FILE *reply);
    void *context;
    // An isolated child has none of the caller's open files, and a process group of its own. It is
    // spared the terminal's Ctrl-C, and any processes that it starts are killed when it ends.
    bool is_isolated;
    const sigset_t *signal_mask; // NULL for the caller's

    // The child is killed after this long without progress (see base/silence.h); 0 for no limit.
    uint64_t silence_limit_us;
    // If this is set, progress means that the file grows. Otherwise it means a heartbeat.
    const char *progress_file;

    // How much to keep of the start and of the end of its standard output and error.
    size_t output_head_bytes, output_tail_bytes;
} subprocess_desc;

typedef struct subprocess_result {
    char *reply; // what `run` wrote, with a zero after it; NULL unless `run` returned
    size_t reply_size;
    char *output;  // with a line of "[...]" for any gap between the start and the end
    int status;    // as waitpid gives it
    stall stalled; // why the supervisor killed it, if it did
    uint64_t wall_time_us;
    uint64_t busy_time_us; // spent computing or blocked, which load doesn't change
} subprocess_result;

// Runs a child to its end, and keeps up the caller's own heartbeat meanwhile. Returns false, with
// errno set and *result empty, if the system refuses to start it.
bool subprocess_run(const subprocess_desc *desc, subprocess_result *result);
void subprocess_result_clear(subprocess_result *result);

// Such as "exited with status 1", for the caller to free. Findings' ids depend on these words.
char *subprocess_describe_end(const subprocess_result *result);
// Whether it died of a signal that only the system or another program sends.
bool subprocess_was_killed_from_outside(const subprocess_result *result);

// ---- The steps of subprocess_run, for supervising several children at once

// Returns NULL, with errno set, if the system refuses.
subprocess *subprocess_start(const subprocess_desc *desc);
// A descriptor to poll for output, or -1 once the child has closed it.
int subprocess_output_descriptor(const subprocess *child);
// Reads some output without waiting, and returns whether the child has ended or stalled. Call it at
// least ten times a second.
bool subprocess_poll(subprocess *child);
// Kills what is left of the child, and frees it.
subprocess_result subprocess_finish(subprocess *child);

#endif
