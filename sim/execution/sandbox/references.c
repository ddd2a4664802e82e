// Follows the addresses in a game's instructions and variables.
#include "sandbox/references.h"

#include "base/word_map.h"
#include "sandbox/loader/extents.h"
#include "sandbox/machine/machine.h"
#include "sandbox/memory/instruction.h"
#include "sandbox/memory/switch.h"

#include <stdlib.h>
#include <string.h>

enum {
    OPCODE_STORE = 0x89,
    OPCODE_LEA = 0x8d,
    WORD_BYTES = sizeof(uintptr_t),
    MOST_ARGUMENT_INSTRUCTIONS = 8,
};

typedef enum use_kind {
    USE_CALL,    // or a jump
    USE_ADDRESS, // it is taken
    USE_LOAD,    // the word there is read
} use_kind;

typedef struct use {
    use_kind kind;
    uintptr_t address, from, passed_to;
} use;

typedef ARRAY_OF(use) use_list;

struct sandbox_references {
    const sandbox *box;
    sandbox_reference_search search;
    module_extents extents[MAX_MODULES];
    bool has_extents[MAX_MODULES], is_own[MAX_MODULES];
    word_map searched;
    use_list waiting;
};

// ---- Memory

// The module of the game's own that has these bytes, with at least these permissions; or NULL.
static const module *module_with(const sandbox_references *self, uintptr_t address, size_t size,
                                 uint32_t flags) {
    size_t offset = address - self->box->base;
    const module *in = image_module_at(self->box->image, offset);
    bool is_own = in && self->is_own[in - self->box->image->modules];
    return is_own && module_holds(in, offset - in->offset, size, flags) ? in : NULL;
}

static uintptr_t start_of(const sandbox_references *self, const module *in) {
    return self->box->base + in->offset;
}

static const module_extents *extents_of(sandbox_references *self, const module *in) {
    size_t index = (size_t)(in - self->box->image->modules);
    if (!self->has_extents[index]) {
        self->has_extents[index] = true;
        self->extents[index] = module_extents_read(in);
    }
    return &self->extents[index];
}

static const extent *extent_at(sandbox_references *self, const module *in, uintptr_t address) {
    return module_extent_at(extents_of(self, in), address - start_of(self, in));
}

// Zeroes where there is nothing to read.
static void read_bytes(const sandbox_references *self, uintptr_t address, void *to, size_t size) {
    memset(to, 0, size);
    while (size > 0 && !module_with(self, address, size, PF_R)) {
        size--;
    }
    copy_unchecked(to, as_pointer(address), size);
}

static uintptr_t word_at(const sandbox_references *self, uintptr_t address) {
    uintptr_t word = 0;
    if (module_with(self, address, sizeof word, PF_R)) {
        copy_unchecked(&word, as_pointer(address), sizeof word);
    }
    return word;
}

static bool is_sought(const sandbox_references *self, uintptr_t address) {
    return module_with(self, address, self->search.sought_bytes, PF_R) &&
           self->search.is_sought(self->search.context, as_pointer(address));
}

static bool is_new(sandbox_references *self, uintptr_t address) {
    bool was_searched = word_map_get(&self->searched, address);
    word_map_set(&self->searched, address, 1);
    return !was_searched;
}

// ---- Instructions

typedef struct placed_instruction {
    instruction is;
    uintptr_t end;
    uintptr_t operand; // the address that it gives relative to itself, or 0
    uintptr_t branch;  // where it calls or jumps to, if that is fixed; or 0
} placed_instruction;

static placed_instruction decode_at(const sandbox_references *self, uintptr_t address) {
    uint8_t bytes[2 * INSTRUCTION_MAX_BYTES] = {0};
    read_bytes(self, address, bytes, INSTRUCTION_MAX_BYTES);
    placed_instruction placed = {.is = instruction_decode(bytes)};
    const instruction *is = &placed.is;
    placed.end = address + is->length;
    placed.operand = is->is_relative ? placed.end + (uintptr_t)is->displacement : 0;
    if (instruction_is(is, 0xe8) || instruction_is(is, 0xe9) ||
        (is->map == 1 && !is->is_vex && is->opcode / 16 == 8)) {
        int32_t distance;
        memcpy(&distance, bytes + is->length - sizeof distance, sizeof distance);
        placed.branch = placed.end + (uintptr_t)distance;
    } else if (instruction_is(is, 0xeb) || (is->map == 0 && is->opcode / 16 == 7)) {
        placed.branch = placed.end + (uintptr_t)(int8_t)bytes[is->length - 1];
    } else if (instruction_is(is, 0xff) && (is->reg % 8 == 2 || is->reg % 8 == 4)) {
        placed.branch = word_at(self, placed.operand);
    }
    return placed;
}

