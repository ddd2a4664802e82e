// Field tables: every kind of field in every role, defaults, and tables that are refused.
#include "rig/bare_world.h"

TestSuite(fields, .fini = close_rig);

typedef Plain PlainSingleton, PlainInput, PlainEvent, PlainCommand;
RTK_SINGLETON(PlainSingleton, PLAIN_FIELDS);
RTK_INPUT(PlainInput, PLAIN_FIELDS);
RTK_EVENT(PlainEvent, PLAIN_FIELDS);
RTK_COMMAND(PlainCommand, PLAIN_FIELDS);

static void pass_on_command(rtk_tick *tick) {
    rtk_announce(tick, RTK_COPY(PlainEvent, rtk_read(tick, PlainCommand)));
    rtk_spawn(tick, RTK_COPY(Plain, rtk_input(tick, tick->sender, PlainInput)), MARK(1));
}

static void keep_event(rtk_tick *tick) {
    *rtk_write(tick, PlainSingleton) = *rtk_read(tick, PlainEvent);
}

static void declare_every_role(rtk_game *game) {
    RTK_GAME(game, .name = "roles", .max_players = 2, .input = RTK_TYPE(PlainInput));
    rtk_add_type(game, RTK_TYPE(Plain));
    rtk_add_type(game, RTK_TYPE(Mark));
    rtk_add_type(game, RTK_TYPE(Red));
    RTK_SYSTEM(game, run_hooks);
    RTK_ON(game, PlainCommand, pass_on_command);
    RTK_ON(game, PlainEvent, keep_event, RTK_WRITE(PlainSingleton));
}

Test(fields, field_types_of_every_kind_pass_through_every_role) {
    rtk_match *match = start_match(declare_every_role);
    const rtk_game *game = rtk_world_game(world_of(match));
    Plain plain;
    fill_plain(&plain, 0xEE);
    uint8_t input[2 * RTK_MAX_INPUT_BYTES] = {0};
    uint8_t encoded[RTK_MAX_COMMAND_BYTES];
    char problem[RTK_PROBLEM_BYTES] = "";
    rtk_command command = {{1}, {encoded, 0}};
    rtk_value value = RTK_COPY(PlainCommand, &plain);
    cr_assert_eq(rtk_encode_input(game, &plain, input, problem), RTK_OK, "%s", problem);
    cr_assert_eq(rtk_encode_command(game, value, encoded, &command.encoded.size, problem), RTK_OK);

    rtk_record record = next_record(match);
    record.inputs = input;
    record.commands = &command;
    record.command_count = 1;
    step_with(match, &record);

    const rtk_world *loaded = world_of(create_replica(match));
    cr_expect(is_filled_plain(get(loaded, marked(loaded, 1), Plain)));
    cr_expect(is_filled_plain(get(loaded, NO_ENTITY, PlainSingleton)));
}

static void expect_defaults(const Plain *plain) {
    cr_assert_not_null(plain);
    cr_expect(plain->flag && plain->i8 == -5 && plain->real == 0.5f && plain->u64 == 0);
    cr_expect(plain->v2.x == 2 && plain->v2.y == 2 && plain->v3.x == 1 && plain->v3.z == 3);
    cr_expect(plain->array[0] == 9 && plain->array[2] == 9);
    cr_expect(plain->inner.small == 3 && plain->inners[1].small == 3);
}

static void spawn_defaults(rtk_tick *tick) {
    rtk_spawn(tick, RTK_DEFAULT(Plain), RTK_DEFAULT(Red), MARK(1));
    rtk_spawn(tick, MARK(2));
    expect_defaults(rtk_input(tick, (rtk_player){1}, PlainInput));
    expect_defaults(rtk_input(tick, (rtk_player){0}, PlainInput));
    expect_defaults(rtk_input(tick, (rtk_player){999}, PlainInput));
}

Test(fields, field_types_have_defaults_and_a_tag_has_no_fields) {
    rtk_match *match = start_match(declare_every_role);
    in_tick(match, spawn_defaults);
    const rtk_world *world = world_of(match);
    expect_defaults(get(world, marked(world, 1), Plain));
    expect_defaults(get(world, NO_ENTITY, PlainSingleton));
    cr_expect(has(world, marked(world, 1), Red));
    cr_expect_not(has(world, marked(world, 2), Red));
}

Test(fields, setting_defaults_zeroes_padding) {
    Plain plain;
    fill_plain(&plain, 0xEE);
    rtk_set_defaults(RTK_TYPE(Plain), &plain);
    expect_defaults(&plain);
    cr_expect_null(memchr(&plain, 0xEE, sizeof plain));
}

typedef struct {
    double precise;
    uint16_t count;
    bool on;
    rtk_vec4 color;
    rtk_quat turn;
    rtk_player player;
    char cut[3];
    Label labels[2];
    RTK_LIST(uint8_t, 2) list;
} Presets;
static const Presets PRESETS = {0.1, 60000, true,       {2, 2, 2, 2}, {0, 0, 0, 1},
                                {0}, "a",   {"x", "y"}, {1, {7}}};
RTK_STRUCT(Presets, RTK_FIELD(precise, .initial = 0.1),
           RTK_FIELD(count, .type = RTK_TYPE(Inner), .initial = 60000),
           RTK_FIELD(on, .initial = 0.5), RTK_FIELD(color, .initial = 2), RTK_FIELD(turn),
           RTK_FIELD(player, .initial = 2), RTK_FIELD(cut, .initial_value = "a\u00E9"),
           RTK_ARRAY_FIELD(labels, .initial_value = PRESETS.labels),
           RTK_LIST_FIELD(list, .initial_value = &PRESETS.list));

