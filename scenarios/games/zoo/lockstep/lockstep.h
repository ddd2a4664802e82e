// Exports a lockstep game: create, destroy and advance, with these optional members.
#ifndef RETICK_ZOO_LOCKSTEP_H
#define RETICK_ZOO_LOCKSTEP_H

#include "zoo.h"

#define LOCKSTEP_ADAPTER(...)                                                                      \
    const rtk_adapter *retick_adapter(void) {                                                      \
        static const rtk_adapter adapter = {.struct_size = sizeof adapter,                         \
                                            .name = GAME_NAME,                                     \
                                            .max_players = PLAYERS,                                \
                                            .input_size = 1,                                       \
                                            .create = create,                                      \
                                            .destroy = destroy,                                    \
                                            .advance = advance,                                    \
                                            __VA_ARGS__};                                          \
        return &adapter;                                                                           \
    }

#endif
