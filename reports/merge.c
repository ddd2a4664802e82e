// Copies one database's rows into another, and finds what the shards of a job lack.
#include "reports/merge.h"

#include "database.h"
#include "sql.h"

#include <stdlib.h>
#include <string.h>

typedef void sql_function(sqlite3_context *call, int count, sqlite3_value **values);

static const char *text_of(sqlite3_value *value) {
    return (const char *)sqlite3_value_text(value);
}

static void give_or_keep(sqlite3_context *call, char *text, sqlite3_value *kept) {
    if (text) {
        sqlite3_result_text(call, text, -1, free);
    } else {
        sqlite3_result_value(call, kept);
    }
}

// moved(path)
static void moved(sqlite3_context *call, int count, sqlite3_value **values) {
    (void)count;
    const merge_moves *moves = sqlite3_user_data(call);
    const char *path = text_of(values[0]);
    give_or_keep(call, path ? moves->path(moves->context, path) : NULL, values[0]);
}

// moved_replay(command, trace) replaces a command that replays the trace, and keeps any other.
static void moved_replay(sqlite3_context *call, int count, sqlite3_value **values) {
    (void)count;
    const merge_moves *moves = sqlite3_user_data(call);
    const char *command = text_of(values[0]), *trace = text_of(values[1]);
    bool replays = command && trace && strstr(command, " replay ") &&
                   strstr(command, basename(trace)) && !strstr(command, " --");
    char *path = replays ? moves->path(moves->context, trace) : NULL;
    give_or_keep(call, path ? moves->replay(moves->context, path) : NULL, values[0]);
    free(path);
}

static bool define(store *results, const char *name, sql_function *function, const void *context,
                   report_error *error) {
    int code =
        sqlite3_create_function(results->connection, name, -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                (void *)context, function, NULL, NULL);
    return code == SQLITE_OK || database_fail(results, code, error);
}

static bool read_count(store *results, const char *sql, uint64_t *count, report_error *error) {
    sqlite3_stmt *row = database_prepare(results, sql, NULL, error);
    if (!row) {
        return false;
    }
    int code = sqlite3_step(row);
    *count = (uint64_t)sqlite3_column_int64(row, 0);
    bool ok = code == SQLITE_ROW || database_fail(results, code, error);
    sqlite3_finalize(row);
    return ok;
}

static bool copy_rows(store *results, uint64_t *added, report_error *error) {
    uint64_t count = 0;
    if (!database_begin(results, error)) {
        return false;
    }
    bool ok = database_run_script(results, sql_merge_source, error) &&
              read_count(results, "SELECT count(*) FROM moved_runs WHERE is_new", &count, error);
    ok = database_end(results, ok, error);
    *added += ok ? count : 0;
    return ok;
}

bool merge_add(store *results, const char *source, const merge_moves *moves, uint64_t *added,
               report_error *error) {
    store *copy = database_open_copy(source, results->lock_wait_ms, sql_migrations, error);
    if (!copy) {
        return false;
    }
    bool ok = database_run_script(results, "ATTACH '' AS source", error) &&
              database_copy(copy, results, "source", error);
    store_close(copy);
    ok = ok && define(results, "moved", moved, moves, error) &&
         define(results, "moved_replay", moved_replay, moves, error) &&
         copy_rows(results, added, error);
    sqlite3_exec(results->connection, "DETACH source", NULL, NULL, NULL);
    return ok;
}

bool merge_settle(store *results, uint64_t *conflicts, report_error *error) {
    return database_run_script(results, sql_drop_repeated_runs, error) &&
           read_count(results, sql_count_conflicts, conflicts, error);
}

typedef struct lookup {
    known_lookup *note;
    void *context;
} lookup;

// note_of(stable_id, cause)
static void note_of(sqlite3_context *call, int count, sqlite3_value **values) {
    (void)count;
    const lookup *known = sqlite3_user_data(call);
    sqlite3_result_text(call, known->note(known->context, text_of(values[0]), text_of(values[1])),
                        -1, SQLITE_STATIC);
}

bool merge_mark_known(store *results, known_lookup *note, void *context, report_error *error) {
    const lookup known = {note, context};
    return define(results, "note_of", note_of, &known, error) && database_begin(results, error) &&
           database_end(results, database_run_script(results, sql_mark_known, error), error);
}

bool merge_read_gaps(store *results, gap_visitor *visit, void *context, report_error *error) {
    sqlite3_stmt *row = database_prepare(results, sql_select_gaps, NULL, error);
    if (!row) {
        return false;
    }
    int code;
    while ((code = sqlite3_step(row)) == SQLITE_ROW) {
        visit(context, &(shard_gap){.command_line = (const char *)sqlite3_column_text(row, 0),
                                    .git_commit = (const char *)sqlite3_column_text(row, 1),
                                    .first = (uint64_t)sqlite3_column_int64(row, 2),
                                    .last = (uint64_t)sqlite3_column_int64(row, 3),
                                    .shard_count = (uint64_t)sqlite3_column_int64(row, 4),
                                    .unfinished = sqlite3_column_int(row, 5) != 0});
    }
    bool ok = code == SQLITE_DONE || database_fail(results, code, error);
    sqlite3_finalize(row);
    return ok;
}
