// Playing steps to a game: what its local code is told, and steps that can't follow each other.
#include "rig/blank_game.h"

#include <math.h>
#include <retick/trace.h>
#include <string.h>

TestSuite(playback, .fini = close_rig);

typedef struct {
    int32_t stake;
} Bet;
RTK_COMMAND(Bet, RTK_FIELD(stake, .min = 1, .max = 9, .initial = 1));

static rtk_playback *playback;

static rtk_game *builds[4]; // versions 1, 2 and 3, and one with another schema
static const rtk_game *rebuilt;
static rtk_side side = RTK_SIDE_CLIENT;
static rtk_bytes first_world;
static uint32_t version_to_declare;

static void sign(rtk_tick *tick) {
    rtk_write(tick, Score)->points = (int32_t)(strlen(tick->user));
}

static void spawn_lamp(rtk_tick *tick) {
    rtk_spawn(tick, HEALTH(1));
}

static void say_name(rtk_frame *frame) {
    say("%s", (const char *)frame->user);
}

static void map(rtk_frame *frame) {
    rtk_local_spawn(frame, MARK(1));
    say("map");
}

static void declare(rtk_game *game) {
    static const rtk_term score[] = {RTK_WRITE(Score), RTK_END_};
    static const rtk_term health[] = {RTK_READ(Health), RTK_END_};
    static char *const numerals[] = {"", "i", "ii", "iii"};
    declare_blank_game(game);
    RTK_GAME(game, .input = RTK_TYPE(Controls), .version = version_to_declare);
    rtk_add_type(game, RTK_TYPE(Bet));
    RTK_ON(game, rtk_started, spawn_lamp);
    rtk_add_system(game, &(rtk_system_desc){sizeof(rtk_system_desc), "sign", sign, NULL, score,
                                            numerals[version_to_declare]});
    rtk_add_view(game, &(rtk_view_desc){sizeof(rtk_view_desc), "hide", say_name,
                                        RTK_TYPE(rtk_hidden), health, "hidden"});
    RTK_VIEW(game, map, RTK_IN_PIPELINE("map"));
}

static void destroy_playback(void *object) {
    rtk_playback_destroy(object);
}

static const rtk_game *give_rebuilt(void *context, const rtk_step *reload) {
    (void)reload;
    return *(const rtk_game **)context;
}

static int tick_of(const rtk_world *world) {
    return world ? (int)rtk_world_tick(world) : -1;
}

static void say_note(void *unused, const rtk_note *note) {
    (void)unused;
    char on = " scl"[note->side];
    switch (note->kind) {
    case RTK_NOTE_CONFIRMED: say("%c%u-confirmed", on, note->tick); break;
    case RTK_NOTE_DESYNC: say("%c%u-desync=%u", on, note->tick, note->record->check); break;
    case RTK_NOTE_ROLLBACK: say("%c%u-undid%u", on, note->tick, (unsigned)note->number); break;
    case RTK_NOTE_TICK_BEGIN: say("%c%u%s", on, note->tick, note->predicted ? "?" : ""); break;
    case RTK_NOTE_FRAME_BEGIN:
        say("%d/%d@%g", tick_of(note->world), tick_of(note->confirmed), note->blend);
        break;
    default: say("note%d", (int)note->kind);
    }
}

static void build_games(void) {
    for (uint32_t i = 0; i < 3; i++) {
        version_to_declare = i + 1;
        builds[i] = build_game(declare);
    }
    builds[3] = build_game(declare_blank_game);
    first_world = save(world_of(create_match((rtk_match_desc){.game = builds[0]})));
}

static rtk_status create(uint64_t kinds) {
    rtk_playback_desc desc = {sizeof desc,  builds[0], counted_allocator(), {say_note, NULL, kinds},
                              give_rebuilt, &rebuilt};
    return rtk_playback_create(&desc, &playback);
}

static rtk_status try_to_play(rtk_step step) {
    step.struct_size = sizeof step;
    step.side = side;
    return rtk_playback_step(playback, &step);
}

