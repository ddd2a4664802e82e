// Measures whole matches: a server and its players in the cluster, with frames and the checks.
#include "bench/baseline.h"
#include "bench/measures.h"
#include "cluster/cluster.h"
#include "generate/random_run.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#define SECOND_US UINT64_C(1000000)

enum {
    TICK_RATE = 60,
    HOLD_TICKS = 10,
    ARENA_TICKS = 1200,
};

static sandbox_image *load_game(const char *path) {
    char *error = NULL;
    sandbox_image *image = sandbox_image_load(path, &error);
    if (!image) {
        bench_fail("%s", error);
    }
    return image;
}

static void require_no_finding(const outcome *result) {
    if (result->findings.count) {
        bench_fail("%s", result->findings.items[0].message);
    }
}

static cluster *open_cluster(sandbox_image *image, const run_options *options, outcome *result) {
    char *error = NULL;
    cluster *sim = cluster_create(image, options, result, &error);
    if (!sim) {
        bench_fail("%s", error);
    }
    return sim;
}

static void apply(cluster *sim, const action *step) {
    char *error = NULL;
    if (!cluster_apply(sim, step, &error)) {
        bench_fail("%s", error);
    }
}

// ---- The swarm

typedef struct swarm_match {
    uint32_t entities, players;
    const char *link;
    // From swarm_start on.
    sandbox_image *image;
    game_setting settings[2];
    run_options options;
    outcome result;
    cluster *sim;
    uint64_t start_us, ticks;
    rtk_random random;
} swarm_match;

// Each player changes its input every HOLD_TICKS, at a tick of its own.
static void play_tick(void *context) {
    swarm_match *match = context;
    for (uint32_t player = 0; player < match->players; player++) {
        if (player * 3 % HOLD_TICKS == match->ticks % HOLD_TICKS) {
            Controls input = {(uint32_t)rtk_random_bits(&match->random)};
            apply(match->sim, &(action){.kind = ACTION_INPUT,
                                        .machine = cluster_machine_at(match->sim, player + 1)->name,
                                        .data = &input,
                                        .data_size = sizeof input});
        }
    }
    cluster_run_until(match->sim, match->start_us + ++match->ticks * SECOND_US / TICK_RATE);
    require_no_finding(&match->result);
}

static void play_ticks(swarm_match *match, uint64_t ticks) {
    for (uint64_t i = 0; i < ticks; i++) {
        play_tick(match);
    }
}

static void add_player(const swarm_match *match, uint32_t number) {
    char *name = must_format("player %u", number);
    action link = {.kind = ACTION_LINK, .machine = name, .link.struct_size = sizeof link.link};
    rtk_netsim_parse_link(match->link, &link.link, NULL);
    apply(match->sim,
          &(action){.kind = ACTION_START, .machine = name, .start.pace.frame_rate = TICK_RATE});
    apply(match->sim, &link);
    apply(match->sim, &(action){.kind = ACTION_JOIN, .machine = name});
    free(name);
}

static void start_machines(swarm_match *match) {
    match->sim = open_cluster(match->image, &match->options, &match->result);
    apply(match->sim, &(action){.kind = ACTION_START,
                                .machine = "server",
                                .start = {.headless = true, .pace.frame_rate = 2 * TICK_RATE}});
    apply(match->sim, &(action){.kind = ACTION_HOST, .machine = "server"});
    for (uint32_t i = 1; i <= match->players; i++) {
        add_player(match, i);
    }
    if (!cluster_wait_until_playing(match->sim, 60 * SECOND_US)) {
        require_no_finding(&match->result);
        bench_fail("%s", cluster_waiting_for(match->sim));
    }
}

// All must converge on the reference run's state.
static void finish_machines(swarm_match *match) {
    cluster_finish(match->sim);
    require_no_finding(&match->result);
    cluster_destroy(match->sim);
    outcome_clear(&match->result);
    sandbox_image_free(match->image);
}

// Ends with all playing, and their clocks settled.
static void swarm_start(swarm_match *match) {
    match->image = load_game(SWARM_GAME);
    match->settings[0] = (game_setting){"entities", must_format("%u", match->entities)};
    match->settings[1] = (game_setting){"players", must_format("%u", match->players)};
    match->options = (run_options){.seed = 1, .settings = match->settings, .setting_count = 2};
    match->random = rtk_random_seeded(1);
    start_machines(match);
    match->start_us = cluster_now_us(match->sim);
    play_ticks(match, TICK_RATE);
}

