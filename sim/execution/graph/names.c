// Describes an address or a value of a graph for a message.
#include "debuginfo/symbols.h"
#include "graph/containers.h"
#include "graph/paths.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void set_declaration(graph_name *name, const char *file, int line) {
    snprintf(name->declared_at, sizeof name->declared_at, "%.80s:%d", basename(file), line);
}

// An element has no declaration of its own, so that of its container or pointer is given.
static void find_declaration(const graph *self, graph_place place, graph_name *name) {
    for (;;) {
        route along;
        path_route(self, place, &along);
        for (size_t i = along.count; i-- > 1;) {
            const shape_part *part = along.steps[i].part;
            if (part && part->file) {
                set_declaration(name, part->file, part->line);
                return;
            }
        }
        const graph_node *node = graph_get_node(self, place.node);
        if (!node->parent || path_is_anonymous(node)) {
            break;
        }
        place = (graph_place){node->parent, node->slot, .size = 1};
    }
    graph_variable variable = graph_variable_at(self->memory, place.address);
    declaration source =
        variable.section ? graph_variable_declaration(self->memory, &variable) : (declaration){0};
    if (source.file) {
        set_declaration(name, source.file, source.line);
    }
}

static void find_typed_ancestor(const graph *self, const graph_node *node, graph_name *name) {
    while (node->parent && (node->link == GRAPH_LINK_REST ||
                            path_is_anonymous(graph_get_node(self, node->parent)))) {
        node = graph_get_node(self, node->parent);
    }
    if (node->parent) {
        graph_format_path(self, (graph_place){node->parent, node->slot, .size = 1},
                          name->reached_from, sizeof name->reached_from);
    } else if (node->link == GRAPH_LINK_INSTANCE) {
        snprintf(name->reached_from, sizeof name->reached_from, "instance");
    }
}

// The characters of a string and the bits of a vector<bool> have no node.
static void name_in_container(const graph *self, graph_object container, uintptr_t address,
                              graph_name *name) {
    const library_type *type = &container.shape->library;
    name->is_internal = true;
    if (type->kind != LIBRARY_STRING && type->kind != LIBRARY_BITS) {
        return;
    }
    container_view view = container_read(self->memory, container);
    size_t offset = address - view.data.start;
    if (offset < view.data.size) {
        text_out out = {name->path, sizeof name->path, strlen(name->path)};
        text_add(&out, "[%zu]",
                 type->kind == LIBRARY_BITS ? offset * 8 : offset / type->unit_bytes);
        name->field = (sandbox_span){address, 1};
        name->is_internal = false;
    }
    container_view_free(&view);
}

// An address beside a node names the container that the node is in.
static graph_place place_of(const graph *self, uintptr_t address, bool *is_internal) {
    graph_position position = graph_position_of(self, address);
    const graph_node *node = graph_get_node(self, position.node);
    bool is_outside = (uint64_t)position.offset >= node->object.size;
    *is_internal = position.is_in_storage || (is_outside && node->link != GRAPH_LINK_POINTER &&
                                              node->parent && node->link != GRAPH_LINK_REST);
    if (is_outside) {
        return (graph_place){*is_internal ? node->parent : 0, node->slot, .size = 1};
    }
    return (graph_place){position.node, node->object.address + (uint64_t)position.offset,
                         .size = 1};
}

graph_name graph_name_of(const graph *self, uintptr_t address) {
    const graph_memory *memory = self->memory;
    graph_name name = {.field = {address, 1}};
    const sandbox_block *block = sandbox_block_at(&memory->blocks, address);
    if (block) {
        name.block = *block;
        sandbox_describe_site(&memory->map, block->site, name.allocated_at,
                              sizeof name.allocated_at);
    }
    bool is_known = block || graph_is_in_image(memory, address);
    graph_place place = is_known ? place_of(self, address, &name.is_internal) : (graph_place){0};
    if (!place.node && block) {
        text_out out = text_begin(name.path, sizeof name.path);
        text_add(&out, "byte %zu of ", (size_t)(address - block->start));
        path_add_block(&out, memory, block);
    }
    if (!place.node) {
        return name;
    }
    const graph_node *node = graph_get_node(self, place.node);
    route along;
    graph_object field = path_route(self, place, &along)->object;
    graph_format_path(self, place, name.path, sizeof name.path);
    shape_format(memory->types, field.shape, name.type, sizeof name.type);
    name.field = field.shape->type ? (sandbox_span){field.address, field.size} : name.field;
    name.is_inferred = node->is_inferred;
    find_declaration(self, place, &name);
    if (path_is_anonymous(node)) {
        find_typed_ancestor(self, node, &name);
    } else if (field.shape->kind == SHAPE_CONTAINER) {
        name_in_container(self, field, address, &name);
    }
    return name;
}

