// The trace format: what is written comes back, and no other bytes do any harm.
#include "rig/traces.h"

#include <retick/containers.h>

TestSuite(trace, .fini = close_rig);

// ---- Steps of every kind, generated from a seed

enum {
    FIRST_STEADY_SEED = 10
};

typedef struct sampled {
    rtk_random chance;
    uint32_t machines;
    uint64_t time_us;
    uint8_t inputs[PLAYERS * INPUT_BYTES], noise[64];
    rtk_command commands[2];
    rtk_record record;
    rtk_devices devices;
    bool is_steady; // each step differs little from those before it, as in real play
    rtk_step steady;
} sampled;

static uint32_t below(sampled *from, uint32_t limit) {
    return rtk_random_below(&from->chance, limit);
}

static uint64_t any_number(sampled *from) {
    uint64_t bits = rtk_random_bits(&from->chance);
    return bits >> below(from, 64);
}

static rtk_bytes any_bytes(sampled *from) {
    uint32_t at = below(from, sizeof from->noise);
    from->noise[at] = (uint8_t)any_number(from);
    return (rtk_bytes){from->noise, below(from, 2) ? 0 : below(from, sizeof from->noise)};
}

static void sample_record(sampled *from, rtk_step *step) {
    uint32_t at = below(from, sizeof from->inputs);
    from->inputs[at] = (uint8_t)below(from, 2);
    for (int i = 0; i < 2; i++) {
        from->commands[i].player.number = below(from, PLAYERS + 1);
        from->commands[i].encoded = any_bytes(from);
    }
    from->record = (rtk_record){sizeof(rtk_record), step->tick,     below(from, 1 << PLAYERS),
                                from->inputs,       from->commands, .command_count = 0};
    from->record.command_count = below(from, 3);
    from->record.patch = any_bytes(from);
    from->record.restricted = any_bytes(from);
    from->record.version = below(from, 3);
    step->record = &from->record;
    step->predicted = below(from, 2);
}

static void sample_frame(sampled *from, rtk_step *step) {
    static const float odd_blends[] = {1, 0, -0.0f, 1e-9f, 7};
    step->clock_us = any_number(from);
    step->blend = below(from, 2) ? (float)below(from, 1000000) / 1e6f : odd_blends[below(from, 5)];
    step->player.number = below(from, PLAYERS + 1);
    step->state = (rtk_state)below(from, 5);
    step->ending = (rtk_ending)below(from, 5);
    from->devices.down[below(from, RTK_KEY_COUNT)] ^= true;
    from->devices.pressed[below(from, RTK_KEY_COUNT)] ^= true;
    from->devices.axes[below(from, RTK_AXIS_COUNT)] = step->blend;
    from->devices.pointer.y = (float)below(from, 3);
    rtk_text_set(from->devices.typed, "%s", below(from, 2) ? "" : "h\xc3\xa9");
    step->devices = &from->devices;
}

// Players return to earlier inputs, some of which are too old for the codec to remember.
static void change_an_input(sampled *from) {
    uint32_t choice = below(from, 2) ? below(from, 3) : below(from, 200);
    memset(from->inputs + below(from, PLAYERS) * INPUT_BYTES + 1, (int)choice, INPUT_BYTES - 1);
}

static void change_one_thing(sampled *from) {
    static const float blends[] = {0, 0.999999f, 0.99999994f, 1, -1, 2.5f};
    rtk_step *steady = &from->steady;
    uint32_t value = below(from, 3);
    switch (below(from, 24)) {
    case 0: steady->player.number = value; break;
    case 1: steady->state = (rtk_state)value; break;
    case 2: steady->ending = (rtk_ending)value; break;
    case 3: steady->blend = blends[below(from, COUNT(blends))]; break;
    case 4: steady->version = value; break;
    case 5: steady->check = value; break;
    case 6: steady->tick += value; break;
    case 7: from->devices.pointer.x = (float)value; break;
    case 8: from->devices.axes[RTK_AXIS_COUNT - 1] = (float)value; break;
    case 9: from->devices.down[RTK_KEY_COUNT - 1] ^= true; break;
    case 10: rtk_text_set(from->devices.typed, "%s", &"ab"[value]); break;
    case 11: from->record.players = value; break;
    case 12: from->time_us += value; break;
    default: change_an_input(from);
    }
}

