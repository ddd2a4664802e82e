// The job summary, as GitHub's Markdown parser reads it.
#include "fixture.h"
#include "reports/markdown.h"

#include <criterion/criterion.h>
#include <sys/stat.h>

TestSuite(markdown, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static report_error error;

static bool write_summary(const char *path, const run_record *runs, size_t count,
                          report_scope scope, size_t used_bytes) {
    store *results = begin_invocation(&scope.invocation);
    for (size_t i = 0; i < count; i++) {
        cr_assert(store_add_run(results, scope.invocation, &runs[i], &error), "%s", error.message);
    }
    scope.command = "run";
    FILE *out = fopen(path, "w");
    bool ok = markdown_write(results, &scope, out, used_bytes, &error);
    fclose(out);
    store_close(results);
    return ok;
}

// The HTML of summary.md, put through a shell pipeline.
static const char *rendered(const char *pipeline) {
    static char text[1 << 16];
    setenv("PIPELINE", pipeline, 1);
    FILE *in = popen("cmark-gfm --unsafe -e table -e autolink -e strikethrough summary.md |"
                     "sh -c \"$PIPELINE\"",
                     "r");
    text[fread(text, 1, sizeof text - 1, in)] = '\0';
    cr_assert_eq(pclose(in), 0, "%s", pipeline);
    return text;
}

static size_t summary_bytes(void) {
    struct stat status;
    cr_assert_eq(stat("summary.md", &status), 0);
    return (size_t)status.st_size;
}

Test(markdown, opens_with_the_verdict_and_shows_each_finding_once) {
    run_record runs[] = {passing_run, failing_run, failing_run};
    runs[2].seed = 9;
    cr_assert(write_summary("summary.md", runs, 1, (report_scope){0}, 0));
    cr_assert_str_eq(rendered("head -1"), "<h2>retick run: passed</h2>\n");
    cr_assert(write_summary("summary.md", runs, 3, (report_scope){0}, 0));
    cr_assert_str_eq(rendered("head -1"), "<h2>retick run: failed</h2>\n");
    cr_assert_str_eq(rendered("sed -n 's/<td[^>]*>\\(.*\\)<.td>/\\1/p' | xargs"), "1 2 0 0 0\n");
    cr_assert_str_eq(rendered("grep -c '2 runs, seeds 7, 9[.]'"), "2\n");
    cr_assert_str_eq(rendered("grep -c '<code>retick run a.lua --seed 7$'"), "2\n");
    const char *problem = "shard 2 of 4 is missing";
    cr_assert(write_summary("summary.md", runs, 1,
                            (report_scope){.problems = &problem, .problem_count = 1}, 0));
    cr_assert_str_eq(rendered("head -1"), "<h2>retick run: incomplete</h2>\n");
}

Test(markdown, users_text_is_only_ever_code) {
    static const char *const pieces[] = {
        "`",      "```", "\n",    "\n\n", "\r",   "<img src=x>", "[a](b)", "|",  "\\",      "**b**",
        "@name ", "# ",  "~~~\n", " ",    "\xff", "é",           "&lt;",   "- ", "www.a.io"};
    enum {
        RUNS = 40
    };
    static char texts[RUNS][5000];
    const char *list[RUNS];
    finding_record findings[RUNS];
    run_record runs[RUNS];
    unsigned seed = 1;
    for (size_t i = 0; i < RUNS; i++) {
        char *end = texts[i];
        for (size_t size = i % 8 ? i * 3 : 4900; end <= texts[i] + size;) {
            end = stpcpy(end, pieces[(size_t)rand_r(&seed) % (sizeof pieces / sizeof *pieces)]);
        }
        memcpy(end, "USER", sizeof "USER");
        const char *text = list[i] = texts[i];
        findings[i] =
            (finding_record){text,           text,           .field = text,     .message = text,
                             .detail = text, .known = i % 2, .known_note = text};
        runs[i] = (run_record){text,
                               text,
                               .target = text,
                               .note = text,
                               .reproduce = text,
                               .error = i % 5 ? NULL : text,
                               .skipped = i % 3 == 0,
                               .findings = &findings[i],
                               .finding_count = i % 3 != 0,
                               .warnings = &list[i],
                               .warning_count = 1};
    }
    cr_assert(
        write_summary("summary.md", runs, RUNS, (report_scope){0, "", list, RUNS, list, RUNS}, 0));
    cr_assert_str_eq(
        rendered("iconv -f utf-8 -t utf-8 | grep -ao '<[a-z0-9]\\+' | sort -u | xargs"),
        "<code <h2 <h3 <li <p <pre <table <tbody <td <th <thead <tr <ul\n");
    cr_assert_str_eq(
        rendered("tr -d '\\n' | sed 's/<code>[^<]*<.code>//g' | grep -ao 'USER\\|[@`]' |"
                 "wc -l"),
        "0\n");
    cr_assert_str_eq(rendered("grep -ac '^<h3>'"), "7\n");
}

Test(markdown, stays_within_the_size_limit_and_says_what_it_left_out) {
    enum {
        RUNS = 60
    };
    static char ids[RUNS][12], ticks[9000];
    memset(ticks, '`', sizeof ticks - 1);
    finding_record findings[RUNS];
    run_record runs[RUNS];
    for (int i = 0; i < RUNS; i++) {
        snprintf(ids[i], sizeof ids[i], "%d", i);
        findings[i] = (finding_record){ids[i], "crash", .message = ticks};
        runs[i] =
            (run_record){"a", "b", .reproduce = "c", .findings = &findings[i], .finding_count = 1};
    }
    cr_assert(write_summary("summary.md", runs, RUNS, (report_scope){0}, 0));
    cr_assert_str_eq(rendered("tail -1"),
                     "<p>These are the first 50. The results database has all of them.</p>\n");
    for (size_t room = 0; room < 200000; room = room * 20 + 150) {
        cr_assert(
            write_summary("summary.md", runs, RUNS, (report_scope){0}, MARKDOWN_FILE_BYTES - room));
        cr_assert_leq(summary_bytes(), room);
        cr_assert(room == 0 || strstr(rendered("tail -1"), "<p>The summary has reached its size"));
    }
}

Test(markdown, reports_a_full_disk) {
    cr_assert_not(write_summary("/dev/full", &failing_run, 1, (report_scope){0}, 0));
    cr_assert(strstr(error.message, "No space left"), "%s", error.message);
}
