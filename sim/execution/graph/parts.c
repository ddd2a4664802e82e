// Decides which bytes that differ can only be copied together, and puts the parts in order.
#include "graph/parts.h"

#include "base/digest.h"
#include "graph/paths.h"

#include <stdlib.h>

enum {
    WORD = 8,
    UNTYPED_BYTES = 4,
    MAX_FINE_PARTS = 1 << 20, // after these, the rest of each block is one part
};

static size_t smaller(size_t left, size_t right) {
    return left < right ? left : right;
}

// Leaves out indices, and the members of the standard library's classes.
static uint64_t family_of(const graph *donor, graph_node_id id, const route *along) {
    const graph_node *node = graph_get_node(donor, id);
    const graph_shape *shape = node->object.shape;
    const sandbox_block *block = sandbox_block_at(&donor->memory->blocks, node->object.address);
    uint64_t family = !block                        ? node->object.address
                      : shape->kind != SHAPE_RECORD ? block->site
                      : shape->type->name           ? digest_text(0, shape->type->name)
                                                    : shape->size;
    for (size_t i = 1; i < along->count; i++) {
        const shape_part *part = along->steps[i].part;
        if (part && part->name && *part->name == '_' && !part->file) {
            break;
        }
        family = part ? digest_number(family, 8 * part->offset + part->first_bit) : family;
    }
    return family;
}

static void add_run(graph_transplant *self, byte_run run) {
    byte_run *last = self->runs.count ? &self->runs.items[self->runs.count - 1] : NULL;
    if (last && last->part == run.part && last->from + last->size == run.from &&
        last->to + last->size == run.to) {
        last->size += run.size;
    } else {
        *ARRAY_PUSH(&self->runs) = run;
    }
}

static void set_bytes(graph_part *part, byte_run run) {
    part->bytes[0] = run.from;
    part->bytes[1] = run.to;
    part->size = (uint32_t)smaller(run.size, UINT32_MAX);
}

static size_t add_part(graph_transplant *self, graph_part part, byte_run run) {
    run.part = (uint32_t)self->parts.count;
    set_bytes(&part, run);
    *ARRAY_PUSH(&self->parts) = part;
    add_run(self, run);
    return run.size;
}

// `container` is its node and its address. Its header stands for it, if that differs.
static size_t add_to_container(graph_transplant *self, graph_place container, byte_run run) {
    uint64_t number = word_map_get(&self->by_container, container.address);
    if (number) {
        run.part = (uint32_t)number - 1;
        add_run(self, run);
        if (run.from == container.address) {
            set_bytes(&self->parts.items[run.part], run);
        }
        return run.size;
    }
    route along;
    graph_object whole = path_route(self->donor, container, &along)->object;
    word_map_set(&self->by_container, container.address, self->parts.count + 1);
    graph_part part = {{container.node, whole.address, whole.size, .shape = whole.shape},
                       .family = family_of(self->donor, container.node, &along),
                       .changes_structure = true};
    return add_part(self, part, run);
}

// Whether the node's match has this byte at the place to which it would be copied.
static bool is_in_match(const graph_transplant *self, graph_position at, byte_run rest) {
    graph_node_id other = graph_counterpart(self->comparison, 0, at.node);
    graph_object theirs = graph_get_node(self->recipient, other)->object;
    return other && (uint64_t)at.offset < theirs.size &&
           theirs.address + (uint64_t)at.offset == rest.to;
}

// A container or a pointer has no smaller parts, nor has a variant that holds different kinds.
static const route_step *find_field(const graph_transplant *self, graph_node_id node, byte_run rest,
                                    route *along) {
    const graph_memory *donor = self->donor->memory, *recipient = self->recipient->memory;
    route_find(donor, graph_get_node(self->donor, node)->object, rest.from, 0, along);
    for (size_t i = 0; i < along->count; i++) {
        graph_object ours = along->steps[i].object, theirs = ours;
        theirs.address += rest.to - rest.from;
        if (!ours.is_array && ours.shape->kind == SHAPE_CHOICE &&
            object_chosen_part(donor, ours) != object_chosen_part(recipient, theirs)) {
            along->count = i + 1;
        }
    }
    return &along->steps[along->count - 1];
}

