// Whole matches through the engine, on a simulated network.
#include "stations.h"

#include <retick/inspect.h>
#include <retick/retick.h>

enum {
    SERVER_KEY = 1,
    ISSUER_KEY,
    OTHER_KEY,
    FIRST_HOLDER,
    TIMEOUT_US = 3 * SECOND_US,
    PLAYERS = 3
};

typedef struct {
    int8_t move;
} Pad;
RTK_INPUT(Pad, RTK_FIELD(move));

typedef struct {
    uint32_t total;
} Tally;
RTK_SINGLETON(Tally, RTK_FIELD(total));

static void count(rtk_tick *tick) {
    rtk_write(tick, Tally)->total++;
}

static bool migrates;
static rtk_game *game;
static Station *server, *players[PLAYERS];

static void declare(rtk_game *declared) {
    RTK_GAME(declared, .name = "tally", .input = RTK_TYPE(Pad), .tick_rate = 25, .max_players = 6,
             .host_migration = migrates);
    RTK_SYSTEM(declared, count, RTK_WRITE(Tally));
}

static void close_match(void) {
    close_network();
    rtk_game_destroy(game);
    game = NULL;
}

TestSuite(matches, .fini = close_match);

static const rtk_machine_info *info(Station *station) {
    return rtk_machine_get_info(station->machine);
}

static void send_datagram(void *station, const rtk_address *to, rtk_bytes datagram) {
    rt_engine_send(((Station *)station)->engine, to, datagram);
}

static void add_machine(Station *station) {
    if (!game) {
        cr_assert_eq(
            rtk_game_build(&(rtk_build_desc){sizeof(rtk_build_desc), .declare = declare}, &game),
            RTK_OK);
    }
    rtk_machine_desc desc = {sizeof desc,        game,
                             .now_us = now_us,   .entropy = station->random,
                             .context = station, .send = send_datagram};
    cr_assert_eq(rtk_machine_create(&desc, &station->machine), RTK_OK);
}

static void host(rtk_udp_security security) {
    server = add_station(address_at("192.0.2.1:7777"), security);
    add_machine(server);
    rtk_hosting_desc desc = {sizeof desc, .dedicated = true, .timeout_us = TIMEOUT_US};
    cr_assert_eq(rtk_machine_host(server->machine, &desc), RTK_OK);
}

static Station *join_at(const Station *at, Station *station, uint64_t token) {
    add_machine(station);
    rtk_join_desc desc = {sizeof desc, at->address, .token = token};
    cr_assert_eq(rtk_machine_join(station->machine, &desc), RTK_OK);
    return station;
}

static Station *join(const Station *at, rtk_udp_security security) {
    static unsigned port = 5000;
    return join_at(at, add_station(address_at("198.51.100.1:%u", port++), security), 0);
}

// Runs until it plays or its match has ended, and returns the ending.
static rtk_ending outcome_of(Station *station) {
    while (info(station)->state != RTK_PLAYING && info(station)->state != RTK_IDLE) {
        run_us(STEP_US);
    }
    return info(station)->ending;
}

static uint64_t roster(Station *station) {
    return rtk_world_players(rtk_machine_world(station->machine, RTK_WORLD_CONFIRMED));
}

// ---- Refusals

static void expect_outcome(rtk_udp_security of_server, rtk_udp_security of_client,
                           rtk_ending ending) {
    host(of_server);
    Station *client = join(server, of_client);
    rtk_ending found = outcome_of(client);
    cr_expect_eq(found, ending, "%s, and not: %s", rtk_ending_text(found), rtk_ending_text(ending));
    cr_expect_lt(now_us, SECOND_US / 2);
    cr_expect_eq(info(server)->datagrams_received > 0, ending == RTK_NOT_ENDED);
    close_match();
}

Test(matches, udp_pinned_key_a_client_joins_only_the_server_that_has_it) {
    rtk_udp_security pinned = SECURITY(.server_key = pin_of(SERVER_KEY));
    expect_outcome(SECURITY(.key = key_of(SERVER_KEY)), pinned, RTK_NOT_ENDED);
    expect_outcome(SECURITY(.key = key_of(OTHER_KEY)), pinned, RTK_ENDED_WRONG_KEY);
}

