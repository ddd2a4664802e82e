// Plays each scenario on each seed, in the worker pool.
#include "cli/sweep.h"

#include "base/reply.h"
#include "base/wall_clock.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/repeat.h"
#include "cli/results.h"
#include "cli/tally.h"
#include "model/outcome_reply.h"
#include "suite/past_known.h"
#include "suite/pending_traces.h"

#include <inttypes.h>
#include <reports/text.h>
#include <string.h>
#include <unistd.h>

typedef enum search_end {
    SEARCH_RUNNING,
    SEARCH_FOUND,
    SEARCH_NO_VERDICT,
    SEARCH_OUT_OF_TIME,
    SEARCH_OUT_OF_SEEDS,
    SEARCH_INTERRUPTED,
} search_end;

// The runs of one scenario in a sweep that stops early.
typedef struct search {
    uint64_t first_job, run_count, deadline_us;
    search_end end;
} search;

typedef struct sweep {
    const arguments *given;
    const sweep_desc *desc;
    uint64_t job_count;
    results stored;
    char *store_error;
    uint64_t finished_count,
        failed_count; // these can be ahead of the tally, which counts runs in order
    tally counted;
    const scenario_info *printing;
    search current;
    char *pending_folder; // where runs save their traces if the sweep stops early; or NULL
} sweep;

// Runs are numbered by scenario, then seed, and assigned to the shards round-robin.
static uint64_t run_number(const arguments *given, uint64_t job) {
    return job * given->shard.count + given->shard.index - 1;
}

static uint64_t count_jobs(const arguments *given, size_t scenario_count) {
    return (scenario_count * given->seeds + given->shard.count - given->shard.index) /
           given->shard.count;
}

static const scenario_info *scenario_of(const sweep *self, uint64_t job) {
    return &self->desc->scenarios->items[run_number(self->given, job) / self->given->seeds];
}

static uint64_t seed_of(const sweep *self, uint64_t job) {
    return self->given->seed + run_number(self->given, job) % self->given->seeds;
}

typedef struct attempt_context {
    const sweep *owner;
    const scenario_info *scenario;
} attempt_context;

static bool attempt(void *context, const run_options *options, outcome *result, char **error) {
    const attempt_context *run = context;
    return run->owner->desc->play(run->owner->given, run->scenario, options, result, error);
}

static void play(void *context, uint64_t job, FILE *reply) {
    const sweep *self = context;
    const arguments *given = self->given;
    const scenario_info *scenario = scenario_of(self, job);
    run_options options = arguments_run_options(given);
    options.seed = seed_of(self, job);
    options.pcap_path = given->pcap;
    options.name = scenario->name;
    options.scenario_file = self->desc->is_randomized ? NULL : scenario->file;
    options.record = given->record;
    options.out_dir = self->pending_folder ? self->pending_folder : given->out;
    outcome result = {0};
    char *error = NULL;
    play_past_known(self->stored.known, attempt, &(attempt_context){self, scenario}, &options,
                    &result, &error);
    reply_write_outcome(reply, &result, error);
    outcome_clear(&result);
    free(error);
}

static char *command_to_repeat(const sweep *self, const scenario_info *scenario, uint64_t seed) {
    const arguments *given = self->given;
    shell_command words = {0};
    shell_add(&words, "%s", given->argv[0]);
    self->desc->select(given, scenario, &words);
    shell_add_option(&words, "--seed", must_format("%" PRIu64, seed));
    repeat_add_run_options(given, &words);
    return shell_finish(&words);
}

