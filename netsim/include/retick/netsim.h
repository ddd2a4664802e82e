// A simulated datagram network in virtual time, whose every fault follows from one seed.
//
// Nodes are numbers below RTK_NETSIM_MAX_NODES and need no setting up. Each ordered pair of nodes
// is a direction, with its own settings, random stream and statistics. One thread at a time may
// use a network; separate networks share nothing. Pointers may be NULL only where that is said.
#ifndef RETICK_NETSIM_H
#define RETICK_NETSIM_H

#include <retick/netsim_link.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RTK_NETSIM_MAX_NODES 1024u
#define RTK_NETSIM_MAX_PAYLOAD_BYTES 65507u // as for UDP over IPv4
#define RTK_NETSIM_MAX_TIME_US (UINT64_C(1) << 62)
#define RTK_NETSIM_NEVER UINT64_MAX

typedef struct rtk_netsim rtk_netsim;

typedef enum rtk_netsim_status {
    RTK_NETSIM_OK = 0,
    RTK_NETSIM_INVALID,   // an argument is out of range; nothing changed
    RTK_NETSIM_NO_MEMORY, // nothing changed
    RTK_NETSIM_BUSY       // a callback tried to change its own network; nothing changed
} rtk_netsim_status;

// Only the library makes these, so fields may be added at the end.
typedef struct rtk_netsim_packet {
    uint32_t from, to;
    uint64_t number; // counts the sends in this direction from 1; a copy has its original's
    uint64_t sent_us;
    uint64_t due_us; // when it arrives or arrived; RTK_NETSIM_NEVER if it is not in flight
    const uint8_t *data;
    size_t size_bytes;
    bool duplicate; // the copy, not the original
    bool corrupted; // one bit of data is flipped
    bool reordered; // it skipped the delay
} rtk_netsim_packet;

// A packet starts with SENT, or DUPLICATED for a copy, and ends with DELIVERED or LOST.
typedef enum rtk_netsim_event_kind {
    RTK_NETSIM_SENT = 0,
    RTK_NETSIM_DUPLICATED,
    RTK_NETSIM_CORRUPTED,
    RTK_NETSIM_DELIVERED, // it reached the inbox of its node
    RTK_NETSIM_LOST
} rtk_netsim_event_kind;

typedef enum rtk_netsim_loss {
    RTK_NETSIM_NOT_LOST = 0,
    RTK_NETSIM_LOST_BY_CHANCE, // the link's loss setting
    RTK_NETSIM_LOST_QUEUE_FULL,
    RTK_NETSIM_LOST_TOO_BIG,
    RTK_NETSIM_LOST_PARTITION,
    RTK_NETSIM_LOST_CHOSEN,
    RTK_NETSIM_LOST_INBOX_FULL
} rtk_netsim_loss;

typedef struct rtk_netsim_event {
    rtk_netsim_event_kind kind;
    rtk_netsim_loss loss;
    uint64_t time_us; // never less than that of the event before
    const rtk_netsim_packet *packet;
} rtk_netsim_event;

// Only the library makes these. sent + duplicated = delivered + lost + in_flight.
typedef struct rtk_netsim_stats {
    uint64_t sent, duplicated, delivered, lost, in_flight;
    uint64_t corrupted;
    uint64_t reordered;                   // delivered packets that skipped the delay
    uint64_t sent_bytes, delivered_bytes; // payload only
    uint64_t lost_by_chance, lost_queue_full, lost_too_big, lost_partition, lost_chosen,
        lost_inbox_full;
} rtk_netsim_stats;

// What a callback is given lasts until it returns. It may read its network but not change it.
typedef void rtk_netsim_tap(void *context, const rtk_netsim_event *event);
typedef void rtk_netsim_visitor(void *context, const rtk_netsim_packet *packet);
typedef bool rtk_netsim_predicate(void *context, const rtk_netsim_packet *packet);

typedef struct rtk_netsim_desc { // zero or NULL means the default
    uint32_t struct_size;        // sizeof(rtk_netsim_desc)
    uint32_t inbox_limit;        // packets that may wait unread at one node; 65536
    uint64_t seed;
    const rtk_netsim_link *link; // what each direction starts with; copied; a perfect link
    rtk_netsim_tap *tap;         // receives every event of every packet
    void *tap_context;
    // Both or neither. Memory is aligned as malloc's is; allocate returns NULL when there is none.
    void *(*allocate)(void *context, size_t size_bytes);
    void (*release)(void *context, void *memory, size_t size_bytes);
    void *allocator_context;
} rtk_netsim_desc;

// Makes a network whose time is 0, which the caller destroys. On failure *net is NULL.
rtk_netsim_status rtk_netsim_create(const rtk_netsim_desc *desc, rtk_netsim **net);
// Frees the network and its packets, without events. Takes NULL. Not for use in a callback.
void rtk_netsim_destroy(rtk_netsim *net);

// ---- Time and traffic

