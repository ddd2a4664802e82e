// Handles the inputs and commands that the server receives. Nothing reaches game code unchecked,
// and a client that sends too much only makes its own stream wait.
#include "match/orders.h"
#include "net/peer.h"

#include <stdio.h>

enum {
    MAX_MESSAGES_PER_IDLE_TICK = 64
};

static void warn(rt_server *server, const rt_peer *peer, const char *what, const char *problem) {
    char text[RTK_PROBLEM_BYTES + 64];
    snprintf(text, sizeof text, "player %u's %s was dropped: %s", (unsigned)peer->player_slot + 1,
             what, problem);
    RT_NOTE(&server->notifier, RTK_NOTE_WARNING, .text = text, .player = {peer->player_slot + 1});
}

static bool is_wanted(const rt_server *server, const rt_peer *peer, uint32_t tick) {
    int32_t ahead = rtk_ticks_after(tick, server->world->tick);
    return ahead > 0 ? ahead < RT_INPUT_RING && !peer->has_input[tick % RT_INPUT_RING]
                     : rtk_ticks_after(tick, peer->input_tick) > 0;
}

// An input that is too late for its tick is still the best prediction for the next.
static void keep_input(rt_server *server, rt_peer *peer, uint32_t tick, const uint8_t *input) {
    uint32_t index = RT_INPUT_RING;
    if (rtk_ticks_after(tick, server->world->tick) > 0) {
        index = tick % RT_INPUT_RING;
        peer->has_input[index] = true;
    } else {
        peer->input_tick = tick;
    }
    memcpy(rt_peer_input(server, peer, index), input, server->endpoint.game->info.input_size);
}

// The newest tick, and then runs of ticks back from it: each a length and one input.
void rt_take_inputs(rt_server *server, rt_peer *peer, rt_reader in) {
    const rtk_game_info *game = &server->endpoint.game->info;
    uint32_t tick = (uint32_t)rt_expand(rt_get_uint(&in, 2), 16, server->world->tick);
    for (uint32_t ticks_left = RT_INPUT_RING; peer->player_slot < game->max_players && in.left;) {
        uint32_t length = (uint32_t)rt_get_uint(&in, 1);
        const uint8_t *input = rt_get_bytes(&in, game->input_size);
        if (in.failed || length > ticks_left) {
            return;
        }
        ticks_left -= length;
        for (bool checked = false; length > 0; length--, tick--) {
            if (!is_wanted(server, peer, tick)) {
                continue;
            }
            char problem[RTK_PROBLEM_BYTES];
            if (!checked &&
                !server->match->simulation->check_input(server->match, input, problem)) {
                warn(server, peer, "input", problem);
                return;
            }
            checked = true;
            keep_input(server, peer, tick, input);
        }
    }
}

const uint8_t *rt_input_for_tick(rt_server *server, rt_peer *peer, uint32_t tick) {
    uint8_t *latest = rt_peer_input(server, peer, RT_INPUT_RING);
    if (peer->has_input[tick % RT_INPUT_RING]) {
        peer->has_input[tick % RT_INPUT_RING] = false;
        peer->input_tick = tick;
        memcpy(latest, rt_peer_input(server, peer, tick % RT_INPUT_RING),
               server->endpoint.game->info.input_size);
    } else if (rt_roster_has(&server->settled, peer->player_slot)) {
        server->endpoint.info->late_inputs++;
    }
    return latest;
}

static bool is_command(const rt_message *message) {
    return message->kind == RT_COMMAND || message->kind == RT_ORDER;
}

// An order is rewritten where it lies in the stream, which is done with it by then.
static rt_order_state resolve_order(const rt_server *server, rtk_command command,
                                    rtk_bytes description) {
    const rtk_command *taken = RT_ITEMS(server->commands, rtk_command);
    uint32_t count = RT_COUNT(server->commands, rtk_command);
    rt_order order = {command.player, description, (uint8_t *)command.encoded.data,
                      command.encoded.size,
                      count > 0 && rtk_same_player(taken[count - 1].player, command.player)};
    return rt_resolve_order(server->match, &order);
}

