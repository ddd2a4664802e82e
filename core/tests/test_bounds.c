// Each limit of size or number: a value at the limit is accepted, and one more is refused with a
// message.
#include "rig/network.h"

#include <retick/adapter.h>
#include <retick/trace.h>
#include <stdio.h>

TestSuite(bounds, .fini = close_rig);

static uint32_t amount;

static rtk_status build_with(declare_fn *declare, uint32_t given, const char *words) {
    amount = given;
    rtk_game *game;
    rtk_status status = rtk_game_build(
        &(rtk_build_desc){.struct_size = sizeof(rtk_build_desc), .declare = declare}, &game);
    cr_expect(words ? strstr(rtk_game_error(game), words) != NULL : status == RTK_OK, "%u: %s",
              given, rtk_game_error(game));
    rtk_game_destroy(game);
    return status;
}

static void expect_bound(declare_fn *declare, uint32_t most, const char *words) {
    build_with(declare, most, NULL);
    cr_expect_neq(build_with(declare, most + 1, words), RTK_OK);
}

static const char *name_of(uint32_t number) {
    static char names[RTK_MAX_TYPES + 1][12];
    snprintf(names[number], sizeof *names, "n%u", number);
    return names[number];
}

static void idle(rtk_tick *tick) {
    (void)tick;
}

static void add_system(rtk_game *game, uint32_t number, const rtk_term *terms) {
    rtk_add_system(game, &(rtk_system_desc){sizeof(rtk_system_desc), name_of(number), idle, NULL,
                                            terms, NULL});
}

static void declare_players(rtk_game *game) {
    RTK_GAME(game, .max_players = amount);
}

static void declare_rate(rtk_game *game) {
    RTK_GAME(game, .tick_rate = amount);
}

Test(bounds, players_and_ticks_a_second) {
    expect_bound(declare_players, 64, "up to 64 players");
    expect_bound(declare_rate, 1000, "up to 1000 ticks");
}

// ---- Types, which are made as a game's macros would make them

static rtk_type types[RTK_MAX_TYPES + 1];
static rtk_field fields[RTK_MAX_TYPES + 1][2];

static const rtk_field *fields_of(const rtk_type *type) {
    return fields[type - types];
}

// A type that holds an array of bytes.
static rtk_type *make_type(uint32_t number, rtk_role role, uint32_t size) {
    types[number] =
        (rtk_type){sizeof *types, name_of(number), role, size, 1, fields_of, NULL, NULL};
    fields[number][0] = (rtk_field){.struct_size = sizeof(rtk_field),
                                    .name = "bytes",
                                    .size = size,
                                    .form = RTK_FORM_ARRAY,
                                    .capacity = size,
                                    .values = {RTK_KIND_UINT, 0, 1}};
    return &types[number];
}

static void declare_size(rtk_game *game) {
    rtk_add_type(game, make_type(0, RTK_ROLE_SINGLETON, amount));
}

static void declare_alignment(rtk_game *game) {
    rtk_type *type = make_type(0, RTK_ROLE_SINGLETON, 32);
    type->alignment = 1u << amount;
    rtk_add_type(game, type);
}

static void declare_nesting(rtk_game *game) {
    for (uint32_t i = 0; i <= amount; i++) {
        make_type(i, i ? RTK_ROLE_STRUCT : RTK_ROLE_SINGLETON, 1);
        if (i < amount) {
            fields[i][0].type = &types[i + 1];
            fields[i][0].values.kind = RTK_KIND_STRUCT;
        }
    }
    rtk_add_type(game, types);
}

static void declare_input(rtk_game *game) {
    RTK_GAME(game, .input = make_type(0, RTK_ROLE_INPUT, amount));
}

Test(bounds, a_types_size_alignment_and_depth) {
    expect_bound(declare_size, 16 << 20, "n0 is past a limit");
    expect_bound(declare_alignment, 4, "n0 is past a limit");
    expect_bound(declare_nesting, 16, "n17 is past a limit");
    expect_bound(declare_input, 256, "the limit is 256");
}

