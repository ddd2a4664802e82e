// The entities that moves can refer to. The slightest change to a run would invalidate an entity's
// identity, so a move holds a selector instead. Its bytes, from the lowest, are a target_kind, an
// index and a component.
#ifndef RETICK_FUZZ_ENTITY_POOL_H
#define RETICK_FUZZ_ENTITY_POOL_H

#include "base/memory.h"

#include <retick/inspect.h>

// The index counts from the newest entity of the kind. If there is none, no entity is selected.
typedef enum target_kind {
    TARGET_NONE,
    TARGET_LIVE,          // in the sender's predicted world
    TARGET_WITH,          // live, and has the selector's component
    TARGET_OWN,           // live, and owned by the sender
    TARGET_NAMED,         // an earlier move referred to it
    TARGET_GONE,          // some machine has had it, but the sender doesn't now
    TARGET_REPLACED,      // gone, and another entity has its slot
    TARGET_HANDLE_REUSED, // gone, and another entity has its whole handle, as after a rollback
    TARGET_PREDICTED,     // live, and spawned after the sender's confirmed tick
    TARGET_KIND_COUNT
} target_kind;

typedef ARRAY_OF(rtk_entity) entity_list;

// All zero is empty.
typedef struct entity_pool {
    entity_list seen, named;
    entity_list by_slot;     // the entity last seen in each slot
    uint32_t confirmed_tick; // of the sender, which the caller sets
} entity_pool;

// Adds the entities of a world to those that have been seen.
void entity_pool_scan(entity_pool *pool, const rtk_world *world);
rtk_entity entity_pool_choose(entity_pool *pool, const rtk_world *world, rtk_player sender,
                              uint64_t selector);
void entity_pool_clear(entity_pool *pool);

#endif
