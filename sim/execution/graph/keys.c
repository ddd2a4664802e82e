// Digests keys in a way that no address affects, and merges two sorted lists of them.
#include "graph/keys.h"

#include "base/digest.h"

#include <stdlib.h>

enum {
    MAX_DEPTH = 8 // of containers within a key
};

typedef struct key {
    uint64_t digest;
    uint64_t serial; // of an unmatched target: pointers that only the set has pair up by age
    size_t index;
} key;

typedef struct digesting {
    const graph_comparison *comparison;
    int side, depth;
    key *result;
} digesting;

static uint64_t identity_of(const digesting *self, uintptr_t address) {
    const graph *in = self->comparison->graphs[self->side];
    const graph_memory *memory = graph_get_memory(in);
    graph_target target = graph_classify(memory, address);
    if (target.kind != GRAPH_TO_BLOCK) {
        return target.kind == GRAPH_TO_NUMBER     ? address
               : target.kind <= GRAPH_TO_VARIABLE ? address - memory->map.image_start
                                                  : 0;
    }
    graph_position position = graph_position_of(in, address);
    graph_node_id other = graph_counterpart(self->comparison, self->side, position.node);
    self->result->serial += other ? 0 : target.block->serial;
    return digest_number(other && self->side == 0 ? position.node : other,
                         (uint64_t)position.offset);
}

static void digest_object(digesting *self, graph_object object);

static void digest_item(void *context, const graph_item *item) {
    digesting *self = context;
    uint64_t *digest = &self->result->digest;
    switch (item->kind) {
    case GRAPH_STORAGE: break;
    case GRAPH_ELEMENTS: digest_object(self, item->object); break;
    case GRAPH_BYTES: *digest = digest_bytes(*digest, item->bytes, item->object.size); break;
    case GRAPH_POINTER: *digest = digest_number(*digest, identity_of(self, item->value)); break;
    default: *digest = digest_number(*digest, item->value);
    }
}

static void digest_object(digesting *self, graph_object object) {
    if (self->depth++ < MAX_DEPTH) {
        graph_visit(graph_get_memory(self->comparison->graphs[self->side]), object,
                    &(graph_visitor){digest_item, self, false});
    }
    self->depth--;
}

static int by_key(const void *left_item, const void *right_item) {
    const key *left = left_item, *right = right_item;
    if (left->digest != right->digest) {
        return left->digest < right->digest ? -1 : 1;
    }
    if (left->serial != right->serial) {
        return left->serial < right->serial ? -1 : 1;
    }
    return (left->index > right->index) - (left->index < right->index);
}

size_t *keys_pair(const graph_comparison *comparison, const container_view views[2]) {
    key *keys[2];
    bool is_in_step = views[0].count == views[1].count;
    for (int side = 0; side < 2; side++) {
        const graph_memory *memory = graph_get_memory(comparison->graphs[side]);
        keys[side] = must_allocate(views[side].count, sizeof(key));
        for (size_t i = 0; i < views[side].count; i++) {
            key *each = &keys[side][i];
            each->index = i;
            digest_object(&(digesting){comparison, side, 0, each},
                          container_key(container_element(memory, &views[side], i)));
            is_in_step = is_in_step && each->digest == keys[0][i].digest && !each->serial;
        }
    }
    for (int side = 0; side < 2 && !is_in_step; side++) {
        qsort(keys[side], views[side].count, sizeof(key), by_key);
    }
    size_t *partners = must_allocate(views[0].count, sizeof *partners);
    for (size_t i = 0, j = 0; i < views[0].count && j < views[1].count;) {
        uint64_t left = keys[0][i].digest, right = keys[1][j].digest;
        if (left == right) {
            partners[keys[0][i].index] = keys[1][j].index + 1;
        }
        i += left <= right;
        j += right <= left;
    }
    free(keys[0]);
    free(keys[1]);
    return partners;
}
