// Follows a scenario's run for what no check can know: whether it tested what its script meant to.
#include "cluster/observer.h"
#include "script/values.h"

#include <ctype.h>
#include <string.h>

// ---- Entities that the script names by a literal id

void observer_find_literal_ids(script_host *host, const char *source) {
    for (const char *at = source; (at = strpbrk(at, "\"'["));) {
        char id[64];
        size_t size = strspn(++at, "0123456789abcdefABCDEF.@#");
        rtk_entity entity;
        if (isdigit((unsigned char)*at) && size < sizeof id) {
            memcpy(id, at, size);
            id[size] = '\0';
            if (parse_entity_id(id, &entity)) {
                ARRAY_PUSH(&host->literal_ids)->entity = entity;
            }
        }
    }
}

void observer_note_id_used(script_host *host, rtk_entity entity) {
    for (size_t i = 0; i < host->literal_ids.count; i++) {
        literal_id *id = &host->literal_ids.items[i];
        id->used |= rtk_same_entity(id->entity, entity);
    }
}

static void check_literal_ids(const script_host *host) {
    for (size_t i = 0; i < host->literal_ids.count && !cluster_failed(host->sim); i++) {
        const literal_id *id = &host->literal_ids.items[i];
        if (!id->used || id->existed) {
            continue;
        }
        char *text = must_format(ENTITY_ID_FORMAT, id->entity.slot, id->entity.generation,
                                 id->entity.born, id->entity.digest);
        char *message = must_format(
            "the scenario names the entity \"%s\", which never existed in this run", text);
        outcome_add_finding(
            host->result,
            &(finding){.kind = FINDING_EXPECTATION,
                       .check = "reach",
                       .code = "entity-never-existed",
                       .subject = text,
                       .message = message,
                       .detail = "An id changes with the tick and the values that its entity is "
                                 "spawned with.\nFind the entity with expect.entity, or use "
                                 "sim:unknown_entity() if none is meant."});
        free(message);
        free(text);
    }
}

// ---- What ran

static void add_name(name_list *names, const char *name) {
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0) {
            return;
        }
    }
    *ARRAY_PUSH(names) = must_copy(name);
}

static void note_activity(void *context, const cluster_machine *machine, const rtk_note *note) {
    script_activity *activity = context;
    if (note->kind == RTK_NOTE_CALL_BEGIN || note->kind == RTK_NOTE_VIEW_BEGIN) {
        add_name(&activity->systems, note->code->name);
    } else if (note->kind == RTK_NOTE_COMMAND_RUN) {
        add_name(&activity->commands, note->type->name);
    } else if (note->side == RTK_SIDE_CLIENT &&
               (note->kind == RTK_NOTE_RESTORING || note->kind == RTK_NOTE_WORLD)) {
        add_name(&activity->clients, machine->name);
    }
}

// ---- The run

void observer_update(void *context) {
    script_host *host = context;
    if (cluster_failed(host->sim)) {
        return;
    }
    attendance_update(&host->attending, host->sim);
    for (size_t i = 0; i < host->literal_ids.count; i++) {
        literal_id *id = &host->literal_ids.items[i];
        id->existed = id->existed || cluster_find_entity(host->sim, id->entity).world;
    }
}

void observer_begin(script_host *host, bool records_activity) {
    cluster_add_observer(host->sim,
                         (cluster_observer){.stepped = observer_update, .context = host});
    if (records_activity) {
        cluster_add_observer(host->sim,
                             (cluster_observer){.note = note_activity, .context = &host->activity});
    }
}

void observer_finish_run(script_host *host) {
    attendance_end_script(&host->attending, host->sim, host->result);
    if (cluster_finish(host->sim)) {
        attendance_end_run(&host->attending, host->sim, host->result);
        check_literal_ids(host);
    } else {
        attendance_explain(&host->attending, host->sim, host->result->findings.items);
    }
}

void observer_clear(script_host *host) {
    attendance_clear(&host->attending);
    script_activity_clear(&host->activity);
    free(host->literal_ids.items);
}

// ---- For Lua

// note_state_read(node)
static int native_note_state_read(lua_State *L) {
    attendance_note_state_read(&host_of(L)->attending, machine_at(L, 1)->node);
    return 0;
}

static int native_note_roster_read(lua_State *L) {
    attendance_note_roster_read(&host_of(L)->attending, host_of(L)->sim);
    return 0;
}

// note_output_read(node)
static int native_note_output_read(lua_State *L) {
    attendance_note_output_read(&host_of(L)->attending, machine_at(L, 1)->node);
    return 0;
}

// allow_disconnect(node)
static int native_allow_disconnect(lua_State *L) {
    attendance_allow(&host_of(L)->attending, machine_at(L, 1)->node);
    return 0;
}

static void set_names(lua_State *L, const char *key, const name_list *names) {
    lua_newtable(L);
    for (size_t i = 0; i < names->count; i++) {
        set_boolean(L, names->items[i], true);
    }
    lua_setfield(L, -2, key);
}

// activity() returns { systems, commands, clients }, each a set of names.
static int native_activity(lua_State *L) {
    const script_activity *activity = &host_of(L)->activity;
    lua_newtable(L);
    set_names(L, "systems", &activity->systems);
    set_names(L, "commands", &activity->commands);
    set_names(L, "clients", &activity->clients);
    return 1;
}

const luaL_Reg observer_functions[] = {
    {"note_state_read", native_note_state_read},
    {"note_roster_read", native_note_roster_read},
    {"note_output_read", native_note_output_read},
    {"allow_disconnect", native_allow_disconnect},
    {"activity", native_activity},
    {NULL, NULL},
};
