// Breaks an object down into its values and its edges.
#include "graph/visit.h"

#include "graph/containers.h"
#include "graph/inference.h"

enum {
    WORD = 8,
    CONTROL_BYTES = 32, // of a shared_ptr's counts, with room for a deleter
};

typedef struct visit {
    const graph_memory *memory;
    const graph_visitor *visitor;
} visit;

static void give(const visit *self, graph_item item) {
    if (item.kind >= GRAPH_POINTER || !self->visitor->skips_values) {
        self->visitor->item(self->visitor->context, &item);
    }
}

static void give_bytes(const visit *self, graph_object whole, uintptr_t start, uintptr_t end) {
    if (start < end && !self->visitor->skips_values) {
        whole.address = start;
        whole.size = end - start;
        give(self, (graph_item){GRAPH_BYTES, whole,
                                .bytes = graph_read(self->memory, start, whole.size)});
    }
}

static graph_object untyped(const visit *self, uintptr_t address, size_t size) {
    return (graph_object){address, size, &self->memory->types->untyped, false};
}

static void give_storage(const visit *self, graph_object container, sandbox_span span) {
    if (span.size && span.start - container.address >= container.size) {
        give(self, (graph_item){GRAPH_STORAGE, untyped(self, span.start, span.size),
                                .container = container});
    }
}

// Splits the bytes at each aligned word that looks like an address.
static void visit_storage(const visit *self, graph_object object) {
    const uint8_t *bytes = graph_read(self->memory, object.address, object.size);
    uintptr_t start = object.address, end = start + object.size;
    for (uintptr_t at = (start + WORD - 1) / WORD * WORD; bytes && at + WORD <= end; at += WORD) {
        uint64_t word = load_word(bytes + (at - object.address));
        uintptr_t address = word >> 32 ? graph_address_in(self->memory, word) : 0;
        if (address) {
            give_bytes(self, object, start, at);
            if (word != address) {
                give(self,
                     (graph_item){GRAPH_NUMBER, untyped(self, at, WORD), .value = word - address});
            }
            give(self, (graph_item){GRAPH_POINTER, untyped(self, at, WORD), .value = address});
            start = at + WORD;
        }
    }
    give_bytes(self, object, start, end);
}

uintptr_t graph_pointer_value(const graph_memory *memory, graph_object pointer) {
    const library_type *type = &pointer.shape->library;
    if (type->kind == LIBRARY_WEAK_PTR) {
        // The count follows a vtable pointer. libc++ stores one less.
        uintptr_t control = graph_read_number(memory, pointer.address + type->offsets[1], WORD);
        int32_t owners = (int32_t)graph_read_number(memory, control + WORD, sizeof owners);
        if (owners <= (type->vendor == VENDOR_LLVM ? -1 : 0)) {
            return 0;
        }
    }
    return graph_read_number(memory, pointer.address + type->offsets[0], WORD);
}

// make_shared puts the object in the same block as the counts.
static void give_control_block(const visit *self, graph_object pointer) {
    const library_type *type = &pointer.shape->library;
    uintptr_t control = graph_read_number(self->memory, pointer.address + type->offsets[1], WORD);
    uintptr_t object = graph_read_number(self->memory, pointer.address + type->offsets[0], WORD);
    const sandbox_block *block = sandbox_block_at(&self->memory->blocks, control);
    if (!block) {
        return;
    }
    size_t size = CONTROL_BYTES;
    if (object - control < block->size) {
        const graph_shape *item = shape_item(self->memory->types, pointer.shape);
        size_t dynamic_size =
            item->is_polymorphic ? infer_from_vtable(self->memory, object).size : 0;
        size += dynamic_size ? dynamic_size : item->size;
    }
    give_storage(self, pointer, (sandbox_span){control, size});
}

static void visit_pointer(const visit *self, graph_object pointer, bool is_in_array) {
    library_kind kind = pointer.shape->library.kind;
    if (kind == LIBRARY_SHARED_PTR || kind == LIBRARY_WEAK_PTR) {
        give_control_block(self, pointer);
    }
    give(self, (graph_item){GRAPH_POINTER, pointer, graph_pointer_value(self->memory, pointer),
                            .is_in_array = is_in_array});
}

