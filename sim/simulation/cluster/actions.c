// Checks that an action makes sense, carries it out, and records it in the cluster's plan.
#include "base/suggest.h"
#include "cluster/internal.h"

#include <stdlib.h>
#include <string.h>

enum {
    PREDICTED_BYTES = 256 << 20,
    USUAL_WINDOW_TICKS = 64,
};

// Something that a machine's runtime is asked to do, inside its sandbox.
typedef struct request {
    member *machine;
    const action *step;
    const rtk_type *command;
    const rtk_game *rebuilt;
    rtk_address server;
    uint64_t seed;
    rtk_status status;
} request;

static rtk_status host(const request *asked) {
    const action *step = asked->step;
    rtk_hosting_desc desc = {.struct_size = sizeof desc,
                             .seed = asked->seed,
                             .dedicated = asked->machine->shown.headless,
                             .first_tick = step->host.first_tick,
                             .timeout_us = step->host.timeout_us,
                             .secret_seed = step->host.secret_seed,
                             .first_command = step->host.first_command};
    return rtk_machine_host(asked->machine->shown.runtime, &desc);
}

// A client keeps a save for each tick that it predicts, so large saves mean fewer ticks.
static uint32_t affordable_ticks(const member *machine, uint32_t ticks) {
    const member *first = machine->sim->members.items[0];
    return adapter_saves_in(first->copy->adapter, PREDICTED_BYTES, ticks);
}

static rtk_status join(const request *asked) {
    const action *step = asked->step;
    rtk_machine *runtime = asked->machine->shown.runtime;
    rtk_join_desc desc = {.struct_size = sizeof desc,
                          .server = asked->server,
                          .spectator = step->join.spectator,
                          .token = step->join.rejoin ? asked->machine->token : 0,
                          .window_ticks =
                              step->join.window_ticks
                                  ? step->join.window_ticks
                                  : affordable_ticks(asked->machine, USUAL_WINDOW_TICKS),
                          .timeout_us = step->join.timeout_us};
    rtk_status status = rtk_machine_join(runtime, &desc);
    return status == RTK_OK && step->join.sync_test_ticks
               ? rtk_machine_sync_test(runtime, step->join.sync_test_ticks)
               : status;
}

static rtk_status answer(const request *asked) {
    rtk_machine *runtime = asked->machine->shown.runtime;
    const action *step = asked->step;
    switch (step->kind) {
    case ACTION_HOST: return host(asked);
    case ACTION_JOIN: return join(asked);
    case ACTION_LEAVE: rtk_machine_leave(runtime); return RTK_OK;
    case ACTION_INPUT: return rtk_machine_set_input(runtime, step->data);
    case ACTION_COMMAND: return rtk_machine_send(runtime, (rtk_value){asked->command, step->data});
    case ACTION_ROLL_BACK:
        return rtk_machine_roll_back(runtime,
                                     affordable_ticks(asked->machine, step->roll_back.ticks),
                                     (rtk_player){step->roll_back.player}, step->data);
    case ACTION_FETCH_WORLD: return rtk_machine_fetch_world(runtime);
    case ACTION_SERVER_COMMAND:
        return rtk_machine_send_as_server(runtime, (rtk_value){asked->command, step->data});
    case ACTION_GIVE_CONTROL:
        return rtk_machine_give_control(runtime, step->seat.player, step->seat.entity);
    case ACTION_SET_ROLES:
        return rtk_machine_set_roles(runtime, step->seat.player, step->seat.roles);
    case ACTION_RUN_PIPELINE: return rtk_machine_run_pipeline(runtime, step->text);
    case ACTION_HOT_RELOAD: return rtk_machine_hot_reload(runtime, asked->rebuilt);
    case ACTION_KEY: return rtk_machine_set_key(runtime, step->key.code, step->key.down);
    case ACTION_AXIS: return rtk_machine_set_axis(runtime, step->axis.index, step->axis.value);
    case ACTION_POINTER: return rtk_machine_set_pointer(runtime, step->pointer);
    default: return rtk_machine_type_text(runtime, step->text);
    }
}

