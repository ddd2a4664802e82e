// The server's side of a pause: who may begin and end one, and what goes on while no tick runs.
#include "net/peer.h"

// A player's commands wait in the stream, and a request to resume has to get in behind them.
enum {
    MAX_PAUSED_STREAM_BYTES = RTK_MAX_PENDING_COMMANDS * (RTK_MAX_COMMAND_BYTES + 16)
};

static void change(rt_server *server, rtk_pause_state state) {
    server->pause.state = state;
    server->pause.left_us = state.timeout_us;
    server->pause.serial += state.cause != RTK_NOT_PAUSED;
    server->has_pause_news = true;
}

void rt_begin_pause(rt_server *server, rtk_pause_cause cause, rtk_player player,
                    const rtk_pause_desc *desc) {
    change(server, (rtk_pause_state){cause, player, desc->timeout_us, desc->until_join,
                                     .players_may_resume = desc->players_may_resume});
}

static void end_pause(rt_server *server) {
    for (uint32_t i = 0; i < server->peer_end; i++) {
        rt_peer *peer = server->peers[i];
        if (peer) {
            peer->link.in.max_waiting = peer->link.in.window;
        }
    }
    rt_stop_awaiting_players(server);
    change(server, (rtk_pause_state){0});
}

void rt_send_pause(const rt_server *server, rt_peer *peer) {
    uint8_t storage[RT_MAX_PAUSE_BYTES];
    rt_buffer body = rt_fixed(storage, sizeof storage);
    rt_pause pause = server->pause;
    pause.idle_ticks -= peer->idle_ticks_at_welcome;
    pause.withholds_world = peer->is_newcomer;
    rt_write_pause(&pause, &body);
    rt_outbound_write(&peer->link.out, RT_PAUSE, rt_bytes_of(&body));
}

void rt_announce_pause(rt_server *server) {
    if (!server->has_pause_news) {
        return;
    }
    server->has_pause_news = false;
    RT_NOTE(&server->notifier, RTK_NOTE_PAUSE, .data = &server->pause.state);
    for (uint32_t i = 0; i < server->peer_end; i++) {
        if (rt_is_connected(server->peers[i])) {
            rt_send_pause(server, server->peers[i]);
        }
    }
}

void rt_server_pause(rt_server *server, rtk_player player, const rtk_pause_desc *desc) {
    rt_begin_pause(server, RTK_PAUSED_BY_HOST, player, desc);
    rt_announce_pause(server);
}

void rt_server_resume(rt_server *server) {
    if (rt_is_paused(&server->pause)) {
        end_pause(server);
        rt_announce_pause(server);
    }
}

const rt_pause *rt_server_get_pause(const rt_server *server) {
    return &server->pause;
}

void rt_pause_if_match_code_asked(rt_server *server) {
    if (server->match->wants_pause) {
        rt_begin_pause(server, RTK_PAUSED_BY_MATCH, (rtk_player){0}, &server->match->pause);
    }
}

// A refused request isn't worth a warning, as another player's may simply have come first.
void rt_take_pause_request(rt_server *server, const rt_peer *peer, rt_reader in) {
    const rtk_game_info *game = &server->endpoint.game->info;
    const rt_pause *pause = &server->pause;
    rtk_player player = {peer->player_slot + 1};
    rt_pause_request request;
    if (!rt_read_pause_request(in, &request) || peer->player_slot >= game->max_players) {
        return;
    }
    if (request.resumes) {
        bool is_current =
            request.serial == pause->serial || rtk_same_player(pause->state.player, player);
        if (is_current && rt_player_may_resume(&pause->state, player)) {
            end_pause(server);
        }
    } else if (game->pausing && !rt_is_paused(pause) &&
               rt_is_still_playing(server, peer->player_slot)) {
        rt_begin_pause(
            server, RTK_PAUSED_BY_PLAYER, player,
            &(rtk_pause_desc){.timeout_us = game->pausing->timeout_us,
                              .players_may_resume = !game->pausing->only_pauser_resumes});
    }
}

// A newcomer in a leaver's player slot can't load until a tick has run, and so counts at once.
static bool has_player_to_join(const rt_server *server) {
    for (uint32_t player_slot = 0; player_slot < server->endpoint.game->info.max_players;
         player_slot++) {
        const rt_peer *peer = server->peers[player_slot];
        if (rt_is_connected(peer) &&
            (rt_roster_has(&server->settled, player_slot) ? server->leaving >> player_slot & 1
                                                          : peer->state == RT_PEER_READY)) {
            return true;
        }
    }
    return false;
}

static bool is_over(const rt_server *server) {
    const rtk_pause_state *state = &server->pause.state;
    return (state->timeout_us && !server->pause.left_us) ||
           (state->until_join && has_player_to_join(server)) ||
           (state->cause == RTK_PAUSED_FOR_PLAYERS && rt_are_saved_players_back(server)) ||
           (state->cause == RTK_PAUSED_BY_PLAYER &&
            !rt_is_still_playing(server, state->player.number - 1));
}

bool rt_stays_paused(rt_server *server) {
    for (uint32_t i = 0; rt_is_paused(&server->pause) && i < server->peer_end; i++) {
        rt_peer *peer = server->peers[i];
        if (rt_is_connected(peer)) {
            if (i < server->endpoint.game->info.max_players) {
                peer->link.in.max_waiting = MAX_PAUSED_STREAM_BYTES;
            }
            rt_take_messages_past_commands(server, peer);
        }
    }
    if (rt_is_paused(&server->pause) && is_over(server)) {
        bool has_saved_pause = server->has_saved_pause;
        end_pause(server);
        if (has_saved_pause) {
            rt_begin_pause(server, RTK_PAUSED_BY_MATCH, (rtk_player){0}, &server->saved_pause);
        }
    }
    rt_announce_pause(server);
    server->pause.idle_ticks += rt_is_paused(&server->pause);
    return rt_is_paused(&server->pause);
}

// The lost host's own pause ends with it, as does that of any player who leaves.
void rt_inherit_pause(rt_server *server, const rt_pause *pause) {
    for (uint64_t left = server->settled.players; left; left &= left - 1) {
        server->leaving |=
            rt_holds_player_slot(server->peers[rt_lowest_bit(left)]) ? 0 : left & (0 - left);
    }
    if (pause->state.cause == RTK_PAUSED_BY_MATCH || pause->state.cause == RTK_PAUSED_BY_PLAYER) {
        change(server, pause->state);
        server->pause.left_us = pause->left_us;
    }
}
