// Writes each timeline as a machine that only runs ticks. On the ECS it is followed by a client of
// it, which is handed the first world and what the server phase did, as a real one is.
#include "matrix/match_file.h"

#include "base/files.h"
#include "base/heartbeat.h"
#include "cluster/recording.h"
#include "cluster/run_metadata.h"
#include "game/mask.h"
#include "game/slots.h"
#include "matrix/replayer/format.h"
#include "matrix/timeline.h"

#include <stdlib.h>

// A copy of the game that runs one timeline.
typedef struct runner {
    game_copy *copy;
    const timeline *line;
    const rtk_record *record; // the next to run; NULL sets the match up
    rtk_match *match;
    const rtk_world *world;
} runner;

typedef struct making {
    game_source source;
    rtk_trace_writer *writer;
    uint32_t machine_count;
    rt_memory memory;
    mask ignored;
    rt_buffer left_out;
    rt_buffer last_marks; // of the latest moment in that
} making;

static void run_in_sandbox(void *context) {
    runner *self = context;
    const rtk_step *start = &self->line->first;
    if (self->record) {
        rtk_match_step(self->match, self->record);
    } else if (rtk_match_create(&(rtk_match_desc){.struct_size = sizeof(rtk_match_desc),
                                                  .game = self->copy->game,
                                                  .allocator = self->copy->allocator,
                                                  .seed = start->seed,
                                                  .first_tick = start->tick,
                                                  .secret_seed = start->secret_seed,
                                                  .inherited = start->world},
                                &self->match) != RTK_OK) {
        return;
    }
    rtk_world_release(self->world);
    self->world = rtk_match_snapshot(self->match);
}

// Runs up to the world after so many ticks, from the one before it.
static char *run_to(runner *self, size_t count) {
    rtk_record record = count ? self->line->ticks.items[count - 1] : (rtk_record){0};
    record.version = 0;
    self->record = count ? &record : NULL;
    heartbeat();
    const sandbox_fault *fault = self->copy->game
                                     ? sandbox_call(self->copy->box, run_in_sandbox, self)
                                     : sandbox_last_fault(self->copy->box);
    self->record = NULL;
    return fault || !self->world ? must_format("the game fails at tick %u: %s",
                                               self->line->first.tick + (unsigned)count,
                                               fault ? fault->message : "it can't start")
                                 : NULL;
}

// ---- Steps

static void write_step(making *self, rtk_step step) {
    step.struct_size = sizeof step;
    step.machine = self->machine_count - 1;
    step.has_check = false;
    rtk_trace_write_step(self->writer, &step);
}

static void write_settled(making *self, rtk_step step) {
    write_step(self, step);
    write_step(self, (rtk_step){.kind = RTK_STEP_SETTLE, .side = step.side, .tick = step.tick});
}

static void write_opening(making *self, const char *name, rtk_step first) {
    self->machine_count++;
    write_step(self, (rtk_step){.kind = RTK_STEP_LAUNCH, .name = name, .headless = true});
    write_settled(self, first);
}

static void write_tick(making *self, rtk_side side, rtk_record record) {
    record.version = 0;
    write_settled(
        self,
        (rtk_step){.kind = RTK_STEP_TICK, .side = side, .tick = record.tick, .record = &record});
}

static void write_as_recorded(making *self, const timeline *line) {
    rtk_step first = line->first;
    first.side = first.kind == RTK_STEP_START ? RTK_SIDE_SERVER : RTK_SIDE_CLIENT;
    write_opening(self, line->machine, first);
    for (size_t i = 0; i < line->ticks.count; i++) {
        write_tick(self, first.side, line->ticks.items[i]);
    }
}

static void append(void *buffer, rtk_bytes bytes) {
    rt_put_bytes(buffer, bytes.data, bytes.size);
}

static char *write_client(making *self, const timeline *line) {
    char *error = NULL;
    runner server = {game_copy_open(&self->source, SLOT_STANDALONE, &error), .line = line};
    if (!server.copy || (error = run_to(&server, 0))) {
        game_copy_close(server.copy);
        return error;
    }
    rt_buffer world = rt_growing(&self->memory);
    rtk_world_save(server.world, append, &world);
    char *name = must_format("client of %.200s", line->machine);
    write_opening(self, name,
                  (rtk_step){.kind = RTK_STEP_WORLD,
                             .side = RTK_SIDE_CLIENT,
                             .tick = line->first.tick,
                             .world = replayer_bytes_of(&world)});
    for (size_t i = 0; i < line->ticks.count && !(error = run_to(&server, i + 1)); i++) {
        rtk_record record = line->ticks.items[i];
        record.patch = rtk_match_patch(server.match);
        write_tick(self, RTK_SIDE_CLIENT, record);
    }
    free(name);
    rt_buffer_free(&world);
    game_copy_close(server.copy);
    return error;
}

// ---- Bytes that differ even on one platform

static bool looks_like_address(const uint8_t *word) {
    uint64_t value = rt_load_uint(word, sizeof value);
    return value >> 32 != 0 && value >> 47 == 0;
}

static void mark_differences(uint8_t *marks, const uint8_t *a, const uint8_t *b, size_t size) {
    for (size_t at = 0; at < size; at++) {
        marks[at] |= a[at] ^ b[at];
        // Two addresses have most of their bytes in common.
        size_t word = at / sizeof(uint64_t) * sizeof(uint64_t);
        if (a[at] != b[at] && word + sizeof(uint64_t) <= size && looks_like_address(a + word) &&
            looks_like_address(b + word)) {
            memset(marks + word, UINT8_MAX, sizeof(uint64_t));
        }
    }
}

