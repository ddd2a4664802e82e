// Finds the traces that a page names, and gives their shrinking and their timelines to workers.
#include "commands/report/traces.h"

#include "base/reply.h"
#include "base/shell.h"
#include "cli/command.h"
#include "cli/json.h"
#include "cli/suite.h"
#include "report/timeline.h"

#include <reports/html.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_TIMELINES = 48,
    LEAST_TIMELINE_BYTES = 150000,
    MOST_TIMELINE_BYTES = 700000,
    SPARE_BYTES = 50000, // for what each addition takes beside its value
    LONGEST_SHRINK_US = 5000000,
};

static const char *text_in(const json_t *row, const char *key) {
    return json_string_value(json_object_get(row, key));
}

// A stored path starts from the folder that the run was made in, which this may not be.
static char *find_trace(const arguments *given, const char *stored) {
    char *beside = stored ? must_format("%s/traces/%s", given->out, basename(stored)) : NULL;
    if (!beside || access(beside, F_OK) == 0) {
        return beside;
    }
    free(beside);
    return access(stored, F_OK) == 0 ? must_copy(stored) : NULL;
}

// ---- Shrinking

typedef struct shrinking {
    const arguments *given;
    ARRAY_OF(char *) paths;
    uint64_t deadline_us;
    size_t shrunk;
} shrinking;

static uint64_t now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static void shrink_one(void *context, uint64_t job, FILE *reply) {
    const shrinking *self = context;
    uint64_t start_us = now_us();
    uint64_t left_us = start_us < self->deadline_us ? self->deadline_us - start_us : 0;
    arguments own = *self->given;
    own.paths = (text_list){(const char **)&self->paths.items[job], 1, 1};
    own.jobs = 1;
    own.time_us = left_us < LONGEST_SHRINK_US ? left_us : LONGEST_SHRINK_US;
    reply_write_number(reply, left_us && shrink_command.run(&own) == EXIT_FINDING);
}

static bool is_in_time(void *context, const job_result *done) {
    (void)done;
    return now_us() < ((const shrinking *)context)->deadline_us;
}

static void count_shrunk(void *context, const job_result *done) {
    shrinking *self = context;
    self->shrunk += reply_read_number(&(reply_reader){done->reply, done->reply_size, false}) == 1;
}

static bool can_shrink(const json_t *found) {
    return !text_in(found, "target") && strcmp(text_in(found, "kind"), "expectation") != 0;
}

pool_end traces_shrink(const arguments *given, const json_t *page, uint64_t time_us,
                       size_t *count) {
    shrinking self = {.given = given, .deadline_us = now_us() + time_us};
    size_t index;
    const json_t *found;
    json_array_foreach(json_object_get(page, "findings"), index, found) {
        char *path = can_shrink(found) && !text_in(found, "shrunk_text")
                         ? find_trace(given, text_in(found, "trace"))
                         : NULL;
        if (path) {
            *ARRAY_PUSH(&self.paths) = path;
        }
    }
    // No silence limit: the shrinker's own workers have one.
    pool_end end = pool_run(&(pool_desc){.job_count = self.paths.count,
                                         .workers = given->jobs,
                                         .context = &self,
                                         .work = shrink_one,
                                         .finished = is_in_time,
                                         .in_order = count_shrunk});
    for (size_t i = 0; i < self.paths.count; i++) {
        free(self.paths.items[i]);
    }
    free(self.paths.items);
    *count = self.shrunk;
    return end;
}

// ---- Timelines

typedef struct wanted_trace {
    char *path, *no_game;
    json_t *made;
} wanted_trace;

typedef struct drawing {
    const arguments *given;
    json_t *numbers; // of the wanted traces, by their real paths
    ARRAY_OF(wanted_trace) wanted;
    size_t used_bytes, share_bytes;
} drawing;

static bool take_room(drawing *self, const json_t *value) {
    size_t size = html_value_bytes(value) + sizeof ",\"trace_word\":,\"timeline\":00";
    bool fits = self->used_bytes + size <= HTML_MAX_BYTES - SPARE_BYTES;
    self->used_bytes += fits ? size : 0;
    return fits;
}

