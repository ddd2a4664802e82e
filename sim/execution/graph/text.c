// Formats values as source code would write them.
#include "graph/text.h"

#include "graph/containers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    SHOWN_ITEMS = 8,
    SHOWN_BYTES = 16,
    SHOWN_CHARACTERS = 64,
};

text_out text_begin(char *text, size_t capacity) {
    *text = '\0';
    return (text_out){text, capacity, 0};
}

void text_add(text_out *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out->text + out->length, out->capacity - out->length, format, arguments);
    va_end(arguments);
    out->length += strlen(out->text + out->length);
}

static void add_float(text_out *out, uint64_t bits, size_t size) {
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value = {bits};
    text_add(out, "%.*g", size == 4 ? 9 : 17, size == 4 ? (double)value.narrow : value.wide);
}

static void add_number(text_out *out, const data_type *type, uint64_t value, size_t bit_count) {
    uint64_t mask = bit_count < 64 ? ((uint64_t)1 << bit_count) - 1 : UINT64_MAX;
    for (size_t i = 0; i < type->constants.count; i++) {
        if ((type->constants.items[i].value & mask) == value) {
            text_add(out, "%s", type->constants.items[i].name);
            return;
        }
    }
    if (type->kind == TYPE_FLOAT) {
        add_float(out, value, type->size);
    } else if (type->kind == TYPE_BOOL && value <= 1) {
        text_add(out, "%s", value ? "true" : "false");
    } else if (type->kind == TYPE_SIGNED && value > mask / 2) {
        text_add(out, "%" PRId64, (int64_t)(value | ~mask));
    } else {
        text_add(out, "%" PRIu64, value);
    }
}

static void add_string(text_out *out, const graph_memory *memory, const container_view *view,
                       size_t unit) {
    text_add(out, "\"");
    for (size_t i = 0; i < view->count && i < SHOWN_CHARACTERS; i++) {
        uint64_t code = graph_read_number(memory, view->data.start + i * unit, unit);
        if (code >= ' ' && code <= '~') {
            text_add(out, "%s%c", code == '"' || code == '\\' ? "\\" : "", (char)code);
        } else {
            text_add(out, "\\x%02" PRIx64, code);
        }
    }
    text_add(out, "\"%s", view->count > SHOWN_CHARACTERS ? "..." : "");
}

static bool add_container(text_out *out, const graph_memory *memory, graph_object container) {
    const library_type *type = &container.shape->library;
    container_view view = container_read(memory, container);
    if (view.is_damaged) {
        text_add(out, "invalid");
    } else if (type->kind == LIBRARY_STRING) {
        add_string(out, memory, &view, type->unit_bytes);
    } else if (type->kind == LIBRARY_FUNCTION && view.count) {
        text_add(out, "the function at 0x%" PRIx64, view.code);
    } else {
        text_add(out, "%zu element%s", view.count, view.count == 1 ? "" : "s");
    }
    container_view_free(&view);
    return type->kind == LIBRARY_STRING;
}

static void add_bytes(text_out *out, const graph_memory *memory, graph_object bytes) {
    for (size_t i = 0; i < bytes.size && i < SHOWN_BYTES; i++) {
        text_add(out, "%s%02" PRIx64, i ? " " : "",
                 graph_read_number(memory, bytes.address + i, 1));
    }
    text_add(out, "%s", bytes.size > SHOWN_BYTES ? " ..." : "");
}

static bool add_parts(text_out *out, const graph_memory *memory, graph_object whole) {
    size_t count = whole.is_array ? object_count(whole) : whole.shape->parts.count;
    record_origins origins = {{0}};
    if (!whole.is_array) {
        object_find_origins(memory, whole, &origins);
    }
    bool is_plain = true;
    text_add(out, "{");
    for (size_t i = 0; i < count && i < SHOWN_ITEMS && out->length + 1 < out->capacity; i++) {
        const shape_part *part = whole.is_array ? NULL : &whole.shape->parts.items[i];
        text_add(out, "%s", i ? ", " : "");
        is_plain &= text_add_value(
            out, memory, part ? object_part(whole, &origins, part) : object_item(whole, i), part);
    }
    text_add(out, "%s}", count > SHOWN_ITEMS ? ", ..." : "");
    return is_plain;
}

static bool add_choice(text_out *out, const graph_memory *memory, graph_object choice) {
    const shape_part *part = object_chosen_part(memory, choice);
    if (!part) {
        text_add(out, "empty");
        return true;
    }
    bool has_value = part->shape->kind != SHAPE_RECORD || part->shape->parts.count;
    if (choice.shape->library.kind != LIBRARY_OPTIONAL) {
        text_add(out, "%s%s", part->name ? part->name : "", has_value ? " " : "");
    } else {
        has_value = true;
    }
    return !has_value || text_add_value(out, memory, object_part(choice, NULL, part), part);
}

bool text_add_value(text_out *out, const graph_memory *memory, graph_object object,
                    const shape_part *part) {
    switch (object.is_array ? SHAPE_ARRAY : object.shape->kind) {
    case SHAPE_NUMBER:
        add_number(out, object.shape->type, object_number(memory, object, part),
                   part && part->bit_count ? part->bit_count : 8 * object.shape->size);
        return true;
    case SHAPE_BYTES: add_bytes(out, memory, object); return true;
    case SHAPE_CONTAINER: return add_container(out, memory, object);
    case SHAPE_CHOICE: return add_choice(out, memory, object);
    case SHAPE_POINTER: text_add(out, "..."); return false;
    default: return add_parts(out, memory, object);
    }
}
