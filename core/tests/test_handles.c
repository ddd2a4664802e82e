// Handles and identities of entities that are gone.
#include "match/ecs.h"
#include "rig/blank_game.h"

TestSuite(handles, .fini = close_rig);

typedef struct {
    rtk_entity target;
} Aim;
RTK_COMMAND(Aim, RTK_FIELD(target));

static rtk_entity old, newest;

static void spawn_old(rtk_tick *tick) {
    old = rtk_spawn(tick, MARK(1), HEALTH(10));
}

static void destroy_old(rtk_tick *tick) {
    rtk_destroy(tick, old);
}

static void spawn_newest(rtk_tick *tick) {
    newest = rtk_spawn(tick, MARK(2), HEALTH(10));
}

static void use_old(rtk_tick *tick) {
    cr_expect_not(rtk_alive(tick, old));
    cr_expect_null(rtk_get(tick, old, Health));
    cr_expect_null(rtk_edit(tick, old, Health));
    cr_expect_eq(rtk_add(tick, old, HEALTH(1)), RTK_NOT_FOUND);
    cr_expect_eq(rtk_remove(tick, old, Health), RTK_NOT_FOUND);
    cr_expect_eq(rtk_emit(tick, old, RTK_DEFAULT(Hit)), RTK_NOT_FOUND);
    cr_expect_eq(rtk_snap(tick, old), RTK_NOT_FOUND);
    cr_expect_eq(rtk_destroy(tick, old), RTK_NOT_FOUND);
}

Test(handles, stale_handle_never_resolves_even_after_its_slot_is_reused) {
    rtk_match *match = start_match(declare_blank_match);
    in_tick(match, spawn_old);
    in_tick(match, destroy_old);
    in_tick(match, use_old);
    for (int i = 0; i < 2000 && (i == 0 || newest.slot != old.slot); i++) {
        in_tick(match, spawn_newest);
    }
    cr_assert_eq(newest.slot, old.slot);
    cr_expect_neq(newest.generation, old.generation);
    in_tick(match, use_old);
    cr_expect_null(get(world_of(match), old, Health));
    cr_expect_eq(get(world_of(match), newest, Health)->points, 10);
}

Test(handles, stale_handle_is_safe_to_ask_about_whatever_its_bits) {
    rtk_match *match = start_match(declare_blank_match);
    in_tick(match, spawn_newest);
    const rtk_entity wild[] = {
        {0},
        {UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX},
        {RTK_MAX_ENTITIES, 1, 0, 0},
        {newest.slot + 1, 0, 0, 0},
        {newest.slot + 1, 1, 0, 0},
        {newest.slot, newest.generation + 1, newest.born, newest.digest},
        {newest.slot, newest.generation, newest.born + 1, newest.digest},
        {newest.slot, newest.generation, newest.born, newest.digest + 1},
    };
    for (size_t i = 0; i < COUNT(wild); i++) {
        old = wild[i];
        in_tick(match, use_old);
    }
    cr_expect(has(world_of(match), newest, Health));
}

// Nothing public can age a slot by four billion generations, so this edits a snapshot.
static void age_vacant_slot(rtk_match *match, uint32_t slot, uint32_t generation) {
    const rtk_world *world = world_of(match);
    rt_vacant_row *row = rt_edit_row((rt_store *)rt_store_of(world), RT_COLUMN_VACANT, slot);
    cr_assert_not_null(row);
    row->generation = generation;
    rtk_match_restore(match, world);
}

Test(handles, stale_handle_slot_retires_when_its_generations_run_out) {
    rtk_match *match = start_match(declare_blank_match);
    in_tick(match, spawn_old);
    in_tick(match, destroy_old);
    age_vacant_slot(match, old.slot, UINT32_MAX - 1);
    in_tick(match, spawn_old);
    cr_assert_eq(old.generation, UINT32_MAX);
    in_tick(match, destroy_old);

    rtk_match *replica = create_replica(match);
    for (int i = 0; i < 600; i++) {
        in_tick(match, spawn_newest);
        in_tick(replica, spawn_newest);
        cr_assert(newest.slot != old.slot && newest.generation == 1);
    }
    cr_expect_eq(hash_of(replica), hash_of(match));
    in_tick(match, use_old);
}

static void on_aim(rtk_tick *tick) {
    say("command:%d", rtk_alive(tick, rtk_read(tick, Aim)->target));
    say("input:%d", rtk_alive(tick, rtk_input(tick, tick->sender, Controls)->target));
}

static void declare_aim(rtk_game *game) {
    declare_blank_match(game);
    RTK_ON(game, Aim, on_aim);
}

static void aim_at(rtk_match *match, rtk_entity target) {
    const rtk_game *game = rtk_world_game(world_of(match));
    uint8_t inputs[4 * RTK_MAX_INPUT_BYTES] = {0};
    uint8_t encoded[RTK_MAX_COMMAND_BYTES];
    char problem[RTK_PROBLEM_BYTES];
    rtk_command command = {{1}, {encoded, 0}};
    rtk_value aim = RTK_VALUE(Aim, target);
    cr_assert_eq(rtk_encode_input(game, &(Controls){.target = target}, inputs, problem), RTK_OK);
    cr_assert_eq(rtk_encode_command(game, aim, encoded, &command.encoded.size, problem), RTK_OK);
    rtk_record record = next_record(match);
    record.inputs = inputs;
    record.commands = &command;
    record.command_count = 1;
    step_with(match, &record);
}

Test(handles, stale_handle_in_a_command_or_input_misses_the_handles_other_holder) {
    rtk_match *match = start_match(declare_aim);
    const rtk_world *start = world_of(match);
    in_tick(match, spawn_old);
    rtk_match_restore(match, start);
    in_tick(match, spawn_newest);
    cr_assert(old.slot == newest.slot && old.generation == newest.generation);
    aim_at(match, old);
    expect_said("command:0 input:0");
    aim_at(match, newest);
    expect_said("command:1 input:1");
}

Test(handles, hints_never_change_which_slot_is_given_out) {
    enum {
        STEPS = 60000
    };
    static rtk_entity held[STEPS];
    const rt_store *start = rt_store_of(world_of(start_match(declare_blank_match)));
    rt_store hinted = rt_store_share(start);
    rt_store plain = rt_store_share(start);
    rt_slot_hints hints = {0};
    uint32_t count = 0;
    rtk_random random = rtk_random_seeded(1);
    for (uint32_t step = 0; step < STEPS; step++) {
        // The world fills and drains in turn, with a few kinds and then with more than have hints.
        bool is_filling = step / 5000 % 2 == 0;
        uint32_t kinds = step < STEPS / 2 ? 3 + step / 5000 : 2 * RT_HINTED_KINDS;
        if (count == 0 || (rtk_random_below(&random, 20) > 0) == is_filling) {
            uint32_t kind = rtk_random_below(&random, kinds) + step / 10000;
            held[count] = rt_reserve_entity(&hinted, &hints, kind, 0, 0);
            rtk_entity expected = rt_reserve_entity(&plain, &(rt_slot_hints){0}, kind, 0, 0);
            cr_assert(rtk_same_entity(held[count++], expected), "step %u", step);
        } else {
            rtk_entity *chosen = &held[rtk_random_below(&random, count)];
            rt_erase_entity(&hinted, &hints, *chosen);
            rt_erase_entity(&plain, &(rt_slot_hints){0}, *chosen);
            *chosen = held[--count];
        }
    }
    rt_store_release(&hinted);
    rt_store_release(&plain);
}
