// Opens a trace, trusting none of its bytes, and goes through its steps.
#include "trace/chunks.h"
#include "trace/steps.h"

#include <retick/containers.h>

typedef struct kept_world {
    rtk_trace_world head;
    rt_reader fields;
} kept_world;

struct rtk_trace {
    rt_memory memory;
    rtk_trace_info info;
    rt_reader chunks; // the whole ones
    rt_buffer worlds;
    rt_arena arena;
    const char *names[RTK_TRACE_MAX_MACHINES];
};

struct rtk_trace_cursor {
    rt_memory memory;
    rt_reader chunks;
    rt_step_codec *codec;
    uint64_t steps_left; // in the chunk at hand
    bool failed;
    rtk_step step;
};

// ---- Steps

rtk_trace_cursor *rtk_trace_cursor_create(const rtk_trace *trace) {
    rt_memory memory = {.allocator = trace->memory.allocator};
    rtk_trace_cursor *self = rt_alloc(&memory, sizeof *self);
    if (!self) {
        return NULL;
    }
    *self = (rtk_trace_cursor){.memory = memory, .chunks = trace->chunks};
    self->codec = rt_step_codec_create(&self->memory, &trace->info);
    if (!self->codec) {
        rtk_trace_cursor_destroy(self);
        return NULL;
    }
    return self;
}

void rtk_trace_cursor_destroy(rtk_trace_cursor *self) {
    if (self) {
        rt_step_codec_destroy(self->codec);
        rt_memory memory = self->memory;
        rt_free(&memory, self, sizeof *self);
    }
}

static bool has_step(rtk_trace_cursor *self) {
    rt_trace_chunk chunk;
    while (!self->steps_left && !self->failed &&
           rt_get_chunk(&self->chunks, false, &chunk) == RT_CHUNK_WHOLE) {
        if (rt_chunk_is(&chunk, "STEP")) {
            self->failed = rt_get_varint(&chunk.body) != self->codec->index;
            self->steps_left = rt_get_varint(&chunk.body);
            self->codec->coder = rt_coder_reading(chunk.body);
        }
    }
    return self->steps_left && !self->failed;
}

const rtk_step *rtk_trace_next(rtk_trace_cursor *self) {
    while (has_step(self)) {
        self->steps_left--;
        self->step = (rtk_step){0};
        self->failed = !rt_code_step(self->codec, &self->step);
        if (!self->failed && (int)self->step.kind <= RT_LAST_STEP_KIND) {
            return &self->step;
        }
    }
    return NULL;
}

// ---- Opening

#define REFUSE(problem, ...) (rtk_text_format(problem, RTK_PROBLEM_BYTES, __VA_ARGS__), false)

static bool read_file_head(rt_reader *in, rtk_trace_info *info, char *problem) {
    size_t size = in->left < RT_SIGNATURE_BYTES ? in->left : RT_SIGNATURE_BYTES;
    if (size == 0) {
        return REFUSE(problem, "the file is empty");
    }
    if (memcmp(in->at, RT_TRACE_SIGNATURE, size) != 0) {
        return size > 4 && memcmp(in->at, RT_TRACE_SIGNATURE, 4) == 0
                   ? REFUSE(problem, "the trace is damaged: it seems to have been copied as text")
                   : REFUSE(problem, "this is not a Retick trace");
    }
    rt_get_bytes(in, RT_SIGNATURE_BYTES);
    info->version = (uint32_t)rt_get_uint(in, 4);
    if (info->version > RTK_TRACE_VERSION) {
        return REFUSE(problem,
                      "the trace has version %u of the format, and this Retick reads up to "
                      "version %d: use a newer one",
                      (unsigned)info->version, RTK_TRACE_VERSION);
    }
    return info->version || in->failed || REFUSE(problem, "the trace is damaged at byte 8");
}

