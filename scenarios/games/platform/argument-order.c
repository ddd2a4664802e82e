// Coins drop at random places. The fault: both random calls are arguments of one call, and
// compilers evaluate those in any order. The twin makes them one after the other.
#define GAME_NAME "argument-order"
#include "platform.h"

struct Game {
    uint32_t random;
    struct {
        int32_t x, y;
    } coin;
    int32_t thieves[PLAYERS];
};

static rtk_host *host;
PLAIN_SAVES(struct Game)

static void *create(const rtk_setup *setup) {
    struct Game *game = calloc(1, sizeof *game);
    game->random = (uint32_t)setup->seed;
    host = setup->host;
    return game;
}

static void destroy(void *game) {
    free(game);
}

static void drop_coin(struct Game *game, int x, int y) {
    game->coin.x = x;
    game->coin.y = y;
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    rtk_host_phase(host, "walk");
    for (int p = 0; p < PLAYERS; p++) {
        game->thieves[p] = wrap(game->thieves[p] + 1 + steering(inputs, p), 64);
    }
    rtk_host_phase(host, "drop");
    if (game->thieves[0] / 8 != game->coin.x / 8) {
        return;
    }
    if (FAULTY) {
        drop_coin(game, roll(&game->random, 64), roll(&game->random, 48));
    } else {
        int x = roll(&game->random, 64);
        drop_coin(game, x, roll(&game->random, 48));
    }
}

ADAPTER(0, .state_type = "struct Game")
