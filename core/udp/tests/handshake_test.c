// Engines that open sessions with each other, and what others can do with their packets.
#include "stations.h"

#include <sodium.h>

TestSuite(handshakes, .fini = close_network);

enum {
    SERVER_KEY = 1,
    ISSUER_KEY,
    OTHER_KEY,
    HOLDER_KEY
};

#define TICKET_HOST SECURITY(.key = key_of(SERVER_KEY), .ticket_issuer = issuer_of(ISSUER_KEY))
#define TICKET_HOLDER SECURITY(.ticket = ticket_for(ISSUER_KEY, SERVER_KEY, HOLDER_KEY))
#define ELSEWHERE address_at("203.0.113.9:9")

static Station *server, *client;

static void add_both(rtk_udp_security of_server, rtk_udp_security of_client) {
    server = add_station(address_at("192.0.2.1:7777"), of_server);
    client = add_station(address_at("198.51.100.1:5000"), of_client);
}

static void connect_both(void) {
    add_both(OPEN, OPEN);
    cr_assert(reaches(client, server) && reaches(server, client));
}

static Station *receiver_of(const Packet *packet) {
    return rt_same_address(&packet->to, &server->address) ? server : client;
}

static bool deliver(Packet packet) {
    return inject(receiver_of(&packet), packet.from, packet.bytes, packet.size);
}

static uint32_t count_of(rt_packet_kind kind) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < packet_count; i++) {
        count += packets[i].bytes[0] == kind;
    }
    return count;
}

static bool lose_all(const Packet *packet) {
    (void)packet;
    return false;
}

static Packet sealed(const void *bytes, size_t size) {
    packet_count = 0;
    rt_engine_send(client->engine, &server->address, (rtk_bytes){bytes, size});
    return last_of(RT_DATA);
}

// These packets were checked against an independent implementation of Noise, and of the rest.
Test(handshakes, udp_encrypted_a_handshake_with_fixed_random_numbers_has_these_packets) {
    rtk_udp_security host = TICKET_HOST, holder = TICKET_HOLDER;
    host.password = holder.password = "open sesame";
    add_both(host, holder);
    cr_assert(reaches(client, server) && reaches(server, client));
    static const struct {
        size_t size;
        const char *sha256; // its start
    } expected[] = {
        {48, "331566bd0e0002e2e86bb421e74ee242"},  {33, "32498073e2ad6afe540605f0a7acb70c"},
        {169, "12625d6243b9945dc8385864ba5fe350"}, {169, "de120cea73f6e100e2c8e53f81238a11"},
        {596, "7c362f2319df4f9cac11946c0437a0be"}, {524, "e919d994871d0114b3f9fa42e1b64f96"},
        {31, "c0c6968f752ab1ac59a17b79c6feb146"},  {31, "9cf994e678a7b5fc36ee30c57d6d727b"},
    };
    cr_assert_eq(packet_count, sizeof expected / sizeof *expected);
    for (uint32_t i = 0; i < packet_count; i++) {
        uint8_t hash[crypto_hash_sha256_BYTES];
        char text[33];
        crypto_hash_sha256(hash, packets[i].bytes, packets[i].size);
        cr_expect_eq(packets[i].size, expected[i].size);
        cr_expect_str_eq(sodium_bin2hex(text, sizeof text, hash, 16), expected[i].sha256);
    }
}

Test(handshakes, udp_encrypted_keys_and_passwords_are_wiped_before_their_memory_is_freed) {
    static const char password[] = "thirty-two bytes of one password";
    for (int secret = 0; secret < 4; secret++) {
        add_both(SECURITY(.key = key_of(SERVER_KEY), .password = password),
                 SECURITY(.password = password));
        rt_engine_send(client->engine, &server->address, (rtk_bytes){0});
        const rt_exchange *exchange = client->engine->outgoing.items[0];
        rtk_udp_secret_key copy = exchange->noise.e.secret;
        wiped_secret = secret == 0   ? key_of(SERVER_KEY)->bytes
                       : secret == 1 ? (const uint8_t *)password
                                     : copy.bytes;
        cr_assert(reaches(client, server));
        if (secret == 3) {
            const rt_udp_peer *peer = client->engine->peers.items[0];
            memcpy(copy.bytes, peer->sessions[0].send_key, sizeof copy.bytes);
        }
        close_network();
        wiped_secret = NULL;
    }
}

