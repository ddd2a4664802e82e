// Turrets follow flies. The fault: they aim with the C library's atan2f, which differs even between
// builds of one library. The twin measures the angle along a diamond, in integers.
#define GAME_NAME "system-arctangent"
#include "platform.h"

#include <math.h>

enum {
    TURRETS = 64,
    RANGE = 2048
};

struct Game {
    uint32_t random;
    float aims[TURRETS];
};
PLAIN_GAME(struct Game)

static float diamond_angle(int y, int x) {
    int turn = 1024 - x * 1024 / (abs(x) + abs(y) + 1);
    return (float)(y < 0 ? -turn : turn) / 1024;
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int i = 0; i < TURRETS; i++) {
        int x = roll(&game->random, 2 * RANGE) - RANGE + steering(inputs, i % PLAYERS);
        int y = roll(&game->random, 2 * RANGE) - RANGE;
        game->aims[i] = FAULTY ? atan2f((float)y / 128, (float)x / 128) : diamond_angle(y, x);
    }
}

ADAPTER(0, .state_type = "struct Game")
