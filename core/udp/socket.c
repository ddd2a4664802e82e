// One UDP socket that never blocks.
#include "udp/address.h"
#include "world/memory.h"

#include <retick/containers.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 1 << 20 // a world comes in bursts. The system may grant less
};

struct rtk_udp {
    rt_memory memory;
    rtk_udp_info info;
    char error[RTK_PROBLEM_BYTES];
    uint8_t arrived[RTK_MAX_DATAGRAM_BYTES + 1];
};

static void note_failure(rtk_udp *self, const char *what, const rtk_address *where,
                         const char *why) {
    char text[RTK_UDP_ADDRESS_BYTES];
    self->info.failures++;
    rtk_text_set(self->error, "can't %s %s: %s", what, rtk_udp_format_address(where, text), why);
}

// False, with errno set, if the system refuses.
static bool bind_socket(rtk_udp *self) {
    int family = rt_family_of(&self->info.local);
    int descriptor = self->info.descriptor = socket(family, SOCK_DGRAM, 0);
    if (descriptor < 0) {
        return false;
    }
    // A socket works without these, if less well.
    setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &(int){BUFFER_BYTES}, sizeof(int));
    setsockopt(descriptor, SOL_SOCKET, SO_SNDBUF, &(int){BUFFER_BYTES}, sizeof(int));
    if (family == AF_INET6) {
        setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    }
    rt_socket_address system;
    socklen_t size = rt_to_socket_address(&self->info.local, family, &system);
    if (fcntl(descriptor, F_SETFD, FD_CLOEXEC) != 0 ||
        fcntl(descriptor, F_SETFL, O_NONBLOCK) != 0 || bind(descriptor, &system.any, size) != 0 ||
        getsockname(descriptor, &system.any, &size) != 0) {
        return false;
    }
    self->info.local = rt_from_socket_address(&system);
    return true;
}

rtk_status rtk_udp_open(const rtk_udp_desc *desc, rtk_udp **udp, char problem[RTK_PROBLEM_BYTES]) {
    *udp = NULL;
    rtk_udp_desc ours;
    if (!rt_copy_desc(&ours, sizeof ours, desc) ||
        (rt_family_of(&ours.local) == AF_UNSPEC) == (rt_family_of(&ours.server) == AF_UNSPEC)) {
        rtk_text_format(problem, RTK_PROBLEM_BYTES,
                        "an rtk_udp_desc needs its struct_size, and either `local` or `server`");
        return RTK_MISUSE;
    }
    rt_memory memory = {.allocator = ours.allocator};
    rtk_udp *self = rt_alloc(&memory, sizeof *self);
    if (!self) {
        rtk_text_format(problem, RTK_PROBLEM_BYTES, "out of memory");
        return RTK_NO_MEMORY;
    }
    self->memory = memory;
    self->info.error = self->error;
    self->info.local =
        rt_family_of(&ours.local) == AF_UNSPEC ? rt_address_to_reach(&ours.server) : ours.local;
    if (!bind_socket(self)) {
        note_failure(self, "listen on", &self->info.local, strerror(errno));
        rtk_text_format(problem, RTK_PROBLEM_BYTES, "%s", self->error);
        rtk_udp_close(self);
        return RTK_REFUSED;
    }
    *udp = self;
    return RTK_OK;
}

void rtk_udp_close(rtk_udp *self) {
    if (!self) {
        return;
    }
    if (self->info.descriptor >= 0) {
        close(self->info.descriptor);
    }
    rt_memory memory = self->memory;
    rt_free(&memory, self, sizeof *self);
}

void rtk_udp_send(void *udp, const rtk_address *to, rtk_bytes datagram) {
    rtk_udp *self = udp;
    rt_socket_address system;
    socklen_t size = rt_to_socket_address(to, rt_family_of(&self->info.local), &system);
    if (!size) {
        note_failure(self, "send to", to,
                     rt_family_of(to) == AF_INET6 ? "this socket is for IPv4"
                                                  : "that is not a UDP address");
    } else if (sendto(self->info.descriptor, datagram.data, datagram.size, 0, &system.any, size) <
               0) {
        note_failure(self, "send to", to, strerror(errno));
    }
}

bool rtk_udp_receive(rtk_udp *self, rtk_address *from, rtk_bytes *datagram) {
    rt_socket_address system = {.six = {0}};
    ssize_t size = recvfrom(self->info.descriptor, self->arrived, sizeof self->arrived, 0,
                            &system.any, &(socklen_t){sizeof system});
    if (size < 0) {
        if (errno != EAGAIN && errno != EINTR) {
            note_failure(self, "receive on", &self->info.local, strerror(errno));
        }
        return false;
    }
    *from = rt_from_socket_address(&system);
    *datagram = (rtk_bytes){self->arrived, (size_t)size};
    return true;
}

uint32_t rtk_udp_pump(rtk_udp *self, rtk_machine *machine, uint64_t now_us) {
    uint32_t count = 0;
    rtk_address from;
    rtk_bytes datagram;
    for (; count < RTK_UDP_PUMP_DATAGRAMS && rtk_udp_receive(self, &from, &datagram); count++) {
        rtk_machine_receive(machine, now_us, &from, datagram);
    }
    return count;
}

bool rtk_udp_wait(rtk_udp *self, uint64_t timeout_us) {
    uint64_t timeout_ms = timeout_us / 1000 + (timeout_us % 1000 != 0);
    struct pollfd watched = {.fd = self->info.descriptor, .events = POLLIN};
    return poll(&watched, 1, timeout_ms < INT_MAX ? (int)timeout_ms : INT_MAX) > 0;
}

const rtk_udp_info *rtk_udp_get_info(const rtk_udp *self) {
    return &self->info;
}
