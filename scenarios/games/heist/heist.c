// Heist: two teams rob a museum, in a game where the server knows more than any player.
#include "types.h"

static void declare_audiences(rtk_game *game) {
    rtk_set_audience(game, RTK_TYPE(Patrol), RTK_AUDIENCE_SERVER);
    rtk_set_audience(game, RTK_TYPE(Cockpit), RTK_AUDIENCE_SERVER);
    rtk_set_audience(game, RTK_TYPE(Haul), RTK_AUDIENCE_OWNER);
    rtk_set_audience(game, RTK_TYPE(Marker), RTK_AUDIENCE_ROLE);
    RTK_AUDIENCE(game, Spot, .audience = RTK_AUDIENCE_NEAR, .cell_size = 3,
                 .viewer = RTK_TYPE(Body));
    rtk_set_audience(game, RTK_TYPE(Vitals), RTK_AUDIENCE_CONTROLLER);
    rtk_set_audience(game, RTK_TYPE(Mission), RTK_AUDIENCE_CONTROLLER);

    RTK_SUMMARY(game, .from = RTK_TYPE(Vitals), .value = "health", .maximum = "maximum",
                .to = RTK_TYPE(Bar), .field = "fill");
    rtk_allow_owner_writes(game, RTK_TYPE(Disguise));
    rtk_publish_event(game, RTK_TYPE(Died));
}

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "heist", .max_players = MAX_THIEVES, .input = RTK_TYPE(Controls),
             .version = rtk_to_uint32(rtk_number_option(game, "version", 1)));
    declare_audiences(game);
    declare_thieves(game);
    declare_drone(game);
    declare_museum(game);
    declare_views(game);
}
