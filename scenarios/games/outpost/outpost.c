// Outpost: a co-op strategy game, in which players defend their bases against raiders.
//
// A click selects soldiers or shells a raider, and a right click sends them. P pauses, and Escape
// leaves. These are the options:
//
//     fog=off  nothing is secret, so the match can outlive its host
//     gold=N   what a new base starts with
//     peace=N  the seconds before the first raid
#include "types.h"

#include <string.h>

static const char *const hoped_states[] = {
    "player-returned", "soldier-trained", "waypoint-appended", "waypoint-reached", "soldier-fell",
    "raider-slain",    "raider-shelled",  "base-plundered",    "voted-out",        NULL};

static void declare_fog(rtk_game *game) {
    RTK_AUDIENCE(game, Purse, .audience = RTK_AUDIENCE_OWNER, .open_to = OBSERVERS);
    RTK_AUDIENCE(game, Raider, .audience = RTK_AUDIENCE_NEAR, .cell_size = 3,
                 .viewer = RTK_TYPE(Body), .shared_by = ALLIES, .hides_entity = true,
                 .send_rate = 10, .priority = 3);
    RTK_AUDIENCE(game, Vitals, .audience = RTK_AUDIENCE_NEAR, .cell_size = 3,
                 .position = RTK_TYPE(Raider), .viewer = RTK_TYPE(Body), .shared_by = ALLIES,
                 .send_rate = 5);
    rtk_set_audience(game, RTK_TYPE(Raids), RTK_AUDIENCE_SERVER);
    rtk_set_send_budget(game, 1000); // so low that a large wave exceeds it
}

void retick_game(rtk_game *game) {
    bool has_fog = strcmp(rtk_option(game, "fog", "on"), "off") != 0;
    RTK_GAME(game, .name = "outpost", .max_players = MOST_PLAYERS, .tick_rate = TICK_RATE,
             .host_migration = !has_fog, .hoped_states = hoped_states);
    rtk_allow_pausing(game, NULL);
    if (has_fog) {
        declare_fog(game);
    }
    declare_players(game);
    declare_soldiers(game);
    declare_raiders(game);
    declare_field(game);
    declare_menus(game);
}
