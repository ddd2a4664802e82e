// Declares the blank game, and runs the hooks that a test has added.
#include "rig/blank_game.h"

typedef struct Hook {
    uint32_t tick;
    bool on_server;
    tick_fn *function;
} Hook;

static Hook hooks[64];
static size_t hook_count;
static size_t hooks_run;

frame_fn *frame_hook;

static void add_hook(Hook hook) {
    cr_assert_lt(hook_count, COUNT(hooks));
    hooks[hook_count++] = hook;
}

void hook_at(uint32_t tick, tick_fn *function) {
    add_hook((Hook){tick, false, function});
}

void hook_on_server_at(uint32_t tick, tick_fn *function) {
    add_hook((Hook){tick, true, function});
}

void clear_hooks(void) {
    hook_count = 0;
}

static void run_due(rtk_tick *tick, bool on_server) {
    for (size_t i = 0; i < hook_count; i++) {
        if (hooks[i].tick == tick->number && hooks[i].on_server == on_server) {
            hooks[i].function(tick);
            hooks_run++;
        }
    }
}

void run_hooks(rtk_tick *tick) {
    run_due(tick, false);
}

void run_server_hooks(rtk_tick *tick) {
    run_due(tick, true);
}

void run_frame_hook(rtk_frame *frame) {
    frame_fn *function = frame_hook;
    frame_hook = NULL;
    if (function) {
        function(frame);
    }
}

rtk_status try_in_tick(rtk_match *match, tick_fn *function) {
    rtk_record record = next_record(match);
    size_t before = hooks_run;
    hook_at(record.tick, function);
    rtk_status status = rtk_match_step(match, &record);
    hook_count--;
    cr_assert_gt(hooks_run, before, "the hook never ran: %s", rtk_match_error(match));
    return status;
}

void in_tick(rtk_match *match, tick_fn *function) {
    rtk_status status = try_in_tick(match, function);
    cr_assert_eq(status, RTK_OK, "%s: %s", rtk_status_name(status), rtk_match_error(match));
}

#define HOOK_ACCESS                                                                                \
    RTK_WRITE(Mark, RTK_BY_HANDLE), RTK_WRITE(Health, RTK_BY_HANDLE),                              \
        RTK_WRITE(rtk_owner, RTK_BY_HANDLE), RTK_WRITE(Score)

void declare_blank_match(rtk_game *game) {
    RTK_GAME(game, .name = "stage", .max_players = 4, .tick_rate = TICK_RATE,
             .input = RTK_TYPE(Controls));
    rtk_add_type(game, RTK_TYPE(Red));
    rtk_add_type(game, RTK_TYPE(Blue));
    rtk_add_type(game, RTK_TYPE(Hit));
    RTK_SYSTEM(game, run_hooks, HOOK_ACCESS);
    RTK_SYSTEM(game, run_server_hooks, HOOK_ACCESS, RTK_ON_SERVER);
}

void declare_blank_game(rtk_game *game) {
    declare_blank_match(game);
    rtk_add_type(game, RTK_TYPE(Glow));
    rtk_add_type(game, RTK_TYPE(Settings));
    rtk_add_type(game, RTK_TYPE(Ping));
    RTK_VIEW(game, run_frame_hook);
}

rtk_entity marked(const rtk_world *world, int32_t id) {
    for (rtk_entity entity = {0}; rtk_world_next(world, RTK_TYPE(Mark), &entity);) {
        if (get(world, entity, Mark)->id == id) {
            return entity;
        }
    }
    return NO_ENTITY;
}
