// Ticks fill an unsaved table as they go, so it differs between machines. It only remembers what a
// pure function gave.
#include "zoo.h"

enum {
    SQUARES = 200
};

struct Game {
    uint32_t random;
    int32_t squares[PLAYERS], tolls[PLAYERS];
};
PLAIN_GAME(struct Game)

static int32_t toll_at(int32_t square) {
    static int32_t known[SQUARES];
    if (!known[square]) {
        uint32_t random = (uint32_t)square;
        known[square] = 1 + roll(&random, 20);
    }
    return known[square];
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        game->squares[p] = wrap(game->squares[p] + steering(inputs, p), SQUARES);
        game->tolls[p] += toll_at(game->squares[p]);
    }
}

ADAPTER(0, .state_type = NULL)
