// Bells ring and die away. The fault: the sound library, which only players' machines use, leaves
// flush-to-zero on. That shows only once a bell is very nearly still.
#include "engine.h"
#include "zoo.h"

#include <fenv.h>

struct Game {
    uint32_t random;
    float swings[PLAYERS];
};
PLAIN_GAME(struct Game)

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        game->swings[p] = held(inputs, p, FIRE) ? 1 : game->swings[p] * 0.1f;
    }
}

static void frame(void *game, int local_player, float dt) {
    fenv_t before;
    fegetenv(&before);
    if (local_player >= 0) {
        engine_mix_sound();
    }
    if (!FAULTY) {
        fesetenv(&before);
    }
}

ADAPTER(0, .state_type = "struct Game", .frame = frame)
