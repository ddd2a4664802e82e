// Calling local code, and giving it what it declared.
#include "local/call.h"

static void note_call(const rt_local_call *call, rtk_note_kind kind) {
    const rtk_frame *frame = &call->frame;
    const rtk_declaration *code = &call->code->declaration;
    RT_NOTE_AT(rt_local_notifier(call->local), frame->tick, kind, .code = code, .type = code->on,
               .data = call->event, .entity = frame->entity, .local_entity = frame->local_entity,
               .number = frame->event_id, .fate = frame->fate,
               .local = frame->local_entity.generation != 0);
}

void rt_run_local(rt_local_call *call) {
    const rt_code *code = call->code;
    rtk_match *side = &call->local->ecs->match;
    if (side->memory.exhausted) {
        return;
    }
    side->running = &code->declaration;
    side->errors.subject = code->declaration.name;
    note_call(call, code->on ? RTK_NOTE_CALL_BEGIN : RTK_NOTE_VIEW_BEGIN);
    rtk_heap *heap = rt_local_heap(call->local);
    rt_heap_open(heap);
    code->run_frame(&call->frame);
    rt_settle_lent(heap);
    if (rt_checks_writes(&call->local->ecs->writes)) {
        rt_check_after_call(&call->local->ecs->writes, side->running);
    }
    rt_heap_close(heap);
    note_call(call, code->on ? RTK_NOTE_CALL_END : RTK_NOTE_VIEW_END);
    side->running = NULL;
    side->errors.subject = NULL;
}

static const void *copy_for(const rt_local_call *call, const rt_binding *wanted) {
    const uint8_t *copy = call->copies;
    for (const rt_binding *binding = call->code->access.bindings; binding < wanted; binding++) {
        copy += rt_is_copied(binding) ? rt_aligned(binding->type->size) : 0;
    }
    return copy;
}

static const void *from_match(rt_local_call *call, const rt_binding *binding) {
    uint16_t column = binding->type->column[RT_MATCH];
    uint32_t slot = binding->type->role == RTK_ROLE_SINGLETON ? 0 : call->frame.entity.slot;
    rt_local *local = call->local;
    const rt_type *type = binding->type;
    rt_blender *blender = binding->verified ? &local->verified : &local->predicted;
    switch (call->source) {
    case RT_BLENDED:
        return rt_read_only(local, type, rt_blended_row(blender, column, slot), 1, blender->to,
                            slot);
    case RT_ONE_WORLD:
        return rt_read_only(local, type, rt_row(call->world, column, slot), 1, call->world, slot);
    default: return rt_read_only(local, type, copy_for(call, binding), 1, NULL, 0);
    }
}

static void *refuse(rt_local_call *call, const rtk_type *desc, bool write, bool verified) {
    rt_errors *errors = rt_local_errors(call->local);
    const char *name = desc ? desc->name : "T";
    const rt_binding *declared =
        call->code ? rt_find_binding(call->local->game, &call->code->access, desc, false) : NULL;
    bool of_match = desc && desc->role < RTK_ROLE_LOCAL_FIELDS &&
                    (desc->role != RTK_ROLE_COMPONENT || (declared && !declared->local));
    if (write && of_match) {
        rt_fail(errors, RTK_MISUSE,
                "local code can't write %s (rule local-cannot-change-match). Write its "
                "RTK_LOCAL_FIELDS, or send a command",
                name);
    } else if (!call->code) {
        rt_fail(errors, RTK_MISUSE,
                "a task can't reach %s. It has local singletons, and local "
                "entities through rtk_local_get",
                name);
    } else {
        rt_fail(errors, RTK_MISUSE, "it didn't declare this access. Add RTK_%s(%s%s) to its terms",
                write ? "WRITE" : "READ", name, verified ? ", RTK_VERIFIED" : "");
    }
    return NULL;
}

