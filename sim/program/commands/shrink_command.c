// retick shrink: cuts the run of a trace down, and writes what is left as a scenario.
#include "commands/shrink_command.h"

#include "base/files.h"
#include "base/reply.h"
#include "base/shell.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/json.h"
#include "cli/results.h"
#include "cli/suite.h"
#include "cluster/cluster.h"
#include "diagnose/diagnose.h"
#include "game/mask.h"
#include "model/outcome_reply.h"
#include "replay/saved_run.h"
#include "shrink/edits.h"
#include "shrink/shrink.h"
#include "shrink/shrunk_scenario.h"

#include <inttypes.h>
#include <reports/text.h>
#include <string.h>
#include <unistd.h>

// A call that hangs for ever hangs for this long too, and the scenario gets the whole timeout.
#define HANG_TIMEOUT_US UINT64_C(500000)

typedef struct job {
    const arguments *given;
    saved_run *original;
    run_options options;
    text_list ignored_fields;
    char *game_path, *path, *name;
    plan steps;
    shrink_result shrunk;
    outcome diagnosed; // the original finding
    outcome verified;  // has a finding once the scenario is written
    char *error;
    int signal;
} job;

// ---- Before

// A trace holds the finding as the run had it, with no diagnosis.
static void diagnose_original(void *context, uint64_t number, FILE *reply) {
    (void)number;
    const job *self = context;
    char *error = NULL;
    outcome result = {0};
    outcome_add_finding(&result, &self->original->facts.found);
    sandbox_image *image = saved_run_load_game(self->original, self->given->game, &error);
    if (image) {
        diagnose(self->original, image, result.findings.items);
    }
    reply_write_outcome(reply, &result, error);
    sandbox_image_free(image);
    outcome_clear(&result);
    free(error);
}

static void take_diagnosis(void *context, const job_result *done) {
    job *self = context;
    self->error = done->end == JOB_RETURNED
                      ? must_copy(reply_read_outcome(done, &self->diagnosed))
                      : must_format("the process that loaded the game %s", done->reason);
}

static void find_game(job *self) {
    pool_end end = pool_run(&(pool_desc){.job_count = 1,
                                         .workers = 1,
                                         .silence_limit_us = suite_silence_limit_us(self->given),
                                         .context = self,
                                         .work = diagnose_original,
                                         .in_order = take_diagnosis});
    self->signal = end.signal;
    self->error = end.error ? end.error : self->error;
    if (!self->error && !self->signal) {
        const char *game = self->given->game ? self->given->game : self->original->facts.game;
        self->game_path = game_resolve(game, NULL, &self->error);
    }
}

