// The jobs that load the game into the harness: learning what it is, and making its matches.
#include "diagnose/diagnose.h"
#include "game/game_copy.h"
#include "game/slots.h"
#include "generate/random_run.h"
#include "matrix/match_file.h"
#include "matrix/replayer/format.h"
#include "matrix/trial.h"

#include <stdlib.h>

char *job_scenario(const matrix_game *game) {
    return must_format("matrix %s", game->name);
}

static run_options options_of(const arguments *given) {
    return (run_options){.settings = given->settings.items,
                         .setting_count = given->settings.count,
                         .ignored = given->ignored.items,
                         .ignored_count = given->ignored.count,
                         .timeout_us = given->timeout_us,
                         .out_dir = given->out};
}

void job_load_game(const matrix_setup *setup, piece *made) {
    made->error = build_module(&setup->game);
    sandbox_image *image =
        made->error ? NULL : sandbox_image_load(setup->game.module, &made->error);
    const run_options options = options_of(setup->given);
    const game_source source = {image, &options, setup->given->seed};
    game_copy *copy = image ? game_copy_open(&source, SLOT_STANDALONE, &made->error) : NULL;
    if (copy && !copy->game) {
        made->error = must_format("the game fails while it is declared: %s",
                                  sandbox_last_fault(copy->box)->message);
    } else if (copy && game_copy_check_settings(copy, &made->error)) {
        made->name = must_copy(rtk_game_get_info(copy->game)->name);
        made->is_adapter = copy->adapter != NULL;
    }
    game_copy_close(copy);
    sandbox_image_free(image);
}

static saved_run *let_bots_play(const matrix_setup *setup, uint64_t number, sandbox_image *image,
                                piece *made) {
    char *name = job_scenario(&setup->game);
    run_options options = options_of(setup->given);
    options.seed = made->seed = setup->given->seed + number;
    options.name = name;
    options.record = true;
    outcome *result = &made->result;
    bool is_valid = random_run(image, &options, &setup->limits, result, NULL, &made->error);
    diagnose_outcome(result);
    free(name);
    if (!is_valid || result->findings.count) {
        return NULL;
    }
    if (!result->trace) {
        made->error = must_copy("the bots' match left no trace");
        return NULL;
    }
    saved_run *run = saved_run_open(result->trace, &made->error);
    char *trace = must_copy(result->trace);
    outcome_clear(result); // its figures are the netcode's
    result->trace = trace;
    return run;
}

// A game that doesn't agree with itself differs on any other platform too, through no fault of
// that.
static void check_on_one_platform(saved_run *run, sandbox_image *image, piece *made) {
    replay_verdict verdict = {0};
    if (replay_compare(run, image, &verdict, &made->error) && verdict.result.findings.count) {
        finding *found = verdict.result.findings.items;
        diagnose_at(run, image, &verdict.at, found);
        finding copy = *found;
        copy.trace = run->path;
        outcome_add_finding(&made->result, &copy);
    }
    replay_verdict_clear(&verdict);
}

static saved_run *take_trace(const matrix_setup *setup, const char *path, sandbox_image **image,
                             piece *made) {
    const arguments *given = setup->given;
    saved_run *run = saved_run_open(path, &made->error);
    if (!run) {
        return NULL;
    }
    made->seed = run->facts.seed;
    made->result.trace = must_copy(path);
    for (size_t i = 0; i < given->settings.count; i++) {
        saved_run_set(run, given->settings.items[i]);
    }
    for (size_t i = 0; i < given->ignored.count; i++) {
        *ARRAY_PUSH(&run->facts.ignored) = given->ignored.items[i];
    }
    run->options.ignored = run->facts.ignored.items;
    run->options.ignored_count = run->facts.ignored.count;
    run->options.timeout_us = given->timeout_us;
    *image = saved_run_load_game(run, setup->game.module, &made->error);
    // A replayer's result was checked when its match was made.
    if (*image && !rtk_trace_find_chunk(run->trace, REPLAYER_TERMS_CHUNK).data) {
        check_on_one_platform(run, *image, made);
    }
    return run;
}

void job_make_match(const matrix_setup *setup, uint64_t number, const char *trace, piece *made) {
    sandbox_image *image = trace ? NULL : sandbox_image_load(setup->game.module, &made->error);
    saved_run *run = trace   ? take_trace(setup, trace, &image, made)
                     : image ? let_bots_play(setup, number, image, made)
                             : NULL;
    if (run && !made->error && !made->result.findings.count) {
        char *path = trial_path(&setup->game, number, "steps");
        made->error = match_file_write(run, image, path, &made->result);
        if (!made->error) {
            trial_baseline(setup, number, path, made);
        }
        free(path);
    }
    saved_run_close(run);
    sandbox_image_free(image);
}
