// A socket's system calls. One that is bound to a wildcard learns at which address each packet
// arrived, and replies from there, as its peer accepts replies from no other.
#define _GNU_SOURCE          // for in_pktinfo and in6_pktinfo
#define __APPLE_USE_RFC_3542 // the same, on macOS
#include "udp/system.h"

#include "udp/address.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum {
    BUFFER_BYTES = 1 << 20 // a world comes in bursts. The system may grant less
};

typedef union control_buffer {
    max_align_t alignment;
    uint8_t bytes[128];
} control_buffer;

static void set_option(int descriptor, int level, int option, int value) {
    setsockopt(descriptor, level, option, &value, sizeof value);
}

bool rt_bind_socket(rtk_address *local, int *opened) {
    int family = rt_family_of(local);
    int descriptor = *opened = socket(family, SOCK_DGRAM, 0);
    if (descriptor < 0) {
        return false;
    }
    // A socket works without these, if less well.
    set_option(descriptor, SOL_SOCKET, SO_RCVBUF, BUFFER_BYTES);
    set_option(descriptor, SOL_SOCKET, SO_SNDBUF, BUFFER_BYTES);
    if (family == AF_INET6) {
        set_option(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, 0);
        set_option(descriptor, IPPROTO_IPV6, IPV6_RECVPKTINFO, rt_is_wildcard(local));
    } else {
#ifdef IP_PKTINFO
        set_option(descriptor, IPPROTO_IP, IP_PKTINFO, rt_is_wildcard(local));
#endif
    }
    rt_socket_address system;
    socklen_t size = rt_to_socket_address(local, family, &system);
    if (fcntl(descriptor, F_SETFD, FD_CLOEXEC) != 0 ||
        fcntl(descriptor, F_SETFL, O_NONBLOCK) != 0 || bind(descriptor, &system.any, size) != 0 ||
        getsockname(descriptor, &system.any, &size) != 0) {
        return false;
    }
    *local = rt_from_socket_address(&system);
    return true;
}

static void attach(struct msghdr *message, int level, int type, const void *data, size_t size) {
    message->msg_controllen = (socklen_t)CMSG_SPACE(size);
    struct cmsghdr *header = message->msg_control;
    header->cmsg_level = level;
    header->cmsg_type = type;
    header->cmsg_len = (socklen_t)CMSG_LEN(size);
    memcpy(CMSG_DATA(header), data, size);
}

// On a socket for both families, an IPv4 source goes in its mapped form.
static void attach_source(struct msghdr *message, const rtk_address *source, int family) {
    rt_socket_address system;
    rt_to_socket_address(source, family, &system);
    if (family == AF_INET6) {
        struct in6_pktinfo info = {.ipi6_addr = system.six.sin6_addr};
        attach(message, IPPROTO_IPV6, IPV6_PKTINFO, &info, sizeof info);
    } else {
#ifdef IP_PKTINFO
        struct in_pktinfo info = {.ipi_spec_dst = system.four.sin_addr};
        attach(message, IPPROTO_IP, IP_PKTINFO, &info, sizeof info);
#endif
    }
}

bool rt_send_to(int descriptor, const rtk_address *bound, const rt_route *route, rtk_bytes packet) {
    int family = rt_family_of(bound);
    rt_socket_address to;
    control_buffer control = {.bytes = {0}};
    struct msghdr message = {.msg_name = &to,
                             .msg_namelen = rt_to_socket_address(&route->remote, family, &to),
                             .msg_iov = &(struct iovec){(void *)packet.data, packet.size},
                             .msg_iovlen = 1};
    if (rt_is_wildcard(bound) && !rt_is_wildcard(&route->local)) {
        struct msghdr from_source = message;
        from_source.msg_control = &control;
        attach_source(&from_source, &route->local, family);
        bool is_sent = sendmsg(descriptor, &from_source, 0) >= 0;
        if (is_sent || errno == EAGAIN || errno == ENOBUFS) {
            return is_sent;
        }
        // This computer may have lost that address, so the system chooses another.
    }
    return sendmsg(descriptor, &message, 0) >= 0;
}

static rtk_address destination_of(struct msghdr *message, const rtk_address *bound) {
    rt_socket_address system;
    rt_to_socket_address(bound, rt_family_of(bound), &system);
    for (struct cmsghdr *header = CMSG_FIRSTHDR(message); header;
         header = CMSG_NXTHDR(message, header)) {
        if (header->cmsg_level == IPPROTO_IPV6 && header->cmsg_type == IPV6_PKTINFO) {
            struct in6_pktinfo info;
            memcpy(&info, CMSG_DATA(header), sizeof info);
            system.six.sin6_addr = info.ipi6_addr;
        }
#ifdef IP_PKTINFO
        if (header->cmsg_level == IPPROTO_IP && header->cmsg_type == IP_PKTINFO &&
            rt_family_of(bound) == AF_INET) {
            struct in_pktinfo info;
            memcpy(&info, CMSG_DATA(header), sizeof info);
            system.four.sin_addr = info.ipi_addr;
        }
#endif
    }
    return rt_from_socket_address(&system);
}

bool rt_receive_from(int descriptor, const rtk_address *bound, rt_route *route, uint8_t *packet,
                     size_t *size) {
    rt_socket_address from = {.six = {0}};
    control_buffer control;
    struct msghdr message = {.msg_name = &from,
                             .msg_namelen = sizeof from,
                             .msg_iov = &(struct iovec){packet, *size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t received = recvmsg(descriptor, &message, 0);
    if (received < 0) {
        return false;
    }
    *route = (rt_route){rt_from_socket_address(&from), destination_of(&message, bound)};
    *size = (size_t)received;
    return true;
}
