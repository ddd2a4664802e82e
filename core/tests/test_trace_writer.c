// Writing a trace: what is accepted, when chunks are handed over, and how a recording fails.
#include "rig/blank_game.h"
#include "rig/traces.h"

#include <retick/adapter.h>

TestSuite(trace_writer, .fini = close_rig);

static const uint8_t zeroes[RTK_MAX_COMMAND_BYTES + 1];

static rtk_trace_writer *begin_with_ann(void) {
    rtk_trace_writer *writer = begin_trace(NULL);
    write_step(writer, (rtk_step){.kind = RTK_STEP_LAUNCH, .name = "ann"});
    return writer;
}

static bool refuse_to_write(void *calls, rtk_bytes bytes) {
    (void)bytes;
    ++*(int *)calls;
    return false;
}

Test(trace_writer, needs_somewhere_to_write_and_either_a_game_or_an_adapter) {
    const rtk_game *game = build_game(declare_blank_game);
    const rtk_adapter adapter = {.struct_size = sizeof adapter};
    int calls = 0;
    const rtk_trace_desc descs[] = {
        {0, refuse_to_write, &calls, .game = game},
        {sizeof *descs, .game = game},
        {sizeof *descs, refuse_to_write, &calls, .game = NULL},
        {sizeof *descs, refuse_to_write, &calls, .game = game, .adapter = &adapter},
        {sizeof *descs, refuse_to_write, &calls, .adapter = &(rtk_adapter){.max_players = 2}},
        {sizeof *descs, refuse_to_write, &calls, counted_allocator(), .game = game},
    };
    for (size_t i = 0; i < COUNT(descs); i++) {
        rtk_trace_writer *writer = (void *)&written;
        bool is_valid = i == COUNT(descs) - 1;
        cr_expect_eq(rtk_trace_writer_create(&descs[i], &writer),
                     is_valid ? RTK_LIMIT : RTK_MISUSE);
        cr_expect(!writer && calls == is_valid, "descriptor %zu", i);
    }
}

