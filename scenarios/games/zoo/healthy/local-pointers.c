// All state is in globals, and the save holds pointers to globals, functions, text and the heap. It
// only ever returns to the instance that made it, and says so.
#include "zoo.h"

struct Thinker {
    void (*think)(struct Thinker *self);
    const char *animation;
    struct Thinker *enemy;
    uint8_t *sprite;
    int64_t wounds;
};

static struct Level { struct Thinker thinkers[PLAYERS]; } level;
PLAIN_SAVES(struct Level)

static void rest(struct Thinker *self) {
    self->animation = "rest";
    self->wounds -= self->wounds > 0;
}

static void attack(struct Thinker *self) {
    self->animation = "attack";
    self->enemy->wounds += 2;
}

static void *create(const rtk_setup *setup) {
    for (int p = 0; p < PLAYERS; p++) {
        level.thinkers[p] = (struct Thinker){.think = rest, .sprite = malloc(64)};
    }
    return &level;
}

static void destroy(void *game) {
    for (int p = 0; p < PLAYERS; p++) {
        free(level.thinkers[p].sprite);
    }
}

static void advance(void *game, const void *inputs, uint64_t present) {
    for (int p = 0; p < PLAYERS; p++) {
        struct Thinker *thinker = &level.thinkers[p];
        thinker->enemy = &level.thinkers[wrap(p + steering(inputs, p), PLAYERS)];
        thinker->think(thinker);
        thinker->think = held(inputs, p, FIRE) ? attack : rest;
    }
}

ADAPTER(RTK_LOCAL_SAVES, .state_type = "struct Level")