static rtk_step sample_steady_step(sampled *from) {
    change_one_thing(from);
    const rtk_step *steady = &from->steady;
    rtk_step step = {.struct_size = sizeof step, .time_us = from->time_us += below(from, 2)};
    if (from->machines < 2) {
        step.machine = from->machines++;
        step.name = "";
        step.version = step.machine + 7;
        step.time_us = from->time_us += 1000;
        return step;
    }
    step.machine = below(from, 8) == 0;
    step.kind =
        below(from, 2) ? RTK_STEP_TICK : (rtk_step_kind)(1 + below(from, RTK_STEP_PIPELINE));
    if (step.kind < RTK_STEP_FRAME) {
        step.side = below(from, 4) ? RTK_SIDE_CLIENT : RTK_SIDE_SERVER;
        step.tick = steady->tick;
    }
    if (step.kind == RTK_STEP_START) {
        step.epoch = UINT32_MAX - steady->version;
    } else if (step.kind == RTK_STEP_TICK) {
        from->record = (rtk_record){sizeof(rtk_record), step.tick, from->record.players,
                                    from->inputs, .version = steady->version};
        step.record = &from->record;
    } else if (step.kind == RTK_STEP_FRAME) {
        step.clock_us = from->time_us;
        step.blend = steady->blend;
        step.player = steady->player;
        step.state = steady->state;
        step.ending = steady->ending;
        step.devices = &from->devices;
    } else if (step.side && step.kind != RTK_STEP_RESTORE) {
        step.has_check = true;
        step.check = steady->check;
    }
    step.version = step.kind == RTK_STEP_RELOAD ? steady->version : 0;
    step.name = step.kind == RTK_STEP_PIPELINE ? "map" : NULL;
    return step;
}

static rtk_step sample_step(sampled *from) {
    if (from->is_steady) {
        return sample_steady_step(from);
    }
    rtk_step step = {.struct_size = sizeof step};
    step.time_us = from->time_us += below(from, 2) ? 0 : any_number(from);
    if (from->machines == 0 || below(from, 50) == 0) {
        step.machine = from->machines++;
        step.name = "n\xc3\xa4me";
        step.headless = below(from, 2);
        step.seed = any_number(from);
        step.clock_us = any_number(from);
        return step;
    }
    step.machine = below(from, from->machines);
    step.kind = (rtk_step_kind)(1 + below(from, RTK_STEP_QUIT));
    if (step.kind < RTK_STEP_FRAME) {
        step.side = below(from, 2) ? RTK_SIDE_CLIENT : RTK_SIDE_SERVER;
        step.tick = (uint32_t)any_number(from);
    }
    if (step.kind == RTK_STEP_START) {
        step.seed = any_number(from);
        step.secret_seed = any_number(from);
    } else if (step.kind == RTK_STEP_TICK) {
        sample_record(from, &step);
    } else if (step.kind == RTK_STEP_FRAME) {
        sample_frame(from, &step);
    } else if (step.side && step.kind != RTK_STEP_RESTORE) {
        step.has_check = below(from, 4);
        step.check = step.has_check ? (uint32_t)any_number(from) : 0;
    }
    step.world = step.kind <= RTK_STEP_WORLD ? any_bytes(from) : step.world;
    return step;
}

static sampled seeded(uint64_t seed) {
    return (sampled){.chance = rtk_random_seeded(seed), .is_steady = seed >= FIRST_STEADY_SEED};
}

static void write_sampled(uint64_t seed, int count, int steps_per_chunk) {
    rtk_trace_writer *writer = begin_trace(NULL);
    sampled from = seeded(seed);
    for (int i = 1; i <= count; i++) {
        rtk_step step = sample_step(&from);
        rtk_trace_set_time(writer, step.time_us);
        rtk_trace_write_step(writer, &step);
        if (i % steps_per_chunk == 0) {
            rtk_trace_write_chunk(writer, "mine", (rtk_bytes){(const uint8_t *)&i, sizeof i});
        }
    }
    cr_assert_eq(rtk_trace_writer_close(writer), RTK_OK);
}

#define SAME(field)                                                                                \
    same_bytes((rtk_bytes){(const uint8_t *)&a->field, sizeof a->field},                           \
               (rtk_bytes){(const uint8_t *)&b->field, sizeof b->field})

