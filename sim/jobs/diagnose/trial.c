// Plays a trial's two runs, one after the other, and compares them.
#include "base/digest.h"
#include "diagnose/runner.h"
#include "game/ignored.h"

#include <retick/adapter.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    FALLBACK_TIMEOUT_US = 10 * 1000 * 1000, // a trial may hang where the run didn't
    LOADING_ALLOWANCE_US = 10 * 1000 * 1000,
    // Few diagnoses need more trials than this, so the count is what a slow game is held to first.
    BUDGET_TRIALS = 64,
    BUDGET_US = 30 * 1000 * 1000,
    MOST_BUDGET_US = 120 * 1000 * 1000,
    LARGER_HEAP_FACTOR = 4,
    FROZEN_TIME_US = 1,
};

void format_into(char *text, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
}

const char *file_name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

tick_facts *facts_at(const runner *run, uint32_t tick) {
    return tick - run->first_tick < run->tick_count ? &run->ticks[tick - run->first_tick] : NULL;
}

const char *running_code(const runner *run) {
    if (*run->code || !run->step) {
        return *run->code ? run->code : "the game's start-up";
    }
    switch (run->step->kind) {
    case RTK_STEP_START: return "create";
    case RTK_STEP_WORLD:
    case RTK_STEP_RESTORE: return "load";
    case RTK_STEP_TICK: return "save";
    case RTK_STEP_FRAME: return "frame";
    case RTK_STEP_LEAVE:
    case RTK_STEP_QUIT: return "destroy";
    default: return "local code";
    }
}

// ---- Setting a run up

// Where the two are made equal, both get the control's traits, and zeros as their fills.
static sandbox_environment environment_for(const runner *run) {
    const sandbox_environment *own = !run->control             ? &run->bench->control_environment
                                     : run->setup->environment ? run->setup->environment
                                                               : &run->bench->suspect_environment;
    sandbox_environment environment = run->bench->control_environment;
    unsigned live = run->setup->live;
    environment.heap_fill = live & FACTOR_HEAP_FILL ? own->heap_fill : 0;
    environment.stack_fill = live & FACTOR_STACK_FILL ? own->stack_fill : 0;
    environment.clock_offset_us = (live & FACTOR_CLOCK ? own : &environment)->clock_offset_us;
    environment.identity = (live & FACTOR_IDENTITY ? own : &environment)->identity;
    environment.random_seed = (live & FACTOR_RANDOM ? own : &environment)->random_seed;
    environment.heap_order = (live & FACTOR_HEAP_ORDER ? own : &environment)->heap_order;
    environment.heap_limit_bytes *= run->setup->has_larger_heap ? LARGER_HEAP_FACTOR : 1;
    if (live & FACTOR_PLACE) {
        environment.slot = own->slot;
        environment.address_seed = own->address_seed;
    }
    return environment;
}

static void *(*games_own_create)(const rtk_setup *setup);

static bool never_a_replay(rtk_host *host) {
    (void)host;
    return false;
}

static void *create_without_replays(const rtk_setup *setup) {
    setup->host->is_replay = never_a_replay;
    return games_own_create(setup);
}

static bool watches_tick(const runner *run) {
    rtk_step_kind kind = run->step->kind;
    return run->is_own && run->step->tick == run->setup->tick &&
           (kind == RTK_STEP_TICK || kind == RTK_STEP_START);
}

static void take_note(void *context, const rtk_note *note) {
    runner *run = context;
    bool begins = note->kind == RTK_NOTE_CALL_BEGIN || note->kind == RTK_NOTE_VIEW_BEGIN;
    if (!begins && note->kind != RTK_NOTE_CALL_END && note->kind != RTK_NOTE_VIEW_END) {
        return;
    }
    bool is_watched = note->side != RTK_SIDE_LOCAL && watches_tick(run);
    bool wipes = is_watched && run->setup->wipe_stack && run->step->kind == RTK_STEP_TICK;
    if (wipes) {
        stack_wipe_switch(run->box, false);
    }
    run->live_world = note->world;
    sources_look(run);
    variables_look(run);
    if (is_watched && run->setup->find_writer) {
        fields_mark(run, note->world, begins ? NULL : note->code->name);
    }
    FORMAT_INTO(run->code, "%s", begins ? note->code->name : "");
    sources_steer(run);
    if (wipes && begins) {
        stack_wipe_switch(run->box, true);
    }
}

