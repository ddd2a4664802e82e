// Plays a sampled schedule with bots.
#include "generate/random_run.h"

#include "checks/checks.h"
#include "checks/reach.h"
#include "game/slots.h"
#include "generate/cluster_bots.h"
#include "generate/generated_run.h"
#include "generate/input_effect.h"
#include "generate/machines.h"
#include "generate/random.h"
#include "generate/saving.h"
#include "generate/schedule.h"
#include "savediff/savediff.h"

#include <string.h>

static void play_until(generated_run *run, cluster_bots *bots, uint64_t until_us) {
    while (!cluster_failed(run->sim) && cluster_now_us(run->sim) < until_us) {
        generated_run_track_host(run);
        uint64_t due_us = cluster_bots_act(bots);
        cluster_run_until(run->sim, due_us < until_us ? due_us : until_us);
    }
}

// Returns NULL, or why the game can't start.
static char *start_match(generated_run *run, cluster_bots *bots, const plan *steps) {
    char *error = NULL;
    for (size_t i = 0; i < steps->actions.count; i++) {
        if (!cluster_apply(run->sim, &steps->actions.items[i], &error)) {
            return error;
        }
    }
    cluster_wait_until_playing(run->sim, JOIN_LIMIT_US);
    uint64_t now_ms = (cluster_now_us(run->sim) + MILLISECOND_US - 1) / MILLISECOND_US;
    cluster_run_until(run->sim, now_ms * MILLISECOND_US);
    play_until(run, bots, cluster_now_us(run->sim) + steps->end_us);
    return NULL;
}

static void inject_fault(const generated_run *run, action fault) {
    const cluster_machine *host = cluster_host(run->sim);
    if (strcmp(fault.machine, CURRENT_HOST_NAME) == 0 && host) {
        fault.machine = host->name;
    }
    if (fault.kind == ACTION_JOIN) {
        fault.peer = run->successor;
    }
    if (fault.kind == ACTION_SAVE) {
        rtk_random random = random_stream(run->seed + fault.at_us, "save");
        save_and_host_again(run->sim, &random);
        return;
    }
    try_action(run->sim, &fault);
}

static void play_faults(generated_run *run, cluster_bots *bots, const plan *faults,
                        const run_profile *profile) {
    cluster *sim = run->sim;
    uint64_t start_us = cluster_now_us(sim);
    uint64_t last_tick = cluster_reached(sim, REACH_BUILT_IN("tick-played")) + profile->ticks;
    for (size_t i = 0; i < faults->actions.count; i++) {
        play_until(run, bots, start_us + faults->actions.items[i].at_us);
        inject_fault(run, faults->actions.items[i]);
    }
    play_until(run, bots, start_us + faults->end_us);

    // Make up for the ticks that stalls and absences have cost, and force at least one rollback.
    uint64_t limit_us = cluster_now_us(sim) + faults->end_us + JOIN_LIMIT_US;
    bool needs_rollback = !profile->lockstep;
    while (!cluster_failed(sim) && cluster_now_us(sim) < limit_us &&
           (needs_rollback || cluster_reached(sim, REACH_BUILT_IN("tick-played")) < last_tick)) {
        needs_rollback = needs_rollback && !cluster_bots_force_rollback(bots);
        play_until(run, bots, cluster_now_us(sim) + 20 * MILLISECOND_US);
    }
}

// The plain name is the one that users know, but a game that hopes for such a state has taken it.
static const char *rollback_state(const cluster *sim) {
    const char *const *hoped = rtk_game_get_info(cluster_game(sim))->hoped_states;
    while (hoped && *hoped && strcmp(*hoped, "rollback") != 0) {
        hoped++;
    }
    return hoped && *hoped ? REACH_BUILT_IN("rollback") : "rollback";
}

static char *play(const void *context, generated_run *run) {
    const run_profile *profile = context;
    cluster_bots *bots = cluster_bots_create(run->sim, run->seed, profile, run->follower);
    schedule sampled = schedule_sample(run->seed, profile);
    if (!profile->lockstep) {
        cluster_require(run->sim, rollback_state(run->sim));
    }
    char *error = start_match(run, bots, &sampled.earlier_match);
    error = error ? error : start_match(run, bots, &sampled.opening);
    if (!error) {
        play_faults(run, bots, &sampled.faults, profile);
    }
    schedule_clear(&sampled);
    cluster_bots_destroy(bots);
    return error;
}

// An adapter game is built for a number of players, so the profile is needed before the cluster
// exists. It stays empty if the game faults while it is declared.
static char *sample_profile(sandbox_image *image, run_options *options, const run_limits *limits,
                            run_profile *profile) {
    char *error = NULL;
    const game_source source = {image, options, options->seed};
    game_copy *copy = game_copy_open(&source, SLOT_SPARE, &error);
    if (copy && copy->game) {
        const rtk_game_info *game = rtk_game_get_info(copy->game);
        error = run_profile_sample(options->seed, game, limits, profile);
        options->players = game->adapter ? profile->players : 0;
    }
    game_copy_close(copy);
    return error;
}

static bool is_untested(const finding *found) {
    return is_input_effect_finding(found) ||
           (found->code && strcmp(found->code, CHECKS_STUCK_PAUSED_CODE) == 0);
}

bool random_run(const random_run_desc *desc, outcome *result, char **error) {
    run_options options = *desc->options;
    run_profile profile = {0};
    *error = sample_profile(desc->image, &options, &desc->limits, &profile);
    const generated_run_desc run = {.image = desc->image,
                                    .play = profile.players ? play : NULL,
                                    .context = &profile,
                                    .requires_input_effect = true,
                                    .on_start = desc->on_start,
                                    .steps = desc->steps};
    bool is_valid = !*error && generated_run_execute(&run, &options, result, error);
    // A correct game mustn't fail because one seed's bots were slow to press the right button.
    // Nor may it fail because it waited for a player whom that seed took away.
    if (is_valid && result->findings.count && is_untested(result->findings.items)) {
        savediff_discard(result);
        run_profile_intensify(&desc->limits, &profile);
        is_valid = generated_run_execute(&run, &options, result, error);
    }
    return is_valid;
}
