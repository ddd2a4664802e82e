// The quickest units strike first. The fault: qsort leaves units of one speed in an order that
// depends on the C library. The twin breaks ties by number.
#define GAME_NAME "sort-ties"
#include "platform.h"

enum {
    UNITS = 32
};

struct Turn {
    int32_t unit, speed;
};

struct Game {
    uint32_t random;
    int32_t strikes[UNITS];
};
PLAIN_GAME(struct Game)

static int by_speed(const void *left, const void *right) {
    const struct Turn *a = left, *b = right;
    return FAULTY || a->speed != b->speed ? b->speed - a->speed : a->unit - b->unit;
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    struct Turn turns[UNITS];
    for (int i = 0; i < UNITS; i++) {
        turns[i] = (struct Turn){i, roll(&game->random, 3) + held(inputs, i % PLAYERS, JUMP)};
    }
    qsort(turns, UNITS, sizeof *turns, by_speed);
    game->strikes[turns[0].unit]++;
}

ADAPTER(0, .state_type = "struct Game")
