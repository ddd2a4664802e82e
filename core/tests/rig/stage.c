// Declares the stage, and runs the functions that a test has cued.
#include "rig/stage.h"

typedef struct Cue {
    uint32_t tick;
    bool on_server;
    tick_fn *function;
} Cue;

static Cue cues[64];
static size_t cue_count;
static size_t cues_run;

frame_fn *frame_cue;

static void add_cue(Cue cue) {
    cr_assert_lt(cue_count, COUNT(cues));
    cues[cue_count++] = cue;
}

void cue_at(uint32_t tick, tick_fn *function) {
    add_cue((Cue){tick, false, function});
}

void cue_on_server_at(uint32_t tick, tick_fn *function) {
    add_cue((Cue){tick, true, function});
}

void clear_cues(void) {
    cue_count = 0;
}

static void run_due(rtk_tick *tick, bool on_server) {
    for (size_t i = 0; i < cue_count; i++) {
        if (cues[i].tick == tick->number && cues[i].on_server == on_server) {
            cues[i].function(tick);
            cues_run++;
        }
    }
}

void run_cues(rtk_tick *tick) {
    run_due(tick, false);
}

void run_server_cues(rtk_tick *tick) {
    run_due(tick, true);
}

void run_frame_cue(rtk_frame *frame) {
    frame_fn *function = frame_cue;
    frame_cue = NULL;
    if (function) {
        function(frame);
    }
}

rtk_status try_in_tick(rtk_match *match, tick_fn *function) {
    rtk_record record = next_record(match);
    size_t before = cues_run;
    cue_at(record.tick, function);
    rtk_status status = rtk_match_step(match, &record);
    cue_count--;
    cr_assert_gt(cues_run, before, "the cue never ran: %s", rtk_match_error(match));
    return status;
}

void in_tick(rtk_match *match, tick_fn *function) {
    rtk_status status = try_in_tick(match, function);
    cr_assert_eq(status, RTK_OK, "%s: %s", rtk_status_name(status), rtk_match_error(match));
}

#define CUE_ACCESS                                                                                 \
    RTK_WRITE(Mark, RTK_BY_HANDLE), RTK_WRITE(Health, RTK_BY_HANDLE),                              \
        RTK_WRITE(rtk_owner, RTK_BY_HANDLE), RTK_WRITE(Score)

void declare_match_stage(rtk_game *game) {
    RTK_GAME(game, .name = "stage", .max_players = 4, .tick_rate = TICK_RATE,
             .input = RTK_TYPE(Controls));
    rtk_add_type(game, RTK_TYPE(Red));
    rtk_add_type(game, RTK_TYPE(Blue));
    rtk_add_type(game, RTK_TYPE(Hit));
    RTK_SYSTEM(game, run_cues, CUE_ACCESS);
    RTK_SYSTEM(game, run_server_cues, CUE_ACCESS, RTK_ON_SERVER);
}

void declare_stage(rtk_game *game) {
    declare_match_stage(game);
    rtk_add_type(game, RTK_TYPE(Glow));
    rtk_add_type(game, RTK_TYPE(Settings));
    rtk_add_type(game, RTK_TYPE(Ping));
    RTK_VIEW(game, run_frame_cue);
}

rtk_entity marked(const rtk_world *world, int32_t id) {
    for (rtk_entity entity = {0}; rtk_world_next(world, RTK_TYPE(Mark), &entity);) {
        if (get(world, entity, Mark)->id == id) {
            return entity;
        }
    }
    return NO_ENTITY;
}
