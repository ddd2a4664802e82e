// Players continuing without their host.
#include "rig/network.h"
#include "world/bytes.h"

#include <stdlib.h>
#include <string.h>

TestSuite(migration, .fini = close_rig);

RTK_EMPTY_COMMAND(Count);

enum {
    TIMEOUT_US = 1000000,
    ELECTION_TICKS = 5 * TICK_RATE
};
static Node *players[3];

static void count(rtk_tick *tick) {
    rtk_write(tick, Score)->points++;
}

static void light(rtk_frame *frame) {
    rtk_write(frame, Glow)->level++;
}

static void forget(rtk_frame *frame) {
    (void)frame;
    say("forgotten");
}

static void spawn_lamp(rtk_tick *tick) {
    rtk_spawn(tick, MARK(1), HEALTH(1));
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    RTK_GAME(game, .input = RTK_TYPE(Controls), .host_migration = true);
    RTK_ON(game, rtk_started, spawn_lamp);
    RTK_ON(game, Count, count, RTK_WRITE(Score));
    RTK_LOCAL_ON(game, rtk_shown, light, RTK_WRITE(Glow));
    RTK_LOCAL_ON(game, rtk_forgotten, forget, RTK_READ(Glow));
}

static void start(void) {
    host = add_node(build_game(declare));
    rtk_machine_host(host->machine,
                     &(rtk_hosting_desc){sizeof(rtk_hosting_desc), .timeout_us = TIMEOUT_US});
    for (size_t i = 0; i < COUNT(players); i++) {
        players[i] = add_player(declare);
    }
}

static uint32_t hosts(void) {
    return info(players[0])->hosting + info(players[1])->hosting + info(players[2])->hosting;
}

static void expect_playing(Node *node, uint32_t epoch, uint64_t roster, int32_t score) {
    cr_expect_eq(info(node)->state, RTK_PLAYING);
    cr_expect_eq(info(node)->epoch, epoch);
    const rtk_world *world = world_on(node, RTK_WORLD_CONFIRMED);
    cr_expect_eq(rtk_world_players(world), roster);
    cr_expect_eq(get(world, NO_ENTITY, Score)->points, score);
    const Glow *glow = rtk_machine_local_fields(node->machine, marked(world, 1), RTK_TYPE(Glow));
    cr_expect_eq(glow->level, 8);
}

Test(migration, host_migration_runs_pending_commands_once_and_keeps_local_fields) {
    start();
    // Some are confirmed, some only settled, some in transit and some sent with no host at all.
    for (int i = 0; i < 20; i++) {
        host->frozen |= i == 15;
        players[0]->dropping = i >= 8 && i < 19;
        for (size_t p = 0; p < COUNT(players); p++) {
            rtk_machine_send(players[p]->machine, RTK_DEFAULT(Count));
        }
        run_ticks(1);
    }
    run_ticks(ELECTION_TICKS);
    cr_expect_eq(hosts(), 1);
    cr_expect(!info(players[0])->hosting, "it had confirmed the least");
    for (size_t p = 0; p < COUNT(players); p++) {
        expect_playing(players[p], 1, 0xe, 60);
    }
    expect_said("");
}

Test(migration, a_host_that_leaves_is_replaced_at_once_and_so_is_its_successor) {
    start();
    rtk_machine_leave(host->machine);
    run_ticks(TICK_RATE);
    cr_assert(info(players[0])->hosting);
    expect_playing(players[2], 1, 0xe, 0);
    players[0]->frozen = true;
    run_ticks(ELECTION_TICKS);
    expect_playing(players[1], 2, 0xc, 0);
    expect_playing(players[2], 2, 0xc, 0);
}

static uint64_t latest_secret;

static void draw_secret(rtk_tick *tick) {
    latest_secret = rtk_random_bits(rtk_secret_random(tick));
}

static void declare_with_seats(rtk_game *game) {
    declare(game);
    RTK_SYSTEM(game, draw_secret, RTK_ON_SERVER);
}

static void keep_bytes(void *kept, rtk_bytes bytes) {
    rt_put_bytes(kept, bytes.data, bytes.size);
}

