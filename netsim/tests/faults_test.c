// Tests partitions, holds and chosen drops.
#include "support.h"

static void send_letters(rtk_netsim *net, const char *letters) {
    for (; *letters != '\0'; letters++) {
        REQUIRE_OK(rtk_netsim_send(net, 0, 1, letters, 1));
    }
}

static bool starts_with(void *letter, const rtk_netsim_packet *packet) {
    return packet->data[0] == *(uint8_t *)letter;
}

Test(faults, a_one_way_partition_loses_what_is_in_flight_and_spares_the_way_back) {
    rtk_netsim *net = network_with("delay 10ms", 1);
    send_text(net, 0, 1, "a");
    send_text(net, 1, 0, "b");
    REQUIRE_OK(rtk_netsim_partition(net, 0, 1, RTK_NETSIM_ONE_WAY));
    send_text(net, 0, 1, "c");
    send_text(net, 1, 0, "d");
    REQUIRE_OK(rtk_netsim_repair(net, 0, 1, RTK_NETSIM_ONE_WAY));
    send_text(net, 0, 1, "e");
    expect_inbox(net, SECOND, 1, "e");
    expect_inbox(net, SECOND, 0, "bd");
    cr_expect_eq(rtk_netsim_get_stats(net, 0, 1)->lost_partition, 2);
    rtk_netsim_destroy(net);
}

Test(faults, a_two_way_partition_can_be_repaired_one_way) {
    rtk_netsim *net = network_with("", 1);
    REQUIRE_OK(rtk_netsim_partition(net, 0, 1, RTK_NETSIM_BOTH_WAYS));
    send_text(net, 1, 0, "a");
    send_text(net, 2, 0, "b");
    REQUIRE_OK(rtk_netsim_repair(net, 1, 0, RTK_NETSIM_ONE_WAY));
    send_text(net, 1, 0, "c");
    send_text(net, 0, 1, "d");
    expect_inbox(net, 0, 0, "bc");
    expect_inbox(net, 0, 1, "");
    rtk_netsim_destroy(net);
}

Test(faults, nothing_queues_behind_packets_that_a_partition_took) {
    rtk_netsim *net = network_with("rate 232bit", 1); // a second for each letter
    send_letters(net, "abc");
    REQUIRE_OK(rtk_netsim_partition(net, 0, 1, RTK_NETSIM_ONE_WAY));
    REQUIRE_OK(rtk_netsim_repair(net, 0, 1, RTK_NETSIM_ONE_WAY));
    send_letters(net, "d");
    expect_inbox(net, SECOND, 1, "d");
    rtk_netsim_destroy(net);
}

Test(faults, a_release_delivers_overdue_packets_in_order_and_the_rest_on_time) {
    rtk_netsim *net = network_with("delay 50ms 40ms", 1);
    send_letters(net, "abcd");
    REQUIRE_OK(rtk_netsim_hold(net, 1, 0, RTK_NETSIM_BOTH_WAYS));
    REQUIRE_OK(rtk_netsim_hold(net, 0, 1, RTK_NETSIM_ONE_WAY));
    send_letters(net, "efgh");
    cr_expect_eq(rtk_netsim_next_delivery_us(net), RTK_NETSIM_NEVER);
    expect_inbox(net, SECOND, 1, "");
    set_link(net, 0, 1, "delay 50ms");
    send_letters(net, "i");
    REQUIRE_OK(rtk_netsim_release(net, 0, 1, RTK_NETSIM_BOTH_WAYS));
    cr_expect_eq(rtk_netsim_receive(net, 1)->due_us, SECOND);
    expect_inbox(net, SECOND + 49 * MS, 1, "bcdefgh");
    expect_inbox(net, SECOND + 50 * MS, 1, "i");
    rtk_netsim_destroy(net);
}

Test(faults, chosen_drops_count_from_now_and_add_up) {
    rtk_netsim *net = network_with("", 1);
    send_letters(net, "ab");
    REQUIRE_OK(rtk_netsim_drop_nth(net, 0, 1, 1, 1));
    REQUIRE_OK(rtk_netsim_drop_nth(net, 0, 1, 8, 1));
    REQUIRE_OK(rtk_netsim_drop_nth(net, 0, 1, 4, 3));
    REQUIRE_OK(rtk_netsim_drop_nth(net, 0, 1, 5, 1));
    REQUIRE_OK(rtk_netsim_drop_nth(net, 0, 1, 2, 0));
    send_letters(net, "cdefghijk");
    expect_inbox(net, 0, 1, "abdeik");
    cr_expect_eq(rtk_netsim_get_stats(net, 0, 1)->lost_chosen, 5);
    rtk_netsim_destroy(net);
}

