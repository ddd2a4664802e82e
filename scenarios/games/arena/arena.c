// Arena: a top-down shooter for up to 64 players, which uses most of what the runtime offers.
#include "types.h"

#include <string.h>

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "arena", .max_players = 64, .input = RTK_TYPE(Controls),
             .host_migration = strcmp(rtk_option(game, "migration", "on"), "off") != 0);
    declare_match(game);

    // The match is the same without any of this, as --set local=off shows.
    if (strcmp(rtk_local_option(game, "local", "on"), "off") != 0) {
        declare_menu(game);
        declare_controls(game);
        declare_views(game);
        declare_effects(game);
    }
}
