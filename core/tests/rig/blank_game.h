// A game that does nothing by itself. Tests add their own code to it, and hooks, which are
// functions that run in a given tick or in the next frame.
#ifndef RETICK_TESTS_BLANK_GAME_H
#define RETICK_TESTS_BLANK_GAME_H

#include "rig/rig.h"

enum {
    TICK_RATE = 50,
    TICK_US = 1000000 / TICK_RATE
};

typedef struct {
    int32_t id;
} Mark;
RTK_COMPONENT(Mark, RTK_FIELD(id));

typedef struct {
    int32_t points;
} Health;
RTK_COMPONENT(Health, RTK_FIELD(points, .initial = 100));

RTK_TAG(Red);
RTK_TAG(Blue);

typedef struct {
    int32_t points;
} Score;
RTK_SINGLETON(Score, RTK_FIELD(points));

typedef struct {
    int32_t amount;
} Hit;
RTK_EVENT(Hit, RTK_FIELD(amount));

typedef struct {
    int8_t move;
    rtk_entity target;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(move, .min = -9, .max = 9), RTK_FIELD(target));

typedef struct {
    int32_t level;
} Glow;
RTK_LOCAL_FIELDS(Glow, Health, RTK_FIELD(level, .initial = 7));

typedef struct {
    int32_t volume;
} Settings;
RTK_LOCAL_SINGLETON(Settings, RTK_FIELD(volume, .initial = 5));

typedef struct {
    int32_t value;
} Ping;
RTK_LOCAL_EVENT(Ping, RTK_FIELD(value));

#define MARK(number) RTK_VALUE(Mark, number)
#define HEALTH(points) RTK_VALUE(Health, points)

typedef void tick_fn(rtk_tick *tick);
typedef void frame_fn(rtk_frame *frame);

// The first declares only the match's half of the game. A tick's hook may edit Mark, Health and
// Score.
void declare_blank_match(rtk_game *game);
void declare_blank_game(rtk_game *game);

// The system and the view that run hooks, for games that declare them with terms of their own.
void run_hooks(rtk_tick *tick);
void run_server_hooks(rtk_tick *tick);
void run_frame_hook(rtk_frame *frame);

// The function runs whenever any match runs that tick, replays included.
void hook_at(uint32_t tick, tick_fn *function);
void hook_on_server_at(uint32_t tick, tick_fn *function);
void clear_hooks(void);
// Runs one tick with the function in it, and removes the hook.
rtk_status try_in_tick(rtk_match *match, tick_fn *function);
void in_tick(rtk_match *match, tick_fn *function);

// Runs in the next frame of any machine, which clears it.
extern frame_fn *frame_hook;

// The entity with that Mark, or no entity.
rtk_entity marked(const rtk_world *world, int32_t id);

#endif
