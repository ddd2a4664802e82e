// Counts a command's runs and prints them, as text or as JSON.
#ifndef RETICK_CLI_TALLY_H
#define RETICK_CLI_TALLY_H

#include "cli/json_output.h"
#include "cli/seed_summary.h"
#include "model/outcome.h"
#include "suite/known.h"

typedef struct run_counts {
    uint64_t passed, failed, known, skipped, errors;
} run_counts;

typedef struct tally {
    bool as_json;
    json_report json;
    run_counts all, scenario;
    uint64_t digest;
    bool has_error;     // something other than a run went wrong
    note_list problems; // what it was
    outcome warnings;   // each different one, up to a limit
    seed_summary seeds; // of the current scenario
    json_t *reached;    // over all randomized runs; NULL for other runs
    json_t *traces;     // set by the replay command: an entry for each trace
    json_t *extra;      // more members for the document, or NULL; the tally releases it
} tally;

void tally_begin(tally *counted, bool as_json, bool is_randomized);
// Give the runs in order, and call tally_end_scenario after the last run of each scenario.
void tally_add_run(tally *counted, const run_record *run);
void tally_end_scenario(tally *counted, const char *name);
// Reports a failure of the command itself, and frees the message. Does nothing for NULL.
void tally_add_error(tally *counted, char *message);
// Warns of something that belongs to no run.
void tally_add_note(tally *counted, const char *message);
int tally_exit_status(const tally *counted, int interrupting_signal);
// Prints the totals and releases the tally. The path may be NULL.
void tally_end(tally *counted, uint64_t runs_planned, const char *database_path);

#endif