static bool read_game(rt_reader in, rtk_trace_info *info) {
    info->schema = rt_get_uint(&in, 8);
    info->max_players = rt_get_below(&in, RTK_MAX_PLAYERS + 1);
    info->input_size = rt_get_below(&in, RTK_MAX_INPUT_BYTES + 1);
    info->tick_rate = rt_get_below(&in, RTK_MAX_TICK_RATE + 1);
    info->game = rt_get_text(&in);
    info->build = rt_get_text(&in);
    info->hash = rt_get_text(&in);
    info->schema_text = rt_get_text(&in);
    info->has_server_phase = rt_get_varint(&in) & 1;
    return !in.failed && info->max_players && info->tick_rate;
}

static bool take_chunk(rtk_trace *self, rt_trace_chunk chunk) {
    self->info.whole = rt_chunk_is(&chunk, "DONE");
    if (!self->info.game) {
        return rt_chunk_is(&chunk, "GAME") && read_game(chunk.body, &self->info);
    }
    kept_world *world = rt_chunk_is(&chunk, "WRLD") ? RT_PUSH(self->worlds, kept_world) : NULL;
    if (world) {
        world->head = rt_get_world_head(&chunk.body);
        world->fields = chunk.body;
        self->info.world_count++;
    }
    return !world || rt_get_fields(world->fields, NULL, NULL);
}

static bool read_chunks(rtk_trace *self, rt_reader in, char *problem) {
    self->chunks = rt_reading(in.at, 0);
    rt_trace_chunk chunk;
    rt_chunk_state state;
    while ((state = rt_get_chunk(&in, true, &chunk)) != RT_CHUNK_CUT_OFF) {
        if (state == RT_CHUNK_DAMAGED || !take_chunk(self, chunk)) {
            return REFUSE(problem, "the trace is damaged: the chunk at byte %zu %s",
                          RT_FILE_HEAD_BYTES + self->chunks.left,
                          state == RT_CHUNK_DAMAGED ? "fails its checksum" : "is malformed");
        }
        self->chunks.left = (size_t)(in.at - self->chunks.at);
    }
    return self->info.game || REFUSE(problem, "the trace is cut off before it names its game");
}

static bool read_steps(rtk_trace *self, char *problem) {
    rtk_trace_cursor *cursor = rtk_trace_cursor_create(self);
    const rtk_step *step;
    while (cursor && (step = rtk_trace_next(cursor))) {
        self->info.step_count = step->index + 1;
        if (step->kind == RTK_STEP_LAUNCH) {
            self->names[self->info.machine_count++] =
                rt_arena_copy(&self->arena, step->name, strlen(step->name) + 1);
        }
    }
    self->memory.exhausted |= !cursor || cursor->memory.exhausted;
    bool failed = !cursor || cursor->failed;
    rtk_trace_cursor_destroy(cursor);
    return !failed || REFUSE(problem, "the trace is damaged: step %llu is missing or malformed",
                             (unsigned long long)self->info.step_count);
}

rtk_status rtk_trace_open(rtk_bytes file, rtk_allocator allocator, rtk_trace **trace,
                          char problem[RTK_PROBLEM_BYTES]) {
    rt_memory memory = {.allocator = allocator};
    rtk_trace *self = rt_alloc(&memory, sizeof *self);
    bool is_valid = false;
    if (self) {
        self->memory = memory;
        self->arena.memory = &self->memory;
        self->worlds = rt_growing(&self->memory);
        rt_reader in = rt_reading(file.data, file.size);
        is_valid = read_file_head(&in, &self->info, problem) && read_chunks(self, in, problem) &&
                   read_steps(self, problem);
    }
    rtk_status status = !self || self->memory.exhausted ? RTK_NO_MEMORY
                        : is_valid                      ? RTK_OK
                                                        : RTK_BAD_DATA;
    if (status == RTK_NO_MEMORY) {
        rtk_text_format(problem, RTK_PROBLEM_BYTES, "out of memory");
    }
    *trace = status == RTK_OK ? self : NULL;
    rtk_trace_close(status == RTK_OK ? NULL : self);
    return status;
}

