// Opening a trace: each way in which a file can be wrong, and whether a game fits it.
#include "rig/blank_game.h"
#include "rig/traces.h"
#include "trace/steps.h"

#include <retick/adapter.h>
#include <stdlib.h>

TestSuite(trace_reader, .fini = close_rig);

enum {
    DONE_BYTES = RT_CHUNK_HEAD_BYTES + RT_CHUNK_TAIL_BYTES
};

// Leaves the signature, the version and the GAME chunk.
static void begin_file(void) {
    cr_assert_eq(rtk_trace_writer_close(begin_trace(NULL)), RTK_OK);
    written.size -= DONE_BYTES;
}

// With NULL for a file that opens.
static void expect_problem(const char *words) {
    rtk_trace *trace = open_first(written.size);
    cr_expect(words ? !trace && strstr(problem, words) : trace != NULL, "\"%s\", and not \"%s\"",
              trace ? "" : problem, words ? words : "");
    rtk_trace_close(trace);
}

Test(trace_reader, says_what_is_wrong_with_the_start_of_a_file) {
    const struct {
        rtk_bytes file;
        const char *problem;
    } cases[] = {
        {BYTES(""), "the file is empty"},
        {BYTES("\x89RX"), "not a Retick trace"},
        {BYTES("\x89PNG\r\n\x1a\n"), "not a Retick trace"},
        {BYTES("\x89RTK\n"), "copied as text"},
        {BYTES(RT_TRACE_SIGNATURE "\0\0\0"), "cut off before it names its game"},
        {BYTES(RT_TRACE_SIGNATURE "\0\0\0\0"), "damaged at byte 8"},
        {BYTES(RT_TRACE_SIGNATURE "\2\0\0\0"), "version 2 of the format, and this Retick reads up "
                                               "to version 1"},
        {BYTES(RT_TRACE_SIGNATURE "\1\0\0\0GAMEsizehas"), "cut off before it names its game"},
        {BYTES(RT_TRACE_SIGNATURE "\1\0\0\0GAMEsizehash"), "at byte 12 fails its checksum"},
    };
    begin_file();
    for (size_t i = 0; i < COUNT(cases); i++) {
        written.size = 0;
        rt_put_bytes(&written, cases[i].file.data, cases[i].file.size);
        expect_problem(cases[i].problem);
    }
}

static void expect_first_chunk(const char *kind, rtk_bytes body, bool is_valid) {
    written.size = RT_FILE_HEAD_BYTES;
    append_chunk(kind, body);
    expect_problem(is_valid ? NULL : "the chunk at byte 12 is malformed");
}

#define GAME(numbers, flags) BYTES("schema.." numbers "game\0build\0hash\0fields\0" flags)

Test(trace_reader, needs_a_whole_game_chunk_first_with_its_numbers_in_range) {
    begin_file();
    expect_first_chunk("GAME", GAME("\x40\x80\2\xe8\7", "\1"), true);
    expect_first_chunk("GAME", GAME("\x41\0\1", "\1"), false);
    expect_first_chunk("GAME", GAME("\0\0\1", "\1"), false);
    expect_first_chunk("GAME", GAME("\1\x81\2\1", "\1"), false);
    expect_first_chunk("GAME", GAME("\1\0\xe9\7", "\1"), false);
    expect_first_chunk("GAME", GAME("\1\0\0", "\1"), false);
    rtk_bytes body = GAME("\1\0\1", "\1");
    expect_first_chunk("game", body, false);
    while (body.size-- > 0) {
        expect_first_chunk("GAME", body, false);
    }
    expect_first_chunk("GAME", GAME("\1\0\1", "\2 and what a later version adds"), true);
    append_chunk("GAME", BYTES("a second one is skipped"));
    const rtk_trace_info *info = rtk_trace_get_info(open_written());
    cr_expect(!info->has_server_phase && !strcmp(info->schema_text, "fields"));
}

Test(trace_reader, takes_zeroes_after_a_chunk_for_the_end_of_the_file) {
    begin_file();
    append_chunk("\0\0\0\0", BYTES(""));
    append_chunk("DONE", BYTES(""));
    size_t size = written.size;
    rt_buffer_reach(&written, size + 40);
    cr_expect(rtk_trace_get_info(open_written())->whole);
    written.data[written.size - 1] = 1;
    char words[64];
    rtk_text_set(words, "the chunk at byte %zu fails its checksum", size);
    expect_problem(words);
    written.size = size;
    append_chunk("more", BYTES(""));
    cr_expect_not(rtk_trace_get_info(open_written())->whole);
}

