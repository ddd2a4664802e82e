// Decides whether a peer that has finished a handshake gets a session, and whose place it takes.
#include "udp/address.h"
#include "udp/state.h"

enum {
    LIVE_US = 2000000,  // until it is silent for this long, no other key can take its address
    QUIET_US = 5000000, // after this, it is evicted when there is no room for another
    HOLD_US = 1000000,
    MAX_CHANGES = 1024,
};

bool rt_is_live(const rt_engine *engine, const rt_udp_peer *peer) {
    return peer && !peer->said_goodbye && engine->now_us - peer->heard_us < LIVE_US;
}

static bool is_quiet(const rt_engine *engine, const rt_udp_peer *peer) {
    return peer->said_goodbye || engine->now_us - peer->heard_us >= QUIET_US;
}

static bool is_pinned(const rt_engine *engine, const rt_identity *identity) {
    return engine->has_pin && rt_same_key(&identity->key, &engine->pin);
}

bool rt_is_trusted(const rt_engine *engine, const rtk_address *address,
                   const rt_identity *identity) {
    return is_pinned(engine, identity) ||
           (identity->is_member && !rt_same_address(address, &engine->pinned_address));
}

static bool is_same_instance(const rt_udp_peer *peer, const rt_identity *identity) {
    return peer && rt_same_key(&peer->identity.key, &identity->key) &&
           peer->identity.instance == identity->instance;
}

// The same socket at any address, or the latest user of the same ticket.
static rt_udp_peer *find_earlier(const rt_engine *engine, const rt_identity *identity) {
    for (uint32_t i = 0; i < engine->peers.count; i++) {
        rt_udp_peer *peer = engine->peers.items[i];
        if (identity->has_ticket ? rt_same_key(&peer->identity.key, &identity->key)
                                 : is_same_instance(peer, identity)) {
            return peer;
        }
    }
    return NULL;
}

// Expiry limits when a player can first connect. It doesn't stop one who is reconnecting.
static rt_refusal check_ticket_use(const rt_engine *engine, const rt_identity *identity,
                                   const rt_udp_peer *earlier) {
    if (!identity->has_ticket) {
        return RT_ACCEPTED;
    }
    if (earlier) {
        return earlier->superseded == identity->instance ? RT_TICKET_IN_USE : RT_ACCEPTED;
    }
    bool has_expired = engine->date_s >= rt_ticket_expires_s(&identity->ticket);
    return has_expired && !identity->is_member && !is_pinned(engine, identity) ? RT_EXPIRED_TICKET
                                                                               : RT_ACCEPTED;
}

// ---- Limits

typedef struct peer_count {
    uint32_t count, active;
    rt_udp_peer *quietest; // NULL if none is quiet
} peer_count;

// Counts the peers that share an IP address with `address`, or with NULL all of them.
static peer_count count_peers(const rt_engine *engine, const rtk_address *address,
                              const rt_udp_peer *except) {
    peer_count found = {0};
    rtk_address network = address ? rt_network_of(address) : (rtk_address){{0}};
    for (uint32_t i = 0; i < engine->peers.count; i++) {
        rt_udp_peer *peer = engine->peers.items[i];
        rtk_address own = rt_network_of(&peer->address);
        if (peer == except || (address && !rt_same_address(&own, &network))) {
            continue;
        }
        found.count++;
        if (!is_quiet(engine, peer)) {
            found.active++;
        } else if (!found.quietest || peer->heard_us < found.quietest->heard_us) {
            found.quietest = peer;
        }
    }
    return found;
}

static void note_change(rt_engine *engine, rt_peer_change change) {
    if (engine->is_hosting && RT_COUNT(engine->changes, rt_peer_change) < MAX_CHANGES) {
        rt_put_bytes(&engine->changes, &change, sizeof change);
    }
}

void rt_remove_peer(rt_engine *engine, rt_udp_peer *peer) {
    rt_table_remove(engine, &engine->peers, peer);
    engine->desc.info->peers = engine->peers.count;
}

// Makes room for a peer at a new address. `leaving` is about to be removed, and doesn't count.
static rt_refusal make_room(rt_engine *engine, const rtk_address *address,
                            const rt_udp_peer *leaving) {
    peer_count near = count_peers(engine, address, leaving),
               all = count_peers(engine, NULL, leaving);
    bool is_crowded = near.count >= rt_address_limit(engine, address);
    if (is_crowded || all.count >= RTK_UDP_MAX_PEERS) {
        rt_udp_peer *evicted = is_crowded ? near.quietest : all.quietest;
        if (!evicted) {
            return is_crowded ? RT_ADDRESS_LIMIT : RT_PEER_LIMIT;
        }
        note_change(engine, (rt_peer_change){.from = evicted->address});
        rt_remove_peer(engine, evicted);
    }
    rtk_udp_info *info = engine->desc.info;
    if (near.active >= info->most_per_address) {
        info->most_per_address = near.active + 1;
        info->busiest_address = *address;
    }
    return RT_ACCEPTED;
}

