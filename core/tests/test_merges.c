// What a host asks of the players that it has lost, and which answers make it yield.
#include "rig/scripted_client.h"

TestSuite(merges, .fini = close_rig);

enum {
    TIMEOUT_US = 1000000,
    STEP_US = 100000,
    RIVAL_ID = 9,
};

static Peer *const rival = &peers[3];
static Peer *const stranger = &peers[4];
static rt_membership list;

static void take_lists(Peer *peer) {
    for (rt_message message; take_message(peer, &message);) {
        if (message.kind == RT_MEMBERSHIP) {
            cr_assert(rt_read_membership(message.body, 3, &list));
        }
    }
}

// Bob stays connected.
static void elapse_steps(uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        flush(bob);
        elapse(STEP_US);
    }
}

static void await_probe(Peer *peer) {
    take_handshakes(peer);
    for (int i = 0; i < 50 && !*peer->handshakes; i++) {
        elapse_steps(1);
    }
    cr_assert_str_eq(take_handshakes(peer), "probe");
}

// A dedicated server with Bob, and so a weight of 2. Ann has timed out, and Cat has left.
static void lose_ann(void) {
    host_dedicated(small_game((rtk_game_desc){.host_migration = true}),
                   (rtk_hosting_desc){.timeout_us = TIMEOUT_US});
    enter(ann, 1);
    enter(bob, 2);
    enter(cat, 3);
    send_close(cat, RTK_ENDED_LEFT);
    elapse_steps(12);
    take_lists(bob);
    probe_key = list.key;
    await_probe(ann);
}

static rt_host_standing with_weight(uint8_t weight) {
    return (rt_host_standing){RIVAL_ID, .tick = server_tick(), .weight = weight};
}

static rt_host_standing own_standing(void) {
    cr_assert(send_probe(stranger, probe_key, (rt_probe){RT_PROBE, .epoch_id = list.epoch_id}));
    cr_assert_str_eq(take_handshakes(stranger), "standing");
    return stranger->probe.standing;
}

static bool has_yielded(void) {
    elapse(0);
    return !machine_info()->hosting;
}

static uint32_t count_probes(Peer *peer, uint32_t steps) {
    take_handshakes(peer);
    elapse_steps(steps);
    return (uint32_t)(strlen(take_handshakes(peer)) + 1) / (uint32_t)sizeof "probe";
}

Test(merges, one_match_probes_a_lost_player_for_good_but_more_slowly_and_nobody_else) {
    lose_ann();
    cr_expect(list.contact_count == 1 && rt_same_address(&list.contacts[0].address, &ann->address));
    cr_expect_eq(count_probes(ann, 400), 40);
    count_probes(ann, 400);
    cr_expect_eq(count_probes(ann, 400), 10);
    send_probe(stranger, probe_key, (rt_probe){RT_PROBE, .epoch_id = RIVAL_ID});
    cr_expect_geq(count_probes(ann, 100), 10, "another fork is near");
    expect_text(take_handshakes(bob), "");
    expect_text(take_handshakes(cat), "");
    expect_text(take_handshakes(stranger), "standing");

    enter(ann, 1);
    take_lists(bob);
    cr_expect_eq(list.contact_count, 0);
}

Test(merges, one_match_yields_only_to_a_host_that_still_stands_after_this_one_has_conceded) {
    lose_ann();
    cr_expect(refer(ann, rival, RIVAL_ID));
    cr_expect(answer_as_host(rival, with_weight(3)));
    cr_expect(own_standing().conceding);
    cr_expect(!repeat_latest(rival) && !has_yielded(), "that answer came before it conceded");

    rt_host_standing conceding = with_weight(3);
    conceding.conceding = true;
    cr_expect(answer_as_host(rival, conceding) && !has_yielded());
    cr_expect(answer_as_host(rival, with_weight(1)) && !own_standing().conceding);
    answer_as_host(rival, with_weight(3));
    elapse_steps(29);
    cr_expect(own_standing().conceding);
    elapse_steps(1);
    cr_expect(!own_standing().conceding, "the rival has gone silent");

    answer_as_host(rival, with_weight(3));
    elapse(0);
    answer_as_host(rival, with_weight(3));
    cr_expect(has_yielded() && machine_info()->ending == RTK_ENDED_SUPERSEDED &&
              machine_info()->merges == 1);
    elapse(STEP_US);
    expect_text(take_handshakes(bob), "redirect redirect");
    cr_expect(rt_same_address(&bob->probe.host, &rival->address));
}

Test(merges, one_match_orders_forks_by_weight_then_tick_then_id) {
    const struct {
        uint8_t weight;
        int32_t ticks_ahead;
        uint64_t id;
        bool wins;
    } cases[] = {{3, -9, 1, true}, {1, 9, UINT64_MAX, false},  {2, 1, 1, true},
                 {2, 0, 1, false}, {2, -1, UINT64_MAX, false}, {2, 0, UINT64_MAX, true}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        lose_ann();
        rt_host_standing own = own_standing();
        cr_expect_eq(own.weight, 2);
        answer_as_host(ann, (rt_host_standing){cases[i].id, .weight = cases[i].weight,
                                               .tick = own.tick + (uint32_t)cases[i].ticks_ahead});
        elapse_steps(5);
        cr_expect_eq(own_standing().conceding, cases[i].wins, "case %zu", i);
        cr_expect_eq(own_standing().tick, own.tick, "both hosts must compare the same numbers");
    }
}

