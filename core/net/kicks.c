// Closes the connections of clients that are kicked or banned, and keeps them from coming back.
#include "net/peer.h"

enum {
    MAX_RECENT_KICKS = RTK_MAX_PLAYERS + RTK_MAX_SPECTATORS,
    REPEAT_EVERY_US = 100000,
    REPEAT_FOR_US = 60000000,
    CLOSE_BYTES = 16,                  // at most, without the reason
    MAX_WAITING_ENTRY_BYTES = 1 << 16, // past this, no more spectators are added to the table
};

// The close of a kicked connection, which is kept apart from its peer because a newcomer may take
// that slot at once.
typedef struct recent_kick {
    rtk_identity identity;
    rtk_address address;
    uint64_t key;
    uint64_t kicked_at_us, sent_at_us;
    rtk_ending ending;
    size_t received_bytes; // since it was last sent
    char reason[RTK_MAX_REASON_BYTES + 1];
} recent_kick;

static void send_close(const rt_server *server, const rtk_address *to, uint64_t key,
                       rtk_ending ending, const char *reason) {
    rt_handshake close = {
        .key = key, .ending = ending, .tail = {(const uint8_t *)reason, strlen(reason)}};
    rt_send_handshake(&server->endpoint.transport, to, RT_SERVER_CLOSE, &close);
}

void rt_turn_away(rt_server *server, rtk_client_info client, uint64_t key) {
    char reason[RTK_MAX_REASON_BYTES + 1];
    rt_set_reason(reason, client.reason);
    client.reason = reason;
    if (key) {
        send_close(server, &client.address, key, client.ending, reason);
    }
    RT_NOTE(&server->notifier, RTK_NOTE_ADMISSION, .data = &client, .player = client.player);
}

static rtk_client_info describe(const rt_server *server, const rt_peer *peer) {
    bool spectator = peer->player_slot >= server->endpoint.game->info.max_players;
    return (rtk_client_info){peer->approval.identity,
                             {spectator ? 0 : peer->player_slot + 1},
                             spectator,
                             peer->link.peer,
                             .reason = ""};
}

bool rt_server_client(const rt_server *server, uint32_t index, rtk_client_info *client) {
    for (uint32_t i = 0; i < server->peer_end; i++) {
        if (rt_is_connected(server->peers[i]) && index-- == 0) {
            *client = describe(server, server->peers[i]);
            return true;
        }
    }
    return false;
}

static bool is_own(const rtk_address *address) {
    rtk_address own = rt_own_address();
    return rt_same_address(address, &own);
}

static void expel(rt_server *server, rt_peer *peer, rtk_ending ending, const char *reason) {
    rt_buffer *recent_kicks = &server->admissions.recent_kicks;
    if (RT_COUNT(*recent_kicks, recent_kick) == MAX_RECENT_KICKS) {
        rt_buffer_cut(recent_kicks, 0, sizeof(recent_kick));
    }
    recent_kick kept = {peer->approval.identity, peer->link.peer, peer->link.key, server->age_us,
                        server->age_us,          ending,          .reason = ""};
    rt_set_reason(kept.reason, reason);
    rt_put_bytes(recent_kicks, &kept, sizeof kept);
    rtk_client_info client = describe(server, peer);
    client.ending = ending;
    client.reason = kept.reason;
    rt_disconnect(server, peer, RT_PEER_LEFT);
    rt_turn_away(server, client, kept.key);
}

void rt_repeat_kick(rt_server *server, const rtk_address *from, size_t received_bytes) {
    for (uint32_t i = RT_COUNT(server->admissions.recent_kicks, recent_kick); i-- > 0;) {
        recent_kick *each = &RT_ITEMS(server->admissions.recent_kicks, recent_kick)[i];
        if (!each->key || !rt_same_address(&each->address, from)) {
            continue;
        }
        // Anyone can forge the datagrams that ask for this, so it is no larger than they are.
        each->received_bytes += received_bytes;
        if (each->received_bytes >= CLOSE_BYTES + strlen(each->reason) &&
            server->age_us - each->kicked_at_us < REPEAT_FOR_US &&
            server->age_us - each->sent_at_us >= REPEAT_EVERY_US) {
            each->sent_at_us = server->age_us;
            each->received_bytes = 0;
            send_close(server, from, each->key, each->ending, each->reason);
        }
        return;
    }
}

static bool set_standing(rt_server *server, rtk_identity identity, rt_standing standing) {
    rt_admissions *admissions = &server->admissions;
    if (rt_standing_in(&admissions->barred, identity) == standing) {
        return true;
    }
    if (!rt_set_standing(&admissions->barred, identity, standing)) {
        return false;
    }
    rt_write_entry(&(rt_entry){RT_ENTRY_STANDING, identity, .option = standing},
                   &admissions->entries);
    return true;
}

