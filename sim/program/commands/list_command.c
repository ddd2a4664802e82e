// retick list: shows the selected scenarios without running them.
#include "cli/json_output.h"
#include "commands/commands.h"

#include <reports/text.h>
#include <string.h>

static void print_json(const scenario_list *scenarios) {
    json_t *list = json_array();
    for (size_t i = 0; i < scenarios->count; i++) {
        const scenario_info *scenario = &scenarios->items[i];
        json_t *tags =
            json_text_array((const char *const *)scenario->tags.items, scenario->tags.count);
        json_array_append_new(list,
                              json_pack("{s:o,s:o,s:o,s:i,s:o*}", "name", json_text(scenario->name),
                                        "file", json_text(scenario->file), "tags", tags, "line",
                                        scenario->line, "game", json_text(scenario->game)));
    }
    json_print_document(json_pack("{s:o}", "scenarios", list));
}

static void print_line(const scenario_info *scenario) {
    char *line = NULL;
    size_t size;
    FILE *out = must_have(open_memstream(&line, &size));
    fprintf(out, "%s:%d: %s", scenario->file, scenario->line, scenario->name);
    for (size_t tag = 0; tag < scenario->tags.count; tag++) {
        fprintf(out, "%s%s", tag ? ", " : "  [", scenario->tags.items[tag]);
    }
    fputs(scenario->tags.count ? "]" : "", out);
    fclose(out);
    text_write_lines(stdout, 0, line);
    free(line);
}

static int list(const arguments *given) {
    const scenario_query query = arguments_scenario_query(given);
    scenario_list scenarios = {0};
    char *error = suite_select(&query, &scenarios);
    if (error) {
        scenario_list_clear(&scenarios);
        return command_refuse(given, error);
    }
    if (given->json) {
        print_json(&scenarios);
    } else {
        for (size_t i = 0; i < scenarios.count; i++) {
            print_line(&scenarios.items[i]);
        }
    }
    scenario_list_clear(&scenarios);
    return EXIT_NOTHING_FOUND;
}

const command list_command = {
    .name = "list",
    .operands = "[PATH...]",
    .summary = "List scenarios",
    .details = "Shows what \"retick run\" would select, and runs nothing.",
    .option_groups = OPTIONS_SELECT,
    .run = list,
};
