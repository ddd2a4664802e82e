// The pool's order, its isolation of jobs, and what it does when they or it are stopped.
#include "base/heartbeat.h"
#include "base/pool.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct shared_state {
    _Atomic uint64_t finished_count;
    _Atomic pid_t waiter;
} shared_state;

static shared_state *shared;
static char transcript[3 * JOB_OUTPUT_BYTES];
static uint64_t delivered_count;

static void share_state(void) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

TestSuite(pool, .init = share_state, .timeout = 120);

static bool count_finished(void *context, const job_result *result) {
    (void)context, (void)result;
    shared->finished_count++;
    return true;
}

static void transcribe(void *context, const job_result *result) {
    (void)context;
    size_t used = strlen(transcript);
    snprintf(transcript + used, sizeof transcript - used, "%d %s%s|", (int)result->job,
             result->end == JOB_RETURNED ? result->reply : result->reason, result->output);
    delivered_count++;
}

static pool_desc jobs(uint64_t count, size_t workers, void (*work)(void *, uint64_t, FILE *)) {
    return (pool_desc){.job_count = count,
                       .workers = workers,
                       .work = work,
                       .finished = count_finished,
                       .in_order = transcribe};
}

static void expect_transcript(pool_desc desc, const char *expected) {
    pool_end end = pool_run(&desc);
    cr_assert(end.signal == 0 && !end.error);
    cr_assert_str_eq(transcript, expected, "%s", transcript);
}

static void wait_for_finished(uint64_t count) {
    while (shared->finished_count < count) {
        usleep(1000);
    }
}

static _Noreturn void wait_forever(void) {
    shared->waiter = getpid();
    for (;;) {
        pause();
    }
}

static void first_ends_last(void *context, uint64_t job, FILE *reply) {
    (void)context;
    static int calls;
    wait_for_finished(job == 0 ? 3 : 0);
    fprintf(reply, "call %d", ++calls);
}

Test(pool, results_are_saved_at_once_but_delivered_in_order_and_share_no_state) {
    expect_transcript(jobs(4, 2, first_ends_last), "0 call 1|1 call 1|2 call 1|3 call 1|");
}

static void ends_badly(void *context, uint64_t job, FILE *reply) {
    (void)context;
    fputs("whole", reply);
    printf(", said %d", (int)job);
    if (job == 0) {
        raise(SIGKILL);
    } else if (job == 1) {
        _exit(0);
    }
}

Test(pool, a_death_costs_only_its_own_job) {
    expect_transcript(jobs(3, 1, ends_badly), "0 was killed by SIGKILL (Killed), said 0|"
                                              "1 exited with status 0, said 1|2 whole, said 2|");
}

static void beats_until_the_other_is_killed(void *context, uint64_t job, FILE *reply) {
    (void)context, (void)reply;
    if (job == 1) {
        wait_forever();
    }
    for (int after = 0; after<200; after += shared->finished_count> 0) {
        heartbeat();
        usleep(1000);
    }
}

Test(pool, silence_is_a_stall_but_a_long_job_with_a_heartbeat_is_not) {
    pool_desc desc = jobs(2, 2, beats_until_the_other_is_killed);
    desc.silence_limit_us = 1000000;
    expect_transcript(desc, "0 |1 stopped making progress|");
}

static void floods(void *context, uint64_t job, FILE *reply) {
    (void)context, (void)job, (void)reply;
    printf("%4000000s", "last words");
}

Test(pool, only_the_end_of_a_flood_of_output_is_kept) {
    static char expected[JOB_OUTPUT_BYTES + 8];
    snprintf(expected, sizeof expected, "0 %*s|", JOB_OUTPUT_BYTES, "last words");
    expect_transcript(jobs(1, 1, floods), expected);
}

static void holds_the_window(void *context, uint64_t job, FILE *reply) {
    (void)context;
    if (job == 0) {
        wait_for_finished(POOL_WINDOW_JOBS - 1);
        usleep(100000);
        fprintf(reply, "%d", (int)(POOL_WINDOW_JOBS - shared->finished_count));
    }
}

Test(pool, no_job_starts_more_than_a_window_ahead) {
    pool_desc desc = jobs(POOL_WINDOW_JOBS + 5, 3, holds_the_window);
    pool_run(&desc);
    cr_assert(strncmp(transcript, "0 1|1 |2 |", 10) == 0, "%.20s", transcript);
    cr_assert_eq(delivered_count, POOL_WINDOW_JOBS + 5);
}

static void signals_the_pool(void *context, uint64_t job, FILE *reply) {
    (void)reply;
    if (job == 2) {
        while (!shared->waiter) {
            usleep(1000);
        }
        kill(getppid(), *(int *)context);
        pause();
    } else if (job == 0) {
        wait_forever();
    }
}

Test(pool, an_interrupt_keeps_finished_jobs_and_leaves_no_worker) {
    signal(SIGINT, SIG_DFL);
    pool_desc desc = jobs(100, 2, signals_the_pool);
    desc.context = &(int){SIGINT};
    cr_assert_eq(pool_run(&desc).signal, SIGINT);
    cr_assert_str_eq(transcript, "1 |");
    cr_assert_eq(wait(NULL), -1);
}

Test(pool, workers_die_with_a_killed_parent) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (fork() == 0) {
        pool_desc desc = jobs(100, 2, signals_the_pool);
        desc.context = &(int){SIGKILL};
        pool_run(&desc);
        _exit(0);
    }
    int killed = 0;
    for (int status; wait(&status) > 0;) {
        killed += WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    }
    cr_assert_eq(killed, 3);
}

static void leaves_a_child(void *context, uint64_t job, FILE *reply) {
    (void)context, (void)job, (void)reply;
    if (fork() == 0) {
        wait_forever();
    }
}

Test(pool, a_process_that_a_job_started_ends_with_the_job) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    expect_transcript(jobs(1, 1, leaves_a_child), "0 |");
    int status;
    cr_assert(wait(&status) > 0 && WIFSIGNALED(status));
}

static bool refuse(void *context, const job_result *result) {
    (void)context, (void)result;
    return false;
}

Test(pool, a_failure_to_save_stops_the_pool) {
    pool_desc desc = jobs(100, 1, ends_badly);
    desc.finished = refuse;
    pool_run(&desc);
    cr_assert_eq(delivered_count, 1);
}
