// A game on the ECS, with a server phase that builds on what the fault has tainted.
#include "faults.h"

#include <retick/retick.h>

typedef struct {
    uint8_t press;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(press));

typedef struct {
    uint32_t ticks, presses, tainted, dealt;
#ifdef WITH_ANOTHER_FIELD
    float extra;
#endif
} Tally;
#ifdef WITH_ANOTHER_FIELD
RTK_SINGLETON(Tally, RTK_FIELD(ticks), RTK_FIELD(presses), RTK_FIELD(tainted), RTK_FIELD(dealt),
              RTK_FIELD(extra));
#else
RTK_SINGLETON(Tally, RTK_FIELD(ticks), RTK_FIELD(presses), RTK_FIELD(tainted), RTK_FIELD(dealt));
#endif

static void count_presses(rtk_tick *tick) {
    for (uint32_t number = 1; number <= 4; number++) {
        rtk_write(tick, Tally)->presses += rtk_input(tick, (rtk_player){number}, Controls)->press;
    }
}

static void spoil(rtk_tick *tick) {
    Tally *tally = rtk_write(tick, Tally);
    tally->tainted = taint(++tally->ticks);
}

static void deal(rtk_tick *tick) {
    Tally *tally = rtk_write(tick, Tally);
    if (tally->ticks % (has("other") ? 7 : 50) == 0) {
        tally->dealt += 1 + tally->tainted;
    }
}

static void count_frames(rtk_frame *frame) {
    frames += rtk_read(frame, Tally)->ticks >= 100 ? (uint32_t)(frame->dt * 1e6f) : 0;
}

void retick_game(rtk_game *game) {
    fault = rtk_option(game, "fault", "none");
    RTK_GAME(game, .name = "tally", .max_players = 4, .input = RTK_TYPE(Controls));
    RTK_SYSTEM(game, count_presses, RTK_WRITE(Tally));
    RTK_SYSTEM(game, spoil, RTK_WRITE(Tally));
    RTK_SYSTEM(game, deal, RTK_WRITE(Tally), RTK_ON_SERVER);
    RTK_VIEW(game, count_frames, RTK_READ(Tally));
}
