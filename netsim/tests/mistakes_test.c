// Tests what is said about each mistake in typed text, and the distance between names.
#include "support.h"

#include <string.h>

typedef struct mistake {
    const char *text;
    size_t offset;
    const char *message;
} mistake;

static void expect_messages(const mistake *cases, size_t count) {
    for (const mistake *each = cases; each < cases + count; each++) {
        rtk_netsim_link link = {.struct_size = sizeof link};
        rtk_netsim_error error = {0};
        cr_expect_not(rtk_netsim_parse_link(each->text, &link, &error), "%s", each->text);
        cr_expect(error.offset == each->offset && strcmp(error.message, each->message) == 0,
                  "%s: at %zu: %s", each->text, error.offset, error.message);
    }
}

Test(mistakes, a_number_out_of_range_is_named_wherever_it_stands) {
    static const mistake cases[] = {
        {"delay 1ms 2h", 10, "jitter can be at most 3600s"},
        {"delay 1ms 1ms 101", 14, "correlation can be at most 100%"},
        {"loss 1 101", 7, "correlation can be at most 100%"},
        {"duplicate 101 1", 10, "duplicate can be at most 100%"},
        {"corrupt 101", 8, "corrupt can be at most 100%"},
        {"reorder 101", 8, "reorder can be at most 100%"},
        {"loss gemodel 101", 13, "p of loss gemodel can be at most 100%"},
        {"loss gemodel 1 101", 15, "r of loss gemodel can be at most 100%"},
        {"loss gemodel 1 1 101", 17, "1-h of loss gemodel can be at most 100%"},
        {"loss gemodel 1 1 1 101", 19, "1-k of loss gemodel can be at most 100%"},
        {"loss state 101", 11, "p13 of loss state can be at most 100%"},
        {"loss state 1 101", 13, "p31 of loss state can be at most 100%"},
        {"loss state 1 1 101", 15, "p32 of loss state can be at most 100%"},
        {"loss state 1 1 1 101", 17, "p23 of loss state can be at most 100%"},
        {"loss state 1 1 1 1 101", 19, "p14 of loss state can be at most 100%"},
        {"gap 4294967296", 4, "gap can be at most 4294967295"},
        {"rate 1001tbit", 5, "rate can be at most 1000000gbit"},
        {"rate 1 -65536", 8, "packet overhead can be at most 65535"},
        {"rate 1 0 65536", 9, "cell size can be at most 65535"},
        {"rate 1 0 1 65536", 11, "cell overhead can be at most 65535"},
        {"limit 10000001", 6, "limit can be at most 10000000"},
        {"mtu 65536", 4, "mtu can be at most 65535"},
        {"mtu 9223372036854775808", 4, "mtu can be at most 65535"},
        {"loss 0.00000004", 5, "loss must be 0 or at least 0.0000001%"},
    };
    expect_messages(cases, COUNT_OF(cases));
}

Test(mistakes, what_only_resembles_a_number_is_refused) {
    static const mistake cases[] = {
        {"mtu .", 4, "mtu needs a whole number of bytes, not \".\""},
        {"mtu /1", 4, "mtu needs a whole number of bytes, not \"/1\""},
        {"mtu :1", 4, "mtu needs a whole number of bytes, not \":1\""},
        {"loss 1 -2", 7, "correlation needs a percentage such as 2%, not \"-2\""},
        {"rate 1 -.5", 7, "packet overhead needs a whole number of bytes, not \"-.5\""},
        {"mtu 1,500", 5, "a comma in a number is ambiguous: write it like 1500 or 0.5"},
        {"delay 0.5", 6, "delay needs a unit after 0.5, such as ms or s"},
        {"delay 5 1ms", 6, "delay needs a unit after 5, such as ms or s"},
        {"mtu", 3, "mtu needs a whole number of bytes"},
    };
    expect_messages(cases, COUNT_OF(cases));
    cr_expect_eq(link_from("mtu 1500, limit 9").limit, 9);
    cr_expect_eq(link_from("rate 9 +14 48 -9").packet_overhead_bytes, 14);
    cr_expect_eq(link_from("delay 00.00 mtu 90.").mtu_bytes, 90);
    cr_expect_eq(link_from("mtu\xE2\x80\xAF"
                           "90;limit\v2\f")
                     .limit,
                 2);
}

