// The server's clock and its ticks.
#include "net/peer.h"

#include "world/hash.h"

enum {
    DEFAULT_TIMEOUT_US = 10000000,
    MOST_RECORD_BACKLOG_BYTES = 64 << 20
};

static rtk_status status_of(const rt_server *server) {
    return server->endpoint.memory->exhausted || server->match->memory.exhausted ? RTK_NO_MEMORY
                                                                                 : RTK_OK;
}

rtk_status rt_server_create(const rt_endpoint *endpoint, const rtk_host_desc *desc,
                            rt_server **out) {
    rt_memory *memory = endpoint->memory;
    rt_server *server = rt_alloc(memory, sizeof *server);
    if (!server) {
        return RTK_NO_MEMORY;
    }
    server->endpoint = *endpoint;
    server->notifier = rt_notifier_for(endpoint->observer, RTK_SIDE_SERVER);
    server->notifier.tick = desc->first_tick;
    server->id = rt_hash_text(endpoint->entropy, "match") | 1;
    server->timeout_us = desc->timeout_us ? desc->timeout_us : DEFAULT_TIMEOUT_US;
    server->commands = server->message = rt_growing(memory);
    rtk_match_desc match = {.struct_size = sizeof match,
                            .game = endpoint->game,
                            .allocator = memory->allocator,
                            .observer = endpoint->observer,
                            .seed = desc->seed,
                            .first_tick = desc->first_tick};
    RT_NOTE(&server->notifier, RTK_NOTE_STARTING, .number = desc->seed);
    bool has_rosters = rt_roster_init(&server->settled, memory, endpoint->game) &&
                       rt_roster_init(&server->next, memory, endpoint->game);
    rtk_status status = has_rosters ? rtk_match_create(&match, &server->match) : RTK_NO_MEMORY;
    server->world = status == RTK_OK ? rtk_match_snapshot(server->match) : NULL;
    if (!server->world) {
        rt_server_destroy(server);
        return status == RTK_OK ? RTK_NO_MEMORY : status;
    }
    server->waiting = endpoint->game->info.min_players > 0;
    RT_NOTE(&server->notifier, RTK_NOTE_WORLD, .world = server->world, .number = desc->seed);
    *out = server;
    return RTK_OK;
}

void rt_server_destroy(rt_server *server) {
    rt_memory *memory = server->endpoint.memory;
    for (uint32_t i = 0; i < server->peer_end; i++) {
        rt_peer *peer = server->peers[i];
        if (peer && peer->state != RT_PEER_LEFT) {
            rt_send_close(server, peer, RTK_ENDED_CLOSED);
        }
        rt_peer_free(server, peer);
    }
    rtk_world_release(server->world);
    rtk_match_destroy(server->match);
    rt_roster_free(&server->settled, memory);
    rt_roster_free(&server->next, memory);
    rt_buffer_free(&server->commands);
    rt_buffer_free(&server->message);
    rt_free(memory, server, sizeof *server);
}

const rtk_world *rt_server_world(const rt_server *server) {
    return server->world;
}

static uint32_t arrival_at(const rt_server *server, uint64_t now_us) {
    uint64_t updated_us = server->endpoint.now_us;
    uint64_t parts = server->tick_parts + rt_without_stall(rt_time_since(&updated_us, now_us)) *
                                              server->endpoint.game->info.tick_rate;
    return server->world->tick * RT_ARRIVAL_STEPS +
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
        peer->heard++;
        peer->arrival = arrival_at(server, now_us);
        peer->has_arrival = !server->waiting;
    }
    rt_take_inputs(server, peer, arrival.extra);
    return true;
}

bool rt_server_receive(rt_server *server, uint64_t now_us, const rtk_address *from,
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
        if (!peer || !rt_same_address(&peer->link.peer, from)) {
            continue;
        }
        if (kind == RT_CLIENT_DATA && rt_link_recognises(&peer->link, datagram)) {
            return receive_data(server, peer, now_us, datagram);
        }
        if (kind == RT_CLIENT_CLOSE && peer->state != RT_PEER_LEFT &&
            rt_is_sealed(datagram, peer->link.key)) {
            rt_disconnect(server, peer, RT_PEER_LEFT);
            return true;
        }
    }
    return false;
}

static void gather_tick(rt_server *server, uint32_t tick) {
    const rtk_game *game = server->endpoint.game;
    server->next.players = 0;
    server->commands.size = 0;
    for (uint32_t place = 0; place < server->peer_end; place++) {
        rt_peer *peer = server->peers[place];
        if (place < game->info.max_players) {
            const uint8_t *input =
                rt_is_connected(peer) ? rt_input_for_tick(server, peer, tick) : NULL;
            // One who reconnects before being missed stays in the match while the world loads.
            bool plays = input && !(server->leaving >> place & 1) &&
                         (peer->state == RT_PEER_READY || rt_roster_has(&server->settled, place));
            server->next.players |= (uint64_t)plays << place;
            memcpy(rt_roster_input(&server->next, place), plays ? input : game->default_input,
                   game->info.input_size);
        }
        if (rt_is_connected(peer)) {
            rt_take_messages(server, peer, tick);
        }
    }
    server->leaving = 0;
}

