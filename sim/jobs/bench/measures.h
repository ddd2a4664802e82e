// The benchmark's measurements.
#ifndef RETICK_BENCH_MEASURES_H
#define RETICK_BENCH_MEASURES_H

#include "bench/swarm.h"
#include "bench/timing.h"

typedef struct workload {
    swarm_kind kind;
    uint32_t entities;
    bool is_trial; // a little of everything, only to show that it runs
} workload;

// `detail` is a description for people, which the caller frees.
typedef struct figure {
    double value;
    char *detail;
} figure;

typedef figure measure(workload load);

// A race with the usual rounds for steps of under a few milliseconds.
static inline race_result race_briefly(workload load, contender ours, contender theirs) {
    return race(
        &(race_desc){ours, theirs, load.is_trial ? 1 : 15, load.is_trial ? 0 : 0.04, false});
}

// worlds.c: a match with no network.
measure measure_rollback, measure_iteration, measure_history_memory, measure_allocations,
    measure_churn, measure_entity_growth, measure_spawn_growth;
// containers.c: a dynamic list with `entities` items.
measure measure_list_change, measure_list_loop, measure_list_pushes, measure_unchanged_list_growth;
// matches.c: whole matches in the cluster.
measure measure_match, measure_bandwidth, measure_checks_overhead, measure_arena_speed,
    measure_tick_growth, measure_player_growth, measure_hour_memory, measure_fog, measure_plain_fog;
// programs.c: the retick program.
measure measure_workers, measure_seed_growth, measure_heap_growth, measure_diagnosis_growth,
    measure_lockstep_diagnosis_growth;
// lockstep.c: comparing a lockstep game by its memory.
measure measure_tick_cost_growth;

#endif
