// Running out of memory at each allocation of a server phase, and of the replica that follows it.
#include "rig/replicas.h"

TestSuite(server_memory, .fini = close_rig);

// Each has a size of its own, so that its first page needs an allocation of its own.
typedef struct {
    float at, rest[100];
} Spot;
RTK_COMPONENT(Spot, RTK_FIELD(at, .flags = RTK_POSITION), RTK_ARRAY_FIELD(rest));

typedef struct {
    int32_t health, rest[200];
} Vitals;
RTK_COMPONENT(Vitals, RTK_FIELD(health), RTK_ARRAY_FIELD(rest));

typedef struct {
    float fill, rest[400];
} Bar;
RTK_COMPONENT(Bar, RTK_FIELD(fill, .max = 100, .bits = 8), RTK_ARRAY_FIELD(rest));

static void spawn_drone(rtk_tick *tick) {
    rtk_entity drone = rtk_spawn(tick, RTK_DEFAULT(Spot), RTK_DEFAULT(Vitals), HEALTH(1));
    rtk_give_control(tick, (rtk_player){1}, drone);
    rtk_emit(tick, rtk_spawn(tick, MARK(1)), RTK_DEFAULT(Hit));
}

static void announce(rtk_tick *tick) {
    rtk_announce(tick, RTK_DEFAULT(Hit));
}

static void take_hit(rtk_tick *tick) {
    rtk_write(tick, Score)->points += rtk_read(tick, Hit)->amount;
    if (tick->count) {
        rtk_destroy(tick, tick->entities[0]);
    }
}

static void wear(rtk_tick *tick) {
    rtk_write(tick, Vitals)->health += rtk_read(tick, Health)->points;
    rtk_write(tick, Bar)->fill = 1;
}

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "memory", .input = RTK_TYPE(Controls));
    RTK_AUDIENCE(game, Spot, .audience = RTK_AUDIENCE_NEAR, .cell_size = 1);
    rtk_set_audience(game, RTK_TYPE(Vitals), RTK_AUDIENCE_CONTROLLER);
    RTK_SUMMARY(game, .from = RTK_TYPE(Vitals), .value = "health", .to = RTK_TYPE(Bar),
                .field = "fill");
    rtk_publish_event(game, RTK_TYPE(Hit));
    rtk_allow_owner_writes(game, RTK_TYPE(Mark));
    RTK_SYSTEM(game, announce);
    RTK_SYSTEM(game, announce, RTK_IN_PIPELINE("again"));
    RTK_SYSTEM(game, spawn_drone, RTK_ON_SERVER);
    RTK_SYSTEM(game, wear, RTK_ON_SERVER, RTK_WRITE(Vitals), RTK_WRITE(Bar), RTK_READ(Health));
    RTK_ON(game, Hit, take_hit, RTK_ON_SERVER, RTK_WRITE(Score));
}

static void observe(void *context, const rtk_note *note) {
    (void)context;
    cr_assert(note->kind != RTK_NOTE_ERROR || !note->type, "%s", note->text);
}

static bool succeeds(rtk_status status) {
    cr_assert(status == RTK_OK || status == RTK_NO_MEMORY, "%s when allocation %zu fails",
              rtk_status_name(status), heap.fail_at);
    return status == RTK_OK;
}

static bool run_tick(rtk_match *server, rtk_match *replica, rt_viewer *viewer, uint32_t tick) {
    rtk_record record = {sizeof record, .tick = tick, .players = 1};
    rt_view_request request = {rtk_match_snapshot(server), .player = {1}};
    rt_buffer wire = rt_growing(&server->memory), update = wire;
    bool going = request.before && succeeds(rtk_match_step(server, &record));
    if (going) {
        request.after = live_world(server);
        rt_write_restricted(viewer, &request, &wire);
        if (wire.size && !server->memory.exhausted) {
            rt_decode_update(replica, tick, (rtk_bytes){wire.data, wire.size}, &update);
        }
        record.patch = rtk_match_patch(server);
        record.restricted = (rtk_bytes){update.data, update.size};
        going = !server->memory.exhausted && !replica->memory.exhausted &&
                succeeds(rtk_match_step(replica, &record));
    }
    rt_buffer_free(&wire);
    rt_buffer_free(&update);
    rtk_world_release(request.before);
    return going;
}

