// Addresses as text, as the system has them, and as the runtime compares them.
#include "udp/address.h"

#include <retick/containers.h>

#include <arpa/inet.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

// The bytes are the same on every platform, as a host passes them to its clients for migration.
// The first is the version of IP, and so is never 0 or 0xff.
enum {
    PORT_AT = 2,
    IP_AT = 4,
    SCOPE_AT = 20,
    MAPPED_PREFIX_BYTES = 12,
    MAX_NAME_BYTES = 253,
};

#define FAIL(status, ...) (rtk_text_format(problem, RTK_PROBLEM_BYTES, __VA_ARGS__), (status))

int rt_family_of(const rtk_address *address) {
    return address->bytes[0] == 4 ? AF_INET : address->bytes[0] == 6 ? AF_INET6 : AF_UNSPEC;
}

rtk_address rt_from_socket_address(const rt_socket_address *system) {
    rtk_address address = {{4}};
    const struct sockaddr_in6 *six = &system->six;
    if (system->any.sa_family == AF_INET) {
        memcpy(address.bytes + PORT_AT, &system->four.sin_port, 2);
        memcpy(address.bytes + IP_AT, &system->four.sin_addr, 4);
        return address;
    }
    memcpy(address.bytes + PORT_AT, &six->sin6_port, 2);
    if (IN6_IS_ADDR_V4MAPPED(&six->sin6_addr)) {
        memcpy(address.bytes + IP_AT, six->sin6_addr.s6_addr + MAPPED_PREFIX_BYTES, 4);
    } else {
        address.bytes[0] = 6;
        memcpy(address.bytes + IP_AT, &six->sin6_addr, 16);
        memcpy(address.bytes + SCOPE_AT, &(uint32_t){htonl(six->sin6_scope_id)}, 4);
    }
    return address;
}

socklen_t rt_to_socket_address(const rtk_address *address, int family, rt_socket_address *system) {
    int own = rt_family_of(address);
    memset(system, 0, sizeof *system);
    if (own == AF_UNSPEC || (own == AF_INET6 && family != AF_INET6)) {
        return 0;
    }
    if (family == AF_INET) {
        system->four.sin_family = AF_INET;
        memcpy(&system->four.sin_port, address->bytes + PORT_AT, 2);
        memcpy(&system->four.sin_addr, address->bytes + IP_AT, 4);
        return sizeof system->four;
    }
    struct sockaddr_in6 *six = &system->six;
    six->sin6_family = AF_INET6;
    memcpy(&six->sin6_port, address->bytes + PORT_AT, 2);
    if (own == AF_INET) {
        memset(six->sin6_addr.s6_addr + MAPPED_PREFIX_BYTES - 2, 0xff, 2);
        memcpy(six->sin6_addr.s6_addr + MAPPED_PREFIX_BYTES, address->bytes + IP_AT, 4);
    } else {
        memcpy(&six->sin6_addr, address->bytes + IP_AT, 16);
        memcpy(&six->sin6_scope_id, address->bytes + SCOPE_AT, 4);
        six->sin6_scope_id = ntohl(six->sin6_scope_id);
    }
    return sizeof *six;
}

bool rt_is_loopback(const rtk_address *address) {
    return rt_family_of(address) == AF_INET
               ? address->bytes[IP_AT] == 127
               : memcmp(address->bytes + IP_AT, &in6addr_loopback, 16) == 0;
}

bool rt_is_wildcard(const rtk_address *address) {
    return memcmp(address->bytes + IP_AT, &in6addr_any, 16) == 0;
}

rtk_address rt_network_of(const rtk_address *address) {
    rtk_address network = {{address->bytes[0]}};
    memcpy(network.bytes + IP_AT, address->bytes + IP_AT, 8); // IPv4 has zeroes after its four
    return network;
}

rtk_address rt_address_to_reach(const rtk_address *peer) {
    rtk_address local = {{peer->bytes[0]}};
    if (rt_is_loopback(peer) && rt_family_of(peer) == AF_INET) {
        memcpy(local.bytes + IP_AT, &(uint32_t){htonl(INADDR_LOOPBACK)}, 4);
    } else if (rt_is_loopback(peer)) {
        memcpy(local.bytes + IP_AT, &in6addr_loopback, 16);
    }
    return local;
}

