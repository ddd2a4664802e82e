// One real machine, and peers whose every datagram the test writes. Datagrams arrive at once, and
// time passes only when the test says so.
#ifndef RETICK_TESTS_SCRIPTED_PEER_H
#define RETICK_TESTS_SCRIPTED_PEER_H

#include "net/link.h"
#include "net/membership.h"
#include "net/probe.h"
#include "net/roster.h"
#include "rig/blank_game.h"

#include <retick/adapter.h>

#include <stdio.h>
#include <stdlib.h>

#define BYTES(...) ((rtk_bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})})
#define NO_BYTES ((rtk_bytes){0})

#define expect_text(actual, expected)                                                              \
    do {                                                                                           \
        const char *text = actual;                                                                 \
        cr_expect_str_eq(text, expected, "\"%s\" is not \"%s\"", text, expected);                  \
    } while (0)

// ---- Games

typedef struct {
    uint8_t move;
} Stick;
RTK_INPUT(Stick, RTK_FIELD(move, .min = 0, .max = 9));

// A command of the shared phase, a shorter one, and one of the server phase.
typedef struct {
    uint8_t number;
} Shout, Whisper;
RTK_COMMAND(Shout, RTK_FIELD(number, .min = 0, .max = 99));
RTK_EMPTY_COMMAND(Nod);
RTK_COMMAND(Whisper, RTK_FIELD(number));

static rtk_game_desc small_game_desc;

static inline void score_first_player(rtk_tick *tick) {
    rtk_write(tick, Score)->points += rtk_input(tick, (rtk_player){1}, Stick)->move;
}

static inline void ignore_command(rtk_tick *tick) {
    (void)tick;
}

static inline void declare_small_game(rtk_game *game) {
    rtk_describe_game(game, &small_game_desc);
    RTK_SYSTEM(game, score_first_player, RTK_WRITE(Score));
    RTK_ON(game, Shout, ignore_command);
    RTK_ON(game, Nod, ignore_command);
    RTK_ON(game, Whisper, ignore_command, RTK_ON_SERVER);
}

// Its input is one byte, and by default it has three players.
static inline const rtk_game *small_game(rtk_game_desc desc) {
    desc.struct_size = sizeof desc;
    desc.max_players = desc.max_players ? desc.max_players : 3;
    desc.tick_rate = TICK_RATE;
    desc.input = RTK_TYPE(Stick);
    small_game_desc = desc;
    return build_game(declare_small_game);
}

static inline void *create_stateless(const rtk_setup *setup) {
    return setup->host;
}

static inline void advance_stateless(void *game, const void *inputs, uint64_t present) {
    (void)game, (void)inputs, (void)present;
}

static inline size_t save_stateless(void *game, void *buffer, size_t capacity) {
    (void)game;
    if (capacity) {
        *(uint8_t *)buffer = 0;
    }
    return 1;
}

static inline bool load_stateless(void *game, const void *buffer, size_t size) {
    (void)game, (void)buffer;
    return size == 1;
}

static inline void destroy_adapter_game(void *game) {
    rtk_game_destroy(game);
}

// A game without state, for what only an adapter can declare.
static inline const rtk_game *adapter_game(rtk_adapter adapter) {
    adapter.struct_size = sizeof adapter;
    adapter.tick_rate = TICK_RATE;
    adapter.create = adapter.create ? adapter.create : create_stateless;
    adapter.advance = advance_stateless;
    adapter.save = save_stateless;
    adapter.load = adapter.load ? adapter.load : load_stateless;
    rtk_build_desc desc = {sizeof desc, .allocator = counted_allocator(), .adapter = &adapter};
    rtk_game *game;
    cr_assert_eq(rtk_game_build(&desc, &game), RTK_OK);
    on_close(destroy_adapter_game, game);
    return game;
}

// ---- The machine and its peers

typedef struct Peer {
    rtk_address address;
    rt_link link;
    bool deaf;

    // What it has received.
    char handshakes[512];
    rt_handshake fields; // of the latest handshake
    rt_probe probe;      // the latest datagram of migration, if the test knows its key
    uint32_t data_count;
    uint8_t extra[RT_MAX_EXTRA_BYTES];
    size_t extra_size;

    // Its latest datagram.
    uint8_t sent[RTK_MAX_DATAGRAM_BYTES];
    size_t sent_size;
    bool accepted;
} Peer;

