// When an adapter's callbacks are called and with what, and what its instance can ask of its host.
#include "rig/toy_adapter.h"

#include "match/adapter.h"

TestSuite(adapter_instance, .fini = close_rig);

static rtk_status try_create(rtk_match_desc desc, rtk_match **match) {
    desc.struct_size = sizeof desc;
    desc.allocator = counted_allocator();
    return rtk_match_create(&desc, match);
}

Test(adapter_instance, lasts_as_long_as_its_match_although_worlds_may_last_longer) {
    rtk_match_desc desc = {.game = TOY_GAME(.destroy = toy_destroy), .seed = 7, .first_tick = 40};
    rtk_match *match;
    cr_assert_eq(try_create(desc, &match), RTK_OK);
    const rtk_world *world = world_of(match);
    cr_expect_eq(rtk_world_tick(world), 40);
    cr_expect_eq(rtk_world_adapter_instance(world), toy);
    expect_said("create:7/2");
    rtk_match_destroy(match);
    expect_said("destroy");
    cr_expect_null(rtk_world_adapter_instance(world));

    desc.inherited = save(world);
    desc.seed = 8;
    cr_expect_eq(rtk_world_tick(world_of(create_match(desc))), 40);
    expect_said("create:7/2 load:4");
}

Test(adapter_instance, is_created_for_a_replicas_first_world_and_again_only_for_another_seed) {
    const rtk_game *game = TOY_GAME(.destroy = toy_destroy, .hash = toy_hash,
                                    .describe = toy_describe, .frame = toy_frame);
    rtk_bytes first = save(world_of(start_toy((rtk_match_desc){.game = game})));
    rtk_bytes second = save(world_of(start_toy((rtk_match_desc){.game = game, .seed = 2})));
    rtk_match *replica = create_match((rtk_match_desc){.game = game, .replica = true});
    replica->simulation->frame(replica, (rtk_player){1}, 1);
    cr_expect_eq(rtk_world_adapter_bytes(world_of(replica)).size, 0);
    cr_expect_eq(try_step(replica), RTK_MISUSE);
    expect_said("");
    load_into(replica, first);
    load_into(replica, first);
    expect_said("create:0/2 load:4 load:4");
    load_into(replica, second);
    load_into(replica, second);
    expect_said("destroy create:2/2 load:4 load:4");
    replica->simulation->frame(replica, (rtk_player){2}, 0.5F);
    replica->simulation->frame(replica, (rtk_player){0}, 0.25F);
    expect_said("frame:1/0.5 frame:-1/0.25");
}

Test(adapter_instance, a_game_that_cannot_start_leaves_its_match_without_a_world) {
    for (uint32_t flags = 0; flags <= RTK_LOCAL_SAVES; flags += RTK_LOCAL_SAVES) {
        quirks.cannot_start = false;
        rtk_match_desc desc = {.game = TOY_GAME(.flags = flags, .destroy = toy_destroy)};
        rtk_match *server = create_match(desc), *match;
        step_toy(server, 1, 1);
        rtk_bytes saved = save(world_of(server));
        take_said();
        quirks.cannot_start = true;
        cr_expect_eq(try_create(desc, &match), RTK_REFUSED);
        cr_expect_null(match);

        desc.replica = true;
        match = create_match(desc);
        const rtk_world *world;
        cr_assert_eq(rtk_match_load(match, saved, &world), RTK_OK);
        cr_expect_eq(rtk_match_restore(match, world), RTK_REFUSED);
        expect_words(rtk_match_error(match), WORDS("`create` returned NULL"));
        rtk_world_release(world);
        cr_expect_eq(try_step(match), RTK_MISUSE);
        expect_said("create:0/2 create:0/2");
    }
}

Test(adapter_instance, is_not_created_once_memory_has_run_out) {
    rtk_match_desc desc = {.game = TOY_GAME(0)};
    rtk_match *match;
    heap.fail_at = heap.allocations + 3; // the match, its versions, and then its inputs
    cr_expect_eq(try_create(desc, &match), RTK_NO_MEMORY);
    expect_said("");
}

Test(adapter_instance, gets_zero_inputs_for_absent_players_and_unused_player_slots) {
    rtk_match *match = start_toy((rtk_match_desc){.game = TOY_GAME(0)});
    const uint8_t inputs[] = {4, 5};
    const uint64_t rosters[] = {3, 1, 2, 0, 3};
    for (uint32_t i = 0; i < COUNT(rosters); i++) {
        step_with(match, &(rtk_record){sizeof(rtk_record), i + 1, rosters[i], .inputs = inputs});
        cr_expect_eq(rtk_world_players(world_of(match)), rosters[i]);
    }
    step_with(match, &(rtk_record){sizeof(rtk_record), 6, .players = 3});
    expect_said("advance:3/450 advance:1/400 advance:2/050 advance:0/000 advance:3/450 "
                "advance:3/000");
}

