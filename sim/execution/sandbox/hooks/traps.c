// Carries out the instructions that the loader has replaced, with virtual time and entropy.
#include "sandbox/hooks/hooks.h"

enum {
    CYCLES_PER_NS = 3,
    CARRY_FLAG = 0x1,
    ARITHMETIC_FLAGS = 0x8d5,
};

static void read_cycles(const trap *replaced, const void *next, greg_t *registers) {
    const char *name = replaced->kind == TRAP_RDTSC ? "rdtsc" : "rdtscp";
    uint64_t cycles = CYCLES_PER_NS * clock_read_ns(record_use(SANDBOX_SOURCE_CLOCK, name, next));
    registers[REG_RAX] = (greg_t)(cycles & UINT32_MAX);
    registers[REG_RDX] = (greg_t)(cycles >> 32);
    if (replaced->kind == TRAP_RDTSCP) {
        registers[REG_RCX] = 0; // the processor's number
    }
}

static void read_entropy(const trap *replaced, const void *next, greg_t *registers) {
    static const int x86_order[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                    REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                    REG_R12, REG_R13, REG_R14, REG_R15};
    const char *name = replaced->kind == TRAP_RDRAND ? "rdrand" : "rdseed";
    greg_t *target = &registers[x86_order[replaced->target]];
    // Only a result of 16 bits keeps the rest of its register.
    *target = replaced->target_bytes == 2 ? *target : 0;
    random_fill(record_use(SANDBOX_SOURCE_RANDOM, name, next), target, replaced->target_bytes);
    registers[REG_EFL] = (registers[REG_EFL] & ~(greg_t)ARITHMETIC_FLAGS) | CARRY_FLAG;
}

bool traps_handle(sandbox *box, int number, ucontext_t *context) {
    if (number == SIGSYS) {
        return syscall_handle_trap(context);
    }
    greg_t *registers = context->uc_mcontext.gregs;
    size_t offset = (uintptr_t)registers[REG_RIP] - box->base;
    const module *in = image_module_at(box->image, offset);
    const trap *replaced = in ? module_trap_at(in, offset - in->offset) : NULL;
    if (!replaced) {
        return false;
    }
    registers[REG_RIP] += replaced->length;
    bool is_clock = replaced->kind == TRAP_RDTSC || replaced->kind == TRAP_RDTSCP;
    (is_clock ? read_cycles : read_entropy)(replaced, as_pointer((uintptr_t)registers[REG_RIP]),
                                            registers);
    return true;
}
