// Sets a diagnosis up from a trace, finds where a desync began, and writes it all into the finding.
#include "diagnose/diagnose.h"

#include "diagnose/inquiry.h"

#include <stdlib.h>
#include <string.h>

enum {
    // Each trial of a hang would otherwise last for the run's whole timeout. What it shows is
    // confirmed with that.
    SHORT_TIMEOUT_US = 200 * 1000
};

static void replace(const char **text, const char *next) {
    char *copy = must_copy(next);
    free((char *)*text);
    *text = copy;
}

static bool is_about_game_code(const finding *found) {
    if (found->cause && strcmp(found->cause, "unknown") != 0) {
        return false;
    }
    return found->kind == FINDING_INVARIANT ? found->check && strcmp(found->check, "game") == 0
                                            : found->kind != FINDING_EXPECTATION;
}

// ---- Setting up

static unsigned factors_of(const script *suspect) {
    unsigned present = FACTORS_ENVIRONMENT;
    for (size_t i = 0; i < suspect->steps.count; i++) {
        const script_step *each = &suspect->steps.items[i];
        present |= each->needs;
        present |= each->step.kind == RTK_STEP_WORLD && !each->needs ? FACTOR_LOADS : 0;
    }
    return present;
}

// A crash in a frame or a load can't be looked for in a run that has none.
static unsigned base_of(const script *suspect, unsigned present) {
    const script_step *last = &suspect->steps.items[suspect->steps.count - 1];
    rtk_step_kind kind = last->step.kind;
    return last->needs              ? last->needs
           : kind == RTK_STEP_WORLD ? FACTOR_LOADS
           : kind == RTK_STEP_START || kind == RTK_STEP_TICK
               ? 0
               : (present & FACTORS_HISTORY) | FACTOR_PAST;
}

static void set_up(inquiry *self) {
    static const char *const effects[FINDING_KIND_COUNT] = {[FINDING_DESYNC] = "desync",
                                                            [FINDING_CRASH] = "crash",
                                                            [FINDING_HANG] = "hang",
                                                            [FINDING_INVARIANT] = "failure"};
    const replay_divergence *at = self->at;
    trial_bench *bench = &self->bench;
    const run_metadata *facts = &bench->run->facts;
    bool is_desync = bench->symptom == FINDING_DESYNC;
    bench->suspect = script_of_machine(bench->run, at->machine, at->side, at->step);
    bench->suspect.settled_tick = is_desync ? at->tick : bench->suspect.settled_tick;
    bench->control = script_of_plain_run(bench->run, &bench->suspect);
    bench->control_environment = facts->environment.items[bench->control.machine];
    bench->suspect_environment = facts->environment.items[at->machine];
    bench->control_name = rtk_trace_machine_name(bench->run->trace, bench->control.machine);
    bench->suspect_name = rtk_trace_machine_name(bench->run->trace, at->machine);
    self->effect = effects[bench->symptom];
    self->present = factors_of(&bench->suspect);
    if (at->other_is_reference && is_desync) {
        bench->control_environment = facts->reference_environment;
        bench->control_name = "reference";
    } else if (at->other_is_reference) {
        bench->suspect_environment = facts->reference_environment;
        bench->suspect_name = "reference";
        self->present = FACTORS_ENVIRONMENT;
    }
    if (!is_desync && bench->suspect.steps.count) {
        self->base = base_of(&bench->suspect, self->present);
        self->present |= self->base;
    }
}

// ---- Where a desync began

// A game's own hash may leave fields out. Those may have parted earlier, but others of them may
// differ all along and do no harm, so only those count that the cause alone makes differ.
static bool find_behind_hash(const inquiry *self, trial_result *found) {
    trial_result alone;
    trial setup = {.live = self->culprits, .find_earlier = true};
    if (!self->culprits || trial_run(&self->bench, setup, &alone) != TRIAL_SHOWS) {
        return false;
    }
    setup = (trial){.live = self->culprits, .tick = alone.tick, .find_writer = true};
    trial_run(&self->bench, setup, &alone);
    setup.live = self->present;
    setup.only = &alone.fields;
    trial_run(&self->bench, setup, found);
    found->tick = setup.tick;
    return *found->field;
}