Test(trace_writer, takes_an_adapters_settings_with_their_defaults_up_to_their_limits) {
    static const struct {
        rtk_adapter adapter;
        uint32_t max_players, tick_rate; // 0 if it is over a limit
    } cases[] = {
        {{.min_players = 1}, 2, 60},
        {{.min_players = 3}, 3, 60},
        {{.max_players = 1, .tick_rate = 1}, 1, 1},
        {{.max_players = 64, .input_size = 256, .tick_rate = 1000}, 64, 1000},
        {{.max_players = 65}, 0, 0},
        {{.input_size = 257}, 0, 0},
        {{.tick_rate = 1001}, 0, 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        rtk_adapter adapter = cases[i].adapter;
        adapter.struct_size = sizeof adapter;
        rtk_trace_writer *writer;
        rtk_status status = try_to_begin_trace((rtk_trace_desc){.adapter = &adapter}, &writer);
        cr_assert_eq(status, cases[i].max_players ? RTK_OK : RTK_LIMIT, "case %zu", i);
        if (!writer) {
            continue;
        }
        static const uint8_t inputs[RTK_MAX_PLAYERS * RTK_MAX_INPUT_BYTES];
        uint32_t peer = rtk_trace_add_peer(writer, "ann", 1);
        rtk_trace_advance(writer, peer, adapter.input_size ? inputs : NULL, 1);
        const rtk_trace_info *info = rtk_trace_get_info(finish_trace(writer));
        cr_expect(info->max_players == cases[i].max_players &&
                  info->tick_rate == cases[i].tick_rate && info->input_size == adapter.input_size);
        cr_expect(!*info->game && !*info->build && !*info->schema_text && !info->schema);
        cr_expect(!strcmp(info->hash, "game") && !info->has_server_phase && info->step_count == 3);
    }
}

Test(trace_writer, names_the_game_and_its_schema) {
    const rtk_game *game = build_game(declare_blank_game);
    const rtk_trace_info *info = rtk_trace_get_info(finish_trace(begin_trace(game)));
    cr_expect(!strcmp(info->game, "stage") && !strcmp(info->hash, RTK_TRACE_HASH));
    cr_expect(info->version == RTK_TRACE_VERSION && info->tick_rate == TICK_RATE);
    cr_expect(info->schema == rtk_game_get_info(game)->schema && info->has_server_phase);
    cr_expect(info->whole && !info->step_count && !info->machine_count && !info->world_count);
}

static void expect_outcome(rtk_step step, rtk_status status, size_t which) {
    rtk_trace_writer *writer = begin_with_ann();
    rtk_trace_flush(writer);
    write_step(writer, step);
    cr_expect_eq(rtk_trace_writer_close(writer), status, "step %zu", which);
    const rtk_trace_info *info = rtk_trace_get_info(open_written());
    cr_expect(info->whole == (status == RTK_OK) && info->step_count == 1u + info->whole);
}

Test(trace_writer, ends_the_recording_at_a_step_that_makes_no_sense) {
    const rtk_step steps[] = {
        {.kind = RTK_STEP_LAUNCH, .machine = 1},
        {.kind = RTK_STEP_LAUNCH, .machine = 0, .name = "ann"},
        {.kind = RTK_STEP_LAUNCH, .machine = 1000, .name = "bob"},
        {.kind = RTK_STEP_QUIT, .machine = 1},
        {.kind = (rtk_step_kind)(RTK_STEP_PIPELINE + 1)},
        {.kind = RTK_STEP_TICK},
        {.kind = RTK_STEP_TICK, .record = &(rtk_record){.inputs = NULL}},
    };
    for (size_t i = 0; i < COUNT(steps); i++) {
        expect_outcome(steps[i], RTK_MISUSE, i);
    }
    for (int i = 0; i < 2; i++) {
        rtk_trace_writer *writer = begin_with_ann();
        rtk_trace_write_step(writer, i ? &(rtk_step){.kind = RTK_STEP_QUIT} : NULL);
        cr_expect_eq(rtk_trace_writer_close(writer), RTK_MISUSE);
    }
}

Test(trace_writer, takes_each_part_of_a_step_up_to_its_limit) {
    enum {
        MOST_COMMANDS = RTK_MAX_PLAYERS * (RTK_MAX_COMMANDS_PER_TICK + 4) + RTK_MAX_PENDING_COMMANDS
    };
    static const rtk_command many[MOST_COMMANDS + 1];
    for (uint32_t over = 0; over < 2; over++) {
        char name[RTK_TRACE_MAX_NAME_BYTES + 2] = "";
        size_t length = RTK_TRACE_MAX_NAME_BYTES + over;
        memset(name, 'n', length);
        rtk_devices typing = {0};
        memset(typing.typed, 't', RTK_MAX_TYPED_BYTES);
        const rtk_command sender = {.player = {PLAYERS + over}};
        const rtk_command large = {.encoded = {zeroes, RTK_MAX_COMMAND_BYTES + over}};
        const rtk_record records[] = {
            {.inputs = zeroes, .commands = &sender, .command_count = 1},
            {.inputs = zeroes, .commands = &large, .command_count = 1},
            {.inputs = zeroes, .commands = many, .command_count = MOST_COMMANDS + over},
        };
        const rtk_step steps[] = {
            {.kind = RTK_STEP_LAUNCH, .machine = 1, .name = name},
            {.kind = RTK_STEP_PIPELINE, .name = name + length - RTK_MAX_PIPELINE_NAME_BYTES - over},
            {.kind = RTK_STEP_TICK, .record = &records[0]},
            {.kind = RTK_STEP_TICK, .record = &records[1]},
            {.kind = RTK_STEP_TICK, .record = &records[2]},
            {.kind = RTK_STEP_FRAME, .player = {PLAYERS + over}, .devices = &typing},
            {.kind = RTK_STEP_FRAME, .state = (rtk_state)(127 + over)},
            {.kind = RTK_STEP_FRAME, .ending = (rtk_ending)(127 + over)},
        };
        for (size_t i = 0; i < COUNT(steps); i++) {
            expect_outcome(steps[i], over ? RTK_MISUSE : RTK_OK, i);
        }
    }
}

Test(trace_writer, takes_machines_up_to_their_limit) {
    rtk_trace_writer *writer = begin_trace(NULL);
    for (uint32_t i = 0; i < RTK_TRACE_MAX_MACHINES; i++) {
        cr_assert_eq(rtk_trace_add_peer(writer, i % 2 ? "bob" : "annabel", 0), i);
    }
    rtk_trace_quit(writer, 0);
    cr_expect_eq(rtk_trace_flush(writer), RTK_OK);
    rtk_trace_add_peer(writer, "late", 0);
    cr_expect_eq(rtk_trace_writer_close(writer), RTK_MISUSE);
    const rtk_trace *trace = open_written();
    cr_expect_eq(rtk_trace_get_info(trace)->machine_count, RTK_TRACE_MAX_MACHINES);
    cr_expect_str_eq(rtk_trace_machine_name(trace, 0), "annabel");
    cr_expect_str_eq(rtk_trace_machine_name(trace, RTK_TRACE_MAX_MACHINES - 1), "bob");
    cr_expect_null(rtk_trace_machine_name(trace, RTK_TRACE_MAX_MACHINES));
}

Test(trace_writer, hands_steps_over_once_they_fill_4_kilobytes_or_number_16384) {
    rtk_random chance = rtk_random_seeded(1);
    for (int is_varied = 0; is_varied < 2; is_varied++) {
        rtk_trace_writer *writer = begin_with_ann();
        rtk_trace_flush(writer);
        size_t size = written.size, steps = 0;
        cr_expect(rtk_trace_flush(writer) == RTK_OK && written.size == size);
        for (; written.size == size && steps < 20000; steps++) {
            rtk_trace_load(writer, 0, is_varied ? rtk_random_below(&chance, 8) : 0);
        }
        const rtk_trace *trace = finish_trace(writer);
        // The first step's index and the count take 3 bytes, and the coder ends with 4.
        cr_expect(is_varied ? rtk_trace_find_chunk(trace, "STEP").size == 3 + 4096 + 4
                            : steps == 16384);
    }
}

Test(trace_writer, takes_only_lowercase_kinds_of_four_characters_from_its_caller) {
    static const char *const kinds[] = {"a123", "zZZZ", "`aaa", "{aaa", "abc", "abcde", NULL};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        rtk_trace_writer *writer = begin_with_ann();
        rtk_trace_write_chunk(writer, kinds[i], BYTES("data"));
        cr_expect_eq(rtk_trace_get_info(open_written())->step_count, 1);
        cr_expect_eq(rtk_trace_writer_close(writer), i < 2 ? RTK_OK : RTK_MISUSE, "kind %zu", i);
    }
#if SIZE_MAX > UINT32_MAX
    rtk_trace_writer *writer = begin_trace(NULL);
    rtk_trace_write_chunk(writer, "huge", (rtk_bytes){zeroes, (size_t)UINT32_MAX + 1});
    cr_expect_eq(rtk_trace_writer_close(writer), RTK_LIMIT);
#endif
}

