// A client's update: take the server's messages, predict up to the clock, and send.
#include "net/client.h"

#include "world/secrets.h"

enum {
    DEFAULT_WINDOW_TICKS = 64,
    DEFAULT_TIMEOUT_US = 30000000,
    MAX_MESSAGES_PER_UPDATE = 256, // a long backlog is worked off over several frames
    LONGEST_QUIET_US = 50000,
};

#define LONGEST_STALL_US (UINT64_C(1) << 40)

rt_client *rt_client_create(const rt_endpoint *endpoint, const rtk_join_desc *desc,
                            rt_input_source input) {
    rt_client *client = rt_alloc(endpoint->memory, sizeof *client);
    if (!client) {
        return NULL;
    }
    client->endpoint = *endpoint;
    client->input = input;
    client->version = endpoint->game->info.version;
    client->desc = *desc;
    // In a lockstep game the window only bounds the input delay, and so costs nothing.
    uint32_t window = endpoint->game->info.lockstep ? RTK_MAX_WINDOW_TICKS : DEFAULT_WINDOW_TICKS;
    client->desc.window_ticks = desc->window_ticks ? desc->window_ticks : window;
    client->desc.timeout_us = desc->timeout_us ? desc->timeout_us : DEFAULT_TIMEOUT_US;
    client->server_timeout_us = client->desc.timeout_us;
    client->desc.token = desc->token ? desc->token : rt_derive(endpoint->entropy, "token", 0);
    if (desc->payload_size) {
        client->desc.payload = memcpy(client->payload, desc->payload, desc->payload_size);
    }
    client->handshake = (rt_handshake){.protocol = RT_PROTOCOL,
                                       .schema = endpoint->game->info.schema,
                                       .tail = {client->payload, desc->payload_size},
                                       .spectator = desc->spectator};
    rt_start_attempt(client);
    if (!rt_prediction_init(&client->prediction, &client->endpoint)) {
        rt_client_destroy(client);
        return NULL;
    }
    return client;
}

static uint32_t pending_count(const rt_client *client) {
    return RT_COUNT(client->prediction.pending, rt_pending);
}

static void lose_commands(rt_client *client, uint32_t count) {
    rt_prediction *prediction = &client->prediction;
    for (uint32_t i = 0; i < count; i++) {
        RT_NOTE(&prediction->notifier, RTK_NOTE_COMMAND_LOST,
                .number = RT_ITEMS(prediction->pending, rt_pending)[i].number);
    }
    rt_drop_pending(prediction, count);
}

void rt_client_destroy(rt_client *client) {
    rt_end_connection(client, RTK_ENDED_LEFT);
    lose_commands(client, pending_count(client));
    rt_link_close(&client->link);
    rt_prediction_free(&client->prediction);
    rt_free(client->endpoint.memory, client, sizeof *client);
}

rtk_player rt_client_player(const rt_client *client) {
    bool has_player_slot =
        client->handshake.match && !client->desc.spectator && !client->search.rejoining;
    return (rtk_player){has_player_slot ? client->prediction.player_slot + 1 : 0};
}

rtk_player rt_client_shown_player(const rt_client *client) {
    const rtk_world *world = client->prediction.confirmed;
    rtk_player given = rt_client_player(client);
    rtk_identity holder = rtk_world_player_info(world, given)->identity;
    return !holder || holder == client->identity
               ? given
               : rtk_world_find_player(world, client->identity)->player;
}

rtk_state rt_client_state(const rt_client *client) {
    if (client->connection == RT_OVER) {
        return RTK_IDLE;
    }
    if (client->has_played) {
        return client->reconnecting ? RTK_RECONNECTING : RTK_PLAYING;
    }
    return client->connection == RT_OPEN ? RTK_LOADING : RTK_CONNECTING;
}

