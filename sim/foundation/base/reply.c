// Writes numbers and text into a worker's reply, and reads them back safely.
#include "base/reply.h"

#include <stdlib.h>
#include <string.h>

void reply_write_number(FILE *reply, uint64_t number) {
    fwrite(&number, sizeof number, 1, reply);
}

void reply_write_text(FILE *reply, const char *text) {
    reply_write_number(reply, text ? strlen(text) + 1 : 0);
    if (text) {
        fwrite(text, 1, strlen(text) + 1, reply);
    }
}

static const char *take(reply_reader *reader, uint64_t size) {
    reader->damaged |= size > reader->left;
    if (reader->damaged) {
        return NULL;
    }
    reader->left -= size;
    reader->at += size;
    return reader->at - size;
}

uint64_t reply_read_number(reply_reader *reader) {
    uint64_t number = 0;
    const char *bytes = take(reader, sizeof number);
    if (bytes) {
        memcpy(&number, bytes, sizeof number);
    }
    return number;
}

const char *reply_read_text(reply_reader *reader) {
    uint64_t size = reply_read_number(reader);
    const char *text = size ? take(reader, size) : NULL;
    reader->damaged |= text && text[size - 1] != '\0';
    return reader->damaged ? NULL : text;
}
