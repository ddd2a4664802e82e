// Runs, plans and digests, and what becomes of a game's own faults.
#include "cluster/tests/rig.h"

#include <stdlib.h>
#include <unistd.h>

TestSuite(cluster, .fini = rig_clear);

static void play_a_match_with_faults(void) {
    rig_start_match();
    ACT(DROP, "slow", .drop = {2, 3});
    ACT(STALL, "fast", .stall.duration_us = 200 * MS);
    rig_play_all_moves();
    cr_assert(cluster_settle(sim, 5 * SECOND_US), "%s", rig_finding_text());
    ACT(START, "late");
    ACT(KEY, "late", .key = {'j', true});
    ACT(PARTITION, "slow", .ways = ACTION_INCOMING);
    ACT(DRIFT, "fast", .drift_ppm = 9000);
    rig_wait(300 * MS);
    ACT(CRASH, "fast");
    cluster_step(sim, UINT64_MAX);
    ACT(HOLD, "late");
}

Test(cluster, a_recorded_plan_repeats_its_run) {
    rig_open(7, NULL, NULL);
    play_a_match_with_faults();
    cluster_finish(sim);
    plan steps = plan_copy(cluster_plan(sim));
    rig_close();
    ASSERT_PASSED();
    uint64_t digest = result.digest;
    run_figures figures = result.figures;

    rig_configure(99, NULL, NULL);
    cr_assert(cluster_run_plan(chaos_image(), &options, &steps, &result, NULL));
    ASSERT_PASSED();
    cr_expect_eq(result.digest, digest);
    cr_expect_arr_eq(&result.figures, &figures, sizeof figures);
    cr_expect_eq(result.warnings.count, 0);

    rig_configure(7, NULL, NULL);
    steps.seed++;
    cr_assert(cluster_run_plan(chaos_image(), &options, &steps, &result, NULL));
    cr_expect_neq(result.digest, digest);
    plan_clear(&steps);
}

Test(cluster, a_plan_skips_an_invalid_action) {
    plan steps = {.end_us = SECOND_US};
    plan_add(&steps, &(action){.kind = ACTION_START, .machine = "alone"});
    plan_add(&steps, &(action){.kind = ACTION_CRASH, .machine = "removed"});
    plan_add(&steps, &(action){.kind = ACTION_HOST, .machine = "alone", .at_us = 5 * MS});
    rig_configure(1, NULL, NULL);
    cr_assert(cluster_run_plan(chaos_image(), &options, &steps, &result, NULL));
    ASSERT_PASSED();
    cr_assert(result.warnings.count == 1 && strstr(result.warnings.items[0], "action 2"));
    plan_clear(&steps);
}

Test(cluster, local_code_changes_neither_hashes_nor_packets) {
    uint64_t wire[2];
    uint64_t whole[2];
    for (int i = 0; i < 2; i++) {
        rig_open(3, "local_code", i ? "1" : "0");
        rig_start_match();
        rig_play_all_moves();
        cluster_finish(sim);
        ASSERT_PASSED();
        wire[i] = sim->wire_digest;
        whole[i] = cluster_digest(sim);
    }
    cr_expect_eq(wire[0], wire[1]);
    cr_expect_neq(whole[0], whole[1]);
}

Test(cluster, figures_and_the_capture_count_the_same_packets) {
    char path[] = "/tmp/retick-capture-XXXXXX";
    int file = mkstemp(path);
    rig_configure(1, NULL, NULL);
    options.pcap_path = path;
    sim = cluster_create(chaos_image(), &options, &result, NULL);
    unlink(path);
    rig_start_match();
    rig_play_all_moves();
    cluster_finish(sim);
    uint64_t rollbacks = cluster_reached(sim, "rollback");
    rig_close();
    const run_figures *run = &result.figures;
    cr_expect(run->machines == 3 && run->rollbacks == rollbacks && rollbacks > 20);
    cr_expect(llabs((long long)(run->ticks - run->duration_us * 60 / SECOND_US)) <= 2);
    cr_expect(run->rollback_depth_max >= 12 && run->rollback_depth_total > rollbacks);
    // The file's header; then for each packet a record's header, and those of IPv4 and UDP.
    uint64_t size = 24 + run->packets_delivered * (16 + 28) + run->bytes_delivered;
    cr_expect_eq((uint64_t)lseek(file, 0, SEEK_END), size);
    close(file);
}

static void expect_no_cluster(const char *words) {
    char *error = NULL;
    cr_assert_null(cluster_create(chaos_image(), &options, &result, &error));
    cr_expect(strstr(error, words), "%s", error);
    free(error);
}

