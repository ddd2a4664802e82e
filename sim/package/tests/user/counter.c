// A game that counts, and if FAULTY does so in a variable that no rollback restores.
#include <retick/retick.h>

typedef struct {
    uint8_t button;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(button));

typedef struct {
    uint32_t count, presses;
} Counter;
RTK_SINGLETON(Counter, RTK_FIELD(count), RTK_FIELD(presses));

static uint32_t step;

static void count(rtk_tick *tick) {
    rtk_write(tick, Counter)->presses += rtk_input(tick, (rtk_player){1}, Controls)->button;
#ifdef FAULTY
    static uint32_t unsaved;
    rtk_write(tick, Counter)->count = unsaved += step;
#else
    rtk_write(tick, Counter)->count += step;
#endif
}

void retick_game(rtk_game *game) {
    step = rtk_to_uint32(rtk_number_option(game, "step", 1));
    RTK_GAME(game, .name = "counter", .max_players = 2, .input = RTK_TYPE(Controls));
    RTK_SYSTEM(game, count, RTK_WRITE(Counter));
}
