// A subprocess's output, and how its progress is judged.
#include "base/process.h"
#include "base/subprocess.h"

#include <criterion/criterion.h>
#include <unistd.h>

TestSuite(subprocess, .timeout = 120);

static void print_much(void *context, FILE *reply) {
    printf("first%100000s", "last");
    fputs(context, reply);
}

Test(subprocess, both_ends_of_long_output_are_kept_even_if_sigchld_was_ignored) {
    signal(SIGCHLD, SIG_IGN);
    char answer[] = "done";
    const subprocess_desc desc = {print_much, answer, .output_head_bytes = 5,
                                  .output_tail_bytes = 4};
    subprocess_result ended;
    cr_assert(subprocess_run(&desc, &ended));
    cr_expect_str_eq(ended.output, "first\n[...]\nlast");
    cr_expect_str_eq(ended.reply, "done");
    subprocess_result_clear(&ended);
}

Test(subprocess, a_program_whose_file_stops_growing_is_killed) {
    word_list words = {0};
    shell_add(&words, "sleep");
    shell_add(&words, "100");
    process_end end =
        process_run(&words, (process_desc){.watched = "/bin/sh", .silence_us = 100000});
    cr_expect(end.hung);
    cr_expect_str_eq(end.reason, "stopped making progress");
    process_end_clear(&end);
}