static void call_everything(rtk_trace_writer *writer, uint32_t peer, const rtk_world *world) {
    rtk_trace_set_time(writer, 1);
    rtk_trace_advance(writer, peer, zeroes, 1);
    rtk_trace_load(writer, peer, 0);
    rtk_trace_frame(writer, peer, 0, 1);
    rtk_trace_confirm(writer, peer, 0, 0);
    rtk_trace_note(writer, peer, &(rtk_note){RTK_NOTE_STARTING, .world = world});
    rtk_trace_write_world(writer, "ann", world);
    rtk_trace_write_chunk(writer, "mine", (rtk_bytes){zeroes, sizeof zeroes});
    rtk_trace_add_machine(writer, "bob", &(rtk_machine_desc){0});
    rtk_trace_quit(writer, peer);
}

Test(trace_writer, does_nothing_without_a_writer) {
    call_everything(NULL, rtk_trace_add_peer(NULL, "ann", 1), NULL);
    cr_expect_eq(rtk_trace_flush(NULL), RTK_MISUSE);
    cr_expect_eq(rtk_trace_writer_close(NULL), RTK_OK);
}

Test(trace_writer, stops_at_the_first_failure_and_reports_that_one) {
    rtk_trace_writer *writer = begin_with_ann();
    size_t size = written.size, capacity = written.capacity;
    written.capacity = size;
    cr_expect_eq(rtk_trace_flush(writer), RTK_LIMIT);
    written.capacity = capacity;
    call_everything(writer, 9, NULL);
    rtk_trace_write_chunk(writer, NULL, BYTES(""));
    cr_expect_eq(rtk_trace_writer_close(writer), RTK_LIMIT);
    cr_expect_eq(written.size, size);

    writer = begin_with_ann();
    rtk_trace_advance(writer, 1, zeroes, 1);
    cr_expect_eq(rtk_trace_writer_close(writer), RTK_MISUSE);
}

Test(trace_writer, reports_running_out_of_memory_anywhere_and_leaves_a_valid_file) {
    const rtk_game *game = build_game(declare_blank_game);
    const rtk_adapter adapter = {sizeof adapter, .input_size = 1};
    rtk_status status = RTK_NO_MEMORY;
    for (size_t failing = 1; status != RTK_OK; failing++) {
        const rtk_world *world = world_of(create_match((rtk_match_desc){.game = game}));
        rtk_world_hash(world);
        heap.fail_at = heap.allocations + failing;
        rtk_trace_writer *writer;
        status = try_to_begin_trace((rtk_trace_desc){.adapter = &adapter}, &writer);
        if (status == RTK_OK) {
            uint32_t peer = rtk_trace_add_peer(writer, "ann", 1);
            const rtk_record record = {.inputs = zeroes, .command_count = 1};
            write_step(writer, (rtk_step){.kind = RTK_STEP_TICK, .record = &record});
            call_everything(writer, peer, world);
            status = rtk_trace_writer_close(writer);
        }
        cr_assert_eq(status, heap.allocations < heap.fail_at ? RTK_OK : RTK_NO_MEMORY,
                     "allocation %zu: %s", failing, rtk_status_name(status));
        heap.fail_at = 0;
        cr_expect(!written.size || rtk_trace_get_info(open_written())->whole == (status == RTK_OK));
    }
}