// A call to an exported function goes through a stub, which jumps by a pointer.
static uintptr_t past_stub(const sandbox_references *self, uintptr_t address) {
    if (!module_with(self, address, 1, PF_X)) {
        return address;
    }
    placed_instruction first = decode_at(self, address);
    if (first.is.map == 1 && first.is.opcode == 0x1e) { // endbr64
        first = decode_at(self, first.end);
    }
    bool is_stub = instruction_is(&first.is, 0xff) && first.is.reg % 8 == 4 && first.operand;
    return is_stub ? first.branch : address;
}

// The function that gets the address which `lea` computes, if the address isn't also kept.
static uintptr_t find_callee(const sandbox_references *self, const placed_instruction *lea) {
    unsigned holder = lea->is.reg;
    placed_instruction next = *lea;
    for (int i = 0; i < MOST_ARGUMENT_INSTRUCTIONS; i++) {
        next = decode_at(self, next.end);
        if (next.branch) {
            return holder == REGISTER_RDI ? switch_unwrap(past_stub(self, next.branch)) : 0;
        }
        bool is_copied = instruction_is(&next.is, OPCODE_STORE) && next.is.reg == holder;
        if (is_copied && holder == REGISTER_RAX && next.is.rm == REGISTER_RDI) {
            holder = REGISTER_RDI;
        } else if (is_copied || next.is.rm == holder) {
            return 0;
        }
    }
    return 0;
}

static use_list list_uses(const sandbox_references *self, uintptr_t start, size_t size) {
    use_list uses = {0};
    for (uintptr_t at = start; at - start < size;) {
        placed_instruction next = decode_at(self, at);
        if (next.branch && next.branch - start >= size) {
            *ARRAY_PUSH(&uses) = (use){USE_CALL, next.branch, next.end, 0};
        } else if (next.operand && instruction_is(&next.is, OPCODE_LEA)) {
            uintptr_t callee = is_sought(self, next.operand) ? find_callee(self, &next) : 0;
            *ARRAY_PUSH(&uses) = (use){USE_ADDRESS, next.operand, next.end, callee};
        } else if (next.operand) {
            *ARRAY_PUSH(&uses) = (use){USE_LOAD, next.operand, next.end, 0};
        }
        at = next.end;
    }
    return uses;
}

// A loop over an array may take the address of its end, which is also that of the next variable.
static bool is_end_of_array(sandbox_references *self, const use_list *uses, uintptr_t address) {
    const module *in = module_with(self, address - 1, 1, PF_R);
    const extent *before = in ? extent_at(self, in, address - 1) : NULL;
    uintptr_t start = before ? start_of(self, in) + before->start : 0;
    if (!before || start + before->size != address || is_sought(self, start)) {
        return false;
    }
    for (size_t i = 0; i < uses->count; i++) {
        if (uses->items[i].kind == USE_ADDRESS && uses->items[i].address == start) {
            return true;
        }
    }
    return false;
}

static void search_function(sandbox_references *self, const module *in, uintptr_t address) {
    uintptr_t target = past_stub(self, address);
    if (target != address) {
        if (is_new(self, ~address)) { // one unwind table may cover all the stubs
            *ARRAY_PUSH(&self->waiting) = (use){USE_CALL, target, 0, 0};
        }
        return;
    }
    const extent *function = extent_at(self, in, address);
    if (!function || !is_new(self, start_of(self, in) + function->start)) {
        return;
    }
    use_list uses = list_uses(self, start_of(self, in) + function->start, function->size);
    for (size_t i = uses.count; i-- > 0;) {
        const use *each = &uses.items[i];
        if (each->kind != USE_ADDRESS || !is_sought(self, each->address) ||
            !is_end_of_array(self, &uses, each->address)) {
            *ARRAY_PUSH(&self->waiting) = *each;
        }
    }
    free(uses.items);
    // A `switch` or an exception can lead there with no jump that shows it.
    const module_extents *extents = extents_of(self, in);
    for (size_t i = 0; i < extents->cold.count; i++) {
        if (extent_is_part_of(&extents->cold.items[i], function)) {
            uintptr_t part = start_of(self, in) + extents->cold.items[i].start;
            *ARRAY_PUSH(&self->waiting) = (use){USE_CALL, part, 0, 0};
        }
    }
}

