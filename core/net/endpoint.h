// What a server and a client are both given by the machine that they run on.
#ifndef RETICK_NET_ENDPOINT_H
#define RETICK_NET_ENDPOINT_H

#include "match/time.h"
#include "net/link.h"
#include "net/roster.h"

// The most time that one update counts toward a timeout, or that a server catches up on. A longer
// interval is treated as a stall of this machine, so that it neither times peers out nor rushes the
// match.
enum {
    RT_LONGEST_UPDATE_US = 250000
};

// What the host program and its transport contribute to approving a client.
typedef struct rt_host_approval {
    rtk_approver_desc approver;
    rtk_bytes (*ticket_of)(void *context, const rtk_address *address); // or NULL
    void *ticket_context;
} rt_host_approval;

typedef struct rt_endpoint {
    const rtk_game *game;
    rt_memory *memory;
    rtk_observer observer;
    rt_transport transport;
    rtk_machine_info *info;         // for its counters
    const rt_buffer *earlier_games; // const rtk_game *: the machine's, before its hot reloads
    uint64_t entropy, now_us;
    const rt_host_approval *approval;
} rt_endpoint;

// Makes a match that knows all the machine's versions of the code. Fills in what the endpoint has.
static inline rtk_status rt_endpoint_match(const rt_endpoint *endpoint, rtk_match_desc desc,
                                           rtk_match **match) {
    desc.struct_size = sizeof desc;
    desc.game = endpoint->game;
    desc.allocator = endpoint->memory->allocator;
    desc.observer = endpoint->observer;
    rtk_status status = rtk_match_create(&desc, match);
    for (uint32_t i = RT_COUNT(*endpoint->earlier_games, rtk_game *);
         status == RTK_OK && i-- > 0;) {
        status = rtk_match_add_version(*match, RT_ITEMS(*endpoint->earlier_games, rtk_game *)[i]);
    }
    return status;
}

static inline uint64_t rt_without_stall(uint64_t passed_us) {
    return passed_us < RT_LONGEST_UPDATE_US ? passed_us : RT_LONGEST_UPDATE_US;
}

// The server reports the arrival time of a client's datagram in 64ths of a tick, in 24 bits.
enum {
    RT_ARRIVAL_STEPS = 64,
    RT_ARRIVAL_BYTES = 3
};

#endif
