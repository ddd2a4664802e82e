// Buttons and sliders as a player meets them, and the screen that they are on.
#include "rig/network.h"

#include <retick/trace.h>

#include <math.h>
#include <string.h>

TestSuite(widgets, .fini = close_rig);

static Node *node;
static frame_fn *menu;
static float level;
static bool is_disabled;
static int round_number;

static void show_menu(rtk_frame *frame) {
    menu(frame);
    if (frame->devices->pressed[RTK_KEY_POINTER] ||
        frame->devices->pressed[RTK_KEY_POINTER_RIGHT]) {
        say("game");
    }
}

static bool says_samples;

static void sample(rtk_sample *sample) {
    if (says_samples) {
        const rtk_screen *screen = rtk_sample_screen(sample);
        say("sample%d%d/%g", sample->devices->down[RTK_KEY_POINTER], screen->pointer_on_ui,
            screen->size.x);
        says_samples = false;
    }
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    rtk_set_sampler(game, sample);
    RTK_VIEW(game, show_menu);
}

static void button(rtk_frame *frame, float x, const char *label, const char *word) {
    if (rtk_button(frame, rtk_rect_at(x, 0, 100, 20), label)) {
        say("%s", word);
    }
}

static void two_buttons_and_a_slider(rtk_frame *frame) {
    button(frame, 0, "Ok", "first");
    button(frame, 100, "Ok", "second");
    if (rtk_slider(frame, rtk_rect_at(200, 0, 100, 20), "Level", &level, 2, 4)) {
        say("%g", level);
    }
}

static void open_menu(frame_fn *function) {
    menu = function;
    node = launch(declare);
    run_frame(node);
}

static void point(float x) {
    rtk_machine_set_pointer(node->machine, rtk_v2(x, 10));
}

static void press_at(float x) {
    point(x);
    rtk_machine_set_key(node->machine, RTK_KEY_POINTER, true);
}

static void release_at(float x) {
    point(x);
    rtk_machine_set_key(node->machine, RTK_KEY_POINTER, false);
}

static void click(float x) {
    press_at(x);
    release_at(x);
}

static const rtk_widget *widget(uint32_t index) {
    return rtk_machine_widget(node->machine, index);
}

static const rtk_shape *shape(uint32_t index) {
    return rtk_machine_shape(node->machine, index);
}

Test(widgets, widget_click_needs_the_press_and_the_release_on_the_same_button) {
    open_menu(two_buttons_and_a_slider);
    press_at(150);
    expect_frame_says(node, "");
    point(900);
    expect_frame_says(node, "");
    release_at(100);
    expect_frame_says(node, "second");
    expect_frame_says(node, "");

    press_at(50);
    release_at(150);
    expect_frame_says(node, "");
    press_at(900);
    release_at(50);
    expect_frame_says(node, "game");
}

Test(widgets, widget_click_between_frames_counts_where_it_was_and_one_reaches_each_frame) {
    open_menu(two_buttons_and_a_slider);
    click(150);
    click(50);
    click(50);
    point(900);
    expect_frame_says(node, "second");
    expect_frame_says(node, "first");
    expect_frame_says(node, "first");
    expect_frame_says(node, "");

    for (int i = 0; i < RTK_MAX_WAITING_CLICKS + 1; i++) {
        click(50);
    }
    for (int i = 0; i < RTK_MAX_WAITING_CLICKS; i++) {
        expect_frame_says(node, "first");
    }
    expect_frame_says(node, "");
}

static void overlapping(rtk_frame *frame) {
    button(frame, 0, "Under", "under");
    button(frame, 50, "Over", "over");
    rtk_panel(frame, rtk_rect_at(0, 0, 10, 20));
}

Test(widgets, widget_click_goes_to_the_last_widget_drawn_there) {
    open_menu(overlapping);
    click(75);
    expect_frame_says(node, "over");
    click(25);
    expect_frame_says(node, "under");
    press_at(5);
    expect_frame_says(node, "");
    cr_expect_not(widget(2)->held);
    release_at(5);
    expect_frame_says(node, "");
}

static void changing(rtk_frame *frame) {
    char label[16];
    rtk_text_set(label, "%d", round_number);
    if (rtk_add_widget(frame, &(rtk_widget_desc){sizeof(rtk_widget_desc), .area = {0, 0, 100, 20},
                                                 label, "counter", is_disabled})) {
        say("named");
    }
    button(frame, 100, label, "unnamed");
}

