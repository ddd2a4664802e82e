// Reads a machine's clocks without moving them on, and turns deadlines into timeouts.
#ifndef RETICK_SANDBOX_MACHINE_CLOCK_H
#define RETICK_SANDBOX_MACHINE_CLOCK_H

#include "sandbox/machine/machine.h"
#include "scheduler/scheduler.h"

#include <time.h>

#define SECOND_NS UINT64_C(1000000000)
#define CALENDAR_START_NS (UINT64_C(1700000000) * SECOND_NS)

static inline uint64_t clock_peek_ns(const sandbox *box, clockid_t id) {
    bool is_calendar = id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE || id == CLOCK_TAI;
    return (is_calendar ? CALENDAR_START_NS : 0) + box->environment.clock_offset_us * 1000 +
           box->clock.now_ns + box->clock.ahead_ns;
}

// NULL is for ever, and so is a time of centuries, which programs use to mean that.
static inline uint64_t clock_duration_ns(const struct timespec *time) {
    if (!time || time->tv_sec > UINT32_MAX) {
        return WAIT_FOREVER;
    }
    return time->tv_sec < 0 ? 0 : (uint64_t)time->tv_sec * SECOND_NS + (uint64_t)time->tv_nsec;
}

static inline uint64_t clock_ns_until(const sandbox *box, clockid_t id,
                                      const struct timespec *deadline) {
    uint64_t end_ns = clock_duration_ns(deadline), now_ns = clock_peek_ns(box, id);
    return end_ns == WAIT_FOREVER ? WAIT_FOREVER : end_ns > now_ns ? end_ns - now_ns : 0;
}

#endif