static void write_marks(making *self, const runner pair[2]) {
    uint32_t tick = rtk_world_tick(pair[0].world);
    rtk_bytes a = rtk_world_adapter_bytes(pair[0].world),
              b = rtk_world_adapter_bytes(pair[1].world);
    size_t size = a.size < b.size ? a.size : b.size;
    if (size == 0 ||
        (!self->ignored.ranges.count && !self->last_marks.size && !memcmp(a.data, b.data, size))) {
        return;
    }
    uint8_t *marks = memset(must_allocate(size, 1), UINT8_MAX, size);
    mask_apply(&self->ignored, tick, marks, size);
    for (size_t at = 0; at < size; at++) {
        marks[at] = (uint8_t)~marks[at];
    }
    mark_differences(marks, a.data, b.data, size);
    while (size && !marks[size - 1]) {
        size--;
    }
    rt_buffer delta = rt_growing(&self->memory);
    replayer_put_delta(&delta, &self->last_marks, (rtk_bytes){marks, size});
    if (delta.size) {
        replayer_put_moment(
            &self->left_out,
            &(replayer_moment){self->machine_count - 1, tick, .delta = replayer_bytes_of(&delta)});
    }
    rt_buffer_free(&delta);
    free(marks);
}

// The two machines have other fills, addresses and clocks. The match has passed its checks, so what
// that changes in a save is garbage or a pointer.
static char *find_unsteady_bytes(making *self, const timeline *line) {
    char *error = NULL;
    runner pair[2] = {{.line = line}, {.line = line}};
    for (uint32_t i = 0; !error && i < 2; i++) {
        pair[i].copy = game_copy_open(&self->source, SLOT_STANDALONE + i, &error);
    }
    for (size_t count = 0; pair[1].copy && !error && count <= line->ticks.count; count++) {
        error = run_to(&pair[0], count);
        error = error ? error : run_to(&pair[1], count);
        if (!error) {
            write_marks(self, pair);
        }
    }
    game_copy_close(pair[0].copy);
    game_copy_close(pair[1].copy);
    return error;
}

// ---- The file

static void write_terms(making *self, const saved_run *run) {
    run_metadata facts = {.seed = run->facts.seed,
                          .timeout_us = run->facts.timeout_us,
                          .game = sandbox_image_file(self->source.image, 0),
                          .scenario = run->facts.scenario,
                          .reference_environment = run->facts.reference_environment};
    rt_buffer settings = rt_growing(&self->memory), ignored = settings;
    for (size_t i = 0; i < run->options.setting_count; i++) {
        rt_put_text(&settings, run->options.settings[i].key);
        rt_put_text(&settings, run->options.settings[i].value);
        *ARRAY_PUSH(&facts.settings) = run->options.settings[i];
    }
    for (size_t i = 0; i < run->options.ignored_count; i++) {
        const char *entry = run->options.ignored[i];
        if (!mask_entry_is_found(entry)) {
            rt_put_text(&ignored, entry);

            *ARRAY_PUSH(&facts.ignored) = entry;
        }
    }
    rt_buffer chunk = rt_growing(&self->memory);
    replayer_put_terms(&chunk,
                       &(replayer_terms){replayer_bytes_of(&settings), replayer_bytes_of(&ignored),
                                         replayer_bytes_of(&self->left_out)});
    rtk_trace_write_chunk(self->writer, REPLAYER_TERMS_CHUNK, replayer_bytes_of(&chunk));
    run_metadata_write(self->writer, &facts);
    run_metadata_clear(&facts);
    rt_buffer_free(&settings);
    rt_buffer_free(&ignored);
    rt_buffer_free(&chunk);
}

static char *write_timelines(making *self, const timeline_list *lines, bool is_adapter) {
    char *problem = lines->count ? NULL : must_copy("it holds no settled tick");
    for (size_t i = 0; !problem && i < lines->count; i++) {
        const timeline *line = &lines->items[i];
        write_as_recorded(self, line);
        if (line->first.kind == RTK_STEP_START) {
            problem = is_adapter ? find_unsteady_bytes(self, line) : write_client(self, line);
        } else if (is_adapter) {
            problem = must_copy("it holds only clients, which start from a save that other "
                                "platforms may not be able to load: give the server's trace");
        }
    }
    return problem;
}

char *match_file_write(const saved_run *run, sandbox_image *image, const char *path,
                       outcome *warnings) {
    making self = {.source = {image, &run->options, run->facts.seed}};
    self.left_out = self.last_marks = rt_growing(&self.memory);
    char *problem = NULL;
    game_copy *copy = game_copy_open(&self.source, SLOT_STANDALONE + 2, &problem);
    if (!copy) {
        return problem;
    }
    char *bytes;
    size_t size;
    FILE *stream = must_have(open_memstream(&bytes, &size));
    self.writer = recording_make_writer(copy, stream);
    for (size_t i = 0; i < run->options.ignored_count; i++) {
        if (!mask_entry_is_found(run->options.ignored[i])) {
            // With no type it takes only bytes. Fields are matched by name, later.
            free(mask_add(&self.ignored, run->options.ignored[i], NULL));
        }
    }
    timeline_list lines = timelines_read(run, warnings);
    problem = write_timelines(&self, &lines, copy->adapter != NULL);
    write_terms(&self, run);
    if ((rtk_trace_writer_close(self.writer) != RTK_OK || self.memory.exhausted) && !problem) {
        problem = must_copy("its match is too large to write");
    }
    fclose(stream);
    char *error = problem ? must_format("%s: %s", run->path, problem)
                          : save_whole_file(path, (rtk_bytes){(uint8_t *)bytes, size});
    free(problem);
    free(bytes);
    timelines_clear(&lines);
    rt_buffer_free(&self.left_out);
    rt_buffer_free(&self.last_marks);
    mask_clear(&self.ignored);
    game_copy_close(copy);
    return error;
}