static void expect_default_bytes(const rtk_type *type, const void *expected) {
    void *value = memset(zeroes(type->size), 0xEE, type->size);
    rtk_set_defaults(type, value);
    cr_expect_arr_eq(value, expected, type->size, "%s", type->name);
}

Test(fields, field_types_each_kind_takes_its_default_in_its_own_way) {
    expect_default_bytes(RTK_TYPE(Presets), &PRESETS);
    expect_default_bytes(make_type("Unknown", 4, 4, FIELDS(single("v", RTK_KIND_STRUCT, 0, 4))),
                         &(uint32_t){0});
    rtk_set_defaults(RTK_TYPE(Red), NULL);
}

// In C++, `constructed` is the struct as its members' initializers leave it.
Test(fields, field_types_an_outer_initializer_beats_the_table_which_beats_a_members_own) {
    static const struct {
        uint32_t own, outer; // 0: that struct has no initializers
        uint32_t initial, expected;
    } cases[] = {{0x01010101, 0, 0, 0x01010101},
                 {0x01000000, 0, 0, 0x01000000},
                 {1, 0, 2, 2},
                 {1, 1, 2, 2},
                 {1, 3, 2, 3},
                 {0, 3, 2, 3}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        rtk_field number = single("v", RTK_KIND_UINT, 0, 4);
        number.initial = cases[i].initial;
        number.constructed = cases[i].own ? &cases[i].own : NULL;
        rtk_field inner = nesting("v", make_type("Inner", 4, 4, FIELDS(number)), 0);
        inner.constructed = cases[i].outer ? &cases[i].outer : NULL;
        expect_default_bytes(make_type("Outer", 4, 4, FIELDS(inner)), &cases[i].expected);
    }

    // What an initializer leaves zero or unused gets the usual default.
    const rtk_quat turns[2] = {{1, 0, 0, 0}, {0, 0, 0, 0}};
    rtk_field array = single("v", RTK_KIND_QUAT, 0, sizeof *turns);
    array.form = RTK_FORM_ARRAY;
    array.capacity = 2;
    array.size = sizeof turns;
    array.constructed = turns;
    expect_default_bytes(make_type("Array", sizeof turns, 4, FIELDS(array)),
                         (rtk_quat[]){{1, 0, 0, 0}, {0, 0, 0, 1}});
    rtk_field list = single("v", RTK_KIND_UINT, 0, 8);
    list.form = RTK_FORM_LIST;
    list.values = (rtk_items){RTK_KIND_UINT, 4, 4};
    list.constructed = (uint32_t[]){0, 9};
    expect_default_bytes(make_type("List", 8, 4, FIELDS(list)), (uint32_t[]){0, 0});
    list.constructed = (uint32_t[]){1, 9};
    expect_default_bytes(make_type("List", 8, 4, FIELDS(list)), list.constructed);
}

typedef struct {
    int32_t first, middle, last;
} Triple;
typedef Triple NoFirst, NoMiddle, NoLast, Twice;
RTK_COMPONENT(NoFirst, RTK_FIELD(middle), RTK_FIELD(last));
RTK_COMPONENT(NoMiddle, RTK_FIELD(first), RTK_FIELD(last));
RTK_COMPONENT(NoLast, RTK_FIELD(first), RTK_FIELD(middle));
RTK_COMPONENT(Twice, RTK_FIELD(first), RTK_FIELD(middle), RTK_FIELD(last), RTK_FIELD(middle));

typedef struct {
    uint8_t listed, unlisted, also_listed;
    double wide;
} OneByte;
RTK_COMPONENT(OneByte, RTK_FIELD(listed), RTK_FIELD(also_listed), RTK_FIELD(wide));

typedef struct {
    Inner inner;
} Untyped;
RTK_COMPONENT(Untyped, RTK_FIELD(inner));

typedef struct {
    Triple inner;
} Mistyped;
RTK_COMPONENT(Mistyped, RTK_FIELD(inner, .type = RTK_TYPE(Inner)));

typedef struct {
    RTK_SET(float, 4) keys;
} FloatKeys;
RTK_COMPONENT(FloatKeys, RTK_SET_FIELD(keys));

static const rtk_type *suspect;

static void declare_suspect(rtk_game *game) {
    declare_blank_match(game);
    rtk_add_type(game, suspect);
}

Test(fields, field_types_refuses_a_table_that_leaves_out_more_than_padding) {
    const rtk_type *types[] = {RTK_TYPE(NoFirst), RTK_TYPE(NoMiddle), RTK_TYPE(NoLast),
                               RTK_TYPE(OneByte)};
    for (size_t i = 0; i < COUNT(types); i++) {
        suspect = types[i];
        expect_refused(declare_suspect, suspect->name, "field-types", "RTK_FIELD");
    }
}

Test(fields, field_types_refuses_fields_that_it_cannot_describe) {
    suspect = RTK_TYPE(Twice);
    expect_refused(declare_suspect, "Twice", "middle", "field-types");
    suspect = RTK_TYPE(Untyped);
    expect_refused(declare_suspect, "Untyped", "inner", "field-types", ".type");
    suspect = RTK_TYPE(Mistyped);
    expect_refused(declare_suspect, "Mistyped", "inner", "field-types");
    suspect = RTK_TYPE(FloatKeys);
    expect_refused(declare_suspect, "FloatKeys", "keys", "integers");
}

typedef Triple OtherMark;
RTK_DEFINE_TYPE(OtherMark, "Mark", RTK_ROLE_COMPONENT, NULL, RTK_FIELD(first), RTK_FIELD(middle),
                RTK_FIELD(last));

Test(fields, two_different_types_cannot_share_a_name) {
    suspect = RTK_TYPE(OtherMark);
    expect_refused(declare_suspect, "Mark");
}
