// Gunners turn and fire. The fault: recoil, meant for the local player's camera, turns the gun.
#include "zoo.h"

struct Game {
    uint32_t random;
    int32_t angles[PLAYERS];
};
PLAIN_GAME(struct Game)

static int console_player = -1;
int camera_kick;

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        game->angles[p] = wrap(game->angles[p] + 2 * steering(inputs, p), 360);
        if (held(inputs, p, FIRE) && p == console_player) {
            *(FAULTY ? &game->angles[p] : &camera_kick) += 1;
        }
    }
}

static uint64_t hash(void *instance) {
    const struct Game *game = instance;
    uint64_t sum = 0;
    for (int p = 0; p < PLAYERS; p++) {
        sum = sum * 1009 + (uint64_t)game->angles[p];
    }
    return sum;
}

static void describe(void *instance, rtk_visitor *visitor) {
    for (int p = 0; p < PLAYERS; p++) {
        visit_item(visitor, "gunners", p, "angle", ((struct Game *)instance)->angles[p]);
    }
}

static void frame(void *game, int local_player, float dt) {
    console_player = local_player;
    camera_kick /= 2;
}

ADAPTER(0, .hash = hash, .describe = describe, .frame = frame)