static bool open_run(runner *run, uint32_t machine) {
    sandbox_environment environment = environment_for(run);
    char *error = NULL;
    run->play = replay_open(&(replay_desc){.run = run->bench->run,
                                           .image = run->bench->image,
                                           .machine = machine,
                                           .environment = &environment,
                                           .observer = {take_note, run, UINT64_MAX}},
                            &error);
    free(error);
    if (!run->play || !replay_copy(run->play)->game) {
        return false;
    }
    run->box = replay_copy(run->play)->box;
    sandbox_set_timeout(run->box, run->setup->wipe_stack ? 0 : trial_timeout_us(run->bench->run));
    rtk_adapter *adapter = (rtk_adapter *)rtk_game_get_info(replay_copy(run->play)->game)->adapter;
    run->result->is_adapter = adapter;
    run->result->has_own_hash = adapter && adapter->hash;
    if (adapter && run->setup->hide_replays) {
        games_own_create = adapter->create;
        adapter->create = create_without_replays;
    }
    if (adapter) {
        callbacks_open(run, adapter);
    }
    sources_open(run);
    return true;
}

// ---- Steps

static void change_frame(rtk_step *step, frame_change change) {
    if (change == FRAMES_SHORTER) {
        step->clock_us /= 3;
        step->blend /= 3;
    } else if (change == FRAMES_OTHER_PLAYER) {
        step->player.number = step->player.number == 1 ? 2 : 1;
    }
}

// A client gets its worlds and patches from this trial's control, whose match may have gone
// another way than the recorded one.
static void feed(const runner *run, rtk_step *step, rtk_record *record, unsigned needs) {
    const tick_facts *source = facts_at(run->control, step->tick);
    if (!source || !source->is_known || needs == FACTOR_PAST || step->side != RTK_SIDE_CLIENT ||
        run->bench->control.side != RTK_SIDE_SERVER) {
        return;
    }
    bool was_settled = rtk_ticks_after(step->tick, run->bench->suspect.settled_tick) <= 0;
    if (step->kind == RTK_STEP_WORLD && source->world.data) {
        step->world = source->world;
    } else if (step->kind == RTK_STEP_TICK && (!step->predicted || (!needs && was_settled))) {
        *record = *step->record;
        record->patch = source->patch;
        record->restricted = (rtk_bytes){0}; // those rows are cut from the recorded worlds
        step->predicted &= !rtk_trace_get_info(run->bench->run->trace)->has_server_phase;
        step->record = record;
    }
}

static void write_bytes(void *stream, rtk_bytes bytes) {
    fwrite(bytes.data, 1, bytes.size, stream);
}

static bool holds_pointers(rtk_bytes bytes, const sandbox *box) {
    for (size_t at = 0; at + sizeof(uintptr_t) <= bytes.size; at++) {
        uintptr_t word;
        memcpy(&word, bytes.data + at, sizeof word);
        if (sandbox_is_machine_address(word) && sandbox_owner_of(word).box == box) {
            return true;
        }
    }
    return false;
}

// Marks which of the control's worlds the suspect will load, before there are any.
static const uint8_t wanted[1];

static void keep_for_suspect(const runner *run, tick_facts *facts, const rtk_world *world) {
    rtk_bytes patch = replay_patch(run->play);
    if (patch.size) {
        facts->patch =
            (rtk_bytes){memcpy(must_allocate(patch.size, 1), patch.data, patch.size), patch.size};
    }
    if (facts->world.data) {
        char *saved;
        size_t size;
        FILE *stream = must_have(open_memstream(&saved, &size));
        rtk_world_save(world, write_bytes, stream);
        fclose(stream);
        facts->world = (rtk_bytes){(const uint8_t *)saved, size};
        run->result->loaded_pointers |= holds_pointers(facts->world, run->box);
    }
}

static void after_own_step(runner *run) {
    const rtk_step *step = run->step;
    const rtk_world *world = replay_world(run->play, run->side, step->tick);
    tick_facts *facts = facts_at(run, step->tick);
    if (step->kind == RTK_STEP_WORLD) {
        memset(run->ticks, 0, run->tick_count * sizeof *run->ticks);
    }
    if (step->kind == RTK_STEP_WORLD || step->kind == RTK_STEP_RESTORE) {
        run->interloper = "load";
    }
    variables_after_step(run);
    if (!facts || !world || (step->kind != RTK_STEP_START && step->kind != RTK_STEP_TICK)) {
        return;
    }
    facts->is_known = true;
    facts->hash = ignored_hash(&run->bench->run->options, world);
    if (run->setup->find_earlier && (run->result->has_own_hash || run->setup->only)) {
        facts->digest = fields_digest(run, world);
    }
    if (run->setup->find_writer && watches_tick(run)) {
        fields_mark(run, world, NULL);
    }
    run->interloper = NULL;
    if (!run->control) {
        keep_for_suspect(run, facts, world);
    }
}

