// Chooses a client's input delay, and moves toward it gradually.
//
// The clock says which tick an input must be for, to arrive just in time. A delay presents the
// match behind the clock, and so every tick is still sampled exactly once. Delay beyond what the
// round trip needs is shared: half makes inputs early, and half lets records be late. Times are in
// parts of a tick, unless their names say otherwise.
#ifndef RETICK_NET_DELAY_H
#define RETICK_NET_DELAY_H

#include "net/clock.h"

#include <retick/pacing.h>

enum {
    RT_DELAY_OUTLIERS = 2,
    RT_DELAY_PERIODS = 16
};

typedef struct rt_delay {
    rtk_input_delay_desc desc;
    int64_t early;   // how far ahead of the clock inputs are sampled
    int64_t late;    // how far behind it ticks are presented
    int64_t backlog; // further behind, after a pause, until the presentation has caught up

    // The delay with which nothing would be predicted.
    bool has_estimate;
    uint32_t needed_ticks;

    int64_t received, lead; // the newest record's position, and how far the clock was past it
    int64_t period_start;
    uint32_t period_samples;
    uint8_t longest[RT_DELAY_OUTLIERS + 1]; // leads in this period, in ticks, longest first
    uint8_t periods[RT_DELAY_PERIODS];      // the leads of the latest periods, newest first
} rt_delay;

static inline bool rt_delay_is_set(const rt_delay *delay) {
    return delay->desc.ticks || delay->desc.max_ticks || delay->desc.max_prediction_ticks;
}

// Call it after each advance of a running clock, with the position of the newest record that has
// arrived. The round trip is the first estimate.
void rt_delay_measure(rt_delay *delay, const rt_clock *clock, int64_t received, int64_t round_trip);
// Moves toward the delay that is wanted, by a quarter of `passed` at most.
void rt_delay_advance(rt_delay *delay, uint32_t max_prediction_ticks, int64_t passed);
// The present delay, rounded.
uint32_t rt_delay_ticks(const rt_delay *delay);

#endif
