// What the runtime does at its limits, and with commands and records that hold what they must not.
#include "rig/network.h"

#include <stdio.h>

TestSuite(limits, .fini = close_rig);

typedef struct {
    rtk_player ally;
    uint8_t weapon;
    RTK_SET(int16_t, 4) seats;
} Choose;
RTK_COMMAND(Choose, RTK_FIELD(ally), RTK_FIELD(weapon, .names = "bow axe"), RTK_SET_FIELD(seats));

static void choose(rtk_tick *tick) {
    rtk_write(tick, Score)->points++;
}

static void add_move(rtk_tick *tick) {
    rtk_write(tick, Score)->points += rtk_input(tick, (rtk_player){1}, Controls)->move;
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    RTK_ON(game, Choose, choose, RTK_WRITE(Score));
    RTK_SYSTEM(game, add_move, RTK_WRITE(Score));
}

static int32_t score_in(const rtk_world *world) {
    return get(world, NO_ENTITY, Score)->points;
}

static void expect_invalid(Choose command, const char *const *words) {
    cr_expect_eq(rtk_machine_send(host->machine, (rtk_value){RTK_TYPE(Choose), &command}),
                 RTK_BAD_DATA);
    expect_words(rtk_machine_error(host->machine), words);
}

Test(limits, commands_once_checks_players_named_values_and_the_order_of_keys) {
    host = play_alone(declare);
    expect_invalid((Choose){.ally = {5}}, WORDS("ally", "player 5"));
    expect_invalid((Choose){.weapon = 2}, WORDS("weapon", "bow axe"));
    expect_invalid((Choose){.seats = {2, {7, 7}}}, WORDS("seats", "repeated"));
    expect_invalid((Choose){.seats = {2, {7, -7}}}, WORDS("seats", "out of order"));
    cr_expect_eq(rtk_machine_send(host->machine, RTK_VALUE(Choose, {4}, 1, {2, {-7, 7}})), RTK_OK);
    settle();
    cr_expect_eq(score_in(world_on(host, RTK_WORLD_SERVER)), 1);
}

Test(limits, commands_past_those_that_may_wait_are_refused_and_the_rest_run) {
    host = play_alone(declare);
    for (int i = 0; i <= RTK_MAX_PENDING_COMMANDS; i++) {
        rtk_status expected = i < RTK_MAX_PENDING_COMMANDS ? RTK_OK : RTK_LIMIT;
        cr_assert_eq(rtk_machine_send(host->machine, RTK_DEFAULT(Choose)), expected);
        cr_assert_eq(rtk_machine_send_as_server(host->machine, RTK_DEFAULT(Choose)), expected);
    }
    run_ticks(RTK_MAX_PENDING_COMMANDS / RTK_MAX_COMMANDS_PER_TICK);
    settle();
    cr_expect_eq(score_in(world_on(host, RTK_WORLD_SERVER)), 2 * RTK_MAX_PENDING_COMMANDS);
}

Test(limits, a_bad_input_or_command_in_a_record_is_left_out_and_the_tick_still_ends) {
    rtk_match *match = start_match(declare);
    const rtk_game *game = rtk_world_game(world_of(match));
    uint8_t inputs[4 * RTK_MAX_INPUT_BYTES] = {10}; // one more than `move` may be
    rtk_record record = next_record(match);
    record.inputs = inputs;
    cr_expect_eq(rtk_match_step(match, &record), RTK_BAD_DATA);
    expect_words(rtk_match_error(match), WORDS("player 1's input", "move"));

    uint8_t bytes[RTK_MAX_COMMAND_BYTES];
    size_t size;
    char problem[RTK_PROBLEM_BYTES];
    cr_assert_eq(rtk_encode_command(game, RTK_DEFAULT(Choose), bytes, &size, problem), RTK_OK);
    rtk_command commands[] = {{{2}, {bytes, size}}, {{1}, {bytes, size - 1}}, {{1}, {bytes, size}}};
    record = next_record(match);
    record.commands = commands;
    record.command_count = COUNT(commands);
    cr_expect_eq(rtk_match_step(match, &record), RTK_BAD_DATA);
    expect_words(rtk_match_error(match), WORDS("player 2's command", "not in the match"));
    cr_expect_eq(rtk_world_tick(world_of(match)), 2);
    cr_expect_eq(score_in(world_of(match)), 1);
}

Test(limits, a_record_with_too_many_players_or_another_version_runs_no_tick) {
    rtk_match *match = start_match(declare);
    rtk_record crowded = next_record(match), newer = crowded;
    crowded.players = 1 << 4;
    newer.version = 2;
    cr_expect_eq(rtk_match_step(match, &crowded), RTK_BAD_DATA);
    cr_expect_eq(rtk_match_step(match, &newer), RTK_MISUSE);
    expect_words(rtk_match_error(match), WORDS("version 2"));
    cr_expect_eq(rtk_world_tick(world_of(match)), 0);
}

static uint32_t next_tick, gaps;

static void announce(rtk_tick *tick) {
    rtk_announce(tick, RTK_DEFAULT(Hit));
}

static void on_event(rtk_frame *frame) {
    cr_assert(!next_tick || frame->tick == next_tick, "%u, and not %u", frame->tick, next_tick);
    next_tick = frame->tick + 1;
}

