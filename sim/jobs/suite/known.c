// Reads and extends the file of known findings: headings that name scenarios, and ids with notes.
#include "suite/known.h"

#include "base/json.h"
#include "suite/records.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <reports/text.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    FILE_BYTES = 16 << 20,
    ID_DIGITS = 16,
};

// The JSON objects serve as hash tables that keep their order.
struct known_list {
    char *path;
    bool accepts_all;
    json_t *entries; // by id: an array of its lines, each {note, line, scenario, cause, seen}

    json_t *added;    // the same for what --add-known has accepted
    json_t *tested;   // by scenario in lower case: how many of its runs were made
    json_t *accepted; // by scenario: an array of {id, note, cause}
};

// Skips leading blanks, non-breaking spaces and byte order marks, and cuts blanks off the end.
static char *trim(char *text) {
    for (size_t skip = 1; skip; text += skip) {
        skip = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3
               : strncmp(text, "\xc2\xa0", 2) == 0   ? 2
                                                     : strspn(text, " \t");
    }
    for (char *end = text + strlen(text); end > text && isblank((unsigned char)end[-1]);) {
        *--end = '\0';
    }
    return text;
}

// The caller frees it.
static char *one_line(const char *text) {
    char *clean = must_have(text_clean(text));
    for (char *at = clean; (at = strpbrk(at, "\t\n"));) {
        *at = ' ';
    }
    char *line = must_copy(trim(clean));
    free(clean);
    return line;
}

