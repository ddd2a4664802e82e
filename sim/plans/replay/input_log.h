// Reads a plain text log of a match's inputs, in the format that docs/replay-and-shrink.md
// describes.
#ifndef RETICK_REPLAY_INPUT_LOG_H
#define RETICK_REPLAY_INPUT_LOG_H

#include "base/memory.h"

#include <retick/match.h>

enum {
    INPUT_LOG_MAX_TICKS = 5000000 // nearly a day, at 60 a second
};

typedef struct log_row {
    uint32_t tick; // from 1
    int line;
    char *cells; // one for each player, each ending in a zero byte
} log_row;

typedef struct input_log {
    const char *path;
    char *text;
    bool has_seed, starts_at_zero;
    uint64_t seed;
    uint32_t players;
    ARRAY_OF(log_row) rows;
} input_log;

// These return NULL, or an error that the caller frees, usually in the form "FILE:LINE: cause".

// Borrows the path. The caller clears the log even after an error.
char *input_log_read(const char *path, input_log *log);
void input_log_clear(input_log *log);
// Writes input_size bytes for each player who is present in the row, and sets their bits in
// *present.
char *input_log_decode(const input_log *log, const log_row *row, uint32_t input_size,
                       uint8_t *inputs, uint64_t *present);

#endif
