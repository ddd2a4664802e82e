// Ends a fork. A host probes the machines that it has lost, which leads it to their host, and the
// host with the lower standing yields.
//
// Standings change, so two hosts could each see the other as better. A host therefore concedes
// first, which its answers then show. It yields only when a probe sent after that is answered by a
// host that isn't conceding. If that one yields too, it began to concede later, so the last host to
// concede can't have all the others yield to it and still yield itself.
#include "net/peer.h"

#include "world/secrets.h"

enum {
    PROBE_EVERY_US = 1000000,
    QUIET_AFTER_US = 60000000,
    QUIET_PROBE_EVERY_US = 4000000,
    ASK_RIVAL_EVERY_US = 200000,
    RIVAL_LOST_US = 3000000,
    PRESENT_US = 2000000, // a player counts if it has acknowledged a datagram this recent
    PATIENCE_US = 10000000,
};

static rt_prober prober_of(const rt_server *server, uint64_t now_us) {
    return (rt_prober){&server->endpoint.transport, &server->membership,
                       rt_derive(server->endpoint.entropy, "probes", server->merge.secrets),
                       now_us};
}

// After a stall, old datagrams arrive as if they were new. What they acknowledge shows their age.
static bool is_present(const rt_peer *peer, uint64_t now_us) {
    if (!rt_is_connected(peer)) {
        return false;
    }
    const rt_link *link = &peer->link;
    return rt_link_is_timed(link) &&
           link->last_sent - link->newest_acknowledged < RT_REMEMBERED_DATAGRAMS &&
           now_us - link->sent[link->newest_acknowledged % RT_REMEMBERED_DATAGRAMS].at_us <
               PRESENT_US;
}

// The host itself counts once, whether or not it plays.
static void weigh(rt_server *server, uint64_t now_us) {
    rtk_address own = rt_own_address();
    uint32_t weight = 1;
    for (uint32_t i = 0; i < server->endpoint.game->info.max_players; i++) {
        const rt_peer *peer = server->peers[i];
        weight += is_present(peer, now_us) && !rt_same_address(&peer->link.peer, &own);
    }
    server->merge.own.weight = (uint8_t)weight;
}

static bool outranks(const rt_host_standing *a, const rt_host_standing *b) {
    if (a->weight != b->weight) {
        return a->weight > b->weight;
    }
    uint32_t ahead = a->tick - b->tick;
    return ahead % (UINT32_C(1) << 31) ? ahead < UINT32_C(1) << 31 : a->epoch_id > b->epoch_id;
}

static void set_rival(rt_merge *merge, rt_rival rival) {
    merge->rival = rival;
    merge->own.conceding = false;
}

static void take_standing(rt_merge *merge, const rtk_address *from,
                          const rt_host_standing *theirs) {
    rt_rival *rival = &merge->rival;
    if (!rival->is_known || theirs->epoch_id != rival->standing.epoch_id) {
        if (rival->is_known && !outranks(theirs, &rival->standing)) {
            return;
        }
        set_rival(merge, (rt_rival){.is_known = true});
    }
    rival->address = *from;
    rival->standing = *theirs;
    rival->silence_us = 0;
    rival->unyielding_us = theirs->conceding ? 0 : rival->unyielding_us;
    // A lesser host that doesn't yield knows none of this fork's machines, so it never will.
    if (!outranks(theirs, &merge->own) && rival->unyielding_us < PATIENCE_US) {
        merge->own.conceding = false;
    } else if (!merge->own.conceding) {
        merge->own.conceding = true;
        merge->secrets++;
        rival->since_asked_us = ASK_RIVAL_EVERY_US;
    } else {
        merge->has_yielded = !theirs->conceding;
    }
}

bool rt_host_take_probe(rt_server *server, uint64_t now_us, const rtk_address *from,
                        rtk_bytes datagram) {
    rt_merge *merge = &server->merge;
    rt_probe probe;
    if (!server->endpoint.game->info.host_migration || merge->has_yielded ||
        !rt_read_probe(datagram, server->membership.key, &probe)) {
        return false;
    }
    rt_prober prober = prober_of(server, now_us);
    bool is_foreign = probe.epoch_id != server->membership.epoch_id;
    weigh(server, now_us);
    if (probe.kind == RT_PROBE) {
        merge->quiet_us = is_foreign ? 0 : merge->quiet_us;
        probe.kind = RT_STANDING;
        probe.epoch_id = server->membership.epoch_id;
        probe.standing = merge->own;
        rt_send_probe(prober.transport, from, server->membership.key, &probe);
        return true;
    }
    if (!rt_is_answer(&prober, from, &probe)) {
        return false;
    }
    if (probe.kind == RT_REFERRAL) {
        if (rt_same_address(from, &merge->rival.address)) {
            set_rival(merge, (rt_rival){0});
        }
        rt_ask_referred(&prober, &probe);
    } else if (is_foreign) {
        take_standing(merge, from, &probe.standing);
    }
    return true;
}

