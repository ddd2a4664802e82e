// Builds a graph breadth first, and follows the edges that say most about a block before the
// others.
#include "graph/inference.h"
#include "graph/placement.h"

#include <stdlib.h>

enum {
    MAX_PASSES = 4
};

// Containers and smart pointers are followed at once, and other pointers in this order.
typedef enum rank {
    RANK_LISTED, // an item of an array of pointers, which is how C owns things
    RANK_TYPED,
    RANK_PARTIAL, // into the middle of a block, or to a number
    RANK_UNTYPED,
    RANK_LATE, // an earlier pass has found a better way into the block
    RANK_COUNT,
} rank;

typedef struct edge {
    uintptr_t slot, address;
    const graph_shape *pointer; // NULL for the instance
    graph_node_id parent;
} edge;

typedef struct edge_queue {
    edge *items;
    size_t count, capacity, next;
} edge_queue;

typedef struct walk {
    placement placed;
    const graph_memory *memory;
    const graph_shape *instance_shape;
    edge_queue queues[RANK_COUNT];
    graph_node_id visited; // all nodes up to this one
    size_t filled_count;   // of the reached blocks
} walk;

static bool is_owner(const graph_shape *pointer) {
    return pointer->library.kind == LIBRARY_UNIQUE_PTR ||
           pointer->library.kind == LIBRARY_SHARED_PTR;
}

static void follow_edge(walk *self, edge along) {
    graph_target target = along.pointer
                              ? graph_follow(self->memory, along.pointer, along.address)
                              : graph_follow_to(self->memory, self->instance_shape, along.address);
    graph_link link = !along.pointer            ? GRAPH_LINK_INSTANCE
                      : is_owner(along.pointer) ? GRAPH_LINK_OWNER
                                                : GRAPH_LINK_POINTER;
    if (target.kind == GRAPH_TO_VARIABLE) {
        placement_add_variable(&self->placed, along.address);
    }
    placement_offer(
        &self->placed, target.block,
        (graph_node){target.object, along.slot, along.parent, 0, link, target.is_inferred});
}

// Most pointers lead to a node that exists, and need not wait in a queue.
static bool adds_nothing(const walk *self, const graph_target *target, const graph_shape *pointee,
                         uintptr_t address) {
    const graph *result = self->placed.result;
    graph_node_id holder = nodes_overlapping(result, nodes_top(result, target->block), address, 1);
    const graph_object *object = &graph_get_node(result, holder)->object;
    if (!holder || pointee->type) {
        return holder && object->shape == pointee &&
               (address - object->address) % pointee->size == 0;
    }
    return !graph_is_in_image(self->memory, graph_read_number(self->memory, address, 8));
}

static rank rank_of(const walk *self, const graph_item *pointer, const graph_shape *pointee,
                    const sandbox_block *block) {
    if (block && self->placed.lessons[nodes_block_index(self->placed.result, block)].best_size >
                     pointee->size) {
        return RANK_LATE;
    }
    if (!pointee->type) {
        return RANK_UNTYPED;
    }
    if (block && (pointee->kind == SHAPE_NUMBER ||
                  (block->start != pointer->value && !pointee->is_polymorphic))) {
        return RANK_PARTIAL;
    }
    return pointer->is_in_array ? RANK_LISTED : RANK_TYPED;
}

static void add_pointer(walk *self, const graph_item *item) {
    const graph_shape *pointer = item->object.shape;
    graph_types *types = self->memory->types;
    graph_target target = graph_classify(self->memory, item->value);
    uintptr_t slot = item->object.address + pointer->library.offsets[0];
    if (slot % 8 && graph_address_in(self->memory, item->value)) {
        *ARRAY_PUSH(&self->placed.result->unaligned_slots) = slot;
    }
    if (target.kind != GRAPH_TO_BLOCK && target.kind != GRAPH_TO_VARIABLE) {
        return;
    }
    edge along = {item->object.address, item->value, pointer, self->visited};
    const graph_shape *pointee =
        pointer->kind == SHAPE_POINTER ? shape_item(types, pointer) : &types->untyped;
    if (is_owner(pointer) && pointee->type) {
        follow_edge(self, along);
    } else if (!adds_nothing(self, &target, pointee, item->value)) {
        edge_queue *queue = &self->queues[rank_of(self, item, pointee, target.block)];
        *ARRAY_PUSH(queue) = along;
    }
}

static void add_item(void *context, const graph_item *item) {
    walk *self = context;
    if (item->kind == GRAPH_POINTER) {
        add_pointer(self, item);
    } else if (item->kind == GRAPH_STORAGE) {
        placement_note_storage(&self->placed, self->visited, item);
    } else {
        const sandbox_block *block = sandbox_block_at(&self->memory->blocks, item->object.address);
        if (!block) {
            placement_add_variable(&self->placed, item->object.address);
        }
        placement_offer(&self->placed, block,
                        (graph_node){item->object, item->container.address, self->visited,
                                     (uint32_t)item->value, .link = GRAPH_LINK_ELEMENT});
    }
}

static bool follow_next_edge(walk *self) {
    for (edge_queue *queue = self->queues; queue < self->queues + RANK_COUNT; queue++) {
        if (queue->next < queue->count) {
            edge along = queue->items[queue->next++];
            if (queue->next == queue->count) {
                queue->next = queue->count = 0;
            }
            follow_edge(self, along);
            return true;
        }
    }
    return false;
}