// Moves time forward to now_us and delivers the packets that are due by then. Going back is
// INVALID.
rtk_netsim_status rtk_netsim_advance(rtk_netsim *net, uint64_t now_us);
uint64_t rtk_netsim_now_us(const rtk_netsim *net);
// When the next packet arrives at any node, or RTK_NETSIM_NEVER. Held packets don't count.
uint64_t rtk_netsim_next_delivery_us(const rtk_netsim *net);

// Sends a copy of data at the present time. As with UDP, a packet that gets lost is still OK.
// A packet with no delay is delivered at once. data may be NULL if size_bytes is 0.
rtk_netsim_status rtk_netsim_send(rtk_netsim *net, uint32_t from, uint32_t to, const void *data,
                                  size_t size_bytes);
// Takes the oldest packet from a node's inbox. The network owns it, and it lasts until the next
// receive for that node. NULL: the inbox is empty, there is no such node, or this is a callback.
const rtk_netsim_packet *rtk_netsim_receive(rtk_netsim *net, uint32_t node);

// ---- Faults

// Copies the settings. Packets in flight keep their arrival times. INVALID if the link fails
// rtk_netsim_check_link, which says why.
rtk_netsim_status rtk_netsim_set_link(rtk_netsim *net, uint32_t from, uint32_t to,
                                      const rtk_netsim_link *link);

typedef enum rtk_netsim_ways {
    RTK_NETSIM_ONE_WAY = 1, // from -> to
    RTK_NETSIM_BOTH_WAYS = 2
} rtk_netsim_ways;

// A partition loses what is in flight, and all that is sent until the repair.
rtk_netsim_status rtk_netsim_partition(rtk_netsim *net, uint32_t from, uint32_t to,
                                       rtk_netsim_ways ways);
rtk_netsim_status rtk_netsim_repair(rtk_netsim *net, uint32_t from, uint32_t to,
                                    rtk_netsim_ways ways);
// A hold keeps back what is in flight and what is sent, up to the link's limit. On release,
// overdue packets arrive at once, in the order they were sent, and the others on time.
rtk_netsim_status rtk_netsim_hold(rtk_netsim *net, uint32_t from, uint32_t to,
                                  rtk_netsim_ways ways);
rtk_netsim_status rtk_netsim_release(rtk_netsim *net, uint32_t from, uint32_t to,
                                     rtk_netsim_ways ways);

// Loses count packets in a row, starting with the nth that is sent from now (1 is the next).
// Calls add up, to at most RTK_NETSIM_MAX_PENDING_DROPS yet to start in a direction.
#define RTK_NETSIM_MAX_PENDING_DROPS 4096u
rtk_netsim_status rtk_netsim_drop_nth(rtk_netsim *net, uint32_t from, uint32_t to, uint32_t nth,
                                      uint32_t count);
// Loses each packet sent from now on that the predicate picks. Replaces the direction's earlier
// predicate; NULL removes it.
rtk_netsim_status rtk_netsim_drop_if(rtk_netsim *net, uint32_t from, uint32_t to,
                                     rtk_netsim_predicate *predicate, void *context);
// Loses the packets now in flight that the predicate picks; NULL picks all.
rtk_netsim_status rtk_netsim_drop_in_flight(rtk_netsim *net, uint32_t from, uint32_t to,
                                            rtk_netsim_predicate *predicate, void *context);

// ---- Inspection

// Visits a direction's packets in flight, held ones too, in the order they were sent.
rtk_netsim_status rtk_netsim_inspect(rtk_netsim *net, uint32_t from, uint32_t to,
                                     rtk_netsim_visitor *visitor, void *context);
// The network owns what these three return, which lasts until it next changes. NULL: no such node.
const rtk_netsim_link *rtk_netsim_get_link(const rtk_netsim *net, uint32_t from, uint32_t to);
const rtk_netsim_stats *rtk_netsim_get_stats(const rtk_netsim *net, uint32_t from, uint32_t to);
const rtk_netsim_stats *rtk_netsim_get_total_stats(const rtk_netsim *net);

// Static text, such as "out of memory", "delivered" and "queue-full".
const char *rtk_netsim_status_name(rtk_netsim_status status);
const char *rtk_netsim_event_name(rtk_netsim_event_kind kind);
const char *rtk_netsim_loss_name(rtk_netsim_loss loss);

// ---- Captures for Wireshark

// Writes all the bytes, or returns false.
typedef bool rtk_netsim_writer(void *context, const void *bytes, size_t size_bytes);

// A pcap file is one header and then a record for each packet, for example for each DELIVERED event
// that a tap receives. Node n has the address 10.0.0.1 + n. False: the writer failed, or the
// packet's size or time does not fit the format.
bool rtk_netsim_pcap_header(rtk_netsim_writer *writer, void *context);
bool rtk_netsim_pcap_record(rtk_netsim_writer *writer, void *context, uint64_t time_us,
                            const rtk_netsim_packet *packet);

#ifdef __cplusplus
}
#endif

#endif
