// The table of common options, and the reading of a command line.
#include "cli/arguments.h"

#include "base/suggest.h"

#include <getopt.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_TIME_US = 60000000,
    FIRST_LONG_OPTION = 256
};

#define AT(field) offsetof(arguments, field)

static const option_row rows[] = {
    {"--filter", 0, OPTIONS_SELECT, "TEXT", option_read_another, AT(filters),
     "only scenarios with TEXT in their name", NULL},
    {"--tag", 0, OPTIONS_SELECT, "NAME", option_read_another, AT(tags),
     "only scenarios with this tag", NULL},
    {"--scenario", 0, OPTIONS_SELECT, "NAME", option_read_another, AT(scenarios),
     "only the scenario with exactly this name", NULL},
    {"--players", 0, OPTIONS_RANDOM_RUN, "N", option_read_players, AT(players),
     "exactly N players (default: up to 8)", NULL},
    {"--ticks", 0, OPTIONS_RANDOM_RUN, "N", option_read_ticks, AT(ticks),
     "the length of a run (default: 600, sometimes 1800)", NULL},
    {"--faults", 0, OPTIONS_RANDOM_RUN, "LIST", option_read_text, AT(faults),
     "inject only these faults, such as loss,stall; or none", NULL},
    {"--game", 0, OPTIONS_RUN | OPTIONS_SHRINK | OPTIONS_REPLAY | OPTIONS_IMPORT, "GAME",
     option_read_path, AT(game), "play this game: a path, or the name of a bundled one", NULL},
    {"--set", 0, OPTIONS_RUN | OPTIONS_PLAY | OPTIONS_REPLAY | OPTIONS_IMPORT, "KEY=VALUE",
     option_read_setting, AT(settings), "pass an option to the game", NULL},
    {"--ignore", 0, OPTIONS_RUN, "FIELD", option_read_another, AT(ignored),
     "leave this field out of comparisons", NULL},
    {"--seed", 0, OPTIONS_RUN | OPTIONS_IMPORT, "N", option_read_seed, AT(seed),
     "the first seed (default 1)", NULL},
    {"--seeds", 0, OPTIONS_RUN, "N", option_read_seeds, AT(seeds), "how many seeds (default 1)",
     NULL},
    {"--jobs", 'j', OPTIONS_RUN | OPTIONS_SHRINK | OPTIONS_REPLAY, "N", option_read_jobs, AT(jobs),
     "runs in parallel (default: one for each processor)", NULL},
    {"--shard", 0, OPTIONS_RUN, "I/N", option_read_shard, AT(shard),
     "do only part I of N, counting from 1", NULL},
    {"--timeout", 0, OPTIONS_RUN | OPTIONS_PLAY | OPTIONS_SHRINK | OPTIONS_REPLAY | OPTIONS_IMPORT,
     "SECONDS", option_read_duration, AT(timeout_us),
     "the limit for one call into the game (default 10; 0 for none)", NULL},
    {"--out", 0, OPTIONS_RUN | OPTIONS_PLAY | OPTIONS_SHRINK | OPTIONS_REPLAY | OPTIONS_IMPORT,
     "DIR", option_read_path, AT(out), "where results go (default retick-out)", NULL},
    {"--junit", 0, OPTIONS_RUN | OPTIONS_REPLAY, "FILE", option_read_output_file, AT(junit),
     "also write JUnit XML", NULL},
    {"--summary", 0, OPTIONS_RUN, "FILE", option_read_output_file, AT(summary),
     "also add a Markdown summary to this file", NULL},
    {"--known", 0, OPTIONS_RUN, "FILE", option_read_path, AT(known),
     "a list of known findings, which don't count as failures", NULL},
    {"--add-known", 0, OPTIONS_RUN, NULL, option_read_flag, AT(add_known),
     "add new findings to the --known file", NULL},
    {"--pcap", 0, OPTIONS_RUN, "FILE", option_read_output_file, AT(pcap),
     "write the packets of a single run, for Wireshark", NULL},
    {"--record", 0, OPTIONS_RUN, NULL, option_read_flag, AT(record),
     "save traces of passing runs too", NULL},
    {"--rebuilt", 0, OPTIONS_REPLAY, "GAME", option_read_another, AT(rebuilds),
     "a build that the run swapped in by hot reload", NULL},
    {"--tick", 0, OPTIONS_REPLAY, "N", option_read_tick, AT(tick), "print the state at this tick",
     NULL},
    {"--machine", 0, OPTIONS_REPLAY | OPTIONS_DIFF, "NAME", option_read_text, AT(machine),
     "look at this machine", NULL},
    {"--gdb", 0, OPTIONS_REPLAY, NULL, option_read_flag, AT(gdb),
     "stop in gdb just before the system that fails", NULL},
    {"--stop", 0, OPTIONS_REPLAY, NULL, option_read_flag, AT(stop),
     "call retick_stop_here at that point, for another debugger", NULL},
    {"--write", 0, OPTIONS_SHRINK, "FILE", option_read_path, AT(write),
     "the scenario file to write (default: in OUT/scenarios)", NULL},
    {"--time", 0, OPTIONS_SHRINK, "SECONDS", option_read_duration, AT(time_us),
     "the time limit for shrinking (default 60; 0 for none)", NULL},
    {"--host", 0, OPTIONS_PLAY, "ADDRESS", option_read_text, AT(host),
     "listen here (default 127.0.0.1:0, which is any free port)", NULL},
    {"--join", 0, OPTIONS_PLAY, "ADDRESS", option_read_text, AT(join),
     "join the match at this address", NULL},
    {"--dedicated", 0, OPTIONS_PLAY, NULL, option_read_flag, AT(dedicated), "host without playing",
     NULL},
    {"--spectate", 0, OPTIONS_PLAY, NULL, option_read_flag, AT(spectate), "join as a spectator",
     NULL},
    {"--name", 0, OPTIONS_PLAY, "NAME", option_read_text, AT(machine),
     "this machine's name in the trace (default: server or client)", NULL},
    {"--seed", 0, OPTIONS_PLAY, "N", option_read_seed, AT(seed),
     "the seed for the match and the bot (default 1)", NULL},
    {"--players", 0, OPTIONS_PLAY, "N", option_read_players, AT(players),
     "player slots in an adapter game (default: its maximum)", NULL},
    {"--ticks", 0, OPTIONS_PLAY, "N", option_read_ticks, AT(ticks), "leave after playing N ticks",
     NULL},
    {"--time", 0, OPTIONS_PLAY, "SECONDS", option_read_duration, AT(play_time_us),
     "leave after this time", NULL},
    {"--silence", 0, OPTIONS_PLAY, "SECONDS", option_read_duration, AT(silence_us),
     "disconnect a silent peer (default: 10 on a client, 30 on a server)", NULL},
    {"--json", 0, OPTIONS_ALWAYS, NULL, option_read_flag, AT(json), "print one JSON document",
     NULL},
    {"--help", 'h', OPTIONS_ALWAYS, NULL, option_read_flag, AT(help), "show this help", NULL},
};

