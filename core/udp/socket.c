// An rtk_udp: the engine, joined to a socket, the system's clocks and its random numbers.
#include "udp/address.h"
#include "udp/system.h"
#include "world/memory.h"

#include <retick/containers.h>
#include <retick/transport.h>

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sodium.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    LARGEST_UDP_BYTES = 65507,
    GIVEN_TIME_LASTS_US = 1000000, // without a pump for this long, it follows the system's clock
};

typedef struct arrival {
    rtk_address from;
    size_t size;
    uint8_t bytes[RT_MAX_PAYLOAD_BYTES];
} arrival;

struct rtk_udp {
    rt_memory memory;
    rt_engine *engine;
    rtk_udp_info info;
    char error[RTK_PROBLEM_BYTES];

    bool has_given_time;
    uint64_t given_us;             // by the latest pump
    uint64_t given_at_us, real_us; // the system's clock then, and at the latest call

    bool is_read;  // the program has tried to receive
    bool has_next; // rtk_udp_wait has to decrypt a datagram to know that there is one
    arrival next, taken;
};

static void note_failure(rtk_udp *self, const char *what, const rtk_address *where,
                         const char *why) {
    char text[RTK_UDP_ADDRESS_BYTES];
    self->info.failures++;
    rtk_text_set(self->error, "can't %s %s: %s", what, rtk_udp_format_address(where, text), why);
}

// ---- Time

static uint64_t real_clock_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static void follow_given_time(rtk_udp *self, uint64_t now_us) {
    uint64_t passed_us = self->has_given_time ? now_us - self->given_us : 0;
    self->has_given_time = true;
    self->given_us = now_us;
    self->given_at_us = self->real_us = real_clock_us();
    rt_engine_advance(self->engine, passed_us <= INT64_MAX ? passed_us : 0, (uint64_t)time(NULL));
}

static void follow_real_time(rtk_udp *self) {
    uint64_t before_us = self->real_us;
    self->real_us = real_clock_us();
    self->has_given_time &= self->real_us - self->given_at_us < GIVEN_TIME_LASTS_US;
    if (!self->has_given_time) {
        rt_engine_advance(self->engine, self->real_us - before_us, (uint64_t)time(NULL));
    }
}

// ---- Lifetime

static void send_packet(void *context, const rt_route *route, rtk_bytes packet) {
    rtk_udp *self = context;
    if (!rt_send_to(self->info.descriptor, &self->info.local, route, packet)) {
        note_failure(self, "send to", &route->remote, strerror(errno));
    }
}

static void fill_randomly(void *context, void *bytes, size_t size) {
    (void)context;
    randombytes_buf(bytes, size);
}

rtk_status rtk_udp_set_security(rtk_udp *self, const rtk_udp_security *security,
                                char problem[RTK_PROBLEM_BYTES]) {
    rt_engine_desc desc = {self->memory.allocator, security, &self->info, send_packet,
                           fill_randomly,          self};
    rt_engine *engine;
    rtk_status status = rt_engine_create(&desc, &engine, problem);
    if (status == RTK_OK) {
        rt_engine_destroy(self->engine);
        self->engine = engine;
        self->has_next = false;
        self->real_us = real_clock_us();
        rt_engine_advance(engine, 0, (uint64_t)time(NULL));
    }
    return status;
}

static rtk_status start(rtk_udp *self, const rtk_udp_desc *desc, char *problem) {
    self->info = (rtk_udp_info){.descriptor = -1, .error = self->error, .refusal = ""};
    self->info.local =
        rt_family_of(&desc->local) == AF_UNSPEC ? rt_address_to_reach(&desc->server) : desc->local;
    if (!rt_bind_socket(&self->info.local, &self->info.descriptor)) {
        note_failure(self, "listen on", &self->info.local, strerror(errno));
        rtk_text_format(problem, RTK_PROBLEM_BYTES, "%s", self->error);
        return RTK_REFUSED;
    }
    if (sodium_init() < 0) {
        rtk_text_format(problem, RTK_PROBLEM_BYTES, "can't start libsodium");
        return RTK_REFUSED;
    }
    return rtk_udp_set_security(self, desc->security, problem);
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
    rtk_status status = start(self, &ours, problem);
    if (status != RTK_OK) {
        rtk_udp_close(self);
        return status;
    }
    *udp = self;
    return RTK_OK;
}

void rtk_udp_close(rtk_udp *self) {
    if (!self) {
        return;
    }
    rt_engine_destroy(self->engine);
    if (self->info.descriptor >= 0) {
        close(self->info.descriptor);
    }
    rt_memory memory = self->memory;
    sodium_memzero(self, sizeof *self);
    rt_free(&memory, self, sizeof *self);
}

// ---- Datagrams

