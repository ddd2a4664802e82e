// Two engines of the UDP transport, with the input in control of the network between them: it
// delays, repeats, alters and forges packets, and makes a peer lie in its credentials. Whatever
// arrives must have been sent, and arrive once. Afterwards the two must still reach each other.
#include "support/target.h"
#include "udp/state.h"

enum {
    LOG_PACKETS = 32,
    MAX_DATAGRAMS = 256,
    MAX_PIECES = 200,
    DATE_S = 1000,
    STEP_US = 100000,
    RECOVERY_US = 30000000,
};

typedef enum mode {
    OPEN,
    PASSWORD,
    TICKETS,
    OTHER_PASSWORDS,
    MODES
} mode;

// A piece starts with one of these, and a byte whose low bit picks the side.
typedef enum action {
    SEND,    // the datagram's size, in units of five bytes
    DELIVER, // how many packets, in order
    ALTER,   // which logged packet; its size, or 0; where; and bytes to XOR with it
    FORGE,   // a whole packet
    WAIT,    // steps
    RESTART,
    LIE,    // where, and bytes to XOR with the side's ticket
    ANSWER, // credentials that are sealed for the side's open handshake
    TEXT,   // a key or a ticket
    ACTIONS
} action;

enum {
    FROM_ELSEWHERE = 2 // in the byte that picks the side
};

const char *const goals[] = {"a datagram", "a ticket",      "a refusal",        "a new address",
                             "a restart",  "a key as text", "a ticket as text", NULL};

typedef struct side {
    rt_engine *engine;
    rtk_udp_info info;
    rtk_address address;
    uint32_t sent, restarts;
    uint16_t sizes[MAX_DATAGRAMS];
    bool has_arrived[MAX_DATAGRAMS];
} side;

typedef struct packet {
    uint32_t sender;
    size_t size;
    uint8_t bytes[RT_MAX_PACKET_BYTES + 1];
} packet;

static const rtk_address elsewhere = {{4, 0, 0, 9, 203, 0, 113, 9}};
static const rtk_udp_secret_key server_secret = {{1, 1}}, issuer_secret = {{2, 2}};

static struct {
    mode mode;
    side sides[2]; // the server is first
    rtk_random random;
    packet log[LOG_PACKETS];
    uint32_t logged, delivered, arrivals;
    size_t bytes_sent;
    bool has_lied;
} run;

static void log_packet(void *context, const rt_route *route, rtk_bytes bytes) {
    (void)route;
    REQUIRE(bytes.size <= RT_MAX_PACKET_BYTES, "a packet has %zu bytes", bytes.size);
    packet *entry = &run.log[run.logged++ % LOG_PACKETS];
    *entry = (packet){context == &run.sides[1], bytes.size, {0}};
    memcpy(entry->bytes, bytes.data, bytes.size);
    run.bytes_sent += bytes.size;
}

static void fill(void *context, void *bytes, size_t size) {
    (void)context;
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)bytes)[i] = (uint8_t)rtk_random_bits(&run.random);
    }
}

static const char *ticket_text(void) {
    static char text[RTK_UDP_TICKET_BYTES];
    if (!text[0]) {
        rtk_udp_public_key server = rtk_udp_server_key(&server_secret);
        rtk_udp_ticket_desc desc = {sizeof desc, &issuer_secret, &server, DATE_S + 1, BYTES(7)};
        rt_write_ticket(&desc, &(rtk_udp_secret_key){{3, 3}}, text);
    }
    return text;
}

static void start(uint32_t index) {
    side *self = &run.sides[index];
    rtk_udp_public_key issuer = rtk_udp_issuer_key(&issuer_secret);
    rtk_udp_security security = {.struct_size = sizeof security};
    if (run.mode == TICKETS) {
        security.key = index ? NULL : &server_secret;
        security.ticket_issuer = index ? NULL : &issuer;
        security.ticket = index ? ticket_text() : NULL;
    } else if (run.mode != OPEN) {
        security.password = run.mode == OTHER_PASSWORDS && index ? "wrong" : "right";
    }
    rt_engine_destroy(self->engine);
    self->address = (rtk_address){{4, 0, 0, 1, 192, 0, 2, (uint8_t)(1 + index)}};
    rt_engine_desc desc = {bounded_allocator, &security, &self->info, log_packet, fill, self};
    char problem[RTK_PROBLEM_BYTES];
    REQUIRE(rt_engine_create(&desc, &self->engine, problem) == RTK_OK, "%s", problem);
    rt_engine_advance(self->engine, 0, DATE_S);
}

// Each byte of a datagram is its number.
static void send_next(uint32_t index, size_t size) {
    side *self = &run.sides[index];
    uint8_t bytes[2 * RT_MAX_PAYLOAD_BYTES];
    memset(bytes, (int)self->sent, size);
    self->sizes[self->sent++] =
        (uint16_t)(size < RT_MAX_PAYLOAD_BYTES ? size : RT_MAX_PAYLOAD_BYTES);
    rt_engine_send(self->engine, &run.sides[!index].address, (rtk_bytes){bytes, size});
}

