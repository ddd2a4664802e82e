// Worlds of many pages, where systems, hashes and searches take their fast paths.
#include "rig/blank_game.h"
#include "world/hash.h"
#include "world/pool.h"

#include <math.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

TestSuite(pages, .fini = close_rig);

enum {
    CROWD = 9000 // more than a branch holds
};

typedef struct {
    float real;
} Level;
RTK_COMPONENT(Level, RTK_FIELD(real));

typedef struct {
    int32_t whole;
    double precise;
} Depth;
RTK_COMPONENT(Depth, RTK_FIELD(whole), RTK_FIELD(precise));

static rtk_entity crowd[CROWD];

static void add_marks(rtk_tick *tick) {
    Health *health = rtk_write(tick, Health);
    const Mark *marks = rtk_read(tick, Mark);
    for (uint32_t i = 0; i < tick->count; i++) {
        cr_assert(rtk_same_entity(tick->entities[i], crowd[marks[i].id]));
        health[i].points += marks[i].id;
    }
}

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "crowd", .max_players = 1);
    rtk_add_type(game, RTK_TYPE(Red));
    RTK_SYSTEM(game, run_hooks, RTK_WRITE(Level, RTK_BY_HANDLE), RTK_WRITE(Depth, RTK_BY_HANDLE));
    RTK_SYSTEM(game, add_marks, RTK_WRITE(Health), RTK_READ(Mark), RTK_WITHOUT(Red));
}

static void spawn_crowd(rtk_tick *tick) {
    for (int32_t i = 0; i < CROWD; i++) {
        crowd[i] = rtk_spawn(tick, MARK(i), HEALTH(0), RTK_DEFAULT(Level), RTK_DEFAULT(Depth));
    }
}

static rtk_match *start_crowd(void) {
    rtk_match *match = start_match(declare);
    in_tick(match, spawn_crowd);
    return match;
}

static void make_holes(rtk_tick *tick) {
    rtk_add(tick, crowd[1000], RTK_DEFAULT(Red));
    rtk_remove(tick, crowd[2000], Mark);
    rtk_destroy(tick, crowd[8500]);
}

static void expect_runs(const rtk_world *world, int32_t runs, int32_t runs_of_holes) {
    for (int32_t i = 0; i < CROWD; i++) {
        const Health *health = get(world, crowd[i], Health);
        bool is_hole = i == 1000 || i == 2000 || i == 8500;
        cr_assert(health || is_hole);
        if (health && health->points != i * (is_hole ? runs_of_holes : runs)) {
            cr_assert_fail("entity %d has %d", i, health->points);
        }
    }
}

Test(pages, a_system_visits_each_selected_row_once_and_leaves_snapshots_alone) {
    rtk_match *match = start_crowd();
    step(match);
    const rtk_world *early = world_of(match);
    in_tick(match, make_holes);
    step(match);
    step(match);
    expect_runs(early, 1, 1);
    expect_runs(world_of(match), 4, 2);
    cr_assert_not(has(world_of(match), crowd[2000], Mark));
}

Test(pages, writing_whole_pages_of_a_world_that_is_no_longer_shared_changes_its_hash) {
    rtk_match *match = start_crowd();
    for (int i = 0; i < 3; i++) {
        const rtk_world *passing = rtk_match_snapshot(match);
        rtk_world_hash(passing);
        rtk_world_release(passing);
        step(match);
    }
    rtk_match *replica = create_replica(match);
    load_into(replica, save(world_of(match)));
    cr_assert_eq(hash_of(replica), hash_of(match));
}

static uint32_t chosen, nan_bits;

static void plant_nan(rtk_tick *tick) {
    memcpy(&rtk_edit(tick, crowd[chosen], Level)->real, &nan_bits, sizeof nan_bits);
}

