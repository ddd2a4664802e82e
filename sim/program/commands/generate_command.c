// retick generate: prints the manual page, or completion for a shell.
#include "base/suggest.h"
#include "cli/help.h"
#include "cli/json_output.h"
#include "commands/commands.h"

#include <stdlib.h>
#include <string.h>

typedef void format_writer(FILE *out, const command *const *commands);

static const char *const names[] = {"man", "bash", "zsh"};
static format_writer *const writers[] = {help_write_man_page, help_write_bash_completion,
                                         help_write_zsh_completion};

#define FORMAT_COUNT (sizeof names / sizeof *names)

static void print_as_json(format_writer *write, const command *const *commands) {
    char *text = NULL;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));
    write(out, commands);
    fclose(out);
    json_print_document(json_pack("{s:s}", "text", text));
    free(text);
}

static int generate(const arguments *given) {
    if (given->paths.count != 1) {
        return command_refuse(given, must_copy("name one format: retick generate man|bash|zsh"));
    }
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        if (strcasecmp(names[i], given->paths.items[0]) != 0) {
            continue;
        }
        if (given->json) {
            print_as_json(writers[i], given->commands);
        } else {
            writers[i](stdout, given->commands);
        }
        return EXIT_NOTHING_FOUND;
    }
    return command_refuse(given,
                          suggest_name("format", given->paths.items[0], names, FORMAT_COUNT));
}

const command generate_command = {
    .name = "generate",
    .operands = "man|bash|zsh",
    .summary = "Print the manual page, or completion for a shell",
    .details = "An installation has all three in place already. From a build tree, try:\n"
               "  source <(retick generate bash)",
    .run = generate,
};
