// The two halves of a reliable stream: what is sent when, and how it is put back together.
#include "net/stream.h"
#include "rig/rig.h"

static rt_memory memory;
static rt_inbound in;
static rt_outbound out;
static const uint8_t zeroes[1 << 17];

static void free_streams(void *unused) {
    (void)unused;
    rt_inbound_free(&in);
    rt_outbound_free(&out);
}

static void open_streams(uint64_t window, uint64_t max_waiting) {
    free_streams(NULL);
    memory = (rt_memory){.allocator = counted_allocator()};
    in = rt_inbound_of(&memory, window, max_waiting);
    out = rt_outbound_of(&memory, window);
    on_close(free_streams, NULL);
}

TestSuite(streams, .fini = close_rig);

// ---- Receiving

static void accept(size_t start, size_t size) {
    rt_inbound_accept(&in, RT_FIRST_OFFSET + start, (rtk_bytes){zeroes, size});
}

// Whether the stream acknowledges just these bytes, in as few ranges as can be.
static bool acknowledges(const bool *arrived, size_t size) {
    const rt_range *ranges = RT_ITEMS(in.sack_ranges, rt_range);
    uint32_t count = 0;
    size_t at = 0;
    while (at < size && arrived[at]) {
        at++;
    }
    bool same = in.received == RT_FIRST_OFFSET + at;
    for (size_t start = at; at < size; at++) {
        start = arrived[at] ? start : at + 1;
        if (arrived[at] && (at + 1 == size || !arrived[at + 1])) {
            same = same && count < RT_COUNT(in.sack_ranges, rt_range) &&
                   ranges[count].start == RT_FIRST_OFFSET + start &&
                   ranges[count].end == RT_FIRST_OFFSET + at + 1;
            count++;
        }
    }
    return same && count == RT_COUNT(in.sack_ranges, rt_range);
}

Test(streams, pieces_in_any_order_give_the_messages_within_the_window_and_the_waiting_limit) {
    enum {
        WINDOW = 30,
        MAX_WAITING = 24,
        MESSAGES = 150
    };
    open_streams(WINDOW, MAX_WAITING);
    rtk_random random = {0};
    size_t ends[MESSAGES + 1] = {0};
    for (uint32_t i = 0; i < MESSAGES; i++) {
        uint64_t body = rtk_random_bits(&random) * UINT64_C(0x100000001);
        ends[i + 1] = rt_outbound_write(&out, 1 + i % 3, (rtk_bytes){(uint8_t *)&body, i % 9}) -
                      RT_FIRST_OFFSET;
    }
    bool arrived[MESSAGES * 9] = {0};
    for (size_t taken = 0; taken < MESSAGES;) {
        size_t received = in.received - RT_FIRST_OFFSET;
        size_t start = received + rtk_random_below(&random, WINDOW + 8);
        start = start < 6 ? 0 : start - 6;
        size_t size = rtk_random_below(&random, 8);
        if (start + size > out.bytes.size) {
            continue;
        }
        rt_inbound_accept(&in, RT_FIRST_OFFSET + start, (rtk_bytes){out.bytes.data + start, size});
        if (start + size <= received + WINDOW && received - ends[taken] <= MAX_WAITING) {
            memset(arrived + start, true, size);
        }
        cr_assert(acknowledges(arrived, out.bytes.size));
        rt_message message;
        bool whole = rt_inbound_peek(&in, &message);
        cr_assert_eq(whole, RT_FIRST_OFFSET + ends[taken + 1] <= in.received);
        if (whole && rtk_random_below(&random, 12) == 0) {
            cr_assert(message.kind == 1 + taken % 3 &&
                      same_bytes((rtk_bytes){message.body.at, message.body.left},
                                 (rtk_bytes){out.bytes.data + ends[taken] + 1, taken % 9}));
            rt_inbound_take(&in, &message);
            taken++;
        }
    }
    cr_expect_lt(in.bytes.capacity, out.bytes.size / 2, "it keeps what was taken");
}

