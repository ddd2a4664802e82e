// Runs engines and their machines over netsim, as rtk_udp_pump would over sockets.
#include "stations.h"

#include <retick/netsim.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

Packet packets[PACKET_LOG];
uint32_t packet_count;
bool (*filter)(const Packet *packet);
uint64_t now_us;
size_t bytes_held;
bool is_out_of_memory;
const uint8_t *wiped_secret;

static const uint8_t probe[10] = "a datagram";
static rtk_netsim *network;
static Station stations[RTK_UDP_MAX_PEERS + 8];
static uint32_t station_count;
static uint64_t network_seed;

void open_network(const char *text, uint64_t seed) {
    rtk_netsim_link link = {.struct_size = sizeof link};
    cr_assert(rtk_netsim_parse_link(text, &link, NULL), "%s", text);
    rtk_netsim_desc desc = {sizeof desc, .seed = seed, .link = &link};
    cr_assert_eq(rtk_netsim_create(&desc, &network), RTK_NETSIM_OK);
    network_seed = seed;
}

static void stop(Station *station) {
    station->is_down = true;
    rtk_machine_destroy(station->machine);
    rt_engine_destroy(station->engine);
}

void close_network(void) {
    for (uint32_t i = 0; i < station_count; i++) {
        stop(&stations[i]);
    }
    rtk_netsim_destroy(network);
    network = NULL;
    now_us = station_count = packet_count = 0;
    filter = NULL;
    cr_assert_eq(bytes_held, 0);
}

rtk_address address_at(const char *format, ...) {
    char text[RTK_UDP_ADDRESS_BYTES], problem[RTK_PROBLEM_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    rtk_address address;
    cr_assert_eq(rtk_udp_parse_address(text, &address, problem), RTK_OK, "%s", problem);
    return address;
}

static void *allocate(void *context, size_t size) {
    (void)context;
    bytes_held += is_out_of_memory ? 0 : size;
    return is_out_of_memory ? NULL : malloc(size);
}

static void release(void *context, void *block, size_t size) {
    (void)context;
    for (size_t at = 0; wiped_secret && at + RT_KEY_BYTES <= size; at++) {
        if (memcmp((uint8_t *)block + at, wiped_secret, RT_KEY_BYTES) == 0) {
            cr_assert_fail("a secret was left in a freed block of %zu bytes", size);
        }
    }
    bytes_held -= size;
    free(block);
}

static void send_packet(void *context, const rt_route *route, rtk_bytes bytes) {
    const Station *from = context;
    Packet packet = {from->address, route->remote, bytes.size, {0}};
    memcpy(packet.bytes, bytes.data, bytes.size);
    if (from->is_down) {
        return;
    }
    if (packet_count < PACKET_LOG) {
        packets[packet_count++] = packet;
    }
    for (uint32_t to = 0; to < station_count; to++) {
        if (rt_same_address(&stations[to].address, &packet.to) && (!filter || filter(&packet))) {
            rtk_netsim_send(network, from->node, to, bytes.data, bytes.size);
        }
    }
}

static void fill(void *context, void *bytes, size_t size) {
    Station *station = context;
    for (size_t i = 0; i < size; i++) {
        station->random = station->random * 6364136223846793005u + 1442695040888963407u;
        ((uint8_t *)bytes)[i] = (uint8_t)(station->random >> 56);
    }
}

static void start(Station *station, rtk_udp_security security) {
    *station = (Station){.address = station->address,
                         .node = station->node,
                         .random = station->random,
                         .info = {.refusal = ""}};
    rt_engine_desc desc = {
        {allocate, release, NULL}, &security, &station->info, send_packet, fill, station};
    char problem[RTK_PROBLEM_BYTES];
    cr_assert_eq(rt_engine_create(&desc, &station->engine, problem), RTK_OK, "%s", problem);
}

Station *add_station(rtk_address address, rtk_udp_security security) {
    if (!network) {
        open_network("delay 10ms", 0);
    }
    Station *station = &stations[station_count];
    *station = (Station){
        .address = address, .node = station_count, .random = network_seed << 16 | station_count};
    station_count++;
    start(station, security);
    return station;
}

void restart(Station *station, rtk_udp_security security) {
    stop(station);
    start(station, security);
}

bool inject(Station *to, rtk_address from, const uint8_t *bytes, size_t size) {
    uint8_t payload[RT_MAX_PAYLOAD_BYTES];
    size_t payload_size;
    bool has_datagram = rt_engine_receive(to->engine, &(rt_route){from, to->address},
                                          (rtk_bytes){bytes, size}, payload, &payload_size);
    to->delivered += has_datagram;
    to->probes += payload_size == sizeof probe && memcmp(payload, probe, sizeof probe) == 0;
    if (to->machine) {
        rt_engine_report(to->engine, to->machine);
    }
    if (to->machine && has_datagram) {
        rtk_machine_receive(to->machine, now_us, &from, (rtk_bytes){payload, payload_size});
    }
    return has_datagram;
}

static void step(Station *station) {
    if (station->machine) {
        rt_engine_sync(station->engine, station->machine);
    }
    rt_engine_advance(station->engine, STEP_US, START_DATE_S + now_us / SECOND_US);
    for (const rtk_netsim_packet *packet; (packet = rtk_netsim_receive(network, station->node));) {
        if (!station->is_down) {
            inject(station, stations[packet->from].address, packet->data, packet->size_bytes);
        }
    }
    if (station->machine && rtk_machine_update(station->machine, now_us) != RTK_OK) {
        cr_assert_fail("%s", rtk_machine_error(station->machine));
    }
}

void run_us(uint64_t duration_us) {
    for (uint64_t end_us = now_us + duration_us; now_us < end_us;) {
        rtk_netsim_advance(network, now_us += STEP_US);
        for (uint32_t i = 0; i < station_count; i++) {
            step(&stations[i]);
        }
    }
}

bool reaches(Station *from, Station *to) {
    uint32_t before = to->probes;
    rt_engine_send(from->engine, &to->address, (rtk_bytes){probe, sizeof probe});
    for (int i = 0; i < 33 && to->probes == before; i++) {
        run_us(STEP_US);
    }
    return to->probes != before;
}

Packet last_of(rt_packet_kind kind) {
    uint32_t index = packet_count;
    while (index > 0 && packets[index - 1].bytes[0] != kind) {
        index--;
    }
    cr_assert_gt(index, 0, "no packet of kind %#x was sent", kind);
    return packets[index - 1];
}

const rtk_udp_secret_key *key_of(uint8_t number) {
    static rtk_udp_secret_key pool[256];
    for (int i = 0; i < RTK_UDP_KEY_BYTES; i++) {
        pool[number].bytes[i] = (uint8_t)(number + 37 * i);
    }
    return &pool[number];
}

const rtk_udp_public_key *pin_of(uint8_t number) {
    static rtk_udp_public_key pool[256];
    pool[number] = rtk_udp_server_key(key_of(number));
    return &pool[number];
}

const rtk_udp_public_key *issuer_of(uint8_t number) {
    static rtk_udp_public_key pool[256];
    pool[number] = rtk_udp_issuer_key(key_of(number));
    return &pool[number];
}

char *ticket_for(uint8_t issuer, uint8_t server, uint8_t holder) {
    static char pool[256][RTK_UDP_TICKET_BYTES];
    rtk_udp_ticket_desc desc = {
        sizeof desc, key_of(issuer), pin_of(server), START_DATE_S + 10, {&holder, 1}};
    rt_write_ticket(&desc, key_of(holder), pool[holder]);
    return pool[holder];
}
