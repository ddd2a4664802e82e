// Keeps nodes in a tree of parts, and lists of their readers that are cleaned only now and then.
#include "game/state_nodes.h"

#include <stdlib.h>

enum {
    PAGE_BITS = 12,
    LEAST_TIDIED_READERS = 1 << 16,
};

void state_clear_nodes(state_nodes *self) {
    free(self->all.items);
    free(self->queue.items);
    free(self->blocks.items);
    free(self->by_block.entries);
    free(self->by_address.entries);
    free(self->readers.items);
    free(self->by_page.entries);
}

// ---- The tree

node_id state_add_node(state_nodes *self, state_node made, node_id parent, node_id previous) {
    node_id id = self->first_free;
    if (id) {
        self->first_free = node_at(self, id)->next;
    } else {
        *ARRAY_PUSH(&self->all) = made;
        id = (node_id)self->all.count;
    }
    if (parent) {
        node_id *link =
            previous ? &node_at(self, previous)->next : &node_at(self, parent)->first_part;
        made.parent = parent;
        made.previous = previous;
        made.next = *link;
        made.depth = (uint8_t)(node_at(self, parent)->depth + 1);
        *link = id;
    }
    if (made.next) {
        node_at(self, made.next)->previous = id;
    }
    *node_at(self, id) = made;
    return id;
}

static void release(state_nodes *self, node_id id, bool keeps_terms) {
    state_node *node = node_at(self, id);
    for (node_id part = node->first_part, next; part; part = next) {
        next = node_at(self, part)->next;
        release(self, part, keeps_terms);
    }
    self->sum -= keeps_terms ? 0 : node->sum;
    *node = (state_node){.next = self->first_free};
    self->first_free = id;
}

void state_remove_node(state_nodes *self, node_id id) {
    const state_node *node = node_at(self, id);
    if (node->previous) {
        node_at(self, node->previous)->next = node->next;
    } else if (node->parent) {
        node_at(self, node->parent)->first_part = node->next;
    }
    if (node->next) {
        node_at(self, node->next)->previous = node->previous;
    }
    release(self, id, node->kind == NODE_OBJECT);
}

void state_begin_reading(state_nodes *self, node_id id) {
    state_node *node = node_at(self, id);
    self->sum -= node->sum;
    node->sum = 0;
    node->reading = ++self->reading_count;
}

void state_queue_node(state_nodes *self, node_id id) {
    if (!node_at(self, id)->is_queued) {
        node_at(self, id)->is_queued = true;
        *ARRAY_PUSH(&self->queue) = id;
    }
}

// ---- Blocks

block_record *state_find_record(const state_nodes *self, const word_map *map, uintptr_t address) {
    size_t number = word_map_get(map, address);
    return number ? &self->blocks.items[number - 1] : NULL;
}

block_record *state_make_record(state_nodes *self, word_map *map, uintptr_t address) {
    block_record *record = state_find_record(self, map, address);
    if (!record) {
        record = ARRAY_PUSH(&self->blocks);
        word_map_set(map, address, self->blocks.count);
    }
    return record;
}

// ---- Readers. A list is named by the number of its first entry, from 1.

static uint32_t add_reader(state_nodes *self, uint32_t list, node_id id) {
    uint32_t reading = node_at(self, id)->reading;
    node_reader *first = list ? &self->readers.items[list - 1] : NULL;
    if (first && first->node == id) {
        first->reading = reading;
        return list;
    }
    *ARRAY_PUSH(&self->readers) = (node_reader){id, reading, list};
    return (uint32_t)self->readers.count;
}

static bool is_current(const state_nodes *self, node_reader reader) {
    return node_at(self, reader.node)->reading == reader.reading;
}

static void queue_readers(state_nodes *self, uint32_t list) {
    for (; list; list = self->readers.items[list - 1].next) {
        if (is_current(self, self->readers.items[list - 1])) {
            state_queue_node(self, self->readers.items[list - 1].node);
        }
    }
}

static uint32_t readers_of_page(const state_nodes *self, uintptr_t page) {
    uint64_t stored = word_map_get(&self->by_page, page);
    return stored ? (uint32_t)(stored - 1) : 0;
}

void state_depend_on_pages(state_nodes *self, node_id id, sandbox_span memory) {
    uintptr_t last = (memory.start + memory.size - 1) >> PAGE_BITS;
    for (uintptr_t page = memory.start >> PAGE_BITS; memory.size && page <= last; page++) {
        word_map_set(&self->by_page, page,
                     1 + (uint64_t)add_reader(self, readers_of_page(self, page), id));
    }
}

void state_depend_on_block(state_nodes *self, node_id id, block_record *block) {
    block->readers = add_reader(self, block->readers, id);
}

void state_note_written(state_nodes *self, sandbox_span pages) {
    for (uintptr_t page = pages.start >> PAGE_BITS; page < (pages.start + pages.size) >> PAGE_BITS;
         page++) {
        uint32_t list = readers_of_page(self, page);
        if (list) {
            queue_readers(self, list);
            word_map_set(&self->by_page, page, 1);
        }
    }
}

void state_note_reused(state_nodes *self, block_record *block) {
    queue_readers(self, block->readers);
    block->readers = 0;
}

static uint32_t copy_current(state_nodes *self, const node_reader *old, uint32_t list) {
    uint32_t copied = 0;
    for (; list; list = old[list - 1].next) {
        copied =
            is_current(self, old[list - 1]) ? add_reader(self, copied, old[list - 1].node) : copied;
    }
    return copied;
}

void state_tidy_nodes(state_nodes *self) {
    self->readers_kept = self->readers_kept ? self->readers_kept : self->readers.count;
    if (self->readers.count < 2 * self->readers_kept + self->blocks.count + LEAST_TIDIED_READERS) {
        return;
    }
    node_reader *old = self->readers.items;
    self->readers.items = NULL;
    self->readers.count = self->readers.capacity = 0;
    for (size_t i = 0; i < self->blocks.count; i++) {
        self->blocks.items[i].readers = copy_current(self, old, self->blocks.items[i].readers);
    }
    for (size_t i = 0; i < self->by_page.capacity; i++) {
        uint64_t *stored = &self->by_page.entries[i].value;
        *stored = *stored ? 1 + (uint64_t)copy_current(self, old, (uint32_t)(*stored - 1)) : 0;
    }
    self->readers_kept = self->readers.count;
    free(old);
}
