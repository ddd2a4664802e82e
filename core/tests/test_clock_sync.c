// How far ahead a client's clock aims, and how it gets there.
#include "net/clock.h"
#include "net/wire.h"
#include "rig/rig.h"

TestSuite(clock_sync, .fini = close_rig);

enum {
    RATE = 64,
    TICK = RT_TICK_PARTS,
    SECOND = RATE * TICK,
    LONG_AGO = -10 * SECOND
};

// A clock whose only datagram took no time.
static rt_clock sampled_clock(void) {
    rt_clock clock = rt_clock_at(RATE);
    rt_clock_sample(&clock, 0, 0);
    return clock;
}

// Where the clock would start after a frame of this length, less the half tick that it always adds.
static int64_t lead_after(rt_clock clock, int64_t passed) {
    clock.running = false;
    cr_assert(!rt_clock_advance(&clock, passed, LONG_AGO));
    return clock.position - clock.now - TICK / 2;
}

Test(clock_sync, the_clock_starts_with_its_first_sample_and_never_behind_the_confirmed_tick) {
    rt_clock clock = rt_clock_at(RATE);
    cr_expect(!rt_clock_advance(&clock, SECOND, 0) && !clock.running);
    rt_clock_sample(&clock, 0, 0);
    cr_expect(!rt_clock_advance(&clock, 0, 9 * TICK) && clock.running);
    cr_expect_eq(clock.position, 9 * TICK);
}

Test(clock_sync, the_lead_is_the_third_slowest_of_32_trips_or_the_slowest_of_a_few) {
    rt_clock clock = rt_clock_at(RATE);
    rt_clock_advance(&clock, SECOND, 0);
    rtk_random random = {0};
    int64_t trips[200];
    for (size_t count = 1; count <= COUNT(trips); count++) {
        int64_t trip = trips[count - 1] = (int64_t)rtk_random_below(&random, TICK) - TICK;
        rt_clock_sample(&clock, 5 * TICK, clock.now - 5 * TICK + trip);
        int64_t lead = lead_after(clock, 0);
        size_t slower = 0, equal = 0;
        for (size_t i = count > 32 ? count - 32 : 0; i < count; i++) {
            slower += trips[i] > lead;
            equal += trips[i] == lead;
        }
        cr_assert(equal == 1 && slower == (count > 8 ? 2 : 0), "after %zu trips", count);
    }
    cr_expect_lt(clock.sample_count, 64, "the count would wrap in the end");
}

Test(clock_sync, the_lead_has_a_tick_for_each_resend_that_the_loss_calls_for) {
    const struct {
        int64_t sent, arrived, resends;
    } cases[] = {{8, 8, 0}, {8, 7, 2}, {8, 6, 3}, {8, 0, 4}, {9, 0, 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        rt_clock clock = sampled_clock();
        rt_clock_count_loss(&clock, cases[i].sent, cases[i].arrived);
        cr_expect_eq(lead_after(clock, 0), cases[i].resends * TICK, "case %zu", i);
        // With long frames, a resend takes a frame.
        cr_expect_eq(lead_after(clock, 3 * TICK), (1 + cases[i].resends) * 3 * TICK);
    }
    rt_clock clock = sampled_clock();
    rt_clock_count_loss(&clock, 8, 7);
    rt_clock_count_loss(&clock, 1, 2);
    cr_expect_eq(lead_after(clock, 0), 2 * TICK, "more arrivals than datagrams are ignored");
    for (int i = 0; i < 200; i++) {
        rt_clock_count_loss(&clock, 1, 1);
    }
    cr_expect_eq(lead_after(clock, 0), 0, "a loss is forgotten");
    clock.sent = 65536;
    clock.lost = 65536 / 200;
    cr_expect_eq(lead_after(clock, 0), 0);
    clock.lost++;
    cr_expect_eq(lead_after(clock, 0), TICK);
}

Test(clock_sync, the_lead_has_the_longest_recent_frame_that_was_no_stall) {
    rt_clock clock = sampled_clock();
    cr_expect_eq(lead_after(clock, SECOND / 8), SECOND / 8);
    cr_expect_eq(lead_after(clock, SECOND / 8 + 1), 0);
    rt_clock_advance(&clock, TICK, LONG_AGO);
    cr_expect_eq(lead_after(clock, TICK / 2), TICK - TICK / 64);
}

Test(clock_sync, the_clock_is_stretched_by_a_quarter_at_most_and_jumps_when_a_second_off) {
    const struct {
        int64_t error, passed, correction;
        bool jumps;
    } cases[] = {
        {1600, TICK, 100, false},          {-1600, TICK, -100, false},
        {1600, SECOND / 2, 1600, false},   {1600, 100 * (int64_t)SECOND, 1600, false},
        {SECOND, TICK, TICK / 4, false},   {-SECOND, TICK, -TICK / 4, false},
        {SECOND + 1, 0, SECOND + 1, true}, {-SECOND - 1, 0, -SECOND - 1, true},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        rt_clock clock = sampled_clock();
        int64_t start = lead_after(clock, cases[i].passed) + TICK / 2 - cases[i].error;
        clock.running = true;
        clock.position = start;
        cr_expect_eq(rt_clock_advance(&clock, cases[i].passed, LONG_AGO), cases[i].jumps);
        cr_expect_eq(clock.position - start - cases[i].passed, cases[i].correction, "case %zu", i);
    }
    rt_clock clock = sampled_clock();
    rt_clock_advance(&clock, 0, 0);
    cr_expect(!rt_clock_advance(&clock, 0, TICK / 2));
    cr_expect(rt_clock_advance(&clock, 0, TICK / 2 + 1) && clock.position == TICK / 2 + 1);
}
