// The server phase: what reaches a replica through the patch, and what stays on the server.
#include "rig/blank_game.h"

#include <string.h>

TestSuite(server_phase, .fini = close_rig);

typedef struct {
    int32_t code;
} Secret, Plot;
RTK_COMPONENT(Secret, RTK_FIELD(code));
RTK_SINGLETON(Plot, RTK_FIELD(code));

static rtk_entity first, second, third;
static int32_t code;

static void on_spawned(rtk_tick *tick) {
    say("spawned%d", rtk_read(tick, Mark)->id);
}

// Visits whatever a damaged patch left behind.
static void visit(rtk_tick *tick) {
    for (uint32_t i = 0; i < tick->count; i++) {
        cr_expect_eq(rtk_get(tick, tick->entities[i], Health), &rtk_read(tick, Health)[i]);
    }
}

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "server");
    rtk_add_type(game, RTK_TYPE(Red));
    rtk_set_audience(game, RTK_TYPE(Secret), RTK_AUDIENCE_SERVER);
    rtk_set_audience(game, RTK_TYPE(Plot), RTK_AUDIENCE_SERVER);
    RTK_SYSTEM(game, run_server_hooks, RTK_ON_SERVER, RTK_WRITE(Health, RTK_BY_HANDLE),
               RTK_WRITE(Score), RTK_WRITE(Plot));
    RTK_SYSTEM(game, run_hooks);
    RTK_SYSTEM(game, visit, RTK_READ(Health));
    RTK_ON(game, rtk_spawned, on_spawned, RTK_READ(Mark));
}

static void spawn_two(rtk_tick *tick) {
    first = rtk_spawn(tick, MARK(1), HEALTH(10), RTK_DEFAULT(Red));
    second = rtk_spawn(tick, MARK(2), HEALTH(20));
}

static rtk_match *start_with_two(void) {
    rtk_match *match = start_match(declare);
    in_tick(match, spawn_two);
    take_said();
    return match;
}

// Returns the settled record.
static rtk_record on_server(rtk_match *match, tick_fn *function) {
    rtk_record record = next_record(match);
    hook_on_server_at(record.tick, function);
    step_with(match, &record);
    clear_hooks();
    record.patch = rtk_match_patch(match);
    return record;
}

static void change_everything(rtk_tick *tick) {
    rtk_edit(tick, first, Health)->points = 11;
    rtk_write(tick, Score)->points = (int32_t)rtk_random_below(rtk_match_random(tick), 9) + 1;
    rtk_remove(tick, first, Red);
    rtk_destroy(tick, second);
    third = rtk_spawn_in(tick, &first, MARK(3));
    rtk_add(tick, third, HEALTH(30));
}

Test(server_phase, its_writes_spawns_and_destroys_reach_a_replica_through_the_patch) {
    rtk_match *server = start_with_two();
    rtk_match *replica = create_replica(server);
    rtk_record record = on_server(server, change_everything);
    expect_said("spawned3");
    step_with(replica, &record);
    expect_said("");

    const rtk_world *world = world_of(replica);
    cr_expect_eq(hash_of(replica), hash_of(server));
    cr_expect_eq(get(world, first, Health)->points, 11);
    cr_expect_eq(get(world, third, Health)->points, 30);
    cr_expect_gt(get(world, NO_ENTITY, Score)->points, 0);
    cr_expect_not(has(world, first, Red) || has(world, second, Mark));

    in_tick(server, spawn_two);
    in_tick(replica, spawn_two);
    cr_expect_eq(hash_of(replica), hash_of(server));
    cr_expect_eq(rtk_match_patch(server).size, 0);
}

static void see_shared_changes(rtk_tick *tick) {
    say("alive:%d", rtk_alive(tick, first));
}

Test(server_phase, follows_the_shared_phase_and_runs_on_the_server_alone) {
    rtk_match *server = start_match(declare);
    rtk_match *replica = create_replica(server);
    hook_on_server_at(next_record(server).tick, see_shared_changes);
    in_tick(server, spawn_two);
    expect_said("spawned1 spawned2 alive:1");
    in_tick(replica, spawn_two);
    expect_said("spawned1 spawned2");
}

static void keep_secrets(rtk_tick *tick) {
    if (code != 0) {
        rtk_add(tick, first, RTK_VALUE(Secret, code));
        rtk_write(tick, Plot)->code = code;
        rtk_spawn(tick, MARK(3), RTK_VALUE(Secret, code));
    } else {
        rtk_spawn(tick, MARK(3));
    }
}

static void destroy_first(rtk_tick *tick) {
    rtk_destroy(tick, first);
}

Test(server_phase, server_rows_are_never_hashed_saved_or_patched) {
    rtk_match *open = start_with_two();
    rtk_match *secretive = start_with_two();
    rtk_bytes open_patch = on_server(open, keep_secrets).patch;
    code = 1234;
    cr_expect(same_bytes(on_server(secretive, keep_secrets).patch, open_patch));
    cr_expect_eq(get(world_of(secretive), first, Secret)->code, 1234);
    cr_expect_eq(hash_of(secretive), hash_of(open));
    cr_expect(same_bytes(save(world_of(secretive)), save(world_of(open))));
    cr_expect_null(get(world_of(create_replica(secretive)), NO_ENTITY, Plot));

    in_tick(secretive, destroy_first);
    cr_expect_eq(count_with(world_of(secretive), RTK_TYPE(Secret)), 1);
}

