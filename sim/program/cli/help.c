// Writes the text of --help.
#include "cli/help.h"

enum {
    SUMMARY_COLUMN = 25
};

void help_write_overview(FILE *out, const command *const *commands) {
    fputs("Retick finds, explains and reproduces desyncs in multiplayer games.\n\n"
          "Usage: retick COMMAND [OPTION...]\n\n",
          out);
    for (size_t i = 0; commands[i]; i++) {
        int width = fprintf(out, "  %s %s", commands[i]->name, commands[i]->operands);
        if (width >= SUMMARY_COLUMN) {
            fputc('\n', out);
            width = 0;
        }
        fprintf(out, "%*s%s\n", SUMMARY_COLUMN - width, "", commands[i]->summary);
    }
    fputs(
        "\n\"retick COMMAND --help\" lists a command's options, and \"retick --version\" shows the "
        "build.\nExit status: 0 nothing found, 1 a finding, 2 bad input or no verdict.\n",
        out);
}

static void write_options(FILE *out, const option_list *options) {
    for (const option_row *row = options->items; row < options->items + options->count; row++) {
        int width = fprintf(out, row->letter ? "  -%c, " : "      ", row->letter);
        width += fprintf(out, "%s %s", row->name, row->value ? row->value : "");
        fprintf(out, "%*s%s\n", width < SUMMARY_COLUMN ? SUMMARY_COLUMN - width : 1, "", row->help);
    }
}

void help_write_command(FILE *out, const command *chosen, const option_list *options) {
    fprintf(out, "Usage: retick %s [OPTION...] %s\n\n%s.\n%s\n\n", chosen->name, chosen->operands,
            chosen->summary, chosen->details);
    write_options(out, options);
}
