// Snails race. The fault: the checksum takes in the state's bytes, which a big-endian processor
// keeps in another order. The twin takes in values.
#define GAME_NAME "raw-checksum"
#include "platform.h"

struct Game {
    uint32_t random;
    uint32_t distances[PLAYERS];
};
PLAIN_GAME(struct Game)

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        game->distances[p] += (uint32_t)roll(&game->random, held(inputs, p, RIGHT) ? 5 : 2);
    }
}

static uint64_t hash(void *instance) {
    const struct Game *game = instance;
    uint64_t sum = FAULTY ? 0 : game->random;
    for (size_t i = 0; i < (FAULTY ? sizeof *game : PLAYERS); i++) {
        sum = sum * 1099511628211U + (FAULTY ? ((const uint8_t *)game)[i] : game->distances[i]);
    }
    return sum;
}

ADAPTER(0, .hash = hash, .state_type = "struct Game")
