// Players throw dice. The fault: they come from rand, which is seeded equally on all machines but
// doesn't go back with a load.
#include "zoo.h"

struct Game {
    uint32_t random;
    int32_t squares[PLAYERS];
};
PLAIN_SAVES(struct Game)

static void *create(const rtk_setup *setup) {
    srand((unsigned)setup->seed);
    return calloc(1, sizeof(struct Game));
}

static void destroy(void *game) {
    free(game);
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, FIRE)) {
            game->squares[p] += 1 + (FAULTY ? rand() % 6 : roll(&game->random, 6));
        }
    }
}

ADAPTER(RTK_FIXED_ROSTER, .state_type = "struct Game")
