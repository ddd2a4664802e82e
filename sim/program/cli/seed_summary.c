// Groups findings, so that one bug on a thousand seeds takes only a few lines of a log.
#include "cli/seed_summary.h"

#include "checks/reach.h"
#include "suite/records.h"

#include <inttypes.h>
#include <reports/text.h>
#include <stdlib.h>
#include <string.h>

enum {
    LISTED_SEEDS = 8,
    LINE_COLUMNS = 100,
};

typedef struct finding_group {
    char *id, *cause, *title;
    uint64_t count, seeds[LISTED_SEEDS];
} finding_group;

static finding_group *find_group(seed_summary *summary, const finding_record *found) {
    const char *cause = found->cause ? found->cause : "";

    for (size_t i = 0; i < summary->groups.count; i++) {
        finding_group *group = &summary->groups.items[i];
        if (strcmp(group->id, found->stable_id) == 0 && strcmp(group->cause, cause) == 0) {
            return group;
        }
    }
    finding_group *added = ARRAY_PUSH(&summary->groups);
    *added = (finding_group){must_copy(found->stable_id), must_copy(cause),
                             .title = record_finding_title(found)};
    return added;
}

bool seed_summary_add(seed_summary *summary, const run_record *run) {
    for (size_t i = 0; i < run->reached_count; i++) {
        outcome_reach(&summary->reached, run->reached[i].name, run->reached[i].count);
    }
    bool is_new = false;
    for (size_t i = 0; i < run->finding_count; i++) {
        if (run->findings[i].known) {
            continue;
        }
        finding_group *group = find_group(summary, &run->findings[i]);
        is_new |= group->count == 0;
        if (group->count < LISTED_SEEDS) {
            group->seeds[group->count] = run->seed;
        }
        group->count++;
    }
    return is_new;
}

static void print_group(const finding_group *group, FILE *out) {
    fprintf(out, "  %" PRIu64 " seed%s (", group->count, group->count == 1 ? "" : "s");
    for (uint64_t i = 0; i < group->count && i < LISTED_SEEDS; i++) {
        fprintf(out, "%s%" PRIu64, i ? " " : "", group->seeds[i]);
    }
    fputs(group->count > LISTED_SEEDS ? " ...): " : "): ", out);
    text_write_lines(out, 0, group->title);
}

static void print_reached(const outcome *reached, FILE *out) {
    size_t column = 0;
    for (size_t i = 0; i < reached->reached.count; i++) {
        const reach_count *state = &reached->reached.items[i];
        if (state->count == 0) {
            continue;
        }
        char *name = must_have(text_clean(state->name));
        char *item = must_format(" %s %" PRIu64, name, state->count);
        bool wraps = column == 0 || column + strlen(item) + 2 > LINE_COLUMNS;
        const char *before = column == 0 ? "  reached:" : wraps ? ",\n          " : ",";
        fprintf(out, "%s%s", before, item);
        column = (wraps ? strlen("  reached:") : column + 1) + strlen(item);
        free(item);
        free(name);
    }
    fputs(column ? "\n" : "", out);
}

static void print_never_reached(const outcome *reached, FILE *out) {
    for (size_t i = 0; i < reached->reached.count; i++) {
        const reach_count *state = &reached->reached.items[i];
        if (state->count == 0 && !reach_is_built_in(reached, state->name)) {
            fputs("  never reached: ", out);
            text_write_lines(out, 0, *state->name ? state->name : "\"\"");
        }
    }
}

void seed_summary_print(const seed_summary *summary, FILE *out) {
    for (size_t i = 0; i < summary->groups.count; i++) {
        print_group(&summary->groups.items[i], out);
    }
    print_reached(&summary->reached, out);
    print_never_reached(&summary->reached, out);
}

void seed_summary_add_reached(const seed_summary *summary, json_t *reached) {
    for (size_t i = 0; i < summary->reached.reached.count; i++) {
        const reach_count *state = &summary->reached.reached.items[i];
        char *name = must_have(text_clean(state->name));
        json_int_t before = json_integer_value(json_object_get(reached, name));
        json_object_set_new(reached, name, json_integer(before + (json_int_t)state->count));
        free(name);
    }
}

void seed_summary_clear(seed_summary *summary) {
    for (size_t i = 0; i < summary->groups.count; i++) {
        free(summary->groups.items[i].id);
        free(summary->groups.items[i].cause);
        free(summary->groups.items[i].title);
    }
    free(summary->groups.items);
    outcome_clear(&summary->reached);
    *summary = (seed_summary){0};
}
