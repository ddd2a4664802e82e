// What one machine makes of its part of the heist: controls, sounds and drawing.
#include "types.h"

// A guard's footsteps take a voice of the audio library, which must be given back.
typedef struct {
    uint64_t voice;
} Footsteps;
RTK_LOCAL_FIELDS(Footsteps, Spot, RTK_FIELD(voice));

typedef struct {
    uint64_t last_voice;
    char news[48];
} Hud;
RTK_LOCAL_SINGLETON(Hud, RTK_FIELD(last_voice), RTK_FIELD(news));

static void read_devices(rtk_sample *sample) {
    const bool *down = sample->devices->down;
    Controls *controls = rtk_write(sample, Controls);
    controls->move_x = (int8_t)(down['d'] - down['a']);
    controls->move_y = (int8_t)(down['w'] - down['s']);
}

static void handle_keys(rtk_frame *frame) {
    const bool *pressed = frame->devices->pressed;
    if (pressed['b']) {
        rtk_send(frame, RTK_DEFAULT(Bandage));
    }
    if (pressed['p']) {
        rtk_send(frame, RTK_DEFAULT(Pilot));
    }
    if (pressed['m']) {
        rtk_send(frame, RTK_VALUE(Mark, rtk_read(frame, Body)->position));
    }
}

static void change_mask(rtk_frame *frame) {
    if (frame->devices->pressed['c']) {
        uint8_t next = (uint8_t)((rtk_read(frame, Disguise)->mask + 1) % 4);
        rtk_write_owned(frame, frame->entity, RTK_MAKE(Disguise, next));
    }
}

static void notice_guard(rtk_frame *frame) {
    Footsteps *footsteps = rtk_write(frame, Footsteps);
    if (footsteps->voice == 0) {
        footsteps->voice = ++rtk_write(frame, Hud)->last_voice;
        rtk_acquired(frame, "voice", footsteps->voice);
    }
    rtk_local_reach(frame, "guard-seen");
}

static void lose_guard(rtk_frame *frame) {
    rtk_local_reach(frame, "guard-out-of-sight");
}

static void stop_footsteps(rtk_frame *frame) {
    rtk_released(frame, "voice", rtk_read(frame, Footsteps)->voice);
}

static void notice_loot(rtk_frame *frame) {
    rtk_local_reach(frame, "loot-seen");
}

static void lose_sight_of_loot(rtk_frame *frame) {
    rtk_local_reach(frame, "loot-out-of-sight");
}

static void report_new_loot(rtk_frame *frame) {
    rtk_text_set(rtk_write(frame, Hud)->news, "A new exhibit has arrived");
}

static void report_death(rtk_frame *frame) {
    rtk_text_set(rtk_write(frame, Hud)->news, "Player %u died",
                 rtk_read(frame, rtk_owner)->player.number);
}

static void report_control(rtk_frame *frame) {
    bool nothing = rtk_same_entity(rtk_read(frame, rtk_control)->entity, (rtk_entity){0});
    rtk_text_set(rtk_write(frame, Hud)->news, "%s", nothing ? "Watching" : "You have control");
}

static void draw_guard(rtk_frame *frame) {
    rtk_draw_circle(frame, rtk_read(frame, Spot)->position, 0.5f, 0x4060ffff);
}

static void draw_loot(rtk_frame *frame) {
    rtk_draw_rect(frame, rtk_read(frame, Spot)->position, rtk_v2(0.5f, 0.5f), 0xffd040ff);
}

static void draw_marker(rtk_frame *frame) {
    rtk_draw_text(frame, rtk_read(frame, Marker)->position, 1, 0xffffffff, "!");
}

static void draw_drone(rtk_frame *frame) {
    rtk_draw_rect(frame, rtk_read(frame, Body)->position, rtk_v2(0.8f, 0.8f), 0xa0a0a0ff);
}

static void draw_thief(rtk_frame *frame) {
    static const rtk_color masks[] = {0xe0c0a0ff, 0x303030ff, 0xff60c0ff, 0xffffffff};
    rtk_vec2 position = rtk_read(frame, Body)->position;
    bool burning = rtk_get(frame, frame->entity, Burning) != NULL;
    rtk_draw_circle(frame, position, 0.5f,
                    burning ? 0xff6000ff : masks[rtk_read(frame, Disguise)->mask]);
    rtk_draw_rect(frame, rtk_v2_add(position, rtk_v2(0, 0.8f)),
                  rtk_v2((float)rtk_read(frame, Bar)->fill / 255, 0.15f), 0x40e060ff);
}

// A machine has these two rows only for what it controls.
static void draw_health(rtk_frame *frame) {
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, rtk_v2(20, 690), 20, 0xffffffff, "Health %d",
                  rtk_read(frame, Vitals)->health);
}

static void draw_orders(rtk_frame *frame) {
    rtk_look_at(frame, rtk_read(frame, Body)->position, 12);
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, rtk_v2(20, 660), 20, 0xffffffff, "Steal %u more",
                  rtk_read(frame, Mission)->pieces_wanted);
}

static void draw_news(rtk_frame *frame) {
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, rtk_v2(20, 20), 20, 0xffffffff, "Missions done: %u  %s",
                  rtk_read(frame, Score)->missions_done, rtk_read(frame, Hud)->news);
}

void declare_views(rtk_game *game) {
    rtk_add_type(game, RTK_TYPE(Hud));
    rtk_set_sampler(game, read_devices);
    RTK_VIEW(game, handle_keys, RTK_READ(Body), RTK_WITH(Mission));
    RTK_VIEW(game, change_mask, RTK_READ(Disguise), RTK_WITH_OWNERSHIP);

    RTK_LOCAL_ON(game, rtk_shown, notice_guard, RTK_WITH(Guard), RTK_WRITE(Footsteps));
    RTK_LOCAL_ON(game, rtk_hidden, lose_guard, RTK_WITH(Guard), RTK_WITH(Spot));
    RTK_LOCAL_ON(game, rtk_forgotten, stop_footsteps, RTK_READ(Footsteps));
    RTK_LOCAL_ON(game, rtk_shown, notice_loot, RTK_WITH(Loot), RTK_WITH(Spot));
    RTK_LOCAL_ON(game, rtk_hidden, lose_sight_of_loot, RTK_WITH(Loot), RTK_WITH(Spot));
    RTK_LOCAL_ON(game, rtk_spawned, report_new_loot, RTK_WITH(Loot));
    RTK_LOCAL_ON(game, Died, report_death, RTK_READ(rtk_owner));
    RTK_LOCAL_ON(game, rtk_control, report_control);

    RTK_VIEW(game, draw_loot, RTK_READ(Spot), RTK_WITH(Loot));
    RTK_VIEW(game, draw_guard, RTK_READ(Spot), RTK_WITH(Guard));
    RTK_VIEW(game, draw_thief, RTK_READ(Body), RTK_READ(Disguise), RTK_READ(Bar));
    RTK_VIEW(game, draw_drone, RTK_READ(Body), RTK_WITH(Drone));
    RTK_VIEW(game, draw_marker, RTK_READ(Marker));
    RTK_VIEW(game, draw_health, RTK_READ(Vitals));
    RTK_VIEW(game, draw_orders, RTK_READ(Body), RTK_READ(Mission));
    RTK_VIEW(game, draw_news, RTK_READ(Score));
}
