// Local entities and local events. They use the match's storage and queue, in a world of their own.
#include "local/call.h"

static rt_changes *changes_of(rtk_frame *frame) {
    return &rt_local_of(frame)->ecs->changes;
}

void rt_deliver_local_event(void *context, const rt_type *event, rtk_entity target,
                            const void *data) {
    rt_local *local = context;
    rtk_local_entity entity = {target.slot, target.generation};
    rt_code_list handlers = rt_code_for(local->game, RT_LOCAL, event);
    for (uint32_t i = 0; i < handlers.count; i++) {
        const rt_code *handler = handlers.items[i];
        bool handles_this_world = event->role == RTK_ROLE_LOCAL_EVENT || handler->marked_local;
        if (handles_this_world &&
            (!rt_selects_entities(&handler->access) ||
             rt_selects(&local->ecs->live.store, &handler->access.local, target))) {
            rt_local_call call = rt_local_call_of(local, handler, RT_NO_MATCH);
            call.frame.local_entity = entity;
            call.event = data;
            rt_run_local(&call);
        }
    }
    RT_NOTE(rt_local_notifier(local), RTK_NOTE_EVENT, .local = true, .type = event->info.type,
            .data = data, .local_entity = entity, .world = &local->ecs->live.world);
}

void rt_destroy_local_entities(rt_local *local) {
    rt_apply_changes(&local->ecs->changes);
    for (rtk_entity entity = {0}; rtk_world_next(&local->ecs->live.world, NULL, &entity);) {
        rt_defer_destroy(&local->ecs->changes, entity);
    }
    rt_apply_changes(&local->ecs->changes);
}

rtk_local_entity rtk_local_spawn_values(rtk_frame *frame, const rtk_local_entity *scene,
                                        const rtk_value *values) {
    rtk_entity within = scene ? rt_stored_as(*scene) : (rtk_entity){0};
    rtk_entity entity = rt_defer_spawn(changes_of(frame), &within, values);
    return (rtk_local_entity){entity.slot, entity.generation};
}

rtk_status rtk_local_destroy(rtk_frame *frame, rtk_local_entity entity) {
    return rt_defer_destroy(changes_of(frame), rt_stored_as(entity));
}

rtk_status rtk_local_add(rtk_frame *frame, rtk_local_entity entity, rtk_value component) {
    return rt_defer_add(changes_of(frame), rt_stored_as(entity), component);
}

rtk_status rtk_local_remove_type(rtk_frame *frame, rtk_local_entity entity, const rtk_type *type) {
    return rt_defer_remove(changes_of(frame), rt_stored_as(entity), type);
}

rtk_status rtk_local_emit(rtk_frame *frame, rtk_local_entity target, rtk_value event) {
    rtk_entity entity = rt_stored_as(target);
    return rt_defer_event(changes_of(frame), &entity, event);
}

rtk_status rtk_local_announce(rtk_frame *frame, rtk_value event) {
    return rt_defer_event(changes_of(frame), NULL, event);
}

bool rtk_local_alive(rtk_frame *frame, rtk_local_entity entity) {
    return rt_alive(changes_of(frame)->store, rt_stored_as(entity));
}

void *rtk_local_get_type(rtk_frame *frame, rtk_local_entity entity, const rtk_type *desc) {
    const rt_type *type = rt_usable_component(changes_of(frame), desc);
    return type && rtk_local_alive(frame, entity)
               ? rt_local_rows(rt_local_of(frame), type, entity.slot, 1)
               : NULL;
}
