// An entity that stays idle for over half the range of ticks. That takes a year, so these tests
// move the match's own count of ticks, and leave alone whatever is kept about the entity.
#include "match/ecs.h"
#include "rig/blank_game.h"

TestSuite(counters, .fini = close_rig);

typedef struct {
    int32_t coins;
} Purse;
RTK_COMPONENT(Purse, RTK_FIELD(coins));

static rtk_entity sleeper;
static rtk_match *server, *replica;
static rt_viewer *viewer;

static void spawn_sleeper(rtk_tick *tick) {
    sleeper = rtk_spawn(tick, HEALTH(10), RTK_VALUE(Purse, 1), RTK_VALUE(rtk_owner, {1}));
}

static void wake(rtk_tick *tick) {
    rtk_edit(tick, sleeper, Health)->points++;
    rtk_edit(tick, sleeper, Purse)->coins++;
}

static void destroy_sleeper(rtk_tick *tick) {
    rtk_destroy(tick, sleeper);
}

static void declare(rtk_game *game) {
    rtk_set_audience(game, RTK_TYPE(Purse), RTK_AUDIENCE_OWNER);
    RTK_SYSTEM(game, run_server_hooks, RTK_WRITE(Health, RTK_BY_HANDLE),
               RTK_WRITE(Purse, RTK_BY_HANDLE), RTK_ON_SERVER);
}

static void close_viewer(void *unused) {
    (void)unused;
    server->simulation->close_viewer(viewer);
}

// Runs a tick on the server, and then on the replica, which stays player 1's all along.
static void run_tick(tick_fn *on_server) {
    const rtk_world *before = world_of(server);
    rtk_record record = next_record(server);
    if (on_server) {
        hook_on_server_at(record.tick, on_server);
    }
    step_with(server, &record);
    clear_hooks();
    uint8_t storage[2][256];
    rt_buffer wire = rt_fixed(storage[0], sizeof storage[0]);
    rt_buffer rows = rt_fixed(storage[1], sizeof storage[1]);
    rt_view_request request = {before, world_of(server), .player = {1}};
    rt_write_restricted(viewer, &request, &wire);
    cr_assert(!wire.size ||
              rt_decode_update(replica, record.tick, (rtk_bytes){wire.data, wire.size}, &rows));
    record.patch = rtk_match_patch(server);
    record.restricted = (rtk_bytes){rows.data, rows.size};
    step_with(replica, &record);
    cr_assert_eq(hash_of(replica), hash_of(server));
}

static void start(void) {
    server = start_match(declare);
    replica = create_replica(server);
    viewer = server->simulation->open_viewer(server);
    on_close(close_viewer, NULL);
    uint8_t storage[64];
    rt_buffer rows = rt_fixed(storage, sizeof storage);
    rt_write_restricted(viewer, &(rt_view_request){.after = world_of(server)}, &rows);
    rt_expect_updates(world_of(replica));
    run_tick(spawn_sleeper);
}

static void skip_idle_ticks(rtk_match *match, uint32_t ticks) {
    rt_ecs_world *live = &((rt_ecs *)match)->live;
    rt_match_row *row = rt_edit_row(&live->store, RT_COLUMN_MATCH, 0);
    row->elapsed += ticks;
    row->tick = live->world.tick += ticks;
}

Test(counters, skipping_idle_ticks_gives_the_world_that_running_them_does) {
    start();
    skip_idle_ticks(replica, 300);
    for (int i = 0; i < 300; i++) {
        step(server);
    }
    cr_expect_eq(hash_of(replica), hash_of(server));
}

Test(counters, counters_wrap_for_an_entity_left_idle_for_over_half_the_range) {
    start();
    const uint32_t naps[] = {(UINT32_C(1) << 31) + 1, UINT32_C(3) << 30, UINT32_MAX};
    for (int32_t i = 0; i < (int32_t)COUNT(naps); i++) {
        skip_idle_ticks(server, naps[i]);
        skip_idle_ticks(replica, naps[i]);
        run_tick(wake);
        cr_expect_eq(get(world_of(replica), sleeper, Health)->points, 11 + i);
        cr_expect_eq(get(world_of(replica), sleeper, Purse)->coins, 2 + i);
    }
    skip_idle_ticks(server, naps[0]);
    skip_idle_ticks(replica, naps[0]);
    cr_expect(has(world_of(create_replica(server)), sleeper, Health), "a joiner gets it");
    run_tick(destroy_sleeper);
    cr_expect_eq(count_with(world_of(replica), NULL), 0);
}
