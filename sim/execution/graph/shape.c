// Works out the shape of each type, once.
#include "graph/shape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

graph_types *graph_types_open(void) {
    graph_types *types = must_allocate(1, sizeof *types);
    types->untyped = (graph_shape){.kind = SHAPE_BYTES, .has_edges = true};
    return types;
}

void graph_types_close(graph_types *types) {
    if (!types) {
        return;
    }
    for (size_t i = 0; i < types->shapes.count; i++) {
        free(types->shapes.items[i]->parts.items);
        free(types->shapes.items[i]->virtual_bases.items);
        free(types->shapes.items[i]);
    }
    for (size_t i = 0; i < types->names.count; i++) {
        free(types->names.items[i]);
    }
    free((void *)types->shapes.items);
    free((void *)types->names.items);
    free(types->by_type.entries);
    free(types->by_question.entries);
    type_reader_free(&types->reader);
    free(types);
}

static graph_shape *new_shape(graph_types *types, const data_type *type) {
    graph_shape *shape = must_allocate(1, sizeof *shape);
    *shape = (graph_shape){.type = type, .size = type->size};
    *ARRAY_PUSH(&types->shapes) = shape;
    return shape;
}

static const char *numbered_name(graph_types *types, size_t number) {
    char *name = must_format("get<%zu>()", number);
    *ARRAY_PUSH(&types->names) = name;
    return name;
}

static void add_part(graph_shape *shape, shape_part part) {
    *ARRAY_PUSH(&shape->parts) = part;
    shape->has_edges |= part.shape->has_edges;
    shape->has_pointers |= part.shape->has_pointers;
}

static shape_part part_for(graph_types *types, const data_member *member) {
    return (shape_part){
        member->name,      shape_of(types, member->type), member->offset,      member->first_bit,
        member->bit_count, .file = member->file,          .line = member->line};
}

// ---- Records

// Each element of a tuple is the only member of a base whose first argument is its position.
static const char *tuple_element_name(graph_types *types, const data_type *holder) {
    const char *name = library_name(holder);
    bool is_element = name && (strncmp(name, "_Head_base<", strlen("_Head_base<")) == 0 ||
                               strncmp(name, "__tuple_leaf<", strlen("__tuple_leaf<")) == 0);
    return is_element ? numbered_name(types, strtoul(strchr(name, '<') + 1, NULL, 10)) : NULL;
}

static void add_members(graph_types *types, graph_shape *shape, const data_type *record,
                        uint32_t origin, size_t offset);

static void add_member(graph_types *types, graph_shape *shape, const data_type *record,
                       const data_member *member, uint32_t origin) {
    shape_part part = part_for(types, member);
    part.origin = origin;
    if (!part.name && part.shape->kind == SHAPE_RECORD) {
        add_members(types, shape, member->type, origin, member->offset);
        return;
    }
    if (!part.name && member->type->kind == TYPE_UNION && member->type->members.count) {
        part.name = member->type->members.items[0].name;
    }
    bool is_lambda = !record->name || strstr(record->name, "<lambda(");
    if (is_lambda && !library_name(record) && part.name && strncmp(part.name, "__", 2) == 0) {
        part.name += 2; // gcc puts this before the name of each capture
    }
    const char *element = tuple_element_name(types, record);
    part.name = element ? element : part.name;
    if (library_name(record)) {
        part.file = NULL; // the game's own declaration says more
    }
    shape->is_polymorphic |= part.name && strncmp(part.name, "_vptr", strlen("_vptr")) == 0;
    if (part.shape->kind != SHAPE_RECORD || part.shape->parts.count) {
        add_part(shape, part);
    }
}

static void add_virtual_base(graph_types *types, graph_shape *shape, const data_type *record,
                             shape_base added) {
    const graph_shape *base = shape_of(types, added.base.type);
    for (size_t i = 0; i < shape->virtual_bases.count; i++) {
        if (shape_is_same(shape_of(types, shape->virtual_bases.items[i].base.type), base)) {
            return;
        }
    }
    if (shape->virtual_bases.count < MAX_VIRTUAL_BASES) {
        *ARRAY_PUSH(&shape->virtual_bases) = added;
        shape->is_polymorphic = true;
        add_member(types, shape, record, &(data_member){.type = added.base.type},
                   (uint32_t)shape->virtual_bases.count);
    }
}

