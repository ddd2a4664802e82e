// The side of a handshake that answers it. It keeps nothing, and does no public-key cryptography,
// until a cookie has shown that the initiator receives what is sent to its address. It sends one
// packet for one packet, and never a larger one.
#include "udp/state.h"

#include <sodium.h>

enum {
    MAC_BYTES = RT_COOKIE_BYTES - 8
};

typedef enum stage {
    RESPONDED,
    DECIDING, // the credentials are valid, but the peer can't be admitted yet
    ANSWERED
} stage;

// It outlasts its cookie, so that a replayed initiation starts no second handshake.
typedef struct incoming {
    rt_exchange exchange;
    stage stage;
    rt_identity identity;
    uint8_t finish_hash[crypto_hash_sha256_BYTES];
} incoming;

size_t rt_incoming_bytes(void) {
    return sizeof(incoming);
}

// ---- Cookies

// The nonce is a hash of the initiation's message, so the cookie also shows that to be undamaged.
static void write_cookie(const rt_engine *engine, const rt_route *route, uint64_t nonce,
                         uint64_t issued_us, uint8_t cookie[RT_COOKIE_BYTES]) {
    uint8_t storage[8 + RT_NONCE_BYTES + sizeof route->remote];
    rt_buffer covered = rt_fixed(storage, sizeof storage);
    rt_put_uint(&covered, issued_us, 8);
    rt_put_uint(&covered, nonce, RT_NONCE_BYTES);
    rt_put_bytes(&covered, &route->remote, sizeof route->remote);
    memcpy(cookie, storage, 8);
    crypto_generichash(cookie + 8, MAC_BYTES, storage, sizeof storage, engine->cookie_key,
                       sizeof engine->cookie_key);
}

static void send_cookie(const rt_engine *engine, const rt_route *route, uint64_t nonce) {
    uint8_t storage[1 + RT_NONCE_BYTES + RT_COOKIE_BYTES];
    rt_buffer packet = rt_fixed(storage, sizeof storage);
    rt_put_uint(&packet, RT_COOKIE, 1);
    rt_put_uint(&packet, nonce, RT_NONCE_BYTES);
    write_cookie(engine, route, nonce, engine->now_us, rt_buffer_add(&packet, RT_COOKIE_BYTES));
    rt_send_packet(engine, route, &packet);
}

static bool is_valid_cookie(const rt_engine *engine, const rt_route *route, uint64_t nonce,
                            const uint8_t *cookie) {
    rt_reader in = rt_reading(cookie, RT_COOKIE_BYTES);
    uint64_t issued_us = rt_get_uint(&in, 8);
    uint8_t expected[RT_COOKIE_BYTES];
    write_cookie(engine, route, nonce, issued_us, expected);
    return sodium_memcmp(cookie, expected, RT_COOKIE_BYTES) == 0 &&
           engine->now_us - issued_us < RT_COOKIE_LIFETIME_US;
}

// A handshake with ourselves would make all our reflected records valid.
static bool is_reflected(const rt_engine *engine, const rt_route *route, uint64_t nonce) {
    return rt_is_own_nonce(engine, nonce) && !rt_same_address(&route->remote, &route->local);
}

bool rt_take_hello(rt_engine *engine, const rt_route *route, const rt_handshake *hello) {
    if (hello->protocol != RT_UDP_PROTOCOL) {
        rt_send_plain(engine, route, RT_REFUSAL,
                      &(rt_handshake){.nonce = hello->nonce, .ending = RTK_ENDED_OTHER_PROTOCOL});
        return false;
    }
    if (is_reflected(engine, route, hello->nonce)) {
        return false;
    }
    send_cookie(engine, route, hello->nonce);
    return true;
}

// ---- The handshake

static incoming *find(const rt_engine *engine, const rt_route *route, uint64_t nonce) {
    for (uint32_t i = 0; i < engine->incoming.count; i++) {
        incoming *self = engine->incoming.items[i];
        if (self->exchange.nonce == nonce &&
            rt_same_address(&self->exchange.route.remote, &route->remote)) {
            return self;
        }
    }
    return NULL;
}

static incoming *add(rt_engine *engine, const rt_route *route) {
    rt_table *table = &engine->incoming;
    if (table->count == RTK_UDP_MAX_PEERS) {
        incoming *oldest = table->items[0];
        for (uint32_t i = 1; i < table->count; i++) {
            incoming *other = table->items[i];
            oldest = other->exchange.since_us < oldest->exchange.since_us ? other : oldest;
        }
        rt_table_remove(engine, table, oldest);
    }
    return rt_table_add(engine, table, &route->remote);
}

static bool respond(rt_engine *engine, rt_exchange *exchange, rt_reader message) {
    uint8_t share[RT_SHARE_BYTES];
    rt_start_noise(engine, exchange, false);
    rt_noise_read(&exchange->noise, &engine->keys, &message, share, sizeof share);
    rt_cpace cpace;
    rt_response response;
    rt_start_password(engine, &exchange->noise, &cpace);
    rt_finish_password(engine, exchange, &cpace, share);
    memcpy(response.share, cpace.share, sizeof response.share);
    sodium_memzero(&cpace, sizeof cpace);
    rt_write_member_proof(engine, response.member_proof);
    rt_buffer packet = rt_begin_packet(exchange, RT_RESPONSE);
    rt_put_uint(&packet, exchange->nonce, RT_NONCE_BYTES);
    if (!rt_noise_write(&exchange->noise, &engine->keys,
                        (rtk_bytes){(const uint8_t *)&response, sizeof response}, &packet)) {
        return false;
    }
    rt_end_packet(engine, exchange, &packet);
    return true;
}

