// retick run: plays each selected scenario on each seed.
#include "cli/sweep.h"
#include "commands/commands.h"
#include "game/game_path.h"

static bool play(const arguments *given, const scenario_info *scenario, const run_options *options,
                 outcome *result, char **error) {
    (void)given;
    return script_run(scenario->file, scenario->name, options, result, error);
}

static void select_scenario(const arguments *given, const scenario_info *scenario,
                            shell_command *words) {
    (void)given;
    shell_add(words, "run");
    shell_add_path(words, scenario->file);
    shell_add_option(words, "--scenario", must_copy(scenario->name));
}

static int run(const arguments *given) {
    const scenario_query query = arguments_scenario_query(given);
    scenario_list scenarios = {0};
    char *error = NULL;
    if (given->game) {
        free(game_resolve(given->game, NULL, &error));
    }
    error = error ? error : suite_select(&query, &scenarios);
    int status = error
                     ? command_refuse(given, error)
                     : sweep_run(&(sweep_desc){given, &scenarios, play, .select = select_scenario});
    scenario_list_clear(&scenarios);
    return status;
}

const command run_command = {
    .name = "run",
    .operands = "[PATH...]",
    .summary = "Run scenario files and folders",
    .details = "Folders are searched for *.lua, skipping names that start with \"_\" or \".\".\n"
               "The default PATH is \"scenarios\".",
    .option_groups = OPTIONS_SELECT | OPTIONS_RUN,
    .stores_runs = true,
    .run = run,
};