static void give_data(const visit *self, graph_object container, const container_view *view) {
    graph_object data = untyped(self, view->data.start, view->data.size);
    library_kind kind = container.shape->library.kind;
    if (kind == LIBRARY_STRING) {
        give_bytes(self, data, data.address, data.address + data.size);
    } else if (kind == LIBRARY_BITS) {
        uintptr_t last = data.address + view->count / 8;
        give_bytes(self, data, data.address, last);
        uint64_t bits = graph_read_number(self->memory, last, 1) & ((1u << view->count % 8) - 1);
        give(self,
             (graph_item){GRAPH_NUMBER, untyped(self, last, view->count % 8 > 0), .value = bits});
    } else if (data.size) {
        data.shape = view->item;
        data.is_array = kind == LIBRARY_VECTOR && view->item->size;
        give(self, (graph_item){GRAPH_ELEMENTS, data, .container = container});
    }
}

static void visit_container(const visit *self, graph_object container) {
    container_view view = container_read(self->memory, container);
    give(self, (graph_item){GRAPH_COUNT, container,
                            .value = view.is_damaged ? GRAPH_DAMAGED : view.count + view.code});
    give_storage(self, container, view.buffer);
    for (size_t i = 0; i < view.chunks.count; i++) {
        give_storage(self, container, view.chunks.items[i]);
    }
    give_data(self, container, &view);
    for (size_t i = 0; i < view.elements.count; i++) {
        graph_object element = container_element(self->memory, &view, i);
        size_t header = view.node_header_bytes;
        give_storage(self, container,
                     (sandbox_span){element.address - header, header ? header + element.size : 0});
        give(self, (graph_item){GRAPH_ELEMENTS, element, i, .container = container});
    }
    container_view_free(&view);
}

static void visit_object(const visit *self, graph_object object, const shape_part *part,
                         bool is_in_array);

static void visit_array(const visit *self, graph_object array) {
    if (object_is_storage(array)) {
        visit_storage(self, array);
    } else if (array.shape->kind == SHAPE_NUMBER) {
        give_bytes(self, array, array.address, array.address + array.size);
    } else if (array.shape->has_edges || !self->visitor->skips_values) {
        for (size_t i = 0, count = object_count(array); i < count; i++) {
            visit_object(self, object_item(array, i), NULL, true);
        }
    }
}

static void visit_record(const visit *self, graph_object record) {
    record_origins origins;
    object_find_origins(self->memory, record, &origins);
    for (size_t i = 0; i < record.shape->parts.count; i++) {
        const shape_part *part = &record.shape->parts.items[i];
        if (part->shape->has_edges || !self->visitor->skips_values || record.shape->is_flexible) {
            visit_object(self, object_part(record, &origins, part), part, false);
        }
    }
}

static void visit_choice(const visit *self, graph_object choice) {
    const shape_part *part = object_chosen_part(self->memory, choice);
    uint64_t number = part ? (uint64_t)(part - choice.shape->parts.items) + 1 : 0;
    give(self, (graph_item){GRAPH_COUNT, choice, .value = number});
    if (part) {
        visit_object(self, object_part(choice, NULL, part), part, false);
    }
}

static void visit_object(const visit *self, graph_object object, const shape_part *part,
                         bool is_in_array) {
    if (object.size == 0) {
        return;
    }
    switch (object.is_array ? SHAPE_ARRAY : object.shape->kind) {
    case SHAPE_ARRAY: visit_array(self, object); break;
    case SHAPE_RECORD: visit_record(self, object); break;
    case SHAPE_CHOICE: visit_choice(self, object); break;
    case SHAPE_CONTAINER: visit_container(self, object); break;
    case SHAPE_POINTER: visit_pointer(self, object, is_in_array); break;
    case SHAPE_BYTES: visit_storage(self, object); break;
    case SHAPE_NUMBER: {
        uint64_t value = object_number(self->memory, object, part);
        if (value >> 32 && object.shape->has_edges && graph_address_in(self->memory, value)) {
            visit_storage(self, object);
        } else {
            give(self, (graph_item){GRAPH_NUMBER, object, .value = value});
        }
    }
    }
}

void graph_visit(const graph_memory *memory, graph_object object, const graph_visitor *visitor) {
    if (graph_read(memory, object.address, object.size)) {
        visit_object(&(visit){memory, visitor}, object, NULL, false);
    }
}
