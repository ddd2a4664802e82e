// Engines on a simulated network, each with a machine or without, and a log of all that they send.
#ifndef RETICK_UDP_TESTS_STATIONS_H
#define RETICK_UDP_TESTS_STATIONS_H

#include "udp/state.h"

#include <criterion/criterion.h>

#define SECURITY(...) ((rtk_udp_security){sizeof(rtk_udp_security), __VA_ARGS__})
#define OPEN SECURITY(.key = NULL)

enum {
    STEP_US = 10000,
    SECOND_US = 1000000,
    START_DATE_S = 1000
};

typedef struct Station {
    rt_engine *engine;
    rtk_udp_info info;
    rtk_address address; // a test may change it, as a NAT would
    uint32_t node;
    uint64_t random;
    bool is_down;               // it sends and receives nothing
    uint32_t delivered, probes; // all datagrams, and those from `reaches`
    rtk_machine *machine;
} Station;

typedef struct Packet {
    rtk_address from, to;
    size_t size;
    uint8_t bytes[RT_MAX_PACKET_BYTES];
} Packet;

// The log holds the first PACKET_LOG packets, and a test may empty it.
enum {
    PACKET_LOG = 2048
};
extern Packet packets[PACKET_LOG];
extern uint32_t packet_count;
// Sees each packet as it is sent, and returns false to lose it.
extern bool (*filter)(const Packet *packet);
extern uint64_t now_us;
extern size_t bytes_held;
extern bool is_out_of_memory;
// No block may hold these 32 bytes when it is freed.
extern const uint8_t *wiped_secret;

// Without this call, the link is perfect but for a delay.
void open_network(const char *text, uint64_t seed);
// For a suite's .fini. It checks that all memory is released.
void close_network(void);

rtk_address address_at(const char *format, ...) RTK_PRINTF(1, 2);
Station *add_station(rtk_address address, rtk_udp_security security);
// As after a crash: it has a new engine and no machine, and has told nobody.
void restart(Station *station, rtk_udp_security security);
void run_us(uint64_t duration_us);
// Gives a station a packet at once. Returns whether it held a datagram.
bool inject(Station *to, rtk_address from, const uint8_t *bytes, size_t size);
// Sends one datagram, and returns whether it arrives within a third of a second.
bool reaches(Station *from, Station *to);
// The latest in the log.
Packet last_of(rt_packet_kind kind);

// These point into a pool that lasts for the test.
const rtk_udp_secret_key *key_of(uint8_t number);
const rtk_udp_public_key *pin_of(uint8_t number);
const rtk_udp_public_key *issuer_of(uint8_t number);
// The numbers name keys. It expires ten seconds after the start, and its user data is `holder`.
char *ticket_for(uint8_t issuer, uint8_t server, uint8_t holder);

#endif
