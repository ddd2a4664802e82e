// A scratch folder and sample records for the tests of the store and its writers.
#include "fixture.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

const run_record passing_run = {
    .file = "a.lua",
    .scenario = "steers",
    .seed = INT64_MAX,
    .digest = UINT64_MAX - 1,
    .reproduce = "retick run a.lua",
    .figures = (const named_count[]){{"ticks", 600}, {"rollbacks", 52}},
    .figure_count = 2,
    .reached = (const named_count[]){{"handle-reused", 3}},
    .reached_count = 1,
    .warnings = (const char *const[]){"threads are shared"},
    .warning_count = 1,
};

const run_record failing_run = {
    .file = "a.lua",
    .scenario = "it's <b> & \x1b[0m \xff",
    .seed = 7,
    .game = "arena",
    .wall_time_us = 1500000,
    .reproduce = "retick run a.lua --seed 7",
    .findings = (const finding_record[]){{.stable_id = "1f",
                                          .kind = "desync",
                                          .check = "hashes",
                                          .has_tick = true,
                                          .machine = "slow",
                                          .field = "Body.x",
                                          .system = "Steer",
                                          .cause = "clock",
                                          .message = "\"slow\" differs",
                                          .detail = "Body.x\n  server 1\n",
                                          .trace = "a.rtk",
                                          .file = "a.lua",
                                          .line = 4,
                                          .output = "]]> \a\r\n"},
                                         {.stable_id = "2e", .kind = "hang", .message = "stuck"}},
    .finding_count = 2,
};

static char folder[] = "/tmp/retick-reports-XXXXXX";

void enter_scratch_folder(void) {
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void leave_scratch_folder(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

store *begin_invocation(int64_t *invocation) {
    report_error error = {0};
    store *results = store_open(DATABASE, 20000, &error);
    cr_assert(results, "%s", error.message);
    const invocation_record record = {"run", "retick run", "1.2", "gcc", "abc", true, 2,
                                      4,     NULL,         0,     0,     false};
    cr_assert(store_begin_invocation(results, &record, invocation, &error), "%s", error.message);
    return results;
}

static int print_row(void *out, int count, char **values, char **names) {
    (void)names;
    for (int i = 0; i < count; i++) {
        fprintf(out, "%s%c", values[i] ? values[i] : "NULL", i + 1 < count ? '|' : '\n');
    }
    return 0;
}

const char *query(const char *sql) {
    static char rows[1024];
    rows[0] = '\0';
    FILE *out = fmemopen(rows, sizeof rows, "w");
    sqlite3 *connection;
    cr_assert_eq(sqlite3_open(DATABASE, &connection), SQLITE_OK);
    cr_assert_eq(sqlite3_exec(connection, sql, print_row, out, NULL), SQLITE_OK, "%s",
                 sqlite3_errmsg(connection));
    sqlite3_close(connection);
    fclose(out);
    return rows;
}
