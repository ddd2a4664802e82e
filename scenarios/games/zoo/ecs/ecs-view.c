// The fault: a view notes the frame's length in a global, and the boost is scaled by it.
#include "rally.h"

static float frame_s = 1.0f / 60;

static void time_frame(rtk_frame *frame) {
    frame_s = frame->dt;
}

static uint32_t boost_for(rtk_tick *tick, const Car *car) {
    return (uint32_t)(1000 * (FAULTY ? frame_s : tick->dt));
}

void retick_game(rtk_game *game) {
    declare_rally(game);
    RTK_VIEW(game, time_frame);
}
