// Karts race, and a boost burns fuel. The fault: it burns by the length of the last frame.
#include "zoo.h"

struct Race {
    uint32_t random;
    struct {
        float distance, burnt;
    } karts[PLAYERS];
};
PLAIN_GAME(struct Race)

static float delta_time = 1.0f / 60;

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Race *race = instance;
    for (int p = 0; p < PLAYERS; p++) {
        bool boosting = held(inputs, p, FIRE);
        race->karts[p].distance += boosting ? 0.5f : 0.25f;
        if (boosting) {
            race->karts[p].burnt += 3 * (FAULTY ? delta_time : 1.0f / 60);
        }
    }
}

static void frame(void *race, int local_player, float dt) {
    delta_time = dt;
}

ADAPTER(RTK_FIXED_ROSTER, .state_type = "struct Race", .frame = frame)
