// Kites rise in a wind from a plugin, which is opened when the first one is launched. The fault:
// the plugin's state isn't saved.
#include "zoo.h"

#include <dlfcn.h>

struct Game {
    uint32_t random, gusts;
    int32_t heights[PLAYERS];
};
PLAIN_GAME(struct Game)

static int blow(struct Game *game) {
    static void *plugin;
    plugin = plugin ? plugin : dlopen("$ORIGIN/weather.so", RTLD_NOW);
    uint32_t *gusts = dlsym(plugin, "weather_gusts");
    int (*function)(void);
    memcpy(&function, &(void *){dlsym(plugin, "weather_blow")}, sizeof function);
    if (FAULTY) {
        return function();
    }
    *gusts = game->gusts;
    int strength = function();
    game->gusts = *gusts;
    return strength;
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        game->heights[p] += held(inputs, p, JUMP) ? blow(game) : 0;
    }
}

ADAPTER(0, .state_type = "struct Game")
