// Queues the match's events for local handlers. A tick's events are copied as it runs, and replaced
// when it runs again. Each frame delivers the events that a handler hasn't received yet. Once the
// tick is confirmed, the frame calls the verified handlers, delivers the fates, and drops the tick.
#include "local/call.h"

#include "world/dyn_codec.h"
#include "world/hash.h"

// If this many ticks with events pass without a frame, they are replaced by a Gap.
enum {
    MAX_WAITING_TICKS = 16384
};

// One event for one handler. It is followed by the event's data and, if it matched, copies of the
// values that the handler reads.
typedef struct occurrence {
    _Alignas(16) size_t size;
    const rt_code *handler;
    bool matched; // the handler's terms, just after the event
    uint64_t content_hash;
    uint64_t id;
    rtk_entity target;
} occurrence;

typedef struct tick_events {
    uint32_t tick;
    bool fresh;   // run again since a frame last looked
    bool skipped; // it will never be confirmed here
    bool starts_gap;
    uint32_t gap_end;
    rt_buffer latest, delivered;
    rt_buffer held; // the containers in both
} tick_events;

// Counts the identical events of one tick, for one handler.
typedef struct tally {
    rtk_entity key;
    uint32_t delivered;
    uint64_t pass;
    uint32_t occurred, matched; // in that pass over the tick's latest events
} tally;

void rt_event_queue_init(rt_local *local) {
    rt_memory *memory = rt_local_memory(local);
    local->event_queue = (rt_event_queue){.heap = rt_local_heap(local),
                                          .ticks = rt_growing(memory),
                                          .spare_ticks = rt_growing(memory),
                                          .tallies = rt_idmap_of(memory, sizeof(tally)),
                                          .encoded = rt_growing(memory)};
}

static void free_tick(rt_event_queue *self, tick_events *tick) {
    rt_release_held(self->heap, &tick->held);
    rt_buffer_free(&tick->held);
    rt_buffer_free(&tick->latest);
    rt_buffer_free(&tick->delivered);
}

static void free_ticks(rt_event_queue *self, rt_buffer *ticks) {
    for (uint32_t i = 0; i < RT_COUNT(*ticks, tick_events); i++) {
        free_tick(self, &RT_ITEMS(*ticks, tick_events)[i]);
    }
    rt_buffer_free(ticks);
}

void rt_event_queue_free(rt_local *local) {
    free_ticks(&local->event_queue, &local->event_queue.ticks);
    free_ticks(&local->event_queue, &local->event_queue.spare_ticks);
    rt_idmap_free(&local->event_queue.tallies);
    rt_buffer_free(&local->event_queue.encoded);
}

// Keeps the buffers for a later tick, so that a match in a steady state allocates nothing.
static void retire(rt_event_queue *self, tick_events *tick) {
    tick_events *spare = RT_PUSH(self->spare_ticks, tick_events);
    if (spare) {
        rt_release_held(self->heap, &tick->held);
        *spare =
            (tick_events){.latest = tick->latest, .delivered = tick->delivered, .held = tick->held};
        spare->latest.size = spare->delivered.size = 0;
    } else {
        free_tick(self, tick);
    }
}

// Finds or adds the tick, keeping them in order. NULL if memory ran out.
static tick_events *entry_for(rt_event_queue *self, uint32_t tick) {
    tick_events *ticks = RT_ITEMS(self->ticks, tick_events);
    uint32_t index = RT_COUNT(self->ticks, tick_events);
    if (self->latest_index < index && ticks[self->latest_index].tick == tick) {
        return &ticks[self->latest_index];
    }
    while (index > 0 && rtk_ticks_after(ticks[index - 1].tick, tick) >= 0) {
        index--;
    }
    self->latest_index = index;
    if (index < RT_COUNT(self->ticks, tick_events) && ticks[index].tick == tick) {
        return &ticks[index];
    }
    tick_events *added = rt_buffer_open(&self->ticks, index * sizeof *added, sizeof *added);
    if (!added) {
        return NULL;
    }
    *added = (tick_events){.latest = rt_growing(self->ticks.memory),
                           .delivered = rt_growing(self->ticks.memory),
                           .held = rt_growing(self->ticks.memory)};
    if (self->spare_ticks.size) {
        self->spare_ticks.size -= sizeof *added;
        memcpy(added, self->spare_ticks.data + self->spare_ticks.size, sizeof *added);
    }
    added->tick = tick;
    return added;
}

static void put_aligned(rt_buffer *out, const void *bytes, size_t size) {
    void *to = size ? rt_buffer_add(out, rt_aligned(size)) : NULL;
    if (to) {
        memcpy(to, bytes, size);
    }
}

