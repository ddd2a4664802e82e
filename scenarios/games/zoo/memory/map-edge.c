// Divers descend through layers of water. The fault: the deepest layer looks at the current below
// it, which lies past the end of the block.
#include "zoo.h"

enum {
    LAYERS = 6
};

struct Game {
    uint32_t random;
    uint32_t depths[PLAYERS], drift[PLAYERS];
};
PLAIN_SAVES(struct Game)

static uint32_t *currents;

static void *create(const rtk_setup *setup) {
    // A block of the same size has just been freed, as in any game that has loaded a level.
    void *volatile scratch = malloc((LAYERS + 1) * sizeof *currents);
    free(scratch);
    currents = malloc(LAYERS * sizeof *currents);
    for (uint32_t layer = 0; layer < LAYERS; layer++) {
        currents[layer] = layer % 3;
    }
    return calloc(1, sizeof(struct Game));
}

static void destroy(void *game) {
    free(currents);
    free(game);
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        uint32_t depth = game->depths[p] = (game->depths[p] + held(inputs, p, FIRE)) % LAYERS;
        if (FAULTY || depth + 1 < LAYERS) {
            game->drift[p] += currents[depth + 1];
        }
    }
}

ADAPTER(0, .state_type = "struct Game")
