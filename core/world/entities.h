// Giving out slots and generations. The choice follows from the world's content alone, and puts
// entities that are spawned with the same components in the same pages, so that runs are long.
#ifndef RETICK_WORLD_ENTITIES_H
#define RETICK_WORLD_ENTITIES_H

#include "world/store.h"

enum {
    RT_HINTED_KINDS = 32
};

// Where the search for a kind's page can start. It saves time and never changes the outcome.
// Zero it whenever the world is replaced or patched.
typedef struct rt_slot_hints {
    uint32_t empty, empty_hidden; // no page below this one is empty
    uint32_t count;
    struct {
        uint32_t kind, page;
        bool hidden;
    } kinds[RT_HINTED_KINDS];
} rt_slot_hints;

// Takes a slot for an entity that isn't alive yet. No entity if slots or memory ran out.
rtk_entity rt_reserve_entity(rt_store *store, rt_slot_hints *hints, uint32_t kind, uint32_t born,
                             uint32_t digest);
// The same for a hidden entity. Their slots are apart, and have no effect on the others.
rtk_entity rt_reserve_hidden_entity(rt_store *store, rt_slot_hints *hints, uint32_t kind,
                                    uint32_t born, uint32_t digest);
void rt_activate_entity(rt_store *store, rtk_entity entity);
// Removes a live or reserved entity, with all its rows.
void rt_erase_entity(rt_store *store, rt_slot_hints *hints, rtk_entity entity);

static inline bool rt_listed_in(const rt_store *store, uint32_t column, rtk_entity entity) {
    const rtk_entity *holder = rt_row(store, column, entity.slot);
    return holder && rtk_same_entity(*holder, entity);
}

static inline bool rt_alive(const rt_store *store, rtk_entity entity) {
    return rt_listed_in(store, RT_COLUMN_ENTITIES, entity);
}

// NULL if the entity is gone or lacks the component.
static inline const void *rt_component(const rt_store *store, uint32_t column, rtk_entity entity) {
    return rt_alive(store, entity) ? rt_row(store, column, entity.slot) : NULL;
}

rtk_entity rt_scene_of(const rt_store *store, uint32_t member);
void rt_enter_scene(rt_store *store, uint32_t member, uint32_t scene);
// Takes one member out of the scene, and returns it. No entity when there are no more.
rtk_entity rt_take_scene_member(rt_store *store, uint32_t scene);

#endif