Test(adapter_instance, knows_a_replay_from_a_tick_that_is_new_to_this_machine) {
    rtk_match *match = start_toy((rtk_match_desc){.game = TOY_GAME(0)});
    step_toy(match, 1, 1);
    const rtk_world *first = world_of(match);
    step_toy(match, 2, 2);
    step_with(match, &(rtk_record){sizeof(rtk_record), 3, .players = 2});
    expect_said("advance:1/100 advance:1/200 advance:2/000");
    cr_expect_eq(rtk_match_restore(match, first), RTK_OK);
    cr_expect_eq(rtk_world_players(world_of(match)), 1);
    for (uint8_t tick = 2; tick <= 4; tick++) {
        step_toy(match, tick, tick);
    }
    expect_said("load:4 replay:1/200 replay:1/300 advance:1/400");
}

Test(adapter_instance, a_load_that_refuses_is_an_error_and_the_live_world_needs_no_load) {
    rtk_match *match = start_toy((rtk_match_desc){.game = TOY_GAME(0), .first_tick = 12});
    quirks.refuses_loads = true;
    cr_expect_eq(rtk_match_restore(match, world_of(match)), RTK_BAD_DATA);
    expect_words(rtk_match_error(match), WORDS("`load` refused", "tick 12"));
    cr_expect_eq(rtk_match_restore(match, match->simulation->live(match)), RTK_OK);
    expect_said("load:4");
}

// ---- The host

static void say_note(void *context, const rtk_note *note) {
    (void)context;
    const char *code = note->code ? note->code->name : "-";
    if (note->kind == RTK_NOTE_CALL_BEGIN || note->kind == RTK_NOTE_CALL_END) {
        cr_expect(note->code && note->code->terms && note->code->terms->op == RTK_OP_END);
        cr_expect_eq(rtk_world_tick(note->world), note->tick);
        say(note->kind == RTK_NOTE_CALL_BEGIN ? "<%s" : "%s>", code);
    } else if (note->kind == RTK_NOTE_INVARIANT) {
        say("broke:%s@%s", note->text, code);
    } else {
        say("%s:%s@%u", note->kind == RTK_NOTE_LOG ? "log" : "reached", note->text, note->tick);
    }
}

static const rtk_observer host_observer = {
    say_note, NULL,
    RTK_NOTE_BIT(RTK_NOTE_CALL_BEGIN) | RTK_NOTE_BIT(RTK_NOTE_CALL_END) |
        RTK_NOTE_BIT(RTK_NOTE_INVARIANT) | RTK_NOTE_BIT(RTK_NOTE_REACHED) |
        RTK_NOTE_BIT(RTK_NOTE_LOG)};

static const char *text;

static void use_host(rtk_host *host) {
    rtk_host_phase(host, text);
    rtk_host_require(host, false, text);
    rtk_host_reach(host, text);
    rtk_host_log(host, text);
}

Test(adapter_instance, its_phases_invariants_states_and_log_reach_the_observer) {
    rtk_match *match = start_toy(
        (rtk_match_desc){.game = TOY_GAME(0), .observer = host_observer, .first_tick = 20});
    const rtk_world *first = world_of(match);
    rtk_host_log(toy->host, "ready");
    expect_said("log:ready@20");
    quirks.in_advance = quirks.in_load = use_host;
    step_toy(match, 21, 0);
    expect_said("<advance advance:1/000 advance> < broke:@ reached:@21 log:@21 >");
    text = "aim";
    step_toy(match, 22, 0);
    expect_said(
        "<advance advance:1/000 advance> <aim broke:aim@aim reached:aim@22 log:aim@22 aim>");
    rtk_match_restore(match, first);
    expect_said("load:4 broke:aim@- reached:aim@20 log:aim@20");
}

Test(adapter_instance, only_its_log_is_reported_while_a_joiner_catches_up) {
    rtk_match_desc desc = {.game = TOY_GAME(.flags = RTK_LOCAL_SAVES)};
    rtk_match *server = create_match(desc);
    step_toy(server, 1, 3);
    desc.replica = true;
    desc.observer = host_observer;
    rtk_match *joiner = start_toy(desc);
    quirks.in_advance = use_host;
    text = "aim";
    load_into(joiner, save(world_of(server)));
    expect_said("create:0/2 replay:1/300 log:aim@1");
    quirks.in_advance = NULL;
    step_toy(joiner, 2, 4);
    expect_said("<advance advance:1/400 advance>");
}