static bool holds_number(const rtk_world *world, uint64_t number) {
    static uint8_t bytes[1 << 14];
    uint8_t wanted[8];
    rt_buffer saved = rt_fixed(bytes, sizeof bytes), coded = rt_fixed(wanted, sizeof wanted);
    rt_put_uint(&coded, number, sizeof wanted);
    rtk_world_save_all(world, keep_bytes, &saved);
    for (size_t at = 0; at + sizeof wanted <= saved.size; at++) {
        if (memcmp(bytes + at, wanted, sizeof wanted) == 0) {
            return true;
        }
    }
    return false;
}

Test(migration, host_migration_keeps_roles_and_control_but_not_the_secret_seed) {
    const uint64_t secret_seed = 0x1122334455667788;
    serve(declare_with_seats,
          (rtk_hosting_desc){.timeout_us = TIMEOUT_US, .secret_seed = secret_seed});
    Node *early = add_player(declare_with_seats);
    rtk_player player = info(early)->player;
    rtk_entity lamp = marked(world_on(host, RTK_WORLD_SERVER), 1);
    rtk_machine_set_roles(host->machine, player, 5);
    run_ticks(5);
    Node *late = add_player(declare_with_seats);
    rtk_machine_give_control(host->machine, player, lamp);
    run_ticks(20);
    cr_expect(holds_number(world_on(host, RTK_WORLD_SERVER), secret_seed));
    cr_expect(!holds_number(world_on(early, RTK_WORLD_CONFIRMED), secret_seed));
    cr_expect(!holds_number(world_on(late, RTK_WORLD_CONFIRMED), secret_seed));

    rtk_machine_leave(host->machine);
    run_ticks(ELECTION_TICKS);
    cr_assert_eq(info(early)->epoch, 1);
    const rtk_self *self = get(world_on(early, RTK_WORLD_CONFIRMED), NO_ENTITY, rtk_self);
    cr_expect_eq(self->roles, 5);
    cr_expect(rtk_same_entity(self->entity, lamp));
    rtk_random unseeded = {0};
    for (uint32_t i = 0; i < 2 * ELECTION_TICKS; i++) {
        cr_assert_neq(rtk_random_bits(&unseeded), latest_secret);
    }
}

Test(migration, a_minority_ends_its_match) {
    start();
    host->frozen = players[0]->frozen = players[1]->frozen = true;
    run_ticks(35 * TICK_RATE);
    cr_expect_eq(hosts(), 0);
    cr_expect_eq(info(players[2])->ending, RTK_ENDED_TIMEOUT);
}

Test(migration, half_of_the_players_are_no_majority) {
    start();
    rtk_machine_leave(players[2]->machine);
    settle();
    host->frozen = players[0]->frozen = true;
    run_ticks(35 * TICK_RATE);
    cr_expect_eq(hosts(), 0);
    cr_expect_eq(info(players[1])->ending, RTK_ENDED_TIMEOUT);
}

Test(migration, one_who_lost_only_its_own_link_elects_nobody_and_returns) {
    start();
    players[1]->dropping = true;
    run_ticks(ELECTION_TICKS);
    players[1]->dropping = false;
    run_ticks(ELECTION_TICKS + 2 * TICK_RATE);
    cr_expect_eq(hosts(), 0);
    expect_playing(players[1], 0, 0xf, 0);
}

Test(migration, one_who_had_confirmed_more_than_the_majority_ends_and_may_rejoin) {
    start();
    players[0]->dropping = players[1]->dropping = true;
    run_ticks(20);
    host->frozen = players[2]->frozen = true;
    players[0]->dropping = players[1]->dropping = false;
    run_ticks(ELECTION_TICKS);
    players[2]->frozen = false;
    run_ticks(ELECTION_TICKS);
    cr_expect_eq(hosts(), 1);
    cr_assert_eq(info(players[2])->ending, RTK_ENDED_LEFT_BEHIND);
    join(players[2],
         (rtk_join_desc){.server = info(players[2])->server, .token = info(players[2])->token});
    expect_playing(players[2], 1, 0xe, 0);
}

// ---- Forks. These tests take minutes of the match's time, so they run few ticks and steps.

enum {
    SLOW_TICK_RATE = 10,
    SECOND_US = 1000000,
    MOST_NODES = 8,
};
static Node *all[MOST_NODES];
static uint32_t node_count;

