// Reads captures back as a pcap reader and an IP stack would.
#include "support.h"

#include <string.h>

typedef struct capture {
    uint8_t bytes[70000];
    size_t size_bytes;
} capture;

static bool append(void *context, const void *bytes, size_t size_bytes) {
    capture *file = context;
    if (size_bytes > sizeof file->bytes - file->size_bytes) {
        return false;
    }
    memcpy(file->bytes + file->size_bytes, bytes, size_bytes);
    file->size_bytes += size_bytes;
    return true;
}

static uint64_t big_endian(const uint8_t *bytes, size_t count) {
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++) {
        value = value << 8 | bytes[i];
    }
    return value;
}

// A valid checksum makes the bytes, read as one number, a multiple of 65535.
static uint32_t modulo_65535(const uint8_t *bytes, size_t count) {
    uint32_t rest = 0;
    for (size_t i = 0; i < count + count % 2; i++) {
        rest = (rest * 256 + (i < count ? bytes[i] : 0)) % 65535;
    }
    return rest;
}

static void check_record(const rtk_netsim_packet *packet) {
    static capture file;
    file.size_bytes = 0;
    REQUIRE(rtk_netsim_pcap_record(append, &file, UINT64_C(5000000123456), packet));
    size_t udp_bytes = 8 + packet->size_bytes;
    const uint8_t *ip = file.bytes + 16;
    const uint8_t *udp = ip + 20;
    REQUIRE(file.size_bytes == 16 + 20 + udp_bytes);
    REQUIRE(big_endian(file.bytes, 4) == 5000000 && big_endian(file.bytes + 4, 4) == 123456);
    REQUIRE(big_endian(file.bytes + 8, 4) == 20 + udp_bytes);
    REQUIRE(big_endian(file.bytes + 12, 4) == 20 + udp_bytes);
    REQUIRE(ip[0] == 0x45 && ip[9] == 17 && big_endian(ip + 2, 2) == 20 + udp_bytes);
    REQUIRE(big_endian(ip + 4, 2) == packet->number % 65536);
    REQUIRE(big_endian(ip + 12, 4) == 0x0A000001 + packet->from);
    REQUIRE(big_endian(ip + 16, 4) == 0x0A000001 + packet->to);
    REQUIRE(modulo_65535(ip, 20) == 0);
    REQUIRE(big_endian(udp + 4, 2) == udp_bytes && big_endian(udp + 6, 2) != 0);
    REQUIRE((modulo_65535(ip + 12, 8 + udp_bytes) + 17 + udp_bytes) % 65535 == 0);
    REQUIRE(memcmp(udp + 8, packet->data, packet->size_bytes) == 0);
}

Test(pcap, the_header_announces_raw_ip_in_microseconds) {
    static capture file;
    cr_assert(rtk_netsim_pcap_header(append, &file));
    cr_expect_eq(file.size_bytes, 24);
    cr_expect_eq(big_endian(file.bytes, 8), UINT64_C(0xA1B2C3D400020004));
    cr_expect_eq(big_endian(file.bytes + 16, 4), 65535);
    cr_expect_eq(big_endian(file.bytes + 20, 4), 101);
}

Test(pcap, records_of_any_size_have_the_right_lengths_addresses_and_checksums) {
    static uint8_t payload[RTK_NETSIM_MAX_PAYLOAD_BYTES];
    const size_t sizes[] = {0, 1, 2, 3, 1200, sizeof payload - 1, sizeof payload};
    uint64_t random = 1;
    for (size_t i = 0; i < sizeof payload; i++) {
        payload[i] = (uint8_t)(128 + random_below(&random, 128));
    }
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        check_record(&(rtk_netsim_packet){
            .from = 1023, .to = 3, .number = 65533 + i, .data = payload, .size_bytes = sizes[i]});
    }
}

Test(pcap, no_payload_gets_the_checksum_that_means_none) {
    for (uint32_t value = 0; value <= UINT16_MAX; value++) {
        uint16_t payload = (uint16_t)value;
        check_record(&(rtk_netsim_packet){.data = (uint8_t *)&payload, .size_bytes = 2});
    }
}

Test(pcap, a_failed_write_or_an_unfit_time_is_reported) {
    static capture file;
    rtk_netsim_packet packet = {.data = (const uint8_t *)"ab", .size_bytes = 2};
    cr_expect_not(rtk_netsim_pcap_record(append, &file, RTK_NETSIM_MAX_TIME_US, &packet));
    file.size_bytes = sizeof file.bytes - 45;
    cr_expect_not(rtk_netsim_pcap_record(append, &file, 0, &packet));
    cr_expect_not(rtk_netsim_pcap_header(append, &file));
}

Test(pcap, a_capture_has_these_exact_bytes) {
    static capture file;
    static const char expected[] = "\xA1\xB2\xC3\xD4\0\2\0\4\0\0\0\0\0\0\0\0\0\0\xFF\xFF\0\0\0\x65"
                                   "\0\0\0\3\0\0\0\4\0\0\0\x1E\0\0\0\x1E"
                                   "\x45\0\0\x1E\0\7\x40\0\x40\x11\x26\xC4\x0A\0\0\2\x0A\0\0\3"
                                   "\xC5\x49\xC5\x49\0\x0A\xF8\xD8hi";
    rtk_netsim_packet packet = {1, 2, 7, .data = (const uint8_t *)"hi", .size_bytes = 2};
    cr_assert(rtk_netsim_pcap_header(append, &file));
    cr_assert(rtk_netsim_pcap_record(append, &file, 3000004, &packet));
    cr_expect_eq(file.size_bytes, sizeof expected - 1);
    cr_expect_arr_eq(file.bytes, expected, sizeof expected - 1);
}

static bool count_write(void *count, const void *bytes, size_t size_bytes) {
    (void)bytes;
    (void)size_bytes;
    return ++*(int *)count > 0;
}

Test(pcap, nothing_is_written_past_a_limit_or_a_failure_or_for_an_empty_payload) {
    const uint64_t end_us = (UINT64_C(1) << 32) * SECOND;
    static const uint8_t payload[RTK_NETSIM_MAX_PAYLOAD_BYTES + 1];
    rtk_netsim_packet packet = {.data = payload, .size_bytes = sizeof payload};
    int writes = 0;
    cr_expect_not(rtk_netsim_pcap_record(count_write, &writes, 0, &packet));
    cr_expect_not(rtk_netsim_pcap_record(count_write, &writes, end_us, &(rtk_netsim_packet){0}));
    cr_expect(rtk_netsim_pcap_record(count_write, &writes, end_us - 1, &(rtk_netsim_packet){0}));
    cr_expect_eq(writes, 1);
    writes = -1; // the first write fails
    packet.size_bytes = 1;
    cr_expect(!rtk_netsim_pcap_record(count_write, &writes, 0, &packet) && writes == 0);
}
