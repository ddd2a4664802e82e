// Remembers the entities of a run, and chooses among them.
#include "fuzz/entity_pool.h"

#include "values/fields.h"

#include <retick/builtins.h>
#include <stdlib.h>

enum {
    MOST_SEEN = 4096,
    RECENTLY_SEEN = 32,
};

// Without this, machines that disagree about a slot would add its entities again on every tick.
static bool was_just_seen(const entity_pool *pool, rtk_entity entity) {
    for (size_t i = pool->seen.count; i > 0 && pool->seen.count - i < RECENTLY_SEEN; i--) {
        if (rtk_same_entity(pool->seen.items[i - 1], entity)) {
            return true;
        }
    }
    return false;
}

void entity_pool_scan(entity_pool *pool, const rtk_world *world) {
    rtk_entity entity = {0};
    while (pool->seen.count < MOST_SEEN && rtk_world_next(world, NULL, &entity)) {
        while (pool->by_slot.count <= entity.slot) {
            *ARRAY_PUSH(&pool->by_slot) = (rtk_entity){0};
        }
        if (!rtk_same_entity(pool->by_slot.items[entity.slot], entity) &&
            !was_just_seen(pool, entity)) {
            *ARRAY_PUSH(&pool->seen) = entity;
        }
        pool->by_slot.items[entity.slot] = entity;
    }
}

static const rtk_type *nth_component(const rtk_game *game, uint32_t index) {
    uint32_t count = 0;
    const rtk_type_info *info;
    for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
        count += is_game_component(info);
    }
    for (uint32_t i = 0, passed = 0; (info = rtk_game_type(game, i)); i++) {
        if (is_game_component(info) && count > 0 && passed++ == index % count) {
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

static void list_predicted(const entity_pool *pool, const rtk_world *world, entity_list *found) {
    for (rtk_entity entity = {0}; rtk_world_next(world, NULL, &entity);) {
        if (rtk_ticks_after(entity.born, pool->confirmed_tick) > 0) {
            *ARRAY_PUSH(found) = entity;
        }
    }
}

static void list_stale(const entity_pool *pool, const rtk_world *world, target_kind kind,
                       entity_list *found) {
    for (size_t i = 0; i < pool->seen.count; i++) {
        rtk_entity old = pool->seen.items[i], now = rtk_world_at(world, old.slot);
        if (!rtk_same_entity(old, now) &&
            (kind == TARGET_GONE ||
             (kind == TARGET_REPLACED ? now.generation != 0 : now.generation == old.generation))) {
            *ARRAY_PUSH(found) = old;
        }
    }
}

rtk_entity entity_pool_choose(entity_pool *pool, const rtk_world *world, rtk_player sender,
                              uint64_t selector) {
    target_kind kind = (target_kind)((selector & 0xff) % TARGET_KIND_COUNT);
    if (!world || kind == TARGET_NONE) {
        return (rtk_entity){0};
    }
    entity_list found = {0};
    if (kind == TARGET_PREDICTED) {
        list_predicted(pool, world, &found);
    } else if (kind > TARGET_NAMED) {
        list_stale(pool, world, kind, &found);
    } else if (kind < TARGET_NAMED) {
        const rtk_type *with = kind == TARGET_WITH
                                   ? nth_component(rtk_world_game(world), selector >> 16 & 0xff)
                                   : NULL;
        list_live(world, with, kind == TARGET_OWN ? &sender : NULL, &found);
    }
    const entity_list *from = kind == TARGET_NAMED ? &pool->named : &found;
    rtk_entity chosen = {0};
    if (from->count) {
        chosen = from->items[from->count - 1 - (selector >> 8 & 0xff) % from->count];
        *ARRAY_PUSH(&pool->named) = chosen;
    }
    free(found.items);
    return chosen;
}

void entity_pool_clear(entity_pool *pool) {
    free(pool->seen.items);
    free(pool->named.items);
    free(pool->by_slot.items);
    *pool = (entity_pool){0};
}
