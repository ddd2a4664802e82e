// Repeats a run without the fields of its known desyncs, to see what they hide.
#include "suite/past_known.h"

#include "diagnose/diagnose.h"
#include "savediff/savediff.h"
#include "suite/records.h"

#include <stdlib.h>
#include <string.h>

enum {
    ATTEMPTS_MAX = 17
};

typedef struct search {
    run_attempt *attempt;
    void *context;
    run_options options;
    note_list ignored;
    char *compared_field; // of the last finding, before the diagnosis traced it further back
} search;

static void attempt_and_diagnose(search *self, outcome *result, char **error) {
    self->attempt(self->context, &self->options, result, error);
    free(self->compared_field);
    self->compared_field =
        result->findings.count ? must_copy(result->findings.items[0].field) : NULL;
    diagnose_outcome(result);
}

static char *id_of(const search *self, const finding *found) {
    return record_stable_id(&(run_record){.scenario = self->options.name}, found);
}

// A finding's id stands for the field in every item of an array: "ships[].x".
static char *without_indices(const char *field) {
    char *pattern = must_copy(field);
    bool is_range = strncmp(field, "bytes[", strlen("bytes[")) == 0;
    for (char *at = pattern; !is_range && (at = strchr(at, '['));) {
        at++;
        const char *end = at + strspn(at, "0123456789");
        if (*end == ']') {
            memmove(at, end, strlen(end) + 1);
        }
    }
    return pattern;
}

// Takes over `entry`. Returns false if it was already ignored.
static bool ignore(search *self, char *entry) {
    for (size_t i = 0; i < self->ignored.count; i++) {
        if (strcmp(self->ignored.items[i], entry) == 0) {
            free(entry);
            return false;
        }
    }
    *ARRAY_PUSH(&self->ignored) = entry;
    self->options.ignored = (const char *const *)self->ignored.items;
    self->options.ignored_count = self->ignored.count;
    return true;
}

static bool has_finding(const search *self, const outcome *result, const finding *found) {
    char *id = id_of(self, found);
    bool has = false;
    for (size_t i = 0; i < result->findings.count; i++) {
        char *other = id_of(self, &result->findings.items[i]);
        has |= strcmp(id, other) == 0;
        free(other);
    }
    free(id);
    return has;
}

// A randomized run reports this once every field that changes is ignored.
static bool is_due_to_ignored_fields(const finding *found) {
    return found->code && strcmp(found->code, "state-never-changed") == 0;
}

// The digest stays that of the first attempt. Figures and states are those of the longest.
static void merge_later_outcome(const search *self, outcome *result, outcome *later) {
    for (size_t i = 0; i < later->findings.count; i++) {
        finding found = later->findings.items[i];
        char *detail =
            must_format("%s%sfound after a known desync, so it may be a consequence of that",
                        found.detail ? found.detail : "", found.detail ? "\n" : "");
        found.detail = detail;
        if (!is_due_to_ignored_fields(&found) && !has_finding(self, result, &found)) {
            outcome_add_finding(result, &found);
        }
        free(detail);
    }
    for (size_t i = 0; i < later->warnings.count; i++) {
        outcome_warn(result, "%s", later->warnings.items[i]);
    }
    for (size_t i = 0; i < later->reached.count; i++) {
        const reach_count *state = &later->reached.items[i];
        outcome_reach(result, state->name, state->count - outcome_reach_count(result, state->name));
    }
    result->figures = later->figures;
    if (later->findings.count && later->trace) {
        free(result->trace);
        result->trace = must_copy(later->trace);
    }
}

// Returns false if there is no way past the last finding. Sets *is_over if the run reached its end.
static bool go_past(search *self, outcome *result, int number, bool *is_over) {
    const finding *found = &result->findings.items[result->findings.count - 1];
    if (number == ATTEMPTS_MAX || found->kind != FINDING_DESYNC || !self->compared_field ||
        !ignore(self, without_indices(self->compared_field))) {
        return false;
    }
    self->options.pcap_path = NULL;
    outcome later = {0};
    char *error = NULL;
    attempt_and_diagnose(self, &later, &error);
    bool went = !error;
    if (went) {
        merge_later_outcome(self, result, &later);
        *is_over = later.findings.count == 0 || is_due_to_ignored_fields(later.findings.items);
    }
    outcome_clear(&later);
    free(error);
    return went;
}

void play_past_known(const known_list *known, run_attempt *attempt, void *context,
                     const run_options *options, outcome *result, char **error) {
    search self = {.attempt = attempt, .context = context, .options = *options};
    attempt_and_diagnose(&self, result, error);
    for (size_t i = 0; i < options->ignored_count; i++) {
        ignore(&self, must_copy(options->ignored[i]));
    }
    bool is_over = *error || result->findings.count == 0;
    for (int number = 1; !is_over; number++) {
        const finding *last = &result->findings.items[result->findings.count - 1];
        char *id = id_of(&self, last);
        is_over = !known_note(known, id, last->cause);
        if (!is_over && !go_past(&self, result, number, &is_over)) {
            outcome_warn(result, "the known finding %s ends a run, so the rest of it is untested",
                         id);
            is_over = true;
        }
        free(id);
    }
    for (size_t i = 0; i < self.ignored.count; i++) {
        free(self.ignored.items[i]);
    }
    free(self.ignored.items);
    free(self.compared_field);
}
