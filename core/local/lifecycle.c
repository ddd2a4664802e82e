// Runs Shown and Hidden handlers on the difference between what they select in two frames.
#include "local/call.h"

static void call_for(void *context, rtk_entity entity) {
    rt_local_call call = *(rt_local_call *)context;
    call.frame.entity = entity;
    rt_run_local(&call);
}

static const rt_store *world_for(const rt_code *handler, const rt_presentation *presentation) {
    const rt_store *world =
        rt_store_of(handler->once_verified ? presentation->confirmed : presentation->presented);
    return rt_has_singletons_for(handler, world) ? world : rt_store_of(NULL);
}

// Calls the event's handlers for what they select in `has`, and not in `lacks`.
static void run_for_difference(rt_local *local, const rt_type *event, const rt_presentation *has,
                               const rt_presentation *lacks) {
    rt_code_list handlers = rt_code_for(local->game, RT_LOCAL, event);
    for (uint32_t i = 0; i < handlers.count; i++) {
        const rt_code *handler = handlers.items[i];
        rt_local_call call = rt_local_call_of(local, handler, RT_ONE_WORLD);
        call.world = world_for(handler, has);
        const rt_store *other = world_for(handler, lacks);
        if (rt_selects_entities(&handler->access)) {
            rt_each_only_in(call.world, other, &handler->access.match, call_for, &call);
        } else if (call.world->root && !other->root) {
            rt_run_local(&call);
        }
    }
}

void rt_run_lifecycle(rt_local *local, const rt_presentation *before) {
    run_for_difference(local, local->game->builtins.hidden, before, &local->shown);
    run_for_difference(local, local->game->builtins.shown, &local->shown, before);
}

void rt_emit_control_change(rt_local *local) {
    const rt_builtins *builtins = &local->game->builtins;
    const rtk_self *self =
        rt_row(rt_store_of(local->shown.confirmed), builtins->self->column[RT_MATCH], 0);
    bool has_changed =
        self && (!local->knows_control || !rtk_same_entity(local->controls, self->entity));
    local->knows_control = self != NULL;
    if (has_changed) {
        local->controls = self->entity;
        rt_deliver_local_event(local, builtins->control, (rtk_entity){0},
                               &(rtk_control){self->entity});
    }
}