// ---- Replayed, altered and reflected packets

Test(handshakes, udp_replay_a_record_arrives_once_in_any_order_within_the_window) {
    connect_both();
    filter = lose_all;
    static Packet held[2 * RT_REPLAY_WINDOW];
    for (uint32_t i = 0; i < 2 * RT_REPLAY_WINDOW; i++) {
        held[i] = sealed("x", 1);
    }
    cr_expect(deliver(held[5]) && deliver(held[3]) && !deliver(held[5]) && !deliver(held[3]));
    cr_expect(deliver(held[RT_REPLAY_WINDOW + 4]));
    cr_expect_not(deliver(held[4]) || deliver(held[5]) || deliver(held[3]));
    cr_expect(deliver(held[6]) && deliver(held[RT_REPLAY_WINDOW + 3]), "it has the bit of 3");
    cr_expect_not(deliver(held[RT_REPLAY_WINDOW + 3]) || deliver(held[RT_REPLAY_WINDOW + 4]));
}

// Before each packet, its receiver gets every shorter form of it, a longer one, and one with each
// byte changed.
Test(handshakes, udp_replay_no_altered_packet_is_accepted_or_stops_a_handshake) {
    add_both(SECURITY(.password = "pw"), SECURITY(.password = "pw"));
    filter = lose_all;
    rt_engine_send(client->engine, &server->address, (rtk_bytes){(const uint8_t *)"x", 1});
    static const uint8_t kinds[] = {RT_HELLO,  RT_COOKIE, RT_INITIATION, RT_RESPONSE,
                                    RT_FINISH, RT_ANSWER, RT_DATA};
    for (size_t i = 0; i < sizeof kinds; i++) {
        Packet packet = last_of(kinds[i]);
        Station *to = receiver_of(&packet);
        uint64_t dropped = to->info.dropped, tried = 0;
        for (size_t at = 0; at <= packet.size; at++, tried++) {
            inject(to, packet.from, packet.bytes, at + (at == packet.size));
        }
        // Only the responder can check a cookie.
        size_t checked = kinds[i] == RT_COOKIE ? 1 + RT_NONCE_BYTES : packet.size;
        for (size_t at = 0; at < checked; at++, tried++) {
            Packet altered = packet;
            altered.bytes[at] ^= (uint8_t)(1 << at % 8);
            deliver(altered);
        }
        cr_expect_eq(to->info.dropped - dropped, tried, "kind %#x", kinds[i]);
        rt_engine_advance(to->engine, SECOND_US / 2, START_DATE_S); // for the rate limit
        packet_count = 0;
        cr_expect_eq(deliver(packet), kinds[i] == RT_DATA);
    }
    cr_expect(server->delivered == 1 && !server->info.refusals && !client->info.refusals);
}

Test(handshakes, udp_replay_a_replayed_handshake_opens_nothing_and_ends_nothing) {
    connect_both();
    uint32_t recorded = packet_count;
    for (int round = 0; round < 3; round++) {
        for (uint32_t i = 0; i < recorded; i++) {
            cr_expect_not(deliver(packets[i]));
            cr_expect_not(
                inject(receiver_of(&packets[i]), ELSEWHERE, packets[i].bytes, packets[i].size));
        }
        cr_expect_eq(count_of(RT_RESPONSE), 1);
        for (int second = 0; second < 6; second++) {
            cr_expect(server->info.peers == 1 && reaches(client, server) &&
                      reaches(server, client));
            run_us(SECOND_US);
        }
    }
    restart(server, OPEN);
    for (uint32_t i = 0; i < recorded; i++) {
        cr_expect_not(deliver(packets[i]));
    }
    cr_expect(server->info.peers == 0 && server->engine->incoming.count == 0);
}

