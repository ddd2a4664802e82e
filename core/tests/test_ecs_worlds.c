// The worlds of a match on the ECS: their singletons, and loading, restoring and comparing them.
#include "rig/full_game.h"
#include "rig/network.h"
#include "rig/replicas.h"

TestSuite(ecs_worlds, .fini = close_rig);

typedef struct {
    rtk_random dice;
    int32_t level;
} Luck, Plot;
RTK_SINGLETON(Luck, RTK_FIELD(dice), RTK_FIELD(level, .initial = 3));
RTK_SINGLETON(Plot, RTK_FIELD(dice), RTK_FIELD(level, .initial = 4));

typedef struct {
    rtk_random dice;
} Fate, Charm;
RTK_COMPONENT(Charm, RTK_FIELD(dice));
RTK_COMPONENT(Fate, RTK_FIELD(dice));

static rtk_entity fated;

static void declare(rtk_game *game) {
    declare_blank_game(game);
    rtk_add_type(game, RTK_TYPE(Luck));
    rtk_add_type(game, RTK_TYPE(Charm));
    rtk_set_audience(game, RTK_TYPE(Plot), RTK_AUDIENCE_SERVER);
    rtk_set_audience(game, RTK_TYPE(Fate), RTK_AUDIENCE_SERVER);
}

static void spawn_fated(rtk_tick *tick) {
    fated = rtk_spawn(tick, RTK_DEFAULT(Charm), RTK_DEFAULT(Fate));
}

static bool same_dice(const void *a, const void *b) {
    return memcmp(a, b, sizeof(rtk_random)) == 0;
}

Test(ecs_worlds, no_leak_as_only_restricted_generators_follow_the_secret_seed) {
    const rtk_game *game = build_game(declare);
    const rtk_type *types[] = {RTK_TYPE(Luck), RTK_TYPE(Charm), RTK_TYPE(Plot), RTK_TYPE(Fate)};
    const rtk_world *worlds[3];
    const rtk_match_desc descs[] = {{.game = game, .seed = 1, .secret_seed = 1},
                                    {.game = game, .seed = 2, .secret_seed = 1},
                                    {.game = game, .seed = 1, .secret_seed = 2}};
    for (size_t i = 0; i < COUNT(descs); i++) {
        rtk_match *match = create_match(descs[i]);
        serve_tick(match, NULL, spawn_fated);
        worlds[i] = world_of(match);
    }
    for (size_t i = 1; i < COUNT(descs); i++) {
        for (size_t t = 0; t < COUNT(types); t++) {
            rtk_entity entity = types[t]->role == RTK_ROLE_COMPONENT ? fated : NO_ENTITY;
            if (!same_dice(rtk_world_get(worlds[0], entity, types[t]),
                           rtk_world_get(worlds[i], entity, types[t]))) {
                say("%zu:%s", i, types[t]->name);
            }
        }
    }
    expect_said("1:Luck 1:Charm 2:Plot 2:Fate");
}

static void score(rtk_tick *tick) {
    rtk_write(tick, Score)->points = 8;
}

Test(ecs_worlds, a_server_that_restores_a_public_save_gets_new_restricted_singletons) {
    rtk_match *first = start_match(declare);
    rtk_record record = plan_tick(first, score, NULL);
    record.players = 5;
    step_with(first, &record);
    cr_expect_eq(rtk_world_players(world_of(first)), 5);

    rtk_match *second = start_match(declare);
    load_into(second, save(world_of(first)));
    const rtk_world *world = world_of(second);
    cr_expect(rtk_world_tick(world) == 1 && rtk_world_players(world) == 5);
    cr_expect_eq(get(world, NO_ENTITY, Score)->points, 8);
    cr_expect_eq(get(world, NO_ENTITY, Luck)->level, 3);
    cr_expect_eq(get(world, NO_ENTITY, Plot)->level, 4);
    cr_expect_not(has(world, NO_ENTITY, rtk_self));
    cr_expect_eq(rtk_world_hash(world), hash_of(first));
}

