// The JUnit report, as an XML parser reads it.
#include "fixture.h"
#include "reports/junit.h"

#include <criterion/criterion.h>
#include <libxml/parser.h>
#include <libxml/xpath.h>

TestSuite(junit, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static report_error error;

static bool write_report(const char *path, const run_record *runs, size_t count) {
    int64_t id;
    store *results = begin_invocation(&id);
    for (size_t i = 0; i < count; i++) {
        cr_assert(store_add_run(results, id, &runs[i], &error), "%s", error.message);
    }
    FILE *out = fopen(path, "w");
    bool ok = junit_write(results, &(report_scope){.invocation = id}, out, &error);
    fclose(out);
    store_close(results);
    return ok;
}

static void expect_true(const char *xpath) {
    xmlDocPtr document = xmlReadFile("junit.xml", NULL, 0);
    cr_assert(document, "the report is not well formed");
    xmlXPathContextPtr context = xmlXPathNewContext(document);
    xmlXPathObjectPtr value = xmlXPathEval(BAD_CAST xpath, context);
    cr_expect(xmlXPathCastToBoolean(value), "%s", xpath);
    xmlXPathFreeObject(value);
    xmlXPathFreeContext(context);
    xmlFreeDoc(document);
}

Test(junit, has_a_case_for_each_run_of_this_invocation_only) {
    run_record runs[] = {passing_run, failing_run, passing_run};
    runs[2].error = "a.lua:3: no such field";
    cr_assert(write_report("junit.xml", runs, 2));
    cr_assert(write_report("junit.xml", runs, 3));
    expect_true("/testsuites/testsuite[@tests=3 and @failures=1 and @errors=1 and @time=1.5]");
    expect_true("count(//testcase) = 3 and count(//testcase[not(*)]) = 1");
    expect_true("//testcase[@name=\"it's <b> & \\x1b[0m \\xff (seed 7)\"]/failure[@type='desync']");
    expect_true("//failure[contains(., 'tick 0') and contains(., ']]>') and contains(., 'stuck')]");
    expect_true("//error/@message = 'a.lua:3: no such field'");
}

Test(junit, stays_well_formed_whatever_bytes_a_game_prints) {
    static char noise[20000];
    unsigned seed = 1;
    for (size_t i = 0; i + 1 < sizeof noise; i++) {
        noise[i] = (char)(1 + rand_r(&seed) % 255);
    }
    run_record run = failing_run;
    run.findings = &(finding_record){"1", "crash", .message = noise, .output = noise};
    run.finding_count = 1;
    cr_assert(write_report("junit.xml", &run, 1));
    expect_true("string-length(//failure) > 30000");
}

Test(junit, known_and_skipped_runs_are_skipped_and_a_new_finding_is_the_message) {
    const finding_record findings[] = {
        {"1", "desync", .message = "old", .known = true, .known_note = "see the tracker"},
        {"2", "crash", .message = "new", .file = "_help.lua", .line = 3}};
    run_record runs[] = {passing_run, passing_run, passing_run};
    for (size_t i = 0; i < 2; i++) {
        runs[i].findings = findings;
        runs[i].finding_count = i + 1;
    }
    runs[2].skipped = true;
    runs[2].target = "s390x";
    runs[2].note = "install qemu-user";
    cr_assert(write_report("junit.xml", runs, 3));
    expect_true("//testsuite[@tests=3 and @failures=1 and @skipped=2]");
    expect_true("//skipped/@message = 'known finding 1: see the tracker'");
    expect_true("//failure[@message='new' and contains(., 'at _help.lua:3')]");
    expect_true("//testcase[contains(@name, 'on s390x')]/skipped/@message = 'install qemu-user'");
}

Test(junit, cases_have_dotted_classes_and_names_of_their_own) {
    run_record runs[] = {failing_run, failing_run};
    runs[0].file = runs[1].file = "./net/v1.2/join.lua";
    cr_assert(write_report("junit.xml", runs, 2));
    expect_true("count(//testcase[@classname='net.v1_2.join']) = 2");
    expect_true("//testcase[2]/@name = concat(//testcase[1]/@name, ' #2')");
}

Test(junit, failures_become_brief_once_they_fill_8_mib) {
    static char output[(3 << 20) + 1];
    memset(output, 'x', sizeof output - 1);
    run_record run = passing_run;
    run.findings = &(finding_record){"1", "crash", .message = "gone", .output = output};
    run.finding_count = 1;
    cr_assert(write_report("junit.xml", (run_record[]){run, run, run, run}, 4));
    expect_true("count(//failure) = 4 and count(//failure[contains(., 'output:')]) = 3");
}

// The rules of junit-10.xsd, with which Jenkins's xUnit plugin validates a file.
static void expect_element(const char *name, const char *attributes, const char *children) {
    char xpath[400];
    snprintf(xpath, sizeof xpath,
             "//%s and not(//%s/@*[not(contains(' %s ', concat(' ', name(), ' ')))]) and "
             "not(//%s/*[not(contains(' %s ', concat(' ', name(), ' ')))])",
             name, name, attributes, name, children);
    expect_true(xpath);
}

Test(junit, keeps_to_the_schema_of_jenkins) {
    const finding_record findings[] = {
        {"1", "desync", .message = "old", .known = true},
        {"2", "expectation", .message = "new", .file = "a.lua", .line = 3}};
    run_record runs[] = {passing_run, passing_run, passing_run, passing_run, passing_run};
    for (size_t i = 0; i < 2; i++) {
        runs[i].findings = &findings[i];
        runs[i].finding_count = 1;
    }
    runs[2].skipped = true;
    runs[3].error = "undecided";
    runs[4].wall_time_us = UINT64_C(12345678912);
    cr_assert(write_report("junit.xml", runs, 5));
    expect_element("testsuites", "name time tests failures errors", "testsuite");
    expect_element(
        "testsuite",
        "name tests failures errors group time skipped timestamp hostname id package file log url",
        "testsuite properties testcase system-out system-err");
    expect_element("testcase", "name time classname group",
                   "skipped error failure system-out system-err");
    expect_element("failure", "type message", "");
    expect_element("error", "type message", "");
    expect_element("skipped", "type message", "");
    expect_true("/testsuites/testsuite[@name and @tests and @failures and @errors]");
    expect_true("not(//testcase[not(@name)])");
    expect_true("not(//@time[translate(., '0123456789', '') != '.' or "
                "string-length(substring-after(., '.')) > 3])");
}

Test(junit, reports_a_full_disk) {
    cr_assert_not(write_report("/dev/full", &failing_run, 1));
    cr_assert(strstr(error.message, "No space left"), "%s", error.message);
}
