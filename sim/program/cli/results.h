// Where a command's runs go: the output folder, its database and the files for CI.
#ifndef RETICK_CLI_RESULTS_H
#define RETICK_CLI_RESULTS_H

#include "cli/arguments.h"
#include "cli/tally.h"
#include "model/outcome.h"
#include "script/script.h"
#include "suite/known.h"
#include "suite/records.h"

#include <reports/store.h>

#define RESULTS_DATABASE "results.db"

typedef struct results {
    char *database_path;
    store *database;
    int64_t invocation;
    const arguments *given;
    FILE *junit, *summary;
    known_list *known; // or NULL
    note_list notes;   // warnings of the command as a whole, which are printed as it finishes
    const scenario_list *scenarios;
    uint64_t runs_planned;
} results;

// Returns the path of a file in the output folder, for the caller to free.
char *results_file_path(const char *out, const char *name);

// These return NULL, or an error for the caller to free.

// Makes the folders, opens the files and records the invocation, so that a bad path shows before
// any run. On failure there is nothing to close.
char *results_open(results *opened, const arguments *given);
// The same for a command that knows what all shards will run, and how many runs are its own.
char *results_open_planned(results *opened, const arguments *given, const scenario_list *scenarios,
                           uint64_t runs_planned);
// Records no invocation: the reports are on STORE_GATHERED.
char *results_open_to_merge(results *opened, const arguments *given);
// Marks the known findings of a record that record_outcome made. results_add does so too.
void results_mark_known(const results *opened, const run_record *run);
char *results_add(results *opened, const run_record *run);
// For a command that has chosen to stop early, so that no run counts as missing.
char *results_end_plan(results *opened);
// Records how the invocation ended, writes the files for CI, and releases everything. Errors and
// notes go to the tally, which is still to be ended. Returns the exit status.
int results_finish(results *opened, tally *counted, int interrupting_signal);
// Records in the database, if there is one, that the command couldn't start. Otherwise its earlier
// runs could be mistaken for this command's.
void results_add_refusal(const arguments *given);
// Stores the scenario at shrunk.path, whose text it reads, in the database of the folder `out`.
char *results_add_shrunk(const char *out, shrunk_record shrunk);

#endif
