// Samples the thread's processor time with a timer, so that pausing costs no system call.
#include "script/watchdog.h"

#include "base/heartbeat.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    SAMPLE_MS = 50,
    GRACE_SAMPLES = 2,
};

static struct {
    timer_t timer;
    struct sigaction previous;
    void (*interrupt)(void *context);
    void *context;
    sig_atomic_t limit_samples;
    volatile sig_atomic_t samples, paused;
} watch;

static int timer_signal(void) {
    return SIGRTMAX - 2;
}

static void sample(int signal) {
    (void)signal;
    if (watch.paused) {
        return;
    }
    // This limit gives a better message than the supervisor's timeout, so keep that from expiring.
    heartbeat();
    watch.samples++;
    if (watch.samples >= watch.limit_samples + GRACE_SAMPLES) {
        watch.interrupt(watch.context);
    }
}

void watchdog_start(uint32_t limit_ms, void (*interrupt)(void *context), void *context) {
    watch.interrupt = interrupt;
    watch.context = context;
    watch.limit_samples = (sig_atomic_t)((limit_ms + SAMPLE_MS - 1) / SAMPLE_MS);
    watch.samples = 0;
    watch.paused = false;

    // If the handler ran on a game's stack, it would change the game's uninitialized variables.
    struct sigaction action = {.sa_handler = sample, .sa_flags = SA_ONSTACK | SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = timer_signal()};
    event._sigev_un._tid = gettid();
    struct timespec period = {.tv_nsec = SAMPLE_MS * 1000000L};
    if (sigaction(timer_signal(), &action, &watch.previous) != 0 ||
        timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &watch.timer) != 0 ||
        timer_settime(watch.timer, 0, &(struct itimerspec){period, period}, NULL) != 0) {
        perror("retick: can't time the script");
        abort();
    }
}

void watchdog_stop(void) {
    watch.paused = true;
    timer_delete(watch.timer);
    sigaction(timer_signal(), &watch.previous, NULL);
}

void watchdog_reset(void) {
    watch.samples = 0;
}

bool watchdog_overdue(void) {
    return watch.samples >= watch.limit_samples;
}

void watchdog_pause(void) {
    watch.paused = true;
}

void watchdog_resume(void) {
    watch.paused = false;
}
