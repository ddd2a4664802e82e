// Compares each pair of matched nodes part by part, which finds further pairs.
#include "graph/keys.h"
#include "graph/matching.h"

#include <stdlib.h>
#include <string.h>

enum {
    WORD = 8
};

typedef struct comparing {
    matching matches;
    ARRAY_OF(pair) waiting; // maps and sets whose keys have pointers, which must be matched first
} comparing;

static graph_object right_of(pair both) {
    both.left.address = both.right;
    return both.left;
}

static const uint8_t *bytes_at(const comparing *self, pair both, int side) {
    return graph_read(self->matches.memories[side], side ? both.right : both.left.address,
                      both.left.size);
}

static bool is_fill(const comparing *self, uint8_t left, uint8_t right) {
    const sandbox_environment *first = &self->matches.memories[0]->environment;
    const sandbox_environment *second = &self->matches.memories[1]->environment;
    return (left == first->heap_fill && right == second->heap_fill) ||
           (left == first->stack_fill && right == second->stack_fill);
}

static bool is_unset(const comparing *self, const uint8_t *left, const uint8_t *right,
                     size_t size) {
    size_t at = 0;
    while (self->matches.result->options.ignores_unset && at < size &&
           is_fill(self, load_byte(left + at), load_byte(right + at))) {
        at++;
    }
    return at == size;
}

static pair slice(pair both, size_t start, size_t end) {
    both.left.address += start;
    both.right += start;
    both.left.size = end - start;
    return both;
}

// ---- Numbers and raw bytes

// Returns false if neither word is an address.
static bool compare_as_pointers(comparing *self, pair both, uint64_t left, uint64_t right) {
    if ((left | right) >> 32 == 0) {
        return false;
    }
    uintptr_t first = graph_address_in(self->matches.memories[0], left);
    uintptr_t second = graph_address_in(self->matches.memories[1], right);
    if (first && second && left - first == right - second) {
        matching_compare_pointers(&self->matches, (pointer_pair){both, {first, second}});
    } else if ((first || second) && left != right) {
        matching_report(&self->matches, GRAPH_TARGET, both, 0);
    }
    return first || second;
}

// How many bytes from this one on belong to a node inside the bytes, which is compared by itself.
static size_t inner_bytes_at(const comparing *self, pair both, size_t at) {
    const graph *left = self->matches.result->graphs[0];
    graph_node_id inner = left->nodes.items[both.node].inner;
    inner = inner ? nodes_overlapping(left, inner, both.left.address + at, 1) : 0;
    graph_object object = graph_get_node(left, inner)->object;
    size_t size = inner ? object.address + object.size - (both.left.address + at) : 0;
    return size < both.left.size - at ? size : both.left.size - at;
}

static void report_run(comparing *self, pair both, size_t start, size_t end) {
    if (start < end) {
        matching_report(&self->matches, GRAPH_VALUE, slice(both, start, end), 0);
    }
}

static bool differs(const uint8_t *left, const uint8_t *right, size_t size) {
    size_t at = 0;
    while (at < size && load_byte(left + at) == load_byte(right + at)) {
        at++;
    }
    return at < size;
}

// For an array of numbers, or bytes of no type. Neighbours that differ make one difference.
static void compare_run(comparing *self, pair both, const uint8_t *left, const uint8_t *right) {
    size_t unit = both.left.is_array ? both.left.shape->size : 1, size = both.left.size, start = 0;
    bool is_storage = object_is_storage(both.left);
    for (size_t at = 0; at < size;) {
        size_t skipped = is_storage ? inner_bytes_at(self, both, at) : 0;
        if (!skipped && (both.left.address + at) % WORD == 0 && size - at >= WORD) {
            uint64_t first = load_word(left + at), second = load_word(right + at);
            bool is_done =
                is_storage && compare_as_pointers(self, slice(both, at, at + WORD), first, second);
            skipped = is_done || (first == second && WORD % unit == 0 && at % unit == 0) ? WORD : 0;
        }
        if (skipped || !differs(left + at, right + at, unit) ||
            is_unset(self, left + at, right + at, unit)) {
            report_run(self, both, start, at);
            start = at + (skipped ? skipped : unit);
        }
        at += skipped ? skipped : unit;
    }
    report_run(self, both, start, size);
}

static void compare_number(comparing *self, pair both, const shape_part *part) {
    uint64_t left = object_number(self->matches.memories[0], both.left, part);
    uint64_t right = object_number(self->matches.memories[1], right_of(both), part);
    if (!(both.left.shape->has_edges && compare_as_pointers(self, both, left, right)) &&
        left != right) {
        matching_report(&self->matches, GRAPH_VALUE, both, part ? part->first_bit : 0);
    }
}

// ---- Containers

