// A game whose local code reaches a state for each use of the devices, and crashes on the one that
// the option "fault" names. Escape leaves the match, and H hosts another.
#include <retick/retick.h>

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint32_t code;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(code));

typedef struct {
    uint32_t sum;
} Total;
RTK_SINGLETON(Total, RTK_FIELD(sum));

RTK_EMPTY_COMMAND(Wave);

typedef struct {
    float held_seconds;
    bool was_down;
} Hand;
RTK_LOCAL_SINGLETON(Hand, RTK_FIELD(held_seconds), RTK_FIELD(was_down));

enum {
    SAMPLED_CODE = 0x5a3b1c7
};

static const char *const hoped_states[] = {"button",   "world-shape", "right-click", "middle-click",
                                           "shortcut", "long-hold",   "release",     "function-key",
                                           "pad",      "axis",        "typed-slash", "sampled",
                                           "left",     NULL};

static const char *fault;

static void see(rtk_frame *frame, bool happened, const char *state) {
    if (happened) {
        rtk_local_reach(frame, state);
    }
    if (happened && strcmp(fault, state) == 0) {
        abort();
    }
}

static bool is_clicked(const rtk_devices *devices, rtk_vec2 center) {
    rtk_vec2 away = rtk_v2_sub(devices->pointer, center);
    return devices->pressed[RTK_KEY_POINTER] && rtk_v2_length(away) < 3;
}

static void watch_pointer(rtk_frame *frame) {
    const rtk_devices *devices = frame->devices;
    rtk_look_at(frame, rtk_v2(100, 0), 72);
    rtk_draw_circle(frame, rtk_v2(110, 10), 0.2F, 0xffffffff);
    rtk_draw_on_screen(frame);
    rtk_draw_rect(frame, rtk_v2(900, 50), rtk_v2(4, 4), 0xffffffff);
    see(frame, is_clicked(devices, rtk_v2(900, 50)), "button");
    see(frame, is_clicked(devices, rtk_v2(740, 260)), "world-shape");
    see(frame, devices->pressed[RTK_KEY_POINTER_RIGHT], "right-click");
    see(frame, devices->pressed[RTK_KEY_POINTER_MIDDLE], "middle-click");
    Hand *hand = rtk_write(frame, Hand);
    see(frame, hand->was_down && !devices->down[RTK_KEY_POINTER], "release");
    hand->was_down = devices->down[RTK_KEY_POINTER];
    hand->held_seconds = hand->was_down ? hand->held_seconds + frame->dt : 0;
    see(frame, hand->held_seconds > 0.7F, "long-hold");
}

static void watch_keys(rtk_frame *frame) {
    const rtk_devices *devices = frame->devices;
    see(frame, devices->down[RTK_KEY_CONTROL] && devices->pressed['s'], "shortcut");
    see(frame, devices->pressed[RTK_KEY_F1 + 11], "function-key");
    see(frame, devices->pressed[RTK_KEY_PAD + 3], "pad");
    see(frame, devices->axes[7] < 0, "axis");
    see(frame, strchr(devices->typed, '/'), "typed-slash");
    see(frame, frame->ending == RTK_ENDED_LEFT, "left");
    if (devices->pressed[RTK_KEY_POINTER]) {
        rtk_send(frame, RTK_DEFAULT(Wave)); // whether or not this machine plays
    }
    if (devices->pressed[RTK_KEY_ESCAPE] ||
        (strcmp(fault, "restless") == 0 && devices->pressed[RTK_KEY_POINTER])) {
        rtk_leave_match(frame);
    } else if (devices->pressed['h']) {
        rtk_host_match(frame, NULL);
    }
}

static void sample_code(rtk_sample *sample) {
    rtk_write(sample, Controls)->code = sample->devices->down[RTK_KEY_POINTER] ? SAMPLED_CODE : 0;
}

static void add_up(rtk_tick *tick) {
    for (uint32_t number = 1; number <= 2; number++) {
        uint32_t code = rtk_input(tick, (rtk_player){number}, Controls)->code;
        rtk_write(tick, Total)->sum += code;
        if (code == SAMPLED_CODE) {
            rtk_reach(tick, "sampled");
            rtk_require(tick, strcmp(fault, "sampled") != 0, "the sampler's code came");
        }
    }
    if (tick->players == 3) {
        rtk_reach(tick, "both-present");
    }
}

void retick_game(rtk_game *game) {
    fault = rtk_option(game, "fault", "");
    RTK_GAME(game, .name = "panel", .max_players = 2, .input = RTK_TYPE(Controls),
             .hoped_states = hoped_states);
    rtk_add_type(game, RTK_TYPE(Hand));
    rtk_add_type(game, RTK_TYPE(Wave));
    rtk_set_sampler(game, sample_code);
    RTK_SYSTEM(game, add_up, RTK_WRITE(Total));
    RTK_VIEW(game, watch_pointer);
    RTK_VIEW(game, watch_keys);
}
