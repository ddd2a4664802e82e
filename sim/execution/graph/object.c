// Finds the items, members and virtual bases of an object, trusting nothing that memory holds.
#include "graph/object.h"

enum {
    LARGEST_CONTAINER_BYTES = 128
};

graph_object object_make(const graph_shape *shape, uintptr_t address, size_t size) {
    if (shape->kind != SHAPE_ARRAY) {
        return (graph_object){address, size, shape, false};
    }
    size_t item_size = shape->item->size;
    return (graph_object){address, item_size ? size - size % item_size : 0, shape->item,
                          item_size > 0};
}

size_t object_count(graph_object array) {
    return array.is_array ? array.size / array.shape->size : 1;
}

graph_object object_item(graph_object array, size_t index) {
    return object_make(array.shape, array.address + index * array.shape->size, array.shape->size);
}

bool object_is_storage(graph_object object) {
    return object.is_array ? object.shape->kind == SHAPE_NUMBER &&
                                 (object.shape->size == 1 || object.shape->has_edges)
                           : object.shape->kind == SHAPE_BYTES;
}

void object_find_origins(const graph_memory *memory, graph_object record, record_origins *origins) {
    origins->at[0] = record.address;
    for (size_t i = 0; i < record.shape->virtual_bases.count; i++) {
        const shape_base *each = &record.shape->virtual_bases.items[i];
        uintptr_t holder = origins->at[each->origin] + each->offset;
        uintptr_t entry = graph_read_number(memory, holder, 8) - each->base.vtable_offset;
        uintptr_t base = holder + graph_read_number(memory, entry, 8);
        bool is_valid = graph_is_in_image(memory, entry) && base - record.address < record.size;
        origins->at[i + 1] = is_valid ? base : 0;
    }
}

graph_object object_part(graph_object whole, const record_origins *origins,
                         const shape_part *part) {
    uintptr_t address = (part->origin ? origins->at[part->origin] : whole.address) + part->offset;
    size_t offset = address - whole.address, room = offset < whole.size ? whole.size - offset : 0;
    size_t size = part->bit_count ? (part->first_bit + part->bit_count + 7) / 8 : part->shape->size;
    const graph_shape *shape = whole.shape;
    if (shape->is_flexible && whole.size > shape->size &&
        part == &shape->parts.items[shape->parts.count - 1]) {
        size = room;
    }
    return object_make(part->shape, address, size <= room ? size : 0);
}

// The size of the block that a word points to, or 0 unless that may be a container: those hold an
// address, or nothing at all.
static size_t container_bytes_behind(const graph_memory *memory, uintptr_t slot) {
    uintptr_t start = graph_read_number(memory, slot, 8);
    const sandbox_block *block = sandbox_block_at(&memory->blocks, start);
    if (!block || !block->is_live || block->start != start) {
        return 0;
    }
    bool is_zero = true;
    for (size_t at = 0; at + 8 <= block->size && at < LARGEST_CONTAINER_BYTES; at += 8) {
        uint64_t word = graph_read_number(memory, start + at, 8);
        if (graph_address_in(memory, word)) {
            return block->size;
        }
        is_zero &= word == 0;
    }
    return is_zero ? block->size : 0;
}

const shape_part *object_chosen_part(const graph_memory *memory, graph_object choice) {
    const graph_shape *shape = choice.shape;
    size_t size = shape->library.unit_bytes < 8 ? shape->library.unit_bytes : 8;
    uint64_t selector = graph_read_number(memory, choice.address + shape->library.offsets[0], size);
    uint64_t mask = size < 8 ? ((uint64_t)1 << 8 * size) - 1 : UINT64_MAX;
    if (shape->type->kind == TYPE_UNION && !shape->library.kind && !shape->type->variants.count) {
        selector = container_bytes_behind(memory, choice.address);
        mask = UINT64_MAX;
    }
    const shape_part *fallback = NULL;
    for (size_t i = 0; i < shape->parts.count; i++) {
        const shape_part *part = &shape->parts.items[i];
        if (part->is_default) {
            fallback = part;
        } else if ((part->selector & mask) == selector) {
            return part;
        }
    }
    return fallback;
}

uint64_t object_number(const graph_memory *memory, graph_object number, const shape_part *part) {
    uint64_t value = graph_read_number(memory, number.address, number.size < 8 ? number.size : 8);
    if (!part || !part->bit_count) {
        return value;
    }
    value >>= part->first_bit;
    if (number.size > 8 && part->first_bit) {
        value |= graph_read_number(memory, number.address + 8, 1) << (64 - part->first_bit);
    }
    return part->bit_count < 64 ? value & (((uint64_t)1 << part->bit_count) - 1) : value;
}

static bool holds(graph_object object, uintptr_t address) {
    return address - object.address < object.size;
}

static route_step step_into_record(const graph_memory *memory, graph_object record,
                                   uintptr_t address, uint32_t bit) {
    record_origins origins;
    object_find_origins(memory, record, &origins);
    route_step found = {.part = NULL};
    for (size_t i = 0; i < record.shape->parts.count; i++) {
        const shape_part *part = &record.shape->parts.items[i];
        graph_object inner = object_part(record, &origins, part);
        if (holds(inner, address)) {
            found = (route_step){inner, part, 0};
            if (!part->bit_count ||
                (address - inner.address) * 8 + bit - part->first_bit < part->bit_count) {
                break;
            }
        }
    }
    return found;
}

// The step's object has no size if the address is padding, or `outer` has no parts.
static route_step step_into(const graph_memory *memory, graph_object outer, uintptr_t address,
                            uint32_t bit) {
    if (outer.is_array) {
        size_t index = (address - outer.address) / outer.shape->size;
        return (route_step){object_item(outer, index), NULL, index};
    }
    if (outer.shape->kind == SHAPE_RECORD) {
        return step_into_record(memory, outer, address, bit);
    }
    const shape_part *part =
        outer.shape->kind == SHAPE_CHOICE ? object_chosen_part(memory, outer) : NULL;
    return part ? (route_step){object_part(outer, NULL, part), part, 0}
                : (route_step){.part = NULL};
}

const route_step *route_find(const graph_memory *memory, graph_object from, uintptr_t address,
                             uint32_t bit, route *found) {
    found->steps[0] = (route_step){.object = from};
    for (found->count = 1; found->count < ROUTE_STEPS && holds(from, address); found->count++) {
        route_step next = step_into(memory, found->steps[found->count - 1].object, address, bit);
        if (!holds(next.object, address)) {
            break;
        }
        found->steps[found->count] = next;
    }
    return &found->steps[found->count - 1];
}
