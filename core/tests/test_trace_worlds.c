// The worlds and the schema in a trace, which can be read without their game.
#include "rig/kinds.h"
#include "rig/traces.h"

TestSuite(trace_worlds, .fini = close_rig);

typedef struct {
    uint8_t pose;
    rtk_random luck;
} Stance;
RTK_COMPONENT(Stance, RTK_FIELD(pose, .names = "low high"), RTK_FIELD(luck));

static void populate(rtk_tick *tick) {
    Plain plain;
    Bag bag;
    fill_plain(&plain, 0);
    fill_bag(&bag, 0);
    rtk_spawn(tick, RTK_COPY(Plain, &plain), RTK_COPY(Bag, &bag), RTK_DEFAULT(Red));
    rtk_spawn(tick, RTK_DEFAULT(Bag), RTK_VALUE(Stance, .pose = 1));
    rtk_spawn(tick, RTK_DEFAULT(Red));
    rtk_spawn(tick, RTK_DEFAULT(Red));
}

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "kinds");
    const rtk_type *types[] = {RTK_TYPE(Plain), RTK_TYPE(Bag), RTK_TYPE(Red), RTK_TYPE(Stance),
                               RTK_TYPE(Settings)};
    for (size_t i = 0; i < COUNT(types); i++) {
        rtk_add_type(game, types[i]);
    }
    RTK_ON(game, rtk_started, populate);
}

static bool say_field(void *fields_left, const rtk_difference *field) {
    const rtk_scalar *value = &field->left;
    const rtk_entity *of = &field->entity, *held = &value->entity;
    say("%x.%x.%x.%x:%s=%d,%llx,%g,%x.%x.%x.%x,%.*s", of->slot, of->generation, of->born,
        of->digest, field->field, (int)value->kind, (unsigned long long)value->bits, value->real,
        held->slot, held->generation, held->born, held->digest,
        value->text ? (int)value->text_size : 1, value->text ? value->text : "-");
    return --*(int *)fields_left != 0;
}

Test(trace_worlds, give_back_every_field_until_the_callback_declines) {
    rtk_match *match = start_match(declare);
    step(match);
    const rtk_world *world = world_of(match);
    rtk_trace_writer *writer = begin_trace(NULL);
    rtk_trace_write_world(writer, "ann", world);
    const rtk_trace *trace = finish_trace(writer);
    // If this fails, worlds in traces that users have kept may no longer be read.
    expect_file_hash(UINT64_C(0x81e6db424e4c1542));
    const rtk_trace_world *head = rtk_trace_get_world(trace, 0);
    cr_expect(!strcmp(head->machine, "ann") && head->tick == 1);
    cr_expect_eq(head->hash, rtk_world_hash(world));
    for (int most = 2; most < 3000; most *= 1000) {
        rtk_world_each_field(world, say_field, &(int){most});
        const char *expected = take_said();
        rtk_trace_each_field(trace, 0, say_field, &(int){most});
        expect_said(expected);
    }
    rtk_trace_each_field(trace, 1, say_field, &(int){1});
    expect_said("");
    cr_expect_null(rtk_trace_get_world(trace, 1));
}

Test(trace_worlds, are_written_after_the_steps_before_them_and_never_twice_in_a_row) {
    rtk_match *match = start_match(declare);
    const rtk_world *first = world_of(match);
    step(match);
    rtk_trace_writer *writer = begin_trace(NULL);
    rtk_trace_add_peer(writer, "ann", 1);
    rtk_trace_write_world(writer, "ann", first);
    cr_expect_eq(rtk_trace_get_info(open_written())->step_count, 2);
    rtk_trace_write_world(writer, "ann", first);
    rtk_trace_write_world(writer, "bob", first);
    rtk_trace_write_world(writer, "bob", world_of(match));
    const rtk_trace *trace = finish_trace(writer);
    for (uint32_t i = 0; i < rtk_trace_get_info(trace)->world_count; i++) {
        say("%s@%u", rtk_trace_get_world(trace, i)->machine, rtk_trace_get_world(trace, i)->tick);
    }
    expect_said("ann@0 bob@0 bob@1");
}

