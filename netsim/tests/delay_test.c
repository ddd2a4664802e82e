// Measures delays, their distributions, bandwidth and the queue against the settings.
#include "support.h"

static double normal_share_below(double deviations) {
    return 0.5 * erfc(-deviations / sqrt(2));
}

static double uniform_at(double share) {
    return 2 * share - 1;
}

static double normal_at(double share) {
    double low = -8;
    double high = 8;
    for (int i = 0; i < 50; i++) {
        double middle = (low + high) / 2;
        *(normal_share_below(middle) < share ? &low : &high) = middle;
    }
    return low;
}

static double pareto_at(double share) {
    return fmin((pow(1 - share, -1.0 / 3) - 1.5) * 4 / 3, 4);
}

static double paretonormal_at(double share) {
    return 0.25 * normal_at(share) + 0.75 * pareto_at(share);
}

// The link has a delay of 100 ms and a jitter of 20 ms.
static void expect_distribution(const char *link_text, double (*deviations_at)(double share)) {
    const double shares[] = {0.001, 0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 0.985};
    const samples *got = sample(link_text);
    for (size_t s = 0; s < COUNT_OF(shares); s++) {
        double bound_us = 100 * MS + 20 * MS * deviations_at(shares[s]);
        double below = 0;
        for (size_t i = 0; i < SAMPLES; i++) {
            REQUIRE(got->delay_us[i] >= 20 * MS && got->delay_us[i] <= 180 * MS);
            below += got->delay_us[i] < bound_us;
        }
        double four_errors = 4 * sqrt(shares[s] * (1 - shares[s]) / SAMPLES);
        EXPECT_NEAR(below / SAMPLES, shares[s], four_errors);
    }
}

Test(delay, jitter_has_the_shape_that_is_named) {
    expect_distribution("delay 100ms 20ms", uniform_at);
    expect_distribution("delay 100ms 20ms distribution normal", normal_at);
    expect_distribution("delay 100ms 20ms distribution pareto", pareto_at);
    expect_distribution("delay 100ms 20ms distribution paretonormal", paretonormal_at);
}

Test(delay, correlated_jitter_keeps_its_mean_and_spread) {
    const samples *got = sample("delay 100ms 20ms 60% distribution normal");
    EXPECT_NEAR(mean(got->delay_us), 100 * MS, 500);
    EXPECT_NEAR(deviation(got->delay_us), 20 * MS, 350);
    EXPECT_NEAR(correlation_with_previous(got->delay_us), 0.6, 0.02);
}

Test(delay, jitter_beyond_the_delay_stops_at_zero) {
    EXPECT_NEAR(mean(sample("delay 0 40ms")->delay_us), 10 * MS, 170);
}

Test(delay, a_packet_arrives_on_its_microsecond) {
    rtk_netsim *net = network_with("delay 80ms", 1);
    cr_expect_eq(rtk_netsim_next_delivery_us(net), RTK_NETSIM_NEVER);
    REQUIRE_OK(rtk_netsim_advance(net, 7));
    send_text(net, 0, 1, "a");
    send_text(net, 2, 1, "b");
    send_text(net, 0, 1, "c");
    cr_expect_eq(rtk_netsim_next_delivery_us(net), 80007);
    expect_inbox(net, 80006, 1, "");
    expect_inbox(net, 80007, 1, "abc");
    rtk_netsim_destroy(net);
}

Test(delay, a_change_of_link_spares_packets_in_flight_and_the_other_direction) {
    rtk_netsim *net = network_with("delay 80ms", 1);
    send_text(net, 0, 1, "a");
    set_link(net, 0, 1, "delay 10ms");
    send_text(net, 0, 1, "b");
    expect_inbox(net, 79 * MS, 1, "b");
    expect_inbox(net, 80 * MS, 1, "a");
    cr_expect_eq(rtk_netsim_get_link(net, 0, 1)->delay_us, 10 * MS);
    cr_expect_eq(rtk_netsim_get_link(net, 1, 0)->delay_us, 80 * MS);
    rtk_netsim_destroy(net);
}

typedef struct burst {
    uint64_t last_due_us;
    size_t received, overtaken;
} burst;

// Sends 1000 packets at once, each of 100 bytes with its headers.
static burst send_burst(const char *link_text) {
    static const uint8_t payload[100 - RTK_NETSIM_HEADER_BYTES];
    rtk_netsim *net = network_with(link_text, 1);
    for (int i = 0; i < 1000; i++) {
        REQUIRE_OK(rtk_netsim_send(net, 0, 1, payload, sizeof payload));
    }
    REQUIRE_OK(rtk_netsim_advance(net, RTK_NETSIM_MAX_TIME_US));
    burst result = {0};
    uint64_t last_number = 0;
    for (const rtk_netsim_packet *packet; (packet = rtk_netsim_receive(net, 1)) != NULL;) {
        result.received++;
        result.overtaken += packet->number < last_number;
        result.last_due_us = packet->due_us;
        last_number = packet->number;
    }
    rtk_netsim_destroy(net);
    return result;
}