static void expect_damaged(rtk_match *match, const uint8_t *bytes, size_t size) {
    const rtk_world *world;
    cr_expect_eq(rtk_match_load(match, (rtk_bytes){bytes, size}, &world), RTK_BAD_DATA);
    cr_expect_null(world);
    cr_expect_str_eq(rtk_match_error(match), "the saved world is damaged or cut off");
}

Test(ecs_worlds, a_save_needs_its_header_its_hash_its_singletons_and_nothing_more) {
    rtk_match *match = start_match(declare);
    uint8_t bytes[512];
    const uint32_t singletons[] = {RT_COLUMN_MATCH, column_in(match, RTK_TYPE(Luck)),
                                   column_in(match, RTK_TYPE(Score))};
    for (size_t i = 0; i < COUNT(singletons); i++) {
        rt_ecs_world lacking = {{.match = match}, rt_store_share(rt_store_of(live_world(match)))};
        rt_erase_row(&lacking.store, singletons[i], 0);
        rt_buffer saved = rt_fixed(bytes, sizeof bytes);
        rt_ecs_simulation.save(&lacking.world, false, &saved);
        rt_store_release(&lacking.store);
        expect_damaged(match, bytes, saved.size);
    }
    rtk_bytes whole = save(world_of(match));
    memcpy(bytes, whole.data, whole.size);
    bytes[whole.size] = 0;
    expect_damaged(match, bytes, whole.size + 1);
    expect_damaged(match, bytes, 7);
    bytes[8]++;
    expect_damaged(match, bytes, whole.size);
    bytes[0]++;
    const rtk_world *world;
    cr_expect_eq(rtk_match_load(match, (rtk_bytes){bytes, whole.size}, &world), RTK_BAD_DATA);
    expect_words(rtk_match_error(match), WORDS("another schema"));
}

static bool say_field(void *context, const rtk_difference *difference) {
    (void)context;
    say("%s", difference->field);
    return true;
}

// Its local worlds have as many columns as its match has public ones.
static void declare_lean(rtk_game *game) {
    RTK_GAME(game, .name = "lean", .tick_rate = TICK_RATE);
    rtk_add_type(game, RTK_TYPE(Score));
    rtk_add_type(game, RTK_TYPE(Settings));
}

static void declare_with_local_tag(rtk_game *game) {
    declare_lean(game);
    rtk_add_local_type(game, RTK_TYPE(Red));
}

Test(ecs_worlds, worlds_with_other_columns_differ_without_any_field_being_compared) {
    const rtk_world *of_match = world_of(start_match(declare_lean));
    const rtk_world *local = world_on(launch(declare_lean), RTK_WORLD_LOCAL);
    const rtk_world *wider = world_on(launch(declare_with_local_tag), RTK_WORLD_LOCAL);
    cr_expect(rtk_world_diff(of_match, local, say_field, NULL));
    cr_expect(rtk_world_diff(local, wider, say_field, NULL));
    cr_expect_not(rtk_world_diff(local, local, say_field, NULL));
    expect_said("");
}

Test(ecs_worlds, a_snapshot_that_finds_no_memory_is_null_and_keeps_nothing) {
    static const rtk_world *worlds[4096];
    rtk_match *match = start_match(declare);
    heap.fail_at = heap.allocations + 1;
    size_t count = 0;
    while (count < COUNT(worlds) && (worlds[count] = rtk_match_snapshot(match))) {
        count++;
    }
    cr_expect_lt(count, COUNT(worlds));
    while (count > 0) {
        rtk_world_release(worlds[--count]);
    }
}

Test(ecs_worlds, an_adapters_world_has_no_rows) {
    rtk_game *game;
    cr_assert_eq(build_full_game(ADAPTED, 1, counted_allocator(), &game), RTK_OK);
    rtk_match *match;
    cr_assert_eq(rtk_match_create(&(rtk_match_desc){sizeof(rtk_match_desc), .game = game}, &match),
                 RTK_OK);
    cr_expect_eq(rt_store_of(live_world(match)), rt_store_of(NULL));
    rtk_match_destroy(match);
    rtk_game_destroy(game);
}
