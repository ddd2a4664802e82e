// Measures a swarm's match with no network: rollback, iteration, memory and spawning.
#include "base/memory.h"
#include "bench/baseline.h"
#include "bench/measures.h"

#include <retick/inspect.h>
#include <stdlib.h>
#include <string.h>

enum {
    HISTORY_TICKS = 64
};

typedef struct paged {
    rtk_game *game;
    rtk_match *match;
    uint32_t tick;
    uint64_t hashes;
    const rtk_world *saved[HISTORY_TICKS];
    size_t held_bytes, allocations;
    char *entities, *kind;
} paged;

static void *allocate(void *context, size_t size) {
    paged *ours = context;
    ours->held_bytes += size;
    ours->allocations++;
    return malloc(size);
}

static void release(void *context, void *block, size_t size) {
    ((paged *)context)->held_bytes -= size;
    free(block);
}

static const char *option(void *context, const char *key) {
    const paged *ours = context;
    return strcmp(key, "kind") == 0       ? ours->kind
           : strcmp(key, "entities") == 0 ? ours->entities
                                          : NULL;
}

static void paged_tick(void *context) {
    paged *ours = context;
    rtk_record record = {.struct_size = sizeof record, .tick = ++ours->tick, .players = 1};
    if (rtk_match_step(ours->match, &record) != RTK_OK) {
        bench_fail("%s", rtk_match_error(ours->match));
    }
}

static void run_and_save(paged *ours, uint32_t ticks, uint32_t kept) {
    for (uint32_t i = 0; i < ticks; i++) {
        paged_tick(ours);
        const rtk_world **slot = &ours->saved[ours->tick % kept];
        rtk_world_release(*slot);
        *slot = rtk_match_snapshot(ours->match);
        ours->hashes += rtk_world_hash(*slot);
    }
}

static void paged_roll_back(void *context) {
    paged *ours = context;
    // As a client does, it lets go of the ticks that are undone, newest first.
    for (int i = 1; i < ROLLBACK_TICKS; i++, ours->tick--) {
        rtk_world_release(ours->saved[ours->tick % KEPT_TICKS]);
        ours->saved[ours->tick % KEPT_TICKS] = NULL;
    }
    rtk_match_restore(ours->match, ours->saved[ours->tick % KEPT_TICKS]);
    run_and_save(ours, ROLLBACK_TICKS, KEPT_TICKS);
}

static paged *paged_create(workload load, bool saves) {
    paged *ours = must_allocate(1, sizeof *ours);
    ours->entities = must_format("%u", load.entities);
    ours->kind = must_format("%d", (int)load.kind);
    rtk_build_desc build = {
        .struct_size = sizeof build, .declare = retick_game, .option = option, .context = ours};
    if (rtk_game_build(&build, &ours->game) != RTK_OK) {
        bench_fail("%s", rtk_game_error(ours->game));
    }
    rtk_match_desc match = {
        .struct_size = sizeof match, .game = ours->game, .allocator = {allocate, release, ours}};
    if (rtk_match_create(&match, &ours->match) != RTK_OK || *rtk_match_error(ours->match)) {
        bench_fail("the swarm's match didn't start");
    }
    run_and_save(ours, saves ? ROLLBACK_TICKS : 0, KEPT_TICKS);
    return ours;
}

static void paged_destroy(paged *ours) {
    for (int i = 0; i < HISTORY_TICKS; i++) {
        rtk_world_release(ours->saved[i]);
    }
    rtk_match_destroy(ours->match);
    rtk_game_destroy(ours->game);
    free(ours->entities);
    free(ours->kind);
    free(ours);
}

static bool holds(const rtk_world *world, rtk_entity entity, rtk_value expected) {
    const void *value = rtk_world_get(world, entity, expected.type);
    return value && memcmp(value, expected.data, expected.type->size) == 0;
}

