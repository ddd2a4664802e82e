// The encrypted transport, with no socket, clock or random numbers of its own, so that it can be
// fuzzed and run on a simulated network. docs/udp-protocol.md describes what it sends.
#ifndef RETICK_UDP_ENGINE_H
#define RETICK_UDP_ENGINE_H

#include <retick/udp.h>

enum {
    // A longer datagram is cut to this size, which no machine accepts.
    RT_MAX_PAYLOAD_BYTES = RTK_MAX_DATAGRAM_BYTES + 1,
    RT_MAX_PACKET_BYTES = RT_MAX_PAYLOAD_BYTES + RTK_UDP_OVERHEAD_BYTES,
};

// A peer, and our own address as that peer knows it. To send, a `local` of zero means any.
typedef struct rt_route {
    rtk_address remote, local;
} rt_route;

typedef struct rt_engine_desc {
    rtk_allocator allocator;
    const rtk_udp_security *security; // may be NULL
    rtk_udp_info *info;               // for its key and its counters
    // Neither may call the engine.
    void (*send)(void *context, const rt_route *route, rtk_bytes packet);
    void (*random)(void *context, void *bytes, size_t size);
    void *context;
} rt_engine_desc;

typedef struct rt_engine rt_engine;

rtk_status rt_engine_create(const rt_engine_desc *desc, rt_engine **created,
                            char problem[RTK_PROBLEM_BYTES]);
// Tells its peers, and wipes its keys. Accepts NULL.
void rt_engine_destroy(rt_engine *engine);

// Moves its clock on, which repeats handshakes and expires sessions. The date is for tickets.
void rt_engine_advance(rt_engine *engine, uint64_t passed_us, uint64_t date_s);
// Opens a session if there is none. The datagram waits for that, or is lost.
void rt_engine_send(rt_engine *engine, const rtk_address *to, rtk_bytes datagram);
// Accepts untrusted bytes. Returns true if they held a datagram, which is then in `payload`.
bool rt_engine_receive(rt_engine *engine, const rt_route *route, rtk_bytes packet,
                       uint8_t payload[RT_MAX_PAYLOAD_BYTES], size_t *size);
// Whether a packet that starts with this byte may hold a datagram.
bool rt_may_hold_datagram(uint8_t first_byte);

// Tells the machine of refusals, and of peers that have changed.
void rt_engine_report(rt_engine *engine, rtk_machine *machine);
// The same, and it learns the machine's role and its match's secret.
void rt_engine_sync(rt_engine *engine, rtk_machine *machine);
// Valid until the next call on this engine. NULL if there is no session with that address.
const rtk_udp_peer_info *rt_engine_peer(rt_engine *engine, const rtk_address *address);

#endif
