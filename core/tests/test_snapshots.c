// Snapshots and saved worlds: what they cost, what rolls back with them, and damage to them.
#include "rig/kinds.h"

#include <stdlib.h>
#include <string.h>

TestSuite(snapshots, .fini = close_rig);

typedef struct {
    rtk_random random;
} Dice, Deck;
RTK_COMPONENT(Dice, RTK_FIELD(random));
RTK_SINGLETON(Deck, RTK_FIELD(random));

static rtk_entity dice[3];
static uint64_t samples[4];

static void spawn_dice(rtk_tick *tick) {
    dice[0] = rtk_spawn(tick, RTK_DEFAULT(Dice));
    dice[1] = rtk_spawn(tick, MARK(1));
    rtk_add(tick, dice[1], RTK_DEFAULT(Dice));
    dice[2] = rtk_spawn(tick, RTK_VALUE(Dice, {77}));
}

static void draw(rtk_tick *tick) {
    samples[0] = rtk_random_bits(rtk_match_random(tick));
    samples[1] = rtk_random_bits(&rtk_write(tick, Deck)->random);
    samples[2] = rtk_random_bits(&rtk_edit(tick, dice[0], Dice)->random);
    samples[3] = rtk_random_bits(&rtk_edit(tick, dice[1], Dice)->random);
}

static void declare_dice(rtk_game *game) {
    RTK_GAME(game, .name = "dice");
    rtk_add_type(game, RTK_TYPE(Mark));
    RTK_ON(game, rtk_started, spawn_dice);
    RTK_SYSTEM(game, draw, RTK_WRITE(Deck), RTK_WRITE(Dice, RTK_BY_HANDLE));
}

static rtk_match *start_dice(uint64_t seed) {
    return create_match((rtk_match_desc){.game = build_game(declare_dice), .seed = seed});
}

// How many of the next tick's random numbers equal any of these.
static int repeats(rtk_match *match, const uint64_t earlier[4]) {
    step(match);
    int count = 0;
    for (int i = 0; i < 16; i++) {
        count += samples[i / 4] == earlier[i % 4];
    }
    return count;
}

Test(snapshots, match_random_generators_are_each_seeded_from_the_matchs_seed) {
    uint64_t first[4];
    rtk_match *match = start_dice(1);
    step(match);
    memcpy(first, samples, sizeof first);
    cr_expect_eq(get(world_of(match), dice[2], Dice)->random.state, 77);
    cr_expect_eq(repeats(start_dice(1), first), 4);
    cr_expect_eq(repeats(start_dice(2), first), 0);
}

Test(snapshots, match_random_generators_roll_back_and_are_saved) {
    uint64_t first[4];
    rtk_match *match = start_dice(1);
    const rtk_world *start = world_of(match);
    rtk_match *replica = create_replica(match);
    step(match);
    memcpy(first, samples, sizeof first);
    cr_expect_eq(repeats(match, first), 0);
    rtk_match_restore(match, start);
    cr_expect_eq(repeats(match, first), 4);
    cr_expect_eq(repeats(replica, first), 4);
}

static rtk_entity last;

static void spawn_crowd(rtk_tick *tick) {
    for (int32_t i = 0; i < 100000; i++) {
        last = rtk_spawn(tick, MARK(i), HEALTH(i));
    }
}

static void edit_last(rtk_tick *tick) {
    rtk_edit(tick, last, Health)->points++;
}

Test(snapshots, share_all_that_did_not_change) {
    rtk_match *match = start_match(declare_blank_match);
    in_tick(match, spawn_crowd);
    step(match);
    world_of(match);
    size_t before = heap.bytes;
    for (int i = 0; i < 10; i++) {
        in_tick(match, edit_last);
        world_of(match);
    }
    size_t one_column = 100000 * sizeof(Health);
    cr_expect_lt(heap.bytes, before + one_column, "%zu bytes more", heap.bytes - before);
}

