// Building a game: what each declaring call returns, the game's defaults, and the host's options.
#include "rig/blank_game.h"

#include "match/game.h"

#include <retick/adapter.h>

#include <string.h>

TestSuite(building, .fini = close_rig);

static void idle(rtk_tick *tick) {
    (void)tick;
}

static void look(rtk_frame *frame) {
    (void)frame;
}

static void sample(rtk_sample *input) {
    (void)input;
}

static void destroy_game(void *game) {
    rtk_game_destroy(game);
}

static rtk_game *expect_build(rtk_build_desc desc, rtk_status status, const char *opening) {
    rtk_game *game;
    desc.allocator = counted_allocator();
    cr_expect_eq(rtk_game_build(&desc, &game), status, "%s", opening);
    on_close(destroy_game, game);
    const char *error = rtk_game_error(game);
    cr_expect(strncmp(error, opening, strlen(opening)) == 0, "\"%s\", not \"%s\"", error, opening);
    return game;
}

typedef struct {
    rtk_local_entity spark;
} Leak, LeakyInput;
RTK_EVENT(Leak, RTK_FIELD(spark));
RTK_INPUT(LeakyInput, RTK_FIELD(spark));

typedef struct {
    uint8_t gear;
} Gears, Spare;
RTK_INPUT(Gears, RTK_FIELD(gear, .min = 1, .max = 5));
RTK_COMPONENT(Spare, RTK_FIELD(gear));

static int call;

#define GAME(...) (&(rtk_game_desc){sizeof(rtk_game_desc), __VA_ARGS__})
#define SYSTEM(...) (&(rtk_system_desc){sizeof(rtk_system_desc), __VA_ARGS__})
#define VIEW(...) (&(rtk_view_desc){sizeof(rtk_view_desc), __VA_ARGS__})

static const char no_desc[] = "a descriptor is missing", no_type[] = "a type is missing",
                  no_code[] = "a declaration needs a name and a function";

static const struct {
    rtk_status status;
    const char *opening;
} mistakes[] = {
    {RTK_MISUSE, no_desc},
    {RTK_MISUSE, no_desc},
    {RTK_MISUSE, no_desc},
    {RTK_MISUSE, no_desc},
    {RTK_MISUSE, no_desc},
    {RTK_MISUSE, no_code},
    {RTK_MISUSE, no_code},
    {RTK_MISUSE, no_code},
    {RTK_MISUSE, no_type},
    {RTK_MISUSE, no_type},
    {RTK_MISUSE, no_type},
    {RTK_MISUSE, no_type},
    {RTK_MISUSE, no_type},
    {RTK_MISUSE, no_type},
    {RTK_MISUSE, "blank: a type is missing"},
    {RTK_REFUSED, "the game's input, Mark, is a component"},
    {RTK_REFUSED, "LeakyInput.spark holds a value that is local"},
    {RTK_REFUSED, "leak: Leak.spark holds a value that is local"},
    {RTK_REFUSED, "odd: refused by rule field-types"},
};

static rtk_status make_mistake(rtk_game *game) {
    static const rtk_term typeless[] = {{.op = RTK_OP_READ}, {0}};
    switch (call) {
    case 0: return rtk_describe_game(game, NULL);
    case 1: return rtk_add_system(game, &(rtk_system_desc){.name = "idle", .run = idle});
    case 2: return rtk_add_view(game, NULL);
    case 3: return rtk_describe_audience(game, NULL);
    case 4: return rtk_add_summary(game, NULL);
    case 5: return rtk_add_system(game, SYSTEM(.run = idle));
    case 6: return rtk_add_system(game, SYSTEM(.name = "idle"));
    case 7: return rtk_add_view(game, VIEW(.name = "look"));
    case 8: return rtk_add_type(game, NULL);
    case 9: return rtk_add_local_type(game, NULL);
    case 10: return rtk_set_blend(game, NULL, NULL);
    case 11: return rtk_publish_event(game, NULL);
    case 12: return rtk_set_static(game, NULL);
    case 13: return rtk_allow_owner_writes(game, NULL);
    case 14: return rtk_add_system(game, SYSTEM("blank", idle, .terms = typeless));
    case 15: return rtk_describe_game(game, GAME(.input = RTK_TYPE(Mark)));
    case 16: return rtk_describe_game(game, GAME(.input = RTK_TYPE(LeakyInput)));
    case 17: return rtk_add_system(game, SYSTEM("leak", idle, .on = RTK_TYPE(Leak)));
    default: return rtk_add_view(game, VIEW("odd", look, .on = RTK_TYPE(Mark)));
    }
}

