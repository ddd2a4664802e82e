// Writes, reads and authenticates the datagrams of host migration.
#include "net/probe.h"

#include "world/secrets.h"

enum {
    TAG_BYTES = 8,
    TAGGED_BYTES = RT_PROBE_BYTES - TAG_BYTES,
    COOKIE_LIFETIME_US = 5000000,
};

static uint64_t tag_of(const uint8_t *datagram, uint64_t key) {
    return rt_keyed_hash(key, RT_PROTOCOL, (rtk_bytes){datagram, TAGGED_BYTES});
}

static void write_body(const rt_probe *probe, rt_buffer *out) {
    if (probe->kind == RT_PROBE) {
        rt_put_uint(out, probe->ballot.term, 4);
        rt_put_uint(out, probe->ballot.tick, 4);
        rt_put_uint(out, probe->ballot.player_slot, 1);
        rt_put_uint(out, probe->ballot.vote, 1);
    } else if (probe->kind == RT_STANDING) {
        rt_put_uint(out, probe->standing.parent_id, 8);
        rt_put_uint(out, probe->standing.epoch, 4);
        rt_put_uint(out, probe->standing.first_tick, 4);
        rt_put_uint(out, probe->standing.tick, 4);
        rt_put_uint(out, probe->standing.weight, 1);
        rt_put_uint(out, probe->standing.conceding, 1);
    } else {
        rt_put_bytes(out, &probe->host, sizeof probe->host);
    }
}

static bool read_body(rt_reader in, rt_probe *probe) {
    if (probe->kind == RT_PROBE) {
        probe->ballot.term = (uint32_t)rt_get_uint(&in, 4);
        probe->ballot.tick = (uint32_t)rt_get_uint(&in, 4);
        probe->ballot.player_slot = (uint8_t)rt_get_uint(&in, 1);
        probe->ballot.vote = (uint8_t)rt_get_uint(&in, 1);
        return probe->ballot.vote <= RTK_MAX_PLAYERS;
    }
    if (probe->kind == RT_STANDING) {
        probe->standing.epoch_id = probe->epoch_id;
        probe->standing.parent_id = rt_get_uint(&in, 8);
        probe->standing.epoch = (uint32_t)rt_get_uint(&in, 4);
        probe->standing.first_tick = (uint32_t)rt_get_uint(&in, 4);
        probe->standing.tick = (uint32_t)rt_get_uint(&in, 4);
        probe->standing.weight = (uint8_t)rt_get_uint(&in, 1);
        probe->standing.conceding = rt_get_uint(&in, 1) != 0;
        return probe->standing.weight <= RTK_MAX_PLAYERS + 1;
    }
    rtk_address own = rt_own_address();
    memcpy(&probe->host, in.at, sizeof probe->host);
    return !rt_same_address(&probe->host, &own);
}

void rt_send_probe(const rt_transport *transport, const rtk_address *to, uint64_t key,
                   const rt_probe *probe) {
    uint8_t storage[RT_PROBE_BYTES];
    rt_buffer out = rt_fixed(storage, sizeof storage);
    rt_put_uint(&out, probe->kind, 1);
    rt_put_uint(&out, probe->asked_us, 8);
    rt_put_uint(&out, probe->referred, 1);
    rt_put_uint(&out, probe->cookie, 8);
    rt_put_uint(&out, probe->epoch_id, 8);
    write_body(probe, &out);
    rt_buffer_reach(&out, TAGGED_BYTES);
    rt_put_uint(&out, tag_of(storage, key), TAG_BYTES);
    transport->send(transport->context, to, (rtk_bytes){storage, sizeof storage});
}

bool rt_read_probe(rtk_bytes datagram, uint64_t key, rt_probe *probe) {
    if (!key || datagram.size != RT_PROBE_BYTES || datagram.data[0] < RT_PROBE ||
        datagram.data[0] > RT_REDIRECT) {
        return false;
    }
    rt_reader tag = rt_reading(datagram.data + TAGGED_BYTES, TAG_BYTES);
    if (rt_get_uint(&tag, TAG_BYTES) != tag_of(datagram.data, key)) {
        return false;
    }
    rt_reader in = rt_reading(datagram.data + 1, TAGGED_BYTES - 1);
    *probe = (rt_probe){.kind = (rt_probe_kind)datagram.data[0]};
    probe->asked_us = rt_get_uint(&in, 8);
    probe->referred = rt_get_uint(&in, 1) != 0;
    probe->cookie = rt_get_uint(&in, 8);
    probe->epoch_id = rt_get_uint(&in, 8);
    return read_body(in, probe);
}

static uint64_t cookie_for(const rt_prober *prober, const rtk_address *address,
                           const rt_probe *probe) {
    return rt_keyed_hash(rt_derive(prober->secret, "cookie", probe->referred), probe->asked_us,
                         (rtk_bytes){address->bytes, sizeof *address});
}

static void ask(const rt_prober *prober, const rtk_address *to, const rt_ballot *ballot,
                bool referred) {
    rt_probe probe = {.kind = RT_PROBE,
                      .asked_us = prober->now_us,
                      .referred = referred,
                      .epoch_id = prober->membership->epoch_id,
                      .ballot = ballot ? *ballot : (rt_ballot){.player_slot = RT_NO_PLAYER_SLOT}};
    probe.cookie = cookie_for(prober, to, &probe);
    if (!rt_is_barred_contact(prober->membership, to)) {
        rt_send_probe(prober->transport, to, prober->membership->key, &probe);
    }
}

void rt_ask(const rt_prober *prober, const rtk_address *to, const rt_ballot *ballot) {
    ask(prober, to, ballot, false);
}

bool rt_is_answer(const rt_prober *prober, const rtk_address *from, const rt_probe *answer) {
    return (answer->kind == RT_STANDING || answer->kind == RT_REFERRAL) &&
           prober->now_us - answer->asked_us <= COOKIE_LIFETIME_US &&
           answer->cookie == cookie_for(prober, from, answer);
}

void rt_ask_referred(const rt_prober *prober, const rt_probe *referral) {
    if (!referral->referred && referral->epoch_id != prober->membership->epoch_id) {
        ask(prober, &referral->host, NULL, true);
    }
}
