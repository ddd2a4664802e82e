// The options of all commands, and reading them from the command line.
#ifndef RETICK_CLI_ARGUMENTS_H
#define RETICK_CLI_ARGUMENTS_H

#include "base/memory.h"
#include "cli/option.h"
#include "model/options.h"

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
    OPTIONS_RANDOM_RUN = 1 << 8, // narrow what a seed draws
    OPTIONS_SHRINK = 1 << 9,
    OPTIONS_PLAY = 1 << 12,
} option_group;

typedef ARRAY_OF(option_row) option_list;

// The text is borrowed from argv, but for the settings' keys.
typedef struct arguments {
    int argc;
    char **argv;
    text_list paths, filters, tags, scenarios, ignored, rebuilds;
    ARRAY_OF(game_setting) settings;
    const char *out, *junit, *summary, *known, *game, *pcap;
    uint64_t seed, seeds, jobs, shard_index, shard_count, timeout_us;
    const char *faults, *write;
    uint64_t players, ticks, time_us;
    const char *machine;
    uint64_t tick;
    bool has_tick, gdb, stop;
    const char *host, *join;
    uint64_t play_time_us, silence_us;
    bool dedicated, spectate;
    bool chooses_seeds; // --seed or --seeds was given
    bool stores_runs;   // as the command says, once its arguments are found to be right
    bool json, help, record, add_known;
} arguments;

// A command's own options, which end with an empty row, and then the common ones of its groups.
// The caller frees the array.
option_list arguments_options(unsigned groups, const option_row *own);
// Reads what follows the command's name, argv[1]. Returns NULL, or the first mistake for the
// caller to free. Either way *parsed holds all that could be read, until arguments_clear.
char *arguments_parse(int argc, char **argv, const option_list *options, arguments *parsed);
void arguments_clear(arguments *parsed);
void arguments_write_help(FILE *out, const option_list *options);

#endif