const char *rtk_udp_format_address(const rtk_address *address, char text[RTK_UDP_ADDRESS_BYTES]) {
    rt_socket_address system;
    socklen_t size = rt_to_socket_address(address, rt_family_of(address), &system);
    char host[RTK_UDP_ADDRESS_BYTES];
    unsigned port = (unsigned)address->bytes[PORT_AT] << 8 | address->bytes[PORT_AT + 1];
    if (!size || getnameinfo(&system.any, size, host, sizeof host, NULL, 0, NI_NUMERICHOST) != 0) {
        rtk_text_format(text, RTK_UDP_ADDRESS_BYTES, "none");
    } else {
        rtk_text_format(text, RTK_UDP_ADDRESS_BYTES,
                        rt_family_of(address) == AF_INET6 ? "[%s]:%u" : "%s:%u", host, port);
    }
    return text;
}

// ---- Reading text

typedef struct address_text {
    char host[MAX_NAME_BYTES + 1];
    bool has_brackets;
    uint16_t port;
} address_text;

static const char spaces[] = " \t\r\n";
static const char digits[] = "0123456789";

// Returns what is wrong with the text, or NULL.
static const char *split(const char *text, address_text *parts) {
    text += strspn(text, spaces);
    const char *colon = strrchr(text, ':');
    const char *port = colon ? colon + 1 : text;
    size_t size = colon ? (size_t)(colon - text) : 0;
    parts->has_brackets = size >= 2 && text[0] == '[' && colon[-1] == ']';
    if (!parts->has_brackets && memchr(text, ':', size)) {
        return "an IPv6 address goes in brackets before its port, as in [::1]:7777";
    }
    size_t port_size = strspn(port, digits);
    if (!port_size || port[port_size + strspn(port + port_size, spaces)]) {
        return "it must end in a port, as in 127.0.0.1:7777";
    }
    unsigned long number = strtoul(port, NULL, 10);
    if (number > UINT16_MAX || size > MAX_NAME_BYTES) {
        return number > UINT16_MAX ? "ports go up to 65535" : "its name is too long";
    }
    parts->port = (uint16_t)number;
    rtk_text_set(parts->host, "%.*s", (int)size - 2 * parts->has_brackets,
                 text + parts->has_brackets);
    if (size == 0) {
        rtk_text_set(parts->host, "127.0.0.1");
    }
    return NULL;
}

static rtk_status read_address(const char *text, bool may_look_up, rtk_address *address,
                               char *problem) {
    address_text parts;
    text = text ? text : "";
    const char *mistake = split(text, &parts);
    if (mistake) {
        return FAIL(RTK_BAD_DATA, "\"%.100s\" is not an address: %s", text, mistake);
    }
    // The system would take "10.1" for 10.0.0.1, and "010.0.0.1" for 8.0.0.1.
    bool is_dotted = !parts.has_brackets && !parts.host[strspn(parts.host, "0123456789.")];
    bool is_name = !parts.has_brackets && !is_dotted;
    if ((is_name && !may_look_up) ||
        (is_dotted && inet_pton(AF_INET, parts.host, &(struct in_addr){0}) != 1)) {
        return FAIL(RTK_BAD_DATA,
                    "\"%.100s\" is not an address: IPv4 takes four numbers from 0 to 255", text);
    }
    struct addrinfo hints = {.ai_flags = is_name ? 0 : AI_NUMERICHOST,
                             .ai_family = parts.has_brackets ? AF_INET6 : AF_UNSPEC,
                             .ai_socktype = SOCK_DGRAM};
    struct addrinfo *found;
    int code = getaddrinfo(parts.host, NULL, &hints, &found);
    if (code != 0) {
        return is_name ? FAIL(RTK_NOT_FOUND, "can't look up \"%.100s\": %s", parts.host,
                              gai_strerror(code))
                       : FAIL(RTK_BAD_DATA, "\"%.100s\" is not an address: that isn't IPv6", text);
    }
    rt_socket_address system = {.six = {0}};
    memcpy(&system, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    *address = rt_from_socket_address(&system);
    memcpy(address->bytes + PORT_AT, &(uint16_t){htons(parts.port)}, 2);
    return RTK_OK;
}

rtk_status rtk_udp_parse_address(const char *text, rtk_address *address,
                                 char problem[RTK_PROBLEM_BYTES]) {
    return read_address(text, false, address, problem);
}

rtk_status rtk_udp_resolve(const char *text, rtk_address *address,
                           char problem[RTK_PROBLEM_BYTES]) {
    return read_address(text, true, address, problem);
}
