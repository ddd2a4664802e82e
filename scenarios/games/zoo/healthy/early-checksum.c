// The game logs a checksum of every tick as it first runs it, before a rollback has put it right.
// The logs differ between machines, though every confirmed tick is the same.
#include "zoo.h"

#include <stdio.h>

struct Game {
    uint32_t random;
    int32_t ticks, places[PLAYERS];
};
PLAIN_GAME(struct Game)

static int32_t logged_ticks;
uint64_t checksums[64];

static uint64_t hash(void *instance) {
    const struct Game *game = instance;
    uint64_t sum = (uint64_t)game->ticks;
    for (int p = 0; p < PLAYERS; p++) {
        sum = sum * 1009 + (uint64_t)game->places[p];
    }
    return sum;
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        game->places[p] = wrap(game->places[p] + steering(inputs, p), 1000);
    }
    if (++game->ticks > logged_ticks) {
        logged_ticks = game->ticks;
        checksums[logged_ticks % 64] = hash(game);
        printf("tick %d: %llx\n", logged_ticks, (unsigned long long)checksums[logged_ticks % 64]);
    }
}

ADAPTER(0, .hash = hash)
