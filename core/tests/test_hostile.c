// A client that has a real connection, and sends whatever it likes on it.
#include "net/link.h"
#include "rig/network.h"

TestSuite(hostile, .fini = close_rig);

typedef struct {
    int32_t amount;
} Donate;
RTK_COMMAND(Donate, RTK_FIELD(amount, .min = 1, .max = 5));

static Node *rogue;
static rt_memory memory;
static rt_link link;
static rt_handshake challenge;
static rtk_random noise;
static uint32_t donations_this_tick;

static void donate(rtk_tick *tick) {
    int32_t amount = rtk_read(tick, Donate)->amount;
    cr_expect(amount >= 1 && amount <= 5);
    cr_expect_eq(tick->sender.number, 2);
}

static void score_moves(rtk_tick *tick) {
    int8_t move = rtk_input(tick, (rtk_player){2}, Controls)->move;
    cr_expect(move >= -9 && move <= 9);
    rtk_write(tick, Score)->points += rtk_input(tick, (rtk_player){1}, Controls)->move;
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    RTK_ON(game, Donate, donate);
    RTK_SYSTEM(game, score_moves, RTK_WRITE(Score));
}

static void to_host(void *context, const rtk_address *to, rtk_bytes datagram) {
    (void)context, (void)to;
    rtk_machine_receive(host->machine, now_us, &rogue->address, datagram);
}

static const rt_transport transport = {to_host, NULL};

static void listen(Node *node, const rtk_address *from, rtk_bytes datagram) {
    (void)node, (void)from;
    rt_arrival arrival;
    if (rt_kind_of(datagram) == RT_CHALLENGE) {
        rt_read_handshake(datagram, &challenge);
    } else if (link.key && rt_link_recognises(&link, datagram)) {
        rt_link_receive(&link, now_us, datagram, &arrival);
    }
}

static void watch_server(Node *node, const rtk_note *note) {
    (void)node;
    cr_expect_neq(note->kind, RTK_NOTE_ERROR, "%s", note->text);
    if (note->kind == RTK_NOTE_CONFIRMED) {
        donations_this_tick = 0;
        for (uint32_t i = 0; i < note->record->command_count; i++) {
            donations_this_tick += note->record->commands[i].player.number != 0;
        }
        cr_expect_leq(donations_this_tick, RTK_MAX_COMMANDS_PER_TICK);
    }
}

static void close_link(void *unused) {
    (void)unused;
    rt_link_close(&link);
}

static void connect_rogue(uint64_t token) {
    serve(declare, (rtk_hosting_desc){0})->watch = watch_server;
    client = add_player(declare);
    rogue = launch(declare);
    rogue->tap = listen;
    uint64_t schema = rtk_game_get_info(build_game(declare))->schema;
    rt_send_handshake(&transport, &host->address, RT_HELLO,
                      &(rt_handshake){.protocol = RT_PROTOCOL, .schema = schema});
    settle();
    challenge.token = token;
    rt_send_handshake(&transport, &host->address, RT_JOIN, &challenge);
    rt_link_open(&link, &memory, RT_CLIENT_DATA, &host->address, challenge.key);
    on_close(close_link, NULL);
    rt_outbound_write(&link.out, RT_READY, (rtk_bytes){0});
}

// Ten seconds of bad traffic, during which the honest player holds a key.
static void expect_no_harm(void (*misbehave)(rt_buffer *extra)) {
    size_t settled_bytes = 0;
    rtk_machine_set_input(client->machine, &(Controls){.move = 1});
    for (int tick = 0; tick < 10 * TICK_RATE; tick++) {
        uint8_t storage[RT_MAX_EXTRA_BYTES];
        rt_buffer extra = rt_fixed(storage, sizeof storage);
        misbehave(&extra);
        rt_link_flush(&link, &transport, now_us, rt_bytes_of(&extra), 0);
        run_ticks(1);
        settled_bytes = tick == 0 ? heap.bytes : settled_bytes;
    }
    cr_expect_lt(heap.bytes, settled_bytes + 1024 * 1024);
    rtk_machine_set_input(client->machine, NULL);
    settle();
    cr_expect_eq(get(world_on(client, RTK_WORLD_CONFIRMED), NO_ENTITY, Score)->points,
                 10 * TICK_RATE);
    cr_expect(info(client)->player.number == 1 && info(client)->reconnects == 0);
}