graph_name graph_name_in(sandbox *box, const graph_roots *roots, uintptr_t address) {
    graph_types *types = graph_types_open();
    graph_memory *memory = graph_memory_open(types, box);
    graph *whole = graph_walk(memory, roots);
    graph_name name = graph_name_of(whole, address);
    graph_free(whole);
    graph_memory_close(memory);
    graph_types_close(types);
    return name;
}

// ---- Values

// A pointer to a struct is named after the struct, and not after its first member.
static void add_target(text_out *out, const graph *self, const graph_shape *pointee,
                       uintptr_t address) {
    bool is_internal;
    graph_place place = place_of(self, address, &is_internal);
    char path[GRAPH_PATH_BYTES] = "a block";
    if (place.node && !is_internal) {
        graph_object whole = graph_get_node(self, place.node)->object;
        bool is_whole = !whole.is_array && (whole.address == address || pointee->is_polymorphic) &&
                        (!pointee->type || pointee->is_polymorphic);
        place = is_whole
                    ? (graph_place){place.node, whole.address, whole.size, .shape = whole.shape}
                    : (graph_place){place.node, address, pointee->size ? pointee->size : 1,
                                    .shape = pointee};
    }
    if (place.node) {
        graph_format_path(self, place, path, sizeof path);
    }
    bool is_prose =
        !place.node || is_internal || path_is_anonymous(graph_get_node(self, place.node));
    text_add(out, "%s%s", is_prose ? "into " : "&", path);
}

static void add_pointer(text_out *out, const graph *self, const graph_shape *pointee,
                        uintptr_t address) {
    char symbol[GRAPH_PATH_BYTES] = "a constant";
    uint64_t in_file;
    const sandbox_module *in = graph_module_at(self->memory, address, &in_file);
    switch (graph_classify(self->memory, address).kind) {
    case GRAPH_TO_NUMBER:
        if (address) {
            text_add(out, "0x%" PRIxPTR, address);
        } else {
            text_add(out, "null");
        }
        break;
    case GRAPH_TO_CONSTANT:
        if (in) {
            symbols_format_address(in->debug, in_file, symbol, sizeof symbol);
        }
        text_add(out, "%s", symbol);
        break;
    case GRAPH_TO_FREED: text_add(out, "into a freed block"); break;
    case GRAPH_TO_ELSEWHERE: text_add(out, "outside the game's state"); break;
    default: add_target(out, self, pointee, address);
    }
}

void graph_format_value(const graph *self, graph_place place, char *text, size_t capacity) {
    const graph_memory *memory = self->memory;
    text_out out = text_begin(text, capacity);
    if (!place.node) {
        text_add(&out, "absent");
        return;
    }
    route along;
    const route_step *last = path_route(self, place, &along);
    graph_object object = last->object;
    uintptr_t word =
        place.size == 8 ? graph_address_in(memory, graph_read_number(memory, place.address, 8)) : 0;
    if (object.is_array || object.shape->kind == SHAPE_BYTES) {
        object.address = place.address;
        object.size = place.size;
    }
    if (!object.is_array && object.shape->kind == SHAPE_POINTER) {
        add_pointer(&out, self, shape_item(memory->types, object.shape),
                    graph_pointer_value(memory, object));
    } else if (word && (object_is_storage(object) || shape_is_wide_integer(object.shape))) {
        add_pointer(&out, self, &memory->types->untyped, word);
    } else if (!object.is_array && object.shape->library.kind == LIBRARY_BITS && place.bit--) {
        container_view view = container_read(memory, object);
        bool is_set =
            graph_read_number(memory, view.data.start + place.bit / 8, 1) >> place.bit % 8 & 1;
        text_add(&out, "%s", is_set ? "true" : "false");
        container_view_free(&view);
    } else {
        object = object.shape->is_entry ? object_part(object, NULL, &object.shape->parts.items[1])
                                        : object;
        text_add_value(&out, memory, object, last->part);
    }
}
