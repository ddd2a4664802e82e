// The attempts at one run, each of which replaces the result of the one before.
#ifndef RETICK_SAVEDIFF_ATTEMPTS_H
#define RETICK_SAVEDIFF_ATTEMPTS_H

#include "game/call_log.h"
#include "savediff/save_recorder_internal.h"
#include "savediff/savediff.h"

typedef struct attempts {
    save_recorder recorder;
    call_log log; // of the latest attempt; only a lockstep game fills it
    run_attempt *attempt;
    void *context;
    run_options options;
    string_list entries; // the user's ignored fields, and then the automatic ones
    size_t given_count;
    outcome *result;
    char **error;
} attempts;

// The options of the next attempt. They last until the entries change.
run_options attempts_options(attempts *self);
bool attempts_make(attempts *self);
void attempts_drop_automatic_entries(attempts *self);

// The first finding of the latest attempt, or NULL.
const finding *attempts_finding(const attempts *self);
// Whether that finding is a difference between two machines' states.
bool attempts_found_difference(const attempts *self);

#endif