// Fields may be left out of comparisons up to some tick, and differ long before it.
static bool find_behind_mask(const inquiry *self, const trial_result *place, trial_result *found) {
    trial setup = {self->present, .find_earlier = true, .only = &place->fields};
    if (trial_run(&self->bench, setup, found) != TRIAL_SHOWS || found->tick == place->tick) {
        return false;
    }
    setup.tick = found->tick;
    setup.find_writer = true;
    trial_run(&self->bench, setup, found);
    return *found->field;
}

bool diagnose_is_step(const char *system) {
    static const char *const steps[] = {"create", "destroy", "frame",    "load",
                                        "save",   "hash",    "describe", "local code"};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        if (strcmp(system, steps[i]) == 0) {
            return true;
        }
    }
    return false;
}

// The run of that tick which stood or, for a load or a frame, the last one before it.
static void move_back(inquiry *self, uint32_t tick, const char *system) {
    const script *suspect = &self->bench.suspect;
    bool wants_load = strcmp(system, "load") == 0, wants_frame = strcmp(system, "frame") == 0;
    bool is_past = false;
    for (size_t i = suspect->steps.count; i-- > 0;) {
        const rtk_step *step = &suspect->steps.items[i].step;
        is_past |= !suspect->steps.items[i].needs && step->tick == tick &&
                   (step->kind == RTK_STEP_TICK || step->kind == RTK_STEP_START);
        if (is_past && (wants_frame ? step->kind == RTK_STEP_FRAME
                                    : !wants_load || step->kind == RTK_STEP_RESTORE ||
                                          step->kind == RTK_STEP_WORLD)) {
            self->at->step = step->index;
            self->at->tick = tick;
            return;
        }
    }
}

static void write_writer(FILE *out, inquiry *self, const trial_result *place, finding *found) {
    const char *system =
        *place->system || diagnose_is_step(self->system) ? place->system : self->system;
    if (strcmp(place->system, "load") == 0) {
        fputs("\nalready different after `load`, before the tick ran", out);
    } else if (strcmp(place->system, "frame") == 0) {
        fputs("\nalready different after `load` or `frame`, before the tick ran", out);
        bool by_frames = self->culprits & FACTOR_FRAMES;
        system = by_frames || !self->cause ? system : "load";
    } else if (*place->system) {
        fprintf(out, "\nfirst written differently by %s", system);
    } else if (place->is_adapter) {
        fputs("\nalready different before the tick ran", out);
    } else {
        fputs("\nfirst different after the tick's deferred spawns, destroys, adds and removes",
              out);
    }
    if (place->tick != found->tick) {
        fprintf(out, ", at tick %u, before any comparison could show it", place->tick);
    }
    replace(&found->system, *system ? system : NULL);
    move_back(self, place->tick, system);
}

static void write_parting(FILE *out, inquiry *self, const trial_result *real, trial_result *place,
                          finding *found) {
    trial_result earlier;
    bool has_mask = real->is_adapter && self->bench.run->options.ignored_count;
    if ((real->has_own_hash && find_behind_hash(self, &earlier)) ||
        (has_mask && place->differed_before && find_behind_mask(self, place, &earlier))) {
        place = &earlier;
    }
    if (*place->field) {
        fputs(place->values, out);
        replace(&found->field, place->field);
        write_writer(out, self, place, found);
    } else {
        fputs(found->detail ? found->detail : "", out);
    }
}

// ---- The whole

static void write_fault(FILE *out, const trial_result *real, finding *found) {
    size_t length = found->detail ? strlen(found->detail) : 0;
    fprintf(out, "%.*s", (int)(length && found->detail[length - 1] == '\n' ? length - 1 : length),
            length ? found->detail : "");
    // Only an adapter's `advance` is noted as running code.
    if (real->is_adapter && !found->system && *real->fault_code) {
        replace(&found->system, real->fault_code);
    }
    if (!found->has_tick && real->has_tick) {
        found->has_tick = true;
        found->tick = real->tick;
    }
}