bool rt_is_barred(rt_server *server, const rtk_address *from, const rt_handshake *join,
                  rtk_identity identity) {
    rt_standing standing = rt_standing_in(&server->admissions.barred, identity);
    // Only a client that reconnects by itself names the match.
    if (standing == RT_NOT_BARRED || (standing == RT_KICKED && !join->match) || is_own(from)) {
        return false;
    }
    rtk_client_info client = {identity, .spectator = join->spectator != 0, *from,
                              standing == RT_BANNED ? RTK_ENDED_BANNED : RTK_ENDED_KICKED, ""};
    for (uint32_t i = 0; i < RT_COUNT(server->admissions.recent_kicks, recent_kick); i++) {
        const recent_kick *each = &RT_ITEMS(server->admissions.recent_kicks, recent_kick)[i];
        client.reason = each->identity == identity ? each->reason : client.reason;
    }
    rt_turn_away(server, client, join->key);
    return true;
}

void rt_let_in(rt_server *server, const rt_peer *peer) {
    const rt_approval *who = &peer->approval;
    rtk_client_info client = describe(server, peer);
    set_standing(server, who->identity, RT_NOT_BARRED);
    // A new host has to know the spectators that were approved, as it may have no approver.
    if (client.spectator && rt_needs_approval(server) &&
        server->admissions.entries.size < MAX_WAITING_ENTRY_BYTES &&
        !rtk_world_find_player(server->world, who->identity)->identity) {
        rtk_bytes profile = {(const uint8_t *)who->profile, who->profile_size};
        rt_write_entry(&(rt_entry){RT_ENTRY_ARRIVAL, who->identity, 0, profile},
                       &server->admissions.entries);
    }
    RT_NOTE(&server->notifier, RTK_NOTE_ADMISSION, .data = &client, .player = client.player);
}

bool rt_replace_connection(rt_server *server, const rtk_address *from, const rt_handshake *join,
                           uint32_t player_slot) {
    rt_peer *before = server->peers[player_slot];
    if (!rt_is_connected(before) || before->ticket == join->ticket) {
        return true;
    }
    if (is_own(&before->link.peer)) {
        rt_turn_away(server,
                     (rtk_client_info){before->approval.identity, .address = *from,
                                       RTK_ENDED_REFUSED, "this player is hosting the match"},
                     join->key);
        return false;
    }
    expel(server, before, RTK_ENDED_KICKED, "this player has joined from another machine");
    return true;
}

rtk_status rt_server_kick(rt_server *server, rt_barred who, const char *reason) {
    rt_standing before = rt_standing_in(&server->admissions.barred, who.identity);
    if (who.standing == RT_NOT_BARRED) {
        return before == RT_BANNED && set_standing(server, who.identity, who.standing)
                   ? RTK_OK
                   : RTK_NOT_FOUND;
    }
    bool is_known = rtk_world_find_player(server->world, who.identity)->identity != 0;
    for (uint32_t i = 0; i < server->peer_end; i++) {
        const rt_peer *peer = server->peers[i];
        if (peer && peer->approval.identity == who.identity) {
            if (peer->state != RT_PEER_LEFT && is_own(&peer->link.peer)) {
                return RTK_MISUSE;
            }
            is_known = true;
        }
    }
    if (!who.identity || (!is_known && who.standing == RT_KICKED)) {
        return RTK_NOT_FOUND;
    }
    rt_bar_contacts(server, who.identity);
    for (uint32_t i = 0; i < server->peer_end; i++) {
        rt_peer *peer = server->peers[i];
        if (peer && peer->approval.identity == who.identity && peer->state != RT_PEER_LEFT) {
            expel(server, peer, who.standing == RT_BANNED ? RTK_ENDED_BANNED : RTK_ENDED_KICKED,
                  reason);
        }
    }
    rt_give_spectator_roles(server, who.identity, 0);
    return before == RT_BANNED || set_standing(server, who.identity, who.standing) ? RTK_OK
                                                                                   : RTK_LIMIT;
}

void rt_apply_kicks(rt_server *server) {
    const rt_buffer *kicks = &server->match->kicks;
    for (uint32_t i = 0; i < RT_COUNT(*kicks, rt_kick); i++) {
        const rt_kick *kick = &RT_ITEMS(*kicks, rt_kick)[i];
        if (rt_server_kick(server, kick->who, kick->reason) == RTK_LIMIT) {
            RT_NOTE(&server->notifier, RTK_NOTE_WARNING,
                    .text = "a client was only disconnected, because the list of bans is full");
        }
    }
}
