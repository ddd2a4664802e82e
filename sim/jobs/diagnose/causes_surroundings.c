// Finds the call or the file through which a machine's surroundings change the match.
#include "diagnose/diagnosis.h"

#include <stdlib.h>
#include <string.h>

// A path from the working directory or the home folder, as a user would write it.
static const char *shorten_path(char text[FILE_PATH_BYTES], const char *path) {
    const char *folders[] = {".", getenv("HOME")}, *prefixes[] = {"", "~/"};
    size_t longest = 1;
    format_into(text, FILE_PATH_BYTES, "%s", path);
    for (size_t i = 0; i < 2; i++) {
        char *folder = folders[i] ? realpath(folders[i], NULL) : NULL;
        size_t length = folder ? strlen(folder) : 0;
        if (length > longest && strncmp(path, folder, length) == 0 &&
            (path[length] == '/' || !path[length])) {
            format_into(text, FILE_PATH_BYTES, "%s%s", prefixes[i],
                        path[length] ? path + length + 1 : ".");
            longest = length;
        }
        free(folder);
    }
    return text;
}

// Such as " in load_rules (rules.c:31)". The function is left out if it is the callback itself.
static const char *describe_place(char text[LONG_TEXT_BYTES], const use_place *place,
                                  size_t depth) {
    const use_frame *frame = &place->frames[depth];
    char function[USE_TEXT_BYTES];
    FORMAT_INTO(function, "%.*s", (int)strcspn(frame->function, "("), frame->function);
    // The compiler's own functions, which run the initializers of globals, begin with '_'.
    bool is_inner = *function && *function != '_' && strcmp(function, place->code) != 0;
    format_into(text, LONG_TEXT_BYTES, "%s%s%s%s%s", is_inner ? " in " : "",
                is_inner ? function : "", *frame->location ? " (" : "", frame->location,
                *frame->location ? ")" : "");
    return text;
}

// ---- Listings and settings

// Searches for the fewest first calls that must get the suspect's own results. The last of them is
// then one that matters. Returns how many they are, or UINT64_MAX if the experiments don't tell.
static uint64_t find_first_use(const diagnosis *self, experiment setup, surroundings_result *use) {
    uint64_t low = 0, high = UINT64_MAX; // the answer lies between these, or is one of them
    for (uint64_t limit = 1; low < high;) {
        experiment_result seen;
        setup.surroundings.use_limit = limit;
        experiment_verdict verdict = experiment_run(&self->common, setup, &seen);
        uint64_t use_count = seen.surroundings.use_count;
        if (verdict == EXPERIMENT_REPRODUCES) {
            high = limit < use_count ? limit : use_count;
            *use = seen.surroundings;
        } else if (verdict == EXPERIMENT_PASSES && limit < use_count) {
            low = limit + 1;
        } else {
            return UINT64_MAX;
        }
        limit =
            high == UINT64_MAX ? (2 * limit < use_count ? 2 * limit : use_count) : (low + high) / 2;
    }
    return high;
}

static const char *setting_behind(const surroundings_result *use) {
    if (strstr(use->called, "locale")) {
        return "the user's locale, which decides how numbers are written and how text is sorted, "
               "and differs between machines";
    }
    if (strncmp(use->called, "getenv", strlen("getenv")) == 0) {
        return "an environment variable that differs between machines";
    }
    if (strncmp(use->called, "getpw", strlen("getpw")) == 0 || strstr(use->called, "getlogin")) {
        return "the user's name and home folder, which differ between machines";
    }
    bool is_path = *use->subject || strstr(use->called, "wd") || strstr(use->called, "_dir");
    return is_path ? "an absolute path, which differs between machines"
                   : "the time zone, which differs between machines";
}

static void explain_use(diagnosis *self, sandbox_source source, const surroundings_result *use) {
    char place[LONG_TEXT_BYTES], folder[FILE_PATH_BYTES];
    describe_place(place, &use->call, 0);
    if (source == SANDBOX_SOURCE_LISTING) {
        shorten_path(folder, use->subject);
        explain(self,
                "%s calls %s%s, which lists the folder \"%s\" in another order on each machine.",
                use->call.code, use->called, place, folder);
        explain(self, "Sort the names before you use them.");
        name_culprit(self, folder, NULL, use->call.frames->location);
    } else {
        explain(self, "%s calls %s%s, and so depends on %s.", use->call.code, use->called, place,
                setting_behind(use));
        name_culprit(self, use->called, NULL, use->call.frames->location);
    }
    if (!*self->system) {
        FORMAT_INTO(self->system, "%s", use->call.code);
    }
}