#define PLAY(...)                                                                                  \
    cr_assert_eq(try_to_play((rtk_step){.kind = __VA_ARGS__}), RTK_OK, "%s",                       \
                 rtk_playback_error(playback))

static void expect_failure(rtk_status status, rtk_status expected, const char *words) {
    cr_expect_eq(status, expected, "%s: %s", words, rtk_status_name(status));
    expect_words(rtk_playback_error(playback), WORDS(words));
}

static rtk_status try_tick(uint32_t tick, uint32_t version) {
    rtk_record record = {sizeof record, .tick = tick, .players = 1, .version = version};
    return try_to_play((rtk_step){.kind = RTK_STEP_TICK, .tick = tick, .record = &record});
}

static void play_ticks(uint32_t first, uint32_t last) {
    for (uint32_t tick = first; tick <= last; tick++) {
        cr_assert_eq(try_tick(tick, 1), RTK_OK, "%s", rtk_playback_error(playback));
    }
}

static void begin(uint64_t kinds) {
    build_games();
    cr_assert_eq(create(kinds), RTK_OK);
    on_close(destroy_playback, playback);
}

// A client that has been given the world of tick 0, and whose observer wants these kinds.
static void start(uint64_t kinds) {
    begin(kinds);
    PLAY(RTK_STEP_LAUNCH, .version = 1);
    PLAY(RTK_STEP_WORLD, .world = first_world);
}

static void bet(rtk_frame *frame) {
    say("%s,", rtk_status_name(rtk_send(frame, RTK_VALUE(Bet, 5))));
    say("%s", rtk_status_name(rtk_send(frame, RTK_VALUE(Bet, 50))));
}

static void bet_as(uint32_t player, rtk_state state) {
    frame_hook = bet;
    PLAY(RTK_STEP_FRAME, .player = {player}, .state = state);
}

Test(playback, local_code_that_sends_a_command_gets_the_answer_that_a_machine_gives) {
    start(RTK_NOTE_BIT(RTK_NOTE_DESYNC));
    bet_as(1, RTK_LOADING);
    expect_said("misuse, bad data");
    bet_as(1, RTK_PLAYING);
    expect_said("ok, bad data");
    bet_as(0, RTK_PLAYING);
    expect_said("misuse, bad data");
    bet_as(1, RTK_RECONNECTING);
    expect_said("ok, bad data");
    PLAY(RTK_STEP_LEAVE);
    bet_as(1, RTK_PLAYING);
    expect_said("hidden misuse, bad data");
}

static void bet_at_launch(rtk_game *game) {
    declare(game);
    RTK_LOCAL_ON(game, rtk_launched, bet);
}

Test(playback, a_command_sent_at_launch_is_checked_but_not_sent) {
    builds[0] = build_game(bet_at_launch);
    cr_assert_eq(create(RTK_NOTE_BIT(RTK_NOTE_DESYNC)), RTK_OK);
    on_close(destroy_playback, playback);
    PLAY(RTK_STEP_LAUNCH);
    expect_said("misuse, bad data");
}

Test(playback, needs_a_built_game_and_steps_with_their_size) {
    begin(0);
    const rtk_playback_desc descs[] = {{.game = builds[0]}, {.struct_size = sizeof *descs}};
    for (size_t i = 0; i < COUNT(descs); i++) {
        rtk_playback *other = playback;
        cr_assert(rtk_playback_create(&descs[i], &other) == RTK_MISUSE && !other);
        rtk_playback_destroy(other);
    }
    expect_failure(rtk_playback_step(playback, NULL), RTK_MISUSE, "missing");
    expect_failure(rtk_playback_step(playback, &(rtk_step){0}), RTK_MISUSE, "struct_size");
}

