// The entity-component simulation: its match, its worlds, and the state of a running tick.
#ifndef RETICK_MATCH_ECS_H
#define RETICK_MATCH_ECS_H

#include "match/game.h"
#include "match/held_rows.h"
#include "match/simulation.h"
#include "match/spawn_log.h"
#include "match/tasks.h"
#include "match/write_check.h"
#include "world/changes.h"
#include "world/handles.h"

#include <retick/tick.h>

extern const rt_simulation rt_ecs_simulation;

typedef struct rt_ecs_world {
    rtk_world world;
    rt_store store;
} rt_ecs_world;

typedef enum rt_phase {
    RT_SETTING_UP,
    RT_SHARED_PHASE,
    RT_SERVER_PHASE,
    RT_PREDICTED_SERVER_PHASE
} rt_phase;

// An event or a command, and which of its handlers get it.
typedef struct rt_delivery {
    const rt_type *event;
    rtk_entity target;
    const void *data;
    rtk_player sender;
    bool to_shared, to_server;
    uint32_t command;   // the id of the one that led to it, or 0
    rt_store as_it_was; // for a Destroyed that waited for the server phase
} rt_delivery;

typedef struct rt_written_rows {
    const rt_type *type;
    uint32_t first, count;
} rt_written_rows;

// Those of the latest tick. See private_events.c.
typedef struct rt_private_events {
    rt_buffer events, rows, values;
    rt_buffer held; // the containers in those
    uint32_t published_count;
} rt_private_events;

typedef struct rt_ecs {
    rtk_match match;
    rt_storage storage;
    rt_ecs_world live;
    rt_changes changes;
    uint8_t *inputs;     // decoded, by player slot
    uint8_t *raw_inputs; // what they were decoded from
    rt_buffer decoded;   // room for one command or input

    rt_phase phase;
    uint64_t pipelines; // those that the host called for this tick
    rt_buffer
        unrounded; // rt_written_rows: what the running code may have written, of quantized types
    rt_buffer postponed; // rt_delivery: the shared phase's events, for the server phase's handlers
    rt_arena postponed_data;
    rt_buffer postponed_held;    // its containers
    const rt_store *phase_start; // during the server phase
    rt_buffer published;
    rt_private_events private_events;
    rt_translated_value translated;
    rt_held_rows received; // on a client
    uint64_t secret_seed;  // for a world that comes without its secrets
    rtk_random stand_in_random;
    uint64_t warned_players;
    rt_write_check writes;
    rt_task_queue tasks;
    rt_spawn_log spawns;
    uint32_t decoded_id; // of the command that was decoded last, or 0
    bool was_set_up;     // its world began here, and wasn't loaded
} rt_ecs;

// The components that a system has asked for while it goes through whole pages.
typedef struct rt_shortcuts {
    uint32_t count;
    struct rt_shortcut {
        const rtk_type *desc;
        rt_node *branch; // NULL until it is asked for in the current one
        uint32_t column;
        bool writable;
    } items[8];
} rt_shortcuts;

// One call of match code. Games get the first member.
typedef struct rt_call {
    rtk_tick tick;
    rt_ecs *ecs;
    const rt_code *code;
    uint32_t first_slot;
    const void *event;
    rt_shortcuts *shortcuts;     // or NULL
    const rt_store *gone_target; // where a destroyed target can still be read, or NULL
    rtk_entity task;             // or no entity
    rtk_resume_ resume;
} rt_call;

// For NULL it is an empty world, so that callers need no case for being outside a match.
const rt_store *rt_store_of(const rtk_world *world);

// Sets up an empty world, and with rt_ecs_add_singletons gives it those. Local worlds use both too.
void rt_ecs_init(rt_ecs *ecs, rt_space space);
void rt_ecs_add_singletons(rt_ecs *ecs, uint64_t seed);

// Runs Started, and one tick.
void rt_ecs_set_up(rt_ecs *ecs);
void rt_ecs_run_tick(rt_ecs *ecs, const rtk_record *record);

