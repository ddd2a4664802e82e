// Generates gestures, and applies them as the actions that a script would use.
#include "generate/devices.h"

#include "generate/machines.h"
#include "generate/random.h"
#include "generate/widget_gestures.h"

#include <math.h>
#include <retick/devices.h>
#include <retick/draw.h>
#include <string.h>

enum {
    GESTURES_PER_RESIZE = 50,
    FUNCTION_KEYS = 12,
    COMMON_PAD_BUTTONS = 16,
};

typedef struct gesture {
    device_user *user;
    cluster *sim;
    const cluster_machine *machine;
    rtk_random *random;
} gesture;

bool devices_reach_game(const rtk_game *game) {
    const rtk_game_info *info = rtk_game_get_info(game);
    bool has_local_code = info->has_sampler;
    const rtk_declaration *code;
    for (uint32_t i = 0; (code = rtk_game_declaration(game, i)); i++) {
        has_local_code |= code->local;
    }
    return has_local_code && !info->adapter;
}

bool devices_are_usable(const cluster *sim, const cluster_machine *machine) {
    return machine && machine->runtime && !machine->headless && machine != cluster_host(sim);
}

static void apply(const gesture *self, action step) {
    step.machine = self->machine->name;
    try_action(self->sim, &step);
}

// ---- Keys

static uint32_t sample_printing_key(rtk_random *random) {
    uint32_t code = random_between(random, ' ', '~' - 26);
    return code < 'A' ? code : code + 26; // letters come in lower case alone
}

static uint32_t sample_key(rtk_random *random) {
    static const uint8_t common[] = {'w',
                                     'a',
                                     's',
                                     'd',
                                     'e',
                                     'q',
                                     'r',
                                     'f',
                                     ' ',
                                     '1',
                                     '2',
                                     '3',
                                     RTK_KEY_ENTER,
                                     RTK_KEY_ESCAPE,
                                     RTK_KEY_TAB,
                                     RTK_KEY_BACKSPACE,
                                     RTK_KEY_DELETE,
                                     RTK_KEY_LEFT,
                                     RTK_KEY_RIGHT,
                                     RTK_KEY_UP,
                                     RTK_KEY_DOWN,
                                     RTK_KEY_SHIFT,
                                     RTK_KEY_CONTROL,
                                     RTK_KEY_ALT};
    switch (random_between(random, 0, 9)) {
    case 0: return RTK_KEY_F1 + rtk_random_below(random, FUNCTION_KEYS);
    case 1: return RTK_KEY_PAD + rtk_random_below(random, COMMON_PAD_BUTTONS);
    case 2: return random_between(random, RTK_KEY_PAD, RTK_KEY_COUNT - 1);
    case 3:
    case 4:
    case 5: return PICK(random, common);
    default: return sample_printing_key(random);
    }
}

void devices_choose_favourites(device_user *user, rtk_random *random) {
    for (user->favourite_count = 0; user->favourite_count < DEVICES_FAVOURITE_KEYS;) {
        user->favourites[user->favourite_count++] = sample_key(random);
    }
}

static uint32_t choose_key(const gesture *self) {
    uint32_t count = (uint32_t)self->user->favourite_count;
    return count && one_in(self->random, 3)
               ? self->user->favourites[rtk_random_below(self->random, count)]
               : sample_key(self->random);
}

// From a tap that is over before the next frame, to seconds.
static uint64_t sample_hold_us(rtk_random *random) {
    static const uint32_t most_tens_of_ms[] = {0, 5, 10, 10, 20, 20, 50, 300};
    uint32_t most = PICK(random, most_tens_of_ms);
    return 10 * MILLISECOND_US * random_between(random, 0, most);
}

static void release(device_user *user, cluster *sim, const char *machine, size_t index) {
    try_action(
        sim,
        &(action){.kind = ACTION_KEY, .machine = machine, .key = {user->held[index].code, false}});
    user->held[index] = user->held[--user->held_count];
}

