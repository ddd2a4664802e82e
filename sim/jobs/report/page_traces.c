// Builds timelines in worker processes, and divides the page's size limit among them.
#include "report/page_traces.h"

#include "base/shell.h"
#include "report/timeline_json.h"

#include <reports/html.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_TIMELINES = 48,
    LEAST_TIMELINE_BYTES = 150000,
    MAX_TIMELINE_BYTES = 700000,
    SPARE_BYTES = 50000, // for what each addition takes beside its value
};

// A stored path is relative to the folder in which the run was made, which may not be this one.
static char *find_trace(const char *out_dir, const char *stored) {
    char *beside = stored ? must_format("%s/traces/%s", out_dir, basename(stored)) : NULL;
    if (!beside || access(beside, F_OK) == 0) {
        return beside;
    }
    free(beside);
    return access(stored, F_OK) == 0 ? must_copy(stored) : NULL;
}

static bool can_shrink(const json_t *found) {
    return !json_get_text(found, "target") &&
           strcmp(json_get_text(found, "kind"), "expectation") != 0;
}

void page_list_unshrunk_traces(const json_t *page, const char *out_dir, file_list *traces) {
    size_t index;
    const json_t *found;
    json_array_foreach(json_object_get(page, "findings"), index, found) {
        char *path = can_shrink(found) && !json_get_text(found, "shrunk_text")
                         ? find_trace(out_dir, json_get_text(found, "trace"))
                         : NULL;
        if (path) {
            *ARRAY_PUSH(traces) = path;
        }
    }
}

// ---- Timelines

typedef struct page_trace {
    char *path, *no_game_reason;
    json_t *timeline_json;
} page_trace;

typedef struct builder {
    const timelines_request *request;
    json_t *numbers; // of the wanted traces, by their real paths
    ARRAY_OF(page_trace) wanted;
    size_t used_bytes, share_bytes;
} builder;

static bool reserve_room(builder *self, const json_t *value) {
    size_t size = html_value_bytes(value) + sizeof ",\"trace_word\":,\"timeline\":00";
    bool fits = self->used_bytes + size <= HTML_MAX_BYTES - SPARE_BYTES;
    self->used_bytes += fits ? size : 0;
    return fits;
}

// Gives a row the trace's name as a word for a shell, and the number of its timeline.
static void add_trace(builder *self, json_t *row, char *path) {
    char *real_path = path ? realpath(path, NULL) : NULL;
    if (!real_path) {
        free(path);
        return;
    }
    shell_command words = {0};
    shell_add_path(&words, path);
    char *word = shell_finish(&words);
    json_t *text = json_text(word);
    if (reserve_room(self, text)) {
        json_object_set(row, "trace_word", text);
    }
    if (!json_object_get(self->numbers, real_path) && self->wanted.count < MAX_TIMELINES) {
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

static void add_all_traces(builder *self, json_t *page) {
    const timelines_request *request = self->request;
    json_t *named = json_array();
    json_object_set_new(page, "named", named);
    self->used_bytes = html_page_bytes(page);
    for (size_t i = 0; i < request->named_traces.count; i++) {
        json_t *row = json_pack("{s:o}", "trace", json_text(request->named_traces.items[i]));
        json_array_append_new(named, row);
        reserve_room(self, row);
        add_trace(self, row, must_copy(request->named_traces.items[i]));
    }
    const char *const lists[] = {"findings", "recorded"};
    for (size_t i = 0; i < RTK_COUNT_(lists); i++) {
        size_t index;
        json_t *row;
        json_array_foreach(json_object_get(page, lists[i]), index, row) {
            add_trace(self, row, find_trace(request->out_dir, json_get_text(row, "trace")));
        }
    }
}

static void build_timeline(void *context, uint64_t job, FILE *reply) {
    const builder *self = context;
    const timelines_request *request = self->request;
    const page_trace *wanted = &self->wanted.items[job];
    if (wanted->timeline_json) {
        return;
    }
    json_t *timeline_json =
        timeline_make(&(timeline_desc){wanted->path, request->game, wanted->no_game_reason,
                                       request->timeout_us, self->share_bytes});
    json_dumpf(timeline_json, reply, JSON_COMPACT);
    json_decref(timeline_json);
}

static void take_timeline(void *context, const job_result *done) {
    page_trace *wanted = &((builder *)context)->wanted.items[done->job];
    if (!wanted->timeline_json && done->end == JOB_RETURNED) {
        wanted->timeline_json = json_loadb(done->reply, done->reply_size, 0, NULL);
    }
    if (!wanted->timeline_json) {
        free(wanted->no_game_reason);
        wanted->no_game_reason =
            must_format("the process that played it %s",
                        done->reason ? done->reason : "sent an unreadable reply");
    }
}

static bool lacks_any(const builder *self) {
    for (size_t i = 0; i < self->wanted.count; i++) {
        if (!self->wanted.items[i].timeline_json) {
            return true;
        }
    }
    return false;
}

// If a game kills its worker, a second attempt builds the timeline without the game.
static pool_end build_timelines(builder *self) {
    for (size_t i = 0; i < self->wanted.count && !self->request->loads_games; i++) {
        self->wanted.items[i].no_game_reason = must_copy("the report was made with --no-games");
    }
    size_t share = (HTML_MAX_BYTES - self->used_bytes) / (self->wanted.count + 1);
    self->share_bytes = share < LEAST_TIMELINE_BYTES ? LEAST_TIMELINE_BYTES
                        : share > MAX_TIMELINE_BYTES ? MAX_TIMELINE_BYTES
                                                     : share;
    pool_end end = {0};
    for (int round = 0; round < 2 && lacks_any(self) && !end.signal && !end.error; round++) {
        end = pool_run(&(pool_desc){.job_count = self->wanted.count,
                                    .workers = self->request->workers,
                                    .silence_limit_us = self->request->silence_limit_us,
                                    .context = self,
                                    .work = build_timeline,
                                    .in_order = take_timeline});
    }
    return end;
}

pool_end page_add_timelines(json_t *page, const timelines_request *request) {
    builder self = {.request = request, .numbers = json_object()};
    add_all_traces(&self, page);
    pool_end end = build_timelines(&self);
    for (size_t i = 0; i < self.wanted.count; i++) {
        page_trace *wanted = &self.wanted.items[i];
        json_t *timeline_json =
            wanted->timeline_json ? wanted->timeline_json
                                  : json_pack("{s:o*}", "error", json_text(wanted->no_game_reason));
        json_array_append(json_object_get(page, "timelines"),
                          reserve_room(&self, timeline_json) ? timeline_json : json_null());
        json_decref(timeline_json);
        free(wanted->path);
        free(wanted->no_game_reason);
    }
    free(self.wanted.items);
    json_decref(self.numbers);
    return end;
}
