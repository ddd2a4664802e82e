// Follows the links of each library's containers, and checks each before it is used.
//
// Every reader returns false if the container is damaged. The layouts of nodes are part of each
// library's ABI, and debug information often lacks them.
#include "graph/containers.h"

#include "graph/inference.h"

#include <stdlib.h>

enum {
    WORD = 8,
    MAX_TREE_DEPTH = 128,
    GNU_FUNCTOR_BYTES = 16,
    LLVM_FUNCTOR_BYTES = 32,
};

typedef struct reading {
    const graph_memory *memory;
    const library_type *type;
    uintptr_t at[3]; // the members that library_types.c lists
    bool is_gnu;
    container_view *view;
} reading;

static uint64_t word(const reading *self, uintptr_t address) {
    return graph_read_number(self->memory, address, WORD);
}

static size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

// ---- Elements that lie together

static bool set_data(reading *self, uintptr_t start, size_t count, size_t item_size,
                     size_t capacity_bytes) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > capacity_bytes) {
        return false;
    }
    self->view->count = count;
    self->view->data = (sandbox_span){start, size};
    self->view->buffer = (sandbox_span){start, capacity_bytes};
    return size == 0 || graph_is_live(self->memory, start, size);
}

static bool read_rust_vector(reading *self, size_t item_size) {
    return set_data(self, word(self, self->at[0]), word(self, self->at[1]), item_size,
                    word(self, self->at[2]) * item_size);
}

static bool read_vector(reading *self) {
    size_t item_size = self->view->item->size;
    if (self->type->vendor == VENDOR_RUST) {
        return read_rust_vector(self, item_size);
    }
    item_size = item_size ? item_size : 1;
    uintptr_t start = word(self, self->at[0]), end = word(self, self->at[1]);
    return (end - start) % item_size == 0 &&
           set_data(self, start, (end - start) / item_size, item_size,
                    word(self, self->at[1] + WORD) - start);
}

static bool read_bits(reading *self) {
    uintptr_t start = word(self, self->at[0]), after = self->at[1] + WORD;
    size_t count = self->is_gnu ? (word(self, self->at[1]) - start) * 8 +
                                      graph_read_number(self->memory, after, 4)
                                : word(self, self->at[1]);
    size_t capacity = self->is_gnu ? word(self, after + WORD) - start : word(self, after) * WORD;
    bool is_valid = set_data(self, start, count / 8 + (count % 8 > 0), 1, capacity);
    self->view->count = count;
    return is_valid;
}

static bool read_string(reading *self) {
    uintptr_t at = self->at[0];
    size_t unit = self->type->unit_bytes;
    if (self->type->vendor == VENDOR_RUST) {
        return read_rust_vector(self, 1);
    }
    uint64_t first = word(self, at), length = word(self, at + WORD),
             third = word(self, at + 2 * WORD);
    if (self->is_gnu) {
        return set_data(self, first, length, unit,
                        first == at + 2 * WORD ? 2 * WORD : (third + 1) * unit);
    }
    return first & 1 ? set_data(self, third, length, unit, (first - 1) * unit)
                     : set_data(self, at + unit, (first & 0xff) >> 1, unit, 3 * WORD - unit);
}

// ---- Deques

// `first` counts elements from the start of the chunk that `map` points to.
static bool read_chunks(reading *self, sandbox_span map, size_t chunk_items, size_t first,
                        size_t count) {
    container_view *view = self->view;
    size_t item_size = view->item->size, room = map.size / WORD * chunk_items;
    if ((map.size && !graph_is_live(self->memory, map.start, map.size)) || first > room ||
        count > room - first) {
        return false;
    }
    for (uintptr_t at = map.start; at < map.start + map.size; at += WORD) {
        sandbox_span chunk = {word(self, at), chunk_items * item_size};
        if (!graph_is_live(self->memory, chunk.start, chunk.size)) {
            return false;
        }
        *ARRAY_PUSH(&view->chunks) = chunk;
    }
    for (size_t i = first; i < first + count && i / chunk_items < view->chunks.count; i++) {
        *ARRAY_PUSH(&view->elements) =
            view->chunks.items[i / chunk_items].start + i % chunk_items * item_size;
    }
    return true;
}

