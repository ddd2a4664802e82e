// The keys, pointer, sticks and typing that a host passes to local code.
#ifndef RETICK_DEVICES_H
#define RETICK_DEVICES_H

#include <retick/math.h>

RTK_BEGIN_C

// A printable key is its ASCII code, with letters in lower case: 'w', ' ', '1'. These are the
// others.
enum {
    RTK_KEY_BACKSPACE = 8,
    RTK_KEY_TAB = 9,
    RTK_KEY_ENTER = 13,
    RTK_KEY_ESCAPE = 27,
    RTK_KEY_DELETE = 127,
    RTK_KEY_LEFT = 128,
    RTK_KEY_RIGHT,
    RTK_KEY_UP,
    RTK_KEY_DOWN,
    RTK_KEY_SHIFT,
    RTK_KEY_CONTROL,
    RTK_KEY_ALT,
    RTK_KEY_F1 = 144, // to F12
    RTK_KEY_POINTER = 160,
    RTK_KEY_POINTER_RIGHT,
    RTK_KEY_POINTER_MIDDLE,
    RTK_KEY_PAD = 192, // a gamepad's buttons, from here on
    RTK_KEY_COUNT = 256,
};

enum {
    RTK_AXIS_COUNT = 8,
    RTK_MAX_TYPED_BYTES = 255
};

// The runtime fills this in. `pressed` and `typed` hold what happened since the last frame or, for
// a sampler, since the last sample, so a tap between two of them isn't lost.
typedef struct rtk_devices {
    rtk_vec2 pointer;
    float axes[RTK_AXIS_COUNT];
    bool down[RTK_KEY_COUNT];
    bool pressed[RTK_KEY_COUNT];
    char typed[RTK_MAX_TYPED_BYTES + 1];
} rtk_devices;

RTK_END_C

#endif