// The slower side catches up, and then every byte of every entity must agree. Destroys both.
static void require_same_end(paged *ours, baseline *flat) {
    while (flat->tick < ours->tick) {
        baseline_tick(flat);
    }
    while (ours->tick < flat->tick) {
        paged_tick(ours);
    }
    const rtk_world *world = rtk_match_snapshot(ours->match);
    rtk_entity entity = {0};
    for (uint32_t i = 0; i < flat->count; i++) {
        if (!rtk_world_next(world, NULL, &entity) ||
            !holds(world, entity, RTK_COPY(Position, &flat->positions[i])) ||
            !holds(world, entity, RTK_COPY(Velocity, &flat->velocities[i])) ||
            !holds(world, entity, RTK_COPY(Cold, &flat->cold[i]))) {
            bench_fail("entity %u differs from the baseline's at tick %u", i, ours->tick);
        }
    }
    rtk_world_release(world);
    paged_destroy(ours);
    baseline_destroy(flat);
}

static figure against_baseline(workload load, bool saves) {
    paged *ours = paged_create(load, saves);
    baseline *flat = baseline_create(load.kind, load.entities, saves);
    race_result rates = race_briefly(load, (contender){saves ? paged_roll_back : paged_tick, ours},
                                     (contender){saves ? baseline_roll_back : baseline_tick, flat});
    require_same_end(ours, flat);
    return (figure){rates.ratio, must_format("%.0f against %.0f %s a second", rates.ours,
                                             rates.theirs, saves ? "steps" : "ticks")};
}

figure measure_rollback(workload load) {
    return against_baseline(load, true);
}

figure measure_iteration(workload load) {
    return against_baseline(load, false);
}

figure measure_history_memory(workload load) {
    paged *ours = paged_create(load, false);
    paged_tick(ours);
    double one_mb = (double)ours->held_bytes / 1e6;
    run_and_save(ours, 4 * HISTORY_TICKS, HISTORY_TICKS);
    double all_mb = (double)ours->held_bytes / 1e6;
    paged_destroy(ours);
    return (figure){all_mb / one_mb, must_format("%.2f MB against %.2f MB", all_mb, one_mb)};
}

figure measure_allocations(workload load) {
    paged *ours = paged_create(load, true);
    paged_roll_back(ours);
    paged_roll_back(ours);
    size_t before = ours->allocations;
    int steps = 25;
    for (int i = 0; i < steps; i++) {
        paged_roll_back(ours);
    }
    size_t made = ours->allocations - before;
    paged_destroy(ours);
    return (figure){(double)made / (steps * ROLLBACK_TICKS),
                    must_format("%zu in %d ticks", made, steps * ROLLBACK_TICKS)};
}

figure measure_churn(workload load) {
    paged *ours = paged_create(load, false);
    race_result rates = race_briefly(load, (contender){paged_tick, ours}, (contender){0});
    paged_destroy(ours);
    return (figure){1e9 / rates.ours / swarm_active(load.kind, load.entities),
                    must_copy("nanoseconds for one destroy and one spawn")};
}

static workload tenfold(workload load) {
    load.entities *= 10;
    return load;
}

figure measure_entity_growth(workload load) {
    paged *small = paged_create(load, true), *large = paged_create(tenfold(load), true);
    race_result rates = race_briefly(load, (contender){paged_roll_back, small},
                                     (contender){paged_roll_back, large});
    figure growth = {rates.ratio,
                     must_format("%.0f and %.0f steps a second, in %.0f and %.0f MB", rates.ours,
                                 rates.theirs, (double)small->held_bytes / 1e6,
                                 (double)large->held_bytes / 1e6)};
    paged_destroy(small);
    paged_destroy(large);
    return growth;
}

static void spawn_a_world(void *load) {
    paged_destroy(paged_create(*(workload *)load, false));
}

figure measure_spawn_growth(workload load) {
    workload larger = tenfold(load);
    race_result rates = race(&(race_desc){.ours = {spawn_a_world, &load},
                                          .theirs = {spawn_a_world, &larger},
                                          .rounds = load.is_trial ? 1 : 3});
    return (figure){rates.ratio, must_format("%.0f and %.0f ms to spawn and free a world",
                                             1e3 / rates.ours, 1e3 / rates.theirs)};
}