static void check_arrival(uint32_t index, const rtk_address *from, rtk_bytes datagram) {
    side *sender = &run.sides[!index];
    uint8_t number = datagram.size ? datagram.data[0] : 0;
    REQUIRE(run.mode != OTHER_PASSWORDS, "a datagram passed between different passwords");
    REQUIRE(number < sender->sent && sender->sizes[number] == datagram.size &&
                memcmp(datagram.data, datagram.data + 1, datagram.size - 1) == 0,
            "a datagram arrived that the peer never sent");
    REQUIRE(!sender->has_arrived[number], "datagram %d arrived twice", number);
    sender->has_arrived[number] = true;
    run.arrivals++;
    const rtk_udp_peer_info *peer = rt_engine_peer(run.sides[index].engine, from);
    REQUIRE(peer && (run.mode != TICKETS || index || equal_bytes(peer->user_data, BYTES(7))),
            "a peer was admitted without the issuer's ticket");
    reach_if(true, "a datagram");
    reach_if(peer->has_ticket, "a ticket");
    reach_if(rt_same_address(from, &elsewhere), "a new address");
    reach_if(sender->restarts, "a restart");
}

static void receive(uint32_t index, bool is_from_elsewhere, rtk_bytes bytes) {
    side *self = &run.sides[index];
    rt_route route = {is_from_elsewhere ? elsewhere : run.sides[!index].address, self->address};
    uint8_t *copy = exact_copy(bytes), payload[RT_MAX_PAYLOAD_BYTES];
    size_t size;
    run.bytes_sent = 0;
    if (rt_engine_receive(self->engine, &route, (rtk_bytes){copy, bytes.size}, payload, &size)) {
        check_arrival(index, &route.remote, (rtk_bytes){payload, size});
    }
    uint8_t kind = bytes.size ? copy[0] : 0;
    bool is_reply =
        kind == RT_COOKIE || kind == RT_RESPONSE || kind == RT_ANSWER || kind == RT_NO_SESSION;
    REQUIRE(is_reply || run.bytes_sent <= bytes.size, "%zu bytes were answered with %zu",
            bytes.size, run.bytes_sent);
    reach_if(self->info.refusals, "a refusal");
    free(copy);
}

// With `is_moved`, the client's packets come from another address.
static void deliver(uint32_t count, bool is_moved) {
    for (; count && run.delivered < run.logged; count--) {
        run.delivered =
            run.logged - run.delivered > LOG_PACKETS ? run.logged - LOG_PACKETS : run.delivered;
        packet next = run.log[run.delivered++ % LOG_PACKETS];
        receive(!next.sender, is_moved && next.sender, (rtk_bytes){next.bytes, next.size});
    }
}

static void advance(uint64_t passed_us) {
    rt_engine_advance(run.sides[0].engine, passed_us, DATE_S);
    rt_engine_advance(run.sides[1].engine, passed_us, DATE_S);
}

static void mix_into(void *bytes, size_t size, rt_reader in) {
    for (size_t at = (size_t)rt_get_uint(&in, 2) % size; in.left && at < size; at++) {
        ((uint8_t *)bytes)[at] ^= get_byte(&in);
    }
}

static void forge_answer(uint32_t index, rt_reader in) {
    const rt_table *outgoing = &run.sides[index].engine->outgoing;
    if (!outgoing->count) {
        return;
    }
    rt_exchange forged = *(const rt_exchange *)outgoing->items[0];
    memcpy(forged.session.send_key, forged.session.receive_key, RT_KEY_BYTES);
    rt_credentials credentials;
    memset(&credentials, 0, sizeof credentials);
    credentials.ticket = run.sides[1].engine->ticket;
    mix_into(&credentials, sizeof credentials, in);
    rt_buffer out = rt_begin_packet(&forged, RT_ANSWER);
    rt_seal_once(&forged.session, RT_CREDENTIALS_COUNTER,
                 (rtk_bytes){(const uint8_t *)&credentials, sizeof credentials}, &out);
    receive(index, false, contents_of(&out));
}

static void read_text(rt_reader in) {
    char *text = strndup(in.left ? (const char *)in.at : "", in.left);
    char problem[RTK_PROBLEM_BYTES], again[RTK_UDP_KEY_TEXT_BYTES];
    rtk_udp_secret_key key, copy;
    if (rtk_udp_parse_key(text, key.bytes, problem) == RTK_OK) {
        REQUIRE(rtk_udp_parse_key(rtk_udp_format_key(key.bytes, again), copy.bytes, problem) ==
                        RTK_OK &&
                    memcmp(&key, &copy, sizeof key) == 0,
                "a key changes when it is written and read");
        reach_if(true, "a key as text");
    }
    rt_ticket ticket;
    if (rt_read_ticket(text, &ticket, &key)) {
        REQUIRE(rt_ticket_user_data(&ticket).size <= RTK_UDP_MAX_USER_DATA_BYTES, "too much data");
        reach_if(true, "a ticket as text");
    }
    free(text);
}

