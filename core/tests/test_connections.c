// Ways into a match: alone, hosted or dedicated, in many rooms, and past the handshake.
#include "net/wire.h"
#include "rig/network.h"
#include "world/secrets.h"

TestSuite(connections, .fini = close_rig);

static void score_moves(rtk_tick *tick) {
    rtk_write(tick, Score)->points += rtk_input(tick, (rtk_player){1}, Controls)->move;
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    RTK_SYSTEM(game, score_moves, RTK_WRITE(Score));
}

static int32_t score_on(Node *node) {
    return get(world_on(node, RTK_WORLD_CONFIRMED), NO_ENTITY, Score)->points;
}

static int32_t hold_a_key(Node *player, int8_t move) {
    rtk_machine_set_input(player->machine, &(Controls){.move = move});
    run_ticks(10);
    rtk_machine_set_input(player->machine, NULL);
    settle();
    return score_on(player);
}

Test(connections, one_path_alone_hosted_and_dedicated_with_a_spectator) {
    cr_expect_eq(hold_a_key(play_alone(declare), 3), 30);
    reset_network();
    play_together(declare);
    cr_expect_eq(hold_a_key(host, 3), 30);
    cr_expect_eq(score_on(client), 30);
    reset_network();
    serve(declare, (rtk_hosting_desc){0});
    Node *spectator = launch(declare);
    join(spectator, (rtk_join_desc){.spectator = true});
    cr_expect_eq(hold_a_key(add_player(declare), 3), 30);
    cr_expect_eq(score_on(spectator), 30);
}

Test(connections, rooms_isolated_though_they_share_one_game) {
    const rtk_game *game = build_game(declare);
    Node *rooms[3];
    for (size_t i = 0; i < COUNT(rooms); i++) {
        rooms[i] = add_node(game);
        rtk_machine_host(rooms[i]->machine, NULL);
    }
    settle();
    hold_a_key(rooms[1], 2);
    cr_expect(score_on(rooms[0]) == 0 && score_on(rooms[1]) == 20 && score_on(rooms[2]) == 0);
    cr_expect_eq(rtk_world_hash(world_on(rooms[0], RTK_WORLD_SERVER)),
                 rtk_world_hash(world_on(rooms[2], RTK_WORLD_SERVER)));
}

static void declare_other(rtk_game *game) {
    declare(game);
    rtk_add_type(game, RTK_TYPE(rtk_owner));
    RTK_GAME(game, .max_players = 3, .input = RTK_TYPE(Controls));
}

Test(connections, handshake_turns_another_schema_away_with_the_reason) {
    serve(declare, (rtk_hosting_desc){0});
    client = launch(declare_other);
    rtk_machine_join(client->machine, NULL);
    settle();
    cr_expect_eq(info(client)->state, RTK_IDLE);
    cr_expect_eq(info(client)->ending, RTK_ENDED_OTHER_SCHEMA);
}

static size_t asked, answered;
static rt_handshake answer;

static void to_host(void *context, const rtk_address *from, rtk_bytes datagram) {
    (void)context;
    asked = datagram.size;
    rtk_machine_receive(host->machine, now_us, from, datagram);
}

static void read_answer(Node *node, const rtk_address *from, rtk_bytes datagram) {
    (void)node, (void)from;
    answered += datagram.size;
    rt_read_handshake(datagram, &answer);
}

static void ask(const Node *from, rt_datagram_kind kind, rt_handshake fields) {
    answered = 0;
    rt_send_handshake(&(rt_transport){to_host, NULL}, &from->address, kind, &fields);
    settle();
    cr_expect_leq(answered, asked);
}

Test(connections, handshake_answers_an_unproven_address_with_no_more_than_it_got) {
    serve(declare, (rtk_hosting_desc){0});
    Node *stranger = launch(declare);
    Node *victim = launch(declare);
    stranger->tap = victim->tap = read_answer;
    uint64_t schema = rtk_game_get_info(build_game(declare))->schema;
    ask(stranger, RT_HELLO, (rt_handshake){.protocol = RT_PROTOCOL + 1, .schema = schema});
    cr_expect_eq(answer.ending, RTK_ENDED_OTHER_PROTOCOL);
    ask(stranger, RT_HELLO, (rt_handshake){.protocol = RT_PROTOCOL, .schema = schema, .nonce = 5});
    cr_expect_gt(answered, 0);
    // A challenge that was sent to one address opens nothing for another.
    ask(victim, RT_JOIN, answer);
    cr_expect_eq(answered, 0);
}