Test(handshakes, udp_replay_a_mirror_gets_no_session_and_a_reflected_record_does_nothing) {
    connect_both();
    Packet record = sealed("x", 1);
    cr_expect_not(inject(client, server->address, record.bytes, record.size));

    packet_count = 0;
    rt_engine_send(client->engine, &(rtk_address[]){ELSEWHERE}[0], (rtk_bytes){0});
    uint64_t nonce = ((rt_exchange *)client->engine->outgoing.items[0])->nonce;
    for (uint32_t i = 0; i < packet_count && i < 20; i++) {
        inject(client, packets[i].to, packets[i].bytes, packets[i].size);
    }
    cr_expect_eq(packet_count, 1);
    // A made-up cookie gets it an initiation to reflect.
    uint8_t cookie[1 + RT_NONCE_BYTES + RT_COOKIE_BYTES] = {RT_COOKIE};
    rt_buffer out = rt_fixed(cookie + 1, RT_NONCE_BYTES);
    rt_put_uint(&out, nonce, RT_NONCE_BYTES);
    inject(client, ELSEWHERE, cookie, sizeof cookie);
    inject(client, ELSEWHERE, packets[1].bytes, packets[1].size);
    cr_expect(packets[1].bytes[0] == RT_INITIATION && packet_count == 2);
    cr_expect(reaches(client, client), "a socket can still send to itself");
}

Test(handshakes, udp_replay_another_key_cannot_take_the_address_of_a_live_peer) {
    connect_both();
    Station *impostor = add_station(client->address, OPEN);
    rt_engine_send(impostor->engine, &server->address, (rtk_bytes){0});
    for (int i = 0; i < 200; i++) {
        cr_assert(reaches(client, server) && reaches(server, client));
    }
    cr_expect(count_of(RT_FINISH) > 1 && impostor->info.peers == 0 && impostor->delivered == 0);
}

Test(handshakes, udp_replay_only_one_who_saw_a_record_can_ask_for_a_new_handshake) {
    connect_both();
    Packet record = sealed("x", 1);
    uint8_t notice[5] = {RT_NO_SESSION};
    inject(client, server->address, notice, sizeof notice);
    cr_expect_eq(count_of((rt_packet_kind)RT_HELLO), 0);
    memcpy(notice + 1, record.bytes + record.size - 4, 4);
    inject(client, server->address, notice, sizeof notice);
    for (int i = 0; i < 10; i++) {
        cr_expect(reaches(client, server) && reaches(server, client));
        inject(client, server->address, notice, sizeof notice);
    }
    cr_expect_eq(count_of((rt_packet_kind)RT_HELLO), 1);
}

static bool lose_finishes(const Packet *packet) {
    return packet->bytes[0] != RT_FINISH;
}

Test(handshakes, udp_replay_a_delayed_handshake_does_not_replace_a_later_one) {
    add_both(TICKET_HOST, TICKET_HOLDER);
    filter = lose_finishes;
    cr_assert_not(reaches(client, server));
    Packet delayed = last_of(RT_FINISH);
    filter = NULL;
    restart(client, TICKET_HOLDER);
    cr_assert(reaches(client, server));
    deliver(delayed);
    cr_expect(reaches(client, server));
}

// ---- Keys, passwords and tickets

Test(handshakes, udp_pinned_key_a_server_with_another_key_is_shown_nothing) {
    add_both(SECURITY(.key = key_of(OTHER_KEY)), TICKET_HOLDER);
    cr_expect_not(reaches(client, server));
    cr_expect(count_of(RT_FINISH) == 0 && strstr(client->info.refusal, "expected key"));
    cr_expect_not(reaches(server, client), "nor can it open a session from its side");
}

// Otherwise someone in the middle could pass the proof from one Noise session to another.
Test(handshakes, udp_password_a_proof_holds_only_for_its_own_handshake_and_side) {
    add_both(SECURITY(.password = "pw"), SECURITY(.password = "pw"));
    filter = lose_finishes;
    cr_assert_not(reaches(client, server));
    rt_exchange exchange = *(rt_exchange *)client->engine->outgoing.items[0];
    rt_session opposite = {.is_open = true};
    memcpy(opposite.receive_key, exchange.session.send_key, RT_KEY_BYTES);
    Packet finish = last_of(RT_FINISH);
    size_t at = 1 + RT_NONCE_BYTES + RT_NOISE_THIRD_BYTES;
    rt_credentials shown;
    cr_assert(rt_open_once(&opposite, 0, rt_reading(finish.bytes + at, finish.size - at),
                           (uint8_t *)&shown, sizeof shown));
    rt_identity identity;
    cr_expect_eq(rt_check_credentials(client->engine, &exchange, &shown, &identity),
                 RT_WRONG_PASSWORD);
    exchange.noise.is_initiator = false;
    cr_expect_eq(rt_check_credentials(server->engine, &exchange, &shown, &identity), RT_ACCEPTED);
    exchange.noise.h[0] ^= 1;
    cr_expect_eq(rt_check_credentials(server->engine, &exchange, &shown, &identity),
                 RT_WRONG_PASSWORD);
}