Test(cluster, a_setting_that_the_game_never_asks_for_names_the_nearest) {
    rig_configure(1, "sever_code", "1");
    expect_no_cluster("did you mean \"server_code\"");
}

Test(cluster, a_refused_game_and_a_capture_that_cant_be_written_are_bad_input) {
    rig_configure(1, "fault", "refused");
    expect_no_cluster("the game is refused: ");
    rig_configure(1, NULL, NULL);
    options.pcap_path = "/nowhere/run.pcap";
    expect_no_cluster("/nowhere/run.pcap");
}

static void play_with_fault(const char *fault) {
    rig_configure(1, "fault", fault);
    options.timeout_us = strcmp(fault, "hang") == 0 ? 300 * MS : 0;
    sim = cluster_create(chaos_image(), &options, &result, NULL);
    rig_start_match();
    rig_play_all_moves();
    cr_expect_not(cluster_finish(sim));
    rig_close();
}

Test(cluster, a_crash_is_a_finding_with_its_system_backtrace_and_output) {
    play_with_fault("abort");
    const finding *found = rig_expect_failure(FINDING_CRASH, "", "chaos.c:");
    cr_expect(found->has_tick && found->tick == 40);
    cr_expect_str_eq(found->system, "misbehave");
    cr_expect_str_eq(found->output, "giving up\n");
}

Test(cluster, a_crash_while_the_game_is_declared_is_a_finding) {
    play_with_fault("abort-at-once");
    rig_expect_failure(FINDING_CRASH, "", "retick_game");
}

Test(cluster, a_hang_is_a_finding) {
    play_with_fault("hang");
    rig_expect_failure(FINDING_HANG, "", "in misbehave");
}

Test(cluster, a_failed_requirement_counts_on_the_server_and_not_in_a_prediction) {
    play_with_fault("require");
    rig_expect_failure(FINDING_INVARIANT, "game", "\"server\" in misbehave: the count is 40");
}

Test(cluster, misuse_of_the_runtime_is_a_finding) {
    play_with_fault("misuse");
    cr_expect_str_eq(rig_expect_failure(FINDING_INVARIANT, "runtime", "Body")->machine, "server");
}

Test(cluster, an_expected_desync_is_repaired_and_the_run_goes_on) {
    rig_open(1, NULL, NULL);
    rig_start_match();
    cluster_expect(sim, &(expected_finding){.kind = FINDING_DESYNC, .machine = "slow"});
    cluster_require(sim, "repair");
    ACT(CORRUPT, "slow", .text = "Table");
    rig_play_all_moves();
    cluster_finish(sim);
    ASSERT_PASSED();
    cr_expect_str_eq(cluster_expected_finding(sim, 0)->field, "Table.held[0].move");
    cr_expect_null(cluster_expected_finding(sim, 1));
}

Test(cluster, a_desync_in_a_tick_that_was_never_predicted_is_repaired_too) {
    rig_open(1, NULL, NULL);
    rig_start_match();
    cluster_settle(sim, SECOND_US);
    cluster_expect(sim, &(expected_finding){.kind = FINDING_DESYNC, .machine = "slow"});
    ACT(STALL, "slow", .stall.duration_us = SECOND_US);
    ACT(CORRUPT, "slow");
    uint32_t predicted = rig_info("slow")->predicted_tick;
    rig_wait(2 * SECOND_US);
    ASSERT_PASSED();
    cr_expect_gt(cluster_expected_finding(sim, 0)->tick, predicted);
    cr_expect_eq(cluster_reached(sim, "repair"), 1);
}

Test(cluster, an_expectation_covers_only_its_machine) {
    rig_open(1, NULL, NULL);
    rig_start_match();
    cluster_expect(sim, &(expected_finding){.kind = FINDING_DESYNC, .machine = "fast"});
    ACT(CORRUPT, "slow");
    rig_play_all_moves();
    rig_expect_failure(FINDING_DESYNC, "hashes", "\"slow\" differs");
    uint64_t stopped_us = cluster_now_us(sim);
    cr_expect_not(cluster_step(sim, UINT64_MAX));
    cr_expect_eq(cluster_now_us(sim), stopped_us);
}

Test(cluster, an_expected_finding_that_never_occurs_fails_the_run) {
    rig_open(1, NULL, NULL);
    rig_start_match();
    cluster_expect(sim, &(expected_finding){.kind = FINDING_DESYNC, .machine = "slow"});
    cluster_finish(sim);
    rig_expect_failure(FINDING_EXPECTATION, "", "the expected desync on \"slow\" never occurred");
}
