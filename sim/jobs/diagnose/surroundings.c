// Observes and controls what a game gets from its machine's listings, settings and files.
#include "diagnose/runner.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define MAX_KEPT_BYTES ((size_t)1 << 30)

// A place that is named once the run is over, as that is too slow for a call into the game.
typedef struct sighting {
    sandbox_call_stack *stack;
    char code[USE_TEXT_BYTES];
} sighting;

typedef struct file_version {
    uint32_t from; // the first of the control's ticks that began with it
    sandbox_file file;
} file_version;

typedef struct tracked_file {
    ARRAY_OF(file_version) versions;
    const file_version *put; // the one that the suspect has, unless it has changed the file
    bool is_changed;
} tracked_file;

// An experiment has its process to itself, and plays one run at a time.
static struct {
    runner *run;
    void *read_paths; // search trees
    void *changed_paths;
    tracked_file files[MAX_TRACKED_FILES];
    size_t kept_bytes;

    sighting call, latest_write, latest_read, writer, reader;
    bool was_opened_in_step, differs;
} self;

static void sight(sighting *seen) {
    free(seen->stack);
    seen->stack = sandbox_copy_call_stack();
    FORMAT_INTO(seen->code, "%s", running_code(self.run));
}

static void name_sighting(sighting *seen, use_place *place) {
    if (!seen->stack) {
        return;
    }
    *place = (use_place){0};
    FORMAT_INTO(place->code, "%s", seen->code);
    source_frame frames[USE_FRAMES];
    for (size_t i = sandbox_locate_call_stack(seen->stack, frames, USE_FRAMES); i-- > 0;) {
        const source_frame *frame = &frames[i];
        FORMAT_INTO(place->frames[i].function, "%s",
                    *frame->function ? frame->function : frame->module);
        if (*frame->file) {
            FORMAT_INTO(place->frames[i].location, "%s:%d", file_name_of(frame->file), frame->line);
        }
    }
    free(seen->stack);
    seen->stack = NULL;
}

// ---- Listings and settings

static uint64_t choose_seed(void *context, sandbox_aspect aspect, const char *function,
                            const char *subject, uint64_t own_seed) {
    (void)context;
    const surroundings_setup *setup = &self.run->setup->surroundings;
    surroundings_result *result = &self.run->result->surroundings;
    if (!self.run->control || !setup->limits_uses) {
        return own_seed;
    }
    bool is_counted = aspect == setup->aspect;
    if (is_counted && ++result->use_count == setup->use_limit) {
        sight(&self.call);
        bool shows_subject = subject && aspect != SANDBOX_ASPECT_LISTING;
        FORMAT_INTO(result->called, shows_subject ? "%s(\"%s\")" : "%s", function, subject);
        FORMAT_INTO(result->subject, "%s", subject ? subject : "");
    }
    const sandbox_environment *control = &self.run->common->control_environment;
    return is_counted && result->use_count <= setup->use_limit ? own_seed
           : aspect == SANDBOX_ASPECT_LISTING                  ? control->listing_seed
                                                               : control->settings_seed;
}

// ---- Files

static int compare_paths(const void *first, const void *second) {
    return strcmp(first, second);
}

static void remember_path(void **tree, const char *path) {
    if (!tfind(path, tree, compare_paths)) {
        must_have(tsearch(must_copy(path), tree, compare_paths));
    }
}

static bool is_folder_of(const char *folder, const char *path) {
    size_t length = (size_t)(strrchr(path, '/') - path);
    return strlen(folder) == length && strncmp(folder, path, length) == 0;
}

// The lines that matter are the first that reads the file while it differs from the control's, and
// the last that wrote it before then. A stream's writes are put down to the line that opened it.
static void trace_access(overlay_access access) {
    if (self.reader.stack) {
        return;
    }
    if (access == OVERLAY_OPEN_FOR_WRITING ||
        (access == OVERLAY_CHANGE && !self.was_opened_in_step)) {
        sight(&self.latest_write);
        self.was_opened_in_step = access == OVERLAY_OPEN_FOR_WRITING;
    } else if (access == OVERLAY_READ && self.differs && self.run->is_own) {
        sight(&self.reader);
        self.writer = self.latest_write;
        self.latest_write.stack = NULL;
    } else if (access == OVERLAY_READ) {
        sight(&self.latest_read);
    }
}

