// Writes invocations and runs to the database.
#include "database.h"
#include "sql.h"

bool store_begin_invocation(store *results, const invocation_record *invocation, int64_t *id,
                            report_error *error) {
    const sql_value values[] = {
        SQL_TEXT(invocation->command),
        SQL_TEXT(invocation->command_line),
        SQL_TEXT(invocation->version),
        SQL_TEXT(invocation->build),
        SQL_TEXT(invocation->git_commit),
        SQL_NUMBER_IF(invocation->git_commit != NULL, invocation->git_dirty),
        SQL_NUMBER(invocation->shard_index),
        SQL_NUMBER(invocation->shard_count),
        SQL_TEXT(invocation->variant ? invocation->variant : ""),
        SQL_NUMBER(invocation->is_refused),
        SQL_NUMBER(invocation->batch),
        SQL_NUMBER_IF(invocation->runs_planned > 0, invocation->runs_planned),
    };
    bool ok = database_execute(results, sql_insert_invocation, values, error);
    *id = sqlite3_last_insert_rowid(results->connection);
    return ok;
}

bool store_end_plan(store *results, int64_t invocation, report_error *error) {
    const sql_value values[] = {SQL_NUMBER(invocation)};
    return database_execute(results, sql_replan_invocation, values, error);
}

bool store_finish_invocation(store *results, int64_t invocation, int exit_status, uint64_t digest,
                             report_error *error) {
    const sql_value values[] = {SQL_NUMBER(exit_status), SQL_NUMBER(digest),
                                SQL_NUMBER(invocation)};
    return database_execute(results, sql_finish_invocation, values, error);
}

static bool insert_run(store *results, int64_t invocation, const run_record *run,
                       report_error *error) {
    static const char *const names[] = {
        [RUN_PASSED] = "passed",   [RUN_FAILED] = "failed", [RUN_KNOWN] = "known",
        [RUN_SKIPPED] = "skipped", [RUN_ERROR] = "error",
    };
    const char *outcome = names[run_outcome_of(run)];
    const sql_value values[] = {
        SQL_NUMBER(invocation),   SQL_TEXT(run->file),     SQL_TEXT(run->scenario),
        SQL_NUMBER(run->seed),    SQL_TEXT(run->game),     SQL_TEXT(outcome),
        SQL_TEXT(run->error),     SQL_NUMBER(run->digest), SQL_NUMBER(run->wall_time_us),
        SQL_TEXT(run->reproduce), SQL_TEXT(run->target),   SQL_TEXT(run->toolchain),
        SQL_TEXT(run->note),      SQL_TEXT(run->trace),
    };
    return database_execute(results, sql_insert_run, values, error);
}

static bool insert_finding(store *results, int64_t run_id, const finding_record *found,
                           report_error *error) {
    const sql_value values[] = {
        SQL_NUMBER(run_id),
        SQL_TEXT(found->stable_id),
        SQL_TEXT(found->kind),
        SQL_TEXT(found->check),
        SQL_TEXT(found->machine),
        SQL_TEXT(found->field),
        SQL_TEXT(found->system),
        SQL_TEXT(found->cause),
        SQL_TEXT(found->message),
        SQL_TEXT(found->detail),
        SQL_TEXT(found->trace),
        SQL_TEXT(found->file),
        SQL_TEXT(found->output),
        SQL_NUMBER_IF(found->line > 0, found->line),
        SQL_NUMBER_IF(found->has_tick, found->tick),
        SQL_NUMBER(found->known),
        SQL_TEXT(found->known_note),
    };
    return database_execute(results, sql_insert_finding, values, error);
}

static bool insert_counts(store *results, const char *sql, int64_t run_id,
                          const named_count *counts, size_t count, report_error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const sql_value values[] = {SQL_NUMBER(run_id), SQL_TEXT(counts[i].name),
                                    SQL_NUMBER(counts[i].count)};
        ok = database_execute(results, sql, values, error);
    }
    return ok;
}

bool store_add_run(store *results, int64_t invocation, const run_record *run, report_error *error) {
    if (!database_begin(results, error)) {
        return false;
    }
    bool ok = insert_run(results, invocation, run, error);
    int64_t id = sqlite3_last_insert_rowid(results->connection);
    for (size_t i = 0; ok && i < run->finding_count; i++) {
        ok = insert_finding(results, id, &run->findings[i], error);
    }
    for (size_t i = 0; ok && i < run->warning_count; i++) {
        const sql_value values[] = {SQL_NUMBER(id), SQL_TEXT(run->warnings[i])};
        ok = database_execute(results, sql_insert_warning, values, error);
    }
    ok =
        ok && insert_counts(results, sql_insert_figure, id, run->figures, run->figure_count, error);
    ok = ok &&
         insert_counts(results, sql_insert_reached, id, run->reached, run->reached_count, error);
    return database_end(results, ok, error);
}

bool store_add_shrunk(store *results, const shrunk_record *shrunk, report_error *error) {
    const sql_value values[] = {SQL_TEXT(shrunk->stable_id), SQL_TEXT(shrunk->trace),
                                SQL_TEXT(shrunk->path),      SQL_TEXT(shrunk->text),
                                SQL_NUMBER(shrunk->actions), SQL_NUMBER(shrunk->original_actions),
                                SQL_NUMBER(shrunk->ticks)};
    return database_execute(results, sql_insert_shrunk, values, error);
}
