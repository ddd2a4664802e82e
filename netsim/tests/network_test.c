// Tests the tap, the statistics, memory and misuse, on whole networks.
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct observer {
    rtk_netsim *net;
    char story[512];
    uint64_t last_time_us, started, ended;
    size_t live_bytes, allocations, failing_allocation;
} observer;

static void *counted_allocate(void *context, size_t size_bytes) {
    observer *seen = context;
    if (++seen->allocations == seen->failing_allocation) {
        return NULL;
    }
    seen->live_bytes += size_bytes;
    return malloc(size_bytes);
}

static void counted_release(void *context, void *memory, size_t size_bytes) {
    REQUIRE(memory != NULL);
    ((observer *)context)->live_bytes -= size_bytes;
    free(memory);
}

static rtk_netsim_status observe(observer *seen, const char *link_text, rtk_netsim_tap *tap,
                                 uint32_t inbox_limit) {
    rtk_netsim_link link = link_from(link_text);
    rtk_netsim_desc desc = {.struct_size = sizeof desc,
                            .inbox_limit = inbox_limit,
                            .link = &link,
                            .tap = tap,
                            .tap_context = seen,
                            .allocate = counted_allocate,
                            .release = counted_release,
                            .allocator_context = seen};
    return rtk_netsim_create(&desc, &seen->net);
}

static void log_event(void *context, const rtk_netsim_event *event) {
    observer *seen = context;
    size_t length = strlen(seen->story);
    snprintf(seen->story + length, sizeof seen->story - length, "%d #%d %s, ",
             (int)(event->time_us / MS), (int)event->packet->number,
             event->kind == RTK_NETSIM_LOST ? rtk_netsim_loss_name(event->loss)
                                            : rtk_netsim_event_name(event->kind));
}

Test(network, the_tap_reports_each_event_and_its_reason) {
    observer seen = {0};
    REQUIRE_OK(observe(&seen, "delay 5ms duplicate 100% corrupt 100% limit 1", log_event, 1));
    send_text(seen.net, 0, 1, "a");
    REQUIRE_OK(rtk_netsim_advance(seen.net, 9 * MS));
    set_link(seen.net, 0, 1, "mtu 29 loss 100%");
    send_text(seen.net, 0, 1, "b");
    send_text(seen.net, 0, 1, "cc");
    set_link(seen.net, 0, 1, "");
    send_text(seen.net, 0, 1, "d");
    REQUIRE_OK(rtk_netsim_partition(seen.net, 0, 1, RTK_NETSIM_ONE_WAY));
    REQUIRE_OK(rtk_netsim_drop_nth(seen.net, 0, 1, 2, 1));
    send_text(seen.net, 0, 1, "e");
    send_text(seen.net, 0, 1, "f");
    cr_expect_str_eq(seen.story,
                     "0 #1 sent, 0 #1 corrupted, 0 #1 duplicated, 0 #1 queue-full, 5 #1 delivered, "
                     "9 #2 sent, 9 #2 chance, 9 #3 sent, 9 #3 too-big, 9 #4 sent, 9 #4 inbox-full, "
                     "9 #5 sent, 9 #5 partition, 9 #6 sent, 9 #6 chosen, ");
    const rtk_netsim_stats expected = {.sent = 6,
                                       .duplicated = 1,
                                       .delivered = 1,
                                       .lost = 6,
                                       .corrupted = 1,
                                       .sent_bytes = 7,
                                       .delivered_bytes = 1,
                                       .lost_by_chance = 1,
                                       .lost_queue_full = 1,
                                       .lost_too_big = 1,
                                       .lost_partition = 1,
                                       .lost_chosen = 1,
                                       .lost_inbox_full = 1};
    cr_expect_arr_eq(rtk_netsim_get_stats(seen.net, 0, 1), &expected, sizeof expected);
    cr_expect_arr_eq(rtk_netsim_get_total_stats(seen.net), &expected, sizeof expected);
    cr_expect_eq(rtk_netsim_get_stats(seen.net, 1, 0)->sent, 0);
    rtk_netsim_destroy(seen.net);
}

static void track_packets(void *context, const rtk_netsim_event *event) {
    observer *seen = context;
    REQUIRE(event->time_us >= seen->last_time_us);
    REQUIRE(event->kind != RTK_NETSIM_DELIVERED || event->packet->due_us == event->time_us);
    REQUIRE(event->kind != RTK_NETSIM_LOST || event->packet->due_us == RTK_NETSIM_NEVER);
    seen->last_time_us = event->time_us;
    seen->started += event->kind == RTK_NETSIM_SENT || event->kind == RTK_NETSIM_DUPLICATED;
    seen->ended += event->kind == RTK_NETSIM_DELIVERED || event->kind == RTK_NETSIM_LOST;
}

