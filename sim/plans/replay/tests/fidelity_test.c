// A replay does to a game all that the run did, and its trace stays small.
#include "base/digest.h"
#include "cluster/observer.h"
#include "generate/random_run.h"
#include "replay/compare.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[] = "/tmp/retick-replay-XXXXXX";
static sandbox_image *image;
static char *error;

static void load_arena(void) {
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    image = sandbox_image_load(ARENA_GAME, &error);
    cr_assert(image, "%s", error);
}

static void clean_up(void) {
    sandbox_image_free(image);
    rmdir("traces");
    rmdir(folder);
}

TestSuite(fidelity, .init = load_arena, .fini = clean_up);

static run_options recorded(uint64_t seed) {
    return (run_options){.seed = seed, .name = "test", .out_dir = ".", .record = true};
}

static saved_run *take_trace(outcome *result) {
    cr_assert_eq(result->findings.count, 0, "%s", result->findings.items[0].message);
    outcome_clear(result);
    glob_t found;
    cr_assert_eq(glob("traces/test-*.rtk", 0, NULL, &found), 0);
    saved_run *run = saved_run_open(found.gl_pathv[0], &error);
    cr_assert(run, "%s", error);
    unlink(found.gl_pathv[0]);
    globfree(&found);
    return run;
}

// Sums up what the game's code was called for and given, on both sides.
static void sum_note(void *context, const rtk_note *note) {
    uint64_t *sum = context;
    if (note->kind == RTK_NOTE_CALL_BEGIN || note->kind == RTK_NOTE_VIEW_BEGIN) {
        uint64_t values[] = {note->code->index, note->side, note->tick,   note->predicted,
                             note->entity.slot, note->fate, note->number, note->local_entity.slot};
        *sum = digest_bytes(*sum, values, sizeof values);
    } else if (note->kind == RTK_NOTE_FRAME_BEGIN) {
        const rtk_devices *devices = note->frame->devices;
        *sum = digest_bytes(*sum, devices, offsetof(rtk_devices, typed));
        *sum = digest_bytes(*sum, (float[]){note->blend, note->frame->dt}, 2 * sizeof(float));
        *sum = digest_number(*sum, note->confirmed ? rtk_world_hash(note->confirmed) : 0);
        *sum = digest_number(*sum, note->world ? rtk_world_hash(note->world) : 0);
    } else if (note->kind == RTK_NOTE_TICK_END || note->kind == RTK_NOTE_ROLLBACK) {
        *sum = digest_number(*sum, rtk_world_hash(note->world));
    }
}

static void sum_live_note(void *context, const cluster_machine *machine, const rtk_note *note) {
    const sandbox *box = sandbox_owner_of((uintptr_t)machine->game).box;
    sum_note((uint64_t *)context + sandbox_get_environment(box)->slot, note);
}

// Runs the plan that the trace holds, and returns the run's digest.
static uint64_t run_again(const saved_run *run, uint64_t *sums) {
    outcome result = {0};
    cluster *sim = cluster_create(image, &run->options, &result, &error);
    cluster_add_observer(sim, (cluster_observer){.note = sum_live_note, .context = sums});
    const plan *steps = &run->metadata.steps;
    for (size_t i = 0; i < steps->actions.count; i++) {
        cluster_run_until(sim, steps->actions.items[i].at_us);
        cr_assert(cluster_apply(sim, &steps->actions.items[i], &error), "%s", error);
    }
    cluster_run_until(sim, steps->end_us);
    cluster_finish(sim);
    cluster_destroy(sim);
    uint64_t digest = result.digest;
    outcome_clear(&result);
    return digest;
}

static uint64_t sum_replay(replay_desc desc) {
    uint64_t sum = 0;
    desc.observer = (rtk_observer){sum_note, &sum, 0};
    replay *play = replay_open(&desc, &error);
    cr_assert(replay_run_to(play, UINT64_MAX), "%s", replay_error(play));
    replay_close(play);
    return sum;
}

Test(fidelity, each_machine_gets_the_calls_that_it_got_in_the_run) {
    for (uint64_t seed = 1; seed <= (IS_SLOW ? 2 : 8); seed++) {
        run_options options = recorded(seed);
        outcome result = {0};
        cr_assert(random_run(&(random_run_desc){image, &options, .limits = {.ticks = 300}}, &result,
                             &error));
        uint64_t digest = result.digest;
        saved_run *run = take_trace(&result);
        uint64_t sums[RTK_TRACE_MAX_MACHINES] = {0};
        cr_expect_eq(run_again(run, sums), digest, "the plan of seed %d changed", (int)seed);

        replay_verdict verdict;
        cr_assert(replay_compare(run, image, &verdict, &error), "%s", error);
        cr_expect(verdict.as_recorded && verdict.result.findings.count == 0);
        for (uint32_t i = 0; rtk_trace_machine_name(run->trace, i); i++) {
            cr_expect_eq(sum_replay((replay_desc){run, image, i, .history = verdict.history}),
                         sums[i], "seed %d, machine %u", (int)seed, i);
        }
        replay_verdict_clear(&verdict);
        saved_run_close(run);
    }
}