static graph_node_id element_node(const comparing *self, pair container, int side,
                                  uintptr_t address) {
    const graph_comparison *result = self->matches.result;
    return side
               ? nodes_child_at(result->graphs[1], result->counterparts[0][container.node],
                                container.right, address)
               : nodes_child_at(result->graphs[0], container.node, container.left.address, address);
}

static void match_elements(comparing *self, pair container, uintptr_t left, uintptr_t right) {
    matching_add(&self->matches, element_node(self, container, 0, left),
                 element_node(self, container, 1, right), container.node, container.left.address);
}

static void report_missing(comparing *self, pair container, int side, uintptr_t address) {
    graph_node_id node = element_node(self, container, side, address);
    graph_object element = graph_get_node(self->matches.result->graphs[side], node)->object;
    graph_place sides[2] = {{0}};
    sides[side] = (graph_place){node, element.address, element.size, .shape = element.shape};
    if (node) {
        differences_add(
            self->matches.result, GRAPH_MISSING, sides[0], sides[1],
            (graph_place){container.node, container.left.address, .size = container.left.size});
    }
}

static void compare_by_key(comparing *self, pair container, const container_view views[2]) {
    size_t *partners = keys_pair(self->matches.result, views), last = 0;
    bool *is_paired = must_allocate(views[1].count, sizeof *is_paired), is_in_order = true;
    for (size_t i = 0; i < views[0].count; i++) {
        if (partners[i]) {
            match_elements(self, container, views[0].elements.items[i],
                           views[1].elements.items[partners[i] - 1]);
            is_paired[partners[i] - 1] = true;
            is_in_order &= partners[i] > last;
            last = partners[i];
        } else {
            report_missing(self, container, 0, views[0].elements.items[i]);
        }
    }
    for (size_t i = 0; i < views[1].count; i++) {
        if (!is_paired[i]) {
            report_missing(self, container, 1, views[1].elements.items[i]);
        }
    }
    if (!is_in_order && !self->matches.result->options.ignores_order) {
        matching_report(&self->matches, GRAPH_ORDER, container, 0);
    }
    free(partners);
    free(is_paired);
}

