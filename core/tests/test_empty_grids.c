// A grid with no cells still has a width or a height, which match code can read.
#include "rig/rig.h"

TestSuite(empty_grids, .fini = close_rig);

typedef struct {
    RTK_GRID(uint8_t, 6) grid;
} Board, Sketch, Draw;
RTK_SINGLETON(Board, RTK_GRID_FIELD(grid));
RTK_INPUT(Sketch, RTK_GRID_FIELD(grid));
RTK_COMMAND(Draw, RTK_GRID_FIELD(grid));

static uint32_t width, height;

static void resize(rtk_tick *tick) {
    cr_assert(rtk_grid_resize(&rtk_write(tick, Board)->grid, width, height));
}

static void say_sizes(rtk_tick *tick) {
    const Draw *command = rtk_read(tick, Draw);
    const Sketch *input = rtk_input(tick, tick->sender, Sketch);
    say("%ux%u %ux%u", command->grid.width, command->grid.height, input->grid.width,
        input->grid.height);
}

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "grids", .max_players = 1, .input = RTK_TYPE(Sketch));
    RTK_SYSTEM(game, resize, RTK_WRITE(Board), RTK_ON_SERVER);
    RTK_ON(game, Draw, say_sizes);
}

static void expect_size(rtk_match *match) {
    const Board *board = get(world_of(match), NO_ENTITY, Board);
    cr_expect(board->grid.width == width && board->grid.height == height, "%ux%u", width, height);
}

Test(empty_grids, canonical_hash_saves_and_patches_all_keep_the_size) {
    const uint32_t sizes[][2] = {{0, 0}, {3, 0}, {4, 0}, {0, 3}, {1000, 0}, {0, UINT32_MAX}};
    uint64_t hashes[COUNT(sizes)];
    for (size_t i = 0; i < COUNT(sizes); i++) {
        width = sizes[i][0];
        height = sizes[i][1];
        rtk_match *server = start_match(declare);
        rtk_match *client = create_replica(server);
        step(server);
        rtk_record record = next_record(client);
        record.patch = rtk_match_patch(server);
        step_with(client, &record);
        expect_size(client);
        expect_size(create_replica(server));
        hashes[i] = hash_of(server);
        cr_expect_eq(hash_of(client), hashes[i]);
        for (size_t earlier = 0; earlier < i; earlier++) {
            cr_expect_neq(hashes[i], hashes[earlier], "sizes %zu and %zu", earlier, i);
        }
    }
}

Test(empty_grids, commands_once_an_input_or_a_command_keeps_a_side_up_to_the_capacity) {
    rtk_match *match = start_match(declare);
    const rtk_game *game = rtk_world_game(world_of(match));
    uint8_t input[RTK_MAX_INPUT_BYTES], encoded[RTK_MAX_COMMAND_BYTES];
    char problem[RTK_PROBLEM_BYTES];
    rtk_command command = {{1}, {encoded, 0}};
    cr_assert_eq(rtk_encode_input(game, &(Sketch){{0, 6, {0}}}, input, problem), RTK_OK);
    cr_assert_eq(rtk_encode_command(game, RTK_VALUE(Draw, {6, 0, {0}}), encoded,
                                    &command.encoded.size, problem),
                 RTK_OK);
    rtk_record record = next_record(match);
    record.inputs = input;
    record.commands = &command;
    record.command_count = 1;
    step_with(match, &record);
    expect_said("6x0 0x6");
}

Test(empty_grids, commands_once_a_longer_side_is_refused_by_both_sender_and_receiver) {
    rtk_match *match = start_match(declare);
    const rtk_game *game = rtk_world_game(world_of(match));
    uint8_t encoded[RTK_MAX_COMMAND_BYTES];
    char problem[RTK_PROBLEM_BYTES];
    size_t size;
    for (uint8_t wide = 0; wide <= 7; wide += 7) {
        const Draw value = {{wide, 7u - wide, {0}}};
        cr_expect_eq(rtk_encode_input(game, &value, encoded, problem), RTK_BAD_DATA);
        cr_expect_str_eq(problem, "Sketch.grid holds more than its 6 items");
        cr_expect_eq(rtk_encode_command(game, RTK_COPY(Draw, &value), encoded, &size, problem),
                     RTK_BAD_DATA);
        cr_expect_str_eq(problem, "Draw.grid holds more than its 6 items");

        // The sides are the last two bytes of this command, and the first two of an input.
        cr_assert_eq(rtk_encode_command(game, RTK_DEFAULT(Draw), encoded, &size, problem), RTK_OK);
        const uint8_t input[RTK_MAX_INPUT_BYTES] = {wide, (uint8_t)(7 - wide)};
        encoded[size - 2] = input[0];
        encoded[size - 1] = input[1];
        rtk_record record = next_record(match);
        record.inputs = input;
        cr_expect_eq(rtk_match_step(match, &record), RTK_BAD_DATA);
        expect_words(rtk_match_error(match), WORDS("Sketch.grid holds more"));
        record = next_record(match);
        record.commands = &(rtk_command){{1}, {encoded, size}};
        record.command_count = 1;
        cr_expect_eq(rtk_match_step(match, &record), RTK_BAD_DATA);
        expect_words(rtk_match_error(match), WORDS("Draw.grid holds more"));
    }
    expect_said("");
}
