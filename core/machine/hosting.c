// What a host can do to a running match: its own commands, pipelines, and a rebuilt game.
#include "machine/machine.h"
#include "match/authority.h"

#include <retick/containers.h>

rtk_status rtk_machine_send_as_server(rtk_machine *machine, rtk_value command) {
    rt_errors *errors = rt_machine_errors(machine);
    if (!machine->server) {
        return rt_fail(errors, RTK_MISUSE,
                       "only the machine that hosts a match can act as its server (rule "
                       "system-sides). A player sends commands with rtk_machine_send");
    }
    uint8_t encoded[RTK_MAX_COMMAND_BYTES];
    size_t size;
    char problem[RTK_PROBLEM_BYTES];
    rtk_status status = rtk_encode_command(machine->desc.game, command, encoded, &size, problem);
    return status == RTK_OK ? rt_server_send(machine->server, (rtk_bytes){encoded, size}, errors)
                            : rt_fail(errors, status, "%s", problem);
}

static rtk_status send_builtin(rtk_machine *machine, const rt_type *type, const void *value) {
    if (!type) {
        return rt_fail(
            rt_machine_errors(machine), RTK_MISUSE,
            "control and roles mean nothing in a game with no audiences and no server code");
    }
    return rtk_machine_send_as_server(machine, (rtk_value){type->info.type, value});
}

rtk_status rtk_machine_give_control(rtk_machine *machine, rtk_player player, rtk_entity entity) {
    return send_builtin(machine, machine->desc.game->builtins.control_command,
                        &(rt_control_command){player, entity});
}

rtk_status rtk_machine_set_roles(rtk_machine *machine, rtk_player player, uint32_t roles) {
    return send_builtin(machine, machine->desc.game->builtins.roles_command,
                        &(rt_roles_command){player, roles});
}

rtk_status rt_machine_save(void *context, void (*write)(void *context, rtk_bytes bytes),
                           void *write_context) {
    const rtk_machine *machine = context;
    if (!machine->server || !write) {
        return machine->server ? RTK_OK : RTK_REFUSED;
    }
    uint64_t token = machine->client && machine->made_token ? machine->client->desc.token : 0;
    return rt_server_save(machine->server, token, write, write_context);
}

rtk_status rtk_machine_save_match(rtk_machine *machine,
                                  void (*write)(void *context, rtk_bytes bytes), void *context) {
    rt_errors *errors = rt_machine_errors(machine);
    rtk_status status = rt_machine_save(machine, write, context);
    return status == RTK_NO_MEMORY ? rt_machine_out_of_memory(machine)
           : status == RTK_REFUSED
               ? rt_fail(errors, status, "only the machine that hosts a match can save it")
               : status;
}

rtk_status rtk_machine_set_spectator_roles(rtk_machine *machine, rtk_identity spectator,
                                           uint32_t roles) {
    rt_errors *errors = rt_machine_errors(machine);
    if (!machine->server || !machine->desc.game->info.has_server_phase) {
        return rt_fail(errors, RTK_MISUSE,
                       "only the machine that hosts a game with audiences or server code can give "
                       "roles (rule spectator-roles)");
    }
    if (!spectator) {
        return rt_fail(errors, RTK_NOT_FOUND, "the identity 0 is nobody's");
    }
    rtk_status status = rt_server_set_spectator_roles(machine->server, spectator, roles);
    return status == RTK_NO_MEMORY ? rt_machine_out_of_memory(machine)
           : status == RTK_LIMIT   ? rt_fail(errors, status, "up to %d spectators can have roles",
                                             RTK_MAX_SPECTATORS_WITH_ROLES)
                                   : RTK_OK;
}

static const char *member_of(const rtk_game *game, rt_space space, uint32_t pipeline) {
    rt_code_list list = rt_code_for(game, space, NULL);
    for (uint32_t i = 0; pipeline && i < list.count; i++) {
        if (list.items[i]->pipeline == pipeline) {
            return list.items[i]->declaration.name;
        }
    }
    return NULL;
}

rtk_status rtk_machine_run_pipeline(rtk_machine *machine, const char *name) {
    rt_errors *errors = rt_machine_errors(machine);
    const rtk_game *game = machine->desc.game;
    uint32_t pipeline = rt_find_pipeline(game, name);
    const char *system = member_of(game, RT_MATCH, pipeline);
    const char *view = member_of(game, RT_LOCAL, pipeline);
    if (!pipeline) {
        return rt_fail(errors, RTK_MISUSE, "no code is marked RTK_IN_PIPELINE(\"%s\")",
                       name ? name : "");
    }
    if ((system && !machine->server) || (view && !machine->local)) {
        bool lacks_server = system && !machine->server;
        return rt_fail(
            errors, RTK_MISUSE,
            "the pipeline %s has the %s %s, and this machine %s (rule system-sides). Put "
            "each side's code in a pipeline of its own",
            name, lacks_server ? "system" : "view", lacks_server ? system : view,
            lacks_server ? "doesn't host" : "is headless");
    }
    rt_pipeline_command call = {{0}};
    rtk_text_set(call.name, "%s", name);
    rtk_status status =
        system ? send_builtin(machine, game->builtins.pipeline_command, &call) : RTK_OK;
    if (status != RTK_OK || !view) {
        return status;
    }
    RT_NOTE(&machine->notifier, RTK_NOTE_PIPELINE, .text = name);
    return rt_machine_after_local_code(machine, rt_local_run_pipeline(machine->local, pipeline));
}

rtk_status rtk_machine_hot_reload(rtk_machine *machine, const rtk_game *game) {
    rt_errors *errors = rt_machine_errors(machine);
    if (!rt_is_rebuild_of(machine->desc.game, game)) {
        return rt_fail(errors, RTK_REFUSED,
                       "a rebuilt game must be on the ECS, with the same match schema and structs "
                       "(rule hot-reload). For any other change, start a new match");
    }
    RT_NOTE(&machine->notifier, RTK_NOTE_RELOADING, .number = game->info.version);
    rt_put_bytes(&machine->earlier_games, &machine->desc.game, sizeof machine->desc.game);
    rt_local *local = machine->local ? rt_local_reload(machine->local, game) : NULL;
    if (machine->local && !local) {
        return rt_machine_out_of_memory(machine);
    }
    machine->local = local;
    machine->desc.game = game;
    if (machine->server) {
        rt_server_offer(machine->server, game);
    }
    if (machine->client) {
        rt_client_offer(machine->client, game);
    }
    return machine->memory.exhausted ? rt_machine_out_of_memory(machine) : RTK_OK;
}
