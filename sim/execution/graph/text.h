// Writes the values that need no graph: numbers, strings and the keys of maps.
#ifndef RETICK_GRAPH_TEXT_H
#define RETICK_GRAPH_TEXT_H

#include "graph/object.h"

// Text in a caller's buffer, which is cut off when that is full.
typedef struct text_out {
    char *text;
    size_t capacity, length;
} text_out;

text_out text_begin(char *text, size_t capacity);
__attribute__((format(printf, 2, 3))) void text_add(text_out *out, const char *format, ...);
// `part` is the object's own, or NULL. False if the object has a pointer, which it writes as "...".
bool text_add_value(text_out *out, const graph_memory *memory, graph_object object,
                    const shape_part *part);

#endif
