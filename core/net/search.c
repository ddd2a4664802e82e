// A client that has lost its host probes the machines that it knows until it finds one that hosts:
// the old host, its successor, or another fork's. Its probes carry its ballot.
#include "net/client.h"

#include "world/secrets.h"

enum {
    PROBE_EVERY_US = 100000,
    ROUNDS_PER_CONTACT_PROBE = 10,
    TRY_HOST_US = 1000000, // before a client with no world looks for another
};

static rt_prober prober_of(const rt_client *client, uint64_t now_us) {
    return (rt_prober){&client->endpoint.transport, &client->membership,
                       rt_derive(client->endpoint.entropy, "probes", 0), now_us};
}

// The others must not count this client's vote in a later election.
static void leave_election(rt_search *search) {
    search->term += search->election.vote != 0;
    search->election = (rt_election){0};
}

void rt_follow(rt_client *client, const rtk_address *host, const rt_host_standing *standing) {
    rt_search *search = &client->search;
    bool has_world = client->prediction.confirmed != NULL;
    if (has_world && standing->epoch_id != search->epoch_id) {
        client->silence_us = 0;
    }
    leave_election(search);
    search->epoch_id = standing->epoch_id;
    search->hold_us = has_world ? RT_VOTER_LOST_US : TRY_HOST_US;
    search->host_closed = false;
    client->epoch = standing->epoch;
    if (client->connection == RT_ELECTING || !rt_same_address(host, &client->desc.server)) {
        client->desc.server = *host;
        rt_start_attempt(client);
    }
}

void rt_supersede(rt_client *client, const rtk_address *host) {
    client->desc.server = *host;
    client->connection = RT_OVER;
    client->ending = RTK_ENDED_SUPERSEDED;
}

void rt_prepare_rejoin(rt_client *client, const rt_client *before, const rt_membership *known) {
    client->handshake.match = before->handshake.match;
    client->prediction.sync_test_ticks = before->prediction.sync_test_ticks;
    client->membership = *known;
    client->search.rejoining = true;
    client->search.hold_us = TRY_HOST_US;
    rtk_player own = rt_client_player(before);
    client->membership.listed &= own.number ? ~(UINT64_C(1) << (own.number - 1)) : UINT64_MAX;
}

// A client that played on with the old host for a whole timeout is in a fork of its own.
static bool is_successor(const rt_client *client, const rt_host_standing *host) {
    int64_t ahead = rtk_ticks_after(client->prediction.confirmed->tick, host->first_tick);
    int64_t ahead_us = ahead * 1000000 / client->endpoint.game->info.tick_rate;
    return (host->parent_id == client->search.epoch_id ||
            host->parent_id == client->search.world_epoch_id) &&
           (ahead <= 0 || (uint64_t)ahead_us < client->server_timeout_us);
}

static void take_standing(rt_client *client, const rtk_address *from,
                          const rt_host_standing *host) {
    const rt_search *search = &client->search;
    const rtk_world *confirmed = client->prediction.confirmed;
    if (host->conceding || (search->host_closed && host->epoch_id == search->epoch_id)) {
        return;
    }
    if (!confirmed || host->epoch_id == search->epoch_id ||
        host->epoch_id == search->world_epoch_id) {
        rt_follow(client, from, host);
    } else if (is_successor(client, host)) {
        rt_follow(client, from, host);
        if (rtk_ticks_after(confirmed->tick, host->first_tick) > 0) {
            rt_end_connection(client, RTK_ENDED_LEFT_BEHIND);
        }
    } else if (search->election.minority_us >= RT_VOTER_LOST_US) {
        // A majority would elect its own host first, whose fork may be the one to go on.
        rt_supersede(client, from);
    }
}