static byte_run run_of(graph_object field, byte_run rest) {
    size_t before = rest.from - field.address;
    return (byte_run){field.address, rest.to - before, smaller(field.size, before + rest.size),
                      .part = 0};
}

static graph_part part_at(const graph_transplant *self, graph_node_id node, const route *along) {
    const route_step *last = &along->steps[along->count - 1];
    graph_object field = last->object;
    return (graph_part){{node, field.address, field.size, field.is_array ? NULL : field.shape,
                         last->part ? last->part->first_bit : 0},
                        .family = family_of(self->donor, node, along)};
}

// Each bit-field of one byte is a part of its own.
static size_t add_bit_fields(graph_transplant *self, graph_node_id node, byte_run rest) {
    uint64_t changed = graph_read_number(self->donor->memory, rest.from, 1) ^
                       graph_read_number(self->recipient->memory, rest.to, 1);
    while (changed) {
        uint32_t bit = (uint32_t)__builtin_ctzll(changed);
        route along;
        const route_step *last = route_find(
            self->donor->memory, graph_get_node(self->donor, node)->object, rest.from, bit, &along);
        size_t before = 8 * (rest.from - last->object.address);
        size_t end = last->part ? last->part->first_bit + last->part->bit_count : 0;
        end = end > before + bit ? smaller(end - before, 8) : bit + 1;
        uint8_t bits = (uint8_t)((1u << end) - (1u << bit));
        add_part(self, part_at(self, node, &along), (byte_run){rest.from, rest.to, 1, 0, bits});
        changed &= ~(uint64_t)bits;
    }
    return 1;
}

static bool is_bit_field(const route *along) {
    const shape_part *part = along->steps[along->count - 1].part;
    return part && part->bit_count;
}

static size_t add_field(graph_transplant *self, graph_node_id node, byte_run rest, bool is_word) {
    route along;
    graph_object field = find_field(self, node, rest, &along)->object;
    shape_kind kind = field.is_array ? SHAPE_ARRAY : field.shape->kind;
    graph_part part = part_at(self, node, &along);
    byte_run run = run_of(field, rest);
    if (is_bit_field(&along) && !is_word && self->parts.count < MAX_FINE_PARTS) {
        return add_bit_fields(self, node, rest);
    }
    if (kind == SHAPE_CONTAINER || kind == SHAPE_POINTER) {
        add_to_container(self, (graph_place){node, field.address, .size = 1}, run);
        return run.from + run.size - rest.from;
    }
    if (kind != SHAPE_CHOICE && (is_word || kind != SHAPE_NUMBER)) {
        size_t unit = kind == SHAPE_BYTES ? UNTYPED_BYTES - rest.from % UNTYPED_BYTES : 1;
        run = rest;
        run.size = is_word ? WORD : smaller(unit, field.address + field.size - rest.from);
        run.size = smaller(run.size, rest.size);
        part.place = (graph_place){node, rest.from, .size = run.size};
    }
    part.changes_structure = is_word || kind == SHAPE_CHOICE;
    if (self->parts.count >= MAX_FINE_PARTS) {
        run.size = rest.from + rest.size - run.from;
        part.changes_structure = true;
    }
    add_part(self, part, run);
    return run.from + run.size - rest.from;
}

static bool is_in_node(const graph *in, graph_position at) {
    return at.node && !at.is_in_storage &&
           (uint64_t)at.offset < graph_get_node(in, at.node)->object.size;
}

// The rest of the word, unless a node that is copied by itself begins in it.
static size_t storage_unit(const graph_transplant *self, byte_run rest, bool is_word) {
    size_t size = smaller(WORD - rest.from % WORD, rest.size);
    byte_run last = {rest.from + size - 1, rest.to + size - 1, 1, .part = 0};
    graph_position at = graph_position_of(self->donor, last.from);
    return !is_word && is_in_node(self->donor, at) && is_in_match(self, at, last) ? 1 : size;
}

