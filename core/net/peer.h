// The server's own state, and what it keeps for each client.
#ifndef RETICK_NET_PEER_H
#define RETICK_NET_PEER_H

#include "net/admissions.h"
#include "net/merge.h"

enum {
    RT_INPUT_RING = 256,
    RT_SPENT_KEYS = 256
};

typedef enum rt_peer_state {
    RT_PEER_LOADING, // it hasn't said that it has the world
    RT_PEER_READY,
    RT_PEER_EXPECTED, // it played under the last host or in the saved match, and has yet to connect
                      // to this one
    RT_PEER_AWAY,     // disconnected; its player slot is kept until someone else needs it
    RT_PEER_LEFT,
} rt_peer_state;

typedef struct rt_peer {
    rt_peer_state state;
    uint32_t player_slot; // beyond the game's players, for a spectator
    uint64_t ticket;      // derived from its token, so that a new host needn't know that
    uint64_t issued;
    rt_approval approval;
    uint64_t options_sent; // tells which of the server's lists of options it has
    rt_link link;
    uint64_t silence_us;
    uint64_t max_backlog;
    uint64_t world_ends_at; // in the stream
    bool has_returned;      // to a player slot that it had on an earlier connection
    bool wants_world, wants_membership;
    bool is_newcomer; // the latest tick had another player in its slot
    bool is_muted;    // another peer may have its address, so it gets nothing until it sends
    uint64_t membership_ends_at;
    rt_viewer *viewer;
    uint64_t block_ends_at, block_sent_us; // of a block of owner state, to tell when it lags
    uint32_t version;                      // of the latest match code that it has

    bool has_arrival;
    uint32_t arrival;           // of its newest datagram
    uint8_t datagrams_received; // wraps
    uint64_t idle_ticks_at_welcome;
    uint64_t looked_ahead_to; // in its stream: all but commands were handled up to here, in a pause

    bool has_input[RT_INPUT_RING]; // for the ticks to come
    uint32_t input_tick;           // what its latest input was meant for
    uint16_t commands_taken;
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
    uint64_t leaving; // player slots kept empty for a tick, so a leave and a join don't cancel

    rt_peer *peers[RTK_MAX_PLAYERS + RTK_MAX_SPECTATORS];
    uint32_t peer_end; // past the last player slot that has been used
    uint64_t spent_keys[RT_SPENT_KEYS];
    uint32_t spent_count;
    rt_admissions admissions;

    uint16_t first_command;
    rt_buffer own_commands; // each a varint size and its bytes
    uint32_t own_command_count;
    uint32_t wanted_version;
    uint64_t offered_at_us;

    rt_membership membership;
    rt_merge merge;

    rt_pause pause;
    bool has_pause_news;  // that its clients are still to be sent
    bool has_saved_pause; // match code's, which goes on when a saved match's players are back
    rtk_pause_desc saved_pause;

    rt_buffer spectator_roles;
    rt_buffer commands, message, restricted;
};

static inline rtk_status rt_server_status(const rt_server *server) {
    return server->endpoint.memory->exhausted || server->match->memory.exhausted ? RTK_NO_MEMORY
                                                                                 : RTK_OK;
}

static inline bool rt_is_connected(const rt_peer *peer) {
    return peer && peer->state <= RT_PEER_READY;
}

static inline bool rt_holds_player_slot(const rt_peer *peer) {
    return peer && peer->state <= RT_PEER_EXPECTED;
}

// Whether the player that the latest tick had in this slot still holds it.
static inline bool rt_is_still_playing(const rt_server *server, uint32_t player_slot) {
    return rt_roster_has(&server->settled, player_slot) && !(server->leaving >> player_slot & 1) &&
           rt_holds_player_slot(server->peers[player_slot]);
}

// Whether it is a player of the saved match who hasn't come back yet.
static inline bool rt_is_awaited(const rt_peer *peer) {
    return peer && peer->state == RT_PEER_EXPECTED && !peer->ticket;
}

static inline uint8_t *rt_peer_input(const rt_server *server, rt_peer *peer, uint32_t index) {
    return peer->inputs + (size_t)index * server->endpoint.game->info.input_size;
}

// admission.c: HELLO and JOIN, and the end of a connection.
bool rt_answer_hello(rt_server *server, const rtk_address *from, const rt_handshake *hello);
bool rt_admit(rt_server *server, const rtk_address *from, rtk_bytes datagram, rt_handshake *join);
void rt_disconnect(rt_server *server, rt_peer *peer, rt_peer_state state);
void rt_send_close(const rt_server *server, const rt_peer *peer, rtk_ending ending);
// Tells a client that this server is stopping, or to which host it has yielded.
void rt_send_shutdown(const rt_server *server, const rtk_address *to, uint64_t key);
// Puts a new peer in a player slot, and frees any that was there. NULL if memory ran out.
rt_peer *rt_peer_create(rt_server *server, uint32_t player_slot, uint64_t ticket,
                        const uint8_t *input);
void rt_peer_free(rt_server *server, rt_peer *peer);

// sending.c. The record is of the tick from `before` to server->world, and from `settled` to
// `next`.
void rt_send_record(rt_server *server, const rtk_record *record, const rtk_world *before);
// Writes the options of the match, unless the peer has them. Returns whether it did.
bool rt_write_new_options(const rt_server *server, rt_peer *peer, rt_buffer *out);
void rt_flush_peers(rt_server *server);

// spectator_roles.c. The first takes effect at the next update, which follows each tick.
void rt_give_spectator_roles(rt_server *server, rtk_identity identity, uint32_t roles);
void rt_update_spectator_roles(rt_server *server);
uint32_t rt_spectator_roles(const rt_server *server, const rt_peer *peer);

// migration.c
void rt_begin_epoch(rt_server *server, const rt_inheritance *from);
void rt_send_membership(rt_server *server);
void rt_inherit_players(rt_server *server, const rt_inheritance *from);

// pausing.c. A change takes effect when it is announced, which must be between two records.
void rt_begin_pause(rt_server *server, rtk_pause_cause cause, rtk_player player,
                    const rtk_pause_desc *desc);
void rt_pause_if_match_code_asked(rt_server *server);
void rt_take_pause_request(rt_server *server, const rt_peer *peer, rt_reader in);
void rt_inherit_pause(rt_server *server, const rt_pause *pause);
void rt_announce_pause(rt_server *server);
void rt_send_pause(const rt_server *server, rt_peer *peer);
// Call it when a tick is due. True if that tick is to be idle.
bool rt_stays_paused(rt_server *server);

// saving.c
void rt_await_saved_players(rt_server *server, const rt_saved_match *saved, uint64_t timeout_us);
bool rt_are_saved_players_back(const rt_server *server);
// Those who haven't connected leave on the next tick.
void rt_stop_awaiting_players(rt_server *server);

// receiving.c: what a client sends.
void rt_take_inputs(rt_server *server, rt_peer *peer, rt_reader in);
// Reads its stream, and adds its commands for this tick to server->commands.
void rt_take_messages(rt_server *server, rt_peer *peer, uint32_t tick);
// The same for the server's own. Returns how many of their bytes to drop after the tick.
size_t rt_take_own_commands(rt_server *server);
// For an idle tick: handles the messages that wait behind commands, and leaves those.
void rt_take_messages_past_commands(rt_server *server, rt_peer *peer);
// Its input for this tick: the one that came for it, or else the latest before that.
const uint8_t *rt_input_for_tick(rt_server *server, rt_peer *peer, uint32_t tick);

#endif
