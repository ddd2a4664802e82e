// @NAME@: players run along a track, and whoever gets to the coin first takes it.
#include <retick/retick.h>

// All of the match lives in types like these, so that Retick can save, send and compare it.
typedef struct {
    int8_t move;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(move, .min = -1, .max = 1));

typedef struct {
    float x, speed;
    uint32_t score;
} Runner;
RTK_COMPONENT(Runner, RTK_FIELD(x, .flags = RTK_POSITION), RTK_FIELD(speed, .initial = 10),
              RTK_FIELD(score));

typedef struct {
    float x;
} Coin;
RTK_SINGLETON(Coin, RTK_FIELD(x, .initial = 2, .flags = RTK_NO_BLEND));

RTK_QUERY(runners, RTK_READ(rtk_owner));

// Match code runs alike on every machine, and again after each rollback.
static void add_runner(rtk_tick *tick) {
    rtk_player player = rtk_read(tick, rtk_joined)->player;
    // The members that RTK_MAKE isn't given, such as the speed, get their defaults.
    rtk_spawn(tick, RTK_MAKE(rtk_owner, .player = player), RTK_MAKE(Runner, .x = 0));
}

static void remove_runner(rtk_tick *tick) {
    rtk_destroy(tick, rtk_owned_by(tick, rtk_read(tick, rtk_left)->player, &runners));
}

static void move_runners(rtk_tick *tick) {
    Runner *runner = rtk_write(tick, Runner);
    const rtk_owner *owner = rtk_read(tick, rtk_owner);
    for (uint32_t i = 0; i < tick->count; i++) {
        float move = (float)rtk_input(tick, owner[i].player, Controls)->move;
        runner[i].x = rtk_clamp(runner[i].x + move * runner[i].speed * tick->dt, -4, 4);
    }
}

static void take_coin(rtk_tick *tick) {
    Runner *runner = rtk_write(tick, Runner);
    Coin *coin = rtk_write(tick, Coin);
    for (uint32_t i = 0; i < tick->count; i++) {
        if (rtk_abs(runner[i].x - coin->x) < 0.5f) {
            runner[i].score += 1;
            coin->x = rtk_random_between(rtk_match_random(tick), -4, 4);
            rtk_reach(tick, "coin-taken");
        }
    }
}

// Local code runs on one machine, and changes the match only by its input.
static void read_keys(rtk_sample *sample) {
    const bool *down = sample->devices->down;
    rtk_write(sample, Controls)->move = (int8_t)(down[RTK_KEY_RIGHT] - down[RTK_KEY_LEFT]);
}

static void draw_runner(rtk_frame *frame) {
    rtk_vec2 center = {rtk_read(frame, Runner)->x, 0};
    rtk_draw_circle(frame, center, 0.4f, 0xffffffff);
}

static void draw_coin(rtk_frame *frame) {
    rtk_vec2 center = {rtk_read(frame, Coin)->x, 0};
    rtk_draw_circle(frame, center, 0.1f, 0xffd700ff);
}

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "@NAME@", .max_players = 4, .input = RTK_TYPE(Controls));
    RTK_ON(game, rtk_joined, add_runner);
    RTK_ON(game, rtk_left, remove_runner, RTK_USES(runners));
    RTK_SYSTEM(game, move_runners, RTK_WRITE(Runner), RTK_READ(rtk_owner));
    RTK_SYSTEM(game, take_coin, RTK_WRITE(Runner), RTK_WRITE(Coin));
    rtk_set_sampler(game, read_keys);
    RTK_VIEW(game, draw_runner, RTK_READ(Runner));
    RTK_VIEW(game, draw_coin, RTK_READ(Coin));
}