static bool same_record(const rtk_record *a, const rtk_record *b) {
    bool same = SAME(struct_size) && SAME(tick) && SAME(players) && SAME(command_count) &&
                SAME(version) && memcmp(a->inputs, b->inputs, (size_t)PLAYERS * INPUT_BYTES) == 0 &&
                same_bytes(a->patch, b->patch) && same_bytes(a->restricted, b->restricted);
    for (uint32_t i = 0; same && i < a->command_count; i++) {
        same =
            SAME(commands[i].player) && same_bytes(a->commands[i].encoded, b->commands[i].encoded);
    }
    return same;
}

static bool same_step(const rtk_step *a, const rtk_step *b) {
    return SAME(kind) && SAME(machine) && SAME(time_us) && SAME(side) && SAME(tick) &&
           SAME(predicted) && SAME(headless) && SAME(has_check) && SAME(check) && SAME(seed) &&
           SAME(secret_seed) && SAME(clock_us) && SAME(blend) && SAME(player) && SAME(state) &&
           SAME(ending) && SAME(struct_size) && SAME(epoch) && SAME(version) &&
           same_bytes(a->world, b->world) && (!a->name || strcmp(a->name, b->name) == 0) &&
           (!a->record || same_record(a->record, b->record)) &&
           (!a->devices ||
            (SAME(devices->down) && SAME(devices->pressed) && SAME(devices->axes) &&
             SAME(devices->pointer) && !strcmp(a->devices->typed, b->devices->typed)));
}

// Returns how many steps the trace has, which must be the seed's first ones.
static uint64_t expect_sampled(const rtk_trace *trace, uint64_t seed) {
    sampled from = seeded(seed);
    rtk_trace_cursor *cursor = rtk_trace_cursor_create(trace);
    uint64_t count = 0;
    for (const rtk_step *read; (read = rtk_trace_next(cursor)); count++) {
        rtk_step step = sample_step(&from);
        if (!same_step(&step, read) || read->index != count) {
            cr_assert_fail("step %d of seed %d differs", (int)count, (int)seed);
        }
    }
    rtk_trace_cursor_destroy(cursor);
    return count;
}

Test(trace, gives_back_every_step_as_it_was_written) {
    for (uint64_t seed = 0; seed < FIRST_STEADY_SEED + 3; seed++) {
        write_sampled(seed, 3000, 1000);
        rtk_trace *trace = open_first(written.size);
        cr_assert(trace, "%s", problem);
        cr_expect_eq(expect_sampled(trace, seed), 3000);
        cr_expect(rtk_trace_get_info(trace)->whole);
        cr_expect_str_eq(rtk_trace_get_info(trace)->build, "1.2");
        cr_expect(same_bytes(rtk_trace_find_chunk(trace, "mine"),
                             (rtk_bytes){(const uint8_t *)&(int){3000}, sizeof(int)}));
        rtk_trace_close(trace);
    }
}

Test(trace, opens_as_far_as_it_goes_when_cut_at_any_byte) {
    write_sampled(1, 60, 10);
    uint64_t count = 0;
    bool has_opened = false;
    for (size_t size = 0; size < written.size; size++) {
        rtk_trace *trace = open_first(size);
        cr_assert(trace || (!has_opened && strstr(problem, size ? "cut off" : "empty")));
        if (trace) {
            uint64_t more = expect_sampled(trace, 1);
            cr_assert(more == count || more == count + 10);
            cr_assert_not(rtk_trace_get_info(trace)->whole);
            count = more;
            has_opened = true;
        }
        rtk_trace_close(trace);
    }
    cr_expect_eq(count, 60);
}

Test(trace, is_refused_if_any_byte_is_damaged) {
    write_sampled(2, 40, 10);
    for (size_t at = 0; at < written.size; at++) {
        written.data[at] ^= (uint8_t)(1 << at % 8);
        cr_assert_null(open_first(written.size), "byte %zu", at);
        cr_assert(strstr(problem, at < 4                           ? "not a Retick"
                                  : at / 4 == 2 && written.data[8] ? "newer"
                                                                   : "damaged"),
                  "%s", problem);
        written.data[at] ^= (uint8_t)(1 << at % 8);
    }
}

