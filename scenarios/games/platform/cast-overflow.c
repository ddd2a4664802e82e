// A combo doubles a fighter's damage without end. The fault: the float is cast to an integer that
// can't hold it, which gives the lowest number on x86 and the highest on ARM. The twin clamps it.
#define GAME_NAME "cast-overflow"
#include "platform.h"

struct Game {
    uint32_t random;
    struct {
        float combo;
        int32_t damage;
    } fighters[PLAYERS];
};
PLAIN_GAME(struct Game)

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        float combo = game->fighters[p].combo;
        bool breaks = combo < 1 || combo > 1e12f || (held(inputs, p, JUMP) && combo < 16);
        combo = game->fighters[p].combo = breaks ? 3 : combo * 2;
        game->fighters[p].damage = FAULTY || combo < 2e9f ? (int32_t)combo : INT32_MAX;
    }
}

ADAPTER(0, .state_type = "struct Game")
