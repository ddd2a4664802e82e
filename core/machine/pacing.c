// Setting a machine's input delay, and pausing its match, for the host program and for local code.
#include "machine/machine.h"

static void set_delay(rtk_machine *machine, rtk_input_delay_desc desc) {
    machine->input_delay = desc;
    if (machine->client) {
        machine->client->pacing.delay.desc = desc;
    }
}

rtk_status rtk_machine_set_input_delay(rtk_machine *machine, const rtk_input_delay_desc *desc) {
    rtk_input_delay_desc ours;
    rtk_status status = rt_read_input_delay(&ours, desc, rt_machine_errors(machine));
    if (status == RTK_OK) {
        set_delay(machine, ours);
    }
    return status;
}

static bool can_ask(const rt_client *client) {
    return client && client->connection == RT_OPEN && client->welcomed && !client->desc.spectator;
}

rtk_pause_state rt_machine_pause_state(const rtk_machine *machine, const rt_pause *pause) {
    const rt_client *client = machine->client;
    rtk_pause_state state = pause ? pause->state : (rtk_pause_state){0};
    if (state.cause) {
        state.may_resume =
            machine->server ||
            (can_ask(client) && rt_player_may_resume(&state, rt_client_player(client)));
        state.delays_join = client && rt_joins_after_pause(client);
    } else {
        state.may_pause = machine->server || (can_ask(client) && machine->desc.game->info.pausing &&
                                              machine->info.state == RTK_PLAYING);
    }
    state.is_requested =
        can_ask(client) && client->link.out.acknowledged < client->pacing.request_ends_at;
    return state;
}

static rtk_status ask_server(rtk_machine *machine, bool resumes) {
    rt_client *client = machine->client;
    const char *verb = resumes ? "resume" : "pause";
    if (!client) {
        return rt_fail(&machine->errors, RTK_MISUSE, "there is no match to %s", verb);
    }
    rtk_pause_state state = rt_machine_pause_state(machine, &client->pacing.pause);
    // This lets a player take back a pause that the server has yet to announce.
    bool follows_request = resumes && !state.cause && state.is_requested;
    if (resumes ? !state.may_resume && !follows_request : !state.may_pause) {
        return rt_fail(&machine->errors, RTK_REFUSED, "this machine can't %s the match: %s", verb,
                       !can_ask(client)         ? "it isn't connected as a player"
                       : resumes && state.cause ? "the pause isn't this player's to end"
                       : resumes                ? "it isn't paused"
                       : state.cause            ? "it is paused already"
                       : machine->desc.game->info.pausing
                           ? "its player hasn't joined yet"
                           : "the game doesn't let players pause (rule pause-permission)");
    }
    rt_client_request_pause(client, resumes);
    return machine->memory.exhausted ? rt_machine_out_of_memory(machine) : RTK_OK;
}

rtk_status rtk_machine_pause(rtk_machine *machine, const rtk_pause_desc *desc) {
    rt_errors *errors = rt_machine_errors(machine);
    rtk_pause_desc ours;
    if (!rt_copy_desc(&ours, sizeof ours, desc)) {
        return rt_fail(errors, RTK_MISUSE, "the rtk_pause_desc has no struct_size");
    }
    if (!machine->server) {
        return ask_server(machine, false);
    }
    rt_server_pause(machine->server, (rtk_player){0}, &ours);
    return machine->memory.exhausted ? rt_machine_out_of_memory(machine) : RTK_OK;
}

rtk_status rtk_machine_resume(rtk_machine *machine) {
    rt_machine_errors(machine);
    if (!machine->server) {
        return ask_server(machine, true);
    }
    rt_server_resume(machine->server);
    return machine->memory.exhausted ? rt_machine_out_of_memory(machine) : RTK_OK;
}

// Where all players may pause, the host's player follows the same rules as the others.
static void pause_for_player(rtk_machine *machine) {
    rt_client *client = machine->client;
    if (can_ask(client) && machine->desc.game->info.pausing) {
        rt_client_request_pause(client, false);
    } else if (machine->server && !rt_is_paused(rt_server_get_pause(machine->server))) {
        rt_server_pause(machine->server, client ? rt_client_player(client) : (rtk_player){0},
                        &(rtk_pause_desc){0});
    }
}

void rt_machine_apply_pacing(rtk_machine *machine) {
    rt_pacing_request request = machine->local->pacing_request;
    machine->local->pacing_request = (rt_pacing_request){0};
    if (request.sets_delay) {
        set_delay(machine, request.delay);
    }
    if (request.pauses) {
        pause_for_player(machine);
    } else if (request.resumes && machine->server) {
        rt_server_resume(machine->server);
    } else if (request.resumes && can_ask(machine->client)) {
        rt_client_request_pause(machine->client, true);
    }
}

void rt_machine_describe_pacing(rtk_machine *machine) {
    const rt_client *client = machine->client;
    const rt_prediction *prediction = client ? &client->prediction : NULL;
    rtk_machine_info *info = &machine->info;
    info->pause =
        rt_machine_pause_state(machine, machine->server ? rt_server_get_pause(machine->server)
                                        : client        ? &client->pacing.pause
                                                        : NULL);
    info->input_delay_ticks = client ? rt_delay_ticks(&client->pacing.delay) : 0;
    info->prediction_limit_ticks = client ? rt_prediction_limit(client) : 0;
    int32_t queued =
        client ? rtk_ticks_after(prediction->sampled_tick, prediction->predicted_tick) : 0;
    info->queued_inputs = queued > 0 ? (uint32_t)queued : 0;
}
