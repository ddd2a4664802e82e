// When spawns, adds, removes, destroys and events take effect.
#include "rig/blank_game.h"

TestSuite(changes, .fini = close_rig);

static rtk_entity first, second;
static tick_fn *reaction;

static void on_spawned(rtk_tick *tick) {
    say("spawned%d", rtk_read(tick, Mark)->id);
}

static void on_destroyed(rtk_tick *tick) {
    cr_expect(rtk_alive(tick, tick->entities[0]));
    say("destroyed%d", rtk_read(tick, Mark)->id);
}

static void on_hit(rtk_tick *tick) {
    const Health *health = rtk_get(tick, tick->entities[0], Health);
    say("hit%d:%d", rtk_read(tick, Hit)->amount, health ? health->points : -1);
    if (reaction) {
        reaction(tick);
    }
}

static void list_marks(rtk_tick *tick) {
    for (uint32_t i = 0; i < tick->count; i++) {
        say("saw%d", rtk_read(tick, Mark)[i].id);
    }
}

static void declare(rtk_game *game) {
    declare_blank_match(game);
    RTK_ON(game, rtk_spawned, on_spawned, RTK_READ(Mark));
    RTK_ON(game, rtk_destroyed, on_destroyed, RTK_READ(Mark));
    RTK_ON(game, Hit, on_hit, RTK_WITH(Mark));
    RTK_SYSTEM(game, list_marks, RTK_READ(Mark), RTK_WITH(Red));
}

static void hit(rtk_tick *tick, rtk_entity target, int32_t amount) {
    rtk_emit(tick, target, RTK_VALUE(Hit, amount));
}

static void spawn_first(rtk_tick *tick) {
    first = rtk_spawn(tick, MARK(1), HEALTH(10));
}

static rtk_match *start_with_first(void) {
    rtk_match *match = start_match(declare);
    in_tick(match, spawn_first);
    take_said();
    return match;
}

static void change_everything(rtk_tick *tick) {
    second = rtk_spawn(tick, MARK(2), RTK_DEFAULT(Red));
    cr_expect_eq(rtk_add(tick, first, RTK_DEFAULT(Red)), RTK_OK);
    cr_expect_eq(rtk_remove(tick, first, Health), RTK_OK);
    hit(tick, first, 1);
    cr_expect_not(rtk_alive(tick, second) || rtk_has(tick, second, Mark));
    cr_expect(rtk_has(tick, first, Health) && !rtk_has(tick, first, Red));
    say("made");
}

static void destroy_second(rtk_tick *tick) {
    cr_expect_eq(rtk_destroy(tick, second), RTK_OK);
    cr_expect(rtk_alive(tick, second));
    rtk_remove(tick, first, Red);
}

Test(changes, deferred_changes_apply_at_the_end_of_the_phase) {
    rtk_match *match = start_with_first();
    in_tick(match, change_everything);
    expect_said("made spawned2 hit1:-1");
    cr_expect_eq(count_with(world_of(match), RTK_TYPE(Red)), 2);
    in_tick(match, destroy_second);
    expect_said("saw1 saw2 destroyed2");
    cr_expect_eq(count_with(world_of(match), NULL), 1);
}

static void interleave(rtk_tick *tick) {
    second = rtk_spawn(tick, MARK(2));
    hit(tick, second, 1);
    rtk_add(tick, second, HEALTH(20));
    hit(tick, second, 2);
    rtk_add(tick, second, HEALTH(30));
    hit(tick, second, 3);
    rtk_remove(tick, second, Health);
    hit(tick, second, 4);
    rtk_destroy(tick, second);
    hit(tick, first, 5);
}

Test(changes, deferred_changes_apply_in_the_order_they_were_made) {
    in_tick(start_with_first(), interleave);
    expect_said("spawned2 hit1:-1 hit2:20 hit3:30 hit4:-1 destroyed2 hit5:10");
}

static void hit_first(rtk_tick *tick) {
    hit(tick, first, 1);
}

static void split(rtk_tick *tick) {
    int32_t amount = rtk_read(tick, Hit)->amount;
    if (amount < 3) {
        hit(tick, rtk_spawn(tick, MARK(amount + 1)), amount + 1);
        rtk_destroy(tick, tick->entities[0]);
    }
}

Test(changes, deferred_changes_made_by_handlers_settle_in_the_same_tick) {
    rtk_match *match = start_with_first();
    reaction = split;
    in_tick(match, hit_first);
    expect_said("hit1:10 spawned2 hit2:-1 destroyed1 spawned3 hit3:-1 destroyed2");
    cr_expect_eq(count_with(world_of(match), NULL), 1);
}

static int32_t chain_length;

static void chain(rtk_tick *tick) {
    int32_t amount = rtk_read(tick, Hit)->amount;
    rtk_write(tick, Score)->points = amount;
    if (amount < chain_length) {
        hit(tick, first, amount + 1);
        rtk_spawn(tick, RTK_DEFAULT(Red));
    }
}