// Each returns the value, valid until the next call, or NULL with the reason in `problem`.
const void *rt_decode_input(rt_ecs *ecs, const uint8_t *encoded, char *problem);
const void *rt_decode_command(rt_ecs *ecs, rtk_command command, const rt_type **type,
                              char *problem);

bool rt_is_server_handled(const rtk_match *match, rtk_bytes command);

// calls.c
bool rt_can_run(const rt_ecs *ecs, const rt_code *code);
rt_call rt_begin_call(rt_ecs *ecs, const rt_code *code);
void rt_end_call(rt_ecs *ecs);
void rt_run_system(rt_ecs *ecs, const rt_code *system);
void rt_run_handlers(rt_ecs *ecs, const rt_delivery *delivery);

// tasks.c: those of one kind that are due, in the order of their slots.
void rt_run_match_tasks(rt_ecs *ecs, const rt_code *code);

// spawn_causes.c. Only so many of the first values may be a task's state.
rtk_entity rt_spawn_from(rt_call *call, const rtk_entity *scene, const rtk_value *values,
                         uint32_t task_states);

// seats.c: control passes as the server phase begins, and ends with its entity or its player.
void rt_update_seats(rt_ecs *ecs, bool phase_begins);
// Gives this server's secrets to seats that came without any, in a public save.
void rt_seed_inherited_seats(rt_ecs *ecs);
uint64_t rt_secret_seed_of(const rt_ecs *ecs);

// ownership.c
void rt_detach(rtk_match *match, rtk_player player, rtk_identity identity, rt_buffer *detached);
void rt_attach(rtk_match *match, rtk_entity entity, rtk_player player);
uint64_t rt_referenced_players(const rtk_world *world);

// summaries.c
void rt_update_summaries(rt_ecs *ecs, const rt_store *before);

// The value as rt_translate_handles gives it, which is valid until the next call.
static inline const void *rt_translated(rt_ecs *ecs, const rt_type *type, const void *value,
                                        rt_translate_fn *translate, const void *context) {
    return rt_translate_handles(&ecs->storage, &ecs->translated, type, value, translate, context);
}

// hidden.c

// False, with the reason in `problem`, for an input or a shared command with a hidden entity in it.
bool rt_may_be_relayed(const rtk_game *game, const rt_type *type, const void *value, char *problem);
// Clears, with an error, the handles of hidden entities that public state has gained.
void rt_clear_public_handles(rt_ecs *ecs, const rt_store *before);

// private_events.c
void rt_private_events_init(rt_private_events *kept, rt_memory *memory);
void rt_private_events_clear(rt_ecs *ecs);
void rt_private_events_free(rt_ecs *ecs);
// For the event being delivered. The second is for a client that predicts one with recipients.
void rt_keep_private_event(rt_ecs *ecs, const rt_type *type, rtk_entity target, const void *data);
bool rt_is_own_event(const rt_ecs *ecs, rtk_entity target);

// patch.c
void rt_write_event_target(const rt_ecs *ecs, const rt_type *event, rtk_entity target,
                           rt_buffer *out);
void rt_publish(rt_ecs *ecs, const rt_type *event, rtk_entity target, const void *data);
void rt_write_patch(rt_ecs *ecs, const rt_store *before);
// Like the last one here, false if the bytes are damaged.
bool rt_apply_patch(rt_ecs *ecs, rtk_bytes patch, rtk_bytes restricted);

// viewer.c, client_handles.c and updates.c: see rt_simulation.
rt_viewer *rt_open_viewer(rtk_match *match);
void rt_close_viewer(rt_viewer *viewer);
void rt_forget_rows(rt_viewer *viewer);
bool rt_write_restricted(rt_viewer *viewer, const rt_view_request *request, rt_buffer *out);
size_t rt_resolve_command(rt_viewer *viewer, rtk_command command);
void rt_expect_updates(const rtk_world *world);
bool rt_decode_update(rtk_match *match, uint32_t tick, rtk_bytes wire, rt_buffer *out);
// Leaves the update's private events in *events.
bool rt_apply_restricted(rt_ecs *ecs, rtk_bytes update, rt_reader *events);

#endif
