// What a transport tells a machine about its peers, and the secret that it shares with them.
#include <retick/transport.h>

#include "machine/machine.h"
#include "net/peer.h"

void rtk_machine_fail_join(rtk_machine *machine, const rtk_address *server, rtk_ending ending) {
    rt_client *client = machine->client;
    if (client && !client->has_played && client->connection == RT_GREETING &&
        rt_same_address(server, &client->desc.server)) {
        client->server_ending = ending;
    }
}

// The peer with this index, if it is at that address on the network.
static rt_peer *peer_at(const rt_server *server, uint32_t index, const rtk_address *address) {
    rtk_address own = rt_own_address();
    rt_peer *peer = server->peers[index];
    return peer && rt_same_address(&peer->link.peer, address) && !rt_same_address(address, &own)
               ? peer
               : NULL;
}

void rtk_machine_peer_replaced(rtk_machine *machine, const rtk_address *address) {
    for (uint32_t i = 0; machine->server && i < machine->server->peer_end; i++) {
        rt_peer *peer = peer_at(machine->server, i, address);
        if (peer) {
            peer->is_muted = true;
        }
    }
}

void rtk_machine_peer_moved(rtk_machine *machine, const rtk_address *from, const rtk_address *to) {
    for (uint32_t i = 0; machine->server && i < machine->server->peer_end; i++) {
        rt_peer *peer = peer_at(machine->server, i, from);
        if (peer && to) {
            peer->link.peer = *to;
        } else if (rt_is_connected(peer)) {
            rt_disconnect(machine->server, peer, RT_PEER_AWAY);
        }
    }
}

const uint8_t *rtk_machine_match_secret(rtk_machine *machine,
                                        const uint8_t fresh[RTK_MATCH_SECRET_BYTES]) {
    rt_server *server = machine->server;
    if (server && machine->desc.game->info.host_migration && !server->membership.secret.is_set) {
        server->membership.secret.is_set = true;
        memcpy(server->membership.secret.bytes, fresh, RTK_MATCH_SECRET_BYTES);
        for (uint32_t i = 0; i < server->peer_end; i++) {
            if (server->peers[i]) {
                server->peers[i]->wants_membership = true;
            }
        }
    }
    const rt_match_secret *secret = server            ? &server->membership.secret
                                    : machine->client ? &machine->client->membership.secret
                                                      : NULL;
    return secret && secret->is_set ? secret->bytes : NULL;
}
