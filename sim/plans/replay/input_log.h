// A plain text log of a match's inputs, as docs/replay-and-shrink.md describes it.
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
    char *cells; // each player's, closed by a zero, one after another
} log_row;

typedef struct input_log {
    const char *path;
    char *text;
    bool has_seed, starts_at_zero;
    uint64_t seed;
    uint32_t players;
    ARRAY_OF(log_row) rows;
} input_log;

// These return NULL, or an error for the caller to free, as "FILE:LINE: cause" where it has a line.

// Borrows the path. Clear the log in any case.
char *input_log_read(const char *path, input_log *log);
void input_log_clear(input_log *log);
// Fills in the inputs of a row's present players, of input_size bytes each, and says who they are.
char *input_log_decode(const input_log *log, const log_row *row, uint32_t input_size,
                       uint8_t *inputs, uint64_t *present);

#endif
