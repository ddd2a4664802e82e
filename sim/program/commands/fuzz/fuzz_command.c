// retick fuzz: looks for bugs in a game, guided by what the runs cover.
#include "base/digest.h"
#include "base/files.h"
#include "base/reply.h"
#include "base/wall_clock.h"
#include "commands/commands.h"
#include "commands/fuzz/progress.h"
#include "commands/fuzz/triage.h"
#include "fuzz/libfuzzer.h"
#include "game/game_path.h"
#include "generate/input_effect.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_SEARCH_US UINT64_C(60000000)
#define NOT_GIVEN UINT64_MAX

static uint64_t time_us = NOT_GIVEN, most_runs = NOT_GIVEN, max_findings = 100;
static const char *moves_file;

typedef struct generation {
    campaign *owner;
    uint64_t number;
    worker_slot *crashed; // the slot of a worker that died in a run
    job_result death;     // only its reason
} generation;

static bool may_continue(const campaign *self) {
    return !self->signal && !self->counted.has_error && self->counted.all.failed < max_findings;
}

static void search(void *context, uint64_t job, FILE *reply) {
    const generation *now = context;
    const fuzz_desc *desc = &now->owner->search;
    reply_write_text(reply,
                     fuzz_worker_run(desc, job, digest_number(desc->options.seed, now->number)));
}

static bool end_worker(void *context, const job_result *job) {
    generation *now = context;
    campaign *self = now->owner;
    worker_slot *own = &self->search.shared->slots[job->job];
    char *error = NULL;
    if (job->end == JOB_RETURNED) {
        error = must_copy(reply_read_text(&(reply_reader){job->reply, .left = job->reply_size}));
    } else if (!own->is_running) {
        error = must_format("a fuzzing worker %s\n%s", job->reason, job->output);
    } else if (!now->crashed) {
        now->crashed = own;
        now->death.reason = must_copy(job->reason);
        self->search.shared->runs++;
        self->search.shared->failed_runs++;
    }
    if (self->counted.has_error) {
        free(error); // every worker reports the same bad input
    } else {
        tally_add_error(&self->counted, error);
    }
    return !now->crashed && may_continue(self);
}

static void ignore_worker(void *context, const job_result *job) {
    (void)context;
    (void)job;
}

static bool serve_workers(void *context) {
    campaign *self = ((generation *)context)->owner;
    for (size_t i = 0; i < self->search.workers && may_continue(self); i++) {
        worker_slot *own = &self->search.shared->slots[i];
        if (own->awaits_triage) {
            triage_worker(self, own, NULL);
        }
    }
    progress_show(self);
    return may_continue(self) && !self->must_restart;
}

// A generation of workers runs to the end, unless one of them dies or becomes unreliable. The next
// generation then continues from the same corpus.
static void run_generations(campaign *self) {
    const fuzz_desc *desc = &self->search;
    self->must_restart = true;
    for (uint64_t number = 0; self->must_restart && may_continue(self); number++) {
        generation now = {self, .number = number};
        self->must_restart = false;
        for (size_t i = 0; i < desc->workers; i++) {
            desc->shared->slots[i].is_running = desc->shared->slots[i].awaits_triage = false;
        }
        desc->shared->runs_started = desc->shared->runs;
        pool_end end = pool_run(&(pool_desc){desc->workers, desc->workers,
                                             arguments_silence_limit_us(self->given), &now, search,
                                             end_worker, ignore_worker, serve_workers});
        self->signal = end.signal ? end.signal : self->signal;
        tally_add_error(&self->counted, end.error);
        serve_workers(&now);
        if (now.crashed && may_continue(self)) {
            triage_worker(self, now.crashed, &now.death);
            self->must_restart = true;
        }
        free(now.death.reason);
    }
}

static void run_campaign(campaign *self, rtk_bytes moves) {
    outcome total = {0};
    if (moves_file) {
        triage_moves(self, moves, moves_file, &total);
    } else {
        uint64_t limit_us = time_us != NOT_GIVEN     ? time_us
                            : most_runs == NOT_GIVEN ? DEFAULT_SEARCH_US
                                                     : 0;
        self->search.deadline_us = limit_us ? self->started_us + limit_us : UINT64_MAX;
        run_generations(self);
        fuzz_shared_add_totals(self->search.shared, self->search.workers, &total);
    }
    if (self->signatures.count == 0 && !self->counted.has_error && total.reached.count > 0) {
        const fuzz_shared *shared = self->search.shared;
        if (!moves_file && !shared->has_input_effect && !self->signal) {
            finding untested = input_effect_finding(shared->is_adapter);
            outcome_add_finding(&total, &untested);
        }
        char *again = campaign_command_line(self, moves_file);
        campaign_add_run(self, &total, again, wall_clock_us() - self->started_us);
        free(again);
    }
    for (size_t i = 0; i < total.warnings.count; i++) {
        campaign_warn(self, must_copy(total.warnings.items[i]));
    }
    progress_summarize(self, &total);
    outcome_clear(&total);
}

