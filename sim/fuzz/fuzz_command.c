// retick fuzz.
#include "cli/command.h"

static int run(const arguments *given) {
    return command_refuse(given, must_copy("this command isn't built yet"));
}

static const option_row options[] = {{.name = "--out"}, {0}};

const command fuzz_command = {
    .name = "fuzz",
    .operands = "",
    .summary = "Not built yet",
    .details = "",
    .options = options,
    .run = run,
};