Test(matches, udp_password_both_sides_need_the_same_one) {
    rtk_udp_security right = SECURITY(.password = "right");
    expect_outcome(right, right, RTK_NOT_ENDED);
    expect_outcome(SECURITY(.password = ""), OPEN, RTK_NOT_ENDED);
    expect_outcome(right, SECURITY(.password = "wrong"), RTK_ENDED_WRONG_PASSWORD);
    expect_outcome(right, OPEN, RTK_ENDED_WRONG_PASSWORD);
    expect_outcome(OPEN, right, RTK_ENDED_WRONG_PASSWORD);
}

#define TICKET_HOST SECURITY(.key = key_of(SERVER_KEY), .ticket_issuer = issuer_of(ISSUER_KEY))

Test(matches, udp_ticket_has_to_be_from_the_issuer_for_this_server_and_in_time) {
    expect_outcome(TICKET_HOST, SECURITY(.ticket = ticket_for(ISSUER_KEY, SERVER_KEY, 9)),
                   RTK_NOT_ENDED);
    expect_outcome(TICKET_HOST, OPEN, RTK_ENDED_BAD_TICKET);
    expect_outcome(TICKET_HOST, SECURITY(.ticket = ticket_for(OTHER_KEY, SERVER_KEY, 9)),
                   RTK_ENDED_BAD_TICKET);
    rtk_udp_security for_another = SECURITY(.ticket = ticket_for(ISSUER_KEY, OTHER_KEY, 9));
    expect_outcome(TICKET_HOST, for_another, RTK_ENDED_WRONG_KEY);
    for_another.server_key = pin_of(SERVER_KEY);
    expect_outcome(TICKET_HOST, for_another, RTK_ENDED_BAD_TICKET);

    host(TICKET_HOST);
    run_us(10 * SECOND_US);
    cr_expect_eq(
        outcome_of(join(server, SECURITY(.ticket = ticket_for(ISSUER_KEY, SERVER_KEY, 9)))),
        RTK_ENDED_TICKET_EXPIRED);
}

Test(matches, udp_limits_an_evicted_peer_gives_up_its_player_slot) {
    host(SECURITY(.max_per_address = 1));
    Station *first = join(server, OPEN);
    cr_assert_eq(outcome_of(first), RTK_NOT_ENDED);
    cr_expect_eq(outcome_of(join(server, OPEN)), RTK_ENDED_ADDRESS_LIMIT);
    // It closes its socket, and never tells the host that it has left the match.
    rt_engine_destroy(first->engine);
    first->engine = NULL;
    rtk_machine *abandoned = first->machine;
    first->machine = NULL;
    restart(first, OPEN);
    first->is_down = true;
    rtk_machine_destroy(abandoned);
    cr_expect_eq(outcome_of(join(server, OPEN)), RTK_NOT_ENDED);
    cr_expect_eq(roster(server), 2);
}

static void send_in_the_clear(void *station, const rtk_address *to, rtk_bytes datagram) {
    (void)to;
    inject(server, ((Station *)station)->address, datagram.data, datagram.size);
}

Test(matches, handshake_machines_with_and_without_the_transport_say_that_they_differ) {
    host(OPEN);
    Station *plain = add_station(address_at("198.51.100.1:1"), OPEN);
    rtk_machine_desc desc = {sizeof desc,      game,
                             .entropy = 5,     .send = send_in_the_clear,
                             .context = plain, .default_server = server->address};
    cr_assert_eq(rtk_machine_create(&desc, &plain->machine), RTK_OK);
    rtk_machine_join(plain->machine, NULL);
    run_us(STEP_US);
    Packet refusal = last_of((rt_packet_kind)RT_REFUSAL);
    rtk_machine_receive(plain->machine, now_us, &refusal.from,
                        (rtk_bytes){refusal.bytes, refusal.size});
    cr_expect_eq(outcome_of(plain), RTK_ENDED_OTHER_PROTOCOL);

    // A machine refuses every hello that has another number than its own.
    Station *client = join(server, OPEN);
    server->is_down = true;
    run_us(STEP_US);
    Packet hello = last_of((rt_packet_kind)RT_HELLO);
    rt_handshake fields;
    cr_assert(rt_read_handshake((rtk_bytes){hello.bytes, hello.size}, &fields));
    cr_expect_neq(fields.protocol, RT_PROTOCOL);
    server->is_down = false;
    rt_send_plain(server->engine, &(rt_route){.remote = client->address}, RT_REFUSAL,
                  &(rt_handshake){.nonce = fields.nonce, .ending = RTK_ENDED_OTHER_PROTOCOL});
    server->is_down = true;
    cr_expect_eq(outcome_of(client), RTK_ENDED_OTHER_PROTOCOL);
}

