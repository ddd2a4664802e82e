// Keeps the end of what a game prints, and gives it an empty standard input.
#include "sandbox/machine/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ssize_t output_write(sandbox *box, const char *bytes, size_t size) {
    machine_output *output = &box->output;
    size_t kept = size < SANDBOX_OUTPUT_BYTES ? size : SANDBOX_OUTPUT_BYTES;
    if (output->size + kept > 2 * SANDBOX_OUTPUT_BYTES) {
        memmove(output->text, output->text + output->size - SANDBOX_OUTPUT_BYTES,
                SANDBOX_OUTPUT_BYTES);
        output->size = SANDBOX_OUTPUT_BYTES;
    }
    for (const char *next = bytes + size - kept; next < bytes + size; next++) {
        output->text[output->size++] = (char)(*next ? *next : ' ');
    }
    output->total_bytes += size;
    return (ssize_t)size;
}

static ssize_t write_stream(void *box, const char *bytes, size_t size) {
    return output_write(box, bytes, size);
}

static ssize_t read_nothing(void *cookie, char *bytes, size_t size) {
    (void)cookie, (void)bytes, (void)size;
    return 0;
}

void output_open(sandbox *box) {
    libc_globals *variables = as_pointer(box->base + box->image->libc_globals_offset);
    box->output.text = must_have(malloc(2 * SANDBOX_OUTPUT_BYTES + 1));
    for (size_t i = 0; i < 3; i++) {
        cookie_io_functions_t functions = {.read = read_nothing, .write = write_stream};
        FILE *stream = must_have(fopencookie(box, i == 0 ? "r" : "w", functions));
        setvbuf(stream, NULL, _IONBF, 0);
        variables->streams[i] = box->output.streams[i] = stream;
    }
}

void output_close(sandbox *box) {
    for (size_t i = 0; i < 3; i++) {
        fclose(box->output.streams[i]);
    }
    free(box->output.text);
}

const char *sandbox_output(sandbox *box, uint64_t *dropped_bytes) {
    machine_output *output = &box->output;
    size_t shown = output->size < SANDBOX_OUTPUT_BYTES ? output->size : SANDBOX_OUTPUT_BYTES;
    if (dropped_bytes) {
        *dropped_bytes = output->total_bytes - shown;
    }
    output->text[output->size] = '\0';
    return output->text + output->size - shown;
}

void sandbox_print_line(sandbox *box, const char *text) {
    size_t length = strlen(text);
    output_write(box, text, length);
    output_write(box, "\n", length == 0 || text[length - 1] != '\n');
}
