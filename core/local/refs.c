// References that local code keeps. Each has the serial number that its entity got when it was
// first referred to, and an entity that returns gets another, so a dead reference stays dead. If a
// correction gives a predicted spawn another identity, the serial number goes with it.
#include "local/call.h"

typedef struct referred {
    rtk_entity entity;
    uint64_t serial;
    uint32_t cause; // of its spawn, while that is only predicted; or 0
} referred;

// Where to look for a reference whose own `entity` is out of date.
typedef struct moved_ref {
    rtk_entity serial_key;
    rtk_entity entity;
} moved_ref;

static rtk_entity key_of(uint64_t serial) {
    return (rtk_entity){(uint32_t)serial, (uint32_t)(serial >> 32), 0, 0};
}

void rt_refs_init(rt_local *local) {
    local->refs = rt_idmap_of(rt_local_memory(local), sizeof(referred));
    local->moved_refs = rt_idmap_of(rt_local_memory(local), sizeof(moved_ref));
}

void rt_refs_free(rt_local *local) {
    rt_idmap_free(&local->refs);
    rt_idmap_free(&local->moved_refs);
}

static bool has_any_component(const rtk_world *world, rtk_entity entity) {
    const rt_store *store = rt_store_of(world);
    if (!rt_alive(store, entity)) {
        return false;
    }
    const rt_columns *columns = store->storage->columns;
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < columns->count; column++) {
        if (columns->types[column]->role == RTK_ROLE_COMPONENT &&
            rt_row(store, column, entity.slot)) {
            return true;
        }
    }
    return false;
}

static bool is_seen(const rt_local *local, rtk_entity entity) {
    return has_any_component(local->shown.presented, entity) ||
           has_any_component(local->shown.confirmed, entity);
}

// ---- Following predicted spawns

static const rt_spawn_log *spawn_log_of(const rt_local *local) {
    return local->shown.presented ? local->shown.presented->match->spawns : NULL;
}

static uint32_t predicted_cause(const rt_local *local, rtk_entity entity) {
    const rt_spawn_log *log = spawn_log_of(local);
    return log && !rt_alive(rt_store_of(local->shown.confirmed), entity) ? rt_cause_of(log, entity)
                                                                         : 0;
}

static rtk_entity find_spawn(const rt_local *local, const referred *known) {
    const rt_spawn_log *log = spawn_log_of(local);
    if (!log || rt_cause_of(log, known->entity) == known->cause) {
        return known->entity;
    }
    rt_buffer list = rt_growing(rt_local_memory(local));
    rt_list_predicted(log, local->shown.confirmed->tick, known->entity, known->cause, &list);
    rt_find_spawns(local->shown.presented->match, local->shown.player, false, &list);
    uint32_t count = RT_COUNT(list, rt_predicted_spawn);
    rtk_entity found = count ? RT_ITEMS(list, rt_predicted_spawn)[count - 1].found : known->entity;
    rt_buffer_free(&list);
    return found;
}

static void add_moved(rt_local *local, referred moved) {
    bool is_free = is_seen(local, moved.entity) && !rt_idmap_find(&local->refs, moved.entity);
    referred *known = is_free ? rt_idmap_add(&local->refs, moved.entity) : NULL;
    moved_ref *forward = known ? rt_idmap_add(&local->moved_refs, key_of(moved.serial)) : NULL;
    if (forward) {
        *known = moved;
        forward->entity = moved.entity;
    } else {
        rt_idmap_remove(&local->moved_refs, key_of(moved.serial));
    }
}

void rt_update_refs(rt_local *local) {
    // Two spawns may have swapped identities, so all leave their places before any takes a new one.
    rt_buffer moving = rt_growing(rt_local_memory(local));
    for (uint32_t i = local->refs.count; i-- > 0;) {
        referred *known = rt_idmap_at(&local->refs, i);
        rtk_entity was = known->entity;
        rtk_entity now = known->cause ? find_spawn(local, known) : was;
        known->cause = known->cause ? predicted_cause(local, now) : 0;
        if (!rtk_same_entity(now, was)) {
            rt_put_bytes(&moving, &(referred){now, known->serial, known->cause}, sizeof *known);
            rt_idmap_remove(&local->refs, was);
        } else if (!is_seen(local, was)) {
            rt_idmap_remove(&local->moved_refs, key_of(known->serial));
            rt_idmap_remove(&local->refs, was);
        }
    }
    for (uint32_t i = 0; i < RT_COUNT(moving, referred); i++) {
        add_moved(local, RT_ITEMS(moving, referred)[i]);
    }
    rt_buffer_free(&moving);
}

// ---- The API

rtk_ref rtk_ref_to(rtk_frame *frame, rtk_entity entity) {
    rt_local *local = rt_local_of(frame);
    referred *known = is_seen(local, entity) ? rt_idmap_add(&local->refs, entity) : NULL;
    if (!known) {
        return (rtk_ref){0};
    }
    if (!known->serial) {
        known->serial = ++local->ref_serial;
        known->cause = predicted_cause(local, entity);
    }
    return (rtk_ref){entity, known->serial};
}

rtk_entity rtk_ref_entity(rtk_frame *frame, rtk_ref ref) {
    const rt_local *local = rt_local_of(frame);
    const moved_ref *moved = rt_idmap_find(&local->moved_refs, key_of(ref.serial));
    const referred *known = rt_idmap_find(&local->refs, moved ? moved->entity : ref.entity);
    return known && known->serial == ref.serial ? known->entity : (rtk_entity){0};
}

bool rtk_ref_alive(rtk_frame *frame, rtk_ref ref) {
    return rtk_ref_entity(frame, ref).generation != 0;
}
