// A game in which the server gives each player a secret that no other player may see.
#include <retick/retick.h>

typedef struct {
    char words[32];
} Combination;
RTK_COMPONENT(Combination, RTK_FIELD(words));

static void tell(rtk_tick *tick) {
    rtk_spawn(tick, RTK_VALUE(rtk_owner, rtk_read(tick, rtk_joined)->player),
              RTK_VALUE(Combination, "seven-left-twelve-right"));
}

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "vault", .max_players = 2);
    rtk_set_audience(game, RTK_TYPE(Combination), RTK_AUDIENCE_OWNER);
    RTK_ON(game, rtk_joined, tell, RTK_ON_SERVER);
}
