// The table of options, and the reading of their values.
#include "cli/arguments.h"

#include "run/suggest.h"
#include "search/setting.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <retick/netsim_text.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum {
    JOBS_MAX = 1024,
    SEEDS_MAX = 1000000000,
    SHARDS_MAX = 1000000,
    DEFAULT_TIME_US = 60000000,
    FIRST_LONG_OPTION = 256,
};

// A reader returns NULL, or what its value should have been, for the caller to free.
typedef char *value_reader(const char *text, void *target);

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

// Returns what follows the number, or NULL if there is none in the range.
static const char *scan_number(const char *text, uint64_t least, uint64_t most, uint64_t *number) {
    text = skip_spaces(text);
    if (!isdigit((unsigned char)*text)) {
        return NULL;
    }
    char *end;
    uint64_t value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (value < least || value > most) {
        return NULL;
    }
    *number = value;
    return skip_spaces(end);
}

static char *read_number(const char *text, uint64_t least, uint64_t most, uint64_t *number) {
    const char *rest = scan_number(text, least, most, number);
    return rest && !*rest ? NULL
                          : must_format("a whole number from %" PRIu64 " to %" PRIu64, least, most);
}

static char *read_seed(const char *text, void *target) {
    return read_number(text, 0, INT64_MAX, target);
}

static char *read_seeds(const char *text, void *target) {
    return read_number(text, 1, SEEDS_MAX, target);
}

static char *read_jobs(const char *text, void *target) {
    return read_number(text, 1, JOBS_MAX, target);
}

static char *read_players(const char *text, void *target) {
    return read_number(text, 1, RTK_MAX_PLAYERS, target);
}

static char *read_ticks(const char *text, void *target) {
    return read_number(text, 1, HUNT_MAX_TICKS, target);
}

static char *read_tick(const char *text, void *target) {
    arguments *parsed = target;
    parsed->has_tick = true;
    return read_number(text, 0, UINT32_MAX, &parsed->tick);
}

static char *read_text(const char *text, void *target) {
    *(const char **)target = text;
    return NULL;
}

static char *read_shard(const char *text, void *target) {
    arguments *parsed = target;
    const char *rest = scan_number(text, 1, SHARDS_MAX, &parsed->shard_index);
    rest = rest && *rest == '/'
               ? scan_number(rest + 1, parsed->shard_index, SHARDS_MAX, &parsed->shard_count)
               : NULL;
    return rest && !*rest ? NULL : must_copy("I/N with I from 1 to N, such as 2/4");
}

static char *read_timeout(const char *text, void *target) {
    char *in_seconds = must_format("%s s", text);
    bool ok = rtk_netsim_parse_duration(text, target, NULL) ||
              rtk_netsim_parse_duration(in_seconds, target, NULL);
    free(in_seconds);
    return ok ? NULL : must_copy("seconds, such as 2.5, or a duration, such as 500ms");
}

static char *read_setting(const char *text, void *target) {
    arguments *parsed = target;
    text = skip_spaces(text);
    const char *equals = strchr(text, '=');
    if (!equals || equals == text) {
        return must_copy("KEY=VALUE");
    }
    const char *key_end = equals;
    while (isblank((unsigned char)key_end[-1])) {
        key_end--;
    }
    char *key = must_have(strndup(text, (size_t)(key_end - text)));
    const game_setting setting = {key, skip_spaces(equals + 1)};
    for (size_t i = 0; i < parsed->settings.count; i++) {
        if (strcmp(parsed->settings.items[i].key, key) == 0) {
            parsed->settings.items[i].value = setting.value;
            free(key);
            return NULL;
        }
    }
    *ARRAY_PUSH(&parsed->settings) = setting;
    return NULL;
}

static char *read_path(const char *text, void *target) {
    *(const char **)target = text;
    return *text && strncmp(text, "--", 2) != 0 ? NULL : must_copy("a path");
}

// With its value forgotten, such an option would take the scenario after it and overwrite that.
static char *read_output_file(const char *text, void *target) {
    const char *dot = strrchr(text, '.');
    bool precious = dot && (strcasecmp(dot, ".lua") == 0 || strcasecmp(dot, ".db") == 0);
    return precious ? must_copy("a file to write, and no script or database")
                    : read_path(text, target);
}

static char *read_another(const char *text, void *target) {
    *ARRAY_PUSH((text_list *)target) = text;
    return NULL;
}

static char *read_flag(const char *text, void *target) {
    (void)text;
    *(bool *)target = true;
    return NULL;
}

typedef struct option_row {
    const char *name;
    char letter;
    unsigned group;
    const char *value; // NULL for a flag
    value_reader *read;
    size_t target; // where in the arguments; 0 for the whole struct
    const char *help;
} option_row;

