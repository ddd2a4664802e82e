// Each jump plays a sound, but not when a tick is run again. The fault: the sound's pitch comes
// from the match's generator.
#include "zoo.h"

struct Game {
    uint32_t random;
    int32_t airborne[PLAYERS];
};
PLAIN_SAVES(struct Game)

static rtk_host *host;
static uint32_t sound_random;
int last_pitch;

static void *create(const rtk_setup *setup) {
    host = setup->host;
    return calloc(1, sizeof(struct Game));
}

static void destroy(void *game) {
    free(game);
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        if (game->airborne[p] > 0) {
            game->airborne[p]--;
        } else if (held(inputs, p, JUMP)) {
            game->airborne[p] = 20 + roll(&game->random, 5);
            if (!rtk_host_is_replay(host)) {
                last_pitch = 90 + roll(FAULTY ? &game->random : &sound_random, 20);
            }
        }
    }
}

ADAPTER(0, .state_type = "struct Game")
