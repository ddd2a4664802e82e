// Events that the server sends to each client separately: those with recipients, those of hidden
// entities, and those that may hold the handle of one.
//
//     event: how many published events came before it, type, target, data, then for each of the
//     target's rows that the client may see: twice its column, plus one if its value follows
//     because the client doesn't have it already; then 0
#include "match/viewer.h"
#include "world/dyn_codec.h"

// A row of an event's target, as the event left it.
typedef struct kept_row {
    uint32_t column;
    rt_exposure exposure;
    bool is_of_scene; // it only decides who sees the target, and has no value
    size_t value;     // where it is in the tick's `values`
} kept_row;

typedef struct kept_event {
    const rt_type *type;
    rtk_entity target, seen_with;
    rtk_player owner;
    bool has_recipients;
    rtk_recipients recipients;
    uint32_t position, first_row, end_row;
    size_t value;
} kept_event;

void rt_private_events_init(rt_private_events *kept, rt_memory *memory) {
    kept->events = kept->rows = kept->values = kept->held = rt_growing(memory);
}

void rt_private_events_clear(rt_ecs *ecs) {
    rt_private_events *kept = &ecs->private_events;
    rt_release_held(&ecs->storage.heap, &kept->held);
    kept->events.size = kept->rows.size = kept->values.size = kept->published_count = 0;
}

void rt_private_events_free(rt_ecs *ecs) {
    rt_private_events *kept = &ecs->private_events;
    rt_private_events_clear(ecs);
    rt_buffer_free(&kept->events);
    rt_buffer_free(&kept->rows);
    rt_buffer_free(&kept->values);
    rt_buffer_free(&kept->held);
}

static size_t keep_value(rt_private_events *kept, const rt_type *type, const void *value) {
    size_t start = kept->values.size;
    void *copy = rt_buffer_add(&kept->values, rt_aligned(type->size + 1));
    if (copy) {
        rt_hold_value(&kept->held, type, memcpy(copy, value, type->size));
    }
    return start;
}

static bool may_be_sent(const rt_type *type) {
    return type->role == RTK_ROLE_COMPONENT &&
           (type->info.audience != RTK_AUDIENCE_SERVER ||
            (type->restriction && type->restriction->desc.open_to));
}

void rt_keep_private_event(rt_ecs *ecs, const rt_type *type, rtk_entity target, const void *data) {
    rt_private_events *kept = &ecs->private_events;
    const rtk_game *game = ecs->match.game;
    const rt_store *world = &ecs->live.store;
    const rtk_recipients *recipients = ecs->changes.recipients;
    kept_event event = {.type = type,
                        .target = target,
                        .seen_with = rt_seen_with(world, target),
                        .has_recipients = recipients != NULL,
                        .recipients = recipients ? *recipients : rtk_to_roles(0),
                        .position = kept->published_count,
                        .first_row = RT_COUNT(kept->rows, kept_row),
                        .value = keep_value(kept, type, data)};
    if (target.generation) {
        event.owner = rt_owner_at(game, world, target.slot);
    }
    const rt_columns *columns = ecs->storage.columns;
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < columns->count; column++) {
        const rt_type *held = columns->types[column];
        const void *value = may_be_sent(held) ? rt_component(world, column, target) : NULL;
        if (value) {
            kept_row row = {column, .value = keep_value(kept, held, value)};
            row.exposure =
                held->restriction ? rt_exposure_of(game, held, world, target.slot) : row.exposure;
            rt_put_bytes(&kept->rows, &row, sizeof row);
        } else if (held->hides_entity && !rtk_same_entity(event.seen_with, target) &&
                   rt_component(world, column, event.seen_with)) {
            kept_row row = {column, rt_exposure_of(game, held, world, event.seen_with.slot),
                            .is_of_scene = true};
            rt_put_bytes(&kept->rows, &row, sizeof row);
        }
    }
    event.end_row = RT_COUNT(kept->rows, kept_row);
    rt_put_bytes(&kept->events, &event, sizeof event);
}

bool rt_is_own_event(const rt_ecs *ecs, rtk_entity target) {
    const rtk_game *game = ecs->match.game;
    const rt_store *world = &ecs->live.store;
    const rtk_recipients *to = ecs->changes.recipients;
    const rtk_self *self = rt_row(world, game->builtins.self->column[RT_MATCH], 0);
    bool is_owner = to->owner && self && target.generation &&
                    rtk_same_player(rt_owner_at(game, world, target.slot), self->player);
    return self &&
           ((self->player.number && (is_owner || rtk_same_player(to->player, self->player))) ||
            self->roles & to->roles ||
            (to->viewers_of && rtk_world_get(&ecs->live.world, target, to->viewers_of)));
}

// ---- Writing them for one client

typedef struct delivery {
    rt_viewer *viewer;
    const rt_store *earlier;
    const kept_event *event;
    const kept_row *rows;
    rtk_entity handle; // the client's for the target, if it has one
} delivery;

