// Owner state: the block that tells a connection what it controls.
//
//     Self, the last command taken (2), a mask of groups, and for each controller-only component
//     with any of those: whether the entity has it, and its fields in those groups
#include "match/viewer.h"
#include "world/delta.h"
#include "world/dyn_codec.h"

#include <retick/containers.h>

// Steps *column, from 0, through the controller-only ones.
static const rt_type *next_controlled(const rt_columns *columns, uint32_t *column) {
    for (*column = *column ? *column + 1 : columns->public_count; *column < columns->count;
         ++*column) {
        if (columns->types[*column]->info.audience == RTK_AUDIENCE_CONTROLLER) {
            return columns->types[*column];
        }
    }
    return NULL;
}

static uint64_t changed_groups(const rt_store *before, const rt_store *after, rtk_entity entity) {
    uint64_t groups = 0;
    const rt_type *type;
    for (uint32_t column = 0; (type = next_controlled(after->storage->columns, &column));) {
        const void *was = rt_component(before, column, entity);
        const void *is = rt_component(after, column, entity);
        if (!was || !is) {
            groups |= was || is ? type->restriction->all_groups : 0;
            continue;
        }
        for (uint32_t i = 0; was != is && i < type->info.field_count; i++) {
            if (!rt_same_field(type, i, was, is, &after->storage->scratch)) {
                groups |= UINT64_C(1) << type->restriction->groups[i];
            }
        }
    }
    return groups;
}

// Containers are written as changes from those in `base`, which is what the connection last got.
static void write_groups(const rt_store *base, const rt_store *world, rtk_entity entity,
                         uint64_t groups, rt_buffer *out) {
    rt_put_varint(out, groups);
    const rt_type *type;
    for (uint32_t column = 0; (type = next_controlled(world->storage->columns, &column));) {
        const void *row = rt_component(world, column, entity);
        if (groups & type->restriction->all_groups) {
            rt_put_uint(out, row != NULL, 1);
        }
        for (uint32_t i = 0; row && i < type->info.field_count; i++) {
            if (groups >> type->restriction->groups[i] & 1) {
                rt_encode_field_change(type, i, rt_component(base, column, entity), row, out);
            }
        }
    }
}

bool rt_write_self(rt_viewer *viewer, const rt_store *before, const rt_store *after, rtk_self now,
                   rt_buffer *out) {
    const rt_view_request *request = viewer->request;
    const rtk_game *game = viewer->ecs->match.game;
    const rt_seats_row *seats = rt_row(viewer->after, game->builtins.seats->column[RT_MATCH], 0);
    uint32_t grants = seats && now.player.number ? seats->seats[now.player.number - 1].grants : 0;
    bool controls = now.entity.generation != 0;
    bool is_full = !viewer->introduced || !rtk_same_entity(viewer->self.entity, now.entity) ||
                   (controls && grants != viewer->grants);
    if (is_full) {
        uint64_t all = game->group_count ? UINT64_MAX >> (64 - game->group_count) : 0;
        viewer->pending_groups = controls ? all : 0;
    } else if (controls) {
        viewer->pending_groups |= changed_groups(before, after, now.entity);
    }
    viewer->grants = grants;
    bool has_changes =
        viewer->pending_groups || (controls && viewer->last_command != request->last_command);
    bool must_send = is_full || now.roles != viewer->self.roles ||
                     now.player.number != viewer->self.player.number;
    // While a connection lags, changes accumulate in the mask instead of queuing up in its stream.
    if (!must_send && (!has_changes || request->lagging)) {
        if (viewer->pending_groups && !viewer->before_lag.root && after->storage->heap.own) {
            viewer->before_lag = rt_store_share(before);
        }
        return false;
    }
    rt_encode(game->builtins.self, &now, 1, out);
    rt_put_uint(out, request->last_command, 2);
    const rt_store *base = viewer->before_lag.root ? &viewer->before_lag : before;
    write_groups(is_full ? rt_store_of(NULL) : base, after, now.entity, viewer->pending_groups,
                 out);
    rt_store_release(&viewer->before_lag);
    viewer->introduced = true;
    viewer->last_command = request->last_command;
    viewer->pending_groups = 0;
    return true;
}

void rt_write_self_rows(const rt_viewer *viewer, const rt_store *world, rtk_self now,
                        rt_buffer *out) {
    rt_write_row_delta(world, viewer->ecs->match.game->builtins.self->column[RT_MATCH], 0, &now,
                       out);
    for (uint32_t column = 0; next_controlled(world->storage->columns, &column);) {
        const void *row = rt_component(world, column, now.entity);
        if (row) {
            rt_write_row_delta(world, column, now.entity.slot, row, out);
        }
    }
}

static void read_groups(rt_store *store, rtk_entity entity, uint64_t groups, rt_reader *in) {
    const rt_type *type;
    for (uint32_t column = 0; (type = next_controlled(store->storage->columns, &column));) {
        if (!(groups & type->restriction->all_groups)) {
            continue;
        }
        if (!rt_get_uint(in, 1)) {
            rt_erase_row(store, column, entity.slot);
            continue;
        }
        void *row = rt_put_row(store, column, entity.slot);
        for (uint32_t i = 0; row && i < type->info.field_count; i++) {
            if (groups >> type->restriction->groups[i] & 1) {
                rt_decode_field_change(&store->storage->heap, type, i, in, row);
            }
        }
    }
}

static void note_block(rt_ecs *ecs, rtk_self self, uint64_t groups, uint64_t last_command) {
    char names[1024] = "";
    for (; groups && rt_wants(&ecs->match.notifier, RTK_NOTE_SELF); groups &= groups - 1) {
        size_t used = strlen(names);
        rtk_text_format(names + used, sizeof names - used, "%s%s", used ? " " : "",
                        ecs->match.game->groups[rt_lowest_bit(groups)]);
    }
    RT_NOTE(&ecs->match.notifier, RTK_NOTE_SELF, .entity = self.entity, .player = self.player,
            .text = names, .number = last_command);
}

void rt_apply_self(rt_ecs *ecs, rt_reader *in) {
    const rtk_game *game = ecs->match.game;
    rt_store *store = &ecs->live.store;
    rtk_self now;
    rt_decode(game->builtins.self, in, &now);
    uint64_t last_command = rt_get_uint(in, 2);
    uint64_t groups = rt_get_varint(in);
    in->failed |= (game->group_count < 64 && groups >> game->group_count) ||
                  (now.entity.generation ? !rt_alive(store, now.entity) : groups != 0);
    rtk_self *kept =
        in->failed ? NULL : rt_put_row(store, game->builtins.self->column[RT_MATCH], 0);
    if (!kept) {
        in->failed = true;
        return;
    }
    rtk_entity was = kept->entity;
    *kept = now;
    for (uint32_t column = 0; was.generation && !rtk_same_entity(was, now.entity) &&
                              next_controlled(ecs->storage.columns, &column);) {
        rt_erase_row(store, column, was.slot);
    }
    read_groups(store, now.entity, groups, in);
    if (!in->failed) {
        note_block(ecs, now, groups, last_command);
    }
}
