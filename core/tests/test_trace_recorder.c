// The steps that a machine's notes, and the calls of a game with its own netcode, turn into.
#include "rig/blank_game.h"
#include "rig/traces.h"

#include <math.h>

TestSuite(trace_recorder, .fini = close_rig);

static void say_steps(const rtk_trace *trace) {
    static const char *const kinds[] = {"launch", "start",  "world",   "tick",  "restore",
                                        "settle", "desync", "frame",   "leave", "wind-up",
                                        "quit",   "reload", "pipeline"};
    rtk_trace_cursor *cursor = rtk_trace_cursor_create(trace);
    for (const rtk_step *step; (step = rtk_trace_next(cursor));) {
        say("%u:%s", step->machine, kinds[step->kind]);
        if (step->side) {
            const char *side = step->side == RTK_SIDE_SERVER ? "s" : "c";
            say("%s%u%s", side, step->tick, step->predicted ? "?" : "");
        }
        if (step->kind == RTK_STEP_FRAME) {
            say("%lluus p%u", (unsigned long long)step->clock_us, step->player.number);
        }
    }
    rtk_trace_cursor_destroy(cursor);
}

// Its pointers are no longer valid.
static rtk_step step_at(const rtk_trace *trace, uint64_t index) {
    rtk_trace_cursor *cursor = rtk_trace_cursor_create(trace);
    const rtk_step *found;
    while ((found = rtk_trace_next(cursor)) && found->index != index) {
    }
    rtk_step copy = found ? *found : (rtk_step){0};
    rtk_trace_cursor_destroy(cursor);
    return copy;
}

Test(trace_recorder, a_peers_ticks_count_on_from_the_one_that_it_last_ran_or_loaded) {
    static const uint8_t inputs[PLAYERS * INPUT_BYTES] = {1};
    rtk_trace_writer *writer = begin_trace(NULL);
    uint32_t ann = rtk_trace_add_peer(writer, "ann", 77),
             bob = rtk_trace_add_peer(writer, "bob", 7);
    rtk_trace_advance(writer, ann, inputs, 1);
    rtk_trace_advance(writer, ann, inputs, 1);
    rtk_trace_advance(writer, bob, inputs, 1);
    rtk_trace_load(writer, ann, 1);
    rtk_trace_advance(writer, ann, inputs, 1);
    rtk_trace_confirm(writer, ann, 2, UINT64_C(0x100000009));
    rtk_trace_quit(writer, bob);
    const rtk_trace *trace = finish_trace(writer);
    say_steps(trace);
    expect_said("0:launch 0:start c0 1:launch 1:start c0 0:tick c1? 0:tick c2? 1:tick c1? "
                "0:restore c1 0:tick c2? 0:settle c2 1:quit");
    cr_expect(step_at(trace, 1).seed == 77 && step_at(trace, 9).check == 9);
}

Test(trace_recorder, a_peers_frames_add_up_their_times_but_not_absurd_ones) {
    const float seconds[] = {0.0000016f, 0.5f, -1, NAN, 1e6f, 999999};
    rtk_trace_writer *writer = begin_trace(NULL);
    uint32_t peer = rtk_trace_add_peer(writer, "ann", 1);
    for (int i = 0; i < (int)COUNT(seconds); i++) {
        rtk_trace_frame(writer, peer, i % 5 - 2, seconds[i]);
    }
    const rtk_trace *trace = finish_trace(writer);
    say_steps(trace);
    expect_said("0:launch 0:start c0 0:frame 2us p0 0:frame 500002us p0 0:frame 500002us p1 "
                "0:frame 500002us p2 0:frame 500002us p3 0:frame 999999500002us p0");
    cr_expect(step_at(trace, 2).blend == 1 && step_at(trace, 2).state == RTK_PLAYING);
}

Test(trace_recorder, each_note_that_decides_what_a_machine_runs_becomes_one_step) {
    const rtk_world *world = world_of(start_match(declare_blank_game));
    const rtk_frame first = {.number = 1}, second = {.number = 2};
    const rtk_note notes[] = {
        {RTK_NOTE_STARTING, RTK_SIDE_SERVER, 4, .number = 5, .secret_seed = 6, .epoch = 7},
        {RTK_NOTE_WORLD, RTK_SIDE_SERVER, .world = world},
        {RTK_NOTE_RESTORING, RTK_SIDE_CLIENT, .world = world, .data = "saved", .number = 5},
        {RTK_NOTE_WORLD, RTK_SIDE_CLIENT, .world = world},
        {RTK_NOTE_RESTORING, RTK_SIDE_CLIENT, .world = world},
        {RTK_NOTE_TICK_END, RTK_SIDE_SERVER, .world = world},
        {RTK_NOTE_CONFIRMED, RTK_SIDE_CLIENT, .world = world},
        {RTK_NOTE_DESYNC, RTK_SIDE_CLIENT, .world = world},
        {RTK_NOTE_STATE, .number = RTK_PLAYING},
        {RTK_NOTE_FRAME_BEGIN, .frame = &first, .number = 30, .player = {2}},
        {RTK_NOTE_STATE, .number = RTK_IDLE},
        {RTK_NOTE_FRAME_BEGIN, .frame = &first},
        {RTK_NOTE_FRAME_BEGIN, .frame = &second, .number = 40},
        {RTK_NOTE_RELOADING, .number = 8},
        {RTK_NOTE_PIPELINE, .text = "map"},
    };
    rtk_trace_writer *writer = begin_trace(rtk_world_game(world));
    uint32_t ann =
        rtk_trace_add_machine(writer, "ann", &(rtk_machine_desc){.now_us = 9, .headless = true});
    for (size_t i = 0; i < COUNT(notes); i++) {
        rtk_trace_note(writer, ann, &notes[i]);
    }
    const rtk_trace *trace = finish_trace(writer);
    say_steps(trace);
    expect_said("0:launch 0:start s4 0:settle s0 0:world c0 0:restore c0 0:settle c0 0:desync c0 "
                "0:frame 30us p2 0:leave 0:wind-up 0:frame 40us p0 0:reload 0:pipeline");
    const rtk_step launch = step_at(trace, 0), start = step_at(trace, 1);
    cr_expect(launch.headless && launch.clock_us == 9);
    cr_expect(start.seed == 5 && start.secret_seed == 6 && start.epoch == 7 && !start.world.size);
    cr_expect(step_at(trace, 3).world.size == 5 && step_at(trace, 11).version == 8);
    cr_expect_eq(step_at(trace, 6).check, (uint32_t)rtk_world_hash(world));
}

Test(trace_recorder, only_the_first_desync_of_each_machine_keeps_its_world) {
    rtk_match *match = start_match(declare_blank_game);
    rtk_trace_writer *writer = begin_trace(NULL);
    rtk_trace_add_peer(writer, "annabel", 1);
    rtk_trace_add_peer(writer, "bob", 1);
    for (uint32_t i = 0; i < 4; i++) {
        step(match);
        rtk_trace_note(writer, i % 2, &(rtk_note){RTK_NOTE_DESYNC, .world = world_of(match)});
    }
    const rtk_trace *trace = finish_trace(writer);
    for (uint32_t i = 0; i < rtk_trace_get_info(trace)->world_count; i++) {
        say("%s@%u", rtk_trace_get_world(trace, i)->machine, rtk_trace_get_world(trace, i)->tick);
    }
    expect_said("annabel@1 bob@2");
}
