// The SQLite connection behind a store: opening, migrating, statements and their errors.
#ifndef RETICK_REPORTS_DATABASE_H
#define RETICK_REPORTS_DATABASE_H

#include "reports/store.h"

#include <sqlite3.h>

struct store {
    sqlite3 *connection;
    char *path;
    int lock_wait_ms;
    bool is_source; // of a merge
};

// A statement's parameter: text if that is set, else a number if has_number, else NULL.
typedef struct sql_value {
    const char *text;
    bool has_number;
    int64_t number;
} sql_value;

#define SQL_TEXT(value) ((sql_value){.text = (value)})
#define SQL_NUMBER_IF(present, value)                                                              \
    ((sql_value){.has_number = (present), .number = (int64_t)(value)})
#define SQL_NUMBER(value) SQL_NUMBER_IF(true, value)

// Makes a temporary copy of a database, checks it and migrates it. The file is only read.
// `migrations` ends in NULL, and entry N takes a database from version N to N + 1.
store *database_open_copy(const char *path, int lock_wait_ms, const char *const *migrations,
                          report_error *error);
// Replaces one of the databases that `to` has attached.
bool database_copy(store *from, store *to, const char *schema, report_error *error);

// Explains an SQLite result code in *error, and returns false.
bool database_fail(store *results, int code, report_error *error);

// Prepares `sql` with one value for each of its parameters. Text is stored as text_clean makes it.
// The caller finalizes the statement. NULL on failure.
sqlite3_stmt *database_prepare(store *results, const char *sql, const sql_value *values,
                               report_error *error);
// Prepares and runs one statement that returns no rows.
bool database_execute(store *results, const char *sql, const sql_value *values,
                      report_error *error);

// Runs statements that have no parameters.
bool database_run_script(store *results, const char *sql, report_error *error);

bool database_begin(store *results, report_error *error);
// Commits if `ok`, else rolls back. Returns whether it committed.
bool database_end(store *results, bool ok, report_error *error);

#endif