Test(merges, one_match_counts_no_player_whose_datagrams_waited_out_a_stall) {
    lose_ann();
    elapse_steps(9);
    time_us += 5000000;
    flush(bob);
    cr_expect_eq(own_standing().weight, 1);
    elapse(0);
    expect_text(take_handshakes(bob), "probe");
}

Test(merges, one_match_yields_to_a_lesser_host_that_shows_no_sign_of_yielding) {
    for (int concedes = 0; concedes <= 1; concedes++) {
        lose_ann();
        uint32_t steps = 0;
        for (; steps < 200 && !has_yielded(); steps++) {
            rt_host_standing lesser = with_weight(1);
            lesser.conceding = concedes && steps % 50 == 0;
            answer_as_host(ann, lesser);
            elapse_steps(1);
            take_handshakes(ann);
        }
        cr_expect_eq(steps, concedes ? 200 : 102);
    }
}

Test(merges, merge_trust_is_only_for_a_fresh_answer_from_the_address_that_was_asked) {
    lose_ann();
    stranger->probe = cat->probe = ann->probe;
    cr_expect(!answer_as_host(stranger, with_weight(9)) && !answer_as_host(cat, with_weight(9)) &&
              !refer(cat, rival, RIVAL_ID));
    rt_probe answer = ann->probe;
    answer.kind = RT_STANDING;
    answer.standing = with_weight(9);
    cr_expect(!send_probe(ann, probe_key + 1, answer) && !send_probe(ann, 0, answer));
    answer.asked_us++;
    time_us++;
    cr_expect(!send_probe(ann, probe_key, answer));
    cr_expect(!answer_as_host(ann, with_weight(RTK_MAX_PLAYERS + 2)));
    cr_expect(!refer(ann, &(Peer){.address = rt_own_address()}, RIVAL_ID));

    cr_assert(answer_as_host(ann, with_weight(1)));
    for (size_t i = 0; i < ann->sent_size; i++) {
        ann->sent[i] ^= 1;
        cr_expect(!repeat_latest(ann), "byte %zu", i);
        ann->sent[i] ^= 1;
    }
    elapse_steps(49);
    cr_expect(repeat_latest(ann));
    elapse_steps(1);
    cr_expect(!repeat_latest(ann) && !own_standing().conceding);
}

Test(merges, merge_trust_ends_when_a_player_leaves) {
    lose_ann();
    rt_probe asked = ann->probe;
    enter(ann, 1);
    send_close(ann, RTK_ENDED_LEFT);
    ann->probe = asked;
    cr_expect(!answer_as_host(ann, with_weight(9)));
    cr_expect_eq(count_probes(ann, 50), 0);
}

Test(merges, merge_trust_ends_with_a_kick_even_if_another_player_refers_to_that_host) {
    lose_ann();
    rtk_identity identity = list.contacts[0].identity;
    answer_as_host(ann, with_weight(9));
    elapse(0);
    cr_assert_eq(rtk_machine_kick(machine, identity, ""), RTK_OK);
    cr_expect(!answer_as_host(ann, with_weight(9)) && !own_standing().conceding);
    cr_expect_eq(count_probes(ann, 50), 0);
    take_lists(bob);
    cr_expect(list.contact_count == 1 && list.contacts[0].is_barred, "a successor must know");

    // Bob has yet to time out when he is kicked.
    enter(cat, 3);
    elapse_steps(12);
    await_probe(cat);
    cr_assert_eq(rtk_machine_ban(machine, rtk_machine_client(machine, 0)->identity, ""), RTK_OK);
    await_probe(cat);
    take_handshakes(bob);
    cr_expect(refer(cat, ann, RIVAL_ID) && refer(cat, bob, RIVAL_ID));
    cr_expect(!*ann->handshakes && !*bob->handshakes);
}

Test(merges, merge_trust_answers_no_stranger_and_sends_no_more_than_it_receives) {
    lose_ann();
    cr_expect(!send_probe(stranger, probe_key + 1, (rt_probe){.kind = RT_PROBE}));
    uint64_t sent = machine_info()->bytes_sent;
    own_standing();
    cr_expect_eq(machine_info()->bytes_sent - sent, stranger->sent_size);

    refer(ann, rival, RIVAL_ID);
    expect_text(take_handshakes(rival), "probe");
    cr_expect(refer(rival, stranger, RIVAL_ID));
    refer(ann, stranger, list.epoch_id);
    cr_expect_eq(count_probes(rival, 50), 0, "a referral is followed once");
    expect_text(take_handshakes(stranger), "");
}
