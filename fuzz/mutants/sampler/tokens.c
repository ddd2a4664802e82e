// A tokenizer for the project's own formatted source. It expands no macros.
#include "tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool token_is(const token *each, const char *words) {
    size_t size = (size_t)(each->end - each->start);
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == size && memcmp(words, each->start, size) == 0) {
            return true;
        }
        words += length + (words[length] != '\0');
    }
    return false;
}

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

bool token_is_word(const token *each) {
    return is_word_character(*each->start);
}

// Returns the end of the blank, comment or preprocessor line that starts here, or else `at`.
static const char *skip_ignored(const char *at) {
    if (strncmp(at, "/*", 2) == 0 && strstr(at, "*/")) {
        return strstr(at, "*/") + 2;
    }
    if (*at == '#' || strncmp(at, "//", 2) == 0) {
        while (*at && (*at != '\n' || at[-1] == '\\')) {
            at++;
        }
        return at;
    }
    return isspace((unsigned char)*at) ? at + 1 : at;
}

static const char *end_of_token(const char *at) {
    const char *end = at + 1;
    if (*at == '"' || *at == '\'') {
        while (*end && *end != *at) {
            end += *end == '\\' && end[1] ? 2 : 1;
        }
        return *end ? end + 1 : end;
    }
    if (is_word_character(*at)) {
        while (is_word_character(*end) || (isdigit((unsigned char)*at) && *end == '.')) {
            end++;
        }
        return end;
    }
    for (size_t size = strnlen(at, 3); size > 1; size--) {
        if (token_is(&(token){.start = at, .end = at + size},
                     "<<= >>= << >> <= >= == != && || -> ++ -- += -= *= /= %= &= |= ^=")) {
            return at + size;
        }
    }
    return end;
}

static bool opens_block(const token *tokens, size_t index, bool is_outermost) {
    const token *before = &tokens[index - 1];
    if (token_is(before, ")")) {
        return is_outermost || token_is(&tokens[before->partner - 1], "if for while switch");
    }
    return tokens[index].starts_statement || token_is(before, "else do");
}

static void mark_structure(token_list *list) {
    token *tokens = list->items;
    ARRAY_OF(size_t) open = {0};
    bool in_label = false;
    for (size_t i = 1; i < list->count; i++) {
        token *each = &tokens[i];
        const token *before = each - 1;
        bool ends_label = in_label && token_is(before, ":");
        each->in_function = open.count && tokens[open.items[0]].opens_block;
        each->starts_statement = open.count && tokens[open.items[open.count - 1]].opens_block &&
                                 (token_is(before, "; {") || ends_label ||
                                  (token_is(before, "}") && tokens[before->partner].opens_block));
        in_label = token_is(each, "case default") || (in_label && !ends_label);
        if (token_is(each, "( [ {")) {
            each->opens_block = token_is(each, "{") && opens_block(tokens, i, open.count == 0);
            *ARRAY_PUSH(&open) = i;
        } else if (open.count && token_is(each, ") ] }")) {
            each->partner = open.items[--open.count];
            tokens[each->partner].partner = i;
        }
    }
    free(open.items);
}

token_list tokenize(const char *text) {
    token_list list = {0};
    size_t line = 1;
    for (const char *at = text; *at;) {
        const char *end = skip_ignored(at);
        if (end == at) {
            end = end_of_token(at);
            *ARRAY_PUSH(&list) = (token){.start = at, .end = end, .line = line};
        }
        for (; at < end; at++) {
            line += *at == '\n';
        }
    }
    mark_structure(&list);
    return list;
}
