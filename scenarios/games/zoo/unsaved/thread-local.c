// Archers shoot through gusts of wind. The fault: the wind's generator is a thread-local.
#include "zoo.h"

struct Game {
    uint32_t random;
    int32_t aim[PLAYERS], landed[PLAYERS];
};
PLAIN_GAME(struct Game)

static _Thread_local uint32_t worker_random = 2463534242U;

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        game->aim[p] = wrap(game->aim[p] + steering(inputs, p), 90);
        if (held(inputs, p, FIRE)) {
            game->landed[p] = game->aim[p] * 10 + roll(FAULTY ? &worker_random : &game->random, 40);
        }
    }
}

static void describe(void *instance, rtk_visitor *visitor) {
    const struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        visit_item(visitor, "archers", p, "aim", game->aim[p]);
        visit_item(visitor, "archers", p, "landed", game->landed[p]);
    }
}

ADAPTER(0, .describe = describe)