rtk_status rt_client_send(rt_client *client, rtk_bytes command, uint64_t number,
                          rt_errors *errors) {
    if (client->desc.spectator || !client->has_played) {
        return rt_fail(errors, RTK_MISUSE, "%s",
                       client->desc.spectator ? "a spectator can't send commands"
                                              : "commands have to wait until the state is playing");
    }
    // A pause leaves room for the commands that are sent while its own are worked off.
    uint32_t most = rt_is_paused(&client->pacing.pause) ? RTK_MAX_PENDING_COMMANDS / 2
                                                        : RTK_MAX_PENDING_COMMANDS;
    if (pending_count(client) >= most) {
        return rt_fail(errors, RTK_LIMIT, "%u commands are waiting for the server already",
                       (unsigned)pending_count(client));
    }
    return rt_add_pending(&client->prediction, command, number)
               ? RTK_OK
               : rt_fail(errors, RTK_NO_MEMORY, "out of memory");
}

// False if the server claims more than it was sent.
static bool drop_taken_commands(rt_client *client, uint16_t last_taken) {
    uint16_t taken = (uint16_t)(last_taken - client->commands_taken);
    if (taken > client->commands_written) {
        return false;
    }
    rt_drop_pending(&client->prediction, taken);
    client->commands_written -= taken;
    client->commands_taken = last_taken;
    return true;
}

static void send_version(rt_client *client) {
    uint8_t storage[4];
    rt_buffer body = rt_fixed(storage, sizeof storage);
    rt_put_uint(&body, client->version, 4);
    rt_outbound_write(&client->link.out, RT_HAS_VERSION, rt_bytes_of(&body));
}

void rt_client_offer(rt_client *client, const rtk_game *game) {
    rtk_match_add_version(client->prediction.match, game);
    client->version = game->info.version;
    if (client->welcomed) {
        send_version(client);
    }
    // The new local code has to be given the events of the ticks that are still predicted.
    if (client->prediction.confirmed) {
        rt_mispredict(&client->prediction, 0, 0, NULL);
    }
}

static void end_for_options(rt_client *client) {
    rt_set_reason(client->reason, client->prediction.options.difference);
    rt_end_connection(client, RTK_ENDED_OTHER_OPTIONS);
}

static bool take_welcome(rt_client *client, rt_reader in) {
    uint64_t match = rt_get_uint(&in, 8);
    uint32_t tick = (uint32_t)rt_get_uint(&in, 4);
    uint32_t players = client->endpoint.game->info.max_players;
    uint32_t player_slot =
        rt_get_below(&in, players + (client->desc.spectator ? RTK_MAX_SPECTATORS : 0));
    bool resumed = rt_get_uint(&in, 1) != 0;
    uint16_t last_taken = (uint16_t)rt_get_uint(&in, 2);
    client->server_timeout_us = rt_get_varint(&in);
    client->epoch = rt_get_below(&in, UINT32_MAX);
    client->identity = rt_get_uint(&in, 8);
    uint64_t epoch_id = client->endpoint.game->info.host_migration ? rt_get_uint(&in, 8) : 0;
    if (in.failed ||
        !rt_keep_server_options(&client->prediction.options, (rtk_bytes){in.at, in.left}) ||
        client->welcomed || (client->desc.spectator && player_slot < players)) {
        return false;
    }
    if (client->prediction.confirmed && epoch_id != client->search.epoch_id) {
        rt_supersede(client, &client->desc.server); // its old host now hosts another fork
        return true;
    }
    // A server that kept this player slot says which commands it ran, and they are dropped when its
    // world comes. Otherwise that is unknown, and resending them could run them twice.
    if (!resumed || (uint16_t)(last_taken - client->commands_taken) > client->commands_written) {
        lose_commands(client, client->commands_written);
        client->commands_written = 0;
        client->commands_taken = last_taken;
    }
    client->search.epoch_id = epoch_id;
    client->search.rejoining = false;
    client->handshake.match = match;
    client->prediction.player_slot = player_slot;
    client->welcomed = client->awaiting_world = client->resuming = true;
    client->clock = rt_clock_at(client->endpoint.game->info.tick_rate);
    client->base_tick = tick;
    client->arrival = client->confirmed_position = 0;
    rt_restart_pacing(client);
    send_version(client);
    if (!rt_options_agree(&client->prediction.options, client->prediction.match)) {
        end_for_options(client);
    }
    return true;
}

