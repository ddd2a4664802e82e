// Updates a lockstep game's hash. A small state is read in full each time. In a large one, only the
// nodes on pages that were written are.
#include "game/state_internal.h"

#include "base/heartbeat.h"
#include "sandbox/watch.h"

#include <stdlib.h>

live_state *live_state_create(const live_state_desc *desc) {
    live_state *self = must_allocate(1, sizeof *self);
    *self = (live_state){*desc, state_types_hold(desc->box), .groups.rules = desc->rules};
    return self;
}

void live_state_destroy(live_state *self) {
    if (self) {
        state_groups_clear(&self->groups);
        state_clear_nodes(&self->nodes);
        state_types_release(self->types);
        free(self);
    }
}

// ---- Terms

static void hash_value(state_reader *reader, const state_place *at, state_value_kind kind,
                       uint64_t bits) {
    state_update *update = reader->context;
    update_depend_on(update, at->object.address, at->object.size);
    // The elements tell the length of a container that may have become a node of its own.
    library_kind container = at->object.shape->library.kind;
    if (kind != STATE_LENGTH || container <= LIBRARY_VECTOR || container == LIBRARY_FUNCTION) {
        update_add_term(update, update->current, state_key(at), bits);
    }
}

static void hash_word(state_reader *reader, uint64_t key, uint64_t bits) {
    state_update *update = reader->context;
    update_add_term(update, update->current, key, bits);
}

static void hash_pointer(state_reader *reader, const state_place *at, uintptr_t address) {
    update_depend_on(reader->context, at->object.address, at->object.size);
    identity_read_pointer(reader, at, address);
}

// An array's pages are noted as it is offered, and an element's links lie before it.
static void hash_storage(state_reader *reader, const state_place *stored) {
    state_update *update = reader->context;
    const block_record *record = identity_note_storage(update, stored);
    if (!stored->object.is_array) {
        uintptr_t start = record && !record->node ? record->start : stored->object.address;
        update_depend_on(update, start, stored->object.address + stored->object.size - start);
    }
}

// ---- Updates

static void note_written(void *nodes, sandbox_span pages) {
    state_note_written(nodes, pages);
}

static void queue_changed(state_update *update) {
    live_state *self = update->state;
    bool was_tracking = self->tracks_pages;
    self->tracks_pages |=
        self->term_count >= LIVE_STATE_LEAST_TRACKED && !self->desc.rules->reads_all_pages;
    if (self->tracks_pages) {
        sandbox_take_written_pages(self->desc.box, note_written, &self->nodes);
        update->reader.take = parts_take;
    }
    for (node_id id = 1; !was_tracking && id <= self->nodes.all.count; id++) {
        if (node_at(&self->nodes, id)->kind != NODE_FREE) {
            state_queue_node(&self->nodes, id);
        }
    }
}

// A node comes before its parts, which it may replace.
static void read_queued(state_update *update) {
    state_nodes *nodes = update->nodes;
    for (unsigned depth = 0; nodes->queue.count; depth++) {
        size_t kept = 0;
        for (size_t i = 0; i < nodes->queue.count; i++) {
            node_id id = nodes->queue.items[i];
            state_node *node = node_at(nodes, id);
            if (node->is_queued && node->depth > depth) {
                nodes->queue.items[kept++] = id;
            } else if (node->is_queued) {
                node->is_queued = false;
                if (node->read_at != update->state->update_count) {
                    node->read_at = update->state->update_count;
                    parts_read_node(update, id);
                }
            }
        }
        nodes->queue.count = kept;
        heartbeat();
    }
}

uint64_t live_state_update(live_state *self) {
    graph_memory *memory = graph_memory_open(self->types, self->desc.box);
    state_update update = {self, &self->nodes,
                           .reader = {memory, &self->groups, .context = &update,
                                      .value = hash_value, .pointer = hash_pointer,
                                      .storage = hash_storage, .word = hash_word}};
    if (self->update_count++ == 0) {
        state_each_root(&update.reader, &self->desc, identity_add_root, &update);
    }
    queue_changed(&update);
    do {
        read_queued(&update);
    } while (identity_follow_pending(&update));
    self->term_count = self->tracks_pages ? self->term_count : update.term_count;
    state_tidy_nodes(&self->nodes);
    for (target_rank rank = 0; rank < RANK_COUNT; rank++) {
        free(update.pending[rank].items);
    }
    graph_memory_close(memory);
    return self->nodes.sum;
}