static char *lower(char *text) {
    for (char *at = text; *at; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    return text;
}

// ---- Causes

// Returns the cause that begins `text`, or NULL. Any other words of a note are the user's own.
static const char *cause_at(const char *text) {
    static const char *const causes[] = {
        "unsaved-state", "uninitialized",     "address",       "clock",         "random",
        "presentation",  "float-environment", "side-effect",   "out-of-memory", "threads",
        "environment",   "out-of-bounds",     "use-after-free"};
    for (size_t i = 0; text && i < sizeof causes / sizeof *causes; i++) {
        size_t length = strlen(causes[i]);
        if (strncasecmp(text, causes[i], length) == 0 && (!text[length] || text[length] == '.')) {
            return causes[i];
        }
    }
    return NULL;
}

// Reads the cause from a note that begins as --add-known writes it: "desync in FIELD, CAUSE".
static const char *cause_in_note(const char *note) {
    const char *comma =
        strncasecmp(note, "desync", strlen("desync")) == 0 ? strchr(note, ',') : NULL;
    return comma ? cause_at(comma + 1 + strspn(comma + 1, " \t")) : NULL;
}

// A desync's id is that of its field, so only the cause distinguishes two bugs in the same field.
static bool fits_cause(const json_t *entry, const char *cause) {
    const char *listed = json_get_text(entry, "cause");
    return !listed || !cause_at(cause) || strcmp(listed, cause) == 0;
}

static json_t *find_entry(const json_t *entries, const char *id, const char *cause) {
    size_t index;
    json_t *entry;
    json_array_foreach(json_object_get(entries, id), index, entry) {
        if (fits_cause(entry, cause)) {
            return entry;
        }
    }
    return NULL;
}

static void append_under(json_t *object, const char *key, json_t *item) {
    if (!json_object_get(object, key)) {
        json_object_set_new(object, key, json_array());
    }
    json_array_append_new(json_object_get(object, key), item);
}

// ---- Reading

// Returns NULL, or what is wrong with the line.
static const char *read_entry(json_t *entries, char *line, int number, const char *scenario) {
    line += strncasecmp(line, "0x", 2) == 0 ? 2 : 0;
    if (strspn(line, "0123456789abcdefABCDEF") != ID_DIGITS ||
        isalnum((unsigned char)line[ID_DIGITS])) {
        return "expected a finding's id of 16 hexadecimal digits, a [scenario] or a # comment";
    }
    char *id = lower(must_have(strndup(line, ID_DIGITS)));
    char *note = trim(line + ID_DIGITS);
    note = trim(note + strspn(note, "#:,"));
    append_under(entries, id,
                 json_pack("{s:o,s:i,s:o*,s:s*}", "note", json_text(note), "line", number,
                           "scenario", json_text(scenario), "cause", cause_in_note(note)));
    free(id);
    return NULL;
}

// A name may itself hold "]" or "#", so the heading ends at the last "]" that only a comment
// follows.
static const char *read_heading(char *line, const char **scenario) {
    char *end = strrchr(line, ']');
    const char *rest = end ? trim(end + 1) : NULL;
    if (!rest || (*rest && *rest != '#')) {
        return "a scenario's name must end with \"]\"";
    }
    *end = '\0';
    *scenario = trim(line + 1);
    return NULL;
}

static char *read_lines(const char *path, char *text, json_t *entries) {
    const char *scenario = NULL;
    for (int number = 1; *text; number++) {
        char *end = text + strcspn(text, "\r\n");
        char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        char *line = trim(text);
        const char *mistake = !*line || *line == '#' ? NULL
                              : *line == '['         ? read_heading(line, &scenario)
                                                     : read_entry(entries, line, number, scenario);
        if (mistake) {
            return must_format("%s:%d: %s, but the line is \"%.60s\"", path, number, mistake, line);
        }
        text = next;
    }
    return NULL;
}

typedef struct file_form {
    size_t size;
    bool has_crlf, ends_in_a_line;
} file_form;

static char *read_file(const char *path, FILE *file, json_t *entries, file_form *form) {
    char *text = must_allocate(FILE_BYTES + 2, 1);
    size_t size = fread(text, 1, FILE_BYTES + 1, file);
    *form = (file_form){size, strstr(text, "\r\n") != NULL, size && text[size - 1] != '\n'};
    char *error =
        ferror(file)          ? must_format("can't read %s: %s", path, strerror(errno))
        : size > FILE_BYTES   ? must_format("%s: the file is larger than the limit of 16 MiB", path)
        : strlen(text) < size ? must_format("%s: it is UTF-16 or binary. Save it as UTF-8", path)
                              : read_lines(path, text, entries);
    free(text);
    return error;
}

known_list *known_open(const char *path, bool accepts_all, char **error) {
    known_list *list = must_allocate(1, sizeof *list);
    *list = (known_list){must_copy(path),          accepts_all,
                         must_have(json_object()), must_have(json_object()),
                         must_have(json_object()), must_have(json_object())};
    FILE *file = fopen(path, accepts_all ? "a+e" : "re");
    if (file) {
        flock(fileno(file), LOCK_SH);
        *error = read_file(path, file, list->entries, &(file_form){0});
        fclose(file);
    } else {
        *error =
            must_format("can't %s %s: %s%s", accepts_all ? "write" : "read", path, strerror(errno),
                        !accepts_all && errno == ENOENT ? ". Pass --add-known to create it" : "");
    }
    if (*error) {
        known_close(list);
        return NULL;
    }
    return list;
}

void known_close(known_list *list) {
    if (list) {
        json_decref(list->entries);
        json_decref(list->added);
        json_decref(list->tested);
        json_decref(list->accepted);
        free(list->path);
        free(list);
    }
}

// ---- Watching runs

const char *known_note(const known_list *list, const char *stable_id, const char *cause) {
    const char *note =
        list ? json_get_text(find_entry(list->entries, stable_id, cause), "note") : NULL;
    return note ? note : list && list->accepts_all ? "" : NULL;
}

static void accept_finding(known_list *list, const char *scenario, const finding_record *found) {
    char *title = record_finding_title(found);
    char *note = one_line(title);
    json_t *entry = json_pack("{s:s,s:s,s:s*}", "id", found->stable_id, "note", note, "cause",
                              cause_in_note(note));
    append_under(list->accepted, scenario, json_incref(entry));
    append_under(list->added, found->stable_id, entry);
    free(note);
    free(title);
}

void known_see(known_list *list, const run_record *run) {
    if (!list) {
        return;
    }
    char *name = record_run_name(run);
    char *scenario = one_line(name);
    for (size_t i = 0; i < run->finding_count; i++) {
        const finding_record *found = &run->findings[i];
        if (list->accepts_all && !find_entry(list->added, found->stable_id, found->cause)) {
            accept_finding(list, scenario, found);
        }
        size_t index;
        json_t *entry;
        json_array_foreach(json_object_get(list->entries, found->stable_id), index, entry) {
            if (fits_cause(entry, found->cause)) {
                json_object_set_new(entry, "seen", json_true());
            }
        }
    }
    // A run that a new finding ended early may not have reached the known one.
    run_outcome end = run_outcome_of(run);
    if (end == RUN_PASSED || end == RUN_KNOWN) {
        json_int_t runs = json_integer_value(json_object_get(list->tested, lower(scenario)));
        json_object_set_new(list->tested, scenario, json_integer(runs + 1));
    }
    free(scenario);
    free(name);
}

static void note_if_stale(const known_list *list, const char *id, const json_t *entry,
                          note_list *notes) {
    const char *scenario = json_get_text(entry, "scenario");
    char *key = scenario ? lower(one_line(scenario)) : NULL;
    json_int_t runs = json_integer_value(json_object_get(list->tested, key));
    free(key);
    if (json_object_get(entry, "seen") || (scenario && !runs)) {
        return;
    }
    char *where = scenario ? must_format(" in %lld run%s of \"%s\"", (long long)runs,
                                         runs == 1 ? "" : "s", scenario)
                           : must_copy("");
    *ARRAY_PUSH(notes) =
        must_format("%s:%d: the known finding %s didn't occur%s. If it is fixed, remove the line",
                    list->path, (int)json_integer_value(json_object_get(entry, "line")), id, where);
    free(where);
}

void known_find_stale(const known_list *list, note_list *notes) {
    const char *id;
    json_t *lines;
    json_object_foreach(list ? list->entries : NULL, id, lines) {
        for (size_t i = 0; i < json_array_size(lines); i++) {
            note_if_stale(list, id, json_array_get(lines, i), notes);
        }
    }
}

// ---- Adding

// Returns how many entries it wrote.
static size_t write_additions(const known_list *list, const json_t *present, file_form form,
                              FILE *out) {
    const char *eol = form.has_crlf ? "\r\n" : "\n";
    if (form.size == 0) {
        fputs("# Findings that Retick reports as known: an id, and then any note.\n", out);
    }
    fputs(form.ends_in_a_line ? eol : "", out);
    size_t count = 0;
    const char *scenario;
    json_t *findings, *entry;
    json_object_foreach(list->accepted, scenario, findings) {
        size_t count_before = count;
        size_t index;
        json_array_foreach(findings, index, entry) {
            const char *id = json_get_text(entry, "id");
            if (find_entry(present, id, json_get_text(entry, "cause"))) {
                continue;
            }
            if (count++ == count_before) {
                fprintf(out, "%s[%s]%s", eol, scenario, eol);
            }
            fprintf(out, "%s  %s%s", id, json_get_text(entry, "note"), eol);
        }
    }
    return count;
}

static char *append(const known_list *list, FILE *file, size_t *count) {
    json_t *present = must_have(json_object());
    file_form form;
    char *error = read_file(list->path, file, present, &form);
    char *text = NULL;
    size_t size = 0;
    FILE *out = must_have(open_memstream(&text, &size));
    *count = write_additions(list, present, form, out);
    fclose(out);
    int to = fileno(file);
    ssize_t written = 0;
    for (size_t at = 0; !error && *count && at < size; at += (size_t)written) {
        if ((written = write(to, text + at, size - at)) < 0) {
            error = must_format("can't write %s: %s", list->path, strerror(errno));
            (void)!ftruncate(to, (off_t)form.size);
        }
    }
    free(text);
    json_decref(present);
    return error;
}

char *known_save(const known_list *list, note_list *notes) {
    if (!list || !list->accepts_all) {
        return NULL;
    }
    FILE *file = fopen(list->path, "a+e");
    if (!file) {
        return must_format("can't write %s: %s", list->path, strerror(errno));
    }
    // Other shards may be adding the same findings, so the file is read again under the lock.
    flock(fileno(file), LOCK_EX);
    size_t count;
    char *error = append(list, file, &count);
    fclose(file);
    if (!error) {
        *ARRAY_PUSH(notes) =
            must_format("added %zu finding%s to %s", count, count == 1 ? "" : "s", list->path);
    }
    return error;
}