static int run_and_report(campaign *self, rtk_bytes moves) {
    self->search.shared = fuzz_shared_create(self->search.workers);
    self->scenarios = must_have(json_array());
    self->started_us = wall_clock_us();
    tally_begin(&self->counted, self->given->json, false);
    run_campaign(self, moves);

    char *database_path = must_copy(self->stored.database_path);
    int status = results_finish(&self->stored, &self->counted, self->signal);
    const run_counts *rows = &self->counted.all;
    tally_end(&self->counted, rows->passed + rows->failed + rows->known, database_path);
    free(database_path);
    json_decref(self->scenarios);
    fuzz_shared_destroy(self->search.shared, self->search.workers);
    free(self->signatures.items);
    return status;
}

static char *prepare_search(const arguments *given, const char *corpus) {
    char *inside = must_format("%s/", corpus);
    char *error = make_parent_folders(inside);
    free(inside);
    if (!error && access(corpus, R_OK | W_OK | X_OK) != 0) {
        return must_format("can't write in %s: %s", corpus, strerror(errno));
    }
    return error ? error : libfuzzer_load(given->out);
}

static int fuzz(const arguments *given) {
    if (given->paths.count != 1) {
        return command_refuse(given, must_copy("name one game: retick fuzz GAME --time SECONDS"));
    }
    char *error = NULL;
    char *game_path = game_resolve(given->paths.items[0], NULL, &error);
    char *game = game_short_name(given->paths.items[0]);
    char *corpus = must_format("%s/corpus/%s", given->out, game);
    campaign self = {given,
                     {game_path, corpus, .options = arguments_run_options(given),
                      .most_runs = most_runs, .workers = given->jobs},
                     .name = must_format("fuzz %s", game)};
    rtk_bytes moves = {0};
    error = error ? error : arguments_read_limits(given, &self.search.limits);
    if (!error) {
        error = moves_file ? read_whole_file(moves_file, &moves) : prepare_search(given, corpus);
    }
    error = error ? error : results_open(&self.stored, given);
    int status = error ? command_refuse(given, error) : run_and_report(&self, moves);
    free((void *)moves.data);
    free(self.name);
    free(corpus);
    free(game);
    free(game_path);
    return status;
}

static const option_row options[] = {
    {"--time", .value = "SECONDS", .read = option_read_duration, .variable = &time_us,
     .help = "the time limit (default 60, unless --runs is given; 0 for none)"},
    {"--runs", .value = "N", .read = option_read_count, .variable = &most_runs,
     .help = "stop after N runs"},
    {"--findings", .value = "N", .read = option_read_count, .variable = &max_findings,
     .help = "stop after N new findings (default 100)"},
    {"--moves", .value = "FILE", .read = option_read_path, .variable = &moves_file,
     .help = "play only this corpus file, without searching"},
    {.name = "--seed", .help = "the seed for the search (default 1)"},
    {.name = "--jobs", .help = "processes that search (default: one for each processor)"},
    {.name = "--players"},
    {.name = "--ticks", .help = "the maximum length of a run's moves (default 3600)"},
    {.name = "--faults"},
    {.name = "--set"},
    {.name = "--ignore"},
    {.name = "--timeout"},
    {.name = "--out", .help = "where the corpus and results go (default retick-out)"},
    {.name = "--junit"},
    {.name = "--summary"},
    {.name = "--known"},
    {.name = "--add-known"},
    {0},
};

const command fuzz_command = {
    .name = "fuzz",
    .operands = "GAME",
    .summary = "Find deep bugs with coverage-guided fuzzing",
    .details =
        "It needs clang's libFuzzer, and does best on a game that clang has built with\n"
        "-fsanitize=fuzzer-no-link. Each different finding is diagnosed and shrunk, and the\n"
        "search goes on. The next search starts from the corpus in OUT/corpus.",
    .options = options,
    .stores_runs = true,
    .run = fuzz,
};
