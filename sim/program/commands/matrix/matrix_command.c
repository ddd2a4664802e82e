// retick matrix: reads what is to be compared, and where.
#include "cli/console.h"
#include "commands/commands.h"
#include "commands/matrix/matrix.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_BASELINE "gcc-O0"

enum {
    MAX_SEEDS = 100000
};

static struct {
    text_list targets, target_files, results;
    const char *baseline, *export, *program;
    bool fails_on_skip;
} chosen;

// The operands that follow "--" are the compiler's.
static size_t count_operands(const arguments *given) {
    for (int i = 2; i < given->argc; i++) {
        size_t rest = (size_t)(given->argc - i - 1);
        if (strcmp(given->argv[i], "--") == 0 && rest && rest <= given->paths.count &&
            given->paths.items[given->paths.count - rest] == given->argv[i + 1]) {
            return given->paths.count - rest;
        }
    }
    return given->paths.count;
}

static char *add_operand(matrix_request *request, const char *path, text_list *traces) {
    matrix_game *game = &request->setup.game;
    struct stat file;
    bool is_cxx;
    if (stat(path, &file) != 0) {
        return must_format("can't read %s: %s", path, strerror(errno));
    }
    const char *dot = strrchr(path, '.');
    if (S_ISDIR(file.st_mode) || (dot && strcasecmp(dot, ".rtk") == 0)) {
        *ARRAY_PUSH(traces) = path;
        return NULL;
    }
    if (!is_source(path, &is_cxx)) {
        return must_format("%s is neither C or C++ source nor a trace. A matrix builds the game "
                           "itself, and libraries go with the flags, after --",
                           path);
    }
    // Absolute, so that no compiler takes it for an option.
    char *folder = must_have(get_current_dir_name());
    shell_add(&game->sources, "%s%s%s", *path == '/' ? "" : folder, *path == '/' ? "" : "/", path);
    shell_add_path(&request->repeat, path);
    game->has_cxx |= is_cxx;
    free(folder);
    return NULL;
}

static char *find_traces(const text_list *paths, file_list *files) {
    char *error = discover_files(paths, ".rtk", files);
    return error || files->count || !paths->count
               ? error
               : must_format("there is no *.rtk in %s. Sources are named one by one",
                             paths->items[0]);
}

static char *read_operands(const arguments *given, matrix_request *request) {
    shell_add(&request->repeat, "%s", given->argv[0]);
    shell_add(&request->repeat, "matrix");
    size_t count = count_operands(given);
    text_list traces = {0};
    char *error = NULL;
    for (size_t i = 0; !error && i < given->paths.count; i++) {
        if (i < count) {
            error = add_operand(request, given->paths.items[i], &traces);
        } else {
            shell_add(&request->setup.game.flags, "%s", given->paths.items[i]);
        }
    }
    if (!error && request->setup.game.sources.count == 0) {
        error =
            must_copy("name the game's sources: retick matrix SOURCE... [TRACE...] [-- FLAG...]");
    }
    error = error ? error : find_traces(&traces, &request->traces);
    free((void *)traces.items);
    return error ? error : find_traces(&chosen.results, &request->results);
}

static bool has_files(const char *path) {
    DIR *folder = opendir(path);
    int count = 0;
    while (folder && count < 3 && readdir(folder)) {
        count++;
    }
    if (folder) {
        closedir(folder);
    }
    return count == 3; // beside . and ..
}

static char *check_choices(const arguments *given, const matrix_request *request) {
    bool asks_for_bots =
        given->seed != 1 || given->seeds != 1 || given->players || given->ticks || given->faults;
    if (request->results.count &&
        (request->traces.count || chosen.targets.count || chosen.export || asks_for_bots ||
         given->settings.count || given->ignored.count)) {
        return must_copy(
            "--result can't be combined with traces, --target, --export, or options for the bots "
            "or the game, because a result already holds its match and settings");
    }
    if (request->traces.count && asks_for_bots) {
        return must_copy("--seed, --seeds, --players, --ticks and --faults are for the bots, who "
                         "don't play when traces are given");
    }
    if (chosen.program && (!request->results.count || access(chosen.program, R_OK) != 0)) {
        return request->results.count
                   ? must_format("can't read %s: %s", chosen.program, strerror(errno))
                   : must_copy("--program needs --result");
    }
    if (chosen.export && has_files(chosen.export)) {
        return must_format("--export takes a new or empty folder, and %s has files", chosen.export);
    }
    return given->seeds > MAX_SEEDS ? must_format("a matrix takes up to %d seeds", MAX_SEEDS)
                                    : NULL;
}

static void add_target(matrix_request *request, const target *platform) {
    bool is_there = !platform || platform == request->setup.baseline;
    for (size_t i = 0; i < request->targets.count; i++) {
        is_there |= request->targets.items[i] == platform;
    }
    if (!is_there) {
        *ARRAY_PUSH(&request->targets) = platform;
    }
}

