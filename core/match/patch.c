// What the server phase did, for replicas: the events that it publishes, and its public changes.
//
//     size of the events, events, delta
//     event: type, target, data, then each of the target's public columns with its row, then 0
//
// The containers in those rows are changes from what the slot held as the server phase began.
#include "match/authority.h"
#include "match/ecs.h"
#include "world/delta.h"
#include "world/dyn_codec.h"

void rt_write_event_target(const rt_ecs *ecs, const rt_type *event, rtk_entity target,
                           rt_buffer *out) {
    rt_put_varint(out, event->event_index);
    rt_put_uint(out, target.generation != 0, 1);
    if (target.generation) {
        rt_encode(ecs->storage.columns->types[RT_COLUMN_ENTITIES], &target, 1, out);
    }
}

void rt_publish(rt_ecs *ecs, const rt_type *event, rtk_entity target, const void *data) {
    const rt_store *store = &ecs->live.store;
    const rt_columns *columns = ecs->storage.columns;
    rt_buffer *out = &ecs->published;
    ecs->private_events.published_count++;
    rt_write_event_target(ecs, event, target, out);
    rt_encode(event, data, 1, out);
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < columns->public_count; column++) {
        const rt_type *type = columns->types[column];
        const void *row =
            type->role == RTK_ROLE_COMPONENT ? rt_component(store, column, target) : NULL;
        if (row) {
            rt_put_varint(out, column);
            rt_encode_change(type, rt_row(ecs->phase_start, column, target.slot),
                             rt_translated(ecs, type, row, NULL, NULL), out);
        }
    }
    rt_put_varint(out, 0);
}

void rt_write_patch(rt_ecs *ecs, const rt_store *before) {
    rt_buffer *out = &ecs->match.patch;
    rt_put_sized(out, ecs->published.data, ecs->published.size);
    rt_write_delta(before, &ecs->live.store, ecs->storage.columns->public_count, out);
    if (rt_shares_seats(ecs->match.game)) {
        rt_write_seats(before, &ecs->live.store, ecs->match.game, out);
    }
    if (out->size == 1) {
        out->size = 0;
    }
    ecs->published.size = 0;
}

// Gives the target the public components that it had, in a world that is thrown away afterwards.
static void rebuild_target(rt_store *store, const rt_store *before, rtk_entity target,
                           rt_reader *in) {
    const rt_columns *columns = store->storage->columns;
    bool is_there = rt_alive(store, target);
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < columns->count; column++) {
        if (columns->types[column]->role == RTK_ROLE_COMPONENT &&
            (column < columns->public_count || !is_there)) {
            rt_erase_row(store, column, target.slot);
        }
    }
    rtk_entity *entity = rt_put_row(store, RT_COLUMN_ENTITIES, target.slot);
    if (entity) {
        *entity = target;
    }
    for (uint32_t column; (column = rt_get_below(in, columns->public_count)) != 0;) {
        bool is_component =
            column >= RT_FIRST_GAME_COLUMN && columns->types[column]->role == RTK_ROLE_COMPONENT;
        const void *base = is_component ? rt_row(before, column, target.slot) : NULL;
        void *row = base           ? rt_set_row(store, column, target.slot, base)
                    : is_component ? rt_put_row(store, column, target.slot)
                                   : NULL;
        if (!row) {
            in->failed = true;
            return;
        }
        rt_decode_change(&store->storage->heap, columns->types[column], in, row);
    }
}

