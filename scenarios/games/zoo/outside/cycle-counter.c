// Prospectors dig for gems. The fault: their luck comes from the processor's cycle counter. Both
// versions also use that counter to time the digging, which is harmless.
#include "zoo.h"

#include <x86intrin.h>

struct Game {
    uint32_t random;
    int32_t gems[PLAYERS];
};
PLAIN_GAME(struct Game)

static uint64_t cycles_spent;

static void dig(struct Game *game, int player) {
    uint64_t start = __rdtsc();
    game->gems[player] += FAULTY ? (int32_t)(__rdtsc() % 7) : roll(&game->random, 7);
    cycles_spent += __rdtsc() - start;
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, FIRE)) {
            dig(instance, p);
        }
    }
}

ADAPTER(0, .state_type = "struct Game")
