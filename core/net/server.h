// The server: it takes players' inputs and commands, settles each tick, and sends its record.
#ifndef RETICK_NET_SERVER_H
#define RETICK_NET_SERVER_H

#include "net/endpoint.h"

typedef struct rt_server rt_server;

// Fails if memory ran out, or the game can't start.
rtk_status rt_server_create(const rt_endpoint *endpoint, const rtk_host_desc *desc,
                            rt_server **server);
// Tells its clients that the match is over.
void rt_server_destroy(rt_server *server);

// False if the datagram was of no use.
bool rt_server_receive(rt_server *server, uint64_t now_us, const rtk_address *from,
                       rtk_bytes datagram);
rtk_status rt_server_update(rt_server *server, uint64_t now_us);

const rtk_world *rt_server_world(const rt_server *server);

#endif
