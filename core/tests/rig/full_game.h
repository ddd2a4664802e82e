// Games that between them put every kind of data on the wire: one on the ECS, with a server phase
// and either audiences or migration, and an adapter with either kind of saves. They don't use
// Criterion, so the fuzz targets use them too, and no value in a world makes them overflow.
#ifndef RETICK_TESTS_FULL_GAME_H
#define RETICK_TESTS_FULL_GAME_H

#include "rig/kinds.h"

typedef enum Flavour {
    WITH_SECRETS,
    WITH_MIGRATION,
    ADAPTED,
    ADAPTED_WITH_LOCAL_SAVES,
    FLAVOURS
} Flavour;

enum {
    FULL_GAME_PLAYERS = 4,
    FULL_GAME_COMMANDS = 5
};

static inline bool is_on_the_ecs(Flavour flavour) {
    return flavour < ADAPTED;
}

// As rtk_game_build. The ECS game's versions from 1 on are rebuilds of each other.
rtk_status build_full_game(Flavour flavour, uint32_t version, rtk_allocator allocator,
                           rtk_game **game);
// A valid input for any flavour, and a valid command for the ECS. Each is valid until the next
// call.
const void *full_game_input(Flavour flavour, uint32_t number);
rtk_value full_game_command(uint32_t number);

// The adapter's, made and not yet destroyed.
extern int full_game_instances;

#endif
