// A game whose saves have garbage in their padding, from the heap and from the stack.
#ifndef RETICK_ZOO_PADDING_H
#define RETICK_ZOO_PADDING_H

#include "zoo.h"

struct Actor {
    uint8_t facing;
    int32_t x;
    uint16_t steps;
    double stamina;
};

struct Game {
    uint8_t weather;
    struct Actor actors[PLAYERS];
};
PLAIN_SAVES(struct Game)

static void place(struct Actor *actor, uint8_t facing, int32_t x) {
    struct Actor fresh;
    fresh.facing = facing;
    fresh.x = x;
    fresh.steps = 0;
    fresh.stamina = 100;
    memcpy(actor, &fresh, sizeof fresh);
}

static void *create(const rtk_setup *setup) {
    struct Game *game = malloc(sizeof *game);
    game->weather = (uint8_t)setup->seed;
    for (int p = 0; p < PLAYERS; p++) {
        place(&game->actors[p], 0, 10 * p);
    }
    return game;
}

static void destroy(void *game) {
    free(game);
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        struct Actor *actor = &game->actors[p];
        actor->x += steering(inputs, p);
        actor->steps++;
        actor->stamina -= 0.01 * game->weather;
        if (held(inputs, p, JUMP)) {
            place(actor, held(inputs, p, LEFT), actor->x);
        }
    }
}

#endif
