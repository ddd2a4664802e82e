// Types shell commands in a scratch folder, where "retick" is the program with fake scripts.
#ifndef RETICK_CLI_TESTS_TERMINAL_H
#define RETICK_CLI_TESTS_TERMINAL_H

void terminal_open(void);
void terminal_close(void);

// Writes a file, making its folders.
void given_file(const char *path, const char *text);
// Runs a bash script, with pipefail, and checks its exit status and all that it prints on standard
// output and error. In it, `sql QUERY` asks the default database.
void expect_output(const char *script, int status, const char *output);
// The same, for a part of what it prints.
void expect_mention(const char *script, int status, const char *part);

#endif
