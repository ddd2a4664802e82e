// Keeps the workers busy, watches over them, and hands their results on in order.
#include "base/pool.h"

#include "base/memory.h"
#include "base/worker.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    WATCH_PERIOD_MS = 50
};

typedef struct pool {
    const pool_desc *desc;
    worker *workers;
    struct pollfd *watched; // each worker's output, then the signals
    size_t busy_count;
    job_result *window; // results that wait for their turn; `output` is NULL in an empty place
    uint64_t next_to_start, next_to_hand_on;
    int signals;
    sigset_t outer_mask;
    bool stopping;
    pool_end end;
} pool;

static void catch_signals(pool *self) {
    // If SIGCHLD were ignored, as a parent can arrange, workers would vanish without a status.
    signal(SIGCHLD, SIG_DFL);
    static const int wanted[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    sigset_t caught;
    sigemptyset(&caught);
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        struct sigaction action;
        sigaction(wanted[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) { // as under nohup
            sigaddset(&caught, wanted[i]);
        }
    }
    sigprocmask(SIG_BLOCK, &caught, &self->outer_mask);
    self->signals = signalfd(-1, &caught, SFD_NONBLOCK | SFD_CLOEXEC);
}

static void fail_to_start(pool *self) {
    self->end.error = must_format("can't start a worker process: %s", strerror(errno));
    self->stopping = true;
}

static void start_jobs(pool *self) {
    for (size_t i = 0; i < self->desc->workers; i++) {
        if (self->next_to_start == self->desc->job_count ||
            self->next_to_start - self->next_to_hand_on == POOL_WINDOW_JOBS) {
            return;
        }
        if (self->workers[i].pid) {
            continue;
        }
        if (!worker_start(&self->workers[i], self->desc, self->next_to_start, &self->outer_mask)) {
            // Short of processes or descriptors, go on with the workers there are.
            if (self->busy_count == 0) {
                fail_to_start(self);
            }
            return;
        }
        self->next_to_start++;
        self->busy_count++;
    }
}

static void wait_for_news(pool *self) {
    nfds_t count = 0;
    for (size_t i = 0; i < self->desc->workers; i++) {
        if (self->workers[i].pid) {
            self->watched[count++] = (struct pollfd){self->workers[i].output_pipe, POLLIN, 0};
        }
    }
    self->watched[count++] = (struct pollfd){self->signals, POLLIN, 0};
    poll(self->watched, count, WATCH_PERIOD_MS);

    struct signalfd_siginfo info;
    while (read(self->signals, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo != SIGCHLD) {
            self->end.signal = (int)info.ssi_signo;
            self->stopping = true;
        }
    }
}

static void keep_result(pool *self, job_result result) {
    self->window[result.job % POOL_WINDOW_JOBS] = result;
    if (self->desc->finished && !self->desc->finished(self->desc->context, &result)) {
        self->stopping = true;
    }
}

static void watch_workers(pool *self) {
    for (size_t i = 0; i < self->desc->workers; i++) {
        worker *busy = &self->workers[i];
        if (!busy->pid) {
            continue;
        }
        worker_read_output(busy);
        busy->stalled = silence_watch(&busy->silent, busy->pid, &busy->flags->heartbeat,
                                      self->desc->silence_limit_us);
        if (worker_has_exited(busy) || busy->stalled) {
            self->busy_count--;
            keep_result(self, worker_collect(busy));
        }
    }
}

// A worker that dies now was most likely hit by the signal that stopped the pool, so only a whole
// reply counts.
static void stop_workers(pool *self) {
    for (size_t i = 0; i < self->desc->workers; i++) {
        if (self->workers[i].pid) {
            job_result result = worker_collect(&self->workers[i]);
            if (result.end == JOB_RETURNED) {
                keep_result(self, result);
            } else {
                job_result_clear(&result);
            }
        }
    }
}

static void hand_on_results(pool *self, bool past_gaps) {
    for (; self->next_to_hand_on < self->next_to_start; self->next_to_hand_on++) {
        job_result *result = &self->window[self->next_to_hand_on % POOL_WINDOW_JOBS];
        if (result->output) {
            self->desc->in_order(self->desc->context, result);
            job_result_clear(result);
        } else if (!past_gaps) {
            return;
        }
    }
}

pool_end pool_run(const pool_desc *desc) {
    pool self = {.desc = desc,
                 .workers = must_allocate(desc->workers, sizeof(worker)),
                 .watched = must_allocate(desc->workers + 1, sizeof(struct pollfd)),
                 .window = must_allocate(POOL_WINDOW_JOBS, sizeof(job_result))};
    size_t flags_size = desc->workers * sizeof(worker_flags);
    void *shared =
        mmap(NULL, flags_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    worker_flags *flags = must_have(shared == MAP_FAILED ? NULL : shared);
    for (size_t i = 0; i < desc->workers; i++) {
        self.workers[i].flags = &flags[i];
    }
    catch_signals(&self);
    if (self.signals < 0) {
        fail_to_start(&self);
    }

    while (!self.stopping && self.next_to_hand_on < desc->job_count) {
        start_jobs(&self);
        wait_for_news(&self);
        if (!self.stopping) {
            watch_workers(&self);
            hand_on_results(&self, false);
        }
        if (!self.stopping && desc->meanwhile) {
            self.stopping = !desc->meanwhile(desc->context);
        }
    }
    stop_workers(&self);
    hand_on_results(&self, true);

    close(self.signals);
    sigprocmask(SIG_SETMASK, &self.outer_mask, NULL);
    munmap(flags, flags_size);
    free(self.workers);
    free(self.watched);
    free(self.window);
    return self.end;
}