// ---- Peers that change

Test(matches, udp_recovery_a_client_whose_port_changes_plays_on_without_reconnecting) {
    host(TICKET_HOST);
    Station *client = join(server, SECURITY(.ticket = ticket_for(ISSUER_KEY, SERVER_KEY, 9)));
    cr_assert_eq(outcome_of(client), RTK_NOT_ENDED);
    run_us(11 * SECOND_US);
    client->address = address_at("203.0.113.1:1");
    run_us(SECOND_US / 2);
    cr_expect_lt(info(server)->confirmed_tick - info(client)->confirmed_tick, 3);
    run_us(2 * TIMEOUT_US);
    cr_expect(info(client)->reconnects == 0 && info(client)->state == RTK_PLAYING);
    cr_expect_eq(server->info.peers, 1);
}

Test(matches, udp_encrypted_a_new_key_at_a_players_address_is_sent_nothing_of_that_player) {
    host(OPEN);
    Station *client = join(server, OPEN);
    cr_assert_eq(outcome_of(client), RTK_NOT_ENDED);
    uint64_t token = info(client)->token;
    restart(client, OPEN);
    run_us(TIMEOUT_US - SECOND_US / 2);
    cr_expect(client->info.peers == 1 && client->delivered == 0);
    cr_expect_eq(outcome_of(join_at(server, client, token)), RTK_NOT_ENDED);
    cr_expect_eq(roster(server), 1, "its token gets it the slot back");
}

// As when the handshake ends in rtk_udp_wait, and the machine updates before the next pump.
Test(matches, udp_encrypted_a_new_peer_is_sent_nothing_until_the_hosts_machine_knows_of_it) {
    host(OPEN);
    run_us(STEP_US);
    rtk_machine *machine = server->machine;
    server->machine = NULL;
    Station *client = add_station(address_at("198.51.100.1:1"), OPEN);
    cr_expect(reaches(client, server) && !reaches(server, client));
    server->machine = machine;
    run_us(STEP_US);
    cr_expect(reaches(server, client));
}

Test(matches, udp_pinned_key_a_false_server_does_not_end_a_match_that_is_reconnecting) {
    rtk_udp_security real = SECURITY(.key = key_of(SERVER_KEY));
    host(real);
    Station *client = join(server, SECURITY(.server_key = pin_of(SERVER_KEY)));
    cr_assert_eq(outcome_of(client), RTK_NOT_ENDED);
    server->is_down = true;
    Station *impostor = add_station(server->address, OPEN);
    run_us(2 * TIMEOUT_US);
    cr_expect(client->info.refusals > 0 && impostor->delivered == 0);
    cr_expect_eq(info(client)->state, RTK_RECONNECTING);
    impostor->is_down = true;
    server->is_down = false;
    cr_expect_eq(outcome_of(client), RTK_NOT_ENDED);
}

// ---- Migration

typedef enum mode {
    PINNED,
    WITH_PASSWORD,
    WITH_TICKETS,
    WITHOUT_ANY,
    MODES
} mode;

static rtk_udp_security for_player(mode chosen, uint8_t index) {
    return chosen == PINNED          ? SECURITY(.server_key = pin_of(SERVER_KEY))
           : chosen == WITH_PASSWORD ? SECURITY(.password = "pw")
           : chosen == WITH_TICKETS
               ? SECURITY(.ticket = ticket_for(ISSUER_KEY, SERVER_KEY, FIRST_HOLDER + index))
               : OPEN;
}