Test(streams, a_receiver_remembers_512_ranges_and_what_it_has_the_memory_for) {
    open_streams(1 << 16, 1 << 16);
    for (size_t i = 0; i < 520; i++) {
        accept(1 + 2 * i, 1);
    }
    cr_expect_eq(RT_COUNT(in.sack_ranges, rt_range), 512);
    for (size_t failing = 1; failing <= 2; failing++) {
        open_streams(1 << 16, 1 << 16);
        heap.fail_at = heap.allocations + failing;
        accept(1, 1);
        cr_expect(memory.exhausted && in.sack_ranges.size == 0);
    }
}

// ---- Sending

enum {
    RESEND_US = 300000
};

static void say_range(void *context, uint64_t offset, rtk_bytes bytes) {
    (void)context;
    size_t start = offset - RT_FIRST_OFFSET;
    say("%zu-%zu", start, start + bytes.size);
}

static void discard(void *context, uint64_t offset, rtk_bytes bytes) {
    (void)context, (void)offset, (void)bytes;
}

static void queue(size_t size) {
    rt_buffer_reach(&out.bytes, out.bytes.size + size);
}

static void flush(uint64_t now_us, size_t room) {
    rt_outbound_flush(&out, &(rt_flush){now_us, 100000, RESEND_US, room, say_range, NULL});
}

// Says how many KiB were sent for the first time.
static void flush_backlog(uint64_t now_us, uint64_t round_trip_us) {
    uint64_t before = out.sent;
    rt_outbound_flush(&out, &(rt_flush){now_us, round_trip_us, RESEND_US, 1024, discard, NULL});
    say("%g", (double)(out.sent - before) / 1024);
}

static void acknowledge(uint64_t received) {
    rt_outbound_acknowledge(&out, RT_FIRST_OFFSET + received, NULL, 0);
}

Test(streams, loss_tolerance_sends_each_byte_three_times_and_all_in_every_fourth_datagram) {
    open_streams(1 << 16, 0);
    for (int i = 0; i < 8; i++) {
        queue(10);
        flush(0, 1000);
    }
    expect_said("0-10 0-20 0-30 0-40 20-50 30-60 40-70 0-80");
    acknowledge(75);
    acknowledge(10);
    flush(0, 1000);
    acknowledge(80);
    flush(RESEND_US, 1000);
    expect_said("75-80 80-80");
}

