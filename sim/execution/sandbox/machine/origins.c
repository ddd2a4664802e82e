// Keeps the origin of each register and stored word that holds a computed address.
//
// It follows only moves, additions and subtractions. A record holds the value that it was made for,
// so any other instruction makes it invalid by changing that. An address with no record is its own
// origin, and so is one that only a constant was added to, as that may be another variable's.
#include "sandbox/machine/origins.h"

#include <string.h>

enum {
    STORED_WORDS = 4096,
    OPCODE_LEA = 0x8d,
};

typedef struct record {
    uintptr_t value;
    sandbox_origin origin;
    uintptr_t stored_at;
} record;

static struct {
    const sandbox *box;
    record registers[REGISTER_COUNT], words[STORED_WORDS];
    record *result; // of the last instruction, if it is followed
    sandbox_origin result_origin;
    bool is_conditional; // the result may have been left as it was
} known;

static uintptr_t read_word(uintptr_t address) {
    uintptr_t word = 0;
    copy_unchecked(&word, as_pointer(address), sizeof word);
    return word;
}

void origins_reset(const sandbox *box) {
    memset(&known, 0, sizeof known);
    known.box = box;
}

static bool is_followed(uintptr_t address) {
    sandbox_owner owner = sandbox_owner_of(address);
    return owner.box == known.box && owner.region != SANDBOX_REGION_HEAP;
}

void origins_settle(const greg_t *registers) {
    record *result = known.result;
    known.result = NULL;
    if (!result) {
        return;
    }
    uintptr_t value = result->stored_at
                          ? read_word(result->stored_at)
                          : register_value(registers, (unsigned)(result - known.registers));
    if (known.is_conditional && value == result->value) {
        return;
    }
    result->value = value;
    result->origin = known.result_origin;
    if (!result->origin.varies && !(result->origin.is_exact && result->origin.address)) {
        result->origin.address = is_followed(value) ? value : 0;
    }
}

static sandbox_origin origin_in(const record *kept, uintptr_t value, const greg_t *registers) {
    sandbox_origin own = {is_followed(value) ? value : 0,
                          .instruction = (uintptr_t)registers[REG_RIP]};
    bool is_valid = kept->value == value && kept->origin.address && kept->origin.instruction;
    return is_valid ? kept->origin : own;
}

static sandbox_origin origin_of_register(unsigned number, const greg_t *registers) {
    return number == REGISTER_NONE
               ? (sandbox_origin){0}
               : origin_in(&known.registers[number], register_value(registers, number), registers);
}

static record *word_at(uintptr_t address) {
    return &known.words[address / sizeof(uintptr_t) % STORED_WORDS];
}

static sandbox_origin origin_of_word(uintptr_t address) {
    const record *kept = word_at(address);
    bool is_valid = kept->stored_at == address && address && kept->value == read_word(address);
    return is_valid ? kept->origin : (sandbox_origin){0};
}

static sandbox_origin sum(sandbox_origin left, sandbox_origin right) {
    sandbox_origin result = left.address ? left : right;
    result.varies = true;
    return !left.address != !right.address ? result : (sandbox_origin){0};
}

static sandbox_origin origin_of_address(const instruction *next, const greg_t *registers) {
    bool is_frame = next->base == REGISTER_RSP || next->base == REGISTER_RBP;
    sandbox_origin base = origin_of_register(next->base, registers);
    if (is_frame && !base.varies && !base.is_exact && base.address &&
        !machine_is_image_address(base.address)) {
        base = (sandbox_origin){base.address + (uintptr_t)(intptr_t)next->displacement,
                                .instruction = (uintptr_t)registers[REG_RIP]};
    }
    if (next->index == REGISTER_NONE) {
        return base;
    }
    return sum(base, origin_of_register(next->scale == 1 ? next->index : REGISTER_NONE, registers));
}

sandbox_origin origins_of_operand(const instruction *next, const memory_operand *operand,
                                  const greg_t *registers) {
    if (!operand->is_implied) {
        return next->is_thread_relative ? (sandbox_origin){0} : origin_of_address(next, registers);
    }
    unsigned pointer = operand->writes ? REGISTER_RDI : REGISTER_RSI;
    bool is_string = next->repeat && operand->address == register_value(registers, pointer);
    return sum(origin_of_register(is_string ? pointer : REGISTER_NONE, registers),
               (sandbox_origin){0});
}

static void set_register(unsigned number, sandbox_origin origin) {
    if (number != REGISTER_RSP) {
        known.result = &known.registers[number];
        known.result_origin = origin;
        known.is_conditional = false;
    }
}