static void compare_packed(comparing *self, pair container, const container_view views[2]) {
    const uint8_t *left =
        graph_read(self->matches.memories[0], views[0].data.start, views[0].data.size);
    const uint8_t *right =
        graph_read(self->matches.memories[1], views[1].data.start, views[1].data.size);
    size_t count = views[0].count < views[1].count ? views[0].count : views[1].count;
    if (container.left.shape->library.kind == LIBRARY_STRING) {
        if (views[0].count != views[1].count || differs(left, right, views[0].data.size)) {
            matching_report(&self->matches, GRAPH_VALUE, container, 0);
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if ((load_byte(left + i / 8) ^ load_byte(right + i / 8)) >> i % 8 & 1) {
            matching_report(&self->matches, GRAPH_VALUE, container, i + 1);
        }
    }
}

static void compare_container(comparing *self, pair both) {
    container_view views[2] = {container_read(self->matches.memories[0], both.left),
                               container_read(self->matches.memories[1], right_of(both))};
    library_kind kind = both.left.shape->library.kind;
    bool has_keys = container_has_keys(both.left.shape);
    if (views[0].code != views[1].code || views[0].is_damaged != views[1].is_damaged) {
        matching_report(&self->matches, kind == LIBRARY_FUNCTION ? GRAPH_VARIANT : GRAPH_LENGTH,
                        both, 0);
    } else if (has_keys) {
        compare_by_key(self, both, views);
    } else {
        if (views[0].count != views[1].count && kind != LIBRARY_STRING) {
            matching_report(&self->matches, GRAPH_LENGTH, both, 0);
        }
        if (kind == LIBRARY_STRING || kind == LIBRARY_BITS) {
            compare_packed(self, both, views);
        } else if (views[0].data.size && views[1].data.size) {
            match_elements(self, both, views[0].data.start, views[1].data.start);
        }
        for (size_t i = 0; i < views[0].elements.count && i < views[1].elements.count; i++) {
            match_elements(self, both, views[0].elements.items[i], views[1].elements.items[i]);
        }
    }
    container_view_free(&views[0]);
    container_view_free(&views[1]);
}

static bool has_pointer_keys(const comparing *self, const graph_shape *container) {
    const graph_shape *item = shape_item(self->matches.memories[0]->types, container);
    return container_has_keys(container) &&
           (item->is_entry ? item->parts.items[0].shape : item)->has_pointers;
}

// ---- Objects

static void compare_object(comparing *self, pair both, const shape_part *part);

static void compare_part(comparing *self, pair whole, const record_origins *origins,
                         const shape_part *part) {
    graph_object left = object_part(whole.left, origins, part);
    compare_object(
        self, (pair){whole.node, left, whole.right + (left.address - whole.left.address)}, part);
}

static void compare_parts(comparing *self, pair both) {
    const graph_shape *shape = both.left.shape;
    if (shape->kind == SHAPE_RECORD) {
        record_origins origins;
        object_find_origins(self->matches.memories[0], both.left, &origins);
        for (size_t i = 0; i < shape->parts.count; i++) {
            compare_part(self, both, &origins, &shape->parts.items[i]);
        }
        return;
    }
    const shape_part *chosen = object_chosen_part(self->matches.memories[0], both.left);
    if (chosen != object_chosen_part(self->matches.memories[1], right_of(both))) {
        matching_report(&self->matches, GRAPH_VARIANT, both, 0);
    } else if (chosen) {
        compare_part(self, both, NULL, chosen);
    }
}

static void compare_object(comparing *self, pair both, const shape_part *part) {
    const uint8_t *left = bytes_at(self, both, 0), *right = bytes_at(self, both, 1);
    const graph_shape *shape = both.left.shape;
    bool is_plain = !shape->has_edges && !shape->is_flexible && !object_is_storage(both.left);
    if (!left || !right || is_unset(self, left, right, both.left.size) ||
        (is_plain && memcmp(left, right, both.left.size) == 0)) {
        return;
    }
    if (both.left.is_array ? shape->kind == SHAPE_NUMBER : shape->kind == SHAPE_BYTES) {
        compare_run(self, both, left, right);
    } else if (both.left.is_array) {
        for (size_t i = 0, count = object_count(both.left); i < count; i++) {
            compare_object(
                self, (pair){both.node, object_item(both.left, i), both.right + i * shape->size},
                NULL);
        }
    } else if (shape->kind == SHAPE_NUMBER) {
        compare_number(self, both, part);
    } else if (shape->kind == SHAPE_POINTER) {
        pointer_pair pointers = {both,
                                 {graph_pointer_value(self->matches.memories[0], both.left),
                                  graph_pointer_value(self->matches.memories[1], right_of(both))}};
        matching_compare_pointers(&self->matches, pointers);
    } else if (shape->kind != SHAPE_CONTAINER) {
        compare_parts(self, both);
    } else if (has_pointer_keys(self, shape)) {
        *ARRAY_PUSH(&self->waiting) = both;
    } else {
        compare_container(self, both);
    }
}

static void compare_nodes(comparing *self, graph_node_id node) {
    graph_comparison *result = self->matches.result;
    graph_node_id other = result->counterparts[0][node];
    const stored_node *left = &result->graphs[0]->nodes.items[node],
                      *right = &result->graphs[1]->nodes.items[other];
    graph_object first = left->node.object, second = right->node.object;
    if (first.size != second.size && left->node.link != GRAPH_LINK_ELEMENT) {
        graph_place whole = {node, first.address, .size = first.size};
        differences_add(result, GRAPH_LENGTH, whole,
                        (graph_place){other, second.address, .size = second.size}, whole);
    }
    first.size = first.size < second.size ? first.size : second.size;
    compare_object(self, (pair){node, first, second.address}, NULL);
    for (int end = 0; end < 2; end++) {
        matching_add(&self->matches, left->rest[end], right->rest[end], node, 0);
    }
}

static void match_roots(matching *matches) {
    const graph *left = matches->result->graphs[0], *right = matches->result->graphs[1];
    graph_node_id instances[2] = {graph_position_of(left, left->instance).node,
                                  graph_position_of(right, right->instance).node};
    if (graph_get_node(left, instances[0])->link <= GRAPH_LINK_INSTANCE) {
        matching_add(matches, instances[0], instances[1], 0, 0);
    }
    for (graph_node_id id = 1; id <= graph_node_count(left); id++) {
        if (graph_get_node(left, id)->link == GRAPH_LINK_VARIABLE) {
            matching_add_variable(matches, graph_get_node(left, id)->object.address);
        }
    }
}

graph_comparison *graph_compare(const graph *left, const graph *right,
                                graph_compare_options options) {
    comparing self = {.matches = {differences_open(left, right, options),
                                  .memories = {left->memory, right->memory}}};
    matching *matches = &self.matches;
    match_roots(matches);
    for (size_t nodes = 0, containers = 0, pointers = 0;;) {
        if (nodes < matches->matched.count) {
            compare_nodes(&self, matches->matched.items[nodes++]);
        } else if (containers < self.waiting.count) {
            compare_container(&self, self.waiting.items[containers++]);
        } else if (pointers < matches->undecided.count) {
            matching_follow_undecided(matches, matches->undecided.items[pointers++]);
        } else {
            break;
        }
    }
    matching_decide(matches);
    differences_finish(matches->result);
    free(matches->matched.items);
    free(matches->undecided.items);
    free(self.waiting.items);
    return matches->result;
}
