// The menu: a local scene that shows whenever the machine has no match to show.
#include "types.h"

typedef struct {
    rtk_local_entity scene;
} Menu;
RTK_LOCAL_SINGLETON(Menu, RTK_FIELD(scene));

typedef struct {
    rtk_vec2 corner;
    char text[32];
} Label;
RTK_COMPONENT(Label, RTK_FIELD(corner), RTK_FIELD(text));

RTK_TAG(MenuScene);

static void open_menu(rtk_frame *frame) {
    rtk_local_entity scene = rtk_local_spawn(frame, RTK_DEFAULT(MenuScene));
    rtk_local_spawn_in(frame, &scene, RTK_VALUE(Label, {40, 40}, "H: host a match"));
    rtk_local_spawn_in(frame, &scene, RTK_VALUE(Label, {40, 70}, "J: join a match"));
    rtk_local_spawn_in(frame, &scene, RTK_VALUE(Label, {40, 100}, "V: watch a match"));
    rtk_write(frame, Menu)->scene = scene;
}

static void close_menu(rtk_frame *frame) {
    rtk_local_destroy(frame, rtk_read(frame, Menu)->scene);
}

static void run_menu(rtk_frame *frame) {
    const bool *pressed = frame->devices->pressed;
    if (pressed['h']) {
        rtk_host_match(frame, NULL);
    } else if (pressed['j'] || pressed['v']) {
        rtk_join_desc join = {.struct_size = sizeof join, .spectator = pressed['v']};
        rtk_join_match(frame, &join);
    }

    rtk_draw_on_screen(frame);
    if (frame->state != RTK_IDLE) {
        rtk_draw_text(frame, rtk_v2(40, 160), 20, 0xa0a0a0ff, "%s", rtk_state_name(frame->state));
    } else if (frame->ending != RTK_NOT_ENDED) {
        rtk_draw_text(frame, rtk_v2(40, 160), 20, 0xa0a0a0ff, "%s", rtk_ending_text(frame->ending));
    }
}

static void draw_label(rtk_frame *frame) {
    const Label *label = rtk_read(frame, Label);
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, label->corner, 24, 0xffffffff, "%s", label->text);
}

void declare_menu(rtk_game *game) {
    rtk_add_type(game, RTK_TYPE(Menu));
    RTK_LOCAL_ON(game, rtk_launched, open_menu);
    // With no entity selected, Shown and Hidden are about the match itself.
    RTK_LOCAL_ON(game, rtk_shown, close_menu);
    RTK_LOCAL_ON(game, rtk_hidden, open_menu);
    RTK_VIEW(game, run_menu, RTK_WITH(MenuScene, RTK_LOCAL));
    RTK_VIEW(game, draw_label, RTK_READ(Label, RTK_LOCAL));
}
