// Keeps nodes from overlapping, and notices when a poor view of a block has come before a good one.
#include "graph/placement.h"

enum {
    MAX_NESTING = 4,
    NODE_SLACK_BYTES = 24, // such as the hash that a node keeps after its element
};

static block_lesson *lesson_for(const placement *self, const sandbox_block *block) {
    return &self->lessons[nodes_block_index(self->result, block)];
}

static void learn_best_size(placement *self, const sandbox_block *block, size_t size) {
    block_lesson *lesson = lesson_for(self, block);
    uint32_t capped = size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
    self->has_learnt |= capped > lesson->best_size;
    lesson->best_size = capped > lesson->best_size ? capped : lesson->best_size;
}

static bool is_guess(const graph_node *node) {
    return node->link == GRAPH_LINK_POINTER || node->link == GRAPH_LINK_REST;
}

static void learn_from_overlap(placement *self, const sandbox_block *block, const graph_node *old,
                               const graph_node *new) {
    const graph_object *first = &old->object, *second = &new->object;
    if (new->link == GRAPH_LINK_ELEMENT ? old->link != GRAPH_LINK_ELEMENT
                                        : new->link == GRAPH_LINK_OWNER && is_guess(old)) {
        learn_best_size(self, block, SIZE_MAX);
    } else if (is_guess(old) && second->address <= first->address &&
               second->shape->size > first->shape->size &&
               second->address + second->size >= first->address + first->size) {
        learn_best_size(self, block, second->shape->size);
    }
}

// Whether the object is the node itself, or one of its declared parts. Sets the array of bytes or
// the union that it lies in, if there is one.
static bool is_part_of(const graph_memory *memory, graph_object outer, graph_object object,
                       graph_object *storage) {
    route to;
    route_find(memory, outer, object.address, 0, &to);
    for (size_t i = 0; i < to.count; i++) {
        graph_object each = to.steps[i].object;
        if (each.address == object.address && shape_is_same(each.shape, object.shape)) {
            return true;
        }
        *storage = object_is_storage(each) ? each : *storage;
    }
    return false;
}

static void learn_if_arena(placement *self, const sandbox_block *block, const graph_node *old,
                           graph_object object) {
    if (block && old->link == GRAPH_LINK_POINTER && old->object.is_array &&
        old->object.shape->kind == SHAPE_RECORD && object.shape->kind == SHAPE_RECORD &&
        (object.address - old->object.address) % old->object.shape->size) {
        self->has_learnt |= !lesson_for(self, block)->is_arena;
        lesson_for(self, block)->is_arena = true;
    }
}

static graph_object first_item(graph_object object) {
    return object.is_array ? object_item(object, 0) : object;
}

// Whether the node belongs inside `holder`, which covers its start. It may cut an array short.
static bool lies_inside(placement *self, const sandbox_block *block, graph_node_id holder,
                        graph_node *node) {
    const graph_node *old = graph_get_node(self->result, holder);
    bool is_element = node->link == GRAPH_LINK_ELEMENT;
    bool is_vague = !node->object.shape->type || node->object.shape->kind == SHAPE_NUMBER;
    graph_object storage = {0};
    if (is_element && holder == node->parent) {
        storage = old->object; // a container that keeps small contents within itself
    } else if ((!is_element && is_vague) ||
               is_part_of(self->result->memory, old->object, node->object, &storage)) {
        return false;
    }
    if (!storage.size) {
        learn_if_arena(self, block, old, node->object);
        return false;
    }
    if (!is_element && storage.shape->type) {
        node->object = first_item(node->object);
    }
    return node->object.address + node->object.size <= storage.address + storage.size;
}

void placement_offer(placement *self, const sandbox_block *block, graph_node node) {
    graph *result = self->result;
    graph_node_id top = nodes_top(result, block), root = top, outer = 0;
    if (block && node.link == GRAPH_LINK_POINTER && lesson_for(self, block)->is_arena) {
        node.object = first_item(node.object);
    }
    for (int depth = 0; depth < MAX_NESTING && node.object.size; depth++) {
        graph_node_id holder = nodes_overlapping(result, root, node.object.address, 1);
        if (holder && lies_inside(self, block, holder, &node)) {
            outer = holder;
            root = result->nodes.items[holder].inner;
            continue;
        }
        graph_node_id other =
            holder ? holder
                   : nodes_overlapping(result, root, node.object.address, node.object.size);
        if (other && block && !outer) {
            learn_from_overlap(self, block, graph_get_node(result, other), &node);
        }
        bool is_owned = block && result->blocks[nodes_block_index(result, block)].owner;
        if (other || (!outer && (!block || (is_owned && is_guess(&node))))) {
            return;
        }
        nodes_insert(result, block, outer, node);
        if (!top) {
            *ARRAY_PUSH(&self->reached) = block;
        }
        return;
    }
}

uintptr_t placement_add_variable(placement *self, uintptr_t address) {
    graph *result = self->result;
    const graph_memory *memory = result->memory;
    graph_variable variable = graph_variable_at(memory, address);
    sandbox_span extent = variable.extent;
    if (extent.size && !nodes_overlapping(result, result->variables, extent.start, extent.size) &&
        graph_read(memory, extent.start, extent.size)) {
        const graph_shape *shape =
            shape_of(memory->types, graph_variable_declaration(memory, &variable).type);
        bool is_open = !shape->size || shape->is_flexible;
        graph_object object = object_make(shape, extent.start, is_open ? extent.size : shape->size);
        if (object.size) {
            nodes_insert(result, NULL, 0, (graph_node){object, .link = GRAPH_LINK_VARIABLE});
        }
    }
    return extent.start + extent.size;
}

// With a game's own allocator, the storage is only a part of a block.
void placement_note_storage(placement *self, graph_node_id owner, const graph_item *storage) {
    graph *result = self->result;
    const sandbox_block *block = sandbox_block_at(&result->memory->blocks, storage->object.address);
    if (!block || !block->is_live || block->start != storage->object.address ||
        block->size > storage->object.size + NODE_SLACK_BYTES) {
        return;
    }
    block_state *state = &result->blocks[nodes_block_index(result, block)];
    if (!state->owner) {
        state->owner = owner;
        state->container = storage->container.address;
        if (state->top && is_guess(graph_get_node(result, state->top))) {
            learn_best_size(self, block, SIZE_MAX);
        }
    }
}

static void add_rest(graph *result, const sandbox_block *block, graph_node_id neighbour,
                     uintptr_t start, uintptr_t end) {
    for (sandbox_span part;
         (part = graph_readable_part(result->memory, (sandbox_span){start, end - start})).size;
         start = part.start + part.size) {
        graph_object bytes = {part.start, part.size, &result->memory->types->untyped, false};
        graph_node_id added = nodes_insert(
            result, block, 0, (graph_node){bytes, .parent = neighbour, .link = GRAPH_LINK_REST});
        stored_node *beside = &result->nodes.items[neighbour];
        beside->rest[part.start > beside->node.object.address] = added;
        neighbour = added;
    }
}

void placement_fill_block(placement *self, const sandbox_block *block) {
    graph *result = self->result;
    if (result->blocks[nodes_block_index(result, block)].owner) {
        return;
    }
    graph_node_id previous = 0;
    for (uintptr_t at = block->start, end = at + block->size; at < end;) {
        graph_node_id next = nodes_first_from(result, nodes_top(result, block), at);
        graph_object object =
            next ? graph_get_node(result, next)->object : (graph_object){.address = end};
        if (at < object.address) {
            add_rest(result, block, previous ? previous : next, at, object.address);
        }
        previous = next;
        at = object.address + object.size;
    }
}
