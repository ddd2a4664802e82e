// Unwinds the stack from a hook, up to the first module that has debug information.
#include "sandbox/outer_caller.h"

#include "sandbox/machine/frames.h"

enum {
    MAX_FRAMES = 256 // a VM may nest deeply
};

typedef struct search {
    uintptr_t caller, found;
    ucontext_t context;
} search;

static bool has_lines(const sandbox *box, uintptr_t address) {
    const module *in = image_module_at(box->image, address - box->base);
    return in && !in->is_runtime && debug_module_dwarf(in->debug);
}

static void find(void *argument) {
    static stack_frame frames[MAX_FRAMES];
    search *self = argument;
    const sandbox *box = calling_box();
    if (has_lines(box, self->caller)) {
        return;
    }
    size_t count = frames_unwind(box, self->context.uc_mcontext.gregs, frames, MAX_FRAMES);
    for (size_t i = 0; i < count && !self->found; i++) {
        self->found = has_lines(box, frames[i].address) ? frames[i].address + 1 : 0;
    }
}

const void *sandbox_outer_caller(const void *return_address) {
    static search self;
    self = (search){.caller = (uintptr_t)return_address};
    getcontext(&self.context);
    sandbox_call_host(find, &self);
    sandbox_refill_stack();
    return as_pointer(self.found);
}
