// Boxers trade blows. The fault: a blow on the stack gets its knockback only if it is a jumping
// one.
#include "zoo.h"

struct Game {
    uint32_t random;
    struct {
        uint32_t bruises, pushed;
    } boxers[PLAYERS];
};
PLAIN_GAME(struct Game)

struct Blow {
    uint32_t damage, knockback;
};

static void strike(struct Game *game, int victim, bool jumping) {
    struct Blow blow;
    blow.damage = 1 + (uint32_t)roll(&game->random, 6);
    if (jumping) {
        blow.knockback = 4;
    } else if (!FAULTY) {
        blow.knockback = 0;
    }
    game->boxers[victim].bruises += blow.damage;
    game->boxers[victim].pushed += blow.knockback;
}

static void advance(void *game, const void *inputs, uint64_t present) {
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, FIRE)) {
            strike(game, (p + 1) % PLAYERS, held(inputs, p, JUMP));
        }
    }
}

ADAPTER(0, .state_type = "struct Game")
