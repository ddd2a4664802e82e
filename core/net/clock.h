// A client's clock: where in the match it should be, so that its inputs arrive just in time.
//
// The server says at what point of the match each datagram arrived. Less the time at which it was
// sent, that is an offset which takes in the delay and both clocks, and doesn't depend on what the
// client did. So there is no feedback loop to swing. All times are in parts of a tick.
#ifndef RETICK_NET_CLOCK_H
#define RETICK_NET_CLOCK_H

#include <retick/base.h>

enum {
    RT_CLOCK_SAMPLES = 32
};

typedef struct rt_clock {
    int64_t second;
    int64_t now;      // this machine's time
    int64_t position; // in the match
    bool running;
    int64_t offsets[RT_CLOCK_SAMPLES];
    uint32_t sample_count;
    int64_t frame;      // the longest of late
    int64_t sent, lost; // of late, in 65,536ths of a datagram
} rt_clock;

rt_clock rt_clock_at(uint32_t tick_rate);
// A datagram sent `ago` before the clock's latest advance reached the server at `arrival`.
void rt_clock_sample(rt_clock *clock, int64_t ago, int64_t arrival);
void rt_clock_count_loss(rt_clock *clock, int64_t sent, int64_t arrived);

// Moves on by `passed`, stretched toward where it should be. It is set there instead if it is a
// second off or behind `confirmed`, and then returns true, except the first time.
bool rt_clock_advance(rt_clock *clock, int64_t passed, int64_t confirmed);

#endif
