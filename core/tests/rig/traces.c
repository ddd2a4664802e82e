// Keeps the file that the tests of traces write, and opens copies of it.
#include "rig/traces.h"

#include "world/hash.h"

#include <retick/adapter.h>
#include <stdlib.h>

static uint8_t file[1 << 20];
rt_buffer written;
char problem[RTK_PROBLEM_BYTES];

static bool append(void *context, rtk_bytes bytes) {
    bool fits = bytes.size <= written.capacity - written.size;
    rt_put_bytes(context, bytes.data, bytes.size);
    return fits;
}

rtk_status try_to_begin_trace(rtk_trace_desc desc, rtk_trace_writer **writer) {
    written = rt_fixed(file, sizeof file);
    desc.struct_size = sizeof desc;
    desc.write = append;
    desc.context = &written;
    desc.allocator = counted_allocator();
    return rtk_trace_writer_create(&desc, writer);
}

rtk_trace_writer *begin_trace(const rtk_game *game) {
    static const rtk_adapter duel = {sizeof duel, "duel", .max_players = PLAYERS,
                                     .input_size = INPUT_BYTES};
    rtk_trace_desc desc = {.build = "1.2", .game = game, .adapter = game ? NULL : &duel};
    rtk_trace_writer *writer;
    cr_assert_eq(try_to_begin_trace(desc, &writer), RTK_OK);
    return writer;
}

void write_step(rtk_trace_writer *writer, rtk_step step) {
    step.struct_size = sizeof step;
    rtk_trace_write_step(writer, &step);
}

void append_chunk(const char *kind, rtk_bytes body) {
    rt_put_chunk(&written, kind, body);
}

void expect_file_hash(uint64_t expected) {
    unsigned long long hash = rt_hash(file, written.size);
    cr_expect_eq(hash, expected, "%#llx, not %#llx", hash, (unsigned long long)expected);
}

// A block of its own, so that a sanitizer sees any read past its end.
static uint8_t *copy_first(size_t size) {
    return memcpy(malloc(size ? size : 1), file, size);
}

rtk_trace *open_first(size_t size) {
    static uint8_t *copy;
    free(copy);
    copy = copy_first(size);
    rtk_trace *trace;
    rtk_status status =
        rtk_trace_open((rtk_bytes){copy, size}, counted_allocator(), &trace, problem);
    cr_assert_eq(status, trace ? RTK_OK : RTK_BAD_DATA);
    return trace;
}

static void close_trace(void *trace) {
    rtk_trace_close(trace);
}

const rtk_trace *open_written(void) {
    uint8_t *copy = copy_first(written.size);
    on_close(free, copy);
    rtk_trace *trace;
    rtk_trace_open((rtk_bytes){copy, written.size}, counted_allocator(), &trace, problem);
    cr_assert_not_null(trace, "%s", problem);
    on_close(close_trace, trace);
    return trace;
}

const rtk_trace *finish_trace(rtk_trace_writer *writer) {
    cr_assert_eq(rtk_trace_writer_close(writer), RTK_OK);
    return open_written();
}