// Even a read unshares the page, because an observer may share it and a later write in the same
// call must not move it.
void *rt_local_rows(rt_local *local, const rt_type *type, uint32_t slot, uint32_t count) {
    void *rows = rt_edit_row(&local->ecs->live.store, type->column[RT_LOCAL], slot);
    rt_lend_rows(&local->ecs->live.store, type, rows, slot, count);
    return rows;
}

static void *access_value(rtk_frame *frame, const rtk_type *desc, bool write, bool verified) {
    rt_local_call *call = (rt_local_call *)frame;
    rt_local *local = call->local;
    const rt_schema *schema = &local->game->schema;
    if (desc && desc->role == RTK_ROLE_LOCAL_SINGLETON && !verified) {
        const rt_type *type = rt_schema_expect(schema, desc, desc->role, rt_local_errors(local));
        return type ? rt_local_rows(local, type, 0, 1) : NULL;
    }
    if (!call->code || !desc) {
        return refuse(call, desc, write, verified);
    }
    const rt_type *event = call->code->on;
    if (event && desc->role == event->role && !write && rt_schema_find(schema, desc) == event) {
        return (void *)(event->role == RTK_ROLE_EVENT
                            ? rt_read_only(local, event, call->event, 1, NULL, 0)
                            : call->event);
    }
    const rt_binding *binding = rt_find_binding(local->game, &call->code->access, desc, verified);
    if (!binding || (write && !binding->writable_here) || (verified && !binding->verified) ||
        (binding->by_handle && binding->type->role == RTK_ROLE_COMPONENT)) {
        return refuse(call, desc, write, verified);
    }
    const rt_type *type = binding->type;
    if (type->host) {
        bool of_entity = type->host->role == RTK_ROLE_COMPONENT;
        return rt_local_fields(local, type, of_entity ? frame->entity : (rtk_entity){0}, write);
    }
    return binding->local ? rt_local_rows(local, type, frame->local_entity.slot, 1)
                          : (void *)from_match(call, binding);
}

const void *rtk_frame_read(rtk_frame *frame, const rtk_type *type) {
    return access_value(frame, type, false, false);
}

void *rtk_frame_write(rtk_frame *frame, const rtk_type *type) {
    return access_value(frame, type, true, false);
}

const void *rtk_frame_verified(rtk_frame *frame, const rtk_type *type) {
    return access_value(frame, type, false, true);
}

const void *rtk_frame_get(rtk_frame *frame, rtk_entity entity, const rtk_type *desc) {
    rt_local *local = rt_local_of(frame);
    if (((rt_local_call *)frame)->source == RT_NO_MATCH) {
        rt_fail(rt_local_errors(local), RTK_MISUSE,
                "Forgotten, handlers of local events and tasks have nothing of the match (rules "
                "forgotten-once and local-deferred). Read it in a view");
        return NULL;
    }
    const rt_type *type =
        rt_schema_expect(&local->game->schema, desc, RTK_ROLE_COMPONENT, rt_local_errors(local));
    if (!type || !type->info.in_match) {
        return NULL;
    }
    const rt_store *world = rt_store_of(local->shown.presented);
    return rt_read_only(local, type, rt_component(world, type->column[RT_MATCH], entity), 1, world,
                        entity.slot);
}

rtk_heap *rtk_frame_heap(rtk_frame *frame) {
    return rt_local_heap(rt_local_of(frame));
}

void rtk_acquired(rtk_frame *frame, const char *resource, uint64_t id) {
    RT_NOTE(rt_local_notifier(rt_local_of(frame)), RTK_NOTE_ACQUIRED, .text = resource,
            .number = id);
}

void rtk_released(rtk_frame *frame, const char *resource, uint64_t id) {
    RT_NOTE(rt_local_notifier(rt_local_of(frame)), RTK_NOTE_RELEASED, .text = resource,
            .number = id);
}

void rtk_local_reach(rtk_frame *frame, const char *state) {
    RT_NOTE(rt_local_notifier(rt_local_of(frame)), RTK_NOTE_REACHED, .text = state);
}