static void start_match(mode chosen) {
    migrates = true;
    host(chosen == PINNED         ? SECURITY(.key = key_of(SERVER_KEY))
         : chosen == WITH_TICKETS ? TICKET_HOST
                                  : for_player(chosen, 0));
    for (uint8_t i = 0; i < (uint8_t)PLAYERS; i++) {
        players[i] = join(server, for_player(chosen, i));
    }
    for (int i = 0; i < PLAYERS; i++) {
        cr_assert_eq(outcome_of(players[i]), RTK_NOT_ENDED, "%s", players[i]->info.refusal);
    }
    run_us(2 * SECOND_US);
}

// Returns the host, once all the players that are up play under it in this epoch or a later one.
static Station *await_host(uint32_t epoch) {
    for (uint64_t end_us = now_us + 25 * SECOND_US; now_us < end_us; run_us(STEP_US)) {
        Station *found = NULL;
        uint32_t hosts = 0;
        bool all_play = true;
        for (int i = 0; i < PLAYERS; i++) {
            const rtk_machine_info *now = info(players[i]);
            bool is_up = !players[i]->is_down;
            all_play &= !is_up || (now->state == RTK_PLAYING && now->epoch >= epoch);
            hosts += is_up && now->hosting;
            found = is_up && now->hosting ? players[i] : found;
        }
        if (all_play && hosts == 1) {
            return found;
        }
    }
    cr_assert_fail("no successor: %s", players[0]->info.refusal);
    return NULL;
}

static Station *lose_host(Station *lost, uint32_t epoch) {
    lost->is_down = true;
    rtk_machine_leave(lost->machine);
    return await_host(epoch);
}

// In one mode the first cut outlasts the sessions. After the second, a former host has to rejoin.
Test(matches, udp_migration_one_match_is_left_after_a_cut_in_every_mode) {
    for (mode chosen = 0; chosen < MODES; chosen++) {
        start_match(chosen);
        server->is_down = true;
        Station *successor = await_host(1);
        run_us((chosen == PINNED ? 125 : 4) * SECOND_US);
        server->is_down = false;
        run_us(6 * SECOND_US);
        cr_expect_eq(info(server)->ending, RTK_ENDED_SUPERSEDED, "mode %d", chosen);

        successor->is_down = true;
        Station *next = await_host(2);
        successor->is_down = false;
        run_us(4 * SECOND_US);
        cr_expect(await_host(2) == next && info(successor)->merges == 1, "mode %d", chosen);
        close_match();
    }
}

Test(matches, udp_migration_a_successor_still_requires_the_password) {
    start_match(WITH_PASSWORD);
    Station *successor = lose_host(server, 1);
    cr_expect_eq(outcome_of(join(successor, OPEN)), RTK_ENDED_WRONG_PASSWORD);
    cr_expect_eq(outcome_of(join(successor, for_player(WITH_PASSWORD, 0))), RTK_NOT_ENDED);
}

Test(matches, udp_migration_a_successor_knows_its_players_tickets_and_requires_one_of_others) {
    start_match(WITH_TICKETS);
    run_us(10 * SECOND_US); // their tickets expire
    Station *successor = lose_host(server, 1);
    for (int i = 0; i < PLAYERS; i++) {
        const rtk_udp_peer_info *peer = rt_engine_peer(successor->engine, &players[i]->address);
        cr_expect(players[i] == successor || peer->user_data.data[0] == FIRST_HOLDER + i);
    }
    cr_expect_eq(outcome_of(join(successor, OPEN)), RTK_ENDED_BAD_TICKET);
    rtk_udp_security late = for_player(WITH_TICKETS, PLAYERS);
    late.server_key = &successor->info.key;
    cr_expect_eq(outcome_of(join(successor, late)), RTK_ENDED_TICKET_EXPIRED);

    char ticket[RTK_UDP_TICKET_BYTES], problem[RTK_PROBLEM_BYTES];
    rtk_udp_ticket_desc desc = {sizeof desc, key_of(ISSUER_KEY), pin_of(SERVER_KEY),
                                .expires_s = UINT64_MAX};
    cr_assert_eq(rtk_udp_issue_ticket(&desc, ticket, problem), RTK_OK);
    late.ticket = ticket;
    cr_expect_eq(outcome_of(join(successor, late)), RTK_NOT_ENDED);
}

