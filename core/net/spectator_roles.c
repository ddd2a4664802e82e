// The roles of spectators. They go by identity, so they outlast a connection and never pass to
// another. They affect only what is sent, and so are no part of the match's world.
#include "net/peer.h"

typedef struct spectator_roles {
    rtk_identity identity;
    uint32_t roles, next_roles;
} spectator_roles;

static spectator_roles *find(const rt_server *server, rtk_identity identity) {
    spectator_roles *all = RT_ITEMS(server->spectator_roles, spectator_roles);
    for (uint32_t i = 0; i < RT_COUNT(server->spectator_roles, spectator_roles); i++) {
        if (all[i].identity == identity) {
            return &all[i];
        }
    }
    return NULL;
}

rtk_status rt_server_set_spectator_roles(rt_server *server, rtk_identity identity, uint32_t roles) {
    spectator_roles *known = find(server, identity);
    if (known) {
        known->next_roles = roles;
    } else if (roles) {
        if (RT_COUNT(server->spectator_roles, spectator_roles) == RTK_MAX_SPECTATORS_WITH_ROLES) {
            return RTK_LIMIT;
        }
        rt_put_bytes(&server->spectator_roles, &(spectator_roles){identity, 0, roles},
                     sizeof *known);
    }
    return server->spectator_roles.failed ? RTK_NO_MEMORY : RTK_OK;
}

void rt_give_spectator_roles(rt_server *server, rtk_identity identity, uint32_t roles) {
    if (rt_server_set_spectator_roles(server, identity, roles) == RTK_LIMIT) {
        RT_NOTE(&server->notifier, RTK_NOTE_WARNING,
                .text = "a spectator was given no roles, because too many others have some");
    }
}

void rt_update_spectator_roles(rt_server *server) {
    const rt_buffer *grants = &server->match->grants;
    for (uint32_t i = 0; i < RT_COUNT(*grants, rt_grant); i++) {
        rt_grant grant = RT_ITEMS(*grants, rt_grant)[i];
        rt_give_spectator_roles(server, grant.identity, grant.roles);
    }
    spectator_roles *all = RT_ITEMS(server->spectator_roles, spectator_roles);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < RT_COUNT(server->spectator_roles, spectator_roles); i++) {
        if (all[i].roles != all[i].next_roles) {
            all[i].roles = all[i].next_roles;
            RT_NOTE(&server->notifier, RTK_NOTE_SPECTATOR_ROLES, .number = all[i].identity,
                    .data = &all[i].roles);
        }
        if (all[i].roles) {
            all[kept++] = all[i];
        }
    }
    server->spectator_roles.size = kept * sizeof *all;
}

uint32_t rt_spectator_roles(const rt_server *server, const rt_peer *peer) {
    bool watches = peer->player_slot >= server->endpoint.game->info.max_players;
    const spectator_roles *known = watches ? find(server, peer->approval.identity) : NULL;
    return known ? known->roles : 0;
}
