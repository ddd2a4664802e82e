// A climb up a cliff that is generated as the game starts, and so needs no saving. The game that
// includes this says where the cliff's seed comes from.
#ifndef RETICK_ZOO_LEVEL_H
#define RETICK_ZOO_LEVEL_H

#include "zoo.h"

enum {
    LEDGES = 32
};

struct Climb {
    int32_t heights[PLAYERS];
};
PLAIN_SAVES(struct Climb)

static int32_t ledges[LEDGES];

static uint32_t level_seed(const rtk_setup *setup);

static void *create(const rtk_setup *setup) {
    uint32_t random = level_seed(setup);
    for (int i = 0; i < LEDGES; i++) {
        ledges[i] = 1 + roll(&random, 9);
    }
    return calloc(1, sizeof(struct Climb));
}

static void destroy(void *climb) {
    free(climb);
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Climb *climb = (struct Climb *)instance;
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, JUMP)) {
            climb->heights[p] += ledges[climb->heights[p] % LEDGES];
        }
    }
}

ADAPTER(0, .state_type = "struct Climb")

#endif
