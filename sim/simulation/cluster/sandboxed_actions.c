// Applies the actions that are specific to a sandboxed machine, mostly by calling its runtime.
#include "base/suggest.h"
#include "cluster/sandboxed_machine.h"
#include "cluster/widget_actions.h"

#include <retick/saved_match.h>
#include <stdlib.h>
#include <string.h>

enum {
    PREDICTED_BYTES = 256 << 20,
    DEFAULT_WINDOW_TICKS = 64,
};

// The arguments and the result of a call into the runtime, which is made inside the sandbox.
typedef struct runtime_call {
    sandboxed_machine *machine;
    const action *step;
    const rtk_type *command;
    const rtk_game *rebuilt;
    rtk_address server;
    uint32_t peer;
    uint64_t seed;
    rtk_bytes saved;
    byte_buffer *saving;
    rtk_status status;
} runtime_call;

static rtk_status host(const runtime_call *call) {
    const action *step = call->step;
    rtk_hosting_desc desc = {.struct_size = sizeof desc,
                             .seed = call->seed,
                             .dedicated = call->machine->node->view.headless,
                             .first_tick = step->host.first_tick,
                             .timeout_us = step->host.timeout_us,
                             .secret_seed = step->host.secret_seed,
                             .first_command = step->host.first_command,
                             .saved = call->saved.data,
                             .saved_size = call->saved.size,
                             .return_timeout_us = step->host.return_timeout_us,
                             .payload = sandboxed_payload(call->machine, NULL).data};
    return rtk_machine_host(call->machine->node->view.runtime, &desc);
}

// A client keeps a save for each tick that it predicts, so large saves allow fewer ticks.
static uint32_t affordable_ticks(const sandboxed_machine *machine, uint32_t ticks) {
    const cluster *sim = machine->node->sim;
    const simulated_machine *first = sim->nodes.items[0]->machine;
    // The first machine is normally the server, which knows the size of a save before a client.
    machine = first->ops == machine->base.ops ? (const sandboxed_machine *)first : machine;
    return adapter_saves_in(machine->copy->adapter, PREDICTED_BYTES, ticks);
}

static rtk_status join(const runtime_call *call) {
    const action *step = call->step;
    rtk_machine *runtime = call->machine->node->view.runtime;
    bool keeps_saves = !rtk_game_get_info(call->machine->node->view.game)->lockstep;
    rtk_join_desc desc = {.struct_size = sizeof desc,
                          .server = call->server,
                          .spectator = step->join.spectator,
                          .token = step->join.rejoin ? call->machine->token : 0,
                          .window_ticks =
                              step->join.window_ticks || !keeps_saves
                                  ? step->join.window_ticks
                                  : affordable_ticks(call->machine, DEFAULT_WINDOW_TICKS),
                          .timeout_us = step->join.timeout_us};
    rtk_bytes payload = sandboxed_payload(call->machine, step);
    desc.payload = payload.data;
    desc.payload_size = payload.size;
    rtk_status status = rtk_machine_join(runtime, &desc);
    return status == RTK_OK && step->join.sync_test_ticks
               ? rtk_machine_sync_test(runtime, step->join.sync_test_ticks)
               : status;
}

static rtk_status set_input_delay(rtk_machine *runtime, rtk_input_delay_desc desc) {
    desc.struct_size = sizeof desc;
    return rtk_machine_set_input_delay(runtime, &desc);
}

static rtk_status pause_match(const runtime_call *call, rtk_pause_desc desc) {
    desc.struct_size = sizeof desc;
    rtk_status status = rtk_machine_pause(call->machine->node->view.runtime, &desc);
    if (status == RTK_OK) {
        checks_plan_paused(call->machine->node->sim->checks);
    }
    return status;
}

static rtk_status dispatch(const runtime_call *call) {
    rtk_machine *runtime = call->machine->node->view.runtime;
    const action *step = call->step;
    switch (step->kind) {
    case ACTION_HOST: return host(call);
    case ACTION_JOIN: return join(call);
    case ACTION_LEAVE: rtk_machine_leave(runtime); return RTK_OK;
    case ACTION_INPUT: return rtk_machine_set_input(runtime, step->data);
    case ACTION_COMMAND: return rtk_machine_send(runtime, (rtk_value){call->command, step->data});
    case ACTION_ROLL_BACK:
        return rtk_machine_roll_back(runtime,
                                     affordable_ticks(call->machine, step->roll_back.ticks),
                                     (rtk_player){step->roll_back.player}, step->data);
    case ACTION_FETCH_WORLD: return rtk_machine_fetch_world(runtime);
    case ACTION_SERVER_COMMAND:
        return rtk_machine_send_as_server(runtime, (rtk_value){call->command, step->data});
    case ACTION_GIVE_CONTROL:
        return rtk_machine_give_control(runtime, step->seat.player, step->seat.entity);
    case ACTION_SET_ROLES:
        return rtk_machine_set_roles(runtime, step->seat.player, step->seat.roles);
    case ACTION_RUN_PIPELINE: return rtk_machine_run_pipeline(runtime, step->text);
    case ACTION_HOT_RELOAD: return rtk_machine_hot_reload(runtime, call->rebuilt);
    case ACTION_INPUT_DELAY: return set_input_delay(runtime, step->delay);
    case ACTION_PAUSE: return pause_match(call, step->pause);
    case ACTION_RESUME: return rtk_machine_resume(runtime);
    case ACTION_KICK:
    case ACTION_BAN:
    case ACTION_UNBAN:
    case ACTION_SET_SPECTATOR_ROLES:
    case ACTION_HOLD_JOINS:
    case ACTION_ANSWER_JOIN: return sandboxed_admit(call->machine, step, call->peer);
    case ACTION_SAVE: return rtk_machine_save_match(runtime, byte_buffer_keep, call->saving);
    case ACTION_KEY: return rtk_machine_set_key(runtime, step->key.code, step->key.down);
    case ACTION_AXIS: return rtk_machine_set_axis(runtime, step->axis.index, step->axis.value);
    case ACTION_POINTER: return rtk_machine_set_pointer(runtime, step->pointer);
    case ACTION_RESIZE: return rtk_machine_set_screen_size(runtime, step->screen_size);
    default: return rtk_machine_type_text(runtime, step->text);
    }
}

