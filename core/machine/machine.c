// A machine's lifetime, how it enters and leaves matches, and the routing of its datagrams.
#include "machine/machine.h"

#include "net/merge.h"
#include "world/secrets.h"

static bool take_datagram(rtk_machine *machine, const rtk_address *from, rtk_bytes datagram) {
    if (datagram.size <= RT_CHECKSUM_BYTES || datagram.size > RTK_MAX_DATAGRAM_BYTES) {
        return false;
    }
    rt_datagram_kind kind = rt_kind_of(datagram);
    if (kind == RT_MIGRATION) {
        return machine->server
                   ? rt_host_take_probe(machine->server, machine->now_us, from, datagram)
                   : machine->client &&
                         rt_client_take_probe(machine->client, machine->now_us, from, datagram);
    }
    if (kind == RT_HELLO || kind == RT_JOIN || kind == RT_CLIENT_DATA || kind == RT_CLIENT_CLOSE) {
        return machine->server &&
               rt_server_receive(machine->server, machine->now_us, from, datagram);
    }
    return machine->client && rt_client_receive(machine->client, machine->now_us, from, datagram);
}

static void send_datagram(void *context, const rtk_address *to, rtk_bytes datagram) {
    rtk_machine *machine = context;
    rtk_address own = rt_own_address();
    if (rt_same_address(to, &own)) {
        take_datagram(machine, &own, datagram);
    } else if (machine->desc.send) {
        machine->info.datagrams_sent++;
        machine->info.bytes_sent += datagram.size;
        machine->desc.send(machine->desc.context, to, datagram);
        if (machine->leaving) {
            rt_close_resender_add(&machine->close_resender, machine->now_us, to, datagram);
        }
    }
}

void rtk_machine_receive(rtk_machine *machine, uint64_t now_us, const rtk_address *from,
                         rtk_bytes datagram) {
    rtk_address own = rt_own_address();
    machine->now_us = now_us;
    machine->info.datagrams_received++;
    if (machine->memory.exhausted || !from || !datagram.data || rt_same_address(from, &own) ||
        !take_datagram(machine, from, datagram)) {
        machine->info.datagrams_dropped++;
    }
}

// The local side follows the client by the same notes that the host's observer gets.
static void route_client_note(void *context, const rtk_note *note) {
    rtk_machine *machine = context;
    if (rt_local_note_kinds() & RTK_NOTE_BIT(note->kind)) {
        rt_local_note(machine->local, note);
    }
    if (rt_wants(&machine->notifier, note->kind)) {
        machine->notifier.observer.note(machine->notifier.observer.context, note);
    }
}

rt_endpoint rt_machine_endpoint(rtk_machine *machine) {
    return (rt_endpoint){.game = machine->desc.game,
                         .memory = &machine->memory,
                         .observer = machine->desc.observer,
                         .transport = {send_datagram, machine},
                         .info = &machine->info,
                         .approval = &machine->approval,
                         .earlier_games = &machine->earlier_games,
                         .entropy =
                             rt_derive(machine->desc.entropy, "endpoint", ++machine->matches),
                         .now_us = machine->now_us};
}

rt_client *rt_machine_make_client(rtk_machine *machine, const rtk_join_desc *join) {
    rt_endpoint endpoint = rt_machine_endpoint(machine);
    if (machine->local) {
        endpoint.observer = (rtk_observer){
            route_client_note, machine, machine->notifier.observer.kinds | rt_local_note_kinds()};
    }
    rt_client *client =
        rt_client_create(&endpoint, join, (rt_input_source){rt_machine_sample, machine});
    if (client) {
        client->pacing.delay.desc = machine->input_delay;
    }
    return client;
}

