// Guards think once in 16 ticks, each on a tick of its own. The fault: that tick comes from a hash
// of the guard's address. It is compared by its saved bytes alone.
#include "zoo.h"

struct Game {
    uint32_t random, ticks;
    int32_t thieves[PLAYERS], guards[PLAYERS], arrests;
};
PLAIN_GAME(struct Game)

static uint32_t turn_of(uint64_t key) {
    return (uint32_t)(key * 0x9e3779b97f4a7c15U >> 60);
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    game->ticks++;
    for (int p = 0; p < PLAYERS; p++) {
        game->thieves[p] = wrap(game->thieves[p] + steering(inputs, p), 100);
        if (game->ticks % 16 == turn_of(FAULTY ? (uintptr_t)&game->guards[p] : (uint64_t)p)) {
            game->guards[p] = game->thieves[p];
        }
        game->arrests += game->guards[p] == game->thieves[p];
    }
}

ADAPTER(0, .state_type = NULL)
