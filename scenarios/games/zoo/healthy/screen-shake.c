// The save holds a field that ticks set and frames wear down, so it differs between machines. No
// tick reads it.
#include "zoo.h"

struct Game {
    uint32_t random;
    int32_t hits[PLAYERS];
    float shake;
};
PLAIN_GAME(struct Game)

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, FIRE) && roll(&game->random, 8) == 0) {
            game->hits[p]++;
            game->shake = 1;
        }
    }
}

static void frame(void *instance, int local_player, float dt) {
    struct Game *game = instance;
    game->shake = game->shake > dt ? game->shake - dt : 0;
}

ADAPTER(0, .state_type = "struct Game", .frame = frame)