// Builds the record of a finished job, passes it to `use`, and releases it.
static void with_record(sweep *self, const job_result *job,
                        void (*use)(sweep *, const run_record *)) {
    const scenario_info *scenario = scenario_of(self, job->job);
    uint64_t seed = seed_of(self, job->job);
    outcome result = {0};
    run_record run = {.file = scenario->file,
                      .scenario = scenario->name,
                      .seed = seed,
                      .game = self->given->game ? self->given->game : scenario->game,
                      .error = reply_read_outcome(job, &result),
                      .wall_time_us = job->wall_time_us};
    if (self->pending_folder) {
        pending_traces_keep(self->given->out, &result);
    }
    record_outcome(&run, &result);
    results_mark_known(&self->stored, &run);
    const finding_record *found = run_main_finding(&run);
    // What a script expected is best seen by running the script.
    bool replays =
        found && found->trace && strcmp(found->kind, finding_kind_name(FINDING_EXPECTATION)) != 0;
    char *reproduce = replays ? shell_replay(self->given->argv[0], found->trace)
                              : command_to_repeat(self, scenario, seed);
    run.reproduce = reproduce;
    run.trace = replays ? found->trace : run.trace;
    use(self, &run);
    record_release(&run);
    outcome_clear(&result);
    free(reproduce);
}

static void show_progress(const sweep *self) {
    // It would overwrite the JSON document's unfinished last line.
    if (!self->given->json || !isatty(STDOUT_FILENO)) {
        console_show_progress(self->finished_count, self->job_count, self->failed_count);
    }
}

static void store_run(sweep *self, const run_record *run) {
    self->finished_count++;
    self->failed_count += run->error || run_outcome_of(run) == RUN_FAILED;
    if (!self->store_error) {
        self->store_error = results_add(&self->stored, run);
    }
}

static bool save(void *context, const job_result *job) {
    sweep *self = context;
    with_record(self, job, store_run);
    show_progress(self);
    return !self->store_error;
}

static void tally_run(sweep *self, const run_record *run) {
    tally_add_run(&self->counted, run);
}

static void end_scenario(sweep *self) {
    if (self->printing) {
        tally_end_scenario(&self->counted, self->printing->name);
        self->printing = NULL;
    }
}

// A single run is how people try a script out, so they get to see what it printed.
static void print_output(const job_result *job) {
    outcome result = {0};
    reply_read_outcome(job, &result);
    text_write_lines(stdout, 2, result.output);
    outcome_clear(&result);
}

static void print(void *context, const job_result *job) {
    sweep *self = context;
    const scenario_info *scenario = scenario_of(self, job->job);
    if (scenario != self->printing) {
        end_scenario(self); // its last run was interrupted
    }
    self->printing = scenario;
    with_record(self, job, tally_run);
    if (job->job + 1 == self->job_count || scenario_of(self, job->job + 1) != scenario) {
        end_scenario(self);
        if (self->job_count == 1 && !self->given->json) {
            print_output(job);
        }
        show_progress(self);
    }
    fflush(stdout);
}

static pool_desc pool_for(sweep *self, uint64_t job_count) {
    return (pool_desc){.job_count = job_count,
                       .workers = self->given->jobs,
                       .silence_limit_us = arguments_silence_limit_us(self->given),
                       .context = self};
}

static pool_end play_every_run(sweep *self) {
    pool_desc pool = pool_for(self, self->job_count);
    pool.work = play;
    pool.finished = save;
    pool.in_order = print;
    pool_end end = pool_run(&pool);
    end_scenario(self);
    return end;
}

// ---- Stopping early
//
// Runs count in the order of their seeds, and those past the one that ends the search are thrown
// away. So the number of workers doesn't decide which finding is reported.

// An empty reply says that the time was up. A run that has begun is never cut short.
static void play_in_time(void *context, uint64_t job, FILE *reply) {
    const sweep *self = context;
    if (job == 0 || !self->desc->time_us || wall_clock_us() < self->current.deadline_us) {
        play(context, self->current.first_job + job, reply);
    }
}

static void count_run(sweep *self, const run_record *run) {
    store_run(self, run);
    tally_run(self, run);
    self->current.run_count++;
    self->current.end = run->error                          ? SEARCH_NO_VERDICT
                        : run_outcome_of(run) == RUN_FAILED ? SEARCH_FOUND
                                                            : SEARCH_RUNNING;
}

static void take_run(void *context, const job_result *job) {
    sweep *self = context;
    if (self->current.end == SEARCH_RUNNING && job->end == JOB_RETURNED && job->reply_size == 0) {
        self->current.end = SEARCH_OUT_OF_TIME;
    }
    if (self->current.end == SEARCH_RUNNING) {
        job_result numbered = *job;
        numbered.job += self->current.first_job;
        with_record(self, &numbered, count_run);
        show_progress(self);
        fflush(stdout);
    }
}