static void update_state(rtk_machine *machine) {
    rtk_state state = machine->client   ? rt_client_state(machine->client)
                      : machine->server ? RTK_PLAYING
                                        : RTK_IDLE;
    if (state != machine->info.state) {
        machine->info.state = state;
        machine->info.ending = state == RTK_PLAYING ? RTK_NOT_ENDED : machine->info.ending;
        RT_NOTE_AT(&machine->notifier, rtk_machine_get_info(machine)->confirmed_tick,
                   RTK_NOTE_STATE, .number = state);
    }
}

void rt_machine_end_match(rtk_machine *machine, rtk_ending ending) {
    rt_client *client = machine->client;
    rt_server *server = machine->server;
    if (!client && !server) {
        return;
    }
    rtk_machine_get_info(machine); // keeps the match's final figures
    rt_set_reason(machine->reason, client && client->ending == ending ? client->reason : "");
    machine->client = NULL;
    machine->server = NULL;
    machine->leaving = true;
    if (client) {
        rt_client_destroy(client);
    }
    if (server) {
        rt_server_destroy(server);
    }
    machine->leaving = false;
    if (machine->local) {
        rt_local_end_match(machine->local);
    }
    machine->info.ending = ending;
    update_state(machine);
}

rtk_status rt_machine_out_of_memory(rtk_machine *machine) {
    machine->memory.exhausted = true;
    rt_machine_end_match(machine, RTK_ENDED_NO_MEMORY);
    return rt_fail(&machine->errors, RTK_NO_MEMORY, "out of memory");
}

void rtk_machine_leave(rtk_machine *machine) {
    rt_machine_end_match(machine, RTK_ENDED_LEFT);
}

static rtk_status enter_match(rtk_machine *machine, const rtk_hosting_desc *host,
                              const rt_saved_match *saved, const rtk_join_desc *join) {
    rtk_machine_leave(machine);
    if (machine->local) {
        rt_local_tear_down(machine->local);
    }
    machine->info.ending = RTK_NOT_ENDED;
    machine->info.identity = 0;
    machine->reason[0] = '\0';
    if (host) {
        rt_endpoint endpoint = rt_machine_endpoint(machine);
        rtk_status status = saved ? rt_server_create_from_save(&endpoint, host, saved,
                                                               &machine->errors, &machine->server)
                                  : rt_server_create(&endpoint, host, NULL, &machine->server);
        if (status != RTK_OK) {
            return status == RTK_NO_MEMORY
                       ? rt_machine_out_of_memory(machine)
                       : rt_fail(&machine->errors, status, "the game can't start");
        }
    }
    machine->client = join ? rt_machine_make_client(machine, join) : NULL;
    if ((join && !machine->client) || machine->memory.exhausted) {
        return rt_machine_out_of_memory(machine);
    }
    machine->info.token = join ? machine->client->desc.token : 0;
    update_state(machine);
    return RTK_OK;
}

rtk_status rtk_machine_host(rtk_machine *machine, const rtk_hosting_desc *desc) {
    rt_errors *errors = rt_machine_errors(machine);
    rtk_hosting_desc host;
    if (!rt_copy_desc(&host, sizeof host, desc)) {
        return rt_fail(errors, RTK_MISUSE, "the rtk_hosting_desc has no struct_size");
    }
    if (machine->desc.game->info.adapter && !host.dedicated) {
        return rt_fail(errors, RTK_MISUSE,
                       "a machine can't both host and play an adapter game, as that takes two "
                       "instances of the game in one program. Host it as dedicated");
    }
    rtk_join_desc own_client = {.server = rt_own_address(),
                                .token = host.token,
                                .payload = host.payload,
                                .payload_size = host.payload_size};
    if (rt_measure_payload(own_client.payload, &own_client.payload_size, errors) != RTK_OK) {
        return errors->status;
    }
    if (!host.saved && host.saved_size) {
        return rt_fail(errors, RTK_MISUSE, "the rtk_hosting_desc has a saved_size, but no `saved`");
    }
    rt_saved_match saved = {0};
    if (host.saved &&
        rt_read_saved_match(machine->desc.game, machine->desc.allocator,
                            (rtk_bytes){host.saved, host.saved_size}, &saved, errors) != RTK_OK) {
        return errors->status == RTK_NO_MEMORY ? rt_machine_out_of_memory(machine) : errors->status;
    }
    machine->made_token = !host.token;
    own_client.token = host.token ? host.token : saved.session.host_token;
    return enter_match(machine, &host, host.saved ? &saved : NULL,
                       host.dedicated ? NULL : &own_client);
}

