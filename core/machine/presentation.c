// The player-facing half of a machine: frames, devices, input, commands and the presented worlds.
#include "machine/machine.h"
#include "world/quantize.h"

#include "world/utf8.h"

static rtk_status need_local(rtk_machine *machine) {
    rt_errors *errors = rt_machine_errors(machine);
    return machine->local ? RTK_OK
                          : rt_fail(errors, RTK_MISUSE,
                                    "a headless machine has no frames or devices (rule "
                                    "system-sides). Create it without `headless`");
}

const rtk_world *rtk_machine_world(const rtk_machine *machine, rtk_which_world which) {
    const rtk_world *server = machine->server ? rt_server_world(machine->server) : NULL;
    const rt_prediction *client = machine->client ? &machine->client->prediction : NULL;
    switch (which) {
    case RTK_WORLD_SERVER: return server;
    case RTK_WORLD_CONFIRMED: return client ? client->confirmed : server;
    case RTK_WORLD_PREDICTED:
        return client ? rt_world_at_tick(client, client->predicted_tick) : NULL;
    case RTK_WORLD_PRESENTED: return machine->local ? machine->local->shown.presented : NULL;
    case RTK_WORLD_LOCAL: return machine->local ? &machine->local->ecs->live.world : NULL;
    }
    return NULL;
}

rtk_status rtk_machine_frame(rtk_machine *machine, uint64_t now_us) {
    if (need_local(machine) != RTK_OK) {
        return RTK_MISUSE;
    }
    machine->now_us = now_us;
    rt_presentation presentation = {
        .state = machine->info.state, .ending = machine->info.ending, .reason = machine->reason};
    const rt_client *client = machine->client;
    presentation.pause =
        rt_machine_pause_state(machine, client            ? &client->pacing.pause
                                        : machine->server ? rt_server_get_pause(machine->server)
                                                          : NULL);
    presentation.input_delay_ticks = client ? rt_delay_ticks(&client->pacing.delay) : 0;
    if (client && client->prediction.confirmed) {
        const rt_prediction *prediction = &client->prediction;
        presentation.presented = rt_world_at_tick(prediction, prediction->predicted_tick);
        presentation.previous = rt_world_at_tick(prediction, prediction->predicted_tick - 1);
        presentation.confirmed = prediction->confirmed;
        presentation.blend = rt_client_blend(client);
        presentation.player = rt_client_shown_player(client);
    }
    return rt_machine_after_local_code(machine,
                                       rt_local_frame(machine->local, now_us, &presentation));
}

void rt_machine_sample(void *context, rtk_player player, uint8_t *encoded) {
    rtk_machine *machine = context;
    const rtk_game *game = machine->desc.game;
    if (machine->has_input) {
        memcpy(encoded, machine->input, game->info.input_size);
    } else if (!machine->local || !rt_local_sample(machine->local, player, encoded)) {
        memcpy(encoded, game->default_input, game->info.input_size);
    }
}

rtk_status rtk_machine_set_input(rtk_machine *machine, const void *input) {
    rt_errors *errors = rt_machine_errors(machine);
    char problem[RTK_PROBLEM_BYTES];
    rtk_status status =
        input ? rtk_encode_input(machine->desc.game, input, machine->input, problem) : RTK_OK;
    if (status != RTK_OK) {
        return rt_fail(errors, status, "%s", problem);
    }
    if (machine->has_input && !input && machine->local) {
        rt_clear_device_events(&machine->local->sample_devices);
    }
    machine->has_input = input != NULL;
    return RTK_OK;
}

// The note has the value that the command will run with, so its quantized fields are rounded.
static void note_command_sent(rtk_machine *machine, const rt_type *type, const void *value) {
    rt_notifier *notifier = &machine->client->prediction.notifier;
    const rt_buffer *pending = &machine->client->prediction.pending;
    rt_buffer rounded = rt_growing(&machine->memory);
    if (type->has_quantized && rt_wants(notifier, RTK_NOTE_COMMAND_SENT) &&
        rt_buffer_reach(&rounded, type->size)) {
        value = memcpy(rounded.data, value, type->size);
        rt_round_value(type, rounded.data);
    }
    RT_NOTE(notifier, RTK_NOTE_COMMAND_SENT, .type = type->info.type, .data = value,
            .player = rt_client_player(machine->client), .number = machine->commands_sent,
            .command_id = RT_ITEMS(*pending, rt_pending)[RT_COUNT(*pending, rt_pending) - 1].id);
    rt_buffer_free(&rounded);
}

rtk_status rt_machine_send_command(void *context, rtk_value command, rt_errors *errors) {
    rtk_machine *machine = context;
    const rtk_game *game = machine->desc.game;
    uint8_t encoded[RTK_MAX_COMMAND_BYTES];
    size_t size;
    char problem[RTK_PROBLEM_BYTES];
    rtk_status status = rtk_encode_command(game, command, encoded, &size, problem);
    if (status != RTK_OK) {
        return rt_fail(errors, status, "%s", problem);
    }
    const rt_type *type = rt_schema_find(&game->schema, command.type);
    if (type->info.internal) {
        return rt_fail(errors, RTK_MISUSE, "%s is for the server to send", type->name);
    }
    if (!machine->client) {
        return rt_fail(errors, RTK_MISUSE, "only a player in a match can send commands");
    }
    status = rt_client_send(machine->client, (rtk_bytes){encoded, size}, machine->commands_sent + 1,
                            errors);
    if (status == RTK_OK) {
        machine->commands_sent++;
        note_command_sent(machine, type, command.data ? command.data : type->info.defaults);
    }
    return status;
}