Test(widgets, widget_click_follows_a_name_and_never_reaches_what_replaced_its_button) {
    open_menu(changing);
    click(50);
    round_number++;
    expect_frame_says(node, "named");
    click(150);
    round_number++;
    expect_frame_says(node, "");
}

Test(widgets, widget_click_does_nothing_if_it_was_disabled_at_either_end) {
    open_menu(changing);
    click(50);
    is_disabled = true;
    expect_frame_says(node, "");
    press_at(50);
    is_disabled = false;
    expect_frame_says(node, "");
    release_at(50);
    expect_frame_says(node, "");
}

Test(widgets, widget_drag_keeps_hold_of_a_slider_wherever_the_pointer_goes) {
    open_menu(two_buttons_and_a_slider);
    press_at(250);
    expect_frame_says(node, "3");
    expect_frame_says(node, "");
    point(50);
    expect_frame_says(node, "2");
    cr_expect(widget(2)->held && !widget(0)->hovered);
    point(NAN);
    expect_frame_says(node, "");
    point(900);
    expect_frame_says(node, "4");
    release_at(225);
    point(275);
    expect_frame_says(node, "2.5");
    expect_frame_says(node, "");
}

static void stepped(rtk_frame *frame) {
    rtk_add_widget(frame, &(rtk_widget_desc){sizeof(rtk_widget_desc),
                                             RTK_WIDGET_SLIDER,
                                             {0, 0, 100, 20},
                                             .value = &level,
                                             1,
                                             11,
                                             4});
}

Test(widgets, widget_drag_stops_at_whole_steps_and_at_the_maximum) {
    open_menu(stepped);
    for (int x = 10; x < 120; x += 20) {
        press_at(0);
        release_at((float)x);
        run_frame(node);
        say("%g", level);
        expect_said(x < 20 ? "1" : x < 60 ? "5" : x < 100 ? "9" : "11");
    }
}

Test(widgets, widget_takes_pointer_from_views_and_from_the_sampler_before_any_frame) {
    menu = two_buttons_and_a_slider;
    node = play_alone(declare);
    node->framed = false;
    rtk_machine_set_screen_size(node->machine, rtk_v2(640, 480));
    run_frame(node);
    press_at(50);
    rtk_machine_set_key(node->machine, RTK_KEY_POINTER, true);
    point(900);
    rtk_machine_set_key(node->machine, RTK_KEY_POINTER_RIGHT, true);
    says_samples = true;
    run_ticks(2);
    expect_said("sample01/640");
    expect_frame_says(node, "");
    cr_expect(rtk_machine_screen(node->machine)->pointer_on_ui);

    release_at(900);
    press_at(900);
    point(50);
    says_samples = true;
    run_ticks(2);
    expect_said("sample10/640");
    expect_frame_says(node, "game");
    cr_expect(!rtk_machine_screen(node->machine)->pointer_on_ui && !widget(0)->hovered);
}

static void set_theme(rtk_frame *frame) {
    RTK_THEME(frame, .normal = 1, .hovered = 2, .held = 3, .accent = 0x4ff, .corner_radius = 99);
}

Test(widgets, widget_theme_lasts_and_widgets_are_rectangles_and_text_on_the_screen) {
    level = 3;
    open_menu(two_buttons_and_a_slider);
    point(900);
    in_frame(node, set_theme);
    run_frame(node);
    for (uint32_t i = 0; shape(i); i++) {
        cr_expect(shape(i)->on_screen);
        say("%d:%g,%g/%g,%g", shape(i)->kind, shape(i)->position.x, shape(i)->position.y,
            shape(i)->extent.x, shape(i)->corner_radius);
    }
    expect_said("2:50,10/100,10 4:42,2/16,0 2:150,10/100,10 4:142,2/16,0 2:250,10/100,10 "
                "2:225,10/50,10 4:230,2/40,0");
    cr_expect(shape(0)->color == 1 && shape(1)->color == 0xffffffff && shape(5)->color == 0x4ff);
    point(50);
    run_frame(node);
    cr_expect(shape(0)->color == 2 && shape(2)->color == 1);
    press_at(50);
    run_frame(node);
    cr_expect_eq(shape(0)->color, 3);
    point(150);
    run_frame(node);
    cr_expect(shape(0)->color == 1 && shape(2)->color == 1);
}