bool rt_take_initiation(rt_engine *engine, const rt_route *route, rt_reader in) {
    if (in.left != RT_RESPONSE_BYTES - 1) {
        return false;
    }
    const uint8_t *cookie = rt_get_bytes(&in, RT_COOKIE_BYTES);
    const uint8_t *message = rt_get_bytes(&in, RT_FIRST_MESSAGE_BYTES);
    uint64_t nonce = rt_nonce_of(message);
    if (!sodium_is_zero(in.at, in.left) || is_reflected(engine, route, nonce)) {
        return false;
    }
    if (!is_valid_cookie(engine, route, nonce, cookie)) {
        send_cookie(engine, route, nonce);
        return false;
    }
    incoming *self = find(engine, route, nonce);
    if (self) {
        if (self->stage == RESPONDED) {
            rt_repeat_packet(engine, &self->exchange);
        }
        return self->stage == RESPONDED;
    }
    if (!rt_may_compute(engine, &route->remote) || (self = add(engine, route)) == NULL) {
        return false;
    }
    self->exchange.route = *route;
    self->exchange.nonce = nonce;
    if (!respond(engine, &self->exchange, rt_reading(message, RT_FIRST_MESSAGE_BYTES))) {
        rt_table_remove(engine, &engine->incoming, self);
        return false;
    }
    return true;
}

// Changes the exchange only if the whole packet is authentic.
static bool read_finish(rt_engine *engine, rt_exchange *exchange, rt_reader in,
                        rt_credentials *credentials) {
    if (exchange->has_failed && !rt_may_compute(engine, &exchange->route.remote)) {
        return false;
    }
    rt_noise noise = exchange->noise;
    rt_session session = {.is_open = true};
    bool is_valid = rt_noise_read(&noise, &engine->keys, &in, &(uint8_t){0}, 0);
    rt_noise_split(&noise, session.send_key, session.receive_key);
    is_valid = is_valid && rt_open_once(&session, RT_CREDENTIALS_COUNTER, in,
                                        (uint8_t *)credentials, sizeof *credentials);
    if (is_valid) {
        exchange->noise = noise;
        exchange->session = session;
    }
    sodium_memzero(&noise, sizeof noise);
    sodium_memzero(&session, sizeof session);
    exchange->has_failed = !is_valid;
    return is_valid;
}

static void answer(rt_engine *engine, incoming *self, rt_refusal refusal) {
    rt_exchange *exchange = &self->exchange;
    if (refusal != RT_ACCEPTED) {
        rt_note_refusal(engine, &exchange->route.remote, refusal);
    }
    if (refusal == RT_WRONG_PASSWORD) {
        rt_count_wrong_password(engine, &exchange->route.remote);
    }
    rt_buffer packet = rt_begin_packet(exchange, RT_ANSWER);
    rt_write_credentials(engine, exchange, refusal, &packet);
    rt_end_packet(engine, exchange, &packet);
    self->stage = ANSWERED;
    sodium_memzero(&exchange->noise, sizeof exchange->noise);
    sodium_memzero(&exchange->session, sizeof exchange->session);
    sodium_memzero(exchange->password_key, sizeof exchange->password_key);
}

bool rt_take_finish(rt_engine *engine, const rt_route *route, rt_reader in) {
    bool is_whole = in.left == RT_FINISH_BYTES - 1;
    incoming *self = find(engine, route, rt_get_uint(&in, RT_NONCE_BYTES));
    if (!is_whole || !self) {
        return false;
    }
    uint8_t hash[sizeof self->finish_hash];
    crypto_hash_sha256(hash, in.at, in.left);
    rt_refusal refusal = RT_ACCEPTED;
    if (self->stage == RESPONDED) {
        rt_credentials credentials;
        if (!read_finish(engine, &self->exchange, in, &credentials)) {
            return false;
        }
        refusal = rt_check_credentials(engine, &self->exchange, &credentials, &self->identity);
        memcpy(self->finish_hash, hash, sizeof hash);
        self->stage = DECIDING;
    } else if (memcmp(hash, self->finish_hash, sizeof hash) != 0) {
        return false;
    } else if (self->stage == ANSWERED) {
        rt_repeat_packet(engine, &self->exchange);
        return true;
    }
    if (refusal == RT_ACCEPTED) {
        refusal = rt_admit_peer(engine, &self->exchange, &self->identity);
    }
    if (refusal != RT_NOT_YET) {
        answer(engine, self, refusal);
    }
    return true;
}

void rt_sweep_incoming(rt_engine *engine) {
    for (uint32_t i = engine->incoming.count; i-- > 0;) {
        incoming *self = engine->incoming.items[i];
        if (engine->now_us - self->exchange.since_us >= RT_COOKIE_LIFETIME_US) {
            rt_table_remove(engine, &engine->incoming, self);
        }
    }
}
