// Builds networks for the tests and measures what they do.
#include "support.h"

#include <string.h>

rtk_netsim_link link_from(const char *text) {
    rtk_netsim_link link = {.struct_size = sizeof link};
    rtk_netsim_error error;
    if (!rtk_netsim_parse_link(text, &link, &error)) {
        cr_assert_fail("%s: %s", text, error.message);
    }
    return link;
}

rtk_netsim *network_with(const char *link_text, uint64_t seed) {
    rtk_netsim_link link = link_from(link_text);
    rtk_netsim_desc desc = {.struct_size = sizeof desc, .seed = seed, .link = &link};
    rtk_netsim *net = NULL;
    REQUIRE_OK(rtk_netsim_create(&desc, &net));
    return net;
}

void set_link(rtk_netsim *net, uint32_t from, uint32_t to, const char *link_text) {
    rtk_netsim_link link = link_from(link_text);
    REQUIRE_OK(rtk_netsim_set_link(net, from, to, &link));
}

void send_text(rtk_netsim *net, uint32_t from, uint32_t to, const char *text) {
    REQUIRE_OK(rtk_netsim_send(net, from, to, text, strlen(text)));
}

void expect_inbox(rtk_netsim *net, uint64_t now_us, uint32_t node, const char *expected) {
    char joined[256] = "";
    size_t length = 0;
    REQUIRE_OK(rtk_netsim_advance(net, now_us));
    for (const rtk_netsim_packet *packet; (packet = rtk_netsim_receive(net, node)) != NULL;) {
        REQUIRE(length + packet->size_bytes < sizeof joined);
        memcpy(joined + length, packet->data, packet->size_bytes);
        length += packet->size_bytes;
    }
    cr_expect_str_eq(joined, expected, "at %llu us, node %u got \"%s\", not \"%s\"",
                     (unsigned long long)now_us, node, joined, expected);
}

const samples *sample(const char *link_text) {
    static samples result;
    memset(&result, 0, sizeof result);
    rtk_netsim *net = network_with(link_text, 1);
    for (size_t i = 0; i < SAMPLES; i++) {
        uint64_t sent_us = rtk_netsim_now_us(net);
        send_text(net, 0, 1, "payload");
        REQUIRE_OK(rtk_netsim_advance(net, sent_us + SECOND));
        result.lost[i] = 1;
        for (const rtk_netsim_packet *packet; (packet = rtk_netsim_receive(net, 1)) != NULL;) {
            if (packet->duplicate) {
                result.duplicated[i] = 1;
                continue;
            }
            result.lost[i] = 0;
            result.corrupted[i] = memcmp(packet->data, "payload", packet->size_bytes) != 0;
            result.reordered[i] = packet->reordered;
            result.delay_us[i] = (double)(packet->due_us - sent_us);
        }
    }
    rtk_netsim_destroy(net);
    return &result;
}

double mean(const double values[SAMPLES]) {
    double sum = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        sum += values[i];
    }
    return sum / SAMPLES;
}

static double covariance(const double values[SAMPLES], size_t lag) {
    double middle = mean(values);
    double sum = 0;
    for (size_t i = lag; i < SAMPLES; i++) {
        sum += (values[i] - middle) * (values[i - lag] - middle);
    }
    return sum / (double)(SAMPLES - lag);
}

double deviation(const double values[SAMPLES]) {
    return sqrt(covariance(values, 0));
}

double correlation_with_previous(const double values[SAMPLES]) {
    return covariance(values, 1) / covariance(values, 0);
}

double mean_burst_length(const double flags[SAMPLES]) {
    double bursts = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        bursts += flags[i] > 0 && (i == 0 || flags[i - 1] == 0);
    }
    return mean(flags) * SAMPLES / bursts;
}

uint64_t random_below(uint64_t *state, uint64_t bound) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (*state >> 11 ^ *state >> 40) % bound;
}
