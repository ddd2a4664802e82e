// Writes retick(1) in the man macros.
#include "cli/help.h"
#include "cli/version.h"

#include <stdlib.h>
#include <string.h>

static void write_text(FILE *out, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        const char *escape = text[i] == '\\'            ? "\\e"
                             : text[i] == '-'           ? "\\-"
                             : text[i] == '\''          ? "\\(aq"
                             : text[i] == '.' && i == 0 ? "\\&."
                                                        : NULL;
        if (escape) {
            fputs(escape, out);
        } else {
            fputc(text[i], out);
        }
    }
}

static void write_in_font(FILE *out, char font, const char *text) {
    fprintf(out, "\\f%c", font);
    write_text(out, text, strlen(text));
    fputs("\\fR", out);
}

// A line that starts with a space keeps its break, in the help as here.
static void write_lines(FILE *out, const char *text) {
    while (*text) {
        size_t length = strcspn(text, "\n");
        write_text(out, text, length);
        fputs(length ? "\n" : ".sp\n", out);
        text += length + (text[length] == '\n');
    }
}

static void write_option(FILE *out, const option_row *row) {
    fputs(".TP\n", out);
    if (row->letter) {
        fprintf(out, "\\fB\\-%c\\fR, ", row->letter);
    }
    write_in_font(out, 'B', row->name);
    if (row->value) {
        fputc(' ', out);
        write_in_font(out, 'I', row->value);
    }
    fputc('\n', out);
    write_lines(out, row->help);
}

static void write_command(FILE *out, const command *each) {
    fprintf(out, ".SS retick %s [\\fIOPTION\\fR...] ", each->name);
    write_in_font(out, 'I', each->operands);
    fputc('\n', out);
    write_text(out, each->summary, strlen(each->summary));
    fputs(".\n", out);
    write_lines(out, each->details);
    option_list options = arguments_options(each->option_groups, each->options);
    for (size_t i = 0; i < options.count; i++) {
        if (!(options.items[i].group & OPTIONS_ALWAYS)) {
            write_option(out, &options.items[i]);
        }
    }
    free(options.items);
}

static const char opening[] =
    ".TH RETICK 1 \"\" \"retick " RETICK_VERSION "\" \"User Commands\"\n"
    ".nh\n.ad l\n"
    ".SH NAME\n"
    "retick \\- find, explain and reproduce desyncs in multiplayer games\n"
    ".SH SYNOPSIS\n"
    "\\fBretick\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR...] [\\fIOPERAND\\fR...]\n.br\n"
    "\\fBretick\\fR \\fB\\-\\-help\\fR | \\fB\\-\\-version\\fR\n"
    ".SH DESCRIPTION\n"
    "Retick runs a whole match, a server and its clients, headless in one process, on a simulated\n"
    "network and in virtual time.\n"
    "When two machines diverge, it names the tick, the field, the system and the cause, and saves "
    "a\n"
    "trace that repeats it.\n.PP\n"
    "A \\fIGAME\\fR is the path of a shared object, or a name, which is looked up in\n"
    "\\fBRETICK_GAME_PATH\\fR, in \\fIbuild/games\\fR, and among the bundled games.\n"
    ".SH OPTIONS\n"
    "Every command takes these.\n";

static const char closing[] =
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nNothing was found.\n"
    ".TP\n.B 1\nA finding.\n"
    ".TP\n.B 2\nBad usage or input.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B RETICK_GAME_PATH\nFolders in which games are looked up by name, separated by colons.\n"
    ".TP\n.B NO_COLOR\nTurns colours off.\n"
    ".SH FILES\n"
    ".TP\n.I retick\\-out/results.db\nThe results of all runs, in SQLite.\n"
    ".TP\n.I retick\\-out/traces\nThe traces of failed runs.\n"
    ".SH EXAMPLES\n"
    ".nf\n"
    "retick init coins && cd coins\n"
    "cmake \\-B build && cmake \\-\\-build build\n"
    "retick check coins \\-\\-seeds 20\n"
    ".fi\n"
    ".SH SEE ALSO\n"
    "The manual, which starts at \\fIshare/doc/retick/README.md\\fR under the installation's "
    "prefix.\n";

void help_write_man_page(FILE *out, const command *const *commands) {
    fputs(opening, out);
    option_list common = arguments_options(0, NULL);
    for (size_t i = 0; i < common.count; i++) {
        write_option(out, &common.items[i]);
    }
    free(common.items);
    fputs(".SH COMMANDS\n", out);
    for (const command *const *each = commands; *each; each++) {
        write_command(out, *each);
    }
    fputs(closing, out);
}