// The sight of the last tick counts for a row that the client had then. Otherwise a player would
// never learn of the end of its last viewer.
static bool sees_row(const delivery *self, const kept_row *row) {
    const rt_viewer *viewer = self->viewer;
    const rt_type *type = viewer->ecs->storage.columns->types[row->column];
    const rt_column_view *view = &viewer->columns[row->column];
    if (!type->restriction || rt_is_in_sight(&view->sight, type, row->exposure)) {
        return true;
    }
    bool is_hidden = rt_is_hidden(viewer->ecs->storage.columns, self->handle);
    bool had_entity =
        is_hidden ? rt_alive(self->earlier, self->handle) : rt_alive(viewer->before, self->handle);
    bool had_row = row->is_of_scene || type->info.audience == RTK_AUDIENCE_CONTROLLER ||
                   rt_row(self->earlier, row->column, self->handle.slot);
    return had_entity && had_row && rt_is_in_sight(&view->earlier_sight, type, row->exposure);
}

static bool controls(const rt_viewer *viewer, rtk_entity entity) {
    return entity.generation && (rtk_same_entity(entity, viewer->seat.entity) ||
                                 rtk_same_entity(entity, viewer->earlier_seat.entity));
}

static bool sees_target(const delivery *self) {
    const rt_viewer *viewer = self->viewer;
    const rt_columns *columns = viewer->ecs->storage.columns;
    rtk_entity target = self->event->target;
    if (!rt_is_hidden(columns, target)) {
        return true;
    }
    bool sees = controls(viewer, target) || controls(viewer, self->event->seen_with);
    for (uint32_t i = self->event->first_row; !sees && i < self->event->end_row; i++) {
        sees = columns->types[self->rows[i].column]->hides_entity && sees_row(self, &self->rows[i]);
    }
    return sees && self->handle.generation;
}

static bool is_recipient(const delivery *self) {
    const kept_event *event = self->event;
    const rtk_recipients *to = &event->recipients;
    rtk_self seat = self->viewer->seat;
    if (seat.roles & to->roles ||
        (seat.player.number && (rtk_same_player(to->player, seat.player) ||
                                (to->owner && rtk_same_player(event->owner, seat.player))))) {
        return true;
    }
    const rt_type *seen = rt_schema_find(self->viewer->ecs->storage.schema, to->viewers_of);
    for (uint32_t i = event->first_row; seen && i < event->end_row; i++) {
        if (self->rows[i].column == seen->column[RT_MATCH] && !self->rows[i].is_of_scene) {
            return sees_target(self) && sees_row(self, &self->rows[i]);
        }
    }
    return false;
}

static const void *value_for_client(rt_viewer *viewer, const rt_type *type, size_t value) {
    return rt_translated(viewer->ecs, type, viewer->ecs->private_events.values.data + value,
                         rt_recent_client_handle, viewer);
}

// The row that the client has at the end of the tick, if that is known.
static const void *final_row(const delivery *self, uint32_t column) {
    const rt_viewer *viewer = self->viewer;
    const rt_columns *columns = viewer->ecs->storage.columns;
    if (rt_is_hidden(columns, self->handle)) {
        return rt_component(&viewer->held.rows, column, self->handle);
    }
    const rt_store *rows = column < columns->public_count ? viewer->after : &viewer->held.rows;
    return rt_alive(viewer->after, self->handle) ? rt_row(rows, column, self->handle.slot) : NULL;
}

static void write_row(const delivery *self, const kept_row *row, rt_buffer *out) {
    const rt_type *type = self->viewer->ecs->storage.columns->types[row->column];
    const void *value = value_for_client(self->viewer, type, row->value);
    const void *held = final_row(self, row->column);
    bool is_held = held && rt_same_value(type, held, value, &self->viewer->ecs->storage.scratch);
    rt_put_varint(out, 2 * row->column + !is_held);
    if (!is_held) {
        rt_encode_change(type, held, value, out);
    }
}

void rt_write_private_events(rt_viewer *viewer, const rt_store *earlier, rt_buffer *out) {
    const rt_private_events *kept = &viewer->ecs->private_events;
    for (uint32_t i = 0; i < RT_COUNT(kept->events, kept_event); i++) {
        const kept_event *event = &RT_ITEMS(kept->events, kept_event)[i];
        delivery self = {viewer, earlier, event, RT_ITEMS(kept->rows, kept_row),
                         rt_recent_client_handle(viewer, event->target)};
        if (!(event->has_recipients ? is_recipient(&self) : sees_target(&self))) {
            continue;
        }
        rtk_entity target = sees_target(&self) ? self.handle : (rtk_entity){0};
        rt_put_varint(out, event->position);
        rt_write_event_target(viewer->ecs, event->type, target, out);
        rt_encode(event->type, value_for_client(viewer, event->type, event->value), 1, out);
        for (uint32_t row = event->first_row; target.generation && row < event->end_row; row++) {
            if (!self.rows[row].is_of_scene && sees_row(&self, &self.rows[row])) {
                write_row(&self, &self.rows[row], out);
            }
        }
        rt_put_varint(out, 0);
    }
}
