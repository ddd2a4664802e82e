// Hikers cross a map that is built as the game starts. The fault: the map comes from malloc, and
// only the cells with rocks are ever set.
#include "zoo.h"

enum {
    CELLS = 64
};

struct Game {
    int32_t places[PLAYERS], fatigue[PLAYERS];
};
PLAIN_SAVES(struct Game)

static uint8_t *roughness;

static void *create(const rtk_setup *setup) {
    roughness = FAULTY ? malloc(CELLS) : calloc(CELLS, 1);
    for (int cell = 0; cell < CELLS; cell += 4) {
        roughness[cell] = 5;
    }
    return calloc(1, sizeof(struct Game));
}

static void destroy(void *game) {
    free(roughness);
    free(game);
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        if (steering(inputs, p) != 0) {
            game->places[p] = wrap(game->places[p] + steering(inputs, p), CELLS);
            game->fatigue[p] += 1 + roughness[game->places[p]];
        }
    }
}

static void describe(void *instance, rtk_visitor *visitor) {
    const struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        visit_item(visitor, "hikers", p, "place", game->places[p]);
        visit_item(visitor, "hikers", p, "fatigue", game->fatigue[p]);
    }
}

ADAPTER(0, .describe = describe)
