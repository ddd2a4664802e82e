// Reads targets files: a [name], and then lines of KEY = WORDS.
//
// inih can't read these. As upstream builds it, it cuts lines at 200 bytes, ends a value at " ;",
// joins indented lines and doesn't report a section that has no keys.
#include "matrix/targets.h"

#include "base/files.h"
#include "base/suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_TARGETS = 256,
    MAX_NAME_BYTES = 64,
    MAX_FILE_BYTES = 1 << 20,
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r"

typedef struct reading {
    target_list *targets;
    target_folders folders;
    target *open;
    int line, open_line;
    bool has_keys;
} reading;

void target_clear(target *platform) {
    free(platform->name);
#define X(key) string_list_clear(&platform->key);
    TARGET_KEYS(X)
#undef X
}

void targets_clear(target_list *targets) {
    for (size_t i = 0; i < targets->count; i++) {
        target_clear(&targets->items[i]);
    }
    free(targets->items);
}

static target *named(const target_list *targets, const char *name) {
    for (size_t i = 0; i < targets->count; i++) {
        if (strcasecmp(targets->items[i].name, name) == 0) {
            return &targets->items[i];
        }
    }
    return NULL;
}

const target *targets_find(const target_list *targets, const char *name, char **error) {
    const target *found = named(targets, name);
    if (!found) {
        const char *names[MAX_TARGETS] = {0};
        for (size_t i = 0; i < targets->count; i++) {
            names[i] = targets->items[i].name;
        }
        *error = suggest_name("target", name, names, targets->count);
    }
    return found;
}

static char *trimmed(char *text) {
    text += strspn(text, BLANKS);
    for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]);) {
        *--end = '\0';
    }
    return text;
}

static bool take(const char **at, const char *start) {
    bool matches = strncmp(*at, start, strlen(start)) == 0;
    *at += matches ? strlen(start) : 0;
    return matches;
}

// Blanks separate words, except between quotes. A word that starts with # begins a comment.
static char *split(const char *at, target_folders folders, word_list *words) {
    char quote = 0;
    while (*(at += strspn(at, BLANKS)) && *at != '#') {
        size_t size;
        FILE *word = must_have(open_memstream(ARRAY_PUSH(words), &size));
        while (*at && (quote || !strchr(BLANKS, *at))) {
            if (take(&at, "{replayer}")) {
                fputs(folders.replayer, word);
            } else if (take(&at, "{cache}")) {
                fputs(folders.cache, word);
            } else if (quote ? *at == quote : *at == '"' || *at == '\'') {
                quote = (char)(quote ? 0 : *at);
                at++;
            } else {
                fputc(*at++, word);
            }
        }
        fclose(word);
    }
    return quote ? must_format("the quote %c is never closed", quote) : NULL;
}

static char *end_target(reading *self) {
    if (self->open && !self->open->cc.count) {
        self->line = self->open_line;
        return must_format("the target \"%s\" has no compiler: add cc = COMMAND, or like = TARGET",
                           self->open->name);
    }
    return NULL;
}

static char *begin_target(reading *self, char *line) {
    char *close = strchr(line, ']');
    const char *rest = close ? trimmed(close + 1) : NULL;
    if (!rest || (*rest && *rest != '#')) {
        return must_copy("a target starts with a line such as [riscv64]");
    }
    *close = '\0';
    const char *name = trimmed(line + 1);
    bool is_plain = isalnum((unsigned char)*name) && strlen(name) <= MAX_NAME_BYTES;
    for (const char *at = name; *at; at++) {
        is_plain &= isalnum((unsigned char)*at) || strchr("._+-", *at);
    }
    if (!is_plain) {
        return must_format("a target's name is up to %d letters, digits and ._+-, and starts with "
                           "a letter or a digit",
                           MAX_NAME_BYTES);
    }
    self->open = named(self->targets, name);
    if (!self->open && self->targets->count == MAX_TARGETS) {
        return must_format("there may be at most %d targets", MAX_TARGETS);
    }
    if (!self->open) {
        self->open = ARRAY_PUSH(self->targets);
        self->open->name = must_copy(name);
        shell_add(&self->open->float_flags, "-ffp-contract=off");
    }
    self->open_line = self->line;
    self->has_keys = false;
    return NULL;
}

static char *inherit(reading *self, const word_list *value) {
    if (self->has_keys || value->count != 1) {
        return must_copy("like = TARGET takes one name, and comes before the target's other keys");
    }
    char *error = NULL;
    const target *model = targets_find(self->targets, value->items[0], &error);
    if (model && model != self->open) {
#define X(key)                                                                                     \
    string_list_clear(&self->open->key);                                                           \
    words_add_all(&self->open->key, &model->key);
        TARGET_KEYS(X)
#undef X
    }
    return error;
}

static char *assign(reading *self, const char *key, const word_list *value) {
#define X(key) #key,
    static const char *const keys[] = {TARGET_KEYS(X) "like"};
#undef X
#define X(key) &self->open->key,
    word_list *const members[] = {TARGET_KEYS(X) NULL};
#undef X
    for (size_t i = 0; strcasecmp(key, "environment") == 0 && i < value->count; i++) {
        if (!strchr(value->items[i], '=')) {
            return must_format("environment takes KEY=VALUE, not \"%s\"", value->items[i]);
        }
    }
    for (size_t i = 0; i < RTK_COUNT_(keys); i++) {
        if (strcasecmp(key, keys[i]) != 0) {
            continue;
        }
        if (!members[i]) {
            return inherit(self, value);
        }
        string_list_clear(members[i]);
        words_add_all(members[i], value);
        return NULL;
    }
    return suggest_name("key", key, keys, RTK_COUNT_(keys));
}

static char *read_line(reading *self, char *line) {
    line = trimmed(line);
    if (!*line || *line == '#' || *line == ';') {
        return NULL;
    }
    if (*line == '[') {
        char *mistake = end_target(self);
        return mistake ? mistake : begin_target(self, line);
    }
    const char *key = trimmed(strsep(&line, "="));
    if (!self->open || !line) {
        return must_copy(self->open ? "expected KEY = VALUE"
                                    : "expected a target's name, such as [riscv64]");
    }
    word_list value = {0};
    char *mistake = split(line, self->folders, &value);
    mistake = mistake ? mistake : assign(self, key, &value);
    self->has_keys = true;
    string_list_clear(&value);
    return mistake;
}

static char *read_text(reading *self, const char *path, char *text) {
    char *mistake = NULL;
    text += strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    while (text && !mistake) {
        self->line++;
        mistake = read_line(self, strsep(&text, "\n"));
    }
    mistake = mistake ? mistake : end_target(self);
    char *error = mistake ? must_format("%s:%d: %s", path, self->line, mistake) : NULL;
    free(mistake);
    return error;
}

char *targets_read(target_list *targets, const char *path, target_folders folders) {
    rtk_bytes file;
    char *error = read_whole_file(path, &file);
    char *text = (char *)file.data;
    if (!error && file.size > MAX_FILE_BYTES) {
        error = must_format("%s: the file is larger than the limit of 1 MiB", path);
    } else if (!error && strlen(text) != file.size) {
        error = must_format("%s: it holds zero bytes, as UTF-16 does: save it as UTF-8", path);
    } else if (!error) {
        error = read_text(&(reading){.targets = targets, .folders = folders}, path, text);
    }
    free(text);
    return error;
}