static void add_noise(rt_buffer *out, uint32_t most) {
    for (uint32_t i = rtk_random_below(&noise, most); i > 0; i--) {
        rt_put_uint(out, rtk_random_bits(&noise) % (i % 2 ? 4 : 256), 1);
    }
}

static void send_garbage(rt_buffer *extra) {
    rt_put_uint(extra, info(host)->confirmed_tick + rtk_random_below(&noise, 300) - 9, 2);
    add_noise(extra, 100);
    uint8_t storage[40];
    rt_buffer body = rt_fixed(storage, sizeof storage);
    rt_put_uint(&body, info(host)->confirmed_tick, rtk_random_below(&noise, 5));
    add_noise(&body, 12);
    rt_outbound_write(&link.out, rtk_random_below(&noise, RT_MESSAGE_KINDS), rt_bytes_of(&body));
}

Test(hostile, garbage_inputs_and_messages_never_reach_the_game) {
    connect_rogue(99);
    expect_no_harm(send_garbage);
}

static void flood(rt_buffer *extra) {
    (void)extra;
    uint8_t body[4 + RTK_MAX_COMMAND_BYTES] = {0};
    size_t size;
    char problem[RTK_PROBLEM_BYTES];
    rtk_encode_command(rtk_world_game(world_on(host, RTK_WORLD_SERVER)), RTK_VALUE(Donate, 1),
                       body + 4, &size, problem);
    for (int i = 0; i < 1000; i++) {
        rt_outbound_write(&link.out, RT_COMMAND, (rtk_bytes){body, 4 + size});
    }
}

Test(hostile, a_flood_of_commands_waits_in_its_senders_own_stream) {
    connect_rogue(99);
    expect_no_harm(flood);
    cr_expect_eq(donations_this_tick, RTK_MAX_COMMANDS_PER_TICK);
}

static void send_endless_message(rt_buffer *extra) {
    (void)extra;
    if (rt_outbound_end(&link.out) < RT_FIRST_OFFSET + 10) {
        rt_put_varint(&link.out.bytes, UINT64_C(1) << 40);
    }
    rt_buffer_reach(&link.out.bytes, link.out.bytes.size + 10000);
}

Test(hostile, a_message_without_end_takes_no_more_than_a_window) {
    connect_rogue(99);
    expect_no_harm(send_endless_message);
}

static void ask_for_worlds(rt_buffer *extra) {
    (void)extra;
    rogue->dropping = true;
    rt_outbound_write(&link.out, RT_REPAIR, (rtk_bytes){0});
}

static void spawn_crowd(rtk_tick *tick) {
    for (int32_t i = 0; i < 2000; i++) {
        rtk_spawn(tick, MARK(i));
    }
}

Test(hostile, asking_for_worlds_without_taking_them_costs_one) {
    connect_rogue(99);
    run_on_server_only(spawn_crowd);
    settle();
    expect_no_harm(ask_for_worlds);
}

static uint8_t captured[64][RTK_MAX_DATAGRAM_BYTES];
static size_t captured_sizes[64], captured_count;

static void capture(Node *node, const rtk_address *from, rtk_bytes datagram) {
    (void)node;
    if (from->bytes[0] == 2 && captured_count < COUNT(captured)) {
        memcpy(captured[captured_count], datagram.data, datagram.size);
        captured_sizes[captured_count++] = datagram.size;
    }
}

static void replay_captured(rt_buffer *extra) {
    (void)extra;
    for (size_t i = 0; i < captured_count; i++) {
        rtk_bytes datagram = {captured[i], captured_sizes[i]};
        rtk_machine_receive(host->machine, now_us, &client->address, datagram);
        rtk_machine_receive(host->machine, now_us, &rogue->address, datagram);
    }
}

Test(hostile, anothers_old_datagrams_from_its_handshake_on_change_nothing) {
    serve(declare, (rtk_hosting_desc){0})->tap = capture;
    client = add_player(declare);
    rogue = launch(declare);
    rt_link_open(&link, &memory, RT_CLIENT_DATA, &host->address, 1);
    on_close(close_link, NULL);
    expect_no_harm(replay_captured);
}

Test(hostile, a_guessed_token_gets_a_player_slot_of_its_own) {
    connect_rogue(1);
    expect_no_harm(flood);
    cr_expect_eq(rtk_world_players(world_on(client, RTK_WORLD_CONFIRMED)), 3);
}