size_t parts_add(graph_transplant *self, byte_run rest, bool is_word) {
    const graph *donor = self->donor;
    graph_position at = graph_position_of(donor, rest.from);
    const graph_node *node = graph_get_node(donor, at.node);
    bool is_inside = is_in_node(donor, at);
    const sandbox_block *block = sandbox_block_at(&donor->memory->blocks, rest.from);
    block_state state = block ? donor->blocks[nodes_block_index(donor, block)] : (block_state){0};
    graph_place container = is_inside && node->link == GRAPH_LINK_ELEMENT
                                ? (graph_place){node->parent, node->slot, .size = 1}
                                : (graph_place){state.owner, state.container, .size = 1};
    if (is_inside && (!container.node || is_in_match(self, at, rest))) {
        return add_field(self, at.node, rest, is_word);
    }
    rest.size = storage_unit(self, rest, is_word);
    if (container.node) {
        return add_to_container(self, container, rest);
    }
    // It is padding after a variable, and has no name.
    return add_part(self, (graph_part){.changes_structure = is_word}, rest);
}

size_t parts_add_number(graph_transplant *self, byte_run rest) {
    graph_position at = graph_position_of(self->donor, rest.from);
    route along;
    graph_object field = find_field(self, at.node, rest, &along)->object;
    if (field.is_array || field.shape->kind != SHAPE_NUMBER || !is_in_match(self, at, rest) ||
        self->parts.count >= MAX_FINE_PARTS) {
        return 1;
    }
    if (is_bit_field(&along)) {
        return add_bit_fields(self, at.node, rest);
    }
    byte_run run = run_of(field, rest);
    add_part(self, part_at(self, at.node, &along), run);
    return run.from + run.size - rest.from;
}

// ---- The order

typedef struct ranked {
    uint32_t rank, index;
    uintptr_t address;
} ranked;

static int by_rank(const void *left_item, const void *right_item) {
    const ranked *left = left_item, *right = right_item;
    if (left->rank != right->rank) {
        return left->rank < right->rank ? -1 : 1;
    }
    if (left->address != right->address) {
        return left->address < right->address ? -1 : 1;
    }
    return (left->index > right->index) - (left->index < right->index);
}

// Returns each node's position in a depth-first walk, and sets the depth at each position.
static uint32_t *rank_nodes(const graph *of, uint32_t *depths) {
    size_t count = graph_node_count(of) + 1;
    uint32_t *ranks = must_allocate(count, sizeof *ranks);
    uint32_t *sizes = must_allocate(count, sizeof *sizes);
    for (graph_node_id id = graph_node_count(of); id > 0; id--) {
        sizes[graph_get_node(of, id)->parent] += ++sizes[id];
    }
    // From here on, a ranked node's entry counts the positions that its subtree has used.
    sizes[0] = 1;
    for (graph_node_id id = 1; id < count; id++) {
        graph_node_id parent = graph_get_node(of, id)->parent;
        ranks[id] = ranks[parent] + sizes[parent];
        depths[ranks[id]] = depths[ranks[parent]] + 1;
        sizes[parent] += sizes[id];
        sizes[id] = 1;
    }
    free(sizes);
    return ranks;
}

static uint32_t shared_depth(const uint32_t *depths, uint32_t first, uint32_t second) {
    uint32_t depth = depths[first];
    while (first++ < second) {
        depth = depths[first] - 1 < depth ? depths[first] - 1 : depth;
    }
    return depth;
}

void parts_sort(graph_transplant *self) {
    size_t count = self->parts.count;
    uint32_t *depths = must_allocate(graph_node_count(self->donor) + 1, sizeof *depths);
    uint32_t *ranks = rank_nodes(self->donor, depths);
    ranked *order = must_allocate(count + 1, sizeof *order);
    for (uint32_t i = 0; i < count; i++) {
        graph_place place = self->parts.items[i].place;
        order[i] = (ranked){ranks[place.node], i, place.address};
    }
    qsort(order, count, sizeof *order, by_rank);
    graph_part *sorted = must_allocate(count + 1, sizeof *sorted);
    uint32_t *moved_to = must_allocate(count + 1, sizeof *moved_to);
    for (uint32_t i = 0; i < count; i++) {
        sorted[i] = self->parts.items[order[i].index];
        sorted[i].shared_depth = i ? shared_depth(depths, order[i - 1].rank, order[i].rank) : 0;
        moved_to[order[i].index] = i;
    }
    for (size_t i = 0; i < self->runs.count; i++) {
        self->runs.items[i].part = moved_to[self->runs.items[i].part];
    }
    free(self->parts.items);
    self->parts.items = sorted;
    self->parts.capacity = count + 1;
    free(moved_to);
    free(order);
    free(ranks);
    free(depths);
}
