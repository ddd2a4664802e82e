// The rules of @NAME@.
#include "game.h"

#include <string.h>

enum {
    TRACK_END = 24
};

static int32_t random_place(struct Game *game) {
    game->random = game->random * 1664525 + 1013904223;
    return (int32_t)(game->random >> 16) % (2 * TRACK_END + 1) - TRACK_END;
}

void game_start(struct Game *game, uint32_t seed) {
    memset(game, 0, sizeof *game);
    game->coin_x = TRACK_END / 2;
    game->random = seed;
}

void game_advance(struct Game *game, const uint8_t pads[PLAYERS]) {
    for (int player = 0; player < PLAYERS; player++) {
        struct Runner *runner = &game->runners[player];
        runner->x += (pads[player] & PAD_RIGHT) && runner->x < TRACK_END;
        runner->x -= (pads[player] & PAD_LEFT) && runner->x > -TRACK_END;
        if (runner->x == game->coin_x) {
            runner->score += 1;
            game->coin_x = random_place(game);
        }
    }
}
