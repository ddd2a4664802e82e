// Measures the retick program from outside, as a CI job would meet it.
#include "base/memory.h"
#include "bench/measures.h"

#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct check_run {
    const char *game, *seeds, *jobs;
    double most_mb;      // of its largest process
    const char *setting; // for the game, which then has two players and no faults; or NULL
    const char *culprit; // the check must fail, and name this; or NULL if it must pass
    const char *fault;   // a second setting, or NULL
} check_run;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static bool has_text(FILE *file, const char *text) {
    char *line = NULL;
    size_t capacity = 0;
    bool is_found = false;
    for (rewind(file); !is_found && getline(&line, &capacity, file) > 0;) {
        is_found = strstr(line, text);
    }
    free(line);
    return is_found;
}

static void run_check(void *context) {
    check_run *check = context;
    char out[] = P_tmpdir "/retick-bench-XXXXXX";
    const char *words[] = {RETICK_PROGRAM,
                           "check",
                           check->game,
                           "--seeds",
                           check->seeds,
                           "-j",
                           check->jobs,
                           "--out",
                           must_have(mkdtemp(out)),
                           check->setting ? "--set" : NULL,
                           check->setting,
                           "--players=2",
                           "--faults=none",
                           check->fault ? "--set" : NULL,
                           check->fault,
                           NULL};
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    FILE *printed = must_have(tmpfile());
    posix_spawn_file_actions_adddup2(&quiet, fileno(printed), STDOUT_FILENO);
    pid_t child;
    int status = -1;
    struct rusage used = {0};
    if (posix_spawn(&child, words[0], &quiet, NULL, (char *const *)words, environ) == 0) {
        wait4(child, &status, 0, &used);
    }
    posix_spawn_file_actions_destroy(&quiet);
    bool is_right = check->culprit ? has_text(printed, check->culprit) : status == 0;
    fclose(printed);
    if (!is_right) {
        bench_fail("%s check %s had the wrong result; its results are in %s", words[0], check->game,
                   out);
    }
    nftw(out, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    check->most_mb = (double)used.ru_maxrss / 1e3;
}

static race_result race_checks(workload load, check_run *ours, check_run *theirs) {
    return race(&(race_desc){.ours = {run_check, ours},
                             .theirs = {run_check, theirs},
                             .rounds = load.is_trial ? 1 : 3,
                             .wall_clock = true});
}

figure measure_workers(workload load) {
    const char *seeds = load.is_trial ? "2" : "100";
    race_result rates = race_checks(load, &(check_run){"pong", seeds, "2", .setting = NULL},
                                    &(check_run){"pong", seeds, "1", .setting = NULL});
    double count = strtod(seeds, NULL);
    return (figure){rates.ratio, must_format("%.0f against %.0f seeds of pong a second",
                                             rates.ours * count, rates.theirs * count)};
}

figure measure_seed_growth(workload load) {
    check_run few = {"pong", load.is_trial ? "1" : "100", "2", .setting = NULL};
    check_run many = {"pong", load.is_trial ? "10" : "1000", "2", .setting = NULL};
    race_result rates = race_checks(load, &few, &many);
    return (figure){rates.ratio, must_format("%.1f and %.1f s, in %.0f and %.0f MB", 1 / rates.ours,
                                             1 / rates.theirs, few.most_mb, many.most_mb)};
}

static figure grow_heap(workload load, const char *game, const char *culprit, const char *fault) {
    char *settings[] = {must_format("provinces=%u", load.entities / 8),
                        must_format("provinces=%u", load.entities)};
    check_run small = {game, "1", "1", 0, settings[0], culprit, fault},
              large = {game, "1", "1", 0, settings[1], culprit, fault};
    race_result rates = race(&(race_desc){.ours = {run_check, &small},
                                          .theirs = {run_check, &large},
                                          .rounds = 1,
                                          .wall_clock = true});
    free(settings[0]);
    free(settings[1]);
    return (figure){rates.ratio, must_format("%.1f and %.1f s, in %.0f and %.0f MB", 1 / rates.ours,
                                             1 / rates.theirs, small.most_mb, large.most_mb)};
}

figure measure_heap_growth(workload load) {
    return grow_heap(load, REALM_GAME, NULL, NULL);
}

figure measure_diagnosis_growth(workload load) {
    return grow_heap(load, FAULTY_REALM_GAME, "]->harvests[0] copied", NULL);
}

figure measure_lockstep_diagnosis_growth(workload load) {
    return grow_heap(load, REALM_GAME, "]->grain, random", "fault=rand");
}