#define ROW_COUNT (sizeof rows / sizeof *rows)

// Whether a word such as "--seed=4" or "-j2" is this option. Unlike getopt_long it takes no
// abbreviation, which a later option could make ambiguous.
static bool is_named(const option_row *row, const char *word) {
    size_t length = strcspn(word, "=");
    return (strlen(row->name) == length && strncmp(row->name, word, length) == 0) ||
           (row->letter && row->letter == word[1]);
}

static const option_row *find_row(const option_row *list, size_t count, const char *word) {
    for (size_t i = 0; i < count; i++) {
        if (is_named(&list[i], word)) {
            return &list[i];
        }
    }
    return NULL;
}

option_list arguments_options(unsigned groups, const option_row *own) {
    option_list list = {0};
    for (; own && own->name; own++) {
        option_row row = own->read ? *own : *find_row(rows, ROW_COUNT, own->name);
        row.help = own->help ? own->help : row.help;
        *ARRAY_PUSH(&list) = row;
    }
    for (const option_row *row = rows; row < rows + ROW_COUNT; row++) {
        if (row->group & (groups | OPTIONS_ALWAYS) &&
            !find_row(list.items, list.count, row->name)) {
            *ARRAY_PUSH(&list) = *row;
        }
    }
    return list;
}

static char *unknown_option(const char *word, const option_list *options) {
    const char **names = must_have(calloc(options->count, sizeof *names));
    for (size_t i = 0; i < options->count; i++) {
        names[i] = options->items[i].name;
    }
    char *name = must_have(strndup(word, strcspn(word, "=")));
    char *message = suggest_name("option", name, names, options->count);
    free(name);
    free(names);
    return message;
}