Test(snapshots, outlive_their_match) {
    rtk_match_desc desc = {sizeof desc, build_game(declare_dice), .allocator = counted_allocator()};
    rtk_match *match;
    cr_assert_eq(rtk_match_create(&desc, &match), RTK_OK);
    const rtk_world *world = world_of(match);
    uint64_t hash = hash_of(match);
    step(match);
    rtk_match_destroy(match);
    cr_expect_eq(rtk_world_hash(world), hash);
    cr_expect_eq(get(world, dice[2], Dice)->random.state, 77);
}

static void spawn_variety(rtk_tick *tick) {
    Plain plain;
    Bag bag;
    fill_plain(&plain, 0);
    fill_bag(&bag, 0);
    rtk_entity scene = rtk_spawn(tick, RTK_COPY(Plain, &plain), MARK(1));
    rtk_spawn_in(tick, &scene, RTK_COPY(Bag, &bag), RTK_DEFAULT(Red));
    rtk_destroy(tick, rtk_spawn(tick, MARK(2)));
    rtk_spawn_in(tick, &scene, MARK(3));
}

RTK_QUERY(everything_marked, RTK_READ(Mark));

static void churn(rtk_tick *tick) {
    for (rtk_rows rows = rtk_each(tick, &everything_marked); rtk_next(&rows);) {
        for (uint32_t i = 0; i < rows.count; i++) {
            rtk_destroy(tick, rows.entities[i]);
        }
    }
    spawn_variety(tick);
}

static void declare_variety(rtk_game *game) {
    RTK_GAME(game, .name = "variety");
    rtk_add_type(game, RTK_TYPE(Plain));
    rtk_add_type(game, RTK_TYPE(Bag));
    rtk_add_type(game, RTK_TYPE(Red));
    RTK_SYSTEM(game, churn, RTK_USES(everything_marked));
}

// A world that loads must be one that can be played on, saved and loaded again.
static rtk_status load_and_play(rtk_match *match, const uint8_t *bytes, size_t size) {
    uint8_t *exact = malloc(size + !size); // so that a sanitizer sees any read past the end
    memcpy(exact, bytes, size);
    const rtk_world *world = NULL;
    rtk_status status = rtk_match_load(match, (rtk_bytes){exact, size}, &world);
    free(exact);
    if (status == RTK_OK) {
        rtk_match_restore(match, world);
        rtk_world_release(world);
        step(match);
        step(match);
        uint64_t hash = hash_of(match);
        load_into(match, save(world_of(match)));
        cr_assert_eq(hash_of(match), hash);
    }
    return status;
}

Test(snapshots, a_damaged_save_is_refused_or_valid) {
    rtk_match *match = start_match(declare_variety);
    step(match);
    rtk_bytes saved = save(world_of(match));
    uint8_t *bytes = calloc(saved.size + 1, 1);
    on_close(free, bytes);
    memcpy(bytes, saved.data, saved.size);
    cr_assert_eq(load_and_play(match, bytes, saved.size), RTK_OK);
    cr_expect_eq(load_and_play(match, bytes, saved.size + 1), RTK_BAD_DATA);
    for (size_t at = 0; at < saved.size; at++) {
        cr_assert_eq(load_and_play(match, bytes, at), RTK_BAD_DATA, "cut to %zu bytes", at);
        for (unsigned flip = 1; flip < 256; flip = flip * 4 + 3) {
            bytes[at] ^= (uint8_t)flip;
            rtk_status status = load_and_play(match, bytes, saved.size);
            cr_assert(status == RTK_OK || status == RTK_BAD_DATA, "byte %zu", at);
            bytes[at] ^= (uint8_t)flip;
        }
    }
}

Test(snapshots, a_save_from_another_schema_is_refused) {
    rtk_bytes saved = save(world_of(start_dice(1)));
    cr_expect_eq(load_and_play(start_match(declare_variety), saved.data, saved.size), RTK_BAD_DATA);
}
