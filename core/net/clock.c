// Keeps a client's clock far enough ahead of the server that its inputs arrive just in time.
#include "net/clock.h"

#include "net/wire.h"

enum {
    IGNORED_OUTLIERS = 2,
    MAX_SPARE_SENDS = 4,
    ONE = 65536
};

rt_clock rt_clock_at(uint32_t tick_rate) {
    return (rt_clock){.second = (int64_t)tick_rate * RT_TICK_PARTS};
}

void rt_clock_sample(rt_clock *clock, int64_t ago, int64_t arrival) {
    clock->offsets[clock->sample_count++ % RT_CLOCK_SAMPLES] = arrival - (clock->now - ago);
    if (clock->sample_count == 2 * RT_CLOCK_SAMPLES) {
        clock->sample_count = RT_CLOCK_SAMPLES;
    }
}

void rt_clock_count_loss(rt_clock *clock, int64_t sent, int64_t arrived) {
    // A long gap is an outage, which no lead would have bridged.
    if (sent <= 2 * MAX_SPARE_SENDS && arrived <= sent) {
        clock->sent += sent * ONE - clock->sent / 128;
        clock->lost += (sent - arrived) * ONE - clock->lost / 128;
    }
}

// The slowest recent trip, ignoring a couple of outliers.
static int64_t slow_offset(const rt_clock *clock) {
    int64_t slowest[IGNORED_OUTLIERS + 1] = {INT64_MIN, INT64_MIN, INT64_MIN};
    uint32_t count =
        clock->sample_count < RT_CLOCK_SAMPLES ? clock->sample_count : RT_CLOCK_SAMPLES;
    for (uint32_t i = 0; i < count; i++) {
        int64_t offset = clock->offsets[i];
        for (uint32_t rank = 0; rank <= IGNORED_OUTLIERS; rank++) {
            int64_t held = slowest[rank];
            slowest[rank] = offset > held ? offset : held;
            offset = offset > held ? held : offset;
        }
    }
    return slowest[count > 4 * IGNORED_OUTLIERS ? IGNORED_OUTLIERS : 0];
}

// An input waits up to a frame to be sent, and needs enough later datagrams, which repeat it, that
// all are lost less than once in 200 times.
static int64_t margin(const rt_clock *clock) {
    int64_t loss = clock->sent ? clock->lost * ONE / clock->sent : 0;
    int64_t spare_sends = 0;
    for (int64_t risk = loss; risk > ONE / 200 && spare_sends < MAX_SPARE_SENDS;
         risk = risk * loss / ONE) {
        spare_sends++;
    }
    int64_t between_sends = clock->frame > RT_TICK_PARTS ? clock->frame : RT_TICK_PARTS;
    return clock->frame + spare_sends * between_sends + RT_TICK_PARTS / 2;
}

static int64_t limited(int64_t value, int64_t limit) {
    return value > limit ? limit : value < -limit ? -limit : value;
}

bool rt_clock_advance(rt_clock *clock, int64_t passed, int64_t confirmed) {
    clock->now += passed;
    clock->position += passed;
    clock->frame -= clock->frame / 64;
    if (passed > clock->frame && passed <= clock->second / 8) {
        clock->frame = passed;
    }
    if (clock->sample_count == 0) {
        return false;
    }
    int64_t target = clock->now + slow_offset(clock) + margin(clock);
    target = target > confirmed ? target : confirmed;
    int64_t error = target - clock->position;
    if (!clock->running || clock->position < confirmed || error != limited(error, clock->second)) {
        bool jumped = clock->running;
        clock->running = true;
        clock->position = target;
        return jumped;
    }
    // The clock converges on the target within about a quarter of a second, by a quarter of each
    // tick at most.
    int64_t share = limited(4 * limited(passed, clock->second) * ONE / clock->second, ONE);
    clock->position += limited(error * share / ONE, passed / 4);
    return false;
}
