// Keeps nodes in a search tree for each block, which for most blocks has just one.
#include "graph/nodes.h"

#include "base/digest.h"

#include <stdlib.h>

graph *nodes_open(const graph_memory *memory) {
    graph *self = must_allocate(1, sizeof *self);
    self->memory = memory;
    self->blocks = must_allocate(memory->blocks.heap_count + memory->blocks.mapping_count,
                                 sizeof *self->blocks);
    ARRAY_PUSH(&self->nodes)->node.object.shape = &memory->types->untyped;
    return self;
}

void graph_free(graph *self) {
    if (self) {
        free(self->nodes.items);
        free(self->blocks);
        free(self->unaligned_slots.items);
        free(self);
    }
}

const graph_memory *graph_get_memory(const graph *self) {
    return self->memory;
}

graph_node_id graph_node_count(const graph *self) {
    return (graph_node_id)self->nodes.count - 1;
}

const graph_node *graph_get_node(const graph *self, graph_node_id node) {
    return &self->nodes.items[node].node;
}

size_t nodes_block_index(const graph *self, const sandbox_block *block) {
    const sandbox_blocks *all = &self->memory->blocks;
    return block->is_mapping ? all->heap_count + (size_t)(block - all->mappings)
                             : (size_t)(block - all->heap);
}

graph_node_id nodes_top(const graph *self, const sandbox_block *block) {
    return block ? self->blocks[nodes_block_index(self, block)].top : self->variables;
}

// Returns the new root. A node's priority is a hash of its id, which keeps the tree shallow.
static graph_node_id insert(stored_node *nodes, graph_node_id root, graph_node_id added) {
    if (!root) {
        return added;
    }
    int side = nodes[added].node.object.address > nodes[root].node.object.address;
    graph_node_id child = nodes[root].children[side] =
        insert(nodes, nodes[root].children[side], added);
    if (child != added || digest_number(0, child) < digest_number(0, root)) {
        return root;
    }
    nodes[root].children[side] = nodes[child].children[!side];
    nodes[child].children[!side] = root;
    return child;
}

graph_node_id nodes_insert(graph *self, const sandbox_block *block, graph_node_id outer,
                           graph_node node) {
    ARRAY_PUSH(&self->nodes)->node = node;
    graph_node_id added = graph_node_count(self);
    graph_node_id *root = outer   ? &self->nodes.items[outer].inner
                          : block ? &self->blocks[nodes_block_index(self, block)].top
                                  : &self->variables;
    *root = insert(self->nodes.items, *root, added);
    return added;
}

static graph_node_id last_up_to(const graph *self, graph_node_id root, uintptr_t address) {
    graph_node_id found = 0;
    while (root) {
        bool is_before = graph_get_node(self, root)->object.address <= address;
        found = is_before ? root : found;
        root = self->nodes.items[root].children[is_before];
    }
    return found;
}

graph_node_id nodes_first_from(const graph *self, graph_node_id root, uintptr_t address) {
    graph_node_id found = 0;
    while (root) {
        bool is_before = graph_get_node(self, root)->object.address < address;
        found = is_before ? found : root;
        root = self->nodes.items[root].children[is_before];
    }
    return found;
}

graph_node_id nodes_overlapping(const graph *self, graph_node_id root, uintptr_t address,
                                size_t size) {
    graph_node_id found = last_up_to(self, root, address + size - 1);
    const graph_object *object = &graph_get_node(self, found)->object;
    return object->address + object->size > address ? found : 0;
}

graph_node_id nodes_child_at(const graph *self, graph_node_id parent, uintptr_t slot,
                             uintptr_t address) {
    graph_node_id root = nodes_top(self, sandbox_block_at(&self->memory->blocks, address)), found;
    for (; (found = nodes_overlapping(self, root, address, 1));
         root = self->nodes.items[found].inner) {
        const graph_node *node = graph_get_node(self, found);
        if (node->parent == parent && node->slot == slot && node->link != GRAPH_LINK_REST) {
            break;
        }
    }
    return found;
}

static graph_position position_in(const graph *self, graph_node_id node, uintptr_t address) {
    return (graph_position){
        node, .offset = node ? (int64_t)(address - graph_get_node(self, node)->object.address) : 0};
}

graph_position graph_position_of(const graph *self, uintptr_t address) {
    const sandbox_blocks *blocks = &self->memory->blocks;
    const sandbox_block *block = sandbox_block_at(blocks, address);
    block = block ? block : sandbox_block_at(blocks, address - 1);
    graph_node_id top = nodes_top(self, block), found = 0;
    for (graph_node_id root = top, next; (next = nodes_overlapping(self, root, address, 1));) {
        found = next;
        root = self->nodes.items[next].inner;
    }
    if (found || !block) {
        return position_in(self, found, address);
    }
    const block_state *state = &self->blocks[nodes_block_index(self, block)];
    const stored_node *root = &self->nodes.items[top];
    if (top && !root->children[0] && !root->children[1]) {
        return position_in(self, top, address);
    }
    if (!state->owner) {
        return position_in(self, last_up_to(self, top, address), address);
    }
    graph_position position = position_in(self, state->owner, state->container);
    position.is_in_storage = true;
    position.storage_offset = address - block->start;
    return position;
}

static size_t first_unaligned_from(const graph *self, uintptr_t address) {
    size_t low = 0, high = self->unaligned_slots.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (self->unaligned_slots.items[middle] < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void graph_each_pointer_slot(const graph *self, sandbox_span range,
                             void (*each)(void *context, uintptr_t slot, uintptr_t address),
                             void *context) {
    const graph_memory *memory = self->memory;
    uintptr_t end = range.start + range.size;
    for (sandbox_span part = {range.start, 0};
         (part = graph_readable_part(
              memory, (sandbox_span){part.start + part.size, end - part.start - part.size}))
             .size;) {
        const uint8_t *bytes = graph_read(memory, part.start, part.size);
        for (size_t at = (0 - part.start) % 8; at + 8 <= part.size; at += 8) {
            uintptr_t address = graph_address_in(memory, load_word(bytes + at));
            if (address) {
                each(context, part.start + at, address);
            }
        }
    }
    for (size_t i = first_unaligned_from(self, range.start);
         i < self->unaligned_slots.count && self->unaligned_slots.items[i] + 8 <= end; i++) {
        uintptr_t slot = self->unaligned_slots.items[i];
        each(context, slot, graph_read_number(memory, slot, 8));
    }
}