// ---- Admission

// Returns the entry for a peer that is new at this address. It replaces the one that is there, and
// `earlier`. Either may be NULL.
static rt_udp_peer *replace(rt_engine *engine, const rtk_address *address, rt_udp_peer *present,
                            rt_udp_peer *earlier, const rt_identity *identity) {
    uint64_t superseded = !earlier                              ? 0
                          : is_same_instance(earlier, identity) ? earlier->superseded
                                                                : earlier->identity.instance;
    rt_peer_change change = {.to = *address};
    if (earlier && earlier != present) {
        change.from = earlier->address;
        rt_remove_peer(engine, earlier);
    }
    if (present) {
        rt_remove_peer(engine, present);
    }
    note_change(engine, change);
    rt_udp_peer *peer = rt_table_add(engine, &engine->peers, address);
    if (peer) {
        peer->superseded = superseded;
        // A host may still be sending another player's data to this address.
        peer->held_until_us = engine->is_hosting ? engine->now_us + HOLD_US : 0;
        engine->desc.info->peers = engine->peers.count;
    }
    return peer;
}

// A handshake whose last packet was delayed must not undo one that began later.
static bool is_outdated(const rt_exchange *exchange, const rt_udp_peer *peer) {
    return peer && !exchange->noise.is_initiator && exchange->since_us < peer->opened_us;
}

static bool has_to_wait(const rt_engine *engine, const rt_exchange *exchange,
                        const rt_identity *identity, const rt_udp_peer *present,
                        const rt_udp_peer *earlier) {
    if (engine->has_pin && !engine->is_hosting &&
        !rt_is_trusted(engine, &exchange->route.remote, identity)) {
        return true;
    }
    return !is_same_instance(present, identity) &&
           (is_outdated(exchange, present) || is_outdated(exchange, earlier) ||
            (rt_is_live(engine, present) && !rt_same_key(&present->identity.key, &identity->key)));
}

rt_refusal rt_admit_peer(rt_engine *engine, const rt_exchange *exchange,
                         const rt_identity *identity) {
    const rtk_address *address = &exchange->route.remote;
    rt_udp_peer *peer = rt_table_find(&engine->peers, address);
    rt_udp_peer *earlier = find_earlier(engine, identity);
    rt_refusal refusal = check_ticket_use(engine, identity, earlier);
    if (refusal != RT_ACCEPTED) {
        return refusal;
    }
    if (has_to_wait(engine, exchange, identity, peer, earlier)) {
        return RT_NOT_YET;
    }
    // One server can be reached at several addresses, so only a peer that calls us has moved.
    earlier = exchange->noise.is_initiator && earlier != peer ? NULL : earlier;
    if (!peer && (refusal = make_room(engine, address, earlier)) != RT_ACCEPTED) {
        return refusal;
    }
    if (!is_same_instance(peer, identity) &&
        (peer = replace(engine, address, peer, earlier, identity)) == NULL) {
        return RT_PEER_LIMIT;
    }
    peer->identity = *identity;
    peer->opened_us = exchange->since_us;
    peer->heard_us = engine->now_us;
    peer->sessions[1] = peer->sessions[0];
    peer->sessions[0] = exchange->session;
    peer->sessions[0].local = exchange->route.local;
    if (is_pinned(engine, identity)) {
        engine->pinned_address = *address;
    }
    return RT_ACCEPTED;
}

void rt_send_data(rt_engine *engine, rt_udp_peer *peer, rtk_bytes datagram) {
    uint8_t storage[RT_MAX_PACKET_BYTES];
    rt_buffer packet = rt_fixed(storage, sizeof storage);
    rt_put_uint(&packet, RT_DATA, 1);
    if (engine->now_us >= peer->held_until_us && rt_seal(peer->sessions, datagram, &packet)) {
        rt_send_packet(engine, &(rt_route){peer->address, peer->sessions[0].local}, &packet);
    }
}

const rtk_udp_peer_info *rt_engine_peer(rt_engine *engine, const rtk_address *address) {
    const rt_udp_peer *peer = rt_table_find(&engine->peers, address);
    if (!peer) {
        return NULL;
    }
    const rt_identity *identity = &peer->identity;
    rtk_udp_peer_info *info = &engine->peer_info;
    *info = (rtk_udp_peer_info){.key = identity->key,
                                .has_ticket = identity->has_ticket,
                                .at_address = count_peers(engine, address, peer).active + 1};
    if (identity->has_ticket) {
        info->expires_s = rt_ticket_expires_s(&identity->ticket);
        info->user_data = rt_ticket_user_data(&identity->ticket);
    }
    return info;
}