static void tell_commands_taken(rt_peer *peer) {
    if (peer->commands_told != peer->commands_taken) {
        peer->commands_told = peer->commands_taken;
        uint8_t number[] = {(uint8_t)peer->commands_taken, (uint8_t)(peer->commands_taken >> 8)};
        rt_outbound_write(&peer->link.out, RT_TAKEN, (rtk_bytes){number, sizeof number});
    }
}

static bool has_enough_players(rt_server *server, uint32_t tick) {
    const rtk_game_info *game = &server->endpoint.game->info;
    uint32_t ready = 0;
    server->commands.size = 0;
    for (uint32_t place = 0; place < server->peer_end; place++) {
        rt_peer *peer = server->peers[place];
        if (rt_is_connected(peer)) {
            rt_take_messages(server, peer, tick);
            ready += place < game->max_players && peer->state == RT_PEER_READY;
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
    gather_tick(server, tick);
    rtk_record record = {.struct_size = sizeof record,
                         .tick = tick,
                         .players = server->next.players,
                         .inputs = server->next.inputs,
                         .commands = RT_ITEMS(server->commands, rtk_command),
                         .command_count = RT_COUNT(server->commands, rtk_command)};
    rtk_match_step(server->match, &record);
    server->endpoint.info->ticks_run++;
    const rtk_world *world = rtk_match_snapshot(server->match);
    if (!world) {
        return;
    }
    rtk_world_release(server->world);
    server->world = world;
    record.patch = rtk_match_patch(server->match);
    record.check = (uint32_t)rtk_world_hash(world);
    RT_NOTE(&server->notifier, RTK_NOTE_CONFIRMED, .record = &record, .world = world);

    server->message.size = 0;
    rt_write_record(&server->settled, &record, &server->message);
    rt_roster_copy(&server->settled, &server->next);
    for (uint32_t i = 0; i < server->peer_end; i++) {
        rt_peer *peer = server->peers[i];
        if (rt_is_connected(peer)) {
            tell_commands_taken(peer);
        }
        if (rt_is_connected(peer) && !peer->wants_world) {
            rt_outbound_write(&peer->link.out, RT_RECORD,
                              (rtk_bytes){server->message.data, server->message.size});
        }
    }
}

// One world at a time, so that asking for many costs the server no more than asking for one.
static void send_world(rt_server *server, rt_peer *peer, rt_buffer *saved) {
    rt_outbound *out = &peer->link.out;
    if (out->acknowledged < peer->world_ends_at) {
        return;
    }
    if (saved->size == 0) {
        rt_put_bytes(saved, server->settled.inputs, rt_roster_bytes(&server->settled));
        server->match->simulation->save(server->world, saved);
    }
    rt_outbound_write(out, RT_WORLD, (rtk_bytes){saved->data, saved->size});
    peer->wants_world = false;
    peer->world_ends_at = out->acknowledged + rt_outbound_backlog(out);
    peer->most_backlog = saved->size + MOST_RECORD_BACKLOG_BYTES;
}

static void send_all(rt_server *server) {
    rt_buffer saved = rt_growing(server->endpoint.memory);
    for (uint32_t i = 0; i < server->peer_end && status_of(server) == RTK_OK; i++) {
        rt_peer *peer = server->peers[i];
        if (!rt_is_connected(peer)) {
            continue;
        }
        if (peer->wants_world) {
            send_world(server, peer, &saved);
        }
        uint8_t storage[RT_ARRIVAL_BYTES + 1];
        rt_buffer extra = rt_fixed(storage, sizeof storage);
        // Until the match's time runs, there is nothing for a client's clock to follow.
        if (peer->has_arrival) {
            rt_put_uint(&extra, peer->arrival, RT_ARRIVAL_BYTES);
            rt_put_uint(&extra, peer->heard, 1);
        }
        if (status_of(server) == RTK_OK) {
            rt_link_flush(&peer->link, &server->endpoint.transport, server->endpoint.now_us,
                          (rtk_bytes){extra.data, extra.size}, 0);
        }
    }
    rt_buffer_free(&saved);
}

static void drop_the_silent(rt_server *server, uint64_t passed_us) {
    for (uint32_t i = 0; i < server->peer_end; i++) {
        rt_peer *peer = server->peers[i];
        if (!peer) {
            continue;
        }
        bool lost =
            peer->silence_us >= server->timeout_us ||
            (peer->most_backlog && rt_outbound_backlog(&peer->link.out) > peer->most_backlog);
        if (rt_is_connected(peer) && lost) {
            rt_disconnect(server, peer, RT_PEER_AWAY);
        }
        peer->silence_us += passed_us;
    }
}

rtk_status rt_server_update(rt_server *server, uint64_t now_us) {
    uint64_t passed_us = rt_time_since(&server->endpoint.now_us, now_us);
    server->age_us += passed_us;
    drop_the_silent(server, rt_without_stall(passed_us));
    server->tick_parts += rt_without_stall(passed_us) * server->endpoint.game->info.tick_rate;
    bool any_due = server->tick_parts >= RT_TICK_PARTS;
    for (; server->tick_parts >= RT_TICK_PARTS && status_of(server) == RTK_OK;
         server->tick_parts -= RT_TICK_PARTS) {
        settle_tick(server);
    }
    if (any_due) {
        send_all(server);
    }
    return status_of(server);
}