// A new host gives its players time to connect, or it would yield for the lack of them.
static bool is_gathering(const rt_server *server) {
    for (uint64_t left = server->membership.listed; left && server->age_us < PRESENT_US;
         left &= left - 1) {
        const rt_peer *peer = server->peers[rt_lowest_bit(left)];
        if (rt_holds_player_slot(peer) && !is_present(peer, server->endpoint.now_us)) {
            return true;
        }
    }
    return false;
}

// Players that have yet to time out are probed too. A stalled host has lost nobody, as it sees it.
static void probe_all(const rt_server *server, const rt_prober *prober) {
    const rt_membership *membership = &server->membership;
    for (uint32_t i = 0; i < membership->contact_count; i++) {
        rt_ask(prober, &membership->contacts[i].address, NULL);
    }
    for (uint64_t left = membership->listed; left; left &= left - 1) {
        uint32_t player_slot = rt_lowest_bit(left);
        const rt_peer *peer = server->peers[player_slot];
        if (rt_holds_player_slot(peer) && rt_roster_has(&server->settled, player_slot) &&
            !is_present(peer, prober->now_us)) {
            rt_ask(prober, &peer->link.peer, NULL);
        }
    }
}

void rt_update_merge(rt_server *server, uint64_t passed_us) {
    rt_merge *merge = &server->merge;
    rt_rival *rival = &merge->rival;
    if (merge->has_yielded) {
        return;
    }
    rival->silence_us += passed_us;
    rival->unyielding_us += passed_us;
    rival->since_asked_us += passed_us;
    if (rival->silence_us >= RIVAL_LOST_US) {
        set_rival(merge, (rt_rival){0});
    }
    // While two hosts compare their ticks, each keeps to one number, so that both get one result.
    if (!rival->is_known) {
        merge->own.tick = server->world->tick;
    } else if (rival->since_asked_us >= ASK_RIVAL_EVERY_US) {
        rt_prober prober = prober_of(server, server->endpoint.now_us);
        rival->since_asked_us = 0;
        rt_ask(&prober, &rival->address, NULL);
    }
    merge->quiet_us += passed_us;
    merge->since_probed_us += passed_us;
    uint64_t every_us = merge->quiet_us < QUIET_AFTER_US ? PROBE_EVERY_US : QUIET_PROBE_EVERY_US;
    if (merge->since_probed_us >= every_us && !is_gathering(server)) {
        rt_prober prober = prober_of(server, server->endpoint.now_us);
        merge->since_probed_us = 0;
        probe_all(server, &prober);
    }
}

// ---- Contacts

static void ignore_earlier_answers(rt_merge *merge) {
    if (!merge->has_yielded) {
        merge->secrets++;
        set_rival(merge, (rt_rival){0});
    }
}

static bool may_fork(const rt_server *server, const rt_peer *peer) {
    const rtk_game_info *game = &server->endpoint.game->info;
    return game->host_migration && peer->player_slot < game->max_players && peer->ticket;
}

static void add_contact(rt_server *server, const rt_peer *peer) {
    rt_add_contact(&server->membership,
                   &(rt_contact){peer->link.peer, .identity = peer->approval.identity});
    server->merge.contacts_changed = true;
}

void rt_lose_peer(rt_server *server, const rt_peer *peer) {
    rt_membership *membership = &server->membership;
    if (!may_fork(server, peer)) {
        return;
    }
    if (peer->state == RT_PEER_AWAY) {
        add_contact(server, peer);
        server->merge.quiet_us = 0;
    } else if (!rt_is_barred_contact(membership, &peer->link.peer)) {
        server->merge.contacts_changed |= rt_remove_contact(membership, &peer->link.peer);
        ignore_earlier_answers(&server->merge);
    }
}

void rt_bar_contacts(rt_server *server, rtk_identity identity) {
    for (uint32_t i = 0; i < server->peer_end; i++) {
        const rt_peer *peer = server->peers[i];
        if (rt_holds_player_slot(peer) && peer->approval.identity == identity &&
            may_fork(server, peer)) {
            add_contact(server, peer);
        }
    }
    for (uint32_t i = 0; i < server->membership.contact_count; i++) {
        rt_contact *contact = &server->membership.contacts[i];
        if (contact->identity == identity) {
            contact->is_barred = server->merge.contacts_changed = true;
            ignore_earlier_answers(&server->merge);
        }
    }
}
