// retick replay: plays each trace in a worker, and says whether its failure is still there.
#include "base/discover.h"
#include "base/reply.h"
#include "base/shell.h"
#include "cli/console.h"
#include "cli/gdb.h"
#include "cli/results.h"
#include "cli/tally.h"
#include "commands/commands.h"
#include "model/outcome_reply.h"
#include "reproduce/reproduce.h"

#include <reports/text.h>
#include <stdlib.h>
#include <string.h>

typedef struct replays {
    const arguments *given;
    file_list files;
    tally counted;
    results stored; // only for CI
} replays;

static bool is_for_ci(const arguments *given) {
    return given->junit || given->summary || given->known || given->add_known;
}

static reproduce_request request_for(const arguments *given, const char *trace_path) {
    return (reproduce_request){.trace_path = trace_path,
                               .game = given->game,
                               .timeout_us = arguments_timeout_override(given),
                               .settings = given->settings.items,
                               .setting_count = given->settings.count,
                               .rebuilds = given->rebuilds,
                               .state_tick = given->tick.is_given ? &given->tick.value : NULL,
                               .state_machine = given->machine};
}

static void announce_stop(const finding *found, uint32_t tick) {
    printf("Stopping on \"%s\" before %s, at tick %u\n", found->machine,
           found->system ? found->system : "the step that fails", tick);
    fflush(stdout);
}

static void play(void *context, uint64_t job, FILE *reply) {
    const replays *self = context;
    outcome result = {0};
    json_t *summary = must_have(json_object());
    const reproduce_request request = request_for(self->given, self->files.items[job]);
    char *error = reproduce_trace(&request, &result, summary);
    char *text = must_have(json_dumps(summary, JSON_COMPACT));
    reply_write_text(reply, text);
    reply_write_outcome(reply, &result, error);
    free(text);
    free(error);
    json_decref(summary);
    outcome_clear(&result);
}

static void print_state(const json_t *state) {
    printf("  \"%s\" at tick %" JSON_INTEGER_FORMAT ":\n", json_get_text(state, "machine"),
           json_integer_value(json_object_get(state, "tick")));
    size_t index;
    json_t *field;
    json_array_foreach(json_object_get(state, "fields"), index, field) {
        const json_t *entity = json_object_get(field, "entity");
        fputs("    ", stdout);
        if (entity) {
            printf("entity %" JSON_INTEGER_FORMAT "  ", json_integer_value(entity));
        }
        printf("%s = %s\n", json_get_text(field, "field"), json_get_text(field, "value"));
    }
}

static void print(void *context, const job_result *job) {
    replays *self = context;
    const char *path = self->files.items[job->job];
    reply_reader reader = {job->reply, job->reply_size, false};
    const char *text = reply_read_text(&reader);
    json_t *summary = text ? json_loads(text, 0, NULL) : NULL;
    summary = summary ? summary : json_pack("{s:o}", "trace", json_text(path));
    job_result rest = *job;
    rest.reply = (char *)reader.at;
    rest.reply_size = reader.left;

    outcome result = {0};
    const char *scenario = json_get_text(summary, "scenario");
    run_record run = {.file = path,
                      .scenario = scenario ? scenario : path,
                      .seed = json_seed_value(json_object_get(summary, "seed")),
                      .error = reply_read_outcome(&rest, &result),
                      .wall_time_us = job->wall_time_us};
    record_outcome(&run, &result);
    if (is_for_ci(self->given)) {
        run_record stored = run;
        char *again = shell_replay(self->given->argv[0], path);
        stored.reproduce = again;
        tally_add_error(&self->counted, results_add(&self->stored, &stored));
        free(again);
    }
    tally_add_run(&self->counted, &run);
    tally_end_scenario(&self->counted, path);
    if (!self->given->json) {
        text_write_lines(stdout, 2, json_get_text(summary, "message"));
        if (json_object_get(summary, "state")) {
            print_state(json_object_get(summary, "state"));
        }
    }
    json_array_append_new(self->counted.traces, summary);
    record_release(&run);
    outcome_clear(&result);
    fflush(stdout);
}

static int play_all(replays *self) {
    const arguments *given = self->given;
    tally_begin(&self->counted, given->json, false);
    self->counted.traces = must_have(json_array());
    // A trace's own timeout may be longer than this command's, and a diagnosis takes a while.
    pool_end end = pool_run(&(pool_desc){.job_count = self->files.count,
                                         .workers = given->jobs,
                                         .silence_limit_us = 10 * arguments_silence_limit_us(given),
                                         .context = self,
                                         .work = play,
                                         .in_order = print});
    tally_add_error(&self->counted, end.error);
    int status = is_for_ci(given) ? results_finish(&self->stored, &self->counted, end.signal)
                                  : tally_exit_status(&self->counted, end.signal);
    tally_end(&self->counted, self->files.count, NULL);
    return status;
}

static char *prepare(replays *self) {
    const arguments *given = self->given;
    if (given->paths.count == 0) {
        return must_copy("name a trace, or a folder of them: retick replay TRACE");
    }
    char *error = discover_files(&given->paths, ".rtk", &self->files);
    if (error || self->files.count == 0) {
        return error ? error
                     : must_format("there are no traces (*.rtk) in %s", given->paths.items[0]);
    }
    if ((given->gdb || given->stop) && (self->files.count > 1 || given->json)) {
        return must_copy("--gdb and --stop need a single trace, and can't be combined with --json");
    }
    if (given->machine && !given->tick.is_given) {
        return must_copy("--machine says whose state to print, so it needs --tick N");
    }
    return is_for_ci(given) && !given->gdb && !given->stop ? results_open(&self->stored, given)
                                                           : NULL;
}

static int replay_all(const arguments *given) {
    replays self = {.given = given};
    char *error = prepare(&self);
    int status = EXIT_BAD_INPUT;
    if (!error && given->gdb) {
        error = gdb_restart(given->argc, given->argv);
    } else if (!error && given->stop && self.files.count == 1) {
        const reproduce_request request = request_for(given, self.files.items[0]);
        error = reproduce_and_stop(&request, announce_stop);
        status = EXIT_FINDING;
    } else if (!error) {
        status = play_all(&self);
    }
    file_list_clear(&self.files);
    return error ? command_refuse(given, error) : status;
}

static const option_row options[] = {
    {.name = "--summary"}, {.name = "--known"}, {.name = "--add-known"}, {0}};

const command replay_command = {
    .name = "replay",
    .operands = "TRACE...",
    .summary = "Reproduce a trace and explain it",
    .details = "Exits with 1 if the failure recurs, and 0 if it is gone or there was none.\n"
               "Exits with 2 if it can't tell, as for a trace that is cut off before its failure.\n"
               "A folder is searched for *.rtk, and so serves as a regression suite.",
    .option_groups = OPTIONS_REPLAY,
    .options = options,
    .run = replay_all,
};
