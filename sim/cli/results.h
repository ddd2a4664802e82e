// Where a command's runs go: the output folder, its database and the JUnit file.
#ifndef RETICK_CLI_RESULTS_H
#define RETICK_CLI_RESULTS_H

#include "cli/arguments.h"
#include "run/outcome.h"

#include <reports/store.h>

typedef struct results {
    char *database_path;
    store *database;
    int64_t invocation;
    FILE *junit;
} results;

// These return NULL, or an error for the caller to free.

// Makes the folders that lead to `file`.
char *results_make_folders(const char *file);
// Makes the folders, opens the files and records the invocation, so that a bad path shows before
// any run. On failure there is nothing to close.
char *results_open(results *opened, const arguments *given);
char *results_add(results *opened, const run_record *run);
// Records how the invocation ended, writes the JUnit file, and releases everything.
char *results_close(results *opened, int exit_status, uint64_t digest);

// Adds an outcome to a record that has its scenario set. The record borrows the outcome's text, and
// holds some memory of its own until record_release.
void record_outcome(run_record *run, const outcome *result);
void record_release(run_record *run);

#endif
