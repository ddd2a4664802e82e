// How users' bytes are cleaned, and how a failure reads.
#include "fixture.h"
#include "reports/text.h"

#include <criterion/criterion.h>

Test(text, cleaning_keeps_characters_and_spells_out_all_else) {
    static const char *const cases[][2] = {
        {"", ""},
        {"tab\tand\nline", "tab\tand\nline"},
        {"é € 🚀 \xf4\x8f\xbf\xbf", "é € 🚀 \xf4\x8f\xbf\xbf"},
        {"a\r\nb\rc", "a\nb\\x0dc"},
        {"\x1b[2J\x7f", "\\x1b[2J\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},
        {"cut \xe2\x82", "cut \\xe2\\x82"},
        {"\xc0\xaf \xe0\x80\xaf", "\\xc0\\xaf \\xe0\\x80\\xaf"},
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},
        {"\xef\xbf\xbf", "\\xef\\xbf\\xbf"},
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char *clean = text_clean(cases[i][0]);
        cr_expect_str_eq(clean, cases[i][1], "case %zu gave %s", i, clean);
        free(clean);
    }
}

static void expect_failure_text(bool brief, const char *expected) {
    char text[1024];
    FILE *out = fmemopen(text, sizeof text, "w");
    text_write_failure(out, &failing_run, brief);
    fclose(out);
    cr_assert_str_eq(text, expected, "%s", text);
}

Test(text, a_failure_shows_what_applies_and_ends_with_its_command) {
    expect_failure_text(false, "  desync at tick 0: \"slow\" differs\n"
                               "    Body.x\n"
                               "      server 1\n"
                               "  system: Steer\n"
                               "  cause: clock\n"
                               "  at a.lua:4\n"
                               "  trace: a.rtk\n"
                               "  output:\n"
                               "    ]]> \\x07\n"
                               "  hang: stuck\n"
                               "  reproduce: retick run a.lua --seed 7\n");
}

Test(text, a_brief_failure_has_one_line_for_each_finding) {
    expect_failure_text(true, "  desync at tick 0: \"slow\" differs\n"
                              "  hang: stuck\n"
                              "  reproduce: retick run a.lua --seed 7\n");
}
