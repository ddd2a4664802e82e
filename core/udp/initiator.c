// The side of a handshake that opens it. Only this side repeats its packets by a timer.
#include "udp/state.h"

#include <sodium.h>

enum {
    REPEAT_US = 100000,
    REPEAT_AFTER_DATAGRAMS = 4, // for a program that runs faster than the clock that it gives us
    STAGE_US = 5000000,
    BACK_OFF_US = 1000000,
    WAITING_BYTES = 16384,
};

typedef enum stage {
    GREETING,
    INITIATING,
    FINISHING,
    REFUSED
} stage;

typedef struct outgoing {
    rt_exchange exchange;
    stage stage;
    rt_refusal unreported;
    rt_cpace cpace;
    uint8_t first_message[RT_FIRST_MESSAGE_BYTES];
    uint64_t sent_us;
    uint64_t wanted_us; // when the latest datagram for this address came
    uint32_t datagrams_since_sent;
    size_t waiting_size;
    uint8_t waiting[WAITING_BYTES]; // datagrams, each after its size in two bytes
} outgoing;

size_t rt_outgoing_bytes(void) {
    return sizeof(outgoing);
}

static void repeat(rt_engine *engine, outgoing *self) {
    self->sent_us = engine->now_us;
    self->datagrams_since_sent = 0;
    if (self->stage == GREETING) {
        rt_send_plain(engine, &self->exchange.route, RT_HELLO,
                      &(rt_handshake){.protocol = RT_UDP_PROTOCOL, .nonce = self->exchange.nonce});
    } else if (self->stage != REFUSED) {
        rt_repeat_packet(engine, &self->exchange);
    }
}

static void enter(rt_engine *engine, outgoing *self, stage next) {
    self->stage = next;
    self->exchange.since_us = engine->now_us;
    repeat(engine, self);
}

// The entry stays for a moment with no keys, so that the next datagram starts no new handshake.
static bool give_up(rt_engine *engine, outgoing *self, rt_refusal refusal) {
    rt_route route = self->exchange.route;
    sodium_memzero(self, sizeof *self);
    self->exchange.route = route;
    self->unreported = refusal;
    rt_note_refusal(engine, &route.remote, refusal);
    enter(engine, self, REFUSED);
    return true;
}

static outgoing *start(rt_engine *engine, const rtk_address *to) {
    outgoing *self = rt_table_add(engine, &engine->outgoing, to);
    if (!self) {
        return NULL;
    }
    rt_exchange *exchange = &self->exchange;
    const rt_udp_peer *peer = rt_table_find(&engine->peers, to);
    exchange->route.local = peer ? peer->sessions[0].local : (rtk_address){{0}};
    rt_start_noise(engine, exchange, true);
    rt_start_password(engine, &exchange->noise, &self->cpace);
    rt_buffer message = rt_fixed(self->first_message, sizeof self->first_message);
    rt_noise_write(&exchange->noise, &engine->keys, (rtk_bytes){self->cpace.share, RT_SHARE_BYTES},
                   &message);
    exchange->nonce = rt_nonce_of(self->first_message);
    enter(engine, self, GREETING);
    return self;
}

void rt_connect(rt_engine *engine, const rtk_address *to, const rtk_bytes *datagram) {
    outgoing *self = rt_table_find(&engine->outgoing, to);
    self = self ? self : start(engine, to);
    if (self) {
        self->wanted_us = engine->now_us;
    }
    if (!self || !datagram || self->stage == REFUSED) {
        return;
    }
    if (2 + datagram->size <= WAITING_BYTES - self->waiting_size) {
        rt_buffer out = rt_fixed(self->waiting + self->waiting_size, 2 + datagram->size);
        rt_put_uint(&out, datagram->size, 2);
        rt_put_bytes(&out, datagram->data, datagram->size);
        self->waiting_size += out.size;
    }
    if (++self->datagrams_since_sent >= REPEAT_AFTER_DATAGRAMS) {
        repeat(engine, self);
    }
}

bool rt_is_own_nonce(const rt_engine *engine, uint64_t nonce) {
    for (uint32_t i = 0; i < engine->outgoing.count; i++) {
        const outgoing *self = engine->outgoing.items[i];
        if (self->stage != REFUSED && self->exchange.nonce == nonce) {
            return true;
        }
    }
    return false;
}

// Only someone who saw the handshake's packets can know its nonce.
static outgoing *find(const rt_engine *engine, const rt_route *route, uint64_t nonce) {
    outgoing *self = rt_table_find(&engine->outgoing, &route->remote);
    return self && self->exchange.nonce == nonce ? self : NULL;
}

bool rt_take_refusal(rt_engine *engine, const rt_route *route, const rt_handshake *refusal) {
    outgoing *self = find(engine, route, refusal->nonce);
    return self && self->stage == GREETING && give_up(engine, self, RT_OTHER_PROTOCOL);
}

// A later cookie replaces one that was damaged, or that is from before the responder restarted.
bool rt_take_cookie(rt_engine *engine, const rt_route *route, rt_reader in) {
    outgoing *self = find(engine, route, rt_get_uint(&in, RT_NONCE_BYTES));
    if (!self || self->stage > INITIATING || in.left != RT_COOKIE_BYTES) {
        return false;
    }
    rt_buffer packet = rt_begin_packet(&self->exchange, RT_INITIATION);
    rt_put_bytes(&packet, in.at, RT_COOKIE_BYTES);
    rt_put_bytes(&packet, self->first_message, sizeof self->first_message);
    rt_buffer_reach(&packet, RT_RESPONSE_BYTES);
    self->exchange.size = packet.size;
    if (self->stage == GREETING) {
        enter(engine, self, INITIATING);
    }
    return true;
}