static void before_own_tick(runner *run) {
    variables_before_tick(run);
    if (run->setup->find_writer && watches_tick(run)) {
        run->marks.count = 0;
        run->marked_interloper = run->interloper;
        fields_mark(run, replay_world(run->play, run->side, run->step->tick - 1), NULL);
    }
}

// The tick of a fault is of no use to the control, and a hang there would cost a timeout.
static bool is_spared(const runner *run, const script_step *next) {
    const script *suspect = &run->bench->suspect;
    return !run->control && run->bench->symptom != FINDING_DESYNC &&
           next->step.index == suspect->steps.items[suspect->steps.count - 1].step.index;
}

static bool take(runner *run, const script_step *next, bool is_plain) {
    rtk_step step = next->step;
    rtk_record record;
    unsigned live = run->setup->live;
    if (!(live & FACTOR_CLOCK)) {
        sandbox_set_time(run->box, 0); // drops what earlier readings have added
        sandbox_set_time(run->box, FROZEN_TIME_US);
        step.time_us = FROZEN_TIME_US;
    } else if (is_plain && run->control && !run->bench->keeps_pace) {
        step.time_us += step.time_us / 3; // no two machines have the same time between ticks
    }
    step.headless |= !(live & (FACTOR_FRAMES | FACTOR_PAST));
    if (run->control && !is_plain) {
        change_frame(&step, run->setup->frames);
        feed(run, &step, &record, next->needs);
    }
    run->step = &step;
    run->is_own = (!next->needs || next->needs == FACTOR_ROLLBACKS) && step.side == run->side &&
                  step.kind >= RTK_STEP_START && step.kind <= RTK_STEP_RESTORE;
    sources_before_step(run);
    if (run->is_own && (step.kind == RTK_STEP_TICK || step.kind == RTK_STEP_START)) {
        before_own_tick(run);
    }
    if (is_spared(run, next)) {
        run->step = NULL;
        return true;
    }
    bool wipes = run->setup->wipe_stack && step.kind == RTK_STEP_START && watches_tick(run);
    stack_wipe_switch(run->box, wipes);
    bool went_well = replay_take(run->play, &step);
    stack_wipe_switch(run->box, false);
    if (went_well) {
        sources_look(run);
        variables_look(run);
        run->interloper = step.kind == RTK_STEP_FRAME ? "frame" : run->interloper;
    } else if (run->control) {
        run->result->has_tick = step.side != 0;
        run->result->tick = step.tick;
        FORMAT_INTO(run->result->fault_code, "%s", running_code(run));
    }
    if (went_well && run->is_own) {
        after_own_step(run);
    } else if (step.kind == RTK_STEP_SETTLE && !next->needs) {
        variables_settle(run, step.tick);
    }
    run->step = NULL;
    return went_well;
}

// Only here may a shorter timeout stand for the run's, as any earlier call is known to end.
static bool take_last(runner *run, const script_step *last, bool is_plain) {
    if (run->bench->hang_timeout_us && !run->setup->has_full_timeout) {
        sandbox_set_timeout(run->box, run->bench->hang_timeout_us);
    }
    clock_t began = clock();
    bool went_well = take(run, last, is_plain);
    run->result->last_step_us = (uint64_t)(clock() - began) * 1000000 / CLOCKS_PER_SEC;
    return went_well;
}

static void find_refusal(const runner *run) {
    char text[SANDBOX_REFUSAL_BYTES];
    if (run->setup->find_refusal && run->box &&
        sandbox_describe_refusal(run->box, text, sizeof text)) {
        memcpy(run->result->refusal, text, sizeof text);
    }
}

static bool play_script(runner *run, const script *steps) {
    unsigned live = run->setup->live;
    // Frames show the client's side.
    live |= live & FACTOR_FRAMES && steps->side == RTK_SIDE_SERVER ? FACTOR_OTHER_SIDE : 0;
    run->side = steps->side;
    run->ticks = run->ticks ? run->ticks : must_allocate(run->tick_count + 1, sizeof *run->ticks);
    bool went_well = open_run(run, steps->machine);
    for (size_t i = 0; went_well && i < steps->steps.count; i++) {
        const script_step *next = &steps->steps.items[i];
        if (!next->needs || next->needs & live) {
            bool is_last = run->control && i + 1 == steps->steps.count;
            went_well = (is_last ? take_last : take)(run, next, steps == &run->bench->control);
        }
    }
    find_refusal(run);
    return went_well;
}

// ---- The verdict

static bool same_mode(sandbox_float_mode a, sandbox_float_mode b) {
    return a.mxcsr == b.mxcsr && a.x87 == b.x87;
}