static void emit_hit(rtk_tick *tick) {
    rtk_announce(tick, RTK_VALUE(Hit, 1));
}

static void say_shown(rtk_frame *frame) {
    say("shown:%s", rtk_state_name(frame->state));
}

static void say_hidden(rtk_frame *frame) {
    say(frame->ending == RTK_ENDED_SUPERSEDED ? "hidden:superseded" : "hidden");
}

static void say_fate(rtk_frame *frame) {
    static const char *const fates[] = {"heard", "confirmed", "retracted", "unknown"};
    say("%s", fates[frame->fate]);
}

static void declare_slow(rtk_game *game) {
    declare_blank_game(game);
    RTK_GAME(game, .tick_rate = SLOW_TICK_RATE, .max_players = MOST_NODES, .host_migration = true);
    RTK_ON(game, rtk_started, spawn_lamp);
    RTK_ON(game, Count, count, RTK_WRITE(Score));
    RTK_ON(game, Count, emit_hit);
    RTK_LOCAL_ON(game, rtk_shown, light, RTK_WRITE(Glow));
    RTK_LOCAL_ON(game, rtk_forgotten, forget, RTK_READ(Glow));
    RTK_LOCAL_ON(game, rtk_shown, say_shown);
    RTK_LOCAL_ON(game, rtk_hidden, say_hidden);
    RTK_LOCAL_ON(game, Hit, say_fate, RTK_WITH_FATE);
}

static void run_for(uint64_t duration_us) {
    for (uint64_t end_us = now_us + duration_us; now_us < end_us;) {
        run_step();
    }
}

static void run_seconds(uint64_t seconds) {
    run_for(seconds * SECOND_US);
}

static Node *add_slow_node(void) {
    static const rtk_game *game;
    game = node_count ? game : build_game(declare_slow);
    all[node_count] = add_node(game);
    return all[node_count++];
}

static void ask_to_join(Node *node, const Node *server, bool spectator) {
    rtk_machine_join(node->machine, &(rtk_join_desc){sizeof(rtk_join_desc), server->address,
                                                     .spectator = spectator});
}

// Node 0 hosts.
static void start_slow(uint32_t guests, bool dedicated) {
    reset_network();
    node_count = 0;
    step_us = SECOND_US / SLOW_TICK_RATE;
    rtk_machine_host(add_slow_node()->machine,
                     &(rtk_hosting_desc){sizeof(rtk_hosting_desc), .dedicated = dedicated,
                                         .first_tick = UINT32_MAX - 80, .timeout_us = TIMEOUT_US});
    for (uint32_t i = 0; i < guests; i++) {
        ask_to_join(add_slow_node(), all[0], false);
    }
    run_seconds(2);
    take_said();
}

// Nodes reach each other if they have the same letter. "" repairs everything.
static void split(const char *groups) {
    size_t count = strlen(groups);
    for (size_t to = 0; to < node_count; to++) {
        all[to]->deaf_to = 0;
        for (size_t from = 0; to < count && from < count; from++) {
            all[to]->deaf_to |= (uint32_t)(groups[from] != groups[to]) << from;
        }
    }
}

// For each node: H if it hosts, its host's number if it plays, S if it has ended as superseded, a
// dot if it has ended otherwise, and else a question mark.
static const char *roles(void) {
    static char text[MOST_NODES + 1];
    for (uint32_t i = 0; i < node_count; i++) {
        const rtk_machine_info *each = info(all[i]);
        const char role[] = {each->ending == RTK_ENDED_SUPERSEDED ? 'S' : '.', '?', '?',
                             (char)(each->hosting ? 'H' : '0' + each->server.bytes[0] - 1), '?'};
        text[i] = role[each->state];
    }
    text[node_count] = '\0';
    return text;
}

static void expect_roles_after(uint64_t seconds, const char *expected) {
    run_seconds(seconds);
    cr_expect_str_eq(roles(), expected, "%s is not %s", roles(), expected);
}

static int32_t score_on(Node *node) {
    return get(world_on(node, RTK_WORLD_CONFIRMED), NO_ENTITY, Score)->points;
}

static void say_lost(Node *node, const rtk_note *note) {
    (void)node;
    if (note->kind == RTK_NOTE_COMMAND_LOST) {
        say("lost%d", (int)note->number);
    }
}

