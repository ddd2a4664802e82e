// Streams of spawns, changes to rows and containers, ticks, rollbacks and transfers, run on a world
// and on the naive model. A replica follows by records, and must keep the same hash and visit
// entities in the same order.
#include "rig/model.h"
#include "support/games.h"

typedef enum operation {
    // These four change rows, as `Change` has them: first row (2), count, points.
    SPAWN = CHANGES, // count, healthy
    SPAWN_IN,        // scene (2), healthy
    CONTAINERS,      // count, and then the changes that dyn_model_change takes
    END_TICK,
    KEEP,     // which of the checkpoints the current state replaces
    GO_BACK,  // which of them
    TRANSFER, // the replica gets the world afresh, as bytes
    OPERATIONS
} operation;

enum {
    CHECKPOINTS = 3,
    MAX_TICKS = 24,
    MAX_CHANGES = 3000
};

const char *const goals[] = {"several pages", "a reused slot",     "a patch", "a rollback",
                             "a transfer",    "a large container", NULL};

typedef struct checkpoint {
    Model model;
    const rtk_world *world, *replicated;
    uint64_t hash;
} checkpoint;

static checkpoint checkpoints[CHECKPOINTS];
static rtk_match *match, *replica;
static rt_reader script; // at the tick's first change
static uint32_t changes_left;

// Up to 255 rows, so that a few bytes fill pages, but mostly just one.
static uint32_t get_count(rt_reader *in) {
    uint32_t count = get_byte(in);
    count = count < 128 ? 1 + count % 4 : count;
    count = count < changes_left ? count : changes_left;
    changes_left -= count;
    return count;
}

static Row *get_row(rt_reader *in) {
    uint64_t index = rt_get_uint(in, 2);
    return model.count ? &model.rows[index % model.count] : NULL;
}

static void make_changes(rtk_tick *tick) {
    while (script.left && *script.at % OPERATIONS < END_TICK) {
        unsigned what = get_byte(&script) % OPERATIONS;
        if (what == CONTAINERS) {
            uint32_t count = get_count(&script);
            dyn_model_change(tick, &model.depot, &script, count < script.left ? count : 0);
            continue;
        }
        Row *row = what == SPAWN ? NULL : get_row(&script);
        uint32_t count = get_count(&script);
        uint8_t value = get_byte(&script);
        for (uint32_t i = 0; i < count; i++) {
            if (what >= SPAWN) {
                model_spawn(tick, value & 1, row && row->alive ? row : NULL);
            } else if (row && row + i < model.rows + model.count) {
                model_change(tick, row + i, (Change)what, value);
            }
        }
    }
}

static void check(const rtk_world *world, const Model *expected) {
    const char *mismatch = model_mismatch(world, expected);
    REQUIRE(!mismatch, "at tick %u %s", rtk_world_tick(world), mismatch);
}

static void run_tick(rt_reader *in) {
    static Model before;
    const rtk_world *world = rtk_match_snapshot(match);
    rtk_record record = {sizeof record, .tick = rtk_world_tick(world) + 1, .players = 1};
    rtk_world_release(world);
    model_copy(&before, &model);
    uint32_t budget = changes_left;
    script = *in;
    visit_digest = 0;
    REQUIRE(rtk_match_step(match, &record) == RTK_OK, "%s", rtk_match_error(match));
    uint64_t visits = visit_digest;
    world = rtk_match_snapshot(match);
    record.patch = rtk_match_patch(match);
    reach_if(record.patch.size, "a patch");
    if (!rtk_game_get_info(rtk_world_game(world))->has_server_phase) {
        model_copy(&model, &before);
        changes_left = budget;
        script = *in;
    }
    visit_digest = 0;
    REQUIRE(rtk_match_step(replica, &record) == RTK_OK, "%s", rtk_match_error(replica));
    *in = script;

    const rtk_world *replicated = rtk_match_snapshot(replica);
    check(world, &model);
    REQUIRE(visit_digest == visits && rtk_world_hash(replicated) == rtk_world_hash(world),
            "the replica parts from the match at tick %u", record.tick);
    rtk_entity last = model.count ? model.rows[model.count - 1].entity : (rtk_entity){0};
    reach_if(last.slot > 512, "several pages");
    reach_if(last.generation > 1, "a reused slot");
    reach_if(model.depot.stocks[0].list.count > 64, "a large container");
    rtk_world_release(world);
    rtk_world_release(replicated);
}

