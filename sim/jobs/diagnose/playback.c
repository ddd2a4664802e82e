// Plays the steps of one of an experiment's two runs, and calls the instruments around each step.
#include "diagnose/runner.h"
#include "game/ignored.h"
#include "replay/history.h"

#include <retick/adapter.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    LARGER_HEAP_FACTOR = 4,
    FROZEN_TIME_US = 1,
};

// ---- Setting a run up

// The plain schedule depends least on a machine's history, so it stands in when the factor is
// removed.
static uint64_t schedule_seed_for(const runner *run, const sandbox_environment *own) {
    const schedule_setup *wanted = run->setup->schedule;
    if (wanted) {
        return run->control || !wanted->control_has_no_seed ? wanted->seed : 0;
    }
    return run->setup->factors & FACTOR_SCHEDULE ? own->schedule_seed : 0;
}

// For each factor that is removed, both runs get the control's value, or zeros in uninitialized
// memory.
static sandbox_environment environment_for(const runner *run) {
    const sandbox_environment *own = !run->control             ? &run->common->control_environment
                                     : run->setup->environment ? run->setup->environment
                                                               : &run->common->suspect_environment;
    sandbox_environment environment = run->common->control_environment;
    unsigned factors = run->setup->factors;
    environment.heap_fill = factors & FACTOR_HEAP_FILL ? own->heap_fill : 0;
    environment.stack_fill = factors & FACTOR_STACK_FILL ? own->stack_fill : 0;
    environment.clock_offset_us = (factors & FACTOR_CLOCK ? own : &environment)->clock_offset_us;
    environment.identity = (factors & FACTOR_IDENTITY ? own : &environment)->identity;
    environment.random_seed = (factors & FACTOR_RANDOM ? own : &environment)->random_seed;
    environment.heap_order = (factors & FACTOR_HEAP_ORDER ? own : &environment)->heap_order;
    environment.schedule_seed = schedule_seed_for(run, own);
    environment.listing_seed = (factors & FACTOR_LISTING ? own : &environment)->listing_seed;
    environment.settings_seed = (factors & FACTOR_SETTINGS ? own : &environment)->settings_seed;
    environment.heap_limit_bytes *= run->setup->has_larger_heap ? LARGER_HEAP_FACTOR : 1;
    if (factors & FACTOR_ADDRESSES) {
        environment.slot = own->slot;
        environment.address_seed = own->address_seed;
    }
    return environment;
}

static void *(*original_create)(const rtk_setup *setup);

static bool never_a_replay(rtk_host *host) {
    (void)host;
    return false;
}

static void *create_without_replays(const rtk_setup *setup) {
    setup->host->is_replay = never_a_replay;
    return original_create(setup);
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
    run->live_world = note->world;
    sources_observe(run);
    variables_observe(run);
    if (is_watched && run->setup->find_writer) {
        fields_mark(run, note->world, begins ? NULL : note->code->name);
    }
    FORMAT_INTO(run->code, "%s", begins ? note->code->name : "");
    sources_apply(run);
}

