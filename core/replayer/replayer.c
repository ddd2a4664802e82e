// Small services for the replayer's other files.
#include "replayer.h"

#include <stdarg.h>
#include <stdlib.h>

void replayer_fail(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("replayer: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(status);
}

static void append(void *buffer, rtk_bytes bytes) {
    rt_put_bytes(buffer, bytes.data, bytes.size);
}

rtk_replayer_sink replayer_sink(rt_buffer *buffer) {
    return (rtk_replayer_sink){append, buffer};
}
