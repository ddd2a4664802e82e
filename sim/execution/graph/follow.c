// Decides what a pointer leads to, and how much of the block there belongs to it.
#include "graph/inference.h"
#include "graph/visit.h"

enum {
    LOWEST_ADDRESS = 0x400000, // where a program begins; games keep handles below it in pointers
    ADDRESS_BITS = 47,
};

graph_target graph_classify(const graph_memory *memory, uintptr_t address) {
    if (address < LOWEST_ADDRESS || address >> ADDRESS_BITS) {
        return (graph_target){.kind = GRAPH_TO_NUMBER};
    }
    if (graph_is_in_image(memory, address)) {
        sandbox_span extent = graph_variable_at(memory, address).extent;
        return (graph_target){extent.size ? GRAPH_TO_VARIABLE : GRAPH_TO_CONSTANT,
                              .extent = extent};
    }
    const sandbox_block *block = sandbox_block_at(&memory->blocks, address);
    block = block ? block : sandbox_block_at(&memory->blocks, address - 1);
    if (!block) {
        return (graph_target){.kind = GRAPH_TO_ELSEWHERE};
    }
    return (graph_target){block->is_live ? GRAPH_TO_BLOCK : GRAPH_TO_FREED, block,
                          .extent = {block->start, block->size}};
}

static bool fits(const graph_memory *memory, graph_object object, sandbox_span extent) {
    size_t offset = object.address - extent.start;
    return object.size && offset < extent.size && object.size <= extent.size - offset &&
           graph_read(memory, object.address, object.size);
}

// new[] stores the count before the items, if they have a destructor.
static bool starts_array(const graph_memory *memory, const graph_target *target, uintptr_t address,
                         size_t item_size) {
    size_t offset = address - target->extent.start, room = target->extent.size - offset;
    return target->block && room % item_size == 0 &&
           (offset == 0 || ((offset == 8 || offset == 16) &&
                            graph_read_number(memory, address - 8, 8) == room / item_size));
}

// Extends one object to the array or the flexible array member that fills the rest of its block.
static graph_object extend(const graph_memory *memory, const graph_target *target, graph_object one,
                           bool may_be_array) {
    const graph_shape *shape = one.shape;
    graph_object all = one;
    all.size = target->extent.start + target->extent.size - one.address;
    bool is_whole_block =
        target->block && !target->block->is_mapping && one.address == target->extent.start;
    if (shape->is_flexible && is_whole_block) {
        return fits(memory, all, target->extent) ? all : one;
    }
    all.is_array = true;
    bool is_array =
        may_be_array && all.size > shape->size &&
        starts_array(memory, target, one.address, shape->size) &&
        (!shape->is_polymorphic || graph_read_number(memory, one.address, 8) ==
                                       graph_read_number(memory, one.address + shape->size, 8));
    return is_array && fits(memory, all, target->extent) ? all : one;
}

// C's way to derive a struct is to make the base its first member.
static bool begins_with(const graph_shape *whole, const graph_shape *first) {
    while (whole->kind == SHAPE_RECORD && whole->parts.count && whole->parts.items[0].offset == 0) {
        whole = whole->parts.items[0].shape;
        if (shape_is_same(whole, first)) {
            return true;
        }
    }
    return false;
}

static const graph_shape *infer(const graph_memory *memory, const sandbox_block *block,
                                const graph_shape *pointee, bool is_declared) {
    if (pointee->type && (pointee->kind != SHAPE_RECORD || pointee->size >= block->size)) {
        return NULL;
    }
    const graph_shape *found = infer_from_site(memory, block);
    if (pointee->type) {
        return found && begins_with(found, pointee) ? found : NULL;
    }
    return found || !is_declared ? found : infer_from_size(memory, block, true);
}

static graph_object whole_of(const graph_memory *memory, const graph_target *target,
                             uintptr_t address) {
    sandbox_span rest = target->extent, part = graph_readable_part(memory, rest);
    while (part.size && part.start + part.size < address) {
        rest.size -= part.start + part.size - rest.start;
        rest.start = part.start + part.size;
        part = graph_readable_part(memory, rest);
    }
    const data_type *type = NULL;
    if (!target->block && part.size == target->extent.size) {
        graph_variable variable = graph_variable_at(memory, address);
        type = graph_variable_declaration(memory, &variable).type;
    }
    const graph_shape *shape = shape_of(memory->types, type);
    bool is_open = !type || shape->is_flexible || shape->kind == SHAPE_ARRAY;
    return object_make(shape, part.start, is_open ? part.size : shape->size);
}

static graph_target follow(const graph_memory *memory, const graph_shape *pointer,
                           const graph_shape *pointee, uintptr_t address) {
    graph_target target = graph_classify(memory, address);
    if (target.kind != GRAPH_TO_BLOCK && target.kind != GRAPH_TO_VARIABLE) {
        return target;
    }
    bool may_be_array = !pointer || !pointer->library.kind || pointer->library.owns_array;
    bool may_have_vtable =
        pointee->is_polymorphic || pointee->kind == SHAPE_BYTES ||
        (pointee->parts.count && pointee->parts.items[0].shape->kind == SHAPE_BYTES);
    graph_object object = may_have_vtable ? infer_from_vtable(memory, address) : (graph_object){0};
    if (!fits(memory, object, target.extent)) {
        bool is_start = target.block && !target.block->is_mapping && address == target.extent.start;
        const graph_shape *inferred = is_start ? infer(memory, target.block, pointee,
                                                       !pointer || pointer->kind == SHAPE_POINTER)
                                               : NULL;
        target.is_inferred = inferred != NULL;
        pointee = inferred ? inferred : pointee;
        object = (graph_object){address, pointee->size, pointee, false};
    }
    if (fits(memory, object, target.extent)) {
        object = extend(memory, &target, object, may_be_array);
        target.object =
            object.is_array ? object : object_make(object.shape, object.address, object.size);
    } else {
        target.object = whole_of(memory, &target, address);
    }
    return target;
}

graph_target graph_follow(const graph_memory *memory, const graph_shape *pointer,
                          uintptr_t address) {
    graph_types *types = memory->types;
    return follow(memory, pointer,
                  pointer->kind == SHAPE_POINTER ? shape_item(types, pointer) : &types->untyped,
                  address);
}

graph_target graph_follow_to(const graph_memory *memory, const graph_shape *pointee,
                             uintptr_t address) {
    return follow(memory, NULL, pointee, address);
}
