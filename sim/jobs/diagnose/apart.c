// Runs work in a child process, so that no game can damage or hold up the one that asks.
#include "base/silence.h"
#include "base/worker.h"
#include "diagnose/trial.h"

#include <fcntl.h>
#include <poll.h>
#include <stdalign.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WATCH_PERIOD_MS = 50
};

typedef struct shared_state {
    worker_flags flags;
    alignas(max_align_t) char result[];
} shared_state;

// Only the child holds the pipe's other end, so it closes when the child is gone.
static stall await_end(pid_t child, int pipe_end, shared_state *shared, trial_budget *budget) {
    struct pollfd waiting = {.fd = pipe_end, .events = POLLIN};
    silence silent = {0};
    stall stalled = STALL_NONE;
    while (!stalled && poll(&waiting, 1, WATCH_PERIOD_MS) <= 0) {
        heartbeat();
        uint64_t before_us = silent.blocked_us;
        stalled = silence_watch(&silent, child, &shared->flags.heartbeat, budget->silence_limit_us);
        budget->spent_us += silent.blocked_us > before_us ? silent.blocked_us - before_us : 0;
    }
    return stalled;
}

static uint64_t microseconds(struct timeval time) {
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

static void supervise(pid_t child, int pipe_end, shared_state *shared, trial_budget *budget) {
    stall stalled = await_end(child, pipe_end, shared, budget);
    // A process that is already on its way out keeps its own status.
    kill(child, SIGKILL);
    int status = 0;
    struct rusage usage = {0};
    wait4(child, &status, 0, &usage);
    heartbeat();
    budget->spent_us += microseconds(usage.ru_utime) + microseconds(usage.ru_stime);
    budget->count++;
    budget->was_killed |=
        !shared->flags.replied &&
        (stalled ? stalled == STALL_SUSPENDED : worker_was_killed_from_outside(status));
}

bool run_apart(void (*work)(const void *context, void *result), const void *context, void *result,
               size_t result_size, trial_budget *budget) {
    memset(result, 0, result_size);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        budget->was_killed = true;
        return false;
    }
    size_t shared_size = sizeof(shared_state) + result_size;
    shared_state *shared =
        mmap(NULL, shared_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fflush(NULL);
    pid_t child = shared == MAP_FAILED ? -1 : fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        // The last words of an experiment that went wrong are no part of the run's output.
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        heartbeat_connect(&shared->flags.heartbeat);
        work(context, shared->result);
        shared->flags.replied = true;
        _exit(write(ends[1], "", 1) != 1);
    }
    close(ends[1]);
    if (child > 0) {
        supervise(child, ends[0], shared, budget);
    }
    close(ends[0]);
    budget->was_killed |= child < 0;
    bool finished = child > 0 && shared->flags.replied;
    if (finished) {
        memcpy(result, shared->result, result_size);
    }
    if (shared != MAP_FAILED) {
        munmap(shared, shared_size);
    }
    return finished;
}
