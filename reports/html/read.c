// Runs the page's queries, and keeps as many rows of each as its share of the page allows.
#include "reports/html.h"

#include "database.h"
#include "files.h"
#include "reports/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    KB = 1000,
    LONGEST_TEXT_BYTES = 5 * KB,
    LONGEST_SCRIPT_BYTES = 50 * KB,
};

// Each is a member of the data, filled by queries/NAME.sql, whose first rows matter most.
static const struct section {
    const char *name;
    size_t budget_bytes;
} sections[] = {
    {"summary", 100 * KB},   {"batches", 50 * KB},    {"causes", 20 * KB},
    {"findings", 800 * KB},  {"errors", 100 * KB},    {"warnings", 50 * KB},
    {"recorded", 60 * KB},   {"platforms", 150 * KB}, {"seeds", 10 * KB},
    {"scenarios", 450 * KB}, {"states", 150 * KB},    {"depths", 20 * KB},
    {"bandwidths", 20 * KB}, {"commits", 20 * KB},    {"changes", 150 * KB},
};

static json_t *read_text(const char *text, size_t limit_bytes) {
    char *clean = text ? text_clean(text) : NULL;
    size_t size = clean ? strlen(clean) : 0;
    size_t kept = size < limit_bytes ? size : limit_bytes;
    while (kept < size && (clean[kept] & 0xc0) == 0x80) {
        kept--;
    }
    json_t *string = kept == size ? json_string(clean)
                                  : json_sprintf("%.*s\n[%zu more bytes are in the database]",
                                                 (int)kept, clean, size - kept);
    free(clean);
    return string;
}

// A NULL is left out, and a column named "NAME[]" holds a JSON array. NULL if memory ran out.
static json_t *read_row(sqlite3_stmt *statement) {
    json_t *row = json_object();
    for (int i = 0; row && i < sqlite3_column_count(statement); i++) {
        int type = sqlite3_column_type(statement, i);
        if (type == SQLITE_NULL) {
            continue;
        }
        const char *name = sqlite3_column_name(statement, i);
        size_t name_size = strcspn(name, "[");
        const char *text = (const char *)sqlite3_column_text(statement, i);
        size_t limit_bytes =
            strcmp(name, "shrunk_text") == 0 ? LONGEST_SCRIPT_BYTES : LONGEST_TEXT_BYTES;
        json_t *value = name[name_size]       ? json_loads(text, 0, NULL)
                        : type == SQLITE_TEXT ? read_text(text, limit_bytes)
                                              : json_integer(sqlite3_column_int64(statement, i));
        char key[64];
        snprintf(key, sizeof key, "%.*s", (int)name_size, name);
        if (json_object_set_new(row, key, value) != 0) {
            json_decref(row);
            row = NULL;
        }
    }
    return row;
}

static bool read_section(store *results, const struct section *part, json_t *data,
                         report_error *error) {
    char file[64];
    snprintf(file, sizeof file, "%s.sql", part->name);
    sqlite3_stmt *statement = database_prepare(results, html_file(file), NULL, error);
    if (!statement) {
        return false;
    }
    json_t *rows = json_array();
    json_int_t left_out = 0;
    size_t used_bytes = 0;
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        json_t *row = used_bytes <= part->budget_bytes ? read_row(statement) : json_null();
        if (!row) {
            code = SQLITE_NOMEM;
            break;
        }
        used_bytes += html_value_bytes(row) + 1;
        left_out += used_bytes > part->budget_bytes || json_array_append(rows, row) != 0;
        json_decref(row);
    }
    json_object_set_new(json_object_get(data, "left_out"), part->name, json_integer(left_out));
    code = json_object_set_new(data, part->name, rows) == 0 ? code : SQLITE_NOMEM;
    bool ok = code == SQLITE_DONE || database_fail(results, code, error);
    sqlite3_finalize(statement);
    return ok;
}

json_t *html_read(store *results, report_error *error) {
    json_t *data = json_pack("{s:{},s:[]}", "left_out", "timelines");
    int code = sqlite3_exec(results->connection, html_file("prepare.sql"), NULL, NULL, NULL);
    bool ok = code == SQLITE_OK || database_fail(results, code, error);
    for (size_t i = 0; ok && i < sizeof sections / sizeof *sections; i++) {
        ok = read_section(results, &sections[i], data, error);
    }
    sqlite3_exec(results->connection, "ROLLBACK", NULL, NULL, NULL);
    if (!ok) {
        json_decref(data);
    }
    return ok ? data : NULL;
}
