// Reads and normalizes the source lines that a script's functions are executing.
#include "script/statement.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FRAMES_SEARCHED = 64
};

// Like Lua, this accepts CR, LF or both as a line ending. Returns NULL at the end of the file.
static char *read_line(FILE *file) {
    int byte = getc(file);
    if (byte == EOF) {
        return NULL;
    }
    ARRAY_OF(char) line = {0};
    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getc(file)) {
        *ARRAY_PUSH(&line) = (char)byte;
    }
    *ARRAY_PUSH(&line) = '\0';
    int next = getc(file);
    if (next == byte || (next != '\n' && next != '\r')) {
        ungetc(next, file);
    }
    return line.items;
}

// Drops what doesn't change the meaning: blanks, a comment and a byte order mark.
static void normalize(char *line) {
    char *end = line, quote = 0;
    const char *at = line + (strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    for (; *at && (quote || strncmp(at, "--", 2) != 0); at++) {
        if (quote && *at == '\\' && at[1]) {
            *end++ = *at++;
        } else if (quote ? *at == quote : *at == '"' || *at == '\'') {
            quote = (char)(quote ? 0 : *at);
        }
        if (quote || !isspace((unsigned char)*at)) {
            *end++ = *at;
        }
    }
    *end = '\0';
}

static void write_statement(FILE *out, const lua_Debug *frame) {
    FILE *file = fopen(frame->source + 1, "re");
    ARRAY_OF(char *) lines = {0};
    int number = 0;
    for (char *line; file && number < frame->currentline && (line = read_line(file));) {
        if (++number < frame->linedefined) {
            free(line);
        } else {
            normalize(line);
            *ARRAY_PUSH(&lines) = line;
        }
    }
    if (lines.count && number == frame->currentline) {
        const char *statement = lines.items[lines.count - 1];
        size_t repeats = 0;
        for (size_t i = 0; i + 1 < lines.count; i++) {
            repeats += strcmp(lines.items[i], statement) == 0;
        }
        fprintf(out, "%s %zu\n", statement, repeats);
    } else {
        fprintf(out, "%d\n", frame->currentline); // the file has changed since it was loaded
    }
    for (size_t i = 0; i < lines.count; i++) {
        free(lines.items[i]);
    }
    free(lines.items);
    if (file) {
        fclose(file);
    }
}

char *statement_location(lua_State *L) {
    char *text;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));
    lua_Debug frame;
    for (int level = 0; level < FRAMES_SEARCHED && lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        if (frame.source[0] == '@') {
            write_statement(out, &frame);
        }
    }
    fclose(out);
    if (size == 0) {
        free(text);
        return NULL;
    }
    return text;
}
