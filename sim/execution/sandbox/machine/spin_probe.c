// Single-steps a thread for a while, and looks for a cycle in its registers.
//
// If the registers repeat exactly, the loop is a pure spin. Stopping it at its head then gives the
// same state however long it has spun, so the run doesn't depend on when the timer noticed.
//
// A loop that counts as it spins never repeats its registers. But unlike a loop that works towards
// an end, it has the same flags at each branch: those of a comparison with a counter keep changing,
// if only in their parity.
#include "sandbox/machine/spin_probe.h"

#include "base/digest.h"

enum {
    STEPS_PER_MS = 48,
    MOST_STEPS = 4096,
    ARITHMETIC_FLAGS = 0x8d5,
    PURE_PASSES = 4,
    COUNTING_PASSES = 8,
    COUNTING_AFTER_MS = 12,
};

static struct {
    size_t count, wanted;
    bool may_count, counts;
    size_t steps_to_head; // once a loop has been found
    uintptr_t head;
    uint64_t addresses[MOST_STEPS], stack_pointers[MOST_STEPS];
    uint64_t states[MOST_STEPS], branches[MOST_STEPS];
} probe;

uint64_t spin_hash_registers(const greg_t *registers) {
    uint64_t flags = (uint64_t)registers[REG_EFL] & ARITHMETIC_FLAGS;
    return digest_bytes(flags, registers, (REG_RIP + 1) * sizeof *registers);
}

void spin_probe_begin(uint64_t run_ns) {
    uint64_t run_ms = run_ns / 1000000, wanted = STEPS_PER_MS * (run_ms ? run_ms : 1);
    probe.wanted = wanted < MOST_STEPS ? wanted : MOST_STEPS;
    probe.may_count = run_ms >= COUNTING_AFTER_MS;
    probe.count = probe.steps_to_head = 0;
}

// The shortest period with which the values repeat at least so often, or 0.
static size_t period_of(const uint64_t *values, size_t passes) {
    for (size_t period = 1; period * passes <= probe.count; period++) {
        size_t at = period;
        while (at < probe.count && values[at] == values[at - period]) {
            at++;
        }
        if (at == probe.count) {
            return period;
        }
    }
    return 0;
}

static bool is_better_head(size_t step, size_t visits, size_t best, size_t best_visits) {
    if (visits != best_visits) {
        return visits < best_visits;
    }
    if (probe.stack_pointers[step] != probe.stack_pointers[best]) {
        return probe.stack_pointers[step] > probe.stack_pointers[best];
    }
    return probe.addresses[step] != probe.addresses[best]
               ? probe.addresses[step] < probe.addresses[best]
               : probe.states[step] < probe.states[best];
}

// The head runs least often, in the outermost frame, at the lowest address. None of that depends
// on where the probe began.
static void find_head(const sandbox *box, size_t period) {
    size_t first = probe.count - period, best = first, best_visits = SIZE_MAX;
    for (size_t step = first; step < probe.count; step++) {
        size_t visits = 0;
        for (size_t other = first; other < probe.count; other++) {
            visits += probe.addresses[other] == probe.addresses[step];
        }
        if (is_in_own_image(box, probe.addresses[step]) &&
            is_better_head(step, visits, best, best_visits)) {
            best = step;
            best_visits = visits;
        }
    }
    probe.head = probe.addresses[best];
    probe.steps_to_head = best - first + 1;
}

static bool find_loop(const sandbox *box) {
    size_t period = period_of(probe.states, PURE_PASSES);
    probe.counts = period == 0;
    if (probe.counts && probe.may_count) {
        period = period_of(probe.addresses, COUNTING_PASSES);
        period = period == period_of(probe.branches, COUNTING_PASSES) ? period : 0;
    }
    if (period) {
        find_head(box, period);
    }
    return period != 0;
}

static void record(const ucontext_t *context, bool branches) {
    const greg_t *registers = context->uc_mcontext.gregs;
    const struct _libc_fpstate *floats = context->uc_mcontext.fpregs;
    uintptr_t address = (uintptr_t)registers[REG_RIP];
    uint64_t state = digest_bytes(spin_hash_registers(registers), floats->_st, sizeof floats->_st);
    probe.addresses[probe.count] = address;
    probe.stack_pointers[probe.count] = (uint64_t)registers[REG_RSP];
    probe.states[probe.count] = digest_bytes(state, floats->_xmm, sizeof floats->_xmm);
    probe.branches[probe.count] =
        address << 12 | (branches ? (uint64_t)registers[REG_EFL] & ARITHMETIC_FLAGS : 0);
    probe.count++;
}

step_verdict spin_probe_step(const sandbox *box, const ucontext_t *context, bool *counts) {
    uintptr_t address = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
    instruction next = instruction_decode(as_pointer(address));
    if (instruction_is_system_call(&next)) {
        return STEP_RUN; // it might block the signal that a step raises
    }
    if (probe.count < probe.wanted) {
        record(context, instruction_is_branch(&next));
        return probe.count < probe.wanted || find_loop(box) ? STEP_AGAIN : STEP_RUN;
    }
    *counts = probe.counts;
    return --probe.steps_to_head ? STEP_AGAIN : address == probe.head ? STEP_SWITCH : STEP_RUN;
}
