// Divides large arrays and containers into nodes of their own, and reads each kind of node.
#include "game/state_internal.h"

#include "base/digest.h"

#include <stdlib.h>

enum {
    WORD = 8,
    PIECE_BYTES = 2048,
    PIECES = 16,               // into which an array is divided at each level
    MOST_INLINE_ELEMENTS = 64, // a longer container gets a node for each element
    MOST_LINK_BYTES = 32,
};

// ---- Keeping parts from one reading to the next

static node_id next_part(const state_update *update) {
    return update->last_part ? node_at(update->nodes, update->last_part)->next
                             : node_at(update->nodes, update->current)->first_part;
}

// A reading meets the parts in the order that it did before, if nothing has moved.
static bool keep_part(state_update *update, const state_place *at) {
    node_id id = next_part(update);
    const state_node *part = id ? node_at(update->nodes, id) : NULL;
    bool is_same = part && part->object.address == at->object.address &&
                   part->object.size == at->object.size && part->key == at->key &&
                   part->group == at->group &&
                   (part->kind != NODE_PIECE || part->detail == at->first);
    update->last_part = is_same ? id : update->last_part;
    return is_same;
}

static node_id add_part(state_update *update, const state_place *at, node_kind kind, node_id parent,
                        node_id previous) {
    state_node made = {at->object,
                       at->group,
                       at->key,
                       .detail = at->first,
                       .kind = (uint8_t)kind,
                       .is_unordered = at->is_unordered};
    node_id id = state_add_node(update->nodes, made, parent, previous);
    state_queue_node(update->nodes, id);
    return id;
}

static void drop_next_part(state_update *update) {
    if (next_part(update)) {
        state_remove_node(update->nodes, next_part(update));
    }
}

static void put_part(state_update *update, const state_place *at, node_kind kind) {
    if (!keep_part(update, at)) {
        drop_next_part(update);
        update->last_part = add_part(update, at, kind, update->current, update->last_part);
    }
}

// ---- Arrays

// Pieces begin at multiples of eight items, so that words are cut in the same places on all
// machines.
static bool take_array(state_update *update, const state_place *at) {
    graph_object whole = at->object;
    size_t item_size = whole.is_array ? whole.shape->size : 1, count = whole.size / item_size;
    bool is_in_deque = node_at(update->nodes, update->current)->kind == NODE_DEQUE;
    size_t items = item_size * WORD > PIECE_BYTES ? 1 : PIECE_BYTES / item_size / WORD * WORD;
    if (!is_in_deque && (count <= items || whole.size <= PIECE_BYTES)) {
        return false;
    }
    while (items * PIECES < count) {
        items *= PIECES;
    }
    for (size_t first = 0; first < count; first += items) {
        state_place piece = *at;
        piece.object.address += first * item_size;
        piece.object.size = (count - first < items ? count - first : items) * item_size;
        piece.first += first;
        put_part(update, &piece, NODE_PIECE);
    }
    return true;
}

bool parts_take(state_reader *reader, const state_place *at, const container_view *view) {
    state_update *update = reader->context;
    if (at->object.is_array || at->object.shape->kind != SHAPE_CONTAINER) {
        bool is_taken = take_array(update, at);
        update_depend_on(update, at->object.address, is_taken ? 0 : at->object.size);
        return is_taken;
    }
    if (!view) {
        return keep_part(update, at);
    }
    if (view->elements.count <= MOST_INLINE_ELEMENTS || !view->item->size) {
        return false;
    }
    put_part(update, at, view->node_header_bytes ? NODE_LINKED : NODE_DEQUE);
    return true;
}

// ---- Maps, sets and lists. An element is added when a link to it is seen, and removed when it is
// freed.

static bool is_element_of(const state_update *update, node_id container, const block_record *record,
                          const sandbox_block *block) {
    const state_node *known = record && record->node ? node_at(update->nodes, record->node) : NULL;
    return known && known->kind == NODE_ELEMENT && known->serial == block->serial &&
           (!container || known->parent == container);
}

// A list's elements get no position, as that would change for many at once.
static node_id adopt(state_update *update, node_id container, uintptr_t start) {
    const state_node *owner = node_at(update->nodes, container);
    const graph_memory *memory = update->reader.memory;
    const sandbox_block *block = sandbox_block_at(&memory->blocks, start);
    if (!block || !block->is_live || block->start != start || block->size != owner->detail ||
        start - owner->object.address < owner->object.size) {
        return 0;
    }
    const block_record *known = state_find_record(update->nodes, &update->nodes->by_block, start);
    if (is_element_of(update, container, known, block)) {
        return 0;
    }
    if (is_element_of(update, 0, known, block)) {
        state_remove_node(update->nodes, known->node);
    }
    const graph_shape *item = shape_item(memory->types, owner->object.shape);
    state_place whole = place_of_node(owner);
    state_place element = state_element(
        &update->reader, &whole, object_make(item, start + owner->link_bytes, item->size), 0);
    node_id id = add_part(update, &element, NODE_ELEMENT, container, 0);
    node_at(update->nodes, id)->serial = block->serial;
    identity_note_storage(update, &element)->node = id;
    return id;
}

