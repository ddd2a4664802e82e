// Players bounce a stack of boxes, simulated in a second library. The fault: the save leaves out
// the library's contact cache.
#include "engine.h"
#include "zoo.h"

struct Game {
    struct Stack stack;
    float contacts[ENGINE_BOXES];
};

static void *create(const rtk_setup *setup) {
    struct Game *game = calloc(1, sizeof *game);
    for (int i = 0; i < ENGINE_BOXES; i++) {
        game->stack.boxes[i].height = (float)i;
        engine_contacts()[i] = 0;
    }
    return game;
}

static void destroy(void *game) {
    free(game);
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Game *game = instance;
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, JUMP) && game->stack.boxes[p].height < (float)p + 0.1f) {
            game->stack.boxes[p].speed += 1;
        }
    }
    engine_step(&game->stack, 1.0f / 60);
}

static size_t save(void *instance, void *buffer, size_t capacity) {
    struct Game *game = instance;
    if (!FAULTY) {
        memcpy(game->contacts, engine_contacts(), sizeof game->contacts);
    }
    return save_bytes(game, sizeof *game, buffer, capacity);
}

static bool load(void *instance, const void *buffer, size_t size) {
    struct Game *game = instance;
    bool loaded = load_bytes(game, sizeof *game, buffer, size);
    if (!FAULTY) {
        memcpy(engine_contacts(), game->contacts, sizeof game->contacts);
    }
    return loaded;
}

ADAPTER(0, .state_type = "struct Game")