Test(handshakes, udp_password_a_client_refuses_a_server_that_admits_it_without_knowing_it) {
    add_both(SECURITY(.password = "a guess"), SECURITY(.password = "pw"));
    filter = lose_finishes;
    cr_assert_not(reaches(client, server));
    rt_exchange forged = *(rt_exchange *)client->engine->outgoing.items[0];
    memcpy(forged.session.send_key, forged.session.receive_key, RT_KEY_BYTES);
    forged.noise.is_initiator = false;
    forged.password_key[0] ^= 1;
    rt_buffer answer = rt_begin_packet(&forged, RT_ANSWER);
    rt_write_credentials(server->engine, &forged, RT_ACCEPTED, &answer);
    inject(client, server->address, answer.data, answer.size);
    cr_expect(client->info.peers == 0 && strstr(client->info.refusal, "different passwords"));
}

Test(handshakes, udp_password_an_invalid_share_gives_no_key) {
    rt_cpace_inputs inputs = {.password = {(const uint8_t *)"pw", 2}};
    rt_cpace cpace = {.scalar = {7}};
    rt_cpace_start(&cpace, &inputs);
    uint8_t key[RT_CPACE_KEY_BYTES];
    cr_expect(rt_cpace_finish(&cpace, &inputs, true, cpace.share, key));
    cr_expect_not(rt_cpace_finish(&cpace, &inputs, true, (uint8_t[RT_SHARE_BYTES]){0}, key));
    cr_expect_not(rt_cpace_finish(&cpace, &inputs, true, (uint8_t[RT_SHARE_BYTES]){1}, key));
}

Test(handshakes, udp_password_one_address_gets_about_one_guess_a_second) {
    add_both(SECURITY(.password = "pw"), OPEN);
    while (now_us < 10 * SECOND_US) {
        restart(client, SECURITY(.password = "a guess"));
        rt_engine_send(client->engine, &server->address, (rtk_bytes){0});
        run_us(10 * STEP_US);
    }
    cr_expect(server->info.refusals > 12 && server->info.refusals < 13 + 10, "%d",
              (int)server->info.refusals);
}

Test(handshakes, udp_ticket_is_of_no_use_to_one_who_was_shown_it_or_who_changes_it) {
    add_both(TICKET_HOST, TICKET_HOLDER);
    cr_assert(reaches(client, server));
    const rtk_udp_peer_info *peer = rt_engine_peer(server->engine, &client->address);
    cr_expect(peer->has_ticket && peer->user_data.size == 1 &&
              peer->expires_s == START_DATE_S + 10);
    cr_expect(peer->user_data.data[0] == HOLDER_KEY && rt_same_key(&peer->key, &client->info.key));

    Station *thief = add_station(ELSEWHERE, SECURITY(.server_key = pin_of(SERVER_KEY)));
    thief->engine->ticket = client->engine->ticket;
    cr_expect(!reaches(thief, server) && strstr(thief->info.refusal, "another server or player"));
    restart(thief, TICKET_HOLDER);
    thief->engine->ticket.user_data[0] ^= 1;
    cr_expect(!reaches(thief, server) && strstr(thief->info.refusal, "not signed"));
    cr_expect_null(rt_engine_peer(server->engine, &thief->address));
}

