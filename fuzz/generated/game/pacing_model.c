// Pauses the match and changes the input delay from the game's own code, and checks what local code
// sees of both.
#undef NDEBUG
#include "models.h"

#include <assert.h>

enum {
    PAUSE_EVERY_TICKS = 200,
    PAUSE_EVERY_FRAMES = 300,
    DELAY_EVERY_FRAMES = 100,
    PAUSE_TIMEOUT_US = 150000,
};

typedef struct {
    uint32_t tick;
} LatestTick;
RTK_SINGLETON(LatestTick, RTK_FIELD(tick));

typedef enum feature {
    MATCH_CODE_PAUSES = 1,
    LOCAL_CODE_PAUSES,
    PLAYERS_MAY_PAUSE,
    DELAY_CHANGES,
} feature;

static bool has_feature(feature which) {
    return mix(design.seed, which) % 3 == 0;
}

static bool pauses_after(uint32_t tick) {
    return has_feature(MATCH_CODE_PAUSES) && mix(design.seed, tick) % PAUSE_EVERY_TICKS == 0;
}

static void pause_sometimes(rtk_tick *tick) {
    rtk_write(tick, LatestTick)->tick = tick->number;
    if (pauses_after(tick->number)) {
        rtk_pause(tick, &(rtk_pause_desc){sizeof(rtk_pause_desc), PAUSE_TIMEOUT_US,
                                          .until_join = tick->number % 2 == 0,
                                          .players_may_resume = tick->number % 3 == 0});
    }
}

// In a pause, the presented tick is the confirmed one.
static void check_pause(rtk_frame *frame) {
    const rtk_pause_state *pause = &frame->pause;
    assert(!pause->cause || frame->tick == rtk_read(frame, LatestTick)->tick);
    assert(pause->cause != RTK_PAUSED_BY_MATCH ||
           (has_feature(MATCH_CODE_PAUSES) && pause->timeout_us <= PAUSE_TIMEOUT_US));
    assert(pause->cause != RTK_PAUSED_BY_PLAYER ||
           (has_feature(PLAYERS_MAY_PAUSE) && pause->player.number));
    assert(pause->cause ? !pause->may_pause : !pause->may_resume && !pause->player.number);
}

static void use_menu(rtk_frame *frame) {
    uint64_t choice = mix(design.seed + frame->player.number, frame->number);
    if (has_feature(LOCAL_CODE_PAUSES) && choice % PAUSE_EVERY_FRAMES == 0) {
        assert((rtk_pause_match(frame) == RTK_OK) == frame->pause.may_pause);
    } else if (has_feature(LOCAL_CODE_PAUSES) && choice % 10 == 1) {
        assert((rtk_resume_match(frame) == RTK_OK) == frame->pause.may_resume);
    }
    if (has_feature(DELAY_CHANGES) && choice % DELAY_EVERY_FRAMES == 2) {
        rtk_set_input_delay(frame, &(rtk_input_delay_desc){sizeof(rtk_input_delay_desc),
                                                           choice >> 8 & 7, choice >> 16 & 7,
                                                           (int32_t)(choice >> 24 & 7) - 1});
    }
}

void declare_pacing_model(rtk_game *game) {
    if (has_feature(PLAYERS_MAY_PAUSE)) {
        rtk_allow_pausing(game, &(rtk_pausing_desc){sizeof(rtk_pausing_desc), PAUSE_TIMEOUT_US,
                                                    .only_pauser_resumes = design.seed % 2});
    }
    RTK_SYSTEM(game, pause_sometimes, RTK_WRITE(LatestTick));
    RTK_VIEW(game, check_pause, RTK_READ(LatestTick, RTK_VERIFIED));
    RTK_VIEW(game, use_menu);
}
