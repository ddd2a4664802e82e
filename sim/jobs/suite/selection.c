// Lists scenario files in worker processes, since listing runs their code, and filters the result.
#include "suite/selection.h"

#include "base/discover.h"
#include "base/reply.h"
#include "base/suggest.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_FOLDER "scenarios"

typedef struct listing {
    file_list files;
    scenario_list *scenarios;
    char *errors; // a line for each bad file
} listing;

static void list_file(void *context, uint64_t job, FILE *reply) {
    const listing *all = context;
    scenario_list scenarios = {0};
    char *error = NULL;
    script_list(all->files.items[job], &scenarios, &error);
    reply_write_text(reply, error);
    for (size_t i = 0; i < scenarios.count; i++) {
        const scenario_info *scenario = &scenarios.items[i];
        reply_write_text(reply, scenario->name);
        reply_write_number(reply, (uint64_t)scenario->line);
        reply_write_text(reply, scenario->game);
        for (size_t tag = 0; tag < scenario->tags.count; tag++) {
            reply_write_text(reply, scenario->tags.items[tag]);
        }
        reply_write_text(reply, NULL);
    }
    reply_write_text(reply, NULL);
    scenario_list_clear(&scenarios);
    free(error);
}

static void add_error(listing *all, char *error) {
    char *joined = all->errors ? must_format("%s\n%s", all->errors, error) : must_copy(error);
    free(all->errors);
    free(error);
    all->errors = joined;
}

static void take_listing(void *context, const job_result *job) {
    listing *all = context;
    const char *file = all->files.items[job->job];
    if (job->end != JOB_RETURNED) {
        add_error(all, must_format("%s: the process that was reading it %s", file, job->reason));
        return;
    }
    reply_reader reader = {.at = job->reply, .left = job->reply_size};
    const char *text = reply_read_text(&reader);
    if (text) {
        add_error(all, must_copy(text));
    }
    while ((text = reply_read_text(&reader))) {
        scenario_info scenario = {.name = must_copy(text), .file = must_copy(file)};
        scenario.line = (int)reply_read_number(&reader);
        scenario.game = must_copy(reply_read_text(&reader));
        while ((text = reply_read_text(&reader))) {
            *ARRAY_PUSH(&scenario.tags) = must_copy(text);
        }
        *ARRAY_PUSH(all->scenarios) = scenario;
    }
}

static char *list_scenarios(const scenario_query *query, scenario_list *scenarios) {
    if (!query->paths.count && access(DEFAULT_FOLDER, F_OK) != 0) {
        return must_copy("there is no folder \"" DEFAULT_FOLDER "\" here: name the scenario files "
                         "or folders");
    }
    const text_list default_paths = {.items = (const char *[]){DEFAULT_FOLDER}, .count = 1};
    listing all = {.scenarios = scenarios};
    all.errors =
        discover_files(query->paths.count ? &query->paths : &default_paths, ".lua", &all.files);
    if (!all.errors) {
        pool_end end = pool_run(&(pool_desc){.job_count = all.files.count,
                                             .workers = query->workers,
                                             .silence_limit_us = query->silence_limit_us,
                                             .context = &all,
                                             .work = list_file,
                                             .in_order = take_listing});
        if (end.signal) {
            raise(end.signal); // nothing has been written yet
            add_error(&all, must_copy("interrupted"));
        }
        if (end.error) {
            add_error(&all, end.error);
        }
    }
    if (!all.errors && scenarios->count == 0) {
        all.errors = must_format("found no scenario in %zu Lua file%s", all.files.count,
                                 all.files.count == 1 ? "" : "s");
    }
    file_list_clear(&all.files);
    return all.errors;
}

typedef bool scenario_test(const scenario_info *scenario, const char *text);

static bool has_name(const scenario_info *scenario, const char *name) {
    return strcmp(scenario->name, name) == 0;
}

static bool has_in_name(const scenario_info *scenario, const char *text) {
    return strcasestr(scenario->name, text) != NULL;
}

static bool has_tag(const scenario_info *scenario, const char *tag) {
    for (size_t i = 0; i < scenario->tags.count; i++) {
        if (strcasecmp(scenario->tags.items[i], tag) == 0) {
            return true;
        }
    }
    return false;
}

static char *explain_no_match(const scenario_list *all, scenario_test *test, const char *text) {
    if (test == has_in_name) {
        return must_format("no scenario has \"%s\" in its name; \"retick list\" shows them", text);
    }
    text_list valid = {0};
    for (size_t i = 0; i < all->count; i++) {
        const scenario_info *scenario = &all->items[i];
        for (size_t tag = 0; test == has_tag && tag < scenario->tags.count; tag++) {
            *ARRAY_PUSH(&valid) = scenario->tags.items[tag];
        }
        if (test == has_name) {
            *ARRAY_PUSH(&valid) = scenario->name;
        }
    }
    char *message =
        suggest_name(test == has_tag ? "tag" : "scenario", text, valid.items, valid.count);
    free(valid.items);
    return message;
}

// Drops each scenario that matches none of the texts. A text that matches no scenario is an error,
// even if other texts match some.
static char *narrow(const scenario_list *all, scenario_test *test, const text_list *texts,
                    bool *dropped) {
    bool *matched = must_allocate(all->count, sizeof *matched);
    char *error = NULL;
    for (size_t text = 0; !error && text < texts->count; text++) {
        bool any = false;
        for (size_t i = 0; i < all->count; i++) {
            if (test(&all->items[i], texts->items[text])) {
                matched[i] = any = true;
            }
        }
        error = any ? NULL : explain_no_match(all, test, texts->items[text]);
    }
    for (size_t i = 0; i < all->count; i++) {
        dropped[i] |= texts->count && !matched[i];
    }
    free(matched);
    return error;
}

char *suite_select(const scenario_query *query, scenario_list *selected) {
    scenario_list all = {0};
    char *error = list_scenarios(query, &all);
    bool *dropped = must_allocate(all.count, sizeof *dropped);
    error = error ? error : narrow(&all, has_tag, &query->tags, dropped);
    error = error ? error : narrow(&all, has_name, &query->names, dropped);
    error = error ? error : narrow(&all, has_in_name, &query->name_parts, dropped);
    for (size_t i = 0; !error && i < all.count; i++) {
        if (!dropped[i]) {
            *ARRAY_PUSH(selected) = all.items[i];
            all.items[i] = (scenario_info){0};
        }
    }
    free(dropped);
    scenario_list_clear(&all);
    if (!error && selected->count == 0) {
        return must_copy("no scenario matches all of --tag, --filter and --scenario together");
    }
    return error;
}
