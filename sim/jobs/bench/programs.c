// Measures the retick program from outside, as a CI job would meet it.
#include "base/memory.h"
#include "bench/measures.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct hunt {
    const char *game, *seeds, *jobs;
    double most_mb; // of its largest process
} hunt;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void run_hunt(void *context) {
    hunt *asked = context;
    char out[] = P_tmpdir "/retick-bench-XXXXXX";
    const char *words[] = {RETICK_PROGRAM,
                           "check",
                           asked->game,
                           "--seeds",
                           asked->seeds,
                           "-j",
                           asked->jobs,
                           "--out",
                           must_have(mkdtemp(out)),
                           NULL};
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int status = -1;
    struct rusage used = {0};
    if (posix_spawn(&child, words[0], &quiet, NULL, (char *const *)words, environ) == 0) {
        wait4(child, &status, 0, &used);
    }
    posix_spawn_file_actions_destroy(&quiet);
    if (status != 0) {
        bench_fail("%s check %s failed; its results are in %s", words[0], asked->game, out);
    }
    nftw(out, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    asked->most_mb = (double)used.ru_maxrss / 1e3;
}

static race_result race_hunts(workload asked, hunt *ours, hunt *theirs) {
    return race(&(race_desc){.ours = {run_hunt, ours},
                             .theirs = {run_hunt, theirs},
                             .rounds = asked.is_trial ? 1 : 3,
                             .wall_clock = true});
}

figure measure_workers(workload asked) {
    const char *seeds = asked.is_trial ? "2" : "100";
    race_result rates =
        race_hunts(asked, &(hunt){"pong", seeds, "2", 0}, &(hunt){"pong", seeds, "1", 0});
    double count = strtod(seeds, NULL);
    return (figure){rates.ratio, must_format("%.0f against %.0f seeds of pong a second",
                                             rates.ours * count, rates.theirs * count)};
}

figure measure_seed_growth(workload asked) {
    hunt few = {"pong", asked.is_trial ? "1" : "100", "2", 0};
    hunt many = {"pong", asked.is_trial ? "10" : "1000", "2", 0};
    race_result rates = race_hunts(asked, &few, &many);
    return (figure){rates.ratio, must_format("%.1f and %.1f s, in %.0f and %.0f MB", 1 / rates.ours,
                                             1 / rates.theirs, few.most_mb, many.most_mb)};
}