static bool read_deque(reading *self) {
    size_t item_size = self->view->item->size;
    uintptr_t map = self->at[0], start = self->at[1], finish = self->at[2];
    if (item_size == 0) {
        return false;
    }
    if (!self->is_gnu) {
        uintptr_t begin = word(self, map + WORD);
        self->view->buffer =
            (sandbox_span){word(self, map), word(self, map + 3 * WORD) - word(self, map)};
        return read_chunks(self, (sandbox_span){begin, word(self, map + 2 * WORD) - begin},
                           item_size < 256 ? 4096 / item_size : 16, word(self, start),
                           word(self, start + WORD));
    }
    // Each end is an iterator: the element, the start and end of its chunk, and its map entry.
    size_t chunk_items = item_size < 512 ? 512 / item_size : 1;
    uintptr_t begin = word(self, start + 3 * WORD), span = word(self, finish + 3 * WORD) - begin;
    size_t first = (word(self, start) - word(self, start + WORD)) / item_size;
    size_t end =
        span / WORD * chunk_items + (word(self, finish) - word(self, finish + WORD)) / item_size;
    self->view->buffer = (sandbox_span){word(self, map), word(self, map + WORD) * WORD};
    return read_chunks(self, (sandbox_span){begin, span + WORD}, chunk_items, first, end - first);
}

// ---- Nodes

static void set_header(reading *self, size_t link_bytes) {
    const data_type *item = self->view->item->type;
    self->view->node_header_bytes = round_up(link_bytes, item ? item->alignment : WORD);
}

static bool add_node(reading *self, uintptr_t node) {
    container_view *view = self->view;
    *ARRAY_PUSH(&view->elements) = node + view->node_header_bytes;
    return graph_is_live(self->memory, node, view->node_header_bytes + view->item->size);
}

// A cycle that leaves out the head would have a node with two predecessors.
static bool read_list(reading *self) {
    size_t next = self->is_gnu ? 0 : WORD, previous = WORD - next;
    set_header(self, 2 * WORD);
    for (uintptr_t last = self->at[0], node; (node = word(self, last + next)) != self->at[0];
         last = node) {
        if (word(self, node + previous) != last || !add_node(self, node)) {
            return false;
        }
    }
    return true;
}

// Brent's method finds a cycle: it meets the node that was seen at the last power of two.
static bool read_chain(reading *self, size_t link_bytes) {
    set_header(self, link_bytes);
    uintptr_t marked = 0;
    for (uintptr_t node = word(self, self->at[0]); node; node = word(self, node)) {
        if (node == marked || !add_node(self, node)) {
            return false;
        }
        size_t count = self->view->elements.count;
        marked = count & (count - 1) ? marked : node;
    }
    return true;
}

static bool read_hash_table(reading *self) {
    self->view->buffer =
        (sandbox_span){word(self, self->at[2]), word(self, self->at[2] + WORD) * WORD};
    return read_chain(self, self->is_gnu ? WORD : 2 * WORD);
}

// Each node must point back to its parent, so none is reached twice.
static bool read_subtree(reading *self, uintptr_t node, uintptr_t parent, int depth) {
    if (!node) {
        return true;
    }
    uintptr_t children = node + (self->is_gnu ? 2 * WORD : 0);
    uintptr_t left = word(self, children), right = word(self, children + WORD);
    return depth < MAX_TREE_DEPTH &&
           word(self, node + (self->is_gnu ? WORD : 2 * WORD)) == parent && node != self->at[0] &&
           (left != right || !left) && read_subtree(self, left, node, depth + 1) &&
           add_node(self, node) && read_subtree(self, right, node, depth + 1);
}

static bool read_tree(reading *self) {
    set_header(self, self->is_gnu ? 4 * WORD : 3 * WORD + 1); // libc++ uses the links' padding
    return read_subtree(self, word(self, self->at[0] + (self->is_gnu ? WORD : 0)), self->at[0], 0);
}

// ---- std::function, which holds at most one object

