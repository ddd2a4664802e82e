// A client's connection: the handshake, what arrives on it, and starting over when it is lost.
#include "net/client.h"

#include "world/secrets.h"

enum {
    RETRY_US = 100000,
    ATTEMPT_US = 5000000
};

void rt_start_attempt(rt_client *client) {
    rt_link_close(&client->link);
    client->connection = RT_GREETING;
    client->welcomed = false;
    client->server_ending = RTK_NOT_ENDED;
    client->since_sent_us = RETRY_US;
    client->handshake.nonce = rt_derive(client->endpoint.entropy, "nonce", ++client->attempts);
}

void rt_end_connection(rt_client *client, rtk_ending ending) {
    if (client->connection == RT_JOINING || client->connection == RT_OPEN) {
        client->handshake.ending = ending;
        rt_send_handshake(&client->endpoint.transport, &client->desc.server, RT_CLIENT_CLOSE,
                          &client->handshake);
    }
    if (client->connection != RT_OVER) {
        client->connection = RT_OVER;
        client->ending = ending;
    }
}

void rt_update_connection(rt_client *client, uint64_t passed_us) {
    if (client->membership.key && client->connection != RT_OVER) {
        rt_update_search(client, passed_us);
    }
    if (client->connection == RT_OVER) {
        return;
    }
    client->attempt_age_us += passed_us;
    client->since_sent_us += passed_us;
    bool is_open = client->connection == RT_OPEN;
    // Until the server has given up on this connection, staying on it saves fetching the world.
    bool lost = client->server_ending == RTK_ENDED_TIMEOUT ||
                (is_open && client->silence_us >= client->server_timeout_us);
    if (client->server_ending && client->server_ending != RTK_ENDED_TIMEOUT) {
        client->connection = RT_OVER;
        client->ending = client->server_ending;
    } else if (client->silence_us >= client->desc.timeout_us) {
        rt_end_connection(client,
                          client->search.host_closed ? RTK_ENDED_CLOSED : RTK_ENDED_TIMEOUT);
    } else if (lost || (client->connection == RT_JOINING && client->attempt_age_us >= ATTEMPT_US)) {
        client->endpoint.info->reconnects += is_open;
        client->reconnecting = client->has_played;
        rt_start_attempt(client);
    }
    client->silence_us += passed_us;
    if (client->connection < RT_OPEN && client->since_sent_us >= RETRY_US) {
        client->since_sent_us = 0;
        rt_send_handshake(&client->endpoint.transport, &client->desc.server,
                          client->connection == RT_GREETING ? RT_HELLO : RT_JOIN,
                          &client->handshake);
    }
}

static void time_arrival(rt_client *client, const rt_sent_datagram *sent, rt_reader extra) {
    uint64_t arrival = rt_get_uint(&extra, RT_ARRIVAL_BYTES);
    uint8_t datagrams_received = (uint8_t)rt_get_uint(&extra, 1);
    if (extra.failed || !client->welcomed) {
        return;
    }
    client->arrival = rt_expand(arrival - (uint64_t)client->base_tick * RT_ARRIVAL_STEPS,
                                8 * RT_ARRIVAL_BYTES, client->arrival);
    uint64_t sent_us = sent->at_us;
    uint64_t ago_us = rt_time_since(&sent_us, client->endpoint.now_us);
    rt_clock_sample(&client->clock, (int64_t)ago_us * client->endpoint.game->info.tick_rate,
                    client->arrival * (RT_TICK_PARTS / RT_ARRIVAL_STEPS));
    rt_clock_count_loss(&client->clock, client->link.newest_acknowledged - client->counted_sent,
                        (uint8_t)(datagrams_received - client->counted_received));
    client->counted_sent = client->link.newest_acknowledged;
    client->counted_received = datagrams_received;
    client->acknowledged_input_tick = sent->mark;
}

static bool receive_data(rt_client *client, uint64_t now_us, rtk_bytes datagram) {
    rt_arrival arrival;
    if (!rt_link_recognises(&client->link, datagram) ||
        !rt_link_receive(&client->link, now_us, datagram, &arrival)) {
        return false;
    }
    client->connection = RT_OPEN;
    if (arrival.newest) {
        client->silence_us = 0;
    }
    if (arrival.acknowledged) {
        time_arrival(client, arrival.acknowledged, arrival.extra);
    }
    return true;
}

static void take_challenge(rt_client *client, const rt_handshake *challenge) {
    client->handshake.issued = challenge->issued;
    client->handshake.key = challenge->key;
    client->handshake.token = rt_derive(client->desc.token, "proof", challenge->salt);
    client->connection = RT_JOINING;
    client->attempt_age_us = 0;
    client->since_sent_us = RETRY_US;
    client->counted_sent = RT_BEFORE_FIRST_SEQUENCE;
    client->counted_received = 0;
    rt_link_open(&client->link, client->endpoint.memory, RT_CLIENT_DATA, &client->desc.server,
                 challenge->key);
}

// This ends the match at once, so that the client neither reconnects nor takes part in an election.
static bool take_dismissal(rt_client *client, const rt_handshake *close) {
    if (close->ending < RTK_ENDED_REFUSED || close->ending > RTK_ENDED_BANNED) {
        return false;
    }
    char reason[RTK_MAX_REASON_BYTES + 1] = "";
    memcpy(reason, close->tail.data, close->tail.size);
    rt_set_reason(client->reason, reason);
    client->connection = RT_OVER;
    client->ending = (rtk_ending)close->ending;
    return true;
}

bool rt_client_receive(rt_client *client, uint64_t now_us, const rtk_address *from,
                       rtk_bytes datagram) {
    rt_datagram_kind kind = rt_kind_of(datagram);
    bool has_key = client->connection == RT_JOINING || client->connection == RT_OPEN;
    if (!rt_same_address(from, &client->desc.server)) {
        return false;
    }
    if (kind == RT_SERVER_DATA) {
        return has_key && receive_data(client, now_us, datagram);
    }
    rt_handshake fields;
    if (!rt_read_handshake(datagram, &fields)) {
        return false;
    }
    bool answers_us = client->connection < RT_OPEN && fields.nonce == client->handshake.nonce;
    if (kind == RT_CHALLENGE && answers_us && !has_key) {
        take_challenge(client, &fields);
        return true;
    }
    if ((kind == RT_REFUSAL && answers_us) ||
        (kind == RT_SERVER_CLOSE && has_key && rt_has_valid_checksum(datagram, client->link.key))) {
        if (kind == RT_SERVER_CLOSE && take_dismissal(client, &fields)) {
            return true;
        }
        bool known = fields.ending >= RTK_ENDED_CLOSED && fields.ending <= RTK_ENDED_OTHER_SCHEMA;
        client->server_ending = known ? (rtk_ending)fields.ending : RTK_ENDED_CLOSED;
        return true;
    }
    return false;
}