static void declare_types(rtk_game *game) {
    for (uint32_t i = 0; i < amount; i++) {
        rtk_add_type(game, make_type(i, RTK_ROLE_COMPONENT, 1));
    }
}

static void declare_groups(rtk_game *game) {
    for (uint32_t i = 0; i < amount; i++) {
        make_type(i, RTK_ROLE_COMPONENT, 1);
        fields[i][0].group = name_of(i);
        rtk_set_audience(game, &types[i], RTK_AUDIENCE_CONTROLLER);
    }
}

Test(bounds, types_and_groups) {
    amount = 0;
    const rtk_game *bare = build_game(declare_types);
    uint32_t built_in = 0;
    while (rtk_game_type(bare, built_in)) {
        built_in++;
    }
    expect_bound(declare_types, 4096 - built_in, "up to 4096 types");
    expect_bound(declare_groups, 64, "up to 64 groups");
}

static void declare_command(rtk_game *game) {
    rtk_add_type(game, make_type(0, RTK_ROLE_COMMAND, amount));
}

Test(bounds, a_commands_size_counts_the_byte_that_names_it) {
    static const uint8_t bytes[8192];
    for (amount = 8191; amount <= 8192; amount++) {
        Node *node = play_alone(declare_command);
        cr_expect_eq(rtk_machine_send(node->machine, (rtk_value){types, bytes}),
                     amount == 8191 ? RTK_OK : RTK_LIMIT);
        reset_network();
    }
}

// ---- Declarations

static void declare_systems(rtk_game *game) {
    for (uint32_t i = 0; i < amount; i++) {
        add_system(game, i, NULL);
    }
}

static void declare_terms(rtk_game *game) {
    static rtk_term terms[RTK_MAX_TERMS + 2];
    for (uint32_t i = 0; i < amount; i++) {
        terms[i] = (rtk_term)RTK_READ(Mark);
        terms[i].type = make_type(i, RTK_ROLE_COMPONENT, 1);
    }
    add_system(game, 0, terms);
}

static void declare_pipelines(rtk_game *game) {
    static rtk_term terms[RTK_MAX_PIPELINES + 1][3];
    for (uint32_t i = 0; i < amount; i++) {
        terms[i][0] = (rtk_term)RTK_ON_SERVER;
        terms[i][1] = (rtk_term)RTK_IN_PIPELINE(name_of(i));
        add_system(game, i, terms[i]);
    }
}

Test(bounds, declarations_terms_and_pipelines) {
    expect_bound(declare_systems, 4096, "up to 4096 systems");
    expect_bound(declare_terms, 32, "more than 32 terms");
    expect_bound(declare_pipelines, 64, "up to 64 pipelines");
}

// ---- While a match runs

static uint32_t no_task(rtk_frame *frame, void *state) {
    (void)frame, (void)state;
    return 0;
}

static void start_tasks(rtk_frame *frame) {
    while (amount <= RTK_MAX_TASKS && rtk_start_task(frame, 9, no_task, NULL, 0) == RTK_OK) {
        amount++;
    }
}

Test(bounds, waiting_tasks) {
    cr_expect_eq(try_in_frame(launch(declare_blank_game), start_tasks), RTK_LIMIT);
    cr_expect_eq(amount, 1 << 20);
}

static void draw(rtk_frame *frame) {
    for (uint32_t i = 0; i < amount; i++) {
        rtk_draw_circle(frame, (rtk_vec2){0}, 1, (rtk_color){0});
    }
}

Test(bounds, shapes_in_a_frame) {
    Node *node = launch(declare_blank_game);
    amount = 1 << 22;
    cr_expect_eq(try_in_frame(node, draw), RTK_OK);
    amount++;
    cr_expect_eq(try_in_frame(node, draw), RTK_LIMIT);
}

static void spawn_many(rtk_tick *tick) {
    for (int i = 0; i < 1 << 18; i++) {
        amount += rtk_spawn(tick, RTK_DEFAULT(Red)).generation != 0;
    }
}