static void swarm_finish(swarm_match *match) {
    cluster_require(match->sim, "rollback");
    finish_machines(match);
    free((char *)match->settings[0].value);
    free((char *)match->settings[1].value);
}

static swarm_match lossy_match(uint32_t entities, uint32_t players) {
    return (swarm_match){.entities = entities, .players = players, .link = "delay 50ms loss 5%"};
}

figure measure_match(workload load) {
    swarm_match match = lossy_match(load.entities, 4);
    swarm_start(&match);
    baseline *flat = baseline_create(SWARM_DENSE, load.entities, true);
    race_result rates = race(&(race_desc){.ours = {play_tick, &match},
                                          .theirs = {baseline_roll_back, flat},
                                          .rounds = load.is_trial ? 1 : 11,
                                          .round_s = load.is_trial ? 0 : 0.1});
    baseline_destroy(flat);
    swarm_finish(&match);
    return (figure){rates.ratio, must_format("%.0f ticks against %.0f steps a second", rates.ours,
                                             rates.theirs)};
}

figure measure_bandwidth(workload load) {
    swarm_match match = {.entities = load.entities, .players = 4, .link = "delay 100ms"};
    swarm_start(&match);
    rtk_netsim_stats before = *rtk_netsim_get_total_stats(cluster_network(match.sim));
    uint64_t ticks = (uint64_t)(load.is_trial ? 5 : 60) * TICK_RATE;
    play_ticks(&match, ticks);
    rtk_netsim_stats after = *rtk_netsim_get_total_stats(cluster_network(match.sim));
    swarm_finish(&match);
    double player_ticks = (double)(ticks * match.players);
    return (figure){(double)(after.sent_bytes - before.sent_bytes) / player_ticks,
                    must_format("both ways, in %.2f datagrams",
                                (double)(after.sent - before.sent) / player_ticks)};
}

typedef struct whole_match {
    swarm_match setup;
    uint64_t ticks;
} whole_match;

static void play_whole(void *context) {
    const whole_match *whole = context;
    swarm_match match = whole->setup;
    swarm_start(&match);
    play_ticks(&match, whole->ticks - TICK_RATE);
    swarm_finish(&match);
}

static figure compare_matches(workload load, whole_match small, whole_match large) {
    race_result rates = race(&(race_desc){.ours = {play_whole, &small},
                                          .theirs = {play_whole, &large},
                                          .rounds = load.is_trial ? 1 : 3});
    return (figure){rates.ratio,
                    must_format("%.0f and %.0f ms", 1e3 / rates.ours, 1e3 / rates.theirs)};
}

figure measure_tick_growth(workload load) {
    swarm_match setup = lossy_match(load.entities, 4);
    uint64_t ticks = load.is_trial ? TICK_RATE : 60 * TICK_RATE;
    return compare_matches(load, (whole_match){setup, ticks}, (whole_match){setup, 10 * ticks});
}

figure measure_player_growth(workload load) {
    uint32_t players = load.is_trial ? 2 : 8;
    uint64_t ticks = load.is_trial ? TICK_RATE : 10 * TICK_RATE;
    return compare_matches(load, (whole_match){lossy_match(load.entities, players), ticks},
                           (whole_match){lossy_match(load.entities, 8 * players), ticks});
}

static double resident_mb(void) {
    malloc_trim(0);
    FILE *status = must_have(fopen("/proc/self/statm", "re"));
    char line[128] = "";
    char *rest = fgets(line, sizeof line, status);
    fclose(status);
    strtol(line, &rest, 10);
    return (double)(strtol(rest, NULL, 10) * sysconf(_SC_PAGESIZE)) / 1e6;
}

figure measure_hour_memory(workload load) {
    swarm_match match = lossy_match(load.entities, 4);
    uint64_t third = load.is_trial ? TICK_RATE : 20 * 60 * TICK_RATE;
    swarm_start(&match);
    play_ticks(&match, third);
    double early_mb = (double)cluster_held_bytes(match.sim) / 1e6, early_process_mb = resident_mb();
    play_ticks(&match, 2 * third);
    double late_mb = (double)cluster_held_bytes(match.sim) / 1e6, late_process_mb = resident_mb();
    swarm_finish(&match);
    return (figure){
        late_mb / early_mb,
        must_format("%.2f and %.2f MB in the machines, %.0f and %.0f MB with the harness", early_mb,
                    late_mb, early_process_mb, late_process_mb)};
}

