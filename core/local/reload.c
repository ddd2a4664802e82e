// Handing a machine's local side over to a rebuilt game.
#include "local/call.h"

#include <string.h>

static void copy_column(const rt_store *from, uint32_t from_column, rt_store *to,
                        uint32_t to_column) {
    rt_changed_pages pages = {0};
    while (rt_next_changed_in(from, rt_store_of(NULL), from_column, &pages)) {
        rt_mask rows = *rt_present(rt_page_at(from, from_column, pages.page));
        for (uint32_t row; rt_mask_take(&rows, &row);) {
            uint32_t slot = pages.page * RT_PAGE_ROWS + row;
            rt_set_row(to, to_column, slot, rt_row(from, from_column, slot));
        }
    }
}

static void carry_state_over(const rt_local *old, rt_local *fresh) {
    const rt_columns *columns = fresh->ecs->storage.columns;
    rt_heap_inherit(rt_local_heap(fresh), rt_local_heap(old));
    for (uint32_t column = 0; column < columns->count && !rt_local_memory(fresh)->exhausted;
         column++) {
        const rt_type *type = columns->types[column];
        const rt_type *was = rt_schema_find_name(&old->game->schema, type->name);
        if (rt_same_layout(was, type)) {
            copy_column(&old->ecs->live.store, was->column[RT_LOCAL], &fresh->ecs->live.store,
                        column);
        }
    }
    fresh->frame = old->frame;
    fresh->frame.devices = &fresh->frame_devices;
    fresh->frame_devices = old->frame_devices;
    fresh->sample_devices = old->sample_devices;
    rt_display_carry_over(&old->display, &fresh->display);
    fresh->ref_serial = old->ref_serial;
    fresh->request = old->request;
    rt_put_bytes(&fresh->requested_save, old->requested_save.data, old->requested_save.size);
    fresh->request.kind = fresh->requested_save.failed ? RT_NO_REQUEST : fresh->request.kind;
    rt_set_reason(fresh->reason, old->reason);
    fresh->pacing_request = old->pacing_request;
}

rt_local *rt_local_reload(rt_local *old, const rtk_game *game) {
    const rtk_match *side = &old->ecs->match;
    rt_local *fresh = rt_local_make(game, side->memory.allocator, side->notifier.observer,
                                    old->commands, old->frame_at_us, old->ecs->changes.seed);
    if (!fresh) {
        return NULL;
    }
    fresh->event_queue.in_match = old->event_queue.in_match;
    fresh->event_queue.confirmed_tick = old->event_queue.confirmed_tick;
    fresh->event_queue.events = old->event_queue.events;
    // Code that is replaced before its first frame passes on what the code before it had received.
    fresh->event_queue.has_delivered_ahead =
        old->event_queue.has_delivered_ahead ||
        (old->shown.presented != NULL && old->event_queue.in_match);
    fresh->event_queue.delivered_until = old->frame.tick;
    rt_local_end_match(old);
    rt_local_tear_down(old);
    rt_apply_changes(&old->ecs->changes);
    carry_state_over(old, fresh);
    rt_local_free(old);
    RT_NOTE(rt_local_notifier(fresh), RTK_NOTE_RELOAD, .number = game->info.version);
    return fresh;
}
