// The retick program: finds the command, shows help, and passes on the exit status.
#include "base/suggest.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/stale_reports.h"
#include "cli/version.h"
#include "commands/commands.h"
#include "sandbox/sandbox.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// In the order of the help.
static const command *const commands[] = {&run_command,
                                          &check_command,
                                          &fuzz_command,
                                          &replay_command,
                                          &diff_command,
                                          &import_command,
                                          &shrink_command,
                                          &matrix_command,
                                          &play_command,
                                          &key_command,
                                          &ticket_command,
                                          &report_command,
                                          &merge_command,
                                          &list_command,
                                          &init_command,
                                          &generate_command,
                                          NULL};

#define COMMAND_COUNT (sizeof commands / sizeof *commands - 1)

static const command *find_command(const char *name) {
    const char *names[COMMAND_COUNT + 2] = {[COMMAND_COUNT] = "--help", "--version"};
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(commands[i]->name, name) == 0) {
            return commands[i];
        }
        names[i] = commands[i]->name;
    }
    char *message = suggest_name("command", name, names, COMMAND_COUNT + (name[0] == '-' ? 2 : 0));
    console_complain(message);
    fputs("Usage: retick COMMAND [OPTION...]\n", stderr);
    free(message);
    return NULL;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        help_write_overview(stderr, commands);
        return EXIT_BAD_INPUT;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("retick " RETICK_VERSION " (" RETICK_BUILD ")");
        return EXIT_SUCCESS;
    }
    bool help = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
    if (help && argc == 2) {
        help_write_overview(stdout, commands);
        return EXIT_SUCCESS;
    }
    const command *chosen = find_command(argv[help ? 2 : 1]);
    if (!chosen) {
        return EXIT_BAD_INPUT;
    }
    option_list options = arguments_options(chosen->option_groups, chosen->options);
    arguments given = {.help = true};
    char *mistake = help ? NULL : arguments_parse(argc, argv, &options, &given);
    int status = EXIT_SUCCESS;
    if (mistake) {
        status = command_refuse(&given, mistake);
    } else if (given.help) {
        help_write_command(stdout, chosen, &options);
    } else {
        given.commands = commands;
        given.stores_runs = chosen->stores_runs;
        stale_reports_clear(&given);
        status = chosen->run(&given);
    }
    arguments_clear(&given);
    free(options.items);
    return status;
}

// If a standard stream were closed, the next file opened would get its descriptor and its output.
static void fill_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0) {
            open("/dev/null", O_RDWR);
        }
    }
}

int main(int argc, char **argv) {
    sandbox_pin_host_addresses(argv);
    fill_standard_streams();
    signal(SIGXFSZ, SIG_IGN); // so that a write past a quota fails with a message
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        console_complain("can't write to standard output");
        status = EXIT_BAD_INPUT;
    }
    if (status > EXIT_SIGNAL_BASE) {
        // A shell leaves its loop only if the program is killed by the signal.
        raise(status - EXIT_SIGNAL_BASE);
    }
    return status;
}
