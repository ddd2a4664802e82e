// The server: it takes players' inputs and commands, settles each tick, and sends its record.
#ifndef RETICK_NET_SERVER_H
#define RETICK_NET_SERVER_H

#include "match/saved_match.h"
#include "net/endpoint.h"
#include "net/membership.h"
#include "net/pause.h"

typedef struct rt_server rt_server;

// What the winner of an election knows of the match that it takes over.
typedef struct rt_inheritance {
    const rtk_world *world;
    const rt_roster *roster;
    const rt_membership *membership;
    uint64_t match;
    uint32_t player_slot;
    const rt_pause *pause;
    bool host_closed; // the last host left on purpose
} rt_inheritance;

// Without `inheritance` it starts a new match. Fails if memory ran out, or the game can't start.
rtk_status rt_server_create(const rt_endpoint *endpoint, const rtk_hosting_desc *desc,
                            const rt_inheritance *inheritance, rt_server **out);
rtk_status rt_server_create_from_save(const rt_endpoint *endpoint, const rtk_hosting_desc *desc,
                                      const rt_saved_match *saved, rt_errors *errors,
                                      rt_server **out);
// Tells its clients that the match is over.
void rt_server_destroy(rt_server *server);

// False if the datagram was of no use.
bool rt_server_receive(rt_server *server, uint64_t now_us, const rtk_address *from,
                       rtk_bytes datagram);
rtk_status rt_server_update(rt_server *server, uint64_t now_us);

// Takes an encoded command of the server's own, for its next tick.
rtk_status rt_server_send(rt_server *server, rtk_bytes command, rt_errors *errors);
// From the next tick on.
rtk_status rt_server_set_spectator_roles(rt_server *server, rtk_identity identity, uint32_t roles);
// Moves the match to this game's version, once all clients have it or the timeout has passed.
void rt_server_offer(rt_server *server, const rtk_game *game);

// For the machine that hosts. `player` is its own, or nobody.
void rt_server_pause(rt_server *server, rtk_player player, const rtk_pause_desc *desc);
void rt_server_resume(rt_server *server);
const rt_pause *rt_server_get_pause(const rt_server *server);

rtk_status rt_server_save(const rt_server *server, uint64_t host_token,
                          void (*write)(void *context, rtk_bytes bytes), void *context);

// approval.c and kicks.c: what <retick/admission.h> offers a host program.
const rtk_join_request_info *rt_server_waiting_join(rt_server *server, uint32_t index);
// False if no such request is waiting.
bool rt_server_answer_join(rt_server *server, uint64_t request, bool approved,
                           const rtk_join_answer *answer);
bool rt_server_client(const rt_server *server, uint32_t index, rtk_client_info *client);
// Kicks, bans or, for RT_NOT_BARRED, lifts a ban. RTK_MISUSE for the host's own player.
rtk_status rt_server_kick(rt_server *server, rt_barred who, const char *reason);

const rtk_world *rt_server_world(const rt_server *server);
// Sets its epoch and version.
void rt_server_describe(const rt_server *server, rtk_machine_info *info);

#endif
