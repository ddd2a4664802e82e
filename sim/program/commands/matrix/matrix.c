// Runs a matrix in steps: it builds the game and the baseline, makes the matches, and then builds
// and runs the other targets. Each match on each target is stored as a run.
#include "commands/matrix/matrix.h"

#include "cli/command.h"
#include "cli/console.h"
#include "cli/results.h"
#include "cli/tally.h"
#include "commands/matrix/table.h"
#include "matrix/matches.h"
#include "matrix/target_run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct match {
    uint64_t seed;
    char *trace;
    bool is_valid; // it passed on the baseline alone
} match;

typedef struct matrix {
    matrix_request *request;
    const matrix_setup *setup;
    char *scenario;
    task_result baseline; // its build
    task_result *builds;  // of the other targets
    match *matches;
    uint64_t match_count, valid_count;
    results stored;
    tally counted;
    json_t *cells;
    int signal;
} matrix;

static void show_progress(uint64_t done, uint64_t total) {
    fflush(stdout);
    console_show_progress(done, total, 0);
}

// Returns false if the matrix can't continue.
static bool run_tasks(matrix *self, task_batch desc) {
    if (self->signal || self->counted.has_error) {
        return false;
    }
    const arguments *given = self->request->given;
    desc.workers = given->jobs;
    desc.silence_limit_us = arguments_silence_limit_us(given);
    desc.progress = given->json ? NULL : show_progress;
    desc.context = self;
    pool_end end = task_batch_run(&desc);
    self->signal = end.signal;
    tally_add_error(&self->counted, end.error);
    return !self->signal && !self->counted.has_error;
}

// If a build killed its worker, the result has a finding instead of an error.
static char *take_error(task_result *task) {
    char *error = task->error;
    task->error = NULL;
    return error || !task->result.findings.count
               ? error
               : must_copy(task->result.findings.items[0].message);
}

// ---- Cells

static char *command_to_repeat(const matrix *self, const run_record *run, const task_result *task) {
    const matrix_request *request = self->request;
    const finding *found = task->result.findings.items;
    const char *trace = found && found->trace ? found->trace : run->trace;
    word_list words = {0};
    if (found && trace && (!found->check || strcmp(found->check, "matrix") != 0)) {
        shell_add(&words, "%s", self->request->given->argv[0]);
        shell_add(&words, "replay");
        shell_add(&words, "%s", trace);
        shell_add_option(&words, "--game", must_copy(self->setup->game.module));
        return shell_finish(&words);
    }
    words_add_all(&words, &request->repeat);
    const arguments *given = self->request->given;
    // A finding's own trace holds these.
    for (size_t i = 0; !found && i < given->settings.count; i++) {
        const game_setting *setting = &given->settings.items[i];
        shell_add_option(&words, "--set", must_format("%s=%s", setting->key, setting->value));
    }
    for (size_t i = 0; !found && i < given->ignored.count; i++) {
        shell_add_option(&words, "--ignore", must_copy(given->ignored.items[i]));
    }
    if (request->results.count) {
        shell_add_option(&words, "--result", must_copy(run->file));
    } else if (trace) {
        shell_add_path(&words, trace);
    } else {
        shell_add_option(&words, "--seed", must_format("%" PRIu64, run->seed));
    }
    if (!request->results.count && strcmp(run->target, self->setup->baseline->name) != 0) {
        shell_add_option(&words, "--target", must_copy(run->target));
    }
    if (self->setup->game.flags.count) {
        shell_add(&words, "--");
        words_add_all(&words, &self->setup->game.flags);
    }
    return shell_finish(&words);
}

static void add_cell(matrix *self, run_record run, const task_result *task) {
    run.scenario = self->scenario;
    run.game = self->setup->game.name;
    run.error = run.error ? run.error : task->error;
    run.note = task->skipped ? task->skipped : run.note;
    run.skipped |= task->skipped != NULL;
    char *skip_error = task->skipped && self->request->fails_on_skip
                           ? must_format("%s was skipped: %s", run.target, task->skipped)
                           : NULL;
    if (skip_error) {
        run.error = skip_error;
        run.skipped = false;
    }
    run.trace = task->result.trace ? task->result.trace : run.trace;
    char *reproduce = command_to_repeat(self, &run, task);
    run.reproduce = reproduce;
    record_outcome(&run, &task->result);
    tally_add_error(&self->counted, results_add(&self->stored, &run));
    tally_add_run(&self->counted, &run);
    table_add(self->cells, &run, task->result.figures.ticks);
    record_release(&run);
    free(reproduce);
    free(skip_error);
}

