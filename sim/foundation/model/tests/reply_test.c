// An outcome's way from a worker to its parent.
#include "base/reply.h"
#include "model/outcome_reply.h"

#include <criterion/criterion.h>

static char nothing[] = "";

static job_result encode(const outcome *result, const char *error) {
    job_result job = {.output = nothing};
    FILE *reply = open_memstream(&job.reply, &job.reply_size);
    reply_write_outcome(reply, result, error);
    fclose(reply);
    return job;
}

static job_result sample_job(void) {
    outcome sent = {.digest = UINT64_MAX, .figures = {.ticks = 600, .bytes_delivered = 9}};
    finding found = {.kind = FINDING_INVARIANT, .has_tick = true, .tick = 212, .line = 4};
#define X(name) found.name = "the " #name " \xff";
    FINDING_TEXTS(X)
#undef X
    outcome_add_finding(&sent, &found);
    outcome_warn(&sent, "%d%% shared", 5);
    outcome_warn(&sent, "5%% shared");
    outcome_reach(&sent, "reused", 2);
    outcome_reach(&sent, "reused", 1);
    job_result job = encode(&sent, "a.lua:1: oops");
    outcome_clear(&sent);
    return job;
}

Test(reply, an_outcome_arrives_whole) {
    job_result job = sample_job();
    outcome got = {0};
    const char *error = reply_read_outcome(&job, &got);
    cr_assert_str_eq(error, "a.lua:1: oops");
    cr_expect(got.digest == UINT64_MAX && got.figures.ticks == 600);
    cr_expect_eq(got.figures.bytes_delivered, 9);
    cr_assert(got.findings.count == 1 && got.warnings.count == 1);
    const finding *found = got.findings.items;
    cr_expect(found->kind == FINDING_INVARIANT && found->has_tick && found->tick == 212);
    cr_expect_eq(found->line, 4);
#define X(name) cr_expect_str_eq(found->name, "the " #name " \xff");
    FINDING_TEXTS(X)
#undef X
    cr_expect_str_eq(got.warnings.items[0], "5% shared");
    cr_expect_eq(outcome_reach_count(&got, "reused"), 3);
    outcome_clear(&got);
    free(job.reply);
}

Test(reply, a_reply_cut_anywhere_is_a_crash) {
    job_result job = sample_job();
    while (job.reply_size-- > 0) {
        outcome got = {0};
        cr_assert_null(reply_read_outcome(&job, &got));
        cr_assert(got.findings.count == 1 && got.findings.items[0].kind == FINDING_CRASH);
        outcome_clear(&got);
    }
    free(job.reply);
}

Test(reply, any_damaged_byte_still_gives_findings_that_can_be_printed) {
    job_result job = sample_job();
    for (size_t i = 0; i < job.reply_size; i++) {
        job.reply[i] = (char)~job.reply[i];
        outcome got = {0};
        reply_read_outcome(&job, &got);
        cr_assert_eq(got.findings.count, 1);
        cr_assert(got.findings.items[0].kind < FINDING_KIND_COUNT && got.findings.items[0].message);
        outcome_clear(&got);
        job.reply[i] = (char)~job.reply[i];
    }
    free(job.reply);
}

Test(reply, a_stalled_worker_is_a_hang_with_its_output) {
    char reason[] = "stopped making progress", output[] = "loading";
    outcome got = {0};
    reply_read_outcome(&(job_result){.end = JOB_STALLED, .reason = reason, .output = output}, &got);
    cr_assert(got.findings.count == 1 && got.findings.items[0].kind == FINDING_HANG);
    cr_expect_str_eq(got.findings.items[0].output, "loading");
    outcome_clear(&got);
}
