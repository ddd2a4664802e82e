// A fighting game with an adapter. Four inputs in quick succession make a special move.
// The fault: a special's damage fades with use, by a count that isn't in the save.
#include "../zoo/zoo.h"

enum {
    DOWN = 1 << 4,
    PUNCH = FIRE,
    KICK = 1 << 5,
    GUARD = 1 << 6,
};

enum {
    MOTION_STEPS = 4,
    MOTION_TICKS = 15, // from one step to the next
    FULL_HEALTH = 1000,
};

struct Fighter {
    int32_t x, health, specials;
    int32_t last_input, steps, step_ticks;
};

struct Game {
    uint32_t clock;
    struct Fighter fighters[PLAYERS];
};
PLAIN_SAVES(struct Game)

static rtk_host *host;

static void *create(const rtk_setup *setup) {
    host = setup->host;
    return calloc(1, sizeof(struct Game));
}

static void destroy(void *game) {
    free(game);
}

// Whether this input ends the dragon's motion. Any other change of input breaks it off.
static bool read_motion(struct Fighter *fighter, int32_t input) {
    static const int32_t dragon[MOTION_STEPS] = {RIGHT, DOWN | GUARD, DOWN | RIGHT | KICK,
                                                 RIGHT | JUMP | PUNCH};
    bool has_changed = input != fighter->last_input;
    fighter->last_input = input;
    if (fighter->steps > 0 && ++fighter->step_ticks > MOTION_TICKS) {
        fighter->steps = 0;
    }
    if (!has_changed) {
        return false;
    }
    fighter->step_ticks = 0;
    fighter->steps = input == dragon[fighter->steps] ? fighter->steps + 1 : 0;
    if (fighter->steps < MOTION_STEPS) {
        return false;
    }
    fighter->steps = 0;
    return true;
}

static int32_t dragon_damage(struct Fighter *fighter, int player) {
    static int32_t uses[PLAYERS];
    return 240 / (FAULTY ? ++uses[player] : ++fighter->specials);
}

static void hurt(struct Fighter *fighter, int32_t damage) {
    fighter->health = wrap(fighter->health - damage, FULL_HEALTH);
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    game->clock++;
    for (int p = 0; p < PLAYERS; p++) {
        if (!(present >> p & 1)) {
            continue;
        }
        struct Fighter *fighter = &game->fighters[p], *foe = &game->fighters[p ^ 1];
        fighter->x = wrap(fighter->x + steering(inputs, p), 320);
        if (read_motion(fighter, ((const uint8_t *)inputs)[p])) {
            rtk_host_reach(host, "dragon");
            hurt(foe, dragon_damage(fighter, p));
        } else if (held(inputs, p, PUNCH | KICK) && !held(inputs, p ^ 1, GUARD)) {
            hurt(foe, 1);
        }
    }
}

static const char *const hoped_states[] = {"dragon", NULL};
ADAPTER(0, .state_type = "struct Game", .hoped_states = hoped_states)