static run_record record_for(const matrix *self, uint64_t number, const target *platform) {
    const matrix_request *request = self->request;
    return (run_record){.file = request->traces.count ? request->traces.items[number]
                                                      : request->repeat.items[2],
                        .seed = self->matches[number].seed,
                        .trace = self->matches[number].trace,
                        .target = platform->name};
}

// ---- The game and the baseline

static void load_game(void *context, uint64_t job, task_result *task) {
    (void)job;
    matrix_load_game(((matrix *)context)->setup, task);
}

static void take_game(void *context, uint64_t job, task_result *task, uint64_t wall_time_us) {
    (void)job, (void)wall_time_us;
    matrix *self = context;
    matrix_game *game = &self->request->setup.game;
    tally_add_error(&self->counted, take_error(task));
    game->name = must_copy(task->name ? task->name : "");
    game->is_adapter = task->is_adapter;
    self->scenario = matrix_scenario_name(game);
}

static void build_baseline(void *context, uint64_t job, task_result *task) {
    (void)job;
    const matrix_setup *setup = ((matrix *)context)->setup;
    matrix_build_target(setup, setup->baseline, task);
}

static void take_baseline(void *context, uint64_t job, task_result *task, uint64_t wall_time_us) {
    (void)job, (void)wall_time_us;
    matrix *self = context;
    tally_add_error(&self->counted,
                    task->skipped
                        ? must_format("the baseline %s is missing: %s. Or choose another with "
                                      "--baseline",
                                      self->setup->baseline->name, task->skipped)
                        : take_error(task));
    self->baseline.name = must_copy(task->name);
}

// ---- Matches

static void make_match(void *context, uint64_t job, task_result *task) {
    const matrix *self = context;
    const file_list *traces = &self->request->traces;
    matrix_make_match(self->setup, job, traces->count ? traces->items[job] : NULL, task);
}

static void take_match(void *context, uint64_t job, task_result *task, uint64_t wall_time_us) {
    matrix *self = context;
    bool is_valid = !task->error && !task->skipped && !task->result.findings.count;
    self->matches[job] = (match){task->seed, must_copy(task->result.trace), is_valid};
    self->valid_count += is_valid;
    run_record run = record_for(self, job, self->setup->baseline);
    run.toolchain = self->baseline.name;
    run.note = "baseline";
    run.wall_time_us = wall_time_us;
    add_cell(self, run, task);
    self->counted.scenario.errors = 0; // each trace has its own
}

static void export_matches(matrix *self) {
    const char *folder = self->request->export;
    char *error = matrix_export_sources(&self->setup->game, folder);
    for (uint64_t i = 0; !error && i < self->match_count; i++) {
        char *from = matrix_match_path(&self->setup->game, i);
        char *to = must_format("%s/matches/%" PRIu64 ".rtk", folder, i + 1);
        error = self->matches[i].is_valid ? copy_file(from, to) : NULL;
        free(from);
        free(to);
    }
    if (!error && !self->request->given->json) {
        console_verdict(stdout, VERDICT_OK, "exported: see %s/README.md for the next steps",
                        folder);
    }
    tally_add_error(&self->counted, error);
}

// ---- The other targets

static void build(void *context, uint64_t job, task_result *task) {
    const matrix *self = context;
    matrix_build_target(self->setup, self->request->targets.items[job], task);
}

static void take_build(void *context, uint64_t job, task_result *task, uint64_t wall_time_us) {
    (void)wall_time_us;
    ((matrix *)context)->builds[job] = (task_result){.error = take_error(task),
                                                     .skipped = must_copy(task->skipped),
                                                     .name = must_copy(task->name)};
}

static void play(void *context, uint64_t job, task_result *task) {
    const matrix *self = context;
    uint64_t number = job % self->match_count, which = job / self->match_count;
    task->error = must_copy(self->builds[which].error);
    task->skipped = must_copy(self->builds[which].skipped);
    if (!task->error && !task->skipped && self->matches[number].is_valid) {
        matrix_play_match(self->setup, number, self->request->targets.items[which], task);
    }
}