static void compare(const runner *suspect) {
    trial_result *result = suspect->result;
    bool has_parted = false, differs = false;
    uint32_t parted_at = 0;
    for (uint32_t i = 0; i < suspect->tick_count; i++) {
        const tick_facts *ours = &suspect->ticks[i], *theirs = &suspect->control->ticks[i];
        if (ours->mode.mxcsr && theirs->mode.mxcsr && !same_mode(ours->mode, theirs->mode)) {
            result->float_modes_differ = true;
            result->suspect_mode = ours->mode;
        }
        if (!ours->is_known || !theirs->is_known) {
            continue;
        }
        result->suspect_hash = digest_number(result->suspect_hash, ours->hash);
        if (!differs) {
            differs = ours->hash != theirs->hash;
            parted_at = has_parted ? parted_at : suspect->first_tick + i;
            has_parted = ours->digest != theirs->digest;
        }
    }
    if (suspect->bench->symptom == FINDING_DESYNC) {
        result->verdict = differs ? TRIAL_SHOWS : TRIAL_CLEAN;
        result->tick = parted_at;
    }
}

static void judge_fault(const runner *suspect, bool went_well) {
    trial_result *result = suspect->result;
    const sandbox_fault *fault = suspect->box ? sandbox_last_fault(suspect->box) : NULL;
    finding_kind kind = !fault                              ? FINDING_INVARIANT
                        : fault->kind == SANDBOX_FAULT_HANG ? FINDING_HANG
                                                            : FINDING_CRASH;
    if (fault) {
        FORMAT_INTO(result->fault, "%s", fault->message);
        result->used_foreign_pointer = fault->kind == SANDBOX_FAULT_FOREIGN_POINTER;
    }
    bool failed = fault || (suspect->play && replay_finding(suspect->play));
    result->verdict = failed && kind == suspect->bench->symptom ? TRIAL_SHOWS
                      : went_well                               ? TRIAL_CLEAN
                                                                : TRIAL_BROKEN;
}

typedef struct trial_job {
    const trial_bench *bench;
    const trial *setup;
} trial_job;

static void conduct(const void *context, void *result) {
    const trial_bench *bench = ((const trial_job *)context)->bench;
    static runner control, suspect;
    control = (runner){bench, ((const trial_job *)context)->setup, .result = result};
    control.tick_count = (uint32_t)bench->control.steps.count;
    control.first_tick = control.tick_count ? bench->control.steps.items[0].step.tick : 0;
    suspect = control;
    suspect.control = &control;
    control.ticks = must_allocate(control.tick_count + 1, sizeof *control.ticks);
    for (size_t i = 0; i < bench->suspect.steps.count; i++) {
        const rtk_step *step = &bench->suspect.steps.items[i].step;
        if (step->kind == RTK_STEP_WORLD && facts_at(&control, step->tick)) {
            facts_at(&control, step->tick)->world.data = wanted;
        }
    }
    bool control_went_well = play_script(&control, &bench->control);
    // The suspect may need its slot, and must not find its memory behind a loaded pointer.
    replay_close(control.play);
    bool has_history = control.setup->live & FACTORS_HISTORY;
    bool went_well = play_script(&suspect, has_history ? &bench->suspect : &bench->control);
    judge_fault(&suspect, went_well);
    if (bench->symptom == FINDING_DESYNC && (!control_went_well || !went_well)) {
        suspect.result->verdict = TRIAL_BROKEN;
        return;
    }
    compare(&suspect);
    variables_conclude(&suspect);
    fields_conclude(&suspect);
}

trial_verdict trial_run(const trial_bench *bench, trial setup, trial_result *result) {
    trial_result unwanted;
    result = result ? result : &unwanted;
    trial_budget *budget = bench->budget;
    uint64_t most_us = budget->count < BUDGET_TRIALS ? MOST_BUDGET_US : BUDGET_US;
    if (budget->is_enforced && (budget->was_killed || budget->spent_us >= most_us)) {
        budget->is_exhausted = true;
        *result = (trial_result){.verdict = TRIAL_BROKEN};
    } else {
        run_in_subprocess(conduct, &(trial_job){bench, &setup}, result, sizeof *result, budget);
    }
    return result->verdict;
}

bool trial_was_cut_short(const trial_bench *bench) {
    return bench->budget->is_exhausted || bench->budget->was_killed;
}

uint64_t trial_timeout_us(const saved_run *run) {
    return run->options.timeout_us ? run->options.timeout_us : FALLBACK_TIMEOUT_US;
}

trial_budget trial_budget_for(const saved_run *run) {
    return (trial_budget){.silence_limit_us = 2 * trial_timeout_us(run) + LOADING_ALLOWANCE_US};
}
