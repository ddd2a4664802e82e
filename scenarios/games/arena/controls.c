// Turns keys and the pointer into input and commands, and runs the chat box.
#include "types.h"

#include <string.h>

typedef struct {
    bool open;
    char text[CHAT_BYTES];
} ChatBox;
RTK_LOCAL_SINGLETON(ChatBox, RTK_FIELD(open), RTK_FIELD(text));

// The camera keeps the player's fighter here, on a screen of 1280 by 720.
static const rtk_vec2 screen_center = {640, 360};

static void read_devices(rtk_sample *sample) {
    if (rtk_read(sample, ChatBox)->open) {
        return;
    }
    const rtk_devices *devices = sample->devices;
    Controls *controls = rtk_write(sample, Controls);
    controls->move_x = (int8_t)(devices->down['d'] - devices->down['a']);
    controls->move_y = (int8_t)(devices->down['w'] - devices->down['s']);

    // The screen's y points down.
    rtk_vec2 aim = rtk_v2_sub(devices->pointer, screen_center);
    controls->aim = (uint8_t)rtk_to_int32(rtk_atan2(-aim.y, aim.x) * (128 / RTK_PI) + 256.5f);

    // `pressed` catches a click that is over before the next tick.
    if (devices->down[RTK_KEY_POINTER_RIGHT] || devices->pressed[RTK_KEY_POINTER_RIGHT]) {
        controls->fire = WEAPON_ROCKET;
    } else if (devices->down[RTK_KEY_POINTER] || devices->pressed[RTK_KEY_POINTER]) {
        controls->fire = WEAPON_BULLET;
    }
}

static void edit_chat_box(rtk_frame *frame, ChatBox *box) {
    const rtk_devices *devices = frame->devices;
    Say say;
    rtk_text_set(say.text, "%s%s", box->text, devices->typed);
    memcpy(box->text, say.text, sizeof box->text);
    if (devices->pressed[RTK_KEY_ENTER] && say.text[0] != '\0') {
        rtk_send(frame, RTK_COPY(Say, &say));
    }
    if (devices->pressed[RTK_KEY_ENTER] || devices->pressed[RTK_KEY_ESCAPE]) {
        *box = (ChatBox){.open = false};
    }
}

static void handle_keys(rtk_frame *frame) {
    const bool *pressed = frame->devices->pressed;
    ChatBox *box = rtk_write(frame, ChatBox);
    if (box->open) {
        edit_chat_box(frame, box);
    } else if (pressed[RTK_KEY_ESCAPE]) {
        rtk_leave_match(frame);
    } else if (frame->player.number != 0) {
        box->open = pressed[RTK_KEY_ENTER];
        for (uint8_t slot = 0; slot < 4; slot++) {
            if (pressed['1' + slot]) {
                rtk_send(frame, RTK_VALUE(UseItem, slot));
            }
        }
    }
}

static void draw_chat(rtk_frame *frame) {
    const Chat *chat = rtk_read(frame, Chat);
    const ChatBox *box = rtk_read(frame, ChatBox);
    rtk_draw_on_screen(frame);
    for (uint32_t i = 0; i < chat->lines.count; i++) {
        const ChatLine *line = &chat->lines.items[i];
        rtk_draw_text(frame, rtk_v2(20, 560 + 20 * (float)i), 16, 0xffffffff, "Player %u: %s",
                      line->from.number, line->text);
    }
    if (box->open) {
        rtk_draw_text(frame, rtk_v2(20, 690), 16, 0xffff80ff, "> %s", box->text);
    }
}

static void close_chat_box(rtk_frame *frame) {
    *rtk_write(frame, ChatBox) = (ChatBox){.open = false};
}

void declare_controls(rtk_game *game) {
    rtk_add_type(game, RTK_TYPE(ChatBox));
    rtk_set_sampler(game, read_devices);
    // A view that names a singleton of the match runs only while there is a match.
    RTK_VIEW(game, handle_keys, RTK_READ(Chat));
    RTK_VIEW(game, draw_chat, RTK_READ(Chat));
    RTK_LOCAL_ON(game, rtk_hidden, close_chat_box);
}