static const char *look_up(void *context, const char *key) {
    return strcmp(key, "map") == 0 ? context : NULL;
}

Test(adapter_instance, gets_the_hosts_options) {
    char map[] = "desert";
    rtk_build_desc with_options = {.option = look_up, .context = map};
    start_toy((rtk_match_desc){.game = build_toy((rtk_adapter){0}, with_options)});
    cr_expect_str_eq(rtk_host_option(toy->host, "map", "none"), "desert");
    cr_expect_str_eq(rtk_host_option(toy->host, "mode", "none"), "none");
    start_toy((rtk_match_desc){.game = TOY_GAME(0)});
    cr_expect_str_eq(rtk_host_option(toy->host, "map", "none"), "none");
}

Test(adapter_instance, takes_any_input_and_no_command) {
    rtk_match *match = start_toy((rtk_match_desc){.game = TOY_GAME(0)});
    const uint8_t byte = 255;
    char problem[RTK_PROBLEM_BYTES] = "stale";
    cr_expect(match->simulation->check_input(match, &byte, problem));
    cr_expect_str_empty(problem);
    cr_expect_not(match->simulation->check_command(match, (rtk_command){{1}, {&byte, 1}}, problem));
    cr_expect_str_eq(problem, "the game has no commands");
}

// ---- The room that `save` is given

static size_t saved_size(rtk_match *match, size_t wanted) {
    quirks.save_bytes = wanted;
    const rtk_world *world = rtk_match_snapshot(match);
    rtk_bytes bytes = rtk_world_adapter_bytes(world);
    for (size_t i = TOY_CELLS; i < bytes.size; i++) {
        cr_expect_eq(bytes.data[i], 0, "byte %zu, which `save` skipped", i);
    }
    rtk_world_release(world);
    return bytes.size;
}

Test(adapter_instance, save_is_first_given_the_size_of_the_previous_save) {
    rtk_match *match = start_toy((rtk_match_desc){.game = TOY_GAME(0)});
    quirks.says_saves = true;
    const size_t sizes[] = {0, 9, 9, 10, 5, 5};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        cr_expect_eq(saved_size(match, sizes[i]), sizes[i]);
    }
    expect_said("save:0 save:0 save:9 save:9 save:9 save:10 save:10 save:5");

    const rtk_world *large = rtk_match_snapshot(match);
    quirks.save_bytes = 2;
    world_of(match);
    rtk_world_release(large);
    saved_size(match, 2);
    expect_said("save:5 save:5 save:2");
}

static void say_error(void *context, const rtk_note *note) {
    (void)context;
    say("%s", note->text);
}

Test(adapter_instance, save_may_neither_keep_growing_nor_pass_its_limit) {
    rtk_match_desc desc = {.game = TOY_GAME(0), .observer.note = say_error};
    rtk_match *growing = start_toy(desc), *too_large = start_toy(desc), *largest = start_toy(desc);
    saved_size(growing, 6);
    saved_size(largest, 6);
    quirks.says_saves = true;
    quirks.growth_bytes = 1;
    cr_expect_eq(saved_size(growing, 6), 0);
    expect_words(take_said(), WORDS("save:6 save:7 `save` asks for 8 bytes", "536870912"));
    quirks.growth_bytes = 0;
    saved_size(growing, 6);
    expect_said("save:6");

    cr_expect_eq(saved_size(too_large, RTK_MAX_SAVE_BYTES + 1), 0);
    expect_words(take_said(), WORDS("save:0 `save` asks for 536870913 bytes"));

    // The largest save gets as far as asking the allocator, which refuses.
    heap.fail_at = heap.allocations + 1;
    cr_expect_eq(saved_size(largest, RTK_MAX_SAVE_BYTES), 0);
    expect_said("save:6");
    cr_expect_str_eq(rtk_match_error(largest), "out of memory");
}

Test(adapter_instance, ticks_and_snapshots_allocate_nothing_once_they_are_under_way) {
    rtk_match *match = start_toy((rtk_match_desc){.game = TOY_GAME(.describe = toy_describe)});
    uint64_t hash = hash_of(match);
    size_t allocations = heap.allocations;
    for (uint8_t tick = 1; tick < 100; tick++) {
        step_toy(match, tick, tick);
        cr_expect_eq(hash_of(match), hash);
    }
    cr_expect_eq(heap.allocations, allocations);
}