Test(trace_reader, finds_the_last_chunk_of_exactly_that_kind) {
    begin_file();
    append_chunk("mine", BYTES("first"));
    append_chunk("mine", BYTES("second"));
    append_chunk("void", BYTES(""));
    append_chunk("min", BYTES("third"));
    const rtk_trace *trace = open_written();
    cr_expect(same_bytes(rtk_trace_find_chunk(trace, "mine"), BYTES("second")));
    cr_expect_not_null(rtk_trace_find_chunk(trace, "void").data);
    cr_expect_null(rtk_trace_find_chunk(trace, "none").data);
    cr_expect_null(rtk_trace_find_chunk(trace, "min").data);
    cr_expect_null(rtk_trace_find_chunk(trace, "miner").data);
}

// ---- Steps that no writer of this version would write

static rt_step_codec *codec;

static void destroy_codec(void *object) {
    rt_step_codec_destroy(object);
}

// The chunk keeps at most `room` bytes.
static void append_step(rtk_step step, size_t room) {
    static uint8_t body[1 << 16];
    rt_buffer out = rt_fixed(body, sizeof body);
    rt_put_varint(&out, codec->index);
    rt_put_varint(&out, 1);
    codec->coder = rt_coder_writing(&out);
    rt_code_step(codec, &step);
    rt_coder_finish(&codec->coder);
    append_chunk("STEP", (rtk_bytes){body, out.size < room ? out.size : room});
}

static void begin_steps(void) {
    static rt_memory memory;
    begin_file();
    codec = rt_step_codec_create(&memory, rtk_trace_get_info(open_written()));
    on_close(destroy_codec, codec);
    append_step((rtk_step){.kind = RTK_STEP_LAUNCH, .name = "ann"}, SIZE_MAX);
}

Test(trace_reader, skips_steps_of_kinds_that_it_does_not_know) {
    begin_steps();
    for (int kind = RT_LAST_STEP_KIND + 1; kind < RT_STEP_KINDS; kind++) {
        append_step((rtk_step){.kind = (rtk_step_kind)kind, .world = BYTES("later")}, SIZE_MAX);
    }
    append_chunk("STEP", BYTES("\4\0"));
    append_step((rtk_step){.kind = RTK_STEP_QUIT}, SIZE_MAX);
    expect_file_hash(UINT64_C(0xe4209958ba54e9f1));
    rtk_trace_cursor *cursor = rtk_trace_cursor_create(open_written());
    rtk_trace_next(cursor);
    const rtk_step *step = rtk_trace_next(cursor);
    cr_expect(step && step->kind == RTK_STEP_QUIT && step->index == 4 && !rtk_trace_next(cursor));
    rtk_trace_cursor_destroy(cursor);
}

