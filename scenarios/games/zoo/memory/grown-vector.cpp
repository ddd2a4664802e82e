// A hive raises bees. The fault: it keeps a reference to the queen while the vector of bees grows.
#include "zoo.h"

#include <vector>

namespace {

struct Bee {
    uint32_t age, nectar;
};

struct Game {
    uint32_t random;
    uint32_t honey[PLAYERS];
};
PLAIN_GAME(Game)

uint32_t harvest(Game &game) {
    std::vector<Bee> bees(64, Bee{1, static_cast<uint32_t>(roll(&game.random, 9))});
    if (!FAULTY) {
        bees.reserve(65);
    }
    const Bee &queen = bees.back();
    bees.push_back({0, 0});
    return queen.nectar;
}

void advance(void *instance, const void *inputs, uint64_t) {
    Game &game = *static_cast<Game *>(instance);
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, FIRE) && held(inputs, p, JUMP)) {
            game.honey[p] += harvest(game);
        }
    }
}

} // namespace

ADAPTER(0, .state_type = "Game")