static void run_call(void *argument) {
    runtime_call *call = argument;
    call->status = dispatch(call);
}

static char *call_runtime(runtime_call *call) {
    sandboxed_machine *machine = call->machine;
    // These five actions run the game's code, so errors during them are still findings.
    action_kind kind = call->step->kind;
    machine->applying_action = kind != ACTION_HOST && kind != ACTION_JOIN && kind != ACTION_LEAVE &&
                               kind != ACTION_ROLL_BACK && kind != ACTION_HOT_RELOAD;
    bool survived = sandboxed_call(machine, run_call, call, false);
    machine->applying_action = false;
    if (!survived || call->status == RTK_OK || cluster_failed(machine->node->sim)) {
        return NULL;
    }
    return must_format("\"%s\": %s", machine->node->view.name,
                       rtk_machine_error(machine->node->view.runtime));
}

// Finds a match type that has one of two roles.
static char *find_type(const rtk_game *game, const char *name, const char *what, rtk_role role,
                       rtk_role other_role, const rtk_type **type) {
    ARRAY_OF(const char *) names = {0};
    const rtk_type_info *info;
    *type = NULL;
    for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
        if (info->in_match && !info->internal &&
            (info->type->role == role || info->type->role == other_role)) {
            *ARRAY_PUSH(&names) = info->type->name;
            *type = strcmp(info->type->name, name) == 0 ? info->type : *type;
        }
    }
    char *problem = *type ? NULL : suggest_name(what, name, names.items, names.count);
    free(names.items);
    return problem;
}

static char *check_size(const rtk_type *type, const action *step) {
    return step->data && step->data_size != type->size
               ? must_format("%s is %u bytes in size, but the action has %zu bytes of data",
                             type->name, type->size, step->data_size)
               : NULL;
}

static char *send_command(sandboxed_machine *machine, const action *step) {
    runtime_call call = {.machine = machine, .step = step};
    char *problem = find_type(machine->node->view.game, step->text ? step->text : "", "command",
                              RTK_ROLE_COMMAND, RTK_ROLE_COMMAND, &call.command);
    problem = call.command ? check_size(call.command, step) : problem;
    problem = problem ? problem : call_runtime(&call);
    if (!problem && step->kind == ACTION_SERVER_COMMAND && machine->node->view.runtime) {
        checks_server_sent_command(machine->checked, call.command);
    }
    return problem;
}

static char *hot_reload(sandboxed_machine *machine, const action *step) {
    game_copy *rebuilt;
    char *problem = reload_build_open(machine->node->sim, step, &rebuilt);
    if (problem) {
        return problem;
    }
    checks_begin_reload(machine->checked, rebuilt);
    problem =
        call_runtime(&(runtime_call){.machine = machine, .step = step, .rebuilt = rebuilt->game});
    checks_end_reload(machine->checked, !problem);
    if (problem) {
        reload_build_close_latest(machine->node->sim);
    } else {
        machine->node->view.game = rebuilt->game;
    }
    return problem;
}

static char *call_with_input(sandboxed_machine *machine, const action *step) {
    const rtk_type *type = rtk_game_get_info(machine->node->view.game)->input;
    char *problem = type ? check_size(type, step) : must_copy("the game declares no input");
    return problem ? problem : call_runtime(&(runtime_call){.machine = machine, .step = step});
}

static const rtk_world *hosted_world(const sandboxed_machine *machine) {
    const rtk_machine *runtime = machine->node->view.runtime;
    return runtime ? rtk_machine_world(runtime, RTK_WORLD_SERVER) : NULL;
}

