// Writes each recorded match as a machine that only runs ticks. On the ECS it is followed by a
// client of it, which is handed the first world and what the server phase did, as a real one is.
#include "matrix/match_file.h"

#include "base/files.h"
#include "base/heartbeat.h"
#include "cluster/recording.h"
#include "cluster/run_metadata.h"
#include "game/mask.h"
#include "game/slots.h"
#include "matrix/chunk_buffers.h"
#include "matrix/recorded_match.h"

#include <stdlib.h>
#include <string.h>

// A copy of the game that runs one recorded match.
typedef struct runner {
    game_copy *copy;
    const recorded_match *recorded;
    const rtk_record *record; // the next to run; NULL sets the match up
    rtk_match *match;
    const rtk_world *world;
} runner;

typedef struct match_writer {
    game_source source;
    rtk_trace_writer *writer;
    uint32_t machine_count;
    mask ignored;
    byte_buffer left_out;
    byte_buffer last_mask; // of the latest checkpoint in left_out
} match_writer;

static void run_in_sandbox(void *context) {
    runner *self = context;
    const rtk_step *start = &self->recorded->first;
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

// Advances by one step, to the world after `count` ticks.
static char *run_to(runner *self, size_t count) {
    rtk_record record = count ? self->recorded->ticks.items[count - 1] : (rtk_record){0};
    record.version = 0;
    self->record = count ? &record : NULL;
    heartbeat();
    const sandbox_fault *fault = self->copy->game
                                     ? sandbox_call(self->copy->box, run_in_sandbox, self)
                                     : sandbox_last_fault(self->copy->box);
    self->record = NULL;
    return fault || !self->world ? must_format("the game fails at tick %u: %s",
                                               self->recorded->first.tick + (unsigned)count,
                                               fault ? fault->message : "it can't start")
                                 : NULL;
}

// ---- Steps

static void write_step(match_writer *self, rtk_step step) {
    step.struct_size = sizeof step;
    step.machine = self->machine_count - 1;
    step.has_check = false;
    rtk_trace_write_step(self->writer, &step);
}

static void write_settled(match_writer *self, rtk_step step) {
    write_step(self, step);
    write_step(self, (rtk_step){.kind = RTK_STEP_SETTLE, .side = step.side, .tick = step.tick});
}

static void write_opening(match_writer *self, const char *name, rtk_step first) {
    self->machine_count++;
    write_step(self, (rtk_step){.kind = RTK_STEP_LAUNCH, .name = name, .headless = true});
    write_settled(self, first);
}

static void write_tick(match_writer *self, rtk_side side, rtk_record record) {
    record.version = 0;
    write_settled(
        self,
        (rtk_step){.kind = RTK_STEP_TICK, .side = side, .tick = record.tick, .record = &record});
}

static void write_as_recorded(match_writer *self, const recorded_match *recorded) {
    rtk_step first = recorded->first;
    first.side = first.kind == RTK_STEP_START ? RTK_SIDE_SERVER : RTK_SIDE_CLIENT;
    write_opening(self, recorded->machine, first);
    for (size_t i = 0; i < recorded->ticks.count; i++) {
        write_tick(self, first.side, recorded->ticks.items[i]);
    }
}

static void append_text(byte_buffer *buffer, const char *text) {
    rtk_replayer_sink sink = buffer_sink(buffer);
    sink.append(sink.context, (rtk_bytes){(const uint8_t *)text, strlen(text) + 1});
}

static char *write_client(match_writer *self, const recorded_match *recorded) {
    char *error = NULL;
    runner server = {game_copy_open(&self->source, SLOT_STANDALONE, &error), .recorded = recorded};
    if (!server.copy || (error = run_to(&server, 0))) {
        game_copy_close(server.copy);
        return error;
    }
    byte_buffer world = {0};
    rtk_replayer_sink sink = buffer_sink(&world);
    rtk_world_save(server.world, sink.append, sink.context);
    char *name = must_format("client of %.200s", recorded->machine);
    write_opening(self, name,
                  (rtk_step){.kind = RTK_STEP_WORLD,
                             .side = RTK_SIDE_CLIENT,
                             .tick = recorded->first.tick,
                             .world = bytes_of(world)});
    for (size_t i = 0; i < recorded->ticks.count && !(error = run_to(&server, i + 1)); i++) {
        rtk_record record = recorded->ticks.items[i];
        record.patch = rtk_match_patch(server.match);
        write_tick(self, RTK_SIDE_CLIENT, record);
    }
    free(name);
    free(world.data);
    game_copy_close(server.copy);
    return error;
}

// ---- Bytes that differ even on one platform

static bool looks_like_address(const uint8_t *word) {
    uint64_t value = word_at(word);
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

static void write_marks(match_writer *self, const runner pair[2]) {
    uint32_t tick = rtk_world_tick(pair[0].world);
    rtk_bytes a = rtk_world_adapter_bytes(pair[0].world),
              b = rtk_world_adapter_bytes(pair[1].world);
    size_t size = a.size < b.size ? a.size : b.size;
    if (size == 0 ||
        (!self->ignored.ranges.count && !self->last_mask.size && !memcmp(a.data, b.data, size))) {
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
    byte_buffer delta = {0};
    rtk_replayer_write_delta(buffer_sink(&delta), bytes_of(self->last_mask),
                             (rtk_bytes){marks, size});
    byte_buffer_set(&self->last_mask, (rtk_bytes){marks, size});
    if (delta.size) {
        rtk_replayer_write_checkpoint(
            buffer_sink(&self->left_out),
            &(rtk_replayer_checkpoint){self->machine_count - 1, tick, .delta = bytes_of(delta)});
    }
    free(delta.data);
    free(marks);
}

// The two machines have different environments. The match has passed its checks, so any byte that
// differs between their saves is garbage or a pointer.
static char *find_unstable_bytes(match_writer *self, const recorded_match *recorded) {
    char *error = NULL;
    runner pair[2] = {{.recorded = recorded}, {.recorded = recorded}};
    for (uint32_t i = 0; !error && i < 2; i++) {
        pair[i].copy = game_copy_open(&self->source, SLOT_STANDALONE + i, &error);
    }
    for (size_t count = 0; pair[1].copy && !error && count <= recorded->ticks.count; count++) {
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

static void write_config(match_writer *self, const saved_run *run) {
    run_metadata metadata = {.seed = run->metadata.seed,
                             .timeout_us = run->metadata.timeout_us,
                             .game = sandbox_image_file(self->source.image, 0),
                             .scenario = run->metadata.scenario,
                             .reference_environment = run->metadata.reference_environment};
    byte_buffer settings = {0}, ignored = {0};
    for (size_t i = 0; i < run->options.setting_count; i++) {
        append_text(&settings, run->options.settings[i].key);
        append_text(&settings, run->options.settings[i].value);
        *ARRAY_PUSH(&metadata.settings) = run->options.settings[i];
    }
    for (size_t i = 0; i < run->options.ignored_count; i++) {
        const char *entry = run->options.ignored[i];
        if (!mask_entry_is_automatic(entry)) {
            append_text(&ignored, entry);
            *ARRAY_PUSH(&metadata.ignored) = entry;
        }
    }
    byte_buffer chunk = {0};
    rtk_replayer_write_config(
        buffer_sink(&chunk),
        &(rtk_replayer_config){bytes_of(settings), bytes_of(ignored), bytes_of(self->left_out)});
    rtk_trace_write_chunk(self->writer, RTK_REPLAYER_CONFIG_CHUNK, bytes_of(chunk));
    run_metadata_write(self->writer, &metadata);
    run_metadata_clear(&metadata);
    free(settings.data);
    free(ignored.data);
    free(chunk.data);
}

static char *write_matches(match_writer *self, const recorded_match_list *matches,
                           bool is_adapter) {
    char *problem = matches->count ? NULL : must_copy("it holds no settled tick");
    for (size_t i = 0; !problem && i < matches->count; i++) {
        const recorded_match *recorded = &matches->items[i];
        write_as_recorded(self, recorded);
        if (recorded->first.kind == RTK_STEP_START) {
            problem =
                is_adapter ? find_unstable_bytes(self, recorded) : write_client(self, recorded);
        } else if (is_adapter) {
            problem = must_copy("it holds only clients, which start from a save that other "
                                "platforms may not be able to load: give the server's trace");
        }
    }
    return problem;
}

char *match_file_write(const saved_run *run, sandbox_image *image, const char *path,
                       outcome *warnings) {
    match_writer self = {.source = {image, &run->options, run->metadata.seed}};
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
        if (!mask_entry_is_automatic(run->options.ignored[i])) {
            // With no type it takes only bytes. Fields are matched by name, later.
            free(mask_add(&self.ignored, run->options.ignored[i], NULL));
        }
    }
    recorded_match_list matches = recorded_matches_read(run, warnings);
    problem = write_matches(&self, &matches, copy->adapter != NULL);
    write_config(&self, run);
    if (rtk_trace_writer_close(self.writer) != RTK_OK && !problem) {
        problem = must_copy("its match is too large to write");
    }
    fclose(stream);
    char *error = problem ? must_format("%s: %s", run->path, problem)
                          : save_whole_file(path, (rtk_bytes){(uint8_t *)bytes, size});
    free(problem);
    free(bytes);
    recorded_matches_clear(&matches);
    free(self.left_out.data);
    free(self.last_mask.data);
    mask_clear(&self.ignored);
    game_copy_close(copy);
    return error;
}
