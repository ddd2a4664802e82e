// A server's match and its replicas, stepped by hand with no network between them.
#ifndef RETICK_TESTS_REPLICAS_H
#define RETICK_TESTS_REPLICAS_H

#include "match/viewer.h"
#include "rig/blank_game.h"

#include <stdlib.h>

static inline const rt_type *type_in(const rtk_match *match, const rtk_type *type) {
    return rt_schema_find(&match->game->schema, type);
}

static inline uint16_t column_in(const rtk_match *match, const rtk_type *type) {
    return type_in(match, type)->column[RT_MATCH];
}

// Valid until the match's next step.
static inline const rtk_world *live_world(rtk_match *match) {
    return match->simulation->live(match);
}

static inline void observe_match(rtk_match *match, void (*note)(void *, const rtk_note *),
                                 uint64_t kinds) {
    match->notifier.observer = (rtk_observer){note, NULL, kinds};
}

// The next tick's record. The two functions, which may be NULL, replace all hooks.
static inline rtk_record plan_tick(rtk_match *match, tick_fn *shared, tick_fn *on_server) {
    rtk_record record = next_record(match);
    clear_hooks();
    if (shared) {
        hook_at(record.tick, shared);
    }
    if (on_server) {
        hook_on_server_at(record.tick, on_server);
    }
    return record;
}

// Runs that tick, and returns its record for replicas.
static inline rtk_record serve_tick(rtk_match *server, tick_fn *shared, tick_fn *on_server) {
    rtk_record record = plan_tick(server, shared, on_server);
    step_with(server, &record);
    record.patch = rtk_match_patch(server);
    return record;
}

static inline void predict_tick(rtk_match *replica, rtk_record record) {
    replica->notifier.predicted = true;
    step_with(replica, &record);
    replica->notifier.predicted = false;
}

// The bytes last until the test ends.
static inline rtk_command command_from(const rtk_match *match, uint32_t player, rtk_value value) {
    uint8_t *bytes = calloc(1, RTK_MAX_COMMAND_BYTES);
    on_close(free, bytes);
    size_t size = 0;
    char problem[RTK_PROBLEM_BYTES];
    cr_assert_eq(rtk_encode_command(match->game, value, bytes, &size, problem), RTK_OK, "%s",
                 problem);
    return (rtk_command){{player}, {bytes, size}};
}

static inline rtk_record with_command(rtk_record record, const rtk_command *command) {
    record.commands = command;
    record.command_count = 1;
    return record;
}

// A replica that also gets the restricted rows of one player.
typedef struct Follower {
    rtk_match *server, *replica;
    rt_viewer *viewer;
    rt_view_request request;
    rt_memory memory;
    rt_buffer wire, update; // the latest, of which the second may be the whole world
    bool has_block;
} Follower;

static inline rtk_bytes update_of(const Follower *follower) {
    return (rtk_bytes){follower->update.data, follower->update.size};
}

static inline void send_whole_world(Follower *follower) {
    follower->request.before = NULL;
    follower->update.size = 0;
    rt_ecs_simulation.save(follower->request.after, false, &follower->update);
    cr_assert_not(rt_write_restricted(follower->viewer, &follower->request, &follower->update));
    load_into(follower->replica, update_of(follower));
    rt_expect_updates(live_world(follower->replica));
}

static inline void close_follower(void *object) {
    Follower *follower = object;
    rt_close_viewer(follower->viewer);
    rt_buffer_free(&follower->wire);
    rt_buffer_free(&follower->update);
    rtk_world_release(follower->request.after);
    free(follower);
}

static inline Follower *add_follower(rtk_match *server, uint32_t player) {
    Follower *follower = malloc(sizeof *follower);
    *follower = (Follower){server, create_replica(server), rt_open_viewer(server),
                           .request = {.after = rtk_match_snapshot(server), .player = {player}},
                           .memory = {.allocator = counted_allocator()}};
    follower->wire = follower->update = rt_growing(&follower->memory);
    on_close(close_follower, follower);
    send_whole_world(follower);
    return follower;
}

// Takes the record of the server's latest tick.
static inline void follow(Follower *follower, rtk_record record) {
    rt_view_request *request = &follower->request;
    request->before = request->after;
    request->after = rtk_match_snapshot(follower->server);
    rt_buffer *wire = &follower->wire;
    wire->size = follower->update.size = 0;
    follower->has_block = rt_write_restricted(follower->viewer, request, wire);
    cr_assert(!wire->size ||
              rt_decode_update(follower->replica, record.tick, (rtk_bytes){wire->data, wire->size},
                               &follower->update));
    rtk_world_release(request->before);
    record.patch = rtk_match_patch(follower->server);
    record.restricted = update_of(follower);
    step_with(follower->replica, &record);
}

#endif
