// Opens a trace with the requested game and settings, replays it, and summarizes the verdict.
#include "reproduce/reproduce.h"

#include "base/digest.h"
#include "cluster/run_metadata.h"
#include "diagnose/diagnose.h"
#include "game/slots.h"
#include "generate/input_effect.h"
#include "model/failure_signature.h"
#include "replay/breakpoint.h"
#include "replay/judge.h"
#include "replay/reachability.h"
#include "replay/state_at_tick.h"
#include "script/script.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

typedef struct job {
    const reproduce_request *request;
    saved_run *run;
    sandbox_image *image;
    replay_verdict verdict;
    bool has_step;      // the finding came in the steps, and not from the plan or the script
    char *inconclusive; // why a replay without a finding isn't a pass; or NULL
} job;

static char *check_settings(const job *self) {
    char *error = NULL;
    game_source source = {self->image, &self->run->options, self->run->metadata.seed};
    game_copy *copy = game_copy_open(&source, SLOT_STANDALONE, &error);
    if (copy && copy->game) {
        game_copy_check_settings(copy, &error);
    }
    game_copy_close(copy);
    return error;
}

static char *open_job(job *self) {
    const reproduce_request *request = self->request;
    char *error = NULL;
    self->run = saved_run_open(request->trace_path, &error);
    if (!self->run) {
        return error;
    }
    for (size_t i = 0; i < request->setting_count; i++) {
        saved_run_set(self->run, request->settings[i]);
    }
    if (request->timeout_us) {
        self->run->options.timeout_us = *request->timeout_us;
    }
    self->image = saved_run_load_game(self->run, request->game, &error);
    for (size_t i = 0; !error && i < request->rebuilds.count; i++) {
        error = saved_run_add_rebuild(self->run, request->rebuilds.items[i]);
    }
    return !error && request->setting_count ? check_settings(self) : error;
}

static void close_job(job *self) {
    free(self->inconclusive);
    replay_verdict_clear(&self->verdict);
    sandbox_image_free(self->image);
    saved_run_close(self->run);
}

// Only its script knows what it expected.
static char *run_script(job *self) {
    const run_metadata *metadata = &self->run->metadata;
    if (access(metadata->scenario_file, R_OK) != 0) {
        return must_format(
            "%s: its finding is a failed expectation of the scenario \"%s\" in %s, and that file "
            "is missing. To repeat it, use retick run on that file, with "
            "--seed %" PRIu64,
            self->run->path, metadata->scenario, metadata->scenario_file, metadata->seed);
    }
    run_options options = self->run->options;
    options.game = sandbox_image_file(self->image, 0);
    char *error = NULL;
    script_run_request(
        (script_request){metadata->scenario_file, metadata->scenario, .has_final_seed = true},
        &options, &self->verdict.result, &error);
    return error;
}

static char *explain_inconclusive(const job *self) {
    char *cut = saved_run_describe_cut(self->run);
    if (cut) {
        char *text = must_format("%s. The recorded part has no finding", cut);
        free(cut);
        return text;
    }
    if (self->verdict.missing_build) {
        return must_format("%s was not played to its end. %s: pass --rebuilt GAME", self->run->path,
                           self->verdict.missing_build);
    }
    return reachability_check(self->run, self->image, &self->verdict);
}

static char *judge(job *self) {
    const run_metadata *metadata = &self->run->metadata;
    outcome *result = &self->verdict.result;
    char *error = NULL;
    if (metadata->has_finding && metadata->found.kind == FINDING_EXPECTATION &&
        metadata->scenario && metadata->scenario_file) {
        replay_compare(self->run, self->image, &self->verdict, &error);
        outcome_clear(result);
        return error ? error : run_script(self);
    }
    bool by_plan;
    if (judge_trace(self->run, self->image, &self->verdict, &by_plan, &error) &&
        result->findings.count && !by_plan) {
        self->has_step = true;
        diagnose_at(self->run, self->image, &self->verdict.at, result->findings.items);
    }
    if (!error && !result->findings.count && metadata->has_plan &&
        is_input_effect_finding(&metadata->found)) {
        input_effect_run_plan(self->image, &self->run->options, &metadata->steps, result, &error);
    }
    if (!error && !result->findings.count) {
        self->inconclusive = explain_inconclusive(self);
    }
    return error;
}

// ---- The summary

static bool add_field(void *context, const rtk_difference *field) {
    json_t *entry = json_field(field);
    json_object_set_new(entry, "value", json_scalar(field->left));
    json_array_append_new(context, entry);
    return true;
}

static char *add_state(const job *self, json_t *summary) {
    const reproduce_request *request = self->request;
    char *error =
        request->state_machine ? saved_run_check_machine(self->run, request->state_machine) : NULL;
    if (error) {
        return error;
    }
    replay_desc desc = {self->run, self->image, self->has_step ? self->verdict.at.machine : 0,
                        .history = self->verdict.history};
    if (request->state_machine) {
        desc.machine = (uint32_t)saved_run_find_machine(self->run, request->state_machine);
    }
    json_t *fields = must_have(json_array());
    error = replay_state_at_tick(&desc, (uint32_t)*request->state_tick, add_field, fields);
    if (!error) {
        json_object_set_new(
            summary, "state",
            json_pack("{s:o,s:I,s:O}", "machine",
                      json_text(rtk_trace_machine_name(self->run->trace, desc.machine)), "tick",
                      (json_int_t)*request->state_tick, "fields", fields));
    }
    json_decref(fields);
    return error;
}

