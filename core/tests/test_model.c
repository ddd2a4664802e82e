// Random histories, run on a world and on a naive model of it, with rollbacks and late joiners.
#include "rig/model.h"

TestSuite(model, .fini = close_rig);

enum {
    TICKS = 24
};

static uint64_t history_seed;

static void spawn_some(rtk_tick *tick, rtk_random *random) {
    for (uint32_t count = rtk_random_below(random, 100) ? 1 : 300; count > 0; count--) {
        model_spawn(tick, rtk_random_below(random, 4), NULL);
    }
}

static void change_some(rtk_tick *tick, rtk_random *random) {
    uint32_t at = rtk_random_below(random, model.count);
    uint32_t end = at + (rtk_random_below(random, 60) ? 1 : 400);
    uint32_t choice = rtk_random_below(random, CHANGES + 1);
    Change change = choice < CHANGES ? (Change)choice : TOGGLE_RED;
    for (; at < end && at < model.count; at++) {
        int32_t points = change == SET_HEALTH ? (int32_t)rtk_random_below(random, 1000) : 0;
        model_change(tick, &model.rows[at], change, points);
    }
}

static void improvise(rtk_tick *tick) {
    rtk_random random = rtk_random_seeded(history_seed * 1000 + tick->number);
    for (int i = 0; i < 100; i++) {
        (model.count == 0 || rtk_random_below(&random, 3) == 0 ? spawn_some : change_some)(tick,
                                                                                           &random);
    }
}

static void check_against(const rtk_world *world, const Model *expected) {
    const char *mismatch = model_mismatch(world, expected);
    cr_assert_null(mismatch, "at tick %u %s", rtk_world_tick(world), mismatch);
}

typedef struct Checkpoint {
    Model model;
    const rtk_world *world;
    uint64_t hash, visits;
} Checkpoint;

static Checkpoint history[TICKS + 1];

static rtk_match *record_history(uint64_t seed) {
    history_seed = seed;
    model.count = 0;
    model_script = improvise;
    rtk_match *match = start_match(declare_model);
    for (int i = 0; i <= TICKS; i++) {
        visit_digest = 0;
        if (i > 0) {
            step(match);
        }
        history[i] = (Checkpoint){model, world_of(match), hash_of(match), visit_digest};
    }
    cr_assert_gt(model.count, 1500, "too few entities to fill many pages");
    return match;
}

static void replay_from(rtk_match *match, int from) {
    model = history[from].model;
    cr_assert_eq(hash_of(match), history[from].hash);
    for (int i = from + 1; i <= TICKS; i++) {
        visit_digest = 0;
        step(match);
        cr_assert_eq(visit_digest, history[i].visits, "order at tick %d, from %d", i, from);
        cr_assert_eq(hash_of(match), history[i].hash, "hash at tick %d, from %d", i, from);
    }
}

Test(model, deferred_changes_leave_every_snapshot_equal_to_a_naive_model) {
    for (uint64_t seed = 1; seed <= 4; seed++) {
        record_history(seed);
        for (int i = 0; i <= TICKS; i++) {
            check_against(history[i].world, &history[i].model);
        }
    }
}

Test(model, snapshot_restore_gives_the_same_hashes_after_another_timeline) {
    for (uint64_t seed = 5; seed <= 7; seed++) {
        rtk_match *match = record_history(seed);
        for (int from = 0; from < TICKS; from += 7) {
            cr_assert_eq(rtk_match_restore(match, history[from].world), RTK_OK);
            model = history[from].model;
            history_seed = seed + 100;
            step(match);
            cr_assert_neq(hash_of(match), history[from + 1].hash);
            step(match);

            history_seed = seed;
            cr_assert_eq(rtk_match_restore(match, history[from].world), RTK_OK);
            replay_from(match, from);
        }
    }
}

Test(model, order_from_state_is_the_same_for_a_late_joiner_and_after_a_rollback) {
    for (uint64_t seed = 8; seed <= 10; seed++) {
        rtk_match *match = record_history(seed);
        rtk_match *joiner = create_replica(match);
        for (int from = 3; from < TICKS; from += 8) {
            rtk_bytes saved = save(history[from].world);
            load_into(joiner, saved);
            check_against(world_of(joiner), &history[from].model);
            cr_assert(same_bytes(save(world_of(joiner)), saved));
            replay_from(joiner, from);

            rtk_match_restore(match, history[from].world);
            replay_from(match, from);
        }
    }
}
