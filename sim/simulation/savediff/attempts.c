// Repeats a run with the present entries of its mask.
#include "savediff/attempts.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void savediff_discard(outcome *result) {
    if (result->trace) {
        unlink(result->trace);
    }
    outcome_clear(result);
}

run_options attempts_options(attempts *self) {
    run_options options = self->options;
    options.ignored = (const char *const *)self->entries.items;
    options.ignored_count = self->entries.count;
    options.recorder = &self->recorder;
    options.call_log = &self->log;
    return options;
}

bool attempts_make(attempts *self) {
    savediff_discard(self->result);
    call_log_clear(&self->log);
    self->recorder.had_expected_desync = false;
    run_options options = attempts_options(self);
    return self->attempt(self->context, &options, self->result, self->error);
}

void attempts_drop_automatic_entries(attempts *self) {
    while (self->entries.count > self->given_count) {
        free(self->entries.items[--self->entries.count]);
    }
}

const finding *attempts_finding(const attempts *self) {
    return self->result->findings.count ? self->result->findings.items : NULL;
}

bool attempts_found_difference(const attempts *self) {
    const finding *found = attempts_finding(self);
    return found && found->kind == FINDING_DESYNC && found->check &&
           (strcmp(found->check, "hashes") == 0 || strcmp(found->check, "reference") == 0);
}
