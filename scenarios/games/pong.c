// Pong for two players: the smallest game that has both match code and local code.
#include <retick/retick.h>

typedef struct {
    int8_t move;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(move, .min = -1, .max = 1));

typedef struct {
    rtk_vec2 position, velocity, size;
} Body;
RTK_COMPONENT(Body, RTK_FIELD(position, .flags = RTK_POSITION), RTK_FIELD(velocity),
              RTK_FIELD(size));

typedef struct {
    uint32_t left, right;
} Score;
RTK_SINGLETON(Score, RTK_FIELD(left), RTK_FIELD(right));

RTK_TAG(Ball);
RTK_EMPTY_COMMAND(ResetScore);
RTK_QUERY(paddles, RTK_READ(Body), RTK_WITH(rtk_owner));

static void serve(rtk_tick *tick) {
    rtk_random *random = rtk_match_random(tick);
    float across = rtk_random_below(random, 2) ? 9.0f : -9.0f;
    float up = rtk_random_between(random, -5, 5);
    rtk_spawn(tick, RTK_DEFAULT(Ball),
              RTK_MAKE(Body, .velocity = {across, up}, .size = {0.4f, 0.4f}));
}

static void add_paddle(rtk_tick *tick) {
    rtk_player player = rtk_read(tick, rtk_joined)->player;
    rtk_spawn(tick, RTK_MAKE(rtk_owner, .player = player),
              RTK_MAKE(Body, .position = {player.number == 1 ? -8 : 8, 0}, .size = {0.4f, 2}));
}

static void remove_paddle(rtk_tick *tick) {
    rtk_destroy(tick, rtk_owned_by(tick, rtk_read(tick, rtk_left)->player, &paddles));
}

static void reset_score(rtk_tick *tick) {
    *rtk_write(tick, Score) = (Score){0, 0};
}

static void move_paddles(rtk_tick *tick) {
    Body *body = rtk_write(tick, Body);
    const rtk_owner *owner = rtk_read(tick, rtk_owner);
    for (uint32_t i = 0; i < tick->count; i++) {
        float speed = 8 * (float)rtk_input(tick, owner[i].player, Controls)->move;
        body[i].position.y = rtk_clamp(body[i].position.y + speed * tick->dt, -4, 4);
    }
}

static bool meets_paddle(rtk_tick *tick, const Body *ball) {
    for (rtk_rows paddle = rtk_each(tick, &paddles); rtk_next_one(&paddle);) {
        rtk_vec2 gap = rtk_v2_sub(rtk_read(&paddle, Body)->position, ball->position);
        if (rtk_abs(gap.x) < 0.4f && rtk_abs(gap.y) < 1.2f && gap.x * ball->velocity.x > 0) {
            return true;
        }
    }
    return false;
}

static void move_balls(rtk_tick *tick) {
    Body *balls = rtk_write(tick, Body);
    for (uint32_t i = 0; i < tick->count; i++) {
        Body *ball = &balls[i];
        ball->position = rtk_v2_add(ball->position, rtk_v2_scale(ball->velocity, tick->dt));
        if (rtk_abs(ball->position.y) > 5 && ball->position.y * ball->velocity.y > 0) {
            ball->velocity.y = -ball->velocity.y;
        }
        if (meets_paddle(tick, ball)) {
            ball->velocity.x = -ball->velocity.x;
            rtk_reach(tick, "returned");
        }
        if (rtk_abs(ball->position.x) > 9) {
            Score *score = rtk_write(tick, Score);
            *(ball->position.x > 0 ? &score->left : &score->right) += 1;
            rtk_destroy(tick, tick->entities[i]);
            serve(tick);
        }
    }
}

static void read_keys(rtk_sample *sample) {
    const bool *down = sample->devices->down;
    rtk_write(sample, Controls)->move = (int8_t)(down[RTK_KEY_UP] - down[RTK_KEY_DOWN]);
}

static void draw_body(rtk_frame *frame) {
    const Body *body = rtk_read(frame, Body);
    rtk_draw_rect(frame, body->position, body->size, 0xffffffff);
}

static void show_score(rtk_frame *frame) {
    const Score *score = rtk_read(frame, Score);
    rtk_draw_text(frame, rtk_v2(-1, 6), 1, 0xffffffff, "%u : %u", score->left, score->right);
    if (frame->devices->pressed['r'] && frame->player.number != 0) {
        rtk_send(frame, RTK_DEFAULT(ResetScore));
    }
}

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "pong", .max_players = 2, .input = RTK_TYPE(Controls));
    RTK_ON(game, rtk_started, serve);
    RTK_ON(game, rtk_joined, add_paddle);
    RTK_ON(game, rtk_left, remove_paddle, RTK_USES(paddles));
    RTK_ON(game, ResetScore, reset_score, RTK_WRITE(Score));
    RTK_SYSTEM(game, move_paddles, RTK_WRITE(Body), RTK_READ(rtk_owner));
    RTK_SYSTEM(game, move_balls, RTK_WRITE(Body), RTK_WITH(Ball), RTK_WRITE(Score),
               RTK_USES(paddles));
    rtk_set_sampler(game, read_keys);
    RTK_VIEW(game, draw_body, RTK_READ(Body));
    RTK_VIEW(game, show_score, RTK_READ(Score, RTK_VERIFIED));
}
