// The entities that moves can name. A dial can't hold an identity, which the slightest change to a
// run would spoil, so it holds a way to choose one: sort:1 index:1 component:1, from the low byte.
#ifndef RETICK_FUZZ_ENTITY_POOL_H
#define RETICK_FUZZ_ENTITY_POOL_H

#include "base/memory.h"

#include <retick/inspect.h>

// Each counts from the newest entity of its sort, and gives no entity if there is none.
typedef enum target_kind {
    TARGET_NONE,
    TARGET_LIVE,     // in the sender's predicted world
    TARGET_WITH,     // the same, with a component
    TARGET_OWN,      // the same, and the sender's own
    TARGET_NAMED,    // an earlier move named it
    TARGET_GONE,     // some machine saw it, and the sender doesn't now
    TARGET_REPLACED, // the same, and another has its slot
    TARGET_UNDONE,   // the same, and another has its very handle
    TARGET_KIND_COUNT
} target_kind;

typedef ARRAY_OF(rtk_entity) entity_list;

// All zero is empty.
typedef struct entity_pool {
    entity_list seen, named;
    entity_list by_slot; // the latest that was seen in each
} entity_pool;

void entity_pool_scan(entity_pool *all, const rtk_world *world);
rtk_entity entity_pool_choose(entity_pool *all, const rtk_world *world, rtk_player sender,
                              uint64_t way);
void entity_pool_clear(entity_pool *all);

#endif
