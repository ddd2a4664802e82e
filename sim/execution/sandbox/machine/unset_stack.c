// Keeps a flag for each byte of the stack, which a write sets and a call or a return clears.
#include "sandbox/machine/unset_stack.h"

#include "sandbox/stepper.h"

#include <string.h>

enum {
    LARGEST_WRITE_BYTES = 16384 // by an instruction that saves the processor's state
};

static struct {
    uint8_t *is_set;
    uintptr_t floor, top; // of the part that is followed
    uintptr_t lowest_set;
    uintptr_t game_sp; // at the game's latest instruction
    bool has_returned, is_in_prologue;
} stack;

static sandbox_span clip(uintptr_t start, size_t size) {
    uintptr_t from = start > stack.floor ? start : stack.floor;
    uintptr_t to = start < stack.top && size > stack.top - start ? stack.top : start + size;
    return (sandbox_span){from, start < stack.top && from < to ? to - from : 0};
}

static void mark(uintptr_t start, size_t size) {
    sandbox_span bytes = clip(start, size);
    if (bytes.size) {
        memset(stack.is_set + (bytes.start - stack.floor), true, bytes.size);
        stack.lowest_set = bytes.start < stack.lowest_set ? bytes.start : stack.lowest_set;
    }
}

static void clear_below(uintptr_t sp) {
    if (sp > stack.lowest_set && sp <= stack.top) {
        memset(stack.is_set + (stack.lowest_set - stack.floor), false, sp - stack.lowest_set);
        stack.lowest_set = sp;
    }
}

void unset_stack_reset(const sandbox *box, uintptr_t top) {
    stack.is_set = stack.is_set ? stack.is_set : must_allocate(STACK_BYTES, 1);
    clear_below(stack.top);
    stack.floor = box->slot_start + STACK_AT;
    stack.top = stack.lowest_set = top - stack.floor < STACK_BYTES ? top : stack.floor;
    stack.has_returned = false;
    stack.is_in_prologue = true;
}

void unset_stack_settle(const greg_t *registers) {
    if (stack.has_returned) {
        clear_below((uintptr_t)registers[REG_RSP]);
    }
    if (machine_is_image_address((uintptr_t)registers[REG_RIP])) {
        stack.game_sp = (uintptr_t)registers[REG_RSP];
    }
}

bool unset_stack_is_in_game_frame(uintptr_t address) {
    return address >= stack.game_sp;
}

// A host function's reads count only in the game's frames.
bool unset_stack_is_read(const memory_operand *operand, const greg_t *registers) {
    sandbox_span bytes = clip(operand->address, operand->reads ? operand->size : 0);
    bool is_in_game = machine_is_image_address((uintptr_t)registers[REG_RIP]);
    return bytes.size && (is_in_game || unset_stack_is_in_game_frame(bytes.start)) &&
           memchr(stack.is_set + (bytes.start - stack.floor), false, bytes.size);
}

void sandbox_fill_unset(sandbox_span bytes, uint8_t value) {
    bytes = clip(bytes.start, bytes.size);
    for (uintptr_t at = bytes.start; at < bytes.start + bytes.size; at++) {
        if (!stack.is_set[at - stack.floor]) {
            copy_unchecked(as_pointer(at), &value, 1);
        }
    }
}

static bool is_in_prologue(const instruction *next) {
    return (next->map == 0 && next->opcode / 8 == 0x50 / 8) ||
           (next->map == 1 && next->opcode == 0x1e) || // endbr64
           (instruction_is(next, 0x89) && next->reg == REGISTER_RSP && next->rm == REGISTER_RBP);
}

void unset_stack_follow(const instruction *next, const memory_operand *operands, size_t count,
                        const greg_t *registers) {
    uintptr_t sp = (uintptr_t)registers[REG_RSP];
    bool is_call = instruction_is_call(next);
    // That is the shortest way to make room for eight bytes of variables.
    bool reserves = stack.is_in_prologue && instruction_is(next, 0x50) && !next->extensions &&
                    machine_is_image_address((uintptr_t)registers[REG_RIP]);
    if (is_call) {
        clear_below(sp);
    } else if (next->map == 1 && next->opcode == 0x05) {
        mark(sp - PAGE_BYTES, STACK_BYTES); // a system call may write anywhere
    }
    for (size_t i = 0; i < count && !reserves; i++) {
        if (operands[i].writes) {
            mark(operands[i].address, operands[i].size ? operands[i].size : LARGEST_WRITE_BYTES);
        }
    }
    bool is_plt_jump = instruction_is(next, 0xff) && next->reg % 8 == 4 && next->is_relative;
    stack.has_returned = instruction_is(next, 0xc3);
    stack.is_in_prologue =
        is_call || (stack.is_in_prologue && (is_plt_jump || is_in_prologue(next)));
}
