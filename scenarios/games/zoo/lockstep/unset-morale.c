// Recruits march as far as their morale lets them. The fault: a recruit's morale is never set.
#include "lockstep.h"

struct Recruit {
    int32_t morale, marched;
};

struct Army {
    struct Recruit *recruits[PLAYERS];
};

static void *create(const rtk_setup *setup) {
    return calloc(1, sizeof(struct Army));
}

static void destroy(void *game) {
    for (int p = 0; p < PLAYERS; p++) {
        free(((struct Army *)game)->recruits[p]);
    }
    free(game);
}

static struct Recruit *enlist(void) {
    struct Recruit *recruit = malloc(sizeof *recruit);
    recruit->marched = 0;
    if (!FAULTY) {
        recruit->morale = 0;
    }
    return recruit;
}

static void advance(void *game, const void *inputs, uint64_t present) {
    struct Army *army = game;
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, FIRE) && army->recruits[p]) {
            army->recruits[p]->marched += army->recruits[p]->morale ? 2 : 1;
        } else if (held(inputs, p, FIRE)) {
            army->recruits[p] = enlist();
        }
    }
}

LOCKSTEP_ADAPTER(.state_type = "struct Army")
