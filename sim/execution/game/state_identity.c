// Gives each object an identity that is the same on all machines, and never changes: the update
// that first reached it, and the keys of all the pointers that then led to it equally well.
#include "game/state_internal.h"

#include <stdlib.h>
#include <string.h>

static uint64_t serial_of(graph_target target) {
    return target.block ? target.block->serial : UINT64_MAX;
}

static bool is_current(const block_record *record, graph_target target) {
    return record && record->serial == serial_of(target);
}

uint64_t identity_of(const block_record *record, uintptr_t address) {
    return state_mix(record->identity, address - record->start);
}

// A pointer to a freed block keeps its value, so it doesn't matter when its node is read again.
block_record *identity_find(const state_nodes *nodes, const state_reader *reader,
                            graph_target target, const state_place *pointer, uintptr_t address) {
    block_record *whole = state_find_record(nodes, &nodes->by_block, target.extent.start);
    if (!is_current(whole, target)) {
        return NULL;
    }
    block_record *inner = state_find_record(nodes, &nodes->by_address, address);
    bool has_node = whole->node && target.kind != GRAPH_TO_FREED &&
                    node_at(nodes, whole->node)->kind == NODE_OBJECT;
    if (has_node && state_target_is_within(reader->memory, node_at(nodes, whole->node)->object,
                                           pointer, address)) {
        return whole;
    }
    return is_current(inner, target) ? inner : has_node ? NULL : whole;
}

// Those that pointed into the block's last use must be read before its new identity is settled.
static block_record *record_of_block(state_nodes *nodes, graph_target target) {
    block_record *record = state_make_record(nodes, &nodes->by_block, target.extent.start);
    if (!is_current(record, target)) {
        state_note_reused(nodes, record);
    }
    return record;
}

block_record *identity_note_storage(state_update *update, const state_place *stored) {
    graph_target target = graph_classify(update->reader.memory, stored->object.address);
    if (target.kind != GRAPH_TO_BLOCK) {
        return NULL;
    }
    block_record *record = record_of_block(update->nodes, target);
    if (!is_current(record, target)) {
        *record = (block_record){serial_of(target), state_mix(stored->key, stored->first),
                                 .start = target.extent.start};
    }
    return record;
}

static void add_object(state_update *update, block_record *record, graph_target in,
                       state_node made) {
    made.kind = NODE_OBJECT;
    made.serial = serial_of(in);
    made.detail = in.extent.size;
    *record = (block_record){made.serial, made.key, made.object.address,
                             state_add_node(update->nodes, made, 0, 0), record->readers};
    state_queue_node(update->nodes, record->node);
}

void identity_add_root(void *context, const state_place *root) {
    state_update *update = context;
    graph_target target = graph_classify(update->reader.memory, root->object.address);
    block_record *record = record_of_block(update->nodes, target);
    if (!is_current(record, target)) {
        add_object(update, record, target,
                   (state_node){root->object, root->group, .key = root->key});
    }
}

// ---- Reading pointers

static void add_pointer_term(state_update *update, const pending_pointer *pointer,
                             block_record *record) {
    if (pointer->counts) {
        update_add_term(update, pointer->from, pointer->key, identity_of(record, pointer->address));
    }
    if (update->state->tracks_pages) {
        graph_target target = graph_classify(update->reader.memory, pointer->address);
        state_depend_on_block(
            update->nodes, pointer->from,
            state_find_record(update->nodes, &update->nodes->by_block, target.extent.start));
    }
}

void identity_read_pointer(state_reader *reader, const state_place *pointer, uintptr_t address) {
    state_update *update = reader->context;
    graph_target target = graph_classify(reader->memory, address);
    bool counts = pointer->group->rule != RULE_ORDER;
    pending_pointer read = {.address = address,
                            .key = pointer->key,
                            .from = update->current,
                            .reading = node_at(update->nodes, update->current)->reading,
                            .counts = counts};
    block_record *record =
        target.extent.start ? identity_find(update->nodes, reader, target, pointer, address) : NULL;
    if (record) {
        add_pointer_term(update, &read, record);
        return;
    }
    if (target.kind == GRAPH_TO_BLOCK || target.kind == GRAPH_TO_VARIABLE) {
        read.target = state_target_of(reader, pointer, address);
    }
    if (read.target.object.size) {
        record_of_block(update->nodes, target);
        *ARRAY_PUSH(&update->pending[read.target.rank]) = read;
    } else if (counts) {
        update_add_term(update, read.from, read.key,
                        state_fixed_target(reader->memory, target, address));
    }
}