static void expect_each_call_gives(rtk_game *game, rtk_status status) {
    const rtk_summary_desc summary = {sizeof summary, RTK_TYPE(Health), "points",
                                      NULL,           RTK_TYPE(Mark),   "id"};
    cr_expect_eq(rtk_describe_game(game, GAME(.name = "plain")), status);
    cr_expect_eq(rtk_describe_game(game, GAME(.input = RTK_TYPE(Controls))), status);
    cr_expect_eq(rtk_add_system(game, SYSTEM(.name = "idle", .run = idle)), status);
    cr_expect_eq(rtk_add_view(game, VIEW("look", look, .on = RTK_TYPE(Hit))), status);
    cr_expect_eq(rtk_add_type(game, RTK_TYPE(Red)), status);
    cr_expect_eq(rtk_add_local_type(game, RTK_TYPE(Blue)), status);
    cr_expect_eq(rtk_set_blend(game, RTK_TYPE(Spare), NULL), status);
    cr_expect_eq(rtk_set_sampler(game, sample), status);
    cr_expect_eq(rtk_set_audience(game, RTK_TYPE(Health), RTK_AUDIENCE_OWNER), status);
    cr_expect_eq(rtk_publish_event(game, RTK_TYPE(Hit)), status);
    cr_expect_eq(rtk_set_static(game, RTK_TYPE(Red)), status);
    cr_expect_eq(rtk_allow_owner_writes(game, RTK_TYPE(Mark)), status);
    cr_expect_eq(rtk_add_summary(game, &summary), status);
}

static void declare_mistake(rtk_game *game) {
    RTK_SYSTEM(game, idle);
    cr_expect_eq(make_mistake(game), mistakes[call].status, "call %d", call);
    expect_each_call_gives(game, RTK_OK);
}

Test(building, each_call_returns_its_own_outcome_and_the_build_returns_the_first_mistake) {
    for (call = 0; call < (int)COUNT(mistakes); call++) {
        expect_build((rtk_build_desc){sizeof(rtk_build_desc), .declare = declare_mistake},
                     mistakes[call].status, mistakes[call].opening);
    }
}

static void declare_nothing(rtk_game *game) {
    (void)game;
}

static uint32_t type_count(const rtk_game *game) {
    uint32_t count = 0;
    while (rtk_game_type(game, count)) {
        count++;
    }
    return count;
}

Test(building, a_built_game_takes_no_more_declarations_and_keeps_no_error) {
    rtk_game *game = build_game(declare_nothing);
    uint32_t types = type_count(game);
    expect_each_call_gives(game, RTK_MISUSE);
    for (call = 0; call < (int)COUNT(mistakes); call++) {
        cr_expect_eq(make_mistake(game), RTK_MISUSE);
    }
    const rtk_game_info *info = rtk_game_get_info(game);
    cr_expect(strcmp(info->name, "game") == 0 && !info->input && !info->has_sampler);
    cr_expect_eq(type_count(game), types);
    cr_expect_null(rtk_game_declaration(game, 0));
    cr_expect_str_empty(rtk_game_error(game));
}

Test(building, needs_a_size_and_either_declarations_or_an_adapter) {
    const rtk_adapter adapter = {.struct_size = sizeof adapter};
    const rtk_build_desc wrong[] = {{.struct_size = sizeof *wrong},
                                    {sizeof *wrong, declare_nothing, .adapter = &adapter},
                                    {.declare = declare_nothing}};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        expect_build(wrong[i], RTK_MISUSE, "rtk_build_desc needs struct_size, and either");
    }
    cr_expect_str_eq(rtk_game_error(NULL), "out of memory");
    rtk_game_destroy(NULL);
}

static rtk_game_desc description;
static void (*sampler)(rtk_sample *sample);

static void declare_described(rtk_game *game) {
    description.struct_size = sizeof description;
    rtk_describe_game(game, &description);
    rtk_set_sampler(game, sampler);
}

static const rtk_game *game_of(rtk_game_desc desc) {
    description = desc;
    return build_game(declare_described);
}

static void say_info(const rtk_game *game) {
    const rtk_game_info *info = rtk_game_get_info(game);
    say("%s players=%u rate=%u input=%s/%u smoothing=%g version=%u migration=%d hopes=%s "
        "sampler=%d",
        info->name, info->max_players, info->tick_rate, info->input ? info->input->name : "none",
        info->input_size, game->smoothing_s, info->version, info->host_migration,
        info->hoped_states ? info->hoped_states[0] : "none", info->has_sampler);
}

Test(building, a_games_description_replaces_only_the_defaults_that_it_names) {
    say_info(game_of((rtk_game_desc){0}));
    expect_said("game players=8 rate=60 input=none/0 smoothing=0.1 version=1 migration=0 "
                "hopes=none sampler=0");
    sampler = sample;
    const char *const *hopes = WORDS("goal");
    say_info(game_of((rtk_game_desc){0, "duel", 2, 30, RTK_TYPE(Controls), 0.5F, 3, true, hopes}));
    expect_said("duel players=2 rate=30 input=Controls/17 smoothing=0.5 version=3 migration=1 "
                "hopes=goal sampler=1");
}