static void explain_no_cause(const inquiry *self, const trial_result *real) {
    if (real->verdict != TRIAL_SHOWS) {
        explain(self,
                "The %s doesn't happen again when this machine's steps are replayed, so its cause "
                "is unknown.",
                self->effect);
    } else if (self->bench.symptom == FINDING_DESYNC && ftell(self->explanation) == 0) {
        explain(self, "No experiment found the cause. They varied uninitialized memory, the clock, "
                      "random numbers, addresses, loads, rollbacks, frames and earlier matches.");
    }
}

// A run takes more snapshots than its steps record, so a desync that comes of them may not come
// again. It may be no more than two saves of one tick that differ.
static bool blame_unrecorded_snapshots(inquiry *self) {
    if (!self->bench.control.steps.count || shows_with(self, 0)) {
        return false;
    }
    if (blame_extra_calls(self)) {
        return true;
    }
    self->bench.snapshots_after_tick = true;
    return blame_extra_calls(self);
}

// Plays the machine as it was beside a plain run. False if the symptom doesn't come.
static bool show_again(inquiry *self, trial_result *real) {
    trial setup = {.live = self->present, .find_refusal = true};
    if (trial_run(&self->bench, setup, real) != TRIAL_CLEAN) {
        return real->verdict == TRIAL_SHOWS;
    }
    if (self->at->other_is_reference) {
        // The reference had the server's pace, and another may hide what their clocks did.
        self->bench.keeps_pace = true;
    } else if (self->at->other_side && self->at->other_machine == self->at->machine) {
        // Where one program serves and plays, it may be the server's side that has strayed.
        script_clear(&self->bench.control);
        script_clear(&self->bench.suspect);
        self->at->side = self->at->other_side;
        self->at->step = self->at->other_step;
        set_up(self);
    } else {
        return false;
    }
    setup.live = self->present;
    return trial_run(&self->bench, setup, real) == TRIAL_SHOWS;
}

// With a short timeout, a call that is only slow may have passed for the hang. Then all is done
// again with the run's own.
static void search_for_cause(inquiry *self, const trial_result *real) {
    trial_bench *bench = &self->bench;
    bench->budget->is_enforced = true;
    find_cause(self, real);
    bench->budget->is_enforced = false;
    trial confirming = {.live = self->base | self->culprits, .has_full_timeout = true};
    if (bench->hang_timeout_us && self->culprits &&
        trial_run(bench, confirming, NULL) != TRIAL_SHOWS) {
        rewind(self->explanation);
        rewind(self->evidence);
        self->cause = NULL;
        self->culprits = 0;
        *self->system = '\0';
        bench->hang_timeout_us = 0;
        search_for_cause(self, real);
    }
}

static void open_texts(inquiry *self) {
    self->explanation = must_have(open_memstream(&self->texts[0], &self->text_sizes[0]));
    self->evidence = must_have(open_memstream(&self->texts[1], &self->text_sizes[1]));
}

// Closes the texts, and puts them into the finding after its opening lines, which may be NULL.
static void write_conclusion(inquiry *self, const char *opening, finding *found) {
    fclose(self->explanation);
    fclose(self->evidence);
    const size_t *sizes = self->text_sizes;
    char *detail =
        must_format("%s%.*s%s%.*s", opening ? opening : "", (int)sizes[0], self->texts[0],
                    sizes[1] ? "\nshown by experiment:" : "", (int)sizes[1], self->texts[1]);
    replace(&found->detail, *detail ? detail + (*detail == '\n') : NULL);
    replace(&found->cause, self->cause ? self->cause : found->cause);
    free(detail);
    free(self->texts[0]);
    free(self->texts[1]);
}

