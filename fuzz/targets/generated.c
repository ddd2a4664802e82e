// Generated games. The input has the seeds of the game and of its run, and then a variation of each
// declaration, so changing one byte replaces one type, system, view or handler.
#include "generated/play.h"
#include "support/target.h"

#include <unistd.h>

enum {
    MAX_VARIATIONS = 128,
    TICKS = 30,
};

const char *const goals[] = {"rollback", "handle-reused", "row-revealed", "event-retracted", NULL};

static char folder[] = "/tmp/retick-generated-XXXXXX";

// A failing run's trace keeps the folder from being removed.
static void remove_folder(void) {
    char traces[sizeof folder + sizeof "/traces"];
    snprintf(traces, sizeof traces, "%s/traces", folder);
    rmdir(traces);
    rmdir(folder);
}

void run_input(uint8_t choice, rt_reader in) {
    static bool has_folder;
    if (!has_folder) {
        has_folder = true;
        REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0, "can't create %s", folder);
    }
    generated_game game = {GENERATED_GAME, .seed = choice, .ticks = TICKS};
    game.run_seed = get_byte(&in);
    char variations[MAX_VARIATIONS + 1] = "";
    for (size_t i = 0; i < MAX_VARIATIONS && in.left; i++) {
        variations[i] = (char)('a' + get_byte(&in) % 26);
    }
    game.variations = variations;

    outcome result = {0};
    play_generated_game(&game, folder, &result);
    REQUIRE(result.findings.count == 0, "%s\ntrace: %s", result.findings.items[0].message,
            result.trace ? result.trace : "none");
    for (const char *const *goal = goals; *goal; goal++) {
        reach_if(outcome_reach_count(&result, *goal) > 0, *goal);
    }
    outcome_clear(&result);
}

void write_seeds(void) {
    for (unsigned seed = 1; seed <= 8; seed++) {
        char name[16];
        snprintf(name, sizeof name, "game-%u", seed);
        rt_buffer rest = rt_growing(&plain_memory);
        rt_put_uint(&rest, seed, 1);
        rt_buffer_reach(&rest, 1 + MAX_VARIATIONS / 2);
        save_seed(name, seed, &rest);
    }
}
