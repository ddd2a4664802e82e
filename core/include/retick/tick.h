// What match code can do. It runs identically on all machines, and may be run again after a
// rollback.
#ifndef RETICK_TICK_H
#define RETICK_TICK_H

#include <retick/access.h>

RTK_BEGIN_C

// The runtime fills this in, and it is read-only. A system is called for each batch of the entities
// that it selects, or once if it selects none. A handler's batch is its event's target.
struct rtk_tick {
    uint32_t count;
    const rtk_entity *entities;
    float dt;          // the length of a tick in seconds
    uint32_t number;   // wraps: see rtk_ticks_after
    uint64_t elapsed;  // ticks since the match started
    uint64_t players;  // bit n - 1 is set while player n is in the match
    rtk_player sender; // of the command being handled
    void *user;        // from the declaration
};

// A player's input for this tick: the defaults for nobody, or for a player who isn't there.
#define rtk_input(tick, player, T) ((const T *)rtk_tick_input(tick, player, RTK_TYPE(T)))
// Any entity's component, to change at once, or NULL. The code must declare RTK_WRITE(T).
#define rtk_edit(tick, entity, T) ((T *)rtk_tick_edit(tick, entity, RTK_TYPE(T)))

// False for an entity that is gone, and for one whose spawn hasn't been applied yet.
RTK_API bool rtk_alive(rtk_tick *tick, rtk_entity entity);
#define rtk_has(tick, entity, T) (rtk_tick_get(tick, entity, RTK_TYPE(T)) != NULL)

// The first entity of a declared query that this player owns, or no entity.
RTK_API rtk_entity rtk_owned_by(rtk_tick *tick, rtk_player player, const rtk_query *query);

// The match's own generator.
RTK_API rtk_random *rtk_match_random(rtk_tick *tick);

// The changes below apply at the end of the phase, in the order they were made. They can name an
// entity that was only just spawned. For one that is gone they return RTK_NOT_FOUND.

// Takes values, such as RTK_MAKE(Body, .position = at). Returns no entity if that fails.
#define rtk_spawn(tick, ...) rtk_spawn_values(tick, NULL, RTK_VALUES_(__VA_ARGS__))
// The same within a scene, which is any entity: destroying a scene destroys all that is in it.
#define rtk_spawn_in(tick, scene, ...) rtk_spawn_values(tick, scene, RTK_VALUES_(__VA_ARGS__))
RTK_API rtk_status rtk_destroy(rtk_tick *tick, rtk_entity entity);
// Replaces the component if the entity has it already.
RTK_API rtk_status rtk_add(rtk_tick *tick, rtk_entity entity, rtk_value component);
#define rtk_remove(tick, entity, T) rtk_remove_type(tick, entity, RTK_TYPE(T))
// An event for one entity, and one for the match as a whole.
RTK_API rtk_status rtk_emit(rtk_tick *tick, rtk_entity target, rtk_value event);
RTK_API rtk_status rtk_announce(rtk_tick *tick, rtk_value event);
// Says that the entity jumped, so that views neither blend nor smooth it across this tick.
RTK_API rtk_status rtk_snap(rtk_tick *tick, rtk_entity entity);

// These cost nothing outside the harness. The first marks a state that tests should reach, and the
// second checks an invariant.
RTK_API void rtk_reach(rtk_tick *tick, const char *state);
RTK_API void rtk_require(rtk_tick *tick, bool holds, const char *format, ...) RTK_PRINTF(3, 4);

// The macros call these. `values` ends with one that has no type.
RTK_API const void *rtk_tick_input(rtk_tick *tick, rtk_player player, const rtk_type *type);
RTK_API void *rtk_tick_edit(rtk_tick *tick, rtk_entity entity, const rtk_type *type);
RTK_API rtk_entity rtk_spawn_values(rtk_tick *tick, const rtk_entity *scene,
                                    const rtk_value *values);
RTK_API rtk_status rtk_remove_type(rtk_tick *tick, rtk_entity entity, const rtk_type *type);

RTK_END_C

#endif