static void spawn_pages_of_them(rtk_tick *tick) {
    for (int i = 0; i < 600; i++) {
        spawn_two(tick);
    }
}

static void destroy_third(rtk_tick *tick) {
    rtk_destroy(tick, third);
}

Test(server_phase, a_slot_that_it_frees_is_reused_identically_on_a_replica) {
    rtk_match *server = start_with_two();
    rtk_match *replica = create_replica(server);
    third = first;
    in_tick(server, spawn_pages_of_them);
    in_tick(replica, spawn_pages_of_them);
    rtk_record record = on_server(server, destroy_third);
    step_with(replica, &record);
    in_tick(server, spawn_two);
    in_tick(replica, spawn_two);
    cr_expect_eq(first.slot, third.slot);
    cr_expect_eq(hash_of(replica), hash_of(server));
}

static void get_secret(rtk_tick *tick) {
    cr_expect_null(rtk_get(tick, first, Secret));
}

static void add_secret(rtk_tick *tick) {
    cr_expect_eq(rtk_add(tick, second, RTK_VALUE(Secret, 1)), RTK_MISUSE);
}

static void remove_secret(rtk_tick *tick) {
    cr_expect_eq(rtk_remove(tick, first, Secret), RTK_MISUSE);
}

static void spawn_secret(rtk_tick *tick) {
    cr_expect(rtk_same_entity(rtk_spawn(tick, RTK_VALUE(Secret, 1)), NO_ENTITY));
}

Test(server_phase, shared_code_that_reaches_for_a_server_row_fails_identically_everywhere) {
    rtk_match *server = start_with_two();
    code = 1234;
    on_server(server, keep_secrets);
    rtk_match *replica = create_replica(server);
    tick_fn *attempts[] = {get_secret, add_secret, remove_secret, spawn_secret};
    for (size_t i = 0; i < COUNT(attempts); i++) {
        cr_expect_eq(try_in_tick(server, attempts[i]), RTK_MISUSE);
        cr_expect_eq(try_in_tick(replica, attempts[i]), RTK_MISUSE);
        cr_expect_str_eq(rtk_match_error(server), rtk_match_error(replica));
        expect_words(rtk_match_error(server), WORDS("run_hooks", "Secret", "RTK_ON_SERVER"));
        cr_expect_eq(hash_of(server), hash_of(replica));
    }
    cr_expect_eq(count_with(world_of(server), RTK_TYPE(Secret)), 2);
}

static void declare_shared_filter(rtk_game *game) {
    RTK_SYSTEM(game, get_secret, RTK_READ(Mark), RTK_WITHOUT(Secret));
    declare(game);
}

RTK_QUERY(secrets, RTK_READ(Secret));

static void declare_shared_query(rtk_game *game) {
    declare(game);
    RTK_SYSTEM(game, get_secret, RTK_USES(secrets));
}

static void declare_shared_after_server(rtk_game *game) {
    declare(game);
    RTK_SYSTEM(game, get_secret, RTK_AFTER(run_server_hooks));
}

Test(server_phase, shared_code_that_declares_a_server_row_or_follows_server_code_is_refused) {
    expect_refused(declare_shared_filter, "get_secret", "Secret", "audiences", "RTK_ON_SERVER");
    expect_refused(declare_shared_query, "get_secret", "Secret", "audiences", "RTK_ON_SERVER");
    expect_refused(declare_shared_after_server, "get_secret", "run_server_hooks", "system-sides");
}

Test(server_phase, a_damaged_patch_is_refused_or_leaves_a_valid_world) {
    rtk_match *server = start_with_two();
    rtk_match *replica = create_replica(server);
    const rtk_world *start = world_of(replica);
    rtk_record record = on_server(server, change_everything);
    uint8_t bytes[2048];
    cr_assert_leq(record.patch.size, sizeof bytes);
    record.patch.data = memcpy(bytes, record.patch.data, record.patch.size);
    size_t refused = 0;
    for (size_t i = 0; i < record.patch.size * 3; i++) {
        const uint8_t flip = (const uint8_t[]){0x01, 0x04, 0xFF}[i % 3];
        bytes[i / 3] ^= flip;
        rtk_match_restore(replica, start);
        rtk_status status = rtk_match_step(replica, &record);
        cr_assert(status == RTK_OK || status == RTK_BAD_DATA, "byte %zu", i / 3);
        refused += status == RTK_BAD_DATA;
        try_in_tick(replica, destroy_first);
        try_in_tick(replica, spawn_two);
        hash_of(replica);
        bytes[i / 3] ^= flip;
    }
    cr_expect_gt(refused, 0);
}