#define AT(field) offsetof(arguments, field)

static const option_row rows[] = {
    {"--filter", 0, OPTIONS_SELECT, "TEXT", read_another, AT(filters),
     "only scenarios with TEXT in their name"},
    {"--tag", 0, OPTIONS_SELECT, "NAME", read_another, AT(tags), "only scenarios with this tag"},
    {"--scenario", 0, OPTIONS_SELECT, "NAME", read_another, AT(scenarios),
     "only the scenario with exactly this name"},
    {"--players", 0, OPTIONS_HUNT, "N", read_players, AT(players),
     "exactly so many players (default: up to 8)"},
    {"--ticks", 0, OPTIONS_HUNT, "N", read_ticks, AT(ticks),
     "the length of a run (default: 600, at times 1800)"},
    {"--faults", 0, OPTIONS_HUNT, "LIST", read_text, AT(faults),
     "only these, such as loss,stall; or none"},
    {"--game", 0, OPTIONS_RUN | OPTIONS_SHRINK | OPTIONS_REPLAY | OPTIONS_IMPORT, "GAME", read_path,
     AT(game), "play this game: a path, or the name of a bundled one"},
    {"--set", 0, OPTIONS_RUN | OPTIONS_PLAY | OPTIONS_REPLAY | OPTIONS_IMPORT, "KEY=VALUE",
     read_setting, 0, "pass an option to the game"},
    {"--ignore", 0, OPTIONS_RUN, "FIELD", read_another, AT(ignored),
     "leave this field out of comparisons"},
    {"--seed", 0, OPTIONS_RUN | OPTIONS_IMPORT, "N", read_seed, AT(seed),
     "the first seed (default 1)"},
    {"--seeds", 0, OPTIONS_RUN, "N", read_seeds, AT(seeds), "how many seeds (default 1)"},
    {"--jobs", 'j', OPTIONS_RUN | OPTIONS_SHRINK | OPTIONS_REPLAY, "N", read_jobs, AT(jobs),
     "runs at a time (default: one for each processor)"},
    {"--shard", 0, OPTIONS_RUN, "I/N", read_shard, 0, "do only part I of N, counting from 1"},
    {"--timeout", 0, OPTIONS_RUN | OPTIONS_PLAY | OPTIONS_SHRINK | OPTIONS_REPLAY | OPTIONS_IMPORT,
     "SECONDS", read_timeout, AT(timeout_us),
     "for one call into the game (default 10; 0 for none)"},
    {"--out", 0, OPTIONS_RUN | OPTIONS_PLAY | OPTIONS_SHRINK | OPTIONS_REPLAY | OPTIONS_IMPORT,
     "DIR", read_path, AT(out), "where results go (default retick-out)"},
    {"--junit", 0, OPTIONS_RUN | OPTIONS_REPLAY, "FILE", read_output_file, AT(junit),
     "also write JUnit XML"},
    {"--pcap", 0, OPTIONS_RUN, "FILE", read_output_file, AT(pcap),
     "write the packets of a single run, for Wireshark"},
    {"--record", 0, OPTIONS_RUN, NULL, read_flag, AT(record), "save traces of passing runs too"},
    {"--rebuilt", 0, OPTIONS_REPLAY, "GAME", read_another, AT(rebuilds),
     "a build that the run swapped in by hot reload"},
    {"--tick", 0, OPTIONS_REPLAY, "N", read_tick, 0, "print the state at this tick"},
    {"--machine", 0, OPTIONS_REPLAY | OPTIONS_DIFF, "NAME", read_text, AT(machine),
     "look at this machine"},
    {"--gdb", 0, OPTIONS_REPLAY, NULL, read_flag, AT(gdb),
     "stop in gdb just before the bad system"},
    {"--stop", 0, OPTIONS_REPLAY, NULL, read_flag, AT(stop),
     "call retick_stop_here there, for another debugger"},
    {"--write", 0, OPTIONS_SHRINK, "FILE", read_path, AT(write),
     "the scenario to make (default: in OUT/scenarios)"},
    {"--time", 0, OPTIONS_SHRINK, "SECONDS", read_timeout, AT(time_us),
     "stop after so long (default 60; 0 for never)"},
    {"--host", 0, OPTIONS_PLAY, "ADDRESS", read_text, AT(host),
     "listen here (default 127.0.0.1:0, which is any free port)"},
    {"--join", 0, OPTIONS_PLAY, "ADDRESS", read_text, AT(join), "join the match there"},
    {"--dedicated", 0, OPTIONS_PLAY, NULL, read_flag, AT(dedicated), "host, and don't play"},
    {"--spectate", 0, OPTIONS_PLAY, NULL, read_flag, AT(spectate), "join, and only watch"},
    {"--name", 0, OPTIONS_PLAY, "NAME", read_text, AT(machine),
     "this machine's, in its trace (default: server or client)"},
    {"--seed", 0, OPTIONS_PLAY, "N", read_seed, AT(seed), "for the match and the bot (default 1)"},
    {"--players", 0, OPTIONS_PLAY, "N", read_players, AT(players),
     "places in an adapter's match (default: all that it allows)"},
    {"--ticks", 0, OPTIONS_PLAY, "N", read_ticks, AT(ticks), "leave after playing so many ticks"},
    {"--time", 0, OPTIONS_PLAY, "SECONDS", read_timeout, AT(play_time_us), "leave after so long"},
    {"--silence", 0, OPTIONS_PLAY, "SECONDS", read_timeout, AT(silence_us),
     "give a silent peer up (default: 10 for a client, 30 for a server)"},
    {"--json", 0, OPTIONS_ALWAYS, NULL, read_flag, AT(json), "print one JSON document"},
    {"--help", 'h', OPTIONS_ALWAYS, NULL, read_flag, AT(help), "show this help"},
};

