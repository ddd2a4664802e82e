// Quotes words so that a shell gives them back byte for byte.
#include "base/shell.h"

#include <ctype.h>
#include <reports/text.h>
#include <stdlib.h>
#include <string.h>

void shell_add(shell_command *words, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    *ARRAY_PUSH(words) = must_vformat(format, arguments);
    va_end(arguments);
}

static bool is_bare(const char *word) {
    for (const char *at = word; *at; at++) {
        if (!isalnum((unsigned char)*at) && !strchr("_-./=:,+@%", *at)) {
            return false;
        }
    }
    return *word && *word != '=';
}

static bool is_printable(const char *word) {
    char *clean = must_have(text_clean(word));
    bool printable = strcmp(clean, word) == 0 && !strpbrk(word, "\t\n");
    free(clean);
    return printable;
}

static void write_word(FILE *out, const char *word) {
    if (is_bare(word)) {
        fputs(word, out);
        return;
    }
    bool printable = is_printable(word);
    fputs(printable ? "'" : "$'", out);
    for (const unsigned char *at = (const unsigned char *)word; *at; at++) {
        if (printable && *at == '\'') {
            fputs("'\\''", out);
        } else if (printable || (isprint(*at) && !strchr("'\\", *at))) {
            fputc(*at, out);
        } else {
            fprintf(out, "\\%03o", *at);
        }
    }
    fputc('\'', out);
}

char *shell_finish(shell_command *words) {
    char *line = NULL;
    size_t size;
    FILE *out = must_have(open_memstream(&line, &size));
    for (size_t i = 0; i < words->count; i++) {
        fputs(i ? " " : "", out);
        write_word(out, words->items[i]);
    }
    fclose(out);
    string_list_clear(words);
    return must_have(line);
}

void shell_add_option(shell_command *words, const char *option, char *value) {
    shell_add(words, "%s", option);
    *ARRAY_PUSH(words) = value;
}

char *shell_replay(const char *program, const char *trace) {
    shell_command words = {0};
    shell_add(&words, "%s", program);
    shell_add(&words, "replay");
    shell_add(&words, "%s%s", trace[0] == '-' ? "./" : "", trace);
    return shell_finish(&words);
}

void shell_add_path(shell_command *words, const char *path) {
    shell_add(words, "%s%s", path[0] == '-' ? "./" : "", path);
}