// A host whose key is worth keeping has clients that pin it. It calls only their match's members.
static bool needs_trust(const rt_engine *engine) {
    return engine->has_pin || (engine->has_lasting_key && engine->is_hosting && engine->has_secret);
}

// A server with the wrong key never sees this side's key, ticket or proof of the password.
static bool finish(rt_engine *engine, outgoing *self, const rt_response *response) {
    rt_exchange *exchange = &self->exchange;
    rt_noise *noise = &exchange->noise;
    rt_identity identity = {.key = noise->rs,
                            .is_member = rt_is_member(engine, &noise->rs, response->member_proof)};
    if (needs_trust(engine) && !rt_is_trusted(engine, &exchange->route.remote, &identity)) {
        return give_up(engine, self, RT_WRONG_KEY);
    }
    rt_buffer packet = rt_begin_packet(exchange, RT_FINISH);
    rt_put_uint(&packet, exchange->nonce, RT_NONCE_BYTES);
    if (!rt_noise_write(noise, &engine->keys, (rtk_bytes){0}, &packet)) {
        return give_up(engine, self, RT_WRONG_KEY);
    }
    rt_noise_split(noise, exchange->session.send_key, exchange->session.receive_key);
    exchange->session.is_open = true;
    rt_finish_password(engine, exchange, &self->cpace, response->share);
    rt_write_credentials(engine, exchange, RT_ACCEPTED, &packet);
    exchange->size = packet.size;
    enter(engine, self, FINISHING);
    return true;
}

bool rt_take_response(rt_engine *engine, const rt_route *route, rt_reader in) {
    bool is_whole = in.left == RT_RESPONSE_BYTES - 1;
    outgoing *self = find(engine, route, rt_get_uint(&in, RT_NONCE_BYTES));
    if (!is_whole || !self || self->stage != INITIATING ||
        (self->exchange.has_failed && !rt_may_compute(engine, &route->remote))) {
        return false;
    }
    rt_noise noise = self->exchange.noise;
    rt_response response;
    bool is_valid =
        rt_noise_read(&noise, &engine->keys, &in, (uint8_t *)&response, sizeof response);
    if (is_valid) {
        self->exchange.noise = noise;
    }
    sodium_memzero(&noise, sizeof noise);
    self->exchange.has_failed = !is_valid;
    return is_valid && finish(engine, self, &response);
}

static void send_waiting(rt_engine *engine, const outgoing *self) {
    rt_udp_peer *peer = rt_table_find(&engine->peers, &self->exchange.route.remote);
    for (rt_reader in = rt_reading(self->waiting, self->waiting_size); in.left;) {
        size_t size = (size_t)rt_get_uint(&in, 2);
        rt_send_data(engine, peer, (rtk_bytes){rt_get_bytes(&in, size), size});
    }
}

bool rt_take_answer(rt_engine *engine, const rt_route *route, rt_reader in) {
    outgoing *self = rt_table_find(&engine->outgoing, &route->remote);
    rt_credentials credentials;
    if (!self ||
        !rt_open_once(&self->exchange.session, RT_CREDENTIALS_COUNTER, in, (uint8_t *)&credentials,
                      sizeof credentials) ||
        credentials.refusal >= RT_NOT_YET) {
        return false;
    }
    rt_identity identity;
    rt_refusal refusal = (rt_refusal)credentials.refusal;
    if (refusal == RT_ACCEPTED) {
        refusal = rt_check_credentials(engine, &self->exchange, &credentials, &identity);
    }
    if (refusal == RT_ACCEPTED) {
        refusal = rt_admit_peer(engine, &self->exchange, &identity);
    }
    if (refusal == RT_ACCEPTED) {
        send_waiting(engine, self);
        rt_table_remove(engine, &engine->outgoing, self);
    } else if (refusal != RT_NOT_YET) {
        give_up(engine, self, refusal);
    }
    return true;
}

// A host probes the players that it has lost for as long as its match lasts. So hellos that get
// no answer slow down, unless more datagrams are coming.
static uint64_t repeat_after_us(const rt_engine *engine, const outgoing *self) {
    uint64_t half_idle_us = (engine->now_us - self->wanted_us) / 2;
    return self->stage == GREETING && half_idle_us > REPEAT_US ? half_idle_us : REPEAT_US;
}

void rt_sweep_outgoing(rt_engine *engine) {
    for (uint32_t i = engine->outgoing.count; i-- > 0;) {
        outgoing *self = engine->outgoing.items[i];
        uint64_t age_us = engine->now_us - self->exchange.since_us;
        if (age_us >= (self->stage == REFUSED ? BACK_OFF_US : STAGE_US)) {
            rt_table_remove(engine, &engine->outgoing, self);
        } else if (engine->now_us - self->sent_us >= repeat_after_us(engine, self)) {
            repeat(engine, self);
        }
    }
}

void rt_report_refusals(rt_engine *engine, rtk_machine *machine) {
    for (uint32_t i = 0; i < engine->outgoing.count; i++) {
        outgoing *self = engine->outgoing.items[i];
        if (self->unreported != RT_ACCEPTED) {
            rtk_machine_fail_join(machine, &self->exchange.route.remote,
                                  rt_ending_of(self->unreported));
            self->unreported = RT_ACCEPTED;
        }
    }
}
