// A machine's local side: its local state and its frames. It learns about the match from a client's
// notes and from the worlds that each frame is given, and knows no netcode.
#ifndef RETICK_LOCAL_LOCAL_H
#define RETICK_LOCAL_LOCAL_H

#include "local/blend.h"
#include "local/display.h"
#include "match/ecs.h"

#include <retick/frame.h>

// The match as a frame sees it. The worlds are NULL outside a match, and `previous` may be NULL
// inside one too.
typedef struct rt_presentation {
    const rtk_world *presented, *previous, *confirmed;
    float blend; // from previous to presented
    rtk_player player;
    rtk_state state;
    rtk_ending ending;
    rtk_pause_state pause;
    uint32_t input_delay_ticks;
    const char *reason; // for the ending; or NULL
} rt_presentation;

typedef enum rt_request_kind {
    RT_NO_REQUEST,
    RT_START,
    RT_JOIN_MATCH,
    RT_LEAVE
} rt_request_kind;

// What local code has asked of its machine. The last request of a frame counts.
typedef struct rt_request {
    rt_request_kind kind;
    rtk_hosting_desc host;
    rtk_join_desc join;
    uint8_t payload[RTK_MAX_PAYLOAD_BYTES]; // of either descriptor, which has only its size
} rt_request;

typedef struct rt_pacing_request {
    bool sets_delay, pauses, resumes;
    rtk_input_delay_desc delay;
} rt_pacing_request;

typedef struct rt_command_sink {
    rtk_status (*send)(void *context, rtk_value command, rt_errors *errors);
    void *context;
    rtk_status (*save)(void *context, void (*write)(void *context, rtk_bytes bytes),
                       void *write_context);
} rt_command_sink;

// The match's events that are queued for local handlers. See events.c.
typedef struct rt_event_queue {
    rtk_heap *heap;
    rt_buffer ticks, spare_ticks;
    uint32_t latest_index; // of the tick that the last event went to
    rt_idmap tallies;
    rt_buffer encoded;
    bool in_match;
    uint32_t confirmed_tick;
    uint64_t passes, events;
    // Whether the code before a hot reload received predicted events, and up to which tick.
    bool has_delivered_ahead;
    uint32_t delivered_until;
} rt_event_queue;

typedef struct rt_local {
    const rtk_game *game;
    rt_ecs *ecs; // the local world, with this side's memory, errors and notes
    rt_command_sink commands;
    rt_request request;
    rt_buffer requested_save; // for request.host, which has only its size
    rt_pacing_request pacing_request;

    rtk_frame frame; // what all the calls of this frame have in common
    uint64_t frame_at_us;
    char reason[RTK_MAX_REASON_BYTES + 1]; // for frame.ending
    rtk_devices frame_devices, sample_devices;
    rtk_devices devices_after_frame; // as the latest frame left them
    rt_arena frame_arena;
    rt_buffer spare_value; // room for an input, an owned write, or any set of local fields

    rt_presentation shown; // retained
    bool match_ended;      // and is still to be torn down
    rt_event_queue event_queue;
    bool knows_control, warned_of_write;
    rtk_entity controls;

    rt_idmap *fields;       // by type
    rt_buffer fresh_fields; // first written in this frame's handlers
    bool in_handlers;
    rt_idmap refs, moved_refs;
    uint64_t ref_serial;

    rt_motion *motions; // by column
    rt_idmap *offsets;
    rt_idmap *updates; // rt_update_blend, by column. NULL if no row's changes can wait
    bool smooths;
    rt_blender predicted, verified, before_correction, after_correction, across_correction;
    const rtk_world *corrected, *corrected_previous; // the ticks last shown, as they were run again
    const rtk_world *verified_from;
    float verified_ticks; // since then

    rt_buffer tasks;
    rt_display display;
} rt_local;

// Runs the Launched handlers. NULL if memory ran out.
rt_local *rt_local_create(const rtk_game *game, rtk_allocator allocator, rtk_observer observer,
                          rt_command_sink commands, uint64_t now_us, uint64_t seed);
void rt_local_destroy(rt_local *local);
// Tears down and frees the old local side. If memory ran out, it keeps that and returns NULL.
rt_local *rt_local_reload(rt_local *old, const rtk_game *game);

// The kinds of note that rt_local_note has to get from the machine's client.
uint64_t rt_local_note_kinds(void);
void rt_local_note(rt_local *local, const rtk_note *note);

// After a match ends, the next frame tears it down, unless rt_local_tear_down already has. Call
// that before another match starts.
void rt_local_end_match(rt_local *local);
void rt_local_tear_down(rt_local *local);
rtk_status rt_local_frame(rt_local *local, uint64_t now_us, const rt_presentation *presentation);

rtk_status rt_local_run_pipeline(rt_local *local, uint32_t pipeline);

// Builds the player's input. False if the game has no sampler, or that made an invalid input.
bool rt_local_sample(rt_local *local, rtk_player player, uint8_t *encoded);
void rt_set_key(rt_local *local, uint32_t key, bool down);
void rt_type_text(rt_local *local, const char *utf8);
void rt_clear_device_events(rtk_devices *devices);

// Copies and checks a caller's descriptor.
rtk_status rt_read_input_delay(rtk_input_delay_desc *ours, const rtk_input_delay_desc *desc,
                               rt_errors *errors);

// Sets the size of a payload that is text, and checks the size of any.
rtk_status rt_measure_payload(const void *payload, size_t *size, rt_errors *errors);

// NULL if they were never written.
const void *rt_written_fields(const rt_local *local, const rt_type *type, rtk_entity entity);

static inline rt_memory *rt_local_memory(const rt_local *local) {
    return &local->ecs->match.memory;
}

static inline rtk_heap *rt_local_heap(const rt_local *local) {
    return &local->ecs->storage.heap;
}

// Call this before anything local may come to share a container of the world's.
static inline void rt_local_adopt(const rt_local *local, const rtk_world *world) {
    const rt_storage *storage = rt_store_of(world)->storage;
    if (storage) {
        rt_heap_adopt(rt_local_heap(local), &storage->heap);
    }
}

static inline rt_errors *rt_local_errors(const rt_local *local) {
    return &local->ecs->match.errors;
}

static inline rt_notifier *rt_local_notifier(const rt_local *local) {
    return &local->ecs->match.notifier;
}

#endif
