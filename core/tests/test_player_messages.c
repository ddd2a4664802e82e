// Inputs and commands: how they are encoded, and which bytes the match accepts as one.
#include "rig/replicas.h"

TestSuite(player_messages, .fini = close_rig);

typedef struct {
    uint16_t speed;
} Pad;
RTK_INPUT(Pad, RTK_FIELD(speed, .initial = 5, .max = 1000, .flags = RTK_VARINT));

typedef struct {
    uint8_t level;
} Order;
RTK_COMMAND(Order, RTK_FIELD(level, .initial = 3, .max = 9));

typedef struct {
    RTK_LIST(uint8_t, RTK_MAX_COMMAND_BYTES) bytes;
} Upload;
RTK_COMMAND(Upload, RTK_LIST_FIELD(bytes));
RTK_EMPTY_COMMAND(Abort);

static char problem[RTK_PROBLEM_BYTES];

static void say_speeds(rtk_tick *tick) {
    for (rtk_player player = {0}; player.number <= 3; player.number++) {
        say("%d", rtk_input(tick, player, Pad)->speed);
    }
}

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "messages", .max_players = 2, .input = RTK_TYPE(Pad));
    rtk_add_type(game, RTK_TYPE(Order));
    rtk_add_type(game, RTK_TYPE(Upload));
    RTK_ON(game, Abort, run_server_hooks, RTK_ON_SERVER);
    RTK_SYSTEM(game, say_speeds);
}

static void declare_bare(rtk_game *game) {
    RTK_SYSTEM(game, run_hooks);
}

Test(player_messages, an_input_is_checked_and_padded_with_zeroes) {
    const rtk_game *game = build_game(declare);
    uint8_t bytes[] = {9, 9, 9, 9};
    cr_assert_eq(rtk_game_get_info(game)->input_size, 3);
    cr_expect_eq(rtk_encode_input(game, &(Pad){7}, bytes, problem), RTK_OK);
    cr_expect_arr_eq(bytes, ((uint8_t[]){7, 0, 0, 9}), sizeof bytes);
    cr_expect_eq(rtk_encode_input(game, &(Pad){1001}, bytes, problem), RTK_BAD_DATA);
    cr_expect_eq(rtk_encode_input(game, NULL, bytes, problem), RTK_MISUSE);
    expect_words(problem, WORDS("none was passed"));
    cr_expect_eq(rtk_encode_input(build_game(declare_bare), &(Pad){7}, bytes, problem), RTK_MISUSE);
}

Test(player_messages, a_bad_input_gives_way_to_the_default_on_each_tick_that_has_it) {
    const struct {
        uint8_t inputs[6];
        const char *speeds, *error;
    } ticks[] = {
        {{5, 0, 0, 0, 0, 0}, "5 5 0 5", ""},
        {{6, 0, 0, 7, 0, 0}, "5 6 7 5", ""},
        {{5, 0, 0, 7, 0, 1}, "5 5 5 5", "player 2's input was left out: the bytes are no Pad"},
        {{5, 0, 0, 7, 0, 1}, "5 5 5 5", "player 2's input was left out: the bytes are no Pad"},
        {{5, 0, 0, 7, 0, 0}, "5 5 7 5", ""},
    };
    rtk_match *match = start_match(declare);
    for (size_t i = 0; i < COUNT(ticks); i++) {
        rtk_record record = next_record(match);
        record.players = 3;
        record.inputs = ticks[i].inputs;
        cr_expect_eq(rtk_match_step(match, &record), *ticks[i].error ? RTK_BAD_DATA : RTK_OK);
        cr_expect_str_eq(rtk_match_error(match), ticks[i].error);
        expect_said(ticks[i].speeds);
        cr_expect_eq(rt_ecs_simulation.check_input(match, ticks[i].inputs + 3, problem),
                     !*ticks[i].error);
    }
    cr_expect(rt_ecs_simulation.check_input(start_match(declare_bare), NULL, problem));

    match = start_match(declare);
    step(match);
    cr_expect_eq(((rt_ecs *)match)->decoded.capacity, 0, "unchanged inputs aren't decoded");
}

