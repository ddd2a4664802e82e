// Two pickers catch falling apples: the smallest game with a pause menu, a choice of input delay,
// and things that a player keeps from one session to the next.
//
// connections/orchard.save must stay loadable, so this game's schema must not change.
#include <retick/retick.h>

#include <stdio.h>

typedef struct {
    int8_t move;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(move, .min = -1, .max = 1));

typedef struct {
    float x;
    uint32_t steps;
} Picker;
RTK_COMPONENT(Picker, RTK_FIELD(x, .flags = RTK_POSITION), RTK_FIELD(steps));

// Only its owner knows what a basket holds, and nobody knows where the next apple falls.
typedef struct {
    uint32_t apples;
} Basket;
RTK_COMPONENT(Basket, RTK_FIELD(apples));

typedef struct {
    float x;
    uint32_t shakes;
} Tree;
RTK_SINGLETON(Tree, RTK_FIELD(x), RTK_FIELD(shakes));

RTK_EMPTY_COMMAND(Shake);
RTK_QUERY(pickers, RTK_READ(Picker), RTK_WITH(rtk_owner));

enum {
    TICKS_PER_APPLE = 20,
    MOST_SAVED_BYTES = 16384,
    SECOND_US = 1000000
};

// A picker stays when its player leaves, for that player to come back to.
static void add_picker(rtk_tick *tick) {
    rtk_player player = rtk_read(tick, rtk_joined)->player;
    if (!rtk_alive(tick, rtk_owned_by(tick, player, &pickers))) {
        rtk_spawn(tick, RTK_VALUE(rtk_owner, player), RTK_DEFAULT(Picker), RTK_DEFAULT(Basket));
    }
}

static void wait_for_return(rtk_tick *tick) {
    rtk_pause_desc pause = {.struct_size = sizeof pause,
                            .timeout_us = 20 * SECOND_US,
                            .until_join = true,
                            .players_may_resume = true};
    rtk_pause(tick, &pause);
}

static void walk(rtk_tick *tick) {
    Picker *picker = rtk_write(tick, Picker);
    const rtk_owner *owner = rtk_read(tick, rtk_owner);
    for (uint32_t i = 0; i < tick->count; i++) {
        int8_t move = rtk_input(tick, owner[i].player, Controls)->move;
        picker[i].x = rtk_clamp(picker[i].x + 6 * (float)move * tick->dt, -5, 5);
        picker[i].steps += move != 0;
    }
}

static void shake(rtk_tick *tick) {
    rtk_write(tick, Tree)->shakes++;
}

static void drop_apple(rtk_tick *tick) {
    if (tick->elapsed % TICKS_PER_APPLE == 0) {
        rtk_write(tick, Tree)->x = rtk_random_between(rtk_secret_random(tick), -5, 5);
    }
}

static void catch_apple(rtk_tick *tick) {
    const Picker *picker = rtk_read(tick, Picker);
    Basket *basket = rtk_write(tick, Basket);
    for (uint32_t i = 0; i < tick->count && tick->elapsed % TICKS_PER_APPLE == 0; i++) {
        basket[i].apples += rtk_abs(picker[i].x - rtk_read(tick, Tree)->x) < 3;
    }
}

static void read_keys(rtk_sample *sample) {
    const bool *down = sample->devices->down;
    rtk_write(sample, Controls)->move = (int8_t)(down[RTK_KEY_RIGHT] - down[RTK_KEY_LEFT]);
}

static void draw_picker(rtk_frame *frame) {
    rtk_draw_circle(frame, rtk_v2(rtk_read(frame, Picker)->x, 0), 0.5f, 0xffffffff);
}

static void run_pause_menu(rtk_frame *frame) {
    const rtk_pause_state *pause = &frame->pause;
    if (frame->devices->pressed['p']) {
        (pause->cause ? rtk_resume_match : rtk_pause_match)(frame);
    }
    if (pause->player.number) {
        rtk_draw_text(frame, rtk_v2(-4, 4), 1, 0xffffffff, "Paused by player %u",
                      pause->player.number);
    } else if (pause->cause) {
        rtk_draw_text(frame, rtk_v2(-4, 4), 1, 0xffffffff, "Waiting for players");
    }
}

static void run_delay_menu(rtk_frame *frame) {
    rtk_input_delay_desc delay = {.struct_size = sizeof delay};
    if (frame->devices->pressed['f']) {
        delay.ticks = 3;
        rtk_set_input_delay(frame, &delay);
    } else if (frame->devices->pressed['a']) {
        delay.max_ticks = 6;
        delay.max_prediction_ticks = 8;
        rtk_set_input_delay(frame, &delay);
    }
    rtk_draw_text(frame, rtk_v2(-4, 5), 0.5f, 0xffffffff, "Delay %u", frame->input_delay_ticks);
}

static void write_save(void *file, rtk_bytes bytes) {
    fwrite(bytes.data, 1, bytes.size, file);
}

static void run_save_menu(rtk_frame *frame) {
    FILE *file;
    if (frame->devices->pressed['s'] && rtk_save_match(frame, NULL, NULL) == RTK_OK &&
        (file = fopen("orchard.save", "wb"))) {
        rtk_save_match(frame, write_save, file);
        fclose(file);
    } else if (frame->devices->pressed['l'] && (file = fopen("orchard.save", "rb"))) {
        uint8_t bytes[MOST_SAVED_BYTES];
        rtk_hosting_desc desc = {.struct_size = sizeof desc, .saved = bytes};
        desc.saved_size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        rtk_host_match(frame, &desc);
    }
}

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "orchard", .max_players = 2, .input = RTK_TYPE(Controls));
    rtk_pausing_desc pausing = {.struct_size = sizeof pausing, .timeout_us = 60 * SECOND_US};
    rtk_allow_pausing(game, &pausing);
    rtk_set_audience(game, RTK_TYPE(Basket), RTK_AUDIENCE_OWNER);
    RTK_ON(game, rtk_joined, add_picker, RTK_ON_SERVER, RTK_USES(pickers));
    RTK_ON(game, rtk_left, wait_for_return);
    RTK_ON(game, Shake, shake, RTK_WRITE(Tree));
    RTK_SYSTEM(game, walk, RTK_WRITE(Picker), RTK_READ(rtk_owner));
    RTK_SYSTEM(game, drop_apple, RTK_ON_SERVER, RTK_WRITE(Tree));
    RTK_SYSTEM(game, catch_apple, RTK_ON_SERVER, RTK_READ(Picker), RTK_WRITE(Basket),
               RTK_READ(Tree));
    rtk_set_sampler(game, read_keys);
    RTK_VIEW(game, draw_picker, RTK_READ(Picker));
    RTK_VIEW(game, run_pause_menu);
    RTK_VIEW(game, run_delay_menu);
    RTK_VIEW(game, run_save_menu);
}
