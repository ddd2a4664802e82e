// Trace files, chunk by chunk, with their checksums corrected. One that opens must give all that it
// promises, play or fail cleanly, and have metadata that survives being written again.
#include "support/games.h"

#include "cluster/run_metadata.h"
#include "trace/chunks.h"

enum {
    AS_IT_IS = 0x80, // in the input's first byte: the rest is the file, and not its chunks
};

const char *const goals[] = {"a played check", "a kept world",    "a plan",
                             "a finding",      "a cut-off trace", NULL};

static rtk_trace *try_to_open(rtk_bytes file) {
    rtk_trace *trace;
    char problem[RTK_PROBLEM_BYTES] = "";
    rtk_status status = rtk_trace_open(file, bounded_allocator, &trace, problem);
    REQUIRE(trace ? status == RTK_OK : status == RTK_BAD_DATA && *problem, "opening gave %s",
            rtk_status_name(status));
    return trace;
}

static void read_all(const rtk_trace *trace) {
    const rtk_trace_info *info = rtk_trace_get_info(trace);
    rtk_trace_cursor *cursor = rtk_trace_cursor_create(trace);
    uint64_t end = 0;
    for (const rtk_step *step; (step = rtk_trace_next(cursor)); end = step->index + 1) {
        REQUIRE(step->index >= end && rtk_trace_machine_name(trace, step->machine),
                "a step is out of order, or has no machine");
    }
    REQUIRE(end == info->step_count, "the trace has another number of steps than it says");
    rtk_trace_cursor_destroy(cursor);
    for (uint32_t i = 0; i < info->world_count; i++) {
        REQUIRE(strlen(rtk_trace_get_world(trace, i)->machine) < SIZE_MAX, "a world has no name");
        rtk_trace_each_field(trace, i, format_field, NULL);
    }
    reach_if(info->world_count, "a kept world");
    reach_if(!info->whole, "a cut-off trace");
}

// Writes the trace's metadata into an empty trace. Gives nothing if it is malformed.
static rt_buffer copy_facts(const rtk_trace *trace) {
    rt_buffer file = rt_growing(&plain_memory);
    run_metadata metadata = {0};
    if (!run_metadata_read(trace, &metadata)) {
        rtk_trace_writer *writer = open_writer(full_game(ADAPTED, 1), &file);
        run_metadata_write(writer, &metadata);
        rtk_trace_writer_close(writer);
        reach_if(metadata.has_plan && metadata.steps.actions.count == ACTION_KIND_COUNT, "a plan");
        reach_if(metadata.has_finding, "a finding");
    }
    plan_clear(&metadata.steps);
    run_metadata_clear(&metadata);
    return file;
}

static void check_facts(const rtk_trace *trace) {
    rt_buffer first = copy_facts(trace);
    if (first.size) {
        rtk_trace *copy = try_to_open(contents_of(&first));
        rt_buffer second = copy_facts(copy);
        REQUIRE(equal_bytes(contents_of(&first), contents_of(&second)),
                "a run's metadata changes when it is written and read");
        rtk_trace_close(copy);
        rt_buffer_free(&second);
    }
    rt_buffer_free(&first);
}

void run_input(uint8_t choice, rt_reader in) {
    rt_buffer file = rt_growing(&plain_memory);
    if (choice & AS_IT_IS) {
        append_to_buffer(&file, rest_of(in));
    } else {
        rt_put_bytes(&file, RT_TRACE_SIGNATURE, RT_SIGNATURE_BYTES);
        rt_put_uint(&file, RTK_TRACE_VERSION, 4);
        for (rt_reader piece; next_piece(&in, &piece);) {
            const char *kind = (const char *)rt_get_bytes(&piece, RT_KIND_BYTES);
            rt_put_chunk(&file, kind ? kind : "DONE", rest_of(piece));
        }
    }
    uint8_t *bytes = exact_copy(contents_of(&file));
    rtk_trace *trace = try_to_open((rtk_bytes){bytes, file.size});
    if (trace) {
        read_all(trace);
        check_facts(trace);
        play_trace(trace, (Flavour)((choice & ~AS_IT_IS) % FLAVOURS));
    }
    rtk_trace_close(trace);
    free(bytes);
    rt_buffer_free(&file);
}

// ---- Seeds

static void write_facts(rtk_trace_writer *writer) {
    run_metadata metadata = {.seed = 7, .game = "full.so", .has_plan = true, .has_finding = true};
    metadata.found = (finding){.kind = FINDING_DESYNC, .message = "they differ", .machine = "a"};
    *ARRAY_PUSH(&metadata.settings) = (game_setting){"level", "2"};
    *ARRAY_PUSH(&metadata.ignored) = "camera";
    ARRAY_PUSH(&metadata.environment)->slot = 1;
    for (action_kind kind = 0; kind < ACTION_KIND_COUNT; kind++) {
        action step = {.at_us = kind, .kind = kind, .machine = "a"};
        if (kind == ACTION_COMMAND) {
            step.peer = step.text = step.data = "Heal";
            step.data_size = 2;
        }
        plan_add(&metadata.steps, &step);
    }
    plan_expect(&metadata.steps, &(expected_finding){FINDING_DESYNC, .machine = "a"});
    plan_require(&metadata.steps, "won");
    run_metadata_write(writer, &metadata);
    plan_clear(&metadata.steps);
    run_metadata_clear(&metadata);
}

// Keeps the first chunk of each of these kinds.
static void write_seed(const char *name, Flavour flavour, const char *kinds) {
    rt_buffer file = record_match(flavour, write_facts);
    rt_buffer seed = rt_growing(&plain_memory);
    for (; *kinds; kinds += RT_KIND_BYTES) {
        rt_reader in = rt_reading(file.data + RT_FILE_HEAD_BYTES, file.size - RT_FILE_HEAD_BYTES);
        rt_trace_chunk chunk;
        do {
            REQUIRE(rt_get_chunk(&in, true, &chunk) == RT_CHUNK_WHOLE, "no chunk %.4s", kinds);
        } while (!rt_chunk_is(&chunk, kinds));
        put_piece(&seed, *chunk.kind, (rtk_bytes){chunk.kind + 1, RT_KIND_BYTES - 1});
        append_to_buffer(&seed, rest_of(chunk.body));
    }
    save_seed(name, flavour, &seed);
    rt_buffer_free(&file);
}

void write_seeds(void) {
    write_seed("ecs-steps", WITH_SECRETS, "GAMESTEP");
    write_seed("ecs-world", WITH_SECRETS, "GAMEWRLDDONE");
    write_seed("adapter-steps", ADAPTED, "GAMESTEPWRLDDONE");
    write_seed("metadata", ADAPTED, "GAMErun planfindDONE");
    rt_buffer file = record_match(ADAPTED_WITH_LOCAL_SAVES, NULL);
    save_seed("whole-file", ADAPTED_WITH_LOCAL_SAVES | AS_IT_IS, &file);
}
