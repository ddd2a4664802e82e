// Keeps nested calls clear of the frames of a game that switches stacks.
//
// A game can switch stacks in any way, unseen. Once it has, nobody knows how much of the stack that
// it left is in use. So a nested call from any other stack gets a spare one.
#include "sandbox/machine/stacks.h"

#include "sandbox/machine/fault.h"
#include "sandbox/memory/fill.h"
#include "sandbox/memory/sanitizer.h"
#include "sandbox/memory/switch.h"

#include <sys/uio.h>
#include <unistd.h>

// A call into a running machine starts a multiple of this below the stack's top.
#define NESTING_STEP_BYTES (64 * KIB)
#define RUNAWAY_BYTES (32 * MIB)
#define RED_ZONE_BYTES 128

// Number 0 is the main stack. Each has a gap of its own size below it.
static uintptr_t low_end_of(const sandbox *box, size_t number) {
    return box->slot_start + (number ? SPARE_STACKS_AT + (2 * number - 1) * STACK_BYTES : STACK_AT);
}

static call_stack whole_stack(const sandbox *box, unsigned number) {
    uintptr_t low = low_end_of(box, number), top = low + (box->stack_top - low_end_of(box, 0));
    return (call_stack){
        .number = number, .low = low, .top = top, .start = top, .ceiling = low + STACK_BYTES};
}

static call_stack spare_stack(sandbox *box) {
    unsigned number = box->stack.number + 1;
    if (number > box->spare_stack_count) {
        if (number > SPARE_STACKS ||
            !fill_map(low_end_of(box, number), STACK_BYTES, box->environment.stack_fill)) {
            fault_raise(SANDBOX_FAULT_STACK_OVERFLOW, 0,
                        "calls between the game's fibers and Retick are nested too deeply");
        }
        box->spare_stack_count = number;
    }
    return whole_stack(box, number);
}

bool stacks_is_plain(const sandbox *box, uintptr_t address) {
    return address >= box->stack.low && address < box->stack.ceiling;
}

call_stack stacks_choose(sandbox *box) {
    if (box->depth == 0) {
        return whole_stack(box, 0);
    }
    if (!stacks_is_plain(box, box->stack_in_use)) {
        return spare_stack(box);
    }
    call_stack same = box->stack;
    size_t used = same.top - box->stack_in_use + 2 * PAGE_BYTES;
    same.start = same.top - align_up(used, NESTING_STEP_BYTES);
    return same;
}

// A fiber's stack may be a local array, and then live frames lie below it.
void stacks_note_fiber(sandbox *box, uintptr_t low) {
    if (stacks_is_plain(box, low)) {
        box->stack.ceiling = low;
    }
    if (low >= switch_stack_fill.floor && low < switch_stack_fill.ceiling) {
        switch_stack_fill.ceiling = low;
    }
}

void stacks_unpoison(const sandbox *box) {
    for (unsigned number = 0; number <= box->spare_stack_count; number++) {
        UNPOISON(as_pointer(low_end_of(box, number)), STACK_BYTES);
    }
    if (switch_host_stack) {
        UNPOISON(as_pointer(switch_host_stack - STACK_BYTES), STACK_BYTES);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes it
bool stacks_read_word(uintptr_t address, uint64_t *word) {
    struct iovec to = {word, sizeof *word}, from = {as_pointer(address), sizeof *word};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == sizeof *word;
}

bool stacks_has_run_away(const sandbox *box, uintptr_t stack_pointer) {
    return stack_pointer >= box->game_heap.start &&
           stack_pointer + RUNAWAY_BYTES < box->game_heap.low;
}

bool stacks_has_fiber_overflowed(const sandbox *box, const sandbox_fault *fault) {
    const fault_context *context = &box->fault_context;
    uintptr_t top = (uintptr_t)context->registers[REG_RSP];
    sandbox_owner owner = sandbox_owner_of(top);
    if ((top >= context->stack_low && top < context->stack_high) || owner.box != box ||
        owner.region == SANDBOX_REGION_STACK) {
        return false;
    }
    if (top >= box->game_heap.start && top < box->game_heap.low) {
        return true;
    }
    uint64_t word;
    bool is_just_below = top - fault->address <= RED_ZONE_BYTES;
    bool is_in_frame = fault->address - top <= box->image->largest_frame_bytes + PAGE_BYTES;
    return fault->code == SIGSEGV &&
           (is_just_below || (is_in_frame && !stacks_read_word(top, &word)));
}