static bool is_odd(void *context, const rtk_netsim_packet *packet) {
    (void)context;
    return packet->number % 2 == 1;
}

enum {
    NODES = 4
};

static rtk_netsim_status act_at_random(rtk_netsim *net, uint64_t random) {
    uint32_t from = (uint32_t)random_below(&random, NODES);
    uint32_t to = (uint32_t)random_below(&random, NODES);
    rtk_netsim_ways ways = random_below(&random, 2) ? RTK_NETSIM_ONE_WAY : RTK_NETSIM_BOTH_WAYS;
    rtk_netsim_link link = link_from(rtk_netsim_preset_name(random_below(&random, 5)));
    uint8_t payload[1400];
    size_t size_bytes = random_below(&random, sizeof payload);
    memset(payload, (uint8_t)size_bytes, size_bytes);
    switch (random_below(&random, 40)) {
    case 0: return rtk_netsim_partition(net, from, to, ways);
    case 1: return rtk_netsim_hold(net, from, to, ways);
    case 2: return rtk_netsim_repair(net, from, to, RTK_NETSIM_BOTH_WAYS);
    case 3: return rtk_netsim_release(net, from, to, RTK_NETSIM_BOTH_WAYS);
    case 4: return rtk_netsim_set_link(net, from, to, &link);
    case 5: return rtk_netsim_drop_nth(net, from, to, 3, 2);
    case 6: return rtk_netsim_drop_in_flight(net, from, to, is_odd, NULL);
    case 7: return rtk_netsim_advance(net, rtk_netsim_now_us(net) + random_below(&random, 50000));
    default: return rtk_netsim_send(net, from, to, payload, size_bytes);
    }
}

// Retries a call that runs out of memory. Returns a digest of all that was received.
static uint64_t run_at_random(observer *seen, int steps) {
    if (observe(seen, "terrible duplicate 50%", track_packets, 0) == RTK_NETSIM_NO_MEMORY) {
        REQUIRE(seen->net == NULL);
        REQUIRE_OK(observe(seen, "terrible duplicate 50%", track_packets, 0));
    }
    uint64_t random = 1;
    uint64_t digest = 0;
    for (int step = 0; step < steps; step++) {
        uint64_t action = random_below(&random, UINT64_MAX);
        rtk_netsim_status status = act_at_random(seen->net, action);
        REQUIRE_OK(status == RTK_NETSIM_NO_MEMORY ? act_at_random(seen->net, action) : status);
        REQUIRE(rtk_netsim_next_delivery_us(seen->net) > rtk_netsim_now_us(seen->net));
        const rtk_netsim_packet *got = rtk_netsim_receive(seen->net, (uint32_t)step % NODES);
        if (got != NULL) {
            REQUIRE(got->to == (uint32_t)step % NODES);
            for (size_t i = 0; i < got->size_bytes && !got->corrupted; i++) {
                REQUIRE(got->data[i] == (uint8_t)got->size_bytes);
            }
            digest = (digest * 31 + got->number) * 31 + got->due_us;
        }
    }
    return digest;
}

Test(network, under_random_faults_time_runs_forward_and_every_packet_ends_once) {
    observer seen = {0};
    run_at_random(&seen, 10000);
    cr_expect_gt(rtk_netsim_get_total_stats(seen.net)->delivered, 1000);
    cr_expect_eq(rtk_netsim_get_total_stats(seen.net)->in_flight, seen.started - seen.ended);
    for (uint32_t pair = 0; pair < NODES * NODES; pair++) {
        REQUIRE_OK(rtk_netsim_release(seen.net, pair / NODES, pair % NODES, RTK_NETSIM_ONE_WAY));
    }
    REQUIRE_OK(rtk_netsim_advance(seen.net, RTK_NETSIM_MAX_TIME_US));
    cr_expect_eq(seen.started, seen.ended);
    rtk_netsim_destroy(seen.net);
    cr_expect_eq(seen.live_bytes, 0);
}

Test(network, running_out_of_memory_anywhere_changes_nothing_and_leaks_nothing) {
    observer plain = {0};
    uint64_t digest = run_at_random(&plain, 100);
    rtk_netsim_destroy(plain.net);
    cr_assert(digest != 0 && plain.allocations > 50);
    for (size_t failing = 1; failing <= plain.allocations; failing++) {
        observer seen = {.failing_allocation = failing};
        REQUIRE(run_at_random(&seen, 100) == digest);
        REQUIRE(seen.started == plain.started && seen.ended == plain.ended);
        rtk_netsim_destroy(seen.net);
        REQUIRE(seen.live_bytes == 0);
    }
}

