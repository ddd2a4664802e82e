// Hot reloads. Each machine gets a copy of the other build, in a sandbox that only holds its code
// and globals: calls go on being made in the machine's own.
#include "base/suggest.h"
#include "cluster/internal.h"

#include <stdlib.h>
#include <string.h>

struct build {
    game_source source;
    run_options options;
    sandbox_image *own_image; // NULL if it is the run's
    char *texts;
    ARRAY_OF(game_setting) settings; // the action's, and then the run's, which those override
};

static char *read_settings(build *made, const action *step) {
    size_t size = step->data ? step->data_size : 0;
    made->texts = must_allocate(1, size + 2);
    if (size) {
        memcpy(made->texts, step->data, size);
    }
    for (const char *key = made->texts; key < made->texts + size;) {
        const char *value = key + strlen(key) + 1;
        if (value >= made->texts + size) {
            return must_format("the setting %s has no value", key);
        }
        *ARRAY_PUSH(&made->settings) = (game_setting){key, value};
        key = value + strlen(value) + 1;
    }
    return NULL;
}

// The run's own settings may be ones that the other build has no use for.
static char *check_were_asked(const game_copy *copy, const game_setting *settings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!game_copy_asked_for(copy, settings[i].key)) {
            return suggest_name("game option", settings[i].key,
                                (const char *const *)copy->asked.items, copy->asked.count);
        }
    }
    return NULL;
}

static char *open_copy(cluster *sim, build *made, const action *step, game_copy **copy) {
    char *problem = read_settings(made, step);
    size_t own_count = made->settings.count;
    made->options = *sim->source.options;
    for (size_t i = 0; i < made->options.setting_count; i++) {
        *ARRAY_PUSH(&made->settings) = made->options.settings[i];
    }
    made->options.settings = made->settings.items;
    made->options.setting_count = made->settings.count;
    if (!problem && step->text) {
        made->own_image = sandbox_image_load(step->text, &problem);
    }
    if (problem) {
        return problem;
    }
    made->source = (game_source){made->own_image ? made->own_image : sim->source.image,
                                 &made->options, sim->source.seed};
    *copy = game_copy_open(&made->source, (uint32_t)sim->copies.count, &problem);
    if (*copy && !(*copy)->game) {
        return must_format("the other build failed as it was declared: %s",
                           sandbox_last_fault((*copy)->box)->message);
    }
    return *copy ? check_were_asked(*copy, made->settings.items, own_count) : problem;
}

char *build_open(cluster *sim, const action *step, game_copy **copy) {
    if (sim->copies.count == CLUSTER_MAX_STARTS) {
        return must_format("a run can start and reload machines at most %d times",
                           CLUSTER_MAX_STARTS);
    }
    build *made = must_allocate(1, sizeof *made);
    *ARRAY_PUSH(&sim->builds) = made;
    *copy = NULL;
    char *problem = open_copy(sim, made, step, copy);
    *ARRAY_PUSH(&sim->copies) = *copy;
    if (problem) {
        build_close_latest(sim);
    }
    return problem;
}

void build_free(build *made) {
    sandbox_image_free(made->own_image);
    free(made->settings.items);
    free(made->texts);
    free(made);
}

void build_close_latest(cluster *sim) {
    game_copy_close(sim->copies.items[--sim->copies.count]);
    build_free(sim->builds.items[--sim->builds.count]);
}