static void take_play(void *context, uint64_t job, task_result *task, uint64_t wall_time_us) {
    matrix *self = context;
    uint64_t number = job % self->match_count, which = job / self->match_count;
    run_record run = record_for(self, number, self->request->targets.items[which]);
    run.toolchain = self->builds[which].name;
    run.wall_time_us = wall_time_us;
    if (!self->matches[number].is_valid && !task->error) {
        run.skipped = true;
        run.note = "the match already fails on the baseline platform alone";
    }
    if (number == 0) {
        self->counted.scenario = (run_counts){0}; // each target's first failures are shown in full
    }
    add_cell(self, run, task);
}

static void compare_targets(matrix *self) {
    const matrix_request *request = self->request;
    if (!run_tasks(self,
                   (task_batch){.job_count = self->match_count, .work = make_match, take_match})) {
        return;
    }
    if (request->export && self->valid_count) {
        export_matches(self);
    }
    uint64_t count = request->targets.count;
    run_tasks(self,
              (task_batch){.job_count = self->valid_count ? count : 0, .work = build, take_build});
    if (run_tasks(self,
                  (task_batch){.job_count = count * self->match_count, .work = play, take_play}) &&
        count && self->valid_count &&
        !table_has_comparison(self->cells, self->setup->baseline->name)) {
        tally_add_error(&self->counted,
                        must_copy("nothing was compared: all targets were skipped"));
    }
}

// ---- Results from devices

static void compare_result(void *context, uint64_t job, task_result *task) {
    const matrix *self = context;
    matrix_compare_result(self->setup, job, self->request->results.items[job],
                          self->request->program, task);
}

static void take_result(void *context, uint64_t job, task_result *task, uint64_t wall_time_us) {
    matrix *self = context;
    const char *path = self->request->results.items[job];
    self->counted.scenario.errors = 0;
    add_cell(self,
             (run_record){.file = path,
                          .seed = task->seed,
                          .trace = path,
                          .target = task->name ? task->name : "device",
                          .wall_time_us = wall_time_us},
             task);
}

// ---- The command

static void finish_targets(const matrix *self) {
    const matrix_request *request = self->request;
    for (size_t i = 0; i <= request->targets.count; i++) {
        const target *platform = i ? request->targets.items[i - 1] : request->setup.baseline;
        if (platform->finish.count) {
            word_list words = {0};
            words_add_all(&words, &platform->finish);
            process_end end =
                process_run(&words, (process_desc){.environment = &platform->environment});
            process_end_clear(&end);
        }
    }
}

static int conclude(matrix *self, uint64_t runs_planned) {
    const char *baseline = self->setup->baseline->name;
    char *database_path = must_copy(self->stored.database_path);
    int status = results_finish(&self->stored, &self->counted, self->signal);
    if (!self->request->given->json && json_array_size(self->cells)) {
        table_print(self->cells, baseline);
    }
    self->counted.extra = json_pack("{s:s,s:o}", "baseline", baseline, "matrix", self->cells);
    tally_end(&self->counted, runs_planned, database_path);
    free(database_path);
    return status;
}

int matrix_run(matrix_request *request) {
    const arguments *given = request->given;
    matrix self = {.request = request, .setup = &request->setup};
    char *error = results_open(&self.stored, given);
    if (error) {
        return command_refuse(given, error);
    }
    self.match_count = request->traces.count ? request->traces.count : given->seeds;
    self.matches = must_allocate(self.match_count, sizeof *self.matches);
    self.builds = must_allocate(request->targets.count + 1, sizeof *self.builds);
    self.cells = must_have(json_array());
    tally_begin(&self.counted, given->json, false);
    run_tasks(&self, (task_batch){.job_count = 1, .work = load_game, take_game});
    run_tasks(&self, (task_batch){.job_count = 1, .work = build_baseline, take_baseline});
    uint64_t result_count = request->results.count;
    if (result_count) {
        run_tasks(&self,
                  (task_batch){.job_count = result_count, .work = compare_result, take_result});
    } else {
        compare_targets(&self);
    }
    int status = conclude(&self, result_count ? result_count
                                              : self.match_count * (request->targets.count + 1));
    finish_targets(&self);
    for (uint64_t i = 0; i < self.match_count; i++) {
        free(self.matches[i].trace);
    }
    for (size_t i = 0; i < request->targets.count; i++) {
        task_result_clear(&self.builds[i]);
    }
    task_result_clear(&self.baseline);
    free(self.matches);
    free(self.builds);
    free(self.scenario);
    return status;
}