static rtk_machine *machine;
static const rtk_game *machine_game;
static uint64_t time_us;
static Peer peers[6];
static rt_memory peer_memory;
static uint64_t probe_key;
static void (*watch)(const rtk_note *note);

static inline const rtk_machine_info *machine_info(void) {
    return rtk_machine_get_info(machine);
}

static inline void append_word(char *text, size_t capacity, const char *word) {
    size_t used = strlen(text);
    snprintf(text + used, capacity - used, "%s%s", used ? " " : "", word);
}

static inline void receive_at_peer(void *context, const rtk_address *to, rtk_bytes datagram) {
    static const char *const names[] = {"hello", "refusal", "challenge", "join",
                                        "",      "",        "close",     "close"};
    (void)context;
    cr_assert(to->bytes[0] >= 1 && to->bytes[0] <= COUNT(peers), "a datagram for nobody");
    Peer *peer = &peers[to->bytes[0] - 1];
    rt_datagram_kind kind = rt_kind_of(datagram);
    rt_arrival arrival;
    if (kind == RT_MIGRATION) {
        static const char *const kinds[] = {"probe", "standing", "referral", "redirect"};
        rt_read_probe(datagram, *datagram.data == RT_REDIRECT ? peer->link.key : probe_key,
                      &peer->probe);
        append_word(peer->handshakes, sizeof peer->handshakes, kinds[*datagram.data - RT_PROBE]);
        return;
    }
    if (kind != RT_CLIENT_DATA && kind != RT_SERVER_DATA) {
        cr_assert(rt_read_handshake(datagram, &peer->fields));
        append_word(peer->handshakes, sizeof peer->handshakes, names[kind]);
        return;
    }
    peer->data_count++;
    if (!peer->deaf && rt_link_recognises(&peer->link, datagram)) {
        cr_assert(rt_link_receive(&peer->link, time_us, datagram, &arrival));
        peer->extra_size = arrival.extra.left;
        memcpy(peer->extra, arrival.extra.at, peer->extra_size);
    }
}

// The kinds of the handshakes that it has received since the last call.
static inline const char *take_handshakes(Peer *peer) {
    static char taken[sizeof peer->handshakes];
    memcpy(taken, peer->handshakes, sizeof taken);
    peer->handshakes[0] = '\0';
    return taken;
}

static inline void pass_note(void *context, const rtk_note *note) {
    (void)context;
    if (watch) {
        watch(note);
    }
}

static inline void stop_machine(void *unused) {
    (void)unused;
    rtk_machine_destroy(machine);
    machine = NULL;
    for (size_t i = 0; i < COUNT(peers); i++) {
        rt_link_close(&peers[i].link);
        peers[i] = (Peer){.address = {{(uint8_t)(i + 1)}}};
    }
}

// Replaces the machine and the peers. The first peer is its default server.
static inline void start_machine(const rtk_game *game, bool headless) {
    stop_machine(NULL);
    take_said();
    time_us = 5000000;
    machine_game = game;
    rtk_machine_desc desc = {sizeof desc,
                             game,
                             counted_allocator(),
                             {pass_note, NULL, UINT64_MAX},
                             .entropy = 1,
                             .now_us = time_us,
                             .send = receive_at_peer,
                             .default_server = peers[0].address,
                             .headless = headless};
    cr_assert_eq(rtk_machine_create(&desc, &machine), RTK_OK);
    on_close(stop_machine, NULL);
}

// Updates the machine once, after this long.
static inline void elapse(uint64_t passed_us) {
    time_us += passed_us;
    cr_assert_eq(rtk_machine_update(machine, time_us), RTK_OK);
}

static inline void elapse_ticks(uint32_t ticks) {
    for (uint32_t i = 0; i < ticks; i++) {
        elapse(TICK_US);
    }
}

