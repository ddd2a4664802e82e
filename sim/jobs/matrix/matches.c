// Loads the game into the harness, to identify it and to make the matches that the targets play.
#include "matrix/matches.h"

#include "diagnose/diagnose.h"
#include "game/game_copy.h"
#include "game/slots.h"
#include "generate/random_run.h"
#include "matrix/build.h"
#include "matrix/match_file.h"
#include "matrix/target_run.h"

#include <retick/replayer_format.h>
#include <stdlib.h>

char *matrix_scenario_name(const matrix_game *game) {
    return must_format("matrix %s", game->name);
}

static bool has_state_to_compare(const game_copy *copy) {
    const rtk_game_info *game = rtk_game_get_info(copy->game);
    return !game->lockstep || game->adapter->hash || game->adapter->describe;
}

void matrix_load_game(const matrix_setup *setup, task_result *task) {
    task->error = build_module(&setup->game);
    sandbox_image *image =
        task->error ? NULL : sandbox_image_load(setup->game.module, &task->error);
    const game_source source = {image, &setup->options, setup->options.seed};
    game_copy *copy = image ? game_copy_open(&source, SLOT_STANDALONE, &task->error) : NULL;
    if (copy && !copy->game) {
        task->error = must_format("the game fails while declaring its types and systems: %s",
                                  sandbox_last_fault(copy->box)->message);
    } else if (copy && !has_state_to_compare(copy)) {
        task->error = must_copy(
            "there is nothing to compare between platforms: a lockstep game has no saves, and its "
            "memory is laid out differently on each. Give the adapter a `describe`, or a `hash` "
            "and no --ignore");
    } else if (copy && game_copy_check_settings(copy, &task->error)) {
        task->name = must_copy(rtk_game_get_info(copy->game)->name);
        task->is_adapter = copy->adapter != NULL;
    }
    game_copy_close(copy);
    sandbox_image_free(image);
}

static saved_run *record_bots(const matrix_setup *setup, uint64_t number, sandbox_image *image,
                              task_result *task) {
    char *name = matrix_scenario_name(&setup->game);
    run_options options = setup->options;
    options.seed = task->seed = setup->options.seed + number;
    options.name = name;
    options.record = true;
    outcome *result = &task->result;
    bool is_valid = random_run(&(random_run_desc){image, &options, .limits = setup->limits}, result,
                               &task->error);
    diagnose_outcome(result);
    free(name);
    if (!is_valid || result->findings.count) {
        return NULL;
    }
    if (!result->trace) {
        task->error = must_copy("the bots' match left no trace");
        return NULL;
    }
    saved_run *run = saved_run_open(result->trace, &task->error);
    char *trace = must_copy(result->trace);
    outcome_clear(result); // its figures are the netcode's
    result->trace = trace;
    return run;
}

// A game that desyncs on a single platform would differ on all others too, and they aren't to
// blame.
static void check_on_one_platform(saved_run *run, sandbox_image *image, task_result *task) {
    replay_verdict verdict = {0};
    if (replay_compare(run, image, &verdict, &task->error) && verdict.result.findings.count) {
        finding *found = verdict.result.findings.items;
        diagnose_at(run, image, &verdict.at, found);
        finding copy = *found;
        copy.trace = run->path;
        outcome_add_finding(&task->result, &copy);
    }
    replay_verdict_clear(&verdict);
}

static saved_run *take_trace(const matrix_setup *setup, const char *path, sandbox_image **image,
                             task_result *task) {
    const run_options *given = &setup->options;
    saved_run *run = saved_run_open(path, &task->error);
    if (!run) {
        return NULL;
    }
    task->seed = run->metadata.seed;
    task->result.trace = must_copy(path);
    for (size_t i = 0; i < given->setting_count; i++) {
        saved_run_set(run, given->settings[i]);
    }
    for (size_t i = 0; i < given->ignored_count; i++) {
        *ARRAY_PUSH(&run->metadata.ignored) = given->ignored[i];
    }
    run->options.ignored = run->metadata.ignored.items;
    run->options.ignored_count = run->metadata.ignored.count;
    run->options.timeout_us = given->timeout_us;
    *image = saved_run_load_game(run, setup->game.module, &task->error);
    // A replayer's result was checked when its match was made.
    if (*image && !rtk_trace_find_chunk(run->trace, RTK_REPLAYER_CONFIG_CHUNK).data) {
        check_on_one_platform(run, *image, task);
    }
    return run;
}

void matrix_make_match(const matrix_setup *setup, uint64_t number, const char *trace,
                       task_result *task) {
    sandbox_image *image = trace ? NULL : sandbox_image_load(setup->game.module, &task->error);
    saved_run *run = trace   ? take_trace(setup, trace, &image, task)
                     : image ? record_bots(setup, number, image, task)
                             : NULL;
    if (run && !task->error && !task->result.findings.count) {
        char *path = matrix_file_path(&setup->game, number, "steps");
        task->error = match_file_write(run, image, path, &task->result);
        if (!task->error) {
            matrix_run_baseline(setup, number, path, task);
        }
        free(path);
    }
    saved_run_close(run);
    sandbox_image_free(image);
}
