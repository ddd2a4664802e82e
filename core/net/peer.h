// The server's own state, and what it keeps for each client.
#ifndef RETICK_NET_PEER_H
#define RETICK_NET_PEER_H

#include "net/server.h"

enum {
    RT_INPUT_RING = 256,
    RT_SPENT_KEYS = 256
};

typedef enum rt_peer_state {
    RT_PEER_LOADING, // it hasn't said that it has the world
    RT_PEER_READY,
    RT_PEER_AWAY, // its connection is lost; the place waits for it until someone else needs it
    RT_PEER_LEFT,
} rt_peer_state;

typedef struct rt_peer {
    rt_peer_state state;
    uint32_t place; // beyond the game's players, for a spectator
    uint64_t token, issued;
    rt_link link;
    uint64_t silence_us;
    uint64_t most_backlog;
    uint64_t world_ends_at; // in the stream
    bool wants_world;

    bool has_arrival;
    uint32_t arrival; // of its newest datagram
    uint8_t heard;    // datagrams, wrapping

    bool has_input[RT_INPUT_RING]; // for the ticks to come
    uint32_t input_tick;           // what its latest input was meant for
    uint16_t commands_taken, commands_told;
    uint8_t inputs[]; // the ring, and then the latest
} rt_peer;

struct rt_server {
    rt_endpoint endpoint;
    rt_notifier notifier;
    uint64_t id, timeout_us;
    uint64_t age_us;
    bool waiting;        // for enough players to run the first tick
    uint64_t tick_parts; // of the next tick, that have passed

    rtk_match *match;
    const rtk_world *world;
    rt_roster settled, next;
    uint64_t leaving; // places that stay empty for a tick, so that a leave and a join stay two

    rt_peer *peers[RTK_MAX_PLAYERS + RTK_MAX_SPECTATORS];
    uint32_t peer_end; // past the last place that has been used
    uint64_t spent_keys[RT_SPENT_KEYS];
    uint32_t spent_count;

    rt_buffer commands, message;
};

static inline bool rt_is_connected(const rt_peer *peer) {
    return peer && peer->state <= RT_PEER_READY;
}

static inline uint8_t *rt_peer_input(const rt_server *server, rt_peer *peer, uint32_t index) {
    return peer->inputs + (size_t)index * server->endpoint.game->info.input_size;
}

// admission.c: HELLO and JOIN, and the end of a connection.
bool rt_answer_hello(rt_server *server, const rtk_address *from, const rt_handshake *hello);
bool rt_admit(rt_server *server, const rtk_address *from, rtk_bytes datagram, rt_handshake *join);
void rt_disconnect(rt_server *server, rt_peer *peer, rt_peer_state state);
void rt_send_close(const rt_server *server, const rt_peer *peer, rtk_ending ending);
void rt_peer_free(rt_server *server, rt_peer *peer);

// intake.c: what a client sends.
void rt_take_inputs(rt_server *server, rt_peer *peer, rt_reader in);
// Reads its stream, and adds its commands for this tick to server->commands.
void rt_take_messages(rt_server *server, rt_peer *peer, uint32_t tick);
// Its input for this tick: the one that came for it, or else the latest before that.
const uint8_t *rt_input_for_tick(rt_server *server, rt_peer *peer, uint32_t tick);

#endif
