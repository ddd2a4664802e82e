// Plays a drawn schedule with bots, and makes sure that the run tested something.
#include "generate/random_run.h"

#include "base/digest.h"
#include "game/slots.h"
#include "generate/bots.h"
#include "generate/input_effect.h"
#include "generate/schedule.h"
#include "savediff/save_recorder.h"

#include <stdlib.h>
#include <string.h>

#define PATIENCE_US (30000 * MILLISECOND_US)

typedef struct hunt {
    cluster *sim;
    bots *players;
    const char *successor; // the latest machine to have taken the match over, or NULL
} hunt;

static void watch_host(hunt *run) {
    const cluster_machine *host = cluster_host(run->sim);
    if (host && (host->node != 0 || run->successor)) {
        run->successor = host->name;
    }
}

static void play_until(hunt *run, uint64_t until_us) {
    while (!cluster_failed(run->sim) && cluster_now_us(run->sim) < until_us) {
        watch_host(run);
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

static void strike(const hunt *run, action fault) {
    const cluster_machine *host = cluster_host(run->sim);
    if (strcmp(fault.machine, ANY_HOST_NAME) == 0 && host) {
        fault.machine = host->name;
    }
    if (fault.kind == ACTION_JOIN) {
        fault.peer = run->successor;
    }
    try_action(run->sim, &fault);
}

static void play_faults(hunt *run, const plan *faults, const run_profile *setting) {
    cluster *sim = run->sim;
    uint64_t start_us = cluster_now_us(sim);
    uint64_t last_tick = cluster_reached(sim, "tick-played") + setting->ticks;
    bool forced = false;
    for (size_t i = 0; i < faults->actions.count; i++) {
        play_until(run, start_us + faults->actions.items[i].at_us);
        strike(run, faults->actions.items[i]);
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

static char *play(cluster *sim, const game_source *source, const run_profile *setting,
                  outcome *result) {
    const rtk_adapter *adapter = rtk_game_get_info(cluster_game(sim))->adapter;
    char *error = NULL;
    follower *guide = adapter && adapter->bot ? follower_create(sim, source, &error) : NULL;
    hunt run = {.sim = sim, .players = bots_create(sim, source->seed, setting, guide)};
    schedule drawn = schedule_sample(source->seed, setting);
    input_effect *effect = input_effect_watch(sim, source);
    cluster_require(sim, "rollback");
    error = error ? error : gather(&run, &drawn.earlier_match);
    error = error ? error : gather(&run, &drawn.opening);
    if (!error) {
        play_faults(&run, &drawn.faults, setting);
    }
    if (!error && guide && follower_bot_fault(guide) && !cluster_failed(sim)) {
        error = must_format("the game's `bot` failed: %s", follower_bot_fault(guide));
    }
    if (!error && !cluster_failed(sim) && !save_recorder_is_recording(source->options->recorder) &&
        !input_effect_is_lasting(effect)) {
        finding untested = input_effect_finding(adapter != NULL);
        outcome_add_finding(result, &untested);
    }
    if (!error) {
        cluster_finish(sim);
    }
    input_effect_destroy(effect);
    schedule_clear(&drawn);
    bots_destroy(run.players);
    follower_destroy(guide);
    return error;
}

// An adapter's game is built for a number of players, so that has to be drawn first. A game that
// faults as it is declared gets no setting, and the cluster reports it.
static char *draw_for_game(sandbox_image *image, run_options *options, const run_limits *limits,
                           run_profile *setting) {
    char *error = NULL;
    const game_source source = {image, options, options->seed};
    game_copy *copy = game_copy_open(&source, SLOT_SPARE, &error);
    if (copy && copy->game) {
        const rtk_game_info *game = rtk_game_get_info(copy->game);
        error = run_profile_sample(options->seed, game, limits, setting);
        options->players = game->adapter ? setting->players : 0;
    }
    game_copy_close(copy);
    return error;
}

typedef struct hunt_request {
    sandbox_image *image;
    const run_profile *setting;
    plan made;
} hunt_request;

static bool attempt(void *context, const run_options *options, outcome *result, char **error) {
    hunt_request *asked = context;
    cluster *sim = cluster_create(asked->image, options, result, error);
    if (!sim) {
        return false;
    }
    const game_source source = {asked->image, options, options->seed};
    bool can_play = !cluster_failed(sim) && asked->setting->players;
    *error = can_play ? play(sim, &source, asked->setting, result) : NULL;
    plan_clear(&asked->made);
    asked->made = plan_copy(cluster_plan(sim));
    cluster_destroy(sim);
    return !*error;
}

bool random_run(sandbox_image *image, const run_options *options, const run_limits *limits,
                outcome *result, plan *made, char **error) {
    run_options drawn = *options;
    run_profile setting = {0};
    hunt_request asked = {.image = image, .setting = &setting};
    *error = draw_for_game(image, &drawn, limits, &setting);
    plan recorded_plan = {0};
    drawn.recorded_plan = &recorded_plan;
    bool is_valid = !*error && savediff_run(attempt, &asked, &drawn, result, error);
    plan_clear(&recorded_plan);
    // A sound game mustn't fail because one seed's bots were slow to press the right button.
    if (is_valid && result->findings.count && is_input_effect_finding(result->findings.items)) {
        savediff_discard(result);
        run_profile_intensify(limits, &setting);
        is_valid = savediff_run(attempt, &asked, &drawn, result, error);
        plan_clear(&recorded_plan);
    }
    if (made) {
        *made = asked.made;
    } else {
        plan_clear(&asked.made);
    }
    return is_valid;
}