Test(pages, canonical_hash_ignores_the_bits_of_a_nan_wherever_it_is_in_a_page) {
    rtk_match *match = start_crowd();
    const rtk_world *start = world_of(match);
    // The last page has 40 rows, and so a tail after its vectors.
    for (chosen = CROWD - 40 - 256; chosen < CROWD; chosen++) {
        uint64_t hashes[2];
        for (int i = 0; i < 2; i++) {
            nan_bits = i ? 0xff800001 : 0x7fc00000;
            rtk_match_restore(match, start);
            in_tick(match, plant_nan);
            const rtk_world *world = rtk_match_snapshot(match);
            hashes[i] = rtk_world_hash(world);
            rtk_world_release(world);
        }
        cr_assert_eq(hashes[0], hashes[1], "row %u", chosen);
    }
}

static void plant_nans_and_look_alikes(rtk_tick *tick) {
    rtk_edit(tick, crowd[300], Level)->real = INFINITY;
    rtk_edit(tick, crowd[8999], Level)->real = NAN;
    *rtk_edit(tick, crowd[5], Depth) = (Depth){INT32_MAX, -INFINITY};
    rtk_edit(tick, crowd[4000], Depth)->precise = -NAN;
}

static bool say_field(void *context, const rtk_difference *field) {
    (void)context;
    say("%s@%u", field->field, field->entity.slot);
    return true;
}

Test(pages, each_nan_is_listed_and_nothing_that_only_looks_like_one) {
    rtk_match *match = start_crowd();
    in_tick(match, plant_nans_and_look_alikes);
    rtk_world_each_nan(world_of(match), say_field, NULL);
    expect_said("Depth.precise@4000 Level.real@8999");
}

static void say_slot(void *context, rtk_entity entity) {
    (void)context;
    say("%u.%u", entity.slot, entity.generation);
}

static void spawn_one(rtk_tick *tick) {
    crowd[8500] = rtk_spawn(tick, MARK(8500), HEALTH(0), RTK_DEFAULT(Level), RTK_DEFAULT(Depth));
}

Test(pages, two_holders_of_a_slot_are_each_only_in_their_own_world) {
    rtk_match *match = start_crowd();
    const rtk_world *before = world_of(match);
    in_tick(match, make_holes);
    in_tick(match, spawn_one);
    rtk_world_each_only_in(before, world_of(match), say_slot, NULL);
    rtk_world_each_only_in(world_of(match), before, say_slot, NULL);
    expect_said("8500.1 8500.2");
}

Test(pages, the_hash_is_plain_xxh3_whatever_instructions_make_it) {
    uint8_t bytes[2200];
    rtk_random random = rtk_random_seeded(1);
    for (size_t size = 0; size < sizeof bytes; size++) {
        bytes[size] = (uint8_t)rtk_random_bits(&random);
        cr_assert_eq(rt_hash(bytes + 1, size), XXH3_64bits(bytes + 1, size), "%zu bytes", size);
        cr_assert_eq(rt_hash_seeded(bytes + 1, size, 9), XXH3_64bits_withSeed(bytes + 1, size, 9));
    }
    cr_expect_eq(rt_hash(NULL, 0), XXH3_64bits("", 0));

    const uint8_t words[16] = {1, 2, [8] = 3};
    cr_expect_eq(rt_hash_words((uint64_t[]){0x201}, 1), XXH3_64bits(words, 8));
    cr_expect_eq(rt_hash_words((uint64_t[]){0x201, 3}, 2), XXH3_64bits(words, 16));
    cr_expect_eq(rt_hash_fold(0x201, 3), XXH3_64bits(words, 16));
}

Test(pages, blocks_of_any_size_are_aligned_and_apart) {
    rt_memory memory = {.allocator = counted_allocator()};
    rt_pool pool = {.memory = &memory};
    for (size_t size = sizeof(void *); size < 70000; size += 1 + size / 40) {
        uint8_t *blocks[4];
        for (int i = 0; i < 4; i++) {
            blocks[i] = memset(rt_pool_take(&pool, size), i, size);
        }
        for (int i = 0; i < 4; i++) {
            cr_assert((uintptr_t)blocks[i] % RT_LINE_BYTES == 0 && blocks[i][0] == i &&
                          blocks[i][size - 1] == i,
                      "%zu bytes", size);
            rt_pool_give(&pool, blocks[i], size);
        }
    }
    rt_pool_free(&pool);
}
