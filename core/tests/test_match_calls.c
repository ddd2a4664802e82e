// What each call on a match or a world returns and notes, for good arguments and for bad ones.
#include "rig/toy_adapter.h"

#include "match/game.h"
#include "match/simulation.h"
#include "match/time.h"
#include "rig/blank_game.h"

TestSuite(match_calls, .fini = close_rig);

static void say_started(rtk_tick *tick) {
    say("started:%u", tick->number);
}

static void declare_start(rtk_game *game) {
    declare_blank_match(game);
    RTK_ON(game, rtk_started, say_started);
}

static void declare_nothing(rtk_game *game) {
    (void)game;
}

static rtk_status try_create(const rtk_match_desc *desc) {
    rtk_match *match = &(rtk_match){0};
    rtk_status status = rtk_match_create(desc, &match);
    cr_assert_eq(match != NULL, status == RTK_OK);
    rtk_match_destroy(match);
    return status;
}

static void declare_too_eagerly(rtk_game *game) {
    cr_expect_eq(try_create(&(rtk_match_desc){sizeof(rtk_match_desc), .game = game}), RTK_MISUSE);
}

Test(match_calls, a_match_needs_a_descriptor_with_a_size_and_a_built_game) {
    cr_expect_eq(try_create(NULL), RTK_MISUSE);
    cr_expect_eq(try_create(&(rtk_match_desc){.game = build_game(declare_too_eagerly)}),
                 RTK_MISUSE);
}

Test(match_calls, an_inherited_world_takes_the_place_of_started_and_has_to_be_whole) {
    rtk_match_desc desc = {sizeof desc, build_game(declare_start), counted_allocator(),
                           .first_tick = 9};
    rtk_match *first = create_match(desc);
    expect_said("started:9");
    step(first);
    desc.inherited = save(world_of(first));
    rtk_match *second = create_match(desc);
    step(first);
    step(second);
    cr_expect_eq(hash_of(second), hash_of(first));
    desc.inherited.size--;
    cr_expect_eq(try_create(&desc), RTK_BAD_DATA);
    expect_said("");

    desc.inherited.size++;
    size_t bytes = heap.bytes;
    for (size_t failing = 1, reached = 1; reached; failing++) {
        heap.fail_at = heap.allocations + failing;
        rtk_status status = try_create(&desc);
        reached = heap.allocations >= heap.fail_at;
        cr_expect(status == (reached ? RTK_NO_MEMORY : RTK_OK) && heap.bytes == bytes);
    }
}

static void say_tick(void *context, const rtk_note *note) {
    (void)context;
    const char *side = note->side == RTK_SIDE_SERVER ? "server" : "client";
    if (note->kind == RTK_NOTE_ERROR) {
        say("%s:error:%u:%s", side, note->tick, note->code ? note->code->name : "-");
        return;
    }
    cr_expect(note->record->struct_size == sizeof(rtk_record) && note->record->tick == note->tick);
    if (note->kind == RTK_NOTE_TICK_BEGIN) {
        say("%s:begin:%u", side, note->tick);
    } else {
        say("%s:end:%u", side, rtk_world_tick(note->world));
    }
}

static const rtk_observer tick_observer = {say_tick, NULL,
                                           RTK_NOTE_BIT(RTK_NOTE_ERROR) |
                                               RTK_NOTE_BIT(RTK_NOTE_TICK_BEGIN) |
                                               RTK_NOTE_BIT(RTK_NOTE_TICK_END)};

static void misread(rtk_tick *tick) {
    (void)rtk_read(tick, Hit);
}

static void spawn_pages(rtk_tick *tick) {
    for (int i = 0; i < 600; i++) {
        rtk_spawn(tick, MARK(i));
    }
}

Test(match_calls, ticks_and_errors_are_noted_with_their_side_and_tick) {
    rtk_match_desc desc = {
        .game = build_game(declare_blank_match), .observer = tick_observer, .first_tick = 5};
    rtk_match *server = create_match(desc);
    rtk_bytes first = save(world_of(server));
    rtk_match_restore(server, NULL);
    step_with(server, &(rtk_record){offsetof(rtk_record, patch), .tick = 6});
    try_in_tick(server, misread);
    expect_said("server:error:5:- server:begin:6 server:end:6 "
                "server:begin:7 server:error:7:run_hooks server:end:7");

    desc.replica = true;
    desc.first_tick = 0;
    rtk_match *replica = create_match(desc);
    load_into(replica, first);
    rtk_match_step(replica, NULL);
    step(replica);
    expect_said("client:error:5:- client:begin:6 client:end:6");
}

Test(match_calls, once_memory_has_run_out_no_tick_ends_and_no_world_is_given) {
    rtk_match *match = create_match(
        (rtk_match_desc){.game = build_game(declare_blank_match), .observer = tick_observer});
    rtk_record record = next_record(match);
    hook_at(record.tick, spawn_pages);
    heap.fail_at = heap.allocations + 1;
    cr_expect_eq(rtk_match_step(match, &record), RTK_NO_MEMORY);
    const char *said = take_said();
    cr_expect(strstr(said, "begin") && !strstr(said, "end"), "%s", said);
    cr_expect_str_eq(rtk_match_error(match), "out of memory");
    cr_expect_null(rtk_match_snapshot(match));
}

