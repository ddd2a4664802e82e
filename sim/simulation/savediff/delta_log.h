// A series of buffers, each stored as its changes from the one before.
#ifndef RETICK_SAVEDIFF_DELTA_LOG_H
#define RETICK_SAVEDIFF_DELTA_LOG_H

#include "base/byte_buffer.h"
#include "base/memory.h"

typedef struct delta_entry {
    size_t age;   // in ticks since the match began
    size_t order; // among all the comparisons of a run
    size_t size, changes_end;
} delta_entry;

// All zero is empty.
typedef struct delta_log {
    ARRAY_OF(delta_entry) entries;
    byte_buffer changes, latest;
} delta_log;

// Ages must rise. Returns how many bytes the log has grown by.
size_t delta_log_add(delta_log *log, size_t age, size_t order, byte_buffer next);
void delta_log_clear(delta_log *log);

// Reads a log forwards. Start it with its log and all else zero, and free `now.data` at the end.
typedef struct delta_cursor {
    const delta_log *log;
    size_t read_count;
    byte_buffer now;
} delta_cursor;

// Moves on to the last entry up to that age, and returns its bytes.
byte_buffer delta_cursor_seek(delta_cursor *cursor, size_t age);

#endif