Test(trace, survives_nonsense_that_has_the_right_checksums) {
    sampled from = {.chance = rtk_random_seeded(3)};
    int refused = 0;
    for (int round = 0; round < 2000; round++) {
        write_sampled(4, 8, 100);
        uint8_t body[200] = {8, 100}; // the first step's index, and how many follow
        for (size_t i = round % 2 ? 2 : 0; i < sizeof body; i++) {
            body[i] = (uint8_t)any_number(&from);
        }
        append_chunk(round % 2 ? "STEP" : "WRLD",
                     (rtk_bytes){body, 2 + below(&from, sizeof body - 2)});
        rtk_trace *trace = open_first(written.size);
        refused += !trace;
        rtk_trace_close(trace);
    }
    cr_expect_gt(refused, 1000);
}

Test(trace, skips_chunks_of_kinds_that_it_does_not_know) {
    write_sampled(5, 30, 100);
    written.size -= RT_CHUNK_HEAD_BYTES + RT_CHUNK_TAIL_BYTES;
    append_chunk("NEW!", BYTES("anything"));
    append_chunk("DONE", BYTES(""));
    rtk_trace *trace = open_first(written.size);
    cr_assert(trace && rtk_trace_get_info(trace)->whole);
    cr_expect_eq(expect_sampled(trace, 5), 30);
    rtk_trace_close(trace);
}

// If this fails, the format has changed, and traces that users have kept no longer open.
Test(trace, keeps_the_bytes_of_version_1) {
    write_sampled(6, 3000, 5000);
    expect_file_hash(UINT64_C(0x8ece10e5e2f96f3b));
    write_sampled(FIRST_STEADY_SEED, 20000, 30000);
    expect_file_hash(UINT64_C(0x0e608dac356bed9f));
}

Test(trace, keeps_a_key_that_was_tapped_between_two_frames) {
    rtk_trace_writer *writer = begin_trace(NULL);
    rtk_trace_write_step(writer, &(rtk_step){sizeof(rtk_step), RTK_STEP_LAUNCH, .name = "ann"});
    rtk_devices tap = {.pressed = {[1] = true}};
    rtk_trace_write_step(writer, &(rtk_step){sizeof(rtk_step), RTK_STEP_FRAME, .devices = &tap});
    cr_assert_eq(rtk_trace_writer_close(writer), RTK_OK);
    rtk_trace *trace = open_first(written.size);
    rtk_trace_cursor *cursor = rtk_trace_cursor_create(trace);
    rtk_trace_next(cursor);
    cr_expect(rtk_trace_next(cursor)->devices->pressed[1]);
    rtk_trace_cursor_destroy(cursor);
    rtk_trace_close(trace);
}

Test(trace, screen_size_and_widget_click_are_kept_for_each_frame_with_no_step_of_their_own) {
    const rtk_screen_input inputs[] = {
        {.size = {640, 480}}, {.size = {640, 480}}, {1, UINT64_MAX, {1, 2}, 3}, {0}};
    rtk_trace_writer *writer = begin_trace(NULL);
    rtk_trace_write_step(writer, &(rtk_step){sizeof(rtk_step), RTK_STEP_LAUNCH, .name = "ann"});
    for (size_t i = 0; i < COUNT(inputs); i++) {
        rtk_trace_write_step(writer,
                             &(rtk_step){sizeof(rtk_step), RTK_STEP_FRAME, .screen = inputs[i]});
    }
    cr_assert_eq(rtk_trace_writer_close(writer), RTK_OK);
    rtk_trace *trace = open_first(written.size);
    rtk_trace_cursor *cursor = rtk_trace_cursor_create(trace);
    rtk_trace_next(cursor);
    for (const rtk_screen_input *a = inputs; a < inputs + COUNT(inputs); a++) {
        const rtk_step *step = rtk_trace_next(cursor);
        const rtk_screen_input *b = &step->screen;
        cr_expect(step->kind == RTK_STEP_FRAME && step->index == 1 + (uint64_t)(a - inputs));
        cr_expect(SAME(held_widget) && SAME(released_widget) && SAME(size) && SAME(release_x));
    }
    rtk_trace_cursor_destroy(cursor);
    rtk_trace_close(trace);
}
