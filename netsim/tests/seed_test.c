// Pins what a seed does to packets. If these fail, saved seeds stop reproducing their failures.
#include "../jitter.h"
#include "support.h"

static void mix(uint64_t *digest, uint64_t value) {
    *digest = (*digest ^ value) * UINT64_C(0x100000001B3);
    *digest ^= *digest >> 32;
}

static void digest_event(void *digest, const rtk_netsim_event *event) {
    const rtk_netsim_packet *packet = event->packet;
    const uint64_t facts[] = {event->kind,       event->loss,       event->time_us,
                              packet->from,      packet->to,        packet->number,
                              packet->sent_us,   packet->due_us,    packet->duplicate,
                              packet->corrupted, packet->reordered, packet->size_bytes};
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        mix(digest, facts[i]);
    }
    for (size_t i = 0; i < packet->size_bytes; i++) {
        mix(digest, packet->data[i]);
    }
}

// Many short streams, so that the way that each one starts counts too.
static uint64_t digest_of_link(const char *text) {
    static const uint8_t payload[40];
    uint64_t digest = 0;
    rtk_netsim_link link = link_from(text);
    rtk_netsim_desc desc = {sizeof desc, .seed = 9, .link = &link, .tap = digest_event,
                            .tap_context = &digest};
    rtk_netsim *net;
    REQUIRE_OK(rtk_netsim_create(&desc, &net));
    for (uint32_t i = 0; i < 1600; i++) {
        REQUIRE_OK(rtk_netsim_advance(net, (uint64_t)i * 100));
        REQUIRE_OK(rtk_netsim_send(net, i % 4, i / 4 % 4, payload, i % 41));
    }
    REQUIRE_OK(rtk_netsim_advance(net, RTK_NETSIM_MAX_TIME_US));
    rtk_netsim_destroy(net);
    return digest;
}

Test(seed, each_kind_of_link_gives_its_packets_the_same_fates_in_every_build) {
    static const struct {
        const char *link;
        uint64_t digest;
    } cases[] = {
        {"delay 20ms 30ms 80%", UINT64_C(0x59D65D944A81A9F4)},
        {"delay 20ms 9ms distribution normal", UINT64_C(0x45FF4EADE8059A75)},
        {"delay 20ms 9ms distribution pareto", UINT64_C(0xCD08BF9D76EE49FD)},
        {"loss 30% 80% duplicate 50% 80% corrupt 40% 80%", UINT64_C(0x5516BC58506085E4)},
        {"loss gemodel 20% 30% 70% 10% duplicate 20%", UINT64_C(0x1DDD297BDA664C7)},
        {"loss state 20% 30% 30% 40% 10%", UINT64_C(0xDE48A411E92A2093)},
        {"delay 5ms reorder 50% 80% gap 3 loss 30% duplicate 20%", UINT64_C(0x343E36FA80D22011)},
        {"delay 5ms 4ms rate 170kbit -40 7 2 reorder 10% limit 9 mtu 60",
         UINT64_C(0x63DCAF652D8EB1A2)},
        {"terrible", UINT64_C(0xFF433C5D14149CF8)},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t digest = digest_of_link(cases[i].link);
        cr_expect_eq(digest, cases[i].digest, "%s: 0x%llX", cases[i].link,
                     (unsigned long long)digest);
    }
}

// Traffic seldom reaches the far ends of a distribution, so this takes finer steps there.
Test(seed, delays_rise_with_their_quantile_and_are_the_same_in_every_build) {
    static const struct {
        const char *link;
        uint64_t shortest_us, longest_us;
    } cases[] = {
        {"delay 100ms 12288us", 100000 - 12288, 100000 + 12288},
        {"delay 100ms 12288us distribution normal", 100000 - 4 * 12288, 100000 + 4 * 12288},
        {"delay 100ms 12288us distribution pareto", 100000 - 8192, 100000 + 4 * 12288},
        {"delay 100ms 12288us distribution paretonormal", 81047, 100000 + 4 * 12288},
    };
    const uint32_t last = (1u << QUANTILE_BITS) - 1;
    uint64_t digest = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rtk_netsim_link link = link_from(cases[i].link);
        uint64_t delay_us = rtk_netsim_delay_at_quantile_us(&link, 0);
        EXPECT_NEAR(delay_us, cases[i].shortest_us, 1);
        for (uint32_t at = 0; at <= last; at += at < 8192 || at > last - 8192 ? 1 : 1024) {
            uint64_t next_us = rtk_netsim_delay_at_quantile_us(&link, at);
            REQUIRE(next_us >= delay_us);
            delay_us = next_us;
            mix(&digest, delay_us);
        }
        cr_expect_eq(delay_us, cases[i].longest_us);
    }
    cr_expect_eq(digest, UINT64_C(0xA78FB3544C5F0E3D), "0x%llX", (unsigned long long)digest);
}
