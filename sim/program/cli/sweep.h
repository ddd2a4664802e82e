// Plays scenarios on seeds in the worker pool, and stores and prints the runs.
#ifndef RETICK_CLI_SWEEP_H
#define RETICK_CLI_SWEEP_H

#include "base/shell.h"
#include "cli/arguments.h"
#include "script/script.h"

typedef struct sweep_desc {
    const arguments *given;
    const scenario_list *scenarios;
    // Makes one run, in a worker, and fails as script_run does.
    bool (*play)(const arguments *given, const scenario_info *scenario, const run_options *options,
                 outcome *result, char **error);
    // Adds the command's name, and what makes it select just this scenario.
    void (*select)(const arguments *given, const scenario_info *scenario, shell_command *words);
    bool is_randomized; // print each different finding once, and the states that were reached
    // Stop each scenario at its first new finding or run without a verdict, and say how far it got.
    bool stops_early;
    uint64_t time_us; // with stops_early, the time limit for starting a scenario's runs; 0 for none
} sweep_desc;

// Returns the exit status.
int sweep_run(const sweep_desc *desc);

#endif
