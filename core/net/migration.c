// The server's side of host migration: sending the membership list, and taking a match over.
#include "net/peer.h"

#include "world/secrets.h"

void rt_begin_epoch(rt_server *server, const rt_inheritance *from) {
    rt_membership *membership = &server->membership;
    const rt_membership *before = from ? from->membership : NULL;
    membership->key = before ? before->key : rt_derive(server->endpoint.entropy, "probe key", 0);
    membership->epoch = before ? before->epoch + 1 : 0;
    membership->epoch_id = rt_derive(server->endpoint.entropy, "epoch", 0);
    server->merge.own = (rt_host_standing){.epoch_id = membership->epoch_id,
                                           .parent_id = before ? before->epoch_id : 0,
                                           .epoch = membership->epoch,
                                           .first_tick = server->notifier.tick,
                                           .tick = server->notifier.tick};
    for (uint32_t i = 0; before && i < before->contact_count; i++) {
        rt_add_contact(membership, &before->contacts[i]);
    }
}

static bool all_have_membership(const rt_server *server) {
    for (uint32_t i = 0; i < server->peer_end; i++) {
        const rt_peer *peer = server->peers[i];
        if (rt_is_connected(peer) &&
            (peer->wants_membership || peer->link.out.acknowledged < peer->membership_ends_at)) {
            return false;
        }
    }
    return true;
}

// This and the next return whether they changed anything.
static bool update_member(rt_member *member, const rt_peer *peer) {
    rt_member before = *member;
    *member = (rt_member){peer->ticket, peer->approval.identity, peer->approval.roles};
    return before.ticket != member->ticket || before.identity != member->identity ||
           before.roles != member->roles;
}

static bool update_membership(rt_server *server) {
    rt_membership *membership = &server->membership;
    rtk_address own = rt_own_address();
    uint64_t players = 0;
    bool changed = server->merge.contacts_changed;
    server->merge.contacts_changed = false;
    for (uint32_t player_slot = 0; player_slot < server->endpoint.game->info.max_players;
         player_slot++) {
        const rt_peer *peer = server->peers[player_slot];
        // In a pause the roster keeps those who have gone, and others may have their slots.
        if (!rt_is_still_playing(server, player_slot) || !peer->ticket) {
            continue;
        }
        if (rt_same_address(&peer->link.peer, &own)) {
            changed |= update_member(&membership->host, peer);
            continue;
        }
        players |= UINT64_C(1) << player_slot;
        if (!(server->merge.players >> player_slot & 1)) {
            changed |= rt_remove_contact(membership, &peer->link.peer);
        }
        changed |= update_member(&membership->members[player_slot], peer);
        changed |= !rt_same_address(&membership->addresses[player_slot], &peer->link.peer);
        membership->addresses[player_slot] = peer->link.peer;
    }
    server->merge.players = players;
    if ((membership->voters[0] != membership->voters[1] || membership->voters[1] != players) &&
        all_have_membership(server)) {
        membership->voters[0] = membership->voters[1];
        membership->voters[1] = players;
        changed = true;
    }
    uint64_t listed = players | membership->voters[0] | membership->voters[1];
    changed |= listed != membership->listed;
    membership->listed = listed;
    return changed;
}

void rt_send_membership(rt_server *server) {
    bool changed = update_membership(server);
    server->message.size = 0;
    for (uint32_t i = 0; i < server->peer_end; i++) {
        rt_peer *peer = server->peers[i];
        if (rt_is_connected(peer) && (changed || peer->wants_membership)) {
            if (server->message.size == 0) {
                rt_write_membership(&server->membership, &server->message);
            }
            peer->membership_ends_at =
                rt_outbound_write(&peer->link.out, RT_MEMBERSHIP, rt_bytes_of(&server->message));
            peer->wants_membership = false;
        }
    }
}

// The list and the world arrive one after the other, so they may differ on who has a slot. The
// result is then NULL, as the member must not be taken for the other player.
static rt_peer *reserve_slot(rt_server *server, const rt_inheritance *from, uint32_t player_slot,
                             const rt_member *member) {
    rtk_identity holder =
        rtk_world_player_info(server->world, (rtk_player){player_slot + 1})->identity;
    rt_peer *peer = member->ticket && (!holder || holder == member->identity)
                        ? rt_peer_create(server, player_slot, member->ticket,
                                         rt_roster_input(from->roster, player_slot))
                        : NULL;
    if (peer) {
        peer->approval = rt_approval_in_slot(server, peer);
        peer->approval.roles = member->roles;
        peer->commands_taken = from->roster->commands_taken[player_slot];
    }
    return peer;
}

// A host that went silent is like any player who did: it leaves, but may come back.
static void reserve_lost_hosts_slot(rt_server *server, const rt_inheritance *from) {
    const rt_member *host = &from->membership->host;
    rtk_player player = rtk_world_find_player(server->world, host->identity)->player;
    rt_peer *peer = player.number && !from->host_closed && !server->peers[player.number - 1]
                        ? reserve_slot(server, from, player.number - 1, host)
                        : NULL;
    if (peer) {
        peer->state = RT_PEER_AWAY;
    }
}

void rt_inherit_players(rt_server *server, const rt_inheritance *from) {
    const rt_membership *membership = from->membership;
    rt_roster_copy(&server->settled, from->roster);
    server->settled.players = server->world->players;
    rt_roster_copy(&server->next, &server->settled);
    server->wanted_version = server->settled.version;
    server->membership.secret = membership->secret;
    uint64_t expected = 0;
    for (uint64_t left = server->settled.players & membership->listed; left; left &= left - 1) {
        uint32_t player_slot = rt_lowest_bit(left);
        rt_peer *peer = reserve_slot(server, from, player_slot, &membership->members[player_slot]);
        if (peer) {
            expected |= UINT64_C(1) << player_slot;
            peer->state = RT_PEER_EXPECTED;
            peer->link.peer = player_slot == from->player_slot ? rt_own_address()
                                                               : membership->addresses[player_slot];
            server->membership.members[player_slot] = membership->members[player_slot];
            server->membership.addresses[player_slot] = membership->addresses[player_slot];
        }
    }
    reserve_lost_hosts_slot(server, from);
    server->membership.voters[0] = server->membership.voters[1] =
        expected & ~(UINT64_C(1) << from->player_slot);
}
