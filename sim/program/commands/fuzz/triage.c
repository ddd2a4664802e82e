// Repeats a worker's failing run in a fresh process, and then diagnoses, stores and shrinks it.
#include "commands/fuzz/triage.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/reply.h"
#include "base/shell.h"
#include "cli/console.h"
#include "cli/shrink_and_store.h"
#include "cluster/trace_file.h"
#include "diagnose/diagnose.h"
#include "fuzz/run_moves.h"
#include "model/failure_signature.h"
#include "model/outcome_reply.h"

#include <inttypes.h>
#include <reports/text.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SHRINK_TIME_US UINT64_C(30000000)

typedef struct confirmation {
    const campaign *owner;
    rtk_bytes moves;
    outcome result;
    char *error;
    uint64_t wall_time_us;
} confirmation;

// ---- Confirming

static void confirm_in_worker(void *context, uint64_t job, FILE *reply) {
    (void)job;
    const confirmation *again = context;
    const fuzz_desc *search = &again->owner->search;
    run_options options = search->options;
    options.name = again->owner->name;
    move_list *moves = must_allocate(1, sizeof *moves);
    move_list_read(moves, again->moves.data, again->moves.size);
    outcome result = {0};
    input_grammar game = {0};
    char *error = NULL;
    const game_source source = {sandbox_image_load(search->game_path, &error), &options,
                                options.seed};
    if (source.image && !(error = grammar_build(&source, &search->limits, &game))) {
        run_moves(&(move_run_desc){source.image, &game, .moves = moves}, &options, &result, &error);
    }
    grammar_clear(&game);
    sandbox_image_free(source.image);
    diagnose_outcome(&result);
    reply_write_outcome(reply, &result, error);
    outcome_clear(&result);
    free(moves);
    free(error);
}

static void take_outcome(void *context, const job_result *job) {
    confirmation *again = context;
    again->error = must_copy(reply_read_outcome(job, &again->result));
    again->wall_time_us = job->wall_time_us;
}

// Returns whether it was new.
static bool add_signature(campaign *self, uint64_t signature) {
    for (size_t i = 0; i < self->signatures.count; i++) {
        if (self->signatures.items[i] == signature) {
            return false;
        }
    }
    *ARRAY_PUSH(&self->signatures) = signature;
    return true;
}

// A trace's name ends in its seed, which most of a corpus has in common.
static void name_trace(outcome *result, uint64_t signature) {
    const char *seed = result->trace ? strrchr(result->trace, '-') : NULL;
    char *wanted = seed ? must_format("%.*s-%08" PRIx32 ".rtk", (int)(seed - result->trace),
                                      result->trace, (uint32_t)signature)
                        : NULL;
    char *path = wanted ? trace_file_move(result->trace, wanted) : NULL;
    free(wanted);
    if (path) {
        for (size_t i = 0; i < result->findings.count; i++) {
            free((char *)result->findings.items[i].trace);
            result->findings.items[i].trace = must_copy(path);
        }
        free(result->trace);
        result->trace = must_copy(path);
    }
    free(path);
}

// ---- Shrinking

static void report_scenario(campaign *self, const finding *found, const shrunk_trace *shrunk) {
    if (self->given->json) {
        char *id = record_stable_id(&(run_record){.scenario = self->name}, found);
        json_array_append_new(self->scenarios, json_pack("{s:s,s:o,s:o,s:I}", "id", id, "trace",
                                                         json_text(found->trace), "scenario",
                                                         json_text(shrunk->path), "actions",
                                                         (json_int_t)shrunk->actions));
        free(id);
        return;
    }
    console_erase_progress();
    printf("  scenario, of %zu action%s: ", shrunk->actions, shrunk->actions == 1 ? "" : "s");
    text_write_lines(stdout, 0, shrunk->path);
    fflush(stdout);
}