Test(matches, udp_migration_a_pinned_client_talks_only_to_the_members_of_its_match) {
    start_match(PINNED);
    Station *stranger = add_station(address_at("203.0.113.1:1"), OPEN);
    cr_expect_not(reaches(server, stranger) || reaches(server, stranger), "nor does its host");
    Station *gone = players[0];
    gone->is_down = server->is_down = true;
    Station *impostor = add_station(gone->address, OPEN);
    cr_expect_not(reaches(impostor, players[1]));
    Station *successor = await_host(1);
    cr_expect(impostor->delivered == 0 && players[1]->info.refusals > 0);
    cr_expect_eq(outcome_of(join(successor, OPEN)), RTK_NOT_ENDED, "anyone may still join");

    // Where the pinned server was, not even a member will do.
    restart(impostor, OPEN);
    impostor->address = server->address;
    server->address = address_at("192.0.2.2:1");
    impostor->engine->has_secret = true;
    memcpy(impostor->engine->secret, gone->engine->secret, RTK_MATCH_SECRET_BYTES);
    run_us(2 * SECOND_US);
    cr_expect_not(reaches(players[1], impostor) || reaches(players[1], impostor));
    impostor->address = address_at("192.0.2.3:1");
    cr_expect(reaches(players[1], impostor) || reaches(players[1], impostor));
}

Test(matches, udp_migration_a_former_host_does_not_join_a_stranger_that_it_had_admitted) {
    start_match(PINNED);
    Station *successor = lose_host(server, 1);
    Station *stranger = add_station(address_at("203.0.113.1:1"), OPEN);
    cr_assert(reaches(stranger, successor));
    rtk_machine_join(successor->machine,
                     &(rtk_join_desc){sizeof(rtk_join_desc), .server = stranger->address});
    cr_expect_eq(outcome_of(successor), RTK_ENDED_WRONG_KEY);
    cr_expect_eq(stranger->delivered, 0);
}

Test(matches, udp_migration_each_match_has_a_new_secret_and_one_that_cannot_migrate_has_none) {
    start_match(WITHOUT_ANY);
    uint8_t first[RTK_MATCH_SECRET_BYTES];
    memcpy(first, players[0]->engine->secret, sizeof first);
    cr_expect_arr_eq(first, server->engine->secret, sizeof first);
    rtk_machine_host(server->machine, NULL);
    run_us(STEP_US);
    cr_expect_arr_neq(first, server->engine->secret, sizeof first);
    close_match();
    migrates = false;
    host(OPEN);
    run_us(STEP_US);
    cr_expect_not(server->engine->has_secret);
}

Test(matches, udp_recovery_matches_outlast_two_hosts_on_bad_links_in_every_mode) {
    for (uint64_t seed = 0; seed < 3 * MODES; seed++) {
        open_network("delay 30ms 25ms loss 10% duplicate 10% reorder 10% corrupt 5%", seed);
        start_match((mode)(seed % MODES));
        players[seed % PLAYERS]->address = address_at("203.0.113.1:1");
        for (int8_t i = 0; i < 40; i++, run_us(5 * STEP_US)) {
            rtk_machine_set_input(players[i % PLAYERS]->machine, &(Pad){i});
        }
        Station *successor = lose_host(server, 1);
        run_us(2 * SECOND_US);
        successor = lose_host(successor, info(successor)->epoch + 1);
        uint32_t tick = info(successor)->confirmed_tick;
        run_us(2 * SECOND_US);
        for (int i = 0; i < PLAYERS; i++) {
            const rtk_machine_info *end = info(players[i]);
            cr_expect(players[i]->is_down || end->confirmed_tick > tick + 25, "seed %d", (int)seed);
            cr_expect(end->desyncs == 0 && end->rollbacks > 0 && players[i]->info.dropped > 0);
        }
        close_match();
    }
}
