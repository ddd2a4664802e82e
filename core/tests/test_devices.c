// What frames and the sampler see of the devices, and what the sampler may do.
#include "rig/local_side.h"

#include <string.h>

TestSuite(devices, .fini = close_rig);

static void (*sampler_hook)(rtk_sample *sample);

static void say_devices(const char *reader, const rtk_devices *devices) {
    say("%s%d%d%s", reader, devices->down['a'], devices->pressed['a'], devices->typed);
}

static void in_sampler(rtk_sample *sample) {
    say_devices("sample", sample->devices);
}

static void in_view(rtk_frame *frame) {
    say_devices("frame", frame->devices);
}

static void in_hidden(rtk_frame *frame) {
    say_devices("hidden", frame->devices);
}

static void run_sampler_hook(rtk_sample *sample) {
    sampler_hook(sample);
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    rtk_set_sampler(game, run_sampler_hook);
    RTK_LOCAL_ON(game, rtk_hidden, in_hidden);
}

static uint8_t encoded[RTK_MAX_INPUT_BYTES];

static bool sample_with(void (*function)(rtk_sample *sample)) {
    sampler_hook = function;
    return rt_local_sample(side.local, (rtk_player){3}, encoded);
}

static void read_both(void) {
    side_frame(in_view);
    cr_expect(sample_with(in_sampler));
}

Test(devices, a_key_is_pressed_only_as_it_goes_down) {
    start_side(declare);
    const bool states[] = {false, true, true, false};
    for (size_t i = 0; i < COUNT(states); i++) {
        rt_set_key(side.local, 'a', states[i]);
        read_both();
    }
    expect_said("frame00 sample00 frame11 sample11 frame10 sample10 frame00 sample00");
}

Test(devices, typed_text_reaches_one_frame_and_one_sample_and_is_cut_between_characters) {
    start_side(declare);
    rt_type_text(side.local, "h");
    rt_type_text(side.local, "i");
    read_both();
    read_both();
    expect_said("frame00hi sample00hi frame00 sample00");

    for (int i = 0; i < RTK_MAX_TYPED_BYTES; i++) {
        rt_type_text(side.local, "\xC3\xA9");
    }
    cr_expect_eq(strlen(side.local->frame_devices.typed), RTK_MAX_TYPED_BYTES - 1);
    rt_type_text(side.local, "ab");
    cr_expect_eq(strlen(side.local->frame_devices.typed), RTK_MAX_TYPED_BYTES);
}

Test(devices, input_sample_leaves_out_what_a_menu_has_already_used) {
    open_side(declare);
    rt_set_key(side.local, 'a', true);
    rt_type_text(side.local, "a");
    read_both();
    expect_said("frame11a sample10");
}

Test(devices, a_teardown_between_frames_sees_the_devices_as_the_last_frame_left_them) {
    start_side(declare);
    rt_set_key(side.local, 'a', true);
    side_frame(in_view);
    rt_set_key(side.local, 'a', false);
    rt_type_text(side.local, "x");
    end_match();
    rt_local_tear_down(side.local);
    side_frame(in_view);
    expect_said("frame11 hidden10 frame00x");
}

typedef Settings Unlisted;
RTK_LOCAL_SINGLETON(Unlisted, RTK_FIELD(volume));

static const struct Attempt {
    bool writes;
    const rtk_type *type;
    const char *message;
} * attempt;

static void make_attempt(rtk_sample *sample) {
    cr_expect_null(attempt->writes ? rtk_sample_write(sample, attempt->type)
                                   : rtk_sample_read(sample, attempt->type));
}

static void move_too_far(rtk_sample *sample) {
    rtk_write(sample, Controls)->move = 10;
}

static uint32_t misbehave(rtk_frame *frame, void *state) {
    (void)state;
    cr_expect_null(rtk_read(frame, Score));
    return 0;
}

static void start_misbehaving(rtk_frame *frame) {
    rtk_start_task(frame, 1, misbehave, NULL, 0);
}

Test(devices, input_sample_reports_each_mistake_as_the_samplers) {
    static const struct Attempt attempts[] = {
        {false, RTK_TYPE(Score), "the sampler: it can't read Score (rule input-sample)"},
        {false, NULL, "the sampler: it can't read that"},
        {false, RTK_TYPE(Unlisted), "the sampler: no declaration names Unlisted"},
        {true, RTK_TYPE(Settings), "the sampler: it can't write Settings (rule input-sample)"},
    };
    start_side(declare);
    side_frame(start_misbehaving);
    for (attempt = attempts; attempt < attempts + COUNT(attempts); attempt++) {
        cr_expect(sample_with(make_attempt));
        expect_words(side_error(), WORDS(attempt->message));
    }
    cr_expect_not(sample_with(move_too_far));
    expect_words(side_error(), WORDS("the sampler: ", "Controls.move", "the defaults were sent"));
    cr_expect_eq(rt_local_errors(side.local)->status, RTK_BAD_DATA);

    cr_expect_eq(try_side_frame(NULL), RTK_MISUSE);
    cr_expect_null(strstr(side_error(), "sampler"), "%s", side_error());
}

static void move_by_player(rtk_sample *sample) {
    Controls *controls = rtk_write(sample, Controls);
    controls->move = (int8_t)(controls->move + (int8_t)sample->player.number);
    say("%d", rtk_read(sample, Controls)->move);
}

Test(devices, input_sample_starts_from_the_defaults_and_reads_back_what_it_wrote) {
    start_side(declare);
    cr_expect(sample_with(move_by_player) && sample_with(move_by_player));
    expect_said("3 3");
    cr_expect_str_empty(side_error());
}

typedef struct {
    uint8_t levels[RTK_MAX_INPUT_BYTES];
} Sliders;
RTK_INPUT(Sliders, RTK_ARRAY_FIELD(levels, .initial = 2));

static void declare_sliders(rtk_game *game) {
    RTK_GAME(game, .name = "sliders", .input = RTK_TYPE(Sliders));
    rtk_set_sampler(game, run_sampler_hook);
}

static void push_last_slider(rtk_sample *sample) {
    rtk_write(sample, Sliders)->levels[RTK_MAX_INPUT_BYTES - 1]++;
}

Test(devices, input_sample_has_room_for_the_largest_input) {
    start_side(declare_sliders);
    cr_expect(sample_with(push_last_slider));
    cr_expect(encoded[0] == 2 && encoded[RTK_MAX_INPUT_BYTES - 1] == 3);
}
