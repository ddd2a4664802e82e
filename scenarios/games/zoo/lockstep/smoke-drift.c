// Farms yield by chance, and frames draw their chimneys' smoke. The fault: the smoke takes its
// random numbers from the match's generator.
#include "lockstep.h"

struct Valley {
    uint32_t random, smoke_random;
    int32_t smoke, grain[PLAYERS];
};

static void *create(const rtk_setup *setup) {
    struct Valley *valley = calloc(1, sizeof *valley);
    valley->random = (uint32_t)setup->seed;
    return valley;
}

static void destroy(void *game) {
    free(game);
}

static void advance(void *game, const void *inputs, uint64_t present) {
    struct Valley *valley = game;
    for (int p = 0; p < PLAYERS; p++) {
        valley->grain[p] += held(inputs, p, FIRE) ? roll(&valley->random, 6) : 0;
    }
}

static void frame(void *game, int local_player, float dt) {
    struct Valley *valley = game;
    valley->smoke = roll(FAULTY ? &valley->random : &valley->smoke_random, 8);
}

LOCKSTEP_ADAPTER(.frame = frame)
