// Targets files in all the forms that editors and people write them.
#include "matrix/targets.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static target_list targets;

static void clear_targets(void) {
    targets_clear(&targets);
    targets = (target_list){0};
}

TestSuite(matrix_targets, .fini = clear_targets);

static void reads(const char *text, const char *expected_error) {
    char path[] = "/tmp/retick-targets-XXXXXX";
    int file = mkstemp(path);
    cr_assert_eq(write(file, text, strlen(text)), (ssize_t)strlen(text));
    close(file);
    char *error = targets_read(&targets, path, (target_folders){"/r", "/c"});
    unlink(path);
    char *expected = expected_error ? must_format("%s%s", path, expected_error) : NULL;
    cr_assert(expected ? error && !strncmp(error, expected, strlen(expected)) : !error,
              "%s gave: %s", text, error ? error : "no error");
    free(expected);
    free(error);
}

// `expected` has a bar after each word.
static void has_words(const word_list *words, const char *expected) {
    for (size_t i = 0; i < words->count; i++) {
        size_t length = strcspn(expected, "|");
        cr_assert(strlen(words->items[i]) == length && !strncmp(words->items[i], expected, length),
                  "%s", words->items[i]);
        expected += length + 1;
    }
    cr_assert_str_empty(expected);
}

Test(matrix_targets, encoding_case_and_indentation_do_not_matter) {
    reads("\xef\xbb\xbf[ Mips ] # big\r\n; note\r\nCC = a\r\n\t Flags=-O1 \r\n  # note\r\n  [b]\n  "
          "LIKE = mips\nsuffix =",
          NULL);
    cr_assert_eq(targets.count, 2);
    cr_assert_str_eq(targets.items[0].name, "Mips");
    has_words(&targets.items[1].cc, "a|");
    has_words(&targets.items[1].flags, "-O1|");
}

Test(matrix_targets, values_keep_their_punctuation) {
    reads("[a]\ncc = \"my cc\" '#' a#b ; c:d e=f [g] {cache}/h # comment\n", NULL);
    has_words(&targets.items[0].cc, "my cc|#|a#b|;|c:d|e=f|[g]|/c/h|");
}

Test(matrix_targets, long_lines_and_names_are_kept_whole) {
    char *text = must_format("[%064d]\ncc = %0500000d\n[%064d]\ncc = b\n", 1, 0, 2);
    reads(text, NULL);
    cr_assert_eq(targets.count, 2);
    cr_assert_eq(strlen(targets.items[0].cc.items[0]), 500000);
    free(text);
}

Test(matrix_targets, a_section_without_keys_must_name_an_existing_target) {
    reads("[a]\ncc = gcc\n[A]\n", NULL);
    reads("\n[b]\n[c]\ncc = gcc\n", ":2: the target \"b\" has no compiler");
}

Test(matrix_targets, the_first_mistake_is_reported_with_its_line) {
    reads("# note\ncc = gcc\n", ":2: expected a target's name");
    reads("[a]\r\ncc = gcc\r\n  -O2\r\nflag = 1\r\n", ":3: expected KEY = VALUE");
    reads("[a]\ncc = 'gcc\nflag = 1\n", ":2: the quote ' is never closed");
    reads("[a] b\n", ":1: a target starts with");
}