static void act(rt_reader in) {
    action chosen = (action)(get_byte(&in) % ACTIONS);
    uint8_t flags = get_byte(&in);
    uint32_t index = flags & 1;
    run.has_lied |= chosen == LIE || chosen == ANSWER;
    switch (chosen) {
    case SEND: send_next(index, 1 + 5 * (size_t)get_byte(&in)); break;
    case DELIVER: deliver(get_byte(&in) % LOG_PACKETS, flags & FROM_ELSEWHERE); break;
    case ALTER: {
        packet altered = run.log[get_byte(&in) % LOG_PACKETS];
        size_t size = (size_t)rt_get_uint(&in, 2) % (sizeof altered.bytes + 1);
        mix_into(altered.bytes, sizeof altered.bytes, in);
        receive(index, flags & FROM_ELSEWHERE,
                (rtk_bytes){altered.bytes, size ? size : altered.size});
        break;
    }
    case FORGE: receive(index, flags & FROM_ELSEWHERE, rest_of(in)); break;
    case WAIT: advance((uint64_t)get_byte(&in) * STEP_US * (index ? 10 : 1)); break;
    case RESTART:
        run.sides[index].restarts++;
        start(index);
        break;
    case LIE: mix_into(&run.sides[index].engine->ticket, sizeof(rt_ticket), in); break;
    case ANSWER: forge_answer(index, in); break;
    default: read_text(in); break;
    }
    advance(1);
}

static void require_recovery(void) {
    run.delivered = run.logged;
    uint32_t before = run.arrivals;
    for (uint64_t waited_us = 0; run.arrivals == before; waited_us += 6 * STEP_US) {
        REQUIRE(waited_us < RECOVERY_US, "the client can no longer reach the server");
        send_next(1, 1);
        deliver(LOG_PACKETS, false);
        advance(6 * STEP_US);
    }
}

void run_input(uint8_t choice, rt_reader in) {
    memset(&run, 0, sizeof run);
    run.mode = (mode)(choice % MODES);
    run.random = rtk_random_seeded(1);
    start(0);
    start(1);
    rt_reader piece;
    for (uint32_t i = 0; i < MAX_PIECES && next_piece(&in, &piece); i++) {
        act(piece);
    }
    if (!run.has_lied && run.mode != OTHER_PASSWORDS) {
        require_recovery();
    }
    rt_engine_destroy(run.sides[0].engine);
    rt_engine_destroy(run.sides[1].engine);
}

// ---- Seeds

static void put_exchange(rt_buffer *out, uint8_t flags) {
    put_piece(out, SEND, BYTES(1, 9));
    put_piece(out, DELIVER, BYTES(flags, 12));
}

static void put_text(rt_buffer *out, const char *text) {
    put_piece(out, TEXT, BYTES(0));
    rt_put_bytes(out, text, strlen(text));
}

void write_seeds(void) {
    static const char *const names[] = {"open", "password", "tickets", "other-passwords"};
    for (unsigned i = 0; i < MODES; i++) {
        rt_buffer out = rt_growing(&plain_memory);
        put_piece(&out, SEND, BYTES(1, 240));
        for (uint8_t step = 0; step < 7; step++) {
            put_piece(&out, ALTER, BYTES(step & 1, step, 0, 0, 20, 0, 1));
            put_piece(&out, DELIVER, BYTES(0, 1));
        }
        for (int repeats = 0; repeats < 2; repeats++) {
            put_piece(&out, WAIT, BYTES(0, 1));
            put_piece(&out, DELIVER, BYTES(0, 12));
        }
        put_piece(&out, ALTER, BYTES(0, 6));
        put_piece(&out, FORGE, BYTES(1, RT_NO_SESSION, 1, 2, 3, 4));
        put_exchange(&out, FROM_ELSEWHERE);
        put_exchange(&out, FROM_ELSEWHERE);
        put_piece(&out, RESTART, BYTES(1));
        put_piece(&out, WAIT, BYTES(0, 25));
        put_exchange(&out, 0);
        save_seed(names[i], i, &out);
    }
    rt_buffer out = rt_growing(&plain_memory);
    put_piece(&out, LIE, BYTES(1, 108, 0, 0, 1));
    put_piece(&out, SEND, BYTES(1, 0));
    put_piece(&out, SEND, BYTES(0, 0));
    put_piece(&out, DELIVER, BYTES(0, 8));
    put_piece(&out, ANSWER, BYTES(0, 1, 0, 5));
    put_piece(&out, DELIVER, BYTES(0, 8));
    save_seed("lies", TICKETS, &out);
    out = rt_growing(&plain_memory);
    put_text(&out, ticket_text());
    put_text(&out, rtk_udp_format_key(server_secret.bytes, (char[RTK_UDP_KEY_TEXT_BYTES]){0}));
    save_seed("text", OPEN, &out);
}