static char *choose_path(job *self) {
    const arguments *given = self->given;
    const char *slash = strrchr(given->paths.items[0], '/');
    const char *name = slash ? slash + 1 : given->paths.items[0];
    const char *dot = strrchr(name, '.');
    self->path = given->write ? must_copy(given->write)
                              : must_format("%s/scenarios/%.*s.lua", given->out,
                                            (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
    if (given->write && access(self->path, F_OK) == 0) {
        return must_format("%s is there already, and --write replaces no file", self->path);
    }
    return make_parent_folders(self->path);
}

static char *name_scenario(const job *self) {
    const finding *found = self->diagnosed.findings.items;
    const char *place = found->field ? found->field : found->system;
    char *game = game_short_name(self->game_path);
    char *raw = must_format("%s has no %s%s%s", game,
                            found->kind == FINDING_INVARIANT ? "broken invariant"
                                                             : finding_kind_name(found->kind),
                            place ? " in " : "", place ? place : "");
    char *name = must_have(text_clean(raw));
    for (char *at = name; (at = strpbrk(at, "\t\n"));) {
        *at = ' ';
    }
    free(raw);
    free(game);
    return name;
}

static char *check_trace(const saved_run *original) {
    const run_metadata *facts = &original->facts;
    char *cut = facts->has_plan && facts->has_finding ? NULL : saved_run_describe_cut(original);
    if (cut) {
        char *error =
            must_format("%s. Its plan and finding were at its end, so it can't be shrunk", cut);
        free(cut);
        return error;
    }
    if (!facts->has_plan) {
        return must_format("%s holds no plan, so there are no actions to remove. Only the whole "
                           "trace of a run that Retick made has one",
                           original->path);
    }
    if (facts->has_finding && facts->found.kind == FINDING_EXPECTATION) {
        return must_format("%s failed an expectation, which any shorter run would fail too or "
                           "never get to. Only what the checks find can be shrunk",
                           original->path);
    }
    return NULL;
}

// ---- Shrinking

static bool has_same_cause(void *context, const run_options *given, const plan *steps) {
    const job *self = context;
    char *name = must_format("shrinking %d", (int)getpid());
    run_options options = *given;
    options.name = name;
    outcome result = {0};
    char *error = NULL;
    sandbox_image *image = sandbox_image_load(self->game_path, &error);
    if (image) {
        cluster_run_plan(image, &options, steps, &result, &error);
    }
    sandbox_image_free(image);
    diagnose_outcome(&result);
    bool same = shows_same_fault(&result, self->diagnosed.findings.items);
    if (result.findings.count && result.findings.items[0].trace) {
        unlink(result.findings.items[0].trace);
    }
    outcome_clear(&result);
    free(error);
    free(name);
    return same;
}

static void shrink_and_write(job *self, bool minds_cause) {
    const finding *found = &self->original->facts.found;
    uint64_t silence_limit_us = suite_silence_limit_us(self->given);
    run_options hasty = self->options;
    if (found->kind == FINDING_HANG && (!hasty.timeout_us || hasty.timeout_us > HANG_TIMEOUT_US)) {
        hasty.timeout_us = HANG_TIMEOUT_US;
    }
    uint64_t runs_before = self->shrunk.runs;
    plan_clear(&self->steps);
    self->steps = plan_copy(&self->original->facts.steps);
    self->shrunk = shrink_plan(&(shrink_desc){self->game_path, &hasty, found, self->given->jobs,
                                              self->given->time_us, silence_limit_us,
                                              minds_cause ? has_same_cause : NULL, self},
                               &self->steps);
    self->shrunk.runs += runs_before;
    run_options options = self->options;
    options.players = self->shrunk.players;
    pool_end end = {self->shrunk.signal, self->shrunk.error};
    if (self->shrunk.recurs && !end.signal && !end.error) {
        end = shrunk_scenario_write(
            &(shrunk_scenario){self->path, self->name, self->game_path, &options, &self->steps,
                               self->diagnosed.findings.items, silence_limit_us},
            &self->verified);
    }
    self->signal = end.signal;
    self->error = end.error;
}

static bool lacks_scenario(const job *self) {
    return self->shrunk.recurs && !self->verified.findings.count && !self->error && !self->signal;
}

// The rest are bytes that the original run found to be harmless, and each run finds its own.
static void keep_users_ignored(job *self) {
    for (size_t i = 0; i < self->options.ignored_count; i++) {
        if (!mask_entry_is_found(self->options.ignored[i])) {
            *ARRAY_PUSH(&self->ignored_fields) = self->options.ignored[i];
        }
    }
    self->options.ignored = self->ignored_fields.items;
    self->options.ignored_count = self->ignored_fields.count;
}

static char *store_scenario(const job *self) {
    const saved_run *original = self->original;
    const char *scenario = original->facts.scenario ? original->facts.scenario : original->path;
    char *id =
        record_stable_id(&(run_record){.scenario = scenario}, self->diagnosed.findings.items);
    char *error = results_add_shrunk(
        self->given->out,
        (shrunk_record){.stable_id = id,
                        .trace = original->path,
                        .path = self->path,
                        .actions = plan_count_actions(&self->steps),
                        .original_actions = plan_count_actions(&original->facts.steps),
                        .ticks = self->verified.figures.ticks});
    free(id);
    return error;
}

static void shrink_finding(job *self) {
    self->options = self->original->options;
    self->options.out_dir = self->given->out;
    if (self->given->timeout_us != DEFAULT_TIMEOUT_US) {
        self->options.timeout_us = self->given->timeout_us;
    }
    find_game(self);
    if (self->game_path && !(self->error = choose_path(self))) {
        self->name = name_scenario(self);
        keep_users_ignored(self);
        // A diagnosis takes many runs, and the cause seldom changes.
        shrink_and_write(self, false);
    }
    if (lacks_scenario(self)) {
        shrink_and_write(self, true);
    }
    if (lacks_scenario(self)) {
        self->error = must_copy("the run was cut down, but no script that says the same has its "
                                "finding, so none was written");
    }
    if (self->verified.findings.count && !self->error) {
        self->error = store_scenario(self);
    }
}

// ---- After

static void print_json(const job *self, const run_record *run) {
    json_report report;
    json_report_begin(&report);
    json_report_add_findings(&report, run);
    json_report_end(
        &report, !run->finding_count
                     ? json_pack("{s:i}", "failed", 0)
                     : json_pack("{s:i,s:o,s:I,s:I,s:I,s:I,s:b}", "failed", 1, "scenario",
                                 json_text(self->path), "actions",
                                 (json_int_t)plan_count_actions(&self->steps), "original_actions",
                                 (json_int_t)plan_count_actions(&self->original->facts.steps),
                                 "ticks", (json_int_t)self->verified.figures.ticks, "runs",
                                 (json_int_t)self->shrunk.runs, "finished", self->shrunk.finished));
}

static void print_text(const job *self, const run_record *run) {
    if (!run->finding_count) {
        console_verdict(stdout, VERDICT_OK, "%s: %s", self->original->path,
                        self->original->facts.has_finding
                            ? "its plan no longer gives that finding"
                            : "the run had no finding, so there is nothing to shrink");
        return;
    }
    console_verdict(stdout, VERDICT_FAIL, "%s", self->name);
    text_write_failure(stdout, run, false);
    size_t actions = plan_count_actions(&self->steps);
    uint64_t ticks = self->verified.figures.ticks;
    printf("\n%zu of %zu actions left, and %" PRIu64 " tick%s, after %" PRIu64
           " runs%s\nscenario: ",
           actions, plan_count_actions(&self->original->facts.steps), ticks, ticks == 1 ? "" : "s",
           self->shrunk.runs, self->shrunk.finished ? "" : "; more --time might cut more");
    text_write_lines(stdout, 0, self->path);
}

static int report(const job *self) {
    shell_command words = {0};
    shell_add(&words, "%s", self->given->argv[0]);
    shell_add(&words, "run");
    if (self->path) {
        shell_add(&words, "%s%s", self->path[0] == '-' ? "./" : "", self->path);
    }
    char *reproduce = shell_finish(&words);
    run_record run = {.scenario = self->name, .seed = 1, .reproduce = reproduce};
    record_outcome(&run, &self->verified);
    (self->given->json ? print_json : print_text)(self, &run);
    record_release(&run);
    free(reproduce);
    return self->verified.findings.count ? EXIT_FINDING : EXIT_NOTHING_FOUND;
}

static job do_job(const arguments *given) {
    job self = {.given = given};
    self.original = saved_run_open(given->paths.items[0], &self.error);
    if (!self.original) {
        return self;
    }
    self.error = check_trace(self.original);
    if (!self.error && self.original->facts.has_finding) {
        shrink_finding(&self);
    }
    return self;
}

// Leaves the error.
static void clear_job(job *self) {
    saved_run_close(self->original);
    plan_clear(&self->steps);
    outcome_clear(&self->diagnosed);
    outcome_clear(&self->verified);
    free((void *)self->ignored_fields.items);
    free(self->game_path);
    free(self->path);
    free(self->name);
}

shrunk_trace shrink_trace(const arguments *given) {
    job self = do_job(given);
    bool is_written = self.verified.findings.count > 0 && !self.error;
    shrunk_trace shrunk = {is_written ? must_copy(self.path) : NULL,
                           is_written ? plan_count_actions(&self.steps) : 0, self.error,
                           self.signal};
    clear_job(&self);
    return shrunk;
}

static int shrink(const arguments *given) {
    if (given->paths.count != 1) {
        return command_refuse(given, must_copy("name one trace: retick shrink TRACE"));
    }
    job self = do_job(given);
    if (self.signal && !self.error) {
        self.error = must_copy("interrupted");
    }
    int status = self.error ? command_refuse(given, self.error) : report(&self);
    clear_job(&self);
    return self.signal ? EXIT_SIGNAL_BASE + self.signal : status;
}

const command shrink_command = {
    .name = "shrink",
    .operands = "TRACE",
    .summary = "Cut a failing run down, and write it as a scenario",
    .details = "The status is 1 if the finding recurs and the scenario was written, and 0 if it\n"
               "is gone or there was none.",
    .option_groups = OPTIONS_SHRINK,
    .run = shrink,
};
