// Summarizes each target by its worst match.
#include "commands/matrix/table.h"

#include "base/memory.h"
#include "cli/console.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// From the best to the worst.
static const char *const statuses[] = {"skipped", "passed", "error", "differs"};

static const char *text_of(const json_t *cell, const char *key) {
    const char *text = json_get_text(cell, key);
    return text ? text : "";
}

static char *summarize(const finding_record *found) {
    return found->field
               ? must_format("tick %" PRIu64 ", %s%s%s", found->tick, found->field,
                             found->system ? " in " : "", found->system ? found->system : "")
               : must_format("%s: %s", found->kind, found->message);
}

void table_add(json_t *cells, const run_record *run, uint64_t ticks) {
    const char *status = run->error           ? "error"
                         : run->finding_count ? "differs"
                         : run->skipped       ? "skipped"
                                              : "passed";
    char *note = run->error           ? must_have(strndup(run->error, strcspn(run->error, "\n")))
                 : run->finding_count ? summarize(run->findings)
                                      : must_copy(run->note);
    json_array_append_new(cells, json_pack("{s:o,s:o,s:o,s:s,s:I,s:o*,s:o*}", "target",
                                           json_text(run->target), "file", json_text(run->file),
                                           "seed", json_seed(run->seed), "status", status, "ticks",
                                           (json_int_t)ticks, "toolchain",
                                           json_text(run->toolchain), "note", json_text(note)));
    free(note);
}

static size_t rank_of(const json_t *cell) {
    size_t rank = 0;
    while (strcmp(statuses[rank], text_of(cell, "status")) != 0) {
        rank++;
    }
    return rank;
}

bool table_has_comparison(const json_t *cells, const char *baseline) {
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *cell = json_array_get(cells, i);
        if (rank_of(cell) > 0 && strcmp(text_of(cell, "target"), baseline) != 0) {
            return true;
        }
    }
    return false;
}

static void print_row(const char *name, json_t *row, int name_width, bool is_baseline) {
    const json_t *worst = json_array_get(row, 0);
    json_int_t ticks = 0;
    size_t played = 0;
    for (size_t i = 0; i < json_array_size(row); i++) {
        const json_t *cell = json_array_get(row, i);
        worst = rank_of(cell) > rank_of(worst) ? cell : worst;
        ticks += json_integer_value(json_object_get(cell, "ticks"));
        played += rank_of(cell) > 0;
    }
    const char *status = text_of(worst, "status");
    bool passed = strcmp(status, "passed") == 0;
    printf("%-*s  %-8s  ", name_width, name, passed && is_baseline ? "baseline" : status);
    if (passed) {
        printf("%" JSON_INTEGER_FORMAT " ticks in %zu match%s%s%s\n", ticks, played,
               played == 1 ? "" : "es", *text_of(worst, "toolchain") ? ", " : "",
               text_of(worst, "toolchain"));
    } else {
        puts(text_of(worst, "note"));
    }
}

void table_print(const json_t *cells, const char *baseline) {
    json_t *rows = must_have(json_object());
    int name_width = 0;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        json_t *cell = json_array_get(cells, i);
        const char *name = text_of(cell, "target");
        if (!json_object_get(rows, name)) {
            json_object_set_new(rows, name, json_array());
        }
        json_array_append(json_object_get(rows, name), cell);
        name_width = (int)strlen(name) > name_width ? (int)strlen(name) : name_width;
    }
    console_erase_progress();
    putchar('\n');
    for (void *at = json_object_iter(rows); at; at = json_object_iter_next(rows, at)) {
        const char *name = json_object_iter_key(at);
        print_row(name, json_object_iter_value(at), name_width, strcmp(name, baseline) == 0);
    }
    json_decref(rows);
}
