// Plays a match that `retick matrix` prepared, and writes what it computed as a trace:
//
//     replayer MATCH RESULT [NAME]
//
// Where a hash first differs from the match's own, the result also gets that tick call by call. A
// result is a match too, so playing it on another platform gives the other side of the same tick.
#include "replayer.h"

#include <errno.h>

enum {
    BLOCK_BYTES = 1 << 16
};

typedef struct session {
    replayer core;
    rtk_trace *trace;
    FILE *result;
    uint32_t ticks;
    uint64_t hash;     // of the latest tick
    bool has_diverged; // the current machine
} session;

static void open_match(session *self, const char *path, rt_buffer *bytes) {
    FILE *file = fopen(path, "rb");
    for (void *block;
         file && !feof(file) && !ferror(file) && (block = rt_buffer_add(bytes, BLOCK_BYTES));) {
        bytes->size -= BLOCK_BYTES - fread(block, 1, BLOCK_BYTES, file);
    }
    if (!file || !feof(file)) {
        replayer_fail(RTK_REPLAYER_CANT_RUN, "can't read %s: %s", path, strerror(errno));
    }
    fclose(file);
    char problem[RTK_PROBLEM_BYTES];
    if (rtk_trace_open(replayer_bytes_of(bytes), (rtk_allocator){0}, &self->trace, problem)) {
        replayer_fail(RTK_REPLAYER_CANT_RUN, "%s: %s", path, problem);
    }
    if (!rtk_replayer_read_config(self->trace, &self->core.config)) {
        replayer_fail(RTK_REPLAYER_CANT_RUN, "%s is not a match that `retick matrix` prepared",
                      path);
    }
}

static const char *option(void *config, const char *key) {
    return rtk_replayer_setting(config, key);
}

// An ignored field that `describe` names may not be found in the save.
static rtk_replayer_method method_for(const rtk_adapter *adapter,
                                      const rtk_replayer_config *config) {
    if (!adapter->describe) {
        return adapter->hash ? RTK_REPLAYER_BY_HASH : RTK_REPLAYER_BY_SAVES;
    }
    return adapter->state_type && !config->ignored.size ? RTK_REPLAYER_BY_FIELDS_AND_SAVES
                                                        : RTK_REPLAYER_BY_FIELDS;
}

static void build_game(replayer *self, const rtk_trace *trace) {
    rtk_build_desc desc = {.struct_size = sizeof desc, .option = option, .context = &self->config};
    replayer_find_game(&desc);
    if (desc.adapter && rt_copy_desc(&self->adapter, sizeof self->adapter, desc.adapter)) {
        self->adapter.struct_size = sizeof self->adapter;
        // Nothing can be taken out of a game's own hash.
        self->adapter.hash = self->config.ignored.size ? NULL : self->adapter.hash;
        // A lockstep game has no saves to apply a type to.
        self->adapter.state_type = self->adapter.save ? self->adapter.state_type : NULL;
        self->method = method_for(&self->adapter, &self->config);
        desc.adapter = &self->adapter;
        desc.players = rtk_trace_get_info(trace)->max_players;
    }
    char problem[RTK_PROBLEM_BYTES];
    if (rtk_game_build(&desc, &self->game) != RTK_OK) {
        replayer_fail(RTK_REPLAYER_INCOMPATIBLE, "the game's declarations are invalid: %s",
                      self->game ? rtk_game_error(self->game) : "out of memory");
    }
    if (!rtk_trace_fits(trace, self->game, problem)) {
        replayer_fail(RTK_REPLAYER_INCOMPATIBLE, "%s", problem);
    }
}

// Each chunk is flushed, so that a crash leaves all before it, and a hang shows as a file that
// stops growing.
static bool write_result(void *context, rtk_bytes bytes) {
    session *self = context;
    self->core.written_bytes += bytes.size;
    return fwrite(bytes.data, 1, bytes.size, self->result) == bytes.size && !fflush(self->result);
}

static void begin_result(session *self, const char *path, const char *name) {
    rtk_trace_desc desc = {.struct_size = sizeof desc,
                           .write = write_result,
                           .context = self,
                           .build = name,
                           .game = self->core.game};
    self->result = fopen(path, "wb");
    if (!self->result || rtk_trace_writer_create(&desc, &self->core.writer) != RTK_OK) {
        replayer_fail(RTK_REPLAYER_CANT_RUN, "can't write %s: %s", path, strerror(errno));
    }
    static const char *const copied[] = {RTK_REPLAYER_CONFIG_CHUNK, "run "};
    for (size_t i = 0; i < RTK_COUNT_(copied); i++) {
        rtk_bytes chunk = rtk_trace_find_chunk(self->trace, copied[i]);
        if (chunk.data) {
            rtk_trace_write_chunk(self->core.writer, copied[i], chunk);
        }
    }
}