// ---- Fog of war

static figure measure_fog_with(workload load, const char *declared) {
    swarm_match match = {.link = "delay 50ms loss 2%", .image = load_game(FOG_GAME)};
    match.settings[0] = (game_setting){"declared", declared};
    match.options = (run_options){.seed = 1, .settings = match.settings, .setting_count = 1};
    match.players = 1;
    start_machines(&match);
    const rtk_netsim_stats *stats = rtk_netsim_get_stats(cluster_network(match.sim), 0, 1);
    cluster_run_until(match.sim, cluster_now_us(match.sim) + SECOND_US);
    rtk_netsim_stats before = *stats;
    uint64_t seconds = load.is_trial ? 2 : 30;
    cluster_run_until(match.sim, cluster_now_us(match.sim) + seconds * SECOND_US);
    stats = rtk_netsim_get_stats(cluster_network(match.sim), 0, 1);
    figure result = {(double)(stats->sent_bytes - before.sent_bytes) / 1e3 / (double)seconds,
                     must_format("kB/s, in %.0f datagrams a second",
                                 (double)(stats->sent - before.sent) / (double)seconds)};
    finish_machines(&match);
    return result;
}

figure measure_fog(workload load) {
    return measure_fog_with(load, "1");
}

figure measure_plain_fog(workload load) {
    return measure_fog_with(load, "0");
}

// ---- Arena

typedef struct arena_match {
    sandbox_image *image;
    const plan *steps;
    bool hashes_only;
    uint64_t digest;
} arena_match;

// Without the wind-down, which is the checks' own.
static void play_arena(void *context) {
    arena_match *match = context;
    run_options options = {.seed = match->steps->seed};
    outcome result = {0};
    cluster *sim = open_cluster(match->image, &options, &result);
    if (match->hashes_only) {
        cluster_check_only_hashes(sim);
    }
    for (size_t i = 0; i < match->steps->actions.count; i++) {
        cluster_run_until(sim, match->steps->actions.items[i].at_us);
        apply(sim, &match->steps->actions.items[i]);
    }
    require_no_finding(&result);
    match->digest = cluster_digest(sim);
    cluster_destroy(sim);
    outcome_clear(&result);
}

// What `retick check arena --players 4 --faults delay,loss` plays on its second seed.
static plan arena_plan(sandbox_image *image, workload load) {
    run_limits limits = {.players = 4, .ticks = load.is_trial ? TICK_RATE : ARENA_TICKS};
    free(run_limits_read_faults("delay,loss", &limits.disabled_faults));
    outcome result = {0};
    plan made = {0};
    char *error = NULL;
    if (!random_run(&(random_run_desc){image, &(run_options){.seed = 2}, limits, .steps = &made},
                    &result, &error)) {
        bench_fail("%s", error);
    }
    require_no_finding(&result);
    outcome_clear(&result);
    return made;
}

// Gives runs a second, and the match seconds of each.
static race_result race_arena(workload load, bool against_hashes, double *match_s) {
    sandbox_image *image = load_game(ARENA_GAME);
    plan steps = arena_plan(image, load);
    arena_match checked = {.image = image, .steps = &steps};
    arena_match bare = {.image = image, .steps = &steps, .hashes_only = true};
    race_result rates = race(&(race_desc){.ours = {play_arena, &checked},
                                          .theirs = {against_hashes ? play_arena : NULL, &bare},
                                          .rounds = load.is_trial ? 1 : 7});
    if (against_hashes && checked.digest != bare.digest) {
        bench_fail("arena played a different match without the checks");
    }
    *match_s = (double)steps.actions.items[steps.actions.count - 1].at_us / SECOND_US;
    plan_clear(&steps);
    sandbox_image_free(image);
    return rates;
}

figure measure_checks_overhead(workload load) {
    double match_s;
    race_result rates = race_arena(load, true, &match_s);
    return (figure){1 / rates.ratio,
                    must_format("%.0f ms against %.0f ms", 1e3 / rates.ours, 1e3 / rates.theirs)};
}

figure measure_arena_speed(workload load) {
    double match_s;
    race_result rates = race_arena(load, false, &match_s);
    return (figure){rates.ours * match_s, must_copy("match seconds in a processor second")};
}
