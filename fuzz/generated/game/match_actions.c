// Spawns, destroys, adds, removes and emits at random, and moves control and roles.
#include "match_actions.h"

typedef enum match_action {
    SPAWN,
    SPAWN_AND_CHANGE, // the change names an entity whose spawn hasn't been applied yet
    DESTROY,
    ADD,
    REMOVE,
    CHANGE_OWNER,
    EMIT,
    ANNOUNCE,
    GIVE_CONTROL,
    SET_ROLES,
    MATCH_ACTIONS,
} match_action;

rtk_entity pick_entity(const match_call *call, rtk_entity own) {
    uint32_t index = rtk_random_below(call->values.random, call->values.entity_count + 1);
    return own.generation && !one_in(call->values.random, 3) ? own
           : index < call->values.entity_count               ? call->values.entities[index]
                                                             : (rtk_entity){0};
}

static rtk_player pick_player(const match_call *call) {
    return (rtk_player){1 + rtk_random_below(call->values.random, design.max_players)};
}

static bool may_attach(const match_call *call, const generated_type *type) {
    return type->type.role == RTK_ROLE_COMPONENT && (call->code->is_on_server || is_public(type));
}

rtk_entity spawn_thing(const match_call *call, rtk_entity own, rtk_player owner) {
    enum {
        MAX_COMPONENTS = 6
    };
    if (call->model->entities.count >= design.max_entities) {
        return (rtk_entity){0};
    }
    rtk_random *random = call->values.random;
    value_buffer buffers[MAX_COMPONENTS];
    rtk_owner owned = {owner};
    rtk_value with_task_state[MAX_COMPONENTS + 5] = {[1] = RTK_DEFAULT(Thing)};
    rtk_value *values = with_task_state + 1;
    uint32_t count = 1;
    Expected expected = {.owner = owner};
    for (uint32_t i = 0; i < design.type_count && count <= MAX_COMPONENTS; i++) {
        if (may_attach(call, &design.types[i]) && !one_in(random, 3)) {
            values[count] = value_sample(&design.types[i].type, &buffers[count - 1], &call->values);
            expected.components |= bit_of(&design.types[i]);
            count++;
        }
    }
    if (owner.number) {
        values[count++] = RTK_COPY(rtk_owner, &owned);
    }
    if (one_in(random, 2)) {
        values[count++] = motion_defaults();
    }
    expected.scene = one_in(random, 4) ? pick_entity(call, own) : (rtk_entity){0};
    const rtk_entity *scene = expected.scene.generation ? &expected.scene : NULL;
    rtk_entity entity = one_in(random, 4)
                            ? spawn_as_task(call->tick, random, scene, with_task_state)
                            : rtk_spawn_values(call->tick, scene, values);
    int32_t index = rtk_map_add(&call->model->entities, entity);
    call->model->entities.values[index] = expected;
    return entity;
}

// What the model expects of an entity. Changes to one that it doesn't list go to a spare.
static Expected *expected_of(const match_call *call, rtk_entity entity) {
    Expected *expected = find_expected(call->model, entity);
    return expected ? expected : call->spare;
}

static void change_component(const match_call *call, rtk_entity target, bool adds) {
    const generated_type *type = pick_type(call->values.random, RTK_ROLE_COMPONENT, NULL);
    value_buffer buffer;
    if (type->is_static || !may_attach(call, type)) {
        return;
    }
    if (adds) {
        rtk_add(call->tick, target, value_sample(&type->type, &buffer, &call->values));
        expected_of(call, target)->components |= bit_of(type);
    } else {
        rtk_remove_type(call->tick, target, &type->type);
        expected_of(call, target)->components &= ~bit_of(type);
    }
}

// A handler emits only later events than its own, so that every chain of them ends.
static void emit(const match_call *call, const rtk_entity *target) {
    const generated_type *event = pick_type(call->values.random, RTK_ROLE_EVENT, NULL);
    const generated_type *handled = generated_type_of(call->code->on);
    if (handled && handled->type.role == RTK_ROLE_EVENT && event <= handled) {
        return;
    }
    value_buffer buffer;
    rtk_value value = value_sample(&event->type, &buffer, &call->values);
    bool is_private = call->code->is_on_server && one_in(call->values.random, 3);
    rtk_recipients to =
        is_private ? sample_recipients(call->values.random, target != NULL) : rtk_to_roles(0);
    for (uint32_t left = one_in(call->values.random, 8) ? 2 : 1; left > 0; left--) {
        if (target) {
            is_private ? rtk_emit_to(call->tick, to, *target, value)
                       : rtk_emit(call->tick, *target, value);
            expected_of(call, *target)->events_due += !expected_of(call, *target)->is_doomed;
        } else {
            is_private ? rtk_announce_to(call->tick, to, value) : rtk_announce(call->tick, value);
            call->model->announcements_due++;
        }
    }
}

static void act(const match_call *call, match_action action, rtk_entity target) {
    rtk_random *random = call->values.random;
    rtk_player player = pick_player(call);
    switch (action) {
    case SPAWN: spawn_thing(call, target, one_in(random, 2) ? player : (rtk_player){0}); break;
    case SPAWN_AND_CHANGE:
        target = spawn_thing(call, target, player);
        act(call, (match_action)(DESTROY + rtk_random_below(random, MATCH_ACTIONS - DESTROY)),
            target);
        break;
    case DESTROY:
        rtk_destroy(call->tick, target);
        expected_of(call, target)->is_doomed = true;
        break;
    case ADD:
    case REMOVE: change_component(call, target, action == ADD); break;
    case CHANGE_OWNER:
        if (one_in(random, 4)) {
            rtk_remove(call->tick, target, rtk_owner);
            player = (rtk_player){0};
        } else {
            rtk_add(call->tick, target, RTK_VALUE(rtk_owner, player));
        }
        expected_of(call, target)->owner = player;
        break;
    case EMIT:
    case ANNOUNCE: emit(call, action == EMIT ? &target : NULL); break;
    case GIVE_CONTROL:
        if (call->code->is_on_server) {
            rtk_give_control(call->tick, player, target);
        }
        break;
    default:
        if (call->code->is_on_server) {
            rtk_set_roles(call->tick, player, rtk_random_below(random, 8));
        }
    }
}

void take_match_action(const match_call *call, rtk_entity own) {
    match_action action = (match_action)rtk_random_below(call->values.random, MATCH_ACTIONS);
    if (call->code->actions >> action & 1) {
        act(call, action, pick_entity(call, own));
    }
}
