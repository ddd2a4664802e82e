// Keeps a client's clock far enough ahead of the server that its inputs arrive just in time.
//
// The server reports the match time at which each datagram arrived. Subtracting the time at which
// it was sent gives an offset that covers the delay and both clocks. The offset doesn't depend on
// the client's adjustments, so there is no feedback loop that could oscillate. All times are in
// parts of a tick.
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
    int64_t frame;      // the longest recent one
    int64_t sent, lost; // recent, in 65,536ths of a datagram
} rt_clock;

rt_clock rt_clock_at(uint32_t tick_rate);
// A datagram sent `ago` before the clock's latest advance reached the server at `arrival`.
void rt_clock_sample(rt_clock *clock, int64_t ago, int64_t arrival);
void rt_clock_count_loss(rt_clock *clock, int64_t sent, int64_t arrived);

// Advances by `passed`, slewed toward the target. If the clock is a second off, or behind
// `confirmed`, it jumps to the target instead. Returns whether it jumped, except the first time.
bool rt_clock_advance(rt_clock *clock, int64_t passed, int64_t confirmed);

#endif
