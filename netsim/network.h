// The private state of a network: its nodes and the directions between them.
#ifndef NETSIM_NETWORK_H
#define NETSIM_NETWORK_H

#include "packets.h"
#include "sampling.h"

typedef struct number_range {
    uint64_t first, last;
} number_range;

typedef struct chosen_drops {
    number_range *pending; // the one that starts soonest is last
    size_t count, capacity;
    uint64_t through_number; // the end of the ranges that have started
    rtk_netsim_predicate *predicate;
    void *predicate_context;
} chosen_drops;

typedef struct direction {
    rtk_netsim_link link;
    rtk_netsim_stats stats;
    random_stream stream;
    chosen_drops drops;
    packet_list in_flight; // in the order sent; also in the schedule, unless held
    uint64_t last_due_us;  // with a rate, the next packet queues behind this time
    uint64_t rate_carry;   // the part of a microsecond not yet charged, times the rate
    bool partitioned, held;
} direction;

typedef struct network_node {
    direction **outgoing; // NULL, or an entry for each node, which is NULL until it is used
    packet_list inbox;
    stored_packet *lent; // what the last receive returned
} network_node;

struct rtk_netsim {
    memory_source memory;
    uint64_t seed;
    uint32_t inbox_limit;
    rtk_netsim_tap *tap;
    void *tap_context;
    bool in_callback;
    uint64_t now_us;
    uint64_t next_serial;
    direction unused; // stands for each direction that has not been made yet
    rtk_netsim_stats totals;
    packet_pool pool;
    packet_schedule schedule; // has room for held packets too, so that a release cannot fail
    network_node nodes[RTK_NETSIM_MAX_NODES];
};

// Finds or makes a direction for a call that will change it.
rtk_netsim_status rtk_netsim_open_direction(rtk_netsim *net, uint32_t from, uint32_t to,
                                            direction **way);
// Counts an event and passes it to the tap.
void rtk_netsim_report(rtk_netsim *net, direction *way, rtk_netsim_event_kind kind,
                       rtk_netsim_loss loss, const stored_packet *packet);
bool rtk_netsim_picks(rtk_netsim *net, rtk_netsim_predicate *predicate, void *context,
                      const stored_packet *packet);
// Ends a packet that is in no list.
void rtk_netsim_lose(rtk_netsim *net, direction *way, stored_packet *packet, rtk_netsim_loss loss);
// Takes a packet out of its direction and the schedule.
void rtk_netsim_remove_in_flight(rtk_netsim *net, direction *way, stored_packet *packet);

#endif
