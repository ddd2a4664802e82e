// Plays a drawn schedule with bots, and makes sure that the run tested something.
#include "search/hunt.h"

#include "checks/digest.h"
#include "search/bots.h"
#include "search/schedule.h"

#include <stdlib.h>
#include <string.h>

#define PATIENCE_US (30000 * MILLISECOND_US)

typedef struct hunt {
    cluster *sim;
    bots *players;
    bool has_state, state_changed;
    uint64_t state;
} hunt;

static bool digest_field(void *context, const rtk_difference *field) {
    uint64_t *digest = context;
    *digest = digest_number(digest_text(*digest, field->field), field->left.bits);
    return true;
}

static void watch_state(hunt *run) {
    rtk_machine *server = cluster_machine_at(run->sim, 0)->runtime;
    const rtk_world *world = server ? rtk_machine_world(server, RTK_WORLD_SERVER) : NULL;
    if (world && !run->state_changed) {
        uint64_t state = 0;
        rtk_world_each_field(world, digest_field, &state);
        run->state_changed = run->has_state && state != run->state;
        run->has_state = true;
        run->state = state;
    }
}

static void play_until(hunt *run, uint64_t until_us) {
    while (!cluster_failed(run->sim) && cluster_now_us(run->sim) < until_us) {
        watch_state(run);
        uint64_t due_us = bots_act(run->players);
        cluster_run_until(run->sim, due_us < until_us ? due_us : until_us);
    }
}

// Returns NULL, or what is wrong with the game.
static char *gather(hunt *run, const plan *steps) {
    char *error = NULL;
    for (size_t i = 0; i < steps->actions.count; i++) {
        if (!cluster_apply(run->sim, &steps->actions.items[i], &error)) {
            return error;
        }
    }
    // If they never get in, the checks say so at the end.
    cluster_wait_until_playing(run->sim, PATIENCE_US);
    uint64_t now_ms = (cluster_now_us(run->sim) + MILLISECOND_US - 1) / MILLISECOND_US;
    cluster_run_until(run->sim, now_ms * MILLISECOND_US);
    play_until(run, cluster_now_us(run->sim) + steps->end_us);
    return NULL;
}

static void play_faults(hunt *run, const plan *faults, const hunt_setting *setting) {
    cluster *sim = run->sim;
    uint64_t start_us = cluster_now_us(sim);
    uint64_t last_tick = cluster_reached(sim, "tick-played") + setting->ticks;
    bool forced = false;
    for (size_t i = 0; i < faults->actions.count; i++) {
        play_until(run, start_us + faults->actions.items[i].at_us);
        try_action(sim, &faults->actions.items[i]);
    }
    play_until(run, start_us + faults->end_us);
    // Stalls and absences have cost ticks, and a short run may not have had a rollback.
    uint64_t limit_us = cluster_now_us(sim) + faults->end_us + PATIENCE_US;
    while (!cluster_failed(sim) && cluster_now_us(sim) < limit_us &&
           (!forced || cluster_reached(sim, "tick-played") < last_tick)) {
        forced = forced || bots_roll_back(run->players);
        play_until(run, cluster_now_us(sim) + 20 * MILLISECOND_US);
    }
}

static void require_gameplay(const hunt *run, outcome *result) {
    if (!run->state_changed && !cluster_failed(run->sim)) {
        outcome_add_finding(
            result, &(finding){.kind = FINDING_EXPECTATION,
                               .check = "reach",
                               .message = "the game's state never changed, so nothing was tested",
                               .detail = "if it waits at a menu, an adapter's `bot` can get past"});
    }
}

static char *play(cluster *sim, uint64_t seed, const hunt_setting *setting, outcome *result) {
    hunt run = {.sim = sim, .players = bots_create(sim, seed, setting)};
    schedule drawn = schedule_draw(seed, setting);
    cluster_require(sim, "rollback");
    char *error = gather(&run, &drawn.earlier_match);
    error = error ? error : gather(&run, &drawn.opening);
    if (!error) {
        play_faults(&run, &drawn.faults, setting);
        require_gameplay(&run, result);
        cluster_finish(sim);
    }
    schedule_clear(&drawn);
    bots_destroy(run.players);
    return error;
}

bool hunt_run(sandbox_image *image, const run_options *options, const hunt_limits *limits,
              outcome *result, plan *made, char **error) {
    cluster *sim = cluster_create(image, options, result, error);
    if (!sim) {
        return false;
    }
    char *problem = NULL;
    if (!cluster_failed(sim)) {
        hunt_setting setting;
        problem =
            setting_draw(options->seed, rtk_game_get_info(cluster_game(sim)), limits, &setting);
        problem = problem ? problem : play(sim, options->seed, &setting, result);
    }
    if (made) {
        *made = plan_copy(cluster_plan(sim));
    }
    cluster_destroy(sim);
    *error = problem;
    return !problem;
}
