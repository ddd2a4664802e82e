// The server's clock and its ticks.
#include "match/spawn_log.h"
#include "net/peer.h"

#include "world/secrets.h"

enum {
    DEFAULT_TIMEOUT_US = 10000000
};

static rtk_status start_match(rt_server *server, const rtk_hosting_desc *desc,
                              const rt_inheritance *inheritance, const rt_saved_match *saved) {
    const rt_endpoint *endpoint = &server->endpoint;
    uint64_t secret_seed =
        desc->secret_seed ? desc->secret_seed : rt_derive(endpoint->entropy, "seed", 0);
    if (inheritance) {
        rt_save_world(inheritance->world, false, &server->message);
    }
    rtk_match_desc match = {.seed = desc->seed,
                            .first_tick = desc->first_tick,
                            .secret_seed = secret_seed,
                            .inherited = saved ? saved->world : rt_bytes_of(&server->message)};
    if (endpoint->memory->exhausted) {
        return RTK_NO_MEMORY;
    }
    const rtk_bytes *saved_world = saved ? &saved->world : NULL;
    RT_NOTE(&server->notifier, RTK_NOTE_STARTING, .number = desc->seed, .secret_seed = secret_seed,
            .epoch = server->membership.epoch, .world = inheritance ? inheritance->world : NULL,
            .data = saved_world);
    rtk_status status = rt_endpoint_match(endpoint, match, &server->match);
    server->world = status == RTK_OK ? rtk_match_snapshot(server->match) : NULL;
    if (!server->world) {
        return status == RTK_OK ? RTK_NO_MEMORY : status;
    }
    if (inheritance) {
        rt_inherit_spawn_log(server->match, inheritance->world);
    }
    RT_NOTE(&server->notifier, RTK_NOTE_WORLD, .world = server->world, .number = desc->seed,
            .secret_seed = secret_seed, .epoch = server->membership.epoch, .data = saved_world);
    return RTK_OK;
}

static rtk_status create(const rt_endpoint *endpoint, const rtk_hosting_desc *desc,
                         const rt_inheritance *inheritance, const rt_saved_match *saved,
                         rt_server **out) {
    rt_memory *memory = endpoint->memory;
    rt_server *server = rt_alloc(memory, sizeof *server);
    if (!server) {
        return RTK_NO_MEMORY;
    }
    server->endpoint = *endpoint;
    server->notifier = rt_notifier_for(endpoint->observer, RTK_SIDE_SERVER);
    server->notifier.tick = inheritance ? inheritance->world->tick
                            : saved     ? saved->tick
                                        : desc->first_tick;
    server->id = inheritance ? inheritance->match : rt_derive(endpoint->entropy, "match", 0);
    server->timeout_us = desc->timeout_us ? desc->timeout_us : DEFAULT_TIMEOUT_US;
    server->first_command = desc->first_command;
    server->wanted_version = endpoint->game->info.version;
    server->waiting = endpoint->game->info.min_players > 0;
    rt_begin_epoch(server, inheritance);
    server->commands = server->own_commands = server->message = server->restricted =
        server->spectator_roles = rt_growing(memory);
    rt_roster_init(&server->settled, memory, endpoint->game);
    rt_roster_init(&server->next, memory, endpoint->game);
    rtk_status status = start_match(server, desc, inheritance, saved);
    if (status != RTK_OK) {
        rt_server_destroy(server);
        return status;
    }
    rt_admissions_init(server, inheritance || saved);
    if (inheritance) {
        rt_inherit_players(server, inheritance);
        rt_inherit_pause(server, inheritance->pause);
    }
    rt_pause_if_match_code_asked(server);
    rt_announce_pause(server);
    *out = server;
    return RTK_OK;
}

rtk_status rt_server_create(const rt_endpoint *endpoint, const rtk_hosting_desc *desc,
                            const rt_inheritance *inheritance, rt_server **out) {
    return create(endpoint, desc, inheritance, NULL, out);
}

rtk_status rt_server_create_from_save(const rt_endpoint *endpoint, const rtk_hosting_desc *desc,
                                      const rt_saved_match *saved, rt_errors *errors,
                                      rt_server **out) {
    rt_server *server;
    rtk_status status = create(endpoint, desc, NULL, saved, &server);
    if (status != RTK_OK) {
        return status;
    }
    status = endpoint->memory->exhausted ? RTK_NO_MEMORY
                                         : rt_check_restored_match(server->match, saved, errors);
    if (status != RTK_OK) {
        rt_server_destroy(server);
        return status;
    }
    rt_await_saved_players(server, saved, desc->return_timeout_us);
    rt_announce_pause(server);
    *out = server;
    return RTK_OK;
}