static void run_request(void *argument) {
    request *asked = argument;
    asked->status = answer(asked);
}

static char *ask(request *asked) {
    member *machine = asked->machine;
    // These run the game's code, whose errors are findings as ever.
    action_kind kind = asked->step->kind;
    machine->asking = kind != ACTION_HOST && kind != ACTION_JOIN && kind != ACTION_LEAVE &&
                      kind != ACTION_ROLL_BACK && kind != ACTION_HOT_RELOAD;
    bool survived = member_call(machine, run_request, asked);
    machine->asking = false;
    if (!survived || asked->status == RTK_OK || cluster_failed(machine->sim)) {
        return NULL;
    }
    return must_format("\"%s\": %s", machine->shown.name,
                       rtk_machine_error(machine->shown.runtime));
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
               ? must_format("a %s has %u bytes, not %zu", type->name, type->size, step->data_size)
               : NULL;
}

static char *send_command(member *machine, const action *step) {
    request asked = {.machine = machine, .step = step};
    char *problem = find_type(machine->shown.game, step->text ? step->text : "", "command",
                              RTK_ROLE_COMMAND, RTK_ROLE_COMMAND, &asked.command);
    problem = asked.command ? check_size(asked.command, step) : problem;
    problem = problem ? problem : ask(&asked);
    if (!problem && step->kind == ACTION_SERVER_COMMAND && machine->shown.runtime) {
        checks_server_sent(machine->checked, asked.command);
    }
    return problem;
}

static char *hot_reload(member *machine, const action *step) {
    game_copy *rebuilt;
    char *problem = build_open(machine->sim, step, &rebuilt);
    if (problem) {
        return problem;
    }
    checks_begin_reload(machine->checked, rebuilt);
    problem = ask(&(request){.machine = machine, .step = step, .rebuilt = rebuilt->game});
    checks_end_reload(machine->checked, !problem);
    if (problem) {
        build_close_latest(machine->sim);
    } else {
        machine->shown.game = rebuilt->game;
    }
    return problem;
}

static char *ask_with_input(member *machine, const action *step) {
    const rtk_type *type = rtk_game_get_info(machine->shown.game)->input;
    char *problem = type ? check_size(type, step) : must_copy("the game has no input");
    return problem ? problem : ask(&(request){.machine = machine, .step = step});
}

static char *start_hosting(member *machine, const action *step) {
    rtk_random before = machine->chance;
    uint64_t drawn = rtk_random_bits(&machine->chance);
    char *problem = ask(&(request){
        .machine = machine, .step = step, .seed = step->host.seed ? step->host.seed : drawn});
    machine->chance = problem ? before : machine->chance;
    if (!problem) {
        checks_number_commands(machine->checked, step->host.first_command);
    }
    return problem;
}

static char *start_joining(member *machine, const member *peer, const action *step) {
    if (step->join.rejoin && !machine->token) {
        return must_format("\"%s\" can't rejoin, as it never had a place", machine->shown.name);
    }
    if (peer == machine) {
        return must_format("\"%s\" can't join itself; a machine that hosts plays already",
                           machine->shown.name);
    }
    request asked = {.machine = machine, .step = step};
    asked.server = peer ? network_address(peer->shown.node) : asked.server;
    return ask(&asked);
}

static char *plant_desync(member *machine, const action *step) {
    const rtk_type *type = NULL;
    char *problem = step->text
                        ? find_type(machine->shown.game, step->text, "component or singleton",
                                    RTK_ROLE_COMPONENT, RTK_ROLE_SINGLETON, &type)
                        : NULL;
    if (!problem) {
        corruption_end(machine);
        machine->corrupt = (corruption){.armed = true, .type = type};
    }
    return problem;
}