// ---- Variables

static void add_address(sandbox_references *self, uintptr_t address, uintptr_t from) {
    if (sandbox_is_machine_address(address)) {
        *ARRAY_PUSH(&self->waiting) = (use){USE_ADDRESS, address, from, 0};
    }
}

// A compiler's own tables have no symbols. They are followed for as long as they lead to what is
// sought, by pointers in each word or each other word, or by 32-bit distances.
static void search_unnamed(sandbox_references *self, const use *table) {
    add_address(self, word_at(self, table->address), table->from);
    for (uintptr_t at = table->address; is_sought(self, word_at(self, at));) {
        add_address(self, word_at(self, at), table->from);
        at += is_sought(self, word_at(self, at + WORD_BYTES)) ? WORD_BYTES : 2 * WORD_BYTES;
    }
    for (uintptr_t at = table->address;; at += sizeof(int32_t)) {
        int32_t distance;
        read_bytes(self, at, &distance, sizeof distance);
        if (!is_sought(self, table->address + (uintptr_t)distance)) {
            return;
        }
        add_address(self, table->address + (uintptr_t)distance, table->from);
    }
}

static void search_variable(sandbox_references *self, const module *in, const use *taken) {
    const extent *variable = extent_at(self, in, taken->address);
    uintptr_t start = variable ? start_of(self, in) + variable->start : taken->address;
    if (is_sought(self, start) || !is_new(self, start)) {
        return;
    }
    if (!variable) {
        search_unnamed(self, taken);
    } else if (start % WORD_BYTES == 0 && module_with(self, start, variable->size, PF_R | PF_W)) {
        for (uintptr_t at = start; at + WORD_BYTES <= start + variable->size; at += WORD_BYTES) {
            uintptr_t word;
            copy_unchecked(&word, as_pointer(at), sizeof word);
            add_address(self, word, taken->from);
        }
    }
}

static void follow(sandbox_references *self, use next) {
    if (next.kind == USE_LOAD) {
        next.address = word_at(self, next.address);
    }
    bool is_followed = next.kind == USE_CALL || self->search.follows_function_pointers;
    const module *in = module_with(self, next.address, 1, PF_R);
    if (is_sought(self, next.address)) {
        self->search.found(
            self->search.context,
            &(sandbox_reference){as_pointer(next.address), as_pointer(next.from), next.passed_to});
    } else if (in && module_with(self, next.address, 1, PF_X)) {
        if (is_followed) {
            search_function(self, in, next.address);
        }
    } else if (in && self->search.follows_data) {
        search_variable(self, in, &next);
    }
}

sandbox_references *sandbox_references_open(const sandbox *box,
                                            const sandbox_reference_search *search) {
    sandbox_references *self = must_allocate(1, sizeof *self);
    self->box = box;
    self->search = *search;
    for (size_t i = 0; i < box->image->module_count; i++) {
        const module *each = &box->image->modules[i];
        self->is_own[i] = i == 0 || (!each->is_runtime && !module_is_installed(each));
    }
    return self;
}

void sandbox_references_follow(sandbox_references *self, uintptr_t root) {
    *ARRAY_PUSH(&self->waiting) = (use){USE_CALL, root, 0, 0};
    while (self->waiting.count) {
        follow(self, self->waiting.items[--self->waiting.count]);
    }
}

void sandbox_references_close(sandbox_references *self) {
    for (size_t i = 0; i < MAX_MODULES; i++) {
        module_extents_free(&self->extents[i]);
    }
    free(self->searched.entries);
    free(self->waiting.items);
    free(self);
}