static void add_members(graph_types *types, graph_shape *shape, const data_type *record,
                        uint32_t origin, size_t offset) {
    for (size_t i = 0; i < record->members.count; i++) {
        data_member member = record->members.items[i];
        member.offset += offset;
        add_member(types, shape, record, &member, origin);
    }
    for (size_t i = 0; i < record->virtual_bases.count; i++) {
        add_virtual_base(types, shape, record,
                         (shape_base){record->virtual_bases.items[i], origin, offset});
    }
}

static void make_record(graph_types *types, graph_shape *shape) {
    shape->kind = SHAPE_RECORD;
    add_members(types, shape, shape->type, 0, 0);
    if (shape->parts.count == 0) {
        return;
    }
    shape_part *last = &shape->parts.items[shape->parts.count - 1];
    // Before C99, a flexible array member was written with one item.
    shape->is_flexible = last->shape->kind == SHAPE_ARRAY && last->shape->type->count <= 1 &&
                         !last->origin && last->offset > 0;
    // Such as the only member of std::atomic, which source code never names.
    if (shape->parts.count == 1 && library_name(shape->type) && last->name && *last->name == '_') {
        last->name = NULL;
    }
}

// ---- Choices

static void make_rust_enum(graph_types *types, graph_shape *shape) {
    const data_type *type = shape->type;
    if (type->variants.items[0].member > 0) {
        shape->library.offsets[0] = type->members.items[0].offset;
        shape->library.unit_bytes = type->members.items[0].type->size;
    }
    for (size_t i = 0; i < type->variants.count; i++) {
        const enum_variant *variant = &type->variants.items[i];
        shape_part part = part_for(types, &type->members.items[variant->member]);
        part.selector = variant->value;
        part.is_default = variant->is_default;
        add_part(shape, part);
    }
}

static void make_choice(graph_types *types, graph_shape *shape) {
    const library_type *library = &shape->library;
    shape->kind = SHAPE_CHOICE;
    if (library->kind == LIBRARY_OPTIONAL) {
        add_part(shape, (shape_part){"value()", shape_of(types, library->item), library->offsets[1],
                                     .selector = 1});
    } else if (library->kind == LIBRARY_VARIANT) {
        const data_type *each;
        for (size_t i = 0; (each = library_alternative(&types->reader, shape->type, i)); i++) {
            add_part(shape, (shape_part){numbered_name(types, i), shape_of(types, each),
                                         library->offsets[1], .selector = i});
        }
    } else {
        make_rust_enum(types, shape);
    }
}

// Returns the size of the container that a member points to, unless another's has that size too.
static size_t held_container_bytes(graph_types *types, const data_type *whole, size_t index) {
    size_t size = 0;
    for (size_t n = 0; n < whole->members.count; n++) {
        const data_type *each = whole->members.items[(index + n) % whole->members.count].type;
        each = each->kind == TYPE_POINTER ? type_reader_target(&types->reader, each) : NULL;
        if (n == 0 ? !each || library_recognize(&types->reader, each).kind < LIBRARY_VECTOR
                   : each && each->size == size) {
            return 0;
        }
        size = n == 0 ? each->size : size;
    }
    return size;
}

// A JSON value or the like keeps its containers behind a union of pointers. The size of the block
// tells which is in use, so that is each part's selector.
static void make_union(graph_types *types, graph_shape *shape) {
    const data_type *type = shape->type;
    for (size_t i = 0; i < type->members.count; i++) {
        size_t size = held_container_bytes(types, type, i);
        if (size) {
            shape_part part = part_for(types, &type->members.items[i]);
            part.selector = size;
            add_part(shape, part);
        }
    }
    graph_shape *bytes = shape->parts.count ? new_shape(types, type) : shape;
    bytes->kind = SHAPE_BYTES;
    bytes->has_edges = true;
    if (bytes != shape) {
        shape->kind = SHAPE_CHOICE;
        add_part(shape, (shape_part){.shape = bytes, .is_default = true});
    }
}

// ---- All kinds

static void classify(graph_types *types, graph_shape *shape) {
    const data_type *type = shape->type;
    library_kind library = shape->library.kind;
    if (library >= LIBRARY_VECTOR) {
        shape->kind = SHAPE_CONTAINER;
        shape->has_edges = true;
    } else if (library >= LIBRARY_OPTIONAL || type->variants.count) {
        make_choice(types, shape);
    } else if (library || type->kind == TYPE_POINTER) {
        shape->kind = SHAPE_POINTER;
        shape->has_edges = shape->has_pointers = true;
    } else if (data_type_is_scalar(type)) {
        shape->kind = SHAPE_NUMBER;
        shape->has_edges = type->kind <= TYPE_UNSIGNED && type->size == sizeof(uintptr_t);
    } else if (type->kind == TYPE_ARRAY) {
        shape->kind = SHAPE_ARRAY;
        const graph_shape *item = shape_item(types, shape);
        shape->has_edges = item->has_edges || (item->size == 1 && type->count - 1 >= 7);
        shape->has_pointers = item->has_pointers;
    } else if (type->kind == TYPE_UNION || type->is_incomplete) {
        make_union(types, shape);
    } else {
        make_record(types, shape);
    }
}