// This and the functions below return whether the machine accepted the datagram.
static inline bool deliver(const Peer *from, rtk_bytes datagram) {
    uint64_t dropped = machine_info()->datagrams_dropped;
    rtk_machine_receive(machine, time_us, &from->address, datagram);
    return machine_info()->datagrams_dropped == dropped;
}

static inline bool repeat_latest(const Peer *from) {
    return deliver(from, (rtk_bytes){from->sent, from->sent_size});
}

static inline void transmit(void *context, const rtk_address *to, rtk_bytes datagram) {
    (void)to;
    Peer *from = context;
    memcpy(from->sent, datagram.data, datagram.size);
    from->sent_size = datagram.size;
    from->accepted = repeat_latest(from);
}

static inline bool send_handshake(Peer *from, rt_datagram_kind kind, rt_handshake fields) {
    rt_send_handshake(&(rt_transport){transmit, from}, NULL, kind, &fields);
    return from->accepted;
}

static inline bool send_probe(Peer *from, uint64_t key, rt_probe probe) {
    rt_send_probe(&(rt_transport){transmit, from}, NULL, key, &probe);
    return from->accepted;
}

// These two answer the latest probe that the peer has received.
static inline bool answer_as_host(Peer *from, rt_host_standing standing) {
    rt_probe answer = from->probe;
    answer.kind = RT_STANDING;
    answer.epoch_id = standing.epoch_id;
    answer.standing = standing;
    return send_probe(from, probe_key, answer);
}

static inline bool refer(Peer *from, const Peer *host, uint64_t epoch_id) {
    rt_probe answer = from->probe;
    answer.kind = RT_REFERRAL;
    answer.epoch_id = epoch_id;
    answer.host = host->address;
    return send_probe(from, probe_key, answer);
}

static inline bool flush_with(Peer *from, rtk_bytes extra) {
    rt_link_flush(&from->link, &(rt_transport){transmit, from}, time_us, extra, 0);
    return from->accepted;
}

static inline bool flush(Peer *from) {
    return flush_with(from, NO_BYTES);
}

static inline bool send_message(Peer *from, uint32_t kind, rtk_bytes body) {
    rt_outbound_write(&from->link.out, kind, body);
    return flush(from);
}

static inline bool send_close(Peer *from, rtk_ending ending) {
    rt_datagram_kind kind = from->link.kind == RT_CLIENT_DATA ? RT_CLIENT_CLOSE : RT_SERVER_CLOSE;
    return send_handshake(from, kind, (rt_handshake){.key = from->link.key, .ending = ending});
}

static inline void open_link(Peer *peer, rt_datagram_kind kind, uint64_t key) {
    rt_link_close(&peer->link);
    rt_link_open(&peer->link, &peer_memory, kind, &peer->address, key);
}

static inline bool take_message(Peer *peer, rt_message *message) {
    bool found = rt_inbound_peek(&peer->link.in, message);
    if (found) {
        rt_inbound_take(&peer->link.in, message);
    }
    return found;
}

// Takes all the messages that wait in its stream, and returns their kinds.
static inline const char *take_messages(Peer *peer) {
    static const char *const names[2][RT_MESSAGE_KINDS] = {
        {"record", "membership", "world", "welcome", "pause"},
        {"command", "ready", "repair", "version", "pause"}};
    static char taken[512];
    taken[0] = '\0';
    for (rt_message message; take_message(peer, &message);) {
        append_word(taken, sizeof taken, names[peer->link.kind == RT_SERVER_DATA][message.kind]);
    }
    return taken;
}

// The bytes last until the test ends.
static inline rtk_bytes encoded(rtk_value command) {
    uint8_t *bytes = malloc(RTK_MAX_COMMAND_BYTES);
    on_close(free, bytes);
    size_t size = 0;
    char problem[RTK_PROBLEM_BYTES];
    cr_assert_eq(rtk_encode_command(machine_game, command, bytes, &size, problem), RTK_OK);
    return (rtk_bytes){bytes, size};
}

typedef struct Welcome {
    uint64_t match;
    uint32_t tick, player_slot;
    bool resumed;
    uint16_t commands_taken;
    uint64_t timeout_us, epoch;
    rtk_identity identity;
    uint64_t epoch_id;
} Welcome;

#endif
