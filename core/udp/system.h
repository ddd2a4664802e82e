// The system's calls for a UDP socket that never blocks. Each sets errno when it fails.
#ifndef RETICK_UDP_SYSTEM_H
#define RETICK_UDP_SYSTEM_H

#include "udp/engine.h"

// Fills in the port, if that was 0. On failure the caller closes any descriptor that isn't -1.
bool rt_bind_socket(rtk_address *local, int *opened);
// `bound` is the socket's address. If that is a wildcard, these two use the route's `local`.
bool rt_send_to(int descriptor, const rtk_address *bound, const rt_route *route, rtk_bytes packet);
// *size is the room in `packet`, and then what arrived.
bool rt_receive_from(int descriptor, const rtk_address *bound, rt_route *route, uint8_t *packet,
                     size_t *size);

#endif
