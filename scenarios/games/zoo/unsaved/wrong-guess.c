// Bombs go off half a second after they are dropped. The fault: the list of fuses isn't saved.
// Running the same inputs again writes the same fuses, so only a misprediction leaves a trace.
#include "zoo.h"

enum {
    FUSE_TICKS = 30,
    SAVED_FUSES = 32,
    UNSAVED_FUSES = 4096,
};

struct Game {
    int32_t ticks, blasts, fuses[SAVED_FUSES];
};
PLAIN_SAVES(struct Game)

static int32_t fuses[UNSAVED_FUSES];

static void *create(const rtk_setup *setup) {
    memset(fuses, 0, sizeof fuses);
    return calloc(1, sizeof(struct Game));
}

static void destroy(void *game) {
    free(game);
}

static int32_t *fuse_for(struct Game *game, int32_t tick) {
    return FAULTY ? &fuses[tick % UNSAVED_FUSES] : &game->fuses[tick % SAVED_FUSES];
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    int32_t now = ++game->ticks;
    game->blasts += *fuse_for(game, now) == now;
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, FIRE) && held(inputs, p, JUMP)) {
            *fuse_for(game, now + FUSE_TICKS) = now + FUSE_TICKS;
        }
    }
}

ADAPTER(RTK_FIXED_ROSTER | RTK_LOCAL_SAVES, .state_type = "struct Game")
