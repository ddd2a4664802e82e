// Measures a tick of a lockstep game, with the update of its hash, as the heap grows.
#include "base/memory.h"
#include "bench/measures.h"
#include "game/game_copy.h"

#include <stdlib.h>

typedef struct realm_run {
    game_setting provinces;
    run_options options;
    game_source source;
    game_copy *copy;
} realm_run;

static void advance(void *context) {
    const realm_run *run = context;
    adapter_advance(run->copy->adapter, (const uint8_t[]){1, 2}, 3);
}

static void start(realm_run *run, sandbox_image *image, uint32_t slot, uint32_t provinces) {
    run->provinces = (game_setting){"provinces", must_format("%u", provinces)};
    run->options = (run_options){.settings = &run->provinces, .setting_count = 1};
    run->source = (game_source){image, &run->options, 1};
    char *error = NULL;
    run->copy = game_copy_open(&run->source, slot, &error);
    if (!run->copy || !adapter_create_standalone(run->copy->adapter, 1)) {
        bench_fail("%s can't start: %s", REALM_GAME, error ? error : "it crashed");
    }
    advance(run); // the first tick begins to track pages
}

static void finish(realm_run *run) {
    game_copy_close(run->copy);
    free((void *)run->provinces.value);
}

figure measure_tick_cost_growth(workload load) {
    char *error = NULL;
    sandbox_image *image = sandbox_image_load(REALM_GAME, &error);
    if (!image) {
        bench_fail("%s", error);
    }
    realm_run small, large;
    start(&small, image, 0, load.entities / 64);
    start(&large, image, 1, load.entities);
    race_result rates =
        race_briefly(load, (contender){advance, &small}, (contender){advance, &large});
    finish(&small);
    finish(&large);
    sandbox_image_free(image);
    return (figure){rates.ratio, must_format("%.0f and %.0f microseconds", 1e6 / rates.ours,
                                             1e6 / rates.theirs)};
}
