// Serializes values from a worker to its parent. Both are one program, so the format may change.
#ifndef RETICK_BASE_REPLY_H
#define RETICK_BASE_REPLY_H

#include "base/pool.h"

void reply_write_number(FILE *reply, uint64_t number);
// The text may be NULL.
void reply_write_text(FILE *reply, const char *text);

// A game may have damaged the worker's memory, so nothing in a reply is trusted. Reading past the
// end or reading invalid data sets `damaged`, and yields 0 or NULL from then on.
typedef struct reply_reader {
    const char *at;
    size_t left;
    bool damaged;
} reply_reader;

uint64_t reply_read_number(reply_reader *reader);
// The text points into the reply.
const char *reply_read_text(reply_reader *reader);

#endif
