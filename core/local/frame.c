// The local side's lifetime, and the order of a frame.
#include "local/call.h"
#include "match/time.h"

void rt_local_free(rt_local *local) {
    rtk_match *side = &local->ecs->match;
    rt_interpolation_free(local);
    rt_event_queue_free(local);
    rt_fields_free(local);
    rt_tasks_free(local);
    rt_refs_free(local);
    rt_display_free(&local->display);
    rt_buffer_free(&local->requested_save);
    rt_buffer_free(&local->spare_value);
    rt_arena_free(&local->frame_arena);
    rt_free(&side->memory, local, sizeof *local);
    rtk_match_destroy(side);
}

static rt_local *unless_exhausted(rt_local *local) {
    if (rt_local_memory(local)->exhausted) {
        rt_local_free(local);
        return NULL;
    }
    return local;
}

static void make_spare_value(rt_local *local) {
    const rt_schema *schema = &local->game->schema;
    local->spare_value = rt_growing(rt_local_memory(local));
    rt_buffer_reach(&local->spare_value, 1);
    for (uint32_t i = 0; i < rt_schema_count(schema); i++) {
        const rt_type *type = rt_schema_at(schema, i);
        if (type->host || type == local->game->input || type->owner_write) {
            rt_buffer_reach(&local->spare_value,
                            type->owner_write ? type->owner_write->size : type->size);
        }
    }
}

rt_local *rt_local_make(const rtk_game *game, rtk_allocator allocator, rtk_observer observer,
                        rt_command_sink commands, uint64_t now_us, uint64_t seed) {
    rtk_match *side = rt_match_allocate(&rt_ecs_simulation, game, allocator,
                                        rt_notifier_for(observer, RTK_SIDE_LOCAL));
    if (!side) {
        return NULL;
    }
    rt_ecs *ecs = (rt_ecs *)side;
    rt_ecs_init(ecs, RT_LOCAL);
    rt_local *local = rt_alloc(&side->memory, sizeof *local);
    if (!local) {
        rtk_match_destroy(side);
        return NULL;
    }
    local->game = game;
    local->ecs = ecs;
    local->commands = commands;
    local->frame.devices = &local->frame_devices;
    local->frame_at_us = now_us;
    local->frame_arena.memory = &side->memory;
    local->tasks = rt_growing(&side->memory);
    local->requested_save = rt_growing(&side->memory);
    rt_display_init(&local->display, &side->memory);
    ecs->changes.deliver = rt_deliver_local_event;
    ecs->changes.context = local;
    ecs->changes.seed = seed;
    rt_ecs_add_singletons(ecs, seed);
    make_spare_value(local);
    rt_event_queue_init(local);
    rt_fields_init(local);
    rt_refs_init(local);
    rt_interpolation_init(local);

    return unless_exhausted(local);
}

rt_local *rt_local_create(const rtk_game *game, rtk_allocator allocator, rtk_observer observer,
                          rt_command_sink commands, uint64_t now_us, uint64_t seed) {
    rt_local *local = rt_local_make(game, allocator, observer, commands, now_us, seed);
    if (!local) {
        return NULL;
    }
    const rt_type *launched = game->builtins.launched;
    rt_deliver_local_event(local, launched, (rtk_entity){0}, launched->info.defaults);
    rt_apply_changes(&local->ecs->changes);
    return unless_exhausted(local);
}

void rt_local_destroy(rt_local *local) {
    rt_local_end_match(local);
    rt_local_tear_down(local);
    rt_destroy_local_entities(local);
    rt_local_free(local);
}

uint64_t rt_local_note_kinds(void) {
    return RTK_NOTE_BIT(RTK_NOTE_EVENT) | RTK_NOTE_BIT(RTK_NOTE_TICK_END) |
           RTK_NOTE_BIT(RTK_NOTE_ROLLBACK) | RTK_NOTE_BIT(RTK_NOTE_CONFIRMED) |
           RTK_NOTE_BIT(RTK_NOTE_WORLD);
}

void rt_local_note(rt_local *local, const rtk_note *note) {
    rt_event_queue_note(local, note);
    rt_interpolation_note(local, note);
}

void rt_local_end_match(rt_local *local) {
    if (local->event_queue.in_match) {
        rt_event_queue_end_match(local);
        local->match_ended = true;
    }
}

