// Stores a series of buffers as runs of changed bytes, and reads it back.
#include "savediff/delta_log.h"

#include <stdlib.h>
#include <string.h>

typedef struct run_head {
    uint32_t offset, size;
} run_head;

static void append(byte_buffer *to, const void *bytes, size_t size) {
    byte_buffer_resize(to, to->size + size);
    memcpy(to->data + to->size - size, bytes, size);
}

size_t delta_log_add(delta_log *log, size_t age, size_t order, byte_buffer next) {
    size_t size_before = log->changes.size;
    byte_buffer_resize(&log->latest, next.size);
    for (size_t at = next_difference(log->latest, next, 0); at != SIZE_MAX;) {
        size_t start = at, end;
        do {
            end = at + 1;
            at = next_difference(log->latest, next, end);
        } while (at != SIZE_MAX && at - end <= sizeof(run_head));
        append(&log->changes, &(run_head){(uint32_t)start, (uint32_t)(end - start)},
               sizeof(run_head));
        append(&log->changes, next.data + start, end - start);
        memcpy(log->latest.data + start, next.data + start, end - start);
    }
    *ARRAY_PUSH(&log->entries) = (delta_entry){age, order, next.size, log->changes.size};
    return log->changes.size - size_before + sizeof(delta_entry);
}

void delta_log_clear(delta_log *log) {
    free(log->entries.items);
    free(log->changes.data);
    free(log->latest.data);
    *log = (delta_log){0};
}

static void read_next(delta_cursor *cursor) {
    const delta_log *log = cursor->log;
    const delta_entry *entry = &log->entries.items[cursor->read_count];
    size_t at = cursor->read_count++ ? entry[-1].changes_end : 0;
    byte_buffer_resize(&cursor->now, entry->size);
    while (at < entry->changes_end) {
        run_head head;
        memcpy(&head, log->changes.data + at, sizeof head);
        memcpy(cursor->now.data + head.offset, log->changes.data + at + sizeof head, head.size);
        at += sizeof head + head.size;
    }
}

byte_buffer delta_cursor_seek(delta_cursor *cursor, size_t age) {
    while (cursor->read_count < cursor->log->entries.count &&
           cursor->log->entries.items[cursor->read_count].age <= age) {
        read_next(cursor);
    }
    return cursor->now;
}
