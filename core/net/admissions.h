// What a server keeps in order to decide who is in its match: requests to join, kicks and bans, and
// what it has yet to say of them in a record.
#ifndef RETICK_NET_ADMISSIONS_H
#define RETICK_NET_ADMISSIONS_H

#include "match/identities.h"
#include "net/server.h"

// What a client was let in with.
typedef struct rt_approval {
    rtk_identity identity;
    uint32_t roles;
    uint32_t profile_size;
    char profile[RTK_MAX_PROFILE_BYTES];
} rt_approval;

typedef struct rt_admissions {
    uint64_t salt;
    bool inherits_approval; // an earlier host had an approver
    uint64_t requests;
    rt_buffer applicants;   // see approval.c
    rt_buffer barred;       // rt_barred, which the world's table follows a tick later
    rt_buffer recent_kicks; // see kicks.c
    rt_buffer entries;      // for coming records, as rt_write_entry writes them
    rt_buffer tick_entries;
} rt_admissions;

struct rt_peer;

// ---- approval.c

bool rt_needs_approval(const rt_server *server);
// False if the client has been refused, or has to wait.
bool rt_approve(rt_server *server, const rtk_address *from, const rt_handshake *join,
                rt_approval *approval);
// False unless the datagram is the close of a client that was waiting.
bool rt_withdraw_request(rt_server *server, const rtk_address *from, rtk_bytes datagram);
void rt_expire_requests(rt_server *server);
// Tells the clients that are waiting that the server is stopping.
void rt_close_requests(const rt_server *server);

// ---- kicks.c

// Tells a client with this key that it is refused or kicked, and notes that.
void rt_turn_away(rt_server *server, rtk_client_info client, uint64_t key);
// Turns the client away, and returns true, if it may not join with this identity.
bool rt_is_barred(rt_server *server, const rtk_address *from, const rt_handshake *join,
                  rtk_identity identity);
// Closes the connection in this slot if it has the joining client's identity, but another token.
// False if that is the host's own, and the client was turned away instead.
bool rt_replace_connection(rt_server *server, const rtk_address *from, const rt_handshake *join,
                           uint32_t player_slot);
// Forgets that the peer was kicked, and notes that it is in.
void rt_let_in(rt_server *server, const struct rt_peer *peer);
// Tells a kicked client again, as it is still sending.
void rt_repeat_kick(rt_server *server, const rtk_address *from, size_t received_bytes);
// Carries out what the tick's server code asked for.
void rt_apply_kicks(rt_server *server);

// ---- arrivals.c

// Starts from the table of the server's first world.
void rt_admissions_init(rt_server *server, bool is_successor);
void rt_admissions_free(rt_admissions *admissions);
// False if the match is full.
bool rt_find_player_slot(const rt_server *server, const rt_handshake *join, rtk_identity identity,
                         uint32_t *player_slot);
// False while the world has someone else in the peer's slot, or the peer in another slot.
bool rt_may_take_slot(const rt_server *server, const struct rt_peer *peer);
// What the world remembers of a peer that played under the last host.
rt_approval rt_approval_in_slot(const rt_server *server, const struct rt_peer *peer);
// Puts the entries for the tick from `settled` to `next` into server->commands.
void rt_add_entries(rt_server *server);

#endif