Test(streams, only_what_is_unacknowledged_is_sent_again_in_as_few_datagrams_as_fit) {
    const struct {
        uint64_t received;
        rt_range ranges[2];
        const char *resent; // after the latest bytes
    } cases[] = {
        {0, {{0}}, "3000-4000 0-1000 1000-2000 2000-3000"},
        {4001, {{0}}, "3000-4000 0-1000 1000-2000 2000-3000"},
        {4000, {{0}}, "4000-4000"},
        {1500, {{0}}, "3000-4000 1500-2000 2000-3000"},
        {0, {{1000, 2000}}, "3000-4000 0-1000 2000-3000"},
        {0, {{1200, 1999}}, "3000-4000 0-1000 1000-2000 2000-3000"},
        {0, {{500, 2500}}, "3000-4000 0-500 2000-3000"},
        {0, {{1000, 2000}, {2999, 3000}}, "3000-4000 0-1000 2000-2999"},
        {500, {{1500, 3000}}, "3000-4000 500-1500"},
        {499, {{1500, 3000}}, "3000-4000 499-1000 1000-1500"},
        {700, {{900, 1000}, {1100, 3000}}, "3000-4000 700-900 1000-1100"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        open_streams(1 << 16, 0);
        queue(4000);
        flush(0, 1000);
        expect_said("0-1000 1000-2000 2000-3000 3000-4000");
        rt_range ranges[2];
        uint32_t count = 0;
        for (; count < 2 && cases[i].ranges[count].end; count++) {
            ranges[count] = (rt_range){RT_FIRST_OFFSET + cases[i].ranges[count].start,
                                       RT_FIRST_OFFSET + cases[i].ranges[count].end};
        }
        rt_outbound_acknowledge(&out, RT_FIRST_OFFSET + cases[i].received, count ? ranges : NULL,
                                count);
        flush(RESEND_US, 1000);
        expect_said(cases[i].resent);
    }
}

Test(streams, bytes_are_sent_again_a_timeout_after_they_were_last_sent) {
    open_streams(1 << 16, 0);
    for (uint64_t now_us = 0; now_us < 4; now_us++) {
        queue(now_us < 3 ? 10 : 20);
        flush(now_us, 20);
    }
    expect_said("0-10 0-20 10-30 30-50");
    flush(RESEND_US, 20);
    expect_said("30-50");
    flush(RESEND_US + 1, 20);
    expect_said("30-50 0-10");
    flush(RESEND_US + 2, 20);
    expect_said("50-50 10-30");
    flush(RESEND_US + 3, 20);
    expect_said("30-50");
    // A datagram has less room once it has SACK ranges to carry.
    flush(3 * RESEND_US, 5);
    expect_said("50-50 0-5 5-10 10-15 15-20 20-25 25-30 30-35 35-40 40-45 45-50");
}

Test(streams, a_backlog_waits_for_the_window_and_for_what_is_in_flight) {
    open_streams(2500, 0);
    queue(9000);
    flush(0, 1000);
    acknowledge(100);
    flush(0, 1000);
    expect_said("0-1000 1000-2000 2000-2500 1600-2600");

    open_streams(1 << 20, 0);
    queue(30000);
    for (int i = 0; i < 5; i++) {
        flush_backlog(0, 100000);
    }
    expect_said("4 4 4 4 0");
    // Overdue bytes no longer count as in flight, and come before all but the latest.
    flush(RESEND_US, 1024);
    expect_said("16384-17408 0-1024 1024-2048 2048-3072");
}

Test(streams, a_backlog_goes_at_twice_the_rate_of_the_last_two_round_trips) {
    const uint64_t round_trips_us[] = {100000, 1000}, periods_us[] = {100000, 50000};
    for (size_t i = 0; i < COUNT(periods_us); i++) {
        open_streams(1 << 20, 0);
        queue(1 << 20);
        uint64_t now_us = periods_us[i];
        for (int flushes = 0; flushes < 31; flushes++) {
            flush_backlog(now_us, round_trips_us[i]);
            rt_outbound_acknowledge(&out, out.sent, NULL, 0);
            now_us += flushes < 24 ? periods_us[i] / 4 : periods_us[i];
        }
        expect_said("4 4 4 4 8 8 8 8 16 16 16 16 32 32 32 32 64 64 64 64 64 64 64 64 "
                    "64 64 32 32 16 16 8");
    }
}

Test(streams, a_sender_without_memory_counts_nothing_as_sent) {
    open_streams(1 << 16, 0);
    queue(10);
    heap.fail_at = heap.allocations + 1;
    flush(0, 1000);
    expect_said("0-0 0-10");
}

// Returns the bytes that each half holds once a message of this size has been delivered and taken.
static void transfer(size_t size, size_t *sender_bytes, size_t *receiver_bytes) {
    open_streams(1 << 20, 1 << 20);
    queue(size);
    while (rt_outbound_backlog(&out)) {
        rt_outbound_flush(&out, &(rt_flush){0, 0, RESEND_US, 1000, discard, NULL});
        rt_outbound_acknowledge(&out, out.sent, NULL, 0);
    }
    accept(0, size);
    rt_inbound_take(&in, &(rt_message){.end = in.received});
    accept(size, 1);
    *sender_bytes = out.bytes.capacity;
    *receiver_bytes = in.bytes.capacity;
}

Test(streams, both_halves_keep_64_kib_for_reuse_and_give_back_more) {
    size_t sender_bytes, receiver_bytes;
    transfer(65536 - 64, &sender_bytes, &receiver_bytes);
    cr_expect(sender_bytes == 65536 && receiver_bytes == 65536);
    transfer(65536 - 63, &sender_bytes, &receiver_bytes);
    cr_expect(sender_bytes == 0 && receiver_bytes < 100);

    // What still waits behind a large message is kept.
    open_streams(1 << 20, 1 << 20);
    accept(0, 100000);
    rt_inbound_take(&in, &(rt_message){.end = in.received - 1});
    rt_inbound_accept(&in, in.received - 1, (rtk_bytes){zeroes, 2});
    cr_expect_geq(in.bytes.capacity, 100000);
}
