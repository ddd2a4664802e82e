// retick-bench: measures the runtime against whole-state saving, and the harness against itself.
#include "base/memory.h"
#include "base/suggest.h"
#include "bench/measures.h"

#include <getopt.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_BAD_USAGE = 2,
    EXIT_NO_AVX2 = 77, // which CTest takes as skipped
    TRIAL_ENTITIES = 300,
};

typedef struct benchmark {
    const char *name;
    measure *run;
    swarm_kind kind;
    uint32_t entities;
    bool is_growth;
} benchmark;

static const benchmark benchmarks[] = {
    {"rollback-dense-100", measure_rollback, SWARM_DENSE, 100, false},
    {"rollback-dense-10k", measure_rollback, SWARM_DENSE, 10000, false},
    {"rollback-sparse-100k", measure_rollback, SWARM_SPARSE, 100000, false},
    {"rollback-scattered-100k", measure_rollback, SWARM_SCATTERED, 100000, false},
    {"iterate-100k", measure_iteration, SWARM_DENSE, 100000, false},
    {"match-10k", measure_match, SWARM_DENSE, 10000, false},
    {"checks-overhead", measure_checks_overhead, SWARM_DENSE, 0, false},
    {"history-memory-100k", measure_history_memory, SWARM_SPARSE, 100000, false},
    {"bytes-per-player-tick", measure_bandwidth, SWARM_DENSE, 100, false},
    {"fog-200", measure_fog, SWARM_DENSE, 0, false},
    {"fog-200-plain", measure_plain_fog, SWARM_DENSE, 0, false},
    {"workers-2", measure_workers, SWARM_DENSE, 0, false},
    {"arena-speed", measure_arena_speed, SWARM_DENSE, 0, false},
    {"spawn-and-destroy", measure_churn, SWARM_CHURN, 100000, false},
    {"list-change-100k", measure_list_change, SWARM_DENSE, 100000, false},
    {"list-loop-100k", measure_list_loop, SWARM_DENSE, 100000, false},
    {"list-pushes-100k", measure_list_pushes, SWARM_DENSE, 100000, false},
    {"allocations-per-tick", measure_allocations, SWARM_DENSE, 10000, false},
    // First, since a child's peak memory starts at the peak of this process.
    {"growth-seeds", measure_seed_growth, SWARM_DENSE, 0, true},
    {"growth-lockstep-heap", measure_heap_growth, SWARM_DENSE, 1 << 20, true},
    {"growth-lockstep-tick", measure_tick_cost_growth, SWARM_DENSE, 1 << 20, true},
    {"growth-lockstep-diagnosis", measure_lockstep_diagnosis_growth, SWARM_DENSE, 1 << 20, true},
    {"growth-diagnosis", measure_diagnosis_growth, SWARM_DENSE, 1 << 20, true},
    {"growth-dense-entities", measure_entity_growth, SWARM_DENSE, 100000, true},
    {"growth-sparse-entities", measure_entity_growth, SWARM_SPARSE, 100000, true},
    {"growth-spawning", measure_spawn_growth, SWARM_DENSE, 100000, true},
    {"growth-unchanged-list", measure_unchanged_list_growth, SWARM_DENSE, 100000, true},
    {"growth-ticks", measure_tick_growth, SWARM_DENSE, 100, true},
    {"growth-players", measure_player_growth, SWARM_DENSE, 100, true},
    {"growth-hour-memory", measure_hour_memory, SWARM_DENSE, 100, true},
};

enum {
    BENCHMARK_COUNT = RTK_COUNT_(benchmarks)
};

static const char usage[] =
    "Usage: retick-bench [--json] [--growth] [--trial] [NAME...]\n\n"
    "  --json    print one JSON document\n"
    "  --growth  measure how time and memory grow with the job, instead of speed\n"
    "  --trial   run each once and tiny, to show that it works; the figures mean nothing\n";

// Returns whether each name is a benchmark's.
static bool choose(char **names, int count, bool growth, bool chosen[BENCHMARK_COUNT]) {
    const char *known[BENCHMARK_COUNT];
    for (size_t i = 0; i < BENCHMARK_COUNT; i++) {
        known[i] = benchmarks[i].name;
        chosen[i] = count == 0 && benchmarks[i].is_growth == growth;
    }
    for (int n = 0; n < count; n++) {
        size_t i = 0;
        while (i < BENCHMARK_COUNT && strcasecmp(known[i], names[n]) != 0) {
            i++;
        }
        if (i == BENCHMARK_COUNT) {
            char *message = suggest_name("benchmark", names[n], known, BENCHMARK_COUNT);
            fprintf(stderr, "retick-bench: %s\n", message);
            free(message);
            return false;
        }
        chosen[i] = true;
    }
    return true;
}

static void run_chosen(const bool chosen[BENCHMARK_COUNT], bool as_json, bool is_trial) {
    json_t *results = json_array();
    for (const benchmark *next = benchmarks; next < benchmarks + BENCHMARK_COUNT; next++) {
        if (!chosen[next - benchmarks]) {
            continue;
        }
        uint32_t entities =
            is_trial && next->entities > TRIAL_ENTITIES ? TRIAL_ENTITIES : next->entities;
        figure result = next->run((workload){next->kind, entities, is_trial});
        json_array_append_new(results, json_pack("{s:s, s:f, s:s}", "name", next->name, "value",
                                                 result.value, "detail", result.detail));
        if (!as_json) {
            printf("%-24s %8.2f   %s\n", next->name, result.value, result.detail);
            fflush(stdout);
        }
        free(result.detail);
    }
    json_t *document = json_pack("{s:o}", "results", results);
    if (as_json) {
        json_dumpf(document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(4));
        putchar('\n');
    }
    json_decref(document);
}

int main(int argc, char **argv) {
    int as_json = 0, growth = 0, is_trial = 0, help = 0, code;
    const struct option options[] = {{"json", no_argument, &as_json, 1},
                                     {"growth", no_argument, &growth, 1},
                                     {"trial", no_argument, &is_trial, 1},
                                     {"help", no_argument, &help, 1},
                                     {0}};
    while ((code = getopt_long(argc, argv, "", options, NULL)) == 0) {
    }
    if (code != -1 || help) {
        fputs(usage, help ? stdout : stderr);
        return help ? EXIT_SUCCESS : EXIT_BAD_USAGE;
    }
    bool chosen[BENCHMARK_COUNT];
    if (!choose(argv + optind, argc - optind, growth, chosen)) {
        return EXIT_BAD_USAGE;
    }
    if (!__builtin_cpu_supports("avx2")) {
        fputs("retick-bench: the baseline needs a processor with AVX2\n", stderr);
        return EXIT_NO_AVX2;
    }
    run_chosen(chosen, as_json, is_trial);
    return EXIT_SUCCESS;
}
