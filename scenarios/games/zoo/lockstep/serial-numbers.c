// Each boat that is launched gets the next serial number. The fault: the counter is a static that
// `create` doesn't reset, so it goes on from the match before.
#include "lockstep.h"

struct Wharf {
    int32_t latest_boat[PLAYERS];
};

static int32_t next_serial;

static void *create(const rtk_setup *setup) {
    if (!FAULTY) {
        next_serial = 0;
    }
    return calloc(1, sizeof(struct Wharf));
}

static void destroy(void *game) {
    free(game);
}

static void advance(void *game, const void *inputs, uint64_t present) {
    struct Wharf *wharf = game;
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, FIRE)) {
            wharf->latest_boat[p] = ++next_serial;
        }
    }
}

LOCKSTEP_ADAPTER()
