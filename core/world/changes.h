// Spawns, adds, removes, destroys and events, kept until their phase or frame ends.
#ifndef RETICK_WORLD_CHANGES_H
#define RETICK_WORLD_CHANGES_H

#include "world/entities.h"

typedef struct rt_changes {
    rt_store *store;
    rt_errors *errors;
    // Runs the handlers of an event, which may make more changes. The target may be no entity.
    void (*deliver)(void *context, const rt_type *event, rtk_entity target, const void *data);
    void *context;
    const rt_type *spawned, *destroyed;

    uint32_t tick; // what entities are born in
    uint64_t seed, secret_seed;
    bool sees_restricted;
    uint32_t
        cause; // any number that the caller sets. A change passes it on to its handlers' changes
    const rtk_recipients *recipients; // of the event being delivered, if it has any

    // For hidden entities, which a replica can't spawn and the shared phase can't destroy.
    bool is_replica, is_shared_phase;
    uint32_t hidden_spawns; // in this tick
    rt_buffer orphans;      // rtk_entity: those whose scene the shared phase destroyed

    rt_slot_hints hints;
    rt_buffer queue;
    rt_arena payloads;
    rt_buffer held; // their containers
    uint32_t depth;
    bool overflowed;
} rt_changes;

// Leaves `deliver` and `context` to the caller.
void rt_changes_init(rt_changes *changes, rt_store *store, rt_errors *errors);
// Gives up its memory. It can still be used.
void rt_changes_free(rt_changes *changes);

// The component that running code has named, if this world and phase have it. Else an error.
const rt_type *rt_usable_component(rt_changes *changes, const rtk_type *desc);

// Whether the entity is hidden from the running code, to which it is like one that is gone.
static inline bool rt_is_out_of_reach(const rt_changes *changes, rtk_entity entity) {
    return !changes->sees_restricted && rt_is_hidden(changes->store->storage->columns, entity);
}

rtk_entity rt_defer_spawn(rt_changes *changes, const rtk_entity *scene, const rtk_value *values);
rtk_status rt_defer_destroy(rt_changes *changes, rtk_entity entity);
rtk_status rt_defer_add(rt_changes *changes, rtk_entity entity, rtk_value component);
rtk_status rt_defer_remove(rt_changes *changes, rtk_entity entity, const rtk_type *component);
rtk_status rt_defer_snap(rt_changes *changes, rtk_entity entity);
// A NULL target means the world as a whole.
rtk_status rt_defer_event(rt_changes *changes, const rtk_entity *target, rtk_value event);

rtk_status rt_defer_event_to(rt_changes *changes, rtk_recipients recipients,
                             const rtk_entity *target, rtk_value event);
// Call it as the server phase begins.
void rt_destroy_orphans(rt_changes *changes);

// Applies them in the order they were made, along with all that their handlers add.
void rt_apply_changes(rt_changes *changes);

// How many are waiting, and a hash of those from the `first` on that is the same on all platforms.
uint32_t rt_changes_count(const rt_changes *changes);
uint64_t rt_changes_hash(const rt_changes *changes, uint32_t first, uint64_t hash);

#endif