void rt_server_destroy(rt_server *server) {
    rt_memory *memory = server->endpoint.memory;
    for (uint32_t i = 0; i < server->peer_end; i++) {
        rt_peer *peer = server->peers[i];
        if (rt_is_connected(peer) || (peer && peer->state == RT_PEER_AWAY && peer->link.key)) {
            rt_send_shutdown(server, &peer->link.peer, peer->link.key);
        }
        rt_peer_free(server, peer);
    }
    rt_close_requests(server);
    rtk_world_release(server->world);
    rtk_match_destroy(server->match);
    rt_roster_free(&server->settled, memory);
    rt_roster_free(&server->next, memory);
    rt_admissions_free(&server->admissions);
    rt_buffer_free(&server->commands);
    rt_buffer_free(&server->own_commands);
    rt_buffer_free(&server->message);
    rt_buffer_free(&server->restricted);
    rt_buffer_free(&server->spectator_roles);
    rt_free(memory, server, sizeof *server);
}

const rtk_world *rt_server_world(const rt_server *server) {
    return server->world;
}

void rt_server_describe(const rt_server *server, rtk_machine_info *info) {
    info->epoch = server->membership.epoch;
    info->version = server->settled.version;
}

void rt_server_offer(rt_server *server, const rtk_game *game) {
    if (rtk_match_add_version(server->match, game) == RTK_OK) {
        server->wanted_version = game->info.version;
        server->offered_at_us = server->age_us;
    }
}

static uint32_t version_for_tick(const rt_server *server) {
    bool has_waited = server->age_us - server->offered_at_us >= server->timeout_us;
    for (uint32_t i = 0;
         server->wanted_version != server->settled.version && !has_waited && i < server->peer_end;
         i++) {
        if (rt_is_connected(server->peers[i]) &&
            server->peers[i]->version != server->wanted_version) {
            return server->settled.version;
        }
    }
    return server->wanted_version;
}

static uint32_t arrival_at(const rt_server *server, const rt_peer *peer, uint64_t now_us) {
    uint32_t idle_ticks = (uint32_t)(server->pause.idle_ticks - peer->idle_ticks_at_welcome);
    uint64_t updated_us = server->endpoint.now_us;
    uint64_t parts = server->tick_parts + rt_without_stall(rt_time_since(&updated_us, now_us)) *
                                              server->endpoint.game->info.tick_rate;
    return (server->world->tick + idle_ticks) * RT_ARRIVAL_STEPS +
           (uint32_t)(parts * RT_ARRIVAL_STEPS / RT_TICK_PARTS);
}

static bool receive_data(rt_server *server, rt_peer *peer, uint64_t now_us, rtk_bytes datagram) {
    rt_arrival arrival;
    if (peer->state == RT_PEER_AWAY) {
        rt_send_close(server, peer, RTK_ENDED_TIMEOUT);
    }
    if (!rt_is_connected(peer) || !rt_link_receive(&peer->link, now_us, datagram, &arrival)) {
        return false;
    }
    if (arrival.newest) {
        peer->silence_us = 0;
        peer->is_muted = false;
        peer->datagrams_received++;
        peer->arrival = arrival_at(server, peer, now_us);
        peer->has_arrival = !server->waiting;
    }
    rt_take_inputs(server, peer, arrival.extra);
    return true;
}

static bool take_datagram(rt_server *server, uint64_t now_us, const rtk_address *from,
                          rtk_bytes datagram) {
    rt_datagram_kind kind = rt_kind_of(datagram);
    rt_handshake fields;
    if (kind != RT_CLIENT_DATA && !rt_read_handshake(datagram, &fields)) {
        return false;
    }
    if (kind == RT_HELLO) {
        return rt_answer_hello(server, from, &fields);
    }
    if (kind == RT_JOIN) {
        return rt_admit(server, from, datagram, &fields);
    }
    for (uint32_t i = 0; i < server->peer_end; i++) {
        rt_peer *peer = server->peers[i];
        if (!peer || !peer->link.key || !rt_same_address(&peer->link.peer, from)) {
            continue;
        }
        if (kind == RT_CLIENT_DATA && rt_link_recognises(&peer->link, datagram)) {
            return receive_data(server, peer, now_us, datagram);
        }
        if (kind == RT_CLIENT_CLOSE && peer->state != RT_PEER_LEFT &&
            rt_has_valid_checksum(datagram, peer->link.key)) {
            rt_disconnect(server, peer, RT_PEER_LEFT);
            return true;
        }
    }
    return kind == RT_CLIENT_CLOSE && rt_withdraw_request(server, from, datagram);
}

bool rt_server_receive(rt_server *server, uint64_t now_us, const rtk_address *from,
                       rtk_bytes datagram) {
    bool is_taken = take_datagram(server, now_us, from, datagram);
    if (!is_taken && rt_kind_of(datagram) != RT_CLIENT_CLOSE) {
        rt_repeat_kick(server, from, datagram.size);
    }
    return is_taken;
}

