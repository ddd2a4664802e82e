// Sets a cluster up for generated play, and checks afterwards that the play tested something.
#include "generate/generated_run.h"

#include "cluster/observer.h"
#include "generate/input_effect.h"
#include "savediff/save_recorder.h"
#include "savediff/savediff.h"

#include <stdlib.h>

void generated_run_track_host(generated_run *run) {
    const cluster_machine *host = cluster_host(run->sim);
    if (host && (host->node != 0 || run->successor)) {
        run->successor = host->name;
    }
}

static void forward_note(void *context, const cluster_machine *machine, const rtk_note *note) {
    const generated_run *run = context;
    if (is_from_first_server(machine, note)) {
        follower_handle_note(run->follower, note, cluster_now_us(run->sim));
    }
}

// Returns NULL, or how the adapter's `bot` faulted.
static char *describe_bot_fault(const generated_run *run) {
    if (!run->follower || !follower_faulted_in_bot(run->follower)) {
        return NULL;
    }
    const sandbox_fault *fault = follower_fault(run->follower);
    char *backtrace = sandbox_format_backtrace(fault);
    char *error = must_format("the game's `bot` failed: %s\n%s", fault->message, backtrace);
    free(backtrace);
    return error;
}

static void check_input_effect(const generated_run_desc *desc, const cluster *sim,
                               const input_effect *effect, outcome *result) {
    bool has_effect = input_effect_is_lasting(effect);
    if (desc->has_input_effect) {
        *desc->has_input_effect = has_effect;
    }
    if (desc->requires_input_effect && !has_effect) {
        finding untested = input_effect_finding(rtk_game_get_info(cluster_game(sim))->adapter);
        outcome_add_finding(result, &untested);
    }
}

static char *play(const generated_run_desc *desc, cluster *sim, const game_source *source,
                  outcome *result) {
    generated_run run = {.sim = sim, .seed = source->seed};
    if (game_has_own_bot(cluster_game(sim))) {
        char *error = NULL;
        run.follower = follower_create(source, &error);
        if (!run.follower) {
            return error;
        }
        cluster_add_observer(sim, (cluster_observer){.note = forward_note, .context = &run});
    }
    bool wants_effect = desc->requires_input_effect || desc->has_input_effect;
    input_effect *effect = wants_effect ? input_effect_watch(sim, source) : NULL;
    char *error = desc->play(desc->context, &run);
    if (!error && !cluster_failed(sim)) {
        error = describe_bot_fault(&run);
    }
    if (!error && effect && !cluster_failed(sim) &&
        !save_recorder_is_recording(source->options->recorder)) {
        check_input_effect(desc, sim, effect, result);
    }
    if (!error) {
        cluster_finish(sim);
    }
    input_effect_destroy(effect);
    cluster_remove_observer(sim, &run);
    follower_destroy(run.follower);
    return error;
}

static bool attempt(void *context, const run_options *options, outcome *result, char **error) {
    const generated_run_desc *desc = context;
    cluster *sim = cluster_create(desc->image, options, result, error);
    if (!sim) {
        return false;
    }
    if (desc->on_start) {
        desc->on_start(sim);
    }
    const game_source source = {desc->image, options, options->seed};
    *error = desc->play && !cluster_failed(sim) ? play(desc, sim, &source, result) : NULL;
    if (desc->steps) {
        plan_clear(desc->steps);
        *desc->steps = plan_copy(cluster_plan(sim));
    }
    cluster_destroy(sim);
    return !*error;
}

bool generated_run_execute(const generated_run_desc *desc, const run_options *options,
                           outcome *result, char **error) {
    plan recorded_plan = {0};
    run_options own_options = *options;
    // Keeping the plan can cost one more run, so it is done only for the caller or for a trace.
    own_options.recorded_plan = desc->steps || options->name ? &recorded_plan : NULL;
    generated_run_desc context = *desc;
    bool is_valid = savediff_run(attempt, &context, &own_options, result, error);
    plan_clear(&recorded_plan);
    return is_valid;
}