// A key that is down already is released first, as in a double click.
static void press(const gesture *self, uint32_t code, uint64_t hold_us) {
    device_user *user = self->user;
    for (size_t i = user->held_count; i-- > 0;) {
        if (user->held[i].code == code) {
            release(user, self->sim, self->machine->name, i);
        }
    }
    if (user->held_count == DEVICES_MOST_HELD) {
        release(user, self->sim, self->machine->name, 0);
    }
    apply(self, (action){.kind = ACTION_KEY, .key = {code, true}});
    user->held[user->held_count].code = code;
    user->held[user->held_count++].until_us = cluster_now_us(self->sim) + hold_us;
}

// Now and then with one or two modifiers, which stay down for as long.
static void press_with_modifiers(const gesture *self, uint32_t code) {
    uint64_t hold_us = sample_hold_us(self->random);
    for (int count = 0; count < 2 && one_in(self->random, 4); count++) {
        press(self, random_between(self->random, RTK_KEY_SHIFT, RTK_KEY_ALT), hold_us);
    }
    press(self, code, hold_us);
}

uint64_t devices_release_keys(device_user *user, cluster *sim, const char *machine) {
    uint64_t next_us = UINT64_MAX;
    for (size_t i = user->held_count; i-- > 0;) {
        if (user->held[i].until_us <= cluster_now_us(sim)) {
            release(user, sim, machine, i);
        } else if (user->held[i].until_us < next_us) {
            next_us = user->held[i].until_us;
        }
    }
    return next_us;
}

// ---- The pointer

// Half the time a shape on the screen, if there is one, as buttons are few among a world's shapes.
static const rtk_shape *choose_shape(const gesture *self) {
    bool wants_screen = one_in(self->random, 2);
    const rtk_shape *shape, *any = NULL, *on_screen = NULL;
    uint32_t seen_on_screen = 0;
    for (uint32_t i = 0; (shape = rtk_machine_shape(self->machine->runtime, i)); i++) {
        any = one_in(self->random, i + 1) ? shape : any;
        on_screen = shape->on_screen && one_in(self->random, ++seen_on_screen) ? shape : on_screen;
    }
    return wants_screen && on_screen ? on_screen : any;
}

static rtk_vec2 point_within(const rtk_shape *shape, rtk_random *random) {
    rtk_vec2 at = rtk_v2(shape->position.x, shape->position.y);
    float reach = one_in(random, 2) ? 0 : 0.5F;
    float x = reach * rtk_random_between(random, -1, 1);
    float y = reach * rtk_random_between(random, -1, 1);
    switch (shape->kind) {
    case RTK_SHAPE_ELLIPSE:
    case RTK_SHAPE_RECT: return rtk_v2(at.x + x * shape->extent.x, at.y + y * shape->extent.y);
    case RTK_SHAPE_CIRCLE: return rtk_v2(at.x + x * shape->size, at.y + y * shape->size);
    case RTK_SHAPE_LINE:
        return rtk_v2_add(at, rtk_v2_scale(rtk_v2_sub(shape->extent, at), x + 0.5F));
    case RTK_SHAPE_TEXT: // letters are about half as wide as they are high
        return rtk_v2(at.x + (x + 0.5F) * (float)strlen(shape->text) * shape->size / 2,
                      at.y + (y + 0.5F) * shape->size);
    default: return at;
    }
}

// Unless a game asks for the screen, only its host program knows what the pointer's coordinates
// are. They may be the world's, or those of a common screen that shows what the camera sees.
static rtk_vec2 point_at(const gesture *self, const rtk_shape *shape) {
    rtk_vec2 at = point_within(shape, self->random);
    const rtk_screen *screen = rtk_machine_screen(self->machine->runtime);
    if (shape->on_screen || !(screen->camera.height > 0) ||
        (!self->machine->reads_screen && one_in(self->random, 2))) {
        return at;
    }
    bool is_ahead = rtk_world_to_screen(screen, rtk_v3(at.x, at.y, shape->position.z), &at);
    return is_ahead ? at : rtk_v2(NAN, NAN);
}

