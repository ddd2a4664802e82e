// Asks the debug information each question about a type once, and checks the answer against memory.
#include "graph/inference.h"

#include "base/digest.h"
#include "debuginfo/demangle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAME_BYTES = 4096,
    TRIED_SLOTS = 256,
    TRIED_FUNCTIONS = 3, // the one that calls malloc may be a wrapper
    CHECKED_BYTES = 4096,
};

typedef enum question {
    QUESTION_VTABLE,
    QUESTION_FUNCTION,
    QUESTION_SITE,
    QUESTION_SIZE,
} question;

static uint64_t key_of(question kind, uint64_t first, uint64_t second) {
    return digest_bytes(kind, (uint64_t[]){first, second}, 2 * sizeof first);
}

static const graph_shape *recall(const graph_memory *memory, uint64_t key) {
    return shape_from_word(word_map_get(&memory->types->by_question, key));
}

static const graph_shape *remember(const graph_memory *memory, uint64_t key,
                                   const data_type *type) {
    const graph_shape *shape = shape_of(memory->types, type);
    word_map_set(&memory->types->by_question, key, (uintptr_t)shape);
    return shape;
}

// ---- Vtables

const data_type *infer_class_of_function(const graph_memory *memory, uintptr_t address) {
    uint64_t in_file;
    const sandbox_module *in = graph_module_at(memory, address, &in_file);
    if (!in) {
        return NULL;
    }
    uint64_t key = key_of(QUESTION_FUNCTION, (uintptr_t)in->debug, in_file);
    const graph_shape *known = recall(memory, key);
    return (known ? known
                  : remember(memory, key,
                             declaration_of_class_at(in->debug, in_file, &memory->types->reader)))
        ->type;
}

// Writes "Box" for "game::Box<game::Item>".
static void write_plain_name(const char *name, char text[NAME_BYTES]) {
    size_t length = 0;
    for (int depth = 0; *name && length + 1 < NAME_BYTES; name++) {
        depth += *name == '<';
        if (depth == 0) {
            text[length] = *name;
            length = *name == ':' ? 0 : length + 1;
        }
        depth -= *name == '>';
    }
    text[length] = '\0';
}

// Symbols and debug information spell template arguments differently, and neither tells apart the
// local classes of two files. A class's own virtual functions lead to it for certain.
static const data_type *class_by_functions(const graph_memory *memory, const char *name,
                                           uintptr_t slots, size_t slot_count) {
    char wanted[NAME_BYTES], found[NAME_BYTES];
    write_plain_name(name, wanted);
    for (size_t i = 0; i < slot_count && i < TRIED_SLOTS; i++) {
        const data_type *type =
            infer_class_of_function(memory, graph_read_number(memory, slots + 8 * i, 8));
        write_plain_name(type && type->name ? type->name : "", found);
        if (strcmp(found, wanted) == 0) {
            return type;
        }
    }
    return NULL;
}

static const data_type *class_of_vtable(const graph_memory *memory, const sandbox_module *in,
                                        uint64_t in_file, uintptr_t slots) {
    static const char prefix[] = "vtable for ", anonymous[] = "(anonymous namespace)::";
    // A class that has only virtual bases has no slots, so its vtable ends here.
    static_variable table = variables_find(debug_module_variables(in->debug), in_file - 1, false);
    char symbol[NAME_BYTES], text[NAME_BYTES];
    const char *whole = table.symbol ? table.symbol : "";
    snprintf(symbol, sizeof symbol, "%.*s", (int)strcspn(whole, "."), whole);
    demangle(symbol, text, sizeof text);
    if (strncmp(text, prefix, strlen(prefix)) != 0) {
        return NULL;
    }
    char *name = text + strlen(prefix), *hidden = strstr(name, anonymous);
    type_reader *reader = &memory->types->reader;
    const data_type *type = hidden ? NULL : type_reader_find(reader, name);
    type = type ? type
                : class_by_functions(memory, name, slots - (in_file - table.start), table.size / 8);
    if (!type && hidden) {
        memmove(hidden, hidden + strlen(anonymous), strlen(hidden + strlen(anonymous)) + 1);
        type = type_reader_find(reader, name);
    }
    return type;
}

graph_object infer_from_vtable(const graph_memory *memory, uintptr_t address) {
    uintptr_t slots = address % 8 ? 0 : graph_read_number(memory, address, 8);
    uint64_t in_file;
    const sandbox_module *in = slots % 8 ? NULL : graph_module_at(memory, slots, &in_file);
    if (!in) {
        return (graph_object){0};
    }
    uint64_t key = key_of(QUESTION_VTABLE, (uintptr_t)in->debug, in_file);
    const graph_shape *shape = recall(memory, key);
    shape = shape ? shape : remember(memory, key, class_of_vtable(memory, in, in_file, slots));
    uint64_t offset_to_top = graph_read_number(memory, slots - 16, 8);
    return (graph_object){address + offset_to_top,
                          0 - offset_to_top < shape->size ? shape->size : 0, shape, false};
}

