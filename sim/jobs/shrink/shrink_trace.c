// Diagnoses the finding of a trace, shrinks its plan, and writes the result as a scenario.
#include "shrink/shrink_trace.h"

#include "base/files.h"
#include "base/reply.h"
#include "cluster/cluster.h"
#include "diagnose/diagnose.h"
#include "game/game_path.h"
#include "game/mask.h"
#include "model/failure_signature.h"
#include "model/outcome_reply.h"
#include "shrink/plan_shape.h"
#include "shrink/shrink.h"
#include "shrink/shrunk_scenario.h"

#include <reports/text.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A shorter timeout makes a hang quicker to shrink. The scenario still gets the full timeout.
#define HANG_TIMEOUT_US UINT64_C(500000)

typedef struct job {
    const shrink_request *request;
    shrunk_trace out;
    run_options options;
    text_list ignored_fields;
    char *game_path;
    plan steps;
    shrink_result shrunk;
} job;

// ---- Preparation

// A trace holds the finding as the run had it, with no diagnosis.
static void diagnose_original(void *context, uint64_t number, FILE *reply) {
    (void)number;
    const job *self = context;
    char *error = NULL;
    outcome result = {0};
    outcome_add_finding(&result, &self->out.original->metadata.found);
    sandbox_image *image = saved_run_load_game(self->out.original, self->request->game, &error);
    if (image) {
        diagnose(self->out.original, image, result.findings.items);
    }
    reply_write_outcome(reply, &result, error);
    sandbox_image_free(image);
    outcome_clear(&result);
    free(error);
}

static void receive_diagnosis(void *context, const job_result *done) {
    job *self = context;
    self->out.error = done->end == JOB_RETURNED
                          ? must_copy(reply_read_outcome(done, &self->out.diagnosed))
                          : must_format("the process that loaded the game %s", done->reason);
}

static void find_game(job *self) {
    pool_end end = pool_run(&(pool_desc){.job_count = 1,
                                         .workers = 1,
                                         .silence_limit_us = self->request->silence_limit_us,
                                         .context = self,
                                         .work = diagnose_original,
                                         .in_order = receive_diagnosis});
    self->out.signal = end.signal;
    self->out.error = end.error ? end.error : self->out.error;
    if (!self->out.error && !self->out.signal) {
        const char *game =
            self->request->game ? self->request->game : self->out.original->metadata.game;
        self->game_path = game_resolve(game, NULL, &self->out.error);
    }
}

