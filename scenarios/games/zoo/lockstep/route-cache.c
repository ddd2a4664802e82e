// Couriers pay the toll that a road had when they first took it. The tolls are remembered outside
// the instance, which would be a fault only in a game that rolls back.
#include "lockstep.h"

enum {
    ROADS = 8
};

struct Post {
    int32_t tick, road[PLAYERS], paid[PLAYERS];
};

static int32_t known_tolls[ROADS];

static void *create(const rtk_setup *setup) {
    memset(known_tolls, 0, sizeof known_tolls);
    return calloc(1, sizeof(struct Post));
}

static void destroy(void *game) {
    free(game);
}

static void advance(void *game, const void *inputs, uint64_t present) {
    struct Post *post = game;
    post->tick++;
    for (int p = 0; p < PLAYERS; p++) {
        int road = post->road[p] = wrap(post->road[p] + steering(inputs, p), ROADS);
        known_tolls[road] = known_tolls[road] ? known_tolls[road] : post->tick;
        post->paid[p] += known_tolls[road];
    }
}

LOCKSTEP_ADAPTER()
