// The options of all commands, and reading them from the command line.
#ifndef RETICK_CLI_ARGUMENTS_H
#define RETICK_CLI_ARGUMENTS_H

#include "base/memory.h"
#include "cli/option.h"
#include "generate/run_profile.h"
#include "model/options.h"
#include "suite/selection.h"

#include <stdbool.h>
#include <stdio.h>

#define DEFAULT_TIMEOUT_US UINT64_C(10000000)

// A command takes the options of the groups it names.
typedef enum option_group {
    OPTIONS_ALWAYS = 1 << 0,
    OPTIONS_SELECT = 1 << 1, // choose scenarios
    OPTIONS_RUN = 1 << 2,    // make runs and store them
    OPTIONS_REPLAY = 1 << 3,
    OPTIONS_DIFF = 1 << 4,
    OPTIONS_IMPORT = 1 << 5,
    OPTIONS_RANDOM_RUN = 1 << 6, // restrict what a seed generates
    OPTIONS_SHRINK = 1 << 7,
    OPTIONS_PLAY = 1 << 8,
} option_group;

typedef ARRAY_OF(option_row) option_list;

// All text except the settings' keys is borrowed from argv.
typedef struct arguments {
    int argc;
    char **argv;
    const struct command *const *commands; // all of the program's, ending with NULL
    text_list paths, filters, tags, scenarios, ignored, rebuilds;
    setting_list settings;
    const char *out, *junit, *summary, *known, *game, *pcap;
    uint64_t seed, seeds, jobs, timeout_us;
    shard_choice shard;
    const char *faults, *write;
    uint64_t players, ticks, time_us;
    const char *machine;
    optional_tick tick;
    bool gdb, stop;
    const char *host, *join;
    uint64_t play_time_us, silence_us;
    bool dedicated, spectate;
    bool chooses_seeds; // --seed or --seeds was given
    bool stores_runs;   // copied from the command once the arguments are known to be valid
    bool json, help, record, add_known;
} arguments;

// A command's own options, which end with an empty row, and then the common ones of its groups.
// The caller frees the array.
option_list arguments_options(unsigned groups, const option_row *own);
// Reads what follows the command's name, argv[1]. Returns NULL, or the first mistake for the
// caller to free. Either way *parsed holds all that could be read, until arguments_clear.
char *arguments_parse(int argc, char **argv, const option_list *options, arguments *parsed);
void arguments_clear(arguments *parsed);

// Returns the options that the command line gives to every run. They borrow from it.
run_options arguments_run_options(const arguments *given);
// Returns the scenarios that the command line asks for. The query borrows from it.
scenario_query arguments_scenario_query(const arguments *given);
// Reads --players, --ticks and --faults. Returns NULL, or an error for the caller to free.
char *arguments_read_limits(const arguments *given, run_limits *limits);
// Returns the timeout that replaces a trace's own, or NULL if --timeout has its default value.
const uint64_t *arguments_timeout_override(const arguments *given);
// Returns how long a worker may go without a heartbeat. It is long enough for the timeout of a call
// into the game to expire first, because that one reports where the game hung.
uint64_t arguments_silence_limit_us(const arguments *given);

#endif