static bool take_redirect(rt_client *client, const rtk_address *from, rtk_bytes datagram) {
    rt_probe redirect;
    if ((client->connection != RT_JOINING && client->connection != RT_OPEN) ||
        !rt_same_address(from, &client->desc.server) ||
        !rt_read_probe(datagram, client->link.key, &redirect)) {
        return false;
    }
    rt_supersede(client, &redirect.host);
    return true;
}

bool rt_client_take_probe(rt_client *client, uint64_t now_us, const rtk_address *from,
                          rtk_bytes datagram) {
    if (!client->endpoint.game->info.host_migration || client->connection == RT_OVER) {
        return false;
    }
    if (datagram.data[0] == RT_REDIRECT) {
        return take_redirect(client, from, datagram);
    }
    rt_probe probe;
    if (!rt_read_probe(datagram, client->membership.key, &probe)) {
        return false;
    }
    if (probe.kind == RT_PROBE && client->connection == RT_OPEN && client->welcomed) {
        probe.kind = RT_REFERRAL;
        probe.epoch_id = client->search.epoch_id;
        probe.host = client->desc.server;
        rt_send_probe(&client->endpoint.transport, from, client->membership.key, &probe);
        return true;
    }
    if (!client->search.election.running || client->connection == RT_OPEN) {
        return false;
    }
    if (probe.kind == RT_PROBE) {
        return rt_take_ballot(client, from, &probe);
    }
    rt_prober prober = prober_of(client, now_us);
    if (!rt_is_answer(&prober, from, &probe)) {
        return false;
    }
    if (probe.kind == RT_REFERRAL) {
        rt_ask_referred(&prober, &probe);
    } else {
        take_standing(client, from, &probe.standing);
    }
    return true;
}

// The lost host is among the contacts.
static void send_probes(rt_client *client, bool to_contacts) {
    const rt_membership *membership = &client->membership;
    rt_prober prober = prober_of(client, client->endpoint.now_us);
    rt_ballot ballot = rt_own_ballot(client);
    rtk_player own = rt_client_player(client);
    for (uint64_t left = membership->listed; left; left &= left - 1) {
        if (rt_lowest_bit(left) + 1 != own.number) {
            rt_ask(&prober, &membership->addresses[rt_lowest_bit(left)], &ballot);
        }
    }
    for (uint32_t i = 0; to_contacts && i < membership->contact_count; i++) {
        rt_ask(&prober, &membership->contacts[i].address, NULL);
    }
}

// The client keeps trying the old host until it has voted, as only its own link may have failed.
static bool has_lost_host(const rt_client *client) {
    if (!client->prediction.confirmed) {
        return client->connection == RT_GREETING;
    }
    return client->connection == RT_ELECTING ||
           (client->connection != RT_OPEN && client->silence_us >= client->server_timeout_us);
}

void rt_update_search(rt_client *client, uint64_t passed_us) {
    rt_search *search = &client->search;
    rt_election *election = &search->election;
    if (client->server_ending == RTK_ENDED_CLOSED && client->connection == RT_OPEN &&
        rt_can_elect(client)) {
        rt_link_close(&client->link);
        client->connection = RT_ELECTING;
        client->server_ending = RTK_NOT_ENDED;
        client->welcomed = false;
        client->reconnecting = client->has_played;
        search->host_closed = true;
    }
    search->hold_us -= passed_us < search->hold_us ? passed_us : search->hold_us;
    if (search->hold_us || !has_lost_host(client)) {
        if (election->running) {
            leave_election(search);
        }
        return;
    }
    if (!election->running && !search->host_closed) {
        rt_add_contact(
            &client->membership,
            &(rt_contact){client->desc.server, .identity = client->membership.host.identity});
    }
    election->running = true;
    rt_run_election(client, passed_us);
    election->since_sent_us += passed_us;
    if (!election->rounds_sent || election->since_sent_us >= PROBE_EVERY_US) {
        election->since_sent_us = 0;
        send_probes(client, election->rounds_sent++ % ROUNDS_PER_CONTACT_PROBE == 0);
    }
}