static void declare_full_house(rtk_game *game) {
    RTK_GAME(game, .max_players = RTK_MAX_PLAYERS);
}

Test(match_calls, a_record_is_rejected_with_its_reason_and_the_next_call_forgets_that) {
    rtk_match *match = start_match(declare_blank_match);
    const rtk_world *world = world_of(match);
    const struct {
        const rtk_record *record;
        const char *why;
    } cases[] = {
        {NULL, "the record is missing"},
        {&(rtk_record){.tick = 1}, "has no struct_size"},
        {&(rtk_record){sizeof(rtk_record), .tick = 0}, "for tick 0, but the match is at 0"},
        {&(rtk_record){sizeof(rtk_record), .tick = 2}, "for tick 2, but the match is at 0"},
        {&(rtk_record){sizeof(rtk_record), 1, .players = 16}, "more than the game's 4 players"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        cr_expect_neq(rtk_match_step(match, cases[i].record), RTK_OK);
        expect_words(rtk_match_error(match), WORDS(cases[i].why));
    }
    cr_expect_eq(rtk_match_restore(match, world), RTK_OK);
    cr_expect_eq(rtk_match_restore(match, NULL), RTK_MISUSE);
    expect_words(rtk_match_error(match), WORDS("only a world of this match"));
    load_into(match, save(world));
    step_with(match, &(rtk_record){sizeof(rtk_record), 1, .players = 15});
    step_with(start_match(declare_full_house),
              &(rtk_record){sizeof(rtk_record), 1, .players = UINT64_MAX});

    rtk_match *replica = create_match((rtk_match_desc){.game = match->game, .replica = true});
    cr_expect_eq(try_step(replica), RTK_MISUSE);
    expect_words(rtk_match_error(replica), WORDS("a replica needs a world first"));
}

// ---- Versions

typedef struct {
    uint8_t small;
    uint32_t large;
} Tight;
RTK_COMPONENT(Tight, RTK_FIELD(small), RTK_FIELD(large));

typedef struct {
    uint32_t large;
    uint8_t small;
} Swapped;
RTK_DEFINE_TYPE(Swapped, "Tight", RTK_ROLE_COMPONENT, NULL, RTK_FIELD(small), RTK_FIELD(large));

typedef struct Build {
    const char *word; // what its system says
    uint32_t version, tick_rate;
    const rtk_type *component, *local_type;
} Build;

static Build build;

static void say_word(rtk_tick *tick) {
    say("%s", (const char *)tick->user);
}

static void declare_build(rtk_game *game) {
    RTK_GAME(game, .version = build.version, .tick_rate = build.tick_rate);
    rtk_add_type(game, build.component ? build.component : RTK_TYPE(Tight));
    rtk_add_type(game, RTK_TYPE(Mark));
    rtk_add_local_type(game, build.local_type ? build.local_type : RTK_TYPE(Settings));
    rtk_add_system(game, &(rtk_system_desc){sizeof(rtk_system_desc), "say_word", say_word,
                                            .user = (void *)build.word});
}

static const rtk_game *game_of(Build wanted) {
    build = wanted;
    return build_game(declare_build);
}

Test(match_calls, hot_reload_takes_the_first_game_of_each_version_with_the_same_structs) {
    const rtk_game *first = game_of((Build){"old", .version = 4});
    rtk_match *match = create_match((rtk_match_desc){.game = first});
    const rtk_game *strangers[] = {NULL, game_of((Build){"slow", 5, .tick_rate = 30}),
                                   game_of((Build){"swapped", 5, .component = RTK_TYPE(Swapped)})};
    cr_expect_eq(strangers[2]->info.schema, first->info.schema);
    for (size_t i = 0; i < COUNT(strangers); i++) {
        cr_expect_eq(rtk_match_add_version(match, strangers[i]), RTK_REFUSED);
        expect_words(rtk_match_error(match), WORDS("hot-reload"));
    }
    const rtk_game *second = game_of((Build){"new", 5, .local_type = RTK_TYPE(Ping)});
    cr_expect_eq(rtk_match_add_version(match, second), RTK_OK);
    const rtk_game *repeated = game_of((Build){"repeated", .version = 5});
    size_t allocations = heap.allocations;
    for (int i = 0; i < 20; i++) {
        cr_expect_eq(rtk_match_add_version(match, repeated), RTK_OK);
    }
    cr_expect_eq(heap.allocations, allocations);
    const uint32_t versions[] = {4, 5, 5, 0};
    for (uint32_t i = 0; i < COUNT(versions); i++) {
        step_with(match, &(rtk_record){sizeof(rtk_record), i + 1, .version = versions[i]});
    }
    expect_said("old new new old");
}

Test(match_calls, an_adapter_and_an_ecs_game_are_never_versions_of_each_other) {
    rtk_adapter adapter = {sizeof adapter,         .max_players = 8, .create = toy_create,
                           .advance = toy_advance, .save = toy_save, .load = toy_load};
    rtk_game *games[2] = {build_game(declare_nothing)};
    rtk_game_build(&(rtk_build_desc){sizeof(rtk_build_desc), .adapter = &adapter}, &games[1]);
    on_close(destroy_toy_game, games[1]);
    cr_assert_eq(games[0]->info.schema, games[1]->info.schema);
    for (int i = 0; i < 2; i++) {
        rtk_match *match = create_match((rtk_match_desc){.game = games[i]});
        cr_expect_eq(rtk_match_add_version(match, games[1 - i]), RTK_REFUSED);
    }
}

// ---- Worlds

Test(match_calls, retaining_shares_a_snapshot_and_copies_the_live_world) {
    rtk_match *match = start_match(declare_blank_match);
    const rtk_world *live = match->simulation->live(match);
    const rtk_world *copy = rtk_world_retain(live);
    cr_expect_eq(rtk_world_retain(copy), copy);
    rtk_world_release(copy);
    rtk_world_release(live);
    step(match);
    cr_expect_neq(world_of(match), copy);
    cr_expect(rtk_world_tick(copy) == 0 && rtk_world_tick(live) == 1);
    rtk_world_release(copy);
    copy = rtk_world_retain(live);
    cr_expect_neq(copy, live);
    rtk_world_release(copy);
    cr_expect_null(rtk_world_retain(NULL));
    rtk_world_release(NULL);
}

Test(match_calls, a_destroyed_match_notes_nothing_although_its_worlds_keep_it_in_memory) {
    rtk_match_desc desc = {sizeof desc, TOY_GAME(0), .observer = tick_observer};
    rtk_match *match;
    cr_assert_eq(rtk_match_create(&desc, &match), RTK_OK);
    const rtk_world *world = world_of(match);
    rtk_match_destroy(match);
    expect_said("create:0/2");
    cr_expect_not(rt_wants(&world->match->notifier, RTK_NOTE_ERROR));
}

static void add_size(void *total, rtk_bytes bytes) {
    *(size_t *)total += bytes.size;
}

Test(match_calls, a_save_is_written_whole_or_not_at_all) {
    const rtk_world *world = world_of(start_match(declare_blank_match));
    size_t public_size = save(world).size, size = 0;
    heap.fail_at = heap.allocations + 1;
    cr_expect(rtk_world_save(world, add_size, &size) == RTK_NO_MEMORY && size == 0);
    world = world_of(start_match(declare_blank_match));
    cr_expect(rtk_world_save_all(world, add_size, &size) == RTK_OK && size > public_size);
}

static bool say_field(void *context, const rtk_difference *field) {
    say("%s", field->field);
    return context != NULL;
}

Test(match_calls, worlds_and_values_that_cannot_be_compared_just_differ) {
    const rtk_game *game = game_of((Build){0});
    const rtk_world *world = world_of(create_match((rtk_match_desc){.game = game}));
    rtk_match *slower = create_match((rtk_match_desc){.game = game_of((Build){.tick_rate = 30})});
    cr_expect(rtk_world_diff(world, world_of(slower), say_field, NULL));
    cr_expect(rtk_value_diff(game, RTK_TYPE(Hit), &(Hit){1}, &(Hit){1}, say_field, NULL));
    cr_expect_not(rtk_value_diff(game, RTK_TYPE(Mark), &(Mark){1}, &(Mark){1}, say_field, NULL));
    expect_said("");
    cr_expect(rtk_value_diff(game, RTK_TYPE(Mark), &(Mark){1}, &(Mark){2}, say_field, NULL));
    expect_said("Mark.id");
}

Test(match_calls, an_observer_that_names_no_kinds_gets_errors_warnings_and_desyncs) {
    rt_notifier plain = rt_notifier_for((rtk_observer){.note = say_tick}, RTK_SIDE_SERVER);
    rt_notifier deaf = rt_notifier_for((rtk_observer){.kinds = UINT64_MAX}, RTK_SIDE_SERVER);
    for (rtk_note_kind kind = 0; kind <= RTK_NOTE_CHECK_WRITES; kind++) {
        cr_expect_eq(rt_wants(&plain, kind), kind <= RTK_NOTE_WARNING || kind == RTK_NOTE_DESYNC);
        cr_expect_not(rt_wants(&deaf, kind));
    }
}

Test(match_calls, counters_wrap_in_the_hosts_clock_and_a_step_back_takes_no_time) {
    uint64_t last_us = UINT64_MAX - 1;
    cr_expect_eq(rt_time_since(&last_us, 3), 5);
    cr_expect_eq(rt_time_since(&last_us, 0), 0);
    cr_expect_eq(rt_time_since(&last_us, INT64_MAX), INT64_MAX);
}
