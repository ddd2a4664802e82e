// Measures loss, duplication, corruption and reordering against what the settings predict.
// Tolerances are about four standard errors.
#include "support.h"

#include <string.h>

Test(chance, random_loss_has_its_rate_and_no_memory) {
    const samples *got = sample("loss 20%");
    EXPECT_NEAR(mean(got->lost), 0.2, 0.005);
    EXPECT_NEAR(correlation_with_previous(got->lost), 0, 0.013);
    EXPECT_NEAR(mean_burst_length(got->lost), 1 / 0.8, 0.02);
    cr_expect_eq(mean(sample("loss 0%")->lost), 0);
    cr_expect_eq(mean(sample("loss 100%")->lost), 1);
}

Test(chance, correlation_leaves_each_rate_as_set) {
    const samples *got = sample("loss 5% 50%");
    EXPECT_NEAR(mean(got->lost), 0.05, 0.005);
    EXPECT_NEAR(correlation_with_previous(got->lost), 0.5, 0.03);
    got = sample("duplicate 10% 25%");
    EXPECT_NEAR(mean(got->duplicated), 0.1, 0.005);
    EXPECT_NEAR(correlation_with_previous(got->duplicated), 0.25, 0.02);
    got = sample("delay 10ms corrupt 20% 50% reorder 30% 75%");
    EXPECT_NEAR(mean(got->corrupted), 0.2, 0.009);
    EXPECT_NEAR(correlation_with_previous(got->corrupted), 0.5, 0.02);
    EXPECT_NEAR(mean(got->reordered), 0.3, 0.016);
    EXPECT_NEAR(correlation_with_previous(got->reordered), 0.75, 0.02);
}

Test(chance, gemodel_loses_in_bursts_of_one_over_r) {
    const samples *got = sample("loss gemodel 5% 20%");
    EXPECT_NEAR(mean(got->lost), 0.05 / (0.05 + 0.2), 0.014);
    EXPECT_NEAR(mean_burst_length(got->lost), 1 / 0.2, 0.3);
    EXPECT_NEAR(mean(sample("loss gemodel 5% 20% 60% 3%")->lost), 0.2 * 0.6 + 0.8 * 0.03, 0.009);
}

Test(chance, either_model_with_one_number_is_independent_loss) {
    const char *texts[] = {"loss gemodel 10%", "loss state 10%"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const samples *got = sample(texts[i]);
        EXPECT_NEAR(mean(got->lost), 0.1, 0.004);
        EXPECT_NEAR(correlation_with_previous(got->lost), 0, 0.013);
    }
}

Test(chance, four_state_loss_settles_where_its_markov_chain_does) {
    const samples *got = sample("loss state 4% 20% 30% 60% 5%");
    // The time spent in each state, for each unit spent in state 1.
    double in_3 = 0.04 / 0.2;
    double in_2 = in_3 * 0.3 / 0.6;
    double in_4 = 0.05;
    EXPECT_NEAR(mean(got->lost), (in_3 + in_4) / (1 + in_2 + in_3 + in_4), 0.01);
    EXPECT_NEAR(mean_burst_length(got->lost), (in_3 + in_4) / (in_3 * (0.2 + 0.3) + in_4), 0.05);
    cr_expect_eq(mean_burst_length(sample("loss state 0% 100% 0% 100% 30%")->lost), 1);
}

Test(chance, a_copy_meets_its_own_loss) {
    const samples *got = sample("duplicate 40% loss 50%");
    double only_the_copy = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        only_the_copy += got->lost[i] * got->duplicated[i] / SAMPLES;
    }
    EXPECT_NEAR(mean(got->duplicated), 0.4 * 0.5, 0.005);
    EXPECT_NEAR(only_the_copy, 0.4 * 0.5 * 0.5, 0.004);
}

Test(chance, corruption_flips_one_bit_anywhere_in_the_payload) {
    rtk_netsim *net = network_with("corrupt 100%", 1);
    uint32_t ever_flipped = 0;
    for (int i = 0; i < 1000; i++) {
        uint32_t bits = 0;
        REQUIRE_OK(rtk_netsim_send(net, 0, 1, &bits, sizeof bits));
        const rtk_netsim_packet *packet = rtk_netsim_receive(net, 1);
        memcpy(&bits, packet->data, sizeof bits);
        REQUIRE(packet->corrupted && bits != 0 && (bits & (bits - 1)) == 0);
        ever_flipped |= bits;
    }
    cr_expect_eq(ever_flipped, UINT32_MAX);
    REQUIRE_OK(rtk_netsim_send(net, 0, 1, NULL, 0));
    cr_expect_not(rtk_netsim_receive(net, 1)->corrupted);
    cr_expect_eq(rtk_netsim_get_stats(net, 0, 1)->corrupted, 1000);
    rtk_netsim_destroy(net);
}

