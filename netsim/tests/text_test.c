// Tests the reading and writing of links, durations and suggestions.
#include "support.h"

#include <stdio.h>
#include <string.h>

enum {
    PERCENT = RTK_NETSIM_CERTAIN_PPB / 100
};

static bool same(rtk_netsim_link a, rtk_netsim_link b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

Test(text, each_number_goes_to_its_field) {
    rtk_netsim_link expected = {.struct_size = sizeof expected,
                                .limit = 50,
                                .delay_us = 80000,
                                .jitter_us = 20000,
                                .delay_correlation_ppb = 25 * PERCENT,
                                .distribution = RTK_NETSIM_PARETO,
                                .loss = {2 * PERCENT, 3 * PERCENT},
                                .duplicate = {4 * PERCENT, 5 * PERCENT},
                                .corrupt = {PERCENT / 10, 6 * PERCENT},
                                .reorder = {7 * PERCENT, 8 * PERCENT},
                                .gap = 9,
                                .mtu_bytes = 1200,
                                .rate_bits_per_s = 5000,
                                .packet_overhead_bytes = -4,
                                .cell_bytes = 48,
                                .cell_overhead_bytes = 5};
    cr_expect(same(link_from("limit 50 delay 80ms 20ms 25% distribution pareto loss random 2% 3% "
                             "duplicate 4% 5% corrupt 0.1% 6% reorder 7% 8% gap 9 mtu 1200 "
                             "rate 5kbit -4 48 5"),
                   expected));
}

Test(text, links_read_as_people_type_them) {
    static const char *const cases[][2] = {
        {"", "delay 0ms"},
        {"netem delay 100ms", "delay 100ms"},
        {"\xEF\xBB\xBF NETEM\tDelay 100 MS\r\nLOSS 5 %\r\n", "delay 100ms loss 5%"},
        {"latency 0.1s +.02sec, drop 5", "delay 100ms 20ms loss 5%"},
        {"delay=100\xC2\xA0ms; loss=5percent", "delay 100ms loss 5%"},
        {"delay 250\xC2\xB5s 1500ns", "delay 250us 2us"},
        {"delay 0 loss 0.0000001 mtu 576 bytes", "loss 0.0000001% mtu 576"},
        {"loss 1% 50% loss 2%", "loss 2%"},
        {"loss gemodel 1%", "loss gemodel 1% 99% 100% 0%"},
        {"loss state 1%", "loss state 1% 99% 0% 100% 0%"},
        {"rate 1.5 Mbit/s limit 10 packets", "rate 1.5mbit limit 10"},
        {"rate 1Mbps", "rate 8mbit"},
        {"rate 1kibit", "rate 1.024kbit"},
        {"rate 2MiBps", "rate 16.777216mbit"},
        {"rate 9600 delay 1min", "delay 60s rate 9.6kbit"},
        {"netem LAN loss 1%", "delay 250us 50us loss 1% rate 1gbit mtu 1500"},
        {"wifi delay 50ms loss 0% rate 0", "delay 50ms mtu 1500"},
        {"terrible delay 0 loss 1% mtu 0", "loss 1% duplicate 5% corrupt 1%"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[RTK_NETSIM_LINK_TEXT_BYTES];
        rtk_netsim_link link = link_from(cases[i][0]);
        rtk_netsim_format_link(&link, text, sizeof text);
        cr_expect_str_eq(text, cases[i][1], "%s gave %s", cases[i][0], text);
    }
}

Test(text, bad_links_say_where_and_why_and_change_nothing) {
    static const struct {
        const char *text;
        size_t offset;
        const char *message;
    } cases[] = {
        {"loss 1 dealy 5ms", 7, "unknown setting \"dealy\"; did you mean \"delay\"?"},
        {"satelite", 0, "did you mean \"satellite\"?"},
        {"delay 5mss", 7, "did you mean \"ms\"?"},
        {"delay 5 m", 8, "did you mean \"ms\"?"},
        {"rate 10 mbti", 8, "did you mean \"mbit\"?"},
        {"rate 10 Mb", 8, "did you mean \"mbit\"?"},
        {"rate 10Mb/s", 7, "\"mbps\"? As in tc, that counts bytes"},
        {"loss gemodle 1%", 5, "did you mean \"gemodel\"?"},
        {"delay 5ms 1ms distribution nromal", 27, "did you mean \"normal\"?"},
        {"delay 5ms 1ms distribution", 26, "distribution needs a name"},
        {"delay 100 loss 1%", 6, "delay needs a unit after 100"},
        {"delay", 5, "delay needs a time"},
        {"loss", 4, "loss needs a percentage"},
        {"delay -5ms", 6, "not \"-5ms\""},
        {"delay 61min", 6, "at most 3600s"},
        {"delay 18446744073709551617us", 6, "at most 3600s"},
        {"loss 100.1%", 5, "at most 100%"},
        {"loss 0,5%", 6, "comma"},
        {"loss 1% 2% 3%", 11, "expected a setting"},
        {"rate 0.1bit", 5, "at least 1bit"},
        {"limit 0", 6, "at least 1"},
        {"limit 1.5", 6, "whole number"},
        {"mtu 20", 0, "headers"},
        {"reorder 5%", 0, "reorder needs a delay"},
        {"delay 5ms gap 5", 0, "gap needs reorder"},
        {"delay 5ms distribution normal", 0, "needs jitter"},
        {"loss state 60% 10% 0% 0% 60%", 0, "p13 and p14"},
        {"loss state 1% 60% 60%", 0, "p31 and p32"},
        {"loss 1% wifi", 8, "must come first"},
        {"delay 5ms jitter 1ms", 10, "delay 80ms 20ms"},
        {"slot 1ms", 0, "not supported"},
        {"\x1B[2J", 0, "\"?[2J\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rtk_netsim_link link = link_from("lan");
        rtk_netsim_error error = {0};
        cr_expect_not(rtk_netsim_parse_link(cases[i].text, &link, &error), "%s", cases[i].text);
        cr_expect(error.offset == cases[i].offset && strstr(error.message, cases[i].message),
                  "%s: at %zu: %s", cases[i].text, error.offset, error.message);
        cr_expect(same(link, link_from("lan")));
    }
    cr_expect_not(rtk_netsim_parse_link("lan", &(rtk_netsim_link){0}, NULL));
}

// Favours both ends of the range and round numbers.
static uint64_t pick(uint64_t *random, uint64_t most) {
    switch (random_below(random, 5)) {
    case 0: return 0;
    case 1: return most;
    case 2: return random_below(random, most + 1) / 1000 * 1000;
    case 3: return random_below(random, most + 1) >> random_below(random, 32);
    default: return random_below(random, most + 1);
    }
}

static uint32_t pick_ppb(uint64_t *random, uint32_t taken_ppb) {
    return (uint32_t)pick(random, RTK_NETSIM_CERTAIN_PPB - taken_ppb);
}

static rtk_netsim_chance pick_chance(uint64_t *random) {
    uint32_t chance_ppb = pick_ppb(random, 0);
    return (rtk_netsim_chance){chance_ppb, chance_ppb > 0 ? pick_ppb(random, 0) : 0};
}

static void pick_loss(uint64_t *random, rtk_netsim_link *link) {
    link->loss_model = (uint32_t)random_below(random, 3);
    if (link->loss_model == RTK_NETSIM_MODEL_RANDOM) {
        link->loss = pick_chance(random);
    } else if (link->loss_model == RTK_NETSIM_MODEL_GEMODEL) {
        link->gemodel.to_bad_ppb = pick_ppb(random, 0);
        link->gemodel.to_good_ppb = pick_ppb(random, 0);
        link->gemodel.bad_loss_ppb = pick_ppb(random, 0);
        link->gemodel.good_loss_ppb = pick_ppb(random, 0);
    } else {
        link->state.p13_ppb = pick_ppb(random, 0);
        link->state.p31_ppb = pick_ppb(random, 0);
        link->state.p32_ppb = pick_ppb(random, link->state.p31_ppb);
        link->state.p23_ppb = pick_ppb(random, 0);
        link->state.p14_ppb = pick_ppb(random, link->state.p13_ppb);
    }
}

// A valid link in which every setting has an effect.
static rtk_netsim_link pick_link(uint64_t *random) {
    rtk_netsim_link link = {.struct_size = sizeof link};
    link.limit = (uint32_t)pick(random, RTK_NETSIM_MAX_LIMIT);
    link.delay_us = pick(random, RTK_NETSIM_MAX_DELAY_US);
    link.jitter_us = pick(random, RTK_NETSIM_MAX_DELAY_US);
    if (link.jitter_us > 0) {
        link.delay_correlation_ppb = pick_ppb(random, 0);
        link.distribution = (uint32_t)random_below(random, 4);
    }
    pick_loss(random, &link);
    link.duplicate = pick_chance(random);
    link.corrupt = pick_chance(random);
    if (link.delay_us > 0) {
        link.reorder = pick_chance(random);
        link.gap = link.reorder.chance_ppb > 0 ? (uint32_t)pick(random, UINT32_MAX) : 0;
    }
    link.mtu_bytes = random_below(random, 2) ? 28 + (uint32_t)pick(random, 65535 - 28) : 0;
    link.rate_bits_per_s = pick(random, RTK_NETSIM_MAX_RATE_BITS_PER_S);
    if (link.rate_bits_per_s > 0) {
        link.packet_overhead_bytes = (int32_t)pick(random, 2 * 65535) - 65535;
        link.cell_bytes = (uint32_t)pick(random, 65535);
        link.cell_overhead_bytes = link.cell_bytes ? (int32_t)pick(random, 2 * 65535) - 65535 : 0;
    }
    return link;
}

static void expect_to_carry_traffic(const rtk_netsim_link *link) {
    rtk_netsim *net = network_with("", 1);
    REQUIRE_OK(rtk_netsim_set_link(net, 0, 1, link));
    for (int i = 0; i < 10; i++) {
        send_text(net, 0, 1, "payload");
    }
    REQUIRE_OK(rtk_netsim_advance(net, RTK_NETSIM_MAX_TIME_US));
    REQUIRE(rtk_netsim_get_total_stats(net)->in_flight == 0);
    rtk_netsim_destroy(net);
}

Test(text, any_link_survives_being_written_and_read_and_can_be_used) {
    uint64_t random = 1;
    for (int i = 0; i < 1000; i++) {
        char text[RTK_NETSIM_LINK_TEXT_BYTES];
        rtk_netsim_link link = pick_link(&random);
        REQUIRE(rtk_netsim_format_link(&link, text, sizeof text) == strlen(text));
        if (!same(link_from(text), link)) {
            cr_assert_fail("%s", text);
        }
        expect_to_carry_traffic(&link);
    }
}

Test(text, mangled_text_gives_a_valid_link_or_a_message) {
    uint64_t random = 2;
    int accepted = 0;
    for (int i = 0; i < 2000; i++) {
        char text[RTK_NETSIM_LINK_TEXT_BYTES];
        rtk_netsim_link link = pick_link(&random);
        size_t length = rtk_netsim_format_link(&link, text, sizeof text);
        size_t start = random_below(&random, length);
        size_t count = 1 + (pick(&random, 60) >> random_below(&random, 6));
        int byte = i % 2 ? " .-+,%09e"[random_below(&random, 10)] : (int)random_below(&random, 256);
        memset(text + start, byte, count < length - start ? count : length - start);
        rtk_netsim_error error = {0};
        if (rtk_netsim_parse_link(text, &link, &error)) {
            REQUIRE(rtk_netsim_check_link(&link, NULL));
            accepted++;
        } else {
            REQUIRE(error.message[0] != '\0' && error.offset <= strlen(text));
        }
    }
    cr_expect(accepted > 50 && accepted < 1950, "%d were accepted", accepted);
}

Test(text, formatting_writes_what_fits_and_nothing_for_a_bad_link) {
    rtk_netsim_link link = link_from("delay 80ms");
    char text[6];
    cr_expect_eq(rtk_netsim_format_link(&link, NULL, 0), 10);
    cr_expect_eq(rtk_netsim_format_link(&link, text, sizeof text), 10);
    cr_expect_str_eq(text, "delay");
    link.loss.chance_ppb = RTK_NETSIM_CERTAIN_PPB + 1;
    cr_expect_eq(rtk_netsim_format_link(&link, text, sizeof text), 0);
    rtk_netsim_error error;
    cr_assert_not(rtk_netsim_check_link(&link, &error));
    cr_expect_not_null(strstr(error.message, "loss.chance_ppb"));
}

Test(text, the_links_in_the_manual_are_valid_and_its_presets_are_true) {
    FILE *manual = fopen(MANUAL_PATH, "r");
    cr_assert_not_null(manual);
    bool in_examples = false;
    size_t examples = 0;
    size_t presets = 0;
    for (char line[512]; fgets(line, sizeof line, manual) != NULL;) {
        char name[16];
        char settings[256];
        const char *next_preset = rtk_netsim_preset_name(presets);
        if (strncmp(line, "```", 3) == 0) {
            in_examples = strcmp(line, "```netem\n") == 0;
        } else if (in_examples) {
            link_from(line);
            examples++;
        } else if (next_preset != NULL &&
                   sscanf(line, "| `%15[a-z]` | `%255[^`]", name, settings) == 2 &&
                   strcmp(name, next_preset) == 0) {
            cr_expect(same(link_from(name), link_from(settings)), "%s", name);
            presets++;
        }
    }
    fclose(manual);
    cr_expect_gt(examples, 0);
    cr_expect_null(rtk_netsim_preset_name(presets));
}

Test(text, durations_are_exact_in_any_unit) {
    static const struct {
        const char *text;
        uint64_t us;
    } good[] = {{"100ms", 100000},        {" 100 MS\r\n", 100000},
                {"0.1s", 100000},         {"0", 0},
                {"2 minutes", 120000000}, {"1.5h", 5400000000},
                {"16.6667ms", 16667},     {"0.33333333333333333333333333 s", 333333},
                {"1499.9ns", 1},          {"5.s", 5000000}};
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        uint64_t us = 1;
        cr_expect(rtk_netsim_parse_duration(good[i].text, &us, NULL) && us == good[i].us, "%s",
                  good[i].text);
    }
    static const char *const bad[][2] = {
        {"", "needs a time"},   {"100", "needs a unit"},      {"ms", "not \"ms\""},
        {"-1s", "not \"-1s\""}, {"5 secnds", "\"seconds\"?"}, {"1s 2s", "unexpected \"2s\""},
        {"1,5s", "comma"},      {"9999999h", "at most"},      {"1ns", "at least 1us"}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        uint64_t us = 7;
        rtk_netsim_error error = {0};
        cr_expect(!rtk_netsim_parse_duration(bad[i][0], &us, &error) && us == 7, "%s", bad[i][0]);
        cr_expect_not_null(strstr(error.message, bad[i][1]), "%s: %s", bad[i][0], error.message);
    }
}

Test(text, the_nearest_name_takes_the_fewest_edits) {
    cr_expect_eq(rtk_netsim_name_distance("kitten", "sitting"), 3);
    cr_expect_eq(rtk_netsim_name_distance("Dealy", "dELAY"), 1);
    cr_expect_eq(rtk_netsim_name_distance("", "abc"), 3);
    const char *names[] = {"position", "velocity", "health", "wealth"};
    cr_expect_str_eq(rtk_netsim_nearest_name("Velocty", names, 4), "velocity");
    cr_expect_str_eq(rtk_netsim_nearest_name("ealth", names, 4), "health");
    cr_expect_null(rtk_netsim_nearest_name("health", names, 0));
}
