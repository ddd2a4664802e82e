// Balloons rise and sink. The fault: a sum of three floats, which the x87 rounds only at the end.
// The twin stores the first half of it.
#define GAME_NAME "excess-precision"
#include "platform.h"

struct Game {
    uint32_t random;
    float heights[PLAYERS];
};
PLAIN_GAME(struct Game)

static void advance(void *instance, const void *inputs, uint64_t present) {
    static const float burners[] = {0.031f, 0.173f};
    static const float winds[] = {0.011f, 0.047f, 0.083f, 0.119f};
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        float lift = burners[held(inputs, p, FIRE)];
        float wind = winds[roll(&game->random, 4)];
        if (FAULTY) {
            game->heights[p] = game->heights[p] + lift - wind;
        } else {
            volatile float lifted = game->heights[p] + lift;
            game->heights[p] = lifted - wind;
        }
    }
}

ADAPTER(0, .state_type = "struct Game")