static void gather_tick(rt_server *server, uint32_t tick) {
    const rtk_game *game = server->endpoint.game;
    server->next.players = 0;
    server->next.version = version_for_tick(server);
    for (uint32_t player_slot = 0; player_slot < server->peer_end; player_slot++) {
        rt_peer *peer = server->peers[player_slot];
        if (player_slot < game->info.max_players) {
            const uint8_t *input =
                rt_holds_player_slot(peer) ? rt_input_for_tick(server, peer, tick) : NULL;
            // A player who reconnects before the timeout stays in the match while the world loads.
            bool plays =
                input && !(server->leaving >> player_slot & 1) && rt_may_take_slot(server, peer) &&
                (peer->state == RT_PEER_READY || rt_roster_has(&server->settled, player_slot));
            server->next.players |= (uint64_t)plays << player_slot;
            memcpy(rt_roster_input(&server->next, player_slot), plays ? input : game->default_input,
                   game->info.input_size);
        }
        if (rt_is_connected(peer)) {
            rt_take_messages(server, peer, tick);
        }
        if (peer && player_slot < game->info.max_players) {
            server->next.commands_taken[player_slot] = peer->commands_taken;
            peer->is_newcomer = false;
        }
    }
    server->leaving = 0;
}

static bool has_enough_players(rt_server *server, uint32_t tick) {
    const rtk_game_info *game = &server->endpoint.game->info;
    uint32_t ready = 0;
    for (uint32_t player_slot = 0; player_slot < server->peer_end; player_slot++) {
        rt_peer *peer = server->peers[player_slot];
        if (rt_is_connected(peer)) {
            rt_take_messages(server, peer, tick);
            ready += player_slot < game->max_players && peer->state == RT_PEER_READY;
        }
    }
    return ready >= game->min_players;
}

static void settle_tick(rt_server *server) {
    uint32_t tick = server->world->tick + 1;
    server->waiting = server->waiting && !has_enough_players(server, tick);
    if (server->waiting) {
        return;
    }
    server->notifier.tick = tick;
    server->commands.size = 0;
    size_t own_bytes = rt_take_own_commands(server);
    gather_tick(server, tick);
    rt_add_entries(server);
    rtk_record record = {.struct_size = sizeof record,
                         .tick = tick,
                         .players = server->next.players,
                         .inputs = server->next.inputs,
                         .commands = RT_ITEMS(server->commands, rtk_command),
                         .command_count = RT_COUNT(server->commands, rtk_command),
                         .version = server->next.version};
    rtk_match_step(server->match, &record);
    server->endpoint.info->ticks_run++;
    const rtk_world *world = rtk_match_snapshot(server->match);
    if (!world) {
        return;
    }
    const rtk_world *before = server->world;
    server->world = world;
    record.patch = rtk_match_patch(server->match);
    record.check = (uint32_t)rtk_world_hash(world);
    rt_update_spectator_roles(server);
    RT_NOTE(&server->notifier, RTK_NOTE_CONFIRMED, .record = &record, .world = world);

    rt_send_record(server, &record, before);
    rtk_world_release(before);
    rt_apply_kicks(server);
    rt_buffer_cut(&server->own_commands, 0, own_bytes);
    rt_pause_if_match_code_asked(server);
    rt_announce_pause(server);
}

static void run_due_tick(rt_server *server) {
    if (!rt_stays_paused(server)) {
        settle_tick(server);
    }
    if (server->endpoint.game->info.host_migration) {
        rt_send_membership(server);
    }
}

static void drop_timed_out_peers(rt_server *server, uint64_t passed_us) {
    for (uint32_t i = 0; i < server->peer_end; i++) {
        rt_peer *peer = server->peers[i];
        if (!peer || rt_is_awaited(peer)) {
            continue;
        }
        bool lost = peer->silence_us >= server->timeout_us ||
                    (peer->max_backlog && rt_outbound_backlog(&peer->link.out) > peer->max_backlog);
        if (rt_holds_player_slot(peer) && lost) {
            rt_disconnect(server, peer, RT_PEER_AWAY);
        }
        peer->silence_us += passed_us;
    }
}

rtk_status rt_server_update(rt_server *server, uint64_t now_us) {
    uint64_t passed_us = rt_time_since(&server->endpoint.now_us, now_us);
    server->age_us += passed_us;
    if (rt_is_paused(&server->pause)) {
        rt_age_pause(&server->pause, rt_without_stall(passed_us));
        server->offered_at_us += passed_us; // a pause gives clients time to get a new version
    }
    rt_expire_requests(server);
    drop_timed_out_peers(server, rt_without_stall(passed_us));
    server->tick_parts += rt_without_stall(passed_us) * server->endpoint.game->info.tick_rate;
    bool any_due = server->tick_parts >= RT_TICK_PARTS;
    if (server->endpoint.game->info.host_migration) {
        rt_update_merge(server, rt_without_stall(passed_us));
        // A successor must know of a lost player if it has the tick on which that player left.
        if (any_due && server->merge.contacts_changed) {
            rt_send_membership(server);
        }
    }
    for (; server->tick_parts >= RT_TICK_PARTS && rt_server_status(server) == RTK_OK;
         server->tick_parts -= RT_TICK_PARTS) {
        run_due_tick(server);
    }
    if (any_due) {
        rt_flush_peers(server);
    }
    return rt_server_status(server);
}
