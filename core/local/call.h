// One call of local code, and the steps of a frame that make such calls.
#ifndef RETICK_LOCAL_CALL_H
#define RETICK_LOCAL_CALL_H

#include "local/local.h"

// Where a call's components and singletons of the match come from.
typedef enum rt_match_source {
    RT_NO_MATCH,  // Forgotten, local events and tasks
    RT_BLENDED,   // views
    RT_ONE_WORLD, // Shown and Hidden
    RT_COPIES,    // match events: one for each binding that rt_is_copied, each aligned
} rt_match_source;

// Games get the first member.
typedef struct rt_local_call {
    rtk_frame frame;
    rt_local *local;
    const rt_code *code; // NULL for a task
    rt_match_source source;
    const rt_store *world;
    const uint8_t *copies;
    const void *event;
    bool on_screen;
    bool is_task;
    rtk_resume_ resume;
} rt_local_call;

static inline rt_local_call rt_local_call_of(rt_local *local, const rt_code *code,
                                             rt_match_source source) {
    rt_local_call call = {.frame = local->frame, .local = local, .code = code, .source = source};
    call.frame.user = code ? code->declaration.user : NULL;
    call.event = code && code->on ? code->on->info.defaults : NULL;
    return call;
}

static inline rt_local *rt_local_of(rtk_frame *frame) {
    return ((rt_local_call *)frame)->local;
}

static inline const char *rt_name_of_code(rtk_frame *frame) {
    const rt_code *code = ((rt_local_call *)frame)->code;
    return code ? code->declaration.name : "task";
}

static inline bool rt_is_copied(const rt_binding *binding) {
    return !binding->local && !binding->type->host &&
           (!binding->by_handle || binding->type->role == RTK_ROLE_SINGLETON);
}

// Returns `values`, which are of the match, after registering them with the write check. `world`
// has them from `slot` on, or is NULL if they are copies.
static inline const void *rt_read_only(rt_local *local, const rt_type *type, const void *values,
                                       uint32_t count, const rt_store *world, uint32_t slot) {
    if (rt_checks_writes(&local->ecs->writes) && values) {
        rt_check_read_only(&local->ecs->writes, type, values, count);
        if (world) {
            rt_watch_row(world, type->column[RT_MATCH], slot);
        }
    }
    return values;
}

// A local entity as its world stores it, with no origin.
static inline rtk_entity rt_stored_as(rtk_local_entity entity) {
    return (rtk_entity){entity.slot, entity.generation, 0, 0};
}

// frame.c: rt_local_create and rt_local_destroy, without running any of the game's code.
rt_local *rt_local_make(const rtk_game *game, rtk_allocator allocator, rtk_observer observer,
                        rt_command_sink commands, uint64_t now_us, uint64_t seed);
void rt_local_free(rt_local *local);

// access.c
void rt_run_local(rt_local_call *call);
// Rows of the local world, for the running call to read or write.
void *rt_local_rows(rt_local *local, const rt_type *type, uint32_t slot, uint32_t count);

// events.c
void rt_event_queue_init(rt_local *local);
void rt_event_queue_free(rt_local *local);
void rt_event_queue_note(rt_local *local, const rtk_note *note);
void rt_event_queue_end_match(rt_local *local);
void rt_run_event_handlers(rt_local *local);

// lifecycle.c: Hidden and then Shown, from what was shown before to local->shown.
void rt_run_lifecycle(rt_local *local, const rt_presentation *before);

// Emits Control if the controlled entity in the confirmed world has changed.
void rt_emit_control_change(rt_local *local);

// fields.c
void rt_fields_init(rt_local *local);
void *rt_local_fields(rt_local *local, const rt_type *type, rtk_entity entity, bool write);
void rt_release_stale_fields(rt_local *local, const rt_presentation *before);
void rt_fields_free(rt_local *local);

// refs.c
void rt_refs_init(rt_local *local);
// Moves those whose spawn was corrected, and ends those whose entity is gone.
void rt_update_refs(rt_local *local);
void rt_refs_free(rt_local *local);

// tasks.c
void rt_run_tasks(rt_local *local);
void rt_tasks_free(rt_local *local);

// interpolation.c
void rt_interpolation_init(rt_local *local);
void rt_interpolation_free(rt_local *local);
void rt_interpolation_note(rt_local *local, const rtk_note *note);
void rt_interpolation_begin_frame(rt_local *local, const rt_presentation *before);
void rt_interpolation_forget_match(rt_local *local);

// update_blend.c. The last takes the confirmed world of the previous frame.
void rt_update_blends_init(rt_local *local);
void rt_update_blends_clear(rt_local *local);
void rt_update_blends_free(rt_local *local);
void rt_advance_update_blends(rt_local *local, const rtk_world *earlier);

// views.c
void rt_run_views(rt_local *local, uint32_t pipeline);

// entities.c
void rt_deliver_local_event(void *context, const rt_type *event, rtk_entity target,
                            const void *data);
void rt_destroy_local_entities(rt_local *local);

#endif