static void put_value(tick_events *tick, const rt_type *type, const void *value) {
    put_aligned(&tick->latest, value, type->size);
    rt_hold_value(&tick->held, type, value);
}

static void copy_for_handler(tick_events *tick, occurrence event, const rtk_note *note) {
    rt_buffer *out = &tick->latest;
    const rt_code *handler = event.handler;
    const rt_access *access = &handler->access;
    const rt_store *world = rt_store_of(note->world);
    event.matched =
        rt_has_singletons_for(handler, world) &&
        (!rt_selects_entities(access) || rt_selects(world, &access->match, event.target));
    if (!event.matched && !handler->with_fate) {
        return;
    }
    size_t start = out->size;
    put_aligned(out, &event, sizeof event);
    if (event.matched) {
        put_value(tick, handler->on, note->data);
    }
    for (uint32_t i = 0; event.matched && i < access->binding_count; i++) {
        const rt_type *type = access->bindings[i].type;
        if (rt_is_copied(&access->bindings[i])) {
            uint32_t slot = type->role == RTK_ROLE_SINGLETON ? 0 : event.target.slot;
            put_value(tick, type, rt_row(world, type->column[RT_MATCH], slot));
        }
    }
    if (out->failed) {
        out->size = start;
    } else {
        ((occurrence *)(void *)(out->data + start))->size = out->size - start;
    }
}

static void copy_event(rt_local *local, const rtk_note *note) {
    rt_event_queue *self = &local->event_queue;
    const rt_type *type = rt_schema_find(&local->game->schema, note->type);
    rt_code_list handlers = rt_code_for(local->game, RT_LOCAL, type);
    tick_events *tick = handlers.count && !note->restricted ? entry_for(self, note->tick) : NULL;
    rt_local_adopt(local, note->world);
    if (!tick || rt_local_memory(local)->exhausted) {
        return;
    }
    tick->fresh = true;
    self->encoded.size = 0;
    rt_put_bytes(&self->encoded, &note->entity, sizeof note->entity);
    rt_encode_hashed(type, note->data, 1, &self->encoded);
    occurrence event = {.content_hash = rt_hash(self->encoded.data, self->encoded.size),
                        .id = ++self->events,
                        .target = note->entity};
    for (uint32_t i = 0; i < handlers.count; i++) {
        event.handler = handlers.items[i];
        bool was_delivered = self->has_delivered_ahead &&
                             rtk_ticks_after(note->tick, self->delivered_until) <= 0 &&
                             !event.handler->once_verified;
        if (!event.handler->marked_local && !was_delivered) {
            copy_for_handler(tick, event, note);
        }
    }
}

static void undo_after(rt_event_queue *self, uint32_t tick) {
    tick_events *ticks = RT_ITEMS(self->ticks, tick_events);
    for (uint32_t i = RT_COUNT(self->ticks, tick_events);
         i-- > 0 && rtk_ticks_after(ticks[i].tick, tick) > 0;) {
        ticks[i].latest.size = 0;
    }
}

// Of these ticks, keeps only the events that were delivered, whose fate will be reported as
// unknown.
static void skip(rt_event_queue *self, uint32_t first, uint32_t last) {
    tick_events *ticks = RT_ITEMS(self->ticks, tick_events);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < RT_COUNT(self->ticks, tick_events); i++) {
        if (ticks[i].tick - first <= last - first) {
            ticks[i].skipped = true;
            ticks[i].starts_gap = false;
            ticks[i].latest.size = 0;
            if (ticks[i].delivered.size == 0) {
                free_tick(self, &ticks[i]);
                continue;
            }
        }
        ticks[kept++] = ticks[i];
    }
    self->ticks.size = kept * sizeof *ticks;
}

static void open_gap(rt_event_queue *self, uint32_t first, uint32_t last) {
    skip(self, first, last);
    tick_events *start = entry_for(self, first);
    if (start) {
        start->skipped = start->starts_gap = true;
        start->gap_end = last;
    }
}

void rt_event_queue_note(rt_local *local, const rtk_note *note) {
    rt_event_queue *self = &local->event_queue;
    if (note->kind == RTK_NOTE_EVENT) {
        copy_event(local, note);
    } else if (note->kind == RTK_NOTE_ROLLBACK) {
        undo_after(self, note->tick);
    } else if (note->kind == RTK_NOTE_WORLD) {
        if (self->in_match && note->tick != self->confirmed_tick) {
            open_gap(self, self->confirmed_tick + 1, note->tick);
        }
        undo_after(self, note->tick);
        self->in_match = true;
        self->confirmed_tick = note->tick;
    } else if (note->kind == RTK_NOTE_CONFIRMED) {
        self->confirmed_tick = note->tick;
        self->has_delivered_ahead &= rtk_ticks_after(self->delivered_until, note->tick) > 0;
        if (RT_COUNT(self->ticks, tick_events) > MAX_WAITING_TICKS) {
            open_gap(self, RT_ITEMS(self->ticks, tick_events)->tick, note->tick);
        }
    }
}

