// Chooses a client's input delay, and moves toward it gradually.
#include "net/delay.h"

#include "net/wire.h"

enum {
    PERIODS_PER_SECOND = 4,
    MIN_PERIOD_SAMPLES = 8,
    SPARE_TICKS = 1, // a delay that is only this much too long stays
};

static uint32_t smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static uint8_t whole_ticks(int64_t parts) {
    int64_t ticks = parts > 0 ? parts / RT_TICK_PARTS : 0;
    return (uint8_t)(ticks < RTK_MAX_WINDOW_TICKS ? ticks : RTK_MAX_WINDOW_TICKS);
}

static void begin_period(rt_delay *delay, const rt_clock *clock) {
    delay->period_start = clock->now;
    delay->period_samples = 0;
    memset(delay->longest, 0, sizeof delay->longest);
}

// The estimate rises when two periods in a row need more. It falls only when all the latest periods
// needed clearly less, so that a link whose latency varies gets a steady delay.
static void end_period(rt_delay *delay) {
    memmove(delay->periods + 1, delay->periods, sizeof delay->periods - 1);
    delay->periods[0] = delay->longest[RT_DELAY_OUTLIERS];
    uint32_t peak = 0;
    for (uint32_t i = 0; i < RT_DELAY_PERIODS; i++) {
        peak = larger(peak, delay->periods[i]);
    }
    delay->needed_ticks =
        peak + SPARE_TICKS < delay->needed_ticks
            ? peak
            : larger(delay->needed_ticks, smaller(delay->periods[0], delay->periods[1]));
}

static void add_sample(rt_delay *delay, uint8_t lead_ticks) {
    for (uint32_t rank = 0; rank <= RT_DELAY_OUTLIERS; rank++) {
        uint8_t held = delay->longest[rank];
        delay->longest[rank] = lead_ticks > held ? lead_ticks : held;
        lead_ticks = lead_ticks > held ? held : lead_ticks;
    }
    delay->period_samples++;
}

// A sample is the lead just before records arrive, which is when the most would be predicted. An
// outage or a pause is thus one outlier, however long it lasts.
void rt_delay_measure(rt_delay *delay, const rt_clock *clock, int64_t received,
                      int64_t round_trip) {
    if (!delay->has_estimate) {
        delay->has_estimate = true;
        delay->needed_ticks = whole_ticks(round_trip);
        memset(delay->periods, (int)delay->needed_ticks, sizeof delay->periods);
        begin_period(delay, clock);
    } else if (received != delay->received) {
        add_sample(delay, whole_ticks(delay->lead));
    }
    delay->received = received;
    delay->lead = clock->position - received;
    if (delay->period_samples >= MIN_PERIOD_SAMPLES &&
        clock->now - delay->period_start >= clock->second / PERIODS_PER_SECOND) {
        end_period(delay);
        begin_period(delay, clock);
    }
}

static void approach(int64_t *value, uint32_t ticks, int64_t step) {
    int64_t error = (int64_t)ticks * RT_TICK_PARTS - *value;
    *value += error > step ? step : error < -step ? -step : error;
}

void rt_delay_advance(rt_delay *delay, uint32_t max_prediction_ticks, int64_t passed) {
    uint32_t needed = delay->has_estimate ? delay->needed_ticks : 0;
    uint32_t wanted = larger(delay->desc.ticks, smaller(needed, delay->desc.max_ticks));
    wanted = larger(wanted, needed - smaller(needed, max_prediction_ticks));
    uint32_t early = (wanted - smaller(wanted, needed)) / 2;
    approach(&delay->early, early, passed / 4);
    approach(&delay->late, wanted - early, passed / 4);
    approach(&delay->backlog, 0, passed / 4);
}

uint32_t rt_delay_ticks(const rt_delay *delay) {
    return (uint32_t)((delay->early + delay->late + RT_TICK_PARTS / 2) / RT_TICK_PARTS);
}
