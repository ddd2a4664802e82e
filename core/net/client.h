// The client: it joins a server, predicts ahead of it, and takes its corrections.
#ifndef RETICK_NET_CLIENT_H
#define RETICK_NET_CLIENT_H

#include "net/delay.h"
#include "net/election.h"
#include "net/membership.h"
#include "net/pause.h"
#include "net/prediction.h"

// Writes this player's encoded input for a tick that is about to be predicted for the first time.
typedef struct rt_input_source {
    void (*sample)(void *context, rtk_player player, uint8_t *encoded);
    void *context;
} rt_input_source;

typedef enum rt_connection {
    RT_GREETING,
    RT_JOINING,
    RT_OPEN,
    RT_ELECTING, // it considers the host lost
    RT_OVER
} rt_connection;

typedef struct rt_pacing {
    rt_delay delay;
    rt_pause pause;
    bool is_pause_outdated;   // it was announced on an earlier connection
    int64_t moves_from;       // the position of the first tick after the latest pause
    uint64_t request_ends_at; // in the stream: this player's latest request to pause or resume
} rt_pacing;

typedef struct rt_client {
    rt_endpoint endpoint;
    rt_input_source input;
    rtk_join_desc desc;
    rt_prediction prediction;
    rtk_ending ending;

    rtk_identity identity;
    char reason[RTK_MAX_REASON_BYTES + 1]; // for the ending
    uint8_t payload[RTK_MAX_PAYLOAD_BYTES];

    rt_connection connection;
    rt_handshake handshake;
    rt_link link;
    uint64_t attempts;
    uint64_t attempt_age_us, since_sent_us, silence_us, server_timeout_us;
    rtk_ending server_ending; // received, for the next update to act on
    bool welcomed, awaiting_world, has_played, reconnecting;

    rt_clock clock;
    rt_pacing pacing;
    uint32_t base_tick; // position 0 of the clock
    int64_t confirmed_position, arrival;
    int64_t counted_sent;
    uint8_t counted_received;
    uint32_t acknowledged_input_tick, sent_input_tick;

    bool resuming;             // it has been welcomed, and has yet to get a world since
    uint16_t commands_taken;   // by the server
    uint32_t commands_written; // of the pending ones, to this or an earlier stream

    uint32_t version; // of the latest match code that this machine has
    uint32_t epoch;
    rt_membership membership;
    rt_search search;
} rt_client;

// NULL if memory ran out.
rt_client *rt_client_create(const rt_endpoint *endpoint, const rtk_join_desc *desc,
                            rt_input_source input);
// Tells the server that this player has left.
void rt_client_destroy(rt_client *client);

// It never sends or runs game code, so a server in the same machine can call it as it sends.
bool rt_client_receive(rt_client *client, uint64_t now_us, const rtk_address *from,
                       rtk_bytes datagram);
rtk_status rt_client_update(rt_client *client, uint64_t now_us);
// Takes an encoded command, with the number by which notes name it.
rtk_status rt_client_send(rt_client *client, rtk_bytes command, uint64_t number, rt_errors *errors);

// Does nothing if one is in transit, or will come with the next connection.
void rt_client_ask_for_world(rt_client *client);

// Tells the server that this machine has that version, and reruns its predicted ticks.
void rt_client_offer(rt_client *client, const rtk_game *game);

rtk_state rt_client_state(const rt_client *client);
rtk_player rt_client_player(const rt_client *client);
// The same as the confirmed world has it, which may be from before this machine got its slot.
rtk_player rt_client_shown_player(const rt_client *client);

static inline bool rt_client_is_exhausted(const rt_client *client) {
    return client->endpoint.memory->exhausted || client->prediction.match->memory.exhausted;
}

// pacing.c: the clock, input delay and pauses.
void rt_advance_clock(rt_client *client, uint64_t passed_us);
// How many ticks it may predict beyond the confirmed one.
uint32_t rt_prediction_limit(const rt_client *client);
// Whether input delay leaves the next record in the stream, until its tick is to be presented.
bool rt_holds_next_record(const rt_client *client);
// Samples inputs and predicts ticks.
void rt_run_due_ticks(rt_client *client);
// How far the clock is from the tick before the predicted one to that one: 0 to 1.
float rt_client_blend(const rt_client *client);
bool rt_take_pause(rt_client *client, rt_reader in);
// For a welcome, and for a world. A server announces any pause between these two.
void rt_restart_pacing(rt_client *client);
void rt_drop_outdated_pause(rt_client *client);
// Whether its player has all that it can get before a paused match resumes, and isn't in that
// match.
bool rt_joins_after_pause(const rt_client *client);
void rt_client_request_pause(rt_client *client, bool resumes);

// connection.c: the handshake, timeouts and reconnecting.
void rt_start_attempt(rt_client *client);
void rt_update_connection(rt_client *client, uint64_t passed_us);
void rt_end_connection(rt_client *client, rtk_ending ending);

// election.c. A client that has won waits for its machine to start a server, and to rt_follow it.
bool rt_can_elect(const rt_client *client);
void rt_run_election(rt_client *client, uint64_t passed_us);
rt_ballot rt_own_ballot(const rt_client *client);
bool rt_take_ballot(rt_client *client, const rtk_address *from, const rt_probe *probe);

// search.c: finding a host.
void rt_update_search(rt_client *client, uint64_t passed_us);
bool rt_client_take_probe(rt_client *client, uint64_t now_us, const rtk_address *from,
                          rtk_bytes datagram);
// Connects to a host whose match has all the ticks that this client has confirmed.
void rt_follow(rt_client *client, const rtk_address *host, const rt_host_standing *standing);
// Ends the connection. The machine then joins that host with a new client, which it prepares.
void rt_supersede(rt_client *client, const rtk_address *host);
void rt_prepare_rejoin(rt_client *client, const rt_client *before, const rt_membership *known);

#endif