void explain_surroundings(diagnosis *self, sandbox_source source, unsigned factors) {
    self->cause = "environment";
    surroundings_result use = {0};
    experiment setup = {factors, .surroundings = {.limits_uses = true, .source = source}};
    uint64_t number = find_first_use(self, setup, &use);
    if (number == 0 && source == SANDBOX_SOURCE_SETTINGS) {
        explain(self, "The game reads the list of environment variables (environ), which differs "
                      "between machines.");
        name_culprit(self, "environ", NULL, NULL);
    } else if (number != UINT64_MAX && *use.called) {
        explain_use(self, source, &use);
        add_evidence(self, "results made identical from that call on: no %s", self->failure_name);
        add_evidence(self, "results made identical only after that call: %s", self->failure_name);
    } else {
        explain(self, "The match depends on %s.",
                factor_name(source == SANDBOX_SOURCE_LISTING ? FACTOR_LISTING : FACTOR_SETTINGS));
    }
}

// ---- Files that the game wrote

static bool passes_with_restored(const diagnosis *self, unsigned factors, const file_set *files) {
    experiment setup = {factors, .surroundings = {.files = files, .restores_files = true}};
    return experiment_run(&self->common, setup, NULL) == EXPERIMENT_PASSES;
}

static void drop_needless_files(const diagnosis *self, unsigned factors, file_set *files) {
    for (size_t i = 0; i < files->count && files->count > 1;) {
        file_set rest = *files;
        memmove(rest.paths[i], rest.paths[i + 1], (--rest.count - i) * sizeof *rest.paths);
        if (passes_with_restored(self, factors, &rest)) {
            *files = rest;
        } else {
            i++;
        }
    }
}

// Where one function opens the file for both, its callers say more.
static size_t first_distinct_frame(const use_place *writer, const use_place *reader) {
    for (size_t i = 0; i < USE_FRAMES; i++) {
        if (strcmp(writer->frames[i].location, reader->frames[i].location) != 0) {
            return *writer->frames[i].location && *reader->frames[i].location ? i : 0;
        }
    }
    return 0;
}

static void explain_file(diagnosis *self, unsigned factors, const char *path) {
    file_set one = {.count = 1};
    FORMAT_INTO(one.paths[0], "%s", path);
    experiment_result seen;
    experiment_run(&self->common, (experiment){factors, .surroundings.files = &one}, &seen);
    const use_place *writer = &seen.surroundings.writer, *reader = &seen.surroundings.reader;
    size_t depth = first_distinct_frame(writer, reader);
    char name[FILE_PATH_BYTES], written[LONG_TEXT_BYTES], read[LONG_TEXT_BYTES];
    explain(self, "%s writes the file \"%s\"%s, and %s reads it%s.",
            *writer->code ? writer->code : "The game", shorten_path(name, path),
            describe_place(written, writer, depth), *reader->code ? reader->code : "the game",
            describe_place(read, reader, depth));
    name_culprit(self, name, writer->frames[depth].location, reader->frames[depth].location);
}

bool blame_files(diagnosis *self, unsigned factors, const experiment_result *failing) {
    file_set files = failing->surroundings.reread;
    if (files.count == 0 || !passes_with_restored(self, factors, &files)) {
        return false;
    }
    self->cause = "environment";
    drop_needless_files(self, factors, &files);
    // If the search was cut short, the set may still hold irrelevant files.
    for (size_t i = 0; i < files.count && !experiment_was_cut_short(&self->common); i++) {
        explain_file(self, factors, files.paths[i]);
    }
    explain(self, "Each machine has its own files, and a rollback or load doesn't restore them.");
    add_evidence(self, "%s made identical before each tick: no %s",
                 files.count == 1 ? "that file" : "those files", self->failure_name);
    return true;
}