// Each player changes input six times a second, on a link that makes every change a rollback.
static saved_run *record_four_players(uint32_t seconds, uint32_t frame_rate) {
    static const char *const names[] = {"a", "b", "c", "d"};
    plan steps = {.seed = 1, .end_us = seconds * UINT64_C(1000000)};
    plan_add(&steps, &(action){.kind = ACTION_START, .machine = "server", .start.headless = true});
    plan_add(&steps, &(action){.kind = ACTION_HOST, .machine = "server"});
    for (int i = 0; i < 4; i++) {
        action link = {
            .kind = ACTION_LINK, .machine = names[i], .link.struct_size = sizeof link.link};
        cr_assert(rtk_netsim_parse_link("delay 60ms 10ms loss 2%", &link.link, NULL));
        plan_add(&steps, &(action){.kind = ACTION_START,
                                   .machine = names[i],
                                   .start.pace.frame_rate = frame_rate});
        plan_add(&steps, &link);
        plan_add(&steps, &(action){.kind = ACTION_JOIN, .machine = names[i]});
    }
    rtk_random random = rtk_random_seeded(1);
    for (uint32_t i = 0; i < seconds * 24; i++) {
        uint64_t bits = rtk_random_bits(&random);
        int8_t input[] = {(int8_t)(bits % 3 - 1), (int8_t)(bits / 3 % 3 - 1), (int8_t)(bits >> 32),
                          (int8_t)(bits / 9 % 3)};
        plan_add(&steps, &(action){i * UINT64_C(1000000) / 24, ACTION_INPUT, names[i % 4],
                                   .data = input, .data_size = sizeof input});
    }
    run_options options = recorded(1);
    outcome result = {0};
    cr_assert(cluster_run_plan(image, &options, &steps, &result, &error));
    cr_assert_gt(result.figures.rollbacks, seconds * 24);
    plan_clear(&steps);
    return take_trace(&result);
}

Test(fidelity, a_minute_of_four_players_takes_at_most_250_kb_even_at_144_frames_a_second) {
    uint32_t seconds = IS_SLOW ? 12 : 60;
    saved_run *run = record_four_players(seconds, 144);
    cr_expect_leq(run->file.size, 250000 * seconds / 60, "it takes %zu bytes", run->file.size);
    saved_run_close(run);
}

typedef struct step_counts {
    uint64_t of_kind[RTK_STEP_QUIT + 1];
    uint64_t settled_hashes;
} step_counts;

static step_counts count_steps(replay_desc desc) {
    step_counts counts = {0};
    replay *play = replay_open(&desc, &error);
    for (const rtk_step *step; (step = replay_peek(play));) {
        rtk_step_kind kind = step->kind;
        cr_assert(replay_step(play));
        counts.of_kind[kind]++;
        if (kind == RTK_STEP_SETTLE) {
            counts.settled_hashes += rtk_world_hash(replay_latest_world(play));
        }
    }
    replay_close(play);
    return counts;
}

Test(fidelity, leaving_out_frames_or_rollbacks_keeps_the_settled_ticks) {
    saved_run *run = record_four_players(2, 60);
    step_counts all = count_steps((replay_desc){run, image, .machine = 1});
    step_counts frameless = count_steps((replay_desc){run, image, 1, .no_frames = true});
    step_counts straight = count_steps((replay_desc){run, image, 1, .no_rollbacks = true});
    cr_expect(all.of_kind[RTK_STEP_FRAME] && all.of_kind[RTK_STEP_RESTORE]);
    cr_expect(!frameless.of_kind[RTK_STEP_FRAME] && !straight.of_kind[RTK_STEP_RESTORE]);
    cr_expect_eq(frameless.of_kind[RTK_STEP_TICK], all.of_kind[RTK_STEP_TICK]);
    cr_expect_eq(straight.of_kind[RTK_STEP_FRAME], all.of_kind[RTK_STEP_FRAME]);
    cr_expect_eq(frameless.settled_hashes, all.settled_hashes);
    cr_expect_eq(straight.settled_hashes, all.settled_hashes);
    saved_run_close(run);
}
