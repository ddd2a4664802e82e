// Reads a trace from its file, and finds the game for it.
#include "replay/saved_run.h"

#include "base/files.h"
#include "base/suggest.h"
#include "cluster/run_metadata.h"
#include "game/game_copy.h"
#include "game/game_path.h"
#include "game/slots.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNRECORDED_TIMEOUT_US UINT64_C(10000000)

static char *read_trace(saved_run *run) {
    char problem[RTK_PROBLEM_BYTES];
    if (rtk_trace_open(run->file, (rtk_allocator){0}, &run->trace, problem) != RTK_OK) {
        return must_format("%s: %s", run->path, problem);
    }
    run_metadata *metadata = &run->metadata;
    *metadata =
        (run_metadata){.seed = 1,
                       .timeout_us = UNRECORDED_TIMEOUT_US,
                       .reference_environment = sandbox_environment_from_seed(1, SLOT_SPARE)};
    const char *malformed = run_metadata_read(run->trace, metadata);
    if (malformed) {
        return must_format("%s: the trace is damaged: its chunk \"%s\" is malformed", run->path,
                           malformed);
    }
    const rtk_trace_info *info = rtk_trace_get_info(run->trace);
    for (size_t i = metadata->environment.count; i < info->machine_count; i++) {
        *ARRAY_PUSH(&metadata->environment) =
            sandbox_environment_from_seed(metadata->seed, (uint32_t)i);
    }
    metadata->found.trace = run->path;
    run->options = (run_options){.seed = metadata->seed,
                                 .settings = metadata->settings.items,
                                 .setting_count = metadata->settings.count,
                                 .timeout_us = metadata->timeout_us,
                                 .players = info->step_count ? info->max_players : 0,
                                 .ignored = metadata->ignored.items,
                                 .ignored_count = metadata->ignored.count};
    return NULL;
}

saved_run *saved_run_open(const char *path, char **error) {
    saved_run *run = must_allocate(1, sizeof *run);
    run->path = must_copy(path);
    char *problem = read_whole_file(path, &run->file);
    problem = problem ? problem : read_trace(run);
    if (problem) {
        *error = problem;
        saved_run_close(run);
        return NULL;
    }
    return run;
}

void saved_run_close(saved_run *run) {
    if (run) {
        plan_clear(&run->metadata.steps);
        run_metadata_clear(&run->metadata);
        for (size_t i = 0; i < run->rebuilds.count; i++) {
            sandbox_image_free(run->rebuilds.items[i]);
        }
        free(run->rebuilds.items);
        rtk_trace_close(run->trace);
        free((void *)run->file.data);
        free(run->path);
        free(run);
    }
}

char *saved_run_describe_cut(const saved_run *run) {
    if (rtk_trace_get_info(run->trace)->whole) {
        return NULL;
    }
    uint32_t last_tick = 0;
    bool has_tick = false;
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(run->trace));
    for (const rtk_step *step; (step = rtk_trace_next(cursor));) {
        if (step->kind == RTK_STEP_SETTLE &&
            (!has_tick || rtk_ticks_after(step->tick, last_tick) > 0)) {
            has_tick = true;
            last_tick = step->tick;
        }
    }
    rtk_trace_cursor_destroy(cursor);
    return has_tick ? must_format("%s is cut off, so nothing after tick %u could be checked",
                                  run->path, last_tick)
                    : must_format("%s is cut off before its first confirmed tick", run->path);
}

// The path in a trace from another computer may not exist here, so this falls back to a bundled
// game with the same name.
static char *find_game(const saved_run *run, const char *game, char **error) {
    const char *recorded = run->metadata.game;
    if (game || (recorded && access(recorded, F_OK) == 0)) {
        return game_resolve(game ? game : recorded, NULL, error);
    }
    const char *name = rtk_trace_get_info(run->trace)->game;
    char *unknown = NULL;
    char *path = *name && !strpbrk(name, "/.") ? game_resolve(name, NULL, &unknown) : NULL;
    free(unknown);
    if (!path) {
        *error =
            recorded
                ? must_format("%s: can't find its game, %s: pass --game GAME", run->path, recorded)
                : must_format("%s: the trace doesn't record the path of its game, \"%s\": pass "
                              "--game GAME",
                              run->path, name);
    }
    return path;
}

