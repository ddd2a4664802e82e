// Platforms bob. The fault: their height comes from the C library's sinf, whose last bit depends
// on the library. The twin uses a parabola for each half of the wave.
#define GAME_NAME "system-sine"
#include "platform.h"

#include <math.h>

enum {
    HALF_WAVE = 3217 // pi, in 1024ths
};

struct Game {
    uint32_t random;
    struct {
        int32_t phase;
        float height;
    } lifts[PLAYERS];
};
PLAIN_GAME(struct Game)

static float wave(int32_t phase) {
    int32_t along = phase % HALF_WAVE;
    int32_t rise = along * (HALF_WAVE - along) / 2526;
    return (float)(phase < HALF_WAVE ? rise : -rise) / 1024;
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        int32_t phase = game->lifts[p].phase + 40 + 7 * p + 16 * steering(inputs, p);
        phase = game->lifts[p].phase = wrap(phase, 2 * HALF_WAVE);
        game->lifts[p].height = FAULTY ? sinf((float)phase / 1024) : wave(phase);
    }
}

ADAPTER(0, .state_type = "struct Game")
