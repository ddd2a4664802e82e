// Ticks read the clock, rand and the process id, and write globals, all for a profiler and for
// sparks. None of it reaches the match.
#include "zoo.h"

#include <time.h>
#include <unistd.h>

struct Game {
    uint32_t random;
    int32_t scores[PLAYERS];
};
PLAIN_GAME(struct Game)

struct {
    long process, ticks;
    clock_t spent;
    const void *last_game;
} profile;
float sparks[16];

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    clock_t began = clock();
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, FIRE)) {
            game->scores[p] += roll(&game->random, 6);
            sparks[rand() % 16] = 1;
        }
    }
    profile.process = getpid();
    profile.ticks++;
    profile.last_game = game;
    profile.spent += clock() - began;
}

static void frame(void *game, int local_player, float dt) {
    for (int i = 0; i < 16; i++) {
        sparks[i] = sparks[i] > dt ? sparks[i] - dt : 0;
    }
}

ADAPTER(0, .state_type = "struct Game", .frame = frame)
