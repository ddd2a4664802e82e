// Walks the stack of a faulted machine, or a copy of a stack, and collects the game's frames.
#include "sandbox/machine/backtrace.h"

#include "debuginfo/symbols.h"
#include "sandbox/machine/stacks.h"
#include "sandbox/machine/thread_table.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_STEPS = 512
};

typedef struct walk {
    const greg_t *registers;
    bool called_bad_pointer;
    uintptr_t stack_low, stack_high;
    const uint8_t *stack; // the contents from stack_low on, which may be a copy
    source_frame *frames;
    size_t count, capacity, steps;
} walk;

struct unwinder {
    const sandbox *box;
    Dwfl *session;
    bool is_attached;
    walk now;
};

static pid_t next_thread(Dwfl *session, void *argument, void **thread_argument) {
    (void)session;
    bool is_first = !*thread_argument;
    *thread_argument = argument;
    return is_first;
}

static bool read_stack(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *argument) {
    (void)session;
    const walk *now = &((const unwinder *)argument)->now;
    if (address < now->stack_low || address > now->stack_high - 8 || address % 8 != 0) {
        // The frames may be a fiber's, on a stack whose bounds only the game knows.
        return now->stack == as_pointer(now->stack_low) && stacks_read_word(address, word);
    }
    uint8_t bytes[sizeof *word] = {0};
    copy_unchecked(bytes, now->stack + (address - now->stack_low), sizeof bytes);
    memcpy(word, bytes, sizeof bytes);
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *argument) {
    static const int dwarf_order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                      REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                      REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    enum {
        STACK_POINTER = 7,
        INSTRUCTION_POINTER = 16,
        COUNT
    };
    const walk *now = &((const unwinder *)argument)->now;
    Dwarf_Word registers[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        registers[i] = (Dwarf_Word)now->registers[dwarf_order[i]];
    }
    // After a call through a bad pointer, start from the call.
    Dwarf_Word caller;
    if (now->called_bad_pointer && read_stack(NULL, registers[STACK_POINTER], &caller, argument)) {
        registers[INSTRUCTION_POINTER] = caller - 1;
        registers[STACK_POINTER] += sizeof caller;
    }
    return dwfl_thread_state_registers(thread, 0, COUNT, registers);
}

static int add_frame(Dwfl_Frame *frame, void *argument) {
    const sandbox *box = ((unwinder *)argument)->box;
    walk *now = &((unwinder *)argument)->now;
    Dwarf_Addr address;
    bool is_exact;
    if (!dwfl_frame_pc(frame, &address, &is_exact)) {
        return DWARF_CB_ABORT;
    }
    size_t offset = address - !is_exact - box->base;
    const module *owner = image_module_at(box->image, offset);
    if (owner && now->steps > 0 && !module_holds(owner, offset - owner->offset, 1, PF_X)) {
        return DWARF_CB_ABORT; // past the first frame of a fiber
    }
    if (owner && !owner->is_runtime) {
        source_frame *added = now->frames + now->count;
        size_t count = symbols_frames_at(owner->debug, offset - owner->offset, added,
                                         now->capacity - now->count);
        bool is_runtime =
            !*added->file && module_has_runtime_code_at(owner, offset - owner->offset);
        now->count += is_runtime ? 0 : count;
    }
    bool is_full = now->count == now->capacity || ++now->steps == MAX_STEPS;
    return is_full ? DWARF_CB_ABORT : DWARF_CB_OK;
}

static int walk_thread(Dwfl_Thread *thread, void *argument) {
    dwfl_thread_getframes(thread, add_frame, argument);
    return DWARF_CB_ABORT;
}

static int report_host_module(struct dl_phdr_info *info, size_t size, void *session) {
    (void)size;
    const char *path = info->dlpi_name[0] ? info->dlpi_name : "/proc/self/exe";
    dwfl_report_elf(session, path, path, -1, info->dlpi_addr, true);
    return 0;
}

// Unwinding needs only .eh_frame, and the C library's debug information is slow to read.
static int no_debug_file(Dwfl_Module *in, void **data, const char *name, Dwarf_Addr base,
                         const char *path, const char *link, GElf_Word checksum, char **found) {
    (void)in, (void)data, (void)name, (void)base, (void)path, (void)link, (void)checksum;
    (void)found;
    return -1;
}

unwinder *unwinder_open(const sandbox *box) {
    static const Dwfl_Callbacks files = {.find_debuginfo = no_debug_file};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = next_thread,
                                                  .memory_read = read_stack,
                                                  .set_initial_registers = set_registers};
    Dwfl *session = must_have(dwfl_begin(&files));
    for (size_t i = 0; i < box->image->module_count; i++) {
        const module *each = &box->image->modules[i];
        debug_module_report(each->debug, session, box->base + each->offset);
    }
    dl_iterate_phdr(report_host_module, session);
    dwfl_report_end(session, NULL, NULL);
    unwinder *self = must_have(malloc(sizeof *self));
    *self = (unwinder){.box = box, .session = session};
    self->is_attached = dwfl_attach_state(session, box->image->modules[0].elf, 1, &threads, self);
    return self;
}

void unwinder_close(unwinder *self) {
    dwfl_end(self->session);
    free(self);
}

static size_t unwind(unwinder *self, walk wanted) {
    self->now = wanted;
    if (self->is_attached) {
        dwfl_getthreads(self->session, walk_thread, self);
    }
    return self->now.count;
}

void backtrace_collect(sandbox *box) {
    const fault_context *context = &box->fault_context;
    sandbox_fault *fault = box->fault;
    unwinder *self = unwinder_open(box);
    bool is_at_address = fault->address == (uintptr_t)context->registers[REG_RIP];
    fault->frame_count =
        unwind(self, (walk){.registers = context->registers,
                            .called_bad_pointer = fault->code == SIGSEGV && is_at_address,
                            .stack_low = context->stack_low,
                            .stack_high = context->stack_high,
                            .stack = as_pointer(context->stack_low),
                            .frames = fault->frames,
                            .capacity = SANDBOX_FRAMES});
    unwinder_close(self);
}

void backtrace_copy_stack(const sandbox *box, stack_copy *copy) {
    uintptr_t low, high;
    threads_stack_bounds(box, &low, &high);
    getcontext(&copy->context);
    uintptr_t top = (uintptr_t)copy->context.uc_mcontext.gregs[REG_RSP];
    // The game allocates a coroutine's stack itself, so its end is unknown.
    size_t size = top >= low && top < high ? high - top : align_up(top, PAGE_BYTES) - top;
    copy->size = size < sizeof copy->bytes ? size : sizeof copy->bytes;
    copy_unchecked(copy->bytes, as_pointer(top), copy->size);
}

size_t unwinder_walk_copy(unwinder *self, const stack_copy *copy, source_frame *frames,
                          size_t capacity) {
    const greg_t *registers = copy->context.uc_mcontext.gregs;
    uintptr_t top = (uintptr_t)registers[REG_RSP];
    return unwind(self, (walk){.registers = registers,
                               .stack_low = top,
                               .stack_high = top + copy->size,
                               .stack = copy->bytes,
                               .frames = frames,
                               .capacity = capacity});
}