Test(bounds, entities_in_a_world) {
    rtk_match *match = start_match(declare_blank_match);
    rtk_status status = RTK_OK;
    while (status == RTK_OK && amount <= 1 << 24) {
        status = try_in_tick(match, spawn_many);
    }
    cr_expect_eq(status, RTK_LIMIT);
    // The runtime keeps a page or two of slots for entities of its own.
    cr_expect(amount <= 1 << 24 && amount > (1 << 24) - 2000, "%u", amount);
}

Test(bounds, a_long_gap_between_updates_counts_as_250_ms) {
    play_together(declare_blank_game);
    uint32_t before = rtk_world_tick(world_on(host, RTK_WORLD_SERVER));
    for (int update = 0; update < 10; update++) {
        now_us += 60000000;
        rtk_machine_update(host->machine, now_us);
    }
    const rtk_world *world = world_on(host, RTK_WORLD_SERVER);
    cr_expect_leq(rtk_world_tick(world) - before, 10 * 250000 / TICK_US + 1);
    cr_expect_eq(rtk_world_players(world), 3);
}

Test(bounds, a_client_that_is_64_mib_behind_leaves_the_match) {
    static uint8_t bytes[8000];
    amount = sizeof bytes;
    serve(declare_command, (rtk_hosting_desc){.timeout_us = 3600000000});
    add_player(declare_command)->frozen = true;
    size_t sent = 0;
    while (rtk_world_players(world_on(host, RTK_WORLD_SERVER)) && sent < 80 << 20) {
        for (int i = 0; i < 8; i++, sent += sizeof bytes) {
            cr_assert_eq(rtk_machine_send_as_server(host->machine, (rtk_value){types, bytes}),
                         RTK_OK);
        }
        run_ticks(1);
    }
    cr_expect_eq(sent >> 20, 64, "%zu", sent);
}

// ---- Traces

static bool discard(void *context, rtk_bytes bytes) {
    (void)context, (void)bytes;
    return true;
}

static rtk_status record_peers(uint32_t count) {
    static const rtk_adapter adapter = {sizeof adapter, "duel", .max_players = 2, .input_size = 1};
    rtk_trace_writer *writer;
    rtk_trace_desc desc = {sizeof desc, discard, .adapter = &adapter};
    cr_assert_eq(rtk_trace_writer_create(&desc, &writer), RTK_OK);
    for (uint32_t i = 0; i < count; i++) {
        rtk_trace_add_peer(writer, name_of(i), 1);
    }
    return rtk_trace_writer_close(writer);
}

Test(bounds, machines_in_a_trace) {
    cr_expect_eq(record_peers(256), RTK_OK);
    cr_expect_neq(record_peers(257), RTK_OK);
}

static rtk_status play(rtk_playback *playback, rtk_step step) {
    step.struct_size = sizeof step;
    step.side = RTK_SIDE_CLIENT;
    return rtk_playback_step(playback, &step);
}

Test(bounds, a_rollback_in_a_trace) {
    const rtk_world *world = world_of(start_match(declare_blank_game));
    rtk_playback_desc desc = {sizeof desc, rtk_world_game(world), .allocator = counted_allocator()};
    rtk_playback *playback;
    cr_assert_eq(rtk_playback_create(&desc, &playback), RTK_OK);
    play(playback, (rtk_step){.kind = RTK_STEP_LAUNCH});
    play(playback, (rtk_step){.kind = RTK_STEP_WORLD, .world = save(world)});
    for (uint32_t tick = 1; tick <= 600; tick++) {
        rtk_record record = {sizeof record, .tick = tick, .players = 1};
        play(playback,
             (rtk_step){.kind = RTK_STEP_TICK, .tick = tick, .record = &record, .predicted = true});
    }
    cr_expect_eq(play(playback, (rtk_step){.kind = RTK_STEP_RESTORE, .tick = 80}), RTK_BAD_DATA);
    expect_words(rtk_playback_error(playback), WORDS("more than 510 ticks back"));
    cr_expect_eq(play(playback, (rtk_step){.kind = RTK_STEP_RESTORE, .tick = 90}), RTK_OK);
    rtk_playback_destroy(playback);
}