Test(network, a_server_and_129_clients_allocate_nothing_once_traffic_is_steady) {
    observer seen = {0};
    REQUIRE_OK(observe(&seen, "delay 100ms", NULL, 0));
    size_t allocations_when_warm = 0;
    size_t received = 0;
    for (uint64_t frame = 0; frame < 510; frame++) {
        REQUIRE_OK(rtk_netsim_advance(seen.net, frame * 10 * MS));
        for (uint32_t client = 1; client < 130; client++) {
            received += rtk_netsim_receive(seen.net, 0) != NULL;
            received += rtk_netsim_receive(seen.net, client) != NULL;
            send_text(seen.net, client, 0, "input");
            send_text(seen.net, 0, client, "record");
        }
        allocations_when_warm = frame <= 20 ? seen.allocations : allocations_when_warm;
    }
    cr_expect_eq(received, 500 * 129 * 2);
    cr_expect_eq(seen.allocations, allocations_when_warm);
    rtk_netsim_destroy(seen.net);
}

static void meddle_with_packet(void *context, const rtk_netsim_packet *packet) {
    observer *seen = context;
    cr_expect_eq(rtk_netsim_send(seen->net, packet->to, packet->from, "", 0), RTK_NETSIM_BUSY);
    seen->ended++;
}

static void meddle(void *context, const rtk_netsim_event *event) {
    observer *seen = context;
    REQUIRE_OK(rtk_netsim_inspect(seen->net, 0, 1, meddle_with_packet, seen));
    cr_expect_eq(rtk_netsim_advance(seen->net, event->time_us), RTK_NETSIM_BUSY);
    cr_expect_eq(rtk_netsim_hold(seen->net, 0, 1, RTK_NETSIM_ONE_WAY), RTK_NETSIM_BUSY);
    cr_expect_null(rtk_netsim_receive(seen->net, 1));
}

static bool meddle_and_spare(void *context, const rtk_netsim_packet *packet) {
    meddle_with_packet(context, packet);
    return false;
}

Test(network, a_predicate_or_a_visitor_cannot_change_the_network_either) {
    observer seen = {0};
    REQUIRE_OK(observe(&seen, "delay 1ms", NULL, 0));
    REQUIRE_OK(rtk_netsim_drop_if(seen.net, 0, 1, meddle_and_spare, &seen));
    send_text(seen.net, 0, 1, "a");
    REQUIRE_OK(rtk_netsim_inspect(seen.net, 0, 1, meddle_with_packet, &seen));
    REQUIRE_OK(rtk_netsim_drop_in_flight(seen.net, 0, 1, meddle_and_spare, &seen));
    expect_inbox(seen.net, MS, 1, "a");
    cr_expect_eq(seen.ended, 3);
    rtk_netsim_destroy(seen.net);
}

Test(network, a_callback_can_look_but_not_change) {
    observer seen = {0};
    REQUIRE_OK(observe(&seen, "delay 1ms", meddle, 0));
    send_text(seen.net, 0, 1, "a");
    send_text(seen.net, 0, 1, "b");
    expect_inbox(seen.net, MS, 1, "ab");
    cr_expect_gt(seen.ended, 0);
    rtk_netsim_destroy(seen.net);
}

