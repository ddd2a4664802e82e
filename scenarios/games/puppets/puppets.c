// Puppets: a game for putting the runtime in one exact situation, and recording what it does there.
#include "types.h"

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "puppets", .max_players = PLAYERS, .input = RTK_TYPE(Controls));
    declare_match(game);
    declare_diary(game);
    declare_views(game);
}
