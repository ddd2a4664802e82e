// Anglers catch more at high tide. The fault: the tide follows the time of day.
#include "zoo.h"

#include <time.h>

struct Game {
    uint32_t random;
    int32_t ticks, caught[PLAYERS];
};
PLAIN_GAME(struct Game)

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    game->ticks++;
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, FIRE)) {
            time_t seconds = FAULTY ? time(NULL) : game->ticks / 60;
            game->caught[p] += seconds % 10 < 5 ? 2 : 1;
        }
    }
}

ADAPTER(0, .state_type = "struct Game")