// ---- Following them

// Pointers to one object come together, with the one that says most about it first.
static int by_target(const void *left, const void *right) {
    const state_target *a = &((const pending_pointer *)left)->target;
    const state_target *b = &((const pending_pointer *)right)->target;
    if (a->object.address != b->object.address) {
        return a->object.address < b->object.address ? -1 : 1;
    }
    if (a->object.size != b->object.size) {
        return a->object.size > b->object.size ? -1 : 1;
    }
    if (a->group->depth != b->group->depth) {
        return a->group->depth < b->group->depth ? -1 : 1;
    }
    return a->group == b->group ? 0 : strcmp(a->group->name, b->group->name);
}

static bool covers(const state_nodes *nodes, const block_record *whole, graph_object wanted) {
    const state_node *node = whole->node ? node_at(nodes, whole->node) : NULL;
    return !node || node->kind != NODE_OBJECT || state_covers(node->object, wanted);
}

// All of `count` pointers lead to one object. Returns the record that they are compared by.
static block_record *settle(state_update *update, const pending_pointer *first, size_t count) {
    state_nodes *nodes = update->nodes;
    graph_object object = first->target.object;
    graph_target in = graph_classify(update->reader.memory, object.address);
    block_record *record = state_make_record(nodes, &nodes->by_block, in.extent.start);
    if (is_current(record, in) && !covers(nodes, record, object)) {
        record = state_make_record(nodes, &nodes->by_address, object.address);
    }
    if (!is_current(record, in)) {
        uint64_t keys = 0;
        for (size_t i = 0; i < count; i++) {
            keys += first[i].counts ? first[i].key : 0;
        }
        uint64_t key = in.block ? state_mix(keys, update->state->update_count)
                                : object.address - update->reader.memory->map.image_start;
        add_object(update, record, in, (state_node){object, first->target.group, .key = key});
    }
    return record;
}

bool identity_follow_pending(state_update *update) {
    target_rank rank = 0;
    while (rank < RANK_COUNT && update->pending[rank].count == 0) {
        rank++;
    }
    if (rank == RANK_COUNT) {
        return false;
    }
    pending_pointer *all = update->pending[rank].items;
    size_t count = 0;
    for (size_t i = 0; i < update->pending[rank].count; i++) {
        all[count] = all[i];
        count += node_at(update->nodes, all[i].from)->reading == all[i].reading;
    }
    qsort(all, count, sizeof *all, by_target);
    for (size_t i = 0, end = 0; i < count;) {
        while (end < count && all[end].target.object.address == all[i].target.object.address) {
            end++;
        }
        for (block_record *record = settle(update, &all[i], end - i); i < end; i++) {
            add_pointer_term(update, &all[i], record);
        }
    }
    update->pending[rank].count = 0;
    return true;
}

bool identity_refresh(const graph_memory *memory, state_node *node) {
    if (node->serial == UINT64_MAX) {
        return true;
    }
    const sandbox_block *block = sandbox_block_at(&memory->blocks, node->object.address);
    if (!block || !block->is_live || block->serial != node->serial) {
        return false;
    }
    graph_object *object = &node->object;
    size_t offset = object->address - block->start, room = block->size - offset;
    if (block->size != node->detail &&
        (offset + object->size == node->detail || object->size > room)) {
        const graph_shape *shape = object->shape;
        object->is_array |= shape->size && !shape->is_flexible && room % shape->size == 0;
        object->size = object->is_array && shape->size ? room - room % shape->size : room;
    }
    node->detail = block->size;
    return true;
}
