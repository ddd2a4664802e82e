// Starts a job's process, keeps the end of what it prints, and finds out how it ended.
#include "base/worker.h"

#include "base/heartbeat.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    REPLY_DESCRIPTOR = 3,
    // A pipe holds at most 1 MiB. More can only come from a process that left the worker's group.
    DRAIN_READS_MAX = 1 + (1 << 20) / JOB_OUTPUT_BYTES,
};

uint64_t wall_clock_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static _Noreturn void do_job(const worker *self, const pool_desc *desc, int output, pid_t parent) {
    // In its own group, a worker is spared the terminal's Ctrl-C, which would look like a crash.
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) {
        _exit(EXIT_FAILURE);
    }
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    dup2(self->reply_file, REPLY_DESCRIPTOR);
    closefrom(REPLY_DESCRIPTOR + 1);
    FILE *reply = fdopen(REPLY_DESCRIPTOR, "w");
    if (!reply || !freopen("/dev/null", "r", stdin)) {
        perror("retick");
        _exit(EXIT_FAILURE);
    }
    // What is printed just before a crash matters most.
    setvbuf(stdout, NULL, _IONBF, 0);
    heartbeat_connect(&self->flags->heartbeat);
    desc->work(desc->context, self->job, reply);
    self->flags->replied = fflush(reply) == 0 && !ferror(reply);
    if (!self->flags->replied && errno != EBADF) { // which means that the game closed it
        perror("retick: can't send the result");
    }
    // The exit handlers are the parent's.
    _exit(self->flags->replied ? EXIT_SUCCESS : EXIT_FAILURE);
}

bool worker_start(worker *idle, const pool_desc *desc, uint64_t job, const sigset_t *signal_mask) {
    idle->job = job;
    idle->started_us = wall_clock_us();
    idle->silent = (silence){0};
    idle->stalled = STALL_NONE;
    idle->output_size = 0;
    idle->flags->heartbeat.alive = idle->flags->heartbeat.is_in_game = idle->flags->replied = false;
    idle->reply_file = memfd_create("retick-reply", MFD_CLOEXEC);
    int ends[2] = {-1, -1};
    pid_t parent = getpid(), child = -1;
    if (idle->reply_file >= 0 && pipe2(ends, O_CLOEXEC) == 0) {
        fflush(NULL);
        child = fork();
    }
    if (child == 0) {
        sigprocmask(SIG_SETMASK, signal_mask, NULL);
        do_job(idle, desc, ends[1], parent);
    }
    int cause = errno;
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        close(idle->reply_file);
        errno = cause;
        return false;
    }
    // Whichever process runs first, the group must exist before anyone kills it.
    setpgid(child, child);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    idle->output_pipe = ends[0];
    idle->pid = child;
    return true;
}

static void keep_end_of_output(worker *busy) {
    if (busy->output_size > JOB_OUTPUT_BYTES) {
        memmove(busy->output, busy->output + busy->output_size - JOB_OUTPUT_BYTES,
                JOB_OUTPUT_BYTES);
        busy->output_size = JOB_OUTPUT_BYTES;
    }
}

bool worker_read_output(worker *busy) {
    ssize_t count = read(busy->output_pipe, busy->output + busy->output_size, JOB_OUTPUT_BYTES);
    if (count == 0) {
        close(busy->output_pipe);
        busy->output_pipe = -1;
    }
    for (ssize_t i = 0; i < count; i++, busy->output_size++) {
        if (busy->output[busy->output_size] == '\0') {
            busy->output[busy->output_size] = ' ';
        }
    }
    keep_end_of_output(busy);
    return count > 0;
}

bool worker_has_exited(const worker *busy) {
    // Left unreaped, its number can't pass to another process before its group is killed.
    siginfo_t info = {0};
    waitid(P_PID, (id_t)busy->pid, &info, WEXITED | WNOHANG | WNOWAIT);
    return info.si_pid != 0;
}

static void read_reply(int file, job_result *result) {
    struct stat status = {0};
    fstat(file, &status);
    result->reply = must_allocate((size_t)status.st_size + 1, 1);
    ssize_t count = pread(file, result->reply, (size_t)status.st_size, 0);
    result->reply_size = count > 0 ? (size_t)count : 0;
}

char *worker_word_death(int status) {
    if (WIFEXITED(status)) {
        return must_format("exited with status %d", WEXITSTATUS(status));
    }
    const char *name = sigabbrev_np(WTERMSIG(status));
    return must_format("was killed by %s%s (%s)", name ? "SIG" : "", name ? name : "a signal",
                       strsignal(WTERMSIG(status)));
}

// The sandbox turns a signal that a game sends to itself into a fault, so none of these is that.
bool worker_was_killed_from_outside(int status) {
    static const int signals[] = {SIGKILL, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGXCPU, SIGXFSZ};
    for (size_t i = 0; WIFSIGNALED(status) && i < sizeof signals / sizeof *signals; i++) {
        if (WTERMSIG(status) == signals[i]) {
            return true;
        }
    }
    return false;
}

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
static char *explain_loss(const job_result *result, stall stalled, int status) {
    const char *own_error = find_harness_error(result->output);
    switch (stalled) {
    case STALL_IN_GAME: return NULL;
    case STALL_IN_HARNESS: return must_copy("stopped making progress in Retick's own code");
    case STALL_SUSPENDED: return must_copy("was suspended by another program, and not resumed");
    case STALL_NONE: break;
    }
    if (worker_was_killed_from_outside(status)) {
        return must_format(
            "%s from outside%s", result->reason,
            WTERMSIG(status) == SIGKILL ? ", as happens when the computer runs out of memory" : "");
    }
    return own_error ? must_format("met an error in Retick's own code: %.*s",
                                   (int)strcspn(own_error, "\n"), own_error)
                     : NULL;
}

static void explain_end(job_result *result, stall stalled, int status) {
    result->end = stalled ? JOB_STALLED : JOB_DIED;
    result->reason = stalled ? must_copy("stopped making progress") : worker_word_death(status);
    char *loss = explain_loss(result, stalled, status);
    if (loss) {
        result->end = JOB_LOST;
        result->error = must_format("the run has no verdict, because its worker process %s", loss);
        free(loss);
    }
}

job_result worker_collect(worker *busy) {
    bool exited = worker_has_exited(busy);
    kill(-busy->pid, SIGKILL);
    kill(busy->pid, SIGKILL);
    int status = 0;
    waitpid(busy->pid, &status, 0);
    for (int i = 0; i < DRAIN_READS_MAX && worker_read_output(busy); i++) {
    }
    job_result result = {.job = busy->job,
                         .output = must_have(strndup(busy->output, busy->output_size)),
                         .wall_time_us = wall_clock_us() - busy->started_us};
    if (busy->flags->replied) {
        read_reply(busy->reply_file, &result);
    } else {
        explain_end(&result, exited ? STALL_NONE : busy->stalled, status);
    }
    close(busy->reply_file);
    close(busy->output_pipe);
    busy->pid = 0;
    return result;
}

void job_result_clear(job_result *result) {
    free(result->reason);
    free(result->error);
    free(result->reply);
    free(result->output);
    *result = (job_result){0};
}