static void write_checkpoints_chunk(replayer *self) {
    if (self->memory.exhausted) {
        replayer_fail(RTK_REPLAYER_CANT_RUN, "out of memory");
    }
    rtk_trace_write_chunk(self->writer, RTK_REPLAYER_CHECKPOINTS_CHUNK,
                          replayer_bytes_of(&self->checkpoints));
}

static void start(replayer *self, const rtk_step *step) {
    rtk_match_destroy(self->match);
    rtk_match_desc desc = {.struct_size = sizeof desc,
                           .game = self->game,
                           .observer = replayer_observer(self),
                           .replica = step->kind == RTK_STEP_WORLD};
    if (!desc.replica) {
        desc.seed = step->seed;
        desc.first_tick = step->tick;
        desc.secret_seed = step->secret_seed;
        desc.inherited = step->world;
    }
    if (rtk_match_create(&desc, &self->match) != RTK_OK) {
        replayer_fail(RTK_REPLAYER_INCOMPATIBLE, "the game can't start");
    }
    if (desc.replica) {
        const rtk_world *world = NULL;
        if (rtk_match_load(self->match, step->world, &world) != RTK_OK) {
            replayer_fail(RTK_REPLAYER_INCOMPATIBLE, "the server's world can't be loaded: %s",
                          rtk_match_error(self->match));
        }
        rtk_match_restore(self->match, world);
        rtk_world_release(world);
    }
}

static void settle(session *self, rtk_step step) {
    replayer *core = &self->core;
    const char *machine = rtk_trace_machine_name(self->trace, step.machine);
    bool diverges = core->method != RTK_REPLAYER_BY_SAVES && !self->has_diverged &&
                    step.has_check && step.check != (uint32_t)self->hash;
    step.has_check = true;
    step.check = (uint32_t)self->hash;
    rtk_trace_write_step(core->writer, &step);
    if (diverges || core->method != RTK_REPLAYER_BY_FIELDS) {
        replayer_write_checkpoints(
            core, &step, diverges && replayer_writes_worlds(core->method) ? machine : NULL);
    }
    if (diverges) {
        printf("replayer: \"%s\" has a different hash at tick %lu\n", machine,
               (unsigned long)step.tick);
        self->has_diverged = true;
        write_checkpoints_chunk(core); // in case the game crashes later
    }
    replayer_drop_checkpoints(core);
}

static void play(session *self, const rtk_step *step) {
    replayer *core = &self->core;
    if (step->kind == RTK_STEP_SETTLE) {
        settle(self, *step);
        return;
    }
    rtk_trace_write_step(core->writer, step);
    rtk_trace_flush(core->writer);
    replayer_drop_checkpoints(core);
    if (step->kind == RTK_STEP_START || step->kind == RTK_STEP_WORLD) {
        self->has_diverged = false;
        start(core, step);
        self->hash = replayer_end_tick(core);
    } else if (step->kind == RTK_STEP_TICK && core->match) {
        self->ticks++;
        rtk_match_step(core->match, step->record);
        self->hash = replayer_end_tick(core);
    }
}

int main(int argc, char **argv) {
    static session self;
    static rt_buffer file;
    if (argc != 3 && argc != 4) {
        replayer_fail(RTK_REPLAYER_CANT_RUN, "usage: replayer MATCH RESULT [NAME]");
    }
    replayer *core = &self.core;
    file = core->pending = core->checkpoints = core->save = core->delta = rt_growing(&core->memory);
    open_match(&self, argv[1], &file);
    build_game(core, self.trace);
    begin_result(&self, argv[2], argc == 4 ? argv[3] : "device");
    rtk_replayer_header header = rtk_replayer_native_header(core->method, core->adapter.state_type);
    rtk_replayer_write_header(replayer_sink(&core->checkpoints), &header);
    rtk_trace_cursor *cursor = rtk_trace_cursor_create(self.trace);
    uint64_t steps = 0;
    for (const rtk_step *step; cursor && (step = rtk_trace_next(cursor)); steps++) {
        play(&self, step);
    }
    core->memory.exhausted |= steps != rtk_trace_get_info(self.trace)->step_count;
    write_checkpoints_chunk(core);
    rtk_trace_cursor_destroy(cursor);
    replayer_drop_checkpoints(core);
    rtk_match_destroy(core->match);
    if (rtk_trace_writer_close(core->writer) != RTK_OK || fclose(self.result) != 0) {
        replayer_fail(RTK_REPLAYER_CANT_RUN, "can't write %s: %s", argv[2], strerror(errno));
    }
    printf("replayer: played %lu ticks, and wrote %s\n", (unsigned long)self.ticks, argv[2]);
    return 0;
}