#define ROW_COUNT (sizeof rows / sizeof *rows)

// Finds the row for a word such as "--seed=4" or "-j2". Unlike getopt_long it takes no
// abbreviation, which a later option could make ambiguous. A name may have a row for each group.
static const option_row *find_row(const char *word, unsigned groups) {
    const option_row *found = NULL;
    size_t length = strcspn(word, "=");
    for (size_t i = 0; i < ROW_COUNT; i++) {
        if ((strlen(rows[i].name) == length && strncmp(rows[i].name, word, length) == 0) ||
            (rows[i].letter && rows[i].letter == word[1])) {
            found = found && found->group & groups ? found : &rows[i];
        }
    }
    return found;
}

static char *unknown_option(const char *word, unsigned groups) {
    const char *names[ROW_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < ROW_COUNT; i++) {
        if (rows[i].group & groups) {
            names[count++] = rows[i].name;
        }
    }
    char *name = must_have(strndup(word, strcspn(word, "=")));
    char *message = suggest_name("option", name, names, count);
    free(name);
    return message;
}

// Takes in one result of getopt_long, which it made from `word`.
static char *take_word(int code, const char *word, unsigned groups, arguments *parsed) {
    if (code == 1) {
        return read_another(word, &parsed->paths);
    }
    const option_row *row = find_row(word, groups);
    if (!row || (code == '?' && word[1] != '-')) {
        return unknown_option(word, groups);
    }
    if (!(row->group & groups)) {
        return must_format("%s doesn't apply to \"%s\"", row->name, parsed->argv[1]);
    }
    if (code == '?') {
        return must_format("%s takes no value", row->name);
    }
    if (code == ':') {
        return must_format("%s needs a value: %s %s", row->name, row->name, row->value);
    }
    char *wanted = row->read(optarg, (char *)parsed + row->target);
    char *message =
        wanted ? must_format("%s takes %s, not \"%s\"", row->name, wanted, optarg) : NULL;
    free(wanted);
    return message;
}

static uint64_t processor_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint64_t)CPU_COUNT(&allowed) : 1;
}

char *arguments_parse(int argc, char **argv, unsigned groups, arguments *parsed) {
    *parsed = (arguments){.argc = argc,
                          .argv = argv,
                          .out = "retick-out",
                          .seed = 1,
                          .seeds = 1,
                          .jobs = processor_count(),
                          .shard_index = 1,
                          .shard_count = 1,
                          .time_us = DEFAULT_TIME_US,
                          .timeout_us = DEFAULT_TIMEOUT_US};
    struct option table[ROW_COUNT + 1] = {{0}};
    for (size_t i = 0; i < ROW_COUNT; i++) {
        table[i] =
            (struct option){rows[i].name + 2, rows[i].value ? required_argument : no_argument, NULL,
                            FIRST_LONG_OPTION + (int)i};
    }
    char *first_mistake = NULL;
    optind = 2;
    for (int at = optind, code; (code = getopt_long(argc, argv, "-:j:h", table, NULL)) != -1;
         at = optind) {
        char *mistake = take_word(code, argv[at], groups | OPTIONS_ALWAYS, parsed);
        if (first_mistake) {
            free(mistake);
        } else {
            first_mistake = mistake;
        }
    }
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

void arguments_write_help(FILE *out, unsigned groups) {
    for (const option_row *row = rows; row < rows + ROW_COUNT; row++) {
        if (row->group & (groups | OPTIONS_ALWAYS)) {
            int width = fprintf(out, row->letter ? "  -%c, " : "      ", row->letter);
            width += fprintf(out, "%s %s", row->name, row->value ? row->value : "");
            fprintf(out, "%*s%s\n", 25 - width, "", row->help);
        }
    }
}
