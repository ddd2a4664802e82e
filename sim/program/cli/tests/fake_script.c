// Stands in for the script engine. Each line of a file is a scenario, "ACTION|NAME|TAG|TAG...",
// whose action says how its runs end.
#include "script/script.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool script_list(const char *file, scenario_list *scenarios, char **error) {
    FILE *in = must_have(fopen(file, "r"));
    char line[256];
    for (int number = 1; fgets(line, sizeof line, in); number++) {
        const char *action = strtok(line, "|\n"), *name = strtok(NULL, "|\n");
        if (!name) {
            *error = must_format("%s:%d: syntax error", file, number);
            break;
        }
        if (strcmp(action, "die-on-load") == 0) {
            raise(SIGKILL);
        }
        if (strcmp(action, "kill-on-load") == 0) {
            kill(getppid(), SIGKILL);
        }
        // The action travels as the scenario's game.
        scenario_info scenario = {must_copy(name), must_copy(file), number, must_copy(action), {0}};
        for (const char *tag; (tag = strtok(NULL, "|\n"));) {
            *ARRAY_PUSH(&scenario.tags) = must_copy(tag);
        }
        *ARRAY_PUSH(scenarios) = scenario;
    }
    fclose(in);
    return !*error;
}

static void fail(const char *file, const run_options *options, outcome *result) {
    printf("game=%s timeout=%" PRIu64 " pcap=%s", options->game ? options->game : "own",
           options->timeout_us, options->pcap_path ? options->pcap_path : "none");
    for (size_t i = 0; i < options->setting_count; i++) {
        printf(" [%s]=[%s]", options->settings[i].key, options->settings[i].value);
    }
    outcome_add_finding(result, &(finding){.kind = FINDING_DESYNC,
                                           .has_tick = true,
                                           .tick = 210 + options->seed,
                                           .machine = "slow",
                                           .field = "Body.x",
                                           .message = "\"slow\" differs from \"server\"",
                                           .file = file,
                                           .line = 9});
}

static void act(const char *action, const char *file, const run_options *options, outcome *result,
                char **error) {
    if (strcmp(action, "fail-even") == 0 && options->seed % 2 == 0) {
        fail(file, options, result);
    } else if (strcmp(action, "die") == 0) {
        puts("last words");
        raise(SIGKILL);
    } else if (strcmp(action, "misspell") == 0) {
        *error = must_format("%s:3: unknown field", file);
    } else if (strcmp(action, "warn") == 0) {
        outcome_warn(result, "threads are shared");
    } else if (strcmp(action, "warn-anew") == 0) {
        outcome_warn(result, "seed %" PRIu64 " is odd", options->seed);
    } else if (strncmp(action, "signal-", 7) == 0) {
        kill(getppid(), (int)strtol(action + 7, NULL, 10));
        pause();
    }
}

bool script_run_request(script_request asked, const run_options *options, outcome *result,
                        char **error) {
    const char *file = asked.file, *name = asked.name;
    scenario_list scenarios = {0};
    script_list(file, &scenarios, error);
    result->digest = options->seed * 31;
    result->figures.ticks = 600;
    outcome_reach(result, "handle-reused", 2);
    for (size_t i = 0; i < scenarios.count; i++) {
        if (strcmp(scenarios.items[i].name, name) == 0) {
            act(scenarios.items[i].game, file, options, result, error);
        }
    }
    scenario_list_clear(&scenarios);
    return !*error;
}
