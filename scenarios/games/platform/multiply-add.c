// Boats drift. The fault: drag and thrust are one expression, which some compilers round only once.
// The twin rounds the product first.
#define GAME_NAME "multiply-add"
#include "platform.h"

struct Game {
    uint32_t random;
    float speeds[PLAYERS];
};
PLAIN_GAME(struct Game)

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        float thrust = (float)(steering(inputs, p) * 8 + roll(&game->random, 3));
        if (FAULTY) {
            game->speeds[p] = game->speeds[p] * 0.97f + thrust;
        } else {
            volatile float slowed = game->speeds[p] * 0.97f;
            game->speeds[p] = slowed + thrust;
        }
    }
}

ADAPTER(0, .state_type = "struct Game")