static void visit_all(walk *self) {
    const graph_visitor visitor = {add_item, self, .skips_values = true};
    for (;;) {
        if (self->visited < graph_node_count(self->placed.result)) {
            graph_visit(self->memory, graph_get_node(self->placed.result, ++self->visited)->object,
                        &visitor);
        } else if (!follow_next_edge(self)) {
            if (self->filled_count == self->placed.reached.count) {
                return;
            }
            placement_fill_block(&self->placed, self->placed.reached.items[self->filled_count++]);
        }
    }
}

// ---- The roots

// Finds a global that points to the instance, which gives it a name and perhaps a type.
static graph_object global_pointing_to(const graph_memory *memory, uintptr_t instance) {
    graph_object found = {0};
    for (size_t i = 0; i < memory->map.sections.count; i++) {
        sandbox_span section = memory->map.sections.items[i].memory;
        for (uintptr_t at = section.start; at < section.start + section.size;) {
            graph_variable variable = graph_variable_at(memory, at);
            if (variable.extent.size <= 16 && graph_read_number(memory, at, 8) == instance) {
                const graph_shape *shape =
                    shape_of(memory->types, graph_variable_declaration(memory, &variable).type);
                const graph_shape *pointee =
                    shape->kind == SHAPE_POINTER ? shape_item(memory->types, shape) : NULL;
                if (pointee && pointee->kind == SHAPE_RECORD && pointee->size > found.size) {
                    found = (graph_object){at, pointee->size, pointee, false};
                }
            }
            at = variable.extent.start + variable.extent.size;
        }
    }
    return found;
}

// Returns that global's address, or 0.
static uintptr_t choose_instance_shape(walk *self, const graph_roots *roots) {
    const graph_memory *memory = self->memory;
    type_reader *reader = &memory->types->reader;
    uintptr_t instance = (uintptr_t)roots->instance;
    const sandbox_block *block = sandbox_block_at(&memory->blocks, instance);
    bool is_block = block && block->start == instance;
    graph_object global = global_pointing_to(memory, instance);
    const graph_shape *shape = NULL;
    Dwarf_Die entry;
    char *error = NULL;
    if (roots->instance_type &&
        type_index_find(&reader->index, roots->instance_type, &entry, &error)) {
        shape = shape_of(memory->types, type_reader_read(reader, entry));
    }
    free(error);
    // A global may also point to the instance's first member.
    bool is_whole =
        global.size && (!is_block || global.size == block->size || global.shape->is_polymorphic);
    shape = shape || !is_whole ? shape : global.shape;
    if (!shape && is_block && !infer_from_vtable(memory, instance).size) {
        shape = infer_from_site(memory, block);
        shape = shape ? shape : infer_from_size(memory, block, false);
    }
    self->instance_shape = shape ? shape : &memory->types->untyped;
    return is_whole ? global.address : 0;
}

graph_target graph_instance_of(const graph_memory *memory, const graph_roots *roots) {
    walk self = {.memory = memory};
    choose_instance_shape(&self, roots);
    return graph_follow_to(memory, self.instance_shape, (uintptr_t)roots->instance);
}

static void add_roots(walk *self, const graph_roots *roots) {
    const sandbox_map *map = &self->memory->map;
    graph *result = self->placed.result;
    for (size_t i = 0; i < map->sections.count && !roots->is_instance_only; i++) {
        sandbox_span section = map->sections.items[i].memory;
        for (uintptr_t at = section.start; at < section.start + section.size;) {
            at = placement_add_variable(&self->placed, at);
        }
    }
    result->instance = (uintptr_t)roots->instance;
    if (roots->instance) {
        edge along = {choose_instance_shape(self, roots), result->instance, NULL, 0};
        const sandbox_block *block = sandbox_block_at(&self->memory->blocks, along.address);
        if (block && self->placed.lessons[nodes_block_index(result, block)].best_size) {
            *ARRAY_PUSH(&self->queues[RANK_LATE]) = along;
        } else {
            follow_edge(self, along);
        }
    }
}

static int by_value(const void *left, const void *right) {
    uintptr_t first = *(const uintptr_t *)left, second = *(const uintptr_t *)right;
    return (first > second) - (first < second);
}

// A pointer into a vector may be met before the vector is. The walk then starts again, and lets
// that pointer wait.
graph *graph_walk(const graph_memory *memory, const graph_roots *roots) {
    block_lesson *lessons =
        must_allocate(memory->blocks.heap_count + memory->blocks.mapping_count, sizeof *lessons);
    graph *result = NULL;
    bool has_learnt = true;
    for (int pass = 0; pass < MAX_PASSES && has_learnt; pass++) {
        graph_free(result);
        result = nodes_open(memory);
        walk self = {.placed = {.result = result, .lessons = lessons}, .memory = memory};
        add_roots(&self, roots);
        visit_all(&self);
        has_learnt = self.placed.has_learnt;
        for (size_t i = 0; i < RANK_COUNT; i++) {
            free(self.queues[i].items);
        }
        free((void *)self.placed.reached.items);
    }
    free(lessons);
    if (result->unaligned_slots.count) {
        qsort(result->unaligned_slots.items, result->unaligned_slots.count, sizeof(uintptr_t),
              by_value);
    }
    return result;
}