static char *apply_to_program(member *machine, const member *peer, const action *step) {
    switch (step->kind) {
    case ACTION_HOST: return start_hosting(machine, step);
    case ACTION_JOIN: return start_joining(machine, peer, step);
    case ACTION_INPUT: return ask_with_input(machine, step);
    case ACTION_ROLL_BACK:
        return step->data ? ask_with_input(machine, step)
                          : ask(&(request){.machine = machine, .step = step});
    case ACTION_COMMAND:
    case ACTION_SERVER_COMMAND: return send_command(machine, step);
    case ACTION_HOT_RELOAD: return hot_reload(machine, step);
    case ACTION_CORRUPT: return plant_desync(machine, step);
    case ACTION_QUIT:
    case ACTION_CRASH: member_stop(machine, step->kind == ACTION_QUIT); return NULL;
    case ACTION_FRAME_RATE: member_set_pace(machine, step->pace); return NULL;
    case ACTION_DRIFT: member_set_drift(machine, step->drift_ppm); return NULL;
    case ACTION_STALL:
        member_stall(machine, step->stall.duration_us, step->stall.frames_only);
        return NULL;
    default: return ask(&(request){.machine = machine, .step = step});
    }
}

static char *check_ranges(const action *step) {
    bool starts = step->kind == ACTION_START;
    uint32_t frame_rate = starts                            ? step->start.pace.frame_rate
                          : step->kind == ACTION_FRAME_RATE ? step->pace.frame_rate
                                                            : 0;
    int32_t drift_ppm = starts && step->start.has_drift ? step->start.drift_ppm
                        : step->kind == ACTION_DRIFT    ? step->drift_ppm
                                                        : 0;
    if ((unsigned)step->kind >= ACTION_KIND_COUNT || (unsigned)step->ways > ACTION_INCOMING) {
        return must_copy("there is no such action");
    }
    if (!step->machine || !*step->machine || strlen(step->machine) > PLAN_MAX_NAME_BYTES) {
        return must_format("a machine's name takes 1 to %d bytes", PLAN_MAX_NAME_BYTES);
    }
    if (frame_rate > PLAN_MAX_FRAME_RATE) {
        return must_format("a frame rate is at most %d, not %u", PLAN_MAX_FRAME_RATE, frame_rate);
    }
    if (drift_ppm < -PLAN_MAX_DRIFT_PPM || drift_ppm > PLAN_MAX_DRIFT_PPM) {
        return must_format("a clock drifts by at most %d%%", PLAN_MAX_DRIFT_PPM / 10000);
    }
    if (step->kind == ACTION_JOIN && step->join.sync_test_ticks &&
        (!step->join.spectator || step->join.sync_test_ticks > PLAN_MAX_SYNC_TEST_TICKS)) {
        return must_format("a sync test is run by a spectator, and runs 1 to %d ticks ahead",
                           PLAN_MAX_SYNC_TEST_TICKS);
    }
    if (step->kind == ACTION_STALL && step->stall.duration_us > PLAN_MAX_TIME_US) {
        return must_copy("a stall lasts at most a year");
    }
    return step->kind == ACTION_TYPE && !step->text ? must_copy("there is no text to type") : NULL;
}

static char *carry_out(cluster *sim, const action *step) {
    char *problem = sim->finished ? must_copy("the run has finished") : check_ranges(step);
    const member *peer = !problem && step->peer ? cluster_member(sim, step->peer, &problem) : NULL;
    if (problem) {
        return problem;
    }
    bool starts = step->kind == ACTION_START;
    member *machine = cluster_member(sim, step->machine, starts ? NULL : &problem);
    if (starts) {
        return machine && machine->shown.runtime
                   ? must_format("\"%s\" is running already", step->machine)
                   : member_start(sim, step, peer ? peer->shown.node : 0);
    }
    if (!machine) {
        return problem;
    }
    if (step->kind >= ACTION_LINK && step->kind <= ACTION_DROP) {
        return network_apply(sim, machine, peer, step);
    }
    return machine->shown.runtime
               ? apply_to_program(machine, peer, step)
               : must_format("\"%s\" isn't running: it crashed or quit", step->machine);
}

bool cluster_apply(cluster *sim, const action *step, char **error) {
    if (cluster_failed(sim)) {
        return true;
    }
    char *problem = carry_out(sim, step);
    if (problem) {
        *error = problem;
        return false;
    }
    action timed = *step;
    timed.at_us = sim->now_us;
    plan_add(&sim->recorded, &timed);
    return true;
}
