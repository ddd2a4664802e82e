// Runs work in a child process, so that no game can damage or hold up the one that asks.
#include "diagnose/trial.h"
#include "run/heartbeat.h"
#include "run/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HEARTBEAT_MS = 50
};

// The child writes one byte when it is done. If it dies, the pipe just closes.
static bool await_byte(int pipe_end, uint64_t deadline_us) {
    struct pollfd waiting = {.fd = pipe_end, .events = POLLIN};
    while (wall_clock_us() < deadline_us) {
        heartbeat();
        if (poll(&waiting, 1, HEARTBEAT_MS) > 0) {
            return waiting.revents & POLLIN;
        }
    }
    return false;
}

bool run_apart(void (*work)(const void *context, void *result), const void *context, void *result,
               size_t result_size, uint64_t deadline_us) {
    memset(result, 0, result_size);
    int ends[2];
    if (wall_clock_us() >= deadline_us || pipe(ends) != 0) {
        return false;
    }
    void *shared =
        mmap(NULL, result_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fflush(NULL);
    pid_t child = shared == MAP_FAILED ? -1 : fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        // The last words of an experiment that went wrong are no part of the run's output.
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        work(context, shared);
        _exit(write(ends[1], "", 1) != 1);
    }
    close(ends[1]);
    bool finished = child > 0 && await_byte(ends[0], deadline_us);
    close(ends[0]);
    if (child > 0) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    if (finished) {
        memcpy(result, shared, result_size);
    }
    if (shared != MAP_FAILED) {
        munmap(shared, result_size);
    }
    return finished;
}