Test(migration, merge_rejoins_as_a_new_match_to_local_code_and_resends_no_command) {
    start_slow(2, false);
    Node *guest = all[2];
    uint64_t token = info(guest)->token;
    guest->framed = true;
    guest->watch = say_lost;
    split("abb");
    expect_roles_after(3, "HH1");
    rtk_machine_send(guest->machine, RTK_DEFAULT(Count));
    expect_roles_after(120, "HH1");
    expect_said("shown:playing heard confirmed");
    cr_expect_eq(score_on(guest), 1);

    // With a newcomer the old host has as many players, and its match is further on.
    ask_to_join(add_slow_node(), all[0], false);
    run_seconds(2);
    split("");
    for (int i = 0; i < 100 && !info(guest)->merges; i++) {
        take_said();
        rtk_machine_send(guest->machine, RTK_DEFAULT(Count));
        run_step();
    }
    const char *said = take_said();
    cr_expect(strstr(said, "lost") && strstr(said, "unknown hidden:superseded forgotten"), "%s",
              said);
    expect_roles_after(2, "H000");
    cr_expect(strstr(take_said(), "shown:loading"));
    cr_expect(info(guest)->token == token && info(guest)->player.number == 3 &&
              info(guest)->merges == 1 && !info(guest)->ending && !info(guest)->epoch);
    cr_expect(score_on(guest) == 0 && info(all[0])->merges == 0);
}

Test(migration, merge_rejoins_without_a_frame_in_between) {
    start_slow(1, false);
    run_frame(all[1]);
    split("ab");
    run_seconds(3);
    split("");
    take_said();
    expect_roles_after(4, "H0");
    expect_said("hidden forgotten");
    expect_frame_says(all[1], "shown:playing");
}

Test(migration, one_match_is_the_fork_with_most_players_and_then_the_one_that_ran_longest) {
    const struct {
        const char *groups, *forked, *merged;
        bool dedicated, stalls;
    } cases[] = {
        {"abb", "HH1", "1H1", false, false}, {"aabc", "H0..", "H0..", false, false},
        {"ab", "HH", "1H", false, true},     {"ab", "HH", "H0", true, false},
        {"ab", "HH", "SH", true, true},      {"abb", "HH1", "SH1", true, false},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        start_slow((uint32_t)strlen(cases[i].groups) - 1, cases[i].dedicated);
        split(cases[i].groups);
        all[0]->frozen = cases[i].stalls;
        expect_roles_after(40, cases[i].forked);
        all[0]->frozen = false;
        split("");
        expect_roles_after(4, cases[i].merged);
    }
    cr_expect_eq(info(all[0])->server.bytes[0], all[1]->address.bytes[0]);
}

Test(migration, one_match_is_left_of_three_and_has_the_spectators) {
    start_slow(5, false);
    ask_to_join(add_slow_node(), all[0], true);
    run_seconds(1);
    split("abbbbbb");
    expect_roles_after(5, "HH11111");
    split("abcccbb");
    expect_roles_after(8, "HHH2211");
    split("");
    expect_roles_after(6, "22H2222");
    cr_expect_eq(rtk_world_players(world_on(all[6], RTK_WORLD_CONFIRMED)), 0x3f);
}

// Node 1 forks the match, takes in newcomers, and leaves. The old host has never heard of them.
Test(migration, one_match_is_left_after_a_chain_of_hosts_that_the_other_side_never_knew) {
    for (uint32_t known = 0; known <= 1; known++) {
        start_slow(1 + known, false);
        split(known ? "abb" : "ab");
        run_seconds(4);
        ask_to_join(add_slow_node(), all[1], false);
        ask_to_join(add_slow_node(), all[1], false);
        split(known ? "abbbb" : "abbb");
        run_seconds(3);
        all[2]->dropping = known; // so that it isn't the newest
        run_for(3 * step_us);
        rtk_machine_leave(all[1]->machine);
        all[2]->dropping = false;
        expect_roles_after(3, known ? "H.3H3" : "H.H2");
        split("");
        // A fork with no player that the other knows can't prove itself, so it is the one to yield.
        expect_roles_after(15, known ? "3.3H3" : "H.00");
    }
}

