// What local code can do. It runs on one machine, reads the match, and never changes it.
#ifndef RETICK_FRAME_H
#define RETICK_FRAME_H

#include <retick/access.h>
#include <retick/devices.h>
#include <retick/session.h>

RTK_BEGIN_C

typedef enum rtk_fate {
    RTK_HEARD = 0, // the event itself; the others come later, to handlers marked RTK_WITH_FATE
    RTK_CONFIRMED,
    RTK_RETRACTED,
    RTK_UNKNOWN, // its tick fell in a gap, or the match ended first
} rtk_fate;

// The runtime fills this in, and it is read-only. A view is called for each entity that it selects,
// or once if it selects none. All local code can read and write local singletons.
struct rtk_frame {
    float dt;        // seconds since the last frame, however long that was
    uint64_t number; // from 1; 0 in a Launched handler
    rtk_entity entity;
    rtk_local_entity local_entity;
    rtk_player player; // this machine's; nobody for a spectator, and outside a match
    rtk_state state;
    rtk_ending ending;
    const rtk_devices *devices;
    uint32_t tick;     // of the match event being handled, or else the one presented
    uint64_t event_id; // the same when the event's fate comes
    rtk_fate fate;
    void *user; // from the declaration
    rtk_pause_state pause;
    uint32_t input_delay_ticks;
};

// A sampler reads devices and local singletons, and writes only the input.
struct rtk_sample {
    const rtk_devices *devices;
    rtk_player player;
};

// Sends a command. Apart from input, this is the only way to change the match. An invalid value is
// an error. On a machine that isn't a player in a match, as while it joins or spectates, it just
// returns RTK_MISUSE.
RTK_API rtk_status rtk_send(rtk_frame *frame, rtk_value command);

// These apply after the frame. Starting or joining a match leaves the one that the machine is in.
// NULL means all the defaults. RTK_BAD_DATA, for a saved match that can't be hosted, is no error.
RTK_API rtk_status rtk_host_match(rtk_frame *frame, const rtk_hosting_desc *desc);
RTK_API rtk_status rtk_join_match(rtk_frame *frame, const rtk_join_desc *desc);
RTK_API rtk_status rtk_leave_match(rtk_frame *frame);

// A reference stays valid until a frame finds no component of its entity in either the presented or
// the confirmed world. Then it stays dead. It follows a predicted spawn to which a correction gives
// another identity, so get the entity from rtk_ref_entity, and compare references by `serial`.
RTK_API rtk_ref rtk_ref_to(rtk_frame *frame, rtk_entity entity);
RTK_API bool rtk_ref_alive(rtk_frame *frame, rtk_ref ref);
// Returns no entity once the reference is dead.
RTK_API rtk_entity rtk_ref_entity(rtk_frame *frame, rtk_ref ref);

// Local entities. Changes and events apply at the end of the frame, in the order they were made.
// For an entity that is gone they return RTK_NOT_FOUND.
#define rtk_local_spawn(frame, ...) rtk_local_spawn_values(frame, NULL, RTK_VALUES_(__VA_ARGS__))
// The same within a scene, which is any local entity: destroying it destroys all that is in it.
#define rtk_local_spawn_in(frame, scene, ...)                                                      \
    rtk_local_spawn_values(frame, scene, RTK_VALUES_(__VA_ARGS__))
RTK_API rtk_status rtk_local_destroy(rtk_frame *frame, rtk_local_entity entity);
RTK_API rtk_status rtk_local_add(rtk_frame *frame, rtk_local_entity entity, rtk_value component);
#define rtk_local_remove(frame, entity, T) rtk_local_remove_type(frame, entity, RTK_TYPE(T))
RTK_API rtk_status rtk_local_emit(rtk_frame *frame, rtk_local_entity target, rtk_value event);
RTK_API rtk_status rtk_local_announce(rtk_frame *frame, rtk_value event);
RTK_API bool rtk_local_alive(rtk_frame *frame, rtk_local_entity entity);
// A local entity's component, to read or change at once, or NULL.
#define rtk_local_get(frame, entity, T) ((T *)rtk_local_get_type(frame, entity, RTK_TYPE(T)))

// A task returns how many frames to wait before its next call, or 0 when it is done. Tasks run just
// before the views, and can only access local state. `state` is copied, and the task gets the copy.
// It can use RTK_WAIT, from <retick/tasks.h>.
typedef uint32_t rtk_task_fn(rtk_frame *frame, void *state);
RTK_API rtk_status rtk_start_task(rtk_frame *frame, uint32_t wait_frames, rtk_task_fn *task,
                                  const void *state, size_t state_size);

// These cost nothing outside the harness, which checks that each acquired resource is released
// exactly once.
RTK_API void rtk_acquired(rtk_frame *frame, const char *resource, uint64_t id);
RTK_API void rtk_released(rtk_frame *frame, const char *resource, uint64_t id);
RTK_API void rtk_local_reach(rtk_frame *frame, const char *state);

// The macros call these. `values` ends with one that has no type.
RTK_API rtk_local_entity rtk_local_spawn_values(rtk_frame *frame, const rtk_local_entity *scene,
                                                const rtk_value *values);
RTK_API rtk_status rtk_local_remove_type(rtk_frame *frame, rtk_local_entity entity,
                                         const rtk_type *type);
RTK_API void *rtk_local_get_type(rtk_frame *frame, rtk_local_entity entity, const rtk_type *type);

RTK_END_C

#endif
