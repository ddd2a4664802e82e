// Opens and migrates the SQLite file, and turns SQLite's errors into advice.
#include "database.h"

#include "reports/text.h"
#include "sql.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    APPLICATION_ID = 0x5254434b, // "RTCK"
    RETRY_WAIT_MS = 10,
};

__attribute__((format(printf, 3, 4))) static bool refuse(const store *results, report_error *error,
                                                         const char *format, ...) {
    char reason[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    snprintf(error->message, sizeof error->message, "%s: %s", results->path, reason);
    return false;
}

// For a database that is only read, advice on where to write would mislead.
static const char *advice(const store *results, const char *text) {
    return results->is_source ? "" : text;
}

#define ELSEWHERE advice(results, " Move it away, or choose another folder with --out.")

bool database_fail(store *results, int code, report_error *error) {
    // SQLite keeps no errno for a commit that failed.
    int system_error = errno;
    if (sqlite3_system_errno(results->connection)) {
        system_error = sqlite3_system_errno(results->connection);
    }
    switch (code) {
    case SQLITE_BUSY:
        return refuse(results, error,
                      "another program has kept the database locked for %g s. Close that program, "
                      "or choose another folder with --out.",
                      results->lock_wait_ms / 1000.0);
    case SQLITE_READONLY:
        return refuse(results, error,
                      "the database or its folder is read-only. Make it writable, or choose "
                      "another folder with --out.");
    case SQLITE_NOTADB: return refuse(results, error, "this is not a database.%s", ELSEWHERE);
    case SQLITE_CORRUPT: return refuse(results, error, "the database is damaged.%s", ELSEWHERE);
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
        return refuse(results, error, "%s (%s)", sqlite3_errstr(code), strerror(system_error));
    case SQLITE_FULL:
        return refuse(results, error, "the disk is full. What was stored before is safe.");
    case SQLITE_NOMEM: return refuse(results, error, "out of memory");
    default: return refuse(results, error, "%s", sqlite3_errmsg(results->connection));
    }
}

static int bind_value(sqlite3_stmt *statement, int position, const sql_value *value) {
    if (value->text) {
        char *clean = text_clean(value->text);
        return clean ? sqlite3_bind_text(statement, position, clean, -1, free) : SQLITE_NOMEM;
    }
    return value->has_number ? sqlite3_bind_int64(statement, position, value->number) : SQLITE_OK;
}

sqlite3_stmt *database_prepare(store *results, const char *sql, const sql_value *values,
                               report_error *error) {
    sqlite3_stmt *statement = NULL;
    int code = sqlite3_prepare_v2(results->connection, sql, -1, &statement, NULL);
    int count = values ? sqlite3_bind_parameter_count(statement) : 0;
    for (int i = 0; i < count && code == SQLITE_OK; i++) {
        code = bind_value(statement, i + 1, &values[i]);
    }
    if (code != SQLITE_OK) {
        database_fail(results, code, error);
        sqlite3_finalize(statement);
        return NULL;
    }
    return statement;
}

bool database_execute(store *results, const char *sql, const sql_value *values,
                      report_error *error) {
    sqlite3_stmt *statement = database_prepare(results, sql, values, error);
    if (!statement) {
        return false;
    }
    int code = sqlite3_step(statement);
    bool ok = code == SQLITE_DONE || database_fail(results, code, error);
    sqlite3_finalize(statement);
    return ok;
}

bool database_run_script(store *results, const char *sql, report_error *error) {
    int code = sqlite3_exec(results->connection, sql, NULL, NULL, NULL);
    return code == SQLITE_OK || database_fail(results, code, error);
}

bool database_begin(store *results, report_error *error) {
    // A transaction that begins as a reader fails at once, not waiting, if another writes first.
    return database_run_script(results, "BEGIN IMMEDIATE", error);
}

bool database_end(store *results, bool ok, report_error *error) {
    if (ok && database_run_script(results, "COMMIT", error)) {
        return true;
    }
    sqlite3_exec(results->connection, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

// Fails unless the database is empty, or is Retick's and no newer than `latest`.
static bool read_version(store *results, int latest, int *version, report_error *error) {
    sqlite3_stmt *statement = database_prepare(results, sql_identify, NULL, error);
    if (!statement) {
        return false;
    }
    int code = sqlite3_step(statement);
    bool ok = code == SQLITE_ROW || database_fail(results, code, error);
    int application = sqlite3_column_int(statement, 0);
    *version = sqlite3_column_int(statement, 1);
    bool empty = application == 0 && *version == 0 && sqlite3_column_int(statement, 2) == 0;
    sqlite3_finalize(statement);
    if (ok && !empty && (application != APPLICATION_ID || *version < 0)) {
        return refuse(results, error, "this database belongs to another program.%s", ELSEWHERE);
    }
    if (ok && *version > latest) {
        return refuse(results, error,
                      "a newer Retick wrote this database (schema %d, and this one supports up to "
                      "%d). Upgrade Retick%s.",
                      *version, latest, advice(results, ", or choose another folder with --out"));
    }
    return ok;
}

static bool use_write_ahead_log(store *results, report_error *error) {
    // When two programs race to switch a new file over, SQLite fails one without waiting.
    sqlite3_busy_timeout(results->connection, 0);
    int code;
    for (int waited_ms = 0;; waited_ms += sqlite3_sleep(RETRY_WAIT_MS)) {
        code = sqlite3_exec(results->connection, "PRAGMA journal_mode = wal", NULL, NULL, NULL);
        if (code != SQLITE_BUSY || waited_ms >= results->lock_wait_ms) {
            break;
        }
    }
    sqlite3_busy_timeout(results->connection, results->lock_wait_ms);
    return code == SQLITE_OK || database_fail(results, code, error);
}

static bool migrate(store *results, const char *const *migrations, int latest,
                    report_error *error) {
    if (!database_begin(results, error)) {
        return false;
    }
    // Read under the lock: another program may have just done the job.
    int version = 0;
    bool ok = read_version(results, latest, &version, error);
    for (; ok && version < latest; version++) {
        ok = database_run_script(results, migrations[version], error);
    }
    char stamp[80];
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d",
             APPLICATION_ID, latest);
    return database_end(results, ok && database_run_script(results, stamp, error), error);
}

static int count_migrations(const char *const *migrations) {
    int count = 0;
    while (migrations[count]) {
        count++;
    }
    return count;
}

static bool set_up(store *results, report_error *error) {
    int code = sqlite3_open(results->path, &results->connection);
    if (code != SQLITE_OK) {
        return database_fail(results, code, error);
    }
    sqlite3_busy_timeout(results->connection, results->lock_wait_ms);
    int latest = count_migrations(sql_migrations);
    int version = 0;
    return read_version(results, latest, &version, error) && use_write_ahead_log(results, error) &&
           database_run_script(results, "PRAGMA synchronous = normal; PRAGMA foreign_keys = on",
                               error) &&
           (version == latest || migrate(results, sql_migrations, latest, error)) &&
           database_run_script(results, sql_create_gathered, error);
}

static store *create(const char *path, int lock_wait_ms, report_error *error) {
    store *results = calloc(1, sizeof *results);
    // SQLite would take "file:..." for a URI.
    const char *prefix = strncmp(path, "file:", 5) == 0 ? "./" : "";
    if (!results || asprintf(&results->path, "%s%s", prefix, path) < 0) {
        snprintf(error->message, sizeof error->message, "out of memory");
        free(results);
        return NULL;
    }
    results->lock_wait_ms = lock_wait_ms;
    return results;
}

store *store_open(const char *path, int lock_wait_ms, report_error *error) {
    store *results = create(path, lock_wait_ms, error);
    if (results && !set_up(results, error)) {
        store_close(results);
        return NULL;
    }
    return results;
}

// A database with no log is closed and whole. Reading it as immutable needs no locks and makes no
// files, so it works in a read-only folder and on a network file system.
static bool open_to_read(store *source, report_error *error) {
    char *log = sqlite3_mprintf("%s-wal", source->path);
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendall(text, "file:");
    for (const unsigned char *at = (const unsigned char *)source->path; *at; at++) {
        sqlite3_str_appendf(text, isalnum(*at) ? "%c" : "%%%02x", *at);
    }
    sqlite3_str_appendall(text, log && access(log, F_OK) != 0 ? "?immutable=1" : "");
    char *uri = sqlite3_str_finish(text);
    int code = uri ? sqlite3_open_v2(uri, &source->connection,
                                     SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL)
                   : SQLITE_NOMEM;
    sqlite3_free(uri);
    sqlite3_free(log);
    if (code != SQLITE_OK) {
        return database_fail(source, code, error);
    }
    sqlite3_busy_timeout(source->connection, source->lock_wait_ms);
    return true;
}

bool database_copy(store *from, store *to, const char *schema, report_error *error) {
    sqlite3_backup *backup = sqlite3_backup_init(to->connection, schema, from->connection, "main");
    int code = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(to->connection);
    sqlite3_backup_finish(backup);
    return code == SQLITE_DONE || database_fail(to, code, error);
}

static bool check_pages(store *copy, report_error *error) {
    sqlite3_stmt *row = database_prepare(copy, "PRAGMA quick_check(1)", NULL, error);
    if (!row) {
        return false;
    }
    bool ok = sqlite3_step(row) == SQLITE_ROW &&
              sqlite3_stricmp((const char *)sqlite3_column_text(row, 0), "ok") == 0;
    sqlite3_finalize(row);
    return ok || database_fail(copy, SQLITE_CORRUPT, error);
}

static bool fill_copy(store *source, store *copy, const char *const *migrations,
                      report_error *error) {
    source->is_source = copy->is_source = true;
    int latest = count_migrations(migrations), version = 0;
    int code = sqlite3_open("", &copy->connection);
    return (code == SQLITE_OK || database_fail(copy, code, error)) && open_to_read(source, error) &&
           read_version(source, latest, &version, error) &&
           database_copy(source, copy, "main", error) && check_pages(copy, error) &&
           migrate(copy, migrations, latest, error);
}

store *database_open_copy(const char *path, int lock_wait_ms, const char *const *migrations,
                          report_error *error) {
    store *source = create(path, lock_wait_ms, error), *copy = create(path, lock_wait_ms, error);
    bool ok = source && copy && fill_copy(source, copy, migrations, error);
    store_close(source);
    if (!ok) {
        store_close(copy);
        return NULL;
    }
    return copy;
}

void store_close(store *results) {
    if (results) {
        sqlite3_close(results->connection);
        free(results->path);
        free(results);
    }
}
