// retick check: looks for bugs in a game with randomized runs.
#include "cli/repeat.h"
#include "cli/sweep.h"
#include "commands/commands.h"
#include "game/game_path.h"
#include "generate/random_run.h"

#include <inttypes.h>

enum {
    DEFAULT_SEEDS = 100
};

#define TIME_NOT_GIVEN UINT64_MAX
#define DEFAULT_TIME_US UINT64_C(60000000)

static uint64_t time_us = TIME_NOT_GIVEN;

static bool play(const arguments *given, const scenario_info *scenario, const run_options *options,
                 outcome *result, char **error) {
    run_limits limits;
    free(arguments_read_limits(given, &limits));
    char *path = game_resolve(scenario->game, NULL, error);
    sandbox_image *image = path ? sandbox_image_load(path, error) : NULL;
    bool valid =
        image && random_run(&(random_run_desc){image, options, .limits = limits}, result, error);
    sandbox_image_free(image);
    free(path);
    return valid;
}

static void select_game(const arguments *given, const scenario_info *scenario,
                        shell_command *words) {
    shell_add(words, "check");
    shell_add_path(words, scenario->game);
    repeat_add_limits(given, words);
}

static char *check_usage(const arguments *given) {
    return must_copy(
        given->paths.count == 0 ? "name the game: retick check GAME"
        : given->game           ? "--game doesn't apply here: write retick check GAME"
        : given->chooses_seeds && time_us != TIME_NOT_GIVEN
            ? "--time can't be combined with --seed or --seeds, which always run every seed"
            : NULL);
}

static int run_seeds(const arguments *given, const scenario_list *games) {
    // A capture holds one run.
    bool searches = !given->chooses_seeds && !given->pcap;
    arguments chosen = *given;
    chosen.seeds = searches ? DEFAULT_SEEDS : given->seeds;
    return sweep_run(&(sweep_desc){
        &chosen, games, play, select_game, .is_randomized = true, .stops_early = searches,
        .time_us = time_us == TIME_NOT_GIVEN ? DEFAULT_TIME_US : time_us});
}

static int check(const arguments *given) {
    scenario_list games = {0};
    run_limits limits;
    char *error = check_usage(given);
    error = error ? error : arguments_read_limits(given, &limits);
    for (size_t i = 0; !error && i < given->paths.count; i++) {
        const char *game = given->paths.items[i];
        free(game_resolve(game, NULL, &error));
        // The name has no folder, so that findings keep their ids wherever the game was built.
        char *name = game_short_name(game);
        *ARRAY_PUSH(&games) = (scenario_info){.name = must_format("check %s", name),
                                              .file = must_copy(game),
                                              .game = must_copy(game)};
        free(name);
    }
    int status = error ? command_refuse(given, error) : run_seeds(given, &games);
    scenario_list_clear(&games);
    return status;
}

static const option_row options[] = {
    {.name = "--seed", .help = "run only this seed, or start --seeds from it"},
    {.name = "--seeds", .help = "run exactly N seeds, even after a finding"},
    {.name = "--time",
     .value = "SECONDS",
     .read = option_read_duration,
     .help = "the time limit without --seed or --seeds (default 60; 0 for none)",
     .variable = &time_us},
    {0},
};

const command check_command = {
    .name = "check",
    .operands = "GAME...",
    .summary = "Find bugs with bots, network faults and forced rollbacks",
    .details = "GAME is a shared object's path, or a game's name. Each seed gives a different\n"
               "match. Without --seed or --seeds, each game runs on up to 100 seeds, until\n"
               "the first new finding or for about a minute. The faults are:"
               "\n "
#define X(id, name) " " name
    INJECTED_FAULTS(X),
#undef X
    .option_groups = OPTIONS_RUN | OPTIONS_RANDOM_RUN,
    .options = options,
    .stores_runs = true,
    .run = check,
};
