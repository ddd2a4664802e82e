// Runs scripts from text, in a folder that lasts for one test.
#ifndef RETICK_SCRIPT_TESTS_FIXTURE_H
#define RETICK_SCRIPT_TESTS_FIXTURE_H

#include "script/script.h"

#include <criterion/criterion.h>
#include <string.h>

#define EXPECT_HAS(text, part)                                                                     \
    cr_expect((text) && strstr(text, part), "expected <%s> in <%s>", part, (text) ? (text) : "")

// For a suite's .init and .fini. The folder is the working folder in between.
void enter_folder(void);
void leave_folder(void);

void write_file(const char *path, const char *text);
// The caller frees it.
char *read_file(const char *path);

// What the latest run gave. It lasts until the next.
typedef struct report {
    char *error; // NULL unless the input was bad
    outcome result;
    const finding *first; // NULL if it found nothing
} report;

const report *run_named(const char *file, const char *name, run_options options);
// Runs `body` as the function of a scenario of the probe game, from line 2 of "test.lua". It can
// call play(), which has a machine join, waits until it is playing and returns it.
const report *run_body(const char *body, uint64_t seed);
// Runs each scenario of a file, and expects it to pass. Returns how many there are.
size_t expect_file_passes(const char *file);

void expect_passes(const char *body);
// These expect the reported position to be the body's last line.
void expect_refused(const char *body, const char *cause);
const finding *expect_fails(const char *body, const char *message);

#endif