// Gives the engine one packet, which may fill `next`. False if none has arrived.
static bool take_packet(rtk_udp *self) {
    uint8_t packet[RT_MAX_PACKET_BYTES + 1];
    size_t size = sizeof packet;
    rt_route route;
    if (!rt_receive_from(self->info.descriptor, &self->info.local, &route, packet, &size)) {
        if (errno != EAGAIN && errno != EINTR) {
            note_failure(self, "receive on", &self->info.local, strerror(errno));
        }
        return false;
    }
    self->next.from = route.remote;
    self->has_next = rt_engine_receive(self->engine, &route, (rtk_bytes){packet, size},
                                       self->next.bytes, &self->next.size);
    return true;
}

// Takes packets until one holds a datagram, or the budget is spent.
static bool find_next(rtk_udp *self, uint32_t *budget) {
    self->is_read = true;
    while (!self->has_next && *budget && take_packet(self)) {
        --*budget;
    }
    return self->has_next;
}

static rtk_bytes take_next(rtk_udp *self) {
    self->has_next = false;
    self->taken.from = self->next.from;
    return (rtk_bytes){memcpy(self->taken.bytes, self->next.bytes, self->next.size),
                       self->next.size};
}

// A program that only sends needs the replies to its handshakes too.
static void take_replies(rtk_udp *self) {
    uint8_t first = 0;
    for (uint32_t i = 0; i < RTK_UDP_PUMP_DATAGRAMS; i++) {
        if (recv(self->info.descriptor, &first, 1, MSG_PEEK) != 1 || rt_may_hold_datagram(first) ||
            !take_packet(self)) {
            return;
        }
    }
}

void rtk_udp_send(void *udp, const rtk_address *to, rtk_bytes datagram) {
    rtk_udp *self = udp;
    if (!rt_to_socket_address(to, rt_family_of(&self->info.local), &(rt_socket_address){0})) {
        note_failure(self, "send to", to,
                     rt_family_of(to) == AF_INET6 ? "this socket is for IPv4"
                                                  : "that is not a UDP address");
    } else if (datagram.size > LARGEST_UDP_BYTES) {
        note_failure(self, "send to", to, strerror(EMSGSIZE));
    } else {
        if (!self->is_read) {
            follow_real_time(self);
            take_replies(self);
        }
        rt_engine_send(self->engine, to, datagram);
    }
}

bool rtk_udp_receive(rtk_udp *self, rtk_address *from, rtk_bytes *datagram) {
    follow_real_time(self);
    if (!find_next(self, &(uint32_t){RTK_UDP_PUMP_DATAGRAMS})) {
        return false;
    }
    *datagram = take_next(self);
    *from = self->taken.from;
    return true;
}

static rtk_bytes ticket_of(void *self, const rtk_address *address) {
    const rtk_udp_peer_info *peer = rtk_udp_get_peer(self, address);
    return !peer || !peer->has_ticket ? (rtk_bytes){0}
           : peer->user_data.size     ? peer->user_data
                                      : (rtk_bytes){(const uint8_t *)"", 0};
}

void rtk_udp_update(rtk_udp *self, rtk_machine *machine, uint64_t now_us) {
    rtk_machine_set_ticket_source(machine, ticket_of, self);
    rt_engine_sync(self->engine, machine);
    follow_given_time(self, now_us);
}

uint32_t rtk_udp_pump(rtk_udp *self, rtk_machine *machine, uint64_t now_us) {
    rtk_udp_update(self, machine, now_us);
    uint32_t count = 0, budget = RTK_UDP_PUMP_DATAGRAMS - self->has_next;
    for (; find_next(self, &budget); count++) {
        rtk_bytes datagram = take_next(self);
        rt_engine_report(self->engine, machine);
        rtk_machine_receive(machine, now_us, &self->taken.from, datagram);
    }
    rt_engine_report(self->engine, machine);
    return count;
}

bool rtk_udp_wait(rtk_udp *self, uint64_t timeout_us) {
    uint64_t start_us = real_clock_us();
    uint32_t budget = RTK_UDP_PUMP_DATAGRAMS;
    for (follow_real_time(self); !find_next(self, &budget); follow_real_time(self)) {
        uint64_t waited_us = self->real_us - start_us;
        if (waited_us >= timeout_us) {
            return false;
        }
        uint64_t left_us = timeout_us - waited_us;
        uint64_t left_ms = left_us / 1000 + (left_us % 1000 != 0);
        struct pollfd watched = {.fd = self->info.descriptor, .events = POLLIN};
        if (poll(&watched, 1, left_ms < INT_MAX ? (int)left_ms : INT_MAX) <= 0 ||
            watched.revents & POLLNVAL) {
            return false;
        }
        budget = RTK_UDP_PUMP_DATAGRAMS;
    }
    return true;
}

const rtk_udp_info *rtk_udp_get_info(const rtk_udp *self) {
    return &self->info;
}

const rtk_udp_peer_info *rtk_udp_get_peer(rtk_udp *self, const rtk_address *address) {
    return rt_engine_peer(self->engine, address);
}