Test(building, the_schema_covers_what_machines_must_agree_on_and_nothing_else) {
    const rtk_game_desc others[] = {{.name = "duel"},
                                    {.max_players = 2},
                                    {.tick_rate = 30},
                                    {.host_migration = true},
                                    {.input = RTK_TYPE(Controls)}};
    uint64_t plain = game_of((rtk_game_desc){0})->info.schema;
    for (size_t i = 0; i < COUNT(others); i++) {
        cr_expect_neq(game_of(others[i])->info.schema, plain, "case %zu", i);
    }
    cr_expect_eq(game_of((rtk_game_desc){.smoothing_s = 1, .version = 2})->info.schema, plain);
}

Test(building, a_sampler_needs_an_input_and_an_input_needs_valid_defaults) {
    description.input = RTK_TYPE(Gears);
    expect_refused(declare_described, "the input's defaults", "Gears.gear", ".initial");
    description.input = NULL;
    sampler = sample;
    expect_refused(declare_described, "a sampler but no input", "input-sample");
}

static const char *look_up(void *context, const char *key) {
    return strcmp(key, "speed") == 0 ? context : NULL;
}

static void declare_options(rtk_game *game) {
    say("%s", rtk_option(game, "speed", "unset"));
    say("%g", rtk_number_option(game, "speed", 7));
    say("%g", rtk_number_option(game, "gravity", 9));
}

Test(building, an_option_is_the_hosts_or_the_fallback_and_a_number_has_to_be_one) {
    build_game(declare_options);
    expect_said("unset 7 9");
    const struct {
        const char *text, *said;
        bool is_number;
    } cases[] = {{"-2.5", "-2.5 -2.5 9", true}, {"3 \n", "3 \n 3 9", true},
                 {" ", "  7 9", false},         {"3x", "3x 7 9", false},
                 {"3 4", "3 4 7 9", false},     {"inf", "inf 7 9", false}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        rtk_build_desc desc = {sizeof desc, declare_options, .option = look_up,
                               .context = (void *)cases[i].text};
        expect_build(desc, cases[i].is_number ? RTK_OK : RTK_BAD_DATA,
                     cases[i].is_number ? "" : "the option speed is \"");
        expect_said(cases[i].said);
    }
}

// ---- Running out of memory

static size_t padding_blocks;

RTK_QUERY(marks, RTK_READ(Mark));

// Declarations take their memory from an arena, which asks the allocator only as a chunk fills up.
// The padding moves that moment to each of them in turn.
static void declare_padded(rtk_game *game) {
    cr_assert_not(game->memory.exhausted, "declarations ran without the built-in types");
    for (size_t i = 0; i < padding_blocks; i++) {
        rt_arena_alloc(&game->schema.arena, 16);
    }
    RTK_GAME(game, .input = RTK_TYPE(Controls));
    bool had_memory = !game->memory.exhausted;
    rtk_status status = rtk_set_audience(game, RTK_TYPE(Health), RTK_AUDIENCE_CONTROLLER);
    cr_assert(!had_memory || (status == RTK_NO_MEMORY) == game->memory.exhausted);
    rtk_allow_owner_writes(game, RTK_TYPE(Mark));
    RTK_SYSTEM(game, idle, RTK_READ(Mark), RTK_USES(marks), RTK_IN_PIPELINE("late"));
}

static bool has_failed;

static void *fail_one_large_block(void *context, size_t size) {
    if (size > 65536 && !has_failed) {
        has_failed = true;
        return NULL;
    }
    return counted_allocator().allocate(context, size);
}

static void *fail_for_good(void *context, size_t size) {
    has_failed |= heap.allocations + 1 == heap.fail_at;
    return has_failed ? NULL : counted_allocator().allocate(context, size);
}

static bool builds_with(void *(*allocate)(void *context, size_t size)) {
    rtk_build_desc desc = {sizeof desc, declare_padded, .allocator = counted_allocator()};
    desc.allocator.allocate = allocate;
    rtk_game *game;
    has_failed = false;
    heap.allocations = 0;
    rtk_status status = rtk_game_build(&desc, &game);
    if (status != (has_failed ? RTK_NO_MEMORY : RTK_OK) ||
        (has_failed && !strstr(rtk_game_error(game), "out of memory"))) {
        cr_assert_fail("%s: %s", rtk_status_name(status), rtk_game_error(game));
    }
    rtk_game_destroy(game);
    return !has_failed;
}

Test(building, survives_running_out_of_memory_in_any_declaration) {
    while (builds_with(fail_one_large_block)) {
        padding_blocks += 400;
    }
    for (padding_blocks += 400; !builds_with(fail_one_large_block);) {
        padding_blocks--;
    }
    padding_blocks = 0;
    for (heap.fail_at = 1; !builds_with(fail_for_good);) {
        heap.fail_at++;
    }
    cr_expect_eq(heap.bytes, 0);
}
