// Leaves out ever shorter runs of declarations, for as long as the game fails in the same way.
#include "shrink_game.h"

#include "model/failure_signature.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_DECLARATIONS = 128,
    // Leaving a declaration out changes the packets, and so which are lost. The failure may then
    // need another run.
    RUNS_PER_CANDIDATE = 3,
};

static char *list_kept(const bool *is_kept) {
    char *list;
    size_t size;
    FILE *stream = must_have(open_memstream(&list, &size));
    for (int i = 0; i < MAX_DECLARATIONS; i++) {
        if (is_kept[i]) {
            fprintf(stream, "%s%d", ftell(stream) ? "," : "", i);
        }
    }
    fclose(stream);
    return list;
}

// If it does, *best becomes the new outcome. The other one's trace is deleted.
static bool still_fails(generated_game game, const bool *is_kept, const char *out_dir,
                        outcome *best) {
    char *only = list_kept(is_kept);
    game.only = only;
    outcome tried = {0};
    play_generated_game(&game, out_dir, &tried);
    bool fails = find_same_error(&tried, &best->findings.items[0]) != NULL;
    outcome worse = fails ? *best : tried;
    *best = fails ? tried : *best;
    if (worse.trace) {
        unlink(worse.trace);
    }
    outcome_clear(&worse);
    free(only);
    return fails;
}

static bool fails_in_any_run(generated_game *game, const bool *is_kept, const char *out_dir,
                             outcome *best) {
    generated_game tried = *game;
    for (int i = 0; i < RUNS_PER_CANDIDATE; i++, tried.run_seed++) {
        if (still_fails(tried, is_kept, out_dir, best)) {
            *game = tried;
            return true;
        }
    }
    return false;
}

char *shrink_game(generated_game game, const char *out_dir, outcome *result) {
    bool is_kept[MAX_DECLARATIONS], candidate[MAX_DECLARATIONS];
    memset(is_kept, true, sizeof is_kept);
    for (size_t length = MAX_DECLARATIONS / 2; length > 0; length /= 2) {
        for (size_t first = 0; first < MAX_DECLARATIONS; first += length) {
            memcpy(candidate, is_kept, sizeof candidate);
            memset(candidate + first, false, length);
            if (memcmp(candidate, is_kept, sizeof candidate) != 0 &&
                fails_in_any_run(&game, candidate, out_dir, result)) {
                memcpy(is_kept, candidate, sizeof is_kept);
            }
        }
    }
    return list_kept(is_kept);
}
