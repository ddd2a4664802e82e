// What the database keeps, how it is shared and upgraded, and which files it refuses.
#include "../database.h"
#include "fixture.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(store, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static report_error error;

static void store_samples(void) {
    int64_t id;
    store *results = begin_invocation(&id);
    cr_assert(store_add_run(results, id, &passing_run, &error), "%s", error.message);
    cr_assert(store_add_run(results, id, &failing_run, &error), "%s", error.message);
    cr_assert(store_finish_invocation(results, id, 1, 0xabc, &error));
    store_close(results);
}

static void expect_rows(const char *sql, const char *expected) {
    const char *rows = query(sql);
    cr_assert_str_eq(rows, expected, "%s gave\n%s", sql, rows);
}

// The first thing that any command does is to open the store and begin an invocation.
static void expect_refusal(const char *reason) {
    store *results = store_open(DATABASE, 30, &error);
    const invocation_record record = {"run", "retick run", "1", "cc", NULL, false, 1,
                                      1,     NULL,         0,   0,    false};
    int64_t id;
    cr_assert_not(results && store_begin_invocation(results, &record, &id, &error));
    store_close(results);
    cr_assert(strstr(error.message, DATABASE) && strstr(error.message, reason), "%s",
              error.message);
}

Test(store, keeps_every_part_of_a_run) {
    store_samples();
    expect_rows("SELECT command, version, build, git_commit, git_dirty, shard_index, shard_count,"
                " exit_status, digest, length(uid), finished_at >= started_at FROM invocations",
                "run|1.2|gcc|abc|1|2|4|1|0000000000000abc|32|1\n");
    expect_rows("SELECT scenario, seed, game, outcome, digest FROM runs",
                "steers|9223372036854775807|NULL|passed|fffffffffffffffe\n"
                "it's <b> & \\x1b[0m \\xff|7|arena|failed|0000000000000000\n");
    expect_rows("SELECT run_id, stable_id, kind, check_name, tick, machine, field, system, cause,"
                " trace, file, line FROM findings",
                "2|1f|desync|hashes|0|slow|Body.x|Steer|clock|a.rtk|a.lua|4\n"
                "2|2e|hang|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL\n");
    expect_rows("SELECT * FROM figures; SELECT * FROM reached; SELECT message FROM warnings",
                "1|rollbacks|52\n1|ticks|600\n1|handle-reused|3\nthreads are shared\n");
}

Test(store, views_show_the_latest_runs_and_each_findings_history) {
    store_samples();
    store_samples();
    expect_rows("SELECT id FROM latest_runs ORDER BY id", "3\n4\n");
    expect_rows("SELECT stable_id, runs FROM finding_history", "1f|2\n2e|2\n");
}

Test(store, a_run_that_cannot_be_written_whole_leaves_nothing) {
    int64_t id;
    store *results = begin_invocation(&id);
    run_record run = passing_run;
    run.reached = &(named_count){NULL, 1};
    cr_assert_not(store_add_run(results, id, &run, &error));
    cr_assert(store_add_run(results, id, &failing_run, &error));
    store_close(results);
    expect_rows("SELECT seed FROM runs; SELECT count(*) FROM figures", "7\n0\n");
}

Test(store, racing_programs_that_are_then_killed_lose_no_run) {
    enum {
        PROGRAMS = 6,
        RUNS = 20
    };
    for (int i = 0; i < PROGRAMS; i++) {
        if (fork() == 0) {
            store *results = store_open(DATABASE, 20000, &error);
            const invocation_record record = {"run", "", "",   "", NULL, false,
                                              1,     1,  NULL, 0,  0,    false};
            int64_t id = 0;
            bool ok = results && store_begin_invocation(results, &record, &id, &error);
            for (int run = 0; ok && run < RUNS; run++) {
                ok = store_add_run(results, id, &failing_run, &error);
            }
            raise(SIGKILL);
        }
    }
    while (wait(NULL) > 0) {
    }
    expect_rows("SELECT count(*), count(DISTINCT invocation_id) FROM runs;"
                "SELECT count(*) FROM findings; PRAGMA integrity_check",
                "120|6\n240\nok\n");
}

#define MARK_AS_RETICKS "PRAGMA application_id = 0x5254434b;"

Test(store, migrations_keep_old_rows) {
    query(MARK_AS_RETICKS "PRAGMA user_version = 1; CREATE TABLE t (a); INSERT INTO t VALUES (1)");
    const char *steps[] = {"CREATE TABLE t (a)", "ALTER TABLE t ADD b DEFAULT 2", NULL};
    store *copy = database_open_copy(DATABASE, 30, steps, &error);
    cr_assert_not_null(copy, "%s", error.message);
    sqlite3_stmt *row = database_prepare(
        copy, "SELECT a || b || user_version FROM t, pragma_user_version", NULL, &error);
    cr_assert_eq(sqlite3_step(row), SQLITE_ROW);
    cr_assert_str_eq((const char *)sqlite3_column_text(row, 0), "122");
    sqlite3_finalize(row);
    store_close(copy);
}

Test(store, a_migration_that_fails_midway_changes_nothing) {
    // The first migration creates other tables before it gets to this one.
    query(MARK_AS_RETICKS "CREATE TABLE findings (a)");
    expect_refusal("already exists");
    expect_rows("SELECT name FROM sqlite_schema; PRAGMA user_version", "findings\n0\n");
}

Test(store, refuses_a_newer_schema) {
    store_samples();
    query("PRAGMA user_version = 999");
    expect_refusal("a newer Retick");
}

Test(store, leaves_another_programs_database_alone) {
    query("CREATE TABLE recipes (name)");
    expect_refusal("another program");
    expect_rows("SELECT name FROM sqlite_schema; PRAGMA journal_mode", "recipes\ndelete\n");
}

Test(store, refuses_a_file_that_is_no_database) {
    FILE *file = fopen(DATABASE, "w");
    fputs("These are notes, and no database at all.\n", file);
    fclose(file);
    expect_refusal("not a database");
}

Test(store, refuses_a_damaged_database) {
    store_samples();
    cr_assert_eq(truncate(DATABASE, 5000), 0);
    expect_refusal("damaged");
}

Test(store, gives_up_on_a_lock_that_is_never_released) {
    int64_t id;
    store *holder = begin_invocation(&id);
    cr_assert(database_begin(holder, &error));
    expect_refusal("locked");
    store_close(holder);
}

Test(store, explains_a_read_only_database) {
    store_samples();
    cr_assert(chmod(DATABASE, 0444) == 0 && chmod(".", 0777) == 0);
    // Permissions don't bind root.
    const uid_t self = geteuid(), nobody = 65534;
    cr_assert(self != 0 || seteuid(nobody) == 0);
    expect_refusal("read-only");
    cr_assert_eq(seteuid(self), 0);
}
