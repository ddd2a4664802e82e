// Saves a server's match, and makes a server that hosts a saved one wait for its players.
//
// Those players stay in the match, as peers that have an identity but no ticket yet. The match is
// paused until they are back, so one who returns in time neither leaves nor misses a tick.
#include "net/peer.h"

enum {
    DEFAULT_RETURN_TIMEOUT_US = 30000000
};

rtk_status rt_server_save(const rt_server *server, uint64_t host_token,
                          void (*write)(void *context, rtk_bytes bytes), void *context) {
    const rtk_pause_state *state = &server->pause.state;
    rt_saved_session session = {server->settled.version, host_token,
                                server->has_saved_pause, server->saved_pause,
                                server->settled.inputs,  &server->admissions.barred};
    if (state->cause == RTK_PAUSED_BY_MATCH) {
        uint64_t left_us = state->timeout_us && !server->pause.left_us ? 1 : server->pause.left_us;
        session.is_paused = true;
        session.pause = (rtk_pause_desc){sizeof session.pause, left_us, state->until_join,
                                         state->players_may_resume};
    }
    return rt_write_saved_match(server->world, &session, write, context);
}

void rt_await_saved_players(rt_server *server, const rt_saved_match *saved, uint64_t timeout_us) {
    if (rtk_world_hash(server->world) != saved->hash) {
        RT_NOTE(&server->notifier, RTK_NOTE_WARNING,
                .text = "the match that the game loaded has another hash than the one it saved");
    }
    server->settled.players = saved->players;
    server->waiting = server->waiting && !saved->players;
    for (uint64_t left = saved->players; left; left &= left - 1) {
        uint32_t player_slot = rt_lowest_bit(left);
        size_t size = server->endpoint.game->info.input_size;
        const uint8_t *input = saved->session.inputs + player_slot * size;
        rt_peer *peer = rt_peer_create(server, player_slot, 0, input);
        if (peer) {
            peer->state = RT_PEER_EXPECTED;
            peer->approval = rt_approval_in_slot(server, peer);
            memcpy(rt_roster_input(&server->settled, player_slot), input, size);
        }
        if (peer && rt_standing_in(&server->admissions.barred, peer->approval.identity)) {
            rt_disconnect(server, peer, RT_PEER_LEFT);
        }
    }
    rt_roster_copy(&server->next, &server->settled);
    server->has_saved_pause = saved->session.is_paused;
    server->saved_pause = saved->session.pause;
    rtk_pause_desc wait = {.timeout_us = timeout_us ? timeout_us : DEFAULT_RETURN_TIMEOUT_US};
    if (saved->players || saved->session.is_paused) {
        rt_begin_pause(server, RTK_PAUSED_FOR_PLAYERS, (rtk_player){0}, &wait);
    }
}

bool rt_are_saved_players_back(const rt_server *server) {
    for (uint64_t left = server->settled.players & ~server->leaving; left; left &= left - 1) {
        const rt_peer *peer = server->peers[rt_lowest_bit(left)];
        if (rt_holds_player_slot(peer) && peer->state != RT_PEER_READY) {
            return false;
        }
    }
    return true;
}

void rt_stop_awaiting_players(rt_server *server) {
    server->has_saved_pause = false;
    for (uint32_t i = 0; i < server->peer_end; i++) {
        if (rt_is_awaited(server->peers[i])) {
            rt_disconnect(server, server->peers[i], RT_PEER_AWAY);
        }
    }
}