static void on_gap(rtk_frame *frame) {
    cr_assert_eq(rtk_read(frame, rtk_gap)->first_tick, next_tick);
    next_tick = rtk_read(frame, rtk_gap)->last_tick + 1;
    gaps++;
}

static void declare_noisy(rtk_game *game) {
    declare_blank_game(game);
    RTK_SYSTEM(game, announce);
    RTK_LOCAL_ON(game, Hit, on_event, RTK_ONCE_VERIFIED);
    RTK_LOCAL_ON(game, rtk_gap, on_gap);
}

Test(limits, verified_events_of_minutes_without_a_frame_give_way_to_one_gap) {
    host = play_alone(declare_noisy);
    host->framed = false;
    run_ticks(17000);
    run_frame(host);
    cr_expect_eq(gaps, 1);
    cr_expect_eq(next_tick, info(host)->confirmed_tick + 1);
}

// ---- The limits of a game's declarations

static uint32_t amount;
static char names[RTK_MAX_GROUPS + 1][8];
static rtk_field fields[RTK_MAX_GROUPS + 2];

static const rtk_field *fields_of(const rtk_type *type) {
    (void)type;
    return fields;
}

static const char *name_of(uint32_t number) {
    snprintf(names[number], sizeof *names, "n%d", (uint8_t)number);
    return names[number];
}

// A type of `amount` bytes, split evenly into fields.
static const rtk_type *bytes_type(rtk_role role, uint32_t field_count, bool grouped) {
    static rtk_type type;
    type = (rtk_type){sizeof type, "Bytes", role, amount, 1, fields_of, NULL, NULL};
    uint32_t size = amount / field_count;
    for (uint32_t i = 0; i < field_count; i++) {
        fields[i] = (rtk_field){sizeof *fields,
                                name_of(i),
                                i * size,
                                size,
                                RTK_FORM_ARRAY,
                                size,
                                .values = {RTK_KIND_UINT, 0, 1},
                                .group = grouped ? names[i] : NULL};
    }
    fields[field_count].struct_size = 0;
    return &type;
}

static rtk_status add_system(rtk_game *game, const rtk_term *terms) {
    return rtk_add_system(
        game, &(rtk_system_desc){sizeof(rtk_system_desc), "idle", announce, .terms = terms});
}

static void declare_players(rtk_game *game) {
    RTK_GAME(game, .max_players = amount);
}

static void declare_rate(rtk_game *game) {
    RTK_GAME(game, .tick_rate = amount);
}

static void declare_input(rtk_game *game) {
    RTK_GAME(game, .input = bytes_type(RTK_ROLE_INPUT, 1, false));
}

static void declare_groups(rtk_game *game) {
    rtk_set_audience(game, bytes_type(RTK_ROLE_COMPONENT, amount, true), RTK_AUDIENCE_CONTROLLER);
}

static void declare_terms(rtk_game *game) {
    static rtk_term terms[RTK_MAX_TERMS + 2];
    for (uint32_t i = 0; i < amount; i++) {
        terms[i] = (rtk_term)RTK_READ(Mark);
    }
    add_system(game, terms);
}

static void declare_pipelines(rtk_game *game) {
    static rtk_term terms[RTK_MAX_PIPELINES + 1][2];
    for (uint32_t i = 0; i < amount; i++) {
        terms[i][0] = (rtk_term)RTK_IN_PIPELINE(name_of(i));
        add_system(game, terms[i]);
    }
    add_system(game, terms[amount / 2]);
}

static void expect_build(declare_fn *declare_game, rtk_status status, const char *words) {
    rtk_game *game;
    rtk_build_desc desc = {sizeof desc, .declare = declare_game};
    cr_expect_eq(rtk_game_build(&desc, &game), status, "%u: %s", amount, rtk_game_error(game));
    expect_words(rtk_game_error(game), WORDS(words));
    rtk_game_destroy(game);
}

Test(limits, a_declaration_may_reach_its_limit_but_not_pass_it) {
    const struct {
        declare_fn *declare;
        uint32_t most;
        rtk_status status;
        const char *words;
    } cases[] = {
        {declare_players, 64, RTK_LIMIT, "up to 64 players"},
        {declare_rate, 1000, RTK_LIMIT, "up to 1000 ticks"},
        {declare_input, 256, RTK_LIMIT, "Bytes takes up to 257 bytes, and the limit is 256"},
        {declare_groups, 64, RTK_LIMIT, "up to 64 groups"},
        {declare_terms, 32, RTK_REFUSED, "more than 32 terms"},
        {declare_pipelines, 64, RTK_LIMIT, "up to 64 pipelines"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        amount = cases[i].most;
        expect_build(cases[i].declare, RTK_OK, "");
        amount++;
        expect_build(cases[i].declare, cases[i].status, cases[i].words);
    }
}

static void declare_too_many_systems(rtk_game *game) {
    while (amount < 5000 && add_system(game, NULL) == RTK_OK) {
        amount++;
    }
}

Test(limits, a_game_has_up_to_4096_declarations) {
    expect_build(declare_too_many_systems, RTK_LIMIT, "up to 4096 systems, views and handlers");
    cr_expect_eq(amount, 4096);
}
