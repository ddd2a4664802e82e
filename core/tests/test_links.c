// The datagrams of a connection: their forms, their numbers, and the timing of round trips.
#include "net/link.h"
#include "rig/rig.h"

#define BYTES(...) ((rtk_bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})})

static rt_memory memory;
static rt_link client, server;
static rt_arrival arrival;

typedef struct Datagram {
    uint8_t bytes[RTK_MAX_DATAGRAM_BYTES];
    size_t size;
} Datagram;

static void close_links(void *unused) {
    (void)unused;
    rt_link_close(&client);
    rt_link_close(&server);
}

static void open_links(void) {
    close_links(NULL);
    memory.allocator = counted_allocator();
    rt_link_open(&client, &memory, RT_CLIENT_DATA, &(rtk_address){{1}}, 7);
    rt_link_open(&server, &memory, RT_SERVER_DATA, &(rtk_address){{2}}, 7);
    on_close(close_links, NULL);
}

TestSuite(links, .init = open_links, .fini = close_rig);

static void capture(void *context, const rtk_address *to, rtk_bytes datagram) {
    (void)to;
    Datagram *kept = context;
    memcpy(kept->bytes, datagram.data, datagram.size);
    kept->size = datagram.size;
}

static rtk_bytes bytes_of(const Datagram *datagram) {
    return (rtk_bytes){datagram->bytes, datagram->size};
}

// Returns the last datagram of the flush. Its mark is its time.
static Datagram flush(rt_link *from, uint64_t now_us, rtk_bytes extra) {
    Datagram datagram = {0};
    rt_link_flush(from, &(rt_transport){capture, &datagram}, now_us, extra, (uint32_t)now_us);
    return datagram;
}

static Datagram send(rt_link *from, uint64_t now_us) {
    return flush(from, now_us, (rtk_bytes){0});
}

static bool receive(rt_link *at, uint64_t now_us, Datagram datagram) {
    return rt_link_recognises(at, bytes_of(&datagram)) &&
           rt_link_receive(at, now_us, bytes_of(&datagram), &arrival);
}

Test(links, round_trips_are_smoothed_from_the_first_sample_and_capped_at_two_seconds) {
    const struct {
        uint64_t sample_us, round_trip_us, deviation_us;
    } trips[] = {{800, 800, 0}, {1600, 900, 200}, {100, 800, 350}, {9000000, 250700, 500062}};
    cr_expect(!rt_link_is_timed(&client));
    uint64_t now_us = 1000;
    for (size_t i = 0; i < COUNT(trips); i++) {
        receive(&server, 0, send(&client, now_us));
        cr_assert(receive(&client, now_us + trips[i].sample_us, send(&server, 0)));
        cr_expect(arrival.acknowledged && arrival.acknowledged->mark == now_us);
        now_us += trips[i].sample_us;
        // A second acknowledgement of one datagram is no sample.
        receive(&client, now_us + 5000, send(&server, 0));
        cr_expect(arrival.newest && !arrival.acknowledged);
        cr_expect_eq(client.round_trip_us, trips[i].round_trip_us, "trip %zu", i);
        cr_expect_eq(client.deviation_us, trips[i].deviation_us, "trip %zu", i);
    }
}

Test(links, only_a_datagram_that_was_sent_and_is_remembered_is_timed) {
    for (int later = RT_REMEMBERED_DATAGRAMS - 1; later <= RT_REMEMBERED_DATAGRAMS; later++) {
        open_links();
        receive(&server, 0, send(&client, 0));
        for (int i = 0; i < later; i++) {
            send(&client, 0);
        }
        receive(&client, 0, send(&server, 0));
        cr_expect_eq(rt_link_is_timed(&client), later < RT_REMEMBERED_DATAGRAMS);
    }
    open_links();
    server.newest_received++;
    cr_expect(receive(&client, 0, send(&server, 0)) && !rt_link_is_timed(&client));
}

Test(links, a_late_datagram_gives_its_bytes_and_nothing_else_until_it_is_too_old) {
    receive(&server, 0, send(&client, 0));
    Datagram too_old = send(&server, 0);
    rt_outbound_write(&server.out, RT_RECORD, BYTES(1, 2));
    Datagram late = send(&server, 0);
    rt_outbound_acknowledge(&server.out, server.out.sent, NULL, 0);
    for (int i = 0; i < 1022; i++) {
        send(&server, 0);
    }
    Datagram newest = send(&server, 0);
    cr_expect(receive(&client, 0, newest) && arrival.newest);
    cr_expect(receive(&client, 0, newest) && !arrival.newest);
    cr_expect(receive(&client, 0, late) && !arrival.newest);
    cr_expect_eq(client.in.received, RT_FIRST_OFFSET + 3);
    cr_expect_eq(client.newest_received, server.last_sent);
    cr_expect(!receive(&client, 0, too_old));
}

Test(links, a_datagram_needs_a_whole_header_and_the_key) {
    Datagram empty = send(&client, 0);
    cr_expect(empty.size == 12 && rt_link_recognises(&server, bytes_of(&empty)));
    Datagram cut = empty;
    rt_buffer out = rt_fixed(cut.bytes, sizeof cut.bytes);
    out.size = 7;
    rt_append_checksum(&out, 7 + (uint64_t)client.last_sent * UINT64_C(0x9e3779b97f4a7c15));
    cr_expect(!rt_link_recognises(&server, rt_bytes_of(&out)));
    server.key++;
    cr_expect(!rt_link_recognises(&server, bytes_of(&empty)));
}

