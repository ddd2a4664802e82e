// Reads an invocation's runs back, holding one at a time.
#include "database.h"
#include "sql.h"

#include <stdlib.h>

static const char *text_at(sqlite3_stmt *row, int column) {
    return (const char *)sqlite3_column_text(row, column);
}

static uint64_t number_at(sqlite3_stmt *row, int column) {
    return (uint64_t)sqlite3_column_int64(row, column);
}

bool store_read_totals(store *results, int64_t invocation, run_totals *totals,
                       report_error *error) {
    sqlite3_stmt *row =
        database_prepare(results, sql_select_totals, &SQL_NUMBER(invocation), error);
    if (!row) {
        return false;
    }
    int code = sqlite3_step(row);
    bool ok = code == SQLITE_ROW || database_fail(results, code, error);
    *totals = (run_totals){.runs = number_at(row, 0),
                           .failed = number_at(row, 1),
                           .errors = number_at(row, 2),
                           .wall_time_us = number_at(row, 3),
                           .known = number_at(row, 4),
                           .skipped = number_at(row, 5)};
    sqlite3_finalize(row);
    return ok;
}

// A finding's text fields, in the order of the first columns of select_findings.sql.
#define FINDING_COLUMNS(found)                                                                     \
    {                                                                                              \
        &(found)->stable_id, &(found)->kind, &(found)->check, &(found)->machine, &(found)->field,  \
            &(found)->system, &(found)->cause, &(found)->message, &(found)->detail,                \
            &(found)->trace, &(found)->file, &(found)->output, &(found)->known_note                \
    }
enum {
    TEXT_COLUMNS = 13,
    LINE_COLUMN = TEXT_COLUMNS,
    TICK_COLUMN,
    KNOWN_COLUMN
};

typedef struct finding_list {
    finding_record *items;
    size_t count;
} finding_list;

static bool append_finding(finding_list *list, sqlite3_stmt *row) {
    finding_record *items = reallocarray(list->items, list->count + 1, sizeof *items);
    if (!items) {
        return false;
    }
    list->items = items;
    finding_record *found = &items[list->count++];
    *found = (finding_record){.line = sqlite3_column_int(row, LINE_COLUMN),
                              .has_tick = sqlite3_column_type(row, TICK_COLUMN) != SQLITE_NULL};
    found->known = number_at(row, KNOWN_COLUMN);
    found->tick = number_at(row, TICK_COLUMN);
    const char **texts[TEXT_COLUMNS] = FINDING_COLUMNS(found);
    for (int i = 0; i < TEXT_COLUMNS; i++) {
        const char *text = text_at(row, i);
        *texts[i] = text ? sqlite3_mprintf("%s", text) : NULL;
        if (text && !*texts[i]) {
            return false;
        }
    }
    return true;
}

static void free_findings(finding_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        const char **texts[TEXT_COLUMNS] = FINDING_COLUMNS(&list->items[i]);
        for (int column = 0; column < TEXT_COLUMNS; column++) {
            sqlite3_free((char *)*texts[column]);
        }
    }
    free(list->items);
}

// Makes a statement about one run start again, for another.
static sqlite3_stmt *aim_at(sqlite3_stmt *statement, sqlite3_stmt *run) {
    sqlite3_reset(statement);
    sqlite3_bind_int64(statement, 1, sqlite3_column_int64(run, 0));
    return statement;
}

static bool read_findings(store *results, sqlite3_stmt *row, finding_list *list,
                          report_error *error) {
    int code = sqlite3_step(row);
    while (code == SQLITE_ROW) {
        code = append_finding(list, row) ? sqlite3_step(row) : SQLITE_NOMEM;
    }
    return code == SQLITE_DONE || database_fail(results, code, error);
}

typedef struct text_list {
    char **items;
    size_t count;
} text_list;

static int append_text(text_list *list, const char *text) {
    char **items = reallocarray(list->items, list->count + 1, sizeof *items);
    if (!items) {
        return SQLITE_NOMEM;
    }
    list->items = items;
    items[list->count] = sqlite3_mprintf("%s", text);
    return items[list->count++] ? SQLITE_OK : SQLITE_NOMEM;
}

static void free_texts(text_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        sqlite3_free(list->items[i]);
    }
    free(list->items);
}

static bool read_warnings(store *results, sqlite3_stmt *row, text_list *list, report_error *error) {
    int code = SQLITE_OK;
    while (code == SQLITE_OK && (code = sqlite3_step(row)) == SQLITE_ROW) {
        code = append_text(list, text_at(row, 0));
    }
    return code == SQLITE_DONE || database_fail(results, code, error);
}

bool store_read_runs(store *results, int64_t invocation, run_visitor *visit, void *context,
                     report_error *error) {
    sqlite3_stmt *row = database_prepare(results, sql_select_runs, &SQL_NUMBER(invocation), error);
    sqlite3_stmt *its_findings = database_prepare(results, sql_select_findings, NULL, error);
    sqlite3_stmt *its_warnings = database_prepare(results, sql_select_warnings, NULL, error);
    bool ok = row && its_findings && its_warnings;
    int code = SQLITE_OK;
    while (ok && (code = sqlite3_step(row)) == SQLITE_ROW) {
        finding_list findings = {0};
        text_list warnings = {0};
        ok = read_findings(results, aim_at(its_findings, row), &findings, error) &&
             read_warnings(results, aim_at(its_warnings, row), &warnings, error);
        if (ok) {
            visit(context, &(run_record){.file = text_at(row, 1),
                                         .scenario = text_at(row, 2),
                                         .seed = number_at(row, 3),
                                         .game = text_at(row, 4),
                                         .error = text_at(row, 5),
                                         .digest = strtoull(text_at(row, 6), NULL, 16),
                                         .wall_time_us = number_at(row, 7),
                                         .reproduce = text_at(row, 8),
                                         .target = text_at(row, 9),
                                         .toolchain = text_at(row, 10),
                                         .note = text_at(row, 11),
                                         .trace = text_at(row, 12),
                                         .skipped = number_at(row, 13),
                                         .warnings = (const char *const *)warnings.items,
                                         .warning_count = warnings.count,
                                         .findings = findings.items,
                                         .finding_count = findings.count});
        }
        free_findings(&findings);
        free_texts(&warnings);
    }
    ok = ok && (code == SQLITE_DONE || database_fail(results, code, error));
    sqlite3_finalize(its_warnings);
    sqlite3_finalize(its_findings);
    sqlite3_finalize(row);
    return ok;
}
