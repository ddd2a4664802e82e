// Ships fire from three barrels in turn. The fault: the count of shots is a static.
#include "zoo.h"

struct Game {
    uint32_t shots;
    struct {
        int32_t x, reload, barrel;
    } ships[PLAYERS];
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

static int32_t next_barrel(struct Game *game) {
    static uint32_t shots_fired;
    return (int32_t)((FAULTY ? ++shots_fired : ++game->shots) % 3);
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    rtk_host_phase(host, "move");
    for (int p = 0; p < PLAYERS; p++) {
        game->ships[p].x = wrap(game->ships[p].x + steering(inputs, p), 320);
    }
    rtk_host_phase(host, "shoot");
    for (int p = 0; p < PLAYERS; p++) {
        if (game->ships[p].reload > 0) {
            game->ships[p].reload--;
        } else if (held(inputs, p, FIRE)) {
            game->ships[p].reload = 8;
            game->ships[p].barrel = next_barrel(game);
        }
    }
}

ADAPTER(0, .state_type = "struct Game")