Test(trace_reader, names_the_first_step_that_is_malformed_or_missing) {
    const struct {
        rtk_step step;
        size_t room;
    } cases[] = {
        {{.kind = RTK_STEP_LAUNCH}, SIZE_MAX},
        {{.kind = RTK_STEP_QUIT, .machine = 2}, SIZE_MAX},
        {{.kind = RTK_STEP_FRAME, .player = {PLAYERS + 1}}, SIZE_MAX},
        {{.kind = RTK_STEP_PIPELINE, .name = "a name that is cut short"}, 12},
        {{.kind = RTK_STEP_QUIT}, 5},
        {{.kind = RTK_STEP_QUIT}, 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        begin_steps();
        append_step(cases[i].step, cases[i].room);
        append_step((rtk_step){.kind = RTK_STEP_QUIT}, SIZE_MAX);
        expect_problem("step 1 is missing or malformed");
    }
    begin_steps();
    codec->index++;
    append_step((rtk_step){.kind = RTK_STEP_QUIT}, SIZE_MAX);
    expect_problem("step 1 is missing or malformed");
}

static void *allocate_little(void *context, size_t size) {
    (void)context;
    return size < 100000 ? malloc(size) : NULL;
}

static void release_little(void *context, void *block, size_t size) {
    (void)context;
    (void)size;
    free(block);
}

Test(trace_reader, believes_a_size_only_if_the_chunk_could_hold_that_much) {
    static const uint8_t zeroes[100000];
    const rtk_step step = {.kind = RTK_STEP_WORLD, .world = {zeroes, sizeof zeroes}};
    begin_steps();
    append_step(step, SIZE_MAX);
    expect_problem(NULL);
    begin_steps();
    append_step(step, 100);
    rtk_trace *trace;
    cr_expect_eq(rtk_trace_open((rtk_bytes){written.data, written.size},
                                (rtk_allocator){allocate_little, release_little, NULL}, &trace,
                                problem),
                 RTK_BAD_DATA);
}

Test(trace_reader, reuses_the_memory_of_each_step_for_the_next) {
    static const uint8_t world[1000];
    rtk_trace_writer *writer = begin_trace(NULL);
    rtk_trace_add_peer(writer, "ann", 1);
    for (int i = 0; i < 10; i++) {
        write_step(writer, (rtk_step){.kind = RTK_STEP_WORLD, .world = {world, sizeof world}});
    }
    rtk_trace_cursor *cursor = rtk_trace_cursor_create(finish_trace(writer));
    rtk_trace_next(cursor);
    size_t allocations = heap.allocations;
    while (rtk_trace_next(cursor)) {
        cr_expect_eq(heap.allocations, allocations);
    }
    rtk_trace_cursor_destroy(cursor);
}

Test(trace_reader, reports_running_out_of_memory_anywhere) {
    static const uint8_t large[5000];
    const rtk_record record = {.inputs = large, .command_count = 400, .patch = {large, 5000}};
    rtk_trace_writer *writer = begin_trace(NULL);
    rtk_trace_add_peer(writer, "ann", 1);
    write_step(writer, (rtk_step){.kind = RTK_STEP_TICK, .record = &record});
    rtk_trace_write_world(writer, "ann", world_of(start_match(declare_blank_game)));
    cr_assert_eq(rtk_trace_writer_close(writer), RTK_OK);
    rtk_trace *trace = NULL;
    for (size_t failing = 1; !trace; failing++) {
        heap.fail_at = heap.allocations + failing;
        problem[0] = 0;
        rtk_status status = rtk_trace_open((rtk_bytes){written.data, written.size},
                                           counted_allocator(), &trace, problem);
        bool has_failed = heap.allocations >= heap.fail_at;
        cr_assert(status == (has_failed ? RTK_NO_MEMORY : RTK_OK) && has_failed == !trace);
        cr_assert_str_eq(problem, has_failed ? "out of memory" : "");
    }
    rtk_trace_close(trace);
}

// ---- Games that fit

RTK_TAG(Green);
RTK_TAG(Grey);

static void with_green(rtk_game *game) {
    declare_blank_game(game);
    rtk_add_type(game, RTK_TYPE(Green));
}

static void with_grey_and_green(rtk_game *game) {
    declare_blank_game(game);
    rtk_add_type(game, RTK_TYPE(Grey));
    rtk_add_type(game, RTK_TYPE(Green));
}

static void with_another_rate(rtk_game *game) {
    declare_blank_game(game);
    RTK_GAME(game, .input = RTK_TYPE(Controls), .tick_rate = TICK_RATE + 1);
}

// With no words for a game that fits.
static void expect_fit(const rtk_trace *trace, const rtk_game *game, const char *const *words) {
    problem[0] = 0;
    cr_expect_eq(rtk_trace_fits(trace, game, problem), !*words, "%s", problem);
    expect_words(problem, words);
}

Test(trace_reader, says_how_a_games_schema_differs_from_the_traces) {
    const rtk_game *plain = build_game(declare_blank_game), *green = build_game(with_green);
    const rtk_trace *trace = finish_trace(begin_trace(plain));
    expect_fit(trace, plain, WORDS(NULL));
    expect_fit(trace, build_game(with_another_rate), WORDS("its fields are the same"));
    expect_fit(trace, green, WORDS("it has \"Green\" where the trace has \"\""));
    expect_fit(finish_trace(begin_trace(green)), build_game(with_grey_and_green),
               WORDS("it has \"Grey\" where the trace has \"Green\""));
    heap.fail_at = heap.allocations + 1;
    expect_fit(trace, green, WORDS("another schema"));
}

Test(trace_reader, fits_an_adapters_trace_by_its_name_players_and_input_size) {
    const rtk_game *game = build_game(declare_blank_game);
    const uint32_t size = rtk_game_get_info(game)->input_size;
    const struct {
        const char *name;
        uint32_t players, input_size;
        const char *const *words;
    } cases[] = {
        {"stage", 4, size, WORDS(NULL)},
        {NULL, 4, size, WORDS(NULL)},
        {"duel", 4, size, WORDS("of the game \"duel\", and not of \"stage\"")},
        {"stage", 3, size, WORDS("4 players", "the trace has 3 with")},
        {"stage", 4, 200, WORDS("the trace has 4 with 200")},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const rtk_adapter adapter = {sizeof adapter, cases[i].name, .max_players = cases[i].players,
                                     .input_size = cases[i].input_size};
        rtk_trace_writer *writer;
        cr_assert_eq(try_to_begin_trace((rtk_trace_desc){.adapter = &adapter}, &writer), RTK_OK);
        expect_fit(finish_trace(writer), game, cases[i].words);
    }
}