static void set_word(uintptr_t address, sandbox_origin origin) {
    record *kept = word_at(address);
    if (origin.address || kept->stored_at == address) {
        kept->stored_at = address;
        known.result = kept;
        known.result_origin = origin;
        known.is_conditional = false;
    }
}

static sandbox_origin origin_of_rm(const instruction *next, const greg_t *registers) {
    return next->has_memory ? origin_of_word(instruction_address(next, registers))
                            : origin_of_register(next->rm, registers);
}

static void set_rm(const instruction *next, const greg_t *registers, sandbox_origin origin) {
    if (next->has_memory) {
        set_word(instruction_address(next, registers), origin);
    } else {
        set_register(next->rm, origin);
    }
}

// The same instruction twice in a row is a loop that walks through an array.
static sandbox_origin plus_constant(sandbox_origin origin, const greg_t *registers,
                                    bool was_moved) {
    uintptr_t at = (uintptr_t)registers[REG_RIP];
    if (!origin.varies && !origin.is_exact) {
        origin.varies = was_moved && origin.instruction == at;
        origin.instruction = at;
    }
    return origin;
}

static bool has_record(const instruction *next, unsigned number, const greg_t *registers) {
    if (number == REGISTER_NONE) {
        return origin_of_rm(next, registers).address;
    }
    return known.registers[number].value == register_value(registers, number) &&
           known.registers[number].origin.instruction;
}

static bool is_variable(uintptr_t address) {
    const sandbox_image *image = known.box->image;
    for (size_t i = 0; i < image->globals.count; i++) {
        const global_range *range = &image->globals.items[i];
        if (address - known.box->base - range->offset < range->size) {
            return true;
        }
    }
    return false;
}

static void follow_load(const instruction *next, const greg_t *registers) {
    bool is_from_table = next->is_relative && !is_variable(instruction_address(next, registers));
    sandbox_origin symbol = {0, (uintptr_t)registers[REG_RIP], .is_exact = true};
    set_register(next->reg, is_from_table ? symbol : origin_of_rm(next, registers));
}

static void follow_arithmetic(const instruction *next, const greg_t *registers) {
    sandbox_origin reg = origin_of_register(next->reg, registers),
                   rm = origin_of_rm(next, registers);
    const sandbox_origin none = {0};
    switch (next->opcode) {
    case 0x01: set_rm(next, registers, sum(rm, reg)); break;
    case 0x03: set_register(next->reg, sum(reg, rm)); break;
    case 0x29: set_rm(next, registers, reg.address ? none : sum(rm, none)); break;
    case 0x2b: set_register(next->reg, rm.address ? none : sum(reg, none)); break;
    case 0x89: set_rm(next, registers, reg); break;
    case 0x81:
    case 0x83:
        if (next->reg % 8 == 0 || next->reg % 8 == 5) {
            set_rm(next, registers,
                   plus_constant(rm, registers, has_record(next, next->rm, registers)));
        }
        break;
    default: break;
    }
}

static void follow_lea(const instruction *next, const greg_t *registers) {
    sandbox_origin origin = origin_of_address(next, registers);
    if (next->is_relative) {
        origin.instruction = (uintptr_t)registers[REG_RIP];
    } else if (next->index == REGISTER_NONE && origin.address) {
        bool is_frame = next->base == REGISTER_RSP || next->base == REGISTER_RBP;
        origin =
            plus_constant(origin, registers, !is_frame && has_record(next, next->base, registers));
    }
    set_register(next->reg, origin);
}

void origins_follow(const instruction *next, const greg_t *registers) {
    unsigned in_opcode = next->opcode % 8 + (next->extensions & 1 ? 8 : 0);
    uintptr_t top = (uintptr_t)registers[REG_RSP];
    if (next->map == 0 && next->opcode / 8 == 0x50 / 8) {
        set_word(top - sizeof top, origin_of_register(in_opcode, registers));
    } else if (next->map == 0 && next->opcode / 8 == 0x58 / 8) {
        set_register(in_opcode, origin_of_word(top));
    } else if (!instruction_is_wide(next) || next->is_vex || !next->has_modrm) {
        return;
    } else if (next->map == 1 && next->opcode / 16 == 4) {
        known.registers[next->reg] = (record){register_value(registers, next->reg),
                                              .origin = origin_of_register(next->reg, registers)};
        set_register(next->reg, origin_of_rm(next, registers));
        known.is_conditional = true;
    } else if (instruction_is(next, OPCODE_LEA)) {
        follow_lea(next, registers);
    } else if (instruction_is(next, 0x8b)) {
        follow_load(next, registers);
    } else if (next->map == 0) {
        follow_arithmetic(next, registers);
    }
}