static char *describe_recorded(const finding *recorded) {
    const char *kind = finding_kind_name(recorded->kind);
    return recorded->has_tick ? must_format("%s at tick %" PRIu64, kind, recorded->tick)
                              : must_copy(kind);
}

static void add_verdict(const job *self, json_t *summary) {
    const run_metadata *metadata = &self->run->metadata;
    const rtk_trace_info *info = rtk_trace_get_info(self->run->trace);
    const outcome *result = &self->verdict.result;
    char *build = build_id_of(self->image);
    bool same_build = strcmp(build, info->build) == 0;
    bool fails = result->findings.count > 0;
    bool recurs = fails && metadata->has_finding &&
                  same_failure(&metadata->found, result->findings.items, SAME_KIND);
    char *recorded = describe_recorded(&metadata->found);
    // The build's id doesn't cover plugins.
    const char *in = same_build && !sandbox_image_imports(self->image, "dlopen")
                         ? "the build that recorded it"
                         : "this build of the game";
    char *message = self->inconclusive ? must_copy("the replay is inconclusive")
                    : recurs           ? must_format("the recorded %s recurs in %s", recorded, in)
                    : !metadata->has_finding
                        ? must_copy(fails ? "this finding is new: the recorded run had none"
                                          : "the trace replays without a finding")
                    : fails ? must_format("the recorded run had a different finding: %s", recorded)
                            : must_format("the recorded %s is gone in %s", recorded, in);
    json_object_update_new(summary,
                           json_pack("{s:s,s:o,s:b,s:b}", "verdict",
                                     self->inconclusive      ? "incomplete"
                                     : recurs                ? "recurs"
                                     : fails                 ? "new"
                                     : metadata->has_finding ? "gone"
                                                             : "clean",
                                     "message", json_text(message), "same_build", same_build,
                                     "as_recorded", self->verdict.as_recorded));
    free(message);
    free(recorded);
    free(build);
}

static void finish_outcome(job *self) {
    outcome *result = &self->verdict.result;
    const saved_run *run = self->run;
    if (!rtk_trace_get_info(run->trace)->whole && result->findings.count) {
        outcome_warn(result, "%s is cut off, and was played as far as it goes", run->path);
    }
    if (!result->findings.count && !run->metadata.has_finding && !self->verdict.as_recorded) {
        outcome_warn(
            result,
            "the machines agree with each other, but their states differ from those recorded in %s",
            run->path);
    }
    result->digest = digest_bytes(0, run->file.data, run->file.size);
    for (size_t i = 0; i < result->findings.count; i++) {
        finding *found = &result->findings.items[i];
        free((char *)found->trace);
        found->trace = must_copy(run->path);
        result->digest = digest_text(result->digest + found->tick, found->message);
    }
}

char *reproduce_trace(const reproduce_request *request, outcome *result, json_t *summary) {
    job self = {.request = request};
    json_object_set_new(summary, "trace", json_text(request->trace_path));
    char *error = open_job(&self);
    if (self.run) {
        json_object_update_new(summary, json_pack("{s:o*,s:o,s:b}", "scenario",
                                                  json_text(self.run->metadata.scenario), "seed",
                                                  json_seed(self.run->metadata.seed), "whole",
                                                  rtk_trace_get_info(self.run->trace)->whole));
    }
    error = error || !self.run ? error : judge(&self);
    error = error || !self.run || !request->state_tick ? error : add_state(&self, summary);
    if (!error && self.run) {
        add_verdict(&self, summary);
        finish_outcome(&self);
        *result = self.verdict.result;
        self.verdict.result = (outcome){0};
        error = must_copy(self.inconclusive);
    }
    close_job(&self);
    return error;
}

// ---- Debuggers

char *reproduce_and_stop(const reproduce_request *request,
                         void (*announce)(const finding *found, uint32_t tick)) {
    job self = {.request = request};
    char *error = open_job(&self);
    error = error || !self.run ? error : judge(&self);
    if (!error && !self.has_step) {
        error =
            must_format("%s: there is nowhere to stop, because none of the recorded steps fails",
                        request->trace_path);
    } else if (!error) {
        const finding *found = self.verdict.result.findings.items;
        const replay_divergence *at = &self.verdict.at;
        announce(found, at->tick);
        self.run->options.timeout_us = 0;
        replay_desc desc = {self.run, self.image, at->machine, .history = self.verdict.history,
                            .is_reference =
                                at->other_is_reference && found->kind != FINDING_DESYNC};
        error = replay_to_breakpoint(
            &desc, at->step,
            found->system && diagnose_is_step(found->system) ? NULL : found->system);
    }
    close_job(&self);
    return error;
}