static void move_pointer(const gesture *self) {
    const rtk_shape *shape = one_in(self->random, 4) ? NULL : choose_shape(self);
    rtk_vec2 at = shape ? point_at(self, shape) : rtk_v2(NAN, NAN);
    if (!isfinite(at.x) || !isfinite(at.y)) {
        rtk_vec2 size = rtk_machine_screen(self->machine->runtime)->size;
        at.x = (float)rtk_random_below(self->random, (uint32_t)size.x);
        at.y = (float)rtk_random_below(self->random, (uint32_t)size.y);
    }
    apply(self, pointer_action_for(self->machine->runtime, at));
}

// A press after a hover lasts a while, so later gestures may turn it into a drag or cancel it.
static bool use_widget(const gesture *self) {
    action step;
    if (!sample_widget_action(self->machine->runtime, self->random, &step) ||
        one_in(self->random, 2)) {
        return false;
    }
    apply(self, step);
    if (step.kind == ACTION_HOVER && !one_in(self->random, 4)) {
        press(self, RTK_KEY_POINTER, sample_hold_us(self->random));
    }
    return true;
}

// If the pointer moves again before the button is released, this is a drag.
static void click(const gesture *self) {
    static const uint8_t buttons[] = {RTK_KEY_POINTER,       RTK_KEY_POINTER,
                                      RTK_KEY_POINTER,       RTK_KEY_POINTER_RIGHT,
                                      RTK_KEY_POINTER_RIGHT, RTK_KEY_POINTER_MIDDLE};
    if (!one_in(self->random, 4)) {
        move_pointer(self);
    }
    press_with_modifiers(self, PICK(self->random, buttons));
}

// ---- The rest

static void press_key(const gesture *self) {
    press_with_modifiers(self, choose_key(self));
}

// Sticks, triggers and wheels are all axes.
static void move_axis(const gesture *self) {
    static const float stops[] = {0, 0, -1, 1};
    action step = {.kind = ACTION_AXIS};
    step.axis.index = rtk_random_below(self->random, RTK_AXIS_COUNT);
    step.axis.value = one_in(self->random, 3) ? (float)random_between(self->random, 0, 128) / 64 - 1
                                              : PICK(self->random, stops);
    apply(self, step);
}

static void type_text(const gesture *self) {
    static const char *const awkward[] = {" ",
                                          "%s%n",
                                          "\"'\\",
                                          "-1",
                                          "0",
                                          "/",
                                          "\xc3\xa9",
                                          "\xe6\x97\xa5\xe6\x9c\xac",
                                          "\xf0\x9f\x99\x82"};
    static const uint32_t most_bytes[] = {1, 1, 4, 4, 12, 12, 40, RTK_MAX_TYPED_BYTES};
    char text[RTK_MAX_TYPED_BYTES + 1] = "";
    uint32_t most = PICK(self->random, most_bytes);
    for (size_t size = 0, wanted = random_between(self->random, 1, most); size < wanted;) {
        const char letter[] = {(char)random_between(self->random, ' ', '~'), '\0'};
        const char *piece = one_in(self->random, 8) ? PICK(self->random, awkward) : letter;
        piece = size + strlen(piece) < sizeof text ? piece : letter;
        size = (size_t)(stpcpy(text + size, piece) - text);
    }
    apply(self, (action){.kind = ACTION_TYPE, .text = text});
    if (one_in(self->random, 3)) {
        press(self, RTK_KEY_ENTER, sample_hold_us(self->random));
    }
}

void devices_make_gesture(device_user *user, cluster *sim, const cluster_machine *machine,
                          rtk_random *random) {
    static void (*const gestures[])(const gesture *self) = {
        press_key, press_key, press_key, press_key,    press_key, press_key,
        click,     click,     click,     move_pointer, move_axis, type_text};
    const gesture self = {user, sim, machine, random};
    if (machine->reads_screen && one_in(random, GESTURES_PER_RESIZE)) {
        apply(&self, sample_resize(random));
    } else if (!use_widget(&self)) {
        PICK(random, gestures)(&self);
    }
}
