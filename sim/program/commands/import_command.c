// retick import: turns a plain text log of inputs into a trace.
#include "base/shell.h"
#include "cli/json_output.h"
#include "commands/commands.h"
#include "replay/import.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Errors in making the folders show when the file is written.
static char *default_path(const arguments *given) {
    const char *name = basename(given->paths.items[0]);
    const char *dot = strrchr(name, '.');
    char *path = must_format("%s/traces/%.*s.rtk", given->out,
                             (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name)), name);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    return path;
}

static void print_result(const arguments *given, const input_log *log, const char *path) {
    uint32_t ticks = log->rows.items[log->rows.count - 1].tick;
    if (given->json) {
        json_print_document(json_pack("{s:o,s:I,s:I,s:b,s:[]}", "trace", json_text(path), "ticks",
                                      (json_int_t)ticks, "players", (json_int_t)log->players,
                                      "starts_at_zero", log->starts_at_zero, "errors"));
        return;
    }
    printf("imported %u ticks of %u player%s%s\nplay it: ", ticks, log->players,
           log->players == 1 ? "" : "s",
           log->starts_at_zero ? "; the log's tick 0 is the trace's tick 1" : "");
    char *line = shell_replay(given->argv[0], path);
    puts(line);
    free(line);
}

static int import(const arguments *given) {
    if (given->paths.count < 1 || given->paths.count > 2 || !given->game) {
        return command_refuse(
            given, must_copy("name a log and its game: retick import LOG [TRACE] --game GAME"));
    }
    const char *target = given->paths.count == 2 ? given->paths.items[1] : NULL;
    const char *dot = target ? strrchr(target, '.') : NULL;
    if (target && (!dot || strcasecmp(dot, ".rtk") != 0)) {
        return command_refuse(
            given, must_format("the trace to write must end in .rtk, and %s doesn't", target));
    }
    input_log log;
    char *error = input_log_read(given->paths.items[0], &log);
    if (!error) {
        char *path = target ? must_copy(target) : default_path(given);
        run_options options = arguments_run_options(given);
        error = input_log_import(&log, &options, path);
        if (!error) {
            print_result(given, &log, path);
        }
        free(path);
    }
    input_log_clear(&log);
    return error ? command_refuse(given, error) : EXIT_NOTHING_FOUND;
}

const command import_command = {
    .name = "import",
    .operands = "LOG [TRACE]",
    .summary = "Make a trace of a plain text log of inputs",
    .details = "Each row of LOG is a tick, then each player's input: a number, bytes such as\n"
               "0c:00, or - for an absent player. It needs --game. A line \"seed N\" gives the\n"
               "match's seed, in place of --seed. TRACE is by default in the output folder.",
    .option_groups = OPTIONS_IMPORT,
    .run = import,
};