void rtk_trace_close(rtk_trace *self) {
    if (self) {
        rt_buffer_free(&self->worlds);
        rt_arena_free(&self->arena);
        rt_memory memory = self->memory;
        rt_free(&memory, self, sizeof *self);
    }
}

// ---- Questions

const rtk_trace_info *rtk_trace_get_info(const rtk_trace *self) {
    return &self->info;
}

const char *rtk_trace_machine_name(const rtk_trace *self, uint32_t machine) {
    return machine < self->info.machine_count ? self->names[machine] : NULL;
}

const rtk_trace_world *rtk_trace_get_world(const rtk_trace *self, uint32_t index) {
    return index < self->info.world_count ? &RT_ITEMS(self->worlds, kept_world)[index].head : NULL;
}

void rtk_trace_each_field(const rtk_trace *self, uint32_t world,
                          bool (*each)(void *context, const rtk_difference *field), void *context) {
    if (world < self->info.world_count) {
        rt_get_fields(RT_ITEMS(self->worlds, kept_world)[world].fields, each, context);
    }
}

rtk_bytes rtk_trace_find_chunk(const rtk_trace *self, const char *kind) {
    rtk_bytes found = {0};
    rt_reader in = self->chunks;
    rt_trace_chunk chunk;
    while (strlen(kind) == RT_KIND_BYTES && rt_get_chunk(&in, false, &chunk) == RT_CHUNK_WHOLE) {
        if (rt_chunk_is(&chunk, kind)) {
            found = (rtk_bytes){chunk.body.at, chunk.body.left};
        }
    }
    return found;
}

static void explain_schemas(const rtk_trace *self, const rtk_game *game, char *problem) {
    rt_memory memory = {.allocator = self->memory.allocator};
    rt_buffer text = rt_growing(&memory);
    rt_put_schema(&text, game);
    const char *theirs = self->info.schema_text;
    const char *ours = text.failed ? theirs : (const char *)text.data;
    size_t line = 0;
    size_t at = 0;
    for (; theirs[at] && theirs[at] == ours[at]; at++) {
        line = theirs[at] == '\n' ? at + 1 : line;
    }
    if (theirs[at] == ours[at]) {
        rtk_text_format(problem, RTK_PROBLEM_BYTES,
                        "the game has another schema than the trace: its fields are the same, but "
                        "not all of its defaults, ranges, systems or settings");
    } else {
        rtk_text_format(problem, RTK_PROBLEM_BYTES,
                        "the game has another schema than the trace: it has \"%.*s\" where the "
                        "trace has \"%.*s\"",
                        (int)strcspn(ours + line, "\n"), ours + line,
                        (int)strcspn(theirs + line, "\n"), theirs + line);
    }
    rt_buffer_free(&text);
}

bool rtk_trace_fits(const rtk_trace *self, const rtk_game *game, char problem[RTK_PROBLEM_BYTES]) {
    const rtk_trace_info *theirs = &self->info;
    const rtk_game_info *ours = rtk_game_get_info(game);
    if (*theirs->game && strcmp(theirs->game, ours->name) != 0) {
        return REFUSE(problem, "the trace is of the game \"%.80s\", and not of \"%.80s\"",
                      theirs->game, ours->name);
    }
    if (theirs->max_players != ours->max_players || theirs->input_size != ours->input_size) {
        return REFUSE(problem,
                      "the game has another schema than the trace: %u players with inputs of %u "
                      "bytes, where the trace has %u with %u",
                      (unsigned)ours->max_players, (unsigned)ours->input_size,
                      (unsigned)theirs->max_players, (unsigned)theirs->input_size);
    }
    if (theirs->schema && theirs->schema != ours->schema) {
        explain_schemas(self, game, problem);
        return false;
    }
    return true;
}
