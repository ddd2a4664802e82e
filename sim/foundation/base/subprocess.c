// Forks a child, watches it, and collects its reply, its output and its exit status.
#include "base/subprocess.h"

#include "base/byte_buffer.h"
#include "base/memory.h"
#include "base/wall_clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ISOLATED_REPLY_DESCRIPTOR = 3,
    READ_BYTES = 16384,
    // A pipe holds at most 1 MiB. More can only come from a process that the child left behind.
    MOST_FINAL_READS = 1 + (1 << 20) / READ_BYTES,
    POLL_PERIOD_MS = 20,
    EXIT_POLL_PERIOD_MS = 1, // a child that has closed its output is usually about to exit
};

// In memory that the child shares with its parent.
typedef struct shared_flags {
    heartbeat_flags heartbeat;
    atomic_bool has_replied;
} shared_flags;

struct subprocess {
    subprocess_desc desc;
    pid_t pid;
    shared_flags *flags;
    int reply_file;
    int output_pipe; // -1 once it is closed
    byte_buffer output;
    bool output_has_gap;
    silence silent;
    stall stalled;
    uint64_t started_us, blocked_us;
};

// ---- Starting

static _Noreturn void run_child(const subprocess *self, int output, pid_t parent) {
    const subprocess_desc *desc = &self->desc;
    sigprocmask(SIG_SETMASK, desc->signal_mask, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) {
        _exit(EXIT_FAILURE);
    }
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    int reply_file = self->reply_file;
    if (desc->is_isolated) {
        setpgid(0, 0);
        reply_file = dup2(reply_file, ISOLATED_REPLY_DESCRIPTOR);
        closefrom(ISOLATED_REPLY_DESCRIPTOR + 1);
    }
    FILE *reply = fdopen(reply_file, "w");
    if (!reply || (desc->is_isolated && !freopen("/dev/null", "r", stdin))) {
        perror("retick");
        _exit(EXIT_FAILURE);
    }
    // What is printed just before a crash matters most.
    setvbuf(stdout, NULL, _IONBF, 0);
    heartbeat_connect(&self->flags->heartbeat);
    desc->run(desc->context, reply);
    self->flags->has_replied = fflush(reply) == 0 && !ferror(reply);
    if (!self->flags->has_replied && errno != EBADF) { // EBADF means that the game closed it
        perror("retick: can't send the result");
    }
    // The exit handlers are the parent's, so they must not run.
    _exit(self->flags->has_replied ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void release(subprocess *self) {
    if (self->flags != MAP_FAILED) {
        munmap(self->flags, sizeof *self->flags);
    }
    close(self->reply_file);
    close(self->output_pipe);
    free(self->output.data);
    free(self);
}

subprocess *subprocess_start(const subprocess_desc *desc) {
    // If SIGCHLD were ignored, as our own parent can arrange, the child would leave no status.
    signal(SIGCHLD, SIG_DFL);
    subprocess *self = must_allocate(1, sizeof *self);
    self->desc = *desc;
    self->started_us = wall_clock_us();
    self->flags =
        mmap(NULL, sizeof *self->flags, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    self->reply_file = memfd_create("retick-reply", MFD_CLOEXEC);
    int ends[2] = {-1, -1};
    pid_t parent = getpid();
    fflush(NULL);
    bool is_ready =
        self->flags != MAP_FAILED && self->reply_file >= 0 && pipe2(ends, O_CLOEXEC) == 0;
    self->pid = is_ready ? fork() : -1;
    if (self->pid == 0) {
        run_child(self, ends[1], parent);
    }
    int cause = errno;
    close(ends[1]);
    self->output_pipe = ends[0];
    if (self->pid < 0) {
        release(self);
        errno = cause;
        return NULL;
    }
    if (desc->is_isolated) {
        // Whichever process runs first, the group must exist before anyone kills it.
        setpgid(self->pid, self->pid);
    }
    fcntl(self->output_pipe, F_SETFL, O_NONBLOCK);
    return self;
}

// ---- Watching

int subprocess_output_descriptor(const subprocess *child) {
    return child->output_pipe;
}

// Returns false if there was nothing to read.
static bool read_output(subprocess *self) {
    byte_buffer *output = &self->output;
    size_t size = output->size;
    byte_buffer_resize(output, size + READ_BYTES);
    ssize_t count = read(self->output_pipe, output->data + size, READ_BYTES);
    if (count == 0) {
        close(self->output_pipe);
        self->output_pipe = -1;
    }
    for (ssize_t i = 0; i < count; i++, size++) {
        output->data[size] = output->data[size] ? output->data[size] : ' ';
    }
    size_t head = self->desc.output_head_bytes, tail = self->desc.output_tail_bytes;
    if (size > head + tail) {
        memmove(output->data + head, output->data + size - tail, tail);
        size = head + tail;
        self->output_has_gap = true;
    }
    output->size = size;
    return count > 0;
}

// The child is left unreaped, so that its id can't pass to another process before it is killed.
static bool has_exited(const subprocess *self) {
    siginfo_t info = {0};
    waitid(P_PID, (id_t)self->pid, &info, WEXITED | WNOHANG | WNOWAIT);
    return info.si_pid != 0;
}

bool subprocess_poll(subprocess *child) {
    read_output(child);
    if (has_exited(child) || (child->output_pipe < 0 && child->flags->has_replied)) {
        return true;
    }
    const subprocess_desc *desc = &child->desc;
    silence *silent = &child->silent;
    uint64_t before_us = silent->blocked_us;
    child->stalled =
        desc->progress_file
            ? silence_watch_file(silent, child->pid, desc->progress_file, desc->silence_limit_us)
            : silence_watch_heartbeat(silent, child->pid, &child->flags->heartbeat,
                                      desc->silence_limit_us);
    child->blocked_us += silent->blocked_us > before_us ? silent->blocked_us - before_us : 0;
    return child->stalled != STALL_NONE;
}

// ---- Ending

static uint64_t microseconds(struct timeval time) {
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

static char *collect_output(subprocess *self) {
    for (int i = 0; read_output(self) && i < MOST_FINAL_READS; i++) {
    }
    const char *text = (const char *)self->output.data;
    int head = self->output_has_gap ? (int)self->desc.output_head_bytes : 0;
    return must_format("%.*s%s%.*s", head, text, head ? "\n[...]\n" : "",
                       (int)self->output.size - head, text + head);
}

static void read_reply(int file, subprocess_result *result) {
    struct stat status = {0};
    fstat(file, &status);
    result->reply = must_allocate((size_t)status.st_size + 1, 1);
    ssize_t count = pread(file, result->reply, (size_t)status.st_size, 0);
    result->reply_size = count > 0 ? (size_t)count : 0;
}

subprocess_result subprocess_finish(subprocess *child) {
    subprocess_result result = {.stalled = has_exited(child) ? STALL_NONE : child->stalled};
    if (child->desc.is_isolated) {
        kill(-child->pid, SIGKILL);
    }
    // A process that is already exiting keeps its own status.
    kill(child->pid, SIGKILL);
    struct rusage usage = {0};
    wait4(child->pid, &result.status, 0, &usage);
    result.output = collect_output(child);
    result.wall_time_us = wall_clock_us() - child->started_us;
    result.busy_time_us =
        child->blocked_us + microseconds(usage.ru_utime) + microseconds(usage.ru_stime);
    if (child->flags->has_replied) {
        read_reply(child->reply_file, &result);
    }
    release(child);
    return result;
}

bool subprocess_run(const subprocess_desc *desc, subprocess_result *result) {
    *result = (subprocess_result){0};
    subprocess *child = subprocess_start(desc);
    if (!child) {
        return false;
    }
    while (!subprocess_poll(child)) {
        heartbeat();
        poll(&(struct pollfd){child->output_pipe, POLLIN, 0}, 1,
             child->output_pipe < 0 ? EXIT_POLL_PERIOD_MS : POLL_PERIOD_MS);
    }
    *result = subprocess_finish(child);
    heartbeat();
    return true;
}

void subprocess_result_clear(subprocess_result *result) {
    free(result->reply);
    free(result->output);
    *result = (subprocess_result){0};
}

char *subprocess_describe_end(const subprocess_result *result) {
    int status = result->status;
    if (result->stalled) {
        return must_copy("stopped making progress");
    }
    if (WIFEXITED(status)) {
        return must_format("exited with status %d", WEXITSTATUS(status));
    }
    const char *name = sigabbrev_np(WTERMSIG(status));
    return must_format("was killed by %s%s (%s)", name ? "SIG" : "", name ? name : "a signal",
                       strsignal(WTERMSIG(status)));
}

// The sandbox turns a signal that a game sends to itself into a fault, so it can't be one of these.
bool subprocess_was_killed_from_outside(const subprocess_result *result) {
    static const int signals[] = {SIGKILL, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGXCPU, SIGXFSZ};
    if (result->stalled || !WIFSIGNALED(result->status)) {
        return false;
    }
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        if (WTERMSIG(result->status) == signals[i]) {
            return true;
        }
    }
    return false;
}