Test(connections, handshake_keys_keep_others_from_closing_a_connection) {
    serve(declare, (rtk_hosting_desc){0});
    client = add_player(declare);
    rt_send_handshake(&(rt_transport){to_host, NULL}, &client->address, RT_CLIENT_CLOSE,
                      &(rt_handshake){.key = 12345});
    settle();
    cr_expect_eq(rtk_world_players(world_on(host, RTK_WORLD_SERVER)), 1);
}

static void spawn_mark(rtk_tick *tick) {
    rtk_spawn(tick, MARK(1));
}

static void destroy_mark(rtk_tick *tick) {
    rtk_destroy(tick, marked(world_on(host, RTK_WORLD_SERVER), 1));
}

Test(connections, reconnect_gives_the_player_slot_back_without_what_was_removed) {
    serve(declare, (rtk_hosting_desc){.timeout_us = 1000000});
    add_player(declare);
    client = add_player(declare);
    run_on_server_only(spawn_mark);
    settle();
    client->frozen = true;
    run_ticks(2 * TICK_RATE);
    cr_expect_eq(rtk_world_players(world_on(host, RTK_WORLD_SERVER)), 1);
    cr_expect_eq(info(add_player(declare))->player.number, 3);
    run_on_server_only(destroy_mark);
    Node *restarted = launch(declare);
    join(restarted, (rtk_join_desc){.token = info(client)->token});
    cr_expect_eq(info(restarted)->player.number, 2);
    cr_expect_eq(count_with(world_on(restarted, RTK_WORLD_CONFIRMED), NULL), 0);
}

Test(connections, counters_wrap_with_every_input_on_its_own_tick) {
    serve(declare, (rtk_hosting_desc){.first_tick = UINT32_MAX - 150});
    client = add_player(declare);
    cr_assert_gt(info(client)->predicted_tick, UINT32_MAX - 150);
    uint64_t late_inputs = info(host)->late_inputs;
    run_ticks(200);
    cr_assert_lt(info(client)->confirmed_tick, 200);
    cr_expect_eq(info(host)->late_inputs, late_inputs);
}

static void draw_secret(rtk_tick *tick) {
    rtk_write(tick, Score)->points = (int32_t)rtk_random_below(rtk_secret_random(tick), INT32_MAX);
}

Test(connections, handshake_tokens_and_secrets_are_new_in_each_of_a_machines_matches) {
    host = launch(declare);
    uint64_t tokens[2];
    int32_t secrets[2];
    hook_on_server_at(1, draw_secret);
    for (int i = 0; i < 2; i++) {
        rtk_machine_host(host->machine, NULL);
        settle();
        tokens[i] = info(host)->token;
        secrets[i] = score_on(host);
    }
    cr_expect_neq(tokens[0], tokens[1]);
    cr_expect_neq(secrets[0], secrets[1]);
}

Test(connections, reconnect_never_leads_into_the_next_match_at_that_address) {
    rtk_hosting_desc desc = {sizeof desc, .timeout_us = 1000000, .dedicated = true};
    serve(declare, desc);
    client = add_player(declare);
    client->dropping = true;
    rtk_machine_host(host->machine, &desc);
    run_ticks(2 * TICK_RATE);
    client->dropping = false;
    run_ticks(2 * TICK_RATE);
    cr_expect_eq(info(client)->ending, RTK_ENDED_CLOSED);
    cr_expect_eq(rtk_world_players(world_on(host, RTK_WORLD_SERVER)), 0);
}

Test(connections, keyed_hashes_are_siphash) {
    const uint8_t message[15] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};
    cr_expect_eq(rt_keyed_hash(0x0706050403020100, 0x0f0e0d0c0b0a0908, (rtk_bytes){message, 15}),
                 0xa129ca6149be45e5);
}
