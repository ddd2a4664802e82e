// Writes packets in the pcap format, inside made-up IPv4 and UDP headers.
#include <retick/netsim.h>

enum {
    FILE_HEADER_BYTES = 24,
    RECORD_HEADER_BYTES = 16,
    IP_HEADER_BYTES = 20,
    UDP_HEADER_BYTES = 8,
    LINK_TYPE_RAW_IP = 101,
    PROTOCOL_UDP = 17,
    DONT_FRAGMENT = 0x4000,
    TIME_TO_LIVE = 64,
    FIRST_ADDRESS = 0x0A000001, // 10.0.0.1
    PORT = 50505                // in the private range, so that no dissector claims the payload
};

// All is big-endian: IP must be, and pcap's magic number lets it be.
static uint8_t *put16(uint8_t *at, uint32_t value) {
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
    return at + 2;
}

static uint8_t *put32(uint8_t *at, uint32_t value) {
    return put16(put16(at, value >> 16), value);
}

static uint32_t sum_words(const uint8_t *bytes, size_t size_bytes) {
    uint32_t sum = 0;
    for (size_t i = 0; i < size_bytes; i++) {
        sum += (uint32_t)bytes[i] << (i % 2 == 0 ? 8 : 0);
    }
    return sum;
}

static uint32_t internet_checksum(uint32_t sum) {
    while (sum > 0xFFFF) {
        sum = (sum & 0xFFFF) + (sum >> 16);
    }
    return sum ^ 0xFFFF;
}

bool rtk_netsim_pcap_header(rtk_netsim_writer *writer, void *context) {
    uint8_t header[FILE_HEADER_BYTES];
    uint8_t *at = put32(header, 0xA1B2C3D4); // says that times are in microseconds
    at = put16(put16(at, 2), 4);             // the version
    at = put32(put32(at, 0), 0);             // reserved
    at = put32(at, RTK_NETSIM_HEADER_BYTES + RTK_NETSIM_MAX_PAYLOAD_BYTES);
    put32(at, LINK_TYPE_RAW_IP);
    return writer(context, header, sizeof header);
}

static void put_ip_header(uint8_t *ip, const rtk_netsim_packet *packet, uint32_t total_bytes) {
    uint8_t *at = put16(ip, 0x4500); // version 4, with five words of header
    at = put16(at, total_bytes);
    at = put16(at, (uint32_t)packet->number); // so that loss, copies and reordering show
    at = put16(at, DONT_FRAGMENT);
    uint8_t *checksum = put16(at, TIME_TO_LIVE << 8 | PROTOCOL_UDP);
    at = put16(checksum, 0);
    put32(put32(at, FIRST_ADDRESS + packet->from), FIRST_ADDRESS + packet->to);
    put16(checksum, internet_checksum(sum_words(ip, IP_HEADER_BYTES)));
}

static void put_udp_header(uint8_t *udp, const rtk_netsim_packet *packet) {
    uint32_t length = UDP_HEADER_BYTES + (uint32_t)packet->size_bytes;
    uint8_t *checksum = put16(put16(put16(udp, PORT), PORT), length);
    put16(checksum, 0);
    // The sum also covers the two addresses, which end the IP header.
    uint32_t sum = sum_words(udp - 8, 8 + UDP_HEADER_BYTES) + PROTOCOL_UDP + length;
    uint32_t value = internet_checksum(sum + sum_words(packet->data, packet->size_bytes));
    put16(checksum, value != 0 ? value : 0xFFFF); // zero would mean "no checksum"
}

bool rtk_netsim_pcap_record(rtk_netsim_writer *writer, void *context, uint64_t time_us,
                            const rtk_netsim_packet *packet) {
    if (packet->size_bytes > RTK_NETSIM_MAX_PAYLOAD_BYTES || time_us / 1000000 > UINT32_MAX) {
        return false;
    }
    uint32_t total_bytes = RTK_NETSIM_HEADER_BYTES + (uint32_t)packet->size_bytes;
    uint8_t headers[RECORD_HEADER_BYTES + IP_HEADER_BYTES + UDP_HEADER_BYTES];
    uint8_t *at = put32(headers, (uint32_t)(time_us / 1000000));
    at = put32(at, (uint32_t)(time_us % 1000000));
    at = put32(put32(at, total_bytes), total_bytes); // as captured, and as sent
    put_ip_header(at, packet, total_bytes);
    put_udp_header(at + IP_HEADER_BYTES, packet);
    return writer(context, headers, sizeof headers) &&
           (packet->size_bytes == 0 || writer(context, packet->data, packet->size_bytes));
}
