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