// Gives a row the trace's name as a word for a shell, and the number of its timeline.
static void want(drawing *self, json_t *row, char *path) {
    char *real_path = path ? realpath(path, NULL) : NULL;
    if (!real_path) {
        free(path);
        return;
    }
    shell_command words = {0};
    shell_add(&words, "%s%s", path[0] == '-' ? "./" : "", path);
    char *word = shell_finish(&words);
    json_t *text = json_text(word);
    if (take_room(self, text)) {
        json_object_set(row, "trace_word", text);
    }
    if (!json_object_get(self->numbers, real_path) && self->wanted.count < MOST_TIMELINES) {
        json_object_set_new_nocheck(self->numbers, real_path,
                                    json_integer((json_int_t)self->wanted.count));
        ARRAY_PUSH(&self->wanted)->path = must_copy(path);
    }
    json_object_set(row, "timeline", json_object_get(self->numbers, real_path));
    json_decref(text);
    free(word);
    free(real_path);
    free(path);
}

static void want_all(drawing *self, json_t *page) {
    const arguments *given = self->given;
    json_t *named = json_array();
    json_object_set_new(page, "named", named);
    self->used_bytes = html_page_bytes(page);
    for (size_t i = 0; i < given->paths.count; i++) {
        json_t *row = json_pack("{s:o}", "trace", json_text(given->paths.items[i]));
        json_array_append_new(named, row);
        take_room(self, row);
        want(self, row, must_copy(given->paths.items[i]));
    }
    const char *const lists[] = {"findings", "recorded"};
    for (size_t i = 0; i < RTK_COUNT_(lists); i++) {
        size_t index;
        json_t *row;
        json_array_foreach(json_object_get(page, lists[i]), index, row) {
            want(self, row, find_trace(given, text_in(row, "trace")));
        }
    }
}

static void draw_one(void *context, uint64_t job, FILE *reply) {
    const drawing *self = context;
    const arguments *given = self->given;
    const wanted_trace *wanted = &self->wanted.items[job];
    if (wanted->made) {
        return;
    }
    json_t *made = timeline_make(&(timeline_desc){
        wanted->path, given->game, wanted->no_game,
        given->timeout_us == DEFAULT_TIMEOUT_US ? 0 : given->timeout_us, self->share_bytes});
    json_dumpf(made, reply, JSON_COMPACT);
    json_decref(made);
}

static void take_timeline(void *context, const job_result *done) {
    wanted_trace *wanted = &((drawing *)context)->wanted.items[done->job];
    if (!wanted->made && done->end == JOB_RETURNED) {
        wanted->made = json_loadb(done->reply, done->reply_size, 0, NULL);
    }
    if (!wanted->made) {
        free(wanted->no_game);
        wanted->no_game = must_format("the process that played it %s",
                                      done->reason ? done->reason : "replied with nonsense");
    }
}

static bool lacks_any(const drawing *self) {
    size_t made = 0;
    while (made < self->wanted.count && self->wanted.items[made].made) {
        made++;
    }
    return made < self->wanted.count;
}

// A game that brings its worker down gets a second one, which leaves the game out.
static pool_end draw_all(drawing *self, bool loads_games) {
    for (size_t i = 0; i < self->wanted.count && !loads_games; i++) {
        self->wanted.items[i].no_game = must_copy("the report was made with --no-games");
    }
    size_t share = (HTML_MAX_BYTES - self->used_bytes) / (self->wanted.count + 1);
    self->share_bytes = share < LEAST_TIMELINE_BYTES  ? LEAST_TIMELINE_BYTES
                        : share > MOST_TIMELINE_BYTES ? MOST_TIMELINE_BYTES
                                                      : share;
    pool_end end = {0};
    for (int round = 0; round < 2 && lacks_any(self) && !end.signal && !end.error; round++) {
        end = pool_run(&(pool_desc){.job_count = self->wanted.count,
                                    .workers = self->given->jobs,
                                    .silence_limit_us = suite_silence_limit_us(self->given),
                                    .context = self,
                                    .work = draw_one,
                                    .in_order = take_timeline});
    }
    return end;
}

pool_end traces_add_timelines(const arguments *given, json_t *page, bool loads_games) {
    drawing self = {.given = given, .numbers = json_object()};
    want_all(&self, page);
    pool_end end = draw_all(&self, loads_games);
    for (size_t i = 0; i < self.wanted.count; i++) {
        wanted_trace *wanted = &self.wanted.items[i];
        json_t *made =
            wanted->made ? wanted->made : json_pack("{s:o*}", "error", json_text(wanted->no_game));
        json_array_append(json_object_get(page, "timelines"),
                          take_room(&self, made) ? made : json_null());
        json_decref(made);
        free(wanted->path);
        free(wanted->no_game);
    }
    free(self.wanted.items);
    json_decref(self.numbers);
    return end;
}