Test(faults, pending_drops_have_a_limit) {
    rtk_netsim *net = network_with("", 1);
    for (uint32_t i = 0; i < RTK_NETSIM_MAX_PENDING_DROPS; i++) {
        REQUIRE_OK(rtk_netsim_drop_nth(net, 0, 1, 2 * i + 1, 1));
    }
    cr_expect_eq(rtk_netsim_drop_nth(net, 0, 1, 2, 1), RTK_NETSIM_INVALID);
    send_letters(net, "abcd");
    expect_inbox(net, 0, 1, "bd");
    rtk_netsim_destroy(net);
}

Test(faults, a_predicate_drops_packets_and_their_copies_until_it_is_removed) {
    rtk_netsim *net = network_with("duplicate 100%", 1);
    uint8_t letter = 'b';
    REQUIRE_OK(rtk_netsim_drop_if(net, 0, 1, starts_with, &letter));
    send_letters(net, "abcb");
    REQUIRE_OK(rtk_netsim_drop_if(net, 0, 1, NULL, NULL));
    send_letters(net, "b");
    expect_inbox(net, 0, 1, "aaccbb");
    rtk_netsim_destroy(net);
}

static void note_letter(void *context, const rtk_netsim_packet *packet) {
    char **end = context;
    *(*end)++ = (char)packet->data[0];
}

Test(faults, packets_in_flight_can_be_inspected_and_dropped) {
    rtk_netsim *net = network_with("delay 10ms", 1);
    uint8_t letter = 'b';
    send_letters(net, "abcbd");
    send_text(net, 1, 0, "z");
    REQUIRE_OK(rtk_netsim_drop_in_flight(net, 0, 1, starts_with, &letter));
    char seen[8] = "";
    char *end = seen;
    REQUIRE_OK(rtk_netsim_inspect(net, 0, 1, note_letter, &end));
    cr_expect_str_eq(seen, "acd");
    expect_inbox(net, SECOND, 1, "acd");
    rtk_netsim_destroy(net);
}

Test(faults, a_packet_queues_behind_the_last_one_that_a_drop_spared) {
    rtk_netsim *net = network_with("rate 232bit", 1);
    send_letters(net, "ab");
    set_link(net, 0, 1, "delay 1ms");
    send_letters(net, "c");
    set_link(net, 0, 1, "rate 232bit");
    send_letters(net, "x");
    cr_expect_eq(rtk_netsim_get_stats(net, 0, 1)->in_flight, 4);
    REQUIRE_OK(rtk_netsim_drop_in_flight(net, 0, 1, starts_with, &(uint8_t){'x'}));
    send_letters(net, "d");
    expect_inbox(net, 3 * SECOND - 1, 1, "cab");
    expect_inbox(net, 3 * SECOND, 1, "d");
    send_letters(net, "ef");
    REQUIRE_OK(rtk_netsim_drop_in_flight(net, 0, 1, NULL, NULL));
    cr_expect_eq(rtk_netsim_get_stats(net, 0, 1)->lost_chosen, 3);
    rtk_netsim_destroy(net);
}

static void add_due_time(void *sum, const rtk_netsim_packet *packet) {
    *(uint64_t *)sum += packet->due_us == RTK_NETSIM_NEVER ? 1 : packet->due_us;
}

Test(faults, a_held_packet_has_no_arrival_time_until_it_is_released) {
    rtk_netsim *net = network_with("delay 10ms", 1);
    uint64_t held = 0, released = 0;
    send_letters(net, "a");
    REQUIRE_OK(rtk_netsim_hold(net, 0, 1, RTK_NETSIM_ONE_WAY));
    send_letters(net, "b");
    REQUIRE_OK(rtk_netsim_inspect(net, 0, 1, add_due_time, &held));
    REQUIRE_OK(rtk_netsim_release(net, 0, 1, RTK_NETSIM_ONE_WAY));
    REQUIRE_OK(rtk_netsim_release(net, 0, 1, RTK_NETSIM_ONE_WAY));
    REQUIRE_OK(rtk_netsim_inspect(net, 0, 1, add_due_time, &released));
    cr_expect(held == 2 && released == 20 * MS);
    expect_inbox(net, SECOND, 1, "ab");
    rtk_netsim_destroy(net);
}

Test(faults, a_burst_of_loss_outlasts_a_change_of_link_but_not_of_model) {
    rtk_netsim *net = network_with("loss gemodel 100% 0%", 1);
    send_letters(net, "ab");
    set_link(net, 0, 1, "loss gemodel 0% 0%");
    send_letters(net, "c");
    set_link(net, 0, 1, "loss state 0% 0%");
    send_letters(net, "d");
    expect_inbox(net, 0, 1, "ad");
    rtk_netsim_destroy(net);
}
