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

static const char *const aspect_names[SANDBOX_ASPECT_COUNT] = {
    [SANDBOX_ASPECT_LISTING] = "the order in which a folder lists its files",
    [SANDBOX_ASPECT_LOCALE] = "the user's locale",
    [SANDBOX_ASPECT_PATHS] = "the path of a folder",
    [SANDBOX_ASPECT_USER] = "the name of the user or the computer",
    [SANDBOX_ASPECT_TIME_ZONE] = "the time zone",
};

static experiment_verdict run_limited(const diagnosis *self, unsigned factors,
                                      sandbox_aspect aspect, uint64_t limit,
                                      experiment_result *seen) {
    surroundings_setup limited = {.limits_uses = true, .aspect = aspect, .use_limit = limit};
    return experiment_run(&self->common, (experiment){factors, .surroundings = limited}, seen);
}

// Searches for the fewest first calls that must get the suspect's own results, given that all of
// them reproduce the failure and none doesn't. The last of those calls is then one that matters.
static bool find_first_use(const diagnosis *self, unsigned factors, sandbox_aspect aspect,
                           const experiment_result *with_all, surroundings_result *use) {
    uint64_t too_few = 0, enough = with_all->surroundings.use_count + 1;
    while (too_few + 1 < enough) {
        // The call is usually among the first.
        uint64_t middle = (too_few + enough) / 2,
                 limit = 2 * too_few < middle ? 2 * too_few : middle;
        experiment_result seen;
        limit += limit == 0;
        experiment_verdict verdict = run_limited(self, factors, aspect, limit, &seen);
        if (verdict == EXPERIMENT_PASSES) {
            too_few = limit;
        } else if (verdict == EXPERIMENT_REPRODUCES && (self->common.failure_kind == FINDING_HANG ||
                                                        strcmp(seen.fault, with_all->fault) == 0)) {
            enough = limit;
            *use = seen.surroundings;
        } else {
            return false; // the game can't take results that disagree with each other
        }
    }
    return *use->called;
}

static void explain_use(diagnosis *self, sandbox_aspect aspect, const surroundings_result *use) {
    char place[LONG_TEXT_BYTES], folder[FILE_PATH_BYTES];
    describe_place(place, &use->call, 0);
    if (aspect == SANDBOX_ASPECT_LISTING) {
        shorten_path(folder, use->subject);
        explain(self,
                "%s calls %s%s, which lists the folder \"%s\" in another order on each machine.",
                use->call.code, use->called, place, folder);
        explain(self, "Sort the names before you use them.");
        name_culprit(self, folder, NULL, use->call.frames->location);
    } else {
        explain(self, "%s calls %s%s, and so depends on %s, which differs between machines.",
                use->call.code, use->called, place, aspect_names[aspect]);
        name_culprit(self, use->called, NULL, use->call.frames->location);
    }
    add_evidence(self, "results made identical from that call on: no %s", self->failure_name);
    add_evidence(self, "results made identical only after that call: %s", self->failure_name);
    if (!*self->system) {
        FORMAT_INTO(self->system, "%s", use->call.code);
    }
}

static bool blame_aspect(diagnosis *self, unsigned factors, sandbox_aspect aspect) {
    experiment_result with_all;
    surroundings_result use = {0};
    if (run_limited(self, factors, aspect, UINT64_MAX, &with_all) != EXPERIMENT_REPRODUCES) {
        return false;
    }
    if (find_first_use(self, factors, aspect, &with_all, &use)) {
        explain_use(self, aspect, &use);
    } else {
        explain(self, "The match depends on %s, which differs between machines.",
                aspect_names[aspect]);
    }
    return true;
}

void explain_surroundings(diagnosis *self, sandbox_source source, unsigned factors) {
    self->cause = "environment";
    if (source == SANDBOX_SOURCE_LISTING) {
        blame_aspect(self, factors, SANDBOX_ASPECT_LISTING);
        return;
    }
    // What the game reads without a call keeps the suspect's own values.
    if (run_limited(self, factors, SANDBOX_ASPECT_PATHS, 0, NULL) == EXPERIMENT_REPRODUCES) {
        explain(self, "The game reads the list of environment variables (environ), which differs "
                      "between machines.");
        name_culprit(self, "environ", NULL, NULL);
        return;
    }
    for (sandbox_aspect each = SANDBOX_ASPECT_LOCALE; each < SANDBOX_ASPECT_COUNT; each++) {
        if (blame_aspect(self, factors, each)) {
            return;
        }
    }
    explain(self, "The match depends on %s.", factor_name(FACTOR_SETTINGS));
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