Test(widgets, widget_click_theme_and_screen_size_outlast_a_hot_reload) {
    const rtk_game *rebuilt = build_game(declare);
    open_menu(two_buttons_and_a_slider);
    in_frame(node, set_theme);
    rtk_machine_set_screen_size(node->machine, rtk_v2(640, 480));
    click(150);
    cr_assert_eq(rtk_machine_hot_reload(node->machine, rebuilt), RTK_OK);
    expect_frame_says(node, "second");
    cr_expect(shape(0)->color == 1 && rtk_machine_screen(node->machine)->size.y == 480);
}

// If the id changes, the clicks in traces that users have kept no longer reach their buttons.
Test(widgets, widget_click_reaches_its_button_in_a_playback_by_an_id_that_never_changes) {
    open_menu(two_buttons_and_a_slider);
    cr_expect_eq(widget(1)->id, UINT64_C(0x55bc418adb635d72));
    rtk_playback *playback;
    rtk_playback_create(
        &(rtk_playback_desc){sizeof(rtk_playback_desc), .game = build_game(declare)}, &playback);
    rtk_step step = {sizeof step, .kind = RTK_STEP_LAUNCH, .screen.released_widget = widget(1)->id};
    rtk_playback_step(playback, &step);
    step.kind = RTK_STEP_FRAME;
    rtk_playback_step(playback, &step);
    expect_said("second");
    rtk_playback_destroy(playback);
}

static const rtk_widget_desc *attempt;

static void add_attempt(rtk_frame *frame) {
    cr_expect_not(rtk_add_widget(frame, attempt));
}

static void add_too_many(rtk_frame *frame) {
    for (int i = 0; i <= RTK_MAX_WIDGETS; i++) {
        rtk_panel(frame, rtk_rect_at(0, 0, 1, 1));
    }
}

Test(widgets, a_widget_that_makes_no_sense_is_misuse_and_a_frame_has_a_limit) {
    const uint32_t size = sizeof(rtk_widget_desc);
    const rtk_widget_desc *attempts[] = {
        NULL,
        &(rtk_widget_desc){.label = "no size"},
        &(rtk_widget_desc){size, .kind = (rtk_widget_kind)3},
        &(rtk_widget_desc){size, .theme = &(rtk_theme){0}},
        &(rtk_widget_desc){size, RTK_WIDGET_SLIDER, .max = 1},
        &(rtk_widget_desc){size, RTK_WIDGET_SLIDER, .value = &level, .min = 1},
        &(rtk_widget_desc){size, RTK_WIDGET_SLIDER, .value = &level, .max = INFINITY},
    };
    node = launch(declare_blank_game);
    for (size_t i = 0; i < COUNT(attempts); i++) {
        attempt = attempts[i];
        cr_expect(try_in_frame(node, add_attempt) == RTK_MISUSE && !widget(0), "case %zu", i);
    }
    cr_expect_eq(try_in_frame(node, add_too_many), RTK_LIMIT);
    cr_expect(widget(RTK_MAX_WIDGETS - 1) && !widget(RTK_MAX_WIDGETS));
}

static void say_size(rtk_frame *frame) {
    say("%gx%g", rtk_frame_screen(frame)->size.x, rtk_frame_screen(frame)->size.y);
}

Test(widgets, screen_size_is_the_last_possible_one_that_the_host_set_before_the_frame) {
    open_menu(say_size);
    expect_said("1280x720");
    cr_expect_eq(rtk_machine_set_screen_size(node->machine, rtk_v2(300, 200)), RTK_OK);
    cr_expect_eq(rtk_machine_screen(node->machine)->size.x, 1280);
    const rtk_vec2 impossible[] = {{0, 0}, {300, NAN}, {RTK_MAX_SCREEN_SIDE + 1, 1}};
    for (size_t i = 0; i < COUNT(impossible); i++) {
        cr_expect_eq(rtk_machine_set_screen_size(node->machine, impossible[i]), RTK_BAD_DATA);
    }
    expect_frame_says(node, "300x200");
}
