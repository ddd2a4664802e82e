// Keeps the workers busy, watches over them, and delivers their results in order.
#include "base/pool.h"

#include "base/memory.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    WATCH_PERIOD_MS = 50
};

typedef struct worker {
    subprocess *child; // NULL when idle
    uint64_t job;
} worker;

typedef struct pool {
    const pool_desc *desc;
    worker *workers;
    struct pollfd *watched; // each worker's output, then the signals
    size_t busy_count;
    job_result *window; // results that wait for their turn; `output` is NULL in an empty entry
    uint64_t next_to_start, next_to_deliver;
    int signals;
    sigset_t outer_mask;
    bool stopping;
    pool_end end;
} pool;

static void catch_signals(pool *self) {
    static const int wanted[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGCHLD);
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

static void run_next_job(void *context, FILE *reply) {
    const pool *self = context;
    self->desc->work(self->desc->context, self->next_to_start, reply);
}

static bool start_next_job(pool *self, worker *idle) {
    idle->job = self->next_to_start;
    idle->child =
        subprocess_start(&(subprocess_desc){.run = run_next_job,
                                            .context = self,
                                            .is_isolated = true,
                                            .signal_mask = &self->outer_mask,
                                            .silence_limit_us = self->desc->silence_limit_us,
                                            .output_tail_bytes = JOB_OUTPUT_BYTES});
    return idle->child != NULL;
}

static job_result finish_job(pool *self, worker *busy) {
    subprocess_result ended = subprocess_finish(busy->child);
    busy->child = NULL;
    self->busy_count--;
    return job_result_from(busy->job, ended);
}

static void start_jobs(pool *self) {
    for (size_t i = 0; i < self->desc->workers; i++) {
        if (self->next_to_start == self->desc->job_count ||
            self->next_to_start - self->next_to_deliver == POOL_WINDOW_JOBS) {
            return;
        }
        if (self->workers[i].child) {
            continue;
        }
        if (!start_next_job(self, &self->workers[i])) {
            // If processes or descriptors run short, go on with the workers that exist.
            if (self->busy_count == 0) {
                fail_to_start(self);
            }
            return;
        }
        self->next_to_start++;
        self->busy_count++;
    }
}

static void wait_for_events(pool *self) {
    nfds_t count = 0;
    for (size_t i = 0; i < self->desc->workers; i++) {
        if (self->workers[i].child) {
            int output = subprocess_output_descriptor(self->workers[i].child);
            self->watched[count++] = (struct pollfd){output, POLLIN, 0};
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
        if (busy->child && subprocess_poll(busy->child)) {
            keep_result(self, finish_job(self, busy));
        }
    }
}

// A worker that dies now was most likely hit by the signal that stopped the pool, so only a whole
// reply counts.
static void stop_workers(pool *self) {
    for (size_t i = 0; i < self->desc->workers; i++) {
        if (self->workers[i].child) {
            job_result result = finish_job(self, &self->workers[i]);
            if (result.end == JOB_RETURNED) {
                keep_result(self, result);
            } else {
                job_result_clear(&result);
            }
        }
    }
}

static void deliver_results(pool *self, bool past_gaps) {
    for (; self->next_to_deliver < self->next_to_start; self->next_to_deliver++) {
        job_result *result = &self->window[self->next_to_deliver % POOL_WINDOW_JOBS];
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
    catch_signals(&self);
    if (self.signals < 0) {
        fail_to_start(&self);
    }

    while (!self.stopping && self.next_to_deliver < desc->job_count) {
        start_jobs(&self);
        wait_for_events(&self);
        if (!self.stopping) {
            watch_workers(&self);
            deliver_results(&self, false);
        }
        if (!self.stopping && desc->meanwhile) {
            self.stopping = !desc->meanwhile(desc->context);
        }
    }
    stop_workers(&self);
    deliver_results(&self, true);

    close(self.signals);
    sigprocmask(SIG_SETMASK, &self.outer_mask, NULL);
    free(self.workers);
    free(self.watched);
    free(self.window);
    return self.end;
}
