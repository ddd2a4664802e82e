// What identities mean for a world of entities: taking an absent player's entities out of its slot,
// giving them back, and the calls by which match code finds them or kicks a player.
#include "match/ecs.h"
#include "world/walk.h"

#include <retick/containers.h>

static uint16_t owner_column(const rtk_match *match) {
    return match->game->builtins.owner->column[RT_MATCH];
}

// The game may have destroyed it meanwhile, or given it to someone else.
static bool is_unclaimed(const rtk_world *world, rtk_entity entity) {
    const rt_store *store = rt_store_of(world);
    return rt_alive(store, entity) && !rt_row(store, owner_column(world->match), entity.slot);
}

static bool next_in_slot(const rtk_world *world, rtk_player player, rtk_entity *entity) {
    while (rtk_world_next(world, RTK_TYPE(rtk_owner), entity)) {
        const rtk_owner *owner =
            rt_row(rt_store_of(world), owner_column(world->match), entity->slot);
        if (rtk_same_player(owner->player, player)) {
            return true;
        }
    }
    return false;
}

void rt_detach(rtk_match *match, rtk_player player, rtk_identity identity, rt_buffer *detached) {
    rt_ecs *ecs = (rt_ecs *)match;
    rt_detached *items = RT_ITEMS(*detached, rt_detached);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < RT_COUNT(*detached, rt_detached); i++) {
        if (is_unclaimed(&ecs->live.world, items[i].entity)) {
            items[kept++] = items[i];
        }
    }
    detached->size = kept * sizeof *items;
    for (rtk_entity entity = {0}; next_in_slot(&ecs->live.world, player, &entity);) {
        // A client is told of all that happens to the hidden entities that it sees.
        if (!match->replica || !rt_is_hidden(ecs->storage.columns, entity)) {
            rt_put_bytes(detached, &(rt_detached){identity, entity}, sizeof *items);
            rt_erase_row(&ecs->live.store, owner_column(match), entity.slot);
        }
    }
}

void rt_attach(rtk_match *match, rtk_entity entity, rtk_player player) {
    rt_ecs *ecs = (rt_ecs *)match;
    rtk_owner *owner = is_unclaimed(&ecs->live.world, entity)
                           ? rt_put_row(&ecs->live.store, owner_column(match), entity.slot)
                           : NULL;
    if (owner) {
        owner->player = player;
    }
}

static bool next_owned(const rtk_world *world, rtk_identity identity, rtk_entity *entity) {
    const rtk_player_info *info = rtk_world_find_player(world, identity);
    if (!info->identity) {
        return false;
    }
    if (info->player.number) {
        return next_in_slot(world, info->player, entity);
    }
    const rt_identities *table = world->identities;
    const rt_detached *items = RT_ITEMS(table->detached, rt_detached);
    for (uint32_t i = rt_find_detached(table, identity, entity->generation ? entity->slot + 1 : 0);
         i < RT_COUNT(table->detached, rt_detached) && items[i].identity == identity; i++) {
        if (is_unclaimed(world, items[i].entity)) {
            *entity = items[i].entity;
            return true;
        }
    }
    return false;
}

bool rtk_world_next_owned(const rtk_world *world, rtk_identity identity, rtk_entity *entity) {
    const rt_ecs *ecs = rt_store_of(world)->storage ? (const rt_ecs *)world->match : NULL;
    bool is_match_code = ecs && world == &ecs->live.world && ecs->match.running;
    bool found;
    do {
        found = next_owned(world, identity, entity);
    } while (found && is_match_code && rt_is_out_of_reach(&ecs->changes, *entity));
    return found;
}

// ---- The slots that a world refers to

static bool has_player_field(const rt_type *type) {
    for (uint32_t i = 0; i < type->info.field_count; i++) {
        const rtk_field *field = &type->info.fields[i];
        if (field->values.kind == RTK_KIND_PLAYER || field->keys.kind == RTK_KIND_PLAYER ||
            (type->nested[i] && has_player_field(type->nested[i]))) {
            return true;
        }
    }
    return false;
}

static bool mark_player(rt_walk *walk, const rt_leaf *leaf) {
    uint64_t number = leaf->kind == RTK_KIND_PLAYER ? rt_load_uint(leaf->left, leaf->size) : 0;
    if (number - 1 < RTK_MAX_PLAYERS) {
        *(uint64_t *)walk->context |= UINT64_C(1) << (number - 1);
    }
    return true;
}

uint64_t rt_referenced_players(const rtk_world *world) {
    const rt_store *store = rt_store_of(world);
    const rt_columns *columns = store->storage->columns;
    uint64_t player_slots = 0;
    rt_walk walk = {.leaf = mark_player, .context = &player_slots};
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < columns->count; column++) {
        const rt_type *type = columns->types[column];
        if (type == world->match->game->builtins.self || !has_player_field(type)) {
            continue;
        }
        // A newcomer's slot is public, so it must not depend on what only some can see.
        if (column >= columns->public_count || columns->hidden_scenes) {
            return UINT64_MAX;
        }
        for (uint32_t page = 0; page < rt_page_limit(store, column); page++) {
            rt_mask rows = *rt_present(rt_page_at(store, column, page));
            for (uint32_t row; rt_mask_take(&rows, &row);) {
                const void *value = rt_row(store, column, page * RT_PAGE_ROWS + row);
                rt_walk_values(&walk, type, value, value);
            }
        }
    }
    return player_slots;
}

// ---- Match code

const rtk_world *rtk_tick_world_(rtk_tick *tick) {
    return &((rt_call *)tick)->ecs->live.world;
}

static rtk_status ask_to_kick(rtk_tick *tick, rt_barred who, const char *reason) {
    const rt_call *call = (rt_call *)tick;
    rtk_match *match = &call->ecs->match;
    const char *function = who.standing == RT_BANNED ? "rtk_ban" : "rtk_kick";
    if (!call->code->on_server) {
        return rt_fail(&match->errors, RTK_MISUSE,
                       "shared code called %s, which only the server can carry out (rule kick). "
                       "Mark it RTK_ON_SERVER",
                       function);
    }
    if (!who.identity || match->replica) {
        return who.identity ? RTK_OK : RTK_NOT_FOUND;
    }
    rt_kick *kicks = RT_ITEMS(match->kicks, rt_kick);
    for (uint32_t i = 0; i < RT_COUNT(match->kicks, rt_kick); i++) {
        if (kicks[i].who.identity == who.identity && kicks[i].who.standing >= who.standing) {
            return RTK_OK;
        }
    }
    if (RT_COUNT(match->kicks, rt_kick) == RTK_MAX_BANS) {
        return rt_fail(&match->errors, RTK_LIMIT, "a tick can kick or ban up to %d identities",
                       RTK_MAX_BANS);
    }
    rt_kick kick = {.who = who};
    rtk_text_set(kick.reason, "%s", reason ? reason : "");
    rt_put_bytes(&match->kicks, &kick, sizeof kick);
    return match->kicks.failed ? RTK_NO_MEMORY : RTK_OK;
}

rtk_status rtk_kick(rtk_tick *tick, rtk_identity identity, const char *reason) {
    return ask_to_kick(tick, (rt_barred){identity, RT_KICKED}, reason);
}

rtk_status rtk_ban(rtk_tick *tick, rtk_identity identity, const char *reason) {
    return ask_to_kick(tick, (rt_barred){identity, RT_BANNED}, reason);
}