rtk_status rtk_machine_send(rtk_machine *machine, rtk_value command) {
    return rt_machine_send_command(machine, command, rt_machine_errors(machine));
}

rtk_status rtk_machine_set_key(rtk_machine *machine, uint32_t key, bool down) {
    if (need_local(machine) != RTK_OK || key >= RTK_KEY_COUNT) {
        return rt_fail(&machine->errors, RTK_MISUSE, "keys go up to %d", RTK_KEY_COUNT - 1);
    }
    rt_set_key(machine->local, key, down);
    return RTK_OK;
}

rtk_status rtk_machine_set_axis(rtk_machine *machine, uint32_t axis, float value) {
    if (need_local(machine) != RTK_OK || axis >= RTK_AXIS_COUNT) {
        return rt_fail(&machine->errors, RTK_MISUSE, "axes go up to %d", RTK_AXIS_COUNT - 1);
    }
    machine->local->frame_devices.axes[axis] = machine->local->sample_devices.axes[axis] = value;
    return RTK_OK;
}

rtk_status rtk_machine_set_pointer(rtk_machine *machine, rtk_vec2 position) {
    if (need_local(machine) != RTK_OK) {
        return RTK_MISUSE;
    }
    machine->local->frame_devices.pointer = machine->local->sample_devices.pointer = position;
    return RTK_OK;
}

rtk_status rtk_machine_type_text(rtk_machine *machine, const char *utf8) {
    if (need_local(machine) != RTK_OK) {
        return RTK_MISUSE;
    }
    if (!utf8 || !rt_valid_utf8(utf8, strlen(utf8))) {
        return rt_fail(&machine->errors, RTK_BAD_DATA, "the typed text is not valid UTF-8");
    }
    rt_type_text(machine->local, utf8);
    return RTK_OK;
}

rtk_status rtk_machine_set_screen_size(rtk_machine *machine, rtk_vec2 size) {
    if (need_local(machine) != RTK_OK) {
        return RTK_MISUSE;
    }
    if (!rt_is_screen_size(size)) {
        return rt_fail(&machine->errors, RTK_BAD_DATA,
                       "a screen's width and height must be from 1 to %d", RTK_MAX_SCREEN_SIDE);
    }
    machine->local->display.pending.screen_size = size;
    return RTK_OK;
}

const rtk_shape *rtk_machine_shape(const rtk_machine *machine, uint32_t index) {
    const rt_local *local = machine->local;
    return local && index < RT_COUNT(local->display.shapes, rtk_shape)
               ? &RT_ITEMS(local->display.shapes, rtk_shape)[index]
               : NULL;
}

const rtk_camera *rtk_machine_camera(const rtk_machine *machine) {
    return machine->local ? &machine->local->display.screen.camera : NULL;
}

const rtk_screen *rtk_machine_screen(const rtk_machine *machine) {
    return machine->local ? &machine->local->display.screen : NULL;
}

const rtk_widget *rtk_machine_widget(const rtk_machine *machine, uint32_t index) {
    const rt_local *local = machine->local;
    return local && index < RT_COUNT(local->display.widgets, rtk_widget)
               ? &RT_ITEMS(local->display.widgets, rtk_widget)[index]
               : NULL;
}

const void *rtk_machine_local_fields(const rtk_machine *machine, rtk_entity entity,
                                     const rtk_type *desc) {
    const rt_type *type = rt_schema_find(&machine->desc.game->schema, desc);
    return machine->local && type ? rt_written_fields(machine->local, type, entity) : NULL;
}

rtk_status rtk_machine_presented(rtk_machine *machine, rtk_entity entity, const rtk_type *desc,
                                 const void **value) {
    rt_errors *errors = rt_machine_errors(machine);
    *value = NULL;
    if (!machine->local || (machine->server && !machine->client)) {
        return rt_fail(errors, RTK_MISUSE,
                       "a dedicated server or a headless machine presents nothing (rule "
                       "system-sides). Read its rtk_machine_world");
    }
    rtk_role role =
        desc && desc->role == RTK_ROLE_SINGLETON ? RTK_ROLE_SINGLETON : RTK_ROLE_COMPONENT;
    const rt_type *type = rt_schema_expect(&machine->desc.game->schema, desc, role, errors);
    const rtk_world *presented = machine->local->shown.presented;
    if (type && presented && rtk_world_get(presented, entity, desc)) {
        *value = rt_blended_row(&machine->local->predicted, type->column[RT_MATCH], entity.slot);
    }
    return !type ? RTK_MISUSE : *value ? RTK_OK : RTK_NOT_FOUND;
}