static bool say_length(void *unused, const rtk_difference *field) {
    (void)unused;
    say("%zu%s", strlen(field->field), field->left.text ? "t" : "");
    return true;
}

// With NULL for a body that is malformed.
static void expect_path_lengths(rtk_bytes body, const char *lengths) {
    cr_assert_eq(rtk_trace_writer_close(begin_trace(NULL)), RTK_OK);
    append_chunk("WRLD", body);
    rtk_trace *trace = open_first(written.size);
    cr_assert(lengths ? trace != NULL : !trace && strstr(problem, "is malformed"), "%s", problem);
    if (lengths) {
        rtk_trace_each_field(trace, 0, say_length, NULL);
        expect_said(lengths);
    }
    rtk_trace_close(trace);
}

#define HEAD "ann\0tickthe hash"

Test(trace_worlds, are_refused_if_a_field_is_malformed) {
    expect_path_lengths(BYTES(HEAD), "");
    expect_path_lengths(BYTES("ann\0tickthe has"), NULL);
    expect_path_lengths(BYTES("a name that never ends"), NULL);
    // Flags, shared bytes, the rest of the path, kind, bits, and then what the flags add.
    expect_path_lengths(BYTES(HEAD "\0\0xy\0\1\0"
                                   "\0\2z\0\x11\0"),
                        "2 3");
    expect_path_lengths(BYTES(HEAD "\0\0xy\0\1\0"
                                   "\0\3z\0\1\0"),
                        NULL);
    expect_path_lengths(BYTES(HEAD "\0\0xy\0\x12\0"), NULL);
    expect_path_lengths(BYTES(HEAD "\0\0xy\0\1"), NULL);
    expect_path_lengths(BYTES(HEAD "\0\0xy\0\x0d\0"), "2t");
    expect_path_lengths(BYTES(HEAD "\4\0xy\0\x0d\0\2hi"), "2t");
    expect_path_lengths(BYTES(HEAD "\4\0xy\0\x0d\0\3hi"), NULL);

    uint8_t long_path[2000] = HEAD;
    memset(long_path + sizeof HEAD + 1, 'x', sizeof long_path - sizeof HEAD - 4);
    expect_path_lengths((rtk_bytes){long_path, sizeof long_path}, "1023");
}

Test(trace_worlds, the_schema_has_a_line_for_each_field_of_the_games_match_types) {
    const char *text =
        rtk_trace_get_info(finish_trace(begin_trace(build_game(declare))))->schema_text;
    const char *expected =
        "Owner.player player\nStarted\nJoined.player player\nLeft.player player\nSpawned\n"
        "Destroyed\nSelf.entity entity\nSelf.roles uint32\nSelf.player player\n"
        "Plain.flag bool\nPlain.i64 int64\nPlain.i8 int8\nPlain.i16 int16\nPlain.i32 int32\n"
        "Plain.u8 uint8\nPlain.u16 uint16\nPlain.u32 uint32\nPlain.u64 uint64\n"
        "Plain.real float\nPlain.precise double\nPlain.v2 vec2\nPlain.v3 vec3\nPlain.v4 vec4\n"
        "Plain.turn quat\nPlain.entity entity\nPlain.player player\n"
        "Plain.array int16 array of 3\nPlain.inner Inner\nPlain.inners Inner array of 2\n"
        "Bag.title text\nBag.list Inner list of 4\nBag.set int16 set of 4\n"
        "Bag.map int32 map of 4\nBag.grid uint8 grid of 9\nRed\nStance.pose uint8\n"
        "Stance.luck random\n";
    cr_expect_str_eq(text, expected, "%s", text);
}
