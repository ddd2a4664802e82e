// Prints the progress line and the final figures of a search.
#include "commands/fuzz/progress.h"

#include "base/wall_clock.h"
#include "cli/console.h"

#include <dirent.h>
#include <inttypes.h>
#include <reports/text.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SECOND_US UINT64_C(1000000)

enum {
    LIVE_COLUMNS = 79
};

typedef struct fuzz_figures {
    double seconds;
    uint64_t runs, failed_runs;
    size_t edges_taken, edges, corpus_files;
    size_t states_reached;
} fuzz_figures;

static size_t count_files(const char *path) {
    size_t count = 0;
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        count += entry->d_name[0] != '.';
    }
    if (folder) {
        closedir(folder);
    }
    return count;
}

static fuzz_figures read_figures(const campaign *self, const outcome *total) {
    const fuzz_shared *shared = self->search.shared;
    fuzz_figures now = {(double)(wall_clock_us() - self->started_us) / SECOND_US, shared->runs,
                        shared->failed_runs, .corpus_files = count_files(self->search.corpus)};
    now.edges_taken = fuzz_shared_count_edges(shared, &now.edges);
    for (size_t i = 0; i < total->reached.count; i++) {
        now.states_reached += total->reached.items[i].count > 0;
    }
    return now;
}

static char *describe(const campaign *self, const fuzz_figures *now) {
    char *edges = now->edges ? must_format("%zu/%zu edges, ", now->edges_taken, now->edges) : NULL;
    char *line =
        must_format("%.0f s: %" PRIu64 " runs, %.0f/s, %zu finding%s, %s%zu states, corpus %zu",
                    now->seconds, now->runs, (double)now->runs / now->seconds,
                    self->signatures.count, self->signatures.count == 1 ? "" : "s",
                    edges ? edges : "", now->states_reached, now->corpus_files);
    free(edges);
    return line;
}

// A log file gets a line after 10 seconds, and then at doubling intervals.
void progress_show(campaign *self) {
    uint64_t passed_us = wall_clock_us() - self->started_us;
    bool is_live = console_is_live() && !(self->given->json && isatty(STDOUT_FILENO));
    if (passed_us < self->next_progress_us || (!is_live && passed_us < 10 * SECOND_US) ||
        (!is_live && self->given->json)) {
        return;
    }
    self->next_progress_us = passed_us + (is_live ? SECOND_US / 2 : passed_us);
    outcome total = {0};
    fuzz_shared_add_totals(self->search.shared, self->search.workers, &total);
    fuzz_figures now = read_figures(self, &total);
    char *line = describe(self, &now);
    if (is_live) {
        line[strnlen(line, LIVE_COLUMNS)] = '\0'; // one that wraps can't be redrawn
        console_show_status(line);
    } else {
        fprintf(stderr, "%s\n", line);
    }
    free(line);
    outcome_clear(&total);
}

static void add_to_json(campaign *self, const fuzz_figures *now, const outcome *total) {
    json_t *reached = json_object();
    seed_summary_add_reached(&(seed_summary){.reached = *total}, reached);
    self->counted.extra =
        json_pack("{s:I,s:I,s:f,s:I,s:I,s:o,s:I,s:o,s:O}", "runs", (json_int_t)now->runs,
                  "failed_runs", (json_int_t)now->failed_runs, "seconds", now->seconds, "edges",
                  (json_int_t)now->edges, "edges_covered", (json_int_t)now->edges_taken, "corpus",
                  json_text(self->search.corpus), "corpus_files", (json_int_t)now->corpus_files,
                  "reached", reached, "shrunk", self->scenarios);
}

void progress_summarize(campaign *self, const outcome *total) {
    fuzz_figures now = read_figures(self, total);
    if (self->given->json) {
        add_to_json(self, &now, total);
        return;
    }
    if (now.runs == 0) {
        return;
    }
    console_erase_progress();
    char *line = describe(self, &now);
    printf("%s  %s\n", self->signatures.count ? "\n" : "", line);
    free(line);
    if (2 * now.failed_runs > now.runs) {
        printf("  %" PRIu64 " of the runs ended early in a finding, which may hide others\n",
               now.failed_runs);
    }
    if (now.edges == 0) {
        puts("  the game reports no coverage of its code: build it with clang "
             "-fsanitize=fuzzer-no-link");
    }
    seed_summary_print(&(seed_summary){.reached = *total}, stdout);
}
