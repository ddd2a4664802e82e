// Sets a diagnosis up from a trace, finds where a desync began, and writes it all into the finding.
#include "diagnose/diagnose.h"

#include "diagnose/inquiry.h"
#include "run/worker.h"

#include <stdlib.h>
#include <string.h>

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
    unsigned present = FACTORS_TRAITS;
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
    static const char *const effects[FINDING_KIND_COUNT] = {[FINDING_DESYNC] = "difference",
                                                            [FINDING_CRASH] = "crash",
                                                            [FINDING_HANG] = "hang",
                                                            [FINDING_INVARIANT] = "failure"};
    const replay_parting *at = self->at;
    trial_bench *bench = &self->bench;
    const run_facts *facts = &bench->run->facts;
    bool is_desync = bench->symptom == FINDING_DESYNC;
    bench->suspect = script_of_machine(bench->run, at->machine, at->side, at->step);
    bench->suspect.settled_tick = is_desync ? at->tick : bench->suspect.settled_tick;
    bench->control = script_of_plain_run(bench->run, &bench->suspect);
    bench->control_traits = facts->traits.items[bench->control.machine];
    bench->suspect_traits = facts->traits.items[at->machine];
    bench->control_name = rtk_trace_machine_name(bench->run->trace, bench->control.machine);
    bench->suspect_name = rtk_trace_machine_name(bench->run->trace, at->machine);
    self->effect = effects[bench->symptom];
    self->present = factors_of(&bench->suspect);
    if (at->other_is_plain && is_desync) {
        bench->control_traits = facts->reference_traits;
        bench->control_name = "reference";
    } else if (at->other_is_plain) {
        bench->suspect_traits = facts->reference_traits;
        bench->suspect_name = "reference";
        self->present = FACTORS_TRAITS;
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
    static const char *const steps[] = {"create", "destroy", "frame", "load", "save", "local code"};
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
        fputs("\nalready different after load, before the tick is run", out);
    } else if (strcmp(place->system, "frame") == 0) {
        fputs("\nalready different after a load or frame, before the tick is run", out);
        bool by_frames = self->culprits & FACTOR_FRAMES;
        system = by_frames || !self->cause ? system : "load";
    } else if (*place->system) {
        fprintf(out, "\nfirst written differently by %s", system);
    } else if (place->is_adapter) {
        fputs("\nalready different before the tick is run", out);
    } else {
        fputs("\nfirst different where the runtime applies what systems asked for", out);
    }
    if (place->tick != found->tick) {
        fprintf(out, ", at tick %u, where it wasn't compared", place->tick);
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
    if (trial_time_is_up(&self->bench)) {
        explain(self, "The experiments were stopped after %d seconds.", DIAGNOSE_LIMIT_S);
    } else if (real->verdict != TRIAL_SHOWS) {
        explain(self,
                "The %s doesn't come again when this machine's steps are played beside a "
                "plain run.",
                self->effect);
    } else if (self->bench.symptom == FINDING_DESYNC && ftell(self->explanation) == 0) {
        explain(self, "No cause was shown. Tried: fills, clock, random numbers, addresses, loads, "
                      "rollbacks, frames and earlier matches.");
    }
}