Test(mistakes, a_word_after_a_number_is_a_unit_unless_it_is_separate_and_nearer_to_a_setting) {
    static const mistake cases[] = {
        {"loss 1mtu 90", 6,
         "unknown unit \"mtu\" for a percentage such as 2%; did you mean \"%\"?"},
        {"loss 1-2", 6, "unknown unit \"-2\" for a percentage such as 2%; did you mean \"%\"?"},
        {"delay 0 mt", 8, "unknown unit \"mt\" for a time such as 100ms; did you mean \"ms\"?"},
        {"loss 0 mt", 7, "unknown setting \"mt\"; did you mean \"mtu\"?"},
        {"rate 1 kbs", 7,
         "unknown unit \"kbs\" for a rate such as 10mbit; did you mean \"kbps\"? As in tc, that "
         "counts bytes, not bits"},
        {"loss 1 seed", 7, "a link takes no seed: it follows from the seed of the whole network"},
        {"rate 1 terrible", 7,
         "the preset \"terrible\" must come first, and there can be only one"},
    };
    expect_messages(cases, COUNT_OF(cases));
}

Test(mistakes, only_what_may_stand_there_is_suggested) {
    static const mistake cases[] = {
        {"wif", 0, "unknown setting or preset \"wif\"; did you mean \"wifi\"?"},
        {"slots", 0, "unknown setting or preset \"slots\"; did you mean \"loss\"?"},
        {"lan lann", 4, "unknown setting \"lann\"; did you mean \"loss\"?"},
        {"loss 1% lann", 8, "unknown setting \"lann\"; did you mean \"loss\"?"},
        {"lan wifi", 4, "the preset \"wifi\" must come first, and there can be only one"},
        {"loss stat", 5, "unknown loss model \"stat\"; did you mean \"state\"?"},
        {"distribution ", 13, "distribution needs a name such as \"normal\""},
        {"5ms", 0, "expected a setting such as delay or loss before \"5ms\""},
    };
    expect_messages(cases, COUNT_OF(cases));
}

Test(mistakes, a_quoted_word_is_printable_and_is_cut_between_characters) {
#define TEN "abcdefghij"
#define QUOTES(word, quoted)                                                                       \
    { "mtu " word, 4, "mtu needs a whole number of bytes, not \"" quoted "\"" }
    static const mistake cases[] = {
        QUOTES("!\x1F~\x7F\xC3\xA9\x01", "!?~?\xC3\xA9?"),
        QUOTES(TEN TEN TEN "klmnopqrs", TEN TEN TEN "klmnopqrs"),
        QUOTES(TEN TEN TEN "klmnopqrst", TEN TEN TEN "klmnop..."),
        QUOTES(TEN TEN TEN "klmn\xE2\x82\xACrst", TEN TEN TEN "klmn..."),
    };
#undef QUOTES
#undef TEN
    expect_messages(cases, COUNT_OF(cases));

    char broken[64] = "";
    memset(broken, 0x80, sizeof broken - 1);
    rtk_netsim_error error;
    cr_assert_not(rtk_netsim_parse_duration(broken, &(uint64_t){0}, &error));
    cr_expect_not_null(strstr(error.message, "not \"...\""), "%s", error.message);
}

Test(mistakes, a_duration_is_at_most_a_century_and_stands_alone) {
    uint64_t us = 0;
    rtk_netsim_error error;
    cr_expect(rtk_netsim_parse_duration("876600h", &us, NULL) && us == UINT64_C(3155760000000000));
    cr_expect_not(rtk_netsim_parse_duration("3155760000000001us", &us, NULL));
    cr_expect(!rtk_netsim_parse_duration("1s  x", &us, &error) && error.offset == 4);
    cr_expect(!rtk_netsim_parse_duration("0 delay", &us, &error) && strstr(error.message, "unit"));
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

// Tries each edit at the start of the names.
static size_t fewest_edits(const char *a, const char *b) {
    if (*a == '\0' || *b == '\0') {
        return strlen(a) + strlen(b);
    }
    size_t best = least(fewest_edits(a + 1, b), fewest_edits(a, b + 1)) + 1;
    best = least(best, fewest_edits(a + 1, b + 1) + (*a != *b));
    return a[0] == b[1] && a[1] == b[0] ? least(best, fewest_edits(a + 2, b + 2) + 1) : best;
}

Test(mistakes, the_distance_between_names_is_what_a_search_of_all_edits_finds) {
    uint64_t random = 1;
    for (int round = 0; round < 2000; round++) {
        char names[2][6] = {""};
        for (size_t which = 0; which < 2; which++) {
            for (size_t i = random_below(&random, 6); i-- > 0;) {
                names[which][i] = (char)('a' + random_below(&random, 3));
            }
        }
        REQUIRE(rtk_netsim_name_distance(names[0], names[1]) == fewest_edits(names[0], names[1]));
    }
}

Test(mistakes, the_distance_ignores_only_the_case_of_letters_and_what_follows_64_bytes) {
    cr_expect_eq(rtk_netsim_name_distance("AZ", "az"), 0);
    cr_expect_eq(rtk_netsim_name_distance("@[", "`{"), 2);
    char name[80] = "";
    memset(name, 'x', sizeof name - 1);
    cr_expect_eq(rtk_netsim_name_distance(name, ""), 64);
}
