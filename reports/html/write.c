// Fills the page's template in with its style, its scripts and its data.
#include "reports/html.h"

#include "files.h"

#include <string.h>

enum {
    FILE_NAME_BYTES = 64,
    DRAWN_DIGITS = 6, // only drawings have fractions
};

// Counts what it is given, and writes it too if it has a file.
typedef struct sink {
    FILE *file;
    size_t size;
} sink;

static void put(sink *out, const char *text, size_t size) {
    out->size += size;
    if (out->file) {
        fwrite(text, 1, size, out->file);
    }
}

// Only a "<" can end a script element, or hide its end. JSON has one only within a string.
static int put_escaped(const char *text, size_t size, void *context) {
    for (const char *bracket; (bracket = memchr(text, '<', size));) {
        size_t before = (size_t)(bracket - text);
        put(context, text, before);
        put(context, "\\u003c", strlen("\\u003c"));
        text += before + 1;
        size -= before + 1;
    }
    put(context, text, size);
    return 0;
}

static bool put_value(sink *out, const json_t *value) {
    size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(DRAWN_DIGITS);
    return json_dump_callback(value, put_escaped, out, flags) == 0;
}

// In the template, {{NAME}} stands for the file of that name, or else for the data.
static bool put_page(sink *out, const json_t *data) {
    const char *rest = html_file("page.html");
    bool ok = true;
    for (const char *opening; (opening = strstr(rest, "{{")); rest = strstr(opening, "}}") + 2) {
        put(out, rest, (size_t)(opening - rest));
        char name[FILE_NAME_BYTES];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(opening + 2, "}"), opening + 2);
        const char *text = html_file(name);
        if (text) {
            put(out, text, strlen(text));
        } else {
            ok &= put_value(out, data);
        }
    }
    put(out, rest, strlen(rest));
    return ok;
}

size_t html_value_bytes(const json_t *value) {
    sink counter = {0};
    put_value(&counter, value);
    return counter.size;
}

size_t html_page_bytes(const json_t *data) {
    sink counter = {0};
    put_page(&counter, data);
    return counter.size;
}

bool html_write(const json_t *data, FILE *out) {
    return put_page(&(sink){.file = out}, data) && fflush(out) == 0 && !ferror(out);
}
