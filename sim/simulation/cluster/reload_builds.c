// Loads the builds that hot reloads swap in. Each machine gets a copy of the new build in a sandbox
// that only holds its code and globals. Calls are still made in the machine's own sandbox.
#include "base/suggest.h"
#include "cluster/internal.h"

#include <stdlib.h>
#include <string.h>

typedef struct reload_build {
    game_source source;
    run_options options;
    sandbox_image *own_image; // NULL if it is the run's
    char *texts;
    ARRAY_OF(game_setting) settings; // the action's come first, and override the run's
} reload_build;

static char *read_settings(reload_build *build, const action *step) {
    size_t size = step->data ? step->data_size : 0;
    build->texts = must_allocate(1, size + 2);
    if (size) {
        memcpy(build->texts, step->data, size);
    }
    for (const char *key = build->texts; key < build->texts + size;) {
        const char *value = key + strlen(key) + 1;
        if (value >= build->texts + size) {
            return must_format("the setting %s has no value", key);
        }
        *ARRAY_PUSH(&build->settings) = (game_setting){key, value};
        key = value + strlen(value) + 1;
    }
    return NULL;
}

// Only the action's settings are checked, because the new build may not need all of the run's.
static char *check_settings_are_used(const game_copy *copy, const game_setting *settings,
                                     size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!game_copy_asked_for(copy, settings[i].key)) {
            return suggest_name("game option", settings[i].key,
                                (const char *const *)copy->asked.items, copy->asked.count);
        }
    }
    return NULL;
}

static char *open_copy(cluster *sim, reload_build *build, const action *step, game_copy **copy) {
    char *problem = read_settings(build, step);
    size_t own_count = build->settings.count;
    build->options = *sim->source.options;
    for (size_t i = 0; i < build->options.setting_count; i++) {
        *ARRAY_PUSH(&build->settings) = build->options.settings[i];
    }
    build->options.settings = build->settings.items;
    build->options.setting_count = build->settings.count;
    if (!problem && step->text) {
        build->own_image = sandbox_image_load(step->text, &problem);
    }
    if (problem) {
        return problem;
    }
    build->source = (game_source){build->own_image ? build->own_image : sim->source.image,
                                  &build->options, sim->source.seed};
    *copy = game_copy_open(&build->source, (uint32_t)sim->copies.count, &problem);
    if (*copy && !(*copy)->game) {
        return must_format("the new build failed in retick_game: %s",
                           sandbox_last_fault((*copy)->box)->message);
    }
    return *copy ? check_settings_are_used(*copy, build->settings.items, own_count) : problem;
}

char *reload_build_open(cluster *sim, const action *step, game_copy **copy) {
    if (sim->copies.count == CLUSTER_MAX_STARTS) {
        return must_format("a run can start and reload machines at most %d times",
                           CLUSTER_MAX_STARTS);
    }
    reload_build *build = must_allocate(1, sizeof *build);
    *ARRAY_PUSH(&sim->builds) = build;
    *copy = NULL;
    char *problem = open_copy(sim, build, step, copy);
    *ARRAY_PUSH(&sim->copies) = *copy;
    if (problem) {
        reload_build_close_latest(sim);
    }
    return problem;
}

void reload_build_free(reload_build *build) {
    sandbox_image_free(build->own_image);
    free(build->settings.items);
    free(build->texts);
    free(build);
}

void reload_build_close_latest(cluster *sim) {
    game_copy_close(sim->copies.items[--sim->copies.count]);
    reload_build_free(sim->builds.items[--sim->builds.count]);
}