static void transfer(void) {
    const rtk_world *world = rtk_match_snapshot(match);
    rt_buffer saved = rt_growing(&plain_memory);
    rtk_world_save(world, append_to_buffer, &saved);
    rtk_world_release(world);
    // Loading hashes every page afresh, so it also finds a cached hash that has gone stale.
    REQUIRE(rtk_match_load(replica, contents_of(&saved), &world) == RTK_OK, "%s",
            rtk_match_error(replica));
    check(world, &model);
    rtk_match_restore(replica, world);
    rtk_world_release(world);
    rt_buffer_free(&saved);
}

// Whatever has happened since, a snapshot is still what it was.
static void let_go(checkpoint *kept) {
    if (kept->world) {
        check(kept->world, &kept->model);
        REQUIRE(rtk_world_hash(kept->world) == kept->hash, "a snapshot's hash has changed");
    }
    rtk_world_release(kept->world);
    rtk_world_release(kept->replicated);
    kept->world = kept->replicated = NULL;
}

static void operate(rt_reader *in) {
    unsigned what = get_byte(in) % OPERATIONS;
    checkpoint *kept =
        what == KEEP || what == GO_BACK ? &checkpoints[get_byte(in) % CHECKPOINTS] : NULL;
    if (what == KEEP) {
        let_go(kept);
        model_copy(&kept->model, &model);
        kept->world = rtk_match_snapshot(match);
        kept->replicated = rtk_match_snapshot(replica);
        kept->hash = rtk_world_hash(kept->world);
    } else if (what == GO_BACK && kept->world) {
        model_copy(&model, &kept->model);
        rtk_match_restore(match, kept->world);
        rtk_match_restore(replica, kept->replicated);
        reach_if(true, "a rollback");
    } else if (what == TRANSFER) {
        transfer();
        reach_if(model.count, "a transfer");
    }
}

void run_input(uint8_t choice, rt_reader in) {
    static rtk_game *games[2];
    rtk_game **game = &games[choice % 2];
    rtk_build_desc build = {sizeof build,
                            .declare = choice % 2 ? declare_model_on_server : declare_model};
    REQUIRE(*game || rtk_game_build(&build, game) == RTK_OK, "%s", rtk_game_error(*game));
    rtk_match_create(
        &(rtk_match_desc){sizeof(rtk_match_desc), *game, .allocator = bounded_allocator}, &match);
    replica = open_replica(*game);
    model_script = make_changes;
    memset(&model, 0, offsetof(Model, rows));
    changes_left = MAX_CHANGES;
    transfer();
    for (int i = 0; in.left && i < MAX_TICKS; i++) {
        run_tick(&in);
        operate(&in);
    }
    transfer();
    for (size_t i = 0; i < CHECKPOINTS; i++) {
        let_go(&checkpoints[i]);
    }
    rtk_match_destroy(match);
    rtk_match_destroy(replica);
}

static void write_seed(const char *name, unsigned on_server, uint8_t count) {
    // clang-format off
    const uint8_t history[] = {
        SPAWN, count, 1,  SPAWN, count, 0,  SPAWN, count, 0,  SPAWN_IN, 1, 0, 2, 1,  KEEP, 0,
        SET_HEALTH, 3, 0, count, 7,  TOGGLE_RED, 0, 0, 3, 0,  END_TICK,
        CONTAINERS, 3,  0, count, 0,  24, 99, 0,  44, 50, 0,  52, 0, 0,  CONTAINERS, 1,  64, 1, 0,  12, 2, 0,
        DESTROY, 1, 0, count, 0,  REMOVE_HEALTH, 0, 0, 0, 0,  TRANSFER,
        SPAWN, 0, 1,  GO_BACK, 0,
        SPAWN, 1, 0,  END_TICK};
    // clang-format on
    rt_buffer seed = rt_growing(&plain_memory);
    rt_put_bytes(&seed, history, sizeof history);
    save_seed(name, on_server, &seed);
}

void write_seeds(void) {
    write_seed("few", 0, 3);
    write_seed("few-on-server", 1, 3);
    write_seed("many", 0, 200);
}
