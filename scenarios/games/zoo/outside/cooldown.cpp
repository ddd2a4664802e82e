// A dash has a cooldown. The fault: it is timed by std::chrono from when the instance was made, so
// the clock's offset cancels out and only its pace gets in.
#include "zoo.h"

#include <chrono>

namespace {

using std::chrono::steady_clock;

struct Game {
    int64_t ticks, ready_ms[PLAYERS], dashes[PLAYERS];
};
PLAIN_SAVES(Game)

steady_clock::time_point started;

void *create(const rtk_setup *) {
    started = steady_clock::now();
    return new Game{};
}

void destroy(void *game) {
    delete static_cast<Game *>(game);
}

void advance(void *instance, const void *inputs, uint64_t) {
    Game &game = *static_cast<Game *>(instance);
    game.ticks++;
    int64_t now_ms = FAULTY ? (steady_clock::now() - started) / std::chrono::milliseconds(1)
                            : game.ticks * 1000 / 60;
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, JUMP) && now_ms >= game.ready_ms[p]) {
            game.ready_ms[p] = now_ms + 250;
            game.dashes[p]++;
        }
    }
}

void describe(void *game, rtk_visitor *visitor) {
    for (int p = 0; p < PLAYERS; p++) {
        visit_item(visitor, "runners", p, "dashes", static_cast<Game *>(game)->dashes[p]);
    }
}

} // namespace

ADAPTER(0, .describe = describe)
