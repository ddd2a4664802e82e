// Matches the targets of pointers, first along the paths that name them, and then along any other.
//
// A pointer that differs, such as a unit's target, must not decide which two units are compared.
#include "graph/matching.h"

static const graph_node *node_of(const matching *self, int side, graph_node_id node) {
    return graph_get_node(self->result->graphs[side], node);
}

void matching_add(matching *self, graph_node_id left, graph_node_id right, graph_node_id origin,
                  uintptr_t slot) {
    graph_comparison *result = self->result;
    if (left && right && !result->counterparts[0][left] && !result->counterparts[1][right] &&
        shape_is_same(node_of(self, 0, left)->object.shape,
                      node_of(self, 1, right)->object.shape)) {
        result->counterparts[0][left] = right;
        result->counterparts[1][right] = left;
        result->origins[left] = (match_origin){origin, 0, slot};
        *ARRAY_PUSH(&self->matched) = left;
    }
}

static uintptr_t image_offset(const matching *self, int side, uintptr_t address) {
    return address - self->memories[side]->map.image_start;
}

void matching_add_variable(matching *self, uintptr_t left_address) {
    const graph *left = self->result->graphs[0], *right = self->result->graphs[1];
    uintptr_t right_address =
        self->memories[1]->map.image_start + image_offset(self, 0, left_address);
    matching_add(self, nodes_overlapping(left, left->variables, left_address, 1),
                 nodes_overlapping(right, right->variables, right_address, 1), 0, 0);
}

void matching_report(matching *self, graph_difference_kind kind, pair both, uint64_t bit) {
    const graph_object *object = &both.left;
    graph_place left = {both.node, object->address, object->size,
                        object->is_array ? NULL : object->shape, bit};
    graph_place right = left;
    right.node = self->result->counterparts[0][both.node];
    right.address = both.right;
    differences_add(self->result, kind, left, right, left);
}

static void locate(const matching *self, const pointer_pair *pointers, graph_position at[2]) {
    for (int side = 0; side < 2; side++) {
        at[side] = graph_position_of(self->result->graphs[side], pointers->addresses[side]);
    }
}

static bool has_same_offset(const graph_position at[2]) {
    return at[0].offset == at[1].offset && at[0].is_in_storage == at[1].is_in_storage &&
           at[0].storage_offset == at[1].storage_offset;
}

static bool is_same_position(const matching *self, const graph_position at[2]) {
    return self->result->counterparts[0][at[0].node] == at[1].node && !at[0].node == !at[1].node &&
           has_same_offset(at);
}

static bool is_path_to(const matching *self, const pointer_pair *pointers,
                       const graph_position at[2]) {
    const pair *slots = &pointers->slots;
    const graph_node *left = node_of(self, 0, at[0].node), *right = node_of(self, 1, at[1].node);
    return left->parent == slots->node && left->slot == slots->left.address &&
           right->parent == self->result->counterparts[0][slots->node] &&
           right->slot == slots->right;
}

void matching_compare_pointers(matching *self, pointer_pair pointers) {
    const uintptr_t *addresses = pointers.addresses;
    graph_target_kind kind = graph_classify(self->memories[0], addresses[0]).kind;
    bool is_in_image = kind == GRAPH_TO_CONSTANT || kind == GRAPH_TO_VARIABLE;
    if (kind != graph_classify(self->memories[1], addresses[1]).kind ||
        (kind == GRAPH_TO_NUMBER && addresses[0] != addresses[1]) ||
        (is_in_image &&
         image_offset(self, 0, addresses[0]) != image_offset(self, 1, addresses[1]))) {
        matching_report(self, GRAPH_TARGET, pointers.slots, 0);
        return;
    }
    if (kind == GRAPH_TO_VARIABLE) {
        matching_add_variable(self, addresses[0]);
    } else if (kind != GRAPH_TO_BLOCK) {
        return;
    }
    graph_position at[2];
    locate(self, &pointers, at);
    if (has_same_offset(at) && is_path_to(self, &pointers, at)) {
        matching_add(self, at[0].node, at[1].node, pointers.slots.node,
                     pointers.slots.left.address);
    }
    if (!is_same_position(self, at)) {
        *ARRAY_PUSH(&self->undecided) = pointers;
    }
}

static bool is_pointed_to(const graph_node *node) {
    return node->link == GRAPH_LINK_POINTER || node->link == GRAPH_LINK_OWNER;
}

void matching_follow_undecided(matching *self, pointer_pair pointers) {
    graph_position at[2];
    locate(self, &pointers, at);
    if (has_same_offset(at) && is_pointed_to(node_of(self, 0, at[0].node)) &&
        is_pointed_to(node_of(self, 1, at[1].node))) {
        matching_add(self, at[0].node, at[1].node, pointers.slots.node,
                     pointers.slots.left.address);
    }
}

// Whether they point to the same offset of one variable, or of two matched nodes that hold others.
static bool is_same_outer_position(const matching *self, const pointer_pair *pointers) {
    graph_position at[2] = {{0}};
    for (int side = 0; side < 2; side++) {
        const graph *in = self->result->graphs[side];
        uintptr_t address = pointers->addresses[side];
        at[side].node = nodes_overlapping(
            in, nodes_top(in, sandbox_block_at(&in->memory->blocks, address)), address, 1);
        at[side].offset = (int64_t)(address - node_of(self, side, at[side].node)->object.address);
    }
    return at[0].node && is_same_position(self, at);
}

void matching_decide(matching *self) {
    for (size_t i = 0; i < self->undecided.count; i++) {
        const pointer_pair *each = &self->undecided.items[i];
        graph_position at[2];
        locate(self, each, at);
        if (!is_same_position(self, at) && !is_same_outer_position(self, each)) {
            matching_report(self, GRAPH_TARGET, each->slots, 0);
        }
    }
}
