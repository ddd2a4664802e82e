// Starts a job's process, keeps the end of what it prints, and finds out how it ended.
#include "run/worker.h"

#include "run/heartbeat.h"
#include "run/memory.h"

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
    heartbeat_connect(&self->flags->alive);
    desc->work(desc->context, self->job, reply);
    self->flags->replied = fflush(reply) == 0 && !ferror(reply);
    // The exit handlers are the parent's.
    _exit(self->flags->replied ? EXIT_SUCCESS : EXIT_FAILURE);
}

bool worker_start(worker *idle, const pool_desc *desc, uint64_t job, const sigset_t *signal_mask) {
    idle->job = job;
    idle->started_us = wall_clock_us();
    idle->silent_us = idle->output_size = 0;
    idle->flags->alive = idle->flags->replied = false;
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
        result.end = exited ? JOB_DIED : JOB_STALLED;
        result.reason = exited ? worker_word_death(status) : must_copy("stopped making progress");
    }
    close(busy->reply_file);
    close(busy->output_pipe);
    busy->pid = 0;
    return result;
}

void job_result_clear(job_result *result) {
    free(result->reason);
    free(result->reply);
    free(result->output);
    *result = (job_result){0};
}