// Plays the machine as it was beside a plain run. False if the symptom doesn't come.
static bool show_again(inquiry *self, trial_result *real) {
    if (trial_run(&self->bench, (trial){.live = self->present}, real) != TRIAL_CLEAN) {
        return real->verdict == TRIAL_SHOWS;
    }
    if (self->at->other_is_plain) {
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
    return trial_run(&self->bench, (trial){.live = self->present}, real) == TRIAL_SHOWS;
}

static void investigate(inquiry *self, finding *found) {
    char *texts[3];
    size_t sizes[3];
    FILE *out = must_have(open_memstream(&texts[0], &sizes[0]));
    self->explanation = must_have(open_memstream(&texts[1], &sizes[1]));
    self->evidence = must_have(open_memstream(&texts[2], &sizes[2]));
    bool is_desync = found->kind == FINDING_DESYNC;
    trial_result real, place = {0};
    if (show_again(self, &real)) {
        if (is_desync) {
            trial setup = {self->present, .tick = real.tick, .find_writer = true};
            trial_run(&self->bench, setup, &place);
            place.tick = real.tick;
        }
        find_cause(self, &real);
    }
    if (is_desync) {
        write_parting(out, self, &real, &place, found);
    } else {
        write_fault(out, &real, found);
    }
    if (!self->cause) {
        explain_no_cause(self, &real);
    }
    fclose(self->explanation);
    fclose(self->evidence);
    fprintf(out, "%s%s%s", texts[1], *texts[2] ? "\nshown by experiment:" : "", texts[2]);
    fclose(out);
    replace(&found->detail, *texts[0] ? texts[0] + (*texts[0] == '\n') : NULL);
    replace(&found->cause, self->cause ? self->cause : is_desync ? "unknown" : NULL);
    for (int i = 0; i < 3; i++) {
        free(texts[i]);
    }
}

static void diagnose_until(const saved_run *run, sandbox_image *image, replay_parting *at,
                           finding *found, uint64_t deadline_us) {
    if (!is_about_game_code(found) || at->machine >= run->facts.traits.count) {
        return;
    }
    inquiry self = {{run, image, found->kind, .deadline_us = deadline_us}, .at = at};
    set_up(&self);
    if (self.bench.suspect.steps.count) {
        investigate(&self, found);
    }
    script_clear(&self.bench.control);
    script_clear(&self.bench.suspect);
}

static uint64_t draw_deadline(void) {
    return wall_clock_us() + DIAGNOSE_LIMIT_S * UINT64_C(1000000);
}

void diagnose_at(const saved_run *run, sandbox_image *image, replay_parting *at, finding *found) {
    diagnose_until(run, image, at, found, draw_deadline());
}

// ---- From a run's own finding

typedef struct recurrence {
    bool is_played, has_finding;
    finding_kind kind;
    replay_parting at;
    char check[TRIAL_NAME_BYTES], system[TRIAL_NAME_BYTES], machine[TRIAL_TEXT_BYTES],
        message[TRIAL_TEXT_BYTES];
} recurrence;

static void find_recurrence(const void *context, void *result) {
    const trial_bench *bench = context;
    recurrence *again = result;
    saved_run hurried = *bench->run;
    hurried.options.timeout_us = trial_timeout_us(bench);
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
        FORMAT_INTO(again->message, "%s", first->message);
    }
}

void diagnose(const saved_run *run, sandbox_image *image, finding *found) {
    trial_bench bench = {run, image, found->kind, .deadline_us = draw_deadline()};
    recurrence again;
    if (!is_about_game_code(found) ||
        !run_apart(find_recurrence, &bench, &again, sizeof again, bench.deadline_us)) {
        return;
    }
    bool is_desync = found->kind == FINDING_DESYNC;
    if (is_desync && again.is_played && !again.has_finding) {
        char *detail = must_format("%s%sThe machines' worlds agree when their steps are played "
                                   "again, so no experiment can be made.",
                                   found->detail ? found->detail : "", found->detail ? "\n" : "");
        replace(&found->detail, detail);
        free(detail);
    }
    if (!again.has_finding || again.kind != found->kind) {
        return;
    }
    if (is_desync) {
        found->tick = again.at.tick;
        replace(&found->check, again.check);
        replace(&found->machine, again.machine);
        replace(&found->message, again.message);
    }
    // A replay may meet the same fault sooner, on another machine.
    if ((found->machine && strcmp(found->machine, again.machine) == 0) ||
        (found->system && strcmp(found->system, again.system) == 0)) {
        diagnose_until(run, image, &again.at, found, bench.deadline_us);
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