// False if the command has to wait for a later tick.
static bool take_command(rt_server *server, rt_peer *peer, uint32_t tick, rt_message message,
                         bool *past_shared) {
    rt_reader body = message.body;
    int32_t early = rtk_ticks_after((uint32_t)rt_get_uint(&body, 4), tick);
    bool plays = peer->player_slot < server->endpoint.game->info.max_players;
    if (plays && (!rt_roster_has(&server->next, peer->player_slot) ||
                  (early > 0 && early <= RTK_MAX_WINDOW_TICKS + 1))) {
        return false;
    }
    uint32_t described = message.kind == RT_ORDER ? rt_get_below(&body, body.left) : 0;
    rtk_bytes description = {rt_get_bytes(&body, described), described};
    rtk_command command = {{peer->player_slot + 1}, {body.at, body.left}};
    if (!rt_keeps_order(server->match, command.encoded, past_shared)) {
        return false;
    }
    bool is_whole = plays && !body.failed && body.left <= RTK_MAX_COMMAND_BYTES;
    rt_order_state order =
        is_whole && described ? resolve_order(server, command, description) : RT_ORDER_READY;
    if (order == RT_ORDER_WAITS) {
        return false;
    }
    peer->commands_taken++;
    char problem[RTK_PROBLEM_BYTES] = "it is too large, or from a spectator";
    if (order == RT_ORDER_DAMAGED) {
        warn(server, peer, "command", "its list of predicted spawns is damaged");
    } else if (is_whole &&
               server->match->simulation->check_command(server->match, command, problem)) {
        if (peer->viewer) {
            command.encoded.size =
                server->match->simulation->resolve_command(peer->viewer, command);
        }
        rt_put_bytes(&server->commands, &command, sizeof command);
    } else {
        warn(server, peer, "command", problem);
    }
    return true;
}

static void take_other_message(rt_server *server, rt_peer *peer, rt_message message) {
    if (message.kind == RT_READY) {
        peer->state = RT_PEER_READY;
    }
    if (message.kind == RT_HAS_VERSION) {
        peer->version = (uint32_t)rt_get_uint(&message.body, 4);
    }
    peer->wants_world |= message.kind == RT_REPAIR;
    if (message.kind == RT_PAUSE_REQUEST) {
        rt_take_pause_request(server, peer, message.body);
    }
}

void rt_take_messages(rt_server *server, rt_peer *peer, uint32_t tick) {
    rt_message message;
    bool past_shared = false;
    for (uint32_t taken = 0;
         taken < RTK_MAX_COMMANDS_PER_TICK && rt_inbound_peek(&peer->link.in, &message); taken++) {
        if (is_command(&message) && !take_command(server, peer, tick, message, &past_shared)) {
            return;
        }
        if (!is_command(&message) && message.end > peer->looked_ahead_to) {
            take_other_message(server, peer, message);
        }
        rt_inbound_take(&peer->link.in, &message);
    }
}

void rt_take_messages_past_commands(rt_server *server, rt_peer *peer) {
    rt_inbound rest = peer->link.in;
    rest.taken = rest.taken > peer->looked_ahead_to ? rest.taken : peer->looked_ahead_to;
    rt_message message;
    for (uint32_t i = 0; i < MAX_MESSAGES_PER_IDLE_TICK && rt_inbound_peek(&rest, &message); i++) {
        if (!is_command(&message)) {
            take_other_message(server, peer, message);
            if (peer->link.in.taken == rest.taken) {
                rt_inbound_take(&peer->link.in, &message);
            }
        }
        rest.taken = peer->looked_ahead_to = message.end;
    }
}

rtk_status rt_server_send(rt_server *server, rtk_bytes command, rt_errors *errors) {
    if (server->own_command_count >= RTK_MAX_PENDING_COMMANDS) {
        return rt_fail(errors, RTK_LIMIT, "%d of the server's commands are waiting already",
                       RTK_MAX_PENDING_COMMANDS);
    }
    server->own_command_count++;
    rt_put_sized(&server->own_commands, command.data, command.size);
    return server->own_commands.failed ? rt_fail(errors, RTK_NO_MEMORY, "out of memory") : RTK_OK;
}

size_t rt_take_own_commands(rt_server *server) {
    rt_reader in = rt_reading(server->own_commands.data, server->own_commands.size);
    size_t taken_bytes = 0;
    for (bool past_shared = false; in.left; server->own_command_count--) {
        rtk_command command = {.encoded = rt_get_sized(&in)};
        if (!rt_keeps_order(server->match, command.encoded, &past_shared)) {
            break;
        }
        rt_put_bytes(&server->commands, &command, sizeof command);
        taken_bytes = server->own_commands.size - in.left;
    }
    return taken_bytes;
}
