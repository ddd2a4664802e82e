// How the system's socket addresses lie in an rtk_address.
#ifndef RETICK_UDP_ADDRESS_H
#define RETICK_UDP_ADDRESS_H

#include <retick/udp.h>

#include <netinet/in.h>
#include <sys/socket.h>

typedef union rt_socket_address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
} rt_socket_address;

// AF_INET, AF_INET6, or AF_UNSPEC for an address that isn't UDP's.
int rt_family_of(const rtk_address *address);
// An IPv4 address that is mapped into IPv6 comes out as IPv4, so that each peer has one address.
rtk_address rt_from_socket_address(const rt_socket_address *system);
// For a socket of this family. Returns the size, or 0 if such a socket can't reach the address.
socklen_t rt_to_socket_address(const rtk_address *address, int family, rt_socket_address *system);
// Port 0 of the same family: on loopback if the peer is, and otherwise on every interface.
rtk_address rt_address_to_reach(const rtk_address *peer);
bool rt_is_loopback(const rtk_address *address);
// Also true of an address that is all zeroes.
bool rt_is_wildcard(const rtk_address *address);
// The part that one subscriber has: an IPv4 address or an IPv6 /64, with no port.
rtk_address rt_network_of(const rtk_address *address);

#endif