// The roster that came with a record or a world says how many commands the server has taken.
static bool apply_verdict(rt_client *client, rt_verdict verdict) {
    const rt_prediction *prediction = &client->prediction;
    if (verdict == RT_UNKNOWN_VERSION) {
        rt_end_connection(client, RTK_ENDED_OTHER_VERSION);
    } else if (verdict == RT_OTHER_OPTIONS) {
        end_for_options(client);
    }
    return verdict <= RT_DESYNC &&
           (client->desc.spectator ||
            drop_taken_commands(client,
                                prediction->settled.commands_taken[prediction->player_slot]));
}

static bool take_world(rt_client *client, rt_reader in) {
    rt_prediction *prediction = &client->prediction;
    rt_verdict verdict =
        client->awaiting_world ? rt_adopt_world(prediction, in, client->epoch) : RT_MALFORMED;
    if (verdict != RT_VERIFIED) {
        return apply_verdict(client, verdict);
    }
    client->awaiting_world = false;
    rt_drop_outdated_pause(client);
    int64_t idle = (int64_t)client->pacing.pause.idle_ticks;
    int64_t near = client->confirmed_position / RT_TICK_PARTS - idle;
    client->confirmed_position =
        (rt_expand(prediction->confirmed->tick - client->base_tick, 32, near) + idle) *
        RT_TICK_PARTS;
    rt_outbound_write(&client->link.out, RT_READY, (rtk_bytes){0});
    bool is_valid = apply_verdict(client, verdict);
    client->commands_written = client->resuming ? 0 : client->commands_written;
    client->resuming = false;
    rt_search *search = &client->search;
    search->hold_us = search->world_epoch_id == search->epoch_id ? search->hold_us : 0;
    search->world_epoch_id = search->epoch_id;
    return is_valid;
}

void rt_client_ask_for_world(rt_client *client) {
    if (client->welcomed && !client->awaiting_world) {
        client->awaiting_world = true;
        rt_outbound_write(&client->link.out, RT_REPAIR, (rtk_bytes){0});
    }
}

static bool take_record(rt_client *client, rt_reader in) {
    if (client->awaiting_world) {
        return true;
    }
    rt_verdict verdict = rt_confirm_tick(&client->prediction, in);
    if (verdict == RT_VERIFIED) {
        client->confirmed_position += RT_TICK_PARTS;
    } else if (verdict == RT_DESYNC) {
        rt_client_ask_for_world(client);
    }
    return apply_verdict(client, verdict);
}

static bool take_message(rt_client *client, rt_message *message) {
    if (message->kind == RT_WELCOME || !client->welcomed) {
        return message->kind == RT_WELCOME && take_welcome(client, message->body);
    }
    if (message->kind == RT_MEMBERSHIP) {
        const rtk_game_info *game = &client->endpoint.game->info;
        return game->host_migration &&
               rt_read_membership(message->body, game->max_players, &client->membership);
    }
    if (message->kind == RT_PAUSE) {
        return rt_take_pause(client, message->body);
    }
    if (message->kind == RT_WORLD) {
        return take_world(client, message->body);
    }
    return message->kind == RT_RECORD && take_record(client, message->body);
}

// False while some are left for a later update.
static bool take_messages(rt_client *client) {
    rt_message message;
    for (uint32_t i = 0; i < MAX_MESSAGES_PER_UPDATE; i++) {
        if (client->connection != RT_OPEN || !rt_inbound_peek(&client->link.in, &message) ||
            (message.kind == RT_RECORD && rt_holds_next_record(client))) {
            return true;
        }
        rt_inbound_take(&client->link.in, &message);
        if (!take_message(client, &message) || rt_client_is_exhausted(client)) {
            rt_end_connection(client, rt_client_is_exhausted(client) ? RTK_ENDED_NO_MEMORY
                                                                     : RTK_ENDED_BAD_DATA);
        }
    }
    return false;
}

