// Remembers the entities of a run, and chooses among them.
#include "fuzz/entity_pool.h"

#include <retick/builtins.h>
#include <stdlib.h>

enum {
    MOST_SEEN = 4096,
    RECENTLY_SEEN = 32,
};

// Machines that disagree about a slot would have its holders noted again on each tick.
static bool was_just_seen(const entity_pool *all, rtk_entity entity) {
    for (size_t i = all->seen.count; i > 0 && all->seen.count - i < RECENTLY_SEEN; i--) {
        if (rtk_same_entity(all->seen.items[i - 1], entity)) {
            return true;
        }
    }
    return false;
}

void entity_pool_scan(entity_pool *all, const rtk_world *world) {
    rtk_entity entity = {0};
    while (all->seen.count < MOST_SEEN && rtk_world_next(world, NULL, &entity)) {
        while (all->by_slot.count <= entity.slot) {
            *ARRAY_PUSH(&all->by_slot) = (rtk_entity){0};
        }
        if (!rtk_same_entity(all->by_slot.items[entity.slot], entity) &&
            !was_just_seen(all, entity)) {
            *ARRAY_PUSH(&all->seen) = entity;
        }
        all->by_slot.items[entity.slot] = entity;
    }
}

static bool is_component(const rtk_type_info *info) {
    return info->type->role == RTK_ROLE_COMPONENT && info->in_match && !info->internal;
}

static const rtk_type *nth_component(const rtk_game *game, uint32_t index) {
    uint32_t count = 0;
    const rtk_type_info *info;
    for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
        count += is_component(info);
    }
    for (uint32_t i = 0, passed = 0; (info = rtk_game_type(game, i)); i++) {
        if (is_component(info) && count > 0 && passed++ == index % count) {
            return info->type;
        }
    }
    return NULL;
}

static int compare_ages(const void *left, const void *right) {
    const rtk_entity *a = left, *b = right;
    int32_t later = rtk_ticks_after(a->born, b->born);
    return later ? later : (a->slot > b->slot) - (a->slot < b->slot);
}

static void list_live(const rtk_world *world, const rtk_type *with, const rtk_player *owner,
                      entity_list *found) {
    for (rtk_entity entity = {0}; rtk_world_next(world, with, &entity);) {
        const rtk_owner *owned = owner ? rtk_world_get(world, entity, RTK_TYPE(rtk_owner)) : NULL;
        if (!owner || (owned && rtk_same_player(owned->player, *owner))) {
            *ARRAY_PUSH(found) = entity;
        }
    }
    if (found->count) {
        qsort(found->items, found->count, sizeof *found->items, compare_ages);
    }
}

static void list_stale(const entity_pool *all, const rtk_world *world, target_kind sort,
                       entity_list *found) {
    for (size_t i = 0; i < all->seen.count; i++) {
        rtk_entity old = all->seen.items[i], now = rtk_world_at(world, old.slot);
        if (!rtk_same_entity(old, now) &&
            (sort == TARGET_GONE ||
             (sort == TARGET_REPLACED ? now.generation != 0 : now.generation == old.generation))) {
            *ARRAY_PUSH(found) = old;
        }
    }
}

rtk_entity entity_pool_choose(entity_pool *all, const rtk_world *world, rtk_player sender,
                              uint64_t way) {
    target_kind sort = (target_kind)((way & 0xff) % TARGET_KIND_COUNT);
    if (!world || sort == TARGET_NONE) {
        return (rtk_entity){0};
    }
    entity_list found = {0};
    if (sort > TARGET_NAMED) {
        list_stale(all, world, sort, &found);
    } else if (sort < TARGET_NAMED) {
        const rtk_type *with =
            sort == TARGET_WITH ? nth_component(rtk_world_game(world), way >> 16 & 0xff) : NULL;
        list_live(world, with, sort == TARGET_OWN ? &sender : NULL, &found);
    }
    const entity_list *from = sort == TARGET_NAMED ? &all->named : &found;
    rtk_entity chosen = {0};
    if (from->count) {
        chosen = from->items[from->count - 1 - (way >> 8 & 0xff) % from->count];
        *ARRAY_PUSH(&all->named) = chosen;
    }
    free(found.items);
    return chosen;
}

void entity_pool_clear(entity_pool *all) {
    free(all->seen.items);
    free(all->named.items);
    free(all->by_slot.items);
    *all = (entity_pool){0};
}
