// Carries a machine's datagrams over UDP, IPv4 or IPv6, on POSIX systems, always encrypted. It is
// optional: link retick::udp, which needs libsodium. Use a socket from one thread at a time.
#ifndef RETICK_UDP_H
#define RETICK_UDP_H

#include <retick/machine.h>
#include <retick/udp_security.h>

RTK_BEGIN_C

enum {
    RTK_UDP_ADDRESS_BYTES = 80,    // holds any address as text
    RTK_UDP_PUMP_DATAGRAMS = 1024, // so that a flood can't delay a machine's ticks
    RTK_UDP_OVERHEAD_BYTES = 21,   // what encryption adds to each datagram
};

// ---- Addresses. None of them is all zeroes or all ones, which the runtime reserves.

// Reads "192.0.2.1:7777", "[2001:db8::1]:7777" or "[fe80::1%eth0]:7777". A port alone is on
// 127.0.0.1. It never blocks. RTK_BAD_DATA, with the reason in `problem`, for anything else.
RTK_API rtk_status rtk_udp_parse_address(const char *text, rtk_address *address,
                                         char problem[RTK_PROBLEM_BYTES]);
// Also reads "example.org:7777", and may block for seconds to look the name up. It gives the
// address that the system prefers, or RTK_NOT_FOUND.
RTK_API rtk_status rtk_udp_resolve(const char *text, rtk_address *address,
                                   char problem[RTK_PROBLEM_BYTES]);
// Returns `text`, which is "none" for an address that isn't one of UDP's.
RTK_API const char *rtk_udp_format_address(const rtk_address *address,
                                           char text[RTK_UDP_ADDRESS_BYTES]);

// ---- Sockets

typedef struct rtk_udp rtk_udp;

// Give one of the two addresses.
typedef struct rtk_udp_desc {
    uint32_t struct_size;
    // Where to listen. Port 0 is any free one, 0.0.0.0 is all of IPv4, and [::] all of both.
    rtk_address local;
    // For a client: any free port from which this can be reached, on loopback if this is.
    rtk_address server;
    rtk_allocator allocator;
    const rtk_udp_security *security; // NULL encrypts, but lets anyone be the peer
} rtk_udp_desc;

// Opens a socket that never blocks. On failure `problem` says why: RTK_REFUSED means that the
// system refused, for example because the port is in use.
RTK_API rtk_status rtk_udp_open(const rtk_udp_desc *desc, rtk_udp **udp,
                                char problem[RTK_PROBLEM_BYTES]);
// Destroy its machine first. Accepts NULL.
RTK_API void rtk_udp_close(rtk_udp *udp);
// Replaces all the settings and ends every session, for example to join with another password. NULL
// means the defaults. On failure nothing changes, and `problem` says why.
RTK_API rtk_status rtk_udp_set_security(rtk_udp *udp, const rtk_udp_security *security,
                                        char problem[RTK_PROBLEM_BYTES]);

// For rtk_machine_desc, with the socket as context. What can't be sent is lost, and counted. The
// first datagrams for an address wait for a handshake, which both sockets must be serviced for.
RTK_API void rtk_udp_send(void *udp, const rtk_address *to, rtk_bytes datagram);
// Gives the machine what has arrived, up to RTK_UDP_PUMP_DATAGRAMS. Returns how many that was.
RTK_API uint32_t rtk_udp_pump(rtk_udp *udp, rtk_machine *machine, uint64_t now_us);
// Does what a pump does besides receiving: it passes the time to the socket, and tells the machine
// of refusals and of peers that moved. Call it before each update if you use rtk_udp_receive.
// Without either call, the socket follows the system's clock.
RTK_API void rtk_udp_update(rtk_udp *udp, rtk_machine *machine, uint64_t now_us);
// Takes one datagram, valid until the next call; false if there is none. Those larger than
// RTK_MAX_DATAGRAM_BYTES are cut to one byte more, which no machine accepts.
RTK_API bool rtk_udp_receive(rtk_udp *udp, rtk_address *from, rtk_bytes *datagram);
// Sleeps until a datagram arrives, a signal arrives or the timeout expires. Returns whether there
// is a datagram. The time is rounded up to milliseconds.
RTK_API bool rtk_udp_wait(rtk_udp *udp, uint64_t timeout_us);

// The runtime owns this. It is valid for as long as the socket.
typedef struct rtk_udp_info {
    rtk_address local; // with the port that it got
    int descriptor;    // for a host's own poll or epoll
    uint64_t failures; // of sending and receiving
    const char *error; // the latest of those, or ""

    rtk_udp_public_key key; // this socket's
    uint32_t peers;         // that have a session now
    uint64_t dropped;       // packets that were damaged, forged, repeated or over a rate limit
    uint64_t refusals;      // handshakes that this side or the other refused
    const char *refusal;    // the reason for the latest of those, or ""
    rtk_address refused_peer;
    // The most peers that have shared an IPv4 address or an IPv6 /64 at once, and one of them.
    uint32_t most_per_address;
    rtk_address busiest_address;
} rtk_udp_info;

RTK_API const rtk_udp_info *rtk_udp_get_info(const rtk_udp *udp);
// NULL if there is no session with that address. Valid until the next call on this socket. It may
// be called from the machine's callbacks, such as the one that approves a join.
RTK_API const rtk_udp_peer_info *rtk_udp_get_peer(rtk_udp *udp, const rtk_address *address);

RTK_END_C

#endif