// Takes the new worlds, and returns the old ones for the caller to release.
static rt_presentation present(rt_local *local, const rt_presentation *presentation) {
    rt_presentation before = local->shown;
    local->shown = *presentation;
    rt_local_adopt(local, presentation->presented);
    rtk_world_retain(presentation->presented);
    rtk_world_retain(presentation->previous);
    rtk_world_retain(presentation->confirmed);
    if (presentation->presented) {
        local->frame.tick = rt_local_notifier(local)->tick = presentation->presented->tick;
    }
    RT_NOTE(rt_local_notifier(local), RTK_NOTE_FRAME_BEGIN, .world = presentation->presented,
            .confirmed = presentation->confirmed, .frame = &local->frame, .text = local->reason,
            .blend = presentation->blend, .player = presentation->player,
            .number = local->frame_at_us, .data = &local->display.input);
    return before;
}

// The first two steps of a frame. When a handle is reused, the new entity is Shown before the old
// one is Forgotten.
static void catch_up(rt_local *local, const rt_presentation *before) {
    rt_update_refs(local);
    local->in_handlers = true;
    rt_run_event_handlers(local);
    rt_emit_control_change(local);
    rt_run_lifecycle(local, before);
    local->in_handlers = false;
    rt_release_stale_fields(local, before);
}

static void finish(rt_local *local, const rt_presentation *before) {
    RT_NOTE(rt_local_notifier(local), RTK_NOTE_FRAME_END, .world = local->shown.presented,
            .confirmed = local->shown.confirmed);
    rtk_world_release(before->presented);
    rtk_world_release(before->previous);
    rtk_world_release(before->confirmed);
    // A task's state may have a handle in it, whose use must be an error and not a crash.
    rt_heap_trim(rt_local_heap(local), local->tasks.size > 0);
}

static void tear_down(rt_local *local) {
    if (local->match_ended) {
        local->match_ended = false;
        rt_presentation before = present(local, &(rt_presentation){0});
        catch_up(local, &before);
        rt_interpolation_forget_match(local);
        finish(local, &before);
    }
}

// A trace has the devices only at each frame, so between frames handlers see no later change.
void rt_local_tear_down(rt_local *local) {
    local->frame.devices = &local->devices_after_frame;
    tear_down(local);
    local->frame.devices = &local->frame_devices;
}

static rtk_status status_of(const rt_local *local) {
    return rt_local_memory(local)->exhausted ? RTK_NO_MEMORY : rt_local_errors(local)->status;
}

rtk_status rt_local_frame(rt_local *local, uint64_t now_us, const rt_presentation *presentation) {
    rt_errors_clear(rt_local_errors(local));
    rt_display_begin_frame(local);
    rt_arena_reset(&local->frame_arena);
    local->frame.number++;
    local->frame.dt = (float)((double)rt_time_since(&local->frame_at_us, now_us) / 1e6);
    local->frame.state = presentation->state;
    local->frame.ending = presentation->ending;
    rt_set_reason(local->reason, presentation->reason);
    local->frame.pause = presentation->pause;
    local->frame.input_delay_ticks = presentation->input_delay_ticks;
    tear_down(local);
    local->frame.player = presentation->player;

    rt_presentation before = present(local, presentation);
    catch_up(local, &before);
    rt_interpolation_begin_frame(local, &before);
    rt_run_tasks(local);
    rt_run_views(local, 0);
    rtk_match *match = presentation->presented ? presentation->presented->match : NULL;
    if (match && match->simulation->frame) {
        match->simulation->frame(match, presentation->player, local->frame.dt);
    }
    rt_apply_changes(&local->ecs->changes);
    rt_display_end_frame(&local->display);
    finish(local, &before);

    rt_clear_device_events(&local->frame_devices);
    local->devices_after_frame = local->frame_devices;
    if (!presentation->presented || presentation->pause.cause) {
        // Otherwise the key that picked a menu's entry would be the next tick's input.
        rt_clear_device_events(&local->sample_devices);
    }
    return status_of(local);
}

rtk_status rt_local_run_pipeline(rt_local *local, uint32_t pipeline) {
    rt_errors_clear(rt_local_errors(local));
    rt_run_views(local, pipeline);
    rt_apply_changes(&local->ecs->changes);
    return status_of(local);
}
