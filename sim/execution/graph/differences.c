// Builds the tree of differences upward from each leaf, and answers questions about a comparison.
#include "graph/differences.h"

#include "base/digest.h"
#include "graph/paths.h"

#include <stdio.h>
#include <stdlib.h>

graph_comparison *differences_open(const graph *left, const graph *right,
                                   graph_compare_options options) {
    graph_comparison *self = must_allocate(1, sizeof *self);
    *self = (graph_comparison){.graphs = {left, right}, .options = options};
    for (int side = 0; side < 2; side++) {
        self->counterparts[side] =
            must_allocate(self->graphs[side]->nodes.count, sizeof(graph_node_id));
    }
    self->origins = must_allocate(left->nodes.count, sizeof *self->origins);
    ARRAY_PUSH(&self->differences)->kind = GRAPH_GROUP;
    *ARRAY_PUSH(&self->last_children) = 0;
    return self;
}

void graph_comparison_free(graph_comparison *self) {
    if (self) {
        free(self->counterparts[0]);
        free(self->counterparts[1]);
        free(self->origins);
        free(self->differences.items);
        free(self->last_children.items);
        free(self->groups.entries);
        free(self);
    }
}

static graph_difference_id append(graph_comparison *self, graph_difference added) {
    graph_difference_id id = graph_difference_count(self),
                        before = self->last_children.items[added.parent];
    *ARRAY_PUSH(&self->differences) = added;
    *ARRAY_PUSH(&self->last_children) = 0;
    graph_difference *all = self->differences.items;
    *(before ? &all[before].next_sibling : &all[added.parent].first_child) = id;
    return self->last_children.items[added.parent] = id;
}

// One group stands for all the nested parts that have the same extent.
static graph_difference_id group_for(graph_comparison *self, graph_difference_id parent,
                                     graph_node_id node, graph_object part) {
    uint64_t key = digest_bytes(node, (uint64_t[]){part.address, part.size}, 2 * sizeof key);
    graph_difference_id id = (graph_difference_id)word_map_get(&self->groups, key);
    if (id) {
        return id;
    }
    graph_node_id other = self->counterparts[0][node];
    graph_object whole = graph_get_node(self->graphs[0], node)->object;
    graph_object other_whole = graph_get_node(self->graphs[1], other)->object;
    size_t offset = part.address - whole.address, room = other_whole.size - offset;
    graph_place left = {node, part.address, part.size, .shape = part.is_array ? NULL : part.shape},
                right = left;
    right.node = other;
    right.address = other_whole.address + offset;
    right.size = part.size == whole.size || part.size > room ? room : part.size;
    id = append(self, (graph_difference){GRAPH_GROUP, {left, right}, .parent = parent});
    word_map_set(&self->groups, key, id);
    return id;
}

// The group of the innermost part around a place, in a node that has a group. A number needs none.
static graph_difference_id group_inside(graph_comparison *self, graph_place place) {
    graph_difference_id group = self->origins[place.node].group;
    route along;
    path_route(self->graphs[0], place, &along);
    for (size_t i = 1; i < along.count; i++) {
        graph_object part = along.steps[i].object;
        if (part.is_array || part.shape->kind != SHAPE_NUMBER) {
            group = group_for(self, group, place.node, part);
        }
    }
    return group;
}

// The chain of origins may be as long as a list is, so this doesn't recurse.
static void add_node_groups(graph_comparison *self, graph_node_id node) {
    ARRAY_OF(graph_node_id) chain = {0};
    for (; node && !self->origins[node].group; node = self->origins[node].node) {
        *ARRAY_PUSH(&chain) = node;
    }
    while (chain.count) {
        node = chain.items[--chain.count];
        match_origin *origin = &self->origins[node];
        graph_difference_id parent =
            origin->slot ? group_inside(self, (graph_place){origin->node, origin->slot, .size = 1})
                         : self->origins[origin->node].group;
        origin->group =
            group_for(self, parent, node, graph_get_node(self->graphs[0], node)->object);
    }
    free(chain.items);
}

void differences_add(graph_comparison *self, graph_difference_kind kind, graph_place left,
                     graph_place right, graph_place within) {
    if (self->options.max_leaves && self->leaf_count == self->options.max_leaves) {
        return;
    }
    self->leaf_count++;
    add_node_groups(self, within.node);
    append(self,
           (graph_difference){kind, {left, right}, group_inside(self, within), .leaf_count = 1});
}

void differences_finish(graph_comparison *self) {
    graph_difference *all = self->differences.items;
    for (size_t id = self->differences.count; id-- > 1;) {
        all[all[id].parent].leaf_count += all[id].leaf_count;
    }
}

// ---- Questions

graph_difference_id graph_difference_count(const graph_comparison *self) {
    return (graph_difference_id)self->differences.count;
}

const graph_difference *graph_get_difference(const graph_comparison *self, graph_difference_id id) {
    return &self->differences.items[id];
}

graph_difference_text graph_describe_difference(const graph_comparison *self,
                                                graph_difference_id id) {
    const graph_difference *difference = graph_get_difference(self, id);
    graph_difference_text text = {.path = ""};
    int named = !difference->sides[0].node;
    if (id == 0) {
        return text;
    }
    graph_format_path(self->graphs[named], difference->sides[named], text.path, sizeof text.path);
    for (int side = 0; side < 2; side++) {
        graph_place place = difference->sides[side];
        if (difference->kind == GRAPH_ORDER) {
            snprintf(text.values[side], GRAPH_PATH_BYTES, "%s",
                     side ? "another order" : "one order");
        } else if (difference->kind == GRAPH_LENGTH && !place.shape) {
            snprintf(text.values[side], GRAPH_PATH_BYTES, "%zu bytes", place.size);
        } else {
            graph_format_value(self->graphs[side], place, text.values[side], GRAPH_PATH_BYTES);
        }
    }
    return text;
}

graph_node_id graph_counterpart(const graph_comparison *self, int side, graph_node_id node) {
    return self->counterparts[side][node];
}
