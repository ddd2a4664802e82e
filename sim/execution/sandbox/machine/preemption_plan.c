// Single-steps a thread to one of its stores to shared memory.
//
// Most races need a switch just before a store: after the load that it depends on, or after an
// earlier store. A step costs microseconds, so a plan has few. To reach code that lies further on,
// it runs through some calls and loops at full speed, up to a breakpoint behind them.
#include "sandbox/machine/preemption_plan.h"

#include "sandbox/machine/breakpoint.h"

enum {
    MOST_STEPS = 400,
};

#define OWN_STACK_BYTES (64 * KIB)
#define LONGEST_LOOP_BYTES (8 * KIB)

void preemption_plan_begin(sandbox *box, uint64_t seed, uintptr_t start) {
    preemption_plan *plan = &box->threads->plan;
    if (plan->next.address || !breakpoint_set(box, &plan->next, start)) {
        return;
    }
    uint64_t bits = next_random(&seed);
    *plan = (preemption_plan){.next = plan->next,
                              .random = seed,
                              .steps = bits % 4 ? MOST_STEPS : (unsigned)(bits >> 8) % 64,
                              .stores = (unsigned)(bits >> 16) % (2u << (bits >> 24) % 4),
                              .call_skips = (unsigned)(bits >> 32) % 3 * 2};
}

void preemption_plan_cancel(sandbox *box) {
    breakpoint_clear(box, &box->threads->plan.next);
}

static step_verdict run_to(sandbox *box, uintptr_t address) {
    preemption_plan *plan = &box->threads->plan;
    plan->previous = 0;
    breakpoint_set(box, &plan->next, address);
    return STEP_RUN;
}

static uintptr_t return_address(const greg_t *registers) {
    uintptr_t address = 0;
    copy_unchecked(&address, as_pointer((uintptr_t)registers[REG_RSP]), sizeof address);
    return address;
}

// Where to carry on, if the last step began a call or another pass of a loop that is to be skipped.
static uintptr_t skip_to(preemption_plan *plan, const greg_t *registers) {
    instruction last = instruction_decode(as_pointer(plan->previous));
    // A call through a pointer may be the job itself.
    if (instruction_is(&last, 0xe8)) {
        return next_random(&plan->random) % 8 < plan->call_skips ? return_address(registers) : 0;
    }
    bool jumps =
        instruction_is_branch(&last) || instruction_is(&last, 0xe9) || instruction_is(&last, 0xeb);
    bool loops = jumps && plan->previous - (uintptr_t)registers[REG_RIP] < LONGEST_LOOP_BYTES;
    return loops && next_random(&plan->random) % 3 == 0 ? plan->previous + last.length : 0;
}

static bool stores_to_shared_memory(const instruction *next, const greg_t *registers) {
    memory_operand operands[INSTRUCTION_MAX_OPERANDS];
    bool stores = false;
    for (size_t i = instruction_operands(next, registers, operands); i-- > 0;) {
        uintptr_t address = operands[i].address;
        stores |= operands[i].writes && sandbox_is_machine_address(address) &&
                  address - (uintptr_t)registers[REG_RSP] + PAGE_BYTES > OWN_STACK_BYTES;
    }
    return stores;
}

step_verdict preemption_plan_step(sandbox *box, const greg_t *registers) {
    preemption_plan *plan = &box->threads->plan;
    uintptr_t next = (uintptr_t)registers[REG_RIP];
    // How many steps the host's code takes may not repeat, so it is never stepped.
    if (!is_in_own_image(box, next)) {
        instruction last = instruction_decode(as_pointer(plan->previous));
        return instruction_is_return(&last) ? STEP_RUN : run_to(box, return_address(registers));
    }
    uintptr_t further = plan->previous ? skip_to(plan, registers) : 0;
    if (further) {
        return run_to(box, further);
    }
    // The C++ library changes state of the C library that is meant to be each thread's own.
    const module *in = image_module_at(box->image, next - box->base);
    bool may_switch = in && !in->is_runtime;
    if (plan->steps-- == 0) {
        return may_switch ? STEP_SWITCH : STEP_RUN;
    }
    instruction decoded = instruction_decode(as_pointer(next));
    if (may_switch && stores_to_shared_memory(&decoded, registers) && plan->stores-- == 0) {
        return STEP_SWITCH;
    }
    if (instruction_is_system_call(&decoded)) {
        return run_to(box, next + decoded.length);
    }
    plan->previous = next;
    return STEP_AGAIN;
}
