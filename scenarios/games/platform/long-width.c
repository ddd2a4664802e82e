// Savings earn interest. The fault: the product is an unsigned long, which has 32 bits on Windows
// and on 32-bit processors, and wraps there. The twin asks for 64.
#define GAME_NAME "long-width"
#include "platform.h"

#if FAULTY
typedef unsigned long wide;
#else
typedef uint64_t wide;
#endif

struct Game {
    uint32_t random;
    uint32_t savings[PLAYERS];
};
PLAIN_GAME(struct Game)

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        wide saved = game->savings[p] % 1000000 + (held(inputs, p, FIRE) ? 900U : 700U);
        game->savings[p] = (uint32_t)(saved * 65600 / 65536);
    }
}

ADAPTER(0, .state_type = "struct Game")
