// Writes completion for bash and zsh. What a value may be follows from its name in the help.
#include "cli/help.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef enum value_kind {
    VALUE_OTHER,
    VALUE_FILE,
    VALUE_FOLDER,
    VALUE_GAME,
    VALUE_CHOICE, // "a|b"
} value_kind;

static value_kind kind_of_value(const char *name) {
    if (strchr(name, '|') && islower((unsigned char)name[0])) {
        return VALUE_CHOICE;
    }
    static const char *const files[] = {"FILE", "PATH", "TRACE", "LOG", "DB", "SOURCE"};
    value_kind kind = strstr(name, "DIR") ? VALUE_FOLDER : VALUE_OTHER;
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        kind = strstr(name, files[i]) ? VALUE_FILE : kind;
    }
    return strstr(name, "GAME") ? VALUE_GAME : kind;
}

static void write_choices(FILE *out, const char *choices) {
    for (; *choices; choices++) {
        fputc(*choices == '|' ? ' ' : *choices, out);
    }
}

static void write_bash_reply(FILE *out, const char *value) {
    static const char *const replies[] = {":", "_retick_paths -f", "_retick_paths -d",
                                          "_retick_games", "_retick_words "};
    value_kind kind = kind_of_value(value);
    fputs(replies[kind], out);
    write_choices(out, kind == VALUE_CHOICE ? value : "");
    fputs(" ;;\n", out);
}

static void write_bash_command(FILE *out, const command *each) {
    option_list options = arguments_options(each->option_groups, each->options);
    fprintf(out, "    %s)\n        case $option:$word in\n", each->name);
    for (const option_row *row = options.items; row < options.items + options.count; row++) {
        if (row->value) {
            fprintf(out, "        %s:*", row->name);
            if (row->letter) {
                fprintf(out, " | -%c:*", row->letter);
            }
            fputs(") ", out);
            write_bash_reply(out, row->value);
        }
    }
    fputs("        *:-*) _retick_words", out);
    for (size_t i = 0; i < options.count; i++) {
        fprintf(out, " %s", options.items[i].name);
    }
    fputs(" ;;\n        *) ", out);
    write_bash_reply(out, each->operands);
    fputs("        esac\n        ;;\n", out);
    free(options.items);
}

// It needs nothing of the package bash-completion.
static const char bash_opening[] =
    "# Completion of retick for bash, made by \"retick generate bash\".\n"
    "_retick_words() {\n"
    "    local each\n"
    "    for each; do\n"
    "        if [[ $each == \"$word\"* ]]; then COMPREPLY+=(\"$each\"); fi\n"
    "    done\n"
    "}\n\n"
    "_retick_paths() {\n"
    "    compopt -o filenames 2>/dev/null\n"
    "    mapfile -t -O \"${#COMPREPLY[@]}\" COMPREPLY < <(compgen \"$@\" -- \"$word\")\n"
    "}\n\n"
    "_retick_games() {\n"
    "    local game\n"
    "    for game in build/games/*.so; do\n"
    "        if [[ -e $game ]]; then _retick_words \"$(basename \"$game\" .so)\"; fi\n"
    "    done\n"
    "    _retick_paths -d\n"
    "    _retick_paths -f -X '!*.so'\n"
    "}\n\n"
    "_retick() {\n"
    "    local word=$2 option=$3 command=${COMP_WORDS[1]}\n"
    "    # Bash splits --out=DIR into three words.\n"
    "    if [[ $option == = ]]; then option=${COMP_WORDS[COMP_CWORD - 2]}; fi\n"
    "    if ((COMP_CWORD == 1)); then command=help; fi\n"
    "    COMPREPLY=()\n"
    "    case $command in\n";

void help_write_bash_completion(FILE *out, const command *const *commands) {
    fputs(bash_opening, out);
    fputs("    help) _retick_words --help --version", out);
    for (const command *const *each = commands; *each; each++) {
        fprintf(out, " %s", (*each)->name);
    }
    fputs(" ;;\n", out);
    for (const command *const *each = commands; *each; each++) {
        write_bash_command(out, *each);
    }
    fputs("    esac\n}\n\ncomplete -F _retick retick\n", out);
}

// Within single quotes, in a specification for _arguments or _describe.
static void write_zsh_text(FILE *out, const char *text) {
    for (; *text; text++) {
        fputs(*text == '\'' ? "'\\'" : strchr("[]:\\", *text) ? "\\" : "", out);
        fputc(*text, out);
    }
}

static void write_zsh_action(FILE *out, const char *value) {
    static const char *const actions[] = {" ", "_files", "_files -/", "_retick_games", "("};
    value_kind kind = kind_of_value(value);
    fputc(':', out);
    write_zsh_text(out, value);
    fprintf(out, ":%s", actions[kind]);
    if (kind == VALUE_CHOICE) {
        write_choices(out, value);
        fputc(')', out);
    }
}

// `joiner` says how a value may follow the name.
static void write_zsh_option(FILE *out, const char *name, const char *joiner,
                             const option_row *row) {
    fprintf(out, " \\\n            '*%s%s[", name, row->value ? joiner : "");
    write_zsh_text(out, row->help);
    fputc(']', out);
    if (row->value) {
        write_zsh_action(out, row->value);
    }
    fputc('\'', out);
}

static void write_zsh_command(FILE *out, const command *each) {
    option_list options = arguments_options(each->option_groups, each->options);
    fprintf(out, "    %s)\n        _arguments -S", each->name);
    for (const option_row *row = options.items; row < options.items + options.count; row++) {
        write_zsh_option(out, row->name, "=", row);
        if (row->letter) {
            write_zsh_option(out, (char[]){'-', row->letter, '\0'}, "+", row);
        }
    }
    if (each->operands[0]) {
        fputs(" \\\n            '*", out);
        write_zsh_action(out, each->operands);
        fputc('\'', out);
    }
    fputs("\n        ;;\n", out);
    free(options.items);
}

void help_write_zsh_completion(FILE *out, const command *const *commands) {
    fputs("#compdef retick\n"
          "# Completion of retick for zsh, made by \"retick generate zsh\".\n"
          "_retick_games() {\n"
          "    local -a names=(build/games/*.so(N:t:r))\n"
          "    _alternative 'games:game:compadd -a names' 'files:file:_files -g \"*.so\"'\n"
          "}\n\n"
          "_retick() {\n"
          "    local -a subcommands=(\n",
          out);
    for (const command *const *each = commands; *each; each++) {
        fprintf(out, "        '%s:", (*each)->name);
        write_zsh_text(out, (*each)->summary);
        fputs("'\n", out);
    }
    fputs("    )\n"
          "    if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
          "        _describe command subcommands || compadd -- --help --version\n"
          "        return\n"
          "    fi\n"
          "    shift words\n"
          "    ((CURRENT--))\n"
          "    case $words[1] in\n",
          out);
    for (const command *const *each = commands; *each; each++) {
        write_zsh_command(out, *each);
    }
    fputs(
        "    esac\n}\n\n"
        "if [[ $funcstack[1] == _retick ]]; then _retick \"$@\"; else compdef _retick retick; fi\n",
        out);
}