Test(network, arguments_out_of_range_are_refused) {
    static const uint8_t large[RTK_NETSIM_MAX_PAYLOAD_BYTES + 1];
    const uint32_t last = RTK_NETSIM_MAX_NODES - 1;
    rtk_netsim *net = network_with("", 1);
    rtk_netsim *other = net;
    rtk_netsim_link bad = {.struct_size = sizeof bad, .distribution = 4};
    const uint32_t config_size = sizeof(rtk_netsim_desc);
    REQUIRE_OK(rtk_netsim_advance(net, 5));
    const rtk_netsim_status refused[] = {
        rtk_netsim_advance(net, 4),
        rtk_netsim_advance(net, RTK_NETSIM_NEVER),
        rtk_netsim_send(net, last + 1, 0, "", 0),
        rtk_netsim_send(net, 0, last + 1, "", 0),
        rtk_netsim_send(net, 0, 1, NULL, 1),
        rtk_netsim_send(net, 0, 1, large, sizeof large),
        rtk_netsim_set_link(net, 0, 1, &bad),
        rtk_netsim_hold(net, 0, 1, (rtk_netsim_ways)0),
        rtk_netsim_drop_nth(net, 0, 1, 0, 1),
        rtk_netsim_set_link(net, 0, last + 1, rtk_netsim_get_link(net, 0, 1)),
        rtk_netsim_partition(net, last + 1, 0, RTK_NETSIM_BOTH_WAYS),
        rtk_netsim_drop_nth(net, 0, last + 1, 1, 1),
        rtk_netsim_drop_if(net, 0, last + 1, is_odd, NULL),
        rtk_netsim_drop_in_flight(net, 0, last + 1, NULL, NULL),
        rtk_netsim_inspect(net, 0, last + 1, meddle_with_packet, NULL),
        rtk_netsim_create(&(rtk_netsim_desc){0}, &other),
        rtk_netsim_create(&(rtk_netsim_desc){.struct_size = config_size, .link = &bad}, &other),
        rtk_netsim_create(
            &(rtk_netsim_desc){.struct_size = config_size, .allocate = counted_allocate}, &other),
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        cr_expect_eq(refused[i], RTK_NETSIM_INVALID, "call %zu", i);
    }
    cr_expect_null(other);
    rtk_netsim_destroy(other);
    cr_expect_null(rtk_netsim_get_link(net, last + 1, 0));
    cr_expect_null(rtk_netsim_receive(net, last + 1));
    cr_expect_null(rtk_netsim_get_stats(net, 0, last + 1));
    REQUIRE_OK(rtk_netsim_send(net, last, last, large, sizeof large - 1));
    cr_expect_eq(rtk_netsim_receive(net, last)->size_bytes, sizeof large - 1);
    rtk_netsim_destroy(net);
}

Test(network, by_default_links_are_perfect_and_an_inbox_holds_65536_packets) {
    rtk_netsim *net;
    REQUIRE_OK(rtk_netsim_create(&(rtk_netsim_desc){.struct_size = sizeof(rtk_netsim_desc)}, &net));
    rtk_netsim_link perfect = link_from("");
    cr_expect_arr_eq(rtk_netsim_get_link(net, 0, 1), &perfect, sizeof perfect);
    for (int i = 0; i <= 65536; i++) {
        REQUIRE_OK(rtk_netsim_send(net, 0, 1, NULL, 0));
    }
    cr_expect_eq(rtk_netsim_get_stats(net, 0, 1)->delivered, 65536);
    cr_expect_eq(rtk_netsim_get_stats(net, 0, 1)->lost_inbox_full, 1);
    cr_expect_eq(rtk_netsim_get_stats(net, 0, 2)->sent, 0);
    rtk_netsim_destroy(net);
}

Test(network, a_two_way_fault_that_runs_out_of_memory_applies_to_neither_way) {
    for (size_t failing = 1; failing <= 4; failing++) {
        observer seen = {0};
        REQUIRE_OK(observe(&seen, "", NULL, 0));
        seen.failing_allocation = seen.allocations + failing;
        cr_expect_eq(rtk_netsim_partition(seen.net, 0, 1, RTK_NETSIM_BOTH_WAYS),
                     RTK_NETSIM_NO_MEMORY);
        send_text(seen.net, 0, 1, "a");
        send_text(seen.net, 1, 0, "b");
        cr_expect_eq(rtk_netsim_get_total_stats(seen.net)->delivered, 2);
        rtk_netsim_destroy(seen.net);
    }
}

Test(network, a_packet_reuses_the_memory_of_one_up_to_the_same_power_of_two) {
    static const uint8_t payload[129];
    observer seen = {0};
    REQUIRE_OK(observe(&seen, "loss 100%", NULL, 0));
    REQUIRE_OK(rtk_netsim_send(seen.net, 0, 1, payload, 65));
    size_t allocations = seen.allocations;
    REQUIRE_OK(rtk_netsim_send(seen.net, 0, 1, payload, 128));
    cr_expect_eq(seen.allocations, allocations);
    REQUIRE_OK(rtk_netsim_send(seen.net, 0, 1, payload, 129));
    cr_expect_eq(seen.allocations, allocations + 1);
    rtk_netsim_destroy(seen.net);
}

Test(network, statuses_and_unknown_values_have_names) {
    cr_expect_str_eq(rtk_netsim_status_name(RTK_NETSIM_OK), "ok");
    cr_expect_str_eq(rtk_netsim_status_name(RTK_NETSIM_NO_MEMORY), "out of memory");
    cr_expect_str_eq(rtk_netsim_event_name(RTK_NETSIM_LOST), "lost");
    cr_expect_str_eq(rtk_netsim_loss_name(RTK_NETSIM_NOT_LOST), "none");
    cr_expect_str_eq(rtk_netsim_loss_name((rtk_netsim_loss)7), "unknown");
}
