// A trace file in memory, which tests write through a writer or by hand, and then open.
#ifndef RETICK_TESTS_TRACES_H
#define RETICK_TESTS_TRACES_H

#include "rig/rig.h"
#include "trace/chunks.h"

// A string literal without its terminating zero.
#define BYTES(literal) ((rtk_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

// Of "duel", the game with its own netcode that is recorded unless a test gives another.
enum {
    PLAYERS = 3,
    INPUT_BYTES = 5,
};

// Lowering its capacity makes writes fail.
extern rt_buffer written;
extern char problem[RTK_PROBLEM_BYTES];

// Both empty the file. The first fills in the struct's size, `write` and the allocator.
rtk_status try_to_begin_trace(rtk_trace_desc desc, rtk_trace_writer **writer);
rtk_trace_writer *begin_trace(const rtk_game *game);
void write_step(rtk_trace_writer *writer, rtk_step step);
void append_chunk(const char *kind, rtk_bytes body);
void expect_file_hash(uint64_t expected);

// Opens the start of the file, or gives NULL and sets `problem`. Close each before the next.
rtk_trace *open_first(size_t size);
// Opens the whole file, which must be valid. The trace lasts until the test ends.
const rtk_trace *open_written(void);
// Closes the writer first.
const rtk_trace *finish_trace(rtk_trace_writer *writer);

#endif
