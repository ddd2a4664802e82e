// Stops a hanging call at the head of its loop, so that its backtrace is the same each time.
//
// The timer interrupts a loop anywhere, often in a function that the loop calls. So the call is
// single-stepped for a while to find its outermost frame and the lowest address that runs in it,
// and then on to that address. A loop that makes system calls, or is longer than the steps, stops
// sooner.
#include "sandbox/machine/loop_head.h"

#include "sandbox/machine/fault.h"

#include <string.h>

enum {
    TRAP_FLAG = 0x100,
    STEPS = 20000,
};

static struct {
    call *hanging; // NULL unless it is being stepped
    unsigned steps;
    uintptr_t stack_pointer, address;
} head;

// A system call may block the trap's signal, and once the call is over the harness's code runs.
static bool can_step(const greg_t *registers) {
    const uint8_t *code = as_pointer((uintptr_t)registers[REG_RIP]);
    return running_call == head.hanging && !(code[0] == 0x0f && code[1] == 0x05) &&
           head.hanging->saved_stack_pointer != 0;
}

bool loop_head_seek(call *hanging, ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    if (head.hanging || hanging->was_stepped) {
        return head.hanging != NULL;
    }
    if (!machine_is_image_address((uintptr_t)registers[REG_RIP])) {
        return false;
    }
    hanging->was_stepped = true;
    memset(&head, 0, sizeof head);
    head.hanging = hanging;
    if (!can_step(registers)) {
        head.hanging = NULL;
        return false;
    }
    registers[REG_EFL] |= TRAP_FLAG;
    return true;
}

bool loop_head_handle_signal(int number, ucontext_t *context) {
    if (!head.hanging) {
        return false;
    }
    greg_t *registers = context->uc_mcontext.gregs;
    uintptr_t stack_pointer = (uintptr_t)registers[REG_RSP],
              address = (uintptr_t)registers[REG_RIP];
    bool is_step = number == SIGTRAP, can_continue = is_step && can_step(registers);
    bool has_arrived = false;
    if (can_continue && machine_is_image_address(address)) {
        if (head.steps >= STEPS) {
            has_arrived = stack_pointer == head.stack_pointer && address == head.address;
        } else if (stack_pointer > head.stack_pointer ||
                   (stack_pointer == head.stack_pointer && address < head.address)) {
            head.stack_pointer = stack_pointer;
            head.address = address;
        }
    }
    if (has_arrived) {
        fault_record(head.hanging->box, SANDBOX_FAULT_HANG, 0, context);
        fault_end_call(context);
    }
    // Otherwise the timer ends the call at its next tick.
    if (has_arrived || !can_continue || ++head.steps == 2 * STEPS) {
        registers[REG_EFL] &= ~(greg_t)TRAP_FLAG;
        head.hanging = NULL;
    }
    return is_step;
}
