// @NAME@: players run along a track, and whoever gets to the coin first takes it.
// This stands for a game that you already have. It knows nothing of Retick.
#ifndef GAME_H
#define GAME_H

#include <stdint.h>

enum {
    PLAYERS = 2
};
enum {
    PAD_LEFT = 1,
    PAD_RIGHT = 2
};

struct Runner {
    int32_t x, score;
};

struct Game {
    struct Runner runners[PLAYERS];
    int32_t coin_x;
    uint32_t random;
};

void game_start(struct Game *game, uint32_t seed);
void game_advance(struct Game *game, const uint8_t pads[PLAYERS]);

#endif