static bool may_continue(void *context) {
    const sweep *self = context;
    return self->current.end == SEARCH_RUNNING && !self->store_error;
}

static void report_search(sweep *self, const scenario_info *scenario) {
    static const struct {
        const char *name, *words;
    } ends[] = {
        [SEARCH_FOUND] = {"finding", "stopped at the first new finding"},
        [SEARCH_NO_VERDICT] = {"error", "stopped at a run without a verdict"},
        [SEARCH_OUT_OF_TIME] = {"time", "stopped at the time limit"},
        [SEARCH_OUT_OF_SEEDS] = {"seeds", "found nothing new"},
        [SEARCH_INTERRUPTED] = {"interrupt", "was interrupted"},
    };
    const search *ended = &self->current;
    tally_end_scenario(&self->counted, scenario->name);
    json_array_append_new(json_object_get(self->counted.extra, "tried"),
                          json_pack("{s:o,s:o,s:I,s:s}", "scenario", json_text(scenario->name),
                                    "game", json_text(scenario->game), "seeds",
                                    (json_int_t)ended->run_count, "stopped_by",
                                    ends[ended->end].name));
    if (!self->given->json) {
        console_erase_progress();
        printf("  tried %" PRIu64 " seed%s and %s; --seeds N tries exactly N\n", ended->run_count,
               ended->run_count == 1 ? "" : "s", ends[ended->end].words);
    }
}

static pool_end search_scenario(sweep *self, size_t index) {
    self->current = (search){.first_job = count_jobs(self->given, index),
                             .deadline_us = wall_clock_us() + self->desc->time_us};
    pool_desc pool = pool_for(self, count_jobs(self->given, index + 1) - self->current.first_job);
    pool.work = play_in_time;
    pool.in_order = take_run;
    pool.meanwhile = may_continue;
    pool_end end = pool_run(&pool);
    if (self->current.end == SEARCH_RUNNING) {
        self->current.end =
            self->current.run_count == pool.job_count ? SEARCH_OUT_OF_SEEDS : SEARCH_INTERRUPTED;
    }
    report_search(self, &self->desc->scenarios->items[index]);
    return end;
}

static pool_end search_each_scenario(sweep *self) {
    pool_end end = {0};
    self->counted.extra = must_have(json_pack("{s:[]}", "tried"));
    self->pending_folder = pending_traces_open(self->given->out, &end.error);
    bool is_whole = !end.error;
    for (size_t i = 0; is_whole && i < self->desc->scenarios->count; i++) {
        end = search_scenario(self, i);
        is_whole = !end.error && !end.signal && !self->store_error;
    }
    pending_traces_close(self->pending_folder);
    if (is_whole) {
        self->job_count = self->finished_count;
        end.error = results_end_plan(&self->stored);
    }
    return end;
}

// ---- The command

static char *prepare(sweep *self) {
    const arguments *given = self->given;
    self->job_count = count_jobs(given, self->desc->scenarios->count);
    if (given->pcap && self->job_count > 1) {
        return must_format("--pcap records one run, and %" PRIu64 " are selected. Choose one with "
                           "--scenario NAME or --filter TEXT, and --seed N without --seeds.",
                           self->job_count);
    }
    return results_open_planned(&self->stored, given, self->desc->scenarios, self->job_count);
}

static int play_all(sweep *self) {
    tally_begin(&self->counted, self->given->json, self->desc->is_randomized);
    show_progress(self);
    pool_end end = self->desc->stops_early ? search_each_scenario(self) : play_every_run(self);
    tally_add_error(&self->counted, end.error);
    tally_add_error(&self->counted, self->store_error);

    char *database_path = must_copy(self->stored.database_path);
    int status = results_finish(&self->stored, &self->counted, end.signal);
    tally_end(&self->counted, self->job_count, database_path);
    free(database_path);
    return status;
}

int sweep_run(const sweep_desc *desc) {
    sweep self = {.given = desc->given, .desc = desc};
    char *error = prepare(&self);
    return error ? command_refuse(desc->given, error) : play_all(&self);
}