Test(playback, a_step_that_cannot_follow_is_refused_and_the_next_is_played) {
    start(0);
    const rtk_bytes nonsense = {(const uint8_t *)"no world", 8};
    const rtk_record crowded = {sizeof crowded, .tick = 1, .players = 1 << 4};
    const struct {
        rtk_step step;
        const char *words;
    } cases[] = {
        {{.kind = RTK_STEP_TICK, .tick = 1}, "tick 1 is run without the tick before"},
        {{.kind = RTK_STEP_TICK, .record = &crowded}, "tick 1 can't be run: the record has more"},
        {{.kind = RTK_STEP_RESTORE, .tick = 1}, "tick 1 is loaded, but it is yet to be run"},
        {{.kind = RTK_STEP_SETTLE, .tick = 512}, "tick 512 is settled, but it is yet to be run"},
        {{.kind = RTK_STEP_WORLD, .tick = 3, .world = nonsense}, "tick 3 can't be loaded"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        expect_failure(try_to_play(cases[i].step), RTK_BAD_DATA, cases[i].words);
    }
    expect_failure(try_tick(2, 1), RTK_BAD_DATA, "tick 2 is run without the tick before");
    expect_failure(try_tick(1, 2), RTK_NOT_FOUND, "tick 1 runs version 2");
    play_ticks(1, 1);
    cr_expect_str_empty(rtk_playback_error(playback));
    side = RTK_SIDE_SERVER;
    expect_failure(try_tick(1, 1), RTK_BAD_DATA, "without the tick before");
    expect_failure(try_to_play((rtk_step){.kind = RTK_STEP_START, .world = nonsense}), RTK_BAD_DATA,
                   "the game can't start");
}

static void expect_worlds(uint32_t first, uint32_t last) {
    for (uint32_t tick = 0; tick < 700; tick++) {
        int expected = tick >= first && tick <= last ? (int)tick : -1;
        if (tick_of(rtk_playback_world(playback, side, tick)) != expected) {
            cr_assert_fail("tick %u, with worlds from %u to %u", tick, first, last);
        }
    }
}

Test(playback, keeps_the_worlds_from_just_before_the_settled_one_to_the_newest) {
    start(RTK_NOTE_BIT(RTK_NOTE_CONFIRMED) | RTK_NOTE_BIT(RTK_NOTE_ROLLBACK) |
          RTK_NOTE_BIT(RTK_NOTE_DESYNC));
    play_ticks(1, 6);
    PLAY(RTK_STEP_SETTLE, .tick = 3);
    expect_worlds(0, 6);
    PLAY(RTK_STEP_SETTLE, .tick = 3);
    expect_worlds(2, 6);
    PLAY(RTK_STEP_DESYNC, .tick = 5, .check = 9);
    PLAY(RTK_STEP_RESTORE, .tick = 4);
    expect_worlds(2, 4);
    expect_said("c3-confirmed c5-desync=9 c4-undid2");
    play_ticks(5, 5);
    const rtk_match *match = rtk_playback_match(playback, side);
    PLAY(RTK_STEP_WORLD, .world = first_world);
    expect_worlds(0, 0);
    cr_expect(match && rtk_playback_match(playback, side) == match);
    cr_expect_null(rtk_playback_match(playback, RTK_SIDE_SERVER));
    PLAY(RTK_STEP_LEAVE);
    expect_worlds(1, 0);
    cr_expect_null(rtk_playback_match(playback, side));
}

Test(playback, keeps_only_so_many_unsettled_worlds_and_shows_the_oldest_as_confirmed) {
    start(RTK_NOTE_BIT(RTK_NOTE_FRAME_BEGIN));
    play_ticks(1, 600);
    expect_worlds(600 - RTK_TRACE_MAX_ROLLBACK_TICKS - 1, 600);
    PLAY(RTK_STEP_FRAME);
    expect_said("600/89@0");
}

Test(playback, a_frame_shows_the_clients_worlds_with_a_blend_in_range) {
    start(RTK_NOTE_BIT(RTK_NOTE_FRAME_BEGIN));
    play_ticks(1, 3);
    PLAY(RTK_STEP_SETTLE, .tick = 2);
    const float blends[] = {0, 0.25f, 1, -0.25f, 1.25f, NAN};
    for (size_t i = 0; i < COUNT(blends); i++) {
        PLAY(RTK_STEP_FRAME, .blend = blends[i]);
    }
    expect_said("3/2@0 3/2@0.25 3/2@1 3/2@1 3/2@1 3/2@1");
    side = RTK_SIDE_SERVER;
    PLAY(RTK_STEP_START, .tick = 7);
    PLAY(RTK_STEP_FRAME);
    expect_said("3/2@0");
}

typedef struct {
    float height;
} Tide;
RTK_SINGLETON(Tide, RTK_FIELD(height));

static void raise_tide(rtk_tick *tick) {
    rtk_write(tick, Tide)->height += 4;
}

static void say_tide(rtk_frame *frame) {
    say("%g", rtk_read(frame, Tide)->height);
}

static void declare_tide(rtk_game *game) {
    declare(game);
    RTK_SYSTEM(game, raise_tide, RTK_WRITE(Tide));
    RTK_VIEW(game, say_tide, RTK_READ(Tide));
}

Test(playback, views_see_a_blend_of_the_last_two_ticks) {
    builds[0] = build_game(declare_tide);
    cr_assert_eq(create(0), RTK_OK);
    on_close(destroy_playback, playback);
    PLAY(RTK_STEP_LAUNCH, .version = 1);
    PLAY(RTK_STEP_START);
    play_ticks(1, 2);
    PLAY(RTK_STEP_FRAME, .blend = 0.25f);
    expect_said("5");
}

Test(playback, local_code_is_told_once_that_its_match_has_ended_however_it_ends) {
    begin(0);
    const rtk_step_kind endings[] = {RTK_STEP_LEAVE, RTK_STEP_START, RTK_STEP_QUIT,
                                     RTK_STEP_LAUNCH};
    for (size_t i = 0; i < COUNT(endings); i++) {
        PLAY(RTK_STEP_LAUNCH, .version = 1);
        PLAY(RTK_STEP_START, .tick = 9);
        PLAY(RTK_STEP_FRAME);
        PLAY(endings[i]);
        expect_said(i < 2 ? "" : "hidden");
        PLAY(RTK_STEP_WIND_UP);
        expect_said(i < 2 ? "hidden" : "");
        cr_expect_eq(rtk_playback_match(playback, side) != NULL, endings[i] == RTK_STEP_START);
    }
}

Test(playback, only_a_machine_with_local_code_runs_frames_and_the_pipelines_that_it_has) {
    begin(RTK_NOTE_BIT(RTK_NOTE_FRAME_BEGIN) | RTK_NOTE_BIT(RTK_NOTE_TICK_BEGIN));
    rebuilt = builds[1];
    for (int headless = 0; headless < 2; headless++) {
        PLAY(RTK_STEP_LAUNCH, .headless = headless);
        PLAY(RTK_STEP_FRAME);
        PLAY(RTK_STEP_RELOAD, .version = 2);
        PLAY(RTK_STEP_PIPELINE, .name = "map");
        PLAY(RTK_STEP_PIPELINE, .name = "none");
        PLAY(RTK_STEP_WIND_UP);
        expect_said(headless ? "" : "-1/-1@0 map");
    }
    const rtk_record record = {sizeof record, .tick = 1};
    PLAY(RTK_STEP_START);
    PLAY(RTK_STEP_TICK, .record = &record, .predicted = true);
    expect_said("c1?");
}

// ---- Hot reloads

static void expect_run_by(uint32_t tick, uint32_t version, int32_t build) {
    cr_assert_eq(try_tick(tick, version), RTK_OK, "%s", rtk_playback_error(playback));
    cr_expect_eq(get(rtk_playback_world(playback, side, tick), NO_ENTITY, Score)->points, build);
}

Test(playback, each_tick_runs_the_build_that_was_given_for_its_version) {
    begin(0);
    PLAY(RTK_STEP_LAUNCH, .version = 11);
    PLAY(RTK_STEP_START);
    side = RTK_SIDE_SERVER;
    PLAY(RTK_STEP_START);
    rebuilt = builds[1];
    PLAY(RTK_STEP_RELOAD, .version = 12);
    expect_run_by(1, 11, 1);
    expect_run_by(2, 12, 2);
    side = RTK_SIDE_CLIENT;
    expect_run_by(1, 12, 2);
    rebuilt = builds[2];
    PLAY(RTK_STEP_RELOAD, .version = 12);
    expect_run_by(2, 12, 3);
    PLAY(RTK_STEP_START);
    expect_run_by(1, 11, 1);
    expect_run_by(2, 0, 1);

    PLAY(RTK_STEP_LAUNCH, .version = 11);
    PLAY(RTK_STEP_START);
    expect_failure(try_tick(1, 12), RTK_NOT_FOUND, "version 12");
}

Test(playback, steps_without_a_launch_run_the_game_as_the_first_version_that_they_name) {
    begin(0);
    PLAY(RTK_STEP_START);
    expect_run_by(1, 7, 1);
    expect_failure(try_tick(2, 8), RTK_NOT_FOUND, "version 8");
}

Test(playback, without_the_rebuilt_game_local_code_stops_and_known_versions_run_on) {
    start(RTK_NOTE_BIT(RTK_NOTE_FRAME_BEGIN));
    PLAY(RTK_STEP_FRAME);
    rebuilt = builds[3];
    expect_failure(try_to_play((rtk_step){.kind = RTK_STEP_RELOAD, .version = 2}), RTK_BAD_DATA,
                   "the build for version 2 has another schema");
    rebuilt = NULL;
    PLAY(RTK_STEP_RELOAD, .version = 2);
    PLAY(RTK_STEP_RELOAD, .version = 2);
    PLAY(RTK_STEP_FRAME);
    expect_said("0/0@0 -1/-1@0 hidden");
    expect_run_by(1, 1, 1);
    expect_failure(try_tick(2, 2), RTK_NOT_FOUND, "version 2");
    PLAY(RTK_STEP_LEAVE);
    expect_failure(try_to_play((rtk_step){.kind = RTK_STEP_WORLD, .world = first_world}),
                   RTK_NOT_FOUND, "version 2");
    expect_failure(try_to_play((rtk_step){.kind = RTK_STEP_START}), RTK_NOT_FOUND, "version 2");
}

Test(playback, the_step_that_runs_out_of_memory_says_so) {
    build_games();
    const rtk_record record = {sizeof record, .tick = 1, .players = 1};
    const rtk_step steps[] = {
        {.kind = RTK_STEP_LAUNCH, .version = 1},    {.kind = RTK_STEP_START},
        {.kind = RTK_STEP_TICK, .record = &record}, {.kind = RTK_STEP_WORLD, .world = first_world},
        {.kind = RTK_STEP_TICK, .record = &record}, {.kind = RTK_STEP_FRAME},
        {.kind = RTK_STEP_PIPELINE, .name = "map"}, {.kind = RTK_STEP_RELOAD, .version = 2},
    };
    rebuilt = builds[1];
    for (side = RTK_SIDE_SERVER; side <= RTK_SIDE_CLIENT; side++) {
        rtk_status status = RTK_NO_MEMORY;
        for (size_t failing = 1; status != RTK_OK; failing++) {
            heap.fail_at = heap.allocations + failing;
            status = create(RTK_NOTE_BIT(RTK_NOTE_DESYNC));
            size_t i = 0;
            for (; i < COUNT(steps) && heap.allocations < heap.fail_at; i++) {
                status = try_to_play(steps[i]);
            }
            cr_assert_eq(status, heap.allocations < heap.fail_at ? RTK_OK : RTK_NO_MEMORY,
                         "allocation %zu, after %zu steps: %s", failing, i,
                         rtk_status_name(status));
            cr_assert(!playback || !status ||
                      !strcmp(rtk_playback_error(playback), "out of memory"));
            heap.fail_at = 0;
            rtk_playback_destroy(playback);
        }
    }
}