// The same for a private event, which lists all the rows that its target is to have.
static void rebuild_private_target(rt_store *store, rtk_entity target, rt_reader *in) {
    const rt_columns *columns = store->storage->columns;
    bool is_there = rt_alive(store, target);
    rtk_entity *entity = rt_put_row(store, RT_COLUMN_ENTITIES, target.slot);
    if (entity) {
        *entity = target;
    }
    uint32_t entry = rt_get_below(in, 2 * (uint64_t)columns->count);
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < columns->count; column++) {
        if (columns->types[column]->role != RTK_ROLE_COMPONENT) {
            continue;
        }
        bool is_listed = entry / 2 == column;
        void *row = is_listed && entry % 2 ? rt_put_row(store, column, target.slot) : NULL;
        if (row) {
            rt_decode_change(&store->storage->heap, columns->types[column], in, row);
        } else if (!is_listed || !is_there) {
            rt_erase_row(store, column, target.slot);
        }
        entry = is_listed ? rt_get_below(in, 2 * (uint64_t)columns->count) : entry;
    }
    in->failed |= entry != 0;
}

// `before` is NULL for a private event.
static void note_event(rt_ecs *ecs, const rt_store *before, rt_reader *in) {
    const rt_schema *schema = ecs->storage.schema;
    const rt_type *event = schema->events[rt_get_below(in, schema->event_count)];
    rtk_entity target = {0};
    if (rt_get_uint(in, 1)) {
        rt_decode(ecs->storage.columns->types[RT_COLUMN_ENTITIES], in, &target);
        in->failed |= target.slot >= RTK_MAX_ENTITIES || target.generation == 0;
    }
    if (in->failed || !rt_buffer_reach(&ecs->decoded, event->size + 1)) {
        in->failed = true;
        return;
    }
    rt_decode_change(&ecs->storage.heap, event, in, memset(ecs->decoded.data, 0, event->size));
    if (target.generation && before) {
        rebuild_target(&ecs->live.store, before, target, in);
    } else if (target.generation) {
        rebuild_private_target(&ecs->live.store, target, in);
    } else {
        in->failed |= rt_get_varint(in) != 0;
    }
    if (!in->failed) {
        RT_NOTE(&ecs->match.notifier, RTK_NOTE_EVENT, .type = event->info.type,
                .data = ecs->decoded.data, .entity = target, .world = &ecs->live.world,
                .is_private = !before);
    }
    rt_release_value(&ecs->storage.heap, event, ecs->decoded.data);
}

// Notes both kinds of event in the order in which they happened, each on the tick's final world.
static void note_events(rt_ecs *ecs, const rt_store *before, rt_reader *published,
                        rt_reader *separate) {
    rt_store *store = &ecs->live.store;
    rt_store real = rt_store_share(store);
    for (uint64_t position = 0;
         (published->left || separate->left) && !published->failed && !separate->failed;) {
        rt_reader next = *separate;
        if (separate->left && (rt_get_varint(&next) <= position || !published->left)) {
            *separate = next;
            rt_store_release(store);
            *store = rt_store_share(&real);
            note_event(ecs, NULL, separate);
            rt_store_release(store);
            *store = rt_store_share(&real);
        } else {
            note_event(ecs, before, published);
            position++;
        }
    }
    rt_store_release(store);
    *store = real;
}

bool rt_apply_patch(rt_ecs *ecs, rtk_bytes patch, rtk_bytes restricted) {
    rt_store *store = &ecs->live.store;
    rt_reader in = rt_reading(patch.data, patch.size);
    rt_reader events = patch.size ? rt_get_part(&in) : rt_reading(NULL, 0);
    rt_reader private_events;
    ecs->changes.hints = (rt_slot_hints){0};
    bool notes = (events.left || restricted.size) && rt_wants(&ecs->match.notifier, RTK_NOTE_EVENT);
    rt_store before = notes && events.left ? rt_store_share(store) : (rt_store){0};
    const rt_columns *columns = ecs->storage.columns;
    uint32_t end_column = rt_shares_seats(ecs->match.game) ? columns->count : columns->public_count;
    bool applies = rt_apply_delta(store, in, 0, end_column) &&
                   rt_apply_restricted(ecs, restricted, &private_events);
    if (applies && notes) {
        note_events(ecs, &before, &events, &private_events);
    }
    rt_store_release(&before);
    return applies && !events.failed && !private_events.failed;
}