static bool set_functor(reading *self, uintptr_t code, const data_type *type, uintptr_t address) {
    container_view *view = self->view;
    view->code = code - self->memory->map.image_start;
    view->item = shape_of(self->memory->types, type && type->size ? type : NULL);
    return graph_is_in_image(self->memory, code) &&
           set_data(self, address, 1, view->item->size, view->item->size);
}

// The manager is a member of _Function_handler<Signature, Functor> or of _Base_manager<Functor>.
static bool read_gnu_function(reading *self) {
    uintptr_t manager = word(self, self->at[1]), first = word(self, self->at[0]);
    if (!manager) {
        return true;
    }
    type_reader *reader = &self->memory->types->reader;
    const data_type *owner = infer_class_of_function(self->memory, manager);
    const data_type *functor = owner ? type_reader_argument(reader, owner, 1) : NULL;
    functor = functor || !owner ? functor : type_reader_argument(reader, owner, 0);
    const graph_shape *shape = shape_of(self->memory->types, functor);
    // A small functor is on the heap too, unless it is trivial to copy, which DWARF doesn't say.
    route to;
    const graph_shape *field =
        route_find(self->memory, object_make(shape, self->at[0], shape->size), self->at[0], 0, &to)
            ->object.shape;
    const sandbox_block *block = sandbox_block_at(&self->memory->blocks, first);
    bool is_pointed_to = block && block->start == first && block->size == shape->size &&
                         (field->kind != SHAPE_POINTER || field->library.kind);
    return set_functor(self, manager, functor,
                       shape->size > GNU_FUNCTOR_BYTES || is_pointed_to ? first : self->at[0]);
}

// It points to a __func<Functor, ...>, in which the functor follows the vtable pointer.
static bool read_llvm_function(reading *self) {
    uintptr_t holder = word(self, self->at[0] + LLVM_FUNCTOR_BYTES);
    if (!holder) {
        return true;
    }
    graph_object whole = infer_from_vtable(self->memory, holder);
    const data_type *functor =
        whole.size ? type_reader_argument(&self->memory->types->reader, whole.shape->type, 0)
                   : NULL;
    bool is_valid = set_functor(self, word(self, holder), functor,
                                holder + round_up(WORD, functor ? functor->alignment : WORD));
    self->view->buffer = (sandbox_span){holder, whole.size};
    return is_valid;
}

// ---- All kinds

static bool read_any(reading *self) {
    switch (self->type->kind) {
    case LIBRARY_VECTOR: return read_vector(self);
    case LIBRARY_BITS: return read_bits(self);
    case LIBRARY_STRING: return read_string(self);
    case LIBRARY_DEQUE: return read_deque(self);
    case LIBRARY_LIST: return read_list(self);
    case LIBRARY_FORWARD_LIST: return read_chain(self, WORD);
    case LIBRARY_TREE: return read_tree(self);
    case LIBRARY_HASH_TABLE: return read_hash_table(self);
    default: return self->is_gnu ? read_gnu_function(self) : read_llvm_function(self);
    }
}

container_view container_read(const graph_memory *memory, graph_object container) {
    const library_type *type = &container.shape->library;
    container_view view = {.item = shape_item(memory->types, container.shape)};
    reading self = {memory, type, .is_gnu = type->vendor == VENDOR_GNU, .view = &view};
    for (size_t i = 0; i < 3; i++) {
        self.at[i] = container.address + type->offsets[i];
    }
    if (!read_any(&self)) {
        container_view_free(&view);
        return (container_view){.is_damaged = true, .item = view.item};
    }
    view.count += view.elements.count;
    return view;
}

void container_view_free(container_view *view) {
    free(view->elements.items);
    free(view->chunks.items);
}

// An element of an unknown type takes up the rest of its node.
graph_object container_element(const graph_memory *memory, const container_view *view,
                               size_t index) {
    uintptr_t address = view->elements.items[index];
    const sandbox_block *node =
        view->item->size ? NULL : sandbox_block_at(&memory->blocks, address);
    bool is_whole = node && node->start + view->node_header_bytes == address;
    return object_make(view->item, address,
                       is_whole ? node->size - view->node_header_bytes : view->item->size);
}

graph_object container_key(graph_object element) {
    return element.shape->is_entry ? object_part(element, NULL, &element.shape->parts.items[0])
                                   : element;
}