static bool open_run(runner *run, uint32_t machine) {
    sandbox_environment environment = environment_for(run);
    char *error = NULL;
    surroundings_open(run);
    memory_probe_open(run);
    if (run->setup->instrument) {
        run->setup->instrument->open(run);
    }
    run->play = replay_open(&(replay_desc){.run = run->common->run,
                                           .image = run->common->image,
                                           .machine = machine,
                                           .environment = &environment,
                                           .observer = {take_note, run, UINT64_MAX}},
                            &error);
    free(error);
    if (!run->play || !replay_copy(run->play)->game) {
        return false;
    }
    run->box = replay_copy(run->play)->box;
    sandbox_set_timeout(run->box, budget_call_timeout_us(run->common->run));
    rtk_adapter *adapter = (rtk_adapter *)rtk_game_get_info(replay_copy(run->play)->game)->adapter;
    run->result->is_adapter = adapter;
    run->result->is_lockstep = rtk_game_get_info(replay_copy(run->play)->game)->lockstep;
    run->result->has_own_hash = adapter && adapter->hash;
    if (adapter && run->setup->hide_replays) {
        original_create = adapter->create;
        adapter->create = create_without_replays;
    }
    if (adapter) {
        callbacks_open(run, adapter);
    }
    sources_open(run);
    schedules_open(run);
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

// A client gets its worlds and patches from this experiment's control, whose match may differ from
// the recorded one.
static void feed(const runner *run, rtk_step *step, rtk_record *record, unsigned needs) {
    const tick_state *source = tick_state_at(run->control, step->tick);
    if (!source || !source->is_known || needs == FACTOR_BEFORE_MATCH ||
        step->side != RTK_SIDE_CLIENT || run->common->control.side != RTK_SIDE_SERVER) {
        return;
    }
    bool was_settled = rtk_ticks_after(step->tick, run->common->suspect.settled_tick) <= 0;
    if (step->kind == RTK_STEP_WORLD && source->world.data) {
        step->world = source->world;
    } else if (step->kind == RTK_STEP_TICK && (!step->predicted || (!needs && was_settled))) {
        *record = *step->record;
        record->patch = source->patch;
        record->restricted = (rtk_bytes){0}; // those rows belong to the recorded worlds
        step->predicted &= !rtk_trace_get_info(run->common->run->trace)->has_server_phase;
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

// This placeholder marks the worlds that the suspect will load, until the control has made them.
static const uint8_t wanted[1];

static void request_worlds(const runner *control) {
    const step_list *suspect = &control->common->suspect;
    for (size_t i = 0; i < suspect->steps.count; i++) {
        const rtk_step *step = &suspect->steps.items[i].step;
        if (step->kind == RTK_STEP_WORLD && tick_state_at(control, step->tick)) {
            tick_state_at(control, step->tick)->world.data = wanted;
        }
    }
}

static void keep_for_suspect(const runner *run, tick_state *state, const rtk_world *world) {
    rtk_bytes patch = replay_patch(run->play);
    if (patch.size) {
        state->patch =
            (rtk_bytes){memcpy(must_allocate(patch.size, 1), patch.data, patch.size), patch.size};
    }
    if (state->world.data) {
        char *saved;
        size_t size;
        FILE *stream = must_have(open_memstream(&saved, &size));
        rtk_world_save(world, write_bytes, stream);
        fclose(stream);
        state->world = (rtk_bytes){(const uint8_t *)saved, size};
        run->result->loaded_pointers |= holds_pointers(state->world, run->box);
    }
}

static void after_own_step(runner *run) {
    const rtk_step *step = run->step;
    const rtk_world *world = replay_world(run->play, run->side, step->tick);
    tick_state *state = tick_state_at(run, step->tick);
    if (step->kind == RTK_STEP_WORLD) {
        memset(run->ticks, 0, run->tick_count * sizeof *run->ticks);
    }
    if (step->kind == RTK_STEP_WORLD || step->kind == RTK_STEP_RESTORE) {
        run->outside_caller = "load";
    }
    if (!state || !world || (step->kind != RTK_STEP_START && step->kind != RTK_STEP_TICK)) {
        return;
    }
    state->is_known = true;
    state->hash = ignored_hash(&run->common->run->options, world);
    if (run->setup->find_earlier && (run->result->has_own_hash || run->setup->only)) {
        state->digest = fields_digest(run, world);
    }
    if (run->setup->find_writer && watches_tick(run)) {
        fields_mark(run, world, NULL);
    }
    // A lockstep game's world can be read only until the next frame changes it.
    if (run->setup->find_writer && run->result->is_lockstep && step->tick + 1 == run->setup->tick) {
        run->marks.count = 0;
        fields_mark(run, world, NULL);
    }
    run->outside_caller = NULL;
    if (!run->control) {
        keep_for_suspect(run, state, world);
    }
}

static void before_own_tick(runner *run) {
    variables_observe(run);
    if (run->setup->find_writer && watches_tick(run)) {
        run->marked_outside_caller = run->outside_caller;
        if (run->result->is_lockstep && run->marks.count == 1) {
            return;
        }
        run->marks.count = 0;
        fields_mark(run, replay_world(run->play, run->side, run->step->tick - 1), NULL);
    }
}

// The control doesn't need the tick that failed, and a hang there would cost a whole timeout.
static bool is_skipped_by_control(const runner *run, const listed_step *next) {
    const step_list *suspect = &run->common->suspect;
    return !run->control && run->common->failure_kind != FINDING_DESYNC &&
           next->step.index == suspect->steps.items[suspect->steps.count - 1].step.index;
}

static bool take(runner *run, const listed_step *next, bool is_reference) {
    rtk_step step = next->step;
    rtk_record record;
    unsigned factors = run->setup->factors;
    if (!(factors & FACTOR_CLOCK)) {
        sandbox_set_time(run->box, 0); // resets the time that earlier clock readings added
        sandbox_set_time(run->box, FROZEN_TIME_US);
        step.time_us = FROZEN_TIME_US;
    } else if (is_reference && run->control && !run->common->has_same_timing) {
        step.time_us += step.time_us / 3; // no two machines have the same time between ticks
    }
    step.headless |= !(factors & (FACTOR_FRAMES | FACTOR_BEFORE_MATCH));
    if (run->control && !is_reference) {
        change_frame(&step, run->setup->frames);
        feed(run, &step, &record, next->needs);
    }
    run->step = &step;
    run->is_own = (!next->needs || next->needs == FACTOR_ROLLBACKS) && step.side == run->side &&
                  step.kind >= RTK_STEP_START && step.kind <= RTK_STEP_RESTORE;
    sources_before_step(run);
    surroundings_before_step(run);
    memory_probe_before_step(run);
    if (run->is_own && (step.kind == RTK_STEP_TICK || step.kind == RTK_STEP_START)) {
        before_own_tick(run);
    }
    if (is_skipped_by_control(run, next)) {
        run->step = NULL;
        return true;
    }
    const instrument *used = run->setup->instrument;
    if (used) {
        used->before_step(run);
    }
    bool succeeded = replay_take(run->play, &step);
    if (used && succeeded) {
        used->after_step(run);
    }
    schedules_after_step(run);
    if (succeeded) {
        sources_observe(run);
        variables_observe(run);
        run->outside_caller = step.kind == RTK_STEP_FRAME ? "frame" : run->outside_caller;
    } else if (run->control) {
        run->result->has_tick = step.side != 0;
        run->result->tick = step.tick;
        FORMAT_INTO(run->result->fault_code, "%s", running_code(run));
    }
    if (succeeded && run->is_own) {
        after_own_step(run);
    }
    run->step = NULL;
    return succeeded;
}

// Only the last step may get the shorter timeout, as all earlier calls are known to return.
static bool take_last(runner *run, const listed_step *last, bool is_reference) {
    if (run->common->hang_timeout_us && !run->setup->has_full_timeout) {
        sandbox_set_timeout(run->box, run->common->hang_timeout_us);
    }
    clock_t began = clock();
    bool succeeded = take(run, last, is_reference);
    run->result->last_step_us = (uint64_t)(clock() - began) * 1000000 / CLOCKS_PER_SEC;
    return succeeded;
}

static void measure_heap(const runner *run) {
    if (!run->setup->find_refusal || !run->box) {
        return;
    }
    sandbox_blocks blocks = sandbox_get_blocks(run->box);
    run->result->heap_bytes = 0;
    for (size_t i = 0; i < blocks.heap_count; i++) {
        run->result->heap_bytes += blocks.heap[i].is_live ? blocks.heap[i].size : 0;
    }
    char text[SANDBOX_REFUSAL_BYTES];
    if (sandbox_describe_refusal(run->box, text, sizeof text)) {
        memcpy(run->result->refusal, text, sizeof text);
    }
}

bool playback_open(runner *run, const step_list *steps) {
    run->side = steps->side;
    run->ticks = run->ticks ? run->ticks : must_allocate(run->tick_count + 1, sizeof *run->ticks);
    return open_run(run, steps->machine);
}

bool playback_take(runner *run, const step_list *steps, const listed_step *next) {
    unsigned factors = run->setup->factors;
    // Frames need the client's side of the program.
    factors |= factors & FACTOR_FRAMES && steps->side == RTK_SIDE_SERVER ? FACTOR_OTHER_SIDE : 0;
    if (next->needs && !(next->needs & factors)) {
        return true;
    }
    bool is_last = run->control && next == &steps->steps.items[steps->steps.count - 1];
    return (is_last ? take_last : take)(run, next, steps == &run->common->control);
}

bool playback_run(runner *run, const step_list *steps) {
    bool succeeded = playback_open(run, steps);
    for (size_t i = 0; succeeded && i < steps->steps.count; i++) {
        succeeded = playback_take(run, steps, &steps->steps.items[i]);
    }
    schedules_conclude(run);
    memory_probe_close(run);
    if (run->setup->instrument) {
        run->setup->instrument->close(run);
    }
    measure_heap(run);
    surroundings_close(run);
    return succeeded;
}

bool playback_run_control(runner *control) {
    const step_list *steps = &control->common->control;
    control->tick_count = (uint32_t)steps->steps.count;
    control->first_tick = control->tick_count ? steps->steps.items[0].step.tick : 0;
    control->ticks = must_allocate(control->tick_count + 1, sizeof *control->ticks);
    request_worlds(control);
    bool succeeded = playback_run(control, steps);
    // The suspect may need the control's slot, and a loaded pointer must not reach the control's
    // memory.
    replay_close(control->play);
    return succeeded;
}

experiment_verdict playback_verdict(const runner *run, bool succeeded) {
    const sandbox_fault *fault = run->box ? sandbox_last_fault(run->box) : NULL;
    finding_kind kind = !fault                              ? FINDING_INVARIANT
                        : fault->kind == SANDBOX_FAULT_HANG ? FINDING_HANG
                                                            : FINDING_CRASH;
    bool failed = fault || (run->play && replay_finding(run->play));
    return failed && kind == run->common->failure_kind ? EXPERIMENT_REPRODUCES
           : succeeded                                 ? EXPERIMENT_PASSES
                                                       : EXPERIMENT_INCONCLUSIVE;
}