static char *choose_path(job *self) {
    const shrink_request *request = self->request;
    const char *name = basename(request->trace_path);
    const char *dot = strrchr(name, '.');
    self->out.path = request->scenario_path
                         ? must_copy(request->scenario_path)
                         : must_format("%s/scenarios/%.*s.lua", request->out_dir,
                                       (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
    if (request->scenario_path && access(self->out.path, F_OK) == 0) {
        return must_format("%s already exists, and --write never overwrites a file",
                           self->out.path);
    }
    return make_parent_folders(self->out.path);
}

static char *name_scenario(const job *self) {
    const finding *found = self->out.diagnosed.findings.items;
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
    const run_metadata *metadata = &original->metadata;
    char *cut =
        metadata->has_plan && metadata->has_finding ? NULL : saved_run_describe_cut(original);
    if (cut) {
        char *error = must_format("%s. The list of actions and the failure are stored at the end "
                                  "of a trace, so it can't be shrunk",
                                  cut);
        free(cut);
        return error;
    }
    if (!metadata->has_plan) {
        return must_format("%s has no list of actions, so it can't be shrunk. Only complete traces "
                           "from retick run, check or fuzz have one",
                           original->path);
    }
    if (metadata->has_finding && metadata->found.kind == FINDING_EXPECTATION) {
        return must_format("%s can't be shrunk, because its failure is an unmet expectation, which "
                           "a shorter run would also fail or never reach. Only desyncs, crashes, "
                           "hangs and broken invariants can be shrunk",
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
    bool same = reproduces_failure(&result, self->out.diagnosed.findings.items);
    if (result.findings.count && result.findings.items[0].trace) {
        unlink(result.findings.items[0].trace);
    }
    outcome_clear(&result);
    free(error);
    free(name);
    return same;
}

static void shrink_and_write(job *self, bool checks_cause) {
    const finding *found = &self->out.original->metadata.found;
    uint64_t silence_limit_us = self->request->silence_limit_us;
    run_options quick_options = self->options;
    if (found->kind == FINDING_HANG &&
        (!quick_options.timeout_us || quick_options.timeout_us > HANG_TIMEOUT_US)) {
        quick_options.timeout_us = HANG_TIMEOUT_US;
    }
    uint64_t runs_before = self->shrunk.runs;
    plan_clear(&self->steps);
    self->steps = plan_copy(&self->out.original->metadata.steps);
    self->shrunk =
        shrink_plan(&(shrink_desc){self->game_path, &quick_options, found, self->request->workers,
                                   self->request->budget_us, silence_limit_us,
                                   checks_cause ? has_same_cause : NULL, self},
                    &self->steps);
    self->shrunk.runs += runs_before;
    run_options options = self->options;
    options.players = self->shrunk.players;
    pool_end end = {self->shrunk.signal, self->shrunk.error};
    if (self->shrunk.recurs && !end.signal && !end.error) {
        end = shrunk_scenario_write(
            &(shrunk_scenario){self->out.path, self->out.name, self->game_path, &options,
                               &self->steps, self->out.diagnosed.findings.items, silence_limit_us},
            &self->out.verified);
    }
    self->out.signal = end.signal;
    self->out.error = end.error;
}

static bool lacks_scenario(const job *self) {
    return self->shrunk.recurs && !self->out.verified.findings.count && !self->out.error &&
           !self->out.signal;
}

// The other entries are bytes that the original run found to be harmless. Each run finds its own.
static void keep_user_ignores(job *self) {
    for (size_t i = 0; i < self->options.ignored_count; i++) {
        if (!mask_entry_is_automatic(self->options.ignored[i])) {
            *ARRAY_PUSH(&self->ignored_fields) = self->options.ignored[i];
        }
    }
    self->options.ignored = self->ignored_fields.items;
    self->options.ignored_count = self->ignored_fields.count;
}

static void shrink_finding(job *self) {
    self->options = self->out.original->options;
    self->options.out_dir = self->request->out_dir;
    if (self->request->timeout_us) {
        self->options.timeout_us = *self->request->timeout_us;
    }
    find_game(self);
    if (self->game_path && !(self->out.error = choose_path(self))) {
        self->out.name = name_scenario(self);
        keep_user_ignores(self);
        // A diagnosis takes many runs, and the cause seldom changes.
        shrink_and_write(self, false);
    }
    if (lacks_scenario(self)) {
        shrink_and_write(self, true);
    }
    if (lacks_scenario(self)) {
        self->out.error = must_copy("the run was shrunk, but the Lua scenario made from it doesn't "
                                    "reproduce the failure, so none was written");
    }
}

shrunk_trace shrink_trace(const shrink_request *request) {
    job self = {.request = request};
    shrunk_trace *out = &self.out;
    out->original = saved_run_open(request->trace_path, &out->error);
    if (out->original && !(out->error = check_trace(out->original)) &&
        out->original->metadata.has_finding) {
        shrink_finding(&self);
    }
    if (shrunk_trace_is_written(out)) {
        out->actions = plan_count_actions(&self.steps);
        out->original_actions = plan_count_actions(&out->original->metadata.steps);
        out->runs = self.shrunk.runs;
        out->finished = self.shrunk.finished;
    }
    plan_clear(&self.steps);
    free((void *)self.ignored_fields.items);
    free(self.game_path);
    return *out;
}

bool shrunk_trace_is_written(const shrunk_trace *shrunk) {
    return shrunk->verified.findings.count > 0 && !shrunk->error;
}

void shrunk_trace_clear(shrunk_trace *shrunk) {
    saved_run_close(shrunk->original);
    outcome_clear(&shrunk->diagnosed);
    outcome_clear(&shrunk->verified);
    free(shrunk->path);
    free(shrunk->name);
    free(shrunk->error);
}