Test(migration, merge_keeps_identities_and_the_bans_of_the_fork_that_goes_on) {
    start_slow(3, false);
    split("abbb");
    expect_roles_after(4, "HH11");
    cr_assert_eq(rtk_machine_ban(all[1]->machine, info(all[0])->identity, "gone"), RTK_OK);
    cr_assert_eq(rtk_machine_ban(all[0]->machine, info(all[2])->identity, ""), RTK_OK);
    split("");
    expect_roles_after(4, ".H11");
    cr_expect_eq(info(all[0])->ending, RTK_ENDED_BANNED);

    start_slow(2, false);
    rtk_identity old_host = info(all[0])->identity;
    split("abb");
    run_seconds(4);
    split("");
    expect_roles_after(4, "1H1");
    const rtk_player_info *back =
        rtk_world_find_player(world_on(all[2], RTK_WORLD_CONFIRMED), old_host);
    cr_expect(info(all[0])->identity == old_host && back->player.number == 1 && back->joins == 2);
}

Test(migration, one_match_leaves_alone_a_player_who_left_or_has_begun_another) {
    start_slow(2, false);
    split("abb");
    expect_roles_after(4, "HH1");
    rtk_machine_host(all[0]->machine, NULL);
    rtk_machine_leave(all[2]->machine);
    run_seconds(2);
    split("");
    uint64_t sent = info(all[0])->datagrams_sent, received = info(all[2])->datagrams_received;
    expect_roles_after(20, "HH.");
    cr_expect_gt(info(all[0])->datagrams_dropped, 15);
    cr_expect(info(all[0])->datagrams_sent == sent && info(all[2])->datagrams_received == received);
}

static void pause_on(Node *node) {
    cr_assert_eq(rtk_machine_pause(node->machine, NULL), RTK_OK);
    run_seconds(1);
}

Test(migration, host_migration_needs_no_vote_from_a_player_who_left_in_a_pause) {
    start_slow(2, false);
    pause_on(all[0]);
    rtk_machine_leave(all[2]->machine);
    run_seconds(2);
    rtk_machine_leave(all[0]->machine);
    expect_roles_after(3, ".H.");
    cr_expect_eq(rtk_world_players(world_on(all[1], RTK_WORLD_SERVER)), 0x2);
}

// Until the pause ends, the world has the leaver in the slot that the newcomer was given.
Test(migration, identity_of_a_leaver_is_not_given_to_a_newcomer_by_the_next_host) {
    start_slow(4, false);
    rtk_identity leaver = info(all[4])->identity;
    pause_on(all[0]);
    rtk_machine_leave(all[4]->machine);
    ask_to_join(add_slow_node(), all[0], false);
    run_seconds(2);
    cr_assert_eq(info(all[5])->player.number, 5);
    all[0]->frozen = true;
    expect_roles_after(10, "HH11.1");
    cr_expect_neq(info(all[5])->identity, leaver);
    cr_expect(!rtk_world_find_player(world_on(all[1], RTK_WORLD_SERVER), leaver)->present);
}

static rtk_join_decision refuse_all(const rtk_join_request_info *request, rtk_join_answer *answer) {
    (void)request, (void)answer;
    return RTK_JOIN_REFUSED;
}

// A host needs no payload to enter its own match, so it may have none that an approver would take.
Test(migration, merge_keeps_the_lost_hosts_slot_reserved_unless_it_left) {
    for (int leaves = 0; leaves <= 1; leaves++) {
        start_slow(2, false);
        rtk_machine_set_approver(all[1]->machine, refuse_all, NULL);
        if (leaves) {
            rtk_machine_leave(all[0]->machine);
        }
        split("abb");
        run_seconds(4);
        split("");
        if (leaves) {
            rtk_machine_join(all[0]->machine,
                             &(rtk_join_desc){sizeof(rtk_join_desc), all[1]->address,
                                              .token = info(all[0])->token});
        }
        expect_roles_after(4, leaves ? ".H1" : "1H1");
        cr_expect_eq(info(all[0])->ending, leaves ? RTK_ENDED_REFUSED : RTK_NOT_ENDED);
    }
}