static void investigate(inquiry *self, finding *found) {
    char *opening;
    size_t size;
    FILE *out = must_have(open_memstream(&opening, &size));
    open_texts(self);
    bool is_desync = found->kind == FINDING_DESYNC;
    trial_result real, place = {0};
    if (show_again(self, &real)) {
        if (is_desync) {
            trial setup = {self->present, .tick = real.tick, .find_writer = true};
            trial_run(&self->bench, setup, &place);
            place.tick = real.tick;
        }
        search_for_cause(self, &real);
    } else if (is_desync && real.is_adapter && real.verdict == TRIAL_CLEAN) {
        blame_unrecorded_snapshots(self);
    }
    if (is_desync) {
        write_parting(out, self, &real, &place, found);
    } else {
        write_fault(out, &real, found);
    }
    if (self->bench.budget->was_killed) {
        explain(self, "The experiments are incomplete, because the system killed or refused a "
                      "process for one. The computer may be out of memory.");
    } else if (self->bench.budget->is_exhausted) {
        explain(self, "The experiments are incomplete, because they used up their processor time.");
    } else if (!self->cause) {
        explain_no_cause(self, &real);
    }
    fclose(out);
    replace(&found->cause, is_desync ? "unknown" : NULL);
    write_conclusion(self, opening, found);
    free(opening);
}

static bool has_in_detail(const finding *found, const char *words) {
    return found->detail && strstr(found->detail, words);
}

static uint64_t short_timeout_us(const saved_run *run, const finding *found) {
    bool is_shorter = found->kind == FINDING_HANG && SHORT_TIMEOUT_US < trial_timeout_us(run);
    return is_shorter ? SHORT_TIMEOUT_US : 0;
}

static void diagnose_within(const saved_run *run, sandbox_image *image, replay_divergence *at,
                            finding *found, trial_budget *budget) {
    if (!is_about_game_code(found) || at->machine >= run->facts.environment.count) {
        return;
    }
    inquiry self = {{run, image, found->kind, .field = found->field, .budget = budget,
                     .hang_timeout_us = short_timeout_us(run, found)},
                    .at = at,
                    .names_refusal = has_in_detail(found, SANDBOX_OUT_OF_HEAP) ||
                                     has_in_detail(found, SANDBOX_REQUEST_TOO_LARGE)};
    set_up(&self);
    if (self.bench.suspect.steps.count) {
        investigate(&self, found);
    }
    script_clear(&self.bench.control);
    script_clear(&self.bench.suspect);
}

void diagnose_at(const saved_run *run, sandbox_image *image, replay_divergence *at,
                 finding *found) {
    trial_budget budget = trial_budget_for(run);
    diagnose_within(run, image, at, found, &budget);
}

// ---- From a run's own finding

typedef struct recurrence {
    bool is_played, has_finding;
    finding_kind kind;
    replay_divergence at;
    char check[TRIAL_NAME_BYTES], system[TRIAL_NAME_BYTES], machine[TRIAL_TEXT_BYTES],
        message[TRIAL_TEXT_BYTES], code[TRIAL_NAME_BYTES], subject[TRIAL_TEXT_BYTES];
} recurrence;

static void find_recurrence(const void *context, void *result) {
    const trial_bench *bench = context;
    recurrence *again = result;
    saved_run hurried = *bench->run;
    hurried.options.timeout_us =
        bench->hang_timeout_us ? bench->hang_timeout_us : trial_timeout_us(bench->run);
    static replay_verdict verdict;
    char *error = NULL;
    again->is_played = replay_compare(&hurried, bench->image, &verdict, &error);
    free(error);
    if (again->is_played && verdict.result.findings.count) {
        const finding *first = verdict.result.findings.items;
        *again = (recurrence){true, true, first->kind, .at = verdict.at};
        FORMAT_INTO(again->check, "%s", first->check ? first->check : "");
        FORMAT_INTO(again->machine, "%s", first->machine ? first->machine : "");
        FORMAT_INTO(again->system, "%s", first->system ? first->system : "");
        FORMAT_INTO(again->code, "%s", first->code ? first->code : "");
        FORMAT_INTO(again->subject, "%s", first->subject ? first->subject : "");
        FORMAT_INTO(again->message, "%s", first->message);
    }
}