static void note_access(void *context, overlay_access access, const char *path) {
    (void)context;
    const surroundings_setup *setup = &self.run->setup->surroundings;
    if (!setup->files) {
        remember_path(access == OVERLAY_READ ? &self.read_paths : &self.changed_paths, path);
        return;
    }
    for (size_t i = 0; i < setup->files->count; i++) {
        const char *tracked = setup->files->paths[i];
        if (strcmp(path, tracked) == 0 || (access == OVERLAY_READ && is_folder_of(path, tracked))) {
            self.files[i].is_changed |= access != OVERLAY_READ;
            if (i == 0 && !setup->restores_files) {
                trace_access(access);
            }
        }
    }
}

static void keep_version(tracked_file *tracked, const char *path, uint32_t position) {
    if ((tracked->is_changed || tracked->versions.count == 0) && self.kept_bytes < MAX_KEPT_BYTES) {
        file_version version = {position, sandbox_get_file(self.run->box, path)};
        *ARRAY_PUSH(&tracked->versions) = version;
        self.kept_bytes += version.file.contents.size;
        tracked->is_changed = false;
    }
}

static const file_version *version_at(const tracked_file *tracked, uint32_t position) {
    size_t low = 0, high = tracked->versions.count;
    while (low + 1 < high) {
        size_t middle = (low + high) / 2;
        *(tracked->versions.items[middle].from <= position ? &low : &high) = middle;
    }
    return high ? &tracked->versions.items[low] : NULL;
}

static bool has_version(const char *path, const sandbox_file *wanted) {
    sandbox_file own = sandbox_get_file(self.run->box, path);
    bool is_same = own.type == wanted->type && own.contents.size == wanted->contents.size &&
                   next_difference(own.contents, wanted->contents, 0) == SIZE_MAX;
    free(own.contents.data);
    return is_same;
}

// Goes backwards, so that a folder is empty by the time that it is removed.
static void follow_control(const surroundings_setup *setup, uint32_t position) {
    for (size_t i = setup->restores_files ? setup->files->count : 1; i-- > 0;) {
        tracked_file *tracked = &self.files[i];
        const file_version *wanted = version_at(tracked, position);
        if (!wanted || (wanted == tracked->put && !tracked->is_changed)) {
            continue;
        }
        self.differs = !has_version(setup->files->paths[i], &wanted->file);
        if (setup->restores_files && self.differs) {
            sandbox_put_file(self.run->box, setup->files->paths[i], &wanted->file);
        }
        tracked->put = wanted;
        tracked->is_changed = false;
    }
}

void surroundings_before_step(runner *run) {
    const surroundings_setup *setup = &run->setup->surroundings;
    self.was_opened_in_step = false;
    if (!setup->files || !run->is_own) {
        return;
    }
    // A load leads to the tick after its own.
    rtk_step_kind kind = run->step->kind;
    uint32_t position = run->step->tick - run->first_tick + (kind != RTK_STEP_TICK);
    position = kind == RTK_STEP_START ? 0 : position;
    if (run->control) {
        follow_control(setup, position);
    }
    for (size_t i = 0; !run->control && i < setup->files->count; i++) {
        keep_version(&self.files[i], setup->files->paths[i], position);
    }
}

static void add_if_reread(const void *item, VISIT visit, void *set) {
    file_set *reread = set;
    const char *path = *(const char *const *)item;
    char folder[FILE_PATH_BYTES];
    if ((visit != postorder && visit != leaf) || strlen(path) >= FILE_PATH_BYTES ||
        reread->count == MAX_TRACKED_FILES) {
        return;
    }
    FORMAT_INTO(folder, "%.*s", (int)(strrchr(path, '/') - path), path);
    if (tfind(path, &self.read_paths, compare_paths) ||
        tfind(folder, &self.read_paths, compare_paths)) {
        FORMAT_INTO(reread->paths[reread->count], "%s", path);
        reread->count++;
    }
}

void surroundings_open(runner *run) {
    self.run = run;
    sandbox_watch_surroundings(&(sandbox_surroundings_watcher){choose_seed, note_access, NULL});
}

// The control's lines stand unless the suspect has its own.
void surroundings_close(runner *run) {
    surroundings_result *result = &run->result->surroundings;
    name_sighting(&self.call, &result->call);
    name_sighting(self.reader.stack ? &self.writer : &self.latest_write, &result->writer);
    name_sighting(self.reader.stack ? &self.reader : &self.latest_read, &result->reader);
    if (run->control) {
        twalk_r(self.changed_paths, add_if_reread, &result->reread);
    }
}
