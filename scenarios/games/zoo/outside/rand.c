// Players open chests. The fault: the loot comes from rand, which nobody seeded. It is compared by
// its own hash.
#include "zoo.h"

struct Game {
    uint32_t random;
    int32_t gold[PLAYERS];
};
PLAIN_GAME(struct Game)

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, FIRE)) {
            game->gold[p] += FAULTY ? rand() % 50 : roll(&game->random, 50);
        }
    }
}

static uint64_t hash(void *instance) {
    const struct Game *game = instance;
    uint64_t sum = game->random;
    for (int p = 0; p < PLAYERS; p++) {
        sum = sum * 1000003 + (uint64_t)game->gold[p];
    }
    return sum;
}

ADAPTER(0, .hash = hash, .state_type = "struct Game")