// Adopts what these words link to, and all that is reached from there.
static void follow_links(state_update *update, node_id container, sandbox_span links,
                         uintptr_t skipped) {
    ARRAY_OF(sandbox_span) waiting = {0};
    size_t link_bytes = node_at(update->nodes, container)->link_bytes;
    for (;; links = waiting.items[--waiting.count]) {
        for (uintptr_t at = links.start; at + WORD <= links.start + links.size; at += WORD) {
            uintptr_t start = graph_read_number(update->reader.memory, at, WORD);
            if (at != skipped && adopt(update, container, start)) {
                *ARRAY_PUSH(&waiting) = (sandbox_span){start, link_bytes};
            }
        }
        if (waiting.count == 0) {
            break;
        }
    }
    free(waiting.items);
}

static void read_linked(state_update *update, node_id id) {
    state_node *node = node_at(update->nodes, id);
    const graph_memory *memory = update->reader.memory;
    graph_object container = node->object;
    if (!node->link_bytes) {
        container_view view = container_read(memory, container);
        const sandbox_block *block =
            view.elements.count ? sandbox_block_at(&memory->blocks, view.elements.items[0]) : NULL;
        node->link_bytes = (uint16_t)view.node_header_bytes;
        node->detail = block ? block->size : 0;
        container_view_free(&view);
    }
    const library_type *type = &container.shape->library;
    uintptr_t buckets = type->kind == LIBRARY_HASH_TABLE ? container.address + type->offsets[2] : 0;
    follow_links(update, id, (sandbox_span){container.address, container.size}, buckets);
}

// ---- Reading a node

static void read_with_parts(state_update *update, node_id id, const container_view *deque) {
    state_place at = place_of_node(node_at(update->nodes, id));
    update->last_part = 0;
    if (deque) {
        state_read_elements(&update->reader, &at, deque);
    } else {
        state_read(&update->reader, &at);
    }
    while (next_part(update)) {
        drop_next_part(update);
    }
}

// Its chunks are nodes of their own, so only its ends matter here.
static void read_deque(state_update *update, node_id id) {
    state_node *node = node_at(update->nodes, id);
    const graph_memory *memory = update->reader.memory;
    const uint8_t *bytes = graph_read(memory, node->object.address, node->object.size);
    uint64_t digest = bytes ? digest_bytes(1, bytes, node->object.size) : 0;
    if (digest != node->serial) {
        node->serial = digest;
        container_view view = container_read(memory, node->object);
        read_with_parts(update, id, &view);
        container_view_free(&view);
    }
}

static bool is_alive(const graph_memory *memory, state_node *node) {
    if (node->kind == NODE_ELEMENT) {
        const sandbox_block *block = sandbox_block_at(&memory->blocks, node->object.address);
        return block && block->is_live && block->serial == node->serial;
    }
    return node->kind != NODE_OBJECT || identity_refresh(memory, node);
}

void parts_read_node(state_update *update, node_id id) {
    const graph_memory *memory = update->reader.memory;
    if (!is_alive(memory, node_at(update->nodes, id))) {
        state_remove_node(update->nodes, id);
        return;
    }
    update->current = id;
    state_begin_reading(update->nodes, id);
    const state_node node = *node_at(update->nodes, id);
    graph_object object = node.object;
    const sandbox_block *block = node.kind == NODE_OBJECT || node.kind == NODE_ELEMENT
                                     ? sandbox_block_at(&memory->blocks, object.address)
                                     : NULL;
    if (block) {
        update_depend_on(update, block->start - BLOCK_HEADER_BYTES,
                         BLOCK_HEADER_BYTES + MOST_LINK_BYTES);
    }
    if (node.kind == NODE_LINKED || node.kind == NODE_DEQUE) {
        update_depend_on(update, object.address, object.size);
        (node.kind == NODE_LINKED ? read_linked : read_deque)(update, id);
        return;
    }
    read_with_parts(update, id, NULL);
    if (node.kind == NODE_ELEMENT) {
        size_t link_bytes = node_at(update->nodes, node.parent)->link_bytes;
        follow_links(update, node.parent, (sandbox_span){object.address - link_bytes, link_bytes},
                     0);
    }
}