// Returns why the trace doesn't fit the game, or NULL. Sets *open_error if the game can't be
// opened.
static char *find_incompatibility(const saved_run *run, const game_source *source,
                                  char **open_error) {
    char problem[RTK_PROBLEM_BYTES];
    game_copy *copy = game_copy_open_as(source, &run->metadata.reference_environment, open_error);
    bool fits = !copy || !copy->game || rtk_trace_get_info(run->trace)->step_count == 0 ||
                rtk_trace_fits(run->trace, copy->game, problem);
    game_copy_close(copy);
    return fits ? NULL : must_copy(problem);
}

static char *check_compatibility(const saved_run *run, sandbox_image *image) {
    char *open_errors[2] = {0};
    char *problem = find_incompatibility(
        run, &(game_source){image, &run->options, run->metadata.seed}, open_errors);
    if (open_errors[0]) {
        // If it rejects the run's players or ignored fields, the real cause may be that it is a
        // different game, which is the more useful error.
        run_options bare = {.timeout_us = run->options.timeout_us};
        problem = find_incompatibility(run, &(game_source){image, &bare, run->metadata.seed},
                                       open_errors + 1);
    }
    const char *cause = problem ? problem : open_errors[0];
    char *error = cause ? must_format("%s: %s", run->path, cause) : NULL;
    free(problem);
    free(open_errors[0]);
    free(open_errors[1]);
    return error;
}

sandbox_image *saved_run_load_game(const saved_run *run, const char *game, char **error) {
    char *path = find_game(run, game, error);
    sandbox_image *image = path ? sandbox_image_load(path, error) : NULL;
    free(path);
    char *problem = image ? check_compatibility(run, image) : NULL;
    if (problem) {
        *error = problem;
        sandbox_image_free(image);
        return NULL;
    }
    return image;
}

char *saved_run_add_rebuild(saved_run *run, const char *game) {
    char *error = NULL;
    sandbox_image *image = saved_run_load_game(run, game, &error);
    if (image) {
        *ARRAY_PUSH(&run->rebuilds) = image;
    }
    return error;
}

int saved_run_find_machine(const saved_run *run, const char *name) {
    uint32_t machine = rtk_trace_get_info(run->trace)->machine_count;
    while (machine > 0 && strcmp(rtk_trace_machine_name(run->trace, machine - 1), name) != 0) {
        machine--;
    }
    return (int)machine - 1;
}

char *saved_run_check_machine(const saved_run *run, const char *name) {
    const char *names[RTK_TRACE_MAX_MACHINES] = {0};
    uint32_t count = rtk_trace_get_info(run->trace)->machine_count;
    for (uint32_t i = 0; i < count; i++) {
        names[i] = rtk_trace_machine_name(run->trace, i);
    }
    return saved_run_find_machine(run, name) >= 0 ? NULL
                                                  : suggest_name("machine", name, names, count);
}

void saved_run_set(saved_run *run, game_setting setting) {
    run_metadata *metadata = &run->metadata;
    size_t at = 0;
    while (at < metadata->settings.count &&
           strcmp(metadata->settings.items[at].key, setting.key) != 0) {
        at++;
    }
    *(at < metadata->settings.count ? &metadata->settings.items[at]
                                    : ARRAY_PUSH(&metadata->settings)) = setting;
    run->options.settings = metadata->settings.items;
    run->options.setting_count = metadata->settings.count;
}

bool saved_run_expects(const saved_run *run, const finding *found, uint64_t time_us) {
    for (size_t i = 0; i < run->metadata.steps.expected.count; i++) {
        if (expected_finding_covers(&run->metadata.steps.expected.items[i], found, time_us)) {
            return true;
        }
    }
    return false;
}