Test(chance, reordered_packets_skip_the_delay_once_in_each_gap) {
    rtk_netsim *net = network_with("delay 10ms reorder 100% gap 3", 1);
    for (const char *letter = "abcdefg"; *letter != '\0'; letter++) {
        REQUIRE_OK(rtk_netsim_send(net, 0, 1, letter, 1));
    }
    expect_inbox(net, 0, 1, "cf");
    expect_inbox(net, 10 * MS, 1, "abdeg");
    cr_expect_eq(rtk_netsim_get_stats(net, 0, 1)->reordered, 2);
    rtk_netsim_destroy(net);
    EXPECT_NEAR(mean(sample("delay 10ms reorder 25%")->reordered), 0.25, 0.006);
    EXPECT_NEAR(mean(sample("delay 10ms reorder 25% gap 5")->reordered), 1 / (4 + 1 / 0.25), 0.002);
}

Test(chance, turning_on_one_fault_leaves_the_others_as_they_were) {
    static samples plain;
    plain = *sample("delay 50ms 20ms loss 10%");
    const samples *more = sample("delay 50ms 20ms loss 10% corrupt 10% duplicate 10%");
    for (size_t i = 0; i < SAMPLES; i++) {
        REQUIRE(plain.lost[i] == more->lost[i] && plain.delay_us[i] == more->delay_us[i]);
    }
}

typedef struct journey {
    uint64_t seed;
    uint32_t from, to;
    uint64_t dropped_number; // left out of the digest
    bool drops, other_traffic;
} journey;

static uint64_t digest_of(journey trip) {
    rtk_netsim *net = network_with("terrible reorder 0%", trip.seed);
    if (trip.drops) {
        REQUIRE_OK(rtk_netsim_drop_nth(net, trip.from, trip.to, (uint32_t)trip.dropped_number, 1));
    }
    uint64_t digest = 0;
    for (uint64_t now_us = 0; now_us < SECOND; now_us += MS) {
        REQUIRE_OK(rtk_netsim_advance(net, now_us));
        if (trip.other_traffic) {
            send_text(net, trip.to, trip.from, "back");
            send_text(net, trip.from, 9, "aside");
            send_text(net, 9, trip.to, "across");
        }
        send_text(net, trip.from, trip.to, "x");
        for (const rtk_netsim_packet *got; (got = rtk_netsim_receive(net, trip.to)) != NULL;) {
            if (got->from == trip.from && got->number != trip.dropped_number) {
                digest = ((digest * 31 + got->number) * 31 + got->due_us) * 31 + got->data[0];
            }
        }
    }
    rtk_netsim_destroy(net);
    return digest;
}

Test(chance, other_traffic_never_changes_what_happens_in_a_direction) {
    cr_expect_eq(digest_of((journey){.seed = 5, .to = 1}),
                 digest_of((journey){.seed = 5, .to = 1, .other_traffic = true}));
}

Test(chance, each_seed_and_direction_has_its_own_stream) {
    const journey trips[] = {{.seed = 5, .to = 1}, {.seed = 6, .to = 1}, {.seed = 5, .from = 1},
                             {.seed = 5, .to = 2}, {.seed = 4, .to = 2}, {.seed = 5, .from = 2},
                             {.from = 2, .to = 1}, {.from = 1, .to = 2}};
    for (size_t i = 0; i < COUNT_OF(trips); i++) {
        for (size_t j = 0; j < i; j++) {
            cr_expect_neq(digest_of(trips[i]), digest_of(trips[j]), "%zu and %zu", i, j);
        }
    }
}

Test(chance, dropping_a_chosen_packet_leaves_the_others_as_they_were) {
    for (uint64_t number = 1; number <= 50; number++) {
        cr_expect_eq(digest_of((journey){.to = 1, .dropped_number = number}),
                     digest_of((journey){.to = 1, .dropped_number = number, .drops = true}));
    }
}

// Saved seeds stop reproducing their failures if this changes.
Test(chance, a_seed_means_the_same_in_every_build) {
    uint64_t digest = digest_of((journey){.seed = 1, .to = 1});
    cr_expect_eq(digest, UINT64_C(0xDA20F6604DA51449), "0x%llX", (unsigned long long)digest);
}