static char *choose_targets(matrix_request *request, const target_list *known) {
    char *error = NULL;
    request->setup.baseline =
        targets_find(known, chosen.baseline ? chosen.baseline : DEFAULT_BASELINE, &error);
    for (size_t i = 0; !error && i < chosen.targets.count; i++) {
        char *names = must_copy(chosen.targets.items[i]), *rest = names;
        for (const char *name; !error && (name = strtok_r(rest, ", ", &rest));) {
            add_target(request, targets_find(known, name, &error));
        }
        free(names);
    }
    bool takes_all = !chosen.targets.count && !chosen.export && !request->results.count;
    for (size_t i = 0; takes_all && i < known->count; i++) {
        add_target(request, &known->items[i]);
    }
    return error;
}

static char *read_targets(matrix_request *request, target_list *known) {
    const matrix_game *game = &request->setup.game;
    const target_folders folders = {game->replayer, game->cache};
    char *built_in = must_format("%s/targets.ini", game->replayer);
    char *error = targets_read(known, built_in, folders);
    free(built_in);
    for (size_t i = 0; !error && i < chosen.target_files.count; i++) {
        error = targets_read(known, chosen.target_files.items[i], folders);
        shell_add_option(&request->repeat, "--targets", must_copy(chosen.target_files.items[i]));
    }
    if (request->given->timeout_us != DEFAULT_TIMEOUT_US) {
        shell_add_option(&request->repeat, "--timeout",
                         must_format("%" PRIu64 "us", request->given->timeout_us));
    }
    if (chosen.baseline) {
        shell_add_option(&request->repeat, "--baseline", must_copy(chosen.baseline));
    }
    if (chosen.program) {
        shell_add_option(&request->repeat, "--program", must_copy(chosen.program));
    }
    return error ? error : choose_targets(request, known);
}

// Two matrices in one folder would overwrite each other's builds.
static int lock_cache(const matrix_game *game) {
    int folder = open(game->cache, O_RDONLY | O_CLOEXEC);
    if (flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        console_complain("waiting for another matrix that has the same --out");
        flock(folder, LOCK_EX);
    }
    return folder;
}

static int run(const arguments *given) {
    matrix_request request = {.given = given,
                              .setup = {.options = arguments_run_options(given)},
                              .program = chosen.program,
                              .export = chosen.export,
                              .fails_on_skip = chosen.fails_on_skip};
    target_list known = {0};
    char *error = read_operands(given, &request);
    error = error ? error : check_choices(given, &request);
    error = error ? error : arguments_read_limits(given, &request.setup.limits);
    error = error ? error : matrix_game_prepare(&request.setup.game, given->out);
    error = error ? error : read_targets(&request, &known);
    int lock = error ? -1 : lock_cache(&request.setup.game);
    int status = error ? command_refuse(given, error) : matrix_run(&request);
    close(lock);
    targets_clear(&known);
    matrix_game_clear(&request.setup.game);
    string_list_clear(&request.repeat);
    file_list_clear(&request.traces);
    file_list_clear(&request.results);
    free((void *)request.targets.items);
    return status;
}

static const option_row options[] = {
    {"--target", .value = "NAMES", option_read_another, .variable = &chosen.targets,
     .help = "only these targets, such as aarch64,wasm32 (default: all)"},
    {"--targets", .value = "FILE", option_read_another, .variable = &chosen.target_files,
     .help = "add the targets of this file"},
    {"--baseline", .value = "NAME", option_read_text, .variable = &chosen.baseline,
     .help = "the target that others are compared with (default " DEFAULT_BASELINE ")"},
    {"--fail-on-skip", .read = option_read_flag, .variable = &chosen.fails_on_skip,
     .help = "make a missing toolchain an error"},
    {"--export", .value = "DIR", option_read_path, .variable = &chosen.export,
     .help = "write the matches and the replayer's sources, for a device"},
    {"--result", .value = "PATH", option_read_another, .variable = &chosen.results,
     .help = "compare results from a device: a file or a folder"},
    {"--program", .value = "FILE", option_read_path, .variable = &chosen.program,
     .help = "the device's replayer, for the layout of an adapter's state_type"},
    {.name = "--seed"},
    {.name = "--seeds", .help = "how many matches the bots play (default 1)"},
    {.name = "--set"},
    {.name = "--ignore"},
    {.name = "--jobs"},
    {.name = "--timeout", .help = "the limit for one tick on a target (default 10; 0 for none)"},
    {.name = "--out"},
    {.name = "--junit"},
    {.name = "--summary"},
    {.name = "--known"},
    {.name = "--add-known"},
    {0},
};

const command matrix_command = {
    .name = "matrix",
    .operands = "SOURCE... [TRACE...] [-- FLAG...]",
    .summary = "Compare a game's builds for other compilers and processors",
    .details =
        "Builds the game's C and C++ sources with these compiler flags for each target, plays\n"
        "the same matches on all, and compares every tick. With no traces, bots record the\n"
        "matches. The built-in targets are gcc-O0, gcc-O3, clang-O0, clang-O3, x86-64-fma,\n"
        "i686, i686-sse2, aarch64, s390x, wasm32 and windows.",
    .option_groups = OPTIONS_RANDOM_RUN,
    .stores_runs = true,
    .options = options,
    .run = run,
};