Test(migration, merge_into_a_paused_fork_waits_for_the_pause_to_end) {
    start_slow(2, false);
    split("abb");
    expect_roles_after(4, "HH1");
    pause_on(all[0]);
    pause_on(all[1]);
    split("");
    expect_roles_after(40, "?H1");
    cr_expect(info(all[0])->pause.delays_join);
    rtk_machine_resume(all[1]->machine);
    expect_roles_after(1, "1H1");
}

Test(migration, merge_survives_any_failed_allocation) {
    for (size_t nth = 1, failures = 1; failures; nth++) {
        start_slow(1, false);
        all[1]->framed = true;
        split("ab");
        run_seconds(3);
        split("");
        heap.fail_at = heap.allocations + nth;
        may_run_out_of_memory = true;
        run_seconds(3);
        failures = heap.allocations >= heap.fail_at;
        heap.fail_at = 0;
        run_step();
        bool has_ended = info(all[0])->ending == RTK_ENDED_NO_MEMORY ||
                         info(all[1])->ending == RTK_ENDED_NO_MEMORY;
        cr_assert(failures ? has_ended : !strcmp(roles(), "H0"), "allocation %zu: %s", nth,
                  roles());
    }
}

// Any links may fail, in one direction or both, and machines may stall.
static void disturb(rtk_random *random) {
    uint32_t kind = rtk_random_below(random, 4);
    char groups[MOST_NODES + 1] = "";
    for (uint32_t i = 0; i < node_count; i++) {
        groups[i] = (char)('a' + (i ? rtk_random_below(random, 2 + kind % 2) + (kind == 2) : 0));
    }
    split(groups);
    for (uint32_t i = 0; i < node_count; i++) {
        uint32_t some = (uint32_t)rtk_random_bits(random);
        all[i]->deaf_to &= kind == 3 ? some : UINT32_MAX;
        all[i]->frozen = rtk_random_below(random, 12) == 0;
        rtk_machine_send(all[i]->machine, RTK_DEFAULT(Count));
    }
    run_for(step_us * (5 + rtk_random_below(random, 70)));
}

static bool is_one_match(void) {
    const char *text = roles(), *hosting = strchr(text, 'H');
    const char allowed[] = {'S', '.', (char)('0' + (hosting ? hosting - text : 0)), '\0'};
    return hosting && strspn(text, allowed) == (size_t)(hosting - text) &&
           strspn(hosting + 1, allowed) == strlen(hosting + 1);
}

Test(migration, one_match_is_left_after_any_partitions) {
    const char *wanted = getenv("RETICK_PARTITION_SEEDS");
    uint64_t seeds = wanted ? strtoull(wanted, NULL, 10) : 100, merges = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        rtk_random random = rtk_random_seeded(seed);
        bool dedicated = rtk_random_below(&random, 3) == 0;
        start_slow(1 + (uint32_t)(seed % 5) + dedicated, dedicated);
        loss_percent = 10 * rtk_random_below(&random, 3);
        for (uint32_t left = 1 + rtk_random_below(&random, 4); left > 0; left--) {
            disturb(&random);
        }
        split("");
        for (uint32_t i = 0; i < node_count; i++) {
            all[i]->frozen = false;
        }
        uint32_t calm_s = 0;
        for (int second = 0; second < 25 && calm_s < 3; second++) {
            run_seconds(1);
            calm_s = is_one_match() ? calm_s + 1 : 0;
        }
        cr_assert(calm_s == 3, "seed %u ends as %s", (unsigned)seed, roles());
        for (uint32_t i = 0; i < node_count; i++) {
            rtk_ending ending = info(all[i])->ending;
            cr_assert(!ending || ending == RTK_ENDED_LEFT_BEHIND ||
                          ending ==
                              (i == 0 && dedicated ? RTK_ENDED_SUPERSEDED : RTK_ENDED_TIMEOUT),
                      "seed %u ends as %s: %s", (unsigned)seed, roles(), rtk_ending_text(ending));
            merges += info(all[i])->merges;
        }
    }
    cr_expect_gt(merges, seeds / 2);
}

static void with_secrets(rtk_game *game) {
    declare(game);
    rtk_set_audience(game, RTK_TYPE(Blue), RTK_AUDIENCE_OWNER);
}

Test(migration, host_migration_is_refused_for_a_game_with_restricted_state) {
    expect_refused(with_secrets, "Blue", "host-migration", ".host_migration");
}