rtk_status rtk_machine_join(rtk_machine *machine, const rtk_join_desc *desc) {
    rt_errors *errors = rt_machine_errors(machine);
    rtk_join_desc join;
    if (!rt_copy_desc(&join, sizeof join, desc)) {
        return rt_fail(errors, RTK_MISUSE, "the rtk_join_desc has no struct_size");
    }
    if (join.window_ticks > RTK_MAX_WINDOW_TICKS) {
        return rt_fail(errors, RTK_LIMIT, "a window is at most %d ticks", RTK_MAX_WINDOW_TICKS);
    }
    if (rt_measure_payload(join.payload, &join.payload_size, errors) != RTK_OK) {
        return errors->status;
    }
    if (!machine->desc.send) {
        return rt_fail(errors, RTK_MISUSE, "to join a match, rtk_machine_desc needs `send`");
    }
    if (rt_same_address(&join.server, &(rtk_address){{0}})) {
        join.server = machine->desc.default_server;
    }
    if (join.rejoin && !join.token && machine->info.token) {
        join.token = machine->info.token;
    } else {
        machine->made_token = !join.token;
    }
    return enter_match(machine, NULL, NULL, &join);
}

// Hosting runs local code, which may ask again, so the saved match is taken from the local side.
static rtk_status host_for_local_code(rtk_machine *machine, rtk_hosting_desc desc) {
    rt_buffer saved = machine->local->requested_save;
    machine->local->requested_save = rt_growing(saved.memory);
    desc.saved = desc.saved_size ? saved.data : NULL;
    rtk_status status = rtk_machine_host(machine, &desc);
    rt_buffer_free(&saved);
    return status;
}

static rtk_status apply_request(rtk_machine *machine) {
    rt_machine_apply_pacing(machine);
    rt_request request = machine->local->request;
    machine->local->request.kind = RT_NO_REQUEST;
    if (request.host.payload_size || request.join.payload_size) {
        request.host.payload = request.join.payload = request.payload;
    }
    switch (request.kind) {
    case RT_START: return host_for_local_code(machine, request.host);
    case RT_JOIN_MATCH: return rtk_machine_join(machine, &request.join);
    case RT_LEAVE: rtk_machine_leave(machine); return RTK_OK;
    default: return RTK_OK;
    }
}

rtk_status rt_machine_after_local_code(rtk_machine *machine, rtk_status status) {
    if (status == RTK_NO_MEMORY) {
        return rt_fail(&machine->errors, status, "out of memory");
    }
    rtk_status applied = apply_request(machine);
    return status == RTK_OK ? applied
                            : rt_fail(rt_machine_errors(machine), status, "%s",
                                      rt_local_errors(machine->local)->message);
}

rtk_status rtk_machine_update(rtk_machine *machine, uint64_t now_us) {
    rt_machine_errors(machine);
    machine->now_us = now_us;
    rt_close_resender_update(&machine->close_resender, now_us,
                             &(rt_transport){send_datagram, machine});
    // If no frame has run since a merge, the old fork must go before the other's world can come.
    if (machine->local && machine->client && machine->client->search.rejoining &&
        machine->client->connection == RT_OPEN) {
        rt_local_tear_down(machine->local);
    }
    if (machine->memory.exhausted ||
        (machine->server && rt_server_update(machine->server, now_us) != RTK_OK) ||
        (machine->client && rt_client_update(machine->client, now_us) != RTK_OK) ||
        rt_machine_migrate(machine) != RTK_OK ||
        (machine->local && rt_local_memory(machine->local)->exhausted)) {
        return rt_machine_out_of_memory(machine);
    }
    if (machine->client && machine->client->connection == RT_OVER) {
        rt_machine_end_match(machine, machine->client->ending);
    }
    update_state(machine);
    return RTK_OK;
}