static bool play(const rtk_game *game, rtk_bytes start, uint64_t kinds) {
    rtk_match_desc desc = {
        sizeof desc, game, counted_allocator(), {observe, NULL, kinds}, .seed = 1};
    rtk_match *server = NULL, *replica = NULL;
    const rtk_world *world = NULL;
    bool going = succeeds(rtk_match_create(&desc, &server));
    rt_viewer *viewer = going ? rt_open_viewer(server) : NULL;
    desc.replica = true;
    going = viewer && succeeds(rtk_match_create(&desc, &replica)) &&
            succeeds(rtk_match_load(replica, start, &world)) &&
            succeeds(rtk_match_restore(replica, world));
    if (going) {
        rt_buffer rows = rt_growing(&server->memory);
        rt_write_restricted(viewer, &(rt_view_request){.after = live_world(server)}, &rows);
        rt_buffer_free(&rows);
        rt_expect_updates(world);
        going = !server->memory.exhausted && !replica->memory.exhausted;
    }
    for (uint32_t tick = 1; going && tick <= 3; tick++) {
        going = run_tick(server, replica, viewer, tick);
    }
    if (viewer) {
        rt_close_viewer(viewer);
    }
    rtk_world_release(world);
    rtk_match_destroy(replica);
    rtk_match_destroy(server);
    return going;
}

static bool is_last_failure(size_t bytes, bool finished) {
    cr_assert_eq(heap.bytes, bytes, "a leak when allocation %zu fails", heap.fail_at);
    bool is_last = heap.allocations < heap.fail_at;
    cr_assert_eq(finished, is_last, "allocation %zu", heap.fail_at);
    heap.allocations = 0;
    heap.fail_at = is_last ? 1 : heap.fail_at + 1;
    return is_last;
}

Test(server_memory, a_server_and_its_replica_report_any_failed_allocation_and_leak_nothing) {
    rtk_match *match = start_match(declare);
    rtk_bytes start = save(world_of(match));
    size_t bytes = heap.bytes;
    heap.allocations = 0;
    heap.fail_at = 1;
    while (!is_last_failure(bytes, play(match->game, start, UINT64_MAX))) {
    }
    while (!is_last_failure(bytes, play(match->game, start, RTK_NOTE_BIT(RTK_NOTE_EVENT)))) {
    }
}

static size_t room_bytes;

// A game's declarations share an arena, so few of them ever make an allocation of their own.
static void declare_in_little_room(rtk_game *game) {
    enum {
        BLOCK_BYTES = 1 << 16 // the arena adds half as much again
    };
    declare_blank_match(game);
    RTK_SYSTEM(game, announce, RTK_IN_PIPELINE("again"));
    rt_arena_alloc(&game->schema.arena, BLOCK_BYTES);
    rt_arena_alloc(&game->schema.arena, BLOCK_BYTES / 2 - room_bytes);
    heap.fail_at = heap.allocations + 1;
    rtk_allow_owner_writes(game, RTK_TYPE(Mark));
}

Test(server_memory, declaring_the_runtimes_commands_survives_a_full_arena_at_any_point) {
    for (room_bytes = 0; room_bytes < 4096; room_bytes += 32) {
        rtk_game *game;
        rtk_build_desc desc = {sizeof desc, declare_in_little_room,
                               .allocator = counted_allocator()};
        cr_assert_eq(rtk_game_build(&desc, &game), RTK_NO_MEMORY, "%zu bytes", room_bytes);
        rtk_game_destroy(game);
    }
}
