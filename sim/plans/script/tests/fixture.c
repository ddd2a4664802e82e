// Runs scripts from text, in a folder that lasts for one test.
#include "fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

static char folder[] = "/tmp/retick-script-XXXXXX";
static report latest;

static void clear_report(void) {
    free(latest.error);
    outcome_clear(&latest.result);
    latest = (report){0};
}

void enter_folder(void) {
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void leave_folder(void) {
    clear_report();
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void write_file(const char *path, const char *text) {
    FILE *file = must_have(fopen(path, "w"));
    fputs(text, file);
    cr_assert(fclose(file) == 0);
}

char *read_file(const char *path) {
    FILE *file = must_have(fopen(path, "r"));
    char *text = NULL;
    size_t capacity = 0;
    cr_assert(getdelim(&text, &capacity, 0, file) > 0);
    fclose(file);
    return text;
}

const report *run_named(const char *file, const char *name, run_options options) {
    clear_report();
    options.out_dir = folder;
    options.timeout_us = 10000000;
    bool valid = script_run(file, name, &options, &latest.result, &latest.error);
    cr_assert(valid == !latest.error);
    latest.first = latest.result.findings.count > 0 ? latest.result.findings.items : NULL;
    return &latest;
}

const report *run_body(const char *body, uint64_t seed) {
    char *text = must_format("scenario('test', { game = 'probe' }, function(sim) "
                             "local function play(name, options) "
                             "local machine = sim:join(name or 'ann', options) "
                             "sim:wait_until_playing() return machine end\n%s\nend)\n",
                             body);
    write_file("test.lua", text);
    free(text);
    return run_named("test.lua", "test", (run_options){.seed = seed});
}

static void expect_clean(const report *ran, const char *what) {
    cr_expect(!ran->error, "%s: %s", what, ran->error);
    if (ran->first) {
        cr_expect_fail("%s: line %d: %s\n%s", what, ran->first->line, ran->first->message,
                       ran->first->detail ? ran->first->detail : "");
    }
}

size_t expect_file_passes(const char *file) {
    scenario_list scenarios = {0};
    char *error = NULL;
    cr_assert(script_list(file, &scenarios, &error), "%s", error);
    for (size_t i = 0; i < scenarios.count; i++) {
        const char *name = scenarios.items[i].name;
        expect_clean(run_named(file, name, (run_options){.seed = 1}), name);
    }
    size_t count = scenarios.count;
    scenario_list_clear(&scenarios);
    return count;
}

void expect_passes(const char *body) {
    // A run in which nobody plays fails.
    char *played = must_format("%s\nplay('last')", body);
    expect_clean(run_body(played, 1), body);
    free(played);
}

static int last_line(const char *body) {
    int line = 2;
    for (; *body; body++) {
        line += *body == '\n';
    }
    return line;
}

void expect_refused(const char *body, const char *cause) {
    const report *ran = run_body(body, 1);
    char *prefix = must_format("test.lua:%d: ", last_line(body));
    cr_expect(ran->error && strncmp(ran->error, prefix, strlen(prefix)) == 0, "%s: %s", body,
              ran->error   ? ran->error
              : ran->first ? ran->first->message
                           : "it passed");
    EXPECT_HAS(ran->error, cause);
    free(prefix);
}

const finding *expect_fails(const char *body, const char *message) {
    const report *ran = run_body(body, 1);
    const finding *found = ran->first;
    cr_assert(!ran->error, "%s: %s", body, ran->error);
    cr_assert(found, "%s: it passed", body);
    EXPECT_HAS(found->message, message);
    cr_expect_str_eq(found->file, "test.lua");
    cr_expect_eq(found->line, last_line(body), "%s: line %d", body, found->line);
    return found;
}
