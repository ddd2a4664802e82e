// An adapter game whose scores belong to identities, and not to player slots. With LOCKSTEP it has
// no saves.
#include <retick/adapter.h>

#include <stdlib.h>
#include <string.h>

enum {
    PLAYERS = 2,
    RUNGS = 8
};

typedef struct rung {
    uint64_t identity, points, name_size;
} rung;

typedef struct ladder {
    rung rungs[RUNGS];
    uint64_t step;
    rtk_host *host;
} ladder;

static void *create(const rtk_setup *setup) {
    ladder *game = calloc(1, sizeof *game);
    if (game) {
        game->host = setup->host;
        game->step = strtoull(rtk_host_option(setup->host, "step", "1"), NULL, 10);
    }
    return game;
}

// Once the ladder is full, newcomers share its last rung.
static rung *rung_of(ladder *game, uint64_t identity) {
    rung *found = game->rungs;
    while (found < game->rungs + RUNGS - 1 && found->identity && found->identity != identity) {
        found++;
    }
    found->identity = identity;
    return found;
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    ladder *game = instance;
    for (int player = 0; player < PLAYERS; player++) {
        if (present >> player & 1) {
            rung *own = rung_of(game, rtk_host_identity(game->host, player));
            own->points += game->step * ((const uint8_t *)inputs)[player];
            own->name_size = rtk_host_profile(game->host, player, NULL, 0);
        }
    }
}

static size_t save(void *instance, void *buffer, size_t capacity) {
    const ladder *game = instance;
    if (capacity >= sizeof game->rungs) {
        memcpy(buffer, game->rungs, sizeof game->rungs);
    }
    return sizeof game->rungs;
}

static bool load(void *instance, const void *buffer, size_t size) {
    ladder *game = instance;
    return size == sizeof game->rungs && memcpy(game->rungs, buffer, size);
}

static void describe(void *instance, rtk_visitor *visitor) {
    const ladder *game = instance;
    for (int i = 0; i < RUNGS; i++) {
        rtk_visit_enter(visitor, "rungs", i);
        rtk_visit_int(visitor, "identity", (int64_t)game->rungs[i].identity);
        rtk_visit_int(visitor, "points", (int64_t)game->rungs[i].points);
        rtk_visit_int(visitor, "name_size", (int64_t)game->rungs[i].name_size);
        rtk_visit_leave(visitor);
    }
}

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = {.struct_size = sizeof adapter,
                                        .name = "ladder",
                                        .max_players = PLAYERS,
                                        .input_size = 1,
                                        .create = create,
                                        .destroy = free,
                                        .advance = advance,
                                        .save = LOCKSTEP ? NULL : save,
                                        .load = LOCKSTEP ? NULL : load,
                                        .describe = describe};
    return &adapter;
}