Test(delay, a_burst_drains_at_the_rate) {
    cr_expect_eq(send_burst("rate 800kbit").last_due_us, SECOND);
    cr_expect_eq(send_burst("rate 100kbps delay 50ms").last_due_us, SECOND + 50 * MS);
    cr_expect_eq(send_burst("rate 800kbit 14").last_due_us, 1140 * MS);
    cr_expect_eq(send_burst("rate 800kbit -28").last_due_us, 720 * MS);
    cr_expect_eq(send_burst("rate 800kbit -200").last_due_us, 0);
    cr_expect_eq(send_burst("rate 800kbit 0 48 5").last_due_us, 3 * 53 * 10 * MS);
}

Test(delay, fractions_of_a_microsecond_add_up) {
    cr_expect_eq(send_burst("rate 10gbit").last_due_us, 80);
    cr_expect_eq(send_burst("rate 300mbit").last_due_us, 2666);
}

Test(delay, jitter_reorders_unless_there_is_a_rate) {
    cr_expect_gt(send_burst("delay 50ms 20ms").overtaken, 400);
    cr_expect_eq(send_burst("delay 50ms 20ms rate 1gbit").overtaken, 0);
}

Test(delay, an_overloaded_link_carries_its_rate_and_its_queue_stays_bounded) {
    static const uint8_t payload[1000 - RTK_NETSIM_HEADER_BYTES];
    rtk_netsim *net = network_with("rate 1mbit limit 20", 1);
    uint64_t longest_us = 0;
    for (uint64_t now_us = 0; now_us <= 8 * SECOND; now_us += MS) {
        REQUIRE_OK(rtk_netsim_advance(net, now_us));
        REQUIRE_OK(rtk_netsim_send(net, 0, 1, payload, sizeof payload));
        REQUIRE(rtk_netsim_get_stats(net, 0, 1)->in_flight <= 20);
        const rtk_netsim_packet *packet = rtk_netsim_receive(net, 1);
        if (packet != NULL && packet->due_us - packet->sent_us > longest_us) {
            longest_us = packet->due_us - packet->sent_us;
        }
    }
    const rtk_netsim_stats *stats = rtk_netsim_get_stats(net, 0, 1);
    cr_expect_eq(stats->delivered, 1000);
    cr_expect_eq(stats->delivered_bytes, 1000 * sizeof payload);
    cr_expect_eq(stats->lost_queue_full, 8001 - 1000 - 20);
    cr_expect_eq(longest_us, 20 * 8 * MS);
    rtk_netsim_destroy(net);
}

Test(delay, the_limit_counts_delayed_packets) {
    cr_expect_eq(send_burst("delay 10ms limit 30").received, 30);
    cr_expect_eq(send_burst("limit 30").received, 1000);
    cr_expect_eq(send_burst("delay 10ms duplicate 100%").received, RTK_NETSIM_DEFAULT_LIMIT);
}

Test(delay, the_mtu_counts_headers) {
    cr_expect_eq(send_burst("mtu 100").received, 1000);
    cr_expect_eq(send_burst("mtu 99").received, 0);
}

Test(delay, a_packet_takes_whole_cells_and_never_less_than_no_time) {
    cr_expect_eq(send_burst("rate 800kbit 0 50").last_due_us, SECOND);
    cr_expect_eq(send_burst("rate 800kbit 1 50").last_due_us, 1500 * MS);
    cr_expect_eq(send_burst("rate 800kbit 0 50 -60").last_due_us, 0);
    cr_expect_eq(send_burst("rate 800kbit -300 50 -60").last_due_us, 0);
}

Test(delay, a_fraction_of_a_microsecond_is_carried_until_the_rate_changes) {
    rtk_netsim *net = network_with("rate 464mbit", 1); // half a microsecond for each letter
    send_text(net, 0, 1, "a");
    set_link(net, 0, 1, "rate 464mbit limit 9");
    send_text(net, 0, 1, "b");
    send_text(net, 0, 1, "c");
    expect_inbox(net, 0, 1, "a");
    set_link(net, 0, 1, "rate 463mbit");
    send_text(net, 0, 1, "d");
    expect_inbox(net, 1, 1, "bcd");
    rtk_netsim_destroy(net);
}

Test(delay, nothing_arrives_after_the_end_of_time) {
    rtk_netsim *net = network_with("delay 1s", 1);
    REQUIRE_OK(rtk_netsim_advance(net, RTK_NETSIM_MAX_TIME_US - 1));
    send_text(net, 0, 1, "a");
    cr_expect_eq(rtk_netsim_advance(net, RTK_NETSIM_MAX_TIME_US + 1), RTK_NETSIM_INVALID);
    expect_inbox(net, RTK_NETSIM_MAX_TIME_US, 1, "a");
    rtk_netsim_destroy(net);
}