// The other workers keep running, so this uses only the processor of the worker that is waiting.
static void shrink(campaign *self, const finding *found) {
    const char *trace = found->trace;
    console_show_status("shrinking");
    shrunk_trace shrunk = shrink_and_store(self->given, trace, 1, SHRINK_TIME_US);
    self->signal = shrunk.signal;
    if (shrunk_trace_is_written(&shrunk)) {
        report_scenario(self, found, &shrunk);
    } else if (!shrunk.signal) {
        campaign_warn(self, must_format("%s wasn't shrunk: %s", trace,
                                        shrunk.error ? shrunk.error : "its finding didn't recur"));
    }
    shrunk_trace_clear(&shrunk);
}

static void report(campaign *self, confirmation *again, const char *file) {
    const finding *found = again->result.findings.items;
    name_trace(&again->result, failure_signature(found, SAME_ROOT_CAUSE));
    bool can_replay = found->trace && found->kind != FINDING_EXPECTATION;
    char *reproduce = can_replay ? shell_replay(self->given->argv[0], found->trace)
                                 : campaign_command_line(self, file);
    if (campaign_add_run(self, &again->result, reproduce, again->wall_time_us) && can_replay) {
        shrink(self, found);
    }
    free(reproduce);
}

bool triage_moves(campaign *self, rtk_bytes moves, const char *file, outcome *passed) {
    confirmation again = {.owner = self, .moves = moves};
    pool_end end =
        pool_run(&(pool_desc){.job_count = 1,
                              .workers = 1,
                              .silence_limit_us = arguments_silence_limit_us(self->given),
                              .context = &again,
                              .work = confirm_in_worker,
                              .in_order = take_outcome});
    self->signal = end.signal;
    tally_add_error(&self->counted, end.error);
    bool has_finding = again.result.findings.count > 0 && !again.error;
    tally_add_error(&self->counted, again.error);
    if (has_finding &&
        add_signature(self, failure_signature(again.result.findings.items, SAME_ROOT_CAUSE))) {
        report(self, &again, file);
    } else if (has_finding && again.result.trace) {
        unlink(again.result.trace);
    } else if (!has_finding && passed) {
        *passed = again.result;
        return false;
    }
    outcome_clear(&again.result);
    return has_finding;
}

// ---- Workers

static void handle_unconfirmed(campaign *self, const worker_slot *from, const job_result *death) {
    fuzz_shared *shared = self->search.shared;
    if (!death && from->kind == FINDING_HANG && shared->uses_short_timeout) {
        shared->uses_short_timeout = false;
        self->has_slow_calls = true;
        return;
    }
    self->must_restart = true;
    campaign_warn(
        self, must_copy("a run failed in a process that had made other runs, but passed in a fresh "
                        "process, so it isn't counted. Does the game leave files open?"));
    if (self->counted.warnings.warnings.count < WORKER_SLOT_WARNINGS) {
        campaign_warn(self, death ? must_format("the process of that run %s", death->reason)
                                  : must_format("the finding of that run was: %.*s",
                                                WORKER_SLOT_TEXT_BYTES, from->message));
    }
}

void triage_worker(campaign *self, worker_slot *from, const job_result *death) {
    fuzz_shared *shared = self->search.shared;
    rtk_bytes moves = {from->bytes, from->size % (MOST_MOVE_LIST_BYTES + 1)};
    uint64_t hash = digest_bytes(0, moves.data, moves.size);
    if (death || !hash_ring_has(&shared->known, from->signature)) {
        // The file goes into the corpus, so that the next search finds the bug at once if it isn't
        // fixed.
        char *file = must_format("%s/found-%016" PRIx64, self->search.corpus, hash);
        tally_add_error(&self->counted, save_whole_file(file, moves));
        bool is_real = triage_moves(self, moves, file, NULL);
        if (is_real && !death) {
            hash_ring_add(&shared->known, from->signature);
            shared->uses_short_timeout =
                shared->uses_short_timeout || (from->kind == FINDING_HANG && !self->has_slow_calls);
        } else {
            hash_ring_add(&shared->blocked, hash);
        }
        if (!is_real && !self->signal && !self->counted.has_error) {
            unlink(file);
            handle_unconfirmed(self, from, death);
        }
        free(file);
    }
    from->awaits_triage = false;
}