Test(handshakes, udp_ticket_serves_only_its_latest_user_who_may_return_after_it_expires) {
    add_both(TICKET_HOST, TICKET_HOLDER);
    cr_assert(reaches(client, server));
    run_us(20 * SECOND_US);
    Station *second = add_station(ELSEWHERE, TICKET_HOLDER);
    cr_expect(reaches(second, server) && server->info.peers == 1);
    cr_expect(!reaches(client, server) && strstr(client->info.refusal, "another program"));
    cr_expect(reaches(second, server));
    run_us(121 * SECOND_US);
    cr_expect(!reaches(second, server) && strstr(second->info.refusal, "expired"));
}

// ---- Limits

Test(handshakes, udp_limits_an_unproven_address_gets_no_state_and_no_more_than_it_sent) {
    connect_both();
    uint32_t recorded = packet_count;
    size_t held = bytes_held;
    uint64_t random = server->random; // every new key would use some
    for (uint32_t i = 0; i < recorded; i++) {
        uint32_t before = packet_count;
        inject(server, ELSEWHERE, packets[i].bytes, packets[i].size);
        cr_expect(packet_count == before ||
                  (packet_count == before + 1 && packets[before].size < packets[i].size));
    }
    cr_expect(packet_count > recorded && bytes_held == held && server->random == random);
    cr_expect_leq(last_of(RT_RESPONSE).size, last_of(RT_INITIATION).size);
    cr_expect_leq(last_of(RT_ANSWER).size, last_of(RT_FINISH).size);
}

static uint32_t admitted_of(uint32_t count, const char *format) {
    uint32_t before = server->delivered;
    for (uint32_t i = 1; i <= count; i++) {
        client = add_station(address_at(format, i), OPEN);
        rt_engine_send(client->engine, &server->address, (rtk_bytes){0});
    }
    run_us(10 * STEP_US);
    return server->delivered - before;
}

Test(handshakes, udp_limits_one_address_or_ipv6_network_has_32_peers_and_loopback_more) {
    server = add_station(address_at("192.0.2.1:7777"), OPEN);
    cr_expect_eq(admitted_of(33, "198.51.100.1:%u"), 32);
    cr_expect(strstr(client->info.refusal, "too many") && server->info.most_per_address == 32);
    cr_expect_eq(admitted_of(33, "[2001:db8:0:1:%u::1]:1"), 32);
    cr_expect_eq(admitted_of(2, "[2001:db8:0:2::%u]:1"), 2);
    cr_expect_eq(rt_engine_peer(server->engine, &client->address)->at_address, 2);
    cr_expect_eq(admitted_of(65, "127.0.0.1:%u"), 65);
    run_us(5 * SECOND_US);
    cr_expect_eq(admitted_of(1, "198.51.100.1:10%u"), 1, "it takes a silent peer's place");
    cr_expect_eq(server->info.peers, 32 + 32 + 2 + 65);
}

Test(handshakes, udp_limits_handshakes_are_rate_limited_for_one_address_and_for_all) {
    add_both(OPEN, OPEN);
    rtk_address address = ELSEWHERE;
    uint32_t own = 0, all = 0;
    for (int i = 0; i < 100; i++) {
        own += rt_may_compute(server->engine, &address);
    }
    for (unsigned i = 0; i < 1000; i++) {
        address = address_at("10.0.%u.%u:1", i / 256, i % 256);
        all += rt_may_compute(server->engine, &address);
    }
    cr_expect(own == 64 && own + all == 256, "%u, %u", own, all);
    rt_engine_send(client->engine, &server->address, (rtk_bytes){0});
    filter = lose_all;
    deliver(last_of((rt_packet_kind)RT_HELLO));
    deliver(last_of(RT_COOKIE));
    deliver(last_of(RT_INITIATION));
    cr_expect_eq(count_of(RT_RESPONSE), 0);
    filter = NULL;
    cr_expect(reaches(client, server));
}

