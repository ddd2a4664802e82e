// Lists the values of the objects that a live state knows, with the keys that its hash gives them.
#include "game/state_internal.h"

#include "base/digest.h"
#include "base/heartbeat.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_CONTENT_BYTES = 256,
    MOST_CONTENT_ITEMS = 64,
    LEAST_TIME_CHARACTERS = 8,
    MOST_FLATTENED_TERMS = 1 << 16,
};

typedef struct listing {
    live_state *state;
    value_visitor visitor;
} listing;

static state_value value_at(const state_place *at, state_value_kind kind, uint64_t bits) {
    size_t size = at->object.size < sizeof bits ? at->object.size : sizeof bits;
    return (state_value){at->group->name,
                         at->group->id,
                         state_key(at),
                         bits,
                         .kind = kind,
                         .size = (uint8_t)size,
                         .is_ignored = at->group->rule == RULE_IGNORED};
}

// Gives 0 unless the text has something like 2031-07-15, 12:30:05 or 1941885005.
static uint64_t digest_without_time(const graph_memory *memory, graph_object text) {
    container_view view = container_read(memory, text);
    uint64_t digest = 1;
    size_t run = 0, longest = 0;
    for (size_t i = 0; i < view.data.size && i < MOST_CONTENT_BYTES; i++) {
        int character = (int)graph_read_number(memory, view.data.start + i, 1);
        run = isdigit(character) || character == ':' || character == '-' ? run + 1 : 0;
        longest = run > longest ? run : longest;
        digest = run ? digest : state_mix(digest, (uint64_t)character);
    }
    container_view_free(&view);
    return longest >= LEAST_TIME_CHARACTERS ? digest : 0;
}

typedef struct item_digest {
    const graph_memory *memory;
    size_t items_left;
    uint64_t digest;
} item_digest;

// Of pointers, only owners are followed, as the others may lead anywhere in the state.
static void digest_items(void *context, const graph_item *item) {
    item_digest *self = context;
    graph_object inner = item->kind == GRAPH_ELEMENTS ? item->object : (graph_object){0};
    if (item->kind == GRAPH_POINTER && item->object.shape->library.kind == LIBRARY_UNIQUE_PTR) {
        inner = graph_follow(self->memory, item->object.shape, item->value).object;
    }
    size_t count = inner.size ? object_count(inner) : 0;
    for (size_t i = 0; i < count && self->items_left; i++) {
        graph_object each = inner.is_array ? object_item(inner, i) : inner;
        self->items_left--;
        self->digest += state_digest_of(self->memory, each);
        graph_visit(self->memory, each, &(graph_visitor){digest_items, self, true});
    }
}

static void list_value(state_reader *reader, const state_place *at, state_value_kind kind,
                       uint64_t bits) {
    const listing *self = reader->context;
    state_value value = value_at(at, kind, bits);
    if (kind == STATE_TEXT) {
        value.content = digest_without_time(reader->memory, at->object);
    } else if (kind == STATE_LENGTH && at->object.shape->kind == SHAPE_CONTAINER) {
        item_digest items = {reader->memory, MOST_CONTENT_ITEMS, 1};
        graph_visit(reader->memory, at->object, &(graph_visitor){digest_items, &items, true});
        value.content = items.digest;
    } else if (kind == STATE_BIT_FIELD) {
        uint64_t ones = at->part->bit_count < 8 ? (1u << at->part->bit_count) - 1 : UINT8_MAX;
        value.content = graph_read_number(reader->memory, at->object.address, 1) |
                        (ones << at->part->first_bit & UINT8_MAX) << 8;
    }
    self->visitor.each(self->visitor.context, &value);
}

static uint64_t content_at(const graph_memory *memory, const graph_shape *pointee,
                           uintptr_t address) {
    return pointee->size && pointee->size <= MOST_CONTENT_BYTES
               ? state_digest_of(memory, object_make(pointee, address, pointee->size))
               : 1;
}

static void list_pointer(state_reader *reader, const state_place *at, uintptr_t address) {
    const listing *self = reader->context;
    graph_target target = graph_classify(reader->memory, address);
    const graph_shape *pointee = state_pointee(reader->memory, at);
    // A block that is too small for the pointer's type has been freed and used again.
    if (target.kind == GRAPH_TO_BLOCK && pointee->size > target.extent.size &&
        !pointee->is_flexible) {
        target = (graph_target){.kind = GRAPH_TO_FREED};
    }
    const block_record *record =
        target.extent.start ? identity_find(&self->state->nodes, reader, target, at, address)
                            : NULL;
    state_value value = value_at(at, at->group->is_opaque ? STATE_OPAQUE : STATE_POINTER,
                                 record ? identity_of(record, address)
                                        : state_fixed_target(reader->memory, target, address));
    value.content =
        target.kind == GRAPH_TO_BLOCK ? content_at(reader->memory, pointee, address) : value.bits;
    value.is_dangling = target.kind == GRAPH_TO_FREED;
    self->visitor.each(self->visitor.context, &value);
}

static bool is_unwanted(state_reader *reader, const state_place *array, const state_group *items) {
    (void)array;
    const listing *self = reader->context;
    return !self->visitor.wants_group(self->visitor.context, items->id);
}

void live_state_each_value(live_state *self, value_visitor visitor) {
    graph_memory *memory = graph_memory_open(self->types, self->desc.box);
    state_reader reader = {memory,
                           &self->groups,
                           true,
                           .context = &(listing){self, visitor},
                           .value = list_value,
                           .pointer = list_pointer,
                           .skips = visitor.wants_group ? is_unwanted : NULL};
    for (node_id id = 1; id <= self->nodes.all.count; id++) {
        state_node node = *node_at(&self->nodes, id);
        if (node.kind == NODE_OBJECT && identity_refresh(memory, &node)) {
            state_place at = place_of_node(&node);
            state_read(&reader, &at);
            heartbeat();
        }
    }
    graph_memory_close(memory);
}

static void append_value(void *context, const state_value *value) {
    byte_buffer *out = context;
    if (!value->is_ignored) {
        byte_buffer_resize(out, out->size + value->size);
        memcpy(out->data + out->size - value->size, &value->bits, value->size);
    }
}

void live_state_flatten(live_state *self, byte_buffer *out) {
    uint64_t hash = live_state_update(self);
    out->size = 0;
    if (self->term_count <= MOST_FLATTENED_TERMS) {
        live_state_each_value(self, (value_visitor){append_value, .context = out});
    } else {
        byte_buffer_set(out, (rtk_bytes){(const uint8_t *)&hash, sizeof hash});
    }
}
