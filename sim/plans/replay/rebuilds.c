// Gives each rebuilt game globals of its own, as loading a second library would.
#include "replay/rebuilds.h"

#include "game/slots.h"

#include <stdlib.h>

typedef struct rebuild {
    game_source source;
    game_copy *copy;
    bool taken;
} rebuild;

struct rebuilds {
    size_t count;
    rebuild builds[];
};

static game_copy *open_in_free_slot(const game_source *source, sandbox_environment environment) {
    for (environment.slot = SLOT_LAST_RELOADED_BUILD; environment.slot > 0; environment.slot--) {
        if (!sandbox_owner_of(sandbox_image_span(source->image, &environment).start).box) {
            break;
        }
    }
    char *error = NULL; // the build was tried when it was added to the run
    game_copy *copy = game_copy_open_as(source, &environment, &error);
    free(error);
    return copy;
}

rebuilds *rebuilds_open(const saved_run *run, const game_copy *host) {
    rebuilds *set = must_allocate(1, sizeof *set + run->rebuilds.count * sizeof(rebuild));
    set->count = run->rebuilds.count;
    for (size_t i = 0; i < set->count; i++) {
        rebuild *build = &set->builds[i];
        build->source = (game_source){run->rebuilds.items[i], &run->options, run->metadata.seed};
        build->copy = open_in_free_slot(&build->source, *sandbox_get_environment(host->box));
    }
    return set;
}

void rebuilds_close(rebuilds *set) {
    for (size_t i = 0; set && i < set->count; i++) {
        game_copy_close(set->builds[i].copy);
    }
    free(set);
}

const rtk_game *rebuilds_take(rebuilds *set, uint32_t version) {
    const rtk_game *last = NULL;
    for (rebuild *build = set->builds; build < set->builds + set->count; build++) {
        const rtk_game *game = build->copy ? build->copy->game : NULL;
        if (game && rtk_game_get_info(game)->version == version) {
            last = game;
            if (!build->taken) {
                build->taken = true;
                break;
            }
        }
    }
    return last;
}
