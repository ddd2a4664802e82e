// Gives the Lua API's C functions access to the cluster and its machines.
#include "script/context.h"

#include "script/watchdog.h"

// A script's limits are reset each time that this much virtual time has passed.
#define LIMITS_RESET_US UINT64_C(100000)

void context_destroy(script_context *context) {
    monitor_clear(&context->monitor);
    free(context->settings);
    free((void *)context->ignored);
    free(context->adapter_fields);
    free(context->failure.message);
    free(context->failure.detail);
    free(context->failure.subject);
    free(context);
}

const rtk_game *game_of(lua_State *L) {
    return cluster_game(context_of(L)->sim);
}

const cluster_machine *machine_at(lua_State *L, int index) {
    size_t node = (size_t)luaL_checkinteger(L, index);
    const cluster_machine *machine = cluster_machine_at(context_of(L)->sim, node);
    luaL_argcheck(L, machine, index, "no such machine");
    return machine;
}

rtk_machine *runtime_at(lua_State *L, int index) {
    const cluster_machine *machine = machine_at(L, index);
    if (!machine->runtime) {
        refuse(L, "\"%s\" isn't running, so there is nothing to read", machine->name);
    }
    return machine->runtime;
}

cluster *enter_cluster(lua_State *L) {
    watchdog_pause();
    return context_of(L)->sim;
}

void leave_cluster(lua_State *L) {
    script_context *context = context_of(L);
    watchdog_resume();
    if (cluster_failed(context->sim)) {
        interpreter_stop(L);
    }
    if (cluster_now_us(context->sim) - context->limits_reset_us >= LIMITS_RESET_US) {
        context->limits_reset_us = cluster_now_us(context->sim);
        interpreter_reset_limits(L);
    }
}
