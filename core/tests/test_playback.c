// Playing steps to a game: what its local code is told, and steps that can't follow each other.
#include "rig/blank_game.h"

#include <retick/trace.h>

TestSuite(playback, .fini = close_rig);

typedef struct {
    int32_t stake;
} Bet;
RTK_COMMAND(Bet, RTK_FIELD(stake, .min = 1, .max = 9, .initial = 1));

static rtk_playback *playback;

static void declare(rtk_game *game) {
    declare_blank_game(game);
    rtk_add_type(game, RTK_TYPE(Bet));
}

static void destroy_playback(void *object) {
    rtk_playback_destroy(object);
}

static rtk_status play(rtk_step step) {
    step.struct_size = sizeof step;
    step.side = RTK_SIDE_CLIENT;
    return rtk_playback_step(playback, &step);
}

static rtk_status play_tick(uint32_t tick) {
    rtk_record record = {sizeof record, .tick = tick, .players = 1};
    return play((rtk_step){.kind = RTK_STEP_TICK, .tick = tick, .record = &record});
}

// A client that has been given the world of tick 0.
static void start(void) {
    const rtk_world *world = world_of(start_match(declare));
    rtk_playback_desc desc = {sizeof desc, rtk_world_game(world), .allocator = counted_allocator()};
    cr_assert_eq(rtk_playback_create(&desc, &playback), RTK_OK);
    on_close(destroy_playback, playback);
    cr_assert_eq(play((rtk_step){.kind = RTK_STEP_LAUNCH}), RTK_OK);
    cr_assert_eq(play((rtk_step){.kind = RTK_STEP_WORLD, .world = save(world)}), RTK_OK);
}

static void bet(rtk_frame *frame) {
    say("%s,", rtk_status_name(rtk_send(frame, RTK_VALUE(Bet, 5))));
    say("%s", rtk_status_name(rtk_send(frame, RTK_VALUE(Bet, 50))));
}

static void bet_as(uint32_t player, rtk_state state) {
    frame_hook = bet;
    rtk_step frame = {.kind = RTK_STEP_FRAME, .player = {player}, .state = state};
    cr_assert_eq(play(frame), RTK_OK);
}

Test(playback, local_code_that_sends_a_command_gets_the_answer_that_a_machine_gives) {
    start();
    bet_as(1, RTK_LOADING);
    expect_said("misuse, bad data");
    bet_as(1, RTK_PLAYING);
    expect_said("ok, bad data");
    bet_as(0, RTK_PLAYING);
    expect_said("misuse, bad data");
}

Test(playback, a_step_that_cannot_follow_is_refused_and_the_next_is_played) {
    start();
    cr_expect_eq(play_tick(2), RTK_BAD_DATA);
    expect_words(rtk_playback_error(playback), WORDS("tick 2", "without the tick before"));
    cr_expect_eq(play((rtk_step){.kind = RTK_STEP_RESTORE, .tick = 1}), RTK_BAD_DATA);
    expect_words(rtk_playback_error(playback), WORDS("tick 1", "yet to be run"));
    rtk_bytes nonsense = {(const uint8_t *)"no world", 8};
    cr_expect_eq(play((rtk_step){.kind = RTK_STEP_WORLD, .world = nonsense}), RTK_BAD_DATA);
    expect_words(rtk_playback_error(playback), WORDS("can't be loaded"));
    cr_expect_eq(play_tick(1), RTK_OK);
    cr_expect_not_null(rtk_playback_world(playback, RTK_SIDE_CLIENT, 1));
}
