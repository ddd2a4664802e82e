// Gives a game virtual time for every clock, and lets it sleep without waiting.
#include "sandbox/hooks/threading.h"

#include <sys/resource.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

void sandbox_set_time(sandbox *box, uint64_t now_us) {
    machine_clock *clock = &box->clock;
    uint64_t now_ns = now_us * 1000, shown_ns = clock->now_ns + clock->ahead_ns;
    // When virtual time advances, the game's clock must not fall back behind the end of a sleep.
    clock->ahead_ns = now_ns >= clock->now_ns && shown_ns > now_ns ? shown_ns - now_ns : 0;
    clock->now_ns = now_ns;
}

static uint64_t take_reading(sandbox *box, clockid_t id) {
    uint64_t time_ns = clock_peek_ns(box, id);
    box->clock.ahead_ns += box->environment.clock_step_ns;
    return time_ns;
}

uint64_t clock_read_ns(sandbox *box) {
    return take_reading(box, CLOCK_MONOTONIC);
}

// A thread may be waiting for another in a loop that reads the clock.
static uint64_t read_ns(sandbox *box, clockid_t id) {
    threads_point(box, SCHEDULE_CLOCK);
    return take_reading(box, id);
}

static struct timespec to_timespec(uint64_t time_ns) {
    return (struct timespec){(time_t)(time_ns / SECOND_NS), (long)(time_ns % SECOND_NS)};
}

static struct timeval to_timeval(uint64_t time_ns) {
    return (struct timeval){(time_t)(time_ns / SECOND_NS), (long)(time_ns % SECOND_NS / 1000)};
}

int hook_clock_gettime(clockid_t id, struct timespec *time) {
    *time = to_timespec(read_ns(USE(CLOCK, "clock_gettime"), id));
    return 0;
}

static int hook_timespec_get(struct timespec *time, int base) {
    *time = to_timespec(read_ns(USE(CLOCK, "timespec_get"), CLOCK_REALTIME));
    return base;
}

static int hook_gettimeofday(struct timeval *time, struct timezone *zone) {
    uint64_t time_ns = read_ns(USE(CLOCK, "gettimeofday"), CLOCK_REALTIME);
    if (time) {
        *time = to_timeval(time_ns);
    }
    if (zone) {
        *zone = (struct timezone){0};
    }
    return 0;
}

static time_t hook_time(time_t *copy) {
    time_t now = to_timespec(read_ns(USE(CLOCK, "time"), CLOCK_REALTIME)).tv_sec;
    if (copy) {
        *copy = now;
    }
    return now;
}

static int hook_ftime(struct timeb *time) {
    struct timeval now = to_timeval(read_ns(USE(CLOCK, "ftime"), CLOCK_REALTIME));
    *time = (struct timeb){.time = now.tv_sec, .millitm = (unsigned short)(now.tv_usec / 1000)};
    return 0;
}

static clock_t hook_clock(void) {
    return (clock_t)(read_ns(USE(CLOCK, "clock"), CLOCK_MONOTONIC) / 1000);
}

static clock_t hook_times(struct tms *usage) {
    clock_t ticks = (clock_t)(read_ns(USE(CLOCK, "times"), CLOCK_MONOTONIC) / (SECOND_NS / 100));
    if (usage) {
        *usage = (struct tms){.tms_utime = ticks};
    }
    return ticks;
}

static int hook_getrusage(int who, struct rusage *usage) {
    (void)who;
    uint64_t time_ns = read_ns(USE(CLOCK, "getrusage"), CLOCK_MONOTONIC);
    *usage = (struct rusage){.ru_utime = to_timeval(time_ns)};
    return 0;
}

// These two would reach clock_gettime anyway, but the caller would then be the C++ library.
static uint64_t hook_steady_clock(void) {
    return read_ns(USE(CLOCK, "std::chrono::steady_clock::now"), CLOCK_MONOTONIC);
}

static uint64_t hook_system_clock(void) {
    return read_ns(USE(CLOCK, "std::chrono::system_clock::now"), CLOCK_REALTIME);
}

// It carries on after a signal's handler.
static int sleep_ns(uint64_t duration_ns) {
    sandbox *box = calling_box();
    const uint64_t *now_ns = &box->threads->scheduler.now_ns;
    thread_wait wait = {.what = "the end of a sleep"};
    for (uint64_t from_ns = *now_ns;
         thread_wait_or_cancel(box, wait, duration_ns) == WAIT_INTERRUPTED; from_ns = *now_ns) {
        uint64_t slept_ns = duration_ns == WAIT_FOREVER ? 0 : *now_ns - from_ns;
        duration_ns -= slept_ns < duration_ns ? slept_ns : duration_ns;
    }
    return 0;
}

static int hook_clock_nanosleep(clockid_t id, int flags, const struct timespec *time) {
    return sleep_ns(flags & TIMER_ABSTIME ? clock_ns_until(calling_box(), id, time)
                                          : clock_duration_ns(time));
}

static int hook_nanosleep(const struct timespec *duration) {
    return hook_clock_nanosleep(CLOCK_MONOTONIC, 0, duration);
}

static int hook_usleep(useconds_t duration_us) {
    return sleep_ns((uint64_t)duration_us * 1000);
}

static int hook_sleep(unsigned duration_s) {
    return sleep_ns(duration_s * SECOND_NS);
}

const hook clock_hooks[] = {
    HOOK("clock_gettime", hook_clock_gettime),
    HOOK("timespec_get", hook_timespec_get),
    HOOK("gettimeofday", hook_gettimeofday),
    HOOK("time", hook_time),
    HOOK("ftime", hook_ftime),
    HOOK("clock", hook_clock),
    HOOK("times", hook_times),
    HOOK("getrusage", hook_getrusage),
    HOOK("_ZNSt6chrono3_V212steady_clock3nowEv", hook_steady_clock),
    HOOK("_ZNSt6chrono3_V212system_clock3nowEv", hook_system_clock),
    HOOK("clock_nanosleep", hook_clock_nanosleep),
    HOOK("nanosleep", hook_nanosleep),
    HOOK("thrd_sleep", hook_nanosleep),
    HOOK("usleep", hook_usleep),
    HOOK("sleep", hook_sleep),
    {0},
};
