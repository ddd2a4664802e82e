// Crabs walk sideways. The fault: their step is a plain char, which has no sign on ARM, so a step
// to the left is 255 to the right. The twin asks for a sign.
#define GAME_NAME "plain-char"
#include "platform.h"

#if FAULTY
typedef char step;
#else
typedef int8_t step;
#endif

struct Game {
    uint32_t random;
    struct {
        step heading;
        int32_t x;
    } crabs[PLAYERS];
};
PLAIN_GAME(struct Game)

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        game->crabs[p].heading = (step)(steering(inputs, p) + roll(&game->random, 3) - 1);
        game->crabs[p].x += game->crabs[p].heading;
    }
}

ADAPTER(0, .state_type = "struct Game")
