// What the server sends each client: the records, whole worlds, and the rows that it alone may see.
#include "match/budget.h"
#include "match/options.h"
#include "match/spawn_log.h"
#include "net/peer.h"

enum {
    MAX_RECORD_BACKLOG_BYTES = 64 << 20,
    LAG_US = 500000
};

// Until a tick has run, the world may still have the slot's last player.
static rtk_player player_of(const rt_server *server, const rt_peer *peer) {
    bool plays =
        rt_roster_has(&server->settled, peer->player_slot) && rt_may_take_slot(server, peer);
    return (rtk_player){plays ? peer->player_slot + 1 : 0};
}

bool rt_write_new_options(const rt_server *server, rt_peer *peer, rt_buffer *out) {
    uint32_t version = server->settled.version;
    uint32_t count = rt_option_count(server->match, version);
    uint64_t list = (uint64_t)version << 32 | count;
    bool is_new = count && list != peer->options_sent;
    if (is_new) {
        peer->options_sent = list;
        rt_write_options(server->match, version, out);
    }
    return is_new;
}

// Which command counts a client is sent: its own, or everyone's if it may have to take over.
static uint64_t counted_for(const rt_server *server, const rt_peer *peer) {
    return server->endpoint.game->info.host_migration ? UINT64_MAX
           : peer->player_slot < server->endpoint.game->info.max_players
               ? UINT64_C(1) << peer->player_slot
               : 0;
}

// How many new bytes of restricted state a tick can have within the budget. The stream repeats
// bytes until they are acknowledged, but only as far as they fit in one datagram.
static uint64_t allowance_for(const rt_server *server, const rt_peer *peer) {
    const rtk_game_info *game = &server->match->game->info;
    uint64_t per_tick = (uint64_t)game->send_budget * RT_BYTE_PARTS / game->tick_rate;
    if (per_tick >= (uint64_t)RTK_MAX_DATAGRAM_BYTES * RT_BYTE_PARTS * 10 / 9) {
        return per_tick * 9 / 10;
    }
    uint64_t unacknowledged = peer->link.round_trip_us * game->tick_rate / 1000000 + 2;
    uint64_t repeats = unacknowledged < RT_REPEATS ? unacknowledged : RT_REPEATS;
    uint64_t copies = (RT_FULL_REPEAT - 1) * repeats + unacknowledged;
    return per_tick ? per_tick * RT_FULL_REPEAT / copies + 1 : 0;
}

static rt_view_request request_for(const rt_server *server, const rt_peer *peer) {
    bool plays = peer->player_slot < server->endpoint.game->info.max_players;
    return (rt_view_request){.after = server->world,
                             .player = player_of(server, peer),
                             .last_command = peer->commands_taken,
                             .spectator_roles = rt_spectator_roles(server, peer),
                             .allowance = allowance_for(server, peer),
                             .identity = peer->approval.identity,
                             .slot = {plays ? peer->player_slot + 1 : 0}};
}

static void add_restricted(rt_server *server, rt_peer *peer, const rtk_world *before) {
    uint64_t now_us = server->endpoint.now_us;
    bool is_owed_an_answer = peer->link.out.acknowledged < peer->block_ends_at;
    rt_view_request request = request_for(server, peer);
    request.before = before;
    request.lagging =
        is_owed_an_answer && now_us - peer->block_sent_us > peer->link.round_trip_us + LAG_US;
    server->restricted.size = 0;
    rt_write_tick_report(server->match, request.player, &server->restricted);
    bool has_block =
        server->match->simulation->write_restricted(peer->viewer, &request, &server->restricted);
    rt_write_restricted_part(rt_bytes_of(&server->restricted), &server->message);
    if (has_block && !is_owed_an_answer) {
        peer->block_sent_us = now_us;
        peer->block_ends_at = rt_outbound_end(&peer->link.out) + 1;
    }
}

void rt_send_record(rt_server *server, const rtk_record *record, const rtk_world *before) {
    server->message.size = 0;
    rt_write_record(server->match, &server->settled, record, &server->message);
    size_t shared_size = server->message.size;
    uint64_t counts_changed = rt_changed_counts(&server->settled, &server->next);
    rt_roster_copy(&server->settled, &server->next);
    for (uint32_t i = 0; i < server->peer_end; i++) {
        rt_peer *peer = server->peers[i];
        if (!rt_is_connected(peer) || peer->wants_world) {
            continue;
        }
        server->message.size = shared_size;
        rt_write_counts(&server->settled, counts_changed & counted_for(server, peer),
                        &server->message);
        if (peer->viewer) {
            add_restricted(server, peer, before);
        }
        rt_buffer options = rt_growing(server->endpoint.memory);
        if (rt_write_new_options(server, peer, &options)) {
            rt_write_options_part(rt_bytes_of(&options), &server->message);
            rt_buffer_free(&options);
        }
        rt_outbound_write(&peer->link.out, RT_RECORD, rt_bytes_of(&server->message));
    }
}

// One world at a time, so that asking for many costs the server no more than asking for one.
static void send_world(rt_server *server, rt_peer *peer, rt_buffer *saved) {
    const rt_simulation *simulation = server->match->simulation;
    if (peer->link.out.acknowledged < peer->world_ends_at) {
        return;
    }
    if (saved->size == 0) {
        rt_save_world(server->world, false, saved);
    }
    if (peer->player_slot < server->endpoint.game->info.max_players) {
        server->settled.commands_taken[peer->player_slot] = peer->commands_taken;
    }
    rt_buffer message = rt_growing(server->endpoint.memory);
    rt_write_roster(&server->settled, counted_for(server, peer), &message);
    if (peer->player_slot < server->endpoint.game->info.max_players) {
        rt_write_world_report(server->match, (rtk_player){peer->player_slot + 1},
                              peer->has_returned || player_of(server, peer).number, &message);
    }
    rt_put_bytes(&message, saved->data, saved->size);
    if (server->endpoint.game->info.has_server_phase &&
        (peer->viewer || (peer->viewer = simulation->open_viewer(server->match)) != NULL)) {
        rt_view_request whole = request_for(server, peer);
        simulation->write_restricted(peer->viewer, &whole, &message);
    }
    peer->wants_world = false;
    peer->world_ends_at = rt_outbound_write(&peer->link.out, RT_WORLD, rt_bytes_of(&message));
    peer->max_backlog = message.size + MAX_RECORD_BACKLOG_BYTES;
    rt_buffer_free(&message);
}

void rt_flush_peers(rt_server *server) {
    rt_buffer saved = rt_growing(server->endpoint.memory);
    for (uint32_t i = 0; i < server->peer_end && rt_server_status(server) == RTK_OK; i++) {
        rt_peer *peer = server->peers[i];
        if (!rt_is_connected(peer) || peer->is_muted) {
            continue;
        }
        // In a pause, the world may still have an earlier player in a newcomer's player slot.
        if (peer->wants_world && !peer->is_newcomer) {
            send_world(server, peer, &saved);
        }
        uint8_t storage[RT_ARRIVAL_BYTES + 1];
        rt_buffer extra = rt_fixed(storage, sizeof storage);
        // Until the match's time runs, there is nothing for a client's clock to follow.
        if (peer->has_arrival) {
            rt_put_uint(&extra, peer->arrival, RT_ARRIVAL_BYTES);
            rt_put_uint(&extra, peer->datagrams_received, 1);
        }
        if (rt_server_status(server) == RTK_OK) {
            rt_link_flush(&peer->link, &server->endpoint.transport, server->endpoint.now_us,
                          rt_bytes_of(&extra), 0);
        }
    }
    rt_buffer_free(&saved);
}
