// Shows widgets that overlap, repeat, move, come and go, and checks what the calls tell the game.
// The Widgets check has the model of clicks. Here they enter the checksum, so a replay must match.
#undef NDEBUG
#include "models.h"

#include <assert.h>
#include <string.h>

static uint64_t mix_float(uint64_t digest, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return mix(digest, bits);
}

static void show_widget(rtk_frame *frame, rtk_random *random, LocalModel *model) {
    static const char *const labels[] = {"Ok", "Ok", "Sell", "", "\xc3\xa9"};
    static const rtk_widget_kind kinds[] = {RTK_WIDGET_BUTTON, RTK_WIDGET_BUTTON, RTK_WIDGET_SLIDER,
                                            RTK_WIDGET_PANEL};
    rtk_vec2 size = rtk_frame_screen(frame)->size;
    float value = model->slider_value;
    rtk_widget_desc desc = {sizeof desc, PICK(random, kinds), .value = &value, .min = -1, .max = 3};
    desc.area.x = size.x * rtk_random_between(random, 0, 0.5F);
    desc.area.y = size.y * rtk_random_between(random, 0, 0.5F);
    desc.area.width = size.x / 3;
    desc.area.height = size.y / 4;
    desc.label = PICK(random, labels);
    desc.step = one_in(random, 2) ? 0.5F : 0;
    uint64_t phase = frame->number / (1 + rtk_random_below(random, 40)) % 6;
    desc.disabled = phase == 1;
    bool is_used = phase != 3 && rtk_add_widget(frame, &desc);

    assert(value >= desc.min && value <= desc.max);
    assert(desc.kind == RTK_WIDGET_SLIDER ? is_used == (value != model->slider_value)
                                          : value == model->slider_value);
    assert(!is_used || (!desc.disabled && desc.kind != RTK_WIDGET_PANEL &&
                        rtk_frame_screen(frame)->pointer_on_ui));
    model->slider_value = value;
    model->checksum = mix_float(mix(model->checksum, is_used), value);
}

static void show_menu(rtk_frame *frame) {
    LocalModel *model = rtk_write(frame, LocalModel);
    const rtk_screen *screen = rtk_frame_screen(frame);
    model->checksum = mix_float(mix(model->checksum, screen->pointer_on_ui), screen->size.x);
    rtk_random random = rtk_random_seeded(mix(design.seed, 1));
    for (uint32_t left = rtk_random_below(&random, 5); left > 0; left--) {
        show_widget(frame, &random, model);
    }
}

static void show_widget_of_thing(rtk_frame *frame) {
    rtk_random random = rtk_random_seeded(mix(design.seed, frame->entity.slot));
    show_widget(frame, &random, rtk_write(frame, LocalModel));
}

void declare_widget_model(rtk_game *game) {
    rtk_random random = {0};
    if (begin_declaration(&random) && one_in(&random, 3)) {
        RTK_VIEW(game, show_menu);
        RTK_VIEW(game, show_widget_of_thing, RTK_WITH(Thing));
    }
}