// Handles the result that getopt_long returned for `word`.
static char *take_word(int code, const char *word, const option_list *options, arguments *parsed) {
    if (code == 1) {
        return option_read_another(word, &parsed->paths);
    }
    const option_row *row = find_row(options->items, options->count, word);
    const option_row *of_others = row ? NULL : find_row(rows, ROW_COUNT, word);
    if (of_others) {
        return must_format("%s doesn't apply to \"%s\"", of_others->name, parsed->argv[1]);
    }
    if (!row || (code == '?' && word[1] != '-')) {
        return unknown_option(word, options);
    }
    if (code == '?') {
        return must_format("%s takes no value", row->name);
    }
    if (code == ':') {
        return must_format("%s needs a value: %s %s", row->name, row->name, row->value);
    }
    parsed->chooses_seeds |= row->read == option_read_seed || row->read == option_read_seeds;
    char *wanted = row->read(optarg, row->variable ? row->variable : (char *)parsed + row->member);
    char *message =
        wanted ? must_format("%s takes %s, not \"%s\"", row->name, wanted, optarg) : NULL;
    free(wanted);
    return message;
}

static uint64_t processor_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint64_t)CPU_COUNT(&allowed) : 1;
}

char *arguments_parse(int argc, char **argv, const option_list *options, arguments *parsed) {
    *parsed = (arguments){.argc = argc,
                          .argv = argv,
                          .out = "retick-out",
                          .seed = 1,
                          .seeds = 1,
                          .jobs = processor_count(),
                          .shard = {1, 1},
                          .time_us = DEFAULT_TIME_US,
                          .timeout_us = DEFAULT_TIMEOUT_US};
    struct option *table = must_have(calloc(options->count + 1, sizeof *table));
    for (size_t i = 0; i < options->count; i++) {
        const option_row *row = &options->items[i];
        table[i] = (struct option){row->name + 2, row->value ? required_argument : no_argument,
                                   NULL, FIRST_LONG_OPTION + (int)i};
    }
    char *first_mistake = NULL;
    optind = 2;
    for (int at = optind, code; (code = getopt_long(argc, argv, "-:j:h", table, NULL)) != -1;
         at = optind) {
        char *mistake = take_word(code, argv[at], options, parsed);
        if (first_mistake) {
            free(mistake);
        } else {
            first_mistake = mistake;
        }
    }
    free(table);
    while (optind < argc) {
        *ARRAY_PUSH(&parsed->paths) = argv[optind++];
    }
    if (!first_mistake && parsed->seeds - 1 > INT64_MAX - parsed->seed) {
        return must_format("--seed and --seeds go past the last seed, %" PRId64, INT64_MAX);
    }
    return first_mistake;
}

void arguments_clear(arguments *parsed) {
    for (size_t i = 0; i < parsed->settings.count; i++) {
        free((char *)parsed->settings.items[i].key);
    }
    free(parsed->settings.items);
    free(parsed->paths.items);
    free(parsed->filters.items);
    free(parsed->tags.items);
    free(parsed->ignored.items);
    free(parsed->rebuilds.items);
    free(parsed->scenarios.items);
    *parsed = (arguments){0};
}

run_options arguments_run_options(const arguments *given) {
    return (run_options){.seed = given->seed,
                         .game = given->game,
                         .settings = given->settings.items,
                         .setting_count = given->settings.count,
                         .ignored = given->ignored.items,
                         .ignored_count = given->ignored.count,
                         .timeout_us = given->timeout_us,
                         .out_dir = given->out};
}

char *arguments_read_limits(const arguments *given, run_limits *limits) {
    *limits = (run_limits){.players = given->players, .ticks = given->ticks};
    return given->faults ? run_limits_read_faults(given->faults, &limits->disabled_faults) : NULL;
}

const uint64_t *arguments_timeout_override(const arguments *given) {
    return given->timeout_us == DEFAULT_TIMEOUT_US ? NULL : &given->timeout_us;
}

uint64_t arguments_silence_limit_us(const arguments *given) {
    const uint64_t allowance_us = 10000000; // for loading, on a busy computer
    return given->timeout_us ? 2 * given->timeout_us + allowance_us : 0;
}

scenario_query arguments_scenario_query(const arguments *given) {
    return (scenario_query){.paths = given->paths,
                            .tags = given->tags,
                            .names = given->scenarios,
                            .name_parts = given->filters,
                            .workers = given->jobs,
                            .silence_limit_us = arguments_silence_limit_us(given)};
}
