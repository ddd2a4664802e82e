// Puts the game under Retick. Point these callbacks at your own save, load and advance.
#include "game.h"

#include <retick/adapter.h>
#include <string.h>

// Globals are fine: each machine of a run gets its own copy.
static struct Game state;

static void *create(const rtk_setup *setup) {
    game_start(&state, (uint32_t)setup->seed);
    return &state;
}

static void destroy(void *game) {
    (void)game;
}

static void advance(void *game, const void *inputs, uint64_t present) {
    (void)present; // a player who isn't there has an input of zeroes
    game_advance((struct Game *)game, (const uint8_t *)inputs);
}

static size_t save(void *game, void *buffer, size_t capacity) {
    if (sizeof state <= capacity) {
        memcpy(buffer, game, sizeof state);
    }
    return sizeof state;
}

static bool load(void *game, const void *buffer, size_t size) {
    if (size != sizeof state) {
        return false;
    }
    memcpy(game, buffer, size);
    return true;
}

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = {
        .struct_size = sizeof adapter,
        .name = "@NAME@",
        .max_players = PLAYERS,
        .input_size = 1,
        .create = create,
        .destroy = destroy,
        .advance = advance,
        .save = save,
        .load = load,
        .state_type = "struct Game", // the type of the saved bytes, for the fields' names
    };
    return &adapter;
}
