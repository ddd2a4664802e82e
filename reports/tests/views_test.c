// Which runs the views take for current, and what they make of a finding's history.
#include "fixture.h"

#include <criterion/criterion.h>

TestSuite(views, .init = enter_scratch_folder, .fini = leave_scratch_folder);

// Stores an invocation with a run for each letter, on the seeds from 1: "." passes, "-" isn't made,
// and any other letter is the id of a finding.
static void invoke(invocation_record record, const char *letters) {
    report_error error;
    record.command = record.command ? record.command : "run";
    record.command_line = record.version = record.build = "";
    int64_t id;
    store *results = store_open(DATABASE, 1000, &error);
    cr_assert(results && store_begin_invocation(results, &record, &id, &error));
    for (const char *at = letters; *at; at++) {
        const finding_record found = {(char[]){*at, 0}, "desync", .message = ""};
        const run_record run = {"a.lua",         "steers",           (uint64_t)(at - letters + 1),
                                .reproduce = "", .findings = &found, .finding_count = *at != '.'};
        cr_assert(*at == '-' || store_add_run(results, id, &run, &error));
    }
    cr_assert(store_finish_invocation(results, id, 0, 0, &error));
    store_close(results);
}

static void at_commit(const char *commit, const char *letters) {
    invoke((invocation_record){.git_commit = commit}, letters);
}

#define CURRENT                                                                                    \
    "SELECT group_concat(invocation_id || ':' || seed, ' ') FROM (SELECT * FROM current_runs "     \
    "ORDER BY id)"

Test(views, a_run_is_current_until_the_same_run_or_another_commit_comes) {
    at_commit("1", "a.a");
    at_commit("1", ".");
    cr_assert_str_eq(query(CURRENT), "1:2 1:3 2:1\n");
    invoke((invocation_record){.git_commit = "1", .variant = "--set a=1"}, "--.");
    invoke((invocation_record){.git_commit = "1", .command = "replay"}, "--.");
    cr_assert_str_eq(query(CURRENT), "1:2 1:3 2:1 3:3 4:3\n");
    cr_assert_str_eq(query("SELECT stable_id, seed FROM current_findings"), "a|3\n");
    at_commit(NULL, "-.");
    cr_assert_str_eq(query(CURRENT), "5:2\n");
    cr_assert_str_eq(query("SELECT git_commit, count(*) FROM commit_runs GROUP BY commit_number"),
                     "1|5\nNULL|1\n");
}

Test(views, a_finding_is_fixed_only_when_a_run_that_showed_it_passes) {
    at_commit("1", "ab.d.");
    at_commit("2", "a..-.");
    at_commit("3", "a.c-.");
    cr_assert_str_eq(query("SELECT stable_id, state, first_commit, last_commit FROM finding_history"
                           " ORDER BY 1"),
                     "a|lasting|1|3\nb|fixed|1|1\nc|new|3|3\nd|untested|1|1\n");
    at_commit("4", "-b");
    cr_assert_str_eq(query("SELECT change FROM finding_changes WHERE stable_id = 'b'"
                           " ORDER BY commit_number"),
                     "new\nfixed\nabsent\nnew\n");
}

Test(views, a_batch_counts_the_shards_that_made_all_their_runs) {
    invoke((invocation_record){.shard_index = 1, .shard_count = 3, .runs_planned = 1}, ".");
    invoke((invocation_record){.shard_index = 1, .shard_count = 3, .runs_planned = 1}, ".");
    invoke((invocation_record){.shard_index = 2, .shard_count = 3, .runs_planned = 2}, "-.");
    cr_assert_str_eq(query("SELECT complete_shards, shard_count FROM current_batches"), "1|3\n");
}

Test(views, the_matrix_has_a_status_for_each_target) {
    int64_t id;
    report_error error;
    store *results = begin_invocation(&id);
    run_record runs[] = {passing_run, passing_run, failing_run, passing_run, passing_run};
    const char *targets[] = {NULL, "a", "b", "c", "d"};
    runs[3].skipped = true;
    runs[3].note = "install it";
    runs[4].error = "no compiler";
    for (size_t i = 0; i < 5; i++) {
        runs[i].target = targets[i];
        cr_assert(store_add_run(results, id, &runs[i], &error));
    }
    store_close(results);
    cr_assert_str_eq(query("SELECT target, status, note FROM matrix_results ORDER BY 1"),
                     "a|passed|NULL\nb|differs|NULL\nc|skipped|install it\nd|error|no compiler\n");
}