Test(player_messages, a_command_is_checked_and_must_fit_with_the_byte_that_names_it) {
    const rtk_game *game = build_game(declare);
    static uint8_t bytes[RTK_MAX_COMMAND_BYTES];
    size_t size = 0;
    cr_expect_eq(rtk_encode_command(game, RTK_DEFAULT(Order), bytes, &size, problem), RTK_OK);
    cr_expect(size == 2 && bytes[1] == 3);
    cr_expect_eq(rtk_encode_command(game, RTK_VALUE(Order, 10), bytes, &size, problem),
                 RTK_BAD_DATA);
    cr_expect_eq(rtk_encode_command(game, RTK_DEFAULT(Pad), bytes, &size, problem), RTK_MISUSE);
    expect_words(problem, WORDS("Pad", "a command"));

    static Upload upload = {{.count = RTK_MAX_COMMAND_BYTES - 3}};
    rtk_value value = RTK_COPY(Upload, &upload);
    cr_expect_eq(rtk_encode_command(game, value, bytes, &size, problem), RTK_OK);
    cr_expect_eq(size, RTK_MAX_COMMAND_BYTES);
    upload.bytes.count++;
    cr_expect_eq(rtk_encode_command(game, value, bytes, &size, problem), RTK_LIMIT);
    expect_words(problem, WORDS("Upload", "8192"));
}

Test(player_messages, commands_once_accepts_only_the_exact_bytes_of_a_command_for_its_sender) {
    rtk_match *match = start_match(declare);
    const rt_type *roles = match->game->builtins.roles_command;
    uint8_t order = (uint8_t)type_in(match, RTK_TYPE(Order))->command_index;
    const struct {
        uint32_t player;
        uint8_t bytes[9];
        size_t size;
        const char *problem;
        bool stays_on_server;
    } cases[] = {
        {1, {(uint8_t)type_in(match, RTK_TYPE(Abort))->command_index}, 1, NULL, true},
        {1, {order, 9}, 2, NULL, false},
        {1, {order, 10}, 2, "Order.level is 10", false},
        {1, {order}, 1, "the bytes are no Order", false},
        {1, {order, 9, 0}, 3, "the bytes are no Order", false},
        {1, {0}, 0, "no such command", false},
        {1, {(uint8_t)match->game->schema.command_count}, 1, "no such command", false},
        {0, {(uint8_t)roles->command_index}, 9, NULL, true},
        {1, {(uint8_t)roles->command_index}, 9, "no such command", true},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        rtk_command command = {{cases[i].player}, {cases[i].bytes, cases[i].size}};
        problem[0] = '\0';
        cr_expect_eq(rt_ecs_simulation.check_command(match, command, problem), !cases[i].problem,
                     "case %zu: %s", i, problem);
        expect_words(problem, WORDS(cases[i].problem));
        cr_expect_eq(rt_stays_on_server(match, command.encoded), cases[i].stays_on_server);
    }
    rtk_command upload = command_from(match, 1, RTK_DEFAULT(Upload));
    heap.fail_at = heap.allocations + 1;
    cr_expect_not(rt_ecs_simulation.check_command(match, upload, problem));
    cr_expect_str_eq(problem, "out of memory");
}

Test(player_messages, a_game_has_only_those_of_the_runtimes_commands_that_it_can_use) {
    cr_expect_eq(build_game(declare_bare)->schema.command_count, 0);
    const rtk_game *game = build_game(declare);
    cr_expect(rtk_game_find_type(game, "rtk_give_control")->internal);
    cr_expect_null(rtk_game_find_type(game, "rtk_run_pipeline"));
}

static const rtk_type *asked;

static void ask_for_input(rtk_tick *tick) {
    cr_expect_null(rtk_tick_input(tick, (rtk_player){1}, asked));
}

Test(player_messages, a_game_without_an_input_cannot_ask_for_one) {
    rtk_match *match = start_match(declare_bare);
    cr_expect_eq(try_in_tick(match, ask_for_input), RTK_MISUSE);
    expect_words(rtk_match_error(match), WORDS("that is not the game's input"));
    asked = RTK_TYPE(Pad);
    cr_expect_eq(try_in_tick(match, ask_for_input), RTK_MISUSE);
    expect_words(rtk_match_error(match), WORDS("Pad is not the game's input", ".input"));
}