static void write_commands(rt_client *client) {
    const rt_pending *pending = RT_ITEMS(client->prediction.pending, rt_pending);
    for (; client->commands_written < pending_count(client); client->commands_written++) {
        rt_send_pending(&client->prediction, &pending[client->commands_written], &client->link.out);
    }
}

// Writes the inputs that the server may still lack, run-length encoded. The newest come first,
// since they matter most.
static void write_inputs(const rt_client *client, rt_buffer *out) {
    const rt_prediction *prediction = &client->prediction;
    size_t size = client->endpoint.game->info.input_size;
    uint32_t tick = prediction->sampled_tick;
    int32_t left = rtk_ticks_after(tick, prediction->confirmed->tick);
    int32_t unacknowledged = rtk_ticks_after(tick, client->acknowledged_input_tick);
    if (client->clock.sample_count && unacknowledged >= 0 && unacknowledged < left) {
        left = unacknowledged;
    }
    if (left > 0) {
        rt_put_uint(out, tick, 2);
    }
    while (left > 0 && out->size + 1 + size <= out->capacity) {
        const uint8_t *input = rt_own_input(prediction, tick);
        uint32_t length = 0;
        for (; left > 0 && memcmp(rt_own_input(prediction, tick), input, size) == 0;
             left--, tick--) {
            length++;
        }
        rt_put_uint(out, length, 1);
        rt_put_bytes(out, input, size);
    }
}

static void send(rt_client *client) {
    const rt_prediction *prediction = &client->prediction;
    bool in_step = client->welcomed && prediction->confirmed;
    // READY has to go first, or the server would hold it behind commands that wait for it.
    if (in_step && !client->awaiting_world) {
        write_commands(client);
    }
    bool has_new_data =
        !in_step || client->awaiting_world || prediction->sampled_tick != client->sent_input_tick;
    if (client->since_sent_us < (has_new_data ? 2000 : LONGEST_QUIET_US)) {
        return;
    }
    uint8_t storage[RT_MAX_EXTRA_BYTES];
    rt_buffer inputs = rt_fixed(storage, sizeof storage);
    if (in_step && !client->desc.spectator) {
        write_inputs(client, &inputs);
    }
    client->since_sent_us = 0;
    client->sent_input_tick = prediction->sampled_tick;
    rt_link_flush(&client->link, &client->endpoint.transport, client->endpoint.now_us,
                  (rtk_bytes){inputs.data, inputs.size}, prediction->sampled_tick);
}

rtk_status rt_client_update(rt_client *client, uint64_t now_us) {
    uint64_t passed_us = rt_time_since(&client->endpoint.now_us, now_us);
    passed_us = passed_us < LONGEST_STALL_US ? passed_us : LONGEST_STALL_US;
    bool caught_up = take_messages(client);
    rt_update_connection(client, rt_without_stall(passed_us));
    if (client->welcomed) {
        rt_advance_clock(client, passed_us);
        caught_up = caught_up && take_messages(client); // those that were held until now
    }
    const rt_prediction *prediction = &client->prediction;
    if (prediction->confirmed && caught_up && client->connection != RT_OVER) {
        rt_run_due_ticks(client);
        if (client->welcomed && !client->awaiting_world && client->clock.running &&
            (client->desc.spectator ||
             (rt_roster_has(&prediction->settled, prediction->player_slot) &&
              rtk_same_player(rt_client_shown_player(client), rt_client_player(client))))) {
            client->has_played = true;
            client->reconnecting = false;
        }
    }
    if (client->connection == RT_OPEN && !rt_client_is_exhausted(client)) {
        send(client);
    }
    return rt_client_is_exhausted(client) ? RTK_NO_MEMORY : RTK_OK;
}