static bool is_last_step(const saved_run *run, const replay_divergence *at) {
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(run->trace));
    bool is_last = true;
    for (const rtk_step *step; is_last && (step = rtk_trace_next(cursor));) {
        is_last = step->machine != at->machine || step->index <= at->step;
    }
    rtk_trace_cursor_destroy(cursor);
    return is_last;
}

// A machine takes no step after a hang, so a short timeout that ends any other met a slow call.
static bool replay_for_finding(trial_bench *bench, const finding *found, recurrence *again) {
    bench->hang_timeout_us = short_timeout_us(bench->run, found);
    bool is_played = run_in_subprocess(find_recurrence, bench, again, sizeof *again, bench->budget);
    if (!is_played || !bench->hang_timeout_us || !again->has_finding ||
        (is_last_step(bench->run, &again->at) && found->machine &&
         strcmp(found->machine, again->machine) == 0)) {
        return is_played;
    }
    bench->hang_timeout_us = 0;
    return run_in_subprocess(find_recurrence, bench, again, sizeof *again, bench->budget);
}

// For a desync that a replay doesn't have. The machine's own ticks still serve for experiments.
static void diagnose_unrepeated(const saved_run *run, sandbox_image *image, finding *found,
                                trial_budget *budget) {
    replay_divergence at = {.tick = (uint32_t)found->tick, .step = UINT64_MAX};
    uint32_t count = rtk_trace_get_info(run->trace)->machine_count;
    while (found->machine && at.machine < count &&
           strcmp(rtk_trace_machine_name(run->trace, at.machine), found->machine) != 0) {
        at.machine++;
    }
    inquiry self = {{run, image, found->kind, .budget = budget}, .at = &at};
    if (found->machine && at.machine < run->facts.environment.count) {
        set_up(&self);
    }
    open_texts(&self);
    if (!blame_unrecorded_snapshots(&self)) {
        explain(
            &self,
            "The machines agree when the trace is replayed, so no experiment can find the cause.");
    }
    write_conclusion(&self, found->detail, found);
    script_clear(&self.bench.control);
    script_clear(&self.bench.suspect);
}

void diagnose(const saved_run *run, sandbox_image *image, finding *found) {
    trial_budget budget = trial_budget_for(run);
    trial_bench bench = {run, image, found->kind, .budget = &budget};
    recurrence again;
    if (!is_about_game_code(found) || !replay_for_finding(&bench, found, &again)) {
        return;
    }
    bool is_desync = found->kind == FINDING_DESYNC;
    if (is_desync && again.is_played && !again.has_finding) {
        diagnose_unrepeated(run, image, found, &budget);
    }
    // The checks save more often than a replay does, so a leak in `save` may fill only the run's
    // heap. The refusal came in the very call that failed.
    if (!again.has_finding && has_in_detail(found, SANDBOX_OUT_OF_HEAP)) {
        replace(&found->cause, "out-of-memory");
    }
    if (!again.has_finding || again.kind != found->kind) {
        return;
    }
    if (is_desync) {
        found->tick = again.at.tick;
        replace(&found->check, again.check);
        replace(&found->machine, again.machine);
        replace(&found->message, again.message);
        replace(&found->code, *again.code ? again.code : NULL);
        replace(&found->subject, again.subject);
    }
    // A replay may meet the same fault sooner, on another machine.
    if ((found->machine && strcmp(found->machine, again.machine) == 0) ||
        (found->system && strcmp(found->system, again.system) == 0)) {
        diagnose_within(run, image, &again.at, found, &budget);
    }
}

void diagnose_outcome(outcome *result) {
    finding *found = result->findings.count ? result->findings.items : NULL;
    if (!found || !found->trace || !is_about_game_code(found)) {
        return;
    }
    char *error = NULL;
    saved_run *run = saved_run_open(found->trace, &error);
    sandbox_image *image = run ? saved_run_load_game(run, NULL, &error) : NULL;
    if (image) {
        diagnose(run, image, found);
    } else if (found->kind == FINDING_DESYNC) {
        outcome_warn(result, "the finding has no diagnosis: %s", error);
    }
    free(error);
    sandbox_image_free(image);
    saved_run_close(run);
}
