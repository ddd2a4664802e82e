// Tests which settings of a link are valid, how later ones replace earlier ones, and their text.
#include "support.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    CERTAIN = RTK_NETSIM_CERTAIN_PPB
};

// With "" for a valid link.
static void expect_verdict(rtk_netsim_link link, const char *message) {
    rtk_netsim_error error = {0};
    link.struct_size = sizeof link;
    cr_expect_eq(rtk_netsim_check_link(&link, &error), *message == '\0', "%s", message);
    cr_expect(*message ? strstr(error.message, message) != NULL : !*error.message, "%s, not %s",
              error.message, message);
}

static rtk_netsim_link link_with(size_t offset, size_t size, uint64_t value) {
    rtk_netsim_link link = {.delay_us = 1, .jitter_us = 1};
    uint32_t narrow = (uint32_t)value;
    memcpy((char *)&link + offset, size == sizeof narrow ? (void *)&narrow : (void *)&value, size);
    return link;
}

Test(link, each_setting_is_valid_up_to_its_limit) {
#define UP_TO(field, most)                                                                         \
    { #field, offsetof(rtk_netsim_link, field), sizeof((rtk_netsim_link){0}.field), most }
    const struct {
        const char *name;
        size_t offset, size;
        uint64_t most;
    } fields[] = {
        UP_TO(limit, RTK_NETSIM_MAX_LIMIT),
        UP_TO(delay_us, RTK_NETSIM_MAX_DELAY_US),
        UP_TO(jitter_us, RTK_NETSIM_MAX_DELAY_US),
        UP_TO(delay_correlation_ppb, CERTAIN),
        UP_TO(distribution, RTK_NETSIM_PARETONORMAL),
        UP_TO(loss_model, RTK_NETSIM_MODEL_STATE),
        UP_TO(loss.correlation_ppb, CERTAIN),
        UP_TO(gemodel.good_loss_ppb, CERTAIN),
        UP_TO(state.p23_ppb, CERTAIN),
        UP_TO(reorder.chance_ppb, CERTAIN),
        UP_TO(mtu_bytes, 65535),
        UP_TO(cell_bytes, 65535),
        UP_TO(packet_overhead_bytes, 65535),
        UP_TO(cell_overhead_bytes, 65535),
        UP_TO(reserved, 0),
        UP_TO(rate_bits_per_s, RTK_NETSIM_MAX_RATE_BITS_PER_S),
    };
#undef UP_TO
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        char message[128];
        uint64_t most = fields[i].most;
        snprintf(message, sizeof message, "%s is %" PRIu64 ", but can be at most %" PRIu64,
                 fields[i].name, most + 1, most);
        expect_verdict(link_with(fields[i].offset, fields[i].size, most), "");
        expect_verdict(link_with(fields[i].offset, fields[i].size, most + 1), message);
    }
    expect_verdict((rtk_netsim_link){.packet_overhead_bytes = -65535}, "");
    expect_verdict((rtk_netsim_link){.cell_overhead_bytes = -65536}, "overhead_bytes is 65536");
}

Test(link, settings_conflict_only_past_their_bounds_and_only_if_they_apply) {
    const uint32_t state = RTK_NETSIM_MODEL_STATE;
    const rtk_netsim_state_model full = {1, 1, CERTAIN - 1, CERTAIN, CERTAIN - 1};
    const rtk_netsim_state_model from_1 = {.p13_ppb = 1, .p14_ppb = CERTAIN};
    const rtk_netsim_state_model from_3 = {.p31_ppb = 1, .p32_ppb = CERTAIN};
    expect_verdict((rtk_netsim_link){.loss_model = state, .state = full}, "");
    expect_verdict((rtk_netsim_link){.loss_model = state, .state = from_1}, "p13 and p14");
    expect_verdict((rtk_netsim_link){.loss_model = state, .state = from_3}, "p31 and p32");
    expect_verdict((rtk_netsim_link){.state = from_1}, "");
    expect_verdict((rtk_netsim_link){.state = from_3}, "");
    expect_verdict((rtk_netsim_link){.mtu_bytes = 27}, "28 bytes");
    expect_verdict((rtk_netsim_link){.mtu_bytes = 28}, "");
}

Test(link, a_link_without_its_size_is_told_to_set_it) {
    rtk_netsim_link link = {0};
    rtk_netsim_error checked = {0}, parsed = {0};
    cr_expect_not(rtk_netsim_check_link(&link, &checked));
    cr_expect_not(rtk_netsim_parse_link("lan", &link, &parsed));
    cr_expect(strstr(checked.message, "struct_size") && strstr(parsed.message, "struct_size"));
}

Test(link, a_setting_replaces_the_whole_of_an_earlier_one) {
    static const char *const cases[][2] = {
        {"delay 5ms 2ms 25% delay 7ms", "delay 7ms"},
        {"delay 5ms 2ms 25% delay 7ms 1ms", "delay 7ms 1ms"},
        {"loss 1% 2% loss gemodel 3%", "loss gemodel 3%"},
        {"loss gemodel 1% 2% 3% 4% loss 5%", "loss 5%"},
        {"loss state 1% 2% 3% 4% 5% loss state 6%", "loss state 6%"},
        {"duplicate 1% 2% duplicate 3%", "duplicate 3%"},
        {"rate 1mbit 14 48 5 rate 2mbit", "rate 2mbit"},
        {"lan mtu 0 rate 0 delay 0", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rtk_netsim_link link = link_from(cases[i][0]), expected = link_from(cases[i][1]);
        cr_expect_arr_eq(&link, &expected, sizeof link, "%s", cases[i][0]);
    }
}

Test(link, text_uses_the_largest_whole_unit_and_omits_what_has_no_effect) {
    static const char *const cases[][2] = {
        {"delay 999us 1000us", "delay 999us 1ms"},
        {"delay 999999us 1000ms", "delay 999.999ms 1s"},
        {"delay 0 1us", "delay 0ms 1us"},
        {"delay 5ms 0ms 25%", "delay 5ms"},
        {"delay 5ms 1ms 0% distribution uniform", "delay 5ms 1ms"},
        {"loss 0% 25% corrupt 1% 0%", "corrupt 1%"},
        {"rate 999", "rate 999bit"},
        {"rate 1000", "rate 1kbit"},
        {"rate 999999", "rate 999.999kbit"},
        {"rate 1000kbit", "rate 1mbit"},
        {"rate 999999999", "rate 999.999999mbit"},
        {"rate 1tbit 0 0 5", "rate 1000gbit"},
        {"rate 1000mbit -4 0 5", "rate 1gbit -4"},
        {"rate 1mbit 0 48", "rate 1mbit 0 48 0"},
        {"rate 0 14 48 5", "delay 0ms"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[RTK_NETSIM_LINK_TEXT_BYTES];
        rtk_netsim_link link = link_from(cases[i][0]);
        rtk_netsim_format_link(&link, text, sizeof text);
        cr_expect_str_eq(text, cases[i][1], "%s gave %s", cases[i][0], text);
    }
}
