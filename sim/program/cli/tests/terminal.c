// Runs the tests' shell commands and compares what they print.
#include "terminal.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = "/tmp/retick-cli-XXXXXX";

void terminal_open(void) {
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    signal(SIGINT, SIG_DFL);
    setenv("PROGRAM_FOLDER", PROGRAM_FOLDER, 1);
    setenv("SOURCE", SOURCE_FOLDER, 1);
    setenv("SCRATCH", folder, 1);
}

void terminal_close(void) {
    cr_assert_eq(system("rm -rf \"$SCRATCH\""), 0);
}

static const char *type(const char *script, int status) {
    static char output[16384];
    setenv("SCRIPT", script, 1);
    FILE *shell = popen("PATH=$PROGRAM_FOLDER:$PATH bash -o pipefail -c '"
                        "sql() { sqlite3 retick-out/results.db \"$1\"; }; eval \"$SCRIPT\"' 2>&1",
                        "r");
    output[fread(output, 1, sizeof output - 1, shell)] = '\0';
    int ended = pclose(shell);
    cr_expect_eq(WEXITSTATUS(ended), status, "%s\nexited with %d:\n%s", script, WEXITSTATUS(ended),
                 output);
    return output;
}

void given_file(const char *path, const char *text) {
    setenv("FILE", path, 1);
    setenv("TEXT", text, 1);
    type("mkdir -p \"$(dirname \"./$FILE\")\" && printf %s \"$TEXT\" >\"$FILE\"", 0);
}

void expect_output(const char *script, int status, const char *output) {
    const char *printed = type(script, status);
    cr_expect_str_eq(printed, output, "%s\nprinted:\n%s", script, printed);
}

void expect_mention(const char *script, int status, const char *part) {
    const char *printed = type(script, status);
    cr_expect(strstr(printed, part), "%s\nprinted no \"%s\":\n%s", script, part, printed);
}
