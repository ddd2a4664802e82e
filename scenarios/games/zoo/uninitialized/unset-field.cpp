// Players throw grenades. The fault: a grenade's constructor leaves its spin unset.
#include "zoo.h"

#include <memory>

namespace {

struct Grenade {
    explicit Grenade(int from) : x(from) {
        if (!FAULTY) {
            spin = 0;
        }
    }

    int x;
    int16_t spin;
};

struct Game {
    uint32_t random;
    int places[PLAYERS], craters[PLAYERS];
};
PLAIN_GAME(Game)

void advance(void *instance, const void *inputs, uint64_t) {
    Game &game = *static_cast<Game *>(instance);
    for (int p = 0; p < PLAYERS; p++) {
        game.places[p] = wrap(game.places[p] + steering(inputs, p), 500);
        if (held(inputs, p, FIRE)) {
            auto grenade = std::make_unique<Grenade>(game.places[p]);
            if (held(inputs, p, JUMP)) {
                grenade->spin = 12;
            }
            game.craters[p] = grenade->x + 40 + grenade->spin;
        }
    }
}

} // namespace

ADAPTER(0, .state_type = "Game")