Test(links, a_datagram_whose_parts_do_not_add_up_is_malformed) {
    enum {
        RANGES = 1 << 3,
        EXTRA = 1 << 4,
        STREAM = 1 << 5
    };
    const struct {
        uint8_t flags;
        bool valid;
        rtk_bytes start;
        size_t zeroes;
    } cases[] = {
        {0, true, {0}, 0},
        {0, false, {0}, 1},
        {RANGES, true, BYTES(80), 160},
        {RANGES, false, BYTES(80), 159},
        {RANGES, false, BYTES(81), 162},
        {EXTRA, true, BYTES(0x9c, 4), RT_MAX_EXTRA_BYTES},
        {EXTRA, false, BYTES(0x9c, 4), RT_MAX_EXTRA_BYTES - 1},
        {EXTRA, false, BYTES(0x9d, 4), RT_MAX_EXTRA_BYTES + 1},
        {STREAM, true, {0}, 4},
        {STREAM, false, {0}, 2},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        Datagram datagram = send(&client, 0);
        datagram.bytes[0] |= cases[i].flags;
        rt_buffer out = rt_fixed(datagram.bytes, sizeof datagram.bytes);
        out.size = 8;
        rt_put_bytes(&out, cases[i].start.data, cases[i].start.size);
        rt_buffer_reach(&out, out.size + cases[i].zeroes + RT_CHECKSUM_BYTES);
        cr_expect_eq(rt_link_receive(&server, 0, rt_bytes_of(&out), &arrival), cases[i].valid,
                     "case %zu", i);
        cr_expect_eq(server.newest_received == client.last_sent, cases[i].valid, "case %zu", i);
    }
}

Test(links, the_first_80_ranges_fit_in_a_datagram_with_the_largest_extra_and_data) {
    static const uint8_t filler[RTK_MAX_DATAGRAM_BYTES];
    for (int i = 0; i < 200; i++) {
        rt_outbound_write(&server.out, RT_MEMBERSHIP, (rtk_bytes){0});
        send(&server, 0);
        if (i % 2) {
            rt_inbound_accept(&client.in, server.out.sent - 1, BYTES(0));
        }
    }
    rt_outbound_write(&client.out, RT_COMMAND, (rtk_bytes){filler, 480});
    Datagram full = flush(&client, 0, (rtk_bytes){filler, RT_MAX_EXTRA_BYTES});
    cr_expect_eq(full.size, RTK_MAX_DATAGRAM_BYTES);
    cr_assert(receive(&server, 0, full));
    cr_expect_eq(arrival.extra.left, RT_MAX_EXTRA_BYTES);
    cr_expect_eq(server.in.received, RT_FIRST_OFFSET + 482);
    cr_expect_eq(server.out.delivered[0], 80);
}

Test(links, a_server_sends_a_larger_window_than_it_accepts) {
    cr_expect(server.out.window == 1 << 20 && client.in.window == 1 << 20);
    cr_expect(client.out.window == 1 << 16 && server.in.window == 1 << 16);
}

static Datagram with_size(Datagram datagram, size_t size) {
    rt_buffer out = rt_fixed(datagram.bytes, sizeof datagram.bytes);
    out.size = size - RT_CHECKSUM_BYTES;
    rt_append_checksum(&out, 0);
    datagram.size = size;
    return datagram;
}

Test(links, each_handshake_has_its_own_fields_size_and_key) {
    const struct {
        rt_datagram_kind kind;
        size_t size;
        rt_handshake fields;
    } cases[] = {
        {RT_HELLO, 48, {.protocol = 1, .schema = 2, .nonce = 3}},
        {RT_REFUSAL, 14, {.nonce = 3, .ending = 10}},
        {RT_CHALLENGE, 37, {.nonce = 3, .issued = 4, .key = 5, .salt = 16}},
        {RT_JOIN, 38, {.nonce = 3, .issued = 4, .token = 6, .match = 8, .spectator = 9}},
        {RT_CLIENT_CLOSE, 6, {.ending = 10}},
        {RT_SERVER_CLOSE, 6, {.ending = 10}},
    };
    const rt_handshake all = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, .salt = 16};
    for (size_t i = 0; i < COUNT(cases); i++) {
        rt_datagram_kind kind = cases[i].kind;
        bool keyed = kind >= RT_JOIN;
        Datagram sent = {0};
        rt_send_handshake(&(rt_transport){capture, &sent}, NULL, kind, &all);
        rt_handshake read = all;
        cr_expect(sent.size == cases[i].size && rt_kind_of(bytes_of(&sent)) == kind &&
                      rt_read_handshake(bytes_of(&sent), &read) &&
                      memcmp(&read, &cases[i].fields, offsetof(rt_handshake, tail)) == 0 &&
                      rt_has_valid_checksum(bytes_of(&sent), keyed ? all.key : 0),
                  "kind %d", kind);
        // A later version of the protocol may have a longer hello, and two kinds have a tail.
        Datagram longer = with_size(sent, sent.size + 1), shorter = with_size(sent, sent.size - 1);
        cr_expect_eq(rt_read_handshake(bytes_of(&longer), &read),
                     kind == RT_HELLO || kind == RT_JOIN || kind == RT_SERVER_CLOSE);
        cr_expect(!rt_read_handshake(bytes_of(&shorter), &read), "kind %d", kind);
        sent.bytes[1] ^= 1;
        cr_expect_eq(rt_read_handshake(bytes_of(&sent), &read), keyed, "kind %d", kind);
    }
}

Test(links, counters_wrap_to_the_nearest_number_with_the_same_low_bits) {
    for (int64_t near = -20; near < 40; near++) {
        for (int64_t number = near - 8; number < near + 8; number++) {
            cr_assert_eq(rt_expand((uint64_t)number & 15, 4, near), number);
        }
    }
}