// ---- Sites and sizes

// Returns how many addresses the block holds, or -1 if one lies where the shape has a plain number.
static int count_fitting_addresses(const graph_memory *memory, const sandbox_block *block,
                                   const graph_shape *shape) {
    int count = 0;
    route to;
    for (size_t at = 0; at + 8 <= block->size && at < CHECKED_BYTES; at += 8) {
        if (!graph_address_in(memory, graph_read_number(memory, block->start + at, 8))) {
            continue;
        }
        graph_object whole = object_make(shape, block->start, block->size);
        const graph_shape *field =
            route_find(memory, whole, block->start + at, 0, &to)->object.shape;
        if (!field->has_edges && field->size > 1) {
            return -1;
        }
        count += !shape->type || field->kind == SHAPE_POINTER || field->kind == SHAPE_CONTAINER;
    }
    return count;
}

// Returns how many different structs of the size are pointed to, up to 2, and sets the last.
static size_t find_pointee(graph_types *types, const type_list *locals, size_t size,
                           const data_type **found) {
    size_t count = 0;
    for (size_t i = 0; i < locals->count && count < 2; i++) {
        const data_type *each = locals->items[i];
        each = each->kind == TYPE_POINTER ? type_reader_target(&types->reader, each) : NULL;
        if (each && each->kind == TYPE_STRUCT && each->size == size && !each->is_incomplete) {
            count += count == 0 || !shape_is_same(shape_of(types, each), shape_of(types, *found));
            *found = each;
        }
    }
    return count;
}

static const data_type *struct_at_site(const graph_memory *memory, const sandbox_block *block) {
    uint32_t offsets[SANDBOX_SITE_CALLS];
    size_t call_count = sandbox_site_calls(block->site, offsets), count = 0, tried = 0;
    const data_type *found = NULL;
    for (size_t i = 0; i < call_count && count == 0 && tried < TRIED_FUNCTIONS; i++) {
        uint64_t in_file;
        const sandbox_module *in =
            graph_module_at(memory, memory->map.image_start + offsets[i], &in_file);
        if (in && !in->is_runtime) {
            type_list locals = {0};
            declaration_list_local_types(in->debug, in_file, &memory->types->reader, &locals);
            count = find_pointee(memory->types, &locals, block->size, &found);
            free((void *)locals.items);
            tried++;
        }
    }
    return count == 1 ? found : NULL;
}

const graph_shape *infer_from_site(const graph_memory *memory, const sandbox_block *block) {
    uint64_t key = key_of(QUESTION_SITE, block->site, block->size);
    const graph_shape *shape = recall(memory, key);
    shape = shape ? shape : remember(memory, key, struct_at_site(memory, block));
    return shape->type && count_fitting_addresses(memory, block, shape) >= 0 ? shape : NULL;
}

static const data_type *struct_of_size(const graph_memory *memory, size_t size) {
    const data_type *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < memory->map.modules.count && count == 0; i++) {
        const sandbox_module *each = &memory->map.modules.items[i];
        count = each->is_runtime
                    ? 0
                    : declaration_of_struct(each->debug, size, &memory->types->reader, &found);
    }
    return found;
}

// The game's structs say nothing about what a library without debug information allocates.
static bool may_be_described(const graph_memory *memory, const sandbox_block *block) {
    uint32_t offsets[SANDBOX_SITE_CALLS];
    for (size_t i = 0, count = sandbox_site_calls(block->site, offsets); i < count; i++) {
        uint64_t in_file;
        const sandbox_module *in =
            graph_module_at(memory, memory->map.image_start + offsets[i], &in_file);
        if (in && !in->is_runtime) {
            return debug_module_dwarf(in->debug) != NULL;
        }
    }
    return true;
}

const graph_shape *infer_from_size(const graph_memory *memory, const sandbox_block *block,
                                   bool needs_pointer) {
    if (needs_pointer && (!may_be_described(memory, block) ||
                          count_fitting_addresses(memory, block, &memory->types->untyped) == 0)) {
        return NULL;
    }
    uint64_t key = key_of(QUESTION_SIZE, block->size, memory->map.modules.count);
    const graph_shape *shape = recall(memory, key);
    shape = shape ? shape : remember(memory, key, struct_of_size(memory, block->size));
    return shape->type && count_fitting_addresses(memory, block, shape) >= needs_pointer ? shape
                                                                                         : NULL;
}
