// Allocation that ends the process when memory runs out.
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *must_have(void *allocated) {
    if (!allocated) {
        fputs("retick: out of memory\n", stderr);
        _exit(2); // abort() would look like a crash of the game that is running
    }
    return allocated;
}

void *must_allocate(size_t count, size_t item_size) {
    return must_have(calloc(count ? count : 1, item_size ? item_size : 1));
}

char *must_copy(const char *text) {
    return text ? must_have(strdup(text)) : NULL;
}

char *must_vformat(const char *format, va_list arguments) {
    char *text;
    return must_have(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *must_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = must_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void *array_make_room(void *items, size_t count, size_t *capacity, size_t item_size) {
    if (count == *capacity) {
        *capacity = count ? count * 2 : 8;
        items = must_have(reallocarray(items, *capacity, item_size));
    }
    memset((char *)items + count * item_size, 0, item_size);
    return items;
}
