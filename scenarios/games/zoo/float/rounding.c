// Skaters glide. The fault: the drawing library leaves its rounding mode set after a spray of ice.
#include "engine.h"
#include "zoo.h"

#include <fenv.h>

struct Game {
    uint32_t random;
    float speeds[PLAYERS];
};
PLAIN_GAME(struct Game)

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        game->speeds[p] = game->speeds[p] * 0.97f + 0.3f * (float)steering(inputs, p);
    }
}

static void describe(void *instance, rtk_visitor *visitor) {
    for (int p = 0; p < PLAYERS; p++) {
        rtk_visit_enter(visitor, "skaters", p);
        rtk_visit_float(visitor, "speed", ((struct Game *)instance)->speeds[p]);
        rtk_visit_leave(visitor);
    }
}

static void frame(void *instance, int local_player, float dt) {
    if (local_player >= 0 && ((struct Game *)instance)->speeds[local_player] > 1) {
        engine_draw_sprite();
    }
    if (!FAULTY) {
        fesetround(FE_TONEAREST);
    }
}

ADAPTER(0, .describe = describe, .frame = frame)