static void declare_chain(rtk_game *game) {
    declare_blank_match(game);
    RTK_ON(game, Hit, chain, RTK_WITH(Mark), RTK_WRITE(Score));
}

Test(changes, deferred_changes_past_the_depth_limit_fail_identically_on_every_machine) {
    rtk_match *match = start_match(declare_chain);
    in_tick(match, spawn_first);
    chain_length = RTK_MAX_CHANGE_DEPTH;
    in_tick(match, hit_first);
    cr_expect_eq(get(world_of(match), NO_ENTITY, Score)->points, RTK_MAX_CHANGE_DEPTH);

    rtk_match *replica = create_replica(match);
    chain_length = INT32_MAX;
    cr_expect_eq(try_in_tick(match, hit_first), RTK_LIMIT);
    cr_expect_eq(try_in_tick(replica, hit_first), RTK_LIMIT);
    expect_words(rtk_match_error(match), WORDS("chain", "4096"));
    cr_expect_eq(get(world_of(match), NO_ENTITY, Score)->points, RTK_MAX_CHANGE_DEPTH + 1);
    step(match);
    step(replica);
    cr_expect_eq(hash_of(match), hash_of(replica));
    cr_expect_eq(hash_of(match), hash_of(create_replica(match)), "a spawn was left half made");
}

static uint32_t accepted_hits;

static void multiply(rtk_tick *tick) {
    for (int i = 0; i < 200; i++) {
        accepted_hits += rtk_emit(tick, first, RTK_VALUE(Hit, 0)) == RTK_OK;
    }
}

static void declare_explosion(rtk_game *game) {
    declare_blank_match(game);
    RTK_ON(game, Hit, multiply, RTK_WITH(Mark), RTK_WITHOUT(Blue));
}

Test(changes, deferred_changes_past_the_count_limit_fail_the_tick) {
    rtk_match *match = start_match(declare_explosion);
    in_tick(match, spawn_first);
    cr_expect_eq(try_in_tick(match, hit_first), RTK_LIMIT);
    cr_expect_eq(1 + accepted_hits, RTK_MAX_CHANGES_PER_PHASE);
    step(match);
}

static void destroy_between_hits(rtk_tick *tick) {
    hit(tick, first, 1);
    rtk_destroy(tick, first);
    hit(tick, first, 2);
    rtk_destroy(tick, first);
    rtk_add(tick, first, RTK_DEFAULT(Red));
}

static void declare_unselective(rtk_game *game) {
    declare_blank_match(game);
    RTK_ON(game, Hit, on_hit);
    RTK_ON(game, rtk_destroyed, on_destroyed, RTK_READ(Mark));
}

Test(changes, deferred_changes_drop_an_event_whose_target_has_gone) {
    rtk_match *match = start_match(declare_unselective);
    in_tick(match, spawn_first);
    in_tick(match, destroy_between_hits);
    expect_said("hit1:10 destroyed1");
    cr_expect_eq(count_with(world_of(match), RTK_TYPE(Red)), 0);
}

static void spawn_red(rtk_tick *tick) {
    rtk_spawn(tick, MARK(1), RTK_DEFAULT(Red));
}

static void declare_flush(rtk_game *game) {
    RTK_GAME(game, .name = "flush");
    RTK_SYSTEM(game, spawn_red, RTK_FLUSH);
    RTK_SYSTEM(game, list_marks, RTK_READ(Mark), RTK_WITH(Red));
}

Test(changes, a_flush_applies_them_before_the_next_system) {
    step(start_match(declare_flush));
    expect_said("saw1");
}

static void spawn_scenes(rtk_tick *tick) {
    first = rtk_spawn(tick, MARK(1));
    second = rtk_spawn_in(tick, &first, MARK(2));
    rtk_spawn_in(tick, &second, MARK(3));
    rtk_spawn_in(tick, &first, MARK(4));
    rtk_spawn(tick, MARK(5));
}

static void destroy_first(rtk_tick *tick) {
    rtk_destroy(tick, first);
}

Test(changes, local_scenes_unloading_a_match_scene_destroys_what_it_owns) {
    rtk_match *match = start_match(declare);
    in_tick(match, spawn_scenes);
    rtk_match *replica = create_replica(match);
    take_said();
    in_tick(replica, destroy_first);
    expect_words(take_said(), WORDS("destroyed1", "destroyed2", "destroyed3", "destroyed4"));
    cr_expect_eq(count_with(world_of(replica), NULL), 1);

    in_tick(match, destroy_second);
    const rtk_world *world = world_of(match);
    cr_expect_eq(count_with(world, NULL), 3);
    cr_expect(has(world, marked(world, 1), Mark) && has(world, marked(world, 4), Mark));
}

static void spawn_into_a_dying_scene(rtk_tick *tick) {
    rtk_destroy(tick, first);
    rtk_spawn_in(tick, &first, MARK(2));
}

Test(changes, local_scenes_own_what_is_spawned_in_them_as_they_unload) {
    rtk_match *match = start_with_first();
    in_tick(match, spawn_into_a_dying_scene);
    cr_expect_eq(count_with(world_of(match), NULL), 0);
}