Test(handshakes, udp_limits_a_full_table_refuses_and_silence_frees_all_that_peers_took) {
    add_both(OPEN, OPEN);
    size_t at_rest = bytes_held;
    for (unsigned i = 0; i < RTK_UDP_MAX_PEERS; i++) {
        rt_exchange exchange = {.route.remote = address_at("10.0.%u.%u:1", i / 256, i % 256)};
        cr_assert_eq(rt_admit_peer(server->engine, &exchange, &(rt_identity){.instance = i}),
                     RT_ACCEPTED);
    }
    cr_expect(!reaches(client, server) && strstr(client->info.refusal, "no room"));
    run_us(5 * SECOND_US);
    cr_expect(reaches(client, server) && server->info.peers == RTK_UDP_MAX_PEERS);
    rt_engine_send(client->engine, &(rtk_address[]){ELSEWHERE}[0], (rtk_bytes){0});
    run_us(119 * SECOND_US);
    cr_expect_eq(server->info.peers, 1);
    run_us(2 * SECOND_US);
    cr_expect_eq(bytes_held, at_rest);
    cr_expect(reaches(server, client));
}

// ---- Recovery

Test(handshakes, udp_recovery_both_sides_may_open_at_once_on_a_bad_link) {
    for (uint64_t seed = 1; seed <= 20; seed++) {
        open_network("delay 40ms 35ms loss 30% duplicate 30% corrupt 10%", seed);
        add_both(SECURITY(.password = "pw"), SECURITY(.password = "pw"));
        for (int i = 0; i < 100; i++) {
            rt_engine_send(client->engine, &server->address, (rtk_bytes){0});
            rt_engine_send(server->engine, &client->address, (rtk_bytes){0});
            run_us(5 * STEP_US);
        }
        cr_expect(server->delivered > 40 && client->delivered > 40, "seed %d", (int)seed);
        cr_expect(server->delivered <= 100 && client->delivered <= 100);
        cr_expect(!server->info.refusals && !client->info.refusals);
        close_network();
    }
}

static uint64_t time_to_reach(Station *from, Station *to) {
    uint64_t start_us = now_us;
    while (!reaches(from, to) && now_us - start_us < 10 * SECOND_US) {
    }
    return now_us - start_us;
}

Test(handshakes, udp_recovery_either_side_may_restart_and_is_back_at_once_if_it_kept_its_key) {
    for (int way = 0; way < 8; way++) {
        rtk_udp_security security = way & 1 ? SECURITY(.key = key_of(SERVER_KEY)) : OPEN;
        add_both(way & 2 ? security : OPEN, way & 2 ? OPEN : security);
        cr_assert(reaches(client, server) && reaches(server, client));
        restart(way & 2 ? server : client, security);
        Station *first = way & 4 ? server : client, *second = way & 4 ? client : server;
        cr_expect_lt(time_to_reach(first, second), (way & 1 ? 1 : 3) * SECOND_US, "way %d", way);
        cr_expect_lt(time_to_reach(second, first), SECOND_US, "way %d", way);
        close_network();
    }
}

Test(handshakes, udp_recovery_a_peer_that_said_goodbye_frees_its_address_at_once) {
    connect_both();
    Packet overtaken = sealed("x", 1);
    filter = lose_all;
    rt_engine_destroy(client->engine);
    client->engine = NULL;
    deliver(last_of(RT_GOODBYE));
    cr_expect(deliver(overtaken));
    filter = NULL;
    restart(client, OPEN);
    cr_expect(reaches(client, server));
}

Test(handshakes, udp_recovery_a_session_is_renewed_long_before_its_counter_runs_out) {
    connect_both();
    rt_udp_peer *peer = client->engine->peers.items[0];
    peer->sessions[0].sent = INT32_MAX - 2;
    for (int i = 0; i < 20; i++) {
        cr_expect(reaches(client, server));
    }
    cr_expect_lt(peer->sessions[0].sent, 20);
    peer->sessions[0].sent = UINT32_MAX - 2;
    cr_expect(reaches(client, server) && !reaches(client, server) && reaches(client, server));
}

Test(handshakes, udp_recovery_running_out_of_memory_only_delays_a_handshake) {
    for (uint64_t steps = 0; steps < 8; steps++) {
        add_both(OPEN, OPEN);
        is_out_of_memory = steps == 0;
        rt_engine_send(client->engine, &server->address, (rtk_bytes){0});
        run_us(steps * STEP_US);
        is_out_of_memory = true;
        run_us(3 * STEP_US);
        is_out_of_memory = false;
        cr_expect_lt(time_to_reach(client, server), 2 * SECOND_US, "%d", (int)steps);
        close_network();
    }
}