rtk_status rtk_machine_create(const rtk_machine_desc *desc, rtk_machine **out) {
    *out = NULL;
    rtk_machine_desc ours;
    if (!rt_copy_desc(&ours, sizeof ours, desc) || !rt_is_usable(ours.game)) {
        return RTK_MISUSE;
    }
    if (ours.send && !ours.entropy) {
        rt_notifier notifier = rt_notifier_for(ours.observer, RTK_SIDE_LOCAL);
        RT_NOTE(&notifier, RTK_NOTE_ERROR,
                .text = "rtk_machine_desc has `send`, but its `entropy` is 0, so anyone could work "
                        "out this machine's tokens and keys (rule entropy-required). Fill it with "
                        "random bits, such as those of getentropy");
        return RTK_MISUSE;
    }
    rt_memory memory = {.allocator = ours.allocator};
    rtk_machine *machine = rt_alloc(&memory, sizeof *machine);
    if (!machine) {
        return RTK_NO_MEMORY;
    }
    machine->desc = ours;
    machine->info.reason = machine->reason;
    machine->memory = memory;
    machine->notifier = rt_notifier_for(ours.observer, RTK_SIDE_LOCAL);
    machine->now_us = ours.now_us;
    machine->close_resender.datagrams = machine->earlier_games = rt_growing(&machine->memory);
    if (!ours.headless) {
        machine->local =
            rt_local_create(ours.game, ours.allocator, ours.observer,
                            (rt_command_sink){rt_machine_send_command, machine, rt_machine_save},
                            ours.now_us, rt_derive(ours.entropy, "local", 0));
        if (!machine->local || apply_request(machine) == RTK_NO_MEMORY) {
            rtk_machine_destroy(machine);
            return RTK_NO_MEMORY;
        }
    }
    *out = machine;
    return RTK_OK;
}

void rtk_machine_destroy(rtk_machine *machine) {
    if (!machine) {
        return;
    }
    rtk_machine_leave(machine);
    if (machine->local) {
        rt_local_destroy(machine->local);
    }
    rt_buffer_free(&machine->close_resender.datagrams);
    rt_buffer_free(&machine->earlier_games);
    rt_free(&machine->memory, machine, sizeof *machine);
}

const char *rtk_machine_error(const rtk_machine *machine) {
    return machine ? machine->errors.message
                   : "no machine was made: that takes memory, and an rtk_machine_desc with "
                     "struct_size, a game that was built and, if it has `send`, random `entropy`";
}

const rtk_machine_info *rtk_machine_get_info(rtk_machine *machine) {
    rtk_machine_info *info = &machine->info;
    const rt_client *client = machine->client;
    const rtk_world *confirmed = rtk_machine_world(machine, RTK_WORLD_CONFIRMED);
    info->hosting = machine->server != NULL;
    info->player = client ? rt_client_player(client) : (rtk_player){0};
    info->window_ticks = client ? client->desc.window_ticks : 0;
    info->pending_commands = client ? RT_COUNT(client->prediction.pending, rt_pending) : 0;
    info->round_trip_us =
        client && rt_link_is_timed(&client->link) ? client->link.round_trip_us : 0;
    if (client) {
        info->server = client->desc.server;
        info->identity = client->identity;
        info->epoch = client->epoch;
        info->version = client->prediction.settled.version;
    } else if (machine->server) {
        rt_server_describe(machine->server, info);
    }
    rt_machine_describe_pacing(machine);
    if (confirmed) {
        info->confirmed_tick = confirmed->tick;
        info->predicted_tick = client ? client->prediction.predicted_tick : confirmed->tick;
    }
    return info;
}
