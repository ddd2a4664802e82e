// The runtime's own commands. Owned writes come from players; control, roles and pipelines come
// from the host. As commands they are checked, recorded and replayed like any other.
#include "match/authority.h"
#include "match/ecs.h"

#include <retick/containers.h>

#include <stdio.h>
#include <string.h>

RTK_DEFINE_TYPE(rt_control_command, "rtk_give_control", RTK_ROLE_COMMAND, NULL, RTK_FIELD(player),
                RTK_FIELD(entity));
RTK_DEFINE_TYPE(rt_roles_command, "rtk_set_roles", RTK_ROLE_COMMAND, NULL, RTK_FIELD(player),
                RTK_FIELD(roles));
RTK_DEFINE_TYPE(rt_pipeline_command, "rtk_run_pipeline", RTK_ROLE_COMMAND, NULL, RTK_FIELD(name));

static void give_control(rtk_tick *tick) {
    const rt_control_command *command = rtk_read(tick, rt_control_command);
    rtk_give_control(tick, command->player, command->entity);
}

static void set_roles(rtk_tick *tick) {
    const rt_roles_command *command = rtk_read(tick, rt_roles_command);
    rtk_set_roles(tick, command->player, command->roles);
}

static void run_pipeline(rtk_tick *tick) {
    rt_ecs *ecs = ((rt_call *)tick)->ecs;
    uint32_t pipeline =
        rt_find_pipeline(ecs->match.game, rtk_read(tick, rt_pipeline_command)->name);
    ecs->pipelines |= pipeline ? UINT64_C(1) << (pipeline - 1) : 0;
}

static const rt_type *add_internal_command(rtk_game *game, const rtk_type *desc) {
    rt_type *type = rt_schema_add_to_match(&game->schema, desc);
    if (type) {
        type->info.internal = true;
    }
    return type;
}

void rt_declare_builtin_commands(rtk_game *game, bool has_pipelines) {
    if (game->info.has_server_phase) {
        game->builtins.control_command = add_internal_command(game, RTK_TYPE(rt_control_command));
        game->builtins.roles_command = add_internal_command(game, RTK_TYPE(rt_roles_command));
        RTK_ON(game, rt_control_command, give_control, RTK_ON_SERVER);
        RTK_ON(game, rt_roles_command, set_roles, RTK_ON_SERVER);
    }
    if (has_pipelines) {
        game->builtins.pipeline_command = add_internal_command(game, RTK_TYPE(rt_pipeline_command));
        RTK_ON(game, rt_pipeline_command, run_pipeline);
    }
}

// The command's struct is an entity and then the component, which an entity's size keeps aligned.
typedef struct owner_write {
    rtk_type command;
    rtk_field fields[3];
    rtk_term terms[4];
    const rt_type *component;
    char name[];
} owner_write;

static const rtk_field *fields_of_write(const rtk_type *self) {
    return ((const owner_write *)self)->fields;
}

static void warn_once(rt_ecs *ecs, rtk_player sender, const rt_type *component) {
    uint64_t bit = UINT64_C(1) << (sender.number - 1);
    if (!ecs->match.replica && !(ecs->warned_players & bit)) {
        ecs->warned_players |= bit;
        char text[200];
        rtk_text_set(text,
                     "player %u wrote the %s of an entity that it doesn't own, which is ignored",
                     (unsigned)sender.number, component->name);
        RT_NOTE(&ecs->match.notifier, RTK_NOTE_WARNING, .text = text, .player = sender,
                .type = component->info.type);
    }
}

static void write_owned(rtk_tick *tick) {
    const owner_write *write = tick->user;
    const rtk_entity *entity = rtk_tick_read(tick, &write->command);
    const rtk_owner *owner = rtk_get(tick, *entity, rtk_owner);
    if (tick->sender.number && !(owner && rtk_same_player(owner->player, tick->sender))) {
        // An entity can be destroyed while a legitimate write is in transit.
        if (rtk_alive(tick, *entity)) {
            warn_once(((rt_call *)tick)->ecs, tick->sender, write->component);
        }
        return;
    }
    void *row = rtk_tick_edit(tick, *entity, write->component->info.type);
    rt_ecs *ecs = ((rt_call *)tick)->ecs;
    // A hidden entity can't go into public state, and what a player wrote is no fault of the
    // game's.
    bool is_public =
        !rt_is_restricted(write->component) && !rt_is_hidden(ecs->storage.columns, *entity);
    if (row) {
        memcpy(row,
               is_public ? rt_translated(ecs, write->component, entity + 1, NULL, NULL)
                         : entity + 1,
               write->component->size);
    }
}

void rt_declare_owner_write(rtk_game *game, rt_type *component) {
    if (component->size == 0) {
        rt_fail(&game->errors, RTK_REFUSED,
                "%s is refused by rule owned-writes: a tag has nothing to write, and clients can't "
                "add or remove components. Use a component with a bool",
                component->name);
        return;
    }
    if (component->has_dynamic) {
        rt_fail(&game->errors, RTK_REFUSED,
                "%s is refused by rule dynamic-placement: an owner's write is a command of at most "
                "%d bytes, so it can't have dynamic containers or text. Use the fixed forms, or "
                "send the change as a command of its own",
                component->name, RTK_MAX_COMMAND_BYTES);
        return;
    }
    size_t name_size = sizeof "Write" + strlen(component->name);
    owner_write *write = rt_arena_alloc(&game->schema.arena, sizeof *write + name_size);
    if (!write) {
        return;
    }
    const rtk_type *desc = component->info.type;
    uint32_t size = component->size;
    uint32_t alignment = desc->alignment > 4 ? desc->alignment : 4;
    uint32_t whole = (uint32_t)(sizeof(rtk_entity) + size + alignment - 1) / alignment * alignment;
    *write = (owner_write){
        {sizeof(rtk_type), write->name, RTK_ROLE_COMMAND, whole, alignment, fields_of_write, NULL,
         NULL},
        {{sizeof(rtk_field), "entity", 0, sizeof(rtk_entity), RTK_FORM_SINGLE, 1,
          .values = {RTK_KIND_ENTITY, 0, sizeof(rtk_entity)}},
         {sizeof(rtk_field), "value", sizeof(rtk_entity), size, RTK_FORM_SINGLE, 1,
          .values = {RTK_KIND_STRUCT, 0, size}, .type = desc}},
        {{RTK_OP_WRITE, RTK_BY_HANDLE, desc, NULL, NULL}, RTK_ON_SERVER, RTK_PREDICTED, RTK_END_},
        component};
    snprintf(write->name, name_size, "Write%s", component->name);
    rtk_system_desc handler = {sizeof handler,  write->name,  write_owned,
                               &write->command, write->terms, write};
    if (rtk_add_system(game, &handler) == RTK_OK) {
        component->owner_write = &write->command;
    }
}
