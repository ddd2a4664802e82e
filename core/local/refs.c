// References that local code keeps. Each has the serial number that its entity got when it was
// first referred to, and an entity that returns gets another, so a dead reference stays dead.
#include "local/call.h"

typedef struct referred {
    rtk_entity entity;
    uint64_t serial;
} referred;

void rt_refs_init(rt_local *local) {
    local->refs = rt_idmap_of(rt_local_memory(local), sizeof(referred));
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

void rt_retire_dead_refs(rt_local *local) {
    for (uint32_t i = local->refs.count; i-- > 0;) {
        const referred *known = rt_idmap_at(&local->refs, i);
        if (!is_seen(local, known->entity)) {
            rt_idmap_remove(&local->refs, known->entity);
        }
    }
}

rtk_ref rtk_ref_to(rtk_frame *frame, rtk_entity entity) {
    rt_local *local = rt_local_of(frame);
    referred *known = is_seen(local, entity) ? rt_idmap_add(&local->refs, entity) : NULL;
    if (!known) {
        return (rtk_ref){0};
    }
    if (!known->serial) {
        known->serial = ++local->ref_serial;
    }
    return (rtk_ref){entity, known->serial};
}

bool rtk_ref_alive(rtk_frame *frame, rtk_ref ref) {
    const referred *known = rt_idmap_find(&rt_local_of(frame)->refs, ref.entity);
    return known && known->serial == ref.serial;
}

rtk_entity rtk_ref_entity(rtk_frame *frame, rtk_ref ref) {
    return rtk_ref_alive(frame, ref) ? ref.entity : (rtk_entity){0};
}
