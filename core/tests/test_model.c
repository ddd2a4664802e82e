// Random histories, run on a world and on a naive model of it, with rollbacks and late joiners.
#include "rig/stage.h"

#include <string.h>

TestSuite(model, .fini = close_rig);

enum {
    MOST_ROWS = 6000,
    TICKS = 24
};

typedef struct Row {
    rtk_entity entity;
    bool alive, red, healthy;
    int32_t points;
} Row;

// A row's index is its entity's Mark.
typedef struct Model {
    uint32_t count;
    Row rows[MOST_ROWS];
} Model;

static Model model;
static uint64_t history_seed;
static uint64_t visit_digest;

static void spawn_some(rtk_tick *tick, rtk_random *random) {
    uint32_t count = rtk_random_below(random, 100) ? 1 : 300;
    for (; count > 0 && model.count < MOST_ROWS; count--) {
        int32_t id = (int32_t)model.count++;
        Row *row = &model.rows[id];
        *row = (Row){.alive = true, .healthy = rtk_random_below(random, 4), .points = 100};
        row->entity = row->healthy ? rtk_spawn(tick, MARK(id), RTK_DEFAULT(Health))
                                   : rtk_spawn(tick, MARK(id));
    }
}

static void change_some(rtk_tick *tick, rtk_random *random) {
    uint32_t at = rtk_random_below(random, model.count);
    uint32_t end = at + (rtk_random_below(random, 60) ? 1 : 400);
    uint32_t choice = rtk_random_below(random, 5);
    for (Row *row = &model.rows[at]; at < end && at < model.count; at++, row++) {
        if (choice == 0) {
            rtk_destroy(tick, row->entity);
            row->alive = false;
        } else if (choice == 1) {
            row->points = (int32_t)rtk_random_below(random, 1000);
            row->healthy = true;
            rtk_add(tick, row->entity, HEALTH(row->points));
        } else if (choice == 2) {
            rtk_remove(tick, row->entity, Health);
            row->healthy = false;
        } else if (row->red) {
            rtk_remove(tick, row->entity, Red);
            row->red = false;
        } else {
            rtk_add(tick, row->entity, RTK_DEFAULT(Red));
            row->red = true;
        }
    }
}

static void wear_down(rtk_tick *tick) {
    const Mark *mark = rtk_read(tick, Mark);
    Health *health = rtk_write(tick, Health);
    for (uint32_t i = 0; i < tick->count; i++) {
        health[i].points--;
        visit_digest = visit_digest * 1000003 + (uint64_t)mark[i].id;
    }
    // Where runs end is part of the order, since a system can tell.
    visit_digest += tick->count;
}

static void improvise(rtk_tick *tick) {
    for (Row *row = model.rows; row < model.rows + model.count; row++) {
        cr_assert_eq(rtk_alive(tick, row->entity), row->alive);
        row->points -= !row->red;
    }
    rtk_random random = rtk_random_seeded(history_seed * 1000 + tick->number);
    for (int i = 0; i < 100; i++) {
        (model.count == 0 || rtk_random_below(&random, 3) == 0 ? spawn_some : change_some)(tick,
                                                                                           &random);
    }
}

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "model");
    RTK_SYSTEM(game, wear_down, RTK_READ(Mark), RTK_WRITE(Health), RTK_WITHOUT(Red));
    RTK_SYSTEM(game, improvise);
}

static void check_against(const rtk_world *world, const Model *expected) {
    uint32_t alive = 0;
    for (uint32_t id = 0; id < expected->count; id++) {
        const Row *row = &expected->rows[id];
        const Mark *mark = get(world, row->entity, Mark);
        const Health *health = get(world, row->entity, Health);
        cr_assert(row->alive ? mark && mark->id == (int32_t)id : !mark, "entity %u", id);
        cr_assert(row->alive && row->healthy ? health && health->points == row->points : !health);
        cr_assert_eq(has(world, row->entity, Red), row->alive && row->red);
        alive += row->alive;
    }
    cr_assert_eq(count_with(world, NULL), alive);
}

typedef struct Moment {
    Model model;
    const rtk_world *world;
    uint64_t hash, visits;
} Moment;

static Moment history[TICKS + 1];

static rtk_match *record_history(uint64_t seed) {
    history_seed = seed;
    model.count = 0;
    rtk_match *match = start_match(declare);
    for (int i = 0; i <= TICKS; i++) {
        visit_digest = 0;
        if (i > 0) {
            step(match);
        }
        history[i] = (Moment){model, world_of(match), hash_of(match), visit_digest};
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