static char *save_match(sandboxed_machine *machine, const action *step) {
    byte_buffer bytes = {0};
    char *problem =
        call_runtime(&(runtime_call){.machine = machine, .step = step, .saving = &bytes});
    if (bytes.size && hosted_world(machine)) {
        saves_add(machine->node->sim, step->text, bytes,
                  checks_digest_saved_world(hosted_world(machine)));
    } else {
        free(bytes.data);
    }
    return problem;
}

static char *start_hosting(sandboxed_machine *machine, const action *step) {
    char *problem = NULL;
    const saved_match *save =
        step->text && !step->data ? saves_find(machine->node->sim, step->text, &problem) : NULL;
    if (problem) {
        return problem;
    }
    rtk_random before = machine->random;
    uint64_t sampled = rtk_random_bits(&machine->random);
    problem = call_runtime(&(runtime_call){
        .machine = machine,
        .step = step,
        .seed = step->host.seed ? step->host.seed : sampled,
        .saved = save ? bytes_of(save->bytes) : (rtk_bytes){step->data, step->data_size}});
    machine->random = problem ? before : machine->random;
    if (!problem) {
        checks_set_first_command(machine->checked, step->host.first_command);
    }
    if (!problem && save && hosted_world(machine)) {
        checks_compare_with_save(machine->checked, hosted_world(machine), save->digest);
    }
    return problem;
}

static char *start_joining(sandboxed_machine *machine, uint32_t peer, const action *step) {
    if (step->join.rejoin && !machine->token) {
        return must_format("\"%s\" can't rejoin, because it never had a player slot",
                           machine->node->view.name);
    }
    if (peer == machine->node->view.node) {
        return must_format("\"%s\" can't join itself; a host is already in its own match",
                           machine->node->view.name);
    }
    runtime_call call = {.machine = machine, .step = step};
    if (peer != MACHINE_NO_NODE) {
        call.server = address_of_node(peer);
    }
    return call_runtime(&call);
}

static char *inject_desync(sandboxed_machine *machine, const action *step) {
    const rtk_type *type = NULL;
    char *problem = step->text
                        ? find_type(machine->node->view.game, step->text, "component or singleton",
                                    RTK_ROLE_COMPONENT, RTK_ROLE_SINGLETON, &type)
                        : NULL;
    if (!problem) {
        corruption_end(&machine->corrupt);
        machine->corrupt = (corruption){.armed = true, .type = type};
    }
    return problem;
}

static char *use_device(sandboxed_machine *machine, const action *step) {
    char *problem = call_runtime(&(runtime_call){.machine = machine, .step = step});
    if (!problem && machine->node->view.runtime) {
        checks_device_used(machine->checked, machine->node->view.runtime, step);
        machine->screen_size =
            step->kind == ACTION_RESIZE ? step->screen_size : machine->screen_size;
    }
    return problem;
}

static char *use_widget(sandboxed_machine *machine, const action *step) {
    pointer_actions steps = {.count = 0};
    char *problem = widget_action_expand(machine->node->view.runtime, step, &steps);
    for (size_t i = 0; !problem && i < steps.count && machine->node->view.runtime; i++) {
        problem = use_device(machine, &steps.items[i]);
    }
    return problem;
}

char *sandboxed_apply(simulated_machine *self, const action *step, uint32_t peer) {
    sandboxed_machine *machine = (sandboxed_machine *)self;
    bool is_sync_test = step->kind == ACTION_JOIN && step->join.sync_test_ticks;
    if ((is_sync_test || step->kind == ACTION_ROLL_BACK) &&
        rtk_game_get_info(machine->node->view.game)->lockstep) {
        return must_format(
            "\"%s\" can't %s, because a lockstep game has no `save` and `load` (rule "
            "lockstep-waits)",
            machine->node->view.name, is_sync_test ? "run a sync test" : "roll back");
    }
    switch (step->kind) {
    case ACTION_HOST: return start_hosting(machine, step);
    case ACTION_SAVE: return save_match(machine, step);
    case ACTION_JOIN: return start_joining(machine, peer, step);
    case ACTION_INPUT: return call_with_input(machine, step);
    case ACTION_ROLL_BACK:
        return step->data ? call_with_input(machine, step)
                          : call_runtime(&(runtime_call){.machine = machine, .step = step});
    case ACTION_COMMAND:
    case ACTION_SERVER_COMMAND: return send_command(machine, step);
    case ACTION_HOT_RELOAD: return hot_reload(machine, step);
    case ACTION_KEY:
    case ACTION_POINTER:
    case ACTION_RESIZE: return use_device(machine, step);
    case ACTION_HOVER:
    case ACTION_CLICK:
    case ACTION_DRAG: return use_widget(machine, step);
    case ACTION_CORRUPT: return inject_desync(machine, step);
    case ACTION_FRAME_RATE: sandboxed_set_pace(machine, step->pace); return NULL;
    case ACTION_DRIFT: sandboxed_set_drift(machine, step->drift_ppm); return NULL;
    case ACTION_STALL:
        sandboxed_stall(machine, step->stall.duration_us, step->stall.frames_only);
        return NULL;
    default: return call_runtime(&(runtime_call){.machine = machine, .step = step, .peer = peer});
    }
}