const graph_shape *shape_of(graph_types *types, const data_type *type) {
    if (!type) {
        return &types->untyped;
    }
    uint64_t known = word_map_get(&types->by_type, (uintptr_t)type);
    if (known) {
        return shape_from_word(known);
    }
    graph_shape *shape = new_shape(types, type);
    shape->library = library_recognize(&types->reader, type);
    classify(types, shape);
    word_map_set(&types->by_type, (uintptr_t)type, (uintptr_t)shape);
    return shape;
}

static size_t align_for(size_t offset, const data_type *type) {
    return type->alignment ? (offset + type->alignment - 1) / type->alignment * type->alignment
                           : offset;
}

// Paths then read prices["iron"], and not prices["iron"].second. If only a library's code uses the
// entries, no pair is described, and its layout follows from the map's own arguments.
static const graph_shape *entry_shape(graph_types *types, const data_type *map,
                                      const data_type *pair) {
    data_member key = {.type = type_reader_argument(&types->reader, map, 0)};
    data_member value = {.type = type_reader_argument(&types->reader, map, 1)};
    if (pair) {
        key = library_member(pair, "first");
        value = library_member(pair, "second");
    }
    if (!key.type || !value.type ||
        (!pair && (key.type->is_incomplete || value.type->is_incomplete))) {
        return &types->untyped;
    }
    const data_type *widest = key.type->alignment > value.type->alignment ? key.type : value.type;
    graph_shape *shape = new_shape(types, pair ? pair : widest);
    if (!pair) {
        value.offset = align_for(key.type->size, value.type);
        shape->size = align_for(value.offset + value.type->size, widest);
    }
    shape->kind = SHAPE_RECORD;
    shape->is_entry = true;
    add_part(shape, (shape_part){"key()", shape_of(types, key.type), .offset = key.offset});
    add_part(shape, (shape_part){NULL, shape_of(types, value.type), .offset = value.offset});
    return shape;
}

const graph_shape *shape_item(graph_types *types, const graph_shape *shape) {
    if (!shape->has_item) {
        const data_type *item = shape->library.kind ? shape->library.item
                                : shape->kind == SHAPE_ARRAY
                                    ? shape->type->item
                                    : type_reader_target(&types->reader, shape->type);
        item = item && item->size ? item : NULL;
        graph_shape *cached = (graph_shape *)shape;
        cached->item =
            shape->library.is_map ? entry_shape(types, shape->type, item) : shape_of(types, item);
        cached->has_item = true;
    }
    return shape->item;
}

bool shape_is_same(const graph_shape *left, const graph_shape *right) {
    if (left == right || left->kind != right->kind || left->size != right->size || !left->type ||
        !right->type) {
        return left == right;
    }
    if (left->kind == SHAPE_ARRAY) {
        return shape_is_same(left->item, right->item);
    }
    const char *name = left->type->name, *other = right->type->name;
    return left->is_entry == right->is_entry && left->parts.count == right->parts.count &&
           strcmp(name ? name : "", other ? other : "") == 0;
}

void shape_format(graph_types *types, const graph_shape *shape, char *text, size_t capacity) {
    const data_type *type = shape->type;
    snprintf(text, capacity, "%s", type && type->name ? type->name : "");
    if (!type || type->name || (shape->kind != SHAPE_ARRAY && shape->kind != SHAPE_POINTER)) {
        return;
    }
    const data_type *inner = type->item ? type->item : type_reader_target(&types->reader, type);
    shape_format(types, shape_of(types, inner), text, capacity);
    size_t length = strlen(text);
    if (shape->kind == SHAPE_ARRAY) {
        // An outer dimension is written before the inner ones.
        char *dimensions = strchr(text, '[');
        char *after = must_copy(dimensions ? dimensions : "");
        length -= strlen(after);
        snprintf(text + length, capacity - length, "[%zu]%s", type->count, after);
        free(after);
    } else {
        snprintf(text + length, capacity - length, "%s %c", inner ? "" : "void",
                 type->is_reference ? '&' : '*');
    }
}