void rt_event_queue_end_match(rt_local *local) {
    rt_event_queue *self = &local->event_queue;
    skip(self, self->confirmed_tick + 1, self->confirmed_tick + RTK_MAX_WINDOW_TICKS + 1);
    self->in_match = self->has_delivered_ahead = false;
}

static occurrence *next_in(const rt_buffer *events, occurrence *event) {
    size_t at = event ? (size_t)((uint8_t *)event - events->data) + event->size : 0;
    return at < events->size ? (void *)(events->data + at) : NULL;
}

static rtk_entity key_of(uint32_t tick, const occurrence *event) {
    return (rtk_entity){tick, event->handler->declaration.index, (uint32_t)event->content_hash,
                        (uint32_t)(event->content_hash >> 32)};
}

static void call_handler(rt_local *local, uint32_t tick, const occurrence *event, rtk_fate fate) {
    rt_local_call call = rt_local_call_of(local, event->handler, RT_COPIES);
    call.frame.entity = event->target;
    call.frame.tick = tick;
    call.frame.event_id = event->id;
    call.frame.fate = fate;
    call.event = event + 1;
    call.copies = (const uint8_t *)(event + 1) + rt_aligned(event->handler->on->size);
    rt_run_local(&call);
}

// Counts the event in this pass, and returns whether the handler has yet to receive this
// occurrence.
static bool is_undelivered(rt_event_queue *self, tick_events *tick, const occurrence *event) {
    rtk_entity key = key_of(tick->tick, event);
    tally *counts =
        event->matched ? rt_idmap_add(&self->tallies, key) : rt_idmap_find(&self->tallies, key);
    if (!counts) {
        return false;
    }
    if (counts->pass != self->passes) {
        *counts = (tally){key, counts->delivered, .pass = self->passes};
    }
    counts->occurred++;
    counts->matched += event->matched;
    if (counts->matched <= counts->delivered) {
        return false;
    }
    counts->delivered++;
    // If the handler wants no fate, the header is enough to find the tally again.
    size_t size = event->handler->with_fate ? event->size : sizeof *event;
    occurrence *kept = rt_buffer_add(&tick->delivered, size);
    if (kept) {
        memcpy(kept, event, size);
        kept->size = size;
    }
    return true;
}

static void deliver_fates(rt_local *local, tick_events *tick) {
    rt_event_queue *self = &local->event_queue;
    for (occurrence *event = NULL; (event = next_in(&tick->delivered, event));) {
        rtk_entity key = key_of(tick->tick, event);
        tally *counts = rt_idmap_find(&self->tallies, key);
        bool happened = counts->pass == self->passes && counts->occurred > 0;
        counts->occurred -= happened;
        if (--counts->delivered == 0) {
            rt_idmap_remove(&self->tallies, key);
        }
        if (event->handler->with_fate) {
            call_handler(local, tick->tick, event,
                         tick->skipped ? RTK_UNKNOWN
                         : happened    ? RTK_CONFIRMED
                                       : RTK_RETRACTED);
        }
    }
}

// Returns true if the tick can be dropped.
static bool deliver_tick(rt_local *local, tick_events *tick) {
    rt_event_queue *self = &local->event_queue;
    bool settled = tick->skipped || rtk_ticks_after(tick->tick, self->confirmed_tick) <= 0;
    if (!settled && !tick->fresh) {
        return false;
    }
    tick->fresh = false;
    self->passes++;
    if (tick->starts_gap) {
        rt_deliver_local_event(local, local->game->builtins.gap, (rtk_entity){0},
                               &(rtk_gap){tick->tick, tick->gap_end});
    }
    for (occurrence *event = NULL; (event = next_in(&tick->latest, event));) {
        if (event->handler->once_verified ? settled : is_undelivered(self, tick, event)) {
            call_handler(local, tick->tick, event, RTK_HEARD);
        }
    }
    if (settled) {
        deliver_fates(local, tick);
    }
    return settled;
}

void rt_run_event_handlers(rt_local *local) {
    rt_event_queue *self = &local->event_queue;
    tick_events *ticks = RT_ITEMS(self->ticks, tick_events);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < RT_COUNT(self->ticks, tick_events); i++) {
        if (deliver_tick(local, &ticks[i])) {
            retire(self, &ticks[i]);
        } else {
            ticks[kept++] = ticks[i];
        }
    }
    self->ticks.size = kept * sizeof *ticks;
}
